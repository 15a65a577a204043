from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags, studying


def run(
    recipe: Annotated[Path, Parameter(help="A TOML recipe, such as the recipe.toml that mine writes.")],
    /,
    *,
    output: studying.Folder = Path("out"),
    data: Annotated[str | None, Parameter(help="Use this table instead of the recipe's.")] = None,
    n_jobs: flags.Jobs = None,
) -> None:
    """Run a recipe. With several studies, each gets a folder of its own."""
    overrides = {name: value for name, value in {"data": data, "n_jobs": n_jobs}.items() if value is not None}
    studying.deliver(gm.run(recipe, **overrides), output)
