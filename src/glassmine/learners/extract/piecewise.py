"""The network with its transfer function replaced by straight pieces, and how far that can move its output."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted, joined, paragraphs, rounded
from glassmine.forms.network import TRANSFERS, Transfer
from glassmine.learners.extract.subject import Subject

ENOUGH = 0.99  # agreement with the network

# Knots on the positive side and the values there, fitted for the least maximum error. By number of pieces.
_LOGISTIC = {
    3: ((2.82,), (1.0,)),
    5: ((1.65, 4.03), (0.8564, 1.0)),
    7: ((1.17, 2.45, 4.73), (0.7721, 0.9296, 1.0)),
    9: ((0.87, 1.82, 2.94, 5.18), (0.7097, 0.8657, 0.9556, 1.0)),
}
_GAUSSIAN = {5: ((0.291, 1.628), (0.93, 0.0)), 7: ((0.215, 1.194, 1.94), (0.977, 0.217, 0.0))}
_STEEPEST = {"logistic": 0.25, "gaussian": math.sqrt(2 / math.e)}  # slopes; the others reach 1


class Pieces(NamedTuple):
    """Piece p is ``intercepts[p] + slopes[p] * z`` for ``knots[p - 1] < z <= knots[p]``."""

    knots: Floats
    intercepts: Floats
    slopes: Floats
    error: float = 0.0

    def piece(self, z: Floats) -> Ints:
        return np.searchsorted(self.knots, z)

    def __call__(self, z: Floats) -> Floats:
        piece = self.piece(z)
        return self.intercepts[piece] + self.slopes[piece] * z

    def corners(self, low: float, high: float) -> Floats:
        """The ends of the pieces within a range."""
        return np.array([low, *self.knots[(low < self.knots) & (self.knots < high)], high])


def choices(transfer: Transfer) -> list[Pieces]:
    """The replacements for a transfer function, coarsest first. One that is made of pieces has only itself."""
    if transfer == "linear":
        return [Pieces(np.zeros(0), np.zeros(1), np.ones(1))]
    if transfer == "relu":
        return [Pieces(np.zeros(1), np.zeros(2), np.array([0.0, 1.0]))]
    found = []
    for right, heights in (_GAUSSIAN if transfer == "gaussian" else _LOGISTIC).values():
        knots, left = np.array([*np.negative(right[::-1]), *right]), np.array(heights[::-1])
        values = np.array([*(left if transfer == "gaussian" else 1 - left), *heights])
        if transfer == "tanh":
            knots, values = knots / 2, 2 * values - 1
        slopes = np.array([0, *np.diff(values) / np.diff(knots), 0])
        pieces = Pieces(knots, np.array([values[0], *values - slopes[1:] * knots]), slopes)
        if transfer == "piecewise":
            return [pieces]
        z = np.append(np.linspace(-6, 6, 6001), knots)  # between these points the error grows by under 1e-6
        found.append(pieces._replace(error=float(np.abs(pieces(z) - TRANSFERS[transfer](z)).max()) + 1e-6))
    return found


@dataclass(frozen=True, eq=False, repr=False)
class PiecewiseNetwork:
    """The subject's weights with ``pieces`` as the transfer function. Class scores are logits."""

    subject: Subject
    pieces: Pieces

    @property
    def layers(self) -> tuple[Floats, ...]:
        return self.subject.network.layers

    def potentials(self, coded: Floats) -> list[Floats]:
        """Each layer's potentials on coded rows. The last are the scores."""
        found = [coded @ self.layers[0]]
        for layer in self.layers[1:]:
            found.append(self.pieces(found[-1]) @ layer[1:] + layer[0])
        return found

    def scores(self, new: Any) -> Floats:
        """A column for each class, or the number."""
        return self.potentials(self.subject.code(new))[-1]

    def patterns(self, coded: Floats) -> Ints:
        """For each row, the piece that each hidden unit is on."""
        return self.pieces.piece(np.hstack([coded[:, :0], *self.potentials(coded)[:-1]]))

    def bound_along(self, directions: Floats) -> Floats:
        """How far ``directions @ scores`` can be from the original's, on any input at all."""
        errors = np.zeros(len(self.layers[0]) - 1)
        for layer in self.layers[:-1]:
            steepest = _STEEPEST.get(self.subject.network.transfer, 1.0)
            errors = self.pieces.error + steepest * errors @ np.abs(layer[1:])
        return errors @ np.abs(self.layers[-1][1:] @ directions.T)

    @property
    def bound(self) -> float:
        """The most that the number, or the log odds between two classes, can differ from the original's."""
        unit = np.eye(self.layers[-1].shape[1])
        regression = self.subject.network.schema.regression
        return max(float(self.bound_along(row if regression else unit - row).max()) for row in unit[:, None])

    @cached_property
    def answers(self) -> Ints:
        return self.subject.outcomes.of_scores(self.potentials(self.subject.coded)[-1])

    @property
    def agreement(self) -> float:
        """The share of all rows on which the outcome is the original's."""
        return float(np.average(self.answers == self.subject.answers, weights=self.subject.rows.weights))

    def __repr__(self) -> str:
        network = self.subject.network
        pieces = counted(len(self.pieces.slopes), "straight piece")
        if not self.pieces.error:
            return (
                f"Each {network.transfer} unit is already {pieces}, so the piecewise-linear network is exact."
            )
        what = "prediction" if network.schema.regression else "log odds"
        text = (
            f"Each {network.transfer} unit is replaced by {pieces}, within {self.pieces.error:.2g} of it. The "
            f"{what} can move by at most {rounded(self.bound, 3)}, and the outcome is the same on "
            f"{self.agreement:.1%} of rows."
        )
        return paragraphs([text])


def piecewise(subject: Subject, pieces: int | None = None) -> PiecewiseNetwork:
    """With so many pieces or, by default, the fewest that agree with the network on 99 % of rows."""
    transfer = subject.network.transfer
    options = {len(choice.slopes): PiecewiseNetwork(subject, choice) for choice in choices(transfer)}
    if pieces is None:
        return next((net for net in options.values() if net.agreement >= ENOUGH), options[max(options)])
    if pieces not in options:
        allowed = joined(list(map(str, options)), "or")
        raise GlassmineError(f"For {transfer} units, `pieces` is {allowed}, not {pieces!r}.")
    return options[pieces]
