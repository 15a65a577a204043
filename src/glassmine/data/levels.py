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

BLOCK = 50_000  # cells whose hashes stay in the cache
FEW = 2000  # cells that Python looks up sooner than polars plans its queries

_OTHER = -2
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
    if len(cells) <= FEW:
        listed = cells.to_list()
        texts = [*expected, *sorted(set(listed) - {None, *expected})]
        place = {text: at for at, text in enumerate(texts)} | {None: MISSING}
        return Distinct(texts, np.fromiter(map(place.__getitem__, listed), np.int32, len(listed)))
    texts = list(expected) or sorted(text for text in spread(cells).unique().to_list() if text is not None)
    codes = _by_hash(cells, texts)
    if codes.min(initial=0) == _OTHER:
        rows = np.flatnonzero(codes == _OTHER)
        rest = cells.gather(rows)
        texts = list(dict.fromkeys([*texts, *rest.unique().sort().to_list()]))
        codes[rows] = _codes(rest.cast(pl.Enum(texts)))
    return Distinct(texts, codes)


def _by_hash(cells: pl.Series, texts: list[str]) -> Codes:
    """Positions in ``texts`` by 64-bit hash, at three times the speed of a cast to Enum.

    Cells that are none of the texts, or whose text lost its slot to another, are ``_OTHER``.
    """
    keys = pl.Series([*texts, None], dtype=pl.String).hash().to_numpy().view(np.int64)
    mask = min(64 << len(keys).bit_length(), 1 << 22) - 1
    slots = np.zeros(mask + 1, dtype=np.intp)
    slots[keys & mask] = [*range(len(texts)), MISSING]
    codes = np.empty(len(cells), dtype=np.int32)
    for start in range(0, len(cells), BLOCK):
        hashes = cells.slice(start, BLOCK).hash().to_numpy().view(np.int64)
        found = slots.take(hashes & mask)
        found[keys.take(found) != hashes] = _OTHER
        codes[start : start + BLOCK] = found
    return codes


def as_text(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Datetime:
        return series.dt.to_string("%Y-%m-%d" if only_days(series) else "%Y-%m-%d %H:%M:%S")
    if series.dtype == pl.Duration:
        return series.dt.to_string("polars")
    return series if series.dtype == pl.String else series.cast(pl.String)


def _codes(enum: pl.Series) -> Codes:
    physical = enum.to_physical()
    if enum.null_count():
        physical = physical.cast(pl.Int32 if physical.dtype != pl.UInt8 else pl.Int16).fill_null(MISSING)
    return physical.to_numpy().astype(np.int32)


def tidy(text: str) -> str:
    """Text without the differences that nobody sees: outer spaces, hard spaces and composed accents."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " ")).strip()


def levels_of(texts: Iterable[str], written: bool) -> tuple[str, ...]:
    """The levels of a nominal column: numbers by value, anything else in the order of Unicode."""
    spellings = {tidy(text): text.strip() for text in sorted(texts)}.values() if written else texts
    levels = sorted(level for level in spellings if level.strip())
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
    if (written or not series.dtype.is_float()) and all(
        re.fullmatch(r"0|-?[1-9]\d{0,17}", level) for level in levels
    ):
        return "integer"
    return "float" if series.dtype.is_float() else "text"


def positions(texts: Sequence[str], field: Field, own: Field | None = None) -> list[int]:
    """The level of ``field`` that each text stands for. ``own`` is what the texts' source declares."""
    find = _Finder(field.levels)
    if own is not None and own.codes and own is not field:
        # A source may number the same labels otherwise, so its own labels go first.
        labels = _labelled(texts, own)
        if any(find(label) != MISSING for label, text in zip(labels, texts, strict=True) if label != text):
            return [find(label) for label in labels]
    if not field.codes:
        return [find(text) for text in texts]
    # Labels may be digits themselves, so one that is no code shows that the column holds labels.
    labels, names = _labelled(texts, field), {label for _, label in field.codes}
    as_labels = own is not field and not (names - dict(field.codes).keys()).isdisjoint(texts)
    return [
        find(text if as_labels and text in names else label)
        for text, label in zip(texts, labels, strict=True)
    ]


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
