"""What the trees that test for significance share."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats, Ints

Level = Annotated[float, Meta(gt=0, le=1)]
SizesFirst = Annotated[
    bool,
    Meta(description="Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch."),
]

TIE = 1e-9  # relative


def case_weight(mean_weight: float) -> float:
    """The weight that counts as one case: 1, unless the weights average less and so cannot be counts."""
    return min(float(mean_weight), 1.0)


def most_significant(log_p: Floats) -> Ints:
    """For each node, the first input of least ``log_p[node, input]``; -1 if all are infinite."""
    least = log_p.min(axis=1, keepdims=True)
    return np.where(least[:, 0] < np.inf, (log_p <= least + TIE * (1 + np.abs(least))).argmax(axis=1), -1)
