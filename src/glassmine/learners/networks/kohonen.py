"""Training a self-organising map by the batch algorithm (Kohonen, 2001).

The map starts on the principal plane. While the neighbourhood is wide, an epoch reads only a part of the
rows: each unit then averages over many others, so a few rows a unit settle it.
"""

import math
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.progress import progress
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.data.dataset import TrainingSet
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.prototypes import Chart, Grid
from glassmine.learners.coding import MaxLevels
from glassmine.learners.method import Settings
from glassmine.learners.networks.space import MOST_CELLS, coded_rows, learn_space
from glassmine.learners.targets import Targets

MOST_UNITS, USUAL_UNITS = 2500, 400
LONGEST = 4  # the greatest ratio of the sides that is chosen unasked
ROWS_A_UNIT = 4  # that an epoch reads at a radius of 1
FEWEST_ROWS = 300
FLOOR = -35  # of the neighbourhood's exponent
SETTLING = 16  # rows a unit in the last epoch but one; the last reads every row
MOST_ROWS = 200_000
SHARE = 5000  # rows of a thread's task
STRIDE = 256  # rows whose distances stay in the cache

Side = Annotated[int, Meta(ge=1, le=MOST_UNITS)]


class MapSettings(Settings, frozen=True, kw_only=True):
    rows: Annotated[
        Side | None, Meta(description="Rows of units; otherwise about 5√n units, at most 400.")
    ] = None
    columns: Annotated[Side | None, Meta(description="Columns of units; otherwise suited to the table.")] = (
        None
    )
    topology: Annotated[Literal["hexagonal", "square"], Meta(description="hexagonal or square units.")] = (
        "hexagonal"
    )
    epochs: Annotated[int, Meta(ge=1, le=10_000, description="Steps in which the neighbourhood shrinks.")] = (
        20
    )
    radius: Annotated[
        float,
        Meta(
            ge=0.1, le=100, description="The neighbourhood's last radius. Less fits closer; more keeps order."
        ),
    ] = 0.7
    max_levels: MaxLevels = 100


class Trained(NamedTuple):
    """``units`` has each training row's nearest unit."""

    coding: Coding
    centres: Floats
    chart: Chart
    units: Ints


def train_map(data: TrainingSet, settings: MapSettings, rng: np.random.Generator) -> Trained:
    """The target is not read. Inside, a unit is a row of ``-|centre|² / 2``, then its centre, in float32."""
    coding, weights = learn_space(data, settings.max_levels), data.row_weights()
    order = rng.permutation(data.n_rows)[: min(MOST_ROWS, MOST_CELLS // coding.width)]
    whole = len(order) == data.n_rows
    coded = coded_rows(coding, data if whole else Targets.of(data).take(order).data, np.float32)
    points = coded.take(order, axis=0) if whole else coded
    shares = weights[order] / weights.mean()
    grid, units = _start(points[:5000], shares[:5000], data.n_rows, settings)
    units = _epochs(points, shares, grid, units, settings)

    if whole:
        parts = parallel_map(partial(_two_nearest, units=units), _shared(coded))
    else:
        coder = Coder(coding, data.schema, data)
        parts = parallel_map(
            lambda rows: _two_nearest(coder.block(rows).dense(coding.width).astype(np.float32), units),
            coder.spans(),
        )
    first, second, distance = map(np.concatenate, zip(*parts, strict=True))
    touching = np.zeros((len(units), len(units)), np.bool_)
    touching[grid.neighbours()] = True
    chart = Chart(
        grid,
        np.bincount(first, weights, len(units)).astype(np.float64),
        float(np.average(distance, weights=weights)),
        float(np.average(~touching[first, second], weights=weights)),
    )
    return Trained(coding, units[:, 1:].astype(np.float64), chart, first)


def _start(points: Array, weights: Floats, n_rows: int, settings: MapSettings) -> tuple[Grid, Array]:
    """The grid, spread over two standard deviations each way along the first two principal axes."""
    mean = np.average(points, 0, weights)
    centred = (points - mean) * np.sqrt(weights / weights.sum())[:, None]
    if len(centred) < centred.shape[1]:  # the smaller of the two products has the same spectrum
        axes = (centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, :2]).T
    else:
        values, vectors = np.linalg.eigh(centred.T @ centred)
        axes = (vectors * np.sqrt(np.maximum(values, 0))).T[::-1][:2]
    axes = np.vstack([axes, np.zeros((2, len(mean)))])[:2]
    long, short = np.linalg.norm(axes, axis=1)
    grid = _grid(n_rows, min(long / short, LONGEST) if short else LONGEST, settings)
    places = grid.places()
    extent = np.ptp(places, axis=0)
    places = (places - places.mean(axis=0)) * 4 / np.maximum(extent, 1)
    return grid, _with_norms(
        (mean + places @ (axes if extent[0] >= extent[1] else axes[::-1])).astype(np.float32)
    )


def _grid(n_rows: int, ratio: float, settings: MapSettings) -> Grid:
    units = min(5 * math.sqrt(n_rows), USUAL_UNITS)
    rows = settings.rows or max(
        2, round(units / settings.columns if settings.columns else math.sqrt(units / ratio))
    )
    columns = settings.columns or max(2, int(units / rows))
    if not 2 <= rows * columns <= MOST_UNITS:
        raise GlassmineError(
            f"A map has from 2 to {MOST_UNITS:,} units, not {rows:,} × {columns:,}. Change `rows` or `columns`."
        )
    return Grid(rows, columns, settings.topology == "hexagonal")


def _with_norms(units: Array) -> Array:
    """With this first column, a coded row's product with a unit is greatest for the nearest one."""
    units[:, 0] = np.einsum("ij,ij->i", units[:, 1:], units[:, 1:]) / -2
    return units


def neighbourhood(gaps: Array, radius: float) -> Array:
    """The floor keeps clear of subnormal numbers, which are slow."""
    exponents = gaps * (-0.5 / float(radius) ** 2)
    return np.exp(np.maximum(exponents, FLOOR, out=exponents), out=exponents)


def _epochs(points: Array, weights: Floats, grid: Grid, units: Array, settings: MapSettings) -> Array:
    gaps, weighted = grid.gaps().astype(np.float32), points * weights.astype(np.float32)[:, None]
    widest = max(grid.rows / 2, grid.columns / 2, settings.radius)
    radii = np.geomspace(settings.radius, widest, settings.epochs)[::-1]
    end = 0
    with progress("Training the map", settings.epochs) as advance:
        for left, radius in zip(range(settings.epochs, 0, -1), radii, strict=True):
            checkpoint()
            each = max(ROWS_A_UNIT / radius**2, SETTLING * (left == 2))
            count = max(FEWEST_ROWS, round(each * len(units))) if left > 1 else len(points)
            start = end if end + count <= len(points) else 0
            end = start + count
            best = np.concatenate(parallel_map(partial(_best, units=units), _shared(points[start:end])))
            order = np.argsort(best.astype(np.int16), kind="stable")  # 16 bits sort in linear time
            rows = np.bincount(best)
            (hit,) = rows.nonzero()
            sums = np.add.reduceat(weighted[start:end].take(order, axis=0), (rows.cumsum() - rows)[hit])
            totals = neighbourhood(gaps[hit], radius).T @ sums
            reached = totals[:, :1] > 100 * math.exp(FLOOR) * count
            _with_norms(np.divide(totals, totals[:, :1], out=units, where=reached))
            advance(1)
    return units


def _shared(points: Array) -> list[Array]:
    return np.array_split(points, max(1, len(points) // SHARE))


def _best(points: Array, units: Array) -> Ints:
    turned = np.ascontiguousarray(units.T)
    return np.concatenate(
        [(points[at : at + STRIDE] @ turned).argmax(axis=1) for at in range(0, len(points), STRIDE)]
    )


def _two_nearest(points: Array, units: Array) -> tuple[Ints, Ints, Array]:
    """Each row's nearest unit, its second, and its distance from the first."""
    turned = np.ascontiguousarray(units.T)
    first, second = np.empty((2, len(points)), np.int64)
    for at in range(0, len(points), STRIDE):
        closeness = points[at : at + STRIDE] @ turned
        first[at : at + STRIDE] = best = closeness.argmax(axis=1)
        closeness[np.arange(len(best)), best] = -np.inf
        second[at : at + STRIDE] = closeness.argmax(axis=1)
    apart = (points - units[first])[:, 1:]
    return first, second, np.sqrt(np.einsum("ij,ij->i", apart, apart))
