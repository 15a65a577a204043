"""Tests per input, collinearity and goodness of fit of a logistic regression."""

import numpy as np

from glassmine.base.arrays import Flags, Floats
from glassmine.base.words import listing
from glassmine.forms.diagnostics import Diagnostics, HosmerLemeshow, Profile, TermTest
from glassmine.learners.linear import constrained
from glassmine.learners.linear.constrained import Expansion, Point
from glassmine.learners.linear.design import Design
from glassmine.learners.linear.likelihood import Maximum
from glassmine.learners.linear.regression import Regression

INFLATED = 10


def diagnose(
    regression: Regression, design: Design, maximum: Maximum, withheld: Flags | None, expand: Expansion | None
) -> Diagnostics:
    """With ``expand``, the objective that was maximised, tests and intervals come from the likelihood."""
    coefficients, covariance = maximum.coefficients, maximum.covariance
    if covariance is None:
        return Diagnostics()
    top = None if expand is None else Point(expand(coefficients)[0], coefficients)
    inflation, terms = _inflation(regression), []
    for index, group in regression.coding.positions().items():
        block = np.zeros(coefficients.shape, dtype=np.bool_)
        block[:, group] = True
        own, at = coefficients[block], np.flatnonzero(block)
        wald = ratio = None
        if withheld is None or not withheld[group].any():
            wald = float(own @ np.linalg.solve(covariance[np.ix_(at, at)], own))
        if expand is not None and top is not None:
            ratio = max(0.0, 2 * (top.value - constrained.without(expand, top, block).value))
        terms.append(
            TermTest(regression.data.inputs[index].name, len(own), float(inflation[group].max()), wald, ratio)
        )
    profile = None
    if expand is not None and top is not None:
        errors = np.sqrt(np.diag(covariance)).reshape(coefficients.shape)
        profile = _in_own_units(constrained.profile(expand, top, errors), regression)
    calibration = _calibration(design, coefficients) if len(coefficients) == 1 else None
    return Diagnostics(tuple(terms), calibration, profile)


def _inflation(regression: Regression) -> Floats:
    """Each column's variance inflation factor.

    Only numbers draw a remark, as a rare reference level inflates indicators harmlessly.
    """
    gram = regression.gram
    centred = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    factors = np.append(1.0, np.diag(np.linalg.inv(centred)) * np.diag(centred))
    numbers = regression.coding.numbers
    if names := [
        number.term for number, factor in zip(numbers, factors[1:], strict=False) if factor > INFLATED
    ]:
        regression.remark(
            f"Other inputs nearly determine {listing(names)} (VIF over {INFLATED}). Predictions are unharmed, "
            "but their separate odds ratios are unstable."
        )
    return factors


def _calibration(design: Design, coefficients: Floats) -> HosmerLemeshow:
    from scipy.special import expit

    pieces = ((part.target == 1, expit(part.scores(coefficients)[0]), part.weights) for part in design.parts)
    return HosmerLemeshow.of(*map(np.concatenate, zip(*pieces, strict=True)))


def _in_own_units(profile: Profile, regression: Regression) -> Profile:
    scales = regression.scales()
    return Profile(
        (profile.low / scales).T.copy(), (profile.high / scales).T.copy(), profile.statistic.T.copy()
    )
