"""Passes over the nodes of a ``Forest``. Children follow their parent, so a backward loop goes bottom-up."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.kernels import kernel

if TYPE_CHECKING:
    from glassmine.forms.tree_splits import SplitArrays

TIE = 1e-9


@kernel
def preorder(first_child: Ints, arity: Ints, root: int) -> tuple[Ints, Ints]:
    nodes, parent = np.empty(len(arity), np.int64), np.empty(len(arity), np.int64)
    # The stack of nodes still to be listed grows down from the far end of the same two arrays.
    size, top = 0, len(arity) - 1
    nodes[top], parent[top] = root, -1
    while top < len(arity):
        node = nodes[top]
        nodes[size], parent[size] = node, parent[top]
        top += 1
        for child in range(first_child[node] + arity[node] - 1, first_child[node] - 1, -1):
            top -= 1
            nodes[top], parent[top] = child, size
        size += 1
    return nodes[:size], parent[:size]


@kernel
def leaf_losses(totals: Floats, loss: Floats) -> tuple[Floats, Floats]:
    """The least loss of each node as a leaf, and the first class that gives it."""
    risk, outcome = np.empty(len(totals), np.float64), np.empty(len(totals), np.float64)
    risks = np.empty(len(loss), np.float64)
    for node in range(len(totals)):
        for predicted in range(len(loss)):
            risks[predicted] = 0.0
        for actual in range(len(loss)):
            for predicted in range(len(loss) if totals[node, actual] else 0):
                risks[predicted] += totals[node, actual] * loss[actual, predicted]
        risk[node] = np.inf
        for predicted in range(len(loss)):
            if risks[predicted] < risk[node] * (1 - TIE):
                risk[node], outcome[node] = risks[predicted], predicted
    return risk, outcome


@kernel
def complexities(
    first_child: Ints, arity: Ints, risk: Floats, floor: Floats, tie: float
) -> tuple[Floats, Ints, Ints]:
    """The price per split at which each node becomes a leaf, as rpart does.

    That is one upward pass, which can differ from Breiman's repeated cutting of the weakest link. A split
    worth no more than its tree's ``floor`` gets 0, as a leaf does. Also returns each node's parent and tree.
    A split into n branches counts as n - 1 splits.
    """
    tree, splits, below = (
        np.empty(len(arity), np.int64),
        np.empty(len(arity), np.int64),
        np.empty(len(arity), np.float64),
    )
    worth, parent = np.empty(len(arity), np.float64), np.empty(len(arity), np.int64)
    for node in range(len(arity)):
        if node < len(floor):
            tree[node], parent[node] = node, -1
        for child in range(first_child[node], first_child[node] + arity[node]):
            tree[child], parent[child] = tree[node], node
    for node in range(len(arity) - 1, -1, -1):
        worth[node], splits[node], below[node] = 0.0, 0, risk[node]
        if not arity[node]:
            continue
        left, count, before = 0.0, arity[node] - 1, -1
        for child in range(first_child[node], first_child[node] + arity[node]):
            left, count = left + below[child], count + splits[child]
        while count != before:  # a child that is worth less than this node counts as a leaf
            before = count
            for child in range(first_child[node], first_child[node] + arity[node]):
                if splits[child] and (risk[node] - left) / count > worth[child] + tie:
                    left, count, splits[child] = left - below[child] + risk[child], count - splits[child], 0
        if (risk[node] - left) / count > floor[tree[node]] + tie:
            worth[node], splits[node], below[node] = (risk[node] - left) / count, count, left
    for node in range(len(floor), len(arity)):
        worth[node] = min(worth[node], worth[parent[node]])
    return worth, parent, tree


@kernel
def held_out_losses(
    parent: Ints,
    split_from: Ints,
    outcome: Floats,
    loss: Floats,
    roots: Ints,
    ends: Ints,
    actual: Floats,
    weight: Floats,
    changes: Floats,
) -> None:
    """Add up the losses of rows, and their squares, under each of a sequence of ever larger trees.

    A node is split from the tree numbered ``split_from[node]`` on. ``changes[root, i]`` gets the sums under tree
    ``i`` less those under the one before. ``loss`` is by [actual, predicted] class, or empty in regression.
    """
    for i in range(len(ends)):
        node, tree, until = ends[i], roots[i], changes.shape[1] - 1
        while node >= 0:
            since = split_from[parent[node]] if parent[node] >= 0 else 0
            if since < until:
                miss = actual[i] - outcome[node]
                lost = weight[i] * (loss[int(actual[i]), int(outcome[node])] if len(loss) else miss * miss)
                changes[tree, since, 0] += lost
                changes[tree, since, 1] += lost * lost
                changes[tree, until, 0] -= lost
                changes[tree, until, 1] -= lost * lost
            node, until = parent[node], since


@kernel
def spend_errors(
    parent: Ints, arity: Ints, errors: Floats, filled: Flags, n_rows: int, keep_root: bool
) -> None:
    """C5.0's global pruning, on a tree in preorder: cut the subtrees that save fewest errors per leaf."""
    size, budget = len(parent), -1.0
    below, leaves, price = np.empty(size, np.float64), np.empty(size, np.int64), np.empty(size, np.float64)
    while True:
        for node in range(size):
            below[node], leaves[node] = (0.0, 0) if arity[node] else (errors[node], np.int64(filled[node]))
        for node in range(size - 1, 0, -1):
            if arity[parent[node]]:
                below[parent[node]] += below[node]
                leaves[parent[node]] += leaves[node]
        if budget < 0:
            budget = np.sqrt(max(below[0] * (1 - below[0] / n_rows), 0.0))
        lowest = np.inf
        for node in range(size):
            if node and not arity[parent[node]]:
                arity[node] = 0
            added, free = (
                errors[node] - below[node],
                arity[node] and leaves[node] > 1 and (node or not keep_root),
            )
            price[node] = added / (leaves[node] - 1) if free and added <= budget else np.inf
            lowest = min(lowest, price[node])
        spent = 0.0
        for node in range(size):  # mark with NaN the cheapest subtrees and all that is inside them
            if node and np.isnan(price[parent[node]]):
                price[node] = np.nan
            elif price[node] <= lowest + TIE:
                spent += errors[node] - below[node]
                price[node] = np.nan
        if lowest == np.inf or spent > budget:
            return
        for node in range(size):
            arity[node] *= not np.isnan(price[node])
        budget -= spent
        if budget <= 0:
            return


@kernel
def merge_leaves(
    links: tuple[Ints, Ints, Ints],
    splits: SplitArrays,
    nodes: Ints,
    totals: Floats,
    filled: Flags,
    label: Ints,
    grouped: Flags,
) -> None:
    """Move sibling leaves of one ``label`` into the first of them; empty ones only under ``grouped`` inputs."""
    first_child, arity, split = links
    first_test, column, first_key, _, branch, unlisted, _ = splits
    heir, goes = np.empty(totals.shape[1], np.int64), np.empty(len(arity), np.int64)
    for node in nodes:
        if arity[node] < 3:
            continue
        eldest, test, lone = first_child[node], first_test[split[node]], -1
        for c in range(len(heir)):
            heir[c] = -1
        for way in range(arity[node]):
            child, goes[way] = eldest + way, way
            if not arity[child] and (filled[child] or grouped[column[test]]):
                heir[label[child]] = goes[way] = way if heir[label[child]] < 0 else heir[label[child]]
            if filled[child]:
                lone = goes[way] if lone in (-1, goes[way]) else -2
        if lone >= 0:  # a split must keep two branches
            continue
        for way in range(arity[node]):
            for c in range(len(heir) if goes[way] != way else 0):
                totals[eldest + goes[way], c] += totals[eldest + way, c]
                totals[eldest + way, c] = 0.0
        for k in range(first_key[test], first_key[test + 1]):
            branch[k] = goes[branch[k]]
        if unlisted[split[node]] >= 0:
            unlisted[split[node]] = goes[unlisted[split[node]]]
