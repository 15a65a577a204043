"""Pessimistic pruning as one walk of the tree, without recursion. ``pessimistic.py`` describes the arrays."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy import uint64

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.kernels import kernel
from glassmine.learners.trees.inlining import inlined

if TYPE_CHECKING:
    from glassmine.forms.tree_splits import SplitArrays
    from glassmine.learners.trees.pessimistic import Estimator, Orders, Verdicts, Walk

NEW, WAITING, SETTLED = range(3)
MARGIN = 0.1  # estimated errors by which the larger tree must be the better
LIGHTEST_RAISED = 0.1  # of the node's weight
REGROWN_BELOW = 0.95
SLACK = 1e-9

Table: TypeAlias = tuple[Floats, Flags, Array]  # cells, which inputs are nominal, and labels
Links: TypeAlias = tuple[Ints, Ints, Ints]  # a forest's first_child, arity and split


@kernel
def prune(
    table: Table,
    links: Links,
    splits: "SplitArrays",
    totals: Floats,
    estimator: "Estimator",
    keep_root: bool,
    verdicts: "Verdicts",
    walk: "Walk",
    orders: "Orders",
) -> int:
    """Settle every node that can be settled, and return the number of ``orders`` for the rest.

    To judge a raise, the walk makes a *trial* descent of the branch with all the rows of its parent.
    A trial adds up estimates, and changes nothing.
    """
    first_child, arity, split = links
    state, may_regrow, estimate = verdicts
    n_orders = n_cases = 0
    node, arriving, trial, raised = np.int64(0), True, -1, 0.0
    walk.parent[0], walk.high[0] = -1, len(walk.rows)
    while node >= 0:
        eldest, end = first_child[node], first_child[node] + arity[node]
        if arriving:
            _sort_rows(table, splits, split[node], node, eldest, end, walk)
            _weigh_branches(estimator, node, eldest, end, walk.counts, walk.heavy, walk.pooled)
            raised += walk.pooled[node]
            for child in range(eldest, end):
                if trial < 0 and state[node] == NEW:
                    for c in range(totals.shape[1]):
                        totals[child, c] = walk.counts[child, c]
                    arity[child] *= walk.heavy[child]
                    estimate[child] = _estimate(estimator, totals, child)
                    state[child], may_regrow[child] = NEW if arity[child] else SETTLED, may_regrow[node]
                elif trial >= 0 and walk.heavy[child]:
                    if _unchanged(totals, walk.counts, child):  # no new row comes here, so it needs no visit
                        raised, walk.heavy[child] = raised + estimate[child], False
                    elif not arity[child]:
                        raised += _estimate(estimator, walk.counts, child)
            if trial < 0:
                state[node] = WAITING

        child = _next_branch(
            table[0], splits[1][splits[0][split[node]]], node, eldest, end, arity, state, trial >= 0, walk
        )
        arriving = child >= 0
        if arriving:
            node = child
            continue
        if trial >= 0 and node != trial:
            node = walk.parent[node]
            continue

        if trial >= 0:  # the trial is over: back to the node that asked for it
            node = walk.parent[node]
            eldest, end = first_child[node], first_child[node] + arity[node]
        as_tree, ready = walk.pooled[node], True
        for child in range(eldest, end):
            as_tree += estimate[child] * (_weight(estimator, totals, child) >= estimator.min_leaf - SLACK)
            ready &= state[child] == SETTLED
        free = node > 0 or not keep_root
        if ready and trial < 0 and free:
            trial, raised = _raisable(table[1], links, splits, totals, estimator, node), 0.0
            if trial >= 0:
                walk.parent[trial], walk.low[trial], walk.high[trial] = node, walk.low[node], walk.high[node]
                node, arriving = trial, True
                continue
        if ready:
            as_leaf, raised = _estimate(estimator, totals, node), raised if trial >= 0 else np.inf
            state[node], estimate[node] = SETTLED, as_tree
            if free and as_leaf <= min(as_tree, raised) + MARGIN:
                arity[node], estimate[node] = 0, as_leaf
            elif raised <= as_tree + MARGIN:
                light = _weight(estimator, totals, trial) < REGROWN_BELOW * _weight(estimator, totals, node)
                size = walk.high[node] - walk.low[node]
                if light and may_regrow[node] and n_cases + size > len(orders.row):
                    state[node] = WAITING  # there will be room next time
                else:
                    first_child[node], arity[node], split[node] = (
                        first_child[trial],
                        arity[trial],
                        split[trial],
                    )
                    state[node], arriving = NEW, not (light and may_regrow[node])
                if state[node] == NEW and not arriving:
                    may_regrow[node], orders.node[n_orders], orders.size[n_orders] = False, node, size
                    for i in range(size):
                        row = walk.rows[walk.low[node] + i]
                        orders.row[n_cases + i], orders.weight[n_cases + i] = row, walk.weight[row]
                    n_orders, n_cases = n_orders + 1, n_cases + size
        trial = -1
        if not arriving:
            node = walk.parent[node]
    return n_orders


@inlined
def _sort_rows(
    table: Table, splits: "SplitArrays", split: int, node: int, eldest: int, end: int, walk: "Walk"
) -> None:
    """Order a node's rows by branch, the shared ones first, and count what each child gets."""
    cells, nominal, label = table
    first_test, column, first_key, key, branch, unlisted, _ = splits
    test, rows, counts, spare = (
        first_test[split],
        walk.rows[walk.low[node] : walk.high[node]],
        walk.counts,
        len(walk.counts) - 1,
    )
    values, first, last = cells[column[test]], first_key[test], first_key[test + 1] - 1
    exact, shared = nominal[column[test]], 0
    for c in range(counts.shape[1]):
        counts[spare, c] = 0.0
        for child in range(eldest, end):
            counts[child, c], walk.size[child] = 0.0, 0
    for i in range(len(rows)):
        row, value, child = rows[i], values[rows[i]], spare
        if np.isnan(value):
            shared += 1
        else:
            at, width = first, last - first + 1
            while width > 1:  # a binary search with no jump that depends on the value
                at += (width >> 1) * (key[uint64(at + (width >> 1) - 1)] < value)
                width -= width >> 1
            child = eldest + (unlisted[split] if exact & (key[uint64(at)] != value) else branch[uint64(at)])
            walk.size[uint64(child)] += 1
        counts[uint64(child), label[row]] += walk.weight[row]
        walk.way[i], walk.spare[i] = child, row

    known, place = 0.0, shared
    for child in range(eldest, end):
        walk.share[child], walk.at[child] = 0.0, place
        for c in range(counts.shape[1]):
            walk.share[child] += counts[child, c]
        known += walk.share[child]
        place += walk.size[child]
    for child in range(eldest, end):
        walk.share[child] = walk.share[child] / known if known else 1.0 * (child == eldest)
        for c in range(counts.shape[1]):
            counts[child, c] += walk.share[child] * counts[spare, c]
    walk.at[node], walk.shared[node], walk.branch[node] = walk.low[node], shared, eldest
    place = 0
    for i in range(len(rows)):
        child = uint64(walk.way[i])
        if walk.way[i] == spare:
            rows[place] = walk.spare[i]
            place += 1
        else:
            rows[uint64(walk.at[child])] = walk.spare[i]
            walk.at[child] += 1


@inlined
def _weigh_branches(
    estimator: "Estimator", node: int, eldest: int, end: int, counts: Floats, heavy: Flags, pooled: Floats
) -> None:
    """Mark the heavy branches, and estimate the light ones as if they were one leaf."""
    pool = len(counts) - 1
    for c in range(counts.shape[1]):
        counts[pool, c] = 0.0
    for child in range(eldest, end):
        heavy[child] = _weight(estimator, counts, child) >= estimator.min_leaf - SLACK
        for c in range(0 if heavy[child] else counts.shape[1]):
            counts[pool, c] += counts[child, c]
    pooled[node] = _estimate(estimator, counts, pool)


@inlined
def _next_branch(
    cells: Floats,
    column: int,
    node: int,
    eldest: int,
    end: int,
    arity: Ints,
    state: Ints,
    trial: bool,
    walk: "Walk",
) -> int:
    """Hand the next child that needs a visit its rows, and return it, or -1 after the last."""
    rows, shared = walk.rows, walk.shared[node]
    while True:
        child = walk.branch[node]
        if child > eldest:  # take the shared rows back from the previous child, to the end of its rows
            visited = walk.low[child - 1] >= 0
            to = walk.at[node] + shared + walk.size[child - 1]
            for i in range(to - 1, walk.at[node] - 1 if shared else to - 1, -1):
                if np.isnan(cells[column, rows[i]]):
                    to -= 1
                    walk.weight[rows[i]] /= walk.share[child - 1] if visited else 1.0
                    rows[i], rows[to] = rows[to], rows[i]
            walk.at[node] += walk.size[child - 1]
        if child == end:
            return -1
        walk.branch[node], walk.parent[child], walk.low[child] = child + 1, node, -1
        if arity[child] and (walk.heavy[child] if trial else state[child] != SETTLED):
            walk.low[child], walk.high[child] = walk.at[node], walk.at[node] + shared + walk.size[child]
            walk.depth[child] = walk.depth[node] + 1
            for i in range(walk.at[node], walk.at[node] + shared):
                walk.weight[rows[i]] *= walk.share[child]
            return child


@inlined
def _raisable(
    nominal: Flags, links: Links, splits: "SplitArrays", totals: Floats, estimator: "Estimator", node: int
) -> int:
    """The heaviest branch that is split, unless it is light or cuts the same input again; or -1."""
    first_child, arity, split = links
    first_test, column = splits[0], splits[1]
    own, best, bar = (
        column[first_test[split[node]]],
        -1,
        LIGHTEST_RAISED * _weight(estimator, totals, node) - SLACK,
    )
    for child in range(first_child[node], first_child[node] + arity[node]):
        weight = _weight(estimator, totals, child)
        if arity[child] and weight > bar and (nominal[own] or column[first_test[split[child]]] != own):
            best, bar = child, weight + SLACK
    return best


@inlined
def _unchanged(totals: Floats, counts: Floats, node: int) -> bool:
    change = 0.0
    for c in range(counts.shape[1]):
        change += abs(counts[node, c] - totals[node, c])
    return change < SLACK


@inlined
def _weight(estimator: "Estimator", counts: Floats, node: int) -> float:
    total = 0.0
    for c in range(counts.shape[1]):
        total += counts[node, c] * estimator.class_weight[c]
    return total


@inlined
def _estimate(estimator: "Estimator", counts: Floats, node: int) -> float:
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
    return _upper_limit(n, errors, estimator.confidence, estimator.deviate) * factor[1 - min(best, 1)]


@inlined
def _upper_limit(n: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit of the number of errors in ``n`` cases."""
    e = max(errors, 1.0)
    if e + 0.5 >= n:
        limit = e + 0.67 * (n - e)
    else:
        f = e + 0.5
        limit = n * (f + z * z / 2 + z * np.sqrt(f * (1 - f / n) + z * z / 4)) / (n + z * z)
    if errors >= 1:
        return limit
    none = n * (1 - confidence ** (1 / n))
    return none + errors * (limit - none)
