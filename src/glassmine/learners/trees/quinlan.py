"""What C4.5 and C5.0 share: their settings, and scoring splits by gain ratio."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree_splits import SHARE, STOP
from glassmine.learners.method import MinLeaf, MinSplit
from glassmine.learners.trees import gain_ratio_kernels as kernels
from glassmine.learners.trees.frontier import CRITERIA, Candidates, Frontier, Search
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.settings import Limits, TreeSettings
from glassmine.learners.trees.stirling import log_stirling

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
        weight, heaviest = kernels.weigh(nodes.totals, self.search.class_weight)
        return (
            (heaviest < self.purity * weight)
            & self.heavy_enough(weight)
            & (nodes.depth < self.limits.deepest)
        )

    def heavy_enough(self, weight: Floats) -> Flags:
        return weight >= self.min_split - kernels.SLACK

    def weights(self, nodes: Frontier) -> Floats:
        return kernels.weigh(nodes.totals, self.search.class_weight)[0]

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
        if self.limits.barring or self.unusable.any():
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
    return log_stirling(most, min(most, kernels.MOST_GROUPS)) / np.log(2)
