"""The boosting of C5.0, release 2.07. It is not AdaBoost: errors gain weight by addition, and trees vote alike."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from glassmine.base.notices import note, silenced
from glassmine.base.words import counted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ensemble import Ensemble
from glassmine.forms.tree import Tree
from glassmine.learners.method import MaxRules, Method
from glassmine.learners.trees.c50_growth import C50Grower, C50Settings
from glassmine.learners.trees.c50_winnowing import winnowed

LEAST_WEIGHT = 1e-3
FLAWLESS = 0.1  # a weight of errors that leaves nothing to learn
CHANCE = 0.49  # a share of errors at which a tree is of no use
GROWTH = 1.1  # of later trees over the first, in leaves per case
TRIMMED_FROM, LIGHT = 4001, 0.2  # beyond so many rows, those that were always right sit out once this light


class BoostSettings(C50Settings, frozen=True, kw_only=True):
    max_rules: Annotated[MaxRules, Meta(description="Most leaves of all the trees together.")] = None
    trials: Annotated[int, Meta(ge=1, le=1000, description="Most trees.")] = 10


def fit(data: TrainingSet, settings: BoostSettings) -> Ensemble:
    trials = settings.trials
    if settings.max_rules is not None:
        trials = min(trials, max(settings.max_rules // 2, 1))
        settings = structs.replace(settings, max_rules=settings.max_rules // trials)
    grower = C50Grower(replace(data, costs=()), settings, winnowed(data, settings))
    members, why = _boosted(grower, trials)
    members = members[:1] if len(members) == 2 else members
    remarks = [members[0].remark] if members[0].remark else []
    if len(members) < settings.trials:
        remarks.append(
            f"Boosting kept {counted(len(members), 'tree')} of {settings.trials:,}, because {why}."
        )
        note(remarks[-1])
    return Ensemble(data.schema, tuple(members), tuple(remarks))


def _boosted(grower: C50Grower, trials: int) -> tuple[list[Tree], str]:
    """The trees, and why there are no more."""
    data, weight, members = grower.data, grower.weight.copy(), [grower.single_tree()]
    label, everyone = data.target.cells, np.arange(data.n_rows)
    splitter = replace(grower.splitter, leaves_per_case=GROWTH * members[0].size / data.n_rows)
    votes, lightest = np.zeros((data.n_rows, len(data.schema.classes))), 1.0
    while len(members) < trials:
        predicted, mixes = structs.replace(members[-1], smoothing=0.0).predict(data)
        assert mixes is not None
        votes[everyone, predicted] += mixes[everyone, predicted]
        if len(members) > trials / 2:  # give up the rows that the remaining trials cannot turn
            weight[votes.max(axis=1) > votes[everyone, label] + trials - len(members)] = 0
        rows = np.flatnonzero(weight)
        own, wrong = weight[rows], (predicted != label)[rows]
        errors, rest = own @ wrong, own @ ~wrong
        if errors < FLAWLESS:
            return members, "the last tree left no errors to learn from"
        if errors >= CHANCE * len(rows):
            return members[:-1] or members, "a tree erred on half of the weight"
        step, scale = (rest - errors) / 4, len(rows) / (rest + errors)
        shrink = scale * (1 - step / rest)
        weight[rows] = np.where(
            wrong, scale * (own + step / wrong.sum()), np.maximum(shrink * own, LEAST_WEIGHT)
        )
        lightest, growing = lightest * shrink, rows
        if data.n_rows > TRIMMED_FROM and lightest <= LIGHT:
            growing = rows[weight[rows] > lightest * grower.weight[rows] + LEAST_WEIGHT]

        forest = grower.pruned(grower.grown(splitter, growing, weight)[0], rows, weight)
        if not forest.arity[0]:
            return members, "the next tree was a single leaf"
        with silenced():
            members.append(grower.finished(forest, grew=True, merge=False))
    return (
        members,
        "`max_rules` leaves room for no more" if trials > 2 else "two trees cannot outvote each other",
    )


METHOD = Method(
    name="c50-boost",
    title="boosted C5.0 ensemble",
    summary="C5.0 trees that vote, each grown on the errors of those before. Accurate, but not readable.",
    settings=BoostSettings,
    fit=fit,
)
