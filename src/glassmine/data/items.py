"""The items of an ordinary table: each column is a flag, or has an item for each value or range."""

import re
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import listing, quoted
from glassmine.data import bins
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.partitioned import many_valued, note_quantiles
from glassmine.data.roles import NEARLY_DISTINCT
from glassmine.data.schema import Field, value_text

BINS = 4  # for a number in an ordinary table
_YES = {"1", "true", "t", "yes", "y", "x"}
_NO = {"0", "false", "f", "no", "n", "?"}


class Origin(NamedTuple):
    """A column's levels or the bins between its ``edges``, and the item of each: -1 for none, and last for a blank."""

    field: Field
    edges: Floats | None
    items: Codes
    exact: bool = False  # whether the edges are a number's own values


def _all_differ(column: Column, data: Dataset) -> bool:
    """Over partitions, many distinct values are only estimated."""
    least = data.n_rows * (NEARLY_DISTINCT if many_valued(column) else 1)
    return (column.field.categorical or column.whole) and column.n_distinct >= least


def flag_items(
    data: Dataset, columns: list[Column], layout: str | None
) -> tuple[tuple[str, ...], list[Origin]] | None:
    ticks: dict[str, Flags] = {}
    for at, column in enumerate(columns):
        if (ticked := _ticked(column, counts=layout == "flags")) is not None:
            ticks[column.name] = ticked
        elif at == 0 and column.name not in data.chosen and _all_differ(column, data):
            continue  # the baskets' own names
        elif layout == "flags":
            raise GlassmineError(
                f"{quoted(column.name)} does not hold flags such as 1 and 0. Name it in `exclude`."
            )
        else:
            return None
    if not ticks:
        return None
    if columns[0].name not in ticks:
        note(f"{quoted(columns[0].name)} is taken to name the baskets.")
    if not layout:
        note(
            "Each column is an item that a basket has or lacks. To mine absences too, "
            "set `baskets` to 'table'."
        )
    names = tuple(name for name, ticked in ticks.items() if ticked.any())
    return names, [
        Origin(field, None if field.categorical else np.zeros(1), _numbered(ticks[field.name], at))
        for at, field in enumerate(data[name].field for name in names)
    ]


def _numbered(occurring: Flags, numbers: Array | int) -> Codes:
    return np.append(np.where(occurring, numbers, -1), -1).astype(np.int32)


def _ticked(column: Column, counts: bool) -> Flags | None:
    """Which levels occur and mean yes; of a number, that for "up to 0" and "over 0". None if it holds no flags.

    ``counts`` lets 2 mean yes.
    """
    if column.field.categorical:
        words = [level.lower() for level in column.field.levels]
        return np.isin(words, list(_YES)) & (column.tally()[1] > 0) if set(words) <= _YES | _NO else None
    low, high = column.extremes
    if column.field.kind != "numeric" or not (counts or (column.whole and not (low < 0 or high > 1))):
        return None
    return np.array([False, high > 0])


def says_yes(text: str) -> bool:
    """Whether a flag or a count, in any spelling, means that a basket has the item."""
    return text.lower() in _YES or (re.fullmatch(r"\d+\.?\d*", text) is not None and float(text) > 0)


def value_items(data: Dataset, columns: list[Column]) -> tuple[tuple[str, ...], list[Origin]]:
    if binned := [c.name for c in columns if not c.field.categorical and c.n_distinct > BINS]:
        note(f"Cut into up to {BINS} ranges of equal frequency: {listing(binned, most=20)}.")
        note_quantiles([name for name in binned if many_valued(data[name])], "quantiles", "the items")
    names, origins = list[str](), []
    for column in columns:
        values, counts = data.tally(column.name)
        own, edges = _items(column.field, values, counts, column.name in binned)
        occurring = counts > 0 if edges is None else np.ones(len(own), dtype=np.bool_)
        numbers = _numbered(occurring, len(names) + np.cumsum(occurring) - 1)
        origins.append(Origin(column.field, edges, numbers, column.name not in binned))
        names += compress(own, occurring)
    return tuple(names), origins


def _items(field: Field, values: Floats, counts: Ints, binned: bool) -> tuple[list[str], Floats | None]:
    name, kind = field.name, field.kind
    if field.categorical:
        return [f"{name}={level}" for level in field.levels], None
    if not binned:
        return [f"{name}={value_text(value, kind)}" for value in values], values
    cuts = bins.equal_frequency(Column(field, values), BINS, counts.astype(np.float64))
    if not len(cuts):  # a sample of one value
        cuts = values
    edges = [value_text(cut, kind) for cut in cuts]
    between = [f"{low}<{name}<={high}" for low, high in pairwise(edges)]
    return [f"{name}<={edges[0]}", *between, f"{name}>{edges[-1]}"], cuts
