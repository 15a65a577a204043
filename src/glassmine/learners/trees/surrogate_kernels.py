"""Surrogates: for each input, the split that sends most weight the way of a node's primary split."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel, prefetch, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases, Mimics
    from glassmine.learners.trees.inputs import Inputs

STOP, UNDECIDED = -1, -3  # as in forms.tree_splits
TIE = 1e-11  # per unit of weight
FEWEST = 2  # cases on each side of a cut, and cases that a split of levels gets wrong
HALF, POSITION = uint64(32), uint64(2**32 - 1)
NO_RANK = POSITION
AHEAD = 24  # a node's rows lie far apart, so they are fetched this many before they are counted
LEFT, RIGHT, OPEN = range(3)  # where the primary sent a case: the columns of a table


@kernel
def search(
    inputs: Inputs,
    cases: Cases,
    way: Codes,
    mimics: Mimics,
    tables: Floats,
    start: int,
    stop: int,
    binned: bool,
) -> None:
    """Fill ``mimics`` for a range of the ranked inputs, and perhaps the ``binned``.

    Over partitions there are no cases. The sides are then given, with the ``tables`` that ``tabulate`` makes
    for the nodes that are to have surrogates.
    """
    primary, most, sides, agreements, low, high, ways = mimics
    longest, n_bins, n_read, counted = 0, inputs.first_bin[-1], 0, len(tables) > 0
    for node in range(len(primary)):
        longest = max(longest, cases.end[node] - cases.first[node])
    lean = np.empty(longest, np.float64)  # a case's weight if it went left, minus that if right, else 0
    table, tally = np.empty((n_bins, 3), np.float64), np.empty((n_bins, 3), np.float64)

    for node in range(len(primary)):
        if primary[node] < 0:
            continue
        first, end, agreeing = cases.first[node], cases.end[node], agreements[node]
        rows, weight, went = cases.row[first:end], cases.weight[first:end], way[first:end]
        left, right, plain = 0.0, 0.0, True
        for i in range(len(rows)):
            one, other = weight[i] * (went[i] == LEFT), weight[i] * (went[i] == RIGHT)
            left, right, lean[i] = left + one, right + other, one - other
            plain &= weight[i] == 1
        if counted:
            left, right, plain = sides[node, LEFT], sides[node, RIGHT], len(tables) == 1
        elif binned:
            sides[node, LEFT], sides[node, RIGHT] = left, right
        if not most[node]:
            continue

        margin = TIE * (left + right)
        for j in range(start, stop):
            column, entries = (
                inputs.ranked[j],
                cases.order[first * len(inputs.ranked) + j * len(rows) :][: len(rows)],
            )
            if column == primary[node]:
                continue
            agreeing[column], at, flipped = _scan(entries, lean, left, right, margin)
            if agreeing[column]:
                ways[node, inputs.first_slot[column]], ways[node, inputs.first_slot[column] + 1] = (
                    flipped,
                    not flipped,
                )
                low[node, column] = inputs.cells[j, rows[entries[at] & POSITION]]
                high[node, column] = inputs.cells[j, rows[entries[at + 1] & POSITION]]

        if not binned:
            continue
        counts = table if plain else tally
        if counted:
            table, counts, n_read = tables[0, n_read], tables[-1, n_read], n_read + 1
        for sweep in range(0 if counted else 2 - plain):
            _count(inputs.bins, rows, went, weight, sweep > 0, tally if sweep else table)
        for j in range(len(inputs.binned)):
            column, origin, end = inputs.binned[j], inputs.first_bin[j] + 1, inputs.first_bin[j + 1]
            slot = inputs.first_slot[column]
            if column == primary[node]:
                continue
            if j >= inputs.n_ordered:
                agreeing[column] = _assign_levels(table, counts, origin, end, left, right, ways[node], slot)
                continue
            agreeing[column], below, above, flipped = _scan_bins(
                table, counts, origin, end, left, right, margin
            )
            if agreeing[column]:
                ways[node, slot], ways[node, slot + 1] = flipped, not flipped
                low[node, column], high[node, column] = inputs.bin_value[below], inputs.bin_value[above]


@kernel
def line_up(mimics: Mimics, width: int) -> tuple[Ints, Floats, Codes, Floats]:
    """Each node's inputs in the order to ask them, at most ``width``; the agreement of all those; the side for a row
    that none places; and the larger side's share.
    """
    n_nodes, n_inputs = mimics.agreeing.shape
    chosen, agreement = np.empty((n_nodes, width), np.int64), np.empty(n_nodes * width, np.float64)
    missing, larger, n_tests = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.float64), 0
    for node in range(n_nodes):
        chosen[node, 0], missing[node], larger[node] = mimics.primary[node], STOP, 0.0
        if mimics.primary[node] < 0:
            continue
        left, right, agreeing = mimics.sides[node, LEFT], mimics.sides[node, RIGHT], mimics.agreeing[node]
        margin = TIE * (left + right)
        missing[node] = STOP if abs(left - right) <= margin else right > left
        larger[node], agreement[n_tests] = max(left, right) / (left + right), 1.0
        n_tests += 1
        for turn in range(1, width):  # best first; of equals, the first input
            best, bar = -1, max(left, right)
            for j in range(n_inputs):
                if agreeing[j] > bar + margin:
                    best, bar = j, agreeing[j]
            chosen[node, turn] = best
            if best < 0:
                break
            agreement[n_tests], agreeing[best] = bar / (left + right), 0.0
            n_tests += 1
    return chosen, agreement[:n_tests], missing, larger


@kernel
def tabulate(bins: Array, cases: Cases, way: Codes, tables: Floats) -> None:
    """Fill ``tables[0, node, bin, side]`` with weights. If there is a second set of tables, it counts cases."""
    for node in range(len(cases.first)):
        own = slice(cases.first[node], cases.end[node])
        for sweep in range(len(tables)):
            _count(bins, cases.row[own], way[own], cases.weight[own], sweep > 0, tables[sweep, node])


@inlined
def _count(bins: Array, rows: Array, went: Codes, weight: Floats, by_rows: bool, table: Floats) -> None:
    for i in range(min(AHEAD, len(rows))):
        prefetch(bins, rows[i])
    for b in range(len(table)):
        table[b, LEFT] = table[b, RIGHT] = table[b, OPEN] = 0.0
    for i in range(len(rows)):
        prefetch(bins, rows[min(i + AHEAD, len(rows) - 1)])
        row, side, added = rows[i], uint64(went[i] if went[i] >= 0 else OPEN), 1.0 if by_rows else weight[i]
        for j in range(bins.shape[1]):
            table[bins[row, j], side] += added


@inlined
def _scan(entries: Array, lean: Floats, left: float, right: float, margin: float) -> tuple[float, int, bool]:
    """The best cut of a sorted list: its agreeing weight, its position, and whether low values go right.

    With ``running`` the sum of ``lean`` below a cut, ``right + running`` agrees, or flipped, ``left - running``.
    """
    bar, end = max(left, right) + margin, len(entries)
    while end and entries[end - 1] >> HALF == NO_RANK:
        end -= 1
        left -= max(lean[entries[end] & POSITION], 0.0)
        right += min(lean[entries[end] & POSITION], 0.0)
    start, seen = -1, 0
    while seen < FEWEST and start < end - 1:
        start += 1
        seen += lean[entries[start] & POSITION] != 0
    seen = 0
    while seen < FEWEST and end > 0:
        end -= 1
        seen += lean[entries[end] & POSITION] != 0

    best, at, flipped = 0.0, 0, False
    # Measured from halfway, one comparison serves both directions.
    half, running = (left + right) / 2, (right - left) / 2
    for i in range(uint64(end)):
        running += lean[entries[i] & POSITION]
        if abs(running) > bar - half and int64(i) >= start and entries[i] ^ entries[i + uint64(1)] > POSITION:
            best, at, flipped = half + abs(running), int64(i), running < 0
            bar = best + margin
    return best, at, flipped


@inlined
def _scan_bins(
    table: Floats, counts: Floats, origin: int, end: int, left: float, right: float, margin: float
) -> tuple[float, int, int, bool]:
    """The same from a table, with the bins on either side of the cut."""
    bar, room = max(left, right) + margin, 0.0
    left, right = left - table[origin - 1, LEFT], right - table[origin - 1, RIGHT]
    for b in range(uint64(origin), uint64(end)):
        room += counts[b, LEFT] + counts[b, RIGHT]
    best, below, flipped = 0.0, 0, False
    half, running, size = (left + right) / 2, (right - left) / 2, 0.0
    for b in range(uint64(origin), uint64(end)):
        running += table[b, LEFT] - table[b, RIGHT]
        size += counts[b, LEFT] + counts[b, RIGHT]
        if abs(running) > bar - half and min(size, room - size) >= FEWEST:
            best, below, flipped = half + abs(running), int64(b), running < 0
            bar = best + margin
    above = below + 1
    while best and counts[above, LEFT] + counts[above, RIGHT] + counts[above, OPEN] == 0:
        above += 1
    return best, below, above, flipped


@inlined
def _assign_levels(
    table: Floats, counts: Floats, origin: int, end: int, left: float, right: float, ways: Codes, slot: int
) -> float:
    """Send each level where most of it went, or if it is torn, to the larger side. Returns the agreement."""
    larger = LEFT if left - table[origin - 1, LEFT] > right - table[origin - 1, RIGHT] else RIGHT
    agreeing = wrong = 0.0
    for b in range(uint64(origin), uint64(end)):
        one, other = table[b, LEFT], table[b, RIGHT]
        side = int64(other > one) | (int64(other == one) & larger)
        ways[b - uint64(origin) + uint64(slot)] = side if one + other > 0 else UNDECIDED
        agreeing += max(one, other)
        wrong += counts[b, uint64(1 - side)]
    return agreeing if wrong >= FEWEST else 0.0
