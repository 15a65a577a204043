"""Pruning a network's inputs by the adaptive group lasso (Yuan and Lin, 2006; Zou, 2006).

The penalty is sparsity × Σ √(‖W‖² + 1e-6), where W is all the weights that leave one input's columns. Each
round replaces every root by the parabola that touches it from above, which is a weight decay of
sparsity / 2‖W‖ on that input, and trains on. That leaves useless inputs small but seldom 0, so in a second
stage an input's penalty is multiplied by the root of how many times weaker it is than the strongest.
"""

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.base.notices import note
from glassmine.forms.coding import Coding
from glassmine.learners.networks.training import Trainer

ROUNDS = 10  # of each stage
ITERATIONS = 50  # of L-BFGS in a round
ROW_VISITS = 100_000  # of descent in a round
TOLERANCE = 1e-5
SMOOTH = 1e-3
GONE = 0.02  # an input whose weights have a smaller norm is dropped


def pruned(
    coding: Coding, trainer: Trainer, point: Array, decay: float, sparsity: float, rng: np.random.Generator
) -> Coding:
    """The columns of the inputs that outlast the penalty. The strongest always does."""
    groups, rows = list(coding.positions().values()), np.arange(len(trainer.table.target))
    steps = ITERATIONS if trainer.solver == "lbfgs" else -(-ROW_VISITS // len(rows))

    def norms(weights: Array) -> Floats:
        return np.array([np.linalg.norm(trainer.layers(weights)[0][group]) for group in groups])

    left = np.ones(len(groups))
    for _stage in range(2):
        penalties = sparsity * np.sqrt((left.max() + SMOOTH) / (left + SMOOTH))
        for _ in range(ROUNDS):
            decays = trainer.decays(point, decay)
            for group, extra in zip(groups, penalties / (2 * np.hypot(norms(point), SMOOTH)), strict=True):
                trainer.layers(decays)[0][group] += extra
            point = trainer.resume(point, rows, decays, steps, TOLERANCE, rng).point
        left = norms(point)
    kept = np.flatnonzero(left >= min(GONE, left.max()))
    if len(kept) == len(groups):
        note(f"No input is pruned at a `sparsity` of {sparsity:g}. Raise it to prune some.")
    return coding.only(np.concatenate([groups[at] for at in kept]))
