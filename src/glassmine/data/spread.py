"""Centre and spread of numbers, safe from overflow, and the limits past which a value is an outlier."""

import math
from typing import Literal, NamedTuple, Protocol

import numpy as np

from glassmine.base.arrays import Floats

OutlierRule = Literal["sd", "iqr"]

# Outliers, then extremes: standard deviations from the mean, or interquartile ranges beyond the quartiles.
FAR: dict[str, tuple[float, float]] = {"sd": (3.0, 5.0), "iqr": (1.5, 3.0)}


class Standard(NamedTuple):
    """``scores`` are (values - mean) / sd, and all 0 where the values are alike."""

    mean: float
    sd: float
    scores: Floats


class Ordered(Protocol):
    """Values that are sorted."""

    def __len__(self) -> int: ...
    def __getitem__(self, rank: int, /) -> float: ...


def standardise(known: Floats) -> Standard:
    """Of one or more values, none missing. The standard deviation divides by n - 1."""
    low, high = float(known.min()), float(known.max())
    if low == high:
        return Standard(low, 0.0, np.zeros(len(known)))
    unit = 2.0 ** (math.frexp(max(-low, high))[1] - 1)  # a power of two divides exactly
    scores = known / unit
    mean = float(scores.mean())
    scores -= mean
    sd = math.sqrt(np.einsum("i,i", scores, scores) / (len(known) - 1))
    scores /= sd
    return Standard(mean * unit, sd * unit, scores)


def quantile(ordered: Ordered, share: float) -> float:
    """NumPy's default quantile, of values that are already sorted."""
    position, part = divmod(share * (len(ordered) - 1), 1)
    low, high = float(ordered[int(position)]), float(ordered[min(int(position) + 1, len(ordered) - 1)])
    return low + 2 * part * (high / 2 - low / 2)


def limits(ordered: Ordered, mean: float, sd: float, rule: OutlierRule, far: float) -> tuple[float, float]:
    """The least and greatest ordinary value. Where the quartiles coincide, the rule "iqr" finds no limit."""
    if rule == "sd":
        return mean - far * sd, mean + far * sd
    low, high = quantile(ordered, 0.25), quantile(ordered, 0.75)
    return (low - far * (high - low), high + far * (high - low)) if low < high else (-math.inf, math.inf)
