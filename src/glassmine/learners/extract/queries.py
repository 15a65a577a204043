"""Points at which the network is asked: the rows, and made-up rows near them (Craven and Shavlik, 1996)."""

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.forms.network import Network
from glassmine.learners.coding import HUGE, moments
from glassmine.learners.extract.subject import coded

FEWEST, MOST, PER_ROW = 2048, 32_768, 32
MOST_CELLS = 8_000_000
NEIGHBOURS = 10
GROUP = 512  # rows among which neighbours are sought
NOISE = 0.25  # standard deviations


def query_points(network: Network, rows: Dataset, rng: np.random.Generator) -> tuple[Dataset, int]:
    """Points of equal weight, and how many of them, from the first, are real rows.

    Each of the rest takes half its values from a row and half from a neighbour, and half of them also get
    noise on their numbers. A row's weight decides how many points it gives rise to.
    """
    size = max(FEWEST, min(PER_ROW * rows.n_rows, MOST, MOST_CELLS // max(1, len(rows.columns))))
    real = max(size // 10, min(size, rows.n_rows))
    own = np.concatenate([drawn(rows.row_weights(), part, rng) for part in (real, size - real)])
    made = size - real
    donor = (
        _neighbours(network, rows, rng)[own[real:], rng.integers(NEIGHBOURS, size=made)] if made else own[:0]
    )
    noisy = real + np.flatnonzero(rng.random(made) < 0.5)
    columns = []
    for column in rows.columns:
        cells = column.cells[own]
        cells[real:] = np.where(rng.integers(2, size=made, dtype=np.bool_), column.cells[donor], cells[real:])
        if made and not column.field.categorical and not column.missing.all():
            cells[noisy] = _shaken(cells[noisy], column.cells[~column.missing], rng)
        columns.append(Column(column.field, cells))
    return Dataset(columns=tuple(columns), n_rows=size), real


def drawn(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Each row as often as its weight asks, to within one."""
    order = rng.permutation(len(weights))
    reached = np.cumsum(weights[order])
    times = np.diff(np.floor(reached / reached[-1] * size + 0.5), prepend=0)
    return np.repeat(order, times.astype(np.int64))


def _shaken(cells: Floats, known: Floats, rng: np.random.Generator) -> Floats:
    known = np.clip(known, -HUGE, HUGE)
    moved = np.clip(cells, -HUGE, HUGE) + NOISE * moments(known, None).sd * rng.standard_normal(len(cells))
    return np.clip(np.rint(moved) if (known % 1 == 0).all() else moved, known.min(), known.max())


def _neighbours(network: Network, rows: Dataset, rng: np.random.Generator) -> Ints:
    """For each row, its nearest others in a random group of rows, as the network codes them."""
    nearest = np.empty((rows.n_rows, NEIGHBOURS), dtype=np.int64)
    for group in np.array_split(rng.permutation(rows.n_rows), max(1, round(rows.n_rows / GROUP))):
        near = coded(network, rows.subset(group)).astype(np.float32)
        distances = (near * near).sum(axis=1) - 2 * near @ near.T
        np.fill_diagonal(distances, np.inf)
        few = max(1, min(NEIGHBOURS, len(group) // 4))
        found = np.sort(np.argpartition(distances, few - 1, axis=1)[:, :few], axis=1)
        nearest[group] = group[found[:, np.arange(NEIGHBOURS) % few]]
    return nearest
