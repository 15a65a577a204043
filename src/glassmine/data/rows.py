"""Rows of a file or sheet that are not cases: empty ones, units below the header and totals at the end."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import tally
from glassmine.base.words import counted, listing
from glassmine.data import numerals
from glassmine.data.options import Reading
from glassmine.data.sources.header import is_value
from glassmine.data.table import Table, spread

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt"
    r"|celkem|razem|итого|合计|合計|average|mean)"
    r"\W*( \(.*\))?",
    re.IGNORECASE,
)


def only_cases(table: Table, reading: Reading) -> Table:
    """The table to learn from. A row that would pass for a case but is none is refused, not guessed at."""
    if table.first_line is None:
        return table
    frame = table.frame
    if frame.width > 1 and all(series.null_count() for series in frame):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
        if empty := table.frame.height - frame.height:
            tally(lambda count, _: f"Skipped {counted(count, 'empty row')}.", empty)
    if frame.height == 0:
        raise GlassmineError(f"{table.name} has a header but no rows.")
    cases = replace(table, frame=frame)
    columns = list(cases.columns.values())
    if frame.height > 3 and frame.width > 1 and 0 not in reading.skipped:
        if units := _units(columns):
            raise GlassmineError(
                f"Line {table.first_line} of {table.name} looks like units or more of the header "
                f"({listing(units, most=3)}). Set `skip` to {table.first_line} to leave it out, "
                "or to 0 to keep it."
            )
        if _totals(columns):
            raise GlassmineError(
                f"The last row of {table.name} looks like totals. Set `skip` to -1 to leave it out, "
                "or to 0 to keep it."
            )
    return cases


def _units(columns: list[pl.Series]) -> list[str]:
    """The words in the first row, if it has words above numbers and nothing that a case would have."""
    first = [series[0] for series in columns]
    if any(cell is not None and (not isinstance(cell, str) or is_value(cell)) for cell in first):
        return []
    above_numbers: list[pl.Series] = []
    others: list[pl.Series] = []
    for series, cell in zip(columns, first, strict=True):
        if cell is None or cell.strip().lower() in numerals.MARKERS:
            continue
        below = series.slice(1, 50).drop_nulls().to_list()
        if cell in below:
            return []
        numeric = below and sum(map(is_value, below)) > 0.8 * len(below)
        (above_numbers if numeric else others).append(series)
    if not above_numbers or any((series == series[0]).sum() > 1 for series in above_numbers + others):
        return []
    return [series[0] for series in above_numbers]


def _totals(columns: list[pl.Series]) -> bool:
    last = [series[-1] for series in columns]
    words = [
        (s, c.strip()) for s, c in zip(columns, last, strict=True) if isinstance(c, str) and not is_value(c)
    ]
    words = [(series, word) for series, word in words if word]
    if words and _TOTAL.fullmatch(words[0][1]):
        return (words[0][0] == words[0][0][-1]).sum() == 1
    if words or None not in last:
        return False
    sums = (_is_sum(series) for series, cell in zip(columns, last, strict=True) if cell is not None)
    return len(columns[0]) > 10 and all(sums)


def _is_sum(series: pl.Series) -> bool:
    """Whether the last cell is the sum of several above it."""
    if series.dtype == pl.String:
        if numerals.numerals(spread(series)).readable.mean() < 0.5:
            return False
        read = numerals.numerals(series)
        values = read.values("," if "," in read.shown_marks() else ".")
    elif series.dtype.is_numeric():
        values = series.cast(pl.Float64).to_numpy()
    else:
        return False
    above = values[:-1][np.isfinite(values[:-1])]
    return bool(np.count_nonzero(above) > 3 and values[-1] and np.isclose(above.sum(), values[-1], 1e-4, 0))
