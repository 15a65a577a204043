"""Counting a node's cases into a table, and finding its best binary split on each input.

Regression needs no code of its own. If a case of weight w and standardised value z adds wz to one class and
w - wz to another, the Gini gain of a split is twice the squared error that it removes.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import inlined, int64, kernel, prefetch, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases, Search
    from glassmine.learners.trees.inputs import Inputs

GINI, ENTROPY, TWOING = range(3)
GAIN, LOW, HIGH, LEFT, KNOWN, CUTS, SPAN = range(7)  # the fields of frontier.Candidates
TIE = 1e-11  # per unit of weight: a later split must be better by this much
SLACK = 1e-9  # rounding in a sum of weights never makes a side too small
DRIFT = 1e-12  # of a sum that is kept up step by step
LARGEST_SHARE = 25.0
MOST_ENUMERATED = 12  # levels whose every subset is tried
HALF, POSITION = uint64(32), uint64(2**32 - 1)
NO_RANK = POSITION
FAR = 50_000  # cases whose weights no longer stay in the cache
AHEAD = 24  # a node's rows lie far apart, so they are fetched this many before they are counted
XLOGX = np.arange(2048) * np.log(np.maximum(np.arange(2048), 1))  # most counts are small whole numbers

# The gain, the position before the cut, the weight below it, and the number of admissible cuts.
type Cut = tuple[float, int, float, int]


class Work(NamedTuple):
    """Room for the search of one node. Its ``k`` classes are numbered afresh, without the absent ones."""

    label: Array  # by case
    amount: Floats
    pairs: Floats  # each case's weight, and then its part in the second class
    table: Floats  # [bin, class], flat
    mass: Floats  # by bin: its weight
    size: Floats  # what `min_leaf` counts
    present: Ints  # the occupied bins of one input, in the order of the scan
    score: Floats
    whole: Floats  # by class: the node's weight
    known: Floats  # that with a value of one input
    left: Floats  # that below a cut
    local: Ints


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
    inputs: Inputs, cases: Cases, totals: Floats, class_weight: Floats, start: int, tables: Floats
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
    inputs: Inputs,
    cases: Cases,
    totals: Floats,
    rule: Search,
    found: Floats,
    ways: Codes,
    low: int,
    high: int,
    binned: bool,
) -> None:
    """Fill ``found[field, node, input]`` and ``ways`` for a range of the ranked inputs, and perhaps the ``binned``."""
    stop, width = binned * (len(inputs.binned) if rule.subsets else inputs.n_ordered), len(inputs.ranked)
    work = _work(_longest(cases.first, cases.end), inputs.first_bin[stop], max(inputs.n_classes, 2))
    criterion = rule.criterion if inputs.n_classes else GINI
    for node in range(len(totals)):
        first, end = cases.first[node], cases.end[node]
        rows, weight, best = cases.row[first:end], cases.weight[first:end], found[:, node]
        if inputs.n_classes:
            k, unit = _read_classes(inputs.label, rows, weight, totals[node], rule.class_weight, work), 1.0
        else:
            k, unit = 2, _read_numbers(inputs.value, rows, weight, totals[node], work)
        if k < 2 or not unit > 0:
            continue
        for j in range(low, high):
            entries = cases.order[first * width + j * len(rows) :][: len(rows)]
            _search_ranked(inputs, j, rows, entries, k, criterion, rule, work, best, ways[node])
            best[GAIN, inputs.ranked[j]] *= unit
        counted = stop > 0 and _count_node(inputs, rows, k, stop, rule.by_rows, work)
        _search_binned(inputs, stop, counted, k, criterion, rule, work, best, ways[node])
        for j in range(stop):
            best[GAIN, inputs.binned[j]] *= unit


@kernel
def search_tables(
    inputs: Inputs,
    tables: Floats,
    sizes: Floats,
    totals: Floats,
    rule: Search,
    found: Floats,
    ways: Codes,
) -> None:
    """The same from what ``tabulate`` gives before class weights, and the cases in each [node, bin]."""
    stop = len(inputs.binned) if rule.subsets else inputs.n_ordered
    work = _work(int64(0), inputs.first_bin[stop], max(inputs.n_classes, 2))
    criterion, no_rows, no_weights = rule.criterion if inputs.n_classes else GINI, work.label, work.amount
    for node in range(len(totals)):
        if inputs.n_classes:
            k, unit = (
                _read_classes(inputs.label, no_rows, no_weights, totals[node], rule.class_weight, work),
                1.0,
            )
        else:
            k, unit = 2, _read_numbers(inputs.value, no_rows, no_weights, totals[node], work)
        if k < 2 or not unit > 0:
            continue
        for b in range(len(work.size)):
            work.size[b] = sizes[node, b]
            for c in range(inputs.n_classes):
                if totals[node, c] > 0:
                    work.table[b * k + work.local[c]] = tables[node, b, c] * rule.class_weight[c]
            if not inputs.n_classes:
                second = tables[node, b, 1] / np.sqrt(2 * unit)
                work.table[2 * b], work.table[2 * b + 1] = tables[node, b, 0] - second, second
        _search_binned(inputs, stop, rule.by_rows, k, criterion, rule, work, found[:, node], ways[node])
        for column in range(len(inputs.nominal)):
            found[GAIN, node, column] *= unit


@kernel
def _work(n: int, b: int, c: int) -> Work:
    """Room for ``n`` cases, ``b`` bins and ``c`` classes."""
    return Work(
        np.empty(n, np.uint32),
        np.empty(n, np.float64),
        np.empty(2 * n, np.float64),
        np.empty(b * c, np.float64),
        np.empty(b, np.float64),
        np.empty(b, np.float64),
        np.empty(b, np.int64),
        np.empty(b, np.float64),
        np.empty(c, np.float64),
        np.empty(c, np.float64),
        np.empty(c, np.float64),
        np.empty(c, np.int64),
    )


@inlined
def _read_classes(
    label: Array, rows: Array, weight: Floats, totals: Floats, class_weight: Floats, work: Work
) -> int:
    """Gather the node's cases, and return the number of classes among them."""
    k = 0
    for c in range(len(totals)):
        work.local[c], work.whole[k] = k, totals[c] * class_weight[c]
        k += totals[c] > 0
    for i in range(len(rows)):
        c = label[rows[i]]
        own, amount = work.local[c], weight[i] * class_weight[c]
        work.label[i], work.amount[i], work.pairs[2 * i], work.pairs[2 * i + 1] = (
            own,
            amount,
            amount,
            amount * own,
        )
    return k


@inlined
def _read_numbers(value: Floats, rows: Array, weight: Floats, totals: Floats, work: Work) -> float:
    """Gather the node's cases as two classes, and return the squared error that a unit of gain stands for."""
    variance = totals[2] / totals[0]
    work.whole[0], work.whole[1] = totals[0], 0.0
    for i in range(len(rows)):
        work.pairs[2 * i] = weight[i]
        work.pairs[2 * i + 1] = weight[i] * (value[rows[i]] - totals[1]) / np.sqrt(variance)
    return variance / 2


@inlined
def _count_node(inputs: Inputs, rows: Array, k: int, stop: int, by_rows: bool, work: Work) -> bool:
    """Fill ``work.table``. Returns whether it took another count to fill ``work.size``, as weights make it."""
    zero, label, amount, pairs = int64(0), work.label, work.amount, work.pairs
    for cell in range(len(work.mass) * k):
        work.table[cell] = 0.0
    for sweep in range(1 if inputs.n_classes else 2):
        for i in range(0 if inputs.n_classes else len(rows)):
            label[i], amount[i] = sweep, pairs[2 * i + 1] if sweep else pairs[2 * i] - pairs[2 * i + 1]
        _count(inputs.bins, zero, stop, rows, label, amount, k, zero, work.table)
    weighted = False
    for i in range(len(rows) if by_rows else 0):
        weighted |= pairs[2 * i] != 1
    if weighted:
        for b in range(len(work.size)):
            work.size[b] = 0.0
        for i in range(len(rows)):
            label[i], amount[i] = 0, 1.0
        _count(inputs.bins, zero, stop, rows, label, amount, zero + 1, zero, work.size)
    return weighted


@inlined
def _search_ranked(
    inputs: Inputs,
    j: int,
    rows: Array,
    entries: Array,
    k: int,
    criterion: int,
    rule: Search,
    work: Work,
    best: Floats,
    ways: Codes,
) -> None:
    known, pairs, column = work.known, work.pairs, inputs.ranked[j]
    filled, total = len(rows), 0.0
    for c in range(k):
        known[c] = work.whole[c]
    while filled and entries[filled - 1] >> HALF == NO_RANK:
        filled -= 1
        case = int64(entries[filled] & POSITION)
        second = pairs[2 * case + 1] if k == 2 else 0.0
        known[0 if k == 2 else work.label[case]] -= pairs[2 * case] - second
        known[1] -= second
    for c in range(k):
        total += known[c]
    start, end = _admissible(entries, filled, pairs, _least(rule, column, total), rule.by_rows)
    if k == 2 and criterion != TWOING:
        cut = _scan_two_classes(entries, start, end, pairs, known[1], total, criterion)
    else:
        cut = _scan_classes(entries, start, end, work, k, total, criterion)
    if cut[0] > 0:
        cells = inputs.cells[j]
        low, high = cells[rows[entries[cut[1]] & POSITION]], cells[rows[entries[cut[1] + 1] & POSITION]]
        span = cells[rows[entries[filled - 1] & POSITION]] - cells[rows[entries[0] & POSITION]]
        _record(best, column, cut, low, high, total, span)
        ways[inputs.first_slot[column]], ways[inputs.first_slot[column] + 1] = 0, 1


@inlined
def _search_binned(
    inputs: Inputs,
    stop: int,
    counted: bool,
    k: int,
    criterion: int,
    rule: Search,
    work: Work,
    best: Floats,
    ways: Codes,
) -> None:
    present, value = work.present, inputs.bin_value
    for j in range(stop):
        column, origin, nominal = inputs.binned[j], inputs.first_bin[j] + 1, j >= inputs.n_ordered
        v, total, room = _occupied(work, k, origin, inputs.first_bin[j + 1], counted)
        if v < 2:
            continue
        for c in range(k):
            work.known[c] = work.whole[c] - work.table[(origin - 1) * k + c]
        least, slot = _least(rule, column, total), inputs.first_slot[column]
        if nominal and inputs.n_classes > 2 and v <= MOST_ENUMERATED:
            best[GAIN, column], subset = _enumerate(work, k, v, least, room, total, criterion)
            for i in range(v):
                ways[slot + present[i] - origin] = (subset >> i ^ subset) & 1
            continue
        if nominal:
            _line_up(work, k, v, total)
        cut = _scan_bins(work, k, v, least, room, total, criterion)
        if cut[0] > 0:
            low, high = value[present[cut[1]]], value[present[cut[1] + 1]]
            _record(best, column, cut, low, high, total, value[present[v - 1]] - value[present[0]])
            for i in range(v if nominal else 0):
                ways[slot + present[i] - origin] = i > cut[1]
            if not nominal:
                ways[slot], ways[slot + 1] = 0, 1


@inlined
def _least(rule: Search, column: int, total: float) -> float:
    return max(rule.min_leaf, min(LARGEST_SHARE, rule.leaf_share[column] * total)) - SLACK


@inlined
def _longest(first: Ints, end: Ints) -> int:
    longest = 0
    for node in range(len(first)):
        longest = max(longest, end[node] - first[node])
    return longest


@inlined
def _record(best: Floats, column: int, cut: Cut, low: float, high: float, known: float, span: float) -> None:
    best[GAIN, column], _, best[LEFT, column], best[CUTS, column] = cut
    best[LOW, column], best[HIGH, column], best[KNOWN, column], best[SPAN, column] = low, high, known, span


@inlined
def _xlogx(x: float) -> float:
    whole = int64(x)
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
        below += 1.0 if by_rows else pairs[2 * int64(entries[start] & POSITION)]
    while end > 0 and (end == filled or above < least):
        end -= 1
        above += 1.0 if by_rows else pairs[2 * int64(entries[end] & POSITION)]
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
        if end > FAR:
            prefetch(pairs, 2 * int64(entries[min(int64(i) + AHEAD, end)] & POSITION))
        place = (entries[i] & POSITION) << uint64(1)
        weight = pairs[place]
        below += weight
        excess += pairs[place + uint64(1)] - mean * weight
        apart = (entries[i] ^ entries[i + uint64(1)] > POSITION) & (int64(i) >= start)
        cuts += apart
        if excess * excess > bar * below * (total - below) and apart:
            gain = _gain_of_two(excess, below, total - below, mean, best, criterion)
            if gain > best + TIE * total:
                best, at, left, bar = gain, int64(i), below, gain / scale
    return best, at, left, cuts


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
    entries: Array, start: int, end: int, work: Work, k: int, total: float, criterion: int
) -> Cut:
    """The best cut of a sorted list, for any classes and criterion."""
    label, pairs, left, known = work.label, work.pairs, work.left, work.known
    base = _purity(known, known, k, total, total, criterion)
    best, at, weight, cuts, below = 0.0, 0, 0.0, 0, 0.0
    one = other = 0.0  # the sums of squares on either side, kept up step by step to dismiss most cuts by Gini
    for c in range(k):
        left[c], other = 0.0, other + known[c] * known[c]
    drift = DRIFT * other
    screened = criterion == ENTROPY and (total >= len(XLOGX) or total != int64(total))  # logarithms cost
    for i in range(end):
        if end > FAR:
            ahead = int64(entries[min(i + AHEAD, end)] & POSITION)
            prefetch(label, ahead)
            prefetch(pairs, 2 * ahead)
        case = int64(entries[i] & POSITION)
        own, amount = label[case], pairs[2 * case]
        one += amount * (2 * left[own] + amount)
        other -= amount * (2 * (known[own] - left[own]) - amount)
        left[own] += amount
        below += amount
        if i >= start and entries[i] ^ entries[i + 1] > POSITION:
            cuts += 1
            above = total - below
            if criterion == GINI and one * above + (other + drift) * below < (base + best) * below * above:
                continue
            if screened and _entropy_bound(left, known, k, below, total) < best:
                continue
            gain = _purity(left, known, k, below, total, criterion) - base
            if gain > best + TIE * total:
                best, at, weight = gain, i, below
    return best, at, weight, cuts


@inlined
def _entropy_bound(left: Floats, known: Floats, k: int, below: float, total: float) -> float:
    """What no cut gains more than: a count x adds at most (x - e)² / 2 min(x, e), where e was expected."""
    share, bound = below / total, 0.0
    for c in range(k):
        expected = known[c] * share
        one, other = min(left[c], expected), max(known[c] - max(left[c], expected), 0.0)
        bound += (left[c] - expected) ** 2 * (one + other) / (one * other)
    return bound / 2


@inlined
def _occupied(work: Work, k: int, first: int, end: int, counted: bool) -> tuple[int, float, float]:
    """List one input's occupied bins in ``present``; return their number, weight and size."""
    table, present, mass, sizes = work.table, work.present, work.mass, work.size
    v, total, room = 0, 0.0, 0.0
    for b in range(uint64(first), uint64(end)):
        cell = b * uint64(k)
        weight = table[cell] + table[cell + uint64(1)]
        for c in range(2, k):
            weight += table[cell + uint64(c)]
        mass[b], present[uint64(v)] = weight, b
        v += weight > 0
        total += weight
        if not counted:
            sizes[b] = weight
        room += sizes[b]
    return v, total, room


@inlined
def _scan_bins(work: Work, k: int, v: int, least: float, room: float, total: float, criterion: int) -> Cut:
    """The best cut between neighbours in ``present``."""
    table, present, mass, sizes = work.table, work.present, work.mass, work.size
    left, known = work.left, work.known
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
        return best, at, weight, cuts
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
    return best, at, weight, cuts


@inlined
def _enumerate(
    work: Work, k: int, v: int, least: float, room: float, total: float, criterion: int
) -> tuple[float, int]:
    """The best subset of levels, as bits. In Gray-code order each subset differs from the last by one."""
    table, present, mass, sizes = work.table, work.present, work.mass, work.size
    left, known = work.left, work.known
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
def _line_up(work: Work, k: int, v: int, total: float) -> None:
    """Sort levels by their share of the first class or, with more than two, along the principal component."""
    table, present, mass, score = work.table, work.present, work.mass, work.score
    if k > 2:
        _project(work, k, v, total)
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
def _project(work: Work, k: int, v: int, total: float) -> None:
    """Score the levels' class proportions on their first principal component, by power iteration."""
    table, present, mass, score = work.table, work.present, work.mass, work.score
    known, axis = work.known, work.left
    for c in range(k):
        axis[c] = np.sqrt(c + 2.0)  # a start that no simple symmetry of the classes is orthogonal to
    for _ in range(30):
        length, centre = 1e-300, 0.0
        for c in range(k):
            length += abs(axis[c])
        for c in range(k):
            axis[c] /= length
            centre += axis[c] * known[c] / total
        for i in range(v):
            along = 0.0
            for c in range(k):
                along += axis[c] * table[uint64(present[i] * k + c)]
            score[i] = along / mass[uint64(present[i])] - centre
        for c in range(k):
            along = 0.0
            for i in range(v):
                along += score[i] * table[uint64(present[i] * k + c)]
            axis[c] = along
    for i in range(v):  # from proportions, so that levels with the same ones tie exactly
        score[i] = 0.0
        for c in range(k):
            score[i] += axis[c] * (table[present[i] * k + c] / mass[present[i]])
