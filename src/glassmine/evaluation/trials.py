"""Fitting one contestant on every split. Everything it learns, it learns from the training part."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol, cast

import msgspec
import numpy as np

from glassmine.base.notices import note, silenced
from glassmine.base.pool import current_pool
from glassmine.base.threads import paced_map, parallel_map, threads
from glassmine.base.words import counted
from glassmine.data.column import MISSING, Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.schema import Schema
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.validation import Plan, Split
from glassmine.forms.form import Prediction, decide
from glassmine.learners.reuse import Shelf, reusing

BLANKED = 0.1  # the share of input cells hidden to measure robustness
SMALL_CELLS = 200_000  # a fit on fewer may be mostly Python
# From so many rows, a holdout of up to this share is not worth a second fit.
HUGE_ROWS, SLIVER = 5_000_000, 0.021


class Predictor(Protocol):
    def predict(self, data: Dataset) -> Prediction: ...


class Contestant(Protocol):
    def fit(self, data: TrainingSet) -> Predictor: ...


type Job = tuple[int, Contestant]  # with its position in an arena's `jobs`


@dataclass(frozen=True)
class Baseline:
    """Gives every row the same answer: the mean, or the class that costs least (with no costs, the commonest)."""

    answer: Prediction

    @classmethod
    def fit(cls, data: TrainingSet) -> Baseline:
        if data.schema.regression:
            total, weight = data.parts.total(
                lambda p: ((p.target.cells * p.row_weights()).sum(), p.row_weights().sum())
            )
            return cls(Prediction(np.array([total / weight])))
        shares = data.class_weights()[None, :] / data.class_weights().sum()
        return cls(Prediction(decide(shares, data.schema), shares))

    def predict(self, data: Dataset) -> Prediction:
        values, shares = self.answer
        return Prediction(
            values.repeat(data.n_rows), None if shares is None else shares.repeat(data.n_rows, 0)
        )


class Fold(NamedTuple):
    """One split's outcomes, as they are and with cells blanked, and the seconds that its fit took."""

    outcomes: Outcomes
    blanked: Outcomes
    seconds: float
    model: Predictor | None  # only where it may stand as the final one


@dataclass(frozen=True, eq=False)
class Trial:
    """``final`` is the contestant fitted on every training row, but for the holdout of a huge table."""

    folds: tuple[Fold, ...]
    final: Predictor


class Arena:
    """The data and its splits, shared by all contestants."""

    def __init__(self, data: TrainingSet, plan: Plan, random_state: int) -> None:
        self.whole, self.plan, self.random_state = data, plan, random_state
        self.jobs = (None, *plan.splits)
        self.data = replace(data, notices=())
        self._shelf: Shelf = {}
        # With one split, its test rows are all that need be kept and blanked.
        self.tested = plan.tested.subset(plan.splits[0].test) if len(plan.splits) == 1 else plan.tested
        self.blanked = _blank(self.tested, data.target.name, np.random.default_rng(random_state))
        # A test table may hold a class that training never saw; it counts as a mistake.
        self.schema: Schema = msgspec.structs.replace(data.schema, target=plan.tested[data.target.name].field)
        if data.in_memory:
            parallel_map(lambda column: column.ranking, data.inputs)  # sorted once, then renumbered per fold

    @cached_property
    def _untrained(self) -> int | None:
        """The rows that the one split does not train on, if they are too few to fit again for."""
        if self.plan.scheme != "test set":
            return None
        trained = self.plan.trained
        lost = self.whole.n_rows - (len(self.plan.splits[0].train) if trained is None else trained.n_rows)
        spare = SLIVER * self.whole.n_rows if self.whole.n_rows >= HUGE_ROWS else 0
        return lost if lost <= spare else None

    def _needed(self, contestants: Sequence[Contestant], done: Callable[[float], None]) -> list[Job]:
        jobs = list(enumerate(contestants))
        if self._untrained is None or contestants[0] is not contestants[1]:
            return jobs
        if self._untrained:
            note(
                f"The models are those that were tested. On so large a table they are not fitted again with the "
                f"{counted(self._untrained, 'held-out row')}."
            )
        done(1)
        return jobs[1:]

    def training(self, split: Split | None) -> TrainingSet:
        """A split's training part; for None, all the training rows."""
        if split is None:
            return self.whole
        return (
            self.data.take(split.train)
            if self.plan.trained is None
            else replace(self.plan.trained, notices=())
        )

    def start(self, contestants: Sequence[Contestant], done: Callable[[float], None]) -> Callable[[], Trial]:
        """``trial``, to be called later. A cluster that can hold the table on each worker begins at once."""
        if (pool := current_pool()) is None or not self.whole.in_memory:
            return partial(self.trial, contestants, done)
        started = pool.start(Arena._job, self, self._needed(contestants, done))

        def finish() -> Trial:
            try:
                return _trial([_told(result(), done) for result in started])
            finally:
                started.clear()

        return finish

    def trial(self, contestants: Sequence[Contestant], done: Callable[[float], None]) -> Trial:
        """``contestants`` has one for each of ``jobs``. ``done`` hears of each fit."""
        each = paced_map if self.whole.n_rows * len(self.whole.inputs) <= SMALL_CELLS else parallel_map
        with threads(None if self.whole.in_memory else 1):  # one fit over partitions keeps every worker busy
            return _trial(each(lambda job: _told(self._job(job), done), self._needed(contestants, done)))

    def _job(self, job: Job) -> Fold | Predictor:
        split, contestant = self.jobs[job[0]], job[1]
        train = self.training(split)
        with silenced(), reusing(self._shelf) as spared:
            if split is None:
                return contestant.fit(train)
            fold = self._fold(contestant, train, split)
        return fold._replace(seconds=fold.seconds + sum(spared))

    def _fold(self, contestant: Contestant, train: TrainingSet, split: Split) -> Fold:
        start, final = time.perf_counter(), self._untrained is not None
        model = fitted_on(contestant, replace(train, notices=self.whole.notices) if final else train)
        seconds = time.perf_counter() - start
        tests = (
            t if len(self.plan.splits) == 1 else t.subset(split.test) for t in (self.tested, self.blanked)
        )
        plain, blanked = (Outcomes.of(self.schema, t, model.predict(t), train.schema.classes) for t in tests)
        return Fold(plain, blanked, seconds, model if final else None)


def _told(result: Fold | Predictor, done: Callable[[float], None]) -> Fold | Predictor:
    done(1)
    return result


def _trial(results: Sequence[Fold | Predictor]) -> Trial:
    final = results[0].model if isinstance(results[0], Fold) else results[0]
    return Trial(tuple(fold for fold in results if isinstance(fold, Fold)), cast(Predictor, final))


def fitted_on(contestant: Contestant, part: TrainingSet) -> Predictor:
    """Fit on part of the rows. Where that holds a single class, there is nothing for a method to do."""
    return Baseline.fit(part) if part.target.constant else contestant.fit(part)


def _blank(data: Dataset, target: str, rng: np.random.Generator) -> Dataset:
    def holed(column: Column) -> Column:
        blank = MISSING if column.field.categorical else np.nan
        hidden = (rng.random(data.n_rows) < BLANKED) & (column.name != target)
        return Column(column.field, np.where(hidden, blank, column.cells))

    return data.with_each(holed)
