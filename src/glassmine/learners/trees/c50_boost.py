"""The boosting of C5.0, release 2.07. It is not AdaBoost: errors gain weight by addition, and trees vote alike.

Departures: the shares of the votes are calibrated into probabilities, and costs bear on the decision alone.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from glassmine.base.notices import note, silenced
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ensemble import Ensemble
from glassmine.forms.tree import Tree
from glassmine.learners.method import MaxRules, Method
from glassmine.learners.trees.c50_growth import C50Grower, C50Settings
from glassmine.learners.trees.c50_winnowing import winnowed

FEWEST = 3
UNANIMOUS = 0.25  # chosen by the log loss on held-out rows of the tables in tests/data
LEAST_WEIGHT = 1e-3
FLAWLESS = 0.1  # a weight of errors that leaves nothing to learn
CHANCE = 0.49  # a share of errors at which a tree is of no use
GROWTH = 1.1  # of later trees over the first, in leaves per case
TRIMMED_FROM, LIGHT = 4001, 0.2  # beyond so many rows, those that were always right sit out once this light


class BoostSettings(C50Settings, frozen=True, kw_only=True):
    max_rules: Annotated[MaxRules, Meta(description="Most leaves of all the trees together.")] = None
    trials: Annotated[int, Meta(ge=1, le=1000, description="Most trees.")] = 10


def fit(data: TrainingSet, settings: BoostSettings) -> Ensemble | Tree:
    """Two trees cannot outvote each other, so with fewer than three the result is the single tree."""
    trials, each, dropped = settings.trials, settings, winnowed(data, settings)
    if settings.max_rules is not None:
        trials = min(trials, max(settings.max_rules // 2, 1))
        each = structs.replace(settings, max_rules=settings.max_rules // trials)
    members: list[Tree] = []
    why = "`max_rules` leaves room for no more"
    if trials >= FEWEST:
        with silenced():
            members, stop = _boosted(C50Grower(replace(data, costs=()), each, dropped), trials)
        why = stop or why
    if len(members) < FEWEST:
        if settings.trials > 1:
            cause = f", and {why}" * (settings.trials >= FEWEST)
            note(f"The model is a single C5.0 tree, because a vote needs {FEWEST} trees{cause}.")
        return C50Grower(data, settings, dropped).single_tree()
    remarks: tuple[str, ...] = ()
    if len(members) < settings.trials:
        remarks = (f"Boosting stopped at {len(members):,} trees of {settings.trials:,}, because {why}.",)
        note(*remarks)
    return Ensemble(data.schema, tuple(members), remarks, _doubt(members[0], data.n_rows))


def _doubt(first: Tree, n_rows: int) -> float:
    """What leaves a unanimous vote about ``UNANIMOUS`` of the first tree's error, with one more error a leaf."""
    leaves = first.counts[first.splits.n_tests == 0]
    error = 1 - leaves.max(axis=1).sum() / leaves.sum() + len(leaves) / n_rows
    return float(f"{np.sqrt(UNANIMOUS * error / (leaves.shape[1] - 1)):.3g}")


def _boosted(grower: C50Grower, trials: int) -> tuple[list[Tree], str]:
    """The trees, and why they are fewer than ``trials`` if they are."""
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
            return members[:-1], "a tree erred on half of the weight"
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
        members.append(grower.finished(forest, grew=True, merge=False))
    return (
        members,
        "",
    )


METHOD = Method(
    name="c50-boost",
    title="boosted C5.0 ensemble",
    summary="C5.0 trees that vote, each grown on the errors of those before. Accurate, but not readable.",
    settings=BoostSettings,
    fit=fit,
)
