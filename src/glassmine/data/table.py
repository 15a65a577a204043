"""A table as it came from its source, before any column is typed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note
from glassmine.base.words import listing
from glassmine.data.schema import Field

SAMPLE = 1000
MOST_COLUMNS = 100_000


@dataclass(frozen=True, eq=False)
class Table:
    """``written`` says that the source has no types to speak of, so its text may spell anything.

    ``declared`` holds the types that the source itself states; one with no levels leaves them to the cells.
    Cells are as stored: codes, not their labels. ``separator`` is that of a text file, and ``first_line``
    the line of a file or sheet on which the rows start. The parts of one file share ``date_orders``, in which
    each column's first dates settle whether the day or the month comes first.
    """

    frame: pl.DataFrame
    name: str = "data"
    written: bool = False
    declared: Mapping[str, Field] = field(default_factory=dict)
    separator: str | None = None
    first_line: int | None = None
    date_orders: dict[str, Literal["dmy", "mdy", "ymd"]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_width(self.frame.width, self.name)

    @cached_property
    def columns(self) -> dict[str, pl.Series]:
        """Each column's cells, with no name of their own: polars takes a name like ``^a$`` for a pattern."""
        return {series.name: _ordinary(series.alias("")) for series in self.frame.get_columns()}

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.columns:
                raise unknown("column", name, self.columns)


def check_width(columns: int, name: str) -> None:
    if columns > MOST_COLUMNS:
        raise GlassmineError(
            f"{name} has more than {MOST_COLUMNS:,} columns, which is the limit. "
            "Keep fewer, or turn the table if its cases are in the columns."
        )


def _ordinary(series: pl.Series) -> pl.Series:
    """Decimals and 128-bit integers in types that NumPy has. Whole numbers too long for those become text."""
    dtype = series.dtype
    if not isinstance(dtype, pl.Decimal | pl.Int128 | pl.UInt128):
        return series
    if isinstance(dtype, pl.Decimal) and dtype.scale:
        return series.cast(pl.Float64)
    whole = series.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == series.null_count() else series.cast(pl.String)


def spread(series: pl.Series) -> pl.Series:
    """About a thousand cells from all over a column. They choose what to try first, never the outcome."""
    return series if len(series) < 2 * SAMPLE else series.gather_every(len(series) // SAMPLE)


def unnamed(position: int) -> str:
    return f"column_{position + 1}"


def distinct_names(header: Sequence[str], positions: Sequence[int] = ()) -> list[str]:
    """A name of its own for every column. The first of those that share a name keeps it.

    ``positions`` are the columns' places in their file, where some were left out.
    """
    taken = set(header)
    if len(taken) == len(header) and "" not in taken:
        return list(header)
    names, seen = [], Counter[str]()
    for position, given in zip(positions or range(len(header)), header, strict=True):
        name = stem = given or unnamed(position)
        seen[given] += 1
        if not given or seen[given] > 1:
            count = max(2, seen[given]) if given else 2
            while name in taken:
                name, count = f"{stem}_{count}", count + 1
            taken.add(name)
        names.append(name)
    if repeated := [name for name, count in seen.items() if name and count > 1]:
        later = [new for old, new in zip(header, names, strict=True) if old and old != new]
        note(f"Several columns are named {listing(repeated)}; the later ones are called {listing(later)}.")
    if seen[""] and seen[""] < len(header):
        made_up = [new for old, new in zip(header, names, strict=True) if not old]
        note(f"Columns with no name are called {listing(made_up)}.")
    return names
