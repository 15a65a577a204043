"""QUEST's two steps at a node: testing every input against the classes, and cutting the chosen one."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel, prefetch, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases
    from glassmine.learners.trees.inputs import Inputs

MEANS, SPREADS = range(2)  # the two rounds of tests
STATISTIC, DF, ERROR_DF = range(3)
WEIGHT, MEAN, SQUARES, DISTANCE = range(4)  # by class; the last two are sums of deviations from its mean
GAIN, LOW, HIGH = range(3)  # the first fields of frontier.Candidates
UNDECIDED = -3  # as in forms.tree_splits
ROUNDING = 1e-12  # of a sum of squares
DIGITS = 6  # that a cut is rounded to, if that moves no training row
SHRINK = 2.0**-40  # so that no sum of cells overflows
AHEAD = 24  # a node's rows lie far apart, so they are fetched this many before they are counted


class Rule(NamedTuple):
    unit: float  # the weight of one case
    class_weight: Floats  # for priors and costs
    min_leaf: int
    every: bool  # whether to cut all the inputs that are listed, or only the first that can be cut
    scores: Floats  # of the levels, by slot; empty if they are scored at each node


@inlined
def _moments(x: Floats, label: Array, weight: Floats, n: int, moments: Floats) -> None:
    """Fill ``moments[class]`` from ``n`` values, which ``_standardise`` has scaled."""
    for c in range(len(moments)):
        moments[c, WEIGHT] = moments[c, MEAN] = moments[c, SQUARES] = moments[c, DISTANCE] = 0.0
    for i in range(uint64(n)):
        moments[label[i], WEIGHT] += weight[i]
        moments[label[i], MEAN] += weight[i] * x[i]
    for c in range(len(moments)):
        moments[c, MEAN] /= moments[c, WEIGHT]
    for i in range(uint64(n)):
        gap = abs(x[i] - moments[label[i], MEAN])
        moments[label[i], DISTANCE] += weight[i] * gap
        moments[label[i], SQUARES] += weight[i] * gap * gap


@inlined
def _moments_by_class(x: Floats, weights: Floats, ends: Ints, known: Floats, moments: Floats) -> None:
    """The same from cells that are grouped by class, whose sums can stay in registers. They may be missing."""
    origin = peak = 0.0
    for i in range(ends[-1]):
        origin = x[i] * SHRINK
        if origin == origin:
            break
    for c in range(len(ends)):
        weight = total = 0.0
        for i in range(uint64(ends[c - 1] * (c > 0)), uint64(ends[c])):
            gap = x[i] * SHRINK - origin
            x[i], known[i] = gap if gap == gap else 0.0, weights[i] if gap == gap else 0.0
            weight, total, peak = weight + known[i], total + known[i] * x[i], max(peak, abs(x[i]))
        moments[c, WEIGHT], moments[c, MEAN] = weight, total / weight
    scale = 1 / peak if peak > 1e-300 else 0.0
    for c in range(len(ends)):
        mean, distance, squares = moments[c, MEAN], 0.0, 0.0
        for i in range(uint64(ends[c - 1] * (c > 0)), uint64(ends[c])):
            gap = abs(x[i] - mean) * scale
            distance, squares = distance + known[i] * gap, squares + known[i] * gap * gap
        moments[c, MEAN], moments[c, DISTANCE], moments[c, SQUARES] = mean * scale, distance, squares


@inlined
def _standardise(x: Floats, n: int) -> tuple[float, float]:
    """Bring ``n`` values into 0 to 1, where sums lose least. Returns the origin and half of the range."""
    low, high = np.inf, -np.inf
    for i in range(uint64(n)):
        low, high = min(low, x[i]), max(high, x[i])
    half = high / 2 - low / 2
    scale = 1 / half if half > 1e-300 else 0.0
    for i in range(uint64(n)):
        x[i] = (x[i] / 2 - low / 2) * scale
    return low, half


@inlined
def _analyse(moments: Floats, unit: float, tests: Floats, node: int, column: int) -> None:
    """The F of the values, and Levene's: that of their distances from their class's mean."""
    for turn in range(2):
        n = total = between = within = squares = 0.0
        k = 0
        for c in range(len(moments)):
            if moments[c, WEIGHT] > 0:
                n, k = n + moments[c, WEIGHT], k + 1
                total += turn * moments[c, DISTANCE] + (1 - turn) * moments[c, WEIGHT] * moments[c, MEAN]
        for c in range(len(moments)):
            weight = moments[c, WEIGHT]
            if weight > 0:
                mean = moments[c, DISTANCE] / weight if turn else moments[c, MEAN]
                between += weight * (mean - total / n) ** 2
                within += moments[c, SQUARES] - turn * weight * mean * mean
                squares += moments[c, SQUARES]
        if k > 1 and n / unit > k + 1e-9 and between > ROUNDING * squares + 1e-24 * n:
            df, error_df = k - 1, n / unit - k
            tests[STATISTIC, turn, node, column] = between * error_df / (max(within, ROUNDING * between) * df)
            tests[DF, turn, node, column], tests[ERROR_DF, turn, node, column] = df, error_df


@inlined
def _margins(table: Floats, first: int, end: int, mass: Floats, by_class: Floats) -> float:
    """The weight of each of some bins, of each class in them, and of all."""
    n = 0.0
    for c in range(len(by_class)):
        by_class[c] = 0.0
    for b in range(first, end):
        weight = 0.0
        for c in range(len(by_class)):
            weight += table[b, c]
            by_class[c] += table[b, c]
        mass[b] = weight
        n += weight
    return n


@inlined
def _pearson(table: Floats, first: int, end: int, mass: Floats, by_class: Floats) -> tuple[float, int]:
    n, statistic, r, k = _margins(table, first, end, mass, by_class), 0.0, 0, 0
    for c in range(len(by_class)):
        k += by_class[c] > 0
    for b in range(first, end):
        r += mass[b] > 0
        for c in range(len(by_class) if mass[b] > 0 else 0):
            expected = mass[b] * by_class[c] / n
            statistic += (table[b, c] - expected) ** 2 / expected if expected > 0 else 0.0
    return statistic * (statistic > ROUNDING * n), max(r - 1, 0) * (k - 1)


@kernel
def test_inputs(
    inputs: Inputs, cases: Cases, unit: float, tests: Floats, low: int, high: int, binned: bool
) -> None:
    """Fill ``tests[field, round, node, input]`` for a range of the ranked inputs, and perhaps the ``binned``.

    Nominal inputs have a chi-square, and no second round.
    """
    k, n_bins, room = inputs.n_classes, inputs.first_bin[-1], 0
    for node in range(len(cases.first)):
        room = max(room, cases.end[node] - cases.first[node], n_bins * k)
    x, weight, label = np.empty(room, np.float64), np.empty(room, np.float64), np.empty(room, np.uint32)
    classes, present = np.empty(room, np.uint32), np.empty(k, np.uint32)
    place, grouped_weight, ends = (
        np.empty(room, np.uint32),
        np.empty(room, np.float64),
        np.empty(k, np.int64),
    )
    table, moments = np.empty((n_bins, k), np.float64), np.empty((k, 4), np.float64)
    mass, by_class = np.empty(n_bins, np.float64), np.empty(k, np.float64)
    for node in range(len(cases.first)):
        first, end = cases.first[node], cases.end[node]
        rows, weights = cases.row[first:end], cases.weight[first:end]
        for b in range(n_bins):
            for c in range(k):
                table[b, c] = 0.0
        for c in range(k):
            ends[c] = 0
        for i in range(len(rows)):
            prefetch(inputs.bins, rows[min(i + AHEAD, len(rows) - 1)])
            classes[i] = own = inputs.label[rows[i]]
            ends[own] += 1
            for j in range(binned * len(inputs.binned)):
                table[inputs.bins[rows[i], j], own] += weights[i]
        n_present = before = 0
        for c in range(k):
            present[n_present] = c
            n_present += ends[c] > 0
            ends[c], before = before, before + ends[c]
        for i in range(len(rows)):
            place[i], grouped_weight[ends[classes[i]]] = ends[classes[i]], weights[i]
            ends[classes[i]] += 1

        for column in range(len(inputs.place)):
            j, n = inputs.place[column], int64(0)
            if not (low <= j < high if j >= 0 else binned):
                continue
            if inputs.nominal[column]:
                statistic, df = _pearson(
                    table, inputs.first_bin[~j] + 1, inputs.first_bin[~j + 1], mass, by_class
                )
                tests[STATISTIC, MEANS, node, column], tests[DF, MEANS, node, column] = statistic / unit, df
                continue
            if j >= 0:
                cells = inputs.cells[j]
                for i in range(len(rows)):  # in the rows' order, so that each line of memory is fetched once
                    x[place[i]] = cells[rows[i]]
                _moments_by_class(x, grouped_weight, ends, weight, moments)
            else:
                for b in range(uint64(inputs.first_bin[~j] + 1), uint64(inputs.first_bin[~j + 1])):
                    for i in range(n_present):
                        at, amount = uint64(n), table[b, present[i]]
                        x[at], label[at], weight[at] = inputs.bin_value[b], present[i], amount
                        n += amount > 0
                _standardise(x, n)
                _moments(x, label, weight, n, moments)
            _analyse(moments, unit, tests, node, column)


@inlined
def _score_levels(table: Floats, v: int, score: Floats, mass: Floats, by_class: Floats, axis: Floats) -> None:
    """The first discriminant coordinate of ``v`` levels (CRIMCOORD), by reciprocal averaging."""
    n = _margins(table, int64(0), v, mass, by_class)
    for c in range(len(axis)):
        axis[c] = math.sqrt(c + 2.0)  # a start that no simple symmetry of the classes is orthogonal to
    for b in range(v):
        score[b] = 0.0
    for _ in range(200):
        mean, length, change = 0.0, 1e-300, 0.0
        for c in range(len(axis)):
            mean += axis[c] * by_class[c] / n
        for c in range(len(axis)):
            length += abs(axis[c] - mean) * by_class[c] / n
        for b in range(v):
            own = 0.0
            for c in range(len(axis) if mass[b] > 0 else 0):
                own += table[b, c] / mass[b] * (axis[c] - mean) / length
            change, score[b] = max(change, abs(own - score[b])), own
        if change < 1e-9:
            break
        for c in range(len(axis)):
            axis[c] = 0.0
        for b in range(v):
            for c in range(len(axis) if mass[b] > 0 else 0):
                axis[c] += table[b, c] * score[b] / max(by_class[c], 1e-300)
    sign = 0.0
    for b in range(v):  # the first level that leans either way is negative
        if not sign and abs(score[b]) > 1e-9:
            sign = -1.0 if score[b] > 0 else 1.0
        score[b] *= sign


@kernel
def score_levels(table: Floats, score: Floats) -> None:
    """Fill ``score[level]`` from the weights in ``table[level, class]``."""
    v, k = table.shape
    _score_levels(table, v, score, np.empty(v, np.float64), np.empty(k, np.float64), np.empty(k, np.float64))


@inlined
def _superclasses(moments: Floats, upper: Floats) -> None:
    """Divide the classes in two by 2-means on their means. ``upper[class]`` becomes 0 or 1."""
    low, high, largest = np.inf, -np.inf, 0
    for c in range(len(upper)):
        if moments[c, WEIGHT] > 0:
            low, high = min(low, moments[c, MEAN]), max(high, moments[c, MEAN])
        largest = c if moments[c, WEIGHT] > moments[largest, WEIGHT] else largest
    for c in range(len(upper)):
        upper[c] = c != largest
    for _ in range(len(upper) if high - low > ROUNDING else 0):
        middle, below, above, n_below, n_above = (low + high) / 2 + ROUNDING, 0.0, 0.0, 0, 0
        for c in range(len(upper)):
            upper[c] = moments[c, MEAN] > middle
            if upper[c]:
                above, n_above = above + moments[c, MEAN], n_above + 1
            elif moments[c, WEIGHT] > 0:
                below, n_below = below + moments[c, MEAN], n_below + 1
        if (below / n_below, above / n_above) == (low, high):
            break
        low, high = below / n_below, above / n_above


@inlined
def _pooled(moments: Floats, upper: Floats, side: float, rule: Rule) -> tuple[float, float, float]:
    """The mean, the variance and the prior weight of one superclass."""
    n = total = prior = squares = 0.0
    for c in range(len(upper)):
        if upper[c] == side and moments[c, WEIGHT] > 0:
            n, total = n + moments[c, WEIGHT], total + moments[c, WEIGHT] * moments[c, MEAN]
            prior += moments[c, WEIGHT] * rule.class_weight[c]
    for c in range(len(upper)):
        if upper[c] == side and moments[c, WEIGHT] > 0:
            squares += moments[c, SQUARES] + moments[c, WEIGHT] * (moments[c, MEAN] - total / n) ** 2
    return total / n, squares / (n - rule.unit) if n > rule.unit and squares > 1e-24 * n else 0.0, prior


@inlined
def _discriminate(moments: Floats, upper: Floats, rule: Rule) -> tuple[float, bool]:
    """The cut of quadratic discriminant analysis, from 0 to 1, and whether it only marks a gap in the values."""
    m_a, v_a, p_a = _pooled(moments, upper, 0.0, rule)
    m_b, v_b, p_b = _pooled(moments, upper, 1.0, rule)
    middle = (m_a + m_b) / 2
    if v_a == 0 or v_b == 0:
        point, other = (m_a, m_b) if v_a == 0 else (m_b, m_a)
        return (point + math.copysign(ROUNDING, other - point) if v_a or v_b else middle), True
    # Measured from m_a, the nearer root is the smaller one, and this form of it survives v_a = v_b.
    gap = m_b - m_a
    a, b = v_a - v_b, -gap * v_a
    c = gap * gap * v_a + v_a * v_b * (2 * math.log(p_a / p_b) + math.log(v_b / v_a))
    if b * b < a * c:
        return middle, False
    cut = m_a + c / (math.copysign(math.sqrt(b * b - a * c), gap) - b)
    return (cut if 0 <= cut < 1 else middle), False


@inlined
def _shortened(cut: float, low: float, high: float) -> float:
    """``cut`` in few digits, as long as it stays from ``low`` up to but not including ``high``."""
    cut = cut if low <= cut < high else low
    decimals = DIGITS - 1 - math.floor(math.log10(max(abs(cut), 1e-300)))
    scale = math.pow(10.0, float(min(max(decimals, 0), 22)))  # these powers of ten are exact
    short = np.rint(cut * scale) / scale
    return short if low <= short < high and decimals <= 22 else cut


@kernel
def cut_inputs(inputs: Inputs, cases: Cases, listed: Ints, rule: Rule, found: Floats, ways: Codes) -> None:
    """Cut the inputs ``listed[node]``, as far as the first -1, into ``found[field, node, input]`` and ``ways``.

    The gain is that of Gini, and 0 where a side would be too small.
    """
    k, room = inputs.n_classes, inputs.first_slot[-1]
    for node in range(len(cases.first)):
        room = max(room, cases.end[node] - cases.first[node])
    cell, x, weight = np.empty(room, np.float64), np.empty(room, np.float64), np.empty(room, np.float64)
    label, table = np.empty(room, np.uint32), np.empty((inputs.first_slot[-1], k), np.float64)
    score, mass, moments = (
        np.empty(room, np.float64),
        np.empty(room, np.float64),
        np.empty((k, 4), np.float64),
    )
    upper, left = np.empty(k, np.float64), np.empty(k, np.float64)
    for node in range(len(cases.first)):
        for turn in range(listed.shape[1]):
            column, n = listed[node, turn], int64(0)
            if column < 0:
                break
            j, slot = inputs.place[column], inputs.first_slot[column]
            v = inputs.first_slot[column + 1] - slot if inputs.nominal[column] else 0
            for case in range(uint64(cases.first[node]), uint64(cases.end[node])):
                row, at = cases.row[case], uint64(n)
                value = inputs.cells[j, row] if j >= 0 else inputs.bin_value[inputs.bins[row, ~j]]
                cell[at], x[at], label[at], weight[at] = value, value, inputs.label[row], cases.weight[case]
                n += value == value
            if v and len(rule.scores):
                for i in range(n):
                    x[i] = rule.scores[slot + int64(cell[i])]
            elif v:
                for b in range(v):
                    for c in range(k):
                        table[b, c] = 0.0
                for i in range(n):
                    table[int64(cell[i]), label[i]] += weight[i]
                _score_levels(table, v, score, mass, upper, left)
                for i in range(n):
                    x[i] = score[int64(cell[i])]
            origin, half = _standardise(x, n)
            _moments(x, label, weight, n, moments)
            _superclasses(moments, upper)
            cut, in_gap = _discriminate(moments, upper, rule)

            low, high, size = -np.inf, np.inf, 0
            for c in range(k):
                left[c] = 0.0
            for i in range(uint64(n)):
                below = x[i] <= cut
                low, high = max(low, cell[i] if below else -np.inf), min(high, np.inf if below else cell[i])
                left[label[i]] += weight[i] * below
                size += below
            if min(size, n - size) < rule.min_leaf:
                continue
            found[GAIN, node, column] = _gini_gain(left, moments, rule.class_weight)
            for b in range(v):
                ways[node, slot + b] = UNDECIDED
            for i in range(n if v else 0):
                ways[node, slot + int64(cell[i])] = x[i] > cut
            if not v:
                ways[node, slot], ways[node, slot + 1] = 0, 1
                found[LOW, node, column] = low if in_gap else _shortened(origin + 2 * cut * half, low, high)
                found[HIGH, node, column] = high if in_gap else np.inf
            if not rule.every:
                break


@inlined
def _gini_gain(left: Floats, moments: Floats, class_weight: Floats) -> float:
    """Never quite 0, which stands for no split."""
    below = above = gain = 0.0
    for c in range(len(left)):
        below += left[c] * class_weight[c]
        above += (moments[c, WEIGHT] - left[c]) * class_weight[c]
    for c in range(len(left)):
        gain += (class_weight[c] * (left[c] / below - (moments[c, WEIGHT] - left[c]) / above)) ** 2
    return max(gain * below * above / (below + above), 1e-300)
