"""Adaline, which follows the delta rule towards least squares on ±1 targets (Widrow and Hoff, 1960).

The rate starts at the most that cannot overshoot on any row, and falls to 0.
"""

import numpy as np
from scipy import linalg

from glassmine.base.arrays import Floats
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.base.words import counted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.linear import Linear
from glassmine.learners.linear import unit_kernels as kernels
from glassmine.learners.linear.regression import RegressionSettings
from glassmine.learners.linear.units import Epochs, Units
from glassmine.learners.method import Method

NUDGE = 1e-9  # to the diagonal of the Gram matrix, which is singular on a wide table
SETTLED = 0.01  # of the targets' variance: how far the squared error may end above the least


class AdalineSettings(RegressionSettings, frozen=True, kw_only=True):
    epochs: Epochs = None


def fit(data: TrainingSet, settings: AdalineSettings) -> Linear:
    units = Units(data, settings)
    epochs = units.epochs(settings.epochs)
    rates = units.weights / np.max(units.weights * units.squared_lengths())

    def train(level: int) -> Floats:
        rng, signs = np.random.default_rng([settings.random_state, level]), units.signs(level)
        weights = np.zeros(units.design.width)
        for left in (np.arange(epochs, 0, -1) / epochs) ** 2:
            checkpoint()
            kernels.adaline(
                units.numbers, units.slots, signs, left * rates, rng.permutation(len(signs)), weights
            )
        return weights

    weights = np.array(parallel_map(train, units.classes))
    if _excess(units, weights) > SETTLED:
        units.regression.remark(
            f"Adaline had not converged to least squares after {counted(epochs, 'epoch')}. Raise `epochs`.",
            "warning",
        )
    return units.form("adaline", weights)


def _excess(units: Units, weights: Floats) -> float:
    """The squared error beyond that of least squares, as a share of the targets' variance."""
    gram, products = units.regression.gram, units.products()
    slopes = weights @ gram - products
    factor = linalg.cho_factor(gram + NUDGE * gram.max() * np.eye(len(gram)))
    variance = np.sum(gram[0, 0] - products[:, 0] ** 2 / gram[0, 0])
    return float(np.sum(slopes.T * linalg.cho_solve(factor, slopes.T)) / variance) if variance > 0 else 0.0


METHOD = Method(
    name="adaline",
    title="Adaline unit",
    summary="Widrow and Hoff's unit, trained by the delta rule",
    settings=AdalineSettings,
    fit=fit,
)
