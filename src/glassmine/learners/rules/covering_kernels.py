"""Deciding on the histograms of covers: the quality of a complex, its refinements and its adjustment."""

import math
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.kernels import kernel

ENTROPY, LAPLACE, M_ESTIMATE, Q = range(4)
TINY = 1e-9

# A refinement is a row of these. It keeps the categories from LOW up to HIGH of a column, or with OUTSIDE
# the others, and the share BLANK of its missing cells. No refinement of it can score above BOUND.
SCORE, COVER, BOUND, MEMBER, COLUMN, LOW, HIGH, OUTSIDE, BLANK, FIELDS = range(10)


class Judge(NamedTuple):
    """How complexes are judged. ``parameter`` is the m-estimate's m or Q's w.

    ``head`` is the class that a rule must conclude, or -1 for the commonest that it covers. A rule covers at
    least ``least`` rows. Its likelihood ratio must reach ``rule_bar``, and that of a selector ``selector_bar``.
    """

    measure: int
    parameter: float
    head: int
    least: float
    rule_bar: float
    selector_bar: float


@kernel
def _head(counts: Floats, judge: Judge) -> int:
    head = judge.head
    if head < 0:
        head = 0
        for k in range(1, len(counts)):
            if counts[k] > counts[head]:
                head = k
    return head


@kernel
def _sum(counts: Floats) -> float:
    total = 0.0
    for k in range(len(counts)):
        total += counts[k]
    return total


@kernel
def _estimate(right: float, cover: float, own: float, total: float, classes: int, judge: Judge) -> float:
    """The quality of covering ``right`` of the ``own`` rows of the head, among ``total`` rows."""
    if judge.measure == LAPLACE:
        return (right + 1) / (cover + classes)
    if judge.measure == M_ESTIMATE:
        return (right + judge.parameter * own / total) / (cover + judge.parameter)
    gain = (right / cover - own / total) * total / (total - own) if total > own else 1.0
    return (right / own) ** judge.parameter * gain ** (1 - judge.parameter) if gain > 0 else gain


@kernel
def _quality(counts: Floats, totals: Floats, total: float, judge: Judge) -> float:
    cover = _sum(counts)
    if judge.measure != ENTROPY:
        head = _head(counts, judge)
        return _estimate(counts[head], cover, totals[head], total, len(counts), judge)
    bits = 0.0
    for k in range(len(counts)):
        bits += _term(counts[k], cover) / (cover * math.log(2))
    # A complex that is pure in another class is of no use to a fixed head.
    return (
        bits
        if judge.head < 0 or _head(counts, Judge(0, 0.0, -1, 0.0, 0.0, 0.0)) == judge.head
        else -99.0 - bits
    )


@kernel
def _term(seen: float, expected: float) -> float:
    return seen * math.log(seen / expected) if seen > TINY and expected > 0 else 0.0


@kernel
def surprise(right: float, cover: float, own: float, total: float) -> float:
    """The likelihood ratio of a four-fold table; 0 unless the cover is richer in the head than the rest."""
    share, rest = own / total, total - cover
    if right <= cover * share + TINY:
        return 0.0
    inside = _term(right, cover * share) + _term(cover - right, cover * (1 - share))
    return 2 * (inside + _term(own - right, rest * share) + _term(rest - own + right, rest * (1 - share)))


@kernel
def _significant(counts: Floats, totals: Floats, judge: Judge) -> bool:
    """CN2's test: do the covered rows differ from all that are left, in favour of the head?"""
    cover, total, head = _sum(counts), _sum(totals), _head(counts, judge)
    if cover < judge.least - TINY or counts[head] * total <= totals[head] * cover * (1 + TINY):
        return False
    ratio = 0.0
    for k in range(len(counts)):
        ratio += 2 * _term(counts[k], cover * totals[k] / total)
    return ratio >= judge.rule_bar


@kernel
def assess(counts: Floats, totals: Floats, judge: Judge, qualities: Floats, significant: Flags) -> None:
    """The quality of each row of counts, -inf if it covers too little, and whether it is significant."""
    total = _sum(totals)
    for i in range(len(counts)):
        enough = _sum(counts[i]) >= judge.least - TINY
        qualities[i] = _quality(counts[i], totals, total, judge) if enough else -np.inf
        significant[i] = enough and _significant(counts[i], totals, judge)


@kernel
def _score(gain: float, price: float) -> float:
    """Núñez's trade of gain against cost. Without costs it ranks as the gain does."""
    return (2.0**gain - 1) / price if gain > 0 else gain


@kernel
def _better(score: float, cover: float, rival_score: float, rival_cover: float) -> bool:
    return score > rival_score + 1e-12 or (score >= rival_score - 1e-12 and cover > rival_cover + TINY)


@kernel
def _enter(found: Floats, beam: Floats) -> None:
    """Put a refinement into the sorted beam. One with the score and cover of a member is a duplicate."""
    place = len(beam)
    while place > 0 and _better(found[SCORE], found[COVER], beam[place - 1, SCORE], beam[place - 1, COVER]):
        place -= 1
    if place == len(beam):
        return
    if place > 0 and not _better(beam[place - 1, SCORE], beam[place - 1, COVER], found[SCORE], found[COVER]):
        return
    for i in range(len(beam) - 1, place - 1, -1):
        for field in range(FIELDS):
            beam[i, field] = beam[i - 1, field] if i > place else found[field]


@kernel
def refine(
    histograms: Floats,
    members: Floats,
    offsets: Ints,
    ordered: Flags,
    mass: Floats,
    free_blanks: bool,
    intervals: bool,
    prices: Floats,
    totals: Floats,
    judge: Judge,
    best: Floats,
    beam: Floats,
) -> None:
    """Try one more selector on each member. Fill ``beam``, and replace ``best`` by a better significant one.

    A selector passes missing cells by the ``mass`` of its categories, up to 1, or with ``free_blanks``
    wholly or not at all, whichever is better. ``prices[member, column]`` divides the score. Of an ordered
    column, the best half-line on each side and the best interval between local maxima compete for the beam.
    """
    classes, total, width = len(totals), _sum(totals), histograms.shape[1] + 1
    root = _quality(totals, totals, total, judge)
    below, weight = np.zeros((width, classes)), np.zeros(width)
    counts, parent, found, lead = np.zeros(classes), np.zeros(classes), np.zeros(FIELDS), np.zeros(FIELDS)
    sides, pure = np.zeros((2, width)), np.zeros(classes)
    for member in range(len(members)):
        for column in range(len(ordered)):
            first, size = offsets[column], offsets[column + 1] - offsets[column] - 1
            for c in range(size):
                weight[c + 1] = weight[c] + mass[first + c] * members[member, first + c]
                for k in range(classes):
                    below[c + 1, k] = below[c, k] + histograms[member, first + c, k]
            blanks, passed = histograms[member, first + size], members[member, first + size]
            for k in range(classes):
                parent[k] = below[size, k] + blanks[k]
            whole, holed = _sum(parent), _sum(blanks) > 0
            # Shapes: up to a cut or one level; from a cut or all but one level; between cuts; missing or not.
            for shape in range(4):
                if (shape == 2 and not (intervals and ordered[column])) or (
                    shape == 3 and not (free_blanks and holed)
                ):
                    continue
                lead[SCORE], lead[COVER] = -np.inf, 0.0
                for i in range(size if shape < 3 else 2):
                    if shape == 2 and not (i > 0 and sides[1, i - 1] < sides[1, i] >= sides[1, i + 1]):
                        continue
                    for j in range(i + 1, size if shape == 2 else i + 2):
                        if shape == 2 and not sides[0, j - 1] < sides[0, j] >= sides[0, j + 1]:
                            continue
                        low, high, outside = i, j, shape == 1 and not ordered[column]
                        if shape == 3:
                            low, high = 0, size * i
                        elif ordered[column] and shape < 2:
                            low, high = (0, j) if shape == 0 else (i, size)
                            sides[shape, j - shape] = sides[0, 0] = sides[1, size] = -np.inf
                        share = weight[high] - weight[low]
                        share = min(1.0, weight[size] - share if outside else share)
                        for option in range(2 if free_blanks and holed else 1):
                            blank = float(option) if free_blanks else share
                            for k in range(classes):
                                inside = below[high, k] - below[low, k]
                                counts[k] = below[size, k] - inside if outside else inside
                                counts[k] += blanks[k] * blank / passed if holed else 0.0
                            cover = _sum(counts)
                            if cover < judge.least - TINY or cover > whole - TINY:
                                continue
                            if shape < 3 and high - low == size:
                                continue
                            gain = _quality(counts, totals, total, judge) - root
                            if ordered[column] and shape < 2:
                                sides[shape, j - shape] = max(sides[shape, j - shape], gain)
                            if gain < 0 and gain < min(lead[SCORE], best[SCORE]) - TINY:
                                continue
                            score, head = _score(gain, prices[member, column]), _head(counts, judge)
                            leads = _better(score, cover, lead[SCORE], lead[COVER])
                            wins = _better(score, cover, best[SCORE], best[COVER])
                            if not (leads or wins):
                                continue
                            for k in range(classes):
                                pure[k] = counts[k] if k == head else 0.0
                            found[SCORE], found[COVER], found[MEMBER], found[COLUMN] = (
                                score,
                                cover,
                                member,
                                column,
                            )
                            found[LOW], found[HIGH], found[OUTSIDE], found[BLANK] = low, high, outside, blank
                            found[BOUND] = -np.inf
                            if TINY < counts[head] < cover - TINY:
                                limit = _quality(pure, totals, total, judge) - root
                                found[BOUND] = _score(limit, prices[member, column])
                            wins = (
                                wins
                                and surprise(counts[head], cover, parent[head], whole) >= judge.selector_bar
                                and _significant(counts, totals, judge)
                            )
                            for field in range(FIELDS):
                                lead[field] = found[field] if leads else lead[field]
                                best[field] = found[field] if wins else best[field]
                if lead[COVER] > 0 and lead[BOUND] > best[SCORE]:
                    _enter(lead, beam)


@kernel
def best_prefix(
    right: Floats, cover: Floats, own: float, total: float, classes: int, bar: float, judge: Judge
) -> int:
    """How many leading categories a selector should keep; all, unless fewer are significantly better.

    Of selectors that differ only in empty categories, the middle one is taken.
    """
    all_right, all_cover = _sum(right), _sum(cover)
    first = last = len(right)
    best = _estimate(all_right, all_cover, own, total, classes, judge)
    kept_right = kept_cover = 0.0
    for count in range(1, len(right)):
        kept_right += right[count - 1]
        kept_cover += cover[count - 1]
        if cover[count - 1] == 0:
            last += last == count - 1
        elif judge.least - TINY <= kept_cover < all_cover - TINY:
            quality = _estimate(kept_right, kept_cover, own, total, classes, judge)
            if quality > best and surprise(kept_right, kept_cover, all_right, all_cover) >= bar:
                best, first, last = quality, count, count
    return (first + last) // 2
