"""The coded training rows of a regression, in parts. Fitting sees them only through sums over the parts."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.data.dataset import TrainingSet
from glassmine.data.partitioned import NeedsRows
from glassmine.forms.coding import Block, Coder, Coding
from glassmine.learners.linear import design_kernels as kernels

type Target = Array | Callable[[TrainingSet], Array]

GROUPS = 16  # parts are summed in this many groups whatever the thread count, so rounding never varies
ALIASED = 1e-11  # of a column's sum of squares: with less left after projection, it adds nothing


@dataclass(frozen=True)
class Part:
    """Some rows of the design matrix X, with their targets and weights."""

    block: Block
    width: int
    target: Array
    weights: Floats

    def scores(self, coefficients: Floats) -> Floats:
        """coefficients @ X.T: a row for each output."""
        _, numbers, slots = self.block
        scores = coefficients[:, : numbers.shape[1]] @ numbers.T
        if slots.size:
            kernels.add_scores(slots, np.ascontiguousarray(coefficients), scores)
        return scores

    def totals(self, values: Floats) -> Floats:
        """values @ X: a row for each output."""
        _, numbers, slots = self.block
        totals = np.zeros((len(values), self.width))
        totals[:, : numbers.shape[1]] = values @ numbers
        if slots.size:
            kernels.add_totals(slots, np.ascontiguousarray(values), totals)
        return totals

    def gram(self, weights: Floats) -> Floats:
        """The lower triangle of X.T @ diag(weights) @ X; what lies above it is not to be read."""
        _, numbers, slots = self.block
        weighted = numbers * weights[:, None]
        gram = np.zeros((self.width, self.width))
        gram[: numbers.shape[1], : numbers.shape[1]] = weighted.T @ numbers
        if slots.size:
            kernels.add_gram(slots, weighted, gram)
        return gram

    def quadratic(self, matrix: Floats) -> Floats:
        """x @ matrix @ x for each row x."""
        _, numbers, slots = self.block
        forms = np.einsum("ij,ij->i", numbers @ matrix[: numbers.shape[1], : numbers.shape[1]], numbers)
        if slots.size:
            kernels.add_quadratic(slots, numbers, np.ascontiguousarray(matrix), forms)
        return forms


class Design:
    """``target`` is an array only for a table in memory."""

    def __init__(self, coding: Coding, data: TrainingSet, target: Target) -> None:
        self.width, self.n_rows, self.in_memory = coding.width, data.n_rows, data.in_memory
        self.held = data.parts.map(partial(_coded, coding, target)).kept()
        self.cases, self.lightest = data.parts.combine(_weights, lambda a, b: (a[0] + b[0], min(a[1], b[1])))

    @property
    def parts(self) -> list[Part]:
        if not self.in_memory:
            raise NeedsRows.of()
        return self.held.each(lambda parts: parts)[0]

    def combine[T](self, measure: Callable[[Part], T], join: Callable[[T, T], T]) -> T:
        return self.held.combine(partial(_combined, measure, join), join)

    def total(self, measure: Callable[[Part], Floats]) -> Floats:
        return self.held.total(partial(_combined, measure, operator.iadd))

    def totals(self, measure: Callable[[Part], tuple[Floats, ...]]) -> tuple[Floats, ...]:
        """Several sums in one pass."""
        return self.combine(measure, lambda left, right: tuple(map(operator.add, left, right, strict=True)))

    def gram(self) -> Floats:
        """X.T @ diag(weights) @ X."""
        return mirrored(self.total(lambda part: part.gram(part.weights)))


def _coded(coding: Coding, target: Target, data: TrainingSet) -> list[Part]:
    coder, weights = Coder(coding, data.schema, data), data.row_weights()
    cells = target(data) if callable(target) else target
    return parallel_map(
        lambda rows: Part(coder.block(rows), coding.width, cells[rows], weights[rows]), coder.spans()
    )


def _weights(data: TrainingSet) -> tuple[float, float]:
    return (
        (float(data.n_rows), 1.0)
        if data.weights is None
        else (float(data.weights.sum()), float(data.weights.min()))
    )


def _combined[T](measure: Callable[[Part], T], join: Callable[[T, T], T], parts: Sequence[Part]) -> T:
    def over(group: Sequence[Part]) -> T:
        result = measure(group[0])
        for part in group[1:]:
            checkpoint()
            result = join(result, measure(part))
        return result

    return reduce(
        join, parallel_map(over, [parts[start::GROUPS] for start in range(min(GROUPS, len(parts)))])
    )


def mirrored(lower: Floats) -> Floats:
    """The symmetric matrix, or stack of them, with this lower triangle."""
    return np.tril(lower) + np.tril(lower, -1).mT


def independent(gram: Floats, order: Sequence[int]) -> Ints:
    """The columns that are no linear combination of those before them in ``order``.

    This is Cholesky's factorisation without pivoting, so that, as in R, the later of two twins goes.
    """
    ordered = gram[np.ix_(order, order)]
    factor = np.zeros_like(ordered)
    kept: list[int] = []
    for j, position in enumerate(order):
        rest = ordered[j, j:] - factor[: len(kept), j] @ factor[: len(kept), j:]
        if rest[0] > ALIASED * ordered[j, j]:
            factor[len(kept), j:] = rest / np.sqrt(rest[0])
            kept.append(position)
    return np.sort(kept)
