"""Finding the header among the first rows of a file or sheet, and the table below it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, tally
from glassmine.base.words import counted
from glassmine.data.numerals import MARKERS
from glassmine.data.options import Reading
from glassmine.data.sources import Wanted
from glassmine.data.table import check_width, distinct_names, unnamed

TOP_ROWS = 60  # in which the header is sought
MOST_DETAILS = 12  # rows of export details that are as wide as the table

_VALUE = re.compile(r"\s*[-+−(]?[$€£¥]?[.,]?\d[\d\s.,:/'’-]*(?:[eET][+-]?[\d:.+Z-]+)?[%$€£)]?\s*")


class Row(NamedTuple):
    """``cells`` have no outer spaces, and are empty where there is nothing."""

    line: int
    cells: list[str]


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date, rather than a name."""
    return _VALUE.fullmatch(cell) is not None


def find_header(top: Sequence[Row], reading: Reading, name: str) -> Row:
    """The row of names. With ``header=0`` it is a row of blanks, on the line before the first."""
    rows = [row for row in top if any(row.cells) and row.line not in reading.skipped]
    if not rows:
        raise GlassmineError(f"{name} is empty.")
    check_width(len(rows[0].cells), name)
    if reading.header == 0:
        return Row(rows[0].line - 1, [""] * len(rows[0].cells))
    if reading.header is not None:
        for row in rows:
            if row.line == reading.header:
                return row
        raise GlassmineError(f"`header` is {reading.header}, but that line of {name} holds no names.")
    at = _position(rows)
    if _is_case(rows[at], rows[at + 1 :]):
        raise GlassmineError(
            f"{name} seems to have no header: line {rows[at].line} looks like the rows below it. "
            "Set `header` to "
            f"the line of the names, or to 0 to have the columns called column_1, column_2 and so on."
        )
    if at:
        note(
            f"The header is on line {rows[at].line}; skipped {counted(at, 'line')} above it. "
            "`header` overrides this."
        )
    return rows[at]


def _position(rows: Sequence[Row]) -> int:
    """The first row that is not a title, a detail of the export or a row of group names."""
    body = rows[len(rows) // 2 :]
    filled = Counter(i for row in body for i, cell in enumerate(row.cells) if cell)
    used = {i for i, count in filled.items() if count > len(body) / 4} or set(filled)
    for at, row in enumerate(rows[:-1]):
        named = {i for i in used if i < len(row.cells) and row.cells[i]}
        if named == used:
            return _after_details(rows, at, used)
        # Some names are lacking: the row is the header unless a better one follows.
        later = range(at + 1, min(at + MOST_DETAILS, len(rows) - 1))
        if len(named) > len(used) / 2 or named == used - {0} != set():
            if not any(_is_header(rows, i, used) for i in later):
                return at
        elif len(named) > 1 and not any(_is_header(rows, i, used) for i in later):
            return at
    return len(rows) - 1 if len(rows) > 1 and not any(map(is_value, rows[-1].cells)) else 0


def _after_details(rows: Sequence[Row], start: int, used: set[int]) -> int:
    """Details such as "Exported, 2024-01-31" can be as wide as a narrow table. A gap sets them apart."""
    if len(used) == 1:
        return start
    for at in range(start + 1, min(start + MOST_DETAILS, len(rows) - 1)):
        if rows[at].line > rows[at - 1].line + 1 and _is_header(rows, at, used):
            names = rows[start].cells
            # Below a true header, an empty row may be followed by units or by the header once more.
            if at > start + 1 or any(map(is_value, names)) or names[0].endswith(":"):
                return start if rows[at].cells == names else at
    return start


def _is_header(rows: Sequence[Row], at: int, used: set[int]) -> bool:
    """Whether a row names every column, and is unlike the rows below it."""
    cells, below = rows[at].cells, rows[at + 1 :]
    if not all(i < len(cells) and cells[i] and not is_value(cells[i]) for i in used):
        return False
    if any(cells[i].lower() in MARKERS for i in used):
        return False
    columns = {i: [row.cells[i] for row in below if i < len(row.cells) and row.cells[i]] for i in used}
    if any(cells[i] in column for i, column in columns.items()):
        return False
    numbers = any(column and all(map(is_value, column[-5:])) for column in columns.values())
    return numbers or (len(below) >= 10 and all(len(set(c)) <= len(c) / 2 for c in columns.values()))


def _is_case(row: Row, below: Sequence[Row]) -> bool:
    """Whether the supposed names are values, or levels that occur again below."""
    others = [other.cells for other in below if other.cells != row.cells]
    values = [cell for cell in row.cells if is_value(cell)]
    words = [(i, cell) for i, cell in enumerate(row.cells) if cell and not is_value(cell)]
    recurring = sum(any(cells[i : i + 1] == [word] for cells in others) for i, word in words)
    if not values:
        return len(words) > 1 and recurring > 0.75 * len(words)
    whole = [int(value) for value in values if value.isdecimal() and len(value) < 10]
    numbered = len(whole) == len(values) > 1 and whole == list(range(whole[0], whole[0] + len(whole)))
    return recurring == len(words) and not numbered and (bool(others) or not words)


def below_header(frame: pl.DataFrame, header: Row, reading: Reading, wanted: Wanted = None) -> pl.DataFrame:
    """The table with its names. The columns of ``frame`` are named after their positions in the header."""
    given = {name: header.cells[int(name)] for name in frame.columns}
    spare = (name for name, text in given.items() if not (text or (wanted and wanted(unnamed(int(name))))))
    if unused := [name for name in spare if _is_blank(frame[name])]:
        frame = frame.drop(unused)
    frame = _without_repeats(frame, given)
    if any(line < 0 for line in reading.skipped):
        filled = frame.select(pl.any_horizontal(pl.all().is_not_null()).arg_true()).to_series()
        gone = [filled[line] for line in reading.skipped if -len(filled) <= line < 0]
        frame = frame.filter(~pl.int_range(pl.len()).is_in(gone))
    names = distinct_names([given[name] for name in frame.columns], [*map(int, frame.columns)])
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def _without_repeats(frame: pl.DataFrame, given: dict[str, str]) -> pl.DataFrame:
    """Files that were joined end to end repeat their header."""
    first = frame.to_series(0) if frame.width > 1 else None
    if first is None or first.dtype not in (pl.String, pl.Enum):
        return frame
    if given[first.name] not in (first.dtype.categories if isinstance(first.dtype, pl.Enum) else first):
        return frame
    same = (pl.col(i).cast(pl.String).str.strip_chars().fill_null("") == given[i] for i in frame.columns)
    kept = frame.filter(~pl.all_horizontal(same))
    if repeats := frame.height - kept.height:
        tally(lambda count, _: f"Skipped {counted(count, 'row')} that repeated the header.", repeats)
    return kept


def _is_blank(series: pl.Series) -> bool:
    if series.null_count() == len(series):
        return True
    return series.dtype == pl.String and (series.drop_nulls().str.strip_chars() == "").all()


def without_footer(rows: list[Row], header: Row) -> list[Row]:
    """The rows without the remarks at the end: lone cells that a gap or a # sets apart from the table."""
    named = [i for i, cell in enumerate(header.cells) if cell]
    if len(named) < 2:
        return rows
    end, lone = len(rows), named[0] + 1
    while end and not any(rows[end - 1].cells[lone:]) and not is_value("".join(rows[end - 1].cells)):
        end -= 1
    for at in range(end, len(rows)):
        before = rows[at - 1] if at else header
        apart = rows[at].line > before.line + 1 or not any(before.cells)
        if at and any(rows[at].cells) and (apart or "".join(rows[at].cells).startswith(("#", "*"))):
            lines = [row.line for row in rows[at:] if any(row.cells)]
            note(f"Skipped {counted(len(lines), 'line')} of remarks below the table, from line {lines[0]:,}.")
            return rows[:at]
    return rows
