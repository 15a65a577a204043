"""How the commands that find rules hand them over."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import glassmine as gm

if TYPE_CHECKING:
    from glassmine.api.findings import Findings


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class OutputFlags:
    """Flags for commands that find rules.

    Parameters
    ----------
    output
        Save the findings as .html, .csv, .json, .parquet or .xlsx. May be repeated.
    sort
        A measure to sort by, such as confidence, lift or support.
    show
        How many findings to print.
    csv
        Print every finding as CSV instead.
    """

    output: Annotated[tuple[Path, ...], Parameter(name=("--output", "-o"))] = ()
    sort: str | None = None
    show: int = 20
    csv: bool = False

    def deliver(self, search: Callable[[], Findings], sort: str | None = None) -> None:
        """Search only once the destinations are known to be good."""
        from glassmine.data.write import write_table

        for path in self.output:
            gm.Findings.check_destination(path)
        findings = search()
        if by := self.sort or sort:
            findings = findings.sort(by)
        for path in self.output:
            findings.save(path)
        if self.csv:
            write_table(findings.to_frame())
        else:
            print(findings.to_text(max(self.show, 0)))
