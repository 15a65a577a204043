"""Exact quantiles of numbers that lie in partitions, by histograms that close in on each."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.data.parts import Parts

type Series = tuple[Floats, Floats | None]  # values, of which NaN does not count, and their weights
type Histogram = tuple[Floats, Floats, Floats]  # each bin's weight, least value and greatest value

BITS = 10  # of the answer that a pass settles, at least


def selected(parts: Parts[list[Series]], wanted: Sequence[tuple[int, float]]) -> list[float]:
    """For each (series, weight), the least value that has this much weight at or below it."""
    ranges, needs = [(-np.inf, np.inf)] * len(wanted), [need for _, need in wanted]
    while unsettled := [i for i, (low, high) in enumerate(ranges) if low < high]:
        asks = list(dict.fromkeys((wanted[i][0], *ranges[i]) for i in unsettled))
        found = dict(zip(asks, parts.combine(partial(_histograms, asks), _joined), strict=True))
        for i in unsettled:
            weight, least, greatest = found[wanted[i][0], *ranges[i]]
            filled = np.flatnonzero(weight)
            running = np.cumsum(weight[filled])
            at = min(int(np.searchsorted(running, needs[i] - 1e-12 * running[-1])), len(filled) - 1)
            needs[i] -= running[at] - weight[filled[at]]
            ranges[i] = float(least[filled[at]]), float(greatest[filled[at]])
    return [low for low, _ in ranges]


def _keys(values: Floats) -> Ints:
    """Integers in the floats' order."""
    bits = (values + 0.0).view(np.int64)
    return bits ^ (bits >> 63 & 2**63 - 1)


def _histograms(asks: Sequence[tuple[int, float, float]], series: list[Series]) -> list[Histogram]:
    found: list[Any] = []
    for at, low, high in asks:
        values, weights = series[at]
        inside = np.flatnonzero((values >= low) & (values <= high))
        first, last = _keys(np.array([low, high])).tolist()
        shift, values = max((last - first).bit_length() - BITS, 0), values[inside]
        values = values.view(np.float64)  # an unpickled dtype takes `minimum.at` down a far slower path
        bins, size = (_keys(values) >> shift) - (first >> shift), 2**BITS + 1
        least, greatest = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(least, bins, values)
        np.maximum.at(greatest, bins, values)
        found.append(
            (np.bincount(bins, None if weights is None else weights[inside], size) + 0.0, least, greatest)
        )
    return found


def _joined(one: list[Histogram], other: list[Histogram]) -> list[Histogram]:
    return [
        (a[0] + b[0], np.minimum(a[1], b[1]), np.maximum(a[2], b[2])) for a, b in zip(one, other, strict=True)
    ]
