"""The steps from a table to a finished tree, as C4.5 and C5.0 take them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.form import decide
from glassmine.forms.tree import Tree
from glassmine.learners.coding import mean_weight
from glassmine.learners.trees import forest_kernels
from glassmine.learners.trees.forest import Forest, counts_and_values, removed
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.ledger import Ledger
from glassmine.learners.trees.settings import Limits
from glassmine.learners.trees.stock import Stock


class Grower:
    """A training set laid out once for any number of trees. ``weight`` is in ``unit``s, and averages 1."""

    def __init__(self, data: TrainingSet, tied: Callable[[Column], Column] = lambda column: column) -> None:
        self.data, self.unit, self.class_weight = data, mean_weight(data), class_weights(data)
        self.stock = Stock.of(data, self.unit, tied).compact()
        self.inputs = self.stock.inputs
        # Over partitions no rows are listed, and a tree is grown and pruned on all of them.
        self.rows = np.arange(data.n_rows if data.in_memory else 0)
        self.weight = data.row_weights() / self.unit if data.in_memory else np.empty(0)
        self._values = cache(self._occurring)

    def _occurring(self, column: int) -> Floats:
        if self.data.in_memory:
            return np.sort(self.data.inputs[column].cells)
        return (
            self.inputs.values(column) if column in self.stock.coarse else self.data.inputs[column].tally()[0]
        )

    def root(self, rows: Ints, weight: Floats) -> Frontier:
        if not self.data.in_memory:
            return self.stock.roots()
        return Frontier.of(self.inputs, np.array([len(rows)]), rows, weight[rows])

    def ledger(self) -> Ledger | None:
        return None if self.data.in_memory else Ledger(self.stock)

    def merge_leaves(self, forest: Forest, grouped: Flags, fewest: int) -> None:
        """Under a split of ``fewest`` branches or more, make one leaf of those that predict the same class."""
        nodes, parent = forest.preorder()
        totals, splits = forest.totals, forest.splits.arrays
        filled = totals.sum(axis=1) > 0
        own = totals[np.where(filled[nodes], nodes, nodes[parent])]  # an empty leaf is like its parent
        label, wide = np.empty(len(totals), np.int64), nodes[forest.arity[nodes] >= fewest]
        label[nodes] = decide(own / own.sum(axis=1, keepdims=True), self.data.schema)
        forest_kernels.merge_leaves(forest.links, splits, wide, totals, filled, label, grouped)

    def tree(self, forest: Forest, limits: Limits, grew: bool, smoothing: float = 0.0) -> Tree:
        """A pruned forest's first tree, within ``max_rules``. Its cuts are lowered to values that occur."""
        schema, why = self.data.schema, "pruning expects no split to save errors on new data"
        if not schema.costs:
            why += ". If a rare class matters more than its numbers say, set `costs`"
        risk, filled = (forest.totals @ schema.cost_matrix()).min(axis=1), forest.totals.sum(axis=1)
        remark = limits.finish(forest, risk, filled, grew, why)

        parent, splits, totals, _ = forest.finished(filled)
        merit, statistics = information_gains(parent, splits.column, totals, len(schema.inputs))
        counts, values = counts_and_values(totals, regression=False)
        tree = Tree(
            schema, parent, splits, counts * self.unit, values, merit, statistics, False, smoothing, remark
        )
        cuts = np.flatnonzero(tree.cuts())
        column = splits.column[np.searchsorted(splits.first_key, cuts, side="right") - 1]
        used = np.unique(column).tolist()
        for i, values in zip(used, self.data.each(self._values, used), strict=True):
            own = cuts[column == i]
            splits.key[own] = values[np.searchsorted(values, splits.key[own], side="right") - 1]
        return tree


def class_weights(data: TrainingSet) -> Floats:
    """With two classes, a row weighs what mistaking it costs, relative to the average row."""
    if len(data.schema.classes) != 2 or not data.schema.cost_matrix().any():
        return np.ones(len(data.schema.classes))
    stake = data.schema.cost_matrix().sum(axis=1)
    stake = np.maximum(stake, 1e-3 * stake.max())
    return stake / np.average(stake, weights=data.class_weights()) if np.ptp(stake) else np.ones(2)


def disorder(totals: Floats) -> Floats:
    """The entropy in bits, times the weight, of each line of class weights."""
    shares = np.divide(
        totals, totals.sum(axis=1, keepdims=True), out=np.ones_like(totals), where=totals > 1e-9
    )
    return -(totals * np.log2(shares)).sum(axis=1)


def information_gains(
    parent: Ints, column: Codes, totals: Floats, n_inputs: int
) -> tuple[Floats, dict[str, Floats]]:
    """A tree's ``merit`` and ``statistics``. ``column`` has the input of each inner node."""
    gains, inner = removed(parent, disorder(totals)), np.unique(parent[1:])
    merit = np.bincount(column, gains[inner], n_inputs).astype(np.float64)
    return merit, {"gain": gains / totals.sum(axis=1)}
