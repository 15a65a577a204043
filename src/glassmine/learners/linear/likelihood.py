"""The logistic likelihood, and three ways to its maximum: plain, with Firth's penalty, and with a ridge.

Classes are numbered from the baseline, 0, whose score is zero. Coefficients have a row for each other class.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy import linalg

from glassmine.base.arrays import Floats
from glassmine.learners.linear.design import Design, Part, mirrored

MOST_STEPS = 100
MOST_HALVINGS = 30
LEVEL = 1e-10  # a step that promises less than this share of the log-likelihood has stalled
MEMORY = 8  # points of its path that Firth's search remembers
SLICE = 256  # rows whose products in pairs are held at once
RIDGE = 0.25  # the precision of a normal prior on each class's standardised coefficients


class Maximum(NamedTuple):
    """``covariance`` is the inverse of the information, with the coefficients in row-major order."""

    coefficients: Floats
    covariance: Floats | None
    log_likelihood: float
    outcome: Literal["converged", "separated", "unfinished"]


def null_model(design: Design, totals: Floats) -> Floats:
    """The coefficients that give every row the classes' overall shares."""
    coefficients = np.zeros((len(totals) - 1, design.width))
    coefficients[:, 0] = np.log(totals[1:] / totals[0])
    return coefficients


def _chances(part: Part, coefficients: Floats) -> tuple[Floats, Floats]:
    """The probabilities, a row for each class, and the part's log-likelihood."""
    scores = np.vstack([np.zeros(len(part.target)), part.scores(coefficients)])
    scores -= scores.max(axis=0)
    own = scores[part.target, np.arange(len(part.target))]
    chances = np.exp(scores, out=scores)
    total = chances.sum(axis=0)
    chances /= total
    return chances, (own - np.log(total)) @ part.weights


def _gradient(part: Part, chances: Floats) -> Floats:
    residuals = (part.target == np.arange(1, len(chances))[:, None]) - chances[1:]
    return part.totals(residuals * part.weights)


def likelihood(design: Design, coefficients: Floats) -> tuple[float, Floats]:
    """The log-likelihood and its gradient."""

    def measure(part: Part) -> tuple[Floats, ...]:
        chances, value = _chances(part, coefficients)
        return value, _gradient(part, chances)

    value, gradient = design.totals(measure)
    return float(value), gradient


def expansion(design: Design, coefficients: Floats) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient and the lower triangle of the information matrix, in one pass.

    Block (c, m) of the information is X' diag(w p_c (1[c = m] - p_m)) X.
    """
    outputs, width = coefficients.shape
    c, m = np.tril_indices(outputs)
    few = len(c) <= width

    def block_by_block(part: Part, chances: Floats) -> Floats:
        pairs = zip(c, m, strict=True)
        return np.array([part.gram(part.weights * chances[a] * ((a == b) - chances[b])) for a, b in pairs])

    def all_blocks(part: Part, chances: Floats) -> Floats:
        """For many classes: the product of the pairs of classes and the pairs of columns."""
        rooted = np.ascontiguousarray(part.block.dense(width).T * np.sqrt(part.weights))
        total = np.zeros((len(c), width * (width + 1) // 2))
        for start in range(0, len(part.target), SLICE):
            some = chances[:, start : start + SLICE]
            classes = _pairs(some)
            classes[c == m] -= some
            total -= classes @ _pairs(rooted[:, start : start + SLICE]).T
        return total

    def measure(part: Part) -> tuple[Floats, ...]:
        chances, value = _chances(part, coefficients)
        return value, _gradient(part, chances), (block_by_block if few else all_blocks)(part, chances[1:])

    value, gradient, blocks = design.totals(measure)
    if not few:
        packed, blocks = blocks, np.zeros((len(c), width, width))
        blocks[:, *np.tril_indices(width)] = packed
    matrix = np.zeros((outputs, width, outputs, width))
    matrix[c, :, m] = mirrored(blocks)
    return float(value), gradient, matrix.reshape(coefficients.size, coefficients.size)


def _pairs(rows: Floats) -> Floats:
    """The product of each row with itself and every earlier one."""
    products = np.empty((len(rows) * (len(rows) + 1) // 2, rows.shape[1]))
    for a, row in enumerate(rows):
        start = a * (a + 1) // 2
        np.multiply(row, rows[: a + 1], out=products[start : start + a + 1])
    return products


def _factor(lower: Floats) -> Floats | None:
    """Cholesky's factor, or None for a matrix that is singular to working precision."""
    factor, failure = linalg.lapack.dpotrf(lower, lower=True)
    return None if failure else factor


def _solve(factor: Floats, right: Floats) -> Floats:
    return linalg.cho_solve((factor, True), right, check_finite=False)


def _inverse(factor: Floats) -> Floats:
    return _solve(factor, np.eye(len(factor)))


def _reach(design: Design, step: Floats) -> float:
    """The most that a step changes any row's score."""
    return design.combine(lambda part: float(np.abs(part.scores(step)).max()), max)


def newton(design: Design, coefficients: Floats) -> Maximum:
    """Maximum likelihood by Newton's method with step halving.

    It also decides separation, with no linear program. A full step that changes every score by less than
    1/2 yields positive row weights under which the signed rows add up to zero, which by Stiemke's lemma
    rules separation out. So under separation the steps stay long after the likelihood has stalled.
    """
    value, gradient, information = expansion(design, coefficients)
    factor, stalls = None, 0
    for _ in range(MOST_STEPS):
        if value > -math.log(2) * design.lightest:  # every row's own class has more than half the chance
            return Maximum(coefficients, None, value, "separated")
        last, factor = factor, _factor(information)
        if factor is None:
            return Maximum(coefficients, None if last is None else _inverse(last), value, "separated")
        step = _solve(factor, gradient.ravel()).reshape(gradient.shape)
        if np.vdot(gradient, step) < LEVEL * -value:
            stalls, reach = stalls + 1, _reach(design, step)
            if reach >= 0.5 and stalls >= 2:
                return Maximum(coefficients, _inverse(factor), value, "separated")
            if reach < 1e-6 or stalls >= 4:
                return Maximum(coefficients + step, _inverse(factor), value, "converged")
        for _ in range(MOST_HALVINGS):
            trial, gradient, information = expansion(design, coefficients + step)
            if trial >= value * (1 + LEVEL):
                break
            step /= 2
        else:
            break
        coefficients, value = coefficients + step, trial
    return Maximum(coefficients, None, value, "unfinished")


def _penalised(design: Design, coefficients: Floats) -> tuple[float, Floats | None]:
    """Firth's objective, and the factor of the information."""
    plain, _, information = expansion(design, coefficients)
    factor = _factor(information)
    return -math.inf if factor is None else plain + float(np.log(np.diag(factor)).sum()), factor


def _augmented(design: Design, coefficients: Floats, covariance: Floats) -> tuple[Floats, ...]:
    """The gradient of Firth's objective, and the information of the augmented data."""

    def measure(part: Part) -> tuple[Floats, ...]:
        chances, _ = _chances(part, coefficients)
        variance = chances[0] * chances[1]
        leverage = part.weights * variance * part.quadratic(covariance)
        residuals = part.weights * (part.target - chances[1]) + leverage * (0.5 - chances[1])
        return part.totals(residuals[None]), part.gram((part.weights + leverage) * variance)

    return design.totals(measure)


def firth_expansion(design: Design, coefficients: Floats) -> tuple[float, Floats, Floats]:
    """As ``expansion``, for Firth's objective. Where the information is singular, nothing is to be gained."""
    value, factor = _penalised(design, coefficients)
    if factor is None:
        return value, np.zeros_like(coefficients), np.eye(design.width)
    gradient, curvature = _augmented(design, coefficients, _inverse(factor))
    return value, gradient, curvature


def firth(design: Design, starts: Iterable[Floats]) -> Maximum:
    """Maximise the log-likelihood plus half the log determinant of the information (Firth, 1993).

    For two classes. The penalty acts as h/2 more cases of each class at a row of leverage h, and each step
    is Newton's for those augmented data. The search begins at the best of ``starts``.
    """

    penalised = partial(_penalised, design)
    (value, factor), coefficients = max(((penalised(s), s) for s in starts), key=lambda pair: pair[0][0])
    path: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(5 * MOST_STEPS):
        if factor is None:
            break
        covariance = _inverse(factor)
        gradient, curvature = _augmented(design, coefficients, covariance)
        steeper = _factor(curvature)
        if np.vdot(gradient, _solve(factor, gradient[0])) > 1:  # far from the top, the past misleads
            path.clear()
        path.append((coefficients[0], gradient[0]))
        step = _secant_step(factor if steeper is None else steeper, path)[None]
        if np.vdot(gradient, step) < 1e-14 * (1 + abs(value)):
            return Maximum(coefficients, covariance, likelihood(design, coefficients)[0], "converged")
        step *= min(1.0, max(5, np.abs(coefficients).max()) / np.abs(step).max())
        for _ in range(MOST_HALVINGS):
            trial, factor = penalised(coefficients + step)
            if trial >= value - LEVEL * (1 + abs(value)):
                break
            step /= 2
        else:
            break
        coefficients, value = coefficients + step, trial
    return Maximum(coefficients, None, likelihood(design, coefficients)[0], "unfinished")


def _secant_step(factor: Floats, path: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Newton's step for an approximate curvature, corrected as in L-BFGS by the points and gradients seen."""
    moves = [(there - here, before - after) for (here, before), (there, after) in pairwise(path)]
    moves = [(move, change) for move, change in moves if move @ change > 0]
    step, shares = path[-1][1], []
    for move, change in reversed(moves):
        shares.append(move @ step / (move @ change))
        step = step - shares[-1] * change
    step = _solve(factor, step)
    for move, change in moves:
        step += (shares.pop() - change @ step / (move @ change)) * move
    return step


def ridge(design: Design, coefficients: Floats, gram: Floats) -> Maximum:
    """Maximise the log-likelihood less a small ridge that treats all classes alike, by L-BFGS."""
    from scipy.optimize import minimize

    classes = len(coefficients) + 1
    penalty = np.full(design.width, RIDGE)
    penalty[0] = 0
    # The search runs in coordinates in which a rough guess at the curvature is the identity.
    factor = linalg.cholesky(gram * (0.1 / classes) + np.diag(penalty), lower=True)
    whitening = linalg.solve_triangular(factor, np.eye(design.width), lower=True)

    def objective(point: Floats) -> tuple[float, Floats]:
        every = point.reshape(classes, -1) @ whitening
        value, gradient = likelihood(design, every[1:] - every[0])
        slope = penalty * every - np.vstack([-gradient.sum(axis=0), gradient])
        return float(np.sum(penalty * every**2)) / 2 - value, (slope @ whitening.T).ravel()

    start = np.vstack([np.zeros(design.width), coefficients]) @ factor
    options = {"maxiter": 10 * MOST_STEPS, "ftol": LEVEL}
    result = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    every = result.x.reshape(classes, -1) @ whitening
    coefficients = every[1:] - every[0]
    outcome: Literal["converged", "unfinished"] = "unfinished" if result.status == 1 else "converged"
    return Maximum(coefficients, None, likelihood(design, coefficients)[0], outcome)
