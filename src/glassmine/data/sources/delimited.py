"""Delimited text. polars reads a regular file; Python's own reader takes any other, and finds its faults."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted
from glassmine.data import text
from glassmine.data.options import Reading
from glassmine.data.sources import Wanted
from glassmine.data.sources.header import TOP_ROWS, Row, below_header, find_header, without_footer
from glassmine.data.table import Table

SEPARATORS = ",;\t|"
SAMPLE_LINES, SAMPLE_WIDTH = 30, 20_000  # shown to clevercsv, whose time grows quickly
LARGE = 2_000_000  # bytes; from here it pays to leave unwanted columns unread

_SEP_LINE = re.compile(r'"?sep=([,;|\t:^~ ])"?[,;\t]*\s*', re.IGNORECASE)
_END = "\0end"  # a last line that only an open quote can swallow


class Dialect(NamedTuple):
    separator: str
    quote: str


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    return parse(text.as_utf8(text.unpacked(path), path.name, reading.encoding), path.name, reading, wanted)


def parse(content: bytes, name: str, reading: Reading, wanted: Wanted = None) -> Table:
    """The table in a file's content, which is UTF-8."""
    dialect, stated = find_dialect(content, reading)
    top = list(islice(rows(content, dialect, name), TOP_ROWS + (reading.header or 0)))
    header = find_header(top[stated:], reading, name)
    below = [row for row in top if row.line > header.line and row.line not in reading.skipped]
    frame = None
    if below and not any(line > 0 for line in reading.skipped):
        frame = _regular(content, dialect, header, below, wanted if len(content) > LARGE else None)
    if frame is None:
        frame = _irregular(content, dialect, header, reading, name)
    first_line = next((row.line for row in below if any(row.cells)), header.line + 1)
    return Table(
        below_header(frame, header, reading),
        name,
        written=True,
        separator=dialect.separator,
        first_line=first_line,
    )


def find_dialect(content: bytes, reading: Reading) -> tuple[Dialect, bool]:
    """The dialect, and whether the first line is Excel's statement of it."""
    import clevercsv

    lines = list(islice(_lines(content), SAMPLE_LINES))
    stated = _SEP_LINE.fullmatch(lines[0]) if lines else None
    chosen = chosen_separator(reading) or (stated[1] if stated else None)
    count = max(2, int(np.searchsorted(np.cumsum([len(line) for line in lines]), SAMPLE_WIDTH)))
    sample = "".join(
        line[:SAMPLE_WIDTH].rstrip("\r\n") + "\n" for line in lines[bool(stated) :][:count] if line.strip()
    )
    found = clevercsv.Detector().detect(sample, delimiters=list(chosen or SEPARATORS)) if sample else None
    separator = chosen or (found and found.delimiter) or ","
    return Dialect(separator, "'" if found and found.quotechar == "'" else '"'), bool(stated)


def chosen_separator(reading: Reading) -> str | None:
    given = reading.separator
    chosen = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(given), given)
    if chosen is not None and not re.fullmatch(r"[\t !#-~]", str(chosen)):
        raise GlassmineError(f"`separator` is one plain character, 'tab' or 'space', not {given!r}.")
    return chosen


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def rows(content: bytes, dialect: Dialect, name: str) -> Iterator[Row]:
    """Every row with the line on which it starts. A blank line has no cells."""

    def lines() -> Iterator[str]:
        yield from _lines(content)
        yield _END

    reader = csv.reader(lines(), delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                raise csv.Error
            cells = [cell.strip() for cell in cells]
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise GlassmineError(
            f"Line {line:,} of {name} opens a quote that is never closed. The file may be cut short."
        ) from error


def _regular(
    content: bytes, dialect: Dialect, header: Row, below: list[Row], wanted: Wanted
) -> pl.DataFrame | None:
    """The rows, if every line is as wide as the header; None if the file needs a closer look."""
    width = len(header.cells)
    if width < 2 or any(len(row.cells) != width for row in below):
        return None
    lines = list(islice(_lines(content), below[-1].line))
    spaced = re.compile(rf"(^|{re.escape(dialect.separator)}) +{dialect.quote}")
    if any(line.endswith("\r") or spaced.search(line) for line in lines):
        return None
    names = header.cells
    some = (
        wanted is not None
        and all(names)
        and len(set(names)) == width
        and dialect.quote.encode() not in content
    )
    kept = [i for i, name in enumerate(names) if not some or wanted(name) or i in (0, width - 1)]  # type: ignore[misc]
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            skip_lines=below[0].line - 1,
            separator=dialect.separator,
            quote_char=dialect.quote,
            schema={str(i): pl.String for i in range(width)},
            columns=kept if some else None,
        )
    except pl.exceptions.PolarsError:
        return None
    # polars pads short lines, leaving gaps in the last column, and overlooks long ones if columns are unread.
    if some or frame[str(width - 1)].null_count():
        start = sum(len(line.encode()) for line in lines[: below[0].line - 1])
        found = np.count_nonzero(np.frombuffer(content, np.uint8, offset=start) == ord(dialect.separator))
        if dialect.quote.encode() in content:
            inside = frame.select(pl.all().str.count_matches(dialect.separator, literal=True).sum())
            found -= sum(inside.row(0))
        if found != frame.height * (width - 1):
            return None
    return frame


def _irregular(content: bytes, dialect: Dialect, header: Row, reading: Reading, name: str) -> pl.DataFrame:
    body = [r for r in rows(content, dialect, name) if r.line > header.line and r.line not in reading.skipped]
    while body and len(body[-1].cells) == 0:
        body.pop()
    body = without_footer(body, header)
    width = len(header.cells)
    named = max((i + 1 for i, cell in enumerate(header.cells) if cell), default=width)
    if width > 1:  # in a table of one column, a blank line is a blank cell
        body = [row for row in body if len(row.cells) > 1 or any(row.cells)]
    for row in body:
        if any(row.cells[width:]) or (len(row.cells) < named and any(row.cells)):
            raise _ragged(row, width, row is body[-1], name)
    cells = [row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in body]
    columns = zip(*cells, strict=True) if cells else [()] * width
    return pl.DataFrame(
        [pl.Series(str(i), [cell or None for cell in column], pl.String) for i, column in enumerate(columns)]
    )


def _ragged(row: Row, width: int, last: bool, name: str) -> GlassmineError:
    count = len(row.cells)
    if last and count < width:
        cause = "The file may be cut short. Complete it"
    else:
        cause = "Correct the line" + (
            " (a cell that holds the separator needs quotes)" if count > width else ""
        )
    return GlassmineError(
        f"Line {row.line:,} of {name} has {counted(count, 'cell')} where the header has {width:,}. {cause}, "
        f"or set `skip` to {row.line}. If the whole file is misread, set `separator` or `header`."
    )
