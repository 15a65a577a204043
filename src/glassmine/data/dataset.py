"""Encoded tables: a ``Dataset`` is typed columns, and a ``TrainingSet`` also knows what to predict."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, Self

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import unknown
from glassmine.base.notices import Notice
from glassmine.base.threads import SHARED_FROM, parallel_map, threads
from glassmine.base.words import counted, listing, text_table
from glassmine.data.column import Column
from glassmine.data.parts import Parts, drawn
from glassmine.data.schema import Cost, Field, Schema
from glassmine.data.table import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Typed, encoded columns of equal length.

    ``source`` is the table that they were read from, kept so that a model can read it again with its own
    types. ``chosen`` names the columns whose type the user set. ``weights`` is None when all rows weigh 1.
    ``identifiers`` and ``excluded`` are columns that are not mined but may still group or order the rows.
    """

    columns: tuple[Column, ...]
    n_rows: int
    weights: Floats | None = None
    name: str = "data"
    source: Table | None = None
    chosen: frozenset[str] = frozenset()
    notices: tuple[Notice, ...] = ()
    identifiers: tuple[Column, ...] = ()
    excluded: tuple[Column, ...] = ()

    in_memory: ClassVar[bool] = True

    def __len__(self) -> int:
        return self.n_rows

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self._by_name:
            raise unknown("column", name, self._by_name)
        return self._by_name[name]

    def cells(self, field: Field) -> Array:
        """A column's cells as a model that was trained on ``field`` sees them: unseen levels are missing."""
        return self[field.name].as_field(field).cells

    def as_fields(self, fields: Iterable[Field]) -> Dataset:
        """The same of several columns, as a table."""
        columns = tuple(Column(field, self.cells(field)) for field in fields)
        return Dataset(columns=columns, n_rows=self.n_rows, weights=self.weights)

    def row_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def take(self, rows: Ints) -> Self:
        """These rows alone. Levels are renumbered, so a fold equals freshly read data."""
        return self._of_rows(rows, lambda column: column.take(rows))

    def subset(self, rows: Ints | slice) -> Self:
        """These rows under the same levels, as a model matches them by name."""
        return self._of_rows(rows, lambda column: Column(column.field, column.cells[rows]))

    def _of_rows(self, rows: Ints | slice, change: Callable[[Column], Column]) -> Self:
        size = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        weights = None if self.weights is None else self.weights[rows]
        return replace(self.with_each(change), n_rows=size, weights=weights)

    def with_each(self, change: Callable[[Column], Column]) -> Self:
        """Left-out columns come along, because a preparation step may read them."""
        groups = (self.columns, self.identifiers, self.excluded)
        columns, identifiers, excluded = (tuple(map(change, group)) for group in groups)
        return replace(self, columns=columns, identifiers=identifiers, excluded=excluded, source=None)

    # What follows works alike on a table in memory and on a `Partitioned` one.

    @property
    def parts(self) -> Parts[Self]:
        """The rows as tables with these same fields. In memory there is one."""
        return Parts([self])

    @property
    def sizes(self) -> tuple[int, ...]:
        """The rows of each part. No part is empty, unless the table is."""
        return (self.n_rows,)

    @property
    def starts(self) -> tuple[int, ...]:
        """The number of each part's first row."""
        return (0, *accumulate(self.sizes[:-1]))

    def changed(self, change: Callable[[Self], Self]) -> Self:
        """Apply a change that treats each row by itself, and whose fields do not depend on the rows."""
        return change(self)

    def where(self, test: Callable[[Self], Flags]) -> Self:
        """The rows that pass a test, as ``take`` gives them."""
        return self.take(np.flatnonzero(test(self)))

    def filtered(self, chosen: Parts[Flags]) -> Self:
        """The chosen rows of each part, as ``subset`` gives them."""
        return self.parts.beside(chosen).map(chosen_rows).first()

    def each[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Jobs that each go through the rows, on threads where that pays."""
        with threads(None if self.in_memory and self.n_rows >= SHARED_FROM else 1):
            return parallel_map(function, items)

    def total_weight(self) -> float:
        if self.weights is None:
            return float(self.n_rows)
        return float(self.parts.total(lambda part: part.row_weights().sum()))

    def tally(self, name: str) -> tuple[Floats, Ints]:
        """As ``Column.tally``. Over partitions, a number of many values gives that of a sample."""
        column = self[name]
        if column.field.categorical:
            return column.tally()
        return np.unique(column.cells[~column.missing], return_counts=True)

    def gathered(self, rows: Ints) -> Self:
        """These rising rows, in memory."""
        return self.take(rows)

    def sample(self, size: int, seed: int = 0) -> Self:
        """At most ``size`` random rows in memory. They are the same however the table is partitioned."""
        if size >= self.n_rows and self.in_memory:
            return self
        return self.gathered(drawn(self.n_rows, min(size, self.n_rows), seed))

    def as_training(self, columns: Iterable[Column]) -> TrainingSet:
        """The same rows with these inputs and, last, the target."""
        return TrainingSet(
            columns=tuple(columns),
            n_rows=self.n_rows,
            weights=self.weights,
            name=self.name,
            chosen=self.chosen,
            identifiers=self.identifiers,
            excluded=self.excluded,
        )

    def to_frame(self) -> pl.DataFrame:
        """The cells as they were read: numbers, dates and levels, with null where one is missing."""
        return pl.DataFrame([_decoded(column).alias(column.name) for column in self.columns])

    def __repr__(self) -> str:
        rows = [
            (c.name, c.field.kind, listing(c.field.levels, most=4), f"{c.n_missing:,}") for c in self.columns
        ]
        size = f"{self.name}: {counted(self.n_rows, 'row')}, {counted(len(self.columns), 'column')}"
        return f"{size}\n{text_table(('column', 'type', 'levels', 'missing'), rows, '<<<')}"


def chosen_rows[D: Dataset](pair: tuple[D, Flags]) -> D:
    return pair[0].subset(np.flatnonzero(pair[1]))


def _decoded(column: Column) -> pl.Series:
    field = column.field
    if field.categorical:
        codes = pl.Series(column.cells)
        labels = pl.Series(field.labels().tolist(), dtype=pl.String if field.label_type == "text" else None)
        return labels.gather(codes.set(codes < 0, None))
    values = pl.Series(column.cells, nan_to_null=True)
    if field.kind == "date":
        return values.cast(pl.Int32).cast(pl.Date)
    return (values.cast(pl.Int64) * 1000).cast(pl.Datetime("ms")) if field.kind == "datetime" else values


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrainingSet(Dataset):
    """What a learner gets: the inputs, then the target as the last column.

    No target is missing, every weight is positive and every level occurs. Inside a fold an input may be
    constant or all missing, and a class that ``positive`` or ``costs`` names may be absent.
    """

    positive: str | None = None
    costs: tuple[Cost, ...] = ()

    @property
    def inputs(self) -> tuple[Column, ...]:
        return self.columns[:-1]

    @property
    def target(self) -> Column:
        return self.columns[-1]

    @cached_property
    def schema(self) -> Schema:
        return Schema(tuple(c.field for c in self.inputs), self.target.field, self.positive, self.costs)

    def with_inputs(self, inputs: Iterable[Column]) -> Self:
        return replace(self, columns=(*inputs, self.target), source=None)

    def class_weights(self) -> Floats:
        """The total weight of each class."""
        totals = np.bincount(self.target.cells, self.weights, len(self.target.field.levels))
        return totals.astype(np.float64)


def case_weight(mean_weight: float) -> float:
    """The weight that counts as one case: 1, unless the weights average less and so cannot be counts."""
    return min(float(mean_weight), 1.0)
