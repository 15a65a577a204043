"""A self-organising map as a classifier: the map is trained without the classes, then its units are labelled.

A unit's probabilities come from its own rows, with the weight of a few rows lent by its surroundings.
"""

import numpy as np

from glassmine.data.dataset import TrainingSet
from glassmine.forms.prototypes import Prototypes
from glassmine.learners.method import Method
from glassmine.learners.networks.kohonen import MapSettings, neighbourhood, train_map
from glassmine.learners.networks.space import with_reliance
from glassmine.learners.targets import Targets

LENT = 2.0  # rows
PRIOR = 0.1  # the rows' worth of the whole table's mix among those that surround a unit


def fit(data: TrainingSet, settings: MapSettings) -> Prototypes:
    rng, targets = np.random.default_rng(settings.random_state), Targets.of(data)
    coding, centres, chart, units = train_map(data, settings, rng)
    shape = (len(centres), len(data.schema.classes))
    counts = np.bincount(units * shape[1] + data.target.cells, targets.weights, shape[0] * shape[1]).reshape(
        shape
    )
    around = neighbourhood(chart.grid.gaps(), 1) @ counts + PRIOR * counts.sum(axis=0) / counts.sum()
    counts += LENT * around / around.sum(axis=1, keepdims=True)
    outputs = np.log(counts / counts.sum(axis=1, keepdims=True))
    return with_reliance(
        Prototypes(data.schema, coding, centres, None, outputs, np.zeros(0), chart), targets, rng
    )


METHOD = Method(
    name="som",
    title="self-organising map",
    summary="A Kohonen map whose units are labelled with the classes of their rows",
    settings=MapSettings,
    fit=fit,
)
