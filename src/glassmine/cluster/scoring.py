"""A model on the pieces of a table: each worker reads, scores and writes its own."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike
from glassmine.base.pool import current_pool
from glassmine.cluster.notices import heard
from glassmine.cluster.pieces import pieces_of, workers_for
from glassmine.cluster.workers import Workers
from glassmine.data.options import Reading
from glassmine.data.parts import Parts
from glassmine.data.table import Table


def parted_tables(source: Any, reading: Reading, wanted: Callable[[str], bool] | None) -> Parts[Table] | None:
    """The source's pieces as cells; None for a source that is read without the cluster."""
    if (workers := workers_for(source)) is None:
        return None
    return pieces_of(source, reading, workers)[1].map(lambda piece: piece.open(wanted))


def write_folder[T](
    tables: Parts[Table], score: Callable[[Table], tuple[pl.DataFrame, T]], output: PathLike
) -> Parts[T]:
    """Write a Parquet file for each part into a new folder, which appears when all are there."""
    workers, final = current_pool(), Path(output).expanduser().absolute()
    assert isinstance(workers, Workers)
    scratch, home = final.with_name(f".{secrets.token_hex(6)}"), workers.parts([final])
    names = [scratch / f"part-{at:0{len(str(len(tables)))}}.parquet" for at in range(len(tables))]
    try:
        home.each(partial(_prepare, scratch))
        written = heard(tables.beside(names), partial(_write, score))
        rest = Parts(written.each(lambda own: own))
        home.each(scratch.replace)
    except BaseException as error:
        with suppress(Exception):  # the cluster itself may be what failed
            home.each(lambda _: shutil.rmtree(scratch, ignore_errors=True))
        if isinstance(error, OSError):
            raise GlassmineError(f"Cannot write {output}: {error.strerror or error}.") from error
        raise
    return rest


def _prepare(scratch: Path, final: Path) -> None:
    if final.exists() and (not final.is_dir() or any(final.iterdir())):
        raise GlassmineError(
            f"A cluster writes a new folder of Parquet files, and {final} exists. Choose another name."
        )
    scratch.mkdir(parents=True, exist_ok=True)


def _write[T](score: Callable[[Table], tuple[pl.DataFrame, T]], pair: tuple[Table, Path]) -> T:
    frame, rest = score(pair[0])
    frame.write_parquet(pair[1])
    return rest
