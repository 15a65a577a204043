"""From a learner's or a person's rules to a ``RuleSet``, by counting them on training rows."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Floats
from glassmine.base.notices import note
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.forms.form import decide
from glassmine.forms.ruleset import BLOCK_CELLS, FLAG_CELLS, Combine, RuleSet
from glassmine.logic.condition import ALWAYS, Formula
from glassmine.logic.rule import shortened


def in_rows(data: TrainingSet) -> TrainingSet:
    """Rules take weights as numbers of rows. Weights that average under 1 cannot be that, and are scaled up."""
    if data.weights is None or (mean := data.weights.mean()) > 0.999:
        return data
    note("The weights average less than 1, so the rules count them scaled to a mean of 1.")
    return dataclasses.replace(data, weights=data.weights / mean)


def rule_set(
    data: TrainingSet,
    antecedents: Sequence[Formula],
    conclusions: Sequence[float] | None = None,
    *,
    default: float | None = None,
    combine: Combine = "first",
    weights: Sequence[float] | None = None,
    fractions: Sequence[tuple[float, ...]] = (),
    **rest: Any,
) -> RuleSet:
    """The rules, followed by a default. ``rest`` are further fields of the form.

    A conclusion is a position in the classes, or a number. Conclusions or a default that are not given
    follow from the rows: the class of least expected cost, or the mean. Numbers and weights are
    rounded to what is printed. Under ``first`` a rule counts only the rows that reach it.
    """
    data = in_rows(data)
    n, regression = len(antecedents) + 1, data.schema.regression
    form = RuleSet(
        schema=data.schema,
        antecedents=(*antecedents, ALWAYS),
        conclusions=np.zeros(n),
        weights=np.ones(n) if weights is None else np.array([*map(shortened, weights), 1.0]),
        counts=np.empty(0),
        totals=np.array([data.row_weights().sum()]) if regression else data.class_weights(),
        combine=combine,
        fractions=(*(tuple(map(shortened, own)) for own in fractions), ()) if fractions else (),
        **rest,
    )
    sums = _sums(form, data)
    if regression:
        counts, mean = sums[:, :1], np.average(data.target.cells, weights=data.weights)
        found = np.divide(sums[:, 1], sums[:, 0], out=np.full(n, mean), where=sums[:, 0] > 0)
    else:
        counts = np.vstack([sums[:-1], form.totals]) if combine == "odds" else sums
        found = decide(form.mix(counts), data.schema).astype(np.float64)
    if conclusions is not None:
        found[:-1] = conclusions
    if default is not None:
        found[-1] = default
    return replace(form, counts=counts, conclusions=np.array([shortened(value) for value in found]))


def _sums(form: RuleSet, data: TrainingSet) -> Floats:
    """For each rule, the weight of each class, or the weight and the weighted sum of the target."""
    weights, target = data.row_weights(), data.target.cells

    def count(run: Iterator[tuple[slice, Dataset]]) -> Floats:
        sums = np.zeros((form.size, len(data.schema.classes) or 2))
        for rows, block in run:
            own_weights, own_target = weights[rows], target[rows]
            for line, degree in zip(sums, form.each_degree(block), strict=True):
                held = np.flatnonzero(degree)
                parts = own_weights[held] * degree[held]
                if data.schema.regression:
                    line += parts.sum(), (parts * own_target[held]).sum()
                else:
                    line += np.bincount(own_target[held], parts, len(line))
        return sums

    return np.sum(form.by_blocks(data, count, BLOCK_CELLS if form.fractions else FLAG_CELLS), axis=0)
