"""Dates and times as people write them: 2024-01-31, 31.1.2024, 1/31/24 9:30 PM or 31 Jan 2024."""

import re
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from glassmine.base.arrays import Flags, Floats

Order = Literal["dmy", "mdy", "ymd"]

DAY = 86_400
FIRST, LAST = -62_135_596_800, 253_402_300_799  # the seconds of the years 1 to 9999
CENTURY_TURNS = 69  # as in POSIX, the year 69 is 1969 and 68 is 2068

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d(?:\.\d+)?)?")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:n]: str(i) for i, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})(?<gap>[-./年] ?| )(?<b>[0-9]{1,2}|[a-z]{3,9})"
    r"(?:[-./,月] ?| )(?<c>[0-9]{1,4})[.日]?"
    r"(?:(?:t|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?:[.,][0-9]+)?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<east>[+-])(?<hours>[0-9]{2}):?(?<minutes>[0-9]{2})?)?)?$"
)


def only_days(series: pl.Series) -> bool:
    """Whether every datetime is a midnight, as pandas and spreadsheets hold dates."""
    return bool((series.dt.time().to_physical().max() or 0) == 0)


def from_iso(cells: pl.Series) -> pl.Series | None:
    """The quick way, for a column that is all in one ISO form. None if it needs a closer look."""
    first = cells.first(ignore_nulls=True)
    if not isinstance(first, str) or not (match := _ISO.fullmatch(first)):
        return None
    read = cells.str.to_datetime(
        f"%Y-%m-%d{match[1]}%H:%M:%S%.f" if match[1] else "%Y-%m-%d", strict=False, cache=False
    )
    alike = read.null_count() == cells.null_count() and cells.str.len_bytes().min() == len(first)
    return read if alike else None


def stored(series: pl.Series, kind: str) -> Floats:
    """A column of dates or datetimes as days on the local calendar, or as seconds in UTC."""
    if kind == "date":
        values, unit = series.dt.date().to_physical().cast(pl.Float64).to_numpy(), DAY
    else:
        values, unit = (series.dt.epoch("ms") // 1000).cast(pl.Float64).to_numpy(), 1
    return np.where((values >= FIRST / unit) & (values <= LAST / unit), values, np.nan)


class Moments(NamedTuple):
    """Texts taken apart. ``days`` has their reading in each order, NaN where it is impossible."""

    days: dict[Order, Floats]
    seconds: Floats
    offsets: Floats
    dotted: bool
    short_years: bool

    @property
    def readable(self) -> Flags:
        return ~(np.isnan(self.days["dmy"]) & np.isnan(self.days["mdy"]))

    @property
    def ambiguous(self) -> Flags:
        return np.abs(self.days["dmy"] - self.days["mdy"]) > 0

    def shown_orders(self) -> set[Order]:
        """The orders without which some text could not be read."""
        day, month = ~np.isnan(self.days["dmy"]), ~np.isnan(self.days["mdy"])
        only: dict[Order, bool] = {"dmy": bool((day & ~month).any()), "mdy": bool((month & ~day).any())}
        return {order for order, shown in only.items() if shown}

    def values(self, order: Order, kind: str) -> Floats:
        days = self.days[order]
        return days if kind == "date" else days * DAY + self.seconds - self.offsets


def moments(texts: pl.Series) -> Moments:
    text = texts.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    parts = text.str.extract_groups(_PARTS).struct.unnest()

    def number(name: str, blank: float = np.nan) -> Floats:
        cells = parts[name].replace(_MONTH_NUMBERS) if name in "ab" else parts[name]
        return cells.cast(pl.Float64, strict=False).fill_null(blank).to_numpy()

    def holds(name: str, pattern: str) -> Flags:
        return parts[name].str.contains(pattern).fill_null(False).to_numpy()

    a, b, c = map(number, "abc")
    month_first, month_second = holds("a", "[a-z]"), holds("b", "[a-z]")
    named, year_first, long_year = month_first | month_second, holds("a", "[0-9]{4}"), holds("c", "[0-9]{4}")
    # 1.2.10 is a version, and 10 11 12 three numbers.
    padded = holds("a", "^..$") & holds("b", "^..$")
    short_year = holds("c", "^..$") & ~year_first & (named | holds("gap", "/") | padded)
    hour = number("hour", 0)
    hour = np.where(holds("half", "m") & (hour <= 12), hour % 12 + 12 * holds("half", "p"), hour)
    valid = (year_first | long_year | short_year) & (named | ~holds("gap", "^ $")) & (hour < 24)
    year = np.where(valid, np.where(year_first, a, np.where(long_year, c, _in_full(c))), np.nan)
    settled = year_first | named
    month, day = np.where(month_first, a, b), np.where(year_first, c, np.where(month_first, b, a))
    day_first = _days(year, month, day)
    days: dict[Order, Floats] = {
        "dmy": day_first,
        "mdy": np.where(settled, day_first, _days(year, a, b)),
        "ymd": np.where(settled, day_first, np.where(valid & short_year, _days(_in_full(a), b, c), np.nan)),
    }
    offsets = (number("hours", 0) * 3600 + number("minutes", 0) * 60) * np.where(holds("east", "-"), -1, 1)
    return Moments(
        days=days,
        seconds=hour * 3600 + number("minute", 0) * 60 + number("second", 0),
        offsets=offsets,
        dotted=bool(holds("gap", r"\.")[valid & ~settled].all()),
        short_years=bool((valid & short_year).any()),
    )


def _in_full(year: Floats) -> Floats:
    return year + np.where(year < CENTURY_TURNS, 2000, 1900)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    valid = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = (
        m.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) for m in (months, months + 1)
    )
    return np.where(valid & (day <= end - start), start + day - 1, np.nan)
