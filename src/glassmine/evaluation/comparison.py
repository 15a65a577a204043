"""Several methods on the same splits: their standings, and which differences are real."""

import itertools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import msgspec
import numpy as np

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import warn
from glassmine.base.progress import progress
from glassmine.base.tails import holm
from glassmine.base.threads import deadline
from glassmine.data.dataset import TrainingSet
from glassmine.evaluation.judging import Judge, Verdict, verdict
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import ACCURACY, AUC, MAE, RMSE, choose_metric
from glassmine.evaluation.significance import Omnibus
from glassmine.evaluation.trials import Arena, Baseline, Contestant, Trial
from glassmine.evaluation.validation import Validation
from glassmine.evaluation.winner import corrected_score
from glassmine.learners.pipeline import Fitted

BASELINE = "baseline"

type PerJob = Callable[[Any], Sequence[Contestant]]  # a contestant's variant for each job of an arena


class Standing(msgspec.Struct, frozen=True):
    """One line of the leaderboard. ``blanked`` is the score with a tenth of the input cells hidden."""

    name: str
    score: float
    error: float
    low: float
    high: float
    also: dict[str, float]
    blanked: float
    size: int | None
    readable: bool


class Difference(msgspec.Struct, frozen=True):
    """The first's score less the second's. The verdict is on the first, after Holm's correction."""

    first: str
    second: str
    difference: float
    low: float
    high: float
    log_p: float
    adjusted_log_p: float
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class Contest:
    """``standings`` are best first. Tests against the baseline and between methods are two families."""

    data: TrainingSet
    judge: Judge
    trials: dict[str, Trial]
    standings: tuple[Standing, ...]
    baseline: Standing
    against_baseline: dict[str, Difference]
    between: tuple[Difference, ...]
    omnibus: Omnibus | None
    expected: tuple[float, float, float]
    failures: dict[str, str]

    @property
    def learnt(self) -> bool:
        return any(difference.verdict == "better" for difference in self.against_baseline.values())

    @property
    def baseline_answer(self) -> Any:
        """The mean, or the position of the class, that the baseline gives every row."""
        return cast(Baseline, self.trials[BASELINE].final).answer.values[0]

    @property
    def best(self) -> Standing:
        return self.standings[0]

    @property
    def recommended(self) -> Standing | None:
        """The smallest readable model within one standard error of the best readable one."""
        readable = [standing for standing in self.standings if standing.readable]
        if not readable:
            return None
        close = [s for s in readable if not abs(s.score - readable[0].score) > readable[0].error]
        return min(close, key=lambda standing: standing.size or 0)

    @property
    def chosen(self) -> Standing:
        """The recommended model or, if none is readable, the best."""
        return self.recommended or self.best

    def fitted(self, name: str) -> Fitted | None:
        """A method fitted on all rows; None for a rival from another library."""
        final = self.trials[name].final
        return final if isinstance(final, Fitted) else None

    def seconds(self, name: str) -> float:
        """A typical fit's time. The median leaves out a first fit's compilation."""
        return float(np.median([fold.seconds for fold in self.trials[name].folds]))

    def outcomes(self, name: str) -> Outcomes:
        """Each tested row's outcome, once."""
        return self.judge.each_row_once(_outcomes(self.trials[name]))

    def difference(self, better: str, worse: str) -> Difference:
        return next(d for d in self.between if (d.first, d.second) == (better, worse))


def run_contest(
    arena: Arena,
    contestants: Mapping[str, Contestant],
    wishes: Validation,
    due: float | None = None,
    per_job: PerJob | None = None,
) -> Contest:
    """``due`` is a ``time.monotonic()`` after which methods are given up, once one has finished."""
    judge = Judge(arena.plan, choose_metric(arena.whole, wishes.metric), wishes.test)
    trials, failures = _run_trials(
        arena, contestants, due, per_job or (lambda contestant: [contestant] * len(arena.jobs))
    )
    methods = [_outcomes(trial) for trial in trials.values()]
    names = list(trials)
    trials[BASELINE] = arena.trial([Baseline] * len(arena.jobs), lambda steps: None)
    standings = [_standing(name, trials, judge) for name in names]
    # Of equal scores, a readable model and then a smaller one comes first.
    standings.sort(
        key=lambda s: (-round(judge.metric.sign * s.score, 12), not s.readable, s.size or math.inf)
    )
    ranked = [standing.name for standing in standings]
    against = differences([(name, BASELINE) for name in ranked], trials, judge, wishes.margin)
    return Contest(
        data=arena.whole,
        judge=judge,
        trials=trials,
        standings=tuple(standings),
        baseline=_standing(BASELINE, trials, judge),
        against_baseline={difference.first: difference for difference in against},
        between=differences(list(itertools.combinations(ranked, 2)), trials, judge, wishes.margin),
        omnibus=judge.omnibus(methods),
        expected=corrected_score(methods, arena.plan, judge.metric, arena.random_state),
        failures=failures,
    )


def _run_trials(
    arena: Arena, contestants: Mapping[str, Contestant], due: float | None, per_job: PerJob
) -> tuple[dict[str, Trial], dict[str, str]]:
    trials: dict[str, Trial] = {}
    failures: dict[str, str] = {}
    with progress("Comparing methods", len(contestants) * len(arena.jobs)) as done:
        started = {name: arena.start(per_job(contestant), done) for name, contestant in contestants.items()}
        for name, finish in started.items():
            try:
                with deadline(due if trials else None):
                    trials[name] = finish()
            except Exception as error:  # whatever one method does, the others go on
                late = isinstance(error, TimeoutError) and due is not None and time.monotonic() > due
                cause = (
                    str(error) if isinstance(error, GlassmineError) else f"{type(error).__name__}: {error}"
                )
                failures[name] = "It did not finish within `time`." if late else cause
    if not trials:
        raise GlassmineError(
            "No method could be fitted. " + " ".join(f"{n}: {c}" for n, c in failures.items())
        )
    for name, cause in failures.items():
        warn(f"{name} is left out of the comparison. {cause}")
    return trials, failures


def _outcomes(trial: Trial) -> list[Outcomes]:
    return [fold.outcomes for fold in trial.folds]


def _standing(name: str, trials: Mapping[str, Trial], judge: Judge) -> Standing:
    trial = trials[name]
    outcomes, estimate = _outcomes(trial), judge.score(_outcomes(trial))
    regression = outcomes[0].schema.regression
    others = [m for m in ((RMSE, MAE) if regression else (ACCURACY, AUC)) if m is not judge.metric]
    also = {metric.name: Judge(judge.plan, metric).score(outcomes).value for metric in others}
    if regression:
        ours, means = (RMSE(Outcomes.pooled(_outcomes(t))) for t in (trial, trials[BASELINE]))
        also["r2"] = 1 - (ours / means) ** 2 if means else math.nan
    form = trial.final.form if isinstance(trial.final, Fitted) else None
    low, high = map(judge.metric.bounded, estimate.interval())
    return Standing(
        name=name,
        score=estimate.value,
        error=estimate.error,
        low=low,
        high=high,
        also=also,
        blanked=judge.score([fold.blanked for fold in trial.folds]).value,
        size=None if form is None else form.size,
        readable=form is not None and form.readable,
    )


def differences(
    pairs: Sequence[tuple[str, str]], trials: Mapping[str, Trial], judge: Judge, margin: float | None
) -> tuple[Difference, ...]:
    estimates = [judge.difference(_outcomes(trials[a]), _outcomes(trials[b])) for a, b in pairs]
    adjusted = holm(np.nan_to_num([estimate.log_p for estimate in estimates])).tolist()
    return tuple(
        Difference(
            *pair,
            e.value,
            *e.interval(),
            e.log_p,
            log_p,
            verdict(e._replace(value=judge.metric.sign * e.value), log_p, margin),
        )
        for pair, e, log_p in zip(pairs, estimates, adjusted, strict=True)
    )
