"""Pruning a network's inputs by the group lasso (Yuan and Lin, 2006): sparsity × Σ √(‖W‖² + 1e-6) over inputs.

W is all the weights that leave one input's columns. Each round replaces every root by the parabola that touches
it from above, which is a weight decay of sparsity / 2‖W‖ on that input, and trains on.
"""

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.forms.coding import Coding
from glassmine.learners.networks.training import Trainer

ROUNDS = 20
ITERATIONS = 50  # of L-BFGS in a round
ROW_VISITS = 100_000  # of descent in a round
TOLERANCE = 1e-5
GONE = 0.02  # an input whose weights have a smaller norm is dropped


def pruned(
    coding: Coding, trainer: Trainer, point: Array, decay: float, sparsity: float, rng: np.random.Generator
) -> Coding:
    """The columns of the inputs that outlast the penalty. The strongest always does."""
    groups, rows = list(coding.positions().values()), np.arange(len(trainer.table.target))
    steps = ITERATIONS if trainer.solver == "lbfgs" else -(-ROW_VISITS // len(rows))

    def norms(weights: Array) -> Floats:
        return np.array([np.linalg.norm(trainer.layers(weights)[0][group]) for group in groups])

    for _ in range(ROUNDS):
        decays = trainer.decays(point, decay)
        for group, norm in zip(groups, norms(point), strict=True):
            trainer.layers(decays)[0][group] += sparsity / (2 * np.hypot(norm, 1e-3))
        point = trainer.resume(point, rows, decays, steps, TOLERANCE, rng).point
    left = norms(point)
    kept = np.flatnonzero(left >= min(GONE, left.max()))
    return coding.only(np.concatenate([groups[at] for at in kept]))
