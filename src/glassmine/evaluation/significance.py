"""Tests of the difference between models. Each suits one validation scheme; ``judging`` picks it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.tails import log_chi_square_tail, log_f_tail, log_normal_tails


class Estimate(NamedTuple):
    """A value with its standard error, and the log p-value of its being zero (NaN if undefined)."""

    value: float
    error: float
    df: float
    log_p: float

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        reach = float(special.stdtrit(self.df, (1 + level) / 2)) * self.error
        return self.value - reach, self.value + reach


class Omnibus(NamedTuple):
    """A chi-square test of whether any of several models differ."""

    statistic: float
    df: int
    log_p: float


def _student(value: float, variance: float, df: float) -> Estimate:
    error = math.sqrt(max(variance, 0))
    if not error > 1e-12 * abs(value) or df < 1:
        return Estimate(value, error, max(df, 1), 0.0 if value == 0 else math.nan)
    t = value / error
    return Estimate(
        value, error, df, float(log_normal_tails(t) if df == math.inf else log_f_tail(t * t, 1, df))
    )


def corrected_t(per_fold: Floats, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's t test over folds, widened because their training sets overlap."""
    values = per_fold[~np.isnan(per_fold)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else math.nan, math.nan, 1, math.nan)
    variance = (1 / len(values) + test_to_train) * values.var(ddof=1)
    return _student(float(values.mean()), variance, len(values) - 1)


def mcnemar(first_right: Flags, second_right: Flags) -> Estimate:
    """The exact test of two accuracies on the same rows."""
    b, c = int(np.sum(first_right & ~second_right)), int(np.sum(second_right & ~first_right))
    n, fewer = len(first_right), np.arange(min(b, c) + 1)
    log_choose = special.gammaln(b + c + 1) - special.gammaln(fewer + 1) - special.gammaln(b + c - fewer + 1)
    log_p = min(0.0, float(special.logsumexp(log_choose)) - (b + c - 1) * math.log(2))
    return Estimate((b - c) / n, math.sqrt(b + c - (b - c) ** 2 / n) / n, math.inf, log_p)


def delong(value: float, influence: Floats) -> Estimate:
    """The normal test of an AUC, or of the difference of two, from its placement values."""
    return _student(value, float(np.square(influence).sum()), math.inf)


def paired_t(value: float, influence: Floats, groups: Ints) -> Estimate:
    """The t test of a difference on one test set, whose independent units are ``groups`` of rows."""
    _, unit = np.unique(groups, return_inverse=True)
    sums, rows = np.bincount(unit, influence), len(influence)
    # The influence already allows for one degree of freedom among rows; allow for it among groups instead.
    scale = len(sums) / max(len(sums) - 1, 1) * (rows - 1) / rows
    return _student(value, scale * float(np.square(sums).sum()), len(sums) - 1)


def diebold_mariano(value: float, influence: Floats) -> Estimate:
    """The test of a difference over rows in time order, whose errors may follow one another."""
    rows = len(influence)
    lags = int(rows ** (1 / 3) + 1e-9)
    echoes = sum(
        (1 - lag / (lags + 1)) * np.sum(influence[lag:] * influence[:-lag]) for lag in range(1, lags + 1)
    )
    return _student(value, float(np.square(influence).sum() + 2 * echoes) * (rows - 1) / rows, math.inf)


def cochran_q(right: Flags) -> Omnibus:
    """Whether the models (columns) are equally often right on the same rows."""
    models, total = right.shape[1], int(right.sum())
    spread = models * total - int(np.square(right.sum(axis=1)).sum())
    between = models * int(np.square(right.sum(axis=0)).sum()) - total**2
    return _omnibus((models - 1) * between, spread, models - 1)


def midranks(scores: Floats) -> Floats:
    """Ranks within each row, 1 for the highest score; ties share their mean."""
    above = (scores[:, None, :] > scores[:, :, None]).sum(axis=2)
    return above + ((scores[:, None, :] == scores[:, :, None]).sum(axis=2) + 1) / 2


def friedman(scores: Floats) -> Omnibus:
    """Whether the methods (columns) rank equally over data sets (rows)."""
    tables, methods = scores.shape
    ranks = midranks(scores)
    between = np.square(ranks.sum(axis=0) - tables * (methods + 1) / 2).sum()
    spread = np.square(ranks).sum() - tables * methods * (methods + 1) ** 2 / 4
    return _omnibus((methods - 1) * float(between), float(spread), methods - 1)


def _omnibus(between: float, spread: float, df: int) -> Omnibus:
    statistic = between / spread if spread else 0.0
    return Omnibus(statistic, df, float(log_chi_square_tail(statistic, df)))
