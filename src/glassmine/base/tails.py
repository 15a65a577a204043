"""Tail probabilities as natural logarithms, because on large tables they underflow a float."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from glassmine.base.arrays import Floats

_UNDERFLOW = 1e-280
_TERMS = 60  # of each continued fraction; this far into the tail it converges in far fewer


def log_chi_square_tail(statistic: ArrayLike, df: ArrayLike) -> Floats:
    """ln P(X >= statistic) for a chi-square variable."""
    z, a = np.broadcast_arrays(np.divide(statistic, 2), np.divide(df, 2))
    p = special.gammaincc(a, z)
    log_p = np.array(np.log(np.maximum(p, _UNDERFLOW)))
    if (far := p < _UNDERFLOW).any():
        z, a = np.minimum(z[far], 1e300), a[far]
        rest = np.zeros_like(z)
        for k in range(_TERMS, 0, -1):
            rest = k * (k - a) / (z + 2 * k + 1 - a - rest)
        log_p[far] = a * np.log(z) - z - special.gammaln(a) - np.log(z + 1 - a - rest)
    return log_p


def log_f_tail(statistic: ArrayLike, df1: ArrayLike, df2: ArrayLike) -> Floats:
    """ln P(X >= statistic) for an F variable. With df1 = 1 and t squared it is the two-sided t test."""
    f, b, a = np.broadcast_arrays(np.minimum(statistic, 1e200), np.divide(df1, 2), np.divide(df2, 2))
    x = a / (a + b * f)
    p = special.betainc(a, b, x)
    log_p = np.array(np.log(np.maximum(p, _UNDERFLOW)))
    if (far := p < _UNDERFLOW).any():
        x, a, b = x[far], a[far], b[far]
        rest = np.zeros_like(x)
        for m in range(_TERMS, -1, -1):
            even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / (1 + rest)
            rest = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / (1 + even)
        log_p[far] = a * np.log(x) + b * np.log1p(-x) - np.log(a) - special.betaln(a, b) - np.log1p(rest)
    return log_p


def log_normal_tails(z: ArrayLike) -> Floats:
    """ln P(|Z| >= |z|) for a standard normal variable."""
    return math.log(2) + special.log_ndtr(-np.abs(z))


def holm(log_p: ArrayLike) -> Floats:
    """Holm's adjustment of a family of log p-values, in the order given."""
    raw = np.asarray(log_p, dtype=np.float64)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] + np.log(np.arange(len(raw), 0, -1)))
    return np.minimum(adjusted, 0.0)
