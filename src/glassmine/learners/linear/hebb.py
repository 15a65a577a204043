"""Hebb's rule (1949) and Oja's bounded form of it (1982).

Hebb's weights are Σ target × input, in one pass. Every column is standardised first, which leaves balanced
bipolar data as it is. Oja's unit never sees the classes: it finds the first principal component, and the
classes are then told apart along it, as normal distributions of equal spread.
"""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import TrainingSet
from glassmine.forms.linear import Linear
from glassmine.learners.linear import unit_kernels as kernels
from glassmine.learners.linear.regression import RegressionSettings
from glassmine.learners.linear.units import Epochs, Units
from glassmine.learners.method import Method


class HebbSettings(RegressionSettings, frozen=True, kw_only=True):
    rule: Annotated[
        Literal["hebb", "oja"],
        Meta(
            description="hebb: one pass with the classes; oja: the first principal component, without them."
        ),
    ] = "hebb"
    epochs: Epochs = None


def fit(data: TrainingSet, settings: HebbSettings) -> Linear:
    units = Units(data, settings)
    second = units.regression.gram / units.regression.gram[0, 0]
    means, covariance = second[0], second - np.outer(second[0], second[0])
    if settings.rule == "oja":
        return units.form("oja", _along(units, _component(units, means, settings), means, covariance))
    products = units.products()
    weights = (products - products[:, :1] * means) / np.maximum(np.diag(covariance), 1e-12)
    weights[:, 0] = products[:, 0] - weights[:, 1:] @ means[1:]
    return units.form("hebb", weights)


def _component(units: Units, means: Floats, settings: HebbSettings) -> Floats:
    weights = units.rng.normal(size=len(means))
    weights[0] = 0
    weights /= np.linalg.norm(weights) or 1
    # A centred row is no longer than this, so no step overshoots.
    longest = (np.sqrt(units.squared_lengths()) + np.linalg.norm(means)) ** 2
    rates, epochs = units.weights / np.max(units.weights * longest), units.epochs(settings.epochs)
    for left in (np.arange(epochs, 0, -1) / epochs) ** 2:
        checkpoint()
        kernels.oja(
            units.numbers, units.slots, means, left * rates, units.rng.permutation(len(rates)), weights
        )
    return weights


def _along(units: Units, component: Floats, means: Floats, covariance: Floats) -> Floats:
    """Each unit's log odds from the one output of Oja's unit."""
    totals, data = units.data.class_weights(), units.data
    outputs = (
        np.concatenate([part.scores(component[None])[0] for part in units.design.parts]) - component @ means
    )
    centres = np.bincount(data.target.cells, outputs * data.row_weights()) / totals
    priors, variance = totals / totals.sum(), float(component @ covariance @ component)
    within = max(variance - float(priors @ centres**2), 1e-6 * variance, 1e-12)
    weights = np.outer(centres / within, component)
    weights[:, 0] += np.log(priors) - centres * (component @ means + centres / 2) / within
    units.regression.remarks.append(
        f"Oja's unit found a direction with {variance / (np.trace(covariance) or 1):.1%} of the coded inputs' variance."
    )
    return weights[units.classes] - (weights[1 - units.positive] if len(totals) == 2 else 0)


METHOD = Method(
    name="hebb",
    title="Hebbian unit",
    summary="Weights that are the inputs' correlations with the class, or Oja's principal component",
    settings=HebbSettings,
    fit=fit,
)
