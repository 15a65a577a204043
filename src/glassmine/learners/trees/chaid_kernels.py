"""CHAID's merging of one input's categories, and the tests of significance that steer it.

A *group* is a line of a table: the weight of each class or, for a numeric target, the sums of w, wy and wy².
The tails repeat those of ``base.tails``, as merging asks for one after another and cannot call SciPy.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel

if TYPE_CHECKING:
    from glassmine.learners.trees.chaid_splits import Merging

PEARSON, LIKELIHOOD, ROW_EFFECTS, ANOVA = range(4)
# What is found out about a grouping. The last two describe it before small groups were joined.
STATISTIC, DF, ERROR_DF, LOG_P, GROUPS, CATEGORIES, FLOATING, FIRST_LOG_P, FIRST_GROUPS = range(9)
MOST_GROUPS = 128  # more categories than this are pooled before pairs of them are compared
TIE = 1e-10
SLACK = 1e-9  # rounding in a sum of weights never makes a group too small
ROUNDING = 1e-12  # of a sum of squares

type Test = tuple[float, float, float, float]  # the statistic, its two degrees of freedom, and ln p


class Work(NamedTuple):
    table: Floats  # [group, class]
    weight: Floats  # by group; 0 once it has joined another
    heir: Ints  # the group that each has become a part of
    kept: Ints  # the same, at the best stage so far
    pairs: Floats  # ln p of each pair that may be joined, else -inf
    chosen: Ints  # the groups that a test compares
    slope: Floats  # by group, for the row-effects model
    margin: Floats  # [4, class]


@kernel
def log_tail(statistic: float, df: float, error_df: float) -> float:
    """ln P(X >= statistic) for an F variable or, where ``error_df`` is 0, a chi-square one."""
    if not (statistic > 0 and df > 0):
        return 0.0
    if error_df > 0:
        a, b, ratio = error_df / 2, df / 2, df * statistic / error_df
        front = (
            b * math.log(ratio)
            - (a + b) * math.log1p(ratio)
            + (math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b))
        )
        x, near = 1 / (1 + ratio), (1 + ratio) * (a + 1) < a + b + 2
        if near:
            a, b, x = b, a, ratio / (1 + ratio)
        fraction, c, d = 1.0, 1.0, 0.0  # Lentz's method
        for step in range(1, 20_000):
            m = step // 2
            top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
            term = top * x / ((a + step - 1) * (a + step))
            c, d = 1 + term / c, 1 / (1 + term * d)
            fraction *= c * d
            if step % 2 and abs(c * d - 1) < 1e-14:
                break
        log_p = front - math.log(a * fraction)
        return math.log1p(-math.exp(log_p)) if near else log_p
    a, z = df / 2, statistic / 2
    if df == 1 and z < 600:
        return math.log(math.erfc(math.sqrt(z)))
    if df == 2:
        return -z
    front = a * math.log(z) - z - math.lgamma(a)
    if z < a + 1:
        total = term = 1 / a
        while term > 1e-16 * total:
            a += 1
            term *= z / a
            total += term
        return math.log1p(-total * math.exp(front))
    fraction = c = z + 1 - a
    d = 0.0
    for k in range(1, 20_000):
        term, base = k * (a - k), z + 2 * k + 1 - a
        c, d = base + term / c, 1 / (base + term * d)
        fraction *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    return front - math.log(fraction)


@kernel
def log_tails(statistic: Floats, df: Floats, error_df: Floats, log_p: Floats) -> None:
    for i in range(len(log_p)):
        log_p[i] = log_tail(statistic[i], df[i], error_df[i])


@kernel
def _test(work: Work, r: int, kind: int) -> Test:
    """Whether the first ``r`` of the chosen groups differ. Classes that none of them has are left out."""
    table, weight, chosen, margin = work.table, work.weight, work.chosen, work.margin
    n, k, statistic = 0.0, 0, 0.0
    for i in range(r):
        n += weight[chosen[i]]
    for c in range(table.shape[1]):
        margin[0, c] = 0.0
        for i in range(r):
            margin[0, c] += table[chosen[i], c]
        k += margin[0, c] > 0
    if kind == ANOVA:
        mean, noise, within = margin[0, 1] / n, ROUNDING * margin[0, 2], margin[0, 2]
        for i in range(r):
            own = table[chosen[i], 1] / weight[chosen[i]]
            statistic += weight[chosen[i]] * (own - mean) * (own - mean)
            within -= weight[chosen[i]] * own * own
        if statistic <= noise or n <= r + SLACK:
            return 0.0, r - 1.0, max(n - r, 0.0), 0.0
        statistic *= (n - r) / ((r - 1) * max(within, noise))
        return statistic, r - 1.0, n - r, log_tail(statistic, r - 1.0, n - r)
    df = (r - 1.0) * (min(k - 1, 1) if kind == ROW_EFFECTS else k - 1)
    if kind == ROW_EFFECTS:
        statistic = _row_effects(work, r, n) if df else 0.0
    else:
        for i in range(r):
            share = weight[chosen[i]] / n
            for c in range(table.shape[1]):
                seen, expected = table[chosen[i], c], share * margin[0, c]
                if kind == PEARSON and expected > 0:
                    statistic += (seen - expected) * (seen - expected) / expected
                elif seen > 0:
                    statistic += 2 * seen * math.log(seen / expected)
    statistic *= statistic > ROUNDING * n
    return statistic, df, 0.0, log_tail(statistic, df, 0.0)


@inlined
def _row_effects(work: Work, r: int, n: float) -> float:
    """The likelihood ratio of ``ln mu[i, c] = a[i] + b[c] + slope[i] * c`` against independence.

    Each round takes a Newton step on every slope, then scales the classes to their totals.
    """
    table, weight, chosen, slope, margin = work.table, work.weight, work.chosen, work.slope, work.margin
    width, ratio = table.shape[1], -np.inf
    for c in range(width):
        margin[1, c] = margin[0, c] / n  # exp(b)
    for i in range(r):
        slope[i] = 0.0
    for _ in range(300):
        before, ratio = ratio, 0.0
        for c in range(width):
            margin[2, c] = 0.0  # the fitted totals
            ratio += margin[0, c] * math.log(margin[1, c] * n / margin[0, c]) if margin[0, c] > 0 else 0.0
        for i in range(r):
            group = chosen[i]
            for stepped in range(2):
                total = first = second = seen = 0.0
                for c in range(width):
                    score = c / (width - 1) - 0.5
                    margin[3, c] = part = margin[1, c] * math.exp(slope[i] * score)
                    total, first, second = total + part, first + part * score, second + part * score * score
                    seen += table[group, c] * score
                if not stepped:
                    spread = max(second / total - (first / total) ** 2, 1e-12)
                    slope[i] += min(max((seen / weight[group] - first / total) / spread, -2.0), 2.0)
            ratio += slope[i] * seen - weight[group] * math.log(total)
            for c in range(width):
                margin[2, c] += weight[group] * margin[3, c] / total
        for c in range(width):
            margin[1, c] *= margin[0, c] / margin[2, c] if margin[0, c] > 0 else 0.0
        if abs(ratio - before) < 1e-9 * (1 + ratio):
            break
    return 2 * ratio


@kernel
def _whole(work: Work, end: int, kind: int) -> Test:
    """The test of all the groups before ``end``."""
    r = int64(0)
    for group in range(end):
        work.chosen[r] = group
        r += work.weight[group] > 0
    return _test(work, r, kind) if r > 1 else (0.0, 0.0, 0.0, 0.0)


@kernel
def _likeness(work: Work, one: int, other: int, kind: int) -> float:
    work.chosen[0], work.chosen[1] = one, other
    return _test(work, int64(2), kind)[3]


@kernel
def _join(work: Work, size: int, one: int, other: int) -> None:
    """The later group becomes a part of the earlier one."""
    one, other = min(one, other), max(one, other)
    for c in range(work.table.shape[1]):
        work.table[one, c] += work.table[other, c]
    work.weight[one], work.weight[other] = work.weight[one] + work.weight[other], 0.0
    for group in range(size):
        if work.heir[group] == other:
            work.heir[group] = one


@inlined
def _adjoin(work: Work, one: int, other: int) -> bool:
    for group in range(min(one, other) + 1, max(one, other)):  # noqa: SIM110  (Numba has no generators)
        if work.weight[group] > 0:
            return False
    return True


@kernel
def _most_like(work: Work, size: int, group: int, ordered: int, kind: int) -> int:
    """The group that may take in ``group`` and differs from it least. The first ``ordered`` keep their order."""
    best, bar = -1, -np.inf
    for other in range(size):
        if other == group or not work.weight[other] > 0:
            continue
        if max(group, other) >= ordered or _adjoin(work, group, other):
            log_p = _likeness(work, group, other, kind)
            if log_p > bar + TIE:
                best, bar = other, log_p
    return best


@kernel
def _load(work: Work, bins: Floats, line: Ints, size: int, kind: int) -> None:
    """Add each bin to the group that its line has become a part of."""
    for group in range(size):
        work.weight[group] = 0.0
        for c in range(bins.shape[1]):
            work.table[group, c] = 0.0
    for b in range(len(bins)):
        for c in range(bins.shape[1] if line[b] >= 0 else 0):
            work.table[work.heir[line[b]], c] += bins[b, c]
            work.weight[work.heir[line[b]]] += bins[b, c] * (c == 0 or kind != ANOVA)


@inlined
def _line_up(bins: Floats, line: Ints, pool: Ints, nominal: bool, kind: int) -> tuple[int, int]:
    """Give each occupied bin a line of the table, missing cells last. Returns how many bins, and lines.

    Of too many levels, those with about the same mean, or share of the same commonest class, share a line.
    """
    width, categories, size, n, squares = bins.shape[1], 0, 0, 0.0, 1e-300
    for b in range(len(bins)):
        line[b] = -1
        for c in range(1 if kind == ANOVA else width):
            line[b] = 0 if bins[b, c] > 0 else line[b]
        categories += line[b] == 0
        n, squares = n + bins[b, 0], squares + bins[b, width - 1]
    for i in range(len(pool)):
        pool[i] = -1
    for turn in range(1, len(bins) + 1):
        b = turn if turn < len(bins) else 0
        if line[b] < 0:
            continue
        line[b] = size
        if nominal and categories > MOST_GROUPS:
            weight, scores, top, steps = 0.0, 0.0, 0, MOST_GROUPS
            for c in range(width):
                weight, scores = weight + bins[b, c], scores + bins[b, c] * c
                top = c if bins[b, c] > bins[b, top] else top
            if kind == ANOVA:
                top, place = 0, 0.5 + math.tanh(bins[b, 1] / bins[b, 0] / math.sqrt(squares / n) / 2) / 2
            elif kind == ROW_EFFECTS or width == 2:
                top, place = 0, scores / weight / (width - 1)
            else:
                steps, place = max(MOST_GROUPS // width, 1), bins[b, top] / weight
            i = top * steps + min(int64(place * steps), steps - 1)
            line[b] = pool[i] = size if pool[i] < 0 else pool[i]
        size += line[b] == size
    return categories, size


@inlined
def _merge(work: Work, size: int, end: int, nominal: bool, rule: Merging) -> None:
    """Join the likest pair among the groups before ``end``, for as long as the rule asks.

    The result is left in ``kept``. Exhaustive merging goes on to two groups, and keeps its best stage.
    """
    pairs, weight, changed, best = work.pairs, work.weight, -1, np.inf
    for r in range(end, 0, -1):
        allowed = r <= rule.most_groups
        log_p = _whole(work, end, rule.test)[3] if rule.exhaustive and allowed else -1.0 / r
        if not rule.exhaustive or (allowed and log_p < best - TIE):
            best = log_p
            for group in range(size):
                work.kept[group] = work.heir[group]
        if r <= 2:
            return
        one, other, bar = -1, -1, -np.inf
        for i in range(end):
            for j in range(i + 1, end if weight[i] > 0 else 0):
                if not weight[j] > 0:
                    continue
                if changed < 0 or changed in (i, j):
                    pairs[i, j] = _likeness(work, i, j, rule.test)
                if pairs[i, j] > bar + TIE:
                    one, other, bar = i, j, pairs[i, j]
                if not nominal:
                    break
        if allowed and not rule.exhaustive and bar <= rule.log_alpha:
            return
        _join(work, size, one, other)
        changed = one


@kernel
def group_inputs(
    tables: Floats,
    first_bin: Ints,
    binned: Ints,
    n_ordered: int,
    rule: Merging,
    found: Floats,
    ways: Codes,
) -> None:
    """Fill ``found[field, node, input]``, and ``ways[node, bin]`` with each occupied bin's branch."""
    width, kind = tables.shape[2], rule.test
    room = max(MOST_GROUPS + 1, width)
    work = Work(
        np.empty((room, width), np.float64),
        np.empty(room, np.float64),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty((room, room), np.float64),
        np.empty(room + 1, np.int64),
        np.empty(room, np.float64),
        np.empty((4, width), np.float64),
    )
    lines, pool = np.empty(tables.shape[1], np.int64), np.empty(room, np.int64)
    for node in range(len(tables)):
        for j in range(len(binned)):
            bins, line = tables[node][first_bin[j] : first_bin[j + 1]], lines[first_bin[j] : first_bin[j + 1]]
            nominal, column = j >= n_ordered, binned[j]
            categories, size = _line_up(bins, line, pool, nominal, kind)
            if size < 2:
                continue
            floating = not nominal and line[0] >= 0
            ordered = 0 if nominal else size - floating
            for group in range(size):
                work.heir[group] = group
            _load(work, bins, line, size, kind)
            _merge(work, size, size - floating, nominal, rule)
            for group in range(size):
                work.heir[group] = work.kept[group]
            _load(work, bins, line, size, kind)
            test = _whole(work, size, kind)
            if floating and ordered > 1:
                _join(work, size, _most_like(work, size, ordered, ordered, kind), ordered)
                joined = _whole(work, size, kind)
                if joined[3] <= test[3] + TIE:
                    test = joined
                else:
                    work.heir[ordered] = ordered
                    _load(work, bins, line, size, kind)

            found[FIRST_LOG_P, node, column] = test[3]
            while True:
                r, least = 0, -1
                for group in range(size):
                    if work.weight[group] > 0:
                        r += 1
                        least = group if least < 0 or work.weight[group] < work.weight[least] else least
                found[FIRST_GROUPS, node, column] = max(found[FIRST_GROUPS, node, column], r)
                if r < 2 or (work.weight[least] >= rule.min_leaf - SLACK and r <= rule.most_groups):
                    break
                _join(work, size, least, _most_like(work, size, least, ordered, kind))
            if r < found[FIRST_GROUPS, node, column]:
                test = _whole(work, size, kind)

            for field in range(4):
                found[field, node, column] = test[field]
            found[GROUPS, node, column], found[CATEGORIES, node, column] = r, categories
            found[FLOATING, node, column] = floating
            branches = 0
            for group in range(size):
                pool[group] = branches
                branches += work.weight[group] > 0
            for b in range(len(bins)):
                if line[b] >= 0:
                    ways[node, first_bin[j] + b] = pool[work.heir[line[b]]]
