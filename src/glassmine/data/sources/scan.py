"""The quick way through a very large file of plain numbers and repeated texts.

It parses and encodes in one pass, so the cells never exist as text. It decides nothing: at the first thing
that needs a closer look it gives up, and the file is read the ordinary way.
"""

import mmap
import re
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import parallel_map, thread_count
from glassmine.data import numerals
from glassmine.data.sources import scan_kernels as kernels

PART = 80_000_000  # most bytes for one thread at a time
BLOCK = 24_000  # bytes whose cell boundaries stay in the cache
MARGIN = 128  # bytes that the kernels may look past a part


class _Part(NamedTuple):
    data: bytes | mmap.mmap
    start: int
    stop: int

    @property
    def array(self) -> Array:
        return np.frombuffer(self.data, np.uint8)


class _Scanned(NamedTuple):
    texts: list[list[str | None]]
    codes: Array


class _Irregular(Exception):
    """The file is not for this reader."""


def read(
    path: Path, start: int, separator: str, quote: str, sample: list[pl.Series], as_text: set[int]
) -> pl.DataFrame | None:
    """The lines from byte ``start``, whose first cells are ``sample``. Texts come as Enum columns."""
    holds = np.array([kernels.TEXT if i in as_text else _holds(cells) for i, cells in enumerate(sample)])
    is_text = holds == kernels.TEXT
    places = np.where(is_text, np.cumsum(is_text), np.cumsum(~is_text)) - 1
    with path.open("rb") as file:
        parts = _parts(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), start)
    sizes = parallel_map(lambda part: kernels.count_lines(part.array, part.start, part.stop), parts)
    firsts = [0, *accumulate(sizes)]
    numbers, blanks = np.empty((np.count_nonzero(~is_text), firsts[-1])), np.zeros(len(holds), np.int64)

    def scan(i: int) -> _Scanned:
        return _scan(parts[i], firsts[i], sizes[i], separator, quote, holds, places, numbers, blanks)

    def column(i: int) -> pl.Series:
        if not is_text[i]:
            return pl.Series(str(i), numbers[places[i]], nan_to_null=bool(blanks[i]))
        return _texts([(part.texts[places[i]], part.codes[places[i]]) for part in scanned]).alias(str(i))

    try:
        scanned = parallel_map(scan, range(len(parts)))
    except _Irregular, UnicodeDecodeError:
        return None
    return pl.DataFrame(parallel_map(column, range(len(holds))))


def _texts(parts: list[tuple[list[str | None], Array]]) -> pl.Series:
    """One column from parts that each numbered their texts in their own way."""
    levels = sorted({text for texts, _ in parts for text in texts if text is not None})
    position: dict[str | None, int] = {level: i for i, level in enumerate(levels)}
    dtype = np.min_scalar_type(len(levels))
    lookups = (np.array([position.get(text, len(levels)) for text in texts], dtype) for texts, _ in parts)
    # In blocks, because NumPy first widens the indices.
    blocks = (np.array_split(own, 1 + len(own) // BLOCK) for _, own in parts)
    codes = np.concatenate([table.take(b) for table, own in zip(lookups, blocks, strict=True) for b in own])
    return pl.Series(codes).cat.to(pl.Enum(levels), strict=False)


def _holds(cells: pl.Series) -> int:
    if numerals.plain_column(cells) is None:
        return kernels.TEXT
    return kernels.FRACTION if cells.str.contains(r"\d\.|\.\d").any() else kernels.WHOLE


def _parts(data: mmap.mmap, start: int) -> list[_Part]:
    """Whole lines. The last few are copied, to give them a margin and exactly one line end."""
    tail = max(start, data.rfind(b"\n", start, len(data) - 8 * MARGIN) + 1)
    count = thread_count() * (1 + len(data) // (PART * thread_count()))
    rough = (start + (tail - start) * i // count for i in range(1, count))
    cuts = {start, tail, *(data.find(b"\n", at, tail) + 1 or tail for at in rough)}
    last = b"\n" + data[tail:].rstrip(b"\r\n") + b"\n"
    return [
        *(_Part(data, *span) for span in pairwise(sorted(cuts))),
        _Part(last + bytes(MARGIN), 1, len(last)),
    ]


def _scan(
    part: _Part,
    first: int,
    rows: int,
    separator: str,
    quote: str,
    holds: Ints,
    places: Ints,
    numbers: Floats,
    blanks: Ints,
) -> _Scanned:
    count, slots = len(holds) - len(numbers), 2 * kernels.MOST_TEXTS
    ends = np.empty(max(BLOCK, 16 * (part.stop - part.start) // rows), np.uint64)
    keys, codes = np.zeros((count, slots), np.uint64), np.zeros((count, slots), np.uint16)
    spans, texts = np.zeros((count, kernels.MOST_TEXTS, 2), np.int64), np.empty((count, rows), np.uint16)
    scratch = np.empty((3, len(ends) // len(holds)), np.uint64)
    odd: Ints = np.empty((rows + 1000, 4), np.int64)
    marks = (ord(separator), ord(quote))
    tables: tuple[Array, Array, Array, Array, Ints, Ints] = (keys, codes, spans, texts, blanks, odd)
    found = kernels.scan(
        part.array, part.start, part.stop, *marks, holds, places, ends, scratch, numbers, first, *tables
    )
    if found < 0:
        raise _Irregular
    if found:
        column, row = odd[:found, 0], odd[:found, 1]
        cells = [part.data[at:end].decode().strip() for at, end in odd[:found, 2:].tolist()]
        numbers[places[column], first + row] = _odd_numbers(pl.Series(cells), holds[column] == kernels.WHOLE)
    spelt = ([part.data[at:end].decode() for at, end in own[1 : own[0, 0] + 1].tolist()] for own in spans)
    return _Scanned([[None, *(_unquoted(cell, quote) for cell in cells)] for cells in spelt], texts)


def _odd_numbers(cells: pl.Series, whole: Array) -> Floats:
    """Exponents and markers. A marker is held as infinity, which is later counted as unusable."""
    values, marked = cells.cast(pl.Float64, strict=False).to_numpy(), numerals.markers(cells).to_numpy()
    if (~marked & (whole | np.isnan(values) | cells.str.contains("^0[0-9]").to_numpy())).any():
        raise _Irregular
    return np.where((cells == "").to_numpy(), np.nan, np.where(marked, np.inf, values))


def _unquoted(cell: str, quote: str) -> str | None:
    cell = cell.removesuffix("\r")
    if quote in cell or "\r" in cell:
        if not re.fullmatch(f"{quote}([^{quote}]|{quote}{quote})*{quote}", cell):
            raise _Irregular
        cell = cell[1:-1].replace(quote * 2, quote)
    return cell or None
