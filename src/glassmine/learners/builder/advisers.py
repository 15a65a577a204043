"""Each method's own splitter, asked for all of a node's competing splits rather than for the winner alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.data.dataset import TrainingSet, case_weight
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import STOP, UNDECIDED, Splits
from glassmine.learners.builder.directives import Directive, Missing, described
from glassmine.learners.method import Method
from glassmine.learners.registry import find_method
from glassmine.learners.trees import gain_ratio_kernels as ratio
from glassmine.learners.trees.binned import binned_inputs, splits_of
from glassmine.learners.trees.c50_growth import C50Grower, C50Settings, C50Splitter
from glassmine.learners.trees.c50_winnowing import winnowed
from glassmine.learners.trees.cart import CartSplitter
from glassmine.learners.trees.chaid import ChaidSettings, chaid_splitter
from glassmine.learners.trees.chaid_splits import ChaidSplitter
from glassmine.learners.trees.complexity import EQUAL
from glassmine.learners.trees.frontier import Candidates, Frontier
from glassmine.learners.trees.growth import Splitter, settle_cuts
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.pruned import BinarySettings, Ground, informative_rows
from glassmine.learners.trees.quest import QuestSettings, QuestSplitter, level_scores


class Survey(NamedTuple):
    """One node's candidates. ``order`` lists the inputs that have one; the method would take ``best``, or -1."""

    order: list[int]
    best: int
    strength: Floats  # by input, from 0 to 1
    statistics: dict[str, Floats]
    split_on: Callable[[int], Splits]

    def shown(self, column: int) -> dict[str, float]:
        return {name: float(cells[column]) for name, cells in self.statistics.items()}


class Adviser:
    """A method set up on a training set. Cases are the ``rows``, with their weights in ``unit``s."""

    splitter: Splitter
    missing: Missing  # where the method sends a row with no value
    strict, smoothing, surrogates = False, 0.0, 5  # as in a Tree, and the most surrogates

    def __init__(self, data: TrainingSet, inputs: Inputs, unit: float) -> None:
        self.data, self.inputs, self.unit = data, inputs, unit
        self.rows: Ints = np.arange(data.n_rows)
        self.tilt: Floats = np.ones(len(data.schema.classes))

    def laid_out(self, here: Frontier) -> Frontier:
        """A node as the splitter wants it."""
        return here

    def survey(self, here: Frontier) -> Survey:
        raise NotImplementedError

    def directive(self, splits: Splits) -> tuple[Directive, list[int]]:
        """One of the splitter's splits as ``described`` gives it, with the cuts of the finished tree."""
        column = int(splits.column[0])
        if not self.inputs.nominal[column]:
            key = splits.key.copy()
            key[: splits.first_key[1] - 1] = self._real(column, key[: splits.first_key[1] - 1])
            splits = msgspec.structs.replace(splits, key=key)
        split, order = described(splits, 0, self.data.schema.inputs, self.strict)
        return msgspec.structs.replace(
            split, missing="surrogates"
        ) if self.missing == "surrogates" else split, order

    def _real(self, column: int, cuts: Floats) -> Floats:
        return cuts

    def _ranked(
        self,
        here: Frontier,
        merit: Floats,
        viable: Flags,
        best: int,
        statistics: dict[str, Floats],
        split_on: Callable[[int], Splits],
    ) -> Survey:
        """The method's choice first, then the others by falling ``merit``."""
        order = [i for i in np.argsort(-merit, kind="stable").tolist() if viable[i] and i != best]
        strength = np.where(viable, np.maximum(merit, 0), 0)
        advised = best if self.splitter.splittable(here)[0] else -1
        shown = {name: cells[0] for name, cells in statistics.items()}
        return Survey(
            [best] * (best >= 0) + order, advised, strength / (strength.max() or 1), shown, split_on
        )

    def _settled(self, splits: Splits) -> Splits:
        settle_cuts(splits, self.inputs.nominal, self.splitter)
        return splits


class _Binary(Adviser):
    """What CART and QUEST share."""

    missing = "surrogates"

    def __init__(self, data: TrainingSet, settings: BinarySettings) -> None:
        super().__init__(data, Inputs.of(data), 1.0)
        self.rows, self.surrogates = informative_rows(data), settings.surrogates
        ground = Ground.of(data, settings, self.rows)
        root = Frontier.of(self.inputs, np.array([len(self.rows)]), self.rows, data.row_weights()[self.rows])
        risk, self.tilt = ground.loss.risk(root.totals), ground.tilt
        self._basis = ground, settings.cp * risk + EQUAL * risk, np.array([-1])

    def _splits(self, here: Frontier, found: Candidates) -> Callable[[int], Splits]:
        stop, undecided = np.array([STOP], np.int32), np.array([UNDECIDED], np.int32)
        return lambda column: self._settled(here.splits(found, np.array([[column]]), stop, undecided))


class _Cart(_Binary):
    splitter: CartSplitter
    strict = True

    def __init__(self, data: TrainingSet, settings: Any) -> None:
        super().__init__(data, settings)
        self.splitter = CartSplitter(settings, *self._basis)

    def survey(self, here: Frontier) -> Survey:
        found = self.splitter.candidates(here)
        best, gain = int(self.splitter.strongest(here, found)[0][0]), found.gain
        return self._ranked(
            here, gain[0], gain[0] > 0, best, {"improvement": gain}, self._splits(here, found)
        )


class _Quest(_Binary):
    splitter: QuestSplitter

    def __init__(self, data: TrainingSet, settings: QuestSettings) -> None:
        super().__init__(data, settings)
        scores = level_scores(data) if settings.score_levels == "once" else {}
        self.splitter = QuestSplitter(settings, *self._basis, scores=scores)

    def survey(self, here: Frontier) -> Survey:
        tests, found = self.splitter.tests(here), self.splitter.candidates(here)
        (order, usable), shown = self.splitter.order(here, tests), self.splitter.shown(here, tests)
        viable, tried = (
            found.gain[0] > 0,
            order[0, : None if self.splitter.settings.sizes_first else 1].tolist(),
        )
        best = next((i for i in tried if usable[0, i] and viable[i]), -1)
        return self._ranked(
            here, _evidence(shown["log adjusted p"][0]), viable, best, shown, self._splits(here, found)
        )


class _Chaid(Adviser):
    splitter: ChaidSplitter
    missing = "apart"

    def __init__(self, data: TrainingSet, settings: ChaidSettings) -> None:
        super().__init__(data, Inputs.of(data), case_weight(data.row_weights().mean()))
        self.splitter = chaid_splitter(data, settings)
        self._binned, self._cuts = binned_inputs(data, settings.bins, settings.binning)

    def laid_out(self, here: Frontier) -> Frontier:
        return replace(here, inputs=self._binned)

    def survey(self, here: Frontier) -> Survey:
        found = self.splitter.candidates(self.laid_out(here))
        return self._ranked(
            here,
            _evidence(found.log_p[0]),
            found.groups[0] > 1,
            int(self.splitter.pick(here, found)[0]),
            self.splitter.shown(found),
            lambda column: splits_of(self._binned, found.ways, np.array([column])),
        )

    def _real(self, column: int, cuts: Floats) -> Floats:
        return self._cuts[column][cuts.astype(np.int64)] if column in self._cuts else cuts


class _C50(Adviser):
    splitter: C50Splitter
    missing = "share"

    def __init__(self, data: TrainingSet, settings: C50Settings) -> None:
        grower = C50Grower(data, settings, winnowed(data, settings))
        super().__init__(data, grower.inputs, grower.unit)
        self.splitter, self.smoothing = grower.splitter, grower.unit

    def survey(self, here: Frontier) -> Survey:
        found, scores = self.splitter.candidates(here)
        best, gain = int(self.splitter.pick(here, scores)[0]), scores[ratio.GAIN]
        viable = gain >= ratio.LEAST_GAIN
        merit = np.divide(gain, scores[ratio.INFORMATION], out=np.zeros_like(gain), where=viable)

        def split_on(column: int) -> Splits:
            splits, arity, *_ = self.splitter.applied(here, found, scores, np.array([column]))
            if not self.inputs.nominal[column]:
                return self._settled(splits)
            return without_empty(splits, here.divide(splits, arity, None).children.totals)

        return self._ranked(here, merit[0], viable[0], best, {"gain ratio": merit, "gain": gain}, split_on)

    def _real(self, column: int, cuts: Floats) -> Floats:
        values = self.data.inputs[column].ranking.distinct
        return values[np.searchsorted(values, cuts, side="right") - 1]


def without_empty(splits: Splits, totals: Floats) -> Splits:
    """One node's split, given its children's ``totals``. A level whose branch is empty stops at the node."""
    empty = np.flatnonzero(~totals.any(axis=1))
    branch, unlisted = (
        np.where(np.isin(ways, empty), STOP, ways) for ways in (splits.branch, splits.unlisted)
    )
    return msgspec.structs.replace(splits, branch=branch, unlisted=unlisted)


def _evidence(log_p: Floats) -> Floats:
    """Rises as a p-value falls, and is finite."""
    return np.minimum(-log_p, 1e300)


_ADVISERS: dict[str, Callable[[TrainingSet, Any], Adviser]] = {
    "cart": _Cart,
    "chaid": _Chaid,
    "exhaustive-chaid": _Chaid,
    "quest": _Quest,
    "c50": _C50,
}


def advising_method(name: str) -> Method[Any]:
    if name not in _ADVISERS:
        raise unknown("method for building by hand called", name, _ADVISERS)
    return find_method(name)


def nearest_adviser(method: str, tree: Tree) -> str:
    """The method that made a tree or, if it cannot advise, one whose cuts mean the same."""
    if method in _ADVISERS:
        return method
    return "cart" if tree.strict else "chaid" if tree.schema.regression else "c50"


def adviser_for(method: Method[Any], data: TrainingSet, settings: Any) -> Adviser:
    for name in ("softness", "soft_thresholds"):
        if getattr(settings, name, False):
            raise GlassmineError(f"A tree that is built by hand has hard cuts. Leave out `{name}`.")
    return _ADVISERS[method.name](data, settings)
