"""Kernels from histograms to tables, and from tables to Fisher's p."""

import math

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel

LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(2048)])


@kernel
def sift(
    histograms: Floats,
    starts: Ints,
    strata: Ints,
    sets: Ints,
    bars: Floats,
    sums: Floats,
    promising: Flags,
    out: Codes,
) -> int:
    """List the (cedent, question) pairs that clear some cheap bars, and mark the cedents that may lead to one.

    Set ``s`` is ``strata[starts[s]:starts[s + 1]]``; ``sets[q]`` names those that add up to a and to a + b.
    ``bars[q]`` holds the least a, the least confidence, the succedent's share, the number of rows, and
    the least value of (a - share * r)² / (r * (rows - r)), which is chi-square up to a constant.
    """
    found = 0
    for i in range(len(histograms)):
        for s in range(len(starts) - 1):
            total = 0.0
            for k in range(starts[s], starts[s + 1]):
                total += histograms[i, strata[k]]
            sums[s] = total
        hope = False
        for q in range(len(sets)):
            a, r = sums[sets[q, 0]], sums[sets[q, 1]]
            share, rows, bar = bars[q, 2], bars[q, 3], bars[q, 4]
            enough = (a >= bars[q, 0]) & (r > 0)
            hope |= enough & (a * (1 - share) ** 2 >= bar * (rows - a))
            strong = (a - share * r) ** 2 >= bar * r * (rows - r)
            out[found, 0], out[found, 1] = i, q
            found += enough & (a >= bars[q, 1] * r) & strong
        promising[i] = hope
    return found


@kernel
def regroup(histograms: Floats, rows: Ints, groups: Codes, questions: Ints, out: Floats) -> None:
    """Add up ``histograms[rows[p]]`` by the groups that question ``questions[p]`` puts the strata in."""
    for p in range(len(rows)):
        for k in range(histograms.shape[1]):
            group = groups[questions[p], k]
            if group >= 0:
                out[group, p] += histograms[rows[p], k]


@kernel
def log_fisher(cells: Floats, out: Floats) -> None:
    """ln of the one-sided p of each table ``cells[:, i]``, summed along whichever tail falls."""
    for i in range(len(out)):
        a, b, c, d = cells[0, i], cells[1, i], cells[2, i], cells[3, i]
        if a == 0 or d == 0:
            out[i] = 0.0
            continue
        upper = a * d > b * c
        if not upper:  # the complement is the upper tail of the mirrored table, one step further on
            a, b, c, d = b + 1, a - 1, d - 1, c + 1
        first = -_log_factorial(a + b + c + d)
        for margin, cell in ((a + b, a), (c + d, b), (a + c, c), (b + d, d)):
            first += _log_factorial(margin) - _log_factorial(cell)
        term = total = 1.0
        while term > 1e-14 * total:
            term *= b * c / ((a + 1) * (d + 1))
            total += term
            a, b, c, d = a + 1, b - 1, c - 1, d + 1
        tail = min(first + math.log(total), 0.0)
        out[i] = tail if upper else math.log1p(-math.exp(tail))


@inlined
def _log_factorial(n: float) -> float:
    return LOG_FACTORIALS[int64(n)] if 0 <= n < len(LOG_FACTORIALS) and n == int64(n) else math.lgamma(n + 1)
