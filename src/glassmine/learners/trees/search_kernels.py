"""Counting a node's cases into a table, and finding its best binary split on each input.

Regression needs no code of its own. If a case of weight w and standardised value z adds wz to one class and
w - wz to another, the Gini gain of a split is twice the squared error that it removes.
"""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy import uint64

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import kernel
from glassmine.learners.trees.inlining import inlined, prefetch

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases, Search
    from glassmine.learners.trees.inputs import Inputs

GINI, ENTROPY, TWOING = range(3)
GAIN, LOW, HIGH, LEFT, KNOWN, CUTS, SPAN = range(7)  # the fields of frontier.Candidates
TIE = 1e-11  # per unit of weight: a later split must be better by this much
SLACK = 1e-9  # rounding in a sum of weights never makes a side too small
LARGEST_SHARE = 25.0
MOST_ENUMERATED = 12  # levels whose every subset is tried
HALF, POSITION = uint64(32), uint64(2**32 - 1)
NO_RANK = POSITION
AHEAD = 24  # a node's rows lie far apart, so they are fetched this many before they are counted
XLOGX = np.arange(2048) * np.log(np.maximum(np.arange(2048), 1))  # most counts are small whole numbers

# The gain, the positions on either side of the cut, the weight below it, and the number of admissible cuts.
Cut: TypeAlias = tuple[float, int, int, float, int]


@inlined
def _count(
    bins: Array,
    start: int,
    stop: int,
    rows: Array,
    label: Array,
    amount: Floats,
    width: int,
    origin: int,
    table: Floats,
) -> None:
    """Add each case's amount to ``table[(bin - origin) * width + label]``, for a range of binned inputs."""
    stride, shift = uint64(width), uint64(origin * width)
    for i in range(min(AHEAD, len(rows))):
        prefetch(bins, rows[i])
    for i in range(len(rows)):
        prefetch(bins, rows[min(i + AHEAD, len(rows) - 1)])
        row, place, added = rows[i], uint64(label[i]) - shift, amount[i]
        for j in range(uint64(start), uint64(stop)):
            table[bins[row, j] * stride + place] += added


@kernel
def tabulate(
    inputs: "Inputs", cases: "Cases", totals: Floats, class_weight: Floats, start: int, tables: Floats
) -> None:
    longest = _longest(cases.first, cases.end)
    label, amount = np.empty(longest, np.uint32), np.empty(longest, np.float64)
    for node in range(len(tables)):
        rows, weight = cases.row[cases.first[node] : cases.end[node]], cases.weight[cases.first[node] :]
        table = tables[node].reshape(-1)
        for power in range(1 if inputs.n_classes else 3):
            for i in range(len(rows)):
                if inputs.n_classes:
                    label[i] = inputs.label[rows[i]]
                    amount[i] = weight[i] * class_weight[label[i]]
                else:
                    label[i] = power
                    amount[i] = amount[i] * (inputs.value[rows[i]] - totals[node, 1]) if power else weight[i]
            _count(
                inputs.bins,
                start,
                len(inputs.binned),
                rows,
                label,
                amount,
                tables.shape[2],
                inputs.first_bin[start],
                table,
            )


@kernel
def search(
    inputs: "Inputs", cases: "Cases", totals: Floats, rule: "Search", found: Floats, ways: Codes
) -> None:
    """Fill ``found[field, node, input]`` and ``ways``."""
    stop = len(inputs.binned) if rule.subsets else inputs.n_ordered
    zero, n_bins, most = np.int64(0), inputs.first_bin[stop], max(inputs.n_classes, 2)
    longest = _longest(cases.first, cases.end)
    label, amount = np.empty(longest, np.uint32), np.empty(longest, np.float64)
    pairs = np.empty(2 * longest, np.float64)  # each case's weight, and its part in the second class
    table, mass, size = (
        np.empty(n_bins * most, np.float64),
        np.empty(n_bins, np.float64),
        np.empty(n_bins, np.float64),
    )
    whole, known, left = np.empty(most, np.float64), np.empty(most, np.float64), np.empty(most, np.float64)
    local, present, score = np.empty(most, np.int64), np.empty(n_bins, np.int64), np.empty(n_bins, np.float64)
    criterion = rule.criterion if inputs.n_classes else GINI

    for node in range(len(totals)):
        first, n = cases.first[node], cases.end[node] - cases.first[node]
        rows, weight = cases.row[first : first + n], cases.weight[first : first + n]
        k, unit, plain = 2, 1.0, True
        if inputs.n_classes:  # classes that are absent here are left out of the table
            k = 0
            for c in range(most):
                local[c], whole[k] = k, totals[node, c] * rule.class_weight[c]
                k += totals[node, c] > 0
            for i in range(n):
                c = inputs.label[rows[i]]
                label[i], amount[i] = local[c], weight[i] * rule.class_weight[c]
                pairs[2 * i], pairs[2 * i + 1] = amount[i], amount[i] * label[i]
                plain &= amount[i] == 1
        else:
            variance = totals[node, 2] / totals[node, 0]
            whole[0], whole[1], unit, plain = totals[node, 0], 0.0, variance / 2, False
            for i in range(n):
                pairs[2 * i] = weight[i]
                pairs[2 * i + 1] = weight[i] * (inputs.value[rows[i]] - totals[node, 1]) / np.sqrt(variance)
        if k < 2 or not unit > 0:
            continue

        for b in range(n_bins * k):
            table[b] = 0.0
        for sweep in range(1 if inputs.n_classes else 2):
            for i in range(0 if inputs.n_classes else n):
                label[i], amount[i] = sweep, pairs[2 * i + 1] if sweep else pairs[2 * i] - pairs[2 * i + 1]
            _count(inputs.bins, zero, stop, rows, label, amount, k, zero, table)

        for j in range(len(inputs.ranked)):
            column, entries = inputs.ranked[j], cases.order[first * len(inputs.ranked) + j * n :][:n]
            filled, total = n, 0.0
            for c in range(k):
                known[c] = whole[c]
            while filled and entries[filled - 1] >> HALF == NO_RANK:
                filled -= 1
                case = entries[filled] & POSITION
                known[0 if k == 2 else label[case]] -= pairs[2 * np.int64(case)]
                if k == 2:
                    known[0] += pairs[2 * np.int64(case) + 1]
                    known[1] -= pairs[2 * np.int64(case) + 1]
            for c in range(k):
                total += known[c]
            least = max(rule.min_leaf, min(LARGEST_SHARE, rule.leaf_share[column] * total)) - SLACK
            start, end = _admissible(entries, filled, pairs, least, rule.by_rows)
            if k == 2 and criterion != TWOING:
                cut = _scan_two_classes(entries, start, end, pairs, known[1], total, criterion)
            else:
                cut = _scan_classes(entries, start, end, label, pairs, left, known, k, total, criterion)
            if cut[0] > 0:
                cells = inputs.cells[column]
                low, high = cells[rows[entries[cut[1]] & POSITION]], cells[rows[entries[cut[2]] & POSITION]]
                span = cells[rows[entries[filled - 1] & POSITION]] - cells[rows[entries[0] & POSITION]]
                _record(found, node, column, cut, unit, low, high, total, span)
                ways[node, inputs.first_slot[column]], ways[node, inputs.first_slot[column] + 1] = 0, 1

        sizes = mass if plain or not rule.by_rows else size
        if not plain and rule.by_rows:
            for b in range(n_bins):
                size[b] = 0.0
            for i in range(n):
                label[i], amount[i] = 0, 1.0
            _count(inputs.bins, zero, stop, rows, label, amount, zero + 1, zero, size)
        for j in range(stop):
            column, origin = inputs.binned[j], inputs.first_bin[j] + 1
            v, total, room = _occupied(table, k, origin, inputs.first_bin[j + 1], mass, sizes, present)
            if v < 2:
                continue
            for c in range(k):
                known[c] = whole[c] - table[(origin - 1) * k + c]
            least = max(rule.min_leaf, min(LARGEST_SHARE, rule.leaf_share[column] * total)) - SLACK
            slots = inputs.first_slot[column]
            if j >= inputs.n_ordered and most > 2 and v <= MOST_ENUMERATED:
                gain, subset = _enumerate(
                    table, k, present, v, mass, sizes, least, room, left, known, total, criterion
                )
                found[GAIN, node, column] = gain
                for i in range(v):
                    ways[node, slots + present[i] - origin] = (subset >> i ^ subset) & 1
                continue
            if j >= inputs.n_ordered:
                _line_up(table, k, present, v, mass, known, total, score, left)
            cut = _scan_bins(table, k, present, v, mass, sizes, least, room, left, known, total, criterion)
            if cut[0] > 0:
                value = inputs.bin_value
                span = value[present[v - 1]] - value[present[0]]
                _record(
                    found,
                    node,
                    column,
                    cut,
                    unit,
                    value[present[cut[1]]],
                    value[present[cut[2]]],
                    total,
                    span,
                )
                for i in range(v if j >= inputs.n_ordered else 0):
                    ways[node, slots + present[i] - origin] = i > cut[1]
                if j < inputs.n_ordered:
                    ways[node, slots], ways[node, slots + 1] = 0, 1


@inlined
def _longest(first: Ints, end: Ints) -> int:
    longest = 0
    for node in range(len(first)):
        longest = max(longest, end[node] - first[node])
    return longest


@inlined
def _record(
    found: Floats,
    node: int,
    column: int,
    cut: Cut,
    unit: float,
    low: float,
    high: float,
    known: float,
    span: float,
) -> None:
    found[GAIN, node, column], found[LEFT, node, column], found[CUTS, node, column] = (
        cut[0] * unit,
        cut[3],
        cut[4],
    )
    found[LOW, node, column], found[HIGH, node, column] = low, high
    found[KNOWN, node, column], found[SPAN, node, column] = known, span


@inlined
def _xlogx(x: float) -> float:
    whole = np.int64(x)
    if whole == x and uint64(whole) < uint64(len(XLOGX)):
        return XLOGX[uint64(whole)]
    return x * np.log(x) if x > 0 else 0.0


@inlined
def _purity(left: Floats, known: Floats, k: int, below: float, total: float, criterion: int) -> float:
    """The gain of a split, plus a constant: the purity that ``left = known`` gives."""
    above, one, other = total - below, 0.0, 0.0
    if criterion == GINI:
        for c in range(k):
            one += left[c] * left[c]
            other += (known[c] - left[c]) * (known[c] - left[c])
        return (one * above + other * below) / (below * above) if above > 0 else one / below
    if criterion == ENTROPY:
        for c in range(k):
            one += _xlogx(left[c]) + _xlogx(known[c] - left[c])
        return one - _xlogx(below) - _xlogx(above)
    for c in range(k):
        one += abs(left[c] * total - known[c] * below)
    return one * one / (4 * total * below * above) if above > 0 else 0.0


@inlined
def _admissible(entries: Array, filled: int, pairs: Floats, least: float, by_rows: bool) -> tuple[int, int]:
    """The range of positions after which a cut leaves enough on both sides."""
    start, end, below, above = -1, filled, 0.0, 0.0
    while start < filled - 1 and (start < 0 or below < least):
        start += 1
        below += 1.0 if by_rows else pairs[2 * np.int64(entries[start] & POSITION)]
    while end > 0 and (end == filled or above < least):
        end -= 1
        above += 1.0 if by_rows else pairs[2 * np.int64(entries[end] & POSITION)]
    return max(start, 0), end


@inlined
def _scan_two_classes(
    entries: Array, start: int, end: int, pairs: Floats, second: float, total: float, criterion: int
) -> Cut:
    """The best cut of a sorted list. Most cuts are dismissed by one comparison, with no division."""
    mean = second / total
    scale = _scale(mean, total, criterion)
    best, at, left, cuts = 0.0, 0, 0.0, 0
    below, excess, bar = 0.0, 0.0, TIE * total / scale
    for i in range(uint64(end)):
        place = (entries[i] & POSITION) << uint64(1)
        weight = pairs[place]
        below += weight
        excess += pairs[place + uint64(1)] - mean * weight
        apart = (entries[i] ^ entries[i + uint64(1)] > POSITION) & (np.int64(i) >= start)
        cuts += apart
        if excess * excess > bar * below * (total - below) and apart:
            gain = _gain_of_two(excess, below, total - below, mean, best, criterion)
            if gain > best + TIE * total:
                best, at, left, bar = gain, np.int64(i), below, gain / scale
    return best, at, at + 1, left, cuts


@inlined
def _scale(mean: float, total: float, criterion: int) -> float:
    """With two classes, no cut gains more than ``scale * excess² / (below * above)``.

    ``excess`` is the weight of the second class below the cut, beyond its ``mean`` share. For Gini that is
    the gain itself, and for entropy it is chi-square.
    """
    return 2 * total if criterion == GINI else total / (mean * (1 - mean))


@inlined
def _gain_of_two(
    excess: float, below: float, above: float, mean: float, best: float, criterion: int
) -> float:
    """The gain of a cut of two classes, or 0 where a bound without logarithms shows it under ``best``.

    The bound: a share p diverges from the mean by at most (p - mean)² / 2, over the least q(1 - q) between.
    """
    if criterion == GINI:
        return 2 * (below + above) * excess * excess / (below * above)
    p, q, spread = mean + excess / below, mean - excess / above, mean * (1 - mean)
    one, other = below * min(spread, p * (1 - p)), above * min(spread, q * (1 - q))
    if excess * excess * (one + other) < 2 * best * one * other and min(one, other) > 0:
        return 0.0
    after = below * (_xlogx(p) + _xlogx(1 - p)) + above * (_xlogx(q) + _xlogx(1 - q))
    return after - (below + above) * (_xlogx(mean) + _xlogx(1 - mean))


@inlined
def _scan_classes(
    entries: Array,
    start: int,
    end: int,
    label: Array,
    pairs: Floats,
    left: Floats,
    known: Floats,
    k: int,
    total: float,
    criterion: int,
) -> Cut:
    """The best cut of a sorted list, for any classes and criterion."""
    base = _purity(known, known, k, total, total, criterion)
    best, at, weight, cuts, below = 0.0, 0, 0.0, 0, 0.0
    for c in range(k):
        left[c] = 0.0
    for i in range(end):
        case = np.int64(entries[i] & POSITION)
        left[label[case]] += pairs[2 * case]
        below += pairs[2 * case]
        if i >= start and entries[i] ^ entries[i + 1] > POSITION:
            cuts += 1
            gain = _purity(left, known, k, below, total, criterion) - base
            if gain > best + TIE * total:
                best, at, weight = gain, i, below
    return best, at, at + 1, weight, cuts


@inlined
def _occupied(
    table: Floats, k: int, first: int, end: int, mass: Floats, sizes: Floats, present: Ints
) -> tuple[int, float, float]:
    """List one input's occupied bins in ``present``; return their number, weight and size."""
    v, total, room = 0, 0.0, 0.0
    for b in range(uint64(first), uint64(end)):
        cell = b * uint64(k)
        weight = table[cell] + table[cell + uint64(1)]
        for c in range(2, k):
            weight += table[cell + uint64(c)]
        mass[b], present[uint64(v)] = weight, b
        v += weight > 0
        total += weight
        room += sizes[b]
    return v, total, room


@inlined
def _scan_bins(
    table: Floats,
    k: int,
    present: Ints,
    v: int,
    mass: Floats,
    sizes: Floats,
    least: float,
    room: float,
    left: Floats,
    known: Floats,
    total: float,
    criterion: int,
) -> Cut:
    """The best cut between neighbours in ``present``."""
    best, at, weight, cuts, below, size = 0.0, 0, 0.0, 0, 0.0, 0.0
    if k == 2 and criterion != TWOING:
        mean, excess = known[1] / total, 0.0
        scale = _scale(mean, total, criterion)
        bar = TIE * total / scale
        for i in range(v - 1):
            b = uint64(present[i])
            below, size = below + mass[b], size + sizes[b]
            excess += table[b + b + uint64(1)] - mean * mass[b]
            admissible = min(size, room - size) >= least
            cuts += admissible
            if admissible & (excess * excess > bar * below * (total - below)):
                gain = _gain_of_two(excess, below, total - below, mean, best, criterion)
                if gain > best + TIE * total:
                    best, at, weight, bar = gain, i, below, gain / scale
        return best, at, at + 1, weight, cuts
    base = _purity(known, known, k, total, total, criterion)
    for c in range(k):
        left[c] = 0.0
    for i in range(v - 1):
        b = uint64(present[i])
        below, size = below + mass[b], size + sizes[b]
        if room - size < least:
            break
        for c in range(k):
            left[c] += table[b * uint64(k) + uint64(c)]
        if size >= least:
            cuts += 1
            gain = _purity(left, known, k, below, total, criterion) - base
            if gain > best + TIE * total:
                best, at, weight = gain, i, below
    return best, at, at + 1, weight, cuts


@inlined
def _enumerate(
    table: Floats,
    k: int,
    present: Ints,
    v: int,
    mass: Floats,
    sizes: Floats,
    least: float,
    room: float,
    left: Floats,
    known: Floats,
    total: float,
    criterion: int,
) -> tuple[float, int]:
    """The best subset of levels, as bits. In Gray-code order each subset differs from the last by one."""
    base = _purity(known, known, k, total, total, criterion)
    best, chosen, subset, below, size = 0.0, 0, 0, 0.0, 0.0
    for c in range(k):
        left[c] = 0.0
    for step in range(1, 1 << v - 1):
        i = 0
        while not step >> i & 1:
            i += 1
        subset ^= 1 << i
        b, sign = present[i], 1.0 if subset >> i & 1 else -1.0
        for c in range(k):
            left[c] += sign * table[b * k + c]
        below += sign * mass[b]
        size += sign * sizes[b]
        if min(size, room - size) >= least:
            gain = _purity(left, known, k, below, total, criterion) - base
            if gain > best + TIE * total:
                best, chosen = gain, subset
    return best, chosen


@inlined
def _line_up(
    table: Floats,
    k: int,
    present: Ints,
    v: int,
    mass: Floats,
    known: Floats,
    total: float,
    score: Floats,
    axis: Floats,
) -> None:
    """Sort levels by their share of the first class or, with more than two, along the principal component."""
    if k > 2:
        _project(table, k, present, v, mass, known, total, score, axis)
    for i in range(v if k == 2 else 0):
        score[i] = table[present[i] * 2] / mass[present[i]]
    gap = 1
    while gap < v // 9:
        gap = 3 * gap + 1
    while gap:  # Shell's sort; equal scores keep the order of their levels
        for i in range(gap, v):
            b, own, j = present[i], score[i], i
            while j >= gap and (score[j - gap] > own or (score[j - gap] == own and present[j - gap] > b)):
                present[j], score[j] = present[j - gap], score[j - gap]
                j -= gap
            present[j], score[j] = b, own
        gap //= 3


@inlined
def _project(
    table: Floats,
    k: int,
    present: Ints,
    v: int,
    mass: Floats,
    known: Floats,
    total: float,
    score: Floats,
    axis: Floats,
) -> None:
    """Score the levels' class proportions on their first principal component, by power iteration."""
    for c in range(k):
        axis[c] = np.sqrt(c + 2.0)  # a start that no simple symmetry of the classes is orthogonal to
    for _ in range(30):
        length = 1e-300
        for c in range(k):
            length += abs(axis[c])
        for i in range(v):
            score[i] = 0.0
            for c in range(k):
                score[i] += (
                    axis[c] / length * (table[present[i] * k + c] / mass[present[i]] - known[c] / total)
                )
        for c in range(k):
            axis[c] = 0.0
            for i in range(v):
                axis[c] += score[i] * table[present[i] * k + c]
