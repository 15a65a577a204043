"""The flag that names a file of preparation steps."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter


@Parameter(name="*", group="Columns")
@dataclass(frozen=True)
class PrepareFlags:
    """Flags for any command that fits models.

    Parameters
    ----------
    prepare
        A TOML file of steps that prepare the table, each a [[prepare]] table.
    """

    prepare: Path | None = None

    def options(self) -> dict[str, Any]:
        return asdict(self)
