"""A fuzzy associative memory (Kosko, 1992), learnt from examples as by Wang and Mendel (1992).

Each row proposes the cell of its best-fitting sets. Outputs of rules are added, never their matrices, and the
result is their centroid. A table of cells memorises rows when it has many inputs, so inputs are added one at
a time while the leave-one-out error falls. By default a rule concludes the mean of the rows that meet it,
weighted by their degrees; Wang and Mendel keep only the strongest row's conclusion.
"""

from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import TrainingSet
from glassmine.forms.fuzzy import FuzzySystem
from glassmine.forms.fuzzy_sets import Triangle, Variable
from glassmine.learners.fuzzy.assembly import MaxInputs, Sets, assemble
from glassmine.learners.fuzzy.partitions import (
    MOST_SETS,
    best_sets,
    degrees_of,
    partitions,
    shares_of,
    triangles,
)
from glassmine.learners.method import MaxRules, Method, MinLeaf, Settings
from glassmine.learners.targets import Targets

SEARCH_ROWS = 10_000
GAIN = 0.01  # the share of the error that another input must save
LENT = 2.0  # rows' worth of the coarser cell's mean in the estimate of a cell


class FamSettings(Settings, frozen=True, kw_only=True):
    sets: Sets = 5
    max_inputs: MaxInputs = 5
    max_rules: MaxRules = 200
    min_leaf: MinLeaf = 2
    conclusion: Annotated[
        Literal["mean", "strongest"],
        Meta(description="What a rule concludes: the 'mean' of its rows, or the set of the 'strongest' one."),
    ] = "mean"


def fit(data: TrainingSet, settings: FamSettings) -> FuzzySystem:
    rng, targets = np.random.default_rng(settings.random_state), Targets.of(data)
    search = targets.sample(SEARCH_ROWS, rng)
    variables = _choose(partitions(search, settings.sets, rng), search, settings)
    degrees = degrees_of(variables, targets)
    best = np.array([best_sets(own) for own in degrees], np.int64).reshape(len(variables), data.n_rows).T
    codes = best @ (MOST_SETS ** np.arange(len(variables) - 1, -1, -1))
    _, first, cell, rows = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    largest = np.argsort(-rows, kind="stable")[: settings.max_rules]
    kept = np.sort(largest[: max(1, np.count_nonzero(rows >= settings.min_leaf))])

    shares, values = [shares_of(own) for own in degrees], targets.values
    outcome = (
        triangles(0, data.target.field, data.target.cells, settings.sets) if data.schema.regression else None
    )
    conclusions = np.empty((len(kept), values.shape[1]))

    @lru_cache(maxsize=2 * len(variables))  # neighbouring rules begin alike
    def meeting(sets: tuple[int, ...]) -> tuple[Ints, Floats]:
        """The rows that meet these sets of the first variables, and their weights times their degrees."""
        if not sets:
            return np.arange(data.n_rows), targets.weights
        met, strength = meeting(sets[:-1])
        strength = strength * shares[len(sets) - 1][sets[-1]].take(met)
        still = np.flatnonzero(strength > 0)
        return met.take(still), strength.take(still)

    for conclusion, at in zip(conclusions, kept, strict=True):
        checkpoint()
        met, strength = meeting(tuple(best[first[at]].tolist()))
        if settings.conclusion == "mean":
            conclusion[:] = targets.restored(strength @ values.take(met, axis=0) / strength.sum())
        else:
            conclusion[:] = _strongest(met, strength * (cell[met] == at), targets, outcome)
    system = assemble(targets, variables, best[first[kept]], conclusions[:, None], "product-mean", rng)
    if outcome is None:
        return system
    named = zip(system.antecedents, best_sets(outcome.degrees(conclusions[:, 0])), strict=True)
    return replace(
        system, antecedents=tuple(replace(rule, word=outcome.sets[at].label) for rule, at in named)
    )


def _strongest(rows: Ints, strength: Floats, targets: Targets, outcome: Variable | None) -> Floats | float:
    """The class of the row of the greatest degree, or the peak of its output set, whose degree counts too."""
    if outcome is None:
        return targets.restored(targets.take(rows[[strength.argmax()]]).values[0])
    degrees = outcome.degrees(targets.data.target.cells[rows]) * strength
    fuzzy = outcome.sets[int(degrees.max(axis=1).argmax())]
    assert isinstance(fuzzy, Triangle)
    return fuzzy.peak


def _choose(variables: list[Variable], targets: Targets, settings: FamSettings) -> list[Variable]:
    """The inputs, in the order of their choice. A row with no rule of its own counts as the overall mean."""
    values, weights = targets.values, targets.weights
    values -= np.average(values, 0, weights)
    candidates = dict(enumerate(map(best_sets, degrees_of(variables, targets))))
    cells, estimates = np.zeros(len(values), np.int64), np.zeros_like(values)
    chosen: list[Variable] = []
    least = np.inf
    while candidates and len(chosen) < settings.max_inputs:
        checkpoint()
        errors = {
            at: _left_out(cells * MOST_SETS + sets, values, weights, estimates, settings)[0]
            for at, sets in candidates.items()
        }
        best = min(errors, key=errors.__getitem__)
        if errors[best] >= (1 - GAIN) * least:
            break
        least, cells = (
            errors[best],
            np.unique(cells * MOST_SETS + candidates.pop(best), return_inverse=True)[1],
        )
        estimates = _left_out(cells, values, weights, estimates, settings)[1]
        chosen.append(variables[best])
    return chosen


def _left_out(
    cells: Ints, values: Floats, weights: Floats, coarser: Floats, settings: FamSettings
) -> tuple[float, Floats]:
    """Each row's estimate from the other rows of its cell, and the squared error of those."""
    rows, weighted = np.bincount(cells), values * weights[:, None]
    sums = np.column_stack([np.bincount(cells, column) for column in weighted.T])
    estimates = (sums[cells] - weighted + LENT * coarser) / (
        np.bincount(cells, weights)[cells] - weights + LENT
    )[:, None]
    ruled = np.zeros(len(rows), np.bool_)
    ruled[np.argsort(-rows, kind="stable")[: settings.max_rules]] = True
    ruled &= rows > settings.min_leaf
    misses = values - estimates * ruled[cells, None]
    return float(np.einsum("ij,ij->i", misses, misses) @ weights), estimates


METHOD = Method(
    name="fam",
    title="fuzzy associative memory",
    summary="A table of fuzzy rules on a few chosen inputs, learnt as by Wang and Mendel",
    settings=FamSettings,
    fit=fit,
    problems=("classification", "regression"),
)
