"""Surrogates: for each input, the split that sends most weight the way of a node's primary split."""

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint64

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.kernels import kernel

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases
    from glassmine.learners.trees.inputs import Inputs

UNDECIDED = -3  # as in forms.tree_splits
TIE = 1e-11  # per unit of weight
FEWEST = 2  # cases on each side of a cut, and cases that a split of levels gets wrong
HALF, POSITION = uint64(32), uint64(2**32 - 1)
NO_RANK = POSITION
LEFT, RIGHT, OPEN = range(3)  # where the primary sent a case: the columns of a table


@kernel
def search(
    inputs: "Inputs",
    cases: "Cases",
    way: Codes,
    primary: Ints,
    wanted: Flags,
    sides: Floats,
    agreeing: Floats,
    low: Floats,
    high: Floats,
    ways: Codes,
) -> None:
    longest, n_bins = 0, inputs.first_bin[-1]
    for node in range(len(primary)):
        longest = max(longest, cases.end[node] - cases.first[node])
    lean = np.empty(longest, np.float64)  # a case's weight if it went left, minus that if right, else 0
    table, tally = np.empty((n_bins, 3), np.float64), np.empty((n_bins, 3), np.float64)

    for node in range(len(primary)):
        first, n = cases.first[node], cases.end[node] - cases.first[node] if primary[node] >= 0 else 0
        rows, weight, went = cases.row[first : first + n], cases.weight[first:], way[first:]
        left, right, plain = 0.0, 0.0, True
        for i in range(n):
            left += weight[i] * (went[i] == LEFT)
            right += weight[i] * (went[i] == RIGHT)
            lean[i] = weight[i] * (np.int64(went[i] == LEFT) - np.int64(went[i] == RIGHT))
            plain &= weight[i] == 1
        sides[node, 0], sides[node, 1] = left, right
        if not n or not wanted[node]:
            continue
        margin = TIE * (left + right)

        for j in range(len(inputs.ranked)):
            column, entries = inputs.ranked[j], cases.order[first * len(inputs.ranked) + j * n :][:n]
            if column != primary[node]:
                best, at, flipped = _scan(entries, lean, left, right, margin)
                if best:
                    cells, slot = inputs.cells[column], inputs.first_slot[column]
                    agreeing[node, column], ways[node, slot], ways[node, slot + 1] = (
                        best,
                        flipped,
                        not flipped,
                    )
                    low[node, column] = cells[rows[entries[at] & POSITION]]
                    high[node, column] = cells[rows[entries[at + 1] & POSITION]]

        _count(inputs.bins, rows, went, weight, np.bool_(False), table)
        if not plain:
            _count(inputs.bins, rows, went, weight, np.bool_(True), tally)
        counts = table if plain else tally
        for j in range(len(inputs.binned)):
            column, origin, end = inputs.binned[j], inputs.first_bin[j] + 1, inputs.first_bin[j + 1]
            slot = inputs.first_slot[column]
            if column == primary[node]:
                continue
            if j >= inputs.n_ordered:
                best = _assign_levels(table, counts, origin, end, left, right, ways[node, slot:])
                agreeing[node, column] = best if best > max(left, right) + margin else 0.0
                continue
            best, below, above, flipped = _scan_bins(table, counts, origin, end, left, right, margin)
            if best:
                agreeing[node, column], ways[node, slot], ways[node, slot + 1] = best, flipped, not flipped
                low[node, column], high[node, column] = inputs.bin_value[below], inputs.bin_value[above]


@kernel
def _count(bins: Array, rows: Array, went: Codes, weight: Floats, by_rows: bool, table: Floats) -> None:
    cells = table.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] = 0.0
    for i in range(len(rows)):
        row, side, added = rows[i], uint64(went[i] if went[i] >= 0 else OPEN), 1.0 if by_rows else weight[i]
        for j in range(bins.shape[1]):
            cells[bins[row, j] * uint64(3) + side] += added


@kernel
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
        if (
            abs(running) > bar - half
            and np.int64(i) >= start
            and entries[i] ^ entries[i + uint64(1)] > POSITION
        ):
            best, at, flipped = half + abs(running), np.int64(i), running < 0
            bar = best + margin
    return best, at, flipped


@kernel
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
            best, below, flipped = half + abs(running), np.int64(b), running < 0
            bar = best + margin
    above = below + 1
    while best and counts[above, LEFT] + counts[above, RIGHT] + counts[above, OPEN] == 0:
        above += 1
    return best, below, above, flipped


@kernel
def _assign_levels(
    table: Floats, counts: Floats, origin: int, end: int, left: float, right: float, ways: Codes
) -> float:
    """Send each level where most of it went, or if it is torn, to the larger side. Returns the agreement."""
    larger = LEFT if left - table[origin - 1, LEFT] > right - table[origin - 1, RIGHT] else RIGHT
    agreeing = wrong = 0.0
    for b in range(uint64(origin), uint64(end)):
        one, other = table[b, LEFT], table[b, RIGHT]
        side = np.int64(other > one) | (np.int64(other == one) & larger)
        ways[b - uint64(origin)] = side if one + other > 0 else UNDECIDED
        agreeing += max(one, other)
        wrong += counts[b, uint64(1 - side)]
    return agreeing if wrong >= FEWEST else 0.0
