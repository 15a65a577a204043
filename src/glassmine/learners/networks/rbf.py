"""A normalised radial basis network (Moody and Darken, 1989).

Centres come from k-means, class by class. The common factor of their widths and the penalty of the output
layer are chosen by generalised cross-validation, in place of folds. The output layer is ridge regression,
or for classes a penalised logistic regression.
"""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy import optimize

from glassmine.base.arrays import Array, Floats
from glassmine.base.notices import note
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.data.dataset import TrainingSet
from glassmine.forms.coding import BLOCK
from glassmine.forms.prototypes import Prototypes, activations, squared_distances
from glassmine.forms.scores import log_softmax
from glassmine.learners.coding import MaxLevels
from glassmine.learners.kmeans import APART, kmeans
from glassmine.learners.method import Method, Settings
from glassmine.learners.networks.space import MOST_CELLS, coded_rows, learn_space, with_reliance
from glassmine.learners.ridge import Ridge, ridge
from glassmine.learners.targets import Targets

SPREADS = (0.5, 1.0, 2.0, 4.0)
SEARCH_ROWS = 6000  # that place the centres and choose the spread
FEWEST_MEMBERS = 2  # a centre is a mean of rows, never a copy of one
ITERATIONS = 60


class RbfSettings(Settings, frozen=True, kw_only=True):
    centres: Annotated[
        Annotated[int, Meta(ge=1, le=2000)] | None,
        Meta(description="About how many Gaussian units; otherwise suited to the rows and classes."),
    ] = None
    spread: Annotated[
        Annotated[float, Meta(ge=0.01, le=100)] | None,
        Meta(description="A unit's width, in distances to its nearest centres; otherwise 0.5, 1, 2 or 4."),
    ] = None
    max_levels: MaxLevels = 100


def fit(data: TrainingSet, settings: RbfSettings) -> Prototypes:
    rng, coding, everyone = (
        np.random.default_rng(settings.random_state),
        learn_space(data, settings.max_levels),
        Targets.of(data),
    )
    classes = len(data.schema.classes)
    count = settings.centres or min(
        round(2 * math.sqrt(data.n_rows * max(1, classes / 4))), max(100, min(10 * classes, 500))
    )
    targets = everyone.sample(MOST_CELLS // max(count, coding.width), rng)
    if targets is not everyone:
        note(f"The radial basis network is fitted on a sample of {targets.data.n_rows:,} rows.")
    search = targets.sample(max(SEARCH_ROWS, 10 * count), rng)
    points = coded_rows(coding, search.data)[:, 1:]
    centres = _centres(points, search, count, rng)
    distances, reach = squared_distances(points, centres), _reach(centres)
    spreads = (settings.spread,) if settings.spread else SPREADS
    errors = parallel_map(
        lambda spread: _least_squares(activations(distances, spread * reach), search).error, spreads
    )
    widths = spreads[int(np.argmin(errors))] * reach

    points = coded_rows(coding, targets.data)[:, 1:]
    hidden = np.concatenate(
        [activations(squared_distances(points[rows], centres), widths) for rows in _blocks(len(points))]
    )
    found = _least_squares(hidden, targets)
    if classes:
        outputs = _logistic(hidden, targets, found)
    else:
        outputs = targets.restored(found.coefficients + np.average(targets.values, 0, targets.weights))
    return with_reliance(Prototypes(data.schema, coding, centres, widths, outputs, np.zeros(0)), targets, rng)


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, rows, BLOCK))


def _centres(points: Floats, targets: Targets, count: int, rng: np.random.Generator) -> Floats:
    """A class's share of the centres goes with the root of its rows, so that a rare one is not left out."""
    data = targets.data
    group = np.zeros(data.n_rows, np.int64) if data.schema.regression else data.target.cells
    roots = np.sqrt(np.bincount(group))
    found = [np.empty((0, points.shape[1]))]
    for at in np.flatnonzero(roots):
        own = group == at
        most = max(1, min(round(count * roots[at] / roots.sum()), int(own.sum()) // FEWEST_MEMBERS))
        centres, clusters = kmeans(points[own], targets.weights[own], most, rng)
        found.append(centres[np.bincount(clusters) >= FEWEST_MEMBERS])
    centres = np.concatenate(found)
    if not len(centres):
        return np.average(points, 0, targets.weights)[None]
    return centres[~np.tril(squared_distances(centres, centres) < APART, -1).any(axis=1)]


def _reach(centres: Floats) -> Floats:
    """The root mean square distance from each centre to the two that are nearest."""
    if len(centres) == 1:
        return np.ones(1)
    return np.sqrt(np.sort(squared_distances(centres, centres), axis=1)[:, 1:3].mean(axis=1))


def _least_squares(hidden: Floats, targets: Targets) -> Ridge:
    """The activations add up to 1, so the mean target needs no column: it is added to every unit."""
    values = targets.values
    values -= np.average(values, 0, targets.weights)
    return ridge((hidden[rows], values[rows], targets.weights[rows]) for rows in _blocks(len(hidden)))


def _logistic(hidden: Floats, targets: Targets, start: Ridge) -> Floats:
    """Log odds are about the least-squares scores over their residual variance, which carries the penalty over.

    L-BFGS works along the principal axes of the activations, each scaled by its expected curvature.
    """
    values, weights = targets.values, targets.weights[:, None]
    priors = np.log(np.average(values, 0, targets.weights))
    variance = min(max(start.error / values.shape[1], 1e-3), 0.25)
    penalty = start.penalty * variance
    spectrum, axes = np.linalg.eigh((hidden * weights).T @ hidden)
    scales = 1 / np.sqrt(variance * np.maximum(spectrum, 0) + penalty)
    turned = (hidden @ (axes * scales)).astype(np.float32)
    wanted, weights = (values * weights).astype(np.float32), weights.astype(np.float32)
    decays = penalty * scales[:, None] ** 2

    def loss(flat: Floats) -> tuple[float, Floats]:
        checkpoint()
        point = flat.reshape(len(scales), -1)
        sums: Array = turned @ point.astype(np.float32) + priors.astype(np.float32)
        logs = log_softmax(sums)
        gradient = turned.T @ (np.exp(np.maximum(logs, -40)) * weights - wanted) + decays * point
        return float(
            np.sum(decays * point**2) / 2 - np.sum(wanted * logs, dtype=np.float64)
        ), gradient.ravel()

    options = {"maxiter": ITERATIONS, "ftol": 1e-4}
    found = optimize.minimize(
        loss, np.zeros(len(scales) * len(priors)), jac=True, method="L-BFGS-B", options=options
    )
    return axes * scales @ found.x.reshape(len(scales), -1) + priors


METHOD = Method(
    name="rbf",
    title="radial basis network",
    summary="Gaussian units at k-means centres, with a penalised output layer",
    settings=RbfSettings,
    fit=fit,
    problems=("classification", "regression"),
)
