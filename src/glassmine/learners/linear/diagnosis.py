"""Tests per input, collinearity and goodness of fit of a logistic regression."""

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats
from glassmine.base.words import listing
from glassmine.data.selection import selected
from glassmine.forms.diagnostics import Diagnostics, HosmerLemeshow, Profile, TermTest
from glassmine.learners.linear import constrained
from glassmine.learners.linear.constrained import Expansion, Point
from glassmine.learners.linear.design import Design, Part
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

    def outcomes(parts: list[Part]) -> tuple[Array, ...]:
        pieces = ((part.target == 1, expit(part.scores(coefficients)[0]), part.weights) for part in parts)
        return tuple(map(np.concatenate, zip(*pieces, strict=True)))

    held = design.held.map(outcomes).kept()
    if design.in_memory:
        return held.each(lambda own: HosmerLemeshow.of(*own))[0]
    # Between the values on either side of a decile lies no row, so the lower one makes the same groups.
    deciles = np.linspace(0, 1, 11)
    plain = design.lightest == 1 and design.cases == design.n_rows
    needs = np.floor(deciles * (design.n_rows - 1)) + 1 if plain else deciles * design.cases
    edges = np.unique(selected(held.map(lambda own: [(own[1], own[2])]), [(0, need) for need in needs]))[1:-1]

    def grouped(own: tuple[Array, ...]) -> Floats:
        group = np.searchsorted(edges, own[1])
        return np.array([np.bincount(group, own[2] * cells, len(edges) + 1) for cells in (1, *own[:2])])

    sums = held.total(grouped)
    return HosmerLemeshow(*(tuple(row) for row in sums[:, sums[0] > 0].tolist()))


def _in_own_units(profile: Profile, regression: Regression) -> Profile:
    scales = regression.scales()
    return Profile(
        (profile.low / scales).T.copy(), (profile.high / scales).T.copy(), profile.statistic.T.copy()
    )
