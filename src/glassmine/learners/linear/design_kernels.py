"""The indicators' share of products with a design matrix. The numbers' share is left to BLAS.

``slots`` holds, for each row, the positions of its indicators that are 1, in rising order, with -1 for none.
"""

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats
from glassmine.base.kernels import kernel


@kernel
def _active(slots: Codes, row: int, positions: Array) -> int:
    """List a row's indicators without a branch, which could not be predicted, and count them."""
    count = 0
    for slot in range(slots.shape[1]):
        positions[count] = slots[row, slot]
        count += slots[row, slot] >= 0
    return count


@kernel
def add_scores(slots: Codes, weights: Floats, scores: Floats) -> None:
    """scores += weights @ X.T, where weights and scores have a row for each output."""
    positions = np.empty(slots.shape[1] + 1, np.uint32)
    for row in range(len(slots)):
        count = _active(slots, row, positions)
        for output in range(len(weights)):
            total = 0.0
            for a in range(count):
                total += weights[output, positions[a]]
            scores[output, row] += total


@kernel
def add_totals(slots: Codes, values: Floats, totals: Floats) -> None:
    """totals += values @ X, where values and totals have a row for each output."""
    positions = np.empty(slots.shape[1] + 1, np.uint32)
    for row in range(len(slots)):
        count = _active(slots, row, positions)
        for output in range(len(values)):
            value = values[output, row]
            for a in range(count):
                totals[output, positions[a]] += value


@kernel
def add_gram(slots: Codes, weighted: Floats, gram: Floats) -> None:
    """Add the indicators' rows of the lower triangle of X.T @ W @ X.

    ``weighted`` is the numbers times the row's weight, so its first column is that weight.
    """
    positions = np.empty(slots.shape[1] + 1, np.uint32)
    for row in range(len(slots)):
        weight = weighted[row, 0]
        for a in range(_active(slots, row, positions)):
            position = positions[a]
            for j in range(weighted.shape[1]):
                gram[position, j] += weighted[row, j]
            for b in range(a + 1):
                gram[position, positions[b]] += weight


@kernel
def add_quadratic(slots: Codes, numbers: Floats, matrix: Floats, forms: Floats) -> None:
    """Add to each row's x @ matrix @ x the terms that involve an indicator. The matrix is symmetric."""
    positions = np.empty(slots.shape[1] + 1, np.uint32)
    for row in range(len(slots)):
        total = 0.0
        for a in range(_active(slots, row, positions)):
            position = positions[a]
            half = matrix[position, position] / 2
            for j in range(numbers.shape[1]):
                half += matrix[position, j] * numbers[row, j]
            for b in range(a):
                half += matrix[position, positions[b]]
            total += half
        forms[row] += 2 * total
