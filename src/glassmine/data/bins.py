"""Cuts through numeric columns. Bins are (a, b], open at both extremes; missing cells belong to none."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from glassmine.base.arrays import Codes, Floats
from glassmine.data.column import MISSING, Column
from glassmine.data.dataset import case_weight
from glassmine.data.schema import Kind, value_text


def midpoints(low: Floats, high: Floats) -> Floats:
    """Cuts with ``low <= cut < high``, cleared of rounding noise: 2.45, not 2.4499999999999997.

    A cut equals ``low`` only where no float lies between the two.
    """
    middle = low / 2 + high / 2
    size = np.maximum(np.maximum(np.abs(low), np.abs(high)), 1e-300)
    decimals = 14 - np.floor(np.log10(size)).astype(np.int64)
    # Dividing by a power of ten rounds correctly while the power itself is exact, up to 1e22.
    scale = 10.0 ** np.clip(decimals, 0, 22)
    clean = np.rint(middle * scale) / scale
    for i in np.flatnonzero((decimals < 0) | (decimals > 22)):
        clean[i] = round(float(middle[i]), int(decimals[i]))
    return np.where((low < clean) & (clean < high), clean, np.where(middle < high, middle, low))


def equal_frequency(column: Column, bins: int, weights: Floats | None = None) -> Floats:
    """Cuts in the gaps nearest to each ``1 / bins`` of the weight. Ties give fewer bins, never empty ones."""
    codes, distinct = column.ranking
    if len(distinct) < 2:
        return np.empty(0)
    running = np.cumsum(np.bincount(codes + 1, weights, len(distinct) + 1)[1:])
    below, wanted = running[:-1], running[-1] * np.arange(1, bins) / bins
    after = np.minimum(np.searchsorted(below, wanted), len(below) - 1)
    before = np.maximum(after - 1, 0)
    gaps = np.unique(np.where(wanted - below[before] <= below[after] - wanted, before, after))
    return midpoints(distinct[gaps], distinct[gaps + 1])


def equal_width(column: Column, bins: int) -> Floats:
    """Cuts at equal steps from the least value to the greatest, cleared of rounding noise."""
    known = column.cells[~column.missing]
    if len(known) == 0 or known.min() == known.max():
        return np.empty(0)
    low, high, steps = known.min(), known.max(), np.arange(1, bins) / bins
    decimals = 13 - math.floor(math.log10(max(-low, high)))
    cuts = np.unique([round(float(cut), decimals) + 0.0 for cut in low * (1 - steps) + high * steps])
    return cuts[(low <= cuts) & (cuts < high)]


def mdl(values: Floats, classes: Codes, weights: Floats | None = None) -> Floats:
    """Fayyad and Irani's cuts (1993): split where class entropy is least, while the gain pays for the cut.

    Of equally good cuts the lowest is taken. No cut at all is a valid answer.
    """
    if weights is not None and len(weights):
        weights = weights / case_weight(weights.mean())
    known = np.flatnonzero(~np.isnan(values))
    order = known[np.argsort(values[known])]
    values, classes = values[order], classes[order].astype(np.int16)  # 16 bits sort in linear time
    weights = np.ones(len(order)) if weights is None else weights[order]
    starts, pending = [], [(0, len(order))]
    while pending:
        low, high = pending.pop()
        if size := _mdl_split(values[low:high], classes[low:high], weights[low:high]):
            starts.append(low + size)
            pending += [(low, low + size), (low + size, high)]
    above = np.array(sorted(starts), dtype=np.int64)
    return midpoints(values[above - 1], values[above])


def _mdl_split(values: Floats, classes: Codes, weights: Floats) -> int:
    """How many of these sorted rows lie below their best cut; 0 if it does not pay."""
    gaps = np.flatnonzero(values[:-1] < values[1:])
    total = weights.sum()
    if len(gaps) == 0 or total <= 1 or classes.min() == classes.max():
        return 0
    below, above = _running_bits(classes, weights), _running_bits(classes[::-1], weights[::-1])[::-1]
    bits = below[gaps] + above[gaps + 1]
    size = int(gaps[np.argmax(bits <= bits.min() + 1e-10 * total)]) + 1
    k, k1, k2 = (int(np.count_nonzero(np.bincount(c))) for c in (classes, classes[:size], classes[size:]))
    h, h1, h2 = below[-1] / total, below[size - 1] / weights[:size].sum(), above[size] / weights[size:].sum()
    price = math.log2(total - 1) + math.log2(3**k - 2) - k * h + k1 * h1 + k2 * h2
    return size if below[-1] - bits.min() > price else 0


def _running_bits(classes: Codes, weights: Floats) -> Floats:
    """Weight times class entropy of the first 1, 2, ... rows. The cost does not grow with the classes."""
    order = np.argsort(classes, kind="stable")
    totals = np.bincount(classes, weights)
    own = np.empty(len(classes))  # the weight of each row's class so far, that row included
    own[order] = np.cumsum(weights[order]) - (np.cumsum(totals) - totals)[classes[order]]
    return _x_log_x(np.cumsum(weights)) - np.cumsum(_x_log_x(own) - _x_log_x(own - weights))


def _x_log_x(x: Floats) -> Floats:
    return x * np.log2(np.maximum(x, 1e-300))


def bin_codes(values: Floats, cuts: Floats) -> Codes:
    """The bin of each value, from 0."""
    if len(cuts) > min(32, len(values) // 500):
        return np.where(np.isnan(values), MISSING, np.searchsorted(cuts, values)).astype(np.int32)
    codes = np.isnan(values) * np.int8(MISSING)  # a few comparisons take less than a search
    for cut in cuts:
        codes += (values > cut).view(np.int8)
    return codes.astype(np.int32)


def bin_labels(cuts: Iterable[float], kind: Kind) -> tuple[str, ...]:
    """The name of each bin. Saved models know their bins by these names, so the wording can never change."""
    ends = [value_text(cut, kind) for cut in cuts]
    inner = (f"over {low} to {high}" for low, high in pairwise(ends))
    return (f"up to {ends[0]}", *inner, f"over {ends[-1]}") if ends else ("any",)


def roundest(low: float, high: float) -> float:
    """A number with as few digits as possible, from ``low`` up to but not including ``high``."""
    size = math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(-size - 1, 17 - size):
        for near in (low / 2 + high / 2, low):
            if low <= (cut := round(near, digits)) < high:
                return cut + 0.0
    return low


def tidy(value: float, grain: float) -> float:
    """``value`` to the decimal place of ``grain``, so that it can be printed exactly and briefly."""
    return round(float(value), -math.floor(math.log10(grain))) + 0.0 if grain > 0 else float(value)
