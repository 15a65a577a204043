"""What C4.5 and C5.0 share: scoring splits by gain ratio, and the steps from a table to a finished tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.data.bins import midpoints
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.form import decide
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import SHARE, STOP
from glassmine.learners.coding import mean_weight
from glassmine.learners.method import MinLeaf, MinSplit
from glassmine.learners.trees import forest_kernels
from glassmine.learners.trees import gain_ratio_kernels as kernels
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import CRITERIA, Candidates, Frontier, Search
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.ledger import Ledger
from glassmine.learners.trees.settings import Limits, TreeSettings
from glassmine.learners.trees.stock import Stock

MANY_LEVELS = 0.3  # per row: an input with more gains by its many branches alone
WIDE = 101  # branches, too many for a rule each
SIDE_SHARE = 0.1  # of the mean class: the least on either side of a numeric cut

BranchLeaf = Annotated[MinLeaf, Meta(description="Fewest rows in at least two branches of a split.")]


class QuinlanSettings(TreeSettings, frozen=True, kw_only=True):
    min_split: MinSplit = 2
    min_leaf: BranchLeaf = 2
    confidence: Annotated[
        float, Meta(gt=0, lt=1, description="Confidence level of pruning. A lower one prunes more.")
    ] = 0.25


@dataclass(frozen=True)
class GainRatioSplitter:
    """A subclass picks among the scored splits. A row that lacks the input is shared among the branches."""

    limits: Limits
    search: Search
    min_split: float
    purity: float  # a node with this share in one class is a leaf
    by_range: Flags  # the inputs whose cuts are charged no more than their range over the gap
    grouped: Flags  # those whose levels are grouped
    unusable: Flags

    def splittable(self, nodes: Frontier) -> Flags:
        totals = nodes.totals * self.search.class_weight
        weight = totals.sum(axis=1)
        mixed = totals.max(axis=1) < self.purity * weight
        return mixed & (weight >= self.min_split - kernels.SLACK) & (nodes.depth < self.limits.deepest)

    def weights(self, nodes: Frontier) -> Floats:
        return (nodes.totals * self.search.class_weight).sum(axis=1)

    def candidates(self, frontier: Frontier) -> tuple[Candidates, Floats]:
        """Each input's best split, and [(gain, split information, branches), node, input]; 0 for no split."""
        inputs, search = frontier.inputs, self.search
        found, weight = frontier.search(search), self.weights(frontier)
        scores = np.zeros((3, *found.gain.shape))
        kernels.score_cuts(found[:-1], weight, self.by_range, scores)
        if inputs.n_ordered < len(inputs.binned):
            tables = frontier.tables(search.class_weight, inputs.n_ordered)
            bits = _lg_stirling(int((np.diff(inputs.first_slot) * self.grouped).max()))
            kernels.score_levels(
                inputs, tables, weight, search.min_leaf, self.grouped, bits, scores, found.ways
            )
        scores[:, self.limits.barred(frontier) | self.unusable] = 0
        return found, scores

    def pick(self, frontier: Frontier, scores: Floats) -> Ints:
        """The input that each node splits on, or -1."""
        raise NotImplementedError

    def choose(self, frontier: Frontier) -> Choice:
        found, scores = self.candidates(frontier)
        return self.applied(frontier, found, scores, self.pick(frontier, scores))

    def applied(self, frontier: Frontier, found: Candidates, scores: Floats, chosen: Ints) -> Choice:
        """The scored splits on the inputs ``chosen[node]``; -1 makes a leaf."""
        split, grouped = chosen >= 0, self.grouped[chosen]
        branches = scores[kernels.BRANCHES, np.arange(len(frontier)), chosen]
        # Groups of levels get a last, empty branch for the levels that are absent. Pruning may fill it.
        arity = (branches + grouped).astype(np.int64) * split
        unlisted = np.where(grouped & split, branches, STOP).astype(np.int32)
        missing = np.where(split, SHARE, STOP).astype(np.int32)
        return Choice(frontier.splits(found, chosen.reshape(-1, 1), missing, unlisted), arity, {})

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)


def size_limits(data: TrainingSet, settings: QuinlanSettings, class_weight: Floats) -> tuple[Search, float]:
    """The search for cuts, and the weight that a node needs to be split."""
    lightest, numeric = float(class_weight.min()), np.array([not f.categorical for f in data.schema.inputs])
    least, shares = settings.min_leaf * lightest, numeric * SIDE_SHARE / len(class_weight)
    search = Search(CRITERIA["entropy"], class_weight, least, False, shares, False)
    return search, max(2 * least, settings.min_split * lightest)


def nominal_levels(data: TrainingSet) -> Ints:
    """How many levels each input has, or 0 if it is ordered."""
    return np.array([len(field.levels) * (field.kind == "nominal") for field in data.schema.inputs])


@lru_cache(maxsize=8)
def _lg_stirling(most: int) -> Floats:
    """[v, r]: the bits needed to name one of the ways of putting v levels into r groups."""
    width = min(most, kernels.MOST_GROUPS) + 1
    table, lg_r = np.full((most + 1, width), -np.inf), np.log2(np.arange(1, width))
    table[0, 0] = 0
    for v in range(1, most + 1):
        table[v, 1:] = np.logaddexp2(lg_r + table[v - 1, 1:], table[v - 1, :-1])
    return table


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
        values, counts = totals / totals.sum(axis=1, keepdims=True), totals * self.unit
        tree = Tree(schema, parent, splits, counts, values, merit, statistics, False, smoothing, remark)
        cuts = np.flatnonzero(tree.cuts())
        column = splits.column[np.searchsorted(splits.first_key, cuts, side="right") - 1]
        for i in np.unique(column).tolist():
            values, own = self._values(i), cuts[column == i]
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
    before, inner = disorder(totals), np.bincount(parent[1:], minlength=len(parent)) > 0
    removed = np.maximum(before - np.bincount(parent[1:], before[1:], len(parent)), 0) * inner
    merit = np.bincount(column, removed[inner], n_inputs).astype(np.float64)
    return merit, {"gain": removed / totals.sum(axis=1)}
