"""Cells as levels: finding a column's own, and matching them with those of a model."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import polars as pl

from glassmine.base.arrays import Codes, Ints
from glassmine.base.words import exact
from glassmine.data.column import MISSING
from glassmine.data.dates import only_days
from glassmine.data.schema import Field, LabelType
from glassmine.data.table import spread

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+|\d+,(?!\d{3}$)\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_PADDED = re.compile(r"0\d")


class Distinct(NamedTuple):
    """A column without loss: ``texts[codes]`` are its filled cells."""

    texts: list[str]
    codes: Codes

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def recoded(self, lookup: Sequence[int]) -> Codes:
        """The cells, with ``lookup[i]`` for the i-th text."""
        if list(lookup) == list(range(len(lookup))):
            return self.codes
        return np.array([*lookup, MISSING], dtype=np.int32)[self.codes]


def distinct(series: pl.Series, expected: Sequence[str] = ()) -> Distinct:
    """One pass over a column. Texts that are ``expected`` come first, whether or not they occur."""
    if isinstance(series.dtype, pl.Enum):
        return Distinct(series.dtype.categories.to_list(), _codes(series))
    if series.dtype.is_numeric():
        values = series.unique().drop_nulls().drop_nans().sort()
        positions = np.searchsorted(values.to_numpy(), series.to_numpy()).astype(np.int32)
        if series.dtype.is_integer() and series.null_count():  # as floats, long integers would collide
            positions = values.search_sorted(series).to_numpy().astype(np.int32)
            positions[series.is_null().to_numpy()] = MISSING
        positions[positions == len(values)] = MISSING
        texts = values.cast(pl.String).to_list()
        return Distinct([exact(float(t)) for t in texts] if series.dtype.is_float() else texts, positions)
    cells = as_text(series)
    texts = list(expected) or sorted(text for text in spread(cells).unique().to_list() if text is not None)
    found = cells.cast(pl.Enum(texts), strict=False)
    codes = _codes(found)
    if found.null_count() > cells.null_count():
        rows = (found.is_null() & cells.is_not_null()).arg_true()
        rest = cells.gather(rows)
        more = rest.unique().sort()
        codes = codes.copy()
        codes[rows.to_numpy()] = _codes(rest.cast(pl.Enum(more))) + len(texts)
        texts += more.to_list()
    return Distinct(texts, codes)


def as_text(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Datetime:
        return series.dt.to_string("%Y-%m-%d" if only_days(series) else "%Y-%m-%d %H:%M:%S")
    return series if series.dtype == pl.String else series.cast(pl.String)


def _codes(enum: pl.Series) -> Codes:
    physical = enum.to_physical()
    if enum.null_count():
        return physical.cast(pl.Int32).fill_null(MISSING).to_numpy()
    return physical.to_numpy().astype(np.int32)


def tidy(text: str) -> str:
    """Text without the differences that nobody sees: outer spaces, hard spaces and composed accents."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " ")).strip()


def levels_of(texts: Iterable[str], written: bool) -> tuple[str, ...]:
    """The levels of a nominal column: numbers by value, anything else in the order of Unicode."""
    if written:
        levels = list({tidy(text): text.strip() for text in sorted(texts, reverse=True)}.values())
    else:
        levels = list(texts)
    levels = sorted(level for level in levels if level.strip())
    if all(map(_NUMBER.fullmatch, levels)):
        levels.sort(key=lambda level: Decimal(level.replace(",", ".")))
    return tuple(levels)


def named(texts: Sequence[str], field: Field, own: Field | None, written: bool) -> tuple[str, ...]:
    """The levels that the texts stand for, with labels in place of codes."""
    coding = own if own is not None and own.codes else field
    return levels_of(set(_labelled(texts, coding)) if coding.codes else texts, written)


def label_type(series: pl.Series, levels: Sequence[str], written: bool) -> LabelType:
    """What the user's own values are. Text in a file is a number only if the number prints the same."""
    if series.dtype == pl.Boolean:
        return "boolean" if set(levels) <= {"true", "false"} else "text"
    if not (written or series.dtype.is_numeric()) or not all(map(_NUMBER.fullmatch, levels)):
        return "text"
    if not series.dtype.is_float() and all(re.fullmatch(r"0|-?[1-9]\d{0,17}", level) for level in levels):
        return "integer"
    return "float" if series.dtype.is_float() else "text"


def positions(texts: Sequence[str], field: Field, own: Field | None = None) -> list[int]:
    """The level of ``field`` that each text stands for. ``own`` is what the texts' source declares."""
    find = _Finder(field.levels)
    if own is not None and own.codes and own is not field:
        labels = _labelled(texts, own)
        by_label, by_code = [find(label) for label in labels], positions(texts, field)
        # A source may number the same labels otherwise, so its own labels go first.
        return (
            by_label
            if any(p != MISSING for p, a, b in zip(by_label, labels, texts, strict=True) if a != b)
            else by_code
        )
    direct = [find(text) for text in texts]
    if not field.codes:
        return direct
    coded = [find(label) for label in _labelled(texts, field)]
    # Labels may be digits themselves, so the whole column decides whether it holds codes or labels.
    first, second = (
        (direct, coded) if own is None and direct.count(MISSING) < coded.count(MISSING) else (coded, direct)
    )
    return [b if a == MISSING else a for a, b in zip(first, second, strict=True)]


def _labelled(texts: Sequence[str], field: Field) -> list[str]:
    find = _Finder([code for code, _ in field.codes])
    return [text if (at := find(text)) == MISSING else field.codes[at][1] for text in texts]


class _Finder:
    """Finds a text among levels: as it stands, else tidied, else by its value if only one level has that."""

    def __init__(self, levels: Sequence[str]) -> None:
        self.levels = levels
        self.exact = {level: i for i, level in enumerate(levels)}
        self.loose: dict[Callable[[str], Hashable], dict[Hashable, int]] = {}

    def __call__(self, text: str) -> int:
        if text in self.exact:
            return self.exact[text]
        for key in (tidy, _value):
            if key not in self.loose:
                self.loose[key] = self._index(key)
            found = self.loose[key].get(key(text), MISSING)
            # A spreadsheet turns 007 into 7, but nothing turns 7 into 007.
            if found != MISSING and (key is tidy or not _PADDED.match(text.strip())):
                return found
        return MISSING

    def _index(self, key: Callable[[str], Hashable]) -> dict[Hashable, int]:
        index: dict[Hashable, int] = {}
        for i, level in enumerate(self.levels):
            if (value := key(level)) is not None:
                index[value] = MISSING if value in index else i
        return index


def _value(text: str) -> Decimal | None:
    """2, 2.0 and 2,0 are one value; so are TRUE, true and 1."""
    text = text.strip()
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
