"""The inputs as categories, on which every rule learner works.

A column's *categories* are its levels or its bins, then one for missing cells. A *complex* is a conjunction,
written as a number for each category of every column: 1 if it lets that category pass, else 0. The entry
for missing cells may be a fraction. A column whose entries are all 1 is not tested.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.data.bins import bin_codes, equal_frequency, mdl, midpoints
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.schema import Field
from glassmine.logic.condition import AllOf, Formula
from glassmine.search.divisions import formula_of

MOST_CATEGORIES = 256
MOST_BINS = 32  # unless more are asked for
MDL_ROWS = 20_000  # of a larger table, so many evenly spaced rows place the cuts between classes


class Scale(NamedTuple):
    """One column's categories: the ``cuts`` between its bins, or each level's category in ``groups``."""

    field: Field
    codes: Codes
    size: int
    cuts: Floats
    groups: Ints

    def condition(self, passes: Flags, missing: bool) -> Formula:
        return formula_of(self.field, self.cuts, self.groups, passes, missing or None)

    def passes(self, condition: Formula) -> Flags:
        """The categories, missing last, on a member of which a formula about this column is true."""
        examples: Array = np.append(self.cuts, [np.inf, np.nan])
        if self.field.categorical:
            examples = np.append(np.unique(self.groups, return_index=True)[1], -1)
        return condition.truth(Dataset(columns=(Column(self.field, examples),), n_rows=self.size)).true


def scale_of(column: Column, cuts: Callable[[Column], Floats], most: int) -> Scale:
    """At most ``most`` categories: rare levels share one, and cuts or ordered levels are thinned evenly."""
    none = np.empty(0, dtype=np.int64)
    if not column.field.categorical:
        own = np.unique(cuts(column) if column.field.kind == "numeric" else np.floor(cuts(column)))
        if len(own) > most - 2:
            own = own[np.linspace(0, len(own) - 1, most - 2).astype(np.int64)]
        codes, size = bin_codes(column.cells, own), len(own) + 2
        return Scale(column.field, np.where(codes < 0, np.int32(size - 1), codes), size, own, none)
    groups = np.arange(len(column.field.levels))
    if len(groups) >= most and column.field.kind == "ordinal":
        groups = groups * (most - 1) // len(groups)
    elif len(groups) >= most:
        frequent = np.argsort(-np.bincount(column.cells[~column.missing]), kind="stable")
        groups[frequent] = np.minimum(np.arange(len(frequent)), most - 2)
    size = int(groups.max(initial=0)) + 2
    return Scale(
        column.field, np.append(groups, size - 1).astype(np.int32)[column.cells], size, np.empty(0), groups
    )


def class_cuts(data: TrainingSet, column: Column) -> Floats:
    """The cuts that separate classes well enough to pay for themselves."""
    rows = slice(None, None, -(-data.n_rows // MDL_ROWS))
    return mdl(
        column.cells[rows], data.target.cells[rows], None if data.weights is None else data.weights[rows]
    )


def fine_cuts(data: TrainingSet, column: Column, bins: int | None) -> Floats:
    """Every gap of a column with few values; else equal shares of the rows, and the cuts between classes.

    On a small table, more cuts than the cube root of the rows mostly offer more noise to fit.
    """
    distinct, bins = column.ranking.distinct, bins or min(max(round(data.n_rows ** (1 / 3)), 10), MOST_BINS)
    if len(distinct) <= bins:
        return midpoints(distinct[:-1], distinct[1:])
    return np.union1d(equal_frequency(column, bins, data.weights), class_cuts(data, column))


class Grid:
    """Column ``j`` owns the categories from ``offsets[j]`` to ``offsets[j + 1]``. Constants are left out."""

    def __init__(self, scales: Iterable[Scale]) -> None:
        self.scales = [scale for scale in scales if scale.codes.min() < scale.codes.max()]
        self.offsets = np.cumsum([0, *(scale.size for scale in self.scales)])
        self.size = int(self.offsets[-1])
        self.blanks = self.offsets[1:] - 1
        self.column = np.repeat(np.arange(len(self.scales)), np.diff(self.offsets))
        self.ordered = np.array([scale.field.kind != "nominal" for scale in self.scales], dtype=np.bool_)

    @classmethod
    def of(cls, data: TrainingSet, cuts: Callable[[Column], Floats], most: int = MOST_CATEGORIES) -> Grid:
        return cls(data.each(lambda column: scale_of(column, cuts, most), data.inputs))

    def span(self, column: int | np.intp) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])

    def tested(self, complexes: Array) -> Flags:
        """Which columns each complex tests."""
        return np.logical_or.reduceat(complexes < 1, self.offsets[:-1], axis=-1)

    def formula(self, complex_: Array) -> Formula:
        """A fraction of missing cells is left unknown, for the rule set to weigh."""
        parts = []
        for column in np.flatnonzero(self.tested(complex_)):
            own = complex_[self.span(column)]
            parts.append(self.scales[column].condition(own[:-1] > 0, bool(own[-1] == 1)))
        return parts[0] if len(parts) == 1 else AllOf(tuple(parts))
