"""What an expression computes with: a whole column of one of SQL's types."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import polars as pl

from glassmine.data.column import MISSING, Column
from glassmine.data.dates import DAY
from glassmine.data.schema import Field

Type = Literal["number", "text", "condition", "date", "datetime", "null"]

NOUNS: dict[Type, str] = {
    "number": "a number",
    "text": "text",
    "condition": "a condition",
    "date": "a date",
    "datetime": "a date and time",
    "null": "NULL",
}


class BadExpression(Exception):
    """Why an expression has no meaning. Whoever knows the expression turns this into a refusal."""


class Value(NamedTuple):
    """Numbers are finite floats, dates days since 1970 and datetimes seconds. A missing cell is null."""

    type: Type
    cells: pl.Series


def from_column(column: Column) -> Value:
    """Categories that were numbers or flags in the user's table are so again; others are text."""
    field = column.field
    if not field.categorical:
        kind: Type = "date" if field.kind == "date" else "datetime" if field.kind == "datetime" else "number"
        return Value(kind, pl.Series(column.cells, nan_to_null=True))
    text = pl.Series([*field.levels, None], dtype=pl.String).gather(column.cells % (len(field.levels) + 1))
    if field.label_type == "boolean":
        return Value("condition", text == "true")
    return Value("text", text) if field.label_type == "text" else number(text.cast(pl.Float64, strict=False))


def to_column(value: Value, name: str) -> Column:
    """As in a file, empty text is a missing cell."""
    if value.type in ("text", "condition"):
        text = value.cells.cast(pl.String)
        levels = tuple(filter(None, text.unique().sort()))
        codes = text.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int32).fill_null(MISSING)
        label_type: Literal["text", "boolean"] = "text" if value.type == "text" else "boolean"
        return Column(Field(name, "nominal", levels, label_type), codes.to_numpy())
    cells = value.cells.cast(pl.Float64).to_numpy()
    if value.type == "date" or value.type == "datetime":
        return Column(Field(name, value.type), cells)
    return Column(Field(name, "numeric"), cells + 0.0)


def number(cells: pl.Series) -> Value:
    """What has no finite answer, such as 1 / 0 or LN(-1), is missing."""
    cells = cells.cast(pl.Float64)
    return Value("number", pl.select(pl.when(cells.is_finite()).then(cells)).to_series())


def cells_of(value: Value, wanted: Type) -> pl.Series:
    """The cells, if they are of the ``wanted`` type or can stand for it."""
    if value.type == wanted:
        return value.cells
    if value.type == "null":
        return value.cells.cast({"text": pl.String, "condition": pl.Boolean}.get(wanted, pl.Float64))
    if (value.type, wanted) == ("date", "datetime"):
        return value.cells * DAY
    if value.type == "text" and wanted in ("date", "datetime"):
        cells = parsed_dates(value.cells, wanted)
        if cells.null_count() > value.cells.null_count():
            raise BadExpression(
                "text that stands for a date must look like '2024-12-31' or '2024-12-31 23:59:00'"
            )
        return cells
    raise BadExpression(
        f"it has {NOUNS[value.type]} where {NOUNS[wanted]} is needed; CAST converts between them"
    )


def parsed_dates(text: pl.Series, wanted: Type) -> pl.Series:
    full = (text.str.replace("T", " ", literal=True) + " 00:00:00").str.slice(0, 19)
    seconds = full.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False).dt.epoch("s").cast(pl.Float64)
    return seconds // DAY if wanted == "date" else seconds


def moments(value: Value) -> pl.Series:
    """Dates or datetimes as polars' own, for taking apart and printing."""
    return (cells_of(value, "datetime") * 1000).cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))


def alike(values: Sequence[Value]) -> tuple[Type, list[pl.Series]]:
    """Values that are compared or that stand in for one another, under one type."""
    types = [value.type for value in values]
    order: tuple[Type, ...] = ("datetime", "date", *(kind for kind in types if kind != "null"))
    common: Type = next((kind for kind in order if kind in types), "null")
    return common, [cells_of(value, common) for value in values]
