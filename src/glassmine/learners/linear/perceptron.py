"""Rosenblatt's perceptron (1958), one for each class against the rest.

A unit that never has an epoch without a mistake returns the mean of its weights (Freund and Schapire, 1999).
"""

import numpy as np

from glassmine.base.arrays import Floats
from glassmine.base.threads import parallel_map
from glassmine.base.words import counted, listing
from glassmine.data.dataset import TrainingSet
from glassmine.forms.linear import Linear
from glassmine.learners.linear import unit_kernels as kernels
from glassmine.learners.linear.regression import RegressionSettings
from glassmine.learners.linear.units import Epochs, Units
from glassmine.learners.method import Method


class PerceptronSettings(RegressionSettings, frozen=True, kw_only=True):
    epochs: Epochs = None


def fit(data: TrainingSet, settings: PerceptronSettings) -> Linear:
    units = Units(data, settings)
    most = units.epochs(settings.epochs)

    def train(level: int) -> tuple[Floats, int | None]:
        rng, signs = np.random.default_rng([settings.random_state, level]), units.signs(level)
        weights, lag = np.zeros((2, units.design.width))
        for done, orders in units.orders(most, rng):
            needed = kernels.perceptron(
                units.numbers, units.slots, signs, units.weights, orders, weights, lag, done * len(signs)
            )
            if needed:
                return weights, done + needed
        return weights - lag / (most * len(signs)), None

    weights, lengths = zip(*parallel_map(train, units.classes), strict=True)
    if stuck := [
        data.schema.classes[at] for at, length in zip(units.classes, lengths, strict=True) if not length
    ]:
        units.regression.remark(
            f"The perceptron did not converge in {counted(most, 'epoch')}: it found no plane that parts "
            f"{listing(stuck)} from the rest. The weights are averaged over the whole training."
        )
    else:
        units.regression.remarks.append(f"The perceptron converged: epoch {max(lengths):,} had no mistake.")
    return units.form("perceptron", np.array(weights))


METHOD = Method(
    name="perceptron",
    title="perceptron",
    summary="Rosenblatt's unit, which learns from its mistakes; averaged if it does not converge",
    settings=PerceptronSettings,
    fit=fit,
)
