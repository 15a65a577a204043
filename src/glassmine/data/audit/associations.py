"""Every pair of inputs at once, by matrix products. Each pair is measured on the rows that have both."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Ints
from glassmine.base.blas import serial_blas
from glassmine.data.audit.relevance import log_p_values
from glassmine.data.audit.results import Association, Measure
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.spread import standardise

MOST_ROWS = 50_000
MOST_COLUMNS = 2_500
MOST_CELLS = 20_000_000  # of the matrix of scores and indicators
MOST_INDICATORS = 6_000  # over all categories; a column's rarer levels are left out to keep within it
MOST_LEVELS = 60
MOST_PAIRS = 5_000
WEAK = 0.1


class Pairs(NamedTuple):
    """The pairs that chance does not explain, strongest first, and how much of the table was searched."""

    strong: tuple[Association, ...]
    n_rows: int
    n_columns: int


class _Block(NamedTuple):
    """Effects by [left, right] column. ``df`` is 0 where there is no pair."""

    measure: Measure
    left: Sequence[Column]
    right: Sequence[Column]
    value: Array
    n: Array
    df: Array | int
    span: Array | int = 1


def associations(data: Dataset, order: Sequence[str]) -> Pairs:
    """Search the first ``MOST_COLUMNS`` columns, or a sample of their rows. Pairs are named in ``order``."""
    columns = data.columns[:MOST_COLUMNS]
    categories = [column for column in columns if column.field.categorical]
    numbers = [column for column in columns if not column.field.categorical]
    if len(columns) < 2:
        return Pairs((), data.n_rows, len(columns))
    most_levels = min(MOST_LEVELS, max(4, MOST_INDICATORS // max(1, len(categories))))
    widths = np.array([min(len(column.field.levels), most_levels) for column in categories], dtype=np.int64)
    rows = sample(data.n_rows, min(MOST_ROWS, MOST_CELLS // (len(numbers) + int(widths.sum()))))
    part = picked(data, columns, rows)
    categories, numbers = ([part[column.name] for column in some] for some in (categories, numbers))
    # Each factor of a product carries the root of the row's weight. Weights average 1, so tests count rows.
    weights = part.row_weights()
    root = np.sqrt(weights / weights.mean()).astype(np.float32)
    scores, known = _scores(numbers, len(rows))
    flags, starts = _indicators(categories, widths, len(rows)), np.cumsum(widths) - widths
    squares = scores * scores * root
    for matrix in (scores, known, flags):
        matrix *= root
    with serial_blas(), np.errstate(divide="ignore", invalid="ignore"):  # no rows in common give NaN
        blocks = [_correlations(numbers, scores, squares, known), _tables(categories, flags, starts)]
        if numbers and categories:
            blocks.append(_ratios(categories, numbers, flags, starts, (scores, squares, known)))
    level = math.log(0.05 / math.comb(len(columns), 2))
    place = {name: i for i, name in enumerate(order)}
    found = [pair for block in blocks for pair in _significant(block, level, place)]
    found.sort(key=lambda pair: (-abs(pair.value), place[pair.left], place[pair.right]))
    return Pairs(tuple(found[:MOST_PAIRS]), len(rows), len(columns))


def sample(n_rows: int, most: int) -> Ints:
    """At most ``most`` rows, in order, and the same on every run."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def picked(data: Dataset, columns: Iterable[Column], rows: Ints) -> Dataset:
    """Some columns on some rising rows, in memory and under the same levels."""
    some = replace(data, columns=tuple(columns), identifiers=(), excluded=())
    return some if len(rows) == data.n_rows and data.in_memory else some.subset(rows)


def _scores(numbers: Sequence[Column], n_rows: int) -> tuple[Array, Array]:
    """By [column, row]: standard scores, 0 where missing, and flags of the known cells."""
    scores, known = np.zeros((2, len(numbers), n_rows), dtype=np.float32)
    for i, column in enumerate(numbers):
        cells = column.cells
        known[i] = filled = ~np.isnan(cells)
        if filled.any():
            scores[i, filled] = standardise(cells[filled]).scores
    return scores, known


def _indicators(categories: Sequence[Column], widths: Ints, n_rows: int) -> Array:
    """By [level, row], for the commonest levels of each column in turn."""
    flags, start = np.empty((widths.sum(), n_rows), dtype=np.float32), 0
    for column, width in zip(categories, widths, strict=True):
        codes = column.cells
        counts = np.bincount(codes + 1, minlength=len(column.field.levels) + 1)[1:]
        flags[start : start + width] = codes == np.argsort(-counts, kind="stable")[:width, None]
        start += width
    return flags


def _correlations(numbers: Sequence[Column], scores: Array, squares: Array, known: Array) -> _Block:
    n, sums = known @ known.T, scores @ known.T
    spread = _spread(squares @ known.T, sums, n)
    r = (scores @ scores.T - sums * sums.T / n) / np.sqrt(spread * spread.T)
    return _Block("r", numbers, numbers, r, n, ~np.tri(len(numbers), dtype=np.bool_))


def _ratios(
    categories: Sequence[Column],
    numbers: Sequence[Column],
    flags: Array,
    starts: Ints,
    parts: Sequence[Array],
) -> _Block:
    sums, squares, sizes = (flags @ part.T for part in parts)
    total, total_squares, n, explained, groups = (
        np.array([piece.sum(axis=0) for piece in np.split(part, starts[1:])])
        for part in (sums, squares, sizes, np.where(sizes > 0, sums * sums / sizes, 0), sizes > 0)
    )
    eta = np.sqrt((explained - total * total / n) / _spread(total_squares, total, n))
    return _Block("eta", categories, numbers, eta, n, groups - 1)


def _spread(squares: Array, sums: Array, n: Array) -> Array:
    """The sum of squares about the mean; NaN where it is lost in rounding."""
    spread = squares - sums * sums / n
    return np.where(spread > 1e-4 * squares, spread, np.nan)


def _tables(categories: Sequence[Column], flags: Array, starts: Ints) -> _Block:
    """Each category against those before it."""
    counts, ends = flags @ flags.T, [*starts[1:], len(flags)]
    value, n, heights, widths = np.zeros((4, len(categories), len(categories)))
    owner = np.searchsorted(starts, np.arange(len(flags)), side="right") - 1
    for i in range(1, len(categories)):
        tables, cuts = counts[starts[i] : ends[i], : starts[i]], starts[:i]
        rows, columns = np.add.reduceat(tables, cuts, axis=1), tables.sum(axis=0)
        terms = (tables * tables / np.maximum(rows, 1e-20)[:, owner[: starts[i]]]).sum(axis=0)
        value[i, :i] = np.add.reduceat(terms / np.maximum(columns, 1e-20), cuts) - 1
        n[i, :i], heights[i, :i] = rows.sum(axis=0), np.count_nonzero(rows, axis=0) - 1
        widths[i, :i] = np.add.reduceat(columns > 0, cuts, dtype=np.int64) - 1
    span = np.minimum(heights, widths)
    return _Block("V", categories, categories, np.sqrt(value / span), n, heights * widths * (span > 0), span)


def _significant(block: _Block, level: float, place: dict[str, int]) -> Iterator[Association]:
    parts = np.broadcast_arrays(block.value, block.n, block.df, block.span)
    left, right = np.nonzero((np.abs(block.value) >= WEAK) & (parts[2] > 0))
    value, n, df, span = (part[left, right].astype(np.float64) for part in parts)
    passed = np.flatnonzero(
        log_p_values(np.full(len(left), block.measure == "V"), value, n, df, span) < level
    )
    for i in passed[np.argsort(-np.abs(value[passed]), kind="stable")[:MOST_PAIRS]]:
        first, second = sorted((block.left[left[i]].name, block.right[right[i]].name), key=place.__getitem__)
        yield Association(first, second, block.measure, round(min(max(float(value[i]), -1.0), 1.0), 4))
