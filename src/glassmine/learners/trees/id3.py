"""Quinlan's ID3 (1986): a branch for each value of the input that gains most information, and no pruning.

Departures: numbers are put into bins first, and a missing cell is one more value.
"""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Flags, Floats
from glassmine.data.bins import midpoints
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import STOP, UNDECIDED
from glassmine.learners.coding import mean_weight
from glassmine.learners.method import Method, MinSplit
from glassmine.learners.trees import id3_kernels as kernels
from glassmine.learners.trees.binned import Bins, binned_stock, splits_of, with_real_cuts
from glassmine.learners.trees.forest import counts_and_values
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.grower import disorder, information_gains
from glassmine.learners.trees.growth import Choice, grow
from glassmine.learners.trees.quinlan import BranchLeaf
from glassmine.learners.trees.settings import Limits, TreeSettings
from glassmine.learners.trees.softening import SoftCuts, Softened


class Id3Settings(TreeSettings, frozen=True, kw_only=True):
    min_split: MinSplit = 2
    min_leaf: BranchLeaf = 1
    bins: Bins = 5
    softness: SoftCuts = 0.0

    def branches(self, column: Column) -> int:
        return (len(column.field.levels) or 2) + bool(column.n_missing)


@dataclass(frozen=True)
class Id3Splitter:
    """All inputs must be binned, and weights must average 1. A limit that one row would meet is no limit."""

    limits: Limits
    min_split: int
    min_leaf: int

    def splittable(self, nodes: Frontier) -> Flags:
        heavy = nodes.totals.sum(axis=1) >= self.min_split * (self.min_split > 2) - kernels.SLACK
        return heavy & (np.count_nonzero(nodes.totals, axis=1) > 1) & (nodes.depth < self.limits.deepest)

    def choose(self, frontier: Frontier) -> Choice:
        inputs, tables = frontier.inputs, frontier.tables(np.ones(frontier.inputs.n_classes))
        least, barred = float(self.min_leaf * (self.min_leaf > 1)), self.limits.barred(frontier)
        ways, (chosen, arity) = (
            np.full(tables.shape[:2], UNDECIDED, np.int32),
            np.zeros((2, len(frontier)), np.int64),
        )
        kernels.choose(
            tables, frontier.totals, inputs.first_bin, inputs.place, barred, least, chosen, arity, ways
        )
        splits = splits_of(inputs, ways, chosen)
        return Choice(replace(splits, unlisted=np.full_like(splits.unlisted, STOP)), arity, {})

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)


def fit(data: TrainingSet, settings: Id3Settings) -> Tree:
    unit, limits = mean_weight(data), Limits(data, settings)
    most = (settings.max_rules or math.inf) - any(column.n_missing for column in data.inputs)
    bins = int(max(2, min(settings.bins, most)))
    stock, cuts = binned_stock(data, bins, "nearest", unit)
    forest = grow(stock.roots(), Id3Splitter(limits, settings.min_split, settings.min_leaf))
    risk = filled = forest.totals.sum(axis=1)
    if settings.max_rules is not None:  # among trees of equal cost, the one that tells most
        risk = (forest.totals @ data.schema.cost_matrix()).min(axis=1) + 1e-6 * disorder(forest.totals)
    remark = limits.finish(forest, risk, filled, bool(forest.arity[0]), "")
    parent, splits, totals, _ = forest.finished(filled)
    merit, statistics = information_gains(parent, splits.column, totals, len(data.inputs))
    counts, values = counts_and_values(totals, regression=False)
    return with_real_cuts(
        Tree(data.schema, parent, splits, counts * unit, values, merit, statistics, remark=remark), cuts
    )


METHOD = Method(
    name="id3",
    title="ID3 tree",
    summary="The textbook tree: a branch for each value, chosen by information gain, and never pruned.",
    settings=Id3Settings,
    fit=Softened(fit),
)
