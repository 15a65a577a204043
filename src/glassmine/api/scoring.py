"""Scoring from a file to a file, a part at a time."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

import polars as pl

from glassmine.api.calls import refuse_leftovers
from glassmine.api.model import Model
from glassmine.base.files import PathLike, refuse_replacing
from glassmine.base.notices import collected, summed
from glassmine.base.progress import progress
from glassmine.base.threads import threads
from glassmine.data import drift
from glassmine.data.options import Reading, pop_group
from glassmine.data.read import Source, open_parts, read_as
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
    **settings: Any,
) -> None:
    """Write ``model.score(data)`` to a file, to the new table ``into`` of a database, or to standard output.

    A CSV or Parquet file of any size is read in parts. ``keep`` names columns of the data to copy. Notices
    count the cells that were missing, unseen or out of range, and name the columns that have moved.
    """
    reading = pop_group(Reading, settings)
    refuse_leftovers(settings)
    check_destination(output, into)
    if into is None and output is not None and isinstance(data, str | os.PathLike):
        refuse_replacing(output, data)
    kept = [keep] if isinstance(keep, str) else list(keep)
    fitted, fields = model.fitted, model.fitted.needed()

    def scored() -> Generator[pl.DataFrame]:
        seen: list[drift.Seen] = []
        with progress("Scoring", None) as advance, summed():
            for table in open_parts(data, fields, kept, reading):
                rows = read_as(table, fields, reading)
                own = drift.observe(fitted.profiles, rows)
                seen = drift.added(seen, own) if seen else own
                yield beside(table, kept, model.score(rows, explain=explain))
                advance(rows.n_rows)
        drift.announce_changes(fitted.profiles, seen)

    with threads(n_jobs), collected(), closing(scored()) as parts:
        write_parts(parts, output, into)
