"""Baskets of items, from lines of a file, (transaction, item) pairs, flags, lists or an ordinary table."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from glassmine.base.arrays import Codes
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import forget, note, tally
from glassmine.base.words import counted, listing, quoted
from glassmine.data import bins, levels, sources, text
from glassmine.data.cells import are_single
from glassmine.data.column import MISSING
from glassmine.data.dataset import Dataset
from glassmine.data.items import Origin, flag_items, value_items
from glassmine.data.options import Reading, Roles
from glassmine.data.parts import Parts
from glassmine.data.read import Source, open_table, read
from glassmine.data.roles import is_identifier
from glassmine.data.sources import delimited, frames
from glassmine.data.sources.header import is_value
from glassmine.data.table import Table

MOST_BASKETS = 2**31 - 1

type Layout = Literal["lists", "lines", "pairs", "columns"]

_LINE_FILES = (".basket", ".baskets", ".dat")
_TRANSACTION = re.compile(
    r"trans|basket|order|invoice|receipt|ticket|session|visit|customer|user|member|patient"
    r"|(\b|_|^t)id$|(?-i:[a-z]I[Dd]$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Baskets:
    """``basket[i]`` holds ``items[item[i]]``. No pair repeats; every item occurs; a basket may be empty.

    Where each basket is a row of a table, the ``origins`` say which cells make each item.
    """

    items: tuple[str, ...]
    n_baskets: int
    basket: Codes
    item: Codes
    name: str = "data"
    origins: Sequence[Origin] = ()

    @property
    def parts(self) -> Parts[Baskets]:
        return Parts([self])

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.n_baskets,)


@dataclass(frozen=True, eq=False)
class PartedBaskets:
    """Parts of so many baskets each. They all list the same items, of which each occurs in some part."""

    items: tuple[str, ...]
    sizes: tuple[int, ...]
    parts: Parts[Baskets]
    name: str
    origins: Sequence[Origin] = ()

    @property
    def n_baskets(self) -> int:
        return sum(self.sizes)


def read_baskets(source: Source, reading: Reading, roles: Roles | None = None) -> Baskets:
    """Read baskets in the layout that ``reading.baskets`` names, or that the source shows.

    ``roles.exclude`` leaves columns of a table out.
    """
    return with_items(_read(source, reading, () if roles is None else roles.excluded))


def with_items[B: (Baskets, PartedBaskets)](baskets: B) -> B:
    if not baskets.items:
        raise GlassmineError(f"There are no items in {baskets.name}.")
    if baskets.n_baskets > MOST_BASKETS:
        raise GlassmineError(f"{baskets.name} has over {MOST_BASKETS:,} baskets, which is the limit.")
    return baskets


def holds_lines(path: Path, reading: Reading) -> bool:
    named = path.name.lower().removesuffix(".gz").endswith(_LINE_FILES)
    return reading.baskets == "lines" or (named and not reading.baskets)


def require_no_columns(reading: Reading, exclude: Sequence[str]) -> None:
    """Lines and lists of items have none, so a setting about a table would be lost on them."""
    given = {"exclude": exclude} | {
        name: getattr(reading, name) for name in ("types", "sheet", "table", "query")
    }
    for name in filter(given.get, given):
        raise GlassmineError(
            f"`{name}` is for a table, and these baskets are lists of items. `without` leaves items out."
        )


def _is_listed(source: Source) -> bool:
    if isinstance(source, list | tuple):
        return not any(isinstance(row, dict) for row in source[:1])
    return isinstance(source, pl.Series) or (
        getattr(source, "ndim", 0) == 1 and not isinstance(source, np.ndarray)
    )


def holds_items(source: Source, reading: Reading) -> bool:
    """Whether a source names its items, as far as can be told without opening it."""
    lines = isinstance(source, str | os.PathLike) and holds_lines(Path(source), reading)
    return lines or reading.baskets in ("lines", "pairs") or _is_listed(source)


def _read(source: Source, reading: Reading, exclude: Sequence[str]) -> Baskets:
    if _is_listed(source):
        require_no_columns(reading, exclude)
        return _from_lists(list(source))
    if not isinstance(source, Dataset) and sources.format_of(source) == "delimited":
        if holds_lines(path := Path(source), reading):
            require_no_columns(reading, exclude)
            return from_lines(path, reading)
        try:
            table = open_table(path, reading)
        except GlassmineError as error:
            if reading.baskets or isinstance(error.__cause__, OSError):
                raise
            raise GlassmineError(f"{error} If each line is a basket, set `baskets` to 'lines'.") from error
    else:
        table = open_table(source, reading)
    layout, names = layout_of(table, reading, exclude)
    if layout != "columns":
        return from_cells(table, layout, names)
    data = read(source if isinstance(source, Dataset) else table, reading)
    return from_columns(data, exclude, reading.baskets).parts.first()


def layout_of(table: Table, reading: Reading, exclude: Sequence[str]) -> tuple[Layout, list[str]]:
    """How a table holds its baskets, and in which columns."""
    given = reading.baskets
    table.require(exclude)
    kept = [name for name in table.frame.columns if name not in exclude]
    lists = [name for name in kept if table.columns[name].dtype in (pl.List, pl.Array, pl.Object)]
    if len(lists) == 1 and len(kept) <= 2:
        return "lists", lists
    if given == "lines":
        return "lines", kept
    if given == "pairs" and len(kept) != 2:
        raise GlassmineError(
            f"Pairs are two columns, the transaction and the item, but {table.name} has {listing(kept)}. "
            "Name the others in `exclude`."
        )
    if not given and len(kept) == 2 and _is_transaction(kept[0], table.columns[kept[0]]):
        note(f"Each {quoted(kept[0])} is a basket of {quoted(kept[1])}. Otherwise set `baskets` to 'table'.")
        return "pairs", kept
    if not given and table.written and _is_padded_lines(list(table.columns.values())):
        raise GlassmineError(
            f"The rows of {table.name} look like baskets of differing lengths. Set `baskets` to 'lines' "
            "(and `header` to 1 if the first line holds no items), or to 'table'."
        )
    return "pairs" if given == "pairs" else "columns", kept


def from_cells(table: Table, layout: Layout, names: list[str]) -> Baskets:
    """The baskets of a table whose cells are items."""
    columns = [table.columns[name] for name in names]
    if layout == "pairs":
        keys, owner, cells = pairs_of(table, names)
        return replace(_gathered(owner, len(keys), cells, table.written), name=table.name)
    rows = columns[0].to_list() if layout == "lists" else list(zip(*columns, strict=True))
    return replace(_from_lists(rows), name=table.name)


def from_lines(path: Path, reading: Reading) -> Baskets:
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
        tally(lambda count, _: f"Skipped {counted(count, 'line')} with no items.", blank)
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


def pairs_of(table: Table, names: list[str]) -> tuple[tuple[str, ...], Codes, pl.Series]:
    """The transactions' names, and for each row that has one its position among them and its item."""
    keys, owner = named(table.columns[names[0]], table.written)
    cells = table.columns[names[1]]
    if (own := table.declared.get(names[1])) and own.codes:
        cells = (
            read(Table(cells.to_frame(names[1]), declared=table.declared), Reading())
            .to_frame()
            .to_series()
            .alias("")
        )
    if lost := np.count_nonzero(owner < 0):
        tally(lambda count, _: f"Set aside {counted(count, 'row')} with no {quoted(names[0])}.", int(lost))
        cells, owner = cells.filter(owner >= 0), owner[owner >= 0]
    return keys, owner, cells


def named(cells: pl.Series, written: bool) -> tuple[tuple[str, ...], Codes]:
    """The names that occur in a column, and each cell's position among them."""
    if not are_single(cells):
        raise GlassmineError("An item is a name or a number, but some of these are lists or bytes.")
    found = levels.distinct(cells.cast(pl.String) if cells.dtype == pl.Enum else cells)
    names = levels.levels_of(found.texts, written)
    key = levels.tidy if written else str
    position = {key(name): i for i, name in enumerate(names)}
    return names, found.recoded([position.get(key(each), MISSING) for each in found.texts])


def _gathered(owner: Codes, count: int, cells: pl.Series, written: bool) -> Baskets:
    items, item = named(cells, written)
    pairs = np.sort((owner.astype(np.int64) << 32 | item)[item >= 0])
    pairs = np.append(pairs[:1], pairs[1:][pairs[1:] != pairs[:-1]])
    return Baskets(items, count, (pairs >> 32).astype(np.int32), pairs.astype(np.int32))


def from_columns(data: Dataset, exclude: Sequence[str], layout: str | None) -> PartedBaskets:
    """Each row is a basket: of the flags that it has set, or else of its value in each column."""
    columns = [column for column in data.columns if column.name not in exclude]
    if identifiers := [c.name for c in columns if c.name not in data.chosen and is_identifier(c)]:
        note(f"Left out as identifiers: {listing(identifiers, most=20)}. To use one, name it in `types`.")
        columns = [column for column in columns if column.name not in identifiers]
    forget([*exclude, *identifiers])
    names, origins = (layout != "table" and flag_items(data, columns, layout)) or value_items(data, columns)
    parts = data.parts.map(partial(_of_rows, names, origins))
    return PartedBaskets(names, data.sizes, parts, data.name, origins)


def _of_rows(names: tuple[str, ...], origins: list[Origin], part: Dataset) -> Baskets:
    owners, items = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    everyone = np.arange(part.n_rows, dtype=np.int32)
    for field, edges, numbers, _ in origins:
        cells = part[field.name].cells
        own = numbers.take(cells if edges is None else bins.bin_codes(cells, edges))
        held = slice(None) if own.min(initial=0) >= 0 else own >= 0
        owners.append(everyone[held])
        items.append(own[held])
    return Baskets(names, part.n_rows, np.concatenate(owners), np.concatenate(items), part.name, origins)
