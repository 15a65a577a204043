"""Delimited text. polars reads a regular file; Python's own reader takes any other, and finds its faults."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.files import read_bytes
from glassmine.base.words import counted
from glassmine.data import text
from glassmine.data.options import Reading
from glassmine.data.sources import Wanted
from glassmine.data.sources.header import TOP_ROWS, Row, below_header, find_header, without_footer
from glassmine.data.table import Table

SEPARATORS = ",;\t|"
# clevercsv is slow, so it sees a few lines past the first few hundred characters.
SAMPLE_LINES, SAMPLE_SIZE, LONGEST_LINE = 30, 400, 5000
VERY_LARGE = 30_000_000  # bytes, from which compiled code repays the time to load it
PART = 24_000_000  # bytes that are scored at a time

Content = bytes | Path  # UTF-8, in memory or in a large file

_SEP_LINE = re.compile(r'"?sep=([,;|\t:^~ ])"?[,;\t]*\s*', re.IGNORECASE)
_LONE_NUMBERS = re.compile(r"(?=.*,)(-?\d+(,\d+)?(\n|$))+", re.DOTALL)
_END = "\0end"  # a last line that only an open quote can swallow


class Dialect(NamedTuple):
    separator: str
    quote: str


class Text(NamedTuple):
    """Whole records of the file ``name``, from its line ``start``; ``last`` says that they reach its end."""

    content: Content
    name: str
    start: int = 1
    last: bool = True


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    whole = Text(text.as_utf8(path, reading.encoding), path.name)
    return _table(whole, *_layout(whole, reading), reading, wanted)


def parts(path: Path, reading: Reading, wanted: Wanted) -> Iterator[Table]:
    """A large file a block at a time, each read as ``load`` reads a whole one."""
    if not path.is_file() or path.stat().st_size < PART // 100:  # it may be packed a hundredfold
        yield load(path, reading, wanted)
        return
    date_orders: dict[str, Any] = {}
    layout = None
    for part in _records(path, reading):
        dialect, header = layout = layout or _layout(part, reading)
        end = math.inf if part.last else part.start + _count_lines(_bytes(part.content))
        skip = [n for n in reading.skipped if part.start <= n < end or (part.last and n < 0)]
        yield replace(
            _table(part, dialect, header, replace(reading, skip=skip), wanted), date_orders=date_orders
        )


def _records(path: Path, reading: Reading) -> Iterator[Text]:
    rest, start, dialect = b"", 1, None
    for block, following in pairwise(chain(text.utf8_blocks(path, reading.encoding, PART), [b""])):
        rest += block
        if not following:
            yield Text(rest, path.name, start)
        elif len(following) >= PART:  # a short end joins the block before it, so that a footer stays whole
            dialect = dialect or find_dialect(rest, reading)[0]
            end = _end_of_records(rest, dialect)
            content, rest = rest[:end], rest[end:]
            if content:  # else one record is longer than a block
                yield Text(content, path.name, start, last=False)
            start += _count_lines(content)


def _count_lines(content: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))) or content.count(b"\r")


def _end_of_records(content: bytes, dialect: Dialect) -> int:
    """Where the last whole record ends. Only an odd number of quotes calls for parsing."""
    end = content.rfind(b"\n") + 1 or content.rfind(b"\r", 0, -1) + 1
    quote = dialect.quote.encode()
    if quote not in content or content.count(quote, 0, end) % 2 == 0:
        return end
    reader, lines = _reader(chain(_lines(content[:end]), [_END]), dialect), [0, 0]
    with suppress(csv.Error, UnicodeDecodeError):  # reading the part says what is wrong
        for _ in reader:
            lines = [lines[1], reader.line_num]
        return sum(map(len, content.splitlines(keepends=True)[: lines[0]]))
    return end


def _layout(part: Text, reading: Reading) -> tuple[Dialect, Row]:
    dialect, stated = find_dialect(part.content, reading)
    top = list(islice(rows(part, dialect), TOP_ROWS + (reading.header or 0)))
    return dialect, find_header(top[stated:], reading, part.name)


def _table(part: Text, dialect: Dialect, header: Row, reading: Reading, wanted: Wanted) -> Table:
    body = (row for row in rows(part, dialect) if row.line > header.line and row.line not in reading.skipped)
    below, frame = list(islice(body, TOP_ROWS)), None
    if below and all(line < below[0].line for line in reading.skipped):
        frame = _regular(part, dialect, header, below, reading, wanted)
    if frame is None:
        frame = _irregular([*below, *body], header, part)
    return Table(
        below_header(frame, header, reading, wanted),
        part.name,
        written=True,
        separator=dialect.separator,
        first_line=next((row.line for row in below if any(row.cells)), header.line + 1),
    )


def find_dialect(content: Content, reading: Reading) -> tuple[Dialect, bool]:
    """The dialect, and whether the first line is Excel's statement of it."""
    import clevercsv

    lines = list(islice(_lines(content), SAMPLE_LINES))
    stated = _SEP_LINE.fullmatch(lines[0]) if lines else None
    chosen = chosen_separator(reading) or (stated[1] if stated else None)
    filled = [line.rstrip("\r\n") for line in lines[bool(stated) :] if line.strip()]
    count = 4 + int(np.searchsorted(np.cumsum([len(line) for line in filled]), SAMPLE_SIZE))
    sample = "".join(f"{line[:LONGEST_LINE]}\n" for line in filled[:count]).replace("\0", " ")
    if (
        not chosen
        and len(filled) > 1
        and "," not in filled[0]
        and _LONE_NUMBERS.fullmatch("\n".join(filled[1:]))
    ):
        chosen = ";"  # one name above one column of decimal commas
    found = clevercsv.Detector().detect(sample, delimiters=list(chosen or SEPARATORS)) if sample else None
    separator = chosen or (found and found.delimiter) or ","
    return Dialect(separator, "'" if found and found.quotechar == "'" else '"'), bool(stated)


def chosen_separator(reading: Reading) -> str | None:
    given = reading.separator
    chosen = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(given), given)
    if chosen is not None and not re.fullmatch(r"[\t !#-~]", str(chosen)):
        raise GlassmineError(f"`separator` is one plain character, 'tab' or 'space', not {given!r}.")
    return chosen


def _lines(content: Content) -> Iterator[str]:
    stream = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    with io.TextIOWrapper(stream, encoding="utf-8-sig", newline="") as lines:
        yield from lines


def _bytes(content: Content) -> bytes:
    return read_bytes(content) if isinstance(content, Path) else content


def _reader(lines: Iterable[str], dialect: Dialect) -> Any:
    return csv.reader(lines, delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True)


def rows(part: Text, dialect: Dialect) -> Iterator[Row]:
    """Every row with the line on which it starts. A blank line has no cells."""
    content, name, line, _ = part
    reader = _reader(chain(_lines(content), [_END]), dialect)
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                raise csv.Error
            cells = [cell.strip() for cell in cells]
            yield Row(line, cells)
            line = reader.line_num + part.start
    except UnicodeDecodeError:
        text.decode(_bytes(content), name, "utf-8", part.start)  # refuses, naming the line
        raise
    except csv.Error as error:
        raise GlassmineError(
            f"Line {line:,} of {name} opens a quote that is never closed. The file may be cut short."
        ) from error


def _regular(
    part: Text, dialect: Dialect, header: Row, below: list[Row], reading: Reading, wanted: Wanted
) -> pl.DataFrame | None:
    """The rows, if every line is as wide as the header; None if the file needs a closer look."""
    content, names, width = part.content, header.cells, len(header.cells)
    if width < 2 or any(len(row.cells) != width for row in below):
        return None
    lines = list(islice(_lines(content), below[-1].line - part.start + 1))
    spaced = re.compile(rf"(^|{re.escape(dialect.separator)}) +{dialect.quote}")
    if any(line.endswith("\r") or (dialect.quote in line and spaced.search(line)) for line in lines):
        return None
    above, kept = "".join(lines[: below[0].line - part.start]), list(range(width))
    if min(reading.skipped, default=0) >= 0:
        if wanted is None and isinstance(content, Path):
            if (scanned := _scanned(content, dialect, above, names, below, reading)) is not None:
                return scanned
        elif wanted is not None and all(names) and len(set(names)) == width:
            content = _bytes(content)
            if dialect.quote.encode() not in content:
                kept = [i for i in kept if wanted(names[i]) or i == 0]
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            skip_lines=below[0].line - part.start,
            separator=dialect.separator,
            quote_char=dialect.quote,
            schema={str(i): pl.String for i in range(width)},
            columns=kept if len(kept) < width else None,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None
    # polars pads short lines, leaving gaps in the last column, and overlooks long ones if columns are unread.
    if len(kept) < width or frame[str(width - 1)].null_count():
        content = _bytes(content)
        end = content[-1000:]
        frame = frame.head(
            frame.height - max(0, end.count(b"\n", len(end.rstrip(b"\r\n"))) - 1)
        )  # blank lines
        found = _separators(content, frame, dialect) - above.count(dialect.separator)
        return frame if found == frame.height * (width - 1) else None
    return frame


def _scanned(
    path: Path, dialect: Dialect, above: str, names: list[str], below: list[Row], reading: Reading
) -> pl.DataFrame | None:
    if path.stat().st_size < VERY_LARGE or reading.missing_texts or not above:
        return None
    from glassmine.data.sources import scan

    with path.open("rb") as file:
        start = len(above.encode()) + 3 * (file.read(3) == codecs.BOM_UTF8)
    sample = [pl.Series([row.cells[i] or None for row in below], dtype=pl.String) for i in range(len(names))]
    as_text = {i for i, name in enumerate(names) if reading.types.get(name, "numeric") != "numeric"}
    return scan.read(path, start, *dialect, sample, as_text)


def _separators(content: bytes, frame: pl.DataFrame, dialect: Dialect) -> int:
    """How many separators there are outside the cells."""
    codes, step = np.frombuffer(content, np.uint8), 1 << 18
    mark = ord(dialect.separator)
    count = sum(int(np.count_nonzero(codes[i : i + step] == mark)) for i in range(0, len(codes), step))
    if dialect.quote.encode() in content:
        count -= sum(int(series.str.count_matches(dialect.separator, literal=True).sum()) for series in frame)
    return count


def _irregular(body: list[Row], header: Row, part: Text) -> pl.DataFrame:
    if part.last:
        while body and len(body[-1].cells) == 0:
            body.pop()
        body = without_footer(body, header)
    width = len(header.cells)
    named = max((i + 1 for i, cell in enumerate(header.cells) if cell), default=width)
    if width > 1:  # in a table of one column, a blank line is a blank cell
        body = [row for row in body if len(row.cells) > 1 or any(row.cells)]
    for row in body:
        if any(row.cells[width:]) or (len(row.cells) < named and any(row.cells)):
            raise _ragged(row, width, part.last and row is body[-1], part.name)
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
