"""Growing and pruning one tree as C5.0, release 2.07, does: alone, for rules, or as a trial of boosting.

Departures: arithmetic is in double precision; a cost below 1 is used as given; counts are reported in the
user's own weights; and an input with over a hundred levels at a node has them pooled before they are grouped.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.learners.trees import gain_ratio_kernels as kernels
from glassmine.learners.trees import pessimistic
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.grower import Grower
from glassmine.learners.trees.growth import grow
from glassmine.learners.trees.quinlan import (
    MANY_LEVELS,
    WIDE,
    GainRatioSplitter,
    QuinlanSettings,
    nominal_levels,
    size_limits,
)
from glassmine.learners.trees.settings import Limits

PURE = 0.999


class C50Settings(QuinlanSettings, frozen=True, kw_only=True):
    subsets: Annotated[bool, Meta(description="Whether a branch may hold several levels of an input.")] = True
    global_pruning: Annotated[bool, Meta(description="Whether to prune the tree as a whole once more.")] = (
        True
    )
    winnow: Annotated[
        bool, Meta(description="Whether to drop first the inputs that a trial tree can spare.")
    ] = False


@dataclass(frozen=True)
class C50Splitter(GainRatioSplitter):
    """A split must gain ``mean_part`` of the mean gain, plus ``naming_part`` of the bits that name an input."""

    mean_part: float
    naming_part: float
    leaves_per_case: float = np.inf  # that a node may have, in later trials of boosting

    @staticmethod
    def of(data: TrainingSet, settings: C50Settings, class_weight: Floats) -> C50Splitter:
        levels = nominal_levels(data)
        many = (levels > 0) & (levels + 1 >= MANY_LEVELS * data.n_rows) & (not settings.subsets)
        largeness = min(max((data.n_rows // len(class_weight) - 500) / 500, 0.0), 1.0)
        return C50Splitter(
            Limits(data, settings),
            *size_limits(data, settings, class_weight),
            purity=PURE,
            by_range=np.array([not field.categorical for field in data.schema.inputs]),
            grouped=(levels >= 3) & settings.subsets,
            unusable=many & ~many.all(),
            mean_part=1 - largeness,
            naming_part=0.9 * largeness,
        )

    def without(self, inputs: Flags) -> C50Splitter:
        return replace(self, unusable=self.unusable | inputs)

    def _most_leaves(self, weight: Floats) -> Floats:
        return np.rint(np.maximum(weight, kernels.SLACK) * self.leaves_per_case)

    def heavy_enough(self, weight: Floats) -> Flags:
        return super().heavy_enough(weight) & (self._most_leaves(weight) >= 2)

    def pick(self, frontier: Frontier, scores: Floats) -> Ints:
        chosen, weight = np.empty(len(frontier), np.int64), self.weights(frontier)
        scores[kernels.GAIN] *= scores[kernels.BRANCHES] <= self._most_leaves(weight)[:, None] + 1
        kernels.choose(scores, weight, self.mean_part, self.naming_part, chosen)
        return chosen


class C50Grower(Grower):
    """``dropped`` marks the inputs that winnowing has removed."""

    def __init__(self, data: TrainingSet, settings: C50Settings, dropped: Flags) -> None:
        super().__init__(data)
        self.settings, self.splitter = (
            settings,
            C50Splitter.of(data, settings, self.class_weight).without(dropped),
        )
        least = self.splitter.search.min_leaf
        self.estimator = pessimistic.Estimator.of_c50(settings.confidence, least, self.class_weight)

    def grown(self, splitter: C50Splitter, rows: Ints, weight: Floats) -> tuple[Forest, bool]:
        """An unpruned tree on these rows, and whether its root found any split."""
        forest = grow(self.root(rows, weight), splitter)
        grew = bool(forest.arity[0])
        pessimistic.collapse(forest, self.estimator, first=int(splitter.limits.forced))
        return forest, grew

    def pruned(
        self, forest: Forest, rows: Ints, weight: Floats, regrower: C50Splitter | None = None
    ) -> Forest:
        """The tree pruned on these rows, which need not be those that grew it."""
        forced = self.splitter.limits.forced
        forest = pessimistic.prune(
            forest, self.inputs, rows, weight, self.estimator, regrower, forced, self.ledger()
        )
        if self.settings.global_pruning and not self.data.schema.costs:
            pessimistic.prune_globally(forest, self.estimator, self.data.n_rows, forced)
        return forest

    def finished(self, forest: Forest, grew: bool, merge: bool) -> Tree:
        """``merge`` asks that leaves of one class be merged even where levels are not grouped."""
        self.merge_leaves(forest, self.splitter.grouped, 3 if merge or self.settings.subsets else WIDE)
        return self.tree(forest, self.splitter.limits, grew, smoothing=self.unit)

    def single_tree(self, merge: bool = True) -> Tree:
        rows = self.rows
        forest, grew = self.grown(self.splitter, rows, self.weight)
        return self.finished(self.pruned(forest, rows, self.weight, self.splitter), grew, merge)
