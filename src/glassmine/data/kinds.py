"""Decide what each column is, and encode cells under a type that is already decided."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note
from glassmine.base.words import counted, listing, quoted
from glassmine.data.column import MISSING, Column
from glassmine.data.schema import Field, Kind, LabelType, level_text
from glassmine.data.table import Table

UNUSABLE_SHARE = 0.05  # of a column's filled cells; with more, it is not of that type


def decide(table: Table, name: str, chosen: str | Sequence[object] | None) -> Column:
    """Type and encode a column for training."""
    series = table.frame[name]
    if chosen is not None and not isinstance(chosen, str):
        return encode(
            table, name, Field(name, "ordinal", tuple(map(level_text, chosen)), _label_type(series))
        )
    if chosen is None and name in table.declared:
        return encode(table, name, table.declared[name])
    if chosen is not None and chosen not in get_args(Kind):
        raise unknown("type", chosen, get_args(Kind))
    kind: Kind = chosen or _kind(series, table.written)  # type: ignore[assignment]
    if kind not in ("nominal", "ordinal"):
        return encode(table, name, Field(name, kind))
    if isinstance(series.dtype, pl.Enum):
        levels = series.dtype.categories.to_list()
    else:
        plain = series.cast(pl.String) if series.dtype == pl.Categorical else series
        levels = [level_text(v) for v in sorted(plain.unique().drop_nulls().drop_nans())]
    return encode(table, name, Field(name, kind, tuple(filter(None, levels)), _label_type(series)))


def encode(table: Table, name: str, field: Field) -> Column:
    """Read the table's column ``name`` as ``field``."""
    series = table.frame[name]
    if field.categorical:
        text = _as_text(series)
        codes = text.cast(pl.Enum(field.levels), strict=False).to_physical().cast(pl.Int32)
        if codes.null_count() > text.null_count():
            unseen = text.filter(codes.is_null() & (text != ""))
            if len(unseen):
                note(
                    f"{quoted(field.name)} has {counted(len(unseen), 'cell')} with a level not seen in "
                    f"training ({listing(unseen.unique(maintain_order=True), most=5)}), read as missing."
                )
        return Column(field, codes.fill_null(MISSING).to_numpy())
    numbers = _as_numbers(series, field.kind)
    filled = len(series) - series.null_count()
    lost = numbers.null_count() - series.null_count()
    if lost > max(1, UNUSABLE_SHARE * filled) or lost == filled > 0:
        raise GlassmineError(f"{quoted(name)} should be {field.kind}, but {counted(lost, 'cell')} cannot be.")
    cells = numbers.to_numpy()
    if (infinite := np.isinf(cells)).any():
        lost += int(infinite.sum())
        cells = np.where(infinite, np.nan, cells)
    if lost:
        note(f"{quoted(name)} is {field.kind}; {counted(lost, 'unusable cell')} became missing.")
    return Column(field, cells)


def _kind(series: pl.Series, written: bool) -> Kind:
    if series.dtype == pl.String and written:
        filled = len(series) - series.null_count()
        for kind in ("numeric", "date"):
            if _as_numbers(series, kind).null_count() - series.null_count() <= UNUSABLE_SHARE * filled:
                return kind
    if series.dtype.is_numeric():
        return "numeric"
    if series.dtype == pl.Date:
        return "date"
    if series.dtype == pl.Datetime:
        return "datetime"
    return "ordinal" if series.dtype == pl.Enum else "nominal"


def _label_type(series: pl.Series) -> LabelType:
    if series.dtype == pl.Boolean:
        return "boolean"
    return "integer" if series.dtype.is_integer() else "float" if series.dtype.is_float() else "text"


def _as_text(series: pl.Series) -> pl.Series:
    if series.dtype.is_float():
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return series.cast(pl.String)


def _as_numbers(series: pl.Series, kind: str) -> pl.Series:
    if kind == "numeric":
        return series.cast(pl.Float64, strict=False)
    if series.dtype == pl.String:
        pattern = "%Y-%m-%d" if kind == "date" else "%Y-%m-%d %H:%M:%S"
        series = series.str.to_datetime(pattern, strict=False)
    return series.dt.epoch("d" if kind == "date" else "s").cast(pl.Float64)
