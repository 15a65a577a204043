"""Training one network at one weight decay. The loss is summed over rows, plus decay × Σ weights²."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np
import scipy.linalg  # noqa: F401  (the kernels multiply with SciPy's BLAS, which `serial_blas` must find)

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.data.dataset import TrainingSet
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.network import Solver, Transfer
from glassmine.learners.networks import training_kernels as kernels

WIDEST_BATCH = 256  # rows that L-BFGS takes through the network at a time, to stay in the cache
STRIDE = 2e9  # multiplications by weights in one call of a kernel, which cannot be interrupted
SETTLED = 0.02  # of the loss: descent has converged if its last epoch gains less


class Table(NamedTuple):
    """All coded rows, as in a ``Block`` but in float32. Classes are positions; the weights average 1."""

    numbers: Array
    slots: Codes
    target: Array
    weights: Array


def coded_table(coding: Coding, data: TrainingSet, target: Array, unit: float | None = None) -> Table:
    """A partition is given the mean weight of all as its ``unit``."""
    coder, weights = Coder(coding, data.schema, data), data.row_weights()
    numbers = np.empty((data.n_rows, 1 + len(coder.numbers)), np.float32)
    slots = np.empty((data.n_rows, len(coder.slots)), np.int32)

    def fill(rows: slice) -> None:
        _, numbers[rows], slots[rows] = coder.block(rows)

    parallel_map(fill, coder.spans())
    return Table(
        numbers, slots, target.astype(np.float32), (weights / (unit or weights.mean())).astype(np.float32)
    )


def weight_count(sizes: tuple[int, ...]) -> int:
    return sum((1 + before) * units for before, units in pairwise(sizes))


class Run(NamedTuple):
    """``losses`` are a row's, after each iteration or epoch. ``setbacks`` counts the times it diverged."""

    point: Array
    losses: Floats
    converged: bool
    setbacks: int = 0


@dataclass(frozen=True)
class Trainer:
    """``sizes`` counts the coded inputs, the units of each hidden layer, and the outputs."""

    table: Table
    sizes: tuple[int, ...]
    transfer: Transfer
    regression: bool
    solver: Solver
    batch_size: int
    learning_rate: float

    @property
    def shape(self) -> tuple[Ints, int, bool]:
        return np.array(self.sizes, np.int64), get_args(Transfer).index(self.transfer), self.regression

    def layers(self, point: Array) -> list[Array]:
        """Views of a weight vector as the layers of a ``Network``."""
        ends = np.cumsum([(1 + before) * units for before, units in pairwise(self.sizes)])
        parts = zip(np.split(point, ends[:-1]), self.sizes[1:], strict=True)
        return [part.reshape(units, -1).T for part, units in parts]

    def start(self, rng: np.random.Generator) -> Array:
        """Glorot's uniform weights, four times as wide for the units that are a quarter as steep."""
        gain = 4 if self.transfer in ("logistic", "piecewise") else 1
        parts = [
            rng.uniform(-gain, gain, (1 + before) * units) * math.sqrt(6 / (before + units))
            for before, units in pairwise(self.sizes)
        ]
        return np.concatenate(parts).astype(np.float32)

    def decays(self, point: Array, decay: float) -> Array:
        """The decay on each weight: none on a bias."""
        decays = np.full_like(point, decay)
        for layer in self.layers(decays):
            layer[0] = 0
        return decays

    def work(self, rows: int) -> Array:
        return np.ones((3, sum(self.sizes[1:]) + len(self.sizes) - 1, rows), np.float32)

    def batches(self, rows: Ints) -> tuple[Array, Array]:
        """These rows written out as equal batches, and the targets and weights of each."""
        count = -(-len(rows) // WIDEST_BATCH)
        size = -(-len(rows) // (16 * count)) * 16
        batches = np.zeros((count, 1 + self.sizes[0], size), np.float32)
        labels = np.zeros((count, 2, size), np.float32)
        for at in range(count):
            kernels.gather(self.table[:], rows[at * size : (at + 1) * size], batches[at], labels[at])
        return batches, labels

    def loss(self, point: Array, rows: Ints) -> float:
        """The summed loss of these rows, without the decay."""
        return self.gradient(point, rows)[0]

    def gradient(self, point: Array, rows: Ints | None = None) -> tuple[float, Floats]:
        """That loss and its gradient; by default, of all rows."""
        rows = np.arange(len(self.table.target)) if rows is None else rows
        total, own, gradient = 0.0, np.empty_like(point), np.zeros(len(point))
        for start in range(0, len(rows), 16 * WIDEST_BATCH):
            batches, labels = self.batches(rows[start : start + 16 * WIDEST_BATCH])
            work, shape = self.work(batches.shape[2]), self.shape
            for batch, (target, weights) in zip(batches, labels, strict=True):
                total += kernels.backpropagate(shape, point, batch, target, weights, work, own)
                gradient += own
        return total, gradient

    def train(self, rows: Ints, decay: float, steps: int, tolerance: float, seed: int) -> Run:
        """At most ``steps`` iterations of L-BFGS, or that many epochs of descent."""
        rng = np.random.default_rng(seed)
        point = self.start(rng)
        return self.resume(point, rows, self.decays(point, decay), steps, tolerance, rng)

    def resume(
        self, point: Array, rows: Ints, decays: Array, steps: int, tolerance: float, rng: np.random.Generator
    ) -> Run:
        """The same from given weights, each with a decay of its own."""
        if self.solver == "lbfgs":
            return self._lbfgs(point, rows, decays, steps, tolerance)
        return self._descend(point, rows, decays / len(rows), steps, rng)

    def _lbfgs(self, point: Array, rows: Ints, decays: Array, steps: int, tolerance: float) -> Run:
        batches, labels = self.batches(rows)
        state = np.zeros((6, len(point)), np.float32)
        state[0] = point
        pairs = np.zeros((2, kernels.MEMORY, len(point)), np.float32)
        curvatures, losses = np.zeros(2 * kernels.MEMORY + 1), np.zeros(steps + 1)
        fixed = (self.shape, batches, labels, self.work(batches.shape[2]), state, decays)
        stride = math.ceil(STRIDE / (len(point) * len(rows)))
        done, converged = 0, False
        while done <= steps and not converged:
            checkpoint()
            stop = min(done + stride, steps + 1)
            done, converged = kernels.lbfgs(
                *fixed, pairs, curvatures, losses, done, stop, tolerance, 0.01 * len(rows)
            )
        return Run(state[0], losses[min(1, done - 1) : done] / len(rows), converged)

    def _descend(self, point: Array, rows: Ints, decays: Array, epochs: int, rng: np.random.Generator) -> Run:
        """The rate holds for half of the epochs and then falls in a straight line to 0.

        An epoch that diverges is undone, and the rates are divided by four.
        """
        size = min(self.batch_size, len(rows))
        batch, labels = np.zeros((1 + self.sizes[0], size), np.float32), np.zeros((2, size), np.float32)
        state = np.zeros((4, len(point)), np.float32)
        state[0] = point
        buffers = (batch, labels, self.work(size), state, decays, self.solver == "adam")
        steps, stride = -(-len(rows) // size), math.ceil(STRIDE / (len(point) * size))
        sample = rows[:: -(-len(rows) // WIDEST_BATCH)]
        ceiling = 10 * (1 + self.loss(point, sample) / len(sample) + float(decays @ point**2))
        losses: list[float] = []
        setbacks = done = 0
        while len(losses) < epochs:
            order, kept, loss = rng.permutation(rows), state[0].copy(), 0.0
            left = 1 - (len(losses) + np.arange(steps) / steps) / epochs
            rates = self.learning_rate / 4**setbacks * np.minimum(1, 2 * left)
            for at in range(0, steps, stride):
                checkpoint()
                some = rates[at : at + stride]
                loss += kernels.descend(
                    self.shape, self.table[:], order[at * size :], *buffers, some, done + at
                )
            with np.errstate(over="ignore", invalid="ignore"):
                loss = loss / len(rows) + float(decays @ state[0] ** 2)
            if loss < ceiling * 2**setbacks:
                losses.append(loss)
                done += steps
            else:
                state[0], state[1:] = kept, 0
                setbacks, done = setbacks + 1, 0
        settled = len(losses) > 1 and losses[-2] - losses[-1] < SETTLED * (losses[-1] + 0.1)
        return Run(state[0], np.array(losses), settled, setbacks)
