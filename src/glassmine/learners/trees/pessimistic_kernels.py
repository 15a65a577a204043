"""Pessimistic pruning as a walk of the tree, without recursion. ``pessimistic.py`` describes the arrays."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.kernels import inlined, kernel, prefetch, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.inputs import Inputs
    from glassmine.learners.trees.pessimistic import Estimator, Orders, Pruning, Trip

NEW, WAITING, SETTLED = range(3)
MARGIN = 0.1  # estimated errors by which the larger tree must be the better
LIGHTEST_RAISED = 0.1  # of the node's weight
REGROWN_BELOW = 0.95
SLACK = 1e-9
SCREENED_FROM = 32  # rows of a branch
SCREEN_MARGIN = 1.25
SMALLEST_HANDED = 1 / 32  # of the largest: a smaller subtree is not worth a trip of its own
FAR = 200_000  # rows whose classes no longer stay in the cache
AHEAD = 16  # rows that are fetched before they are needed


@kernel
def collapse(first_child: Ints, arity: Ints, errors: Floats, bar: Floats, first: int) -> None:
    """``errors`` come in as those of each node as a leaf. A subtree stays only if its own are under ``bar``."""
    for node in range(len(arity) - 1, first - 1, -1):
        below = 0.0
        for child in range(first_child[node], first_child[node] + arity[node]):
            below += errors[child]
        if arity[node] and below < bar[node]:
            errors[node] = below
        else:
            arity[node] = 0


@kernel
def prune(p: Pruning, keep_root: bool, largest: int, regrown: Orders, handed: Orders) -> None:
    """Settle every node of the trip that can be settled, but hand over the subtrees of up to ``largest`` rows."""
    walk, (state, may_regrow, estimate) = p.walk, p.verdicts
    node, arriving = p.trip.top, True
    walk.parent[node], walk.low[node], walk.high[node] = -1, 0, len(p.trip.rows)
    while node >= 0:
        size = walk.high[node] - walk.low[node]
        small = arriving and state[node] == NEW and SMALLEST_HANDED * largest < size <= largest
        if small and _ordered(p, node, handed):
            node, arriving = walk.parent[node], False
            continue
        if arriving and state[node] == WAITING and walk.in_order[node]:
            walk.at[node], walk.branch[node] = walk.low[node], p.first_child[node]
        elif arriving and not _divide(p, node, 0.0):
            node, arriving = walk.parent[node], False
            continue
        elif arriving:
            unshared = len(p.trip.rows) > 0 and walk.shared[node] == 0
            walk.in_order[node] = unshared and (node == p.trip.top or walk.in_order[walk.parent[node]])
        if arriving and state[node] == NEW:
            _recount(p, node)
        child = _next_branch(p, node, False)
        if child >= 0:
            node, arriving = child, True
            continue

        as_tree, as_leaf, as_branch = _settled_estimate(p, node), np.inf, np.inf
        branch = -1
        if as_tree < np.inf and (node > 0 or not keep_root):
            as_leaf, branch = _estimate(p.estimator, p.totals, node), _raisable(p, node)
        if branch >= 0:
            as_branch, walk.in_order[node] = _as_raised(p, node, branch, as_tree + MARGIN), False
        arriving = False
        if as_tree == np.inf or np.isnan(as_branch):
            state[node] = WAITING
        elif as_leaf <= min(as_tree, as_branch) + MARGIN:
            state[node], estimate[node], p.arity[node] = SETTLED, as_leaf, 0
        elif as_branch > as_tree + MARGIN:
            state[node], estimate[node] = SETTLED, as_tree
        elif not may_regrow[node] or _weight(p.estimator, p.totals, branch) >= REGROWN_BELOW * _weight(
            p.estimator, p.totals, node
        ):
            _raise(p, node, branch)
            arriving = True  # to be pruned again at once
        elif _ordered(p, node, regrown):
            _raise(p, node, branch)
            may_regrow[node] = False
        else:
            state[node] = WAITING  # there will be room next time
        if not arriving:
            node = walk.parent[node]


@inlined
def _ordered(p: Pruning, node: int, orders: Orders) -> bool:
    """Add a node and its cases to the orders, if they have room."""
    count, low, size = orders.used[0], p.walk.low[node], p.walk.high[node] - p.walk.low[node]
    start = orders.first[count]
    if count == len(orders.node) or start + size > len(orders.row):
        return False
    orders.used[0], orders.node[count], orders.first[count + 1] = count + 1, node, start + size
    for i in range(size):
        orders.row[start + i], orders.weight[start + i] = p.trip.rows[low + i], p.trip.weight[low + i]
    return True


@inlined
def _swap(trip: Trip, one: int, other: int) -> None:
    trip.rows[one], trip.rows[other] = trip.rows[other], trip.rows[one]
    trip.weight[one], trip.weight[other] = trip.weight[other], trip.weight[one]


@inlined
def _as_raised(p: Pruning, owner: int, top: int, enough: float) -> float:
    """The estimate for the subtree ``top`` if it got all the rows of ``owner``, counted as far as ``enough``.

    Most branches fail by far, and adding the other branches' rows to their counts shows that cheaply. It leaves
    their own rows with missing values shared as before, so a near miss is tried again with every row.
    """
    walk, start, size, own = p.walk, p.walk.low[owner], p.walk.size[top], p.verdicts.estimate[top]
    for child in range(p.first_child[owner], top):
        start += walk.size[child]
    last = walk.at[owner] - 1  # of the rows that are not shared
    for i in range(min(size, last + 1 - start - size)):  # move the branch's rows behind the others
        _swap(p.trip, start + i, last - i)
    kept = 1.0 * (size >= SCREENED_FROM)
    while True:
        bar = enough + kept * (SCREEN_MARGIN - 1) * max(enough - own, 0.0)
        walk.low[top], walk.high[top] = walk.low[owner], last + 1 - size if kept else walk.high[owner]
        errors = _trial(p, owner, top, bar, kept)
        if errors > bar or not kept:
            return errors
        kept = 0.0


@inlined
def _trial(p: Pruning, owner: int, top: int, enough: float, kept: float) -> float:
    """The estimate for the subtree ``top`` with the rows that it has been handed, as far as ``enough``.

    It is NaN while the ledger lacks counts that it needs.
    """
    walk, errors, complete = p.walk, 0.0, True
    walk.parent[top], walk.held[top] = owner, walk.held[owner]
    node, arriving = top, True
    while node != owner:
        if arriving and not _divide(p, node, kept):
            node, arriving, complete = walk.parent[node], False, False
            continue
        if arriving:
            errors += walk.pooled[node]
            for child in range(p.first_child[node], p.first_child[node] + p.arity[node]):
                if walk.heavy[child] and _unchanged(p.totals, walk.counts, child):  # it needs no visit
                    errors, walk.heavy[child] = errors + p.verdicts.estimate[child], False
                elif walk.heavy[child] and not p.arity[child]:
                    errors += _estimate(p.estimator, walk.counts, child)
                walk.heavy[child] &= errors <= enough
        child = _next_branch(p, node, True)
        node, arriving = (child, True) if child >= 0 else (walk.parent[node], False)
    return errors if complete or errors > enough else np.nan


@inlined
def _recount(p: Pruning, node: int) -> None:
    """Take the counts of a node's children afresh. A light child is a leaf at once."""
    state, may_regrow, estimate = p.verdicts
    for child in range(p.first_child[node], p.first_child[node] + p.arity[node]):
        for c in range(p.totals.shape[1]):
            p.totals[child, c] = p.walk.counts[child, c]
        p.arity[child] *= p.walk.heavy[child]
        state[child], may_regrow[child] = NEW if p.arity[child] else SETTLED, may_regrow[node]
        estimate[child] = 0.0 if p.arity[child] else _estimate(p.estimator, p.totals, child)


@inlined
def _settled_estimate(p: Pruning, node: int) -> float:
    """The estimate for a node's subtree, or infinity while a part of it is not settled."""
    errors = p.walk.pooled[node]
    for child in range(p.first_child[node], p.first_child[node] + p.arity[node]):
        if p.verdicts.state[child] != SETTLED:
            return np.inf
        errors += p.verdicts.estimate[child] * p.walk.heavy[child]
    return errors


@inlined
def _raisable(p: Pruning, node: int) -> int:
    """The branch that may take a node's place, or -1.

    For C4.5 it is the last of the heaviest, if that is split. For C5.0 it is the heaviest that is split,
    unless it is light or cuts the same input again.
    """
    own, best, bar = _column(p, node), -1, LIGHTEST_RAISED * _weight(p.estimator, p.totals, node) - SLACK
    for child in range(p.first_child[node], p.first_child[node] + p.arity[node]):
        weight = _weight(p.estimator, p.totals, child)
        if p.estimator.c45:
            if best < 0 or weight > bar:
                best, bar = child, weight - SLACK
        elif p.arity[child] and weight > bar and (p.inputs.nominal[own] or _column(p, child) != own):
            best, bar = child, weight + SLACK
    return best if p.estimator.raising and p.arity[best] else -1


@inlined
def _raise(p: Pruning, node: int, branch: int) -> None:
    p.first_child[node], p.arity[node], p.split[node] = (
        p.first_child[branch],
        p.arity[branch],
        p.split[branch],
    )
    p.verdicts.state[node] = NEW


@inlined
def _column(p: Pruning, node: int) -> int:
    first_test, column = p.splits[:2]
    return column[first_test[p.split[node]]]


@inlined
def _cell(inputs: Inputs, column: int, row: int) -> float:
    j = inputs.place[column]
    return inputs.cells[uint64(j), row] if j >= 0 else inputs.bin_value[inputs.bins[row, uint64(~j)]]


@inlined
def _divide(p: Pruning, node: int, kept: float) -> bool:
    """Count a node's children, and pool the light ones. False if that must wait for the ledger."""
    if not len(p.book.ready):
        _sort_rows(p, node, kept)
    elif not _look_up(p, node):
        return False
    p.walk.at[node], p.walk.branch[node] = p.walk.low[node], p.first_child[node]
    _share_and_pool(p, node)
    return True


@inlined
def _look_up(p: Pruning, node: int) -> bool:
    walk, book = p.walk, p.book
    entry = book.latest[walk.held[node]]
    while entry and book.split[entry] != p.split[node]:
        entry = book.earlier[entry]
    walk.asked[node] = -1 if book.ready[entry] else walk.held[node]
    for line in range(1 + p.arity[node] if book.ready[entry] else 0):
        child = p.first_child[node] + line - 1 if line else p.trip.spare
        for c in range(walk.counts.shape[1]):
            walk.counts[child, c] = book.counts[entry + line, c]
        if line:
            walk.held[child] = entry + line
    return book.ready[entry]


@inlined
def _sort_rows(p: Pruning, node: int, kept: float) -> None:
    """Order a node's rows by branch, the shared ones first, and count each child.

    The counts start from the children's totals if ``kept`` is 1, and from nothing if it is 0.
    """
    first_test, _, first_key, key, branch, unlisted, _ = p.splits
    walk, inputs, counts = p.walk, p.inputs, p.walk.counts
    eldest, end, spare = p.first_child[node], p.first_child[node] + p.arity[node], p.trip.spare
    rows, weight = (
        p.trip.rows[walk.low[node] : walk.high[node]],
        p.trip.weight[walk.low[node] : walk.high[node]],
    )
    column, test = _column(p, node), first_test[p.split[node]]
    for c in range(counts.shape[1]):
        counts[spare, c] = 0.0
        for child in range(eldest, end):
            counts[child, c], walk.size[child] = kept * p.totals[child, c], 0
    first, n_keys = first_key[test], first_key[test + 1] - first_key[test]
    exact, otherwise, shared = inputs.nominal[column], unlisted[p.split[node]], 0
    ranked = inputs.place[column]
    for i in range(len(rows)):
        ahead = rows[min(i + AHEAD, len(rows) - 1)]
        if ranked < 0:
            prefetch(inputs.bins, ahead)
        else:
            prefetch(inputs.cells[ranked], ahead)
        if len(inputs.label) > FAR:
            prefetch(inputs.label, ahead)
        row, value, child = rows[i], _cell(inputs, column, rows[i]), spare
        if np.isnan(value):
            shared += 1
        else:
            at, width = first, n_keys
            while width > 1:  # a binary search with no jump that depends on the value
                at += (width >> 1) * (key[uint64(at + (width >> 1) - 1)] < value)
                width -= width >> 1
            child = eldest + (otherwise if exact & (key[uint64(at)] != value) else branch[uint64(at)])
            walk.size[uint64(child)] += 1
        counts[uint64(child), inputs.label[row]] += weight[i]
        p.trip.way[i], p.trip.old_rows[i], p.trip.old_weight[i] = child, row, weight[i]

    walk.at[spare], place = 0, shared
    for child in range(eldest, end):
        walk.at[child], place = place, place + walk.size[child]
    for i in range(len(rows)):
        to = uint64(walk.at[p.trip.way[i]])
        rows[to], weight[to] = p.trip.old_rows[i], p.trip.old_weight[i]
        walk.at[p.trip.way[i]] += 1
    walk.shared[node] = shared


@inlined
def _share_and_pool(p: Pruning, node: int) -> None:
    """Deal out the counts of the shared rows, which are in the spare line; then pool light children there."""
    walk, counts, known = p.walk, p.walk.counts, 0.0
    eldest, end, spare = p.first_child[node], p.first_child[node] + p.arity[node], p.trip.spare
    for child in range(eldest, end):
        own = 0.0
        for c in range(counts.shape[1]):
            own += counts[child, c]
        walk.share[child], known = own, known + own
    for child in range(eldest, end):
        walk.share[child] = walk.share[child] / known if known else 1.0 * (child == eldest)
        for c in range(counts.shape[1]):
            counts[child, c] += walk.share[child] * counts[spare, c]
    for c in range(counts.shape[1]):
        counts[spare, c] = 0.0
    for child in range(eldest, end):
        walk.heavy[child] = _weight(p.estimator, counts, child) >= p.estimator.min_leaf - SLACK
        for c in range(0 if walk.heavy[child] else counts.shape[1]):
            counts[spare, c] += counts[child, c]
    walk.pooled[node] = _estimate(p.estimator, counts, spare)


@inlined
def _next_branch(p: Pruning, node: int, trial: bool) -> int:
    """Hand the next child that needs a visit its rows, and return it, or -1 after the last."""
    walk, rows, shared, column = p.walk, p.trip.rows, p.walk.shared[node], _column(p, node)
    while True:
        child = walk.branch[node]
        if child > p.first_child[node]:  # take the shared rows back from the previous child, to its end
            scale = walk.share[child - 1] if walk.low[child - 1] >= 0 else 1.0
            to = walk.at[node] + shared + walk.size[child - 1]
            for i in range(to - 1, walk.at[node] - 1 if shared else to - 1, -1):
                if np.isnan(_cell(p.inputs, column, rows[i])):
                    to -= 1
                    p.trip.weight[i] /= scale
                    _swap(p.trip, i, to)
            walk.at[node] += walk.size[child - 1]
        if child == p.first_child[node] + p.arity[node]:
            return -1
        walk.branch[node], walk.parent[child], walk.low[child] = child + 1, node, -1
        if p.arity[child] and (walk.heavy[child] if trial else p.verdicts.state[child] != SETTLED):
            walk.low[child], walk.high[child] = walk.at[node], walk.at[node] + shared + walk.size[child]
            walk.depth[child] = walk.depth[node] + 1
            for i in range(walk.at[node], walk.at[node] + shared):
                p.trip.weight[i] *= walk.share[child]
            return child


@inlined
def _unchanged(totals: Floats, counts: Floats, node: int) -> bool:
    change = 0.0
    for c in range(counts.shape[1]):
        change += abs(counts[node, c] - totals[node, c])
    return change < SLACK


@inlined
def _weight(estimator: Estimator, counts: Floats, node: int) -> float:
    total = 0.0
    for c in range(counts.shape[1]):
        total += counts[node, c] * estimator.class_weight[c]
    return total


@inlined
def _estimate(estimator: Estimator, counts: Floats, node: int) -> float:
    """A leaf's errors plus a margin for chance. The margin is that of the counts before any class weights."""
    factor, best, n = estimator.class_weight, 0, 0.0
    for c in range(counts.shape[1]):
        n += counts[node, c]
        if counts[node, c] * factor[c] > counts[node, best] * factor[best] + SLACK:
            best = c
    if n <= 0:
        return 0.0
    errors = max(n - counts[node, best], 0.0)
    # Class weights differ only where there are two classes, so every error has the same one.
    return _upper_limit(n, errors, estimator) * factor[1 - min(best, 1)]


@inlined
def _upper_limit(n: float, errors: float, estimator: Estimator) -> float:
    """The upper confidence limit of the number of errors in ``n`` cases."""
    e, z = max(errors, 1.0), estimator.deviate
    if e + 0.5 >= n:
        limit = max(n, e) if estimator.c45 else e + 0.67 * (n - e)
    else:
        f = e + 0.5
        limit = n * (f + z * z / 2 + z * np.sqrt(f * (1 - f / n) + z * z / 4)) / (n + z * z)
    if errors >= 1:
        return limit
    none = n * (1 - estimator.confidence ** (1 / n))
    return none + errors * (limit - none)
