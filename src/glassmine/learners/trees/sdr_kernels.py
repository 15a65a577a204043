"""Each input's best split by the reduction of the standard deviation.

A set of cases is its sums of w, wy and wy², with y measured from the node's mean in the node's deviations.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats
from glassmine.base.kernels import inlined, int64, kernel, prefetch, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases
    from glassmine.learners.trees.inputs import Inputs

GAIN, LOW, HIGH = range(3)  # the first fields of frontier.Candidates
TIE = 1e-7  # per unit of weight; the root of a sum of squares keeps only half of its digits
SLACK = 1e-9  # rounding in a sum of weights never makes a side too small
HALF, POSITION = uint64(32), uint64(2**32 - 1)
NO_RANK = POSITION
FAR = 30_000  # cases whose sums no longer stay in the cache
AHEAD = 24  # a node's rows lie far apart, so they are fetched this many before they are counted


@inlined
def _spread(weight: float, total: float, squares: float) -> float:
    """Weight times standard deviation."""
    return math.sqrt(max(weight * squares - total * total, 0.0))


@inlined
def _scan(entries: Array, sums: Floats, whole: tuple[float, float, float], least: float) -> tuple[float, int]:
    """The gain of the best cut of a sorted list, and the position before it."""
    (weight, total, squares), end = whole, len(entries)
    while end and entries[end - 1] >> HALF == NO_RANK:
        end -= 1
        case = entries[end] & POSITION
        weight, total, squares = weight - sums[case, 0], total - sums[case, 1], squares - sums[case, 2]
    start = bar = _spread(weight, total, squares)
    at, w, t, s = int64(0), 0.0, 0.0, 0.0
    for i in range(uint64(max(end - 1, 0))):
        if end > FAR:
            prefetch(sums, entries[min(int64(i) + AHEAD, end - 1)] & POSITION)
        case = entries[i] & POSITION
        w, t, s = w + sums[case, 0], t + sums[case, 1], s + sums[case, 2]
        # The sum of two roots is compared without taking them.
        one = max(w * s - t * t, 0.0)
        other = max((weight - w) * (squares - s) - (total - t) * (total - t), 0.0)
        room = bar * bar - one - other
        better = (room > 0) & (room * room > 4 * one * other)
        if better and min(w, weight - w) >= least and entries[i] ^ entries[i + uint64(1)] > POSITION:
            after = math.sqrt(one) + math.sqrt(other)
            if after < bar - TIE * weight:
                bar, at = after, int64(i)
    return start - bar, at


@inlined
def _add_up(table: Floats, first: int, end: int) -> tuple[float, float, float]:
    weight = total = squares = 0.0
    for b in range(uint64(first), uint64(end)):
        weight, total, squares = weight + table[b, 0], total + table[b, 1], squares + table[b, 2]
    return weight, total, squares


@inlined
def _scan_bins(table: Floats, first: int, end: int, least: float) -> tuple[float, int, int]:
    """The same from a table, with the bins on either side of the cut."""
    weight, total, squares = _add_up(table, first, end)
    start = bar = _spread(weight, total, squares)
    below, above, last, w, t, s = first, first, first, 0.0, 0.0, 0.0
    for b in range(first, end):
        if table[uint64(b), 0] > 0:
            if min(w, weight - w) >= least:
                after = _spread(w, t, s) + _spread(weight - w, total - t, squares - s)
                if after < bar - TIE * weight:
                    bar, below, above = after, last, b
            last, w, t, s = b, w + table[uint64(b), 0], t + table[uint64(b), 1], s + table[uint64(b), 2]
    return start - bar, below, above


@inlined
def _part_levels(table: Floats, first: int, end: int, least: float, ways: Codes, slot: int) -> float:
    """Give each level a branch, and return the gain. Levels too light for one of their own share one.

    If that is still too light, they go with the level whose mean is nearest to theirs.
    """
    weight, total, squares = _add_up(table, first, end)
    branches, after, w, t, s = 0, 0.0, 0.0, 0.0, 0.0
    for b in range(first, end):
        if table[b, 0] >= least:
            ways[slot + b - first] = branches
            branches += 1
            after += _spread(table[b, 0], table[b, 1], table[b, 2])
        else:
            w, t, s = w + table[b, 0], t + table[b, 1], s + table[b, 2]
    if branches + (w >= least) < 2:
        return 0.0
    shared = branches
    if 0 < w < least:
        host, bar = first, np.inf
        for b in range(first, end):
            if table[b, 0] >= least and abs(table[b, 1] / table[b, 0] - t / w) < bar - SLACK:
                host, bar = b, abs(table[b, 1] / table[b, 0] - t / w)
        shared, after = (
            ways[slot + host - first],
            after - _spread(table[host, 0], table[host, 1], table[host, 2]),
        )
        w, t, s = w + table[host, 0], t + table[host, 1], s + table[host, 2]
    for b in range(first, end):
        if 0 < table[b, 0] < least:
            ways[slot + b - first] = shared
    gain = _spread(weight, total, squares) - after - _spread(w, t, s)
    return gain if gain > TIE * weight else 0.0


@kernel
def search(
    inputs: Inputs,
    cases: Cases,
    totals: Floats,
    tables: Floats,
    min_leaf: float,
    found: Floats,
    ways: Codes,
    lowest: int,
    beyond: int,
    binned: bool,
) -> None:
    """Fill ``found[field, node, input]`` and ``ways``. The gain is the reduction times the node's weight.

    It does a range of the ranked inputs, and perhaps the ``binned``. ``tables`` is empty, or has the
    frontier's own in place of its cases.
    """
    longest, width, least = 0, len(inputs.ranked), min_leaf * (1 - SLACK)
    for node in range(len(totals)):
        longest = max(longest, cases.end[node] - cases.first[node])
    sums, table = np.empty((longest, 3), np.float64), np.empty((inputs.first_bin[-1], 3), np.float64)
    for node in range(len(totals)):
        first, end, sd = cases.first[node], cases.end[node], math.sqrt(totals[node, 2] / totals[node, 0])
        rows, weights = cases.row[first:end], cases.weight[first:end]
        for b in range(len(table)):
            table[b, 0] = table[b, 1] = table[b, 2] = 0.0
        for b in range(len(table) if len(tables) else 0):
            table[b, 0], table[b, 1] = tables[node, b, 0], tables[node, b, 1] / sd
            table[b, 2] = tables[node, b, 2] / (sd * sd)
        for i in range(len(rows)):
            prefetch(inputs.bins, rows[min(i + AHEAD, len(rows) - 1)])
            w, y = weights[i], (inputs.value[rows[i]] - totals[node, 1]) / sd
            sums[i, 0], sums[i, 1], sums[i, 2] = w, w * y, w * y * y
            for j in range(binned * len(inputs.binned)):
                own = inputs.bins[rows[i], j]
                table[own, 0] += w
                table[own, 1] += w * y
                table[own, 2] += w * y * y
        whole = _add_up(sums, int64(0), len(rows))

        for column in range(len(inputs.place)):
            j, slot = inputs.place[column], inputs.first_slot[column]
            if not (lowest <= j < beyond if j >= 0 else binned):
                continue
            if inputs.nominal[column]:
                origin, stop = inputs.first_bin[~j] + 1, inputs.first_bin[~j + 1]
                found[GAIN, node, column] = sd * _part_levels(table, origin, stop, least, ways[node], slot)
                continue
            if j >= 0:
                entries = cases.order[first * width + j * len(rows) :][: len(rows)]
                gain, at = _scan(entries, sums, whole, least)
                low = inputs.cells[j, rows[entries[at] & POSITION]]
                high = inputs.cells[j, rows[entries[min(at + 1, len(rows) - 1)] & POSITION]]
            else:
                gain, below, above = _scan_bins(
                    table, inputs.first_bin[~j] + 1, inputs.first_bin[~j + 1], least
                )
                low, high = inputs.bin_value[below - (gain == 0)], inputs.bin_value[above - (gain == 0)]
            found[GAIN, node, column], found[LOW, node, column], found[HIGH, node, column] = (
                sd * gain,
                low,
                high,
            )
            ways[node, slot], ways[node, slot + 1] = 0, 1
