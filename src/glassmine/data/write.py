"""Write a table as CSV, Parquet, a workbook or a new table in a database: whole, or not at all."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, replacing
from glassmine.data import sources
from glassmine.data.table import Table

SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's limits


def write_table(frame: pl.DataFrame, destination: PathLike | None = None, table: str | None = None) -> None:
    """The destination's ending chooses the format. None is standard output; a database needs ``table``."""
    write_parts([frame], destination, table)


def write_parts(
    parts: Iterable[pl.DataFrame], destination: PathLike | None, table: str | None = None
) -> None:
    """One table from at least one part. Text and Parquet are written as the parts come."""
    kind = check_destination(destination, table)
    if destination is None:
        for i, part in enumerate(parts):
            sys.stdout.write(part.write_csv(include_header=i == 0))
    elif kind == "databases":
        from glassmine.data.sources import databases

        databases.store(pl.concat(parts), destination, str(table))
    else:
        with replacing(destination) as scratch, scratch.open("wb") as file:
            if kind == "parquet":
                _parquet(iter(parts), file)
            elif kind == "workbooks":
                file.write(_workbook(pl.concat(parts)))
            else:
                _delimited(parts, file, Path(destination).name.lower())


def _delimited(parts: Iterable[pl.DataFrame], file: BinaryIO, name: str) -> None:
    separator = "\t" if name.removesuffix(".gz").endswith((".tsv", ".tab")) else ","
    for i, part in enumerate(parts):
        content = io.BytesIO()
        part.write_csv(content, separator=separator, include_header=i == 0)
        file.write(
            gzip.compress(content.getbuffer(), 6, mtime=0) if name.endswith(".gz") else content.getbuffer()
        )


def _parquet(parts: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    first = next(parts).to_arrow()
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part.to_arrow())


def check_destination(destination: PathLike | None, table: str | None = None) -> str:
    """Refuse a destination that ``write_table`` cannot serve, before any work is done. Returns its format."""
    kind = "delimited" if destination is None else sources.format_of(destination)
    if (kind == "databases") != (table is not None):
        raise GlassmineError("To write to a database, give both its URL and the name of a new table.")
    if destination is not None and kind != "databases":
        name = Path(destination).name.lower()
        if Path(destination).expanduser().is_dir():
            raise GlassmineError(f"Cannot write {destination}: it is a folder.")
        foreign = kind != "delimited" and not name.endswith((".parquet", ".pq", ".xlsx"))
        if foreign or name.endswith(sources.FOREIGN):
            raise GlassmineError(
                f"Cannot write {destination}: tables are written as .csv, .tsv, .parquet or .xlsx."
            )
    return kind


def beside(table: Table, names: Sequence[str], scores: pl.DataFrame) -> pl.DataFrame:
    """``scores`` after the named columns of the table that was scored, whose cells stay as they came."""
    table.require(names)
    for name in names:
        if name in scores.columns:
            raise GlassmineError(f"{name!r} cannot be kept, because the result has a column of that name.")
    return pl.DataFrame([*(table.columns[name].alias(name) for name in dict.fromkeys(names)), *scores])


def _workbook(frame: pl.DataFrame) -> bytes:
    """Each cell is written by its column's type, so text never becomes a formula, a link or a number."""
    import xlsxwriter

    if frame.height >= SHEET_ROWS or frame.width > SHEET_COLUMNS:
        raise GlassmineError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns, but this table has "
            f"{frame.height:,} and {frame.width:,}. Write .csv or .parquet instead."
        )
    content = io.BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with xlsxwriter.Workbook(content, options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for at, (name, series) in enumerate(Table(frame).columns.items()):
            sheet.set_column(at, at, min(60, max(12, len(name) + 2)))
            sheet.write_string(0, at, name, bold)
            write, style = sheet.write_number, None
            if series.dtype == pl.Boolean:
                write = sheet.write_boolean
            elif series.dtype in (pl.Date, pl.Datetime):
                pattern = "yyyy-mm-dd" if series.dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
                write, style = sheet.write_datetime, book.add_format({"num_format": pattern})
            elif series.dtype.is_float():
                series = series.fill_nan(None)
            elif not series.dtype.is_numeric() or (series.cast(pl.Float64).abs() >= 1e15).any():
                write, series = sheet.write_string, series.cast(pl.String)  # Excel keeps 15 digits
                if (series.str.len_chars() > CELL_LENGTH).any():
                    raise GlassmineError(
                        f"{name!r} has text longer than the {CELL_LENGTH:,} characters that a "
                        "sheet's cell holds. Write .csv or .parquet instead."
                    )
            for row, cell in enumerate(series.to_list(), 1):
                if cell is not None:
                    write(row, at, cell, style)
    return content.getvalue()
