"""How C4.5 and C5.0 score a split, and how C5.0 groups levels and chooses among inputs.

``disorder`` is entropy in bits times weight. A gain is disorder removed, over the whole weight of the node.
"""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel, xlgx

if TYPE_CHECKING:
    from glassmine.learners.trees.inputs import Inputs

GAIN, INFORMATION, BRANCHES = range(3)  # the first axis of `scores`
LEAST_GAIN = 1e-4  # also by how much a later pair of groups must be the better one to join
ALIKE = 1e-3  # levels whose class proportions are this close are joined first
NEARLY = 0.999
SLACK = 1e-9
MOST_GROUPS = 100  # joining pairs takes cubic time, so more levels than this are pooled beforehand


@kernel
def weigh(totals: Floats, class_weight: Floats) -> tuple[Floats, Floats]:
    """The weight of each node, and of its heaviest class."""
    whole, heaviest = np.empty(len(totals), np.float64), np.empty(len(totals), np.float64)
    for node in range(len(totals)):
        total = most = 0.0
        for c in range(len(class_weight)):
            own = totals[node, c] * class_weight[c]
            total, most = total + own, max(most, own)
        whole[node], heaviest[node] = total, most
    return whole, heaviest


@kernel
def score_levels(
    inputs: Inputs,
    tables: Floats,
    weight: Floats,
    least: float,
    grouped: Flags,
    lg_stirling: Floats,
    scores: Floats,
    ways: Codes,
) -> None:
    """Score each nominal input at each node: in groups of levels where ``grouped``, else level by level."""
    k, most = tables.shape[2], tables.shape[1]
    groups, mass = np.empty((most + 1, k), np.float64), np.empty(most + 1, np.float64)
    levels, group, best = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    loss, disorder = np.empty((MOST_GROUPS, MOST_GROUPS), np.float64), np.empty(most + 1, np.float64)
    for node in range(len(tables)):
        for j in range(inputs.n_ordered, len(inputs.binned)):
            column, origin = inputs.binned[j], inputs.first_bin[j] - inputs.first_bin[inputs.n_ordered] + 1
            slot, n_levels = inputs.first_slot[column], inputs.first_bin[j + 1] - inputs.first_bin[j] - 1
            v = large = int64(0)
            for level in range(n_levels):
                mass[v] = 0.0
                for c in range(k):
                    groups[v, c] = tables[node, origin + level, c]
                    mass[v] += groups[v, c]
                levels[v], group[v] = level, v
                large += mass[v] >= least - SLACK
                v += mass[v] > 0
            if v < 2 or large < (1 if grouped[column] else 2):
                continue
            known = 0.0
            for c in range(k):
                groups[v, c] = 0.0
                for g in range(v):
                    groups[v, c] += groups[g, c]
                known += groups[v, c]
            mass[v] = known
            for g in range(v + 1):
                disorder[g] = _disorder(groups, g, g, 0.0, mass[g])
            if grouped[column]:
                gain, information, branches = _group(
                    groups, mass, disorder, loss, group, best, v, weight[node], least, lg_stirling
                )
                for i in range(v):
                    ways[node, slot + levels[i]] = best[i]
            else:
                gain, information = _measure(mass, disorder, v, disorder[v], known, weight[node])
                branches = n_levels
                for level in range(n_levels):
                    ways[node, slot + level] = level
            scores[GAIN, node, column], scores[INFORMATION, node, column] = gain, information
            scores[BRANCHES, node, column] = branches


@inlined
def _disorder(groups: Floats, one: int, other: int, part: float, mass: float) -> float:
    """Of the group ``one`` together with ``part`` of ``other``; they weigh ``mass``."""
    order = 0.0
    for c in range(groups.shape[1]):
        weight = groups[one, c] + part * groups[other, c]
        if weight >= mass:
            return 0.0
        order += xlgx(weight)
    return xlgx(mass) - order


@inlined
def _measure(
    mass: Floats, disorder: Floats, r: int, before: float, known: float, weight: float
) -> tuple[float, float]:
    """The gain and split information of ``r`` groups. Missing values count as one more branch."""
    spread = xlgx(weight) - xlgx(weight - known)
    for g in range(r):
        before -= disorder[g]
        spread -= xlgx(mass[g])
    return before / weight, spread / weight


@inlined
def _group(
    groups: Floats,
    mass: Floats,
    disorder: Floats,
    loss: Floats,
    group: Ints,
    best: Ints,
    v: int,
    weight: float,
    least: float,
    lg_stirling: Floats,
) -> tuple[float, float, int]:
    """Join ``v`` levels pair by pair. ``best`` gets each one's group at the stage with the best gain ratio.

    Each stage is charged for the number of ways in which ``v`` levels make that many groups.
    """
    before, known = disorder[v], mass[v]
    gain, information = _measure(mass, disorder, v, before, known, weight)
    top, result = gain / information, (gain, information, v)
    for i in range(v):
        best[i] = i
    r = _join_alike(groups, mass, disorder, group, v)
    for one in range(r):
        for other in range(one + 1, r):
            loss[one, other] = _loss(groups, mass, disorder, one, other)
    gain, information = _measure(mass, disorder, r, before, known, weight)
    joined = False
    while True:
        large = 0
        for g in range(r):
            large += mass[g] >= least - SLACK
        if r < v and r > 1 and (joined or large >= 2):
            ratio = (gain - lg_stirling[v, r] / weight) / information
            if ratio >= top - SLACK:
                top, result = ratio, (gain - lg_stirling[v, r] / known, information, r)
                for i in range(v):
                    best[i] = group[i]
        if r <= 2:
            return result

        x, y, bar = 0, 0, np.inf
        for one in range(r):
            for other in range(one + 1, r):
                if loss[one, other] < bar and (large != 2 or min(mass[one], mass[other]) < least - SLACK):
                    x, y, bar = one, other, loss[one, other] - LEAST_GAIN * weight
        gain -= loss[x, y] / weight
        information -= (xlgx(mass[x] + mass[y]) - xlgx(mass[x]) - xlgx(mass[y])) / weight
        disorder[x] += disorder[y] + loss[x, y]
        r, joined = r - 1, True
        mass[x] += mass[y]
        for c in range(groups.shape[1]):
            groups[x, c] += groups[y, c]
        for i in range(v):
            group[i] = x if group[i] == y else group[i] - (group[i] > y)
        for one in range(r):  # close the gap that y leaves
            old = one + (one >= y)
            mass[one], disorder[one] = mass[old], disorder[old]
            for c in range(groups.shape[1]):
                groups[one, c] = groups[old, c]
            for other in range(max(one + 1, y), r):
                loss[one, other] = loss[old, other + 1]
        for other in range(r):
            if other != x:
                loss[min(x, other), max(x, other)] = _loss(groups, mass, disorder, x, other)


@inlined
def _loss(groups: Floats, mass: Floats, disorder: Floats, one: int, other: int) -> float:
    """The disorder that joining two groups adds."""
    return _disorder(groups, one, other, 1.0, mass[one] + mass[other]) - disorder[one] - disorder[other]


@inlined
def _join_alike(groups: Floats, mass: Floats, disorder: Floats, group: Ints, v: int) -> int:
    """Join each level to the first group with the same class proportions, and return the number of groups.

    Once there are ``MOST_GROUPS``, a level joins the nearest of them instead.
    """
    r = 0
    for i in range(v):
        nearest, distance = r, np.inf if r == MOST_GROUPS else ALIKE
        for g in range(r):
            gap = 0.0
            for c in range(groups.shape[1]):
                gap = max(gap, abs(groups[g, c] * mass[i] - groups[i, c] * mass[g]))
            if gap < distance * mass[g] * mass[i]:
                nearest, distance = g, gap / (mass[g] * mass[i])
                if distance < ALIKE:
                    break
        group[i], kept = nearest, 0.0 if nearest == r else 1.0
        mass[nearest] = kept * mass[nearest] + mass[i]
        for c in range(groups.shape[1]):
            groups[nearest, c] = kept * groups[nearest, c] + groups[i, c]
        disorder[nearest] = _disorder(groups, nearest, nearest, 0.0, mass[nearest]) if kept else disorder[i]
        r += nearest == r
    return r


@kernel
def score_cuts(found: tuple[Floats, ...], weight: Floats, numeric: Flags, scores: Floats) -> None:
    """Score the best cuts, each charged for the number of cuts that it was chosen from."""
    gain, low, high, left, known, cuts, span = found
    for node in range(len(weight)):
        for j in range(len(numeric)):
            if gain[node, j] > 0:
                tried, whole = cuts[node, j], weight[node]
                if numeric[j]:
                    tried = min(tried, span[node, j] / (high[node, j] - low[node, j]))
                sides = (
                    xlgx(left[node, j]) + xlgx(known[node, j] - left[node, j]) + xlgx(whole - known[node, j])
                )
                scores[GAIN, node, j] = (gain[node, j] / np.log(2.0) - np.log2(tried)) / whole
                scores[INFORMATION, node, j] = (xlgx(whole) - sides) / whole
                scores[BRANCHES, node, j] = 2


@kernel
def choose(scores: Floats, weight: Floats, mean_part: float, naming_part: float, chosen: Ints) -> None:
    """The input with the best gain ratio among those that gain enough, or -1.

    "Enough" is a part of the mean gain, plus a part of the cost of naming an input.
    """
    for node in range(len(weight)):
        gain, possible, total = scores[GAIN, node], 0, 0.0
        for j in range(len(gain)):
            if gain[j] >= LEAST_GAIN:
                possible += 1
                total += gain[j]
        chosen[node], top = -1, 0.0
        if not possible:
            continue
        enough = mean_part * total / possible + naming_part * np.log2(possible * 1.0) / weight[node]
        for j in range(len(gain)):
            if gain[j] < max(LEAST_GAIN, NEARLY * enough):
                continue
            ratio, rival = gain[j] / scores[INFORMATION, node, j], chosen[node]
            fewer = scores[BRANCHES, node, rival] - scores[BRANCHES, node, j]
            simpler = fewer > 0 or (fewer == 0 and gain[j] > gain[rival] + SLACK)
            if ratio > top + SLACK or (ratio > NEARLY * top and simpler):
                chosen[node], top = j, ratio
