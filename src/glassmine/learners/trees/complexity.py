"""Cost-complexity pruning (Breiman et al., 1984), with the table and the cross-validation of rpart."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.progress import progress
from glassmine.base.threads import SHARED_FROM, parallel_map, thread_count, threads
from glassmine.forms.tree_routing import Router
from glassmine.forms.tree_splits import SHARE, STOP
from glassmine.learners.trees import forest_kernels
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.growth import Splitter, grow
from glassmine.learners.trees.stock import Stock
from glassmine.learners.trees.summed import Plot

EQUAL = 1e-12  # of the root's risk: prices this close are one price
GROWN_TOGETHER = 1 << 18  # cases; small trees share a frontier, and so the interpreter's time
GROWN_IN_PAIRS = 1 << 19  # rows from which more than two trees at once would take too much memory


class Loss(NamedTuple):
    """What a mistake costs, by [actual, predicted] class. Regression has no matrix, and squares its errors."""

    matrix: Floats

    def leaves(self, totals: Floats) -> tuple[Floats, Floats]:
        """The training loss of each node as a leaf, and its prediction: a mean or the number of a class."""
        if len(self.matrix):
            return forest_kernels.leaf_losses(totals, self.matrix)
        return totals[:, 2].copy(), totals[:, 1].copy()

    def risk(self, totals: Floats) -> Floats:
        return self.leaves(totals)[0]


class Priced(NamedTuple):
    """Trees with the price per split, ``worth``, at which each node becomes a leaf."""

    forest: Forest
    samples: Ints  # for each tree, the fold that it did not see, or -1
    risk: Floats
    worth: Floats
    parent: Ints
    tree: Ints


class Sequence(NamedTuple):
    """The nested trees between the root alone and the tree at ``cp``: the first tree of ``priced``."""

    priced: Priced
    table: dict[str, Floats]

    def within_one_error(self) -> int:
        """The smallest tree whose cross-validated risk is within a standard error of the least."""
        risk, error = self.table["cv_risk"], self.table["cv_error"]
        best = int(np.argmax(risk <= risk.min() + EQUAL))
        return int(np.argmax(risk <= risk[best] + error[best] + EQUAL))

    def prune(self, line: int, keep_root: bool) -> None:
        """Cut the forest back to one line of the table."""
        forest, _, risk, worth, *_ = self.priced
        cut = worth <= (self.table["cp"][line] + EQUAL) * risk[0]
        cut[0] &= not keep_root
        forest.arity[cut] = 0


def grow_sequence(
    stock: Stock,
    n_folds: int,
    loss: Loss,
    cp: float,
    splitter: Callable[[Floats, Ints], Splitter],
) -> Sequence:
    """Grow a tree on the stock and, if it has folds, another without each fold, to price the first.

    ``splitter(floor, samples)`` serves trees whose nodes need more risk than ``floor[tree]`` to be split.
    """

    def weigh(plot: Plot) -> tuple[Floats, float, int]:
        held = np.bincount(plot.fold, plot.weight[: len(plot.fold)], n_folds).astype(np.float64)
        return held, plot.weight.sum(), len(plot.rows)

    held, weight, n_rows = stock.plots.total(weigh)
    samples = np.append(-1, np.flatnonzero((held > 0) & (held < held.sum())))
    share = np.append(1 - held / weight, 1.0)  # of the weight in each sample; -1 reads the last
    root_risk = float(loss.risk(stock.totals())[0])

    def priced(group: Ints) -> Priced:
        floor = cp * root_risk * share[group]
        forest = grow(stock.roots(group), splitter(floor + EQUAL * root_risk, group))
        risk = loss.risk(forest.totals)
        prices = forest_kernels.complexities(forest.first_child, forest.arity, risk, floor, EQUAL * root_risk)
        advance(len(group))
        return Priced(forest, group, risk, *prices)

    cases = len(samples) * n_rows
    workers = thread_count() if cases > SHARED_FROM and stock.in_memory else 1
    # Over partitions, all trees share each pass through the rows.
    n_groups = workers * math.ceil(cases / GROWN_TOGETHER / workers) if stock.in_memory else 1
    groups = np.array_split(samples, min(len(samples), n_groups))
    with progress("Growing trees", len(samples)) as advance:
        grown = parallel_map(priced, groups, at_once=2 if n_rows >= GROWN_IN_PAIRS else None)
    table = _table(grown[0], cp)
    if n_folds:
        # Each line is tested in the middle of its range of prices, and the first at the root.
        prices = np.append(np.inf, np.sqrt(table["cp"][1:] * table["cp"][:-1])) * (root_risk or 1)
        with threads(1 if workers == 1 else None):
            changes = parallel_map(
                lambda trees: stock.plots.total(partial(_held_out, loss, prices, share, trees)), grown
            )
        total, squares = np.concatenate(changes).sum(axis=0).cumsum(axis=0)[:-1].T
        table["cv_risk"] = total / (root_risk or 1)
        table["cv_error"] = np.sqrt(np.maximum(squares - total**2 / n_rows, 0)) / (root_risk or 1)
    return Sequence(grown[0], table)


def _table(priced: Priced, cp: float) -> dict[str, Floats]:
    """For each distinct price, falling, and then for ``cp``: the tree of the splits that are worth more."""
    forest, _, risk, worth, parent, _ = priced
    nodes, unit = forest.preorder()[0], risk[0] or 1.0
    nodes = nodes[worth[nodes] > 0]
    nodes = nodes[np.argsort(-worth[nodes], kind="stable")]
    price, of_children = worth[nodes] / unit, np.bincount(parent + 1, risk, len(risk) + 1)[1:]
    saved = np.append(0, np.cumsum(risk[nodes] - of_children[nodes]))
    lines = np.append(np.flatnonzero(np.diff(price, prepend=np.inf) < -EQUAL), len(nodes))
    return {
        "cp": np.append(price, cp)[lines],
        "splits": np.append(0.0, np.cumsum(forest.arity[nodes] - 1))[lines],
        "risk": 1 - saved[lines] / unit,
    }


def _held_out(loss: Loss, prices: Floats, share: Floats, trees: Priced, plot: Plot) -> Floats:
    """For each tree, how the sums of held-out losses and of their squares change from each price to the next."""
    forest, changes = trees.forest, np.zeros((len(trees.samples), len(prices) + 1, 2))
    (inputs, rows, weight, fold), root = plot, np.full(len(share), -1)
    root[trees.samples] = np.arange(len(trees.samples))
    tested = np.flatnonzero(root[fold] >= 0)
    nodes = np.arange(len(forest.arity))
    splits = forest.splits.take(np.where(trees.worth > 0, forest.split, -1))
    splits.missing[splits.missing == SHARE] = STOP  # so that a held-out row has one path
    router = Router.of(trees.parent, splits, np.ones(len(nodes)), inputs.nominal)
    ends = router.reach(inputs.cells_of(rows[tested]), np.arange(len(tested)), root[fold[tested]]).node
    worth = trees.worth / share[trees.samples[trees.tree]]
    split_from = np.searchsorted(-prices, -worth, side="right")
    actual = (inputs.label if inputs.n_classes else inputs.value)[rows[tested]].astype(np.float64)
    outcome = loss.leaves(forest.totals)[1]
    forest_kernels.held_out_losses(
        trees.parent,
        split_from,
        outcome,
        loss.matrix,
        root[fold[tested]],
        ends,
        actual,
        weight[tested],
        changes,
    )
    return changes
