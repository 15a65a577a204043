"""Counting for rules that are drawn from a tree. ``drafts.py`` and ``ballot.py`` describe the arrays."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import inlined, kernel, ones, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.ballot import Count

ONE = uint64(1)


@kernel
def leave_one_out(
    strings: Array, bounds: Ints, weights: Floats, literals: Codes, conclusions: Ints, counts: Floats
) -> None:
    """``counts[rule, i]`` gets the weight that it covers without its i-th literal, and the part in its class.

    The last ``i`` is for the whole rule.
    """
    words = strings.shape[1]
    whole, nearly = np.empty(words, np.uint64), np.empty(words, np.uint64)  # rows that fail none, or one
    for rule in range(len(literals)):
        for w in range(words):
            whole[w], nearly[w] = strings[len(strings) - 1, w], 0
        length = 0
        while length < literals.shape[1] and literals[rule, length] >= 0:
            string = strings[literals[rule, length]]
            for w in range(words):
                nearly[w] = nearly[w] & string[w] | whole[w] & ~string[w]
                whole[w] &= string[w]
            length += 1
        start, stop = bounds[conclusions[rule]], bounds[conclusions[rule] + 1]
        cover = right = 0.0
        for i in range(-1, length):
            rows, barred = (whole, nearly) if i < 0 else (nearly, strings[literals[rule, i]])
            own = other = 0.0
            for part in range(3):
                first, end = (start, stop) if part == 0 else (0, start) if part == 1 else (stop, words)
                weight = _weigh(rows, barred, weights, first, end)
                own, other = (weight, other) if part == 0 else (own, other + weight)
            counts[rule, i, 0], counts[rule, i, 1] = cover + own + other, right + own
            if i < 0:
                cover, right = own + other, own


@inlined
def _weigh(rows: Array, barred: Array, weights: Floats, first: int, end: int) -> float:
    if not len(weights):
        count = uint64(0)
        for w in range(uint64(first), uint64(end)):
            count += ones(rows[w] & ~barred[w])
        return count * 1.0
    total = 0.0
    for w in range(uint64(first), uint64(end)):
        word = rows[w] & ~barred[w]
        while word:
            total += weights[w * uint64(64) + uint64(ones(~word & word - ONE))]
            word &= word - ONE
    return total


@kernel
def list_rows(string: Array, row_at: Codes, rows: Codes) -> int:
    """Put the rows of a string in ``rows``, and return their number."""
    size = 0
    for w in range(len(string)):
        word = string[w]
        while word:
            rows[size] = row_at[uint64(w * 64) + uint64(ones(~word & word - ONE))]
            word &= word - ONE
            size += 1
    return size


@kernel
def list_rules(rows: Codes, rule: int, end: Ints, rules: Codes) -> None:
    """Add a rule to the list of each of its rows."""
    for i in range(len(rows)):
        rules[end[rows[i]]] = rule
        end[rows[i]] += 1


@kernel
def enter(count: Count, rows: Codes, sign: float) -> None:
    """Add these rows' part in ``errors`` and ``changes`` or, with a ``sign`` of -1, take it out."""
    for i in range(len(rows)):
        row = rows[i]
        top, lead, second, next_best = -1, 0, -1, 0
        for c in range(count.sums.shape[1]):
            votes = min(count.sums[row, c], count.ceiling)
            if votes > lead:
                top, lead, second, next_best = c, votes, top, lead
            elif votes > next_best:
                second, next_best = c, votes
        label, weight = count.label[row], sign * count.weight[row]
        wrong = (top if top >= 0 else count.default) != label
        count.errors[label] += weight * wrong
        if lead - next_best > count.largest:  # no one rule can turn this row
            continue
        for at in range(count.first[row], count.first[row + 1]):
            rule = count.rules[at]
            own = count.conclusions[rule]
            votes = min(count.sums[row, own] + count.swing[rule], count.ceiling)
            rival, bar = (second, next_best) if own == top else (top, lead)
            winner = own if votes > bar or (votes == bar and own < rival) else rival
            turned = ((winner if winner >= 0 else count.default) != label) - 1.0 * wrong
            count.changes[label, rule] += weight * turned
