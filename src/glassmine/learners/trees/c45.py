"""Quinlan's C4.5, release 8 (1993, 1996), with the conventions of Weka's J48.

Departures: values that lie close are tied only in short runs, so that tiny or dense ones can be cut; ordered
levels are cut like numbers; an empty branch is left out; and with two classes, costs weigh the rows as in C5.0.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.data.column import MISSING, Column, Ranking
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.learners.method import Method
from glassmine.learners.trees import pessimistic
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.grower import Grower
from glassmine.learners.trees.growth import grow
from glassmine.learners.trees.quinlan import (
    MANY_LEVELS,
    GainRatioSplitter,
    QuinlanSettings,
    nominal_levels,
    size_limits,
)
from glassmine.learners.trees.settings import Limits, branch_per_level
from glassmine.learners.trees.softening import SoftCuts, Softened

BELOW_MEAN = 1e-3  # how far a split's gain may fall short of the mean
TIE = 1e-6
GAP = 1e-5  # no cut goes between values this close
LONGEST_TIE = 3  # distinct values


class C45Settings(QuinlanSettings, frozen=True, kw_only=True):
    prune: Annotated[bool, Meta(description="Whether to prune by estimated errors.")] = True
    raising: Annotated[
        bool, Meta(description="Whether pruning may put a node's heaviest branch in its place.")
    ] = True


class C45TreeSettings(C45Settings, frozen=True, kw_only=True):
    softness: SoftCuts = 0.0

    def branches(self, column: Column) -> int:
        return branch_per_level(column)


@dataclass(frozen=True)
class C45Splitter(GainRatioSplitter):
    """The best gain ratio among the splits of at least the mean gain."""

    averaged: Flags  # the inputs that count towards that mean

    @staticmethod
    def of(data: TrainingSet, settings: C45Settings, class_weight: Floats) -> C45Splitter:
        many, none = nominal_levels(data) >= MANY_LEVELS * data.n_rows, np.zeros(len(data.inputs), np.bool_)
        return C45Splitter(
            Limits(data, settings),
            *size_limits(data, settings, class_weight),
            purity=1 - 1e-9,
            by_range=none,
            grouped=none,
            unusable=none,
            averaged=~many | many.all(),
        )

    def pick(self, frontier: Frontier, scores: Floats) -> Ints:
        gain, information, branches = scores
        valid = (branches > 0) & (frontier.inputs.nominal | (gain > TIE))
        counted = valid & (self.averaged | (self.limits.forced & (frontier.depth == 0))[:, None])
        n = counted.sum(axis=1, keepdims=True)
        enough = (n > 0) & (
            gain >= (gain * counted).sum(axis=1, keepdims=True) / np.maximum(n, 1) - BELOW_MEAN
        )
        ratio = np.divide(gain, information, out=np.zeros_like(gain), where=valid & enough)
        best = ratio.max(axis=1)
        return np.where(best > TIE, np.argmax(ratio >= best[:, None] - TIE, axis=1), -1)


def fit(data: TrainingSet, settings: C45Settings, merged_from: int | None = None) -> Tree:
    """Leaves of one class are merged under splits of ``merged_from`` branches or more."""
    grower = Grower(data, _tied)
    rows = grower.rows
    splitter = C45Splitter.of(data, settings, grower.class_weight)
    estimator = pessimistic.Estimator.of_c45(settings.confidence, settings.raising, grower.class_weight)
    forest, forced = grow(grower.root(rows, grower.weight), splitter), splitter.limits.forced
    grew = bool(forest.arity[0])
    pessimistic.collapse(forest, estimator, first=int(forced))
    if settings.prune:
        forest = pessimistic.prune(
            forest, grower.inputs, rows, grower.weight, estimator, None, forced, grower.ledger()
        )
    if merged_from is not None:
        grower.merge_leaves(forest, splitter.grouped, merged_from)
    return grower.tree(forest, splitter.limits, grew)


def _tied(column: Column) -> Column:
    """The column with each short run of close values raised to its last.

    A run must be narrower than the gap below it, so that a cut halfway to it leaves all of it on one side.
    """
    codes, distinct = column.ranking
    apart = distinct[:-1] + GAP < distinct[1:]
    if apart.all():
        return column
    close = np.flatnonzero(~apart)  # each of these values is close to the next
    breaks = np.flatnonzero(np.diff(close) > 1)
    first, last = close[np.append(0, breaks + 1)], close[np.append(breaks, -1)] + 1
    before = distinct[np.maximum(first - 1, 0)]
    short = (last - first < LONGEST_TIE) & (before / 2 + distinct[last] / 2 < distinct[first])
    kept = np.ones(len(distinct), np.bool_)
    kept[close] = ~np.repeat(short, last - first)
    place = np.append(np.cumsum(kept) - kept, MISSING).astype(np.int32)
    return Column.ranked(column.field, Ranking(place.take(codes), distinct[kept]))


METHOD = Method(
    name="c45",
    title="C4.5 tree",
    summary="A branch for each level, chosen by gain ratio, with pessimistic pruning and subtree raising.",
    settings=C45TreeSettings,
    fit=Softened(fit),
)
