"""Parquet files, and folders of them."""

from pathlib import Path

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.data.options import Reading
from glassmine.data.schema import Field
from glassmine.data.sources import Wanted, frames
from glassmine.data.table import Table


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    files = _files(path) if path.is_dir() else [path]
    try:
        scan = pl.scan_parquet(
            files, glob=False, hive_partitioning=path.is_dir() and _partitioned(path, files)
        )
        names = scan.collect_schema().names()
        kept = [name for name in names if wanted is None or wanted(name)] or names[:1]
        frame = scan.select(pl.selectors.by_name(kept)).collect()
    except FileNotFoundError as error:
        raise GlassmineError(f"Cannot read {path}: No such file or directory.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(path, error) from error
    coded = [name for name, dtype in frame.schema.items() if dtype == pl.Categorical]
    return Table(frame, path.name, declared=_orders(files, coded) if coded and wanted is None else {})


def _files(folder: Path) -> list[Path]:
    """The parts of a table, without the bookkeeping that Spark and Dask leave beside them."""
    found = (
        file for file in folder.rglob("*") if file.suffix.lower() in (".parquet", ".pq") and file.is_file()
    )
    files = [f for f in found if not any(part.startswith(("_", ".")) for part in f.relative_to(folder).parts)]
    if not files:
        raise GlassmineError(f"{folder} is a folder with no Parquet files in it.")
    return sorted(files, key=lambda file: (file.parent, len(file.name), file.name))  # part.2 before part.10


def _partitioned(folder: Path, files: list[Path]) -> bool:
    return "=" in str(files[0].relative_to(folder).parent)


def _orders(files: list[Path], names: list[str]) -> dict[str, Field]:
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
        raise _damaged(files[0], error) from error
    return dict(frames.load(table, Reading()).declared)


def _damaged(path: Path, error: BaseException) -> GlassmineError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return GlassmineError(f"{path.name} is cut short, damaged or not one Parquet table: {cause}.")
