"""The logistic likelihood with some coefficients held fixed.

That one search gives likelihood-ratio tests (held at zero), profile intervals (held ever further out) and
each candidate of stepwise selection. Firth's penalty keeps every column, as Heinze and Schemper prescribe.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from glassmine.base.arrays import Flags, Floats
from glassmine.base.threads import checkpoint
from glassmine.forms.diagnostics import Profile
from glassmine.learners.linear.design import mirrored
from glassmine.learners.linear.likelihood import MOST_HALVINGS, MOST_STEPS

# The objective, its gradient and the lower triangle of its curvature, at some coefficients.
type Expansion = Callable[[Floats], tuple[float, Floats, Floats]]

CRITICAL = 3.841458820694124  # of chi-square with one degree of freedom, at 5 %
LONGEST_STEP = 5.0
FURTHEST = 2**12  # standard errors, past which a limit is taken not to exist


@dataclass(frozen=True)
class Point:
    value: float
    coefficients: Floats


def maximise(expand: Expansion, start: Floats, free: Flags) -> Point:
    """Newton's method over the ``free`` coefficients; the others keep their values in ``start``."""
    coefficients, chosen = start, np.flatnonzero(free)
    value, gradient, curvature = expand(coefficients)
    for _ in range(5 * MOST_STEPS):
        checkpoint()
        slope, block = gradient.ravel()[chosen], mirrored(curvature)[np.ix_(chosen, chosen)]
        # Under separation the curvature vanishes in some direction; the jitter keeps the step defined.
        direction = linalg.cho_solve(
            linalg.cho_factor(block + 1e-10 * (1 + np.trace(block)) * np.eye(len(block))), slope
        )
        if slope @ direction < 1e-11 * (1 + abs(value)):
            break
        step = np.zeros_like(coefficients)
        step.flat[chosen] = direction * min(1, LONGEST_STEP / np.abs(direction).max())
        for _ in range(MOST_HALVINGS):
            trial, gradient, curvature = expand(coefficients + step)
            if trial > value:
                break
            step /= 2
        else:
            break
        coefficients, value = coefficients + step, trial
    return Point(value, coefficients)


def without(expand: Expansion, top: Point, dropped: Flags) -> Point:
    """The best fit with the ``dropped`` coefficients at zero."""
    return maximise(expand, np.where(dropped, 0.0, top.coefficients), ~dropped)


def profile(expand: Expansion, top: Point, errors: Floats) -> Profile:
    """For each coefficient but the intercepts, its 95 % limits and its test against zero."""
    low, high, statistic = np.full((3, *top.coefficients.shape), np.nan)
    for place in np.ndindex(top.coefficients.shape):
        if place[1]:
            held = np.zeros(top.coefficients.shape, dtype=np.bool_)
            held[place] = True
            statistic[place] = max(0.0, 2 * (top.value - without(expand, top, held).value))
            error = float(errors[place])
            low[place], high[place] = _limit(expand, top, held, -error), _limit(expand, top, held, error)
    return Profile(low, high, statistic)


def _limit(expand: Expansion, top: Point, held: Flags, stride: float) -> float:
    from scipy.optimize import brentq

    centre, last = float(top.coefficients[held][0]), top

    def excess(strides: float) -> float:
        """On the scale of z, where the profile is nearly straight."""
        nonlocal last
        last = maximise(expand, np.where(held, centre + strides * stride, last.coefficients), ~held)
        return math.sqrt(max(0.0, 2 * (top.value - last.value))) - math.sqrt(CRITICAL)

    near, far = 0.0, 2.0
    while excess(far) < 0:
        near, far = far, 2 * far
        if far > FURTHEST:
            return math.nan
    return centre + float(brentq(excess, near, far, xtol=1e-6)) * stride
