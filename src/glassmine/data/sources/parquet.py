"""Parquet files, and folders of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.words import cause
from glassmine.data.options import Reading
from glassmine.data.schema import Field
from glassmine.data.sources import Wanted, frames
from glassmine.data.table import Table

PARQUET = (".parquet", ".pq")
PART = 4_000_000  # cells that are scored at a time


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    with _scanned(path, wanted) as (files, scan):
        frame = scan.collect()
    coded = [name for name, dtype in frame.schema.items() if dtype == pl.Categorical]
    return Table(frame, path.name, declared=stored_orders(files, coded) if coded and wanted is None else {})


def parts(path: Path, reading: Reading, wanted: Wanted) -> Iterator[Table]:
    with _scanned(path, wanted) as (_, scan):
        step = max(1, PART // (8 + len(scan.collect_schema())))  # the scores take room too
        whole = Table(pl.DataFrame(), path.name)
        for start in range(0, max(1, scan.select(pl.len()).collect().item()), step):
            yield replace(whole, frame=scan.slice(start, step).collect())


@contextmanager
def _scanned(path: Path, wanted: Wanted) -> Iterator[tuple[list[Path], pl.LazyFrame]]:
    """The files and their wanted columns."""
    files = _files(path) if path.is_dir() else [path]
    with guarded(path):
        scan = pl.scan_parquet(
            files, glob=False, hive_partitioning=path.is_dir() and _partitioned(path, files)
        )
        names = scan.collect_schema().names()
        kept = [name for name in names if wanted is None or wanted(name)] or names[:1]
        yield files, scan.select(pl.selectors.by_name(kept))


@contextmanager
def guarded(path: Path) -> Iterator[None]:
    """Put into words what goes wrong in reading."""
    try:
        yield
    except FileNotFoundError as error:
        raise GlassmineError(f"Cannot read {path}: No such file or directory.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(path, error) from error


def files_in(folder: Path) -> list[Path]:
    """Those in and below a folder, without the bookkeeping that Spark and Dask leave beside a table's parts."""
    found = filter(Path.is_file, folder.rglob("*"))
    files = [f for f in found if not any(part.startswith(("_", ".")) for part in f.relative_to(folder).parts)]
    return sorted(files, key=lambda file: (file.parent, len(file.name), file.name))  # part.2 before part.10


def _files(folder: Path) -> list[Path]:
    if not (files := [file for file in files_in(folder) if file.suffix.lower() in PARQUET]):
        raise GlassmineError(f"{folder} is a folder with no Parquet files in it.")
    return files


def _partitioned(folder: Path, files: list[Path]) -> bool:
    return "=" in str(files[0].relative_to(folder).parent)


def stored_orders(files: list[Path], names: list[str]) -> dict[str, Field]:
    """The columns that are ordered dictionaries. polars drops their order, so pyarrow reads it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stored = (field for field in pq.read_schema(files[0]) if field.name in names)
        ordered = [field.name for field in stored if getattr(field.type, "ordered", False)]
        if not ordered:
            return {}
        table = pa.concat_tables(pq.ParquetFile(file).read(ordered) for file in files)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise damaged(files[0], error) from error
    return dict(frames.load(table, Reading()).declared)


def damaged(path: Path, error: BaseException) -> GlassmineError:
    return GlassmineError(f"{path.name} is cut short, damaged or not one Parquet table: {cause(error)}.")
