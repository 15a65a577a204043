from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags
from glassmine.cli.reading import ReadingFlags


def evaluate(
    model: Annotated[Path, Parameter(help="A model file.")],
    data: flags.Data,
    /,
    *,
    output: Annotated[
        Path | None,
        Parameter(name=("--output", "-o"), help="Also save a page (.html) or the measures (.csv)."),
    ] = None,
    weights: Annotated[str | None, Parameter(help="The column that holds each row's weight.")] = None,
    reading: ReadingFlags | None = None,
    n_jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
) -> None:
    """Test a saved model on a table that holds the true answers."""
    evaluation = gm.evaluate(
        model, data, weights=weights, n_jobs=n_jobs, cluster=cluster, **flags.options(reading)
    )
    if output is not None:
        evaluation.save(output)
    print(evaluation)
