"""The single tree of Quinlan's C5.0, release 2.07.

Departures: arithmetic is in double precision; a cost below 1 is used as given; counts are reported in the
user's own weights; and an input with over a hundred levels at a node has them pooled before they are grouped.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.form import decide
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import SHARE, STOP
from glassmine.learners.method import Method, MinLeaf, MinSplit
from glassmine.learners.trees import forest_kernels, pessimistic
from glassmine.learners.trees import gain_ratio_kernels as kernels
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import CRITERIA, Frontier, Search
from glassmine.learners.trees.growth import Choice, grow
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.settings import Limits, TreeSettings

PURE = 0.999  # a node with this share in one class is a leaf
MANY_LEVELS = 0.3  # per row: without subsets, an input with more is not split on


class C50Settings(TreeSettings, frozen=True, kw_only=True):
    min_split: MinSplit = 2
    min_leaf: Annotated[MinLeaf, Meta(description="Fewest rows in at least two branches of a split.")] = 2
    confidence: Annotated[
        float, Meta(gt=0, lt=1, description="Confidence level of pruning. A lower one prunes more.")
    ] = 0.25
    subsets: Annotated[bool, Meta(description="Whether a branch may hold several levels of an input.")] = True
    global_pruning: Annotated[bool, Meta(description="Whether to prune the tree as a whole once more.")] = (
        True
    )


@dataclass(frozen=True)
class C50Splitter:
    """Splits by gain ratio. A row that lacks the input is shared among the branches."""

    limits: Limits
    search: Search
    min_split: float
    numeric: Flags
    grouped: Flags  # the inputs whose levels are grouped
    unusable: Flags
    largeness: float
    lg_stirling: Floats

    @staticmethod
    def of(data: TrainingSet, settings: C50Settings, class_weight: Floats) -> "C50Splitter":
        fields, n_classes = data.schema.inputs, len(class_weight)
        numeric = np.array([not field.categorical for field in fields])
        levels = np.array([len(field.levels) * (field.kind == "nominal") for field in fields])
        grouped = (levels >= 3) & settings.subsets
        many = (levels > 0) & (levels + 1 >= MANY_LEVELS * data.n_rows) & (not settings.subsets)
        lightest = float(class_weight.min())
        least = settings.min_leaf * lightest
        return C50Splitter(
            limits=Limits(data, settings),
            search=Search(CRITERIA["entropy"], class_weight, least, False, numeric * 0.1 / n_classes, False),
            min_split=max(2 * least, settings.min_split * lightest),
            numeric=numeric,
            grouped=grouped,
            unusable=many & ~many.all(),
            largeness=min(max((data.n_rows // n_classes - 500) / 500, 0.0), 1.0),
            lg_stirling=_lg_stirling(int((levels * grouped).max())),
        )

    def splittable(self, nodes: Frontier) -> Flags:
        totals = nodes.totals * self.search.class_weight
        weight = totals.sum(axis=1)
        mixed = totals.max(axis=1) < PURE * weight
        return mixed & (weight >= self.min_split - kernels.SLACK) & (nodes.depth < self.limits.deepest)

    def choose(self, frontier: Frontier) -> Choice:
        inputs, search, nodes = frontier.inputs, self.search, np.arange(len(frontier))
        found, weight = frontier.search(search), (frontier.totals * search.class_weight).sum(axis=1)
        scores = np.zeros((3, *found.gain.shape))
        kernels.score_cuts(found[:-1], weight, self.numeric, scores)
        if inputs.n_ordered < len(inputs.binned):
            tables = frontier.tables(search.class_weight, inputs.n_ordered)
            kernels.score_levels(
                inputs, tables, weight, search.min_leaf, self.grouped, self.lg_stirling, scores, found.ways
            )
        scores[kernels.GAIN, self.limits.barred(frontier) | self.unusable] = 0
        chosen = np.empty(len(frontier), np.int64)
        kernels.choose(scores, weight, self.largeness, chosen)

        split, grouped = chosen >= 0, self.grouped[chosen]
        branches = scores[kernels.BRANCHES, nodes, chosen]
        # Groups of levels get a last, empty branch for the levels that are absent. Pruning may fill it.
        arity = (branches + grouped).astype(np.int64) * split
        unlisted = np.where(grouped & split, branches, STOP).astype(np.int32)
        splits = frontier.splits(
            found, chosen.reshape(-1, 1), np.where(split, SHARE, STOP).astype(np.int32), unlisted
        )
        return Choice(splits, arity, {})

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)


@lru_cache(maxsize=8)
def _lg_stirling(most: int) -> Floats:
    """[v, r]: the bits needed to name one of the ways of putting v levels into r groups."""
    width = min(most, kernels.MOST_GROUPS) + 1
    table, lg_r = np.full((most + 1, width), -np.inf), np.log2(np.arange(1, width))
    table[0, 0] = 0
    for v in range(1, most + 1):
        table[v, 1:] = np.logaddexp2(lg_r + table[v - 1, 1:], table[v - 1, :-1])
    return table


def fit(data: TrainingSet, settings: C50Settings) -> Tree:
    inputs, unit = Inputs.of(data), float(data.row_weights().mean())
    weight, class_weight = data.row_weights() / unit, _class_weights(data)
    splitter = C50Splitter.of(data, settings, class_weight)
    limits = splitter.limits
    estimator = pessimistic.Estimator.of(settings.confidence, splitter.search.min_leaf, class_weight)

    forest = grow(Frontier.of(inputs, np.array([data.n_rows]), np.arange(data.n_rows), weight), splitter)
    grew = bool(forest.arity[0])
    pessimistic.collapse(forest, estimator, first=int(limits.forced))
    forest = pessimistic.prune(forest, inputs, weight, estimator, splitter, limits.forced)
    if settings.global_pruning and not data.schema.costs:
        pessimistic.prune_globally(forest, estimator, data.n_rows, limits.forced)
    _merge_leaves(forest, data, splitter)
    why = "pruning expects no split to save errors on new data"
    if not data.schema.costs:
        why += ". If a rare class matters more than its numbers say, set `costs`"
    risk, filled = (forest.totals @ data.schema.cost_matrix()).min(axis=1), forest.totals.sum(axis=1)
    remark = limits.finish(forest, risk, filled, grew, why)

    parent, splits, totals, _ = forest.finished(filled)
    values = totals / totals.sum(axis=1, keepdims=True)
    information = _information(parent, totals) * (splits.n_tests > 0)
    merit = np.bincount(splits.column, information[splits.n_tests > 0], len(data.inputs)).astype(np.float64)
    statistics = {"gain": information / totals.sum(axis=1)}
    tree = Tree(
        data.schema, parent, splits, totals * unit, values, merit, statistics, smoothing=unit, remark=remark
    )
    _snap_cuts(tree, inputs)
    return tree


def _class_weights(data: TrainingSet) -> Floats:
    """With two classes, a row weighs what mistaking it costs, relative to the average row."""
    if len(data.schema.classes) != 2 or not data.schema.cost_matrix().any():
        return np.ones(len(data.schema.classes))
    stake = data.schema.cost_matrix().sum(axis=1)
    stake = np.maximum(stake, 1e-3 * stake.max())
    return stake / np.average(stake, weights=data.class_weights()) if np.ptp(stake) else np.ones(2)


def _merge_leaves(forest: Forest, data: TrainingSet, splitter: C50Splitter) -> None:
    """Under a split of three levels or more, make one leaf of those that predict the same class."""
    nodes, parent = forest.preorder()
    totals, splits = forest.totals, forest.splits
    filled = totals.sum(axis=1) > 0
    own = totals[np.where(filled[nodes], nodes, nodes[parent])]  # an empty leaf predicts as its parent does
    label = np.empty(len(totals), np.int64)
    label[nodes] = decide(own / own.sum(axis=1, keepdims=True), data.schema)
    forest_kernels.merge_leaves(forest.links, splits.arrays, nodes, totals, filled, label, splitter.grouped)


def _information(parent: Ints, totals: Floats) -> Floats:
    """The entropy, times weight, that each node's split removes."""
    shares = totals / totals.sum(axis=1, keepdims=True)
    disorder = -(totals * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    return np.maximum(disorder - np.bincount(parent[1:], disorder[1:], len(parent)), 0)


def _snap_cuts(tree: Tree, inputs: Inputs) -> None:
    """Lower each cut to a value that occurs in training, which moves no training row."""
    splits, cuts = tree.splits, np.flatnonzero(tree.cuts())
    column = splits.column[np.searchsorted(splits.first_key, cuts, side="right") - 1]
    for i in np.unique(column):
        values, own = inputs.values(i), cuts[column == i]
        splits.key[own] = values[np.searchsorted(values, splits.key[own], side="right") - 1]


METHOD = Method(
    name="c50",
    title="C5.0 tree",
    summary="Multiway splits by gain ratio, with grouped levels and pessimistic pruning.",
    settings=C50Settings,
    fit=fit,
)
