"""Fitting the gates and leaves of a soft tree of a given shape, by L-BFGS-B on a penalised likelihood."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.forms.tree_gates import arrivals, leftward, second_children

GATE_RIDGE, LEAF_RIDGE = 0.02, 0.1  # precisions of normal priors
LEAF_RIDGE_OF_NUMBERS = 1.0
LEAST_VARIANCE = 1e-4  # of the residuals of a standardised target, so that a perfect fit has a finite loss


class Shape(NamedTuple):
    """A binary tree in preorder, with ``gates[gate, coded column]`` and ``scores[leaf, class]``."""

    parent: Ints
    gates: Floats
    scores: Floats

    @property
    def leaves(self) -> Ints:
        return np.flatnonzero(second_children(self.parent) == 0)

    def grafted(self, leaf: int, twig: Shape) -> Shape:
        """With the one gate and two leaves of ``twig`` in place of the leaf of that number."""
        node = self.leaves[leaf]
        parent = np.insert(self.parent + 2 * (self.parent > node), node + 1, [node, node])
        gates = np.insert(self.gates, node - leaf, twig.gates[0], axis=0)
        return Shape(parent, gates, np.vstack([self.scores[:leaf], twig.scores, self.scores[leaf + 1 :]]))


@dataclass(frozen=True)
class Rows:
    """``coded[row, column]`` may be sparse, and sets the precision. ``target`` holds classes or scaled numbers.

    The rows give the share ``entering`` to the root. ``outside`` has the scores of the other leaves of a larger
    tree, and the rows' shares of those.
    """

    coded: Any
    target: Array
    n_scores: int
    weight: Floats
    regression: bool
    entering: Floats | float = 1.0
    outside: tuple[Floats, Floats] | None = None

    def take(self, rows: Ints) -> Rows:
        coded = (
            np.asfortranarray(self.coded[rows]) if isinstance(self.coded, np.ndarray) else self.coded[rows]
        )
        return Rows(coded, self.target[rows], self.n_scores, self.weight[rows], self.regression)

    def reach(self, shape: Shape) -> Floats:
        """The share of each row at each node, [node, row]."""
        return arrivals(second_children(shape.parent), self.left(shape)) * self.entering

    def left(self, shape: Shape) -> Floats:
        return leftward(np.ascontiguousarray(shape.gates.astype(self.coded.dtype) @ self.coded.T))

    def errors(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each row's squared error or log loss under ``scores[class, row]``, which become its residuals."""
        if self.regression:
            scores -= self.target
            return scores[0] ** 2, scores
        own = self.target, np.arange(len(self.target))
        scores -= scores.max(axis=0)
        right = scores[own]
        total = np.exp(scores, out=scores).sum(axis=0)
        scores *= 1 / total
        scores[own] -= 1
        return np.log(total) - right, scores

    def scores(self, shape: Shape, ends: Floats) -> Floats:
        """By [class, row], from the shares ``ends[leaf, row]``."""
        scores = shape.scores
        if self.outside is not None:
            scores, ends = np.vstack([scores, self.outside[0]]), np.vstack([ends, self.outside[1]])
        return scores.T.astype(ends.dtype) @ ends

    def losses(self, shape: Shape) -> Floats:
        return self.errors(self.scores(shape, self.reach(shape)[shape.leaves]))[0]


def smooth_loss(shape: Shape, rows: Rows) -> tuple[float, Floats, Floats]:
    """The negative log likelihood with its ridges, and its gradients by the gates and by the scores."""
    second = second_children(shape.parent)
    left = rows.left(shape)
    reach = arrivals(second, left)
    reach *= rows.entering
    ends = reach[second == 0]
    errors, residuals = rows.errors(rows.scores(shape, ends))
    loss, weight, ridge = float(rows.weight @ errors), rows.weight.astype(left.dtype), LEAF_RIDGE
    if rows.regression:  # the variance is estimated too, so that the penalties follow the noise
        variance = loss / rows.weight.sum() + LEAST_VARIANCE
        loss, weight = rows.weight.sum() / 2 * np.log(variance), weight / float(variance)
        ridge = LEAF_RIDGE_OF_NUMBERS
    ends *= weight
    blame = np.empty_like(reach)  # the loss's derivative by the logarithm of a node's share
    blame[second == 0] = shape.scores.astype(left.dtype) @ residuals * ends
    inner = np.flatnonzero(second)
    for node in inner[::-1]:
        blame[node] = blame[node + 1] + blame[second[node]]
    by_sums = blame[inner + 1] - blame[inner] * left
    slopes = shape.gates * (np.arange(shape.gates.shape[1]) > 0)
    loss += (GATE_RIDGE * (slopes**2).sum() + ridge * (shape.scores**2).sum()) / 2
    return loss, by_sums @ rows.coded + GATE_RIDGE * slopes, ends @ residuals.T + ridge * shape.scores


def fitted(start: Shape, rows: Rows, lasso: float, barred: Flags, steps: int) -> tuple[Shape, float]:
    """The shape that ``steps`` lead to, and its loss. The weights ``barred[gate, column]`` stay 0.

    A gate's weight is the difference of two that are not negative, which makes the lasso smooth and its zeros exact.
    """
    size, price = start.gates.size, np.full(start.gates.shape, lasso)
    price[:, 0] = 0
    most = np.where(barred, 0, np.inf)

    def unpacked(point: Floats) -> Shape:
        gates = (point[:size] - point[size : 2 * size]).reshape(start.gates.shape)
        return Shape(start.parent, gates, point[2 * size :].reshape(start.scores.shape))

    prices = np.concatenate([price.ravel(), price.ravel(), np.zeros(start.scores.size)])

    def objective(point: Floats) -> tuple[float, Floats]:
        checkpoint()
        loss, by_gates, by_scores = smooth_loss(unpacked(point), rows)
        return loss + prices @ point, np.concatenate([by_gates, -by_gates, by_scores], axis=None) + prices

    free = np.full(start.scores.size, np.inf)
    bounds = optimize.Bounds(
        np.append(np.zeros(2 * size), -free), np.concatenate([most, most, free], axis=None)
    )
    first = np.concatenate(
        [np.clip(start.gates, 0, most), np.clip(-start.gates, 0, most), start.scores], axis=None
    )
    options = {"maxiter": steps, "ftol": 1e-7}
    found = optimize.minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return unpacked(found.x), float(found.fun)
