"""Moving cases from nodes to their children. ``frontier.py`` describes the arrays."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel, uint64

if TYPE_CHECKING:
    from glassmine.forms.tree_splits import SplitArrays
    from glassmine.learners.trees.frontier import Cases
    from glassmine.learners.trees.inputs import Inputs

SHARE, UNDECIDED = -2, -3  # as in forms.tree_splits
HALF, POSITION = uint64(32), uint64(2**32 - 1)
ONE = uint64(1)


@kernel
def list_ranks(ranks: Array, cases: Cases, low: int, high: int) -> None:
    """Fill ``cases.order`` for a range of the ranked inputs, not yet sorted."""
    for node in range(len(cases.first)):
        rows = cases.row[cases.first[node] : cases.end[node]]
        for j in range(low, high):
            at = cases.first[node] * len(ranks) + j * len(rows)
            for i in range(len(rows)):
                cases.order[uint64(at + i)] = uint64(ranks[j, rows[i]]) << HALF | uint64(i)


@kernel
def add_up(label: Array, value: Floats, cases: Cases, totals: Floats) -> None:
    for node in range(len(cases.first)):
        first, end = cases.first[node], cases.end[node]
        rows, weight = cases.row[first:end], cases.weight[first:end]
        if len(label) and totals.shape[1] == 2:  # sums in registers do not wait for one another's stores
            one = other = 0.0
            for i in range(len(rows)):
                part = weight[i] * label[rows[i]]
                one, other = one + (weight[i] - part), other + part
            totals[node, 0], totals[node, 1] = one, other
        elif len(label):
            for i in range(len(rows)):
                totals[node, label[rows[i]]] += weight[i]
        elif len(rows):
            origin = value[rows[0]]  # measured from one of them, equal values have exactly their own mean
            total = excess = squares = 0.0
            for i in range(len(rows)):
                total += weight[i]
                excess += weight[i] * (value[rows[i]] - origin)
            mean = origin + excess / total
            for i in range(len(rows)):
                error = value[rows[i]] - mean
                squares += weight[i] * error * error
            totals[node, 0], totals[node, 1], totals[node, 2] = total, mean, squares


@kernel
def collect(
    first_slot: Ints, nominal: Flags, chosen: Ints, low: Floats, high: Floats, ways: Codes
) -> tuple[Ints, Codes, Ints, Floats, Codes]:
    """The first five arrays of the ``Splits`` that ``chosen`` picks from the candidates."""
    room = 0
    for node in range(len(chosen)):
        for j in chosen[node]:
            if j < 0:
                break
            room += first_slot[j + 1] - first_slot[j]
    first_test, first_key = np.empty(len(chosen) + 1, np.int64), np.empty(chosen.size + 1, np.int64)
    column, key, branch = (
        np.empty(chosen.size, np.int32),
        np.empty(room, np.float64),
        np.empty(room, np.int32),
    )
    tests = keys = first_test[0] = first_key[0] = 0
    for node in range(len(chosen)):
        for turn in range(chosen.shape[1]):
            j = chosen[node, turn]
            if j < 0:
                break
            for slot in range(first_slot[j + 1] - first_slot[j]):
                branch[keys] = ways[node, first_slot[j] + slot]
                key[keys] = slot if nominal[j] else high[node, j] if slot else low[node, j]
                keys += branch[keys] >= 0
            column[tests] = j
            tests += 1
            first_key[tests] = keys
        first_test[node + 1] = tests
    return first_test, column[:tests], first_key[: tests + 1], key[:keys], branch[:keys]


@kernel
def route(inputs: Inputs, cases: Cases, splits: SplitArrays, way: Codes) -> None:
    """Decide the cases whose ``way`` is UNDECIDED."""
    first_test, column, first_key, key, branch, unlisted, missing = splits
    by_level, waiting = np.empty(inputs.first_slot[-1] + 1, np.int32), np.empty(len(way), np.uint32)
    asking = np.empty(len(way), np.float64)
    for node in range(len(cases.first)):
        n = 0
        for case in range(uint64(cases.first[node]), uint64(cases.end[node])):
            waiting[uint64(n)] = case
            n += way[case] == UNDECIDED
        for test in range(first_test[node], first_test[node + 1]):
            if not n:
                break
            j, first, last = column[test], first_key[test], first_key[test + 1] - 1
            if inputs.nominal[j]:
                for level in range(inputs.first_slot[j + 1] - inputs.first_slot[j]):
                    by_level[level] = unlisted[node]
                for k in range(first, last + 1):
                    by_level[int(key[k])] = branch[k]
            asked, n = n, 0
            for i in range(asked):  # apart, so that no fetch waits for the answer before it
                asking[i] = _cell(inputs, j, cases.row[waiting[i]])
            for i in range(asked):
                case, cell = waiting[i], asking[i]
                if np.isnan(cell):
                    answer = UNDECIDED
                elif inputs.nominal[j]:
                    answer = by_level[uint64(int64(cell))]
                else:
                    answer = branch[_bracket(key, first, last, cell)]
                way[case] = answer
                if answer == UNDECIDED:
                    waiting[n] = case
                    n += 1
        for i in range(n):
            way[waiting[i]] = missing[node]


@inlined
def _cell(inputs: Inputs, column: int, row: int) -> float:
    j = inputs.place[column]
    return inputs.cells[uint64(j), row] if j >= 0 else inputs.bin_value[inputs.bins[row, uint64(~j)]]


@inlined
def _bracket(key: Floats, first: int, last: int, cell: float) -> int:
    """The first key that ``cell`` does not exceed, or the last."""
    if last == first + 1:
        return uint64(first + (cell > key[uint64(first)]))
    at = first
    for k in range(first, last):
        at += cell > key[k]
    return uint64(at)


@kernel
def deal(
    cases: Cases, way: Codes, first_child: Ints, shares: Floats
) -> tuple[Ints, Ints, Array, Floats, Array]:
    """The children's ``first``, ``end``, ``row`` and ``weight``, and each case's position in its child.

    Shared cases close every child that has cases of its own, so their positions count back from its end.
    A partition is given the children's ``shares`` in all the partitions; otherwise they are empty.
    """
    n_children = first_child[-1]
    first, end = np.empty(n_children, np.int64), np.empty(n_children, np.int64)
    moved = np.empty(len(way), np.uint32)
    size = 0
    for node in range(len(cases.first)):
        eldest, shared = first_child[node], 0
        for child in range(eldest, first_child[node + 1]):
            end[child] = 0
        for case in range(uint64(cases.first[node]), uint64(cases.end[node])):
            if way[case] >= 0:
                child = uint64(eldest + way[case])
                moved[case] = end[child]
                end[child] += 1
            elif way[case] == SHARE:
                shared += 1
                moved[case] = shared
        for child in range(eldest, first_child[node + 1]):
            first[child] = size
            size = end[child] = (
                size + end[child] + shared * ((shares[child] if len(shares) else end[child]) > 0)
            )

    row, weight = np.empty(size, np.uint32), np.empty(size, np.float64)
    for node in range(len(cases.first)):
        eldest, shared, known = first_child[node], 0, 0.0
        for case in range(uint64(cases.first[node]), uint64(cases.end[node])):
            if way[case] >= 0:
                at = uint64(first[uint64(eldest + way[case])] + moved[case])
                row[at], weight[at] = cases.row[case], cases.weight[case]
                known += cases.weight[case]
            shared += way[case] == SHARE
        for child in range(eldest, first_child[node + 1] if shared else eldest):
            own = 0.0
            for at in range(uint64(first[child]), uint64(max(first[child], end[child] - shared))):
                own += weight[at]
            if len(shares):
                own, known = shares[child], 1.0
            for case in range(uint64(cases.first[node]), uint64(cases.end[node] if own else 0)):
                if way[case] == SHARE:
                    at = uint64(end[child] - moved[case])
                    row[at], weight[at] = cases.row[case], cases.weight[case] * own / known
    return first, end, row, weight, moved


@kernel
def carry_order(
    parents: Cases,
    children: Cases,
    width: int,
    first_child: Ints,
    way: Codes,
    moved: Array,
    growing: Flags,
    low: int,
    high: int,
) -> None:
    """Partition a range of each parent's sorted lists among its children. That is stable, so they stay sorted."""
    cursor, out = np.empty(len(growing), np.int64), children.order
    for node in range(len(parents.first)):
        first, size = parents.first[node], parents.end[node] - parents.first[node]
        eldest, end = first_child[node], first_child[node + 1]
        ways, places = way[first : first + size], moved[first : first + size]
        needed, plain = False, end - eldest == 2
        for child in range(eldest, end):
            needed |= growing[child]
            cursor[child] = children.first[child] * width + low * (
                children.end[child] - children.first[child]
            )
        if not needed:
            continue
        for i in range(size):
            plain &= ways[i] >= 0
        entries = parents.order[first * width + low * size : first * width + high * size]
        if plain:  # two branches, and every case in one of them: no jump depends on the data
            left, right = uint64(cursor[eldest]), uint64(cursor[eldest + 1])
            for i in range(len(entries)):
                case = entries[i] & POSITION
                side = uint64(ways[case])
                out[right if side else left] = entries[i] - case + places[case]
                left, right = left + ONE - side, right + side
            continue
        for i in range(len(entries)):
            case = entries[i] & POSITION
            if ways[case] >= 0:
                own = uint64(eldest + ways[case])
                out[uint64(cursor[own])] = entries[i] - case + places[case]
                cursor[own] += 1
            elif ways[case] == SHARE:
                for child in range(eldest, end):
                    if growing[child]:
                        place = uint64(children.end[child] - children.first[child] - places[case])
                        out[cursor[child]] = entries[i] - case + place
                        cursor[child] += 1
