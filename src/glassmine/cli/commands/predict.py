import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.base.files import write_files
from glassmine.cli import flags
from glassmine.cli.reading import ReadingFlags


def predict(
    model: Annotated[Path, Parameter(help="A model file.")],
    data: flags.Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=("--output", "-o"), help="Write to this file.")] = None,
    explain: Annotated[bool, Parameter(help="Add each row's reason.")] = False,
    reading: ReadingFlags | None = None,
) -> None:
    """Score a table: a prediction and probabilities for each row, as CSV."""
    scores = gm.load(model).score(data, explain=explain, **flags.options(reading)).write_csv()
    if output is None:
        sys.stdout.write(scores)
    else:
        write_files({output: scores})
