"""Dealing rows into folds, for validation outside a learner and for tuning inside one."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from glassmine.base.arrays import Ints
from glassmine.data.dataset import TrainingSet
from glassmine.data.parts import Parts, scrambled

MOST_SHUFFLED = 100_000  # rows; more are dealt in a way that each partition can follow by itself


def stratified_folds(data: TrainingSet, folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold, from 0. Every fold gets its share of each class, or of each range of a number."""
    if data.n_rows > MOST_SHUFFLED:
        return _in_turn(data, _strata(data) * 0, folds, int(rng.integers(2**62)))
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


def dealt(data: TrainingSet, folds: int, rng: np.random.Generator) -> Parts[Ints]:
    """``stratified_folds`` for each part of a table, wherever it lies."""
    if data.n_rows <= MOST_SHUFFLED or data.in_memory:
        targets = replace(data.with_inputs(()), identifiers=(), excluded=()).sample(data.n_rows)
        return data.parts.beside(np.split(stratified_folds(targets, folds, rng), data.starts[1:])).map(
            itemgetter(1)
        )
    counts, seed = np.array(data.parts.each(_strata)), int(rng.integers(2**62))
    earlier = list(np.cumsum(counts, axis=0) - counts)
    return data.parts.beside(earlier).map(lambda pair: _in_turn(*pair, folds, seed))


def _strata(data: TrainingSet) -> Ints:
    """The rows of each class. A number has one stratum."""
    if data.schema.regression:
        return np.array([data.n_rows])
    return np.bincount(data.target.cells, minlength=len(data.schema.classes))


def _in_turn(data: TrainingSet, earlier: Ints, folds: int, seed: int) -> Ints:
    """A stratum's rows go to the folds in turn, each round from a random start. ``earlier`` rows came before."""
    stratum = (
        np.zeros(data.n_rows, np.int16) if data.schema.regression else data.target.cells.astype(np.int16)
    )
    counts, rank = _strata(data), np.empty(data.n_rows, np.int64)
    rank[np.argsort(stratum, kind="stable")] = np.arange(data.n_rows)
    rank += (earlier - np.cumsum(counts) + counts)[stratum]
    start = scrambled(rank // folds * len(counts) + stratum, seed) % np.uint64(folds)
    return (rank + start.astype(np.int64)) % folds
