"""C5.0's soft thresholds: a cut is blurred over the values that its other branch would classify about as well."""

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.data.bins import midpoints
from glassmine.forms.form import decide
from glassmine.forms.tree import Tree
from glassmine.forms.tree_routing import Router
from glassmine.forms.tree_softness import Softness
from glassmine.learners.trees.grower import Grower
from glassmine.learners.trees.softening import rows_by_node

FIRST_STRETCH = 256  # rows beside a cut that are tried at once; most ramps end within them
TIE = 1e-9


def ramps(tree: Tree, grower: Grower) -> Softness:
    """A ramp for each numeric cut of a hard tree."""
    data, splits, n_nodes = grower.data, tree.splits, len(tree.parent)
    cells, label = grower.inputs.cells_of(np.arange(data.n_rows)), data.target.cells
    router = Router.of(tree.parent, splits, tree.counts.sum(axis=1), grower.inputs.nominal)

    def wrong(rows: Ints, start: int) -> Array:
        found = router.reach(cells, rows, np.full(len(rows), start))
        firsts = np.flatnonzero(np.diff(found.row, prepend=-1))
        blends = np.add.reduceat(tree.values[found.node] * found.share[:, None], firsts)
        return decide(blends, data.schema) != label[rows]

    def bound(rows: Ints, values: Floats, weight: Floats, own: int, other: int, allowed: float) -> float:
        """Of rows listed outward from a cut, the first value at which the ``other`` branch does too badly."""
        ends, n = np.append(values[1:] != values[:-1], True), FIRST_STRETCH
        while True:
            here, there = ((weight[:n] * wrong(rows[:n], start)).cumsum() for start in (own, other))
            stops = ends[:n] & ((there > 2 * here + 1 + TIE) | (there - here > allowed + TIE))
            if stops.any() or n >= len(rows):
                return float(values[stops.argmax() if stops.any() else -1])
            n *= 4

    counts = tree.counts / grower.unit
    errors = counts.sum(axis=1) - counts[np.arange(n_nodes), decide(tree.values, data.schema)]
    errors *= splits.n_tests == 0
    for node in range(n_nodes - 1, 0, -1):
        errors[tree.parent[node]] += errors[node]

    mid, below, above = np.full((3, len(splits.key)), np.nan)
    for node, rows, shares in rows_by_node(tree, data):
        checkpoint()
        test = splits.first_test[node]
        if tree.field(test).categorical:
            continue
        values, key = cells[splits.column[test], rows], splits.first_key[test]
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        rows, values, weight = rows[order], values[order], (shares * grower.weight[rows])[order]
        at = int(np.searchsorted(values, splits.key[key], side="right"))
        if not 0 < at < len(rows):
            continue
        allowed = np.sqrt(max(errors[node] * (1 - errors[node] / weight.sum()), 0))
        left, right = router.children[router.first_child[node] :][:2].tolist()
        down, up = slice(at - 1, None, -1), slice(at, None)
        mid[key] = midpoints(values[at - 1 : at], values[at : at + 1])[0]
        below[key] = mid[key] - bound(rows[down].copy(), values[down], weight[down], left, right, allowed)
        above[key] = bound(rows[up], values[up], weight[up], right, left, allowed) - mid[key]
    return Softness("ramp", mid, below, above)
