from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags
from glassmine.cli.reading import ReadingFlags


def audit(
    data: flags.Data,
    /,
    *,
    target: Annotated[str | None, Parameter(name=("--target", "-t"))] = None,
    output: Annotated[Path | None, Parameter(name=("--output", "-o"))] = None,
    outliers: Literal["sd", "iqr"] = "sd",
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    running: flags.RunFlags | None = None,
    cluster: flags.ClusterFlags | None = None,
) -> None:
    """Describe a table and warn of what could mislead a model.

    Parameters
    ----------
    target
        The column to predict. With it, the audit ranks the inputs and looks for leaks.
    output
        Save the page (.html) or the figures (.json) here.
    outliers
        Count outliers by standard deviations or by interquartile ranges.
    """
    result = gm.audit(data, target, outliers=outliers, **flags.options(reading, columns, running, cluster))
    if output is not None:
        result.save(output)
    print(result)
