"""A source as pieces that each fit a worker: slices of Parquet files, CSV files, or a Dask frame's partitions.

Files are listed and opened by the workers, so the client need not see them.
"""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.pool import current_pool
from glassmine.base.words import listing, quoted
from glassmine.cluster.notices import heard
from glassmine.cluster.workers import Workers
from glassmine.data.options import Reading
from glassmine.data.parts import Parts
from glassmine.data.sources import format_of, open_source
from glassmine.data.sources.parquet import PARQUET, files_in, guarded, stored_orders
from glassmine.data.table import Table

TEXT = (".csv", ".tsv", ".txt", ".basket", ".baskets", ".part")  # Dask names its CSV files *.part
BYTES_PER_CELL = 200  # of a thread's memory: reading and encoding make several copies
FEWEST_CELLS, MOST_CELLS = 1_000_000, 32_000_000  # in a slice of a Parquet file


class Piece(NamedTuple):
    """``open(wanted)`` reads the cells; columns whose names are not wanted may be left unread."""

    name: str
    open: Callable[[Callable[[str], bool] | None], Table]


class Outline(NamedTuple):
    """A Parquet file's rows, and what each of its columns stores."""

    n_rows: int
    holds: dict[str, str]


def workers_for(source: object) -> Workers | None:
    """The connected cluster, if it is to read ``source``."""
    workers = current_pool()
    return workers if isinstance(workers, Workers) and _has_pieces(source) else None


def _has_pieces(source: object) -> bool:
    """Whether ``source`` is read by the workers. Any other is read here, as without a cluster."""
    if not isinstance(source, str | os.PathLike):
        return type(source).__module__.startswith("dask") and getattr(source, "ndim", 0) == 2
    kind = format_of(source)
    return kind == "parquet" or (kind == "delimited" and not Path(source).expanduser().exists())


def pieces_of(source: Any, reading: Reading, workers: Workers) -> tuple[str, Parts[Piece]]:
    """The table's name and its pieces. Opening one refuses it unless it has the same columns as the first."""
    if (found := listed(source, workers)) is None:
        frames = workers.parts(workers.client.compute(source.to_delayed()))
        return "data", frames.beside(range(len(frames))).map(partial(_of_frame, reading))
    path, files = found
    names = [str(file.relative_to(path)) if file != path else file.name for file in files]
    if files[0].suffix.lower() in PARQUET:
        return path.name, workers.parts(_slices(files, names, workers))
    pieces = [
        Piece(name, partial(_text, file, name, reading)) for file, name in zip(files, names, strict=True)
    ]
    if len(pieces) > 1:
        if any(reading.skipped):
            note(f"The lines in `skip` are left out of each of the {len(pieces):,} files.")
        (first,) = workers.parts(pieces[:1]).each(lambda piece: piece.open(None).frame.columns)
        pieces = [Piece(p.name, partial(_like_first, p, names[0], first)) for p in pieces]
    return path.name, workers.parts(pieces)


def listed(source: object, workers: Workers) -> tuple[Path, list[Path]] | None:
    """The table's path and its files, as the workers see them. None for a Dask frame."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).expanduser().absolute()
    return path, heard(workers.parts([path]), _files).first()


def _files(path: Path) -> list[Path]:
    """The parts of a table, without the bookkeeping that Spark and Dask leave beside them."""
    if not path.exists():
        raise GlassmineError(f"The workers cannot find {path}. Every worker must see it under this path.")
    if not path.is_dir():
        return [path]
    found = files_in(path)
    stored = [file for file in found if file.suffix.lower() in PARQUET]
    texts = [f for f in found if f.name.lower().removesuffix(".gz").endswith(TEXT) and f.stat().st_size]
    tables = [file for file in texts if file.suffix.lower() != ".txt"]  # a README.txt is none
    if stored and tables:
        raise GlassmineError(
            f"{path} holds both Parquet and text files, such as {stored[0].name} and {tables[0].name}. "
            "Keep the table in a folder of its own."
        )
    if not (files := stored or tables or texts):
        raise GlassmineError(f"{path} is a folder with no Parquet or CSV files in it.")
    if others := sorted(file.name for file in set(found) - set(files) if file.stat().st_size):
        note(f"Not read as parts of {path.name}, as they are of another kind: {listing(others)}.")
    return files


def _of_frame(reading: Reading, numbered: tuple[Any, int]) -> Piece:
    frame, name = numbered[0], f"partition {numbered[1]}"
    return Piece(name, lambda wanted: replace(open_source(frame, reading, wanted), name=name))


def _text(file: Path, name: str, reading: Reading, wanted: Callable[[str], bool] | None) -> Table:
    return replace(open_source(file, reading, wanted), name=name)


def _like_first(piece: Piece, first: str, names: list[str], wanted: Callable[[str], bool] | None) -> Table:
    table = piece.open(wanted)
    expected, found = (list(filter(wanted, own)) for own in (names, table.frame.columns))
    require_same_names(first, expected, piece.name, found)
    return table


def require_same_names(first: str, expected: Sequence[str], other: str, found: Sequence[str]) -> None:
    lacks, extra = [n for n in expected if n not in found], [n for n in found if n not in expected]
    if lacks or extra:
        faults = [f"lacks {listing(lacks)}"] * bool(lacks) + [f"also has {listing(extra)}"] * bool(extra)
        raise GlassmineError(
            f"The partitions disagree: against {first}, {other} {' and '.join(faults)}. "
            "Give them all the same columns."
        )


def disagreement(column: str, one: tuple[str, str], other: tuple[str, str]) -> GlassmineError:
    """``one`` and ``other`` are a partition's name and what the column holds there."""
    return GlassmineError(
        f"The partitions disagree: {quoted(column)} holds {one[1]} in {one[0]}, but {other[1]} in {other[0]}. "
        "Store it in one type everywhere."
    )


def _slices(files: list[Path], names: list[str], workers: Workers) -> list[Piece]:
    outlines = workers.parts(list(zip(files, names, strict=True))).each(lambda entry: _outline(*entry))
    seen: dict[str, tuple[str, str]] = {}
    for name, outline in zip(names, outlines, strict=True):
        require_same_names(names[0], list(outlines[0].holds), name, list(outline.holds))
        for column, what in outline.holds.items():
            if what and outline.n_rows and seen.setdefault(column, (name, what))[1] != what:
                raise disagreement(column, seen[column], (name, what))
    width, n_rows = max(len(outlines[0].holds), 1), sum(outline.n_rows for outline in outlines)
    cells = min(workers.memory / BYTES_PER_CELL, n_rows * width / workers.threads)
    longest = math.ceil(min(max(cells, FEWEST_CELLS), MOST_CELLS) / width)
    pieces = []
    for file, name, (size, _) in zip(files, names, outlines, strict=True):
        step = math.ceil(size / math.ceil(size / longest)) if size else 1
        pieces += [Piece(name, partial(_slice, file, name, start, step)) for start in range(0, size, step)]
    return pieces or [Piece(names[0], partial(_slice, files[0], names[0], 0, 0))]


def _scan(file: Path, name: str) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning="=" in str(Path(name).parent))


def _outline(file: Path, name: str) -> Outline:
    with guarded(file):
        schema, n_rows = (
            _scan(file, name).collect_schema(),
            _scan(file, name).select(pl.len()).collect().item(),
        )
    return Outline(n_rows, {column: _holds(dtype) for column, dtype in schema.items()})


def _holds(dtype: pl.DataType) -> str:
    if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime):
        return "numbers" if dtype.is_numeric() else "dates"
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return "" if dtype == pl.Null else "text"
    return str(dtype.base_type())


def _slice(file: Path, name: str, start: int, size: int, wanted: Callable[[str], bool] | None) -> Table:
    with guarded(file):
        names = _scan(file, name).collect_schema().names()
        kept = [column for column in names if wanted is None or wanted(column)] or names[:1]
        frame = _scan(file, name).select(pl.selectors.by_name(kept)).slice(start, size).collect()
    coded = [column for column, dtype in frame.schema.items() if dtype == pl.Categorical]
    return Table(frame, name, declared=stored_orders([file], coded) if coded and wanted is None else {})
