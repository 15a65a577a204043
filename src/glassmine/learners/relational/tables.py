"""A folder, a database or a dict of tables, read as relations. A table is read only if it is needed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import Notice, announce, collected, note, silenced
from glassmine.base.words import counted, listing, quoted
from glassmine.data import levels, sources
from glassmine.data.column import Column
from glassmine.data.options import Reading
from glassmine.data.read import open_table, read
from glassmine.data.schema import level_text, value_text
from glassmine.data.table import Table
from glassmine.learners.relational.facts import Constants, frame_of, no_rows
from glassmine.learners.relational.theory import Argument, Kind

_ENDINGS = (".csv", ".tsv", ".tab")  # of text files; other text in a folder is not taken for a table
_CODE = r"\d[^\W\deE]|[^\W\deE]\d|^\s*[eE]\d|\d[eE]\s*$"  # a digit beside a letter that is no exponent


class Tables:
    def __init__(self, source: Any, reading: Reading) -> None:
        self.constants, self.reading = Constants(), reading
        self.database = not isinstance(source, Mapping) and sources.format_of(source) == "databases"
        self.sources: dict[str, Any]
        if isinstance(source, Mapping):
            self.sources = {str(name): table for name, table in source.items()}
        elif self.database:
            from glassmine.data.sources import databases

            self.sources = dict.fromkeys(databases.table_names(source), source)
        else:
            self.sources = _files(source)

    def read(self, name: str, like: Sequence[Argument] = ()) -> tuple[pl.DataFrame, tuple[Argument, ...]]:
        """A table's rows as codes, and its columns. ``like`` are the columns that it had before."""
        if name not in self.sources:
            raise unknown("table", name, self.sources)
        reading = replace(self.reading, table=name) if self.database else self.reading
        return self.encode(name, self.sources[name], like, reading)

    def encode(
        self, name: str, source: Any, like: Sequence[Argument] = (), reading: Reading | None = None
    ) -> tuple[pl.DataFrame, tuple[Argument, ...]]:
        """The same for any source, or for a list of tuples."""
        reading = reading or self.reading
        with silenced(), collected() as notices:
            table = open_table(_listed(name, source, like), reading)
            names = _matched(table, like)
            if table.frame.is_empty():
                return no_rows(len(names)), tuple(like) or tuple(Argument(column, "text") for column in names)
            earlier = dict(zip(names, like, strict=False))
            with silenced():
                data = read(table, reading)
                if coded := [c.name for c in data.columns if _holds_codes(c, table, earlier.get(c.name))]:
                    data = read(table, replace(reading, types=dict.fromkeys(coded, "nominal")))
        for notice in (*notices, *data.notices):
            announce(Notice(f"In {quoted(name)}: {notice.text}", notice.level))
        if like and (lost := [column for column in names if column not in data]):
            raise GlassmineError(f"In {quoted(name)}, {listing(lost)} should hold single values.")
        columns = [data[column] for column in names if column in data]
        frame = frame_of([self._codes(column) for column in columns]).select(pl.all().replace(0, None))
        return frame.unique(), tuple(Argument(column.name, _kind(column)) for column in columns)

    def _codes(self, column: Column) -> Any:
        field, (cells, values) = column.field, column.ranking
        texts = field.levels if field.categorical else [value_text(v, field.kind) for v in values.tolist()]
        return np.array([*map(self.constants.code, texts), 0], dtype=np.uint32)[cells]


def _files(source: Any) -> dict[str, Path]:
    if not isinstance(source, str | os.PathLike) or not (folder := Path(source).expanduser()).is_dir():
        what = f"{source} is not a folder" if isinstance(source, str | os.PathLike) else "This is one table"
        raise GlassmineError(
            f"{what}. Give a folder with a file for each table, a database, or a dict of tables."
        )
    files: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        plain = Path(file.name.removesuffix(".gz"))
        known = plain.suffix.lower() in _ENDINGS or sources.format_of(file) not in ("delimited", "databases")
        hidden = file.name.startswith((".", "~$"))
        if known and not hidden and (file.is_file() or plain.suffix == ".parquet"):
            if plain.stem in files:
                raise GlassmineError(
                    f"{files[plain.stem].name} and {file.name} would both be the table {quoted(plain.stem)}. "
                    "Rename or remove one."
                )
            files[plain.stem] = file
    if not files:
        raise GlassmineError(f"{source} holds no tables. Save each as a .csv, .parquet or .xlsx file.")
    return files


def _listed(name: str, source: Any, like: Sequence[Argument]) -> Any:
    """A list of tuples, or of single values, as a table. Any other source stays as it is."""
    if not isinstance(source, list | tuple | set | frozenset):
        return source
    rows = [tuple(row) if isinstance(row, list | tuple) else (row,) for row in source]
    width = len(like) or (len(rows[0]) if rows else 0)
    if not width or any(len(row) != width for row in rows):
        wanted = counted(width, "value") if width else "a value, and there must be one"
        raise GlassmineError(f"Each tuple of {quoted(name)} must have {wanted}.")
    names = [argument.column for argument in like] or [f"column_{i + 1}" for i in range(width)]
    return Table(
        pl.DataFrame({column: _series(row[i] for row in rows) for i, column in enumerate(names)}), name
    )


def _series(cells: Iterable[object]) -> pl.Series:
    from glassmine.data.sources import frames

    values = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    if any(isinstance(value, str) for value in values):
        return pl.Series([None if value is None else level_text(value) for value in values], dtype=pl.String)
    return frames.from_values(values)


def _matched(table: Table, like: Sequence[Argument]) -> list[str]:
    """The columns that stand for ``like``: by name, else ignoring case, else by position."""
    names, wanted = list(table.columns), [argument.column for argument in like]
    folded = {name.casefold(): name for name in names}
    found = [name if name in names else folded.get(name.casefold()) for name in wanted]
    if None not in found:
        return [name for name in found if name is not None] or names
    if len(names) != len(wanted) or any(new not in (None, names[i]) for i, new in enumerate(found)):
        raise GlassmineError(
            f"{table.name} should have the columns {listing(wanted)}, but has {listing(names)}."
        )
    note(f"The columns {listing(names)} are taken for {listing(wanted)}, in this order.")
    return names


def _holds_codes(column: Column, table: Table, earlier: Argument | None) -> bool:
    """Whether text was read as numbers that names things, such as 12b among 11 and 13. Such cells must stay."""
    cells = table.columns[column.name]
    if column.field.kind != "numeric" or cells.dtype.is_numeric():
        return False
    if earlier is not None and earlier.kind == "text":
        return True
    if column.field.unit:
        return column.field.unit.isalpha() and column.name == table.frame.columns[0]
    return _kind(column) == "integer" and levels.as_text(cells).str.contains(_CODE).any()


def _kind(column: Column) -> Kind:
    if column.field.kind == "numeric":
        return "number" if (column.ranking.distinct % 1).any() else "integer"
    return "boolean" if column.field.label_type == "boolean" else "text"
