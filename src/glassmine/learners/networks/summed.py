"""Training a network on all partitions: each gives its loss and gradient, and L-BFGS steps by their sums."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.data.dataset import TrainingSet
from glassmine.data.parts import drawn
from glassmine.forms.coding import Coding
from glassmine.learners.coding import mean_weight
from glassmine.learners.networks.training import Table, Trainer, coded_table

STARTED_ON = 500_000  # most rows on which one machine chooses the decay and trains the first weights
START_CELLS = 15_000_000  # and most cells
FEWEST_PASSES, MOST_PASSES = 10, 40
ROW_VISITS = 20_000_000  # what the passes aim at


def starting_rows(data: TrainingSet, seed: int) -> TrainingSet:
    size = min(STARTED_ON, START_CELLS // len(data.inputs), data.n_rows)
    return data.subset(drawn(data.n_rows, size, seed))


def refined(
    trainer: Trainer,
    point: Array,
    decay: float,
    coding: Coding,
    data: TrainingSet,
    target: Callable[[TrainingSet], Array],
) -> tuple[Array, int]:
    """The weights after training on every row from ``point`` on, and the passes that this took."""
    from scipy.optimize import minimize

    bare, unit = (
        replace(trainer, table=Table._make(cells[:0].copy() for cells in trainer.table)),
        mean_weight(data),
    )
    tables = data.parts.map(lambda part: coded_table(coding, part, target(part), unit)).kept()
    decays = trainer.decays(point, decay)

    def objective(weights: Floats) -> tuple[float, Floats]:
        single = weights.astype(np.float32)
        loss, gradient = tables.total(lambda table: replace(bare, table=table).gradient(single.copy()))
        return (loss + float(decays @ weights**2)) / data.n_rows, (
            gradient + 2 * decays * weights
        ) / data.n_rows

    passes = min(max(ROW_VISITS // data.n_rows, FEWEST_PASSES), MOST_PASSES)
    options = {"maxfun": passes, "ftol": 1e-6, "gtol": 0}
    result = minimize(objective, point.astype(np.float64), jac=True, method="L-BFGS-B", options=options)
    return result.x.astype(np.float32), result.nfev
