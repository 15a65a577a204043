"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import counted, quoted
from glassmine.data import text
from glassmine.data.options import Reading
from glassmine.data.schema import Field
from glassmine.data.sources import Wanted
from glassmine.data.table import Table, check_width, distinct_names

WEIGHTS = "instance_weight"
MOST_SPARSE_CELLS = 200_000_000

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CODE = re.compile(rf"""(?:{_QUOTED}|[^%])*""")  # a line up to its comment
_CELL = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:[,\t]|$))|[^,\t]*)[ ]*(?:\s*,|\t|$)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_WEIGHT = re.compile(r",\s*\{\s*([\d.eE+-]+)\s*\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
    ".SSS": "%.3f",
    "'": "",
}


class _Attribute(NamedTuple):
    name: str
    kind: str
    levels: tuple[str, ...] = ()
    pattern: str = ""


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    lines = _lines(text.decode(text.unpacked(path), path.name, reading.encoding))
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower() == "@data" and attributes:
            break
        if not line.lower().startswith("@relation"):
            attributes.append(_attribute(line, f"Line {number:,} of {path.name}"))
            check_width(len(attributes), path.name)
    else:
        raise GlassmineError(f"{path.name} has no @data line. It is empty, cut short or not ARFF.")
    # A sparse row leaves out zeros, and the first level counts as zero.
    zeros = [a.levels[0] if a.levels else "0" if a.kind == "numeric" else None for a in attributes]
    body = list(lines)
    if sum(line.startswith("{") for _, line in body) * len(zeros) > MOST_SPARSE_CELLS:
        raise GlassmineError(
            f"With its zeros written out, {path.name} has more than {MOST_SPARSE_CELLS:,} cells, which is "
            "the limit for sparse rows. Keep fewer rows or attributes."
        )
    numbers, rows, weights = [], [], []
    for number, line in body:
        weight = _WEIGHT.search(line) if line.endswith("}") else None
        numbers.append(number)
        rows.append(_row(line[: weight.start()].rstrip() if weight else line, zeros, number, path.name))
        weights.append(weight and weight[1])
    columns: list[tuple[str | None, ...]] = list(zip(*rows, strict=True)) if rows else [()] * len(attributes)
    if any(weights):
        attributes.append(_Attribute(WEIGHTS, "numeric"))
        columns.append(tuple(weight or "1" for weight in weights))
    names = distinct_names([attribute.name for attribute in attributes])
    if any(weights):
        note(f"The rows' weights are in the column {quoted(names[-1])}. Name it in `weights` to use them.")
    series, declared = [], {}
    for name, attribute, cells in zip(names, attributes, columns, strict=True):
        series.append(_column(pl.Series(cells, dtype=pl.String), attribute, numbers, path.name).alias(name))
        if attribute.kind != "date":
            declared[name] = Field(
                name, "numeric" if attribute.kind == "numeric" else "nominal", attribute.levels
            )
    return Table(pl.DataFrame(series), path.name, declared=declared, separator=",")


def _lines(content: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.split("\r\n?|\n", content), 1):
        if "%" in line and (code := _CODE.match(line)):
            line = code[0]
        if line := line.strip():
            yield number, line


def _cells(line: str) -> list[str]:
    if "'" not in line and '"' not in line and "\t" not in line:
        return [cell.strip() for cell in line.split(",")]
    cells, at = [], 0
    while at < len(line) and (match := _CELL.match(line, at)):
        cells.append(match[1].strip())
        at = match.end()
    return cells


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return cell


def _attribute(line: str, place: str) -> _Attribute:
    match = _ATTRIBUTE.fullmatch(line)
    if match is None:
        raise GlassmineError(f"{place} should be @relation, @attribute or @data.")
    name, kind = _unquoted(match[1]), match[2].strip()
    if kind.startswith("{") and kind.endswith("}"):
        levels = dict.fromkeys(map(_unquoted, _cells(kind[1:-1].strip())))
        return _Attribute(name, "nominal", tuple(filter(str.strip, levels)))
    word, *rest = kind.split(maxsplit=1)
    if word.lower() in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if word.lower() in ("string", "date"):
        return _Attribute(name, word.lower(), pattern=_unquoted("".join(rest)))
    raise GlassmineError(
        f"{place} gives {quoted(name)} the type {quoted(kind)}, which glassmine does not read."
    )


def _row(line: str, zeros: list[str | None], number: int, name: str) -> list[str | None]:
    def value(cell: str) -> str | None:
        return None if cell in ("?", "") else _unquoted(cell)

    if not line.startswith("{"):
        cells = _cells(line)
        if len(cells) != len(zeros) and cells[len(zeros) :] != [""]:
            raise GlassmineError(
                f"Line {number:,} of {name} has {counted(len(cells), 'cell')} for "
                f"{counted(len(zeros), 'attribute')}."
            )
        return [value(cell) for cell in cells[: len(zeros)]]
    row = list(zeros)
    for entry in filter(None, _cells(line[1:-1].strip())):
        index, *cell = entry.split(maxsplit=1)
        if not (line.endswith("}") and cell and index.isdecimal() and int(index) < len(row)):
            raise GlassmineError(
                f"Line {number:,} of {name} is not a sparse row such as {{0 5, 2 yes}}, "
                f"with positions under {len(row)}."
            )
        row[int(index)] = value(cell[0])
    return row


def _column(cells: pl.Series, attribute: _Attribute, lines: list[int], name: str) -> pl.Series:
    if attribute.kind == "numeric":
        read, expected = cells.cast(pl.Float64, strict=False), "a number"
    elif attribute.kind == "date" and attribute.pattern:
        pattern = re.sub(
            "|".join(map(re.escape, _JAVA_DATE)), lambda part: _JAVA_DATE[part[0]], attribute.pattern
        )
        read, expected = cells.str.to_datetime(pattern, strict=False), f"a date as {attribute.pattern}"
    elif attribute.levels:
        read, expected = cells.cast(pl.Enum(attribute.levels), strict=False), "among its declared levels"
    else:
        return cells
    if read.null_count() > cells.null_count():
        row = (read.is_null() & cells.is_not_null()).arg_true()[0]
        raise GlassmineError(
            f"On line {lines[row]:,} of {name}, {quoted(attribute.name)} is {quoted(cells[row])}, "
            f"which is not {expected}."
        )
    return read
