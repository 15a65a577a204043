"""Encode a column under a type that is already decided."""

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import replace

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, tally
from glassmine.base.words import counted, quoted
from glassmine.data import dates, levels, numerals
from glassmine.data.column import MISSING, Column
from glassmine.data.conventions import Conventions
from glassmine.data.schema import KIND_WORDS, Field

TOLERATED_SHARE = 0.2  # of a column's filled cells; with more unusable, it cannot be read as its type


def encode(name: str, field: Field, conventions: Conventions, tolerant: bool = False) -> Column:
    """Read the column ``name`` as ``field``. A field with no levels takes those it finds.

    ``tolerant`` is for a piece of a table whose unusable cells were found to be few in all.
    """
    series, own = conventions.table.columns[name], conventions.table.declared.get(name)
    if not are_single(series):
        raise GlassmineError(f"{quoted(field.name)} should hold single values, not {series.dtype}.")
    series = blanked(series, _absent(field, own, conventions.reading.missing_texts), field, own)
    if field.categorical:
        return _as_levels(series, field, own, conventions.table.written)
    if series.null_count() == len(series):
        return Column(field, np.full(len(series), np.nan))
    if field.kind == "numeric":
        return checked(series, field, _as_numbers(series, field, conventions), tolerant)
    moments = series if series.dtype in (pl.Date, pl.Datetime) else dates.from_iso(levels.as_text(series))
    if moments is not None:
        return checked(series, field, dates.stored(moments, field.kind))
    found = levels.distinct(series)
    texts = pl.Series(found.texts, dtype=pl.String)
    read = dates.moments(texts)
    values = read.values(conventions.order(field.name, texts, read, field), field.kind)
    return checked(series, field, by_row(values, found), tolerant)


def are_single(series: pl.Series) -> bool:
    return not (series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object))


def with_codes(texts: tuple[str, ...], coding: Field) -> tuple[str, ...]:
    """The texts, and the code of each that is a label. Where a text is also a code, it means that one."""
    named = set(texts).difference(code for code, _ in coding.codes)
    return (*texts, *(code for code, label in coding.codes if label in named))


def _absent(field: Field, own: Field | None, named: tuple[str, ...]) -> tuple[str, ...]:
    """What stands for no value in a source that has its ``own`` labels, or else holds those of training."""
    texts = named + field.missing
    if own is not None and own.codes:
        return with_codes(texts, own)
    codes = dict(field.codes)
    labels = (codes[text] for text in texts if text in codes)
    return (*with_codes(texts, field), *(x for x in labels if x not in codes and any(map(str.isalpha, x))))


def blanked(series: pl.Series, texts: tuple[str, ...], *fields: Field | None) -> pl.Series:
    """The column without the values that the user, the source or the model declares missing."""
    texts += tuple(text for field in fields if field for text in field.missing)
    ranges = [span for field in fields if field for span in field.missing_ranges]
    if not texts and not ranges:
        return series
    as_numbers = pl.Series(texts, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    if series.dtype.is_numeric():
        numbers = series.cast(pl.Float64)
        absent = numbers.is_in(as_numbers.to_list())
    else:
        cells = levels.as_text(series).str.strip_chars()
        numbers = cells.str.replace(r",([0-9]{1,2})$", ".$1").cast(pl.Float64, strict=False)
        absent = cells.is_in(texts) | numbers.is_in(as_numbers.to_list())
    for low, high in ranges:
        absent |= numbers.is_between(low, high)
    return series.to_frame("cell").select(pl.when(~absent.fill_null(False)).then("cell"))["cell"]


def by_row(values: Floats, found: levels.Distinct) -> Floats:
    return np.append(values, np.nan)[found.codes]


def stored_numbers(series: pl.Series) -> Floats:
    """A column of numbers, flags or durations (in seconds) as floats. It may share the table's memory."""
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    elif series.dtype == pl.Float32 or not (series.dtype.is_integer() or series.dtype.is_float()):
        series = series.cast(pl.Float64)
    return series.to_numpy().astype(np.float64, copy=False)


def checked(series: pl.Series, field: Field, values: Floats, tolerant: bool = False) -> Column:
    """The column of ``values``. Cells that were lost on the way are counted; too many are refused."""
    usable = np.isfinite(values)
    lost = len(values) - int(np.count_nonzero(usable)) - series.null_count()
    if lost == 0:
        return Column(field, values)
    if (infinite := np.isinf(values)).any():
        values = np.where(infinite, np.nan, values)
    if series.dtype.is_float() and field.kind == "numeric":
        lost = int(np.count_nonzero(infinite))
    else:
        texts = levels.as_text(series.filter(~usable)).drop_nulls()
        lost -= int((texts.str.strip_chars() == "").sum())
        junk, read = texts.filter(~numerals.markers(texts)), int(np.count_nonzero(usable))
        if not tolerant and len(junk) > min(read, max(2, TOLERATED_SHARE * (read + len(junk)))):
            raise GlassmineError(
                f"{quoted(field.name)} should hold {KIND_WORDS[field.kind]}, "
                f"but {counted(len(junk), 'cell')} "
                f"cannot be read so, such as {quoted(junk[0])}. Correct them, or list them in `missing`."
            )
    if lost:
        held = f"{quoted(field.name)} holds {KIND_WORDS[field.kind]}"
        tally(lambda count, _: f"{held}; {counted(count, 'unusable cell')} became missing.", lost)
    return Column(field, values)


def is_sign(unit: str) -> bool:
    """Whether a unit is a sign such as % or $, which no code or word is likely to end in."""
    return len(unit) == 1 and (unit in "%‰" or unicodedata.category(unit) == "Sc")


def _as_levels(series: pl.Series, field: Field, own: Field | None, written: bool) -> Column:
    found = levels.distinct(series, () if field.codes or own else field.levels)
    if not field.levels:
        field = replace(field, levels=levels.named(found.texts, field, own, written))
    lookup = levels.positions(found.texts, field, own)
    if unseen := [i for i, code in enumerate(lookup) if code == MISSING and found.texts[i].strip()]:
        counts = found.counts()
        if names := [found.texts[i] for i in unseen if counts[i]]:
            tally(partial(_unseen, field.name), int(counts[unseen].sum()), names)
    return Column(field, found.recoded(lookup))


def _unseen(name: str, count: int, examples: Sequence[str]) -> str:
    shown = ", ".join([*map(quoted, examples[:5]), *["..."] * (len(examples) > 5)])
    return (
        f"{quoted(name)} has {counted(count, 'cell')} with a level not seen in training ({shown}), "
        "read as missing."
    )


def _as_numbers(series: pl.Series, field: Field, conventions: Conventions) -> Floats:
    if series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Duration):
        return _in_percent(stored_numbers(series), field, conventions)
    for quickly in (numerals.plain, numerals.with_commas):
        if (values := quickly(levels.as_text(series))) is not None:
            return _in_percent(values, field, conventions)
    found = levels.distinct(series)
    meanings = {"true": "1", "false": "0"}
    labels = {label: code for code, label in field.codes}
    texts = pl.Series([labels.get(t) or meanings.get(t.lower(), t) for t in found.texts], dtype=pl.String)
    read = numerals.numerals(texts)
    values = read.values(conventions.decimal(field.name, texts, read, field))
    units = read.units.unique().to_list()
    fitting = [unit for unit in units if unit in ("", field.unit) or (not field.unit and is_sign(unit))]
    values = np.where(read.units.is_in(fitting).to_numpy(), values, np.nan)
    if "%" not in units:
        return _in_percent(by_row(values, found), field, conventions)
    if not field.unit and conventions.reading.percent == "fractions":
        values = np.where((read.units == "%").to_numpy(), np.round(values / 100, 14), values)
    elif not field.unit and not conventions.reading.percent:
        note(
            f"{quoted(field.name)} had no percent signs in training, so 45% is read as 45. "
            "If it was 0.45 there, set `percent` to 'fractions'."
        )
    return by_row(values, found)


def _in_percent(values: Floats, field: Field, conventions: Conventions) -> Floats:
    """Bare numbers in a column that had percent signs: a workbook holds 45% as 0.45."""
    if field.unit != "%" or conventions.reading.percent == "points":
        return values
    if conventions.reading.percent == "fractions":
        return np.round(values * 100, 12)
    if (values % 1 > 0).any() and not (np.abs(values) > 1).any():
        raise GlassmineError(
            f"{quoted(field.name)} had percent signs in training, and here holds bare numbers up to 1. "
            "Set `percent` to 'fractions' if 0.45 means 45%, or to 'points' if it means 0.45%."
        )
    return values
