"""Excel and OpenDocument workbooks."""

import datetime as dt
import io
import math
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import python_calamine as calamine

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import read_bytes
from glassmine.base.notices import note
from glassmine.base.words import listing, quoted
from glassmine.data.options import Reading
from glassmine.data.schema import level_text
from glassmine.data.sources import Wanted, frames
from glassmine.data.sources.header import TOP_ROWS, Row, below_header, find_header, without_footer
from glassmine.data.table import Table
from glassmine.data.text import check_unpacked

MOST_CELLS = 100_000_000  # from A1 to the last filled cell; calamine has the same limit


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    try:
        sheet = _sheet(_opened(path), reading.sheet, path.name)
        if math.prod(last + 1 for last in sheet.end or ()) > MOST_CELLS:
            raise _too_large(path.name)
        grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        if not any(cell != "" for row in grid for cell in row):
            raise GlassmineError(f"The sheet {quoted(sheet.name)} of {path.name} is empty.")
    except calamine.PasswordError as error:
        raise GlassmineError(f"{path.name} is protected by a password. Save a copy without one.") from error
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise _too_large(path.name) from error
        raise GlassmineError(f"{path.name} is cut short, damaged or not a workbook: {error}.") from error

    def as_text(lines: list[int]) -> list[Row]:
        return [Row(line, [_text(cell) for cell in grid[line - 1]]) for line in lines]

    lines = [line for line in range(1, len(grid) + 1) if line not in reading.skipped]
    filled = [line for line in lines if any(cell != "" for cell in grid[line - 1])]
    header = find_header(as_text(filled[: TOP_ROWS + (reading.header or 0)]), reading, path.name)
    lines = [line for line in lines if header.line < line <= filled[-1]]
    lines[-TOP_ROWS:] = [row.line for row in without_footer(as_text(lines[-TOP_ROWS:]), header)]
    rows = [grid[line - 1] for line in lines]
    frame = pl.DataFrame([_column([row[i] for row in rows]).alias(str(i)) for i in range(len(header.cells))])
    first_line = next((line for line in filled if line > header.line), header.line + 1)
    return Table(below_header(frame, header, reading), path.name, written=True, first_line=first_line)


def _opened(path: Path) -> calamine.CalamineWorkbook:
    packed = read_bytes(path)
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(packed)).infolist())
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        size = 0  # an old .xls, or damage that calamine will name
    check_unpacked(path.name, size, len(packed), "save it as CSV")
    try:
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(packed))
    except calamine.CalamineError:
        if not path.is_file():  # a pipe cannot be read twice
            raise
        # Bytes open whatever the file's ending says, but only for a path does calamine name what is wrong.
        return calamine.CalamineWorkbook.from_path(path)


def _too_large(name: str) -> GlassmineError:
    return GlassmineError(
        f"A sheet of {name} spans more than {MOST_CELLS:,} cells from A1, which is the limit. "
        "Delete any stray cell far from the table, or save the table as CSV."
    )


def _sheet(book: calamine.CalamineWorkbook, chosen: str | int | None, name: str) -> calamine.CalamineSheet:
    """The sheet of that name or number (from 1), else the visible one with the largest table."""
    names, opened = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if chosen is not None:
        if str(chosen) in names:
            return opened(str(chosen))
        if str(chosen).isdecimal() and 1 <= int(chosen) <= len(names):
            return opened(names[int(chosen) - 1])
        raise unknown("sheet", chosen, names)
    visible = [
        entry.name
        for entry in book.sheets_metadata
        if entry.typ == calamine.SheetTypeEnum.WorkSheet
        and entry.visible == calamine.SheetVisibleEnum.Visible
    ]
    sheets = [sheet for sheet in map(opened, visible) if sheet.height and sheet.width]
    if not sheets:
        raise GlassmineError(f"{name} is empty.")
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
    largest = max(tables, key=lambda sheet: sheet.height * sheet.width)
    # A cover page, a legend or a summary is small beside the data. Sheets of like size leave the choice open.
    if sum(2 * sheet.height > largest.height and 2 * sheet.width > largest.width for sheet in tables) > 1:
        raise GlassmineError(
            f"{name} has the sheets {listing(s.name for s in sheets)}. Set `sheet` to one of them."
        )
    if others := [sheet.name for sheet in sheets if sheet is not largest]:
        note(f"Read the sheet {quoted(largest.name)}, not {listing(others)}. `sheet` chooses another.")
    return largest


def _text(cell: Any) -> str:
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        cell = cell.date()
    return str(cell).upper() if isinstance(cell, bool) else level_text(cell).strip()


def _column(cells: list[Any]) -> pl.Series:
    """A sheet has one type of number, and shows its flags as TRUE and FALSE."""
    values = [None if cell == "" else cell for cell in cells]
    if any(isinstance(value, str | bool | calamine.CellError) for value in values):
        return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)
    series = frames.from_values(values)
    whole = series.dtype.is_float() and ((series == series.floor()) & (series.abs() < 2**53)).all()
    return series.cast(pl.Int64) if whole else series
