"""Least squares, with t intervals and p-values.

It solves the normal equations of standardised columns and refines the answer once from the residuals.
With no more rows than columns it takes the ridge that generalised cross-validation prefers (Golub, Heath
and Wahba, 1979).
"""

import math

import numpy as np
from scipy import linalg

from glassmine.base.arrays import Floats
from glassmine.base.words import counted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.linear import Goodness, Linear
from glassmine.learners.coding import Moments, target_moments
from glassmine.learners.linear.design import Design, Part
from glassmine.learners.linear.regression import Regression, RegressionSettings, Solution
from glassmine.learners.method import Method
from glassmine.learners.ridge import best_ridge

RIDGES = np.logspace(-3, 4, 29)
EXACT = 1e-24  # of the target's variance: residuals smaller than this are rounding


def fit(data: TrainingSet, settings: RegressionSettings) -> Linear:
    regression = Regression(data, settings)
    mean, sd = target_moments(regression.data)
    target = Moments(mean, sd or 1.0)
    design = regression.design(lambda part: (part.target.cells - mean) / target.sd)
    _, products = _residuals(design, np.zeros((1, design.width)))
    if regression.wide:
        regression.remark(
            f"{counted(regression.data.n_rows, 'row')} cannot settle {counted(design.width, 'coefficient')}, "
            "so a ridge penalty shrinks them, and intervals and p-values are withheld.",
            "warning",
        )
        coefficients = _ridge(regression.gram, products[0], regression.data.n_rows)[None]
        goodness = _goodness(design, float(_residuals(design, coefficients)[0]), target.sd)
        return regression.form(Solution("ridge", coefficients, None, goodness), target=target)

    factor = linalg.cho_factor(regression.gram)
    coefficients = linalg.cho_solve(factor, products.T).T
    coefficients += linalg.cho_solve(factor, _residuals(design, coefficients)[1].T).T
    squares, df = float(_residuals(design, coefficients)[0]), design.cases - design.width
    covariances = None
    if squares < EXACT * design.cases:
        regression.remark("The inputs give the target exactly, so there are no intervals or p-values.")
    else:
        covariances = linalg.cho_solve(factor, np.eye(design.width))[None] * (squares / df)
    goodness = _goodness(design, squares, target.sd, df)
    return regression.form(Solution("least squares", coefficients, covariances, goodness), target=target)


def _residuals(design: Design, coefficients: Floats) -> tuple[Floats, ...]:
    """The residuals' sum of squares, and their products with the columns."""

    def measure(part: Part) -> tuple[Floats, ...]:
        residuals = part.target - part.scores(coefficients)
        return residuals[0] ** 2 @ part.weights, part.totals(residuals * part.weights)

    return design.totals(measure)


def _goodness(design: Design, squares: float, sd: float, df: float | None = None) -> Goodness:
    null = -design.cases * (math.log(2 * math.pi * math.e) / 2 + math.log(sd))
    gain = -design.cases / 2 * math.log(max(squares / design.cases, EXACT))
    return Goodness(design.cases, null + gain, null, df and sd * math.sqrt(squares / df), df)


def _ridge(gram: Floats, products: Floats, rows: int) -> Floats:
    """The ridge solution for a target of mean 0 and variance 1. The intercept is not penalised."""
    means = gram[0, 1:] / gram[0, 0]
    covariances = gram[1:, 1:] / gram[0, 0] - np.outer(means, means)
    found = best_ridge(covariances, products[1:, None] / gram[0, 0], 1.0, rows - 1, RIDGES, caution=1.0)
    slopes = found.coefficients[:, 0]
    return np.array([-means @ slopes, *slopes])


METHOD = Method(
    name="linear",
    title="linear regression",
    summary="Least squares, with intervals and p-values",
    settings=RegressionSettings,
    fit=fit,
    problems=("regression",),
)
