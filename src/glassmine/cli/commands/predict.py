from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags
from glassmine.cli.reading import ReadingFlags

_OUTPUT = "Write to this .csv, .tsv, .parquet or .xlsx file, or to this database."


def predict(
    model: Annotated[Path, Parameter(help="A model file.")],
    data: flags.Data,
    /,
    *,
    output: Annotated[str | None, Parameter(name=("--output", "-o"), help=_OUTPUT)] = None,
    into: Annotated[
        str | None, Parameter(help="Write to this new table, by default in the data's database.")
    ] = None,
    keep: Annotated[
        tuple[str, ...], Parameter(consume_multiple=True, help="Columns of the data to copy, such as an id.")
    ] = (),
    explain: Annotated[bool, Parameter(help="Add each row's reason.")] = False,
    reading: ReadingFlags | None = None,
    n_jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
) -> None:
    """Score a table: a prediction and probabilities for each row, as CSV unless told otherwise."""
    destination = data if output is None and into is not None else output
    gm.score(
        gm.load(model),
        data,
        destination,
        into=into,
        keep=keep,
        explain=explain,
        n_jobs=n_jobs,
        cluster=cluster,
        **flags.options(reading),
    )
