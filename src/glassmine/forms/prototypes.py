"""Prototypes in the space of coded inputs: the centres of a radial basis network, or the units of a map."""

from collections.abc import Iterator

import msgspec
import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.blas import serial_blas
from glassmine.base.words import counted, rounded
from glassmine.data.dataset import Dataset
from glassmine.forms.coding import Block, Coder, Coding
from glassmine.forms.form import TIE, Form
from glassmine.forms.opaque import Opaque
from glassmine.forms.scores import log_softmax


class Grid(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where a map's units lie, row by row. In a hexagonal grid every second row is shifted by half a unit."""

    rows: int
    columns: int
    hexagonal: bool

    def places(self) -> Floats:
        """Each unit's x and y. Units that share a side are 1 apart."""
        row, column = np.divmod(np.arange(self.rows * self.columns), self.columns)
        if self.hexagonal:
            return np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)])
        return np.column_stack([column, row]).astype(np.float64)

    def gaps(self) -> Floats:
        """The squared distance on the grid between every two units."""
        return squared_distances(self.places(), self.places())

    def neighbours(self) -> tuple[Ints, Ints]:
        """Every ordered pair of units that touch: six around a hexagon, eight around a square."""
        gaps = self.gaps()
        one, other = np.nonzero((gaps > 0.5) & (gaps < 2.5))
        return one, other


class Chart(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """What makes prototypes a map. ``hits`` is the weight of the training rows that are nearest each unit.

    ``quantisation_error`` is the mean distance from a coded row to its unit, and ``topographic_error`` the
    share of rows whose two nearest units do not touch.
    """

    grid: Grid
    hits: Floats
    quantisation_error: float
    topographic_error: float

    def __str__(self) -> str:
        grid = self.grid
        shape, around = ("hexagonal", "six") if grid.hexagonal else ("square", "eight")
        return (
            f"A {shape} map of {grid.rows} × {grid.columns} units, {np.count_nonzero(self.hits):,} of them "
            f"with rows. Quantisation error {rounded(self.quantisation_error)} (the mean distance from a "
            f"standardised row to its unit). Topographic error {self.topographic_error:.1%} (rows whose "
            f"second unit is not among the {around} around the first)."
        )


class Prototypes(Opaque, Form, frozen=True, eq=False):
    """``centres`` has a row for each prototype and a column for each coded column but the constant.

    With d the squared distance from a coded row to each centre, the activations are the softmax of
    ``-d / (2 * widths**2)``. With no ``widths`` the first centre within ``TIE`` of the least d has activation
    1, and the others 0. The scores are ``activations @ outputs``: the number, or a score for each class,
    which the softmax turns into probabilities.

    ``reliance`` has, for each input, how much the squared error rises when that input is shuffled.
    """

    coding: Coding
    centres: Floats
    widths: Floats | None
    outputs: Floats
    reliance: Floats
    chart: Chart | None = None

    def points(self, block: Block) -> Floats:
        return block.dense(self.coding.width)[:, 1:]

    def onward(self, distances: Floats) -> Floats:
        """The scores that follow from the squared distances."""
        if self.widths is None:
            return self.outputs[nearest(distances)]
        return activations(distances, self.widths) @ self.outputs

    def moved(self, distances: Floats, points: Floats, positions: list[int], others: Floats) -> Floats:
        """The squared distances if the coded columns at ``positions`` took their values from ``others``."""
        columns = np.array(positions) - 1
        old, new = points[:, columns], others[:, columns]
        change = np.column_stack([old - new, (new**2 - old**2).sum(axis=1)])
        return distances + change @ np.vstack([2 * self.centres[:, columns].T, np.ones(len(self.centres))])

    def block_scores(self, block: Block) -> Floats:
        return self.onward(squared_distances(self.points(block), self.centres))

    def scores_without(self, block: Block) -> Iterator[Floats]:
        points, average = self.points(block), np.array([[column.mean for column in self.coding.columns]])
        distances = squared_distances(points, self.centres)
        for group in self.coding.positions().values():
            yield self.onward(self.moved(distances, points, group, average))

    @serial_blas()
    def locate(self, data: Dataset) -> tuple[Ints, Floats]:
        """Each row's nearest prototype, and its distance from it."""
        found, gaps = [], []
        for points in map(self.points, Coder(self.coding, self.schema, data)):
            found.append(nearest(squared_distances(points, self.centres)))
            gaps.append(np.linalg.norm(points - self.centres[found[-1]], axis=1))
        return np.concatenate(found), np.concatenate(gaps)

    def explain(self, data: Dataset) -> list[str]:
        noun, lines = "unit" if self.chart else "centre", super().explain(data)
        return [
            f"nearest to {noun} {at + 1}; {why}" for at, why in zip(self.locate(data)[0], lines, strict=True)
        ]

    def planes(self) -> dict[str, Floats]:
        """Each coded column at each prototype: a number in its own units, or the share of a level."""
        count = len(self.coding.numbers)
        centres = [*(number.centre for number in self.coding.numbers), *[0] * len(self.coding.indicators)]
        scales = [*(number.scale for number in self.coding.numbers), *[1] * len(self.coding.indicators)]
        values = self.centres * scales + centres
        values[:, count:] = values[:, count:].clip(0, 1)
        columns = self.coding.columns
        return {columns[at - 1].term: values[:, at - 1] for at in self.coding.reading_order()[1:]}

    def u_matrix(self, grid: Grid) -> Floats:
        """The mean distance from each unit to those that it touches."""
        one, other = grid.neighbours()
        gaps = np.linalg.norm(self.centres[one] - self.centres[other], axis=1)
        return np.bincount(one, gaps) / np.bincount(one)

    def check(self) -> None:
        super().check()
        count = len(self.centres) if self.centres.ndim else 0
        if not count or self.centres.shape != (count, self.coding.width - 1):
            raise ValueError("the centres do not match the coded columns")
        if self.outputs.shape != (count, len(self.schema.classes) or 1):
            raise ValueError("the outputs do not match the centres and the target")
        if not (np.isfinite(self.centres).all() and np.isfinite(self.outputs).all()):
            raise ValueError("a centre or an output is not a number")
        if self.widths is not None and (self.widths.shape != (count,) or not (self.widths > 0).all()):
            raise ValueError("the widths do not match the centres")
        if chart := self.chart:
            laid_out = chart.grid.rows > 0 and chart.grid.rows * chart.grid.columns == count > 1
            if not laid_out or chart.hits.shape != (count,):
                raise ValueError("the grid does not match the units")

    def __str__(self) -> str:
        if self.chart:
            shape = f"{self.chart} A row gets the prediction of its nearest unit, measured on {self._inputs}."
        else:
            outputs = counted(self.outputs.shape[1], "output")
            shape = f"{self._inputs} → {counted(len(self.centres), 'Gaussian unit')} → {outputs}."
        return self._summary([shape])


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """A row for each point and a column for each centre. Rounding may leave a zero slightly negative."""
    distances = points @ (-2 * centres.T)
    distances += np.einsum("ij,ij->i", centres, centres)
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    return distances


def nearest(distances: Floats) -> Ints:
    return np.argmax(distances <= distances.min(axis=1, keepdims=True) + TIE, axis=1)


def activations(distances: Floats, widths: Floats) -> Floats:
    """Gaussian activations that add up to 1, however far a row lies from every centre."""
    return np.exp(log_softmax(distances / (-2 * widths**2)))
