"""Baskets of items, from lines of a file, (transaction, item) pairs, flags, lists or an ordinary table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Codes, Flags
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import counted, listing, quoted
from glassmine.data import bins, levels, sources, text
from glassmine.data.cells import are_single
from glassmine.data.column import MISSING, Column
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading, Roles
from glassmine.data.read import Source, open_table, read
from glassmine.data.roles import is_identifier
from glassmine.data.schema import value_text
from glassmine.data.sources import delimited, frames
from glassmine.data.sources.header import is_value
from glassmine.data.table import Table

BINS = 4  # for a number in an ordinary table

_LINE_FILES = (".basket", ".baskets", ".dat")
_YES = {"1", "true", "t", "yes", "y", "x"}
_NO = {"0", "false", "f", "no", "n", "?"}
_TRANSACTION = re.compile(
    r"trans|basket|order|invoice|receipt|ticket|session|visit|customer|user|member|patient"
    r"|(\b|_|^t)id$|(?-i:[a-z]I[Dd]$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Baskets:
    """``basket[i]`` holds ``items[item[i]]``. No pair repeats; every item occurs; a basket may be empty."""

    items: tuple[str, ...]
    n_baskets: int
    basket: Codes
    item: Codes
    name: str = "data"


def read_baskets(source: Source, reading: Reading, roles: Roles | None = None) -> Baskets:
    """Read baskets in the layout that ``reading.baskets`` names, or that the source shows.

    ``roles.exclude`` leaves columns of a table out.
    """
    exclude = () if roles is None else roles.exclude
    baskets = _read(source, reading, [exclude] if isinstance(exclude, str) else exclude)
    if not baskets.items:
        raise GlassmineError(f"There are no items in {baskets.name}.")
    return baskets


def _read(source: Source, reading: Reading, exclude: Sequence[str]) -> Baskets:
    layout = reading.baskets
    if isinstance(source, pl.Series) or (
        getattr(source, "ndim", 0) == 1 and not isinstance(source, np.ndarray)
    ):
        source = list(source)
    if isinstance(source, list | tuple) and not any(isinstance(row, dict) for row in source[:1]):
        return _from_lists(source)
    if not isinstance(source, Dataset) and sources.format_of(source) == "delimited":
        path = Path(source)
        if layout == "lines" or (not layout and path.name.lower().removesuffix(".gz").endswith(_LINE_FILES)):
            return _from_file(path, reading)
        try:
            table = open_table(path, reading)
        except GlassmineError as error:
            if layout or isinstance(error.__cause__, OSError):
                raise
            raise GlassmineError(f"{error} If each line is a basket, set `baskets` to 'lines'.") from error
    else:
        table = open_table(source, reading)
    table.require(exclude)
    kept = [name for name in table.frame.columns if name not in exclude]
    lists = [name for name in kept if table.columns[name].dtype in (pl.List, pl.Array, pl.Object)]
    if len(lists) == 1 and len(kept) <= 2:
        return replace(_from_lists(table.columns[lists[0]].to_list()), name=table.name)
    if layout == "lines":
        return replace(
            _from_lists(list(zip(*(table.columns[name] for name in kept), strict=True))), name=table.name
        )
    if layout == "pairs" or (
        not layout and len(kept) == 2 and _is_transaction(kept[0], table.columns[kept[0]])
    ):
        return _from_pairs(table, kept, announced=not layout)
    if not layout and table.written and _is_padded_lines(list(table.columns.values())):
        raise GlassmineError(
            f"The rows of {table.name} look like baskets of differing lengths. Set `baskets` to 'lines' "
            "(and `header` to 1 if the first line holds no items), or to 'table'."
        )
    data = read(source if isinstance(source, Dataset) else table, reading)
    return _from_table(data, [c for c in data.columns if c.name not in exclude], layout)


def _from_file(path: Path, reading: Reading) -> Baskets:
    content = text.decode(text.unpacked(path), path.name, reading.encoding).encode()
    separator = delimited.chosen_separator(reading) or _separator(content, reading)
    skipped = {*reading.skipped, *range(1, (reading.header or 0) + 1)}
    if b'"' in content or skipped:
        dialect = delimited.Dialect(separator, '"')
        rows = [
            r.cells
            for r in delimited.rows(delimited.Text(content, path.name), dialect)
            if r.line not in skipped
        ]
        sizes = np.array([len(row) for row in rows], dtype=np.int64)
        cells = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
    else:
        split = pl.Series(
            re.split("\r\n?|\n", content.decode()) if b"\r" in content else content.decode().split("\n")
        )
        split = split.str.split(separator)
        sizes, cells = split.list.len().to_numpy(), split.explode()
    owner = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    baskets = _gathered(owner, len(sizes), cells, written=True)
    filled = np.zeros(len(sizes), dtype=np.bool_)
    filled[baskets.basket] = True
    count = int(np.count_nonzero(filled))
    if blank := int(baskets.basket.max(initial=-1)) + 1 - count:
        note(f"Skipped {counted(blank, 'line')} with no items.")
        baskets = replace(baskets, basket=(np.cumsum(filled, dtype=np.int32) - np.int32(1))[baskets.basket])
    return replace(baskets, n_baskets=count, name=path.name)


def _separator(content: bytes, reading: Reading) -> str:
    """Lines of whole numbers with spaces between them are the format of the FIMI collection."""
    if re.fullmatch(rb"[\d\s]*", content[:10_000]) and b"\t" not in content[:10_000]:
        return " "
    return delimited.find_dialect(content, reading)[0].separator


def _from_lists(rows: Sequence[Iterable[object] | None]) -> Baskets:
    lists = []
    for number, row in enumerate(rows, 1):
        if row is not None and (isinstance(row, str | bytes) or not hasattr(row, "__iter__")):
            raise GlassmineError(f"A basket is a list of items, but basket {number:,} is {row!r}.")
        lists.append([] if row is None else row if isinstance(row, list) else list(row))
    cells = frames.from_values(list(chain.from_iterable(lists)))
    owner = np.repeat(np.arange(len(lists), dtype=np.int32), [len(row) for row in lists])
    return _gathered(owner, len(lists), cells, written=False)


def _is_padded_lines(columns: list[pl.Series]) -> bool:
    """Whether each column is emptier than the one before, and the first two share their names."""
    gaps = [series.null_count() for series in columns]
    if len(gaps) < 3 or gaps != sorted(gaps) or gaps[-1] <= len(columns[0]) / 2:
        return False
    first, second = (set(series.drop_nulls().unique()) for series in columns[:2])
    shared = [name for name in first & second if isinstance(name, str) and not is_value(name)]
    return len(shared) > max(3, len(second) / 2)


def _is_transaction(name: str, series: pl.Series) -> bool:
    """Whether the first of two columns names baskets: by its name, or by coming in many short runs."""
    if _TRANSACTION.search(name):
        return True
    count = series.n_unique()
    return not series.dtype.is_float() and count > 2 and count == len(series.rle()) < len(series)


def _from_pairs(table: Table, names: list[str], announced: bool) -> Baskets:
    if len(names) != 2:
        raise GlassmineError(
            f"Pairs are two columns, the transaction and the item, but {table.name} has {listing(names)}. "
            "Name the others in `exclude`."
        )
    if announced:
        note(
            f"Each {quoted(names[0])} is a basket of {quoted(names[1])}. Otherwise set `baskets` to 'table'."
        )
    keys, owner = _named(table.columns[names[0]], table.written)
    cells = table.columns[names[1]]
    if (own := table.declared.get(names[1])) and own.codes:
        cells = (
            read(Table(cells.to_frame(names[1]), declared=table.declared), Reading())
            .to_frame()
            .to_series()
            .alias("")
        )
    if lost := np.count_nonzero(owner < 0):
        note(f"Set aside {counted(lost, 'row')} with no {quoted(names[0])}.")
        cells, owner = cells.filter(owner >= 0), owner[owner >= 0]
    return replace(_gathered(owner, len(keys), cells, table.written), name=table.name)


def _named(cells: pl.Series, written: bool) -> tuple[tuple[str, ...], Codes]:
    """The names that occur in a column, and each cell's position among them."""
    if not are_single(cells):
        raise GlassmineError("An item is a name or a number, but some of these are lists or bytes.")
    found = levels.distinct(cells.cast(pl.String) if cells.dtype == pl.Enum else cells)
    names = levels.levels_of(found.texts, written)
    key = levels.tidy if written else str
    position = {key(name): i for i, name in enumerate(names)}
    return names, found.recoded([position.get(key(each), MISSING) for each in found.texts])


def _gathered(owner: Codes, count: int, cells: pl.Series, written: bool) -> Baskets:
    items, item = _named(cells, written)
    pairs = np.sort((owner.astype(np.int64) << 32 | item)[item >= 0])
    pairs = np.append(pairs[:1], pairs[1:][pairs[1:] != pairs[:-1]])
    return Baskets(items, count, (pairs >> 32).astype(np.int32), pairs.astype(np.int32))


def _from_table(data: Dataset, columns: list[Column], layout: str | None) -> Baskets:
    if identifiers := [c.name for c in columns if c.name not in data.chosen and is_identifier(c)]:
        note(f"Left out as identifiers: {listing(identifiers, most=20)}. To use one, name it in `types`.")
        columns = [column for column in columns if column.name not in identifiers]
    if layout != "table" and (baskets := _from_flags(data, columns, layout)):
        return baskets
    if binned := [c.name for c in columns if not c.field.categorical and len(c.ranking.distinct) > BINS]:
        note(f"Cut into up to {BINS} ranges of equal frequency: {listing(binned, most=20)}.")
    names: list[str] = []
    owners, items = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    everyone = np.arange(data.n_rows, dtype=np.int32)
    for column in columns:
        own, codes = _items(column.without_unused_levels())
        known = slice(None) if codes.min(initial=0) >= 0 else codes >= 0
        owners.append(everyone[known])
        items.append(codes[known] + np.int32(len(names)))
        names += own
    return Baskets(tuple(names), data.n_rows, np.concatenate(owners), np.concatenate(items), data.name)


def _from_flags(data: Dataset, columns: list[Column], layout: str | None) -> Baskets | None:
    rows: dict[str, Array] = {}
    for at, column in enumerate(columns):
        if (ticked := _ticked(column, counts=layout == "flags")) is not None:
            rows[column.name] = np.flatnonzero(ticked).astype(np.int32)
        elif at == 0 and column.name not in data.chosen and len(column.ranking.distinct) == data.n_rows:
            continue  # the baskets' own names
        elif layout == "flags":
            raise GlassmineError(
                f"{quoted(column.name)} does not hold flags such as 1 and 0. Name it in `exclude`."
            )
        else:
            return None
    if not rows:
        return None
    if columns[0].name not in rows:
        note(f"{quoted(columns[0].name)} is taken to name the baskets.")
    if not layout:
        note(
            "Each column is an item that a basket has or lacks. To mine absences too, "
            "set `baskets` to 'table'."
        )
    rows = {name: owners for name, owners in rows.items() if len(owners)}
    item = np.repeat(np.arange(len(rows), dtype=np.int32), [len(owners) for owners in rows.values()])
    return Baskets(tuple(rows), data.n_rows, np.concatenate([item[:0], *rows.values()]), item, data.name)


def _ticked(column: Column, counts: bool) -> Flags | None:
    """The rows that a column of flags marks; None for any other column. ``counts`` lets 2 mean yes."""
    if column.field.categorical:
        words = [level.lower() for level in column.field.levels]
        if not set(words) <= _YES | _NO:
            return None
        return np.array([*(word in _YES for word in words), False])[column.cells]
    ticked = column.cells > 0
    return (
        ticked
        if column.field.kind == "numeric" and (counts or np.isin(column.cells[~column.missing], (0, 1)).all())
        else None
    )


def _items(column: Column) -> tuple[list[str], Codes]:
    name, kind = column.name, column.field.kind
    if column.field.categorical:
        return [f"{name}={level}" for level in column.field.levels], column.cells
    codes, distinct = column.ranking
    if len(distinct) <= BINS:
        return [f"{name}={value_text(value, kind)}" for value in distinct], codes
    cuts = bins.equal_frequency(column, BINS)
    edges = [value_text(cut, kind) for cut in cuts]
    between = [f"{low}<{name}<={high}" for low, high in pairwise(edges)]
    return [f"{name}<={edges[0]}", *between, f"{name}>{edges[-1]}"], bins.bin_codes(column.cells, cuts)
