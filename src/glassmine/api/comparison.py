"""Comparing methods."""

import time as clock
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from glassmine.api.calls import running, task
from glassmine.api.model import Model
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import joined, quoted
from glassmine.data.dataset import TrainingSet
from glassmine.data.options import Reading, option_names, pop_group
from glassmine.data.partitioned import NeedsRows
from glassmine.data.prepare.population import Task
from glassmine.data.read import Source
from glassmine.data.roles import weights_field
from glassmine.data.schema import Field
from glassmine.evaluation.comparison import Contest, run_contest
from glassmine.evaluation.labelled import labelled
from glassmine.evaluation.reduction import Reduction, reduce_inputs
from glassmine.evaluation.trials import Arena, Contestant
from glassmine.evaluation.validation import Validation, make_plan, settled
from glassmine.learners.method import Seed, converted
from glassmine.learners.pipeline import COUNTING, Pipeline
from glassmine.learners.registry import require_suitable
from glassmine.study import leaderboard, lineup

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture
    from glassmine.evaluation.across import Ranks

Seconds = Annotated[float, msgspec.Meta(gt=0)]

COMPARING = 0.75  # the share of `time` after which unfinished methods are given up
ROWS_OVER_LEAF = 5_000
SURE_ROWS = 1_000_000  # from which a split that passes `cp` needs no cross-validation
SETTINGS = (
    *option_names(),
    *Validation.__struct_fields__,
    *("methods", "test_data", "reduce", "time", "random_state", "n_jobs", "prepare"),
    *("cluster", "sample"),
)


@dataclass(frozen=True, repr=False)
class Comparison:
    """Methods tested on the same splits, and each fitted on all rows."""

    contest: Contest
    reduction: Reduction | None = None

    @property
    def learnt(self) -> bool:
        """Whether any method is reliably better than the baseline."""
        return self.contest.learnt

    @property
    def models(self) -> dict[str, Model]:
        """glassmine's own models by label, best first."""
        fitted = {standing.name: self.contest.fitted(standing.name) for standing in self.contest.standings}
        return {name: Model(model) for name, model in fitted.items() if model is not None}

    @property
    def model(self) -> Model:
        """The smallest readable model within one standard error of the best readable one.

        Where no readable method was compared, the best model.
        """
        chosen = self.contest.recommended
        return self.best_model if chosen is None else self.models[chosen.name]

    @property
    def best_model(self) -> Model:
        """glassmine's model with the best score, of any form."""
        for model in self.models.values():
            return model
        raise GlassmineError(
            "Only estimators of other libraries were compared, so there is no glassmine model."
        )

    @property
    def reduced(self) -> Comparison:
        """The same methods on the fewest inputs that do as well as all."""
        if self.reduction is None:
            raise GlassmineError("The inputs were not reduced. Ask for it with reduce=True.")
        return Comparison(self.reduction.contest)

    def to_frame(self) -> pl.DataFrame:
        """The leaderboard, best first, then the baseline."""
        return leaderboard.as_frame(self.contest)

    def differences(self) -> pl.DataFrame:
        """Each pair of methods, and each method against the baseline."""
        return leaderboard.differences_frame(self.contest)

    def plot(self) -> Picture:
        """Score against size."""
        from glassmine.report.figures import score_against_size

        return score_against_size(self.contest)

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook
        from glassmine.report.study import comparison_page

        return in_notebook(comparison_page(self.contest, self.reduction))

    def __repr__(self) -> str:
        return leaderboard.in_full(self.contest, self.reduction)


class Compared(NamedTuple):
    """A comparison, with what ``mine`` needs to go on and to write its recipe."""

    comparison: Comparison
    task: Task
    entries: dict[str, lineup.Entry]
    validation: Validation
    seed: int


def compare(
    data: Source,
    target: str,
    methods: lineup.Methods = None,
    *,
    test_data: Source = None,
    reduce: bool = False,
    time: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    cluster: Any = None,
    **settings: Any,
) -> Comparison:
    """Test methods on the same splits, with the statistical test that is valid for those splits.

    ``methods`` lists names or scikit-learn estimators, or maps labels to settings. ``settings`` are the shared
    ones, those of validation (``folds``, ``repeats``, ``holdout``, ``groups``, ``order``, ``metric``, ``margin``,
    ``test``), and any setting of the methods. ``time`` is a limit in seconds.

    >>> import glassmine as gm
    >>> gm.compare(gm.datasets.iris(), target="class", methods=["cart", "logistic"], folds=5).learnt
    True
    """
    with running(n_jobs, cluster):
        return compared(data, target, methods, test_data, reduce, time, random_state, settings).comparison


def compared(
    data: Source,
    target: str,
    methods: lineup.Methods,
    test_data: Source,
    reduce: bool,
    time: float | None,
    random_state: int,
    settings: Mapping[str, Any],
) -> Compared:
    due = None if time is None else clock.monotonic() + COMPARING * converted("time", time, Seconds)
    options, seed = dict(settings), converted("random_state", random_state, Seed)
    wishes = _validation(options)
    reading = pop_group(Reading, dict(options))
    entries = lineup.named(methods)
    options["random_state"] = seed
    job = task(data, target, options, [e.method for e in entries.values() if e.method], many_fits=True)
    if reduce and not job.training.in_memory:
        raise NeedsRows.of("`reduce`")
    training = _without_groups(job.training, wishes.groups)
    if not entries:
        entries = lineup.suited(training, everything=methods == "all")
        if not training.in_memory:
            entries = _for_partitions(entries, training.n_rows, options)
    entries = lineup.with_shared(entries, options, SETTINGS)
    entries = lineup.knowing(entries, training.schema)
    contestants = {label: _contestant(entry, job, seed) for label, entry in entries.items()}
    tested = None
    if test_data is not None:
        groups = [] if wishes.groups is None else [Field(wishes.groups, "nominal")]
        inputs, population = [*job.steps.fields(training), *groups], job.steps.population
        weights = weights_field(job.roles.weights, job.steps.weights)
        tested = labelled(test_data, inputs, training.schema.target, weights, reading, population)
    arena = Arena(training, make_plan(training, wishes, seed, tested), seed)
    contest = run_contest(arena, contestants, wishes, due)
    reduction = reduce_inputs(arena, contest, contestants, wishes) if reduce else None
    finished = {label: entry for label, entry in entries.items() if label in contest.trials}
    used = msgspec.structs.replace(settled(training, wishes, tested), metric=contest.judge.metric.name)
    return Compared(Comparison(contest, reduction), job, finished, used, seed)


def compare_across(results: Sequence[Comparison] | pl.DataFrame) -> Ranks:
    """Rank methods over several data sets: comparisons, or a table with a column of scores for each method.

    In a table, a higher score is better.
    """
    from glassmine.evaluation.across import rank_methods

    if isinstance(results, Sequence):
        contests = [result.contest for result in results]
        if len({contest.judge.metric.name for contest in contests}) > 1:
            raise GlassmineError("These comparisons use different scores. Give them all the same `metric`.")
        results = pl.DataFrame(
            [{s.name: c.judge.metric.sign * s.score for s in c.standings} for c in contests]
        )
    scores = pl.DataFrame(results).select(pl.selectors.numeric())
    return rank_methods(scores.columns, scores.to_numpy().astype(np.float64))


def _validation(options: dict[str, Any]) -> Validation:
    given = ((field, options.pop(field.name, None)) for field in msgspec.structs.fields(Validation))
    return Validation(**{field.name: converted(field.name, value, field.type) for field, value in given})


def _for_partitions(
    entries: dict[str, lineup.Entry], n_rows: int, given: Mapping[str, Any]
) -> dict[str, lineup.Entry]:
    """The usual methods, without what grows with the rows or buys nothing on so many. The user's settings win."""
    if others := [name for name in entries if name not in COUNTING]:
        note(
            f"Left out, as they cannot run over partitions: {joined(others)}. To compare them too, set `sample`."
        )
    entries = {name: entry for name, entry in entries.items() if name in COUNTING}
    wishes: dict[str, dict[str, Any]] = {}
    if "min_leaf" not in given and (least := n_rows // ROWS_OVER_LEAF) > 2:  # each node is a table to be sent
        wishes |= {name: {"min_leaf": least} for name in ("c50", "c45", "id3")}
    if not given.keys() & {"prune", "prune_folds", "cp"} and n_rows >= SURE_ROWS:
        wishes |= {name: {"prune": "cp"} for name in ("cart", "quest", "sdr-tree")}
    wishes = {name: own for name, own in wishes.items() if name in entries}
    if wishes:
        said = [
            f"{name} has `{key}` = {value!r}" for name, own in wishes.items() for key, value in own.items()
        ]
        note(f"To save time over partitions, {joined(said)}. Methods named in `methods` keep their defaults.")
    return entries | {name: entries[name]._replace(settings=own) for name, own in wishes.items()}


def _without_groups(training: TrainingSet, groups: str | None) -> TrainingSet:
    """A group's name says nothing about rows of new groups, so it is no input."""
    if groups is None or groups not in training:
        return training
    if groups == training.target.name or len(training.inputs) == 1:
        raise GlassmineError(f"{quoted(groups)} cannot group the rows: it is the target or the only input.")
    rest = training.with_inputs(column for column in training.inputs if column.name != groups)
    return replace(rest, excluded=(*rest.excluded, training[groups]))


def _contestant(entry: lineup.Entry, job: Task, random_state: int) -> Contestant:
    if entry.method is None:
        from glassmine.evaluation.rivals import Rival

        return Rival(entry.estimator, job.steps, random_state)
    require_suitable(entry.method, job.training.schema)
    return Pipeline(entry.method, entry.method.configure(entry.settings), job.steps)
