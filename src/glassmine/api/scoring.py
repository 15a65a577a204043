"""Scoring from a file to a file, a part at a time."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from glassmine.api.calls import reading_of, running, tables_on_workers
from glassmine.api.model import Model
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, refuse_replacing
from glassmine.base.notices import collected, summed
from glassmine.base.progress import progress
from glassmine.data import drift
from glassmine.data.read import Source, among, open_parts, read_as
from glassmine.data.table import Table
from glassmine.data.write import beside, check_destination, write_parts


def score(
    model: Model,
    data: Source,
    output: PathLike | None = None,
    *,
    into: str | None = None,
    keep: str | Sequence[str] = (),
    explain: bool = False,
    n_jobs: int | None = None,
    cluster: Any = None,
    **settings: Any,
) -> None:
    """Write ``model.score(data)`` to a file, to the new table ``into`` of a database, or to standard output.

    A CSV or Parquet file of any size is read in parts. ``keep`` names columns of the data to copy. Notices
    count the cells that were missing, unseen or out of range, and name the columns that have moved.
    On a ``cluster``, ``output`` is a new folder, into which the workers write Parquet files.
    """
    reading = reading_of(settings, ["into", "keep", "explain", "n_jobs", "cluster"])
    if into is None and output is not None and isinstance(data, str | os.PathLike):
        refuse_replacing(output, data)
    kept = [keep] if isinstance(keep, str) else list(keep)
    fitted, fields = model.fitted, model.fitted.needed()

    def score_table(table: Table) -> tuple[pl.DataFrame, list[drift.Seen]]:
        rows = read_as(table, fields, reading)
        return beside(table, kept, model.score(rows, explain=explain)), drift.observe(fitted.profiles, rows)

    def scored() -> Generator[pl.DataFrame]:
        seen: list[drift.Seen] = []
        with progress("Scoring", None) as advance, summed():
            for table in open_parts(data, fields, kept, reading):
                frame, own = score_table(table)
                seen = drift.added(seen, own) if seen else own
                yield frame
                advance(frame.height)
        drift.announce_changes(fitted.profiles, seen)

    with running(n_jobs, cluster), collected():
        tables = tables_on_workers(data, reading, among([*(field.name for field in fields), *kept]))
        if tables is None:
            check_destination(output, into)
            with closing(scored()) as parts:
                write_parts(parts, output, into)
            return
        from glassmine.cluster.scoring import write_folder

        _require_folder(output, into, data)
        seen = write_folder(tables, score_table, str(output)).combine(lambda own: own, drift.added)
        drift.announce_changes(fitted.profiles, seen)


def _require_folder(output: PathLike | None, into: str | None, data: Source) -> None:
    if output is None or into is not None or Path(output).suffix.lower() not in ("", ".parquet", ".pq"):
        raise GlassmineError(
            "A cluster writes scores as a folder of Parquet files. Name one, such as scores."
        )
    if isinstance(data, str | os.PathLike):
        refuse_replacing(Path(output) / "part.parquet", data)
