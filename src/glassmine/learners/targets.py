"""A target as columns of numbers, for the methods that fit it by least squares or measure squared error."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.form import Prediction
from glassmine.learners.coding import UNSCALED, Moments, moments

SHUFFLED_ROWS = 1000
NOISE = 1e-9  # a smaller rise in a row's squared error is no reliance


@dataclass(frozen=True)
class Targets:
    """Training rows with ``values``: an indicator for each class, or the number standardised by ``scale``.

    The ``weights`` average 1.
    """

    data: TrainingSet
    scale: Moments
    weights: Floats

    @classmethod
    def of(cls, data: TrainingSet) -> Targets:
        mean, sd = moments(data.target.cells, data.weights) if data.schema.regression else UNSCALED
        weights = data.row_weights()
        return cls(data, Moments(mean, sd or 1.0), weights / weights.mean())

    @property
    def values(self) -> Floats:
        cells = self.data.target.cells
        if self.data.schema.regression:
            return (cells / self.scale.sd - self.scale.mean / self.scale.sd)[:, None]
        return (cells[:, None] == np.arange(len(self.data.schema.classes))).astype(np.float64)

    def take(self, rows: Ints | slice) -> Targets:
        """These rows, under the schema of the whole table."""
        weights = self.weights[rows]
        return Targets(replace(self.data.subset(rows), weights=weights), self.scale, weights)

    def sample(self, most: int, rng: np.random.Generator) -> Targets:
        return self if self.data.n_rows <= most else self.take(spread_rows(self.data, most, rng))

    def restored(self, values: Floats) -> Floats:
        """Standardised values in the target's own units."""
        return values * self.scale.sd + self.scale.mean

    def reliance(self, plain: Prediction, shuffled: Iterable[tuple[int, Prediction]]) -> Floats:
        """The rise in squared error when each input's values are dealt to other rows (Breiman, 2001)."""
        values = self.values

        def error(prediction: Prediction) -> float:
            found = prediction.probabilities
            if found is None:
                found = (prediction.values / self.scale.sd - self.scale.mean / self.scale.sd)[:, None]
            return float(np.average(((found - values) ** 2).sum(axis=1), weights=self.weights))

        rises, least = np.zeros(len(self.data.inputs)), error(plain)
        for index, prediction in shuffled:
            rises[index] = error(prediction) - least
        return np.where(rises > NOISE, rises, 0.0)


def spread_rows(data: TrainingSet, most: int, rng: np.random.Generator) -> Ints:
    """About ``most`` rising rows, evenly along the sorted target. A class too rare for its share keeps one."""
    shuffled = rng.permutation(data.n_rows)
    ordered = shuffled[np.argsort(data.target.cells[shuffled], kind="stable")]
    places = np.linspace(0, len(ordered) - 1, most).astype(np.int64)
    if not data.schema.regression:
        places = np.union1d(places, np.flatnonzero(np.diff(data.target.cells[ordered])))
    return np.sort(ordered[places])
