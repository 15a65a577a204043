"""The flags that say how to read a table."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from glassmine.cli.flags import pairs


@Parameter(name="*", group="Reading")
@dataclass(frozen=True)
class ReadingFlags:
    """Flags for any command that reads a table.

    Parameters
    ----------
    types
        Column types, as name=type: numeric, nominal, ordinal, date, datetime, or levels in order as a,b,c.
    """

    types: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = ()

    def options(self) -> dict[str, Any]:
        given = pairs("--types", self.types, "zip=nominal")
        return {"types": {name: kind.split(",") if "," in kind else kind for name, kind in given.items()}}
