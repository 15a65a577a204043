"""Choosing the weight decay by validation inside the training rows."""

import math

import numpy as np

from glassmine.base.arrays import Ints
from glassmine.base.progress import progress
from glassmine.base.threads import parallel_map
from glassmine.forms.network import Trial
from glassmine.learners.networks.training import Trainer, weight_count

DECAYS = (100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
FIRST = DECAYS.index(3)
FOLDS = 5
ENOUGH_HELD_OUT = 2000  # rows; a large table needs fewer than all of its folds
WORK = 1e8  # weights times rows, over all folds; a large network gets fewer
MOST_TRAINING = 100_000  # rows; the best decay of a summed loss hardly moves with their number
TOLERANCE = 3e-3  # trials stop sooner than the final fit
LEVEL = 0.01  # of the null model's loss: what counts as no better or worse than it


def try_decays(trainer: Trainer, fold: Ints, steps: int, null: float, seed: int) -> tuple[Trial, ...]:
    """Walk up and down the decays from the middle, for as long as the held-out loss allows.

    The walk down crosses level ground, because decays that are all too heavy give the same empty network.
    """
    count = math.ceil(min(ENOUGH_HELD_OUT * FOLDS, WORK / weight_count(trainer.sizes)) / len(fold))
    rng = np.random.default_rng(seed)
    splits = [
        (rng.permutation(np.flatnonzero(fold != k))[:MOST_TRAINING], np.flatnonzero(fold == k))
        for k in np.unique(fold)[:count]
    ]
    held_out = sum(float(trainer.table.weights[test].sum()) for _, test in splits)
    losses: dict[int, float] = {}

    with progress("Choosing the weight decay", None) as advance:

        def one(task: tuple[int, int]) -> float:
            at, k = task
            run = trainer.train(splits[k][0], DECAYS[at], steps, TOLERANCE, seed + k)
            advance(1)
            return trainer.loss(run.point, splits[k][1])

        def measure(*positions: int) -> None:
            sums = parallel_map(one, [(at, k) for at in positions for k in range(len(splits))])
            losses.update(
                zip(positions, np.reshape(sums, (len(positions), -1)).sum(1) / held_out, strict=True)
            )

        top, bottom = FIRST, FIRST + 1
        measure(top, bottom)
        while top > 0 and (_stands_out(losses, top, null) or min(losses.values()) > (1 + LEVEL) * null):
            top -= 1
            measure(top)
        while bottom + 1 < len(DECAYS) and _worth_going_on(losses, bottom, null):
            bottom += 1
            measure(bottom)
    return tuple(Trial(float(DECAYS[at]), float(losses[at])) for at in sorted(losses))


def _tied_with(loss: float, null: float) -> float:
    """The largest loss that is as good as this one."""
    return 1.005 * loss + 0.001 * null


def _stands_out(losses: dict[int, float], at: int, null: float) -> bool:
    return all(loss > _tied_with(losses[at], null) for other, loss in losses.items() if other != at)


def _worth_going_on(losses: dict[int, float], bottom: int, null: float) -> bool:
    least = min(losses.values())
    if least > (1 - LEVEL) * null:  # nothing has been learnt yet
        return losses[bottom] < least + LEVEL * null
    return losses[bottom] > _tied_with(0, null) and _stands_out(losses, bottom, null)


def best_decay(trials: tuple[Trial, ...], null: float) -> float:
    """The largest decay that is as good as the best."""
    bar = _tied_with(min(trial.loss for trial in trials), null)
    return max(trial.decay for trial in trials if trial.loss <= bar)
