"""Cuts through numeric columns. Bins are (a, b], open at both extremes; missing cells belong to none."""

import numpy as np

from glassmine.base.arrays import Codes, Floats
from glassmine.data.column import MISSING, Column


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


def bin_codes(values: Floats, cuts: Floats) -> Codes:
    """The bin of each value, from 0."""
    return np.where(np.isnan(values), MISSING, np.searchsorted(cuts, values)).astype(np.int32)
