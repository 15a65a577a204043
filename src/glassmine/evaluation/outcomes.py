"""Predictions beside the truth: what every score, curve and test is computed from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Schema
from glassmine.forms.form import Prediction


@dataclass(frozen=True, eq=False)
class Outcomes:
    """``actual`` and ``predicted`` are positions in the schema's classes, or numbers."""

    schema: Schema
    actual: Array
    predicted: Array
    probabilities: Floats  # rows by classes; no columns for a number
    weights: Floats

    @classmethod
    def of(cls, schema: Schema, data: Dataset, prediction: Prediction, classes: Sequence[str]) -> Outcomes:
        """Line a prediction up with ``schema``. It came from a model that knew only ``classes``."""
        probabilities = np.zeros((data.n_rows, len(schema.classes)))
        predicted = prediction.values
        if prediction.probabilities is not None:
            position = {level: i for i, level in enumerate(schema.classes)}
            places = np.array([position[level] for level in classes])
            probabilities[:, places] = prediction.probabilities
            predicted = places[predicted]
        return cls(schema, data.cells(schema.target), predicted, probabilities, data.row_weights())

    @classmethod
    def pooled(cls, parts: Sequence[Outcomes]) -> Outcomes:
        arrays = zip(*((p.actual, p.predicted, p.probabilities, p.weights) for p in parts), strict=True)
        return cls(parts[0].schema, *(np.concatenate(pieces) for pieces in arrays))

    @property
    def positive(self) -> int:
        return self.schema.classes.index(str(self.schema.positive))

    def against_rest(self, position: int) -> tuple[Flags, Floats]:
        """Which rows are of one class, and each row's probability of it."""
        return self.actual == position, self.probabilities[:, position]
