"""What is learnt from steps: changes to one column each, as plain data that a model keeps."""

from collections.abc import Mapping
from typing import ClassVar

import msgspec
import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted
from glassmine.data.bins import bin_codes, bin_labels
from glassmine.data.column import MISSING, Column
from glassmine.data.schema import Field, Kind, value_text

type Columns = Mapping[str, Column]


class _Transform(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="do", tag=str.lower
):
    """Gives ``column`` new cells. A row's new cell depends on that row alone."""

    column: str

    # Whether a level that training never saw can still mean something here.
    takes_new_levels: ClassVar[bool] = False

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    def apply(self, columns: Columns, n_rows: int) -> Column:
        raise NotImplementedError

    def _numbers(self, columns: Columns) -> Floats:
        if columns[self.column].field.categorical:
            raise GlassmineError(f"The model needs numbers in {quoted(self.column)}, which holds categories.")
        return columns[self.column].cells


class Computed(_Transform, frozen=True):
    """The value of an SQL expression of the columns ``inputs``."""

    sql: str
    inputs: tuple[str, ...]

    takes_new_levels: ClassVar[bool] = True

    @property
    def reads(self) -> tuple[str, ...]:
        return self.inputs

    def apply(self, columns: Columns, n_rows: int) -> Column:
        from glassmine.data.prepare.expressions import evaluate  # sqlglot is slow to import
        from glassmine.data.prepare.values import to_column

        return to_column(
            evaluate(self.sql, {name: columns[name] for name in self.inputs}, n_rows), self.column
        )


class Regrouped(_Transform, frozen=True):
    """Levels are renamed by ``levels``. Those that it lacks become ``other``, or stay if that is None."""

    levels: dict[str, str]
    other: str | None = None

    takes_new_levels: ClassVar[bool] = True

    def apply(self, columns: Columns, n_rows: int) -> Column:
        column = categories(columns[self.column])
        names = [self.levels.get(level, self.other or level) for level in column.field.levels]
        ordered = column.field.kind == "ordinal" and self.other not in names
        position = {name: i for i, name in enumerate(dict.fromkeys(names if ordered else sorted(names)))}
        lookup = np.array([*(position[name] for name in names), MISSING], dtype=np.int32)
        kind: Kind = "ordinal" if ordered else "nominal"
        return Column(
            replace(column.field, kind=kind, levels=tuple(position), label_type="text"), lookup[column.cells]
        )


class Blanked(_Transform, frozen=True):
    """These numbers, or these levels, become missing."""

    numbers: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()

    def apply(self, columns: Columns, n_rows: int) -> Column:
        column = columns[self.column]
        if column.field.categorical:
            kept = tuple(level for level in column.field.levels if level not in self.levels)
            return column.as_field(replace(column.field, levels=kept))
        return Column(column.field, np.where(np.isin(column.cells, self.numbers), np.nan, column.cells))


class Filled(_Transform, frozen=True):
    """A missing cell becomes ``value``. So does a level that is not among ``levels``, those of training."""

    value: float | str
    levels: tuple[str, ...] = ()

    def apply(self, columns: Columns, n_rows: int) -> Column:
        column = columns[self.column]
        if not isinstance(self.value, str):
            return Column(column.field, np.where(column.missing, self.value, self._numbers(columns)))
        known = self.value in self.levels
        field = replace(
            column.field,
            kind=column.field.kind if known else "nominal",  # a new level has no place in an order
            levels=self.levels if known else (*self.levels, self.value),
            label_type=column.field.label_type if known else "text",
        )
        codes = categories(column).as_field(field).cells
        return Column(field, np.where(codes < 0, np.int32(field.levels.index(self.value)), codes))


class Limited(_Transform, frozen=True):
    """A value outside ``low`` to ``high`` becomes the nearer limit or, with ``blank``, missing."""

    low: float
    high: float
    blank: bool = False

    def apply(self, columns: Columns, n_rows: int) -> Column:
        cells = self._numbers(columns)
        inside = np.clip(cells, self.low, self.high)
        return Column(
            columns[self.column].field, np.where(inside == cells, cells, np.nan) if self.blank else inside
        )


class Scaled(_Transform, frozen=True):
    """(value - centre) / unit."""

    centre: float
    unit: float

    def __post_init__(self) -> None:
        if not self.unit > 0:
            raise ValueError("a scale's unit must be positive")

    def apply(self, columns: Columns, n_rows: int) -> Column:
        with np.errstate(over="ignore"):
            cells = (self._numbers(columns) - self.centre) / self.unit
        return Column(columns[self.column].field, np.nan_to_num(cells, nan=np.nan))


class Binned(_Transform, frozen=True):
    """Ordered levels (a, b], open at both extremes. A missing cell stays missing."""

    cuts: tuple[float, ...]

    def apply(self, columns: Columns, n_rows: int) -> Column:
        codes = bin_codes(self._numbers(columns), np.array(self.cuts))
        levels = bin_labels(self.cuts, columns[self.column].field.kind)
        return Column(Field(self.column, "ordinal", levels), codes)


type Transform = Computed | Regrouped | Blanked | Filled | Limited | Scaled | Binned


def categories(column: Column) -> Column:
    """The column itself if it has levels; otherwise with a level for each of its values."""
    if column.field.categorical:
        return column
    codes, distinct = column.ranking
    return Column(
        Field(column.name, "nominal", tuple(value_text(v, column.field.kind) for v in distinct)), codes
    )
