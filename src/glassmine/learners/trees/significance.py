"""What the trees that test for significance share."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats, Ints
from glassmine.base.notices import note
from glassmine.base.words import rounded

Level = Annotated[float, Meta(gt=0, le=1)]
SizesFirst = Annotated[
    bool,
    Meta(description="Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch."),
]

TIE = 1e-9  # relative
HEAVY = 1.1  # a mean weight


def note_counts(mean_weight: float) -> None:
    """Heavy weights are either counts or a survey's, and only the user knows which."""
    if mean_weight >= HEAVY:
        note(
            f"The tests take each weight as a number of cases, {rounded(mean_weight)} a row on average. If they "
            "are a survey's weights, divide them by that, or splits will look more significant than they are."
        )


def most_significant(log_p: Floats) -> Ints:
    """For each node, the first input of least ``log_p[node, input]``; -1 if all are infinite."""
    least = log_p.min(axis=1, keepdims=True)
    return np.where(least[:, 0] < np.inf, (log_p <= least + TIE * (1 + np.abs(least))).argmax(axis=1), -1)
