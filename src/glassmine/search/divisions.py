"""A column divided into the categories that some literals tell apart, and each literal's truth on each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.data.bins import bin_codes
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.logic.condition import Formula, Interval, OneOf, any_of, conditions

FALSE, UNKNOWN, TRUE = 0, 1, 2  # in this order, "and" is the minimum and "or" the maximum


class Categories(NamedTuple):
    """A column divided just finely enough to decide some literals.

    ``truth[i, codes]`` is the truth of literal ``literals[i]`` on each row; the last category is "missing".
    """

    literals: Ints
    codes: Codes
    truth: Array


class Division(NamedTuple):
    """What ``Categories`` holds but the rows: a field's levels, or the bins between ``cuts``."""

    literals: Ints
    field: Field
    cuts: Floats
    truth: Array

    def of(self, data: Dataset) -> Categories:
        cells = data.cells(self.field)
        codes = (
            np.require(cells, np.int32, ["C", "W"]) if self.field.categorical else bin_codes(cells, self.cuts)
        )
        return Categories(self.literals, codes, self.truth)


def divide(data: Dataset, literals: Sequence[Formula]) -> dict[str, Division]:
    """The division of each column that the literals test."""
    by_column: dict[str, list[int]] = {}
    for number, literal in enumerate(literals):
        by_column.setdefault(next(conditions(literal)).column, []).append(number)
    return {name: _division(data[name].field, literals, numbers) for name, numbers in by_column.items()}


def categorise(data: Dataset, literals: Sequence[Formula]) -> dict[str, Categories]:
    return {name: division.of(data) for name, division in divide(data, literals).items()}


def _division(field: Field, literals: Sequence[Formula], numbers: list[int]) -> Division:
    examples: Array
    if field.categorical:
        cuts, examples = np.empty(0), np.append(np.arange(len(field.levels)), -1)
    else:
        intervals = (c for i in numbers for c in conditions(literals[i]) if isinstance(c, Interval))
        cuts = np.unique([cut for interval in intervals for cut in interval.cuts()])
        examples = np.append(cuts, [np.inf, np.nan])
    sample = Dataset(columns=(Column(field, examples),), n_rows=len(examples))
    sides = np.array([literals[i].truth(sample) for i in numbers], dtype=np.int8)
    return Division(np.array(numbers), field, cuts, UNKNOWN + sides[:, 0] - sides[:, 1])


def combine(values: Array, clause: Codes, cedents: Codes) -> Array:
    """The truth of cedents by [cedent, place], from that of literals by [literal, place]."""
    values = np.vstack([values, np.full((1, values.shape[1]), TRUE, dtype=values.dtype)])
    clauses = np.append(clause, -1)[cedents]
    closed, current = values[np.full(len(cedents), -1)], values[cedents[:, 0]]
    for depth in range(1, cedents.shape[1]):
        same, new = (clauses[:, depth] == clauses[:, depth - 1])[:, None], values[cedents[:, depth]]
        closed = np.where(same, closed, np.minimum(closed, current))
        current = np.where(same, np.maximum(current, new), new)
    return np.minimum(closed, current)


def formula_of(field: Field, cuts: Floats, groups: Ints, passes: Flags, missing: bool | None) -> Formula:
    """What lets these categories pass: bins between ``cuts``, or the ``groups`` that the levels are in."""
    if passes.all() or not passes.any():
        return OneOf(field.name, (), inverted=bool(passes[0]), missing=bool(missing))
    if field.categorical:
        inside = passes[groups]
        inverted = field.kind == "nominal" and bool(2 * inside.sum() > len(inside))
        levels = tuple(field.levels[i] for i in np.flatnonzero(inside != inverted))
        return OneOf(field.name, levels, inverted, missing)
    bounds = [None, *cuts.tolist(), None]
    runs = np.flatnonzero(np.diff(passes, prepend=False, append=False)).reshape(-1, 2)
    return any_of(
        Interval(field.name, bounds[a], bounds[b], missing=missing, kind=field.kind) for a, b in runs
    )
