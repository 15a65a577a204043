"""What the perceptron, Adaline and Hebb's unit share: a unit for each class against the rest, as a linear model.

Their potentials are not log odds. One common factor, fitted by maximum likelihood, makes them so, and changes
no decision.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import TrainingSet
from glassmine.forms.linear import Estimator, Goodness, Linear
from glassmine.forms.scores import log_softmax
from glassmine.learners.linear.design import Part
from glassmine.learners.linear.regression import Regression, RegressionSettings, Solution

Epochs = Annotated[
    Annotated[int, Meta(ge=1, le=1_000_000)] | None,
    Meta(description="Most passes over the rows; otherwise 1,000, and fewer on a large table."),
]

ROW_VISITS, CELL_VISITS = 4_000_000, 800_000_000  # of all units together, when the epochs are not set
STRIDE = 20_000  # row visits in one call of a kernel
REUSED = 32  # so many orders are varied enough to be repeated, and shuffling takes longer than learning
CALIBRATION_ROWS = 10_000


class Units:
    """The coded rows, and the classes that get a unit: all of them, or of two only the positive one."""

    def __init__(self, data: TrainingSet, settings: RegressionSettings) -> None:
        self.regression = Regression(data, settings)
        data = self.regression.data
        self.design = self.regression.design(data.target.cells)
        self.data, self.rng = data, np.random.default_rng(settings.random_state)
        parts, classes = self.design.parts, data.schema.classes
        self.numbers = np.concatenate([part.block.numbers for part in parts])
        self.slots = np.concatenate([part.block.slots for part in parts])
        self.weights = data.row_weights() / data.row_weights().mean()
        self.positive = classes.index(data.positive) if data.positive in classes else len(classes) - 1
        self.classes = [self.positive] if len(classes) == 2 else list(range(len(classes)))

    def signs(self, level: int) -> Floats:
        return np.where(self.data.target.cells == level, 1.0, -1.0)

    def products(self) -> Floats:
        """Σ weight × sign × coded row: a row for each unit."""
        levels = np.array(self.classes)[:, None]
        return self.design.total(
            lambda part: part.totals(np.where(part.target == levels, part.weights, -part.weights))
        )

    def squared_lengths(self) -> Floats:
        return (self.numbers**2).sum(axis=1) + (self.slots >= 0).sum(axis=1)

    def epochs(self, asked: int | None) -> int:
        visits = min(ROW_VISITS, CELL_VISITS // (self.numbers.shape[1] + self.slots.shape[1]))
        return asked or min(max(visits // (self.data.n_rows * len(self.classes)), 10), 1000)

    def orders(self, epochs: int, rng: np.random.Generator) -> Iterator[tuple[int, Ints]]:
        """The rows' order in each epoch, several epochs at a time, with the number that came before."""
        rows, done = np.arange(self.data.n_rows), 0
        orders = rows[None][:0]
        while done < epochs:
            checkpoint()
            if len(orders) < REUSED:
                count = 1 + min(done, STRIDE // len(rows))
                orders = rng.permuted(np.tile(rows, (count, 1)), axis=1)
            yield done, orders[: epochs - done]
            done += len(orders)

    def form(self, estimator: Estimator, weights: Floats) -> Linear:
        """``weights`` has a row for each unit."""
        count = len(self.data.schema.classes)
        scores = np.zeros((count, self.design.width))
        scores[self.classes] = weights
        baseline = 1 - self.positive if count == 2 else int(np.argmax(self.data.class_weights()))
        scores -= scores[baseline]
        factor = self._factor(scores)

        def likelihood(part: Part) -> Floats:
            logs = log_softmax(part.scores(factor * scores).T)
            return logs[np.arange(len(logs)), part.target] @ part.weights

        totals = self.data.class_weights()
        null = float(totals @ np.log(totals / totals.sum()))
        goodness = Goodness(self.design.cases, float(self.design.total(likelihood)), null)
        self.regression.remarks.append(
            "The unit's weights are scaled by one factor, which changes no decision, so that they read as "
            "log odds. They have no intervals or p-values; for those, fit `logistic`."
        )
        solution = Solution(estimator, factor * np.delete(scores, baseline, 0), None, goodness)
        return self.regression.form(solution, baseline=baseline)

    def _factor(self, weights: Floats) -> float:
        """By bisection. Each row is taken to be wrong once in n + 2 times, which keeps the factor finite."""
        stride = -(-self.data.n_rows // CALIBRATION_ROWS)
        scores = np.concatenate([part.scores(weights).T[::stride] for part in self.design.parts])
        actual = np.concatenate([part.target[::stride] for part in self.design.parts])
        shares = np.concatenate([part.weights[::stride] for part in self.design.parts])
        doubt, size = 1 / (len(actual) + 2), float(np.abs(scores).mean()) or 1.0
        wanted = (1 - 2 * doubt) * scores[np.arange(len(actual)), actual] + 2 * doubt * scores.mean(axis=1)
        low, high = -7.0, 7.0
        for _ in range(16):
            middle = (low + high) / 2
            expected = (np.exp(log_softmax(scores * np.exp(middle) / size)) * scores).sum(axis=1)
            low, high = (middle, high) if (wanted - expected) @ shares > 0 else (low, middle)
        return float(np.exp(low) / size)
