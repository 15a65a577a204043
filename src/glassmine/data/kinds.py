"""Decide what each column is, from the whole column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np
import polars as pl
from msgspec.structs import replace

from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note, warn
from glassmine.base.words import counted, listing, quoted
from glassmine.data import cells, dates, levels, numerals
from glassmine.data.column import MISSING, Column
from glassmine.data.conventions import Conventions
from glassmine.data.schema import KIND_WORDS, Field, Kind, level_text, value_text

UNUSABLE_SHARE = 0.05  # of a column's filled cells; with more, it is not taken for numbers or dates
FEW_VALUES = 12  # this few may be the names of groups, such as 3G and 4G
COMMON = 5  # a text in this many rows is a level, not one row's private cell

_DIGIT_EARLY = re.compile(r"\W{0,4}\d|[A-Za-z]{3,9}\W+(?:[A-Za-z]{3,9}\W+)?\d+\W+\w+")
_LIKELY_MISSING = {"?", "NA", "N/A", "n/a", "#N/A", "NULL", "NaN", "\\N"}


def decide(name: str, conventions: Conventions) -> Column:
    """Type and encode a column for training."""
    reading, own = conventions.reading, conventions.table.declared.get(name)
    series, written = conventions.table.columns[name], conventions.table.written
    field = own or Field(name, "nominal")
    if reading.missing_texts:
        field = replace(field, missing=tuple(dict.fromkeys(field.missing + reading.missing_texts)))
    series = cells.blanked(series, cells.with_codes(reading.missing_texts, field), field)
    chosen = reading.types.get(name)
    if chosen is not None and not isinstance(chosen, str):
        return _in_order(series, field, chosen, conventions)
    if chosen is not None and chosen not in get_args(Kind):
        raise unknown("type", chosen, get_args(Kind))
    kind: Kind | None = chosen or (own.kind if own else _stored_kind(name, series, written))  # type: ignore[assignment]
    if kind is None:
        return _from_text(series, field, conventions)
    if kind in ("nominal", "ordinal"):
        return _categorical(series, levels.distinct(series), replace(field, kind=kind), conventions)
    field = replace(field, kind=kind, levels=(), label_type="text")
    if series.dtype in (pl.String, pl.Categorical, pl.Enum) and series.null_count() < len(series):
        found = levels.distinct(series)
        spelt = (_numbers if kind == "numeric" else _dates)(series, found, field, conventions, forced=True)
        assert spelt is not None
        return spelt
    if kind == "numeric" and series.dtype.is_numeric():
        return cells.checked(series, field, cells.stored_numbers(series))
    return cells.encode(name, field, conventions)


def _stored_kind(name: str, series: pl.Series, written: bool) -> Kind | None:
    """The kind that a column's storage implies; None for text."""
    dtype = series.dtype
    if dtype == pl.String or (written and dtype == pl.Enum):
        return None if series.null_count() < len(series) else "numeric"
    if dtype in (pl.Int64, pl.UInt64) and _too_long(series.min(), series.max()):
        note(_LONG_NOTE.format(quoted(name)))
        return "nominal"
    if dtype.is_numeric() or dtype in (pl.Duration, pl.Null):
        return "numeric"
    if dtype in (pl.Date, pl.Datetime):
        return "date" if dtype == pl.Date or dates.only_days(series) else "datetime"
    return "ordinal" if dtype == pl.Enum else "nominal"


_LONG_NOTE = "{} holds whole numbers too long to calculate with, taken as codes. `types` can make it numeric."


def _too_long(*extremes: object) -> bool:
    return any(isinstance(value, int) and abs(value) > numerals.LONGEST for value in extremes)


def _from_text(series: pl.Series, field: Field, conventions: Conventions) -> Column:
    written = conventions.table.written
    if written and series.dtype == pl.String and (column := _quickly(series, field)):
        return column
    found = levels.distinct(series)
    filled = [text for text in found.texts[:: 1 + len(found.texts) // 1000] if text.strip()]
    if not filled and not any(map(str.strip, found.texts)):
        return Column(replace(field, kind="numeric"), np.full(len(series), np.nan))
    if any(map(_DIGIT_EARLY.match, filled)):
        # Where numbers could have been stored as numbers, clean digits are text on purpose.
        if not written and series.cast(pl.Float64, strict=False).null_count() == series.null_count():
            if len(found.texts) > FEW_VALUES:
                note(
                    f"{quoted(field.name)} holds numbers as text, taken as levels. "
                    "`types` can make it numeric."
                )
        elif not _mostly_words(found) and (
            column := _numbers(series, found, field, conventions) or _dates(series, found, field, conventions)
        ):
            if not written:
                note(
                    f"{quoted(field.name)} is text that spells {KIND_WORDS[column.field.kind]}, "
                    "and is read so."
                )
            return column
    return _categorical(series, found, field, conventions)


def _mostly_words(found: levels.Distinct) -> bool:
    """A cheap proof that a column such as 9th, 10th, Bachelors, Masters holds neither numbers nor dates."""
    texts, counts = pl.Series(found.texts, dtype=pl.String), found.counts()
    figures = texts.str.contains(r"\p{N}").to_numpy()
    return bool(counts[~figures & ~numerals.markers(texts).to_numpy()].sum() > counts[figures].sum())


def _quickly(series: pl.Series, field: Field) -> Column | None:
    """The usual spellings of numbers and dates, which need no second look."""
    if (values := numerals.plain_column(series)) is not None:
        return cells.checked(series, replace(field, kind="numeric"), values)
    if (series[0] or "")[:1].isalpha():
        return None
    if (values := numerals.with_commas(series)) is not None:
        return cells.checked(series, replace(field, kind="numeric", decimal=","), values)
    if (moments := dates.from_iso(series)) is not None:
        field = replace(field, kind="date" if dates.only_days(moments) else "datetime")
        return cells.checked(series, field, dates.stored(moments, field.kind))
    return None


def _fits(field: Field, found: levels.Distinct, texts: pl.Series, readable: Flags, noun: str) -> bool:
    """Whether so few cells are unreadable that they are slips, rather than levels in their own right."""
    counts = found.counts()
    junk = counts[~readable & ~numerals.markers(texts).to_numpy()]
    good, bad = int(counts[readable].sum()), int(junk.sum())
    few = np.count_nonzero(readable) <= FEW_VALUES
    if good == 0 or (few and junk.max(initial=0) >= max(COMMON, good / 100)):  # 1, 2, 3 and "more"
        return False
    if bad <= max(UNUSABLE_SHARE * (good + bad), good >= 7):
        return True
    if good > bad and not few:
        warn(
            f"{quoted(field.name)} is taken as nominal: it holds mostly {noun}, but {counted(bad, 'cell')} "
            "of other text. List that text in `missing`, or name the column's type in `types`."
        )
    return False


def _numbers(
    series: pl.Series, found: levels.Distinct, field: Field, conventions: Conventions, forced: bool = False
) -> Column | None:
    texts = pl.Series(found.texts, dtype=pl.String)
    read = numerals.numerals(texts)
    marked = read.units.filter(read.units != "")
    unit = marked.mode().sort()[0] if len(marked) else ""
    with_unit, counts = (read.units == unit).to_numpy(), found.counts()
    usual = counts[with_unit].sum() > counts[read.readable].sum() / 2
    if not (cells.is_sign(unit) or (usual and (forced or np.count_nonzero(with_unit) > FEW_VALUES))):
        unit = ""
    readable = read.readable & read.units.is_in(["", unit]).to_numpy()
    if not forced:
        digits = read.digits.filter(readable)
        if digits.str.contains("^0[0-9]+$").any() or not _fits(field, found, texts, readable, "numbers"):
            return None
        longest = digits.filter(digits.str.contains("^[0-9]{16,99}$"))
        if _too_long(*map(int, longest)) and digits.str.contains("^[0-9]+$").all():
            note(_LONG_NOTE.format(quoted(field.name)))
            return None
    mark = conventions.decimal(field.name, texts, read)
    telling = read.ambiguous.any() or read.digits.filter(readable).str.contains("[, '’]|\\..*\\.").any()
    field = replace(field, kind="numeric", decimal=mark if telling else "", unit=unit)
    return cells.checked(series, field, cells.by_row(np.where(readable, read.values(mark), np.nan), found))


def _dates(
    series: pl.Series, found: levels.Distinct, field: Field, conventions: Conventions, forced: bool = False
) -> Column | None:
    texts = pl.Series(found.texts, dtype=pl.String)
    read = dates.moments(texts)
    readable = ~np.isnan(read.days["ymd"]) if conventions.reading.dates == "ymd" else read.readable
    if not forced and not _fits(field, found, texts, readable, "dates"):
        return None
    order = conventions.order(field.name, texts, read)
    if read.short_years:
        warn(
            f"{quoted(field.name)} has two-digit years, read as 1969 to 2068. Write years in full to be sure."
        )
    kind = field.kind if forced else "datetime" if read.seconds[readable].any() else "date"
    telling = read.ambiguous.any() or read.shown_orders()
    missing = field.missing
    if missing:  # other tables may hold these as real dates
        absent = dates.moments(pl.Series(missing, dtype=pl.String))
        values = absent.values(order, kind)
        values = values[np.isfinite(values) & ((kind == "datetime") | (absent.seconds == 0))]
        missing = tuple(dict.fromkeys((*missing, *(value_text(value, kind) for value in values))))
    field = replace(field, kind=kind, dates=order if telling else "", missing=missing)
    return cells.checked(series, field, cells.by_row(read.values(order, kind), found))


def _categorical(series: pl.Series, found: levels.Distinct, field: Field, conventions: Conventions) -> Column:
    written = conventions.table.written
    if not field.levels:
        stated = series.dtype == pl.Enum and not written
        names = tuple(filter(str.strip, found.texts)) if stated else levels.levels_of(found.texts, written)
        field = replace(field, levels=names, label_type=levels.label_type(series, names, written))
        if field.kind == "ordinal" and not stated and field.label_type == "text":
            note(
                f"The levels of {quoted(field.name)} are put in sorted order. For another, "
                "list them in `types`."
            )
    _point_out(field, found)
    same = not field.codes and tuple(found.texts) == field.levels
    return Column(field, found.codes if same else found.recoded(levels.positions(found.texts, field, field)))


def _point_out(field: Field, found: levels.Distinct) -> None:
    """Say which levels may not be what they seem. They stay as they are."""
    if marks := sorted(_LIKELY_MISSING.intersection(field.levels)):
        note(
            f"{quoted(field.name)} keeps {listing(marks)} as a level. If it means no value, "
            "list it in `missing`."
        )
    if alike := differing_in_case(field.levels):
        counts = dict(zip(map(str.strip, found.texts), found.counts(), strict=True))
        common = [name for group in alike if sum(counts.get(n, 0) for n in group) >= COMMON for name in group]
        which = f": {listing(common)}" if common else ""
        note(f"{quoted(field.name)} has levels that differ only in case, which are kept apart{which}.")


def differing_in_case(names: Sequence[str]) -> list[list[str]]:
    if len(set(map(str.casefold, names))) == len(names):
        return []
    groups = defaultdict(list)
    for name in names:
        groups[name.casefold()].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _in_order(series: pl.Series, field: Field, given: object, conventions: Conventions) -> Column:
    """An ordinal column whose levels the user listed."""
    names = tuple(map(level_text, given)) if isinstance(given, Iterable) else ()
    if not names or len(set(names)) < len(names):
        raise GlassmineError(
            f"The type of {quoted(field.name)} is one of {listing(get_args(Kind))}, or a list of its levels "
            f"in order, each once; not {given!r}."
        )
    label_type = "text" if field.codes else levels.label_type(series, names, conventions.table.written)
    field = replace(field, kind="ordinal", levels=names, label_type=label_type)
    found = levels.distinct(series)
    lookup = levels.positions(found.texts, field, field)
    entries = zip(found.texts, lookup, found.counts(), strict=True)
    if others := [text for text, code, count in entries if code == MISSING and count and text.strip()]:
        raise GlassmineError(
            f"{quoted(field.name)} also holds {listing(others)}. List every level in `types`, "
            "or in `missing`."
        )
    return Column(field, found.recoded(lookup))
