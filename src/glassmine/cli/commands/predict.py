from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.base.errors import GlassmineError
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
) -> None:
    """Score a table: a prediction and probabilities for each row, as CSV unless told otherwise."""
    from glassmine.data.options import Reading
    from glassmine.data.read import open_table
    from glassmine.data.write import beside, check_destination, write_table

    destination = data if output is None and into is not None else output
    check_destination(destination, into)
    if (
        into is None
        and output is not None
        and Path(output).resolve() in (Path(data).resolve(), model.resolve())
    ):
        raise GlassmineError(f"Writing to {output} would replace an input. Choose another name.")
    fitted, options = gm.load(model), flags.options(reading)
    if keep:  # one reading serves both, as a database need not give its rows in the same order twice
        table = open_table(data, Reading(**options), wanted=lambda name: True)
        scores = beside(table, keep, fitted.score(table, explain=explain, **options))
    else:
        scores = fitted.score(data, explain=explain, **options)
    write_table(scores, destination, into)
