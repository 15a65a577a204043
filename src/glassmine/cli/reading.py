"""The flags that say how to read a table."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from glassmine.cli.flags import Several, pairs


@Parameter(name="*", group="Reading")
@dataclass(frozen=True)
class ReadingFlags:
    """Flags for any command that reads a table.

    Parameters
    ----------
    types
        Column types, as name=type: numeric, nominal, ordinal, date, datetime, or levels in order as a,b,c.
    missing
        Values that stand for no value, such as -999 or unknown.
    sheet
        A workbook's sheet, by name or by number from 1.
    table
        A database's table. The data is then its URL, or env:NAME for a variable that holds the URL.
    query
        A SELECT to run in a database, instead of a table.
    encoding
        A text file's encoding, such as cp1250.
    separator
        A text file's separator: one character, tab or space.
    header
        The line that holds the column names; 0 for none.
    skip
        Lines to leave out; -1 is the last row, and 0 keeps rows that look like units or totals.
    decimal
        The decimal mark in numbers such as 1.250.
    dates
        The order of day, month and year in dates such as 01/02/2024.
    percent
        In scoring, whether 45% without its sign is 45 (points) or 0.45 (fractions).
    baskets
        The layout of baskets, for association rules.
    """

    types: Several = ()
    missing: Several = ()
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    skip: Annotated[tuple[int, ...], Parameter(consume_multiple=True)] = ()
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    percent: Literal["points", "fractions"] | None = None
    baskets: Literal["lines", "pairs", "flags", "table"] | None = None

    def options(self) -> dict[str, Any]:
        given = pairs("--types", self.types, "zip=nominal")
        types = {name: kind.split(",") if "," in kind else kind for name, kind in given.items()}
        return {name: value for name, value in asdict(self).items() if value not in (None, ())} | {
            "types": types
        }
