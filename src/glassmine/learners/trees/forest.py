"""Trees as they are grown and pruned, and their last step into a ``Tree``."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.forms.tree_splits import STOP, Splits, offsets
from glassmine.learners.trees import forest_kernels


class Forest(NamedTuple):
    """Trees whose roots are the first nodes. Siblings adjoin, and come after their parent.

    A pruner edits the arrays in place: ``arity[node] = 0`` makes a leaf, and what hung below it is simply
    no longer reached. ``split[node]`` is a position in ``splits`` and in each of the ``statistics``.
    """

    first_child: Ints
    arity: Ints
    split: Ints
    totals: Floats  # as in a Frontier
    splits: Splits
    statistics: dict[str, Floats]

    @staticmethod
    def of_leaves(totals: Floats) -> Forest:
        first_child, arity, split = np.zeros((3, len(totals)), dtype=np.int64)
        start, none, no_numbers = np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0)
        splits = Splits(start, none, start, no_numbers, none, none, none, no_numbers)
        return Forest(first_child, arity, split, totals, splits, {})

    @property
    def links(self) -> tuple[Ints, Ints, Ints]:
        return self.first_child, self.arity, self.split

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.arity[node])

    def splits_of(self, nodes: Ints) -> Splits:
        return self.splits.take(np.where(self.arity[nodes] > 0, self.split[nodes], -1))

    def preorder(self, root: int = 0) -> tuple[Ints, Ints]:
        """The nodes that ``root`` reaches, and the position among them of each one's parent."""
        return forest_kernels.preorder(self.first_child, self.arity, root)

    def grafted(self, nodes: Ints, scions: Forest) -> Forest:
        """This forest with the roots of ``scions`` in the place of ``nodes``."""
        joined = Forest(
            first_child=np.concatenate([self.first_child, scions.first_child + len(self.arity)]),
            arity=np.concatenate([self.arity, scions.arity]),
            split=np.concatenate([self.split, scions.split + len(self.splits)]),
            totals=np.concatenate([self.totals, scions.totals]),
            splits=Splits.joined([self.splits, scions.splits]),
            statistics={
                name: np.concatenate([v, scions.statistics[name]]) for name, v in self.statistics.items()
            },
        )
        for links in joined.links:
            links[nodes] = links[len(self.arity) :][: len(nodes)]
        return joined

    def finished(self, weight: Floats) -> Finished:
        """The first tree in preorder. Leaves of no ``weight`` go; a row that would reach one stops short."""
        nodes, parent = self.preorder()
        splits, kept = self.splits_of(nodes), weight[nodes] > 0
        if not kept.all():
            # Number each node's remaining branches afresh.
            siblings = np.argsort(parent, kind="stable")[1:]
            first = offsets(self.arity[nodes])
            before = offsets(kept[siblings])
            number = np.where(kept[siblings], before[:-1] - before[first[parent[siblings]]], STOP)

            def renumbered(ways: Array, owners: Ints) -> Array:
                return np.where(ways < 0, ways, number.take(first[owners] + ways, mode="clip")).astype(
                    np.int32
                )

            own = np.arange(len(nodes))
            splits = replace(
                splits,
                branch=renumbered(splits.branch, splits.key_nodes()),
                unlisted=renumbered(splits.unlisted, own),
                missing=renumbered(splits.missing, own),
            ).take(np.flatnonzero(kept))
            nodes, parent = nodes[kept], np.append(np.cumsum(kept) - 1, -1)[parent[kept]]
        inner = self.arity[nodes] > 0
        statistics = {name: np.where(inner, v[self.split[nodes]], 0.0) for name, v in self.statistics.items()}
        return Finished(parent, splits, self.totals[nodes], statistics)


class Finished(NamedTuple):
    """One tree with its nodes as a ``Tree`` keeps them."""

    parent: Ints
    splits: Splits
    totals: Floats
    statistics: dict[str, Floats]


def limit_leaves(forest: Forest, risk: Floats, weight: Floats, most: int, keep_root: bool) -> None:
    """Prune the first tree to the least ``risk`` that at most ``most`` leaves of some ``weight`` can give."""
    nodes = forest.preorder()[0]
    if np.count_nonzero((forest.arity[nodes] == 0) & (weight[nodes] > 0)) <= most:
        return
    least: dict[int, Floats] = {}  # least[node][n]: the least risk of its subtree with n leaves
    spent: dict[int, list[Ints]] = {}  # spent[node][i][n]: child i's part of the n leaves of children 0 to i
    for node in nodes[::-1].tolist():
        best, spent[node] = np.zeros(1), []
        for child in forest.children(node):
            best, part = _cheapest_sums(best, least.pop(child), most)
            spent[node].append(part)
        if weight[node] > 0:
            as_leaf = np.inf if keep_root and node == 0 and np.isfinite(best[2:]).any() else risk[node]
            best = np.concatenate([[np.inf, as_leaf], best[2:]])
        least[node] = best
    allowed = {0: int(np.argmax(least[0] <= least[0].min() * (1 + 1e-12)))}
    while allowed:
        node, leaves = allowed.popitem()
        if leaves <= 1:
            forest.arity[node] = 0
        for child, part in reversed(list(zip(forest.children(node), spent[node], strict=False))):
            allowed[child] = int(part[leaves])
            leaves -= allowed[child]


def _cheapest_sums(one: Floats, other: Floats, most: int) -> tuple[Floats, Ints]:
    """For each n up to ``most``, the least ``one[n - i] + other[i]``, and its ``i``."""
    size = min(len(one) + len(other) - 1, most + 1)
    best, part = np.full(size, np.inf), np.zeros(size, dtype=np.int64)
    for i in np.flatnonzero(np.isfinite(other[:size])).tolist():
        sums = one[: size - i] + other[i]
        better = i + np.flatnonzero(sums < best[i : i + len(sums)])
        best[better], part[better] = sums[better - i], i
    return best, part


def removed(parent: Ints, impurity: Floats) -> Floats:
    """How much of its impurity each node's children lack; 0 for a leaf."""
    inner = np.bincount(parent[1:], minlength=len(parent)) > 0
    return np.maximum(impurity - np.bincount(parent[1:], impurity[1:], len(parent)), 0) * inner


def counts_and_values(totals: Floats, regression: bool, tilt: Floats | float = 1.0) -> tuple[Floats, Floats]:
    """Those of a ``Tree``. ``tilt`` is each class's prior over its share of the rows."""
    if regression:
        return totals[:, :1], totals[:, 1:2]
    return totals, (tilted := totals * tilt) / tilted.sum(axis=1, keepdims=True)
