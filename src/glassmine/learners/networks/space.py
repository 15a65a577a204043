"""The space that prototypes lie in, for the radial basis network and the map."""

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Array
from glassmine.data.dataset import TrainingSet
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.prototypes import Prototypes, squared_distances
from glassmine.forms.scores import prediction
from glassmine.learners.coding import learn_coding
from glassmine.learners.targets import SHUFFLED_ROWS, Targets

FAR = 100  # standard deviations; further out, rounding would decide which prototype is nearest
MOST_CELLS = 20_000_000  # of the coded rows that are held at once


def learn_space(data: TrainingSet, max_levels: int) -> Coding:
    coding = learn_coding(data, max_levels)
    numbers = tuple(
        replace(
            n,
            low=max(n.low, min(n.centre - FAR * n.scale, n.fill)),
            high=min(n.high, max(n.centre + FAR * n.scale, n.fill)),
        )
        for n in coding.numbers
    )
    return Coding(numbers, coding.indicators)


def coded_rows(coding: Coding, data: TrainingSet, dtype: type = np.float64) -> Array:
    """All the coded rows, with the constant first."""
    return Coder(coding, data.schema, data).dense(dtype)


def with_reliance(form: Prototypes, targets: Targets, rng: np.random.Generator) -> Prototypes:
    sample = targets.sample(SHUFFLED_ROWS, rng)
    points = coded_rows(form.coding, sample.data)[:, 1:]
    distances, others = squared_distances(points, form.centres), rng.permutation(points)
    shuffled = (
        (index, prediction(form.onward(form.moved(distances, points, group, others)), form.schema))
        for index, group in form.coding.positions().items()
    )
    return replace(form, reliance=sample.reliance(prediction(form.onward(distances), form.schema), shuffled))
