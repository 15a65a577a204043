"""Dealing rows into folds, for validation outside a learner and for tuning inside one."""

import numpy as np

from glassmine.base.arrays import Ints
from glassmine.data.dataset import TrainingSet


def stratified_folds(data: TrainingSet, folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold, from 0. Every fold gets its share of each class, or of each range of a number."""
    shuffled = rng.permutation(data.n_rows)
    ordered = shuffled[np.argsort(data.target.cells[shuffled], kind="stable")]
    if data.schema.regression:
        # Neighbouring values go to different folds, in a new order for each round of the deal.
        rounds = np.tile(np.arange(folds), (-(-data.n_rows // folds), 1))
        deal = rng.permuted(rounds, axis=1).ravel()[: data.n_rows]
    else:
        deal = np.arange(data.n_rows) % folds
    fold = np.empty(data.n_rows, dtype=np.int64)
    fold[ordered] = deal
    return fold
