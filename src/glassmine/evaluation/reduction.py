"""The fewest inputs that do as well as all of them.

The choice is made afresh on each split's training part, so the test rows judge the whole procedure.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassmine.base.notices import silenced
from glassmine.base.progress import progress
from glassmine.base.threads import parallel_map
from glassmine.data.dataset import TrainingSet
from glassmine.data.folds import stratified_folds
from glassmine.data.prepare.input_steps import Drop
from glassmine.evaluation.comparison import Contest, Difference, differences, run_contest
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import Metric
from glassmine.evaluation.trials import Arena, Contestant, fitted_on
from glassmine.evaluation.validation import Split, Validation
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.registry import find_method

INNER_FOLDS = 5
SHRINK = 0.8  # each step of the elimination keeps this share of the inputs


@dataclass(frozen=True, eq=False)
class Reduction:
    """``inputs`` were chosen on all rows; ``kept`` is the share of splits that chose each input.

    ``changes`` holds each method's score on the chosen inputs less its score on all.
    """

    inputs: tuple[str, ...]
    kept: dict[str, float]
    contest: Contest
    changes: dict[str, Difference]


def reduce_inputs(
    arena: Arena, full: Contest, contestants: Mapping[str, Contestant], wishes: Validation
) -> Reduction:
    with progress("Choosing inputs", len(arena.jobs)) as done:

        def choose(split: Split | None) -> list[str]:
            with silenced():
                chosen = fewest_inputs(arena.training(split), full.judge.metric, arena.random_state)
            done(1)
            return chosen

        selections = parallel_map(choose, arena.jobs)
    finished = {name: contestant for name, contestant in contestants.items() if name in full.trials}
    unwanted = [tuple(c.name for c in arena.whole.inputs if c.name not in chosen) for chosen in selections]
    contest = run_contest(
        arena, finished, wishes, per_job=lambda c: [_dropping(c, names) for names in unwanted]
    )
    names = [standing.name for standing in contest.standings]
    both = {f"{name}, reduced": contest.trials[name] for name in names} | full.trials
    changes = differences([(f"{name}, reduced", name) for name in names], both, full.judge, wishes.margin)
    counts = Counter(name for selection in selections[1:] for name in selection)
    kept = {name: count / len(arena.plan.splits) for name, count in counts.most_common()}
    return Reduction(tuple(selections[0]), kept, contest, dict(zip(names, changes, strict=True)))


def _dropping(contestant: Any, names: tuple[str, ...]) -> Contestant:
    """A pipeline or a rival with one last step, so that its other steps may still read those columns."""
    plan = contestant.steps
    return replace(contestant, steps=replace(plan, steps=(*plan.steps, Drop(names)))) if names else contestant


def fewest_inputs(data: TrainingSet, metric: Metric, random_state: int) -> list[str]:
    """The smallest set, eliminating backwards, whose inner score is within a standard error of all inputs'.

    A regression or a tree does the judging, whichever scores better here.
    """
    everything = [column.name for column in data.inputs]
    if data.target.constant:
        return everything
    fold = stratified_folds(data, min(INNER_FOLDS, data.n_rows), np.random.default_rng(random_state))
    parts = [
        (data.take(np.flatnonzero(fold != k)), data.subset(np.flatnonzero(fold == k)))
        for k in np.unique(fold)
    ]

    def tested(pipeline: Pipeline, names: list[str]) -> Outcomes:
        fits = ((fitted_on(pipeline, _only(train, names)), train, test) for train, test in parts)
        return Outcomes.pooled(
            [Outcomes.of(data.schema, t, m.predict(t), s.schema.classes) for m, s, t in fits]
        )

    methods = map(find_method, ("linear" if data.schema.regression else "logistic", "cart"))
    pipelines = [Pipeline(method, method.configure({"random_state": random_state})) for method in methods]
    judge, whole = max(
        ((p, tested(p, everything)) for p in pipelines), key=lambda pair: metric.sign * metric(pair[1])
    )
    for names in reversed(_eliminations(judge, data)):
        part = tested(judge, names)
        error = np.sqrt(np.square(metric.influence(whole) - metric.influence(part)).sum())
        if metric.sign * (metric(whole) - metric(part)) <= error:
            return names
    return everything


def _eliminations(pipeline: Pipeline, data: TrainingSet) -> list[list[str]]:
    """Ever smaller sets of inputs, each without those that mattered least in the last."""
    names, sets = [column.name for column in data.inputs], []
    while len(names) > 1:
        importance = pipeline.fit(_only(data, names)).form.importance()
        best = set(sorted(names, key=lambda name: -importance.get(name, 0))[: int(SHRINK * len(names))])
        names = [name for name in names if name in best]
        sets.append(names)
    return sets


def _only(data: TrainingSet, names: list[str]) -> TrainingSet:
    return data.with_inputs(data[name] for name in names)
