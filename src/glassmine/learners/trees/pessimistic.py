"""Quinlan's pruning by pessimistic estimates of error, with subtree raising, and C5.0's global pass."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.forms.tree_splits import SplitArrays
from glassmine.learners.trees import forest_kernels
from glassmine.learners.trees import pessimistic_kernels as kernels
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.growth import Choice, Splitter, grow
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.ledger import Book, Ledger

# Quinlan's programs interpolate the normal deviate of a confidence level in this table.
LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
EMPTY = 1e-6  # a branch lighter than this has no rows


class Estimator(NamedTuple):
    """How the errors of a leaf on new data are estimated."""

    confidence: float
    deviate: float
    min_leaf: float  # lighter branches are pooled
    class_weight: Floats
    raising: bool
    c45: bool  # whether by the rules of C4.5, or those of C5.0

    @staticmethod
    def of_c45(confidence: float, raising: bool, class_weight: Floats) -> Estimator:
        deviate = max(-NormalDist().inv_cdf(confidence), 0.0)
        return Estimator(confidence, deviate, EMPTY, class_weight, raising, c45=True)

    @staticmethod
    def of_c50(confidence: float, min_leaf: float, class_weight: Floats) -> Estimator:
        deviate = float(np.interp(confidence, LEVELS, DEVIATES))
        return Estimator(confidence, deviate, min_leaf, class_weight, raising=True, c45=False)

    def errors(self, totals: Floats) -> Floats:
        """The training errors of each node as a leaf."""
        weighted = totals * self.class_weight
        return weighted.sum(axis=1) - weighted.max(axis=1)


class Verdicts(NamedTuple):
    """What pruning knows of each node, and keeps while it waits for subtrees to be grown again."""

    state: Ints
    may_regrow: Flags
    estimate: Floats  # of the errors of its subtree

    def extended(self, size: int) -> Verdicts:
        longer: list[Array] = [np.concatenate([old, np.zeros(size - len(old), old.dtype)]) for old in self]
        return Verdicts(*longer)


class Walk(NamedTuple):
    """A descent of the tree with the training rows. Each row is in ``rows`` once, with its present weight.

    A node on the path has the rows ``low:high``: first those of its finished branches, then those that it
    shares among all branches, then those of the branches to come.
    """

    rows: Array
    weight: Floats  # by row
    way: Ints  # scratch, by position
    spare: Array
    parent: Ints  # this and the rest are by node
    depth: Ints
    high: Ints
    low: Ints
    at: Ints  # where the shared rows are now
    shared: Ints
    branch: Ints  # the next to visit
    size: Ints  # the rows that are a child's alone
    held: Ints  # over partitions there are no rows: a node has a set of the ledger
    asked: Ints  # the set that it waits to have divided, or -1
    share: Floats
    heavy: Flags
    in_order: Flags  # whether its rows still lie by branch, as where none was shared on the way
    pooled: Floats  # the estimate for a node's light branches
    counts: Floats  # [node, class], with one more line for scratch


class Pruning(NamedTuple):
    """All that the kernel works on. The four arrays are those of the ``Forest``."""

    inputs: Inputs
    first_child: Ints
    arity: Ints
    split: Ints
    totals: Floats
    splits: SplitArrays
    estimator: Estimator
    verdicts: Verdicts
    walk: Walk
    book: Book  # empty in memory


class Orders(NamedTuple):
    """The nodes that are to be grown again, with their cases."""

    node: Ints
    size: Ints
    row: Array
    weight: Floats


def collapse(forest: Forest, estimator: Estimator, first: int = 0) -> None:
    """Make a leaf of every subtree, from the node ``first`` on, that saves next to no training errors."""
    errors = estimator.errors(forest.totals)
    bar = errors - 1e-3 if estimator.c45 else 0.999 * errors
    kernels.collapse(forest.first_child, forest.arity, errors, bar, first)


def prune(
    forest: Forest,
    inputs: Inputs,
    rows: Ints,
    weight: Floats,
    estimator: Estimator,
    splitter: Splitter | None,
    keep_root: bool,
    ledger: Ledger | None = None,
) -> Forest:
    """Prune bottom-up: a subtree gives way to a leaf, or to its heaviest branch, if that is estimated no worse.

    The tree is counted afresh on ``rows``; ``weight`` is by row. Given a ``splitter``, a light branch that
    is raised keeps only its test, and is grown again below it. The kernel goes as far as it can without those
    new subtrees; they are then grown all together, and it goes on. Over partitions, a ``ledger`` stands for
    the rows, and is waited for in the same way.
    """
    n_rows = len(rows)
    if ledger is None:
        forest.totals[0] = np.bincount(inputs.label[rows], weight[rows], inputs.n_classes)
    verdicts = Verdicts(np.array([kernels.NEW]), np.array([splitter is not None]), np.zeros(1))
    walk = None
    while forest.arity[0] and verdicts.state[0] != kernels.SETTLED:
        checkpoint()
        size = len(forest.arity)
        verdicts, walk = verdicts.extended(size), _walk(rows, weight, size, inputs.n_classes, walk)
        orders = Orders(
            np.empty(size, np.int64), np.empty(size, np.int64), np.empty(n_rows, np.uint32), np.empty(n_rows)
        )
        book = Book.blank(0, inputs.n_classes) if ledger is None else ledger.book
        pruning = Pruning(
            inputs, *forest.links, forest.totals, forest.splits.arrays, estimator, verdicts, walk, book
        )
        count = kernels.prune(pruning, keep_root, orders)
        if ledger is not None:
            ledger.answer(forest, walk.asked)
        if count and splitter is not None:
            nodes, sizes = orders.node[:count], orders.size[:count]
            cases = slice(sizes.sum())
            if ledger is not None:
                roots = ledger.roots(forest, walk.held[nodes], walk.depth[nodes])
            else:
                roots = Frontier.of(inputs, sizes, orders.row[cases], orders.weight[cases], walk.depth[nodes])
            statistics = {name: cells[forest.split[nodes]] for name, cells in forest.statistics.items()}
            scions = grow(roots, splitter, Choice(forest.splits_of(nodes), forest.arity[nodes], statistics))
            collapse(scions, estimator, first=count)
            forest = forest.grafted(nodes, scions)
    return forest


def _walk(rows: Ints, weight: Floats, size: int, n_classes: int, last: Walk | None) -> Walk:
    """It keeps what the ``last`` walk knew of how rows divide."""
    rows = rows.astype(np.uint32) if last is None else last.rows
    by_row: list[Array] = [rows, weight.copy(), np.empty(len(rows), np.int64), np.empty_like(rows)]
    by_node: list[Array] = [
        *np.zeros((9, size), np.int64),
        np.full(size, -1),
        np.zeros(size),
        *np.zeros((2, size), np.bool_),
        np.zeros(size),
    ]
    walk = Walk(*[*by_row, *by_node, np.zeros((size + 1, n_classes))])
    for name in () if last is None else ("size", "share", "heavy", "in_order", "pooled"):
        getattr(walk, name)[: len(getattr(last, name))] = getattr(last, name)
    return walk


def prune_globally(forest: Forest, estimator: Estimator, n_rows: int, keep_root: bool) -> None:
    """Cut the least useful subtrees until training errors have risen by their own standard error."""
    nodes, parent = forest.preorder()
    totals, arity = forest.totals[nodes], forest.arity[nodes]
    forest_kernels.spend_errors(
        parent, arity, estimator.errors(totals), totals.sum(axis=1) > 0, n_rows, keep_root
    )
    forest.arity[nodes] = arity
