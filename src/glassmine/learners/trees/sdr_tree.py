"""A regression tree by the reduction of the standard deviation, as in Quinlan's M5 (1992), with constant leaves.

Departures: levels too rare for a leaf share a branch, a row that lacks the input is shared among the branches
as in C4.5, and the tree is pruned as CART's is.
"""

from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import SHARE, STOP
from glassmine.learners.method import Method
from glassmine.learners.trees import sdr_kernels
from glassmine.learners.trees.frontier import Candidates, Frontier
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.pruned import PrunedSettings, PrunedSplitter, fit_pruned
from glassmine.learners.trees.settings import branch_per_level
from glassmine.learners.trees.softening import Softened


class SdrSettings(PrunedSettings, frozen=True, kw_only=True):
    min_deviation: Annotated[
        float,
        Meta(ge=0, le=1, description="Share of the root's standard deviation that a node needs to be split."),
    ] = 0.05
    min_variation: Annotated[
        float,
        Meta(
            ge=0, description="Standard deviation, over the size of its mean, that a node needs to be split."
        ),
    ] = 0.0

    def branches(self, column: Column) -> int:
        return branch_per_level(column)


class SdrSplitter(PrunedSplitter[SdrSettings]):
    def splittable(self, nodes: Frontier) -> Flags:
        settings, (weight, mean, squares) = self.settings, nodes.totals.T
        least = np.maximum(
            settings.min_deviation * self.ground.deviation, settings.min_variation * np.abs(mean)
        )
        heavy = weight >= settings.min_split * self.ground.mean_weight * (1 - sdr_kernels.SLACK)
        return super().splittable(nodes) & heavy & (np.sqrt(squares / weight) >= least)

    def candidates(self, frontier: Frontier) -> Candidates:
        (found, numbers), least = Candidates.blank(frontier), self.settings.min_leaf * self.ground.mean_weight
        tables = np.empty((0, 0, 3)) if frontier.in_memory else frontier.tables(np.empty(0))
        inputs, cases = frontier.inputs, frontier.cases
        work = partial(sdr_kernels.search, inputs, cases, frontier.totals, tables, least, numbers, found.ways)
        frontier.by_inputs(work, len(inputs.binned))
        return found

    def choose(self, frontier: Frontier) -> Choice:
        found = self.candidates(frontier)
        primary, gain = self.strongest(frontier, found)
        missing = np.where(primary >= 0, SHARE, STOP).astype(np.int32)
        splits = frontier.splits(found, primary.reshape(-1, 1), missing, np.full_like(missing, STOP))
        arity = np.zeros(len(frontier), np.int64)
        np.maximum.at(arity, splits.key_nodes(), splits.branch + 1)
        return Choice(
            splits, arity, {"reduction": gain / frontier.totals[:, 0], "merit": gain, "larger side": 0 * gain}
        )


def fit(data: TrainingSet, settings: SdrSettings) -> Tree:
    return fit_pruned(data, settings, SdrSplitter)


METHOD = Method(
    name="sdr-tree",
    title="standard-deviation tree",
    summary="Regression with a branch for each level, split by the reduction of the standard deviation.",
    settings=SdrSettings,
    fit=Softened(fit),
    problems=("regression",),
)
