"""The heaviest box among points that count for it or against it, by changing one input at a time.

Points are bits. ``bits`` has a row for each bin; input j owns rows ``starts[j]`` to ``starts[j + 1]``, of
which the last holds its missing values. A box is a flag for each bin. Gains and prices are in points.
"""

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.kernels import kernel, ones

LEVEL = 0.25  # of a condition's price, for each level that it lists
BLANK = 0.5  # the same for "or missing"
STEP = 1e-6  # a smaller gain is rounding


@kernel
def _length(box: Flags, first: int, last: int, ordered: bool) -> float:
    """How much there is to read in one input's condition: a bound is 1, and no condition is 0."""
    kept = 0
    for b in range(first, last):
        kept += box[b]
    if kept == last - first and box[last]:
        return 0.0
    if kept == 0 or kept == last - first:
        return 1.0
    if ordered:
        return 2.0 - box[first] - box[last - 1] + BLANK * box[last]
    return 1.0 + LEVEL * (min(kept, last - first - kept) - 1) + BLANK * box[last]


@kernel
def _worth(sums: Floats, box: Flags, first: int, last: int, ordered: bool, price: float) -> float:
    total = 0.0
    for b in range(first, last + 1):
        total += sums[b] * box[b]
    return total - price * _length(box, first, last, ordered)


@kernel
def _best_run(sums: Floats, trial: Flags, first: int, last: int, price: float) -> None:
    """Flag the run of bins with the largest sum, less the price of its bounds."""
    best, low, high = -price, first, first
    running, start = 0.0, first
    for b in range(first, last):
        if running < -price:
            running, start = -price, b
        running += sums[b]
        closed = running - price * (b < last - 1)
        if closed > best:
            best, low, high = closed, start, b + 1
    for b in range(first, last):
        trial[b] = low <= b < high


@kernel
def _best_condition(
    sums: Floats, trial: Flags, found: Flags, first: int, last: int, ordered: bool, price: float
) -> float:
    """Leave one input's best condition in ``found``: none, "is missing", a run, or a list in or out."""
    best = -np.inf
    for kind in range(3 if ordered else 4):
        trial[last] = kind < 2 or sums[last] > BLANK * price
        if kind == 2 and ordered:
            _best_run(sums, trial, first, last, price)
        else:
            bar = (LEVEL if kind == 2 else -LEVEL) * price
            for b in range(first, last):
                trial[b] = kind == 0 or (kind > 1 and sums[b] > bar)
        worth = _worth(sums, trial, first, last, ordered, price)
        if worth > best + STEP:
            best = worth
            for b in range(first, last + 1):
                found[b] = trial[b]
    return best


@kernel
def _admit(bits: Array, box: Flags, first: int, last: int, admitted: Array) -> None:
    for w in range(len(admitted)):
        admitted[w] = 0
    for b in range(first, last + 1):
        if box[b]:
            row = bits[b]
            for w in range(len(admitted)):
                admitted[w] |= row[w]


@kernel
def improve(
    bits: Array,
    starts: Ints,
    ordered: Flags,
    sides: Array,
    rewards: Floats,
    price: float,
    box: Flags,
    work: Array,
    sums: Floats,
    flags: Flags,
) -> float:
    """Change ``box`` until no change of one input's condition gains, and return its length.

    A point in ``sides[0]`` earns the reward, and one in ``sides[1]`` costs 1. The search runs once for each
    of ``rewards``. ``work`` has a row for each input and four more; the first ends as the box's points.
    """
    inputs, words = len(ordered), bits.shape[1]
    inside, near, good, bad = work[0], work[1], work[2], work[3]
    wanted, unwanted, trial, found = sides[0], sides[1], flags[0], flags[1]
    for j in range(inputs):
        if _length(box, starts[j], starts[j + 1] - 1, ordered[j]) > 0:
            _admit(bits, box, starts[j], starts[j + 1] - 1, work[4 + j])
    for reward in rewards:
        changed = -1
        while True:
            for w in range(words):  # `near` holds the points that fail at most one condition
                inside[w] = near[w] = ~np.uint64(0)
            for j in range(inputs):
                if _length(box, starts[j], starts[j + 1] - 1, ordered[j]) > 0:
                    admitted = work[4 + j]
                    for w in range(words):
                        near[w] = (near[w] & admitted[w]) | inside[w]
                        inside[w] &= admitted[w]
            best, chosen = STEP, -1
            for j in range(inputs):
                if j == changed:
                    continue
                first, last = starts[j], starts[j + 1] - 1
                admitted = work[4 + j] if _length(box, first, last, ordered[j]) > 0 else near
                for w in range(words):
                    others = inside[w] | (near[w] & ~admitted[w])
                    good[w], bad[w] = wanted[w] & others, unwanted[w] & others
                for b in range(first, last + 1):
                    row, gained, lost = bits[b], 0, 0
                    for w in range(words):
                        gained += ones(row[w] & good[w])
                        lost += ones(row[w] & bad[w])
                    sums[b] = reward * gained - lost
                gain = _best_condition(sums, trial, found, first, last, ordered[j], price)
                gain -= _worth(sums, box, first, last, ordered[j], price)
                if gain > best:
                    best, chosen = gain, j
            if chosen < 0:
                break
            for b in range(starts[chosen], starts[chosen + 1]):
                box[b] = found[b]
            _admit(bits, box, starts[chosen], starts[chosen + 1] - 1, work[4 + chosen])
            changed = chosen
    length = 0.0
    for j in range(inputs):
        length += _length(box, starts[j], starts[j + 1] - 1, ordered[j])
    return length
