"""Making the cuts of a grown tree soft. The tree's nodes and leaves stay as they are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Floats, Ints
from glassmine.base.notices import note, silenced
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.data.folds import stratified_folds
from glassmine.forms.form import Prediction
from glassmine.forms.tree import Tree
from glassmine.forms.tree_softness import NEAR, Softness
from glassmine.learners.coding import moments

SoftCuts = Annotated[
    Annotated[float, Meta(ge=0, le=10)] | Literal["cv"],
    Meta(
        description="Width of each numeric cut, in its input's standard deviations at the node. "
        "0: hard cuts; 'cv': chosen by cross-validation."
    ),
]

WIDTHS, FOLDS = (0.0, 0.05, 0.1, 0.2, 0.4, 0.8), 5  # that "cv" tries
MOST_TESTED = 2000  # rows of a fold; each reaches every leaf


def agreement(one: Prediction, other: Prediction, data: TrainingSet) -> float:
    """The share of weight on which two predictions are the same class, or numbers within ``NEAR``."""
    slack = NEAR * moments(data.target.cells, data.weights).sd if data.schema.regression else 0
    return float(np.average(np.abs(one.values - other.values) <= slack, weights=data.weights))


def with_softness(tree: Tree, data: TrainingSet, softness: Softness) -> Tree:
    """``tree`` with these soft cuts, and with their fidelity as measured on ``data``."""
    if np.isnan(softness.mid).all():
        return tree
    fidelity = agreement(replace(tree, softness=softness).predict(data), tree.predict(data), data)
    return replace(tree, softness=replace(softness, fidelity=fidelity))


@dataclass(frozen=True)
class Softened:
    """The fit of a method that grows one tree, made to obey its setting ``softness: SoftCuts``."""

    grow: Callable[[TrainingSet, Any], Tree]

    def __call__(self, data: TrainingSet, settings: Any) -> Tree:
        tree = self.grow(data, settings)
        if not settings.softness:
            return tree
        mid, sd = _sigmoids(tree, data)
        if np.isnan(mid).all():
            note("`softness` changes nothing, as the tree cuts no number.")
            return tree
        width = self._best_width(data, settings) if settings.softness == "cv" else settings.softness
        return with_softness(tree, data, Softness("sigmoid", mid, width * sd, width * sd)) if width else tree

    def _best_width(self, data: TrainingSet, settings: Any) -> float:
        """The narrowest of least squared error, in the number or the probabilities, on held-out rows."""
        rng, errors = np.random.default_rng(settings.random_state), np.zeros(len(WIDTHS))
        fold = stratified_folds(data, FOLDS, rng)
        for number in np.unique(fold):
            rest = data.take(np.flatnonzero(fold != number))
            held = data.take(rng.permutation(np.flatnonzero(fold == number))[:MOST_TESTED])
            with silenced():
                tree = self.grow(rest, settings)
            mid, sd = _sigmoids(tree, rest)
            for i, width in enumerate(WIDTHS):
                softness = Softness("sigmoid", mid, width * sd, width * sd) if width else None
                errors[i] += _squared_error(replace(tree, softness=softness), held)
        best = WIDTHS[int(errors.argmin())]
        note(f"Cross-validation chose `softness` = {best:g}.")
        return best


def _squared_error(tree: Tree, data: TrainingSet) -> float:
    (values, probabilities), actual = tree.predict(data), data.cells(tree.schema.target)
    if probabilities is None:
        return float(data.row_weights() @ (values - actual) ** 2)
    hits = actual[:, None] == np.arange(probabilities.shape[1])
    return float(data.row_weights() @ ((probabilities - hits) ** 2).sum(axis=1))


def _sigmoids(tree: Tree, data: TrainingSet) -> tuple[Floats, Floats]:
    """By key: the middle of the gap that each numeric cut lies in, and its input's deviation in its node."""
    splits, weights = tree.splits, data.row_weights()
    mid, sd = np.full((2, len(splits.key)), np.nan)
    for node, rows, shares in rows_by_node(tree, data):
        field, keys = tree.field(splits.first_test[node]), splits.keys(splits.first_test[node])
        if field.categorical:
            continue
        cells = data.cells(field)[rows]
        known, cuts = ~np.isnan(cells), slice(keys.start, keys.stop - 1)
        values = np.sort(cells[known])
        above = np.searchsorted(values, splits.key[cuts], "left" if tree.strict else "right")
        if len(above) and above[0] > 0 and above[-1] < len(values):
            mid[cuts] = midpoints(values[above - 1], values[above])
            sd[cuts] = moments(cells[known], (shares * weights[rows])[known]).sd
    return mid, sd


def rows_by_node(tree: Tree, data: TrainingSet) -> Iterator[tuple[int, Ints, Floats]]:
    """Each inner node with the rows that pass through it, and their shares. Children come first."""
    row, end, share = tree.reach(data)
    order, stop = np.argsort(end, kind="stable"), np.arange(1, len(tree.parent) + 1)
    first = np.searchsorted(end[order], np.arange(len(stop) + 1))
    for node in range(len(stop) - 1, -1, -1):
        stop[tree.parent[node]] = max(stop[tree.parent[node]], stop[node])
        if stop[node] > node + 1:  # a subtree is a run in preorder
            inside = order[first[node] : first[stop[node]]]
            rows, inverse = np.unique(row[inside], return_inverse=True)
            yield node, rows, np.bincount(inverse, share[inside]).astype(np.float64)
