"""Ridge regression with the penalty that generalised cross-validation prefers (Golub, Heath and Wahba, 1979)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Floats

PENALTIES = np.logspace(-9, 4, 27)
CAUTION = 1.4  # each degree of freedom counts this much, since plain GCV now and then hardly smooths at all


class Ridge(NamedTuple):
    """``error`` estimates the squared error of a new row, summed over the outputs."""

    coefficients: Floats
    penalty: float
    error: float


def ridge(parts: Iterable[tuple[Floats, Floats, Floats]]) -> Ridge:
    """Each part is some rows' columns, targets and weights. The weights average 1; every column is penalised."""
    gram = products = np.zeros(())
    squares = rows = 0.0
    for columns, targets, weights in parts:
        root = np.sqrt(weights)[:, None]
        columns, targets = columns * root, targets * root
        gram, products = gram + columns.T @ columns, products + columns.T @ targets
        squares, rows = squares + float(np.sum(targets**2)), rows + len(weights)
    return best_ridge(gram, products, squares, rows)


def best_ridge(
    gram: Floats,
    products: Floats,
    squares: float,
    rows: float,
    penalties: Floats = PENALTIES,
    caution: float = CAUTION,
) -> Ridge:
    """From the products of the columns with themselves and with the targets, and the targets' sum of squares."""
    values, vectors = np.linalg.eigh(gram)
    values, along = np.maximum(values, 0), vectors.T @ products
    penalties = penalties[values.max() * 1e-13 < penalties][:, None]  # smaller ones are lost in rounding
    explained = (values + 2 * penalties) / (values + penalties) ** 2 @ (along**2).sum(axis=1)
    freedom = 1 - caution * (values / (values + penalties)).sum(axis=1) / rows
    errors = (np.maximum(squares - explained, 0) / rows + 1e-14) / np.maximum(freedom, 1e-12) ** 2
    best = int(np.argmin(errors))
    return Ridge(
        vectors @ (along / (values + penalties[best])[:, None]),
        float(penalties[best, 0]),
        float(errors[best]),
    )
