"""How well a probability ranks and how far it can be believed, for one class against the rest."""

from typing import NamedTuple

import numpy as np
from scipy import special

from glassmine.base.arrays import Flags, Floats
from glassmine.data.bins import bin_codes, equal_frequency
from glassmine.data.column import Column
from glassmine.data.schema import Field
from glassmine.data.spread import quantile
from glassmine.data.tallies import Tally
from glassmine.evaluation.scores import Ranked

Z = 1.959963984540054  # of a 95 % interval


class Scored(NamedTuple):
    """Rows, or groups of so many ``rows`` that are alike, with the sum of their weights and of its ``squares``."""

    hit: Flags
    score: Floats
    weights: Floats
    squares: Floats
    rows: Floats

    def deciles(self) -> Floats:
        """Of the rows' scores, as ``np.quantile`` gives them."""
        tally = Tally.of(self.score, self.rows.astype(np.int64))
        return np.array([quantile(tally, share) for share in np.linspace(0, 1, 11)])


class Curve(NamedTuple):
    """The weight of hits and of other rows that score at least each threshold, from none of them to all."""

    hits: Floats
    others: Floats

    @classmethod
    def of(cls, hit: Flags, score: Floats, weights: Floats) -> Curve:
        ranked = Ranked(hit, score)
        hits, others = (np.append(0.0, np.cumsum(total[::-1])) for total in ranked.totals(weights))
        return cls(hits, others)

    @property
    def sensitivity(self) -> Floats:
        return self.hits / self.hits[-1]

    @property
    def false_alarms(self) -> Floats:
        return self.others / self.others[-1]

    @property
    def depth(self) -> Floats:
        """The share of all rows taken."""
        return (self.hits + self.others) / (self.hits[-1] + self.others[-1])

    def gain(self, depth: Floats) -> Floats:
        """The share of all hits in the top ``depth`` of rows; a block of ties is shared out evenly."""
        return np.interp(depth, self.depth, self.sensitivity)

    def average_precision(self) -> float:
        return float(np.sum(np.diff(self.sensitivity) * self.hits[1:] / (self.hits + self.others)[1:]))

    def kolmogorov_smirnov(self) -> float:
        return float(np.max(self.sensitivity - self.false_alarms))


class Calibration(NamedTuple):
    """Per tenth of the rows by probability: the mean probability, the observed share and its interval."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    weight: Floats

    @classmethod
    def of(cls, scored: Scored) -> Calibration:
        hit, score, weights, squared, _ = scored
        bins = bin_codes(score, equal_frequency(Column(Field("score", "numeric"), score), 10, weights))
        total, squares, hits, expected = (
            np.bincount(bins, values).astype(np.float64)
            for values in (weights, squared, weights * hit, weights * score)
        )
        return cls(expected / total, hits / total, *wilson(hits / total, total**2 / squares), total)

    def error(self) -> float:
        return float(np.average(np.abs(self.observed - self.predicted), weights=self.weight))


def wilson(share: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95 % interval of a proportion."""
    centre = share + Z**2 / (2 * rows)
    reach = Z * np.sqrt(share * (1 - share) / rows + Z**2 / (4 * rows**2))
    low, high = ((centre + sign * reach) / (1 + Z**2 / rows) for sign in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def calibration_line(hit: Flags, score: Floats, weights: Floats) -> tuple[float, float]:
    """The slope of the outcome on the logit of its probability, and the intercept with that slope held at 1."""
    logit = special.logit(np.clip(score, 1e-15, 1 - 1e-15))
    ones = np.ones((len(hit), 1))
    slope = _logistic(np.column_stack([ones, logit]), np.zeros_like(logit), hit, weights)[1]
    return float(slope), float(_logistic(ones, logit, hit, weights)[0])


def _logistic(design: Floats, offset: Floats, hit: Flags, weights: Floats) -> Floats:
    """Newton's method for one or two coefficients; NaN where they have no finite estimate."""
    beta = np.zeros(design.shape[1])
    for _ in range(50):
        p = special.expit(design @ beta + offset)
        information = design.T @ (design * (weights * p * (1 - p))[:, None])
        if np.linalg.eigvalsh(information)[0] < 1e-10 * weights.sum():
            break
        step = np.linalg.solve(information, design.T @ (weights * (hit - p)))
        beta += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            return beta
    return np.full_like(beta, np.nan)
