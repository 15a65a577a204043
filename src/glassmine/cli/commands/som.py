from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from glassmine.cli import flags
from glassmine.cli.reading import ReadingFlags


def som(
    data: flags.Data,
    /,
    *,
    segments: int | None = None,
    output: Annotated[tuple[Path, ...], Parameter(name=("--output", "-o"), negative=())] = (),
    settings: flags.Assignments = (),
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    running: flags.RunFlags | None = None,
) -> None:
    """Map a table with no target, and describe its segments by rules.

    Parameters
    ----------
    segments
        How many segments. The default is chosen from 2 to 8.
    output
        Save the page (.html), or the model (.json) with which glassmine predict gives each row its
        segment. Repeat the flag for both.
    """
    from glassmine.api.som import som
    from glassmine.base.files import page_wanted

    for path in output:
        page_wanted(path, "A map", ".json")
    options = flags.options(reading, columns, running) | {"segments": segments} | flags.assigned(settings)
    result = som(data, **options)
    for path in output:
        result.save(path)
    print(result)
