"""Encoded tables: a ``Dataset`` is typed columns, and a ``TrainingSet`` also knows what to predict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.errors import unknown
from glassmine.base.notices import Notice
from glassmine.base.words import counted, listing, text_table
from glassmine.data.column import Column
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

    def row_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def take(self, rows: Ints) -> Self:
        """These rows alone. Levels are renumbered, so a fold equals freshly read data."""
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            identifiers=tuple(column.take(rows) for column in self.identifiers),
            excluded=tuple(column.take(rows) for column in self.excluded),
            n_rows=len(rows),
            weights=None if self.weights is None else self.weights[rows],
            source=None,
        )

    def to_frame(self) -> pl.DataFrame:
        """The cells as they were read: numbers, dates and levels, with null where one is missing."""
        return pl.DataFrame([_decoded(column).alias(column.name) for column in self.columns])

    def __repr__(self) -> str:
        rows = [
            (c.name, c.field.kind, listing(c.field.levels, most=4), f"{np.count_nonzero(c.missing):,}")
            for c in self.columns
        ]
        size = f"{self.name}: {counted(self.n_rows, 'row')}, {counted(len(self.columns), 'column')}"
        return f"{size}\n{text_table(('column', 'type', 'levels', 'missing'), rows, '<<<')}"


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
