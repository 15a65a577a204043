from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from glassmine.cli import flags
from glassmine.cli.preparing import PrepareFlags
from glassmine.cli.reading import ReadingFlags


def rules(
    file: Annotated[Path, Parameter(help="The rules as text, as `glassmine show` prints them.")],
    data: flags.Data,
    /,
    *,
    target: flags.Target,
    output: Annotated[Path | None, Parameter(name=("--output", "-o"), help="Save the model here.")] = None,
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    preparing: PrepareFlags | None = None,
    classes: flags.ClassFlags | None = None,
    n_jobs: flags.Jobs = None,
) -> None:
    """Make a model from edited or hand-written rules, and count them on a table."""
    from glassmine.api.editing import read_rules

    model = read_rules(
        file, data, target, n_jobs=n_jobs, **flags.options(reading, columns, preparing, classes)
    )
    if output is not None:
        model.save(output)
    print(model)
