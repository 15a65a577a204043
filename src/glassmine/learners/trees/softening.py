"""Making the cuts of a grown tree soft. The tree's nodes and leaves stay as they are."""

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Floats
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.form import Prediction
from glassmine.forms.tree import Tree
from glassmine.forms.tree_softness import Softness
from glassmine.learners.coding import moments


def agreement(one: Prediction, other: Prediction, data: TrainingSet) -> float:
    """The share of weight on which two predictions are the same."""
    return float(np.average(np.isclose(one.values, other.values, atol=0), weights=data.weights))


def with_softness(tree: Tree, data: TrainingSet, softness: Softness) -> Tree:
    """``tree`` with these soft cuts, and with their fidelity as measured on ``data``."""
    if np.isnan(softness.mid).all():
        return tree
    fidelity = agreement(replace(tree, softness=softness).predict(data), tree.predict(data), data)
    return replace(tree, softness=replace(softness, fidelity=fidelity))


def sigmoids(tree: Tree, data: TrainingSet) -> tuple[Floats, Floats]:
    """By key: the middle of the gap that each numeric cut lies in, and its input's deviation in its node."""
    splits, (row, end, share) = tree.splits, tree.reach(data)
    mid, sd = np.full((2, len(splits.key)), np.nan)
    order, size = np.argsort(end, kind="stable"), np.ones(len(tree.parent), np.int64)
    row, end, weight = row[order], end[order], (share * data.row_weights()[row])[order]
    for node in range(len(size) - 1, 0, -1):
        size[tree.parent[node]] += size[node]
    for node in np.flatnonzero(splits.n_tests).tolist():
        field, keys = tree.field(splits.first_test[node]), splits.keys(splits.first_test[node])
        if field.categorical:
            continue
        inside = slice(*np.searchsorted(end, [node, node + size[node]]))  # a subtree is a run in preorder
        cells = data.cells(field)[row[inside]]
        known, cuts = ~np.isnan(cells), slice(keys.start, keys.stop - 1)
        values = np.sort(cells[known])
        above = np.searchsorted(values, splits.key[cuts], "left" if tree.strict else "right")
        if len(above) and above[0] > 0 and above[-1] < len(values):
            mid[cuts] = midpoints(values[above - 1], values[above])
            sd[cuts] = moments(cells[known], weight[inside][known]).sd
    return mid, sd


def by_sigmoids(mid: Floats, sd: Floats, softness: float) -> Softness:
    """Sigmoids ``softness`` deviations wide. At 0 no cut is soft."""
    return Softness("sigmoid", mid if softness else np.full_like(mid, np.nan), softness * sd, softness * sd)
