from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags
from glassmine.cli.preparing import PrepareFlags
from glassmine.cli.reading import ReadingFlags


def fit(
    data: flags.Data,
    /,
    *,
    target: flags.Target,
    method: Annotated[str, Parameter(name=("--method", "-m"), help="See: glassmine methods")] = "cart",
    output: Annotated[Path | None, Parameter(name=("--output", "-o"), help="Save the model here.")] = None,
    settings: flags.Assignments = (),
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    preparing: PrepareFlags | None = None,
    classes: flags.ClassFlags | None = None,
    size: flags.SizeFlags | None = None,
    running: flags.RunFlags | None = None,
    cluster: flags.ClusterFlags | None = None,
) -> None:
    """Fit one model, print it and save it."""
    options = flags.options(reading, columns, preparing, classes, size, running, cluster) | flags.assigned(
        settings
    )
    model = gm.fit(data, target, method, **options)
    if output is not None:
        model.save(output)
    print(model)
