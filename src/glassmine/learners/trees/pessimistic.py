"""Quinlan's pruning by pessimistic estimates of error, with subtree raising, and C5.0's global pass."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.threads import SHARED_FROM, parallel_map
from glassmine.forms.tree_splits import SplitArrays
from glassmine.learners.trees import forest_kernels
from glassmine.learners.trees import pessimistic_kernels as kernels
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.gain_ratio_kernels import weigh
from glassmine.learners.trees.growth import Choice, Splitter, grow
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.ledger import Book, Ledger

# Quinlan's programs interpolate the normal deviate of a confidence level in this table.
LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
PARTS = 4  # a subtree that is handed over has at most this part of the rows
MOST_HANDED = 100
APART = 8  # between the scratch places of two trips, so that they share no line of the cache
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
        whole, heaviest = weigh(totals, self.class_weight)
        return whole - heaviest


class Verdicts(NamedTuple):
    """What pruning knows of each node, and keeps while it waits for subtrees to be grown again."""

    state: Ints
    may_regrow: Flags
    estimate: Floats  # of the errors of its subtree


class Trip(NamedTuple):
    """A descent of the subtree ``top`` with its rows. Each is in ``rows`` once, beside its present weight."""

    top: int
    spare: int  # a place in the ``Walk`` that is no node's, for scratch
    rows: Array
    weight: Floats
    way: Array  # this and the rest are scratch, by position
    old_rows: Array
    old_weight: Floats


class Walk(NamedTuple):
    """Where trips stand, by node. Those through different subtrees may go on at once.

    A node on a trip's path has its rows ``low:high``: first those of its finished branches, then those that it
    shares among all branches, then those of the branches to come.
    """

    parent: Ints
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
    counts: Floats  # [node, class]

    @staticmethod
    def blank(n_classes: int) -> Walk:
        kinds = [*[np.int64] * 10, np.float64, np.bool_, np.bool_, np.float64]
        arrays: list[Array] = [*(np.zeros(0, kind) for kind in kinds), np.zeros((0, n_classes))]
        return Walk(*arrays)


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
    trip: Trip
    book: Book  # empty in memory


class Subtree(NamedTuple):
    """A node with its cases."""

    top: int
    rows: Array  # uint32
    weight: Floats


class Orders(NamedTuple):
    """Room for a kernel to list subtrees in: ``used[0]`` of them, each with its cases from ``first`` on."""

    used: Ints
    node: Ints
    first: Ints
    row: Array
    weight: Floats

    @staticmethod
    def blank(nodes: int, cases: int) -> Orders:
        used, node, first = np.zeros(1, np.int64), np.empty(nodes, np.int64), np.empty(nodes + 1, np.int64)
        first[0] = 0
        return Orders(used, node, first, np.empty(cases, np.uint32), np.empty(cases))

    def filled(self) -> tuple[Ints, Ints, Array, Floats]:
        """The nodes, the number of cases of each, and those cases' rows and weights."""
        first = self.first[: self.used[0] + 1]
        return self.node[: self.used[0]], np.diff(first), self.row[: first[-1]], self.weight[: first[-1]]

    def subtrees(self) -> list[Subtree]:
        """The largest first."""
        nodes, sizes, rows, weight = self.filled()
        parts = [slice(self.first[i], self.first[i + 1]) for i in range(len(nodes))]
        return [
            Subtree(int(nodes[i]), rows[parts[i]], weight[parts[i]]) for i in np.argsort(-sizes, stable=True)
        ]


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

    The trip through a large tree hands its lower subtrees to trips of their own, and waits for them. It does so
    with one thread too, so that rounding is the same with any number.
    """
    whole = Subtree(0, rows.astype(np.uint32), weight[rows])
    if ledger is None:
        forest.totals[0] = np.bincount(inputs.label[rows], whole.weight, inputs.n_classes)
    largest, parts = len(rows) // PARTS * (len(rows) >= SHARED_FROM), list[Subtree]()
    n_spare = APART * MOST_HANDED if largest else 1
    verdicts = Verdicts(np.array([kernels.NEW]), np.array([splitter is not None]), np.zeros(1))
    walk = Walk.blank(inputs.n_classes)

    def travel(job: tuple[int, Subtree]) -> tuple[Orders, Orders]:
        turn, (top, own, weights) = job
        scratch = np.empty_like(own), np.empty_like(own), np.empty_like(weights)
        trip = Trip(top, len(walk.parent) - 1 - APART * turn, own, weights, *scratch)
        book = Book.blank(0, inputs.n_classes) if ledger is None else ledger.book
        pruning = Pruning(
            inputs, *forest.links, forest.totals, forest.splits.arrays, estimator, verdicts, walk, trip, book
        )
        most = 0 if top else largest
        orders = Orders.blank(len(forest.arity), len(own)), Orders.blank(MOST_HANDED, most * 2 * PARTS)
        kernels.prune(pruning, keep_root, most, *orders)
        return orders

    while forest.arity[0] and verdicts.state[0] != kernels.SETTLED:
        if (size := len(forest.arity)) + n_spare > len(walk.parent):
            size += size // 4 + n_spare  # room for what is grown again
            verdicts, walk = Verdicts(*_extended(verdicts, size)), Walk(*_extended(walk, size))
        if ledger is not None:
            walk.asked.fill(-1)
        regrown, handed = zip(*parallel_map(travel, enumerate(parts or [whole])), strict=True)
        if ledger is not None:
            ledger.answer(forest, walk.asked[: len(forest.arity)])
        nodes, sizes, *cases = map(np.concatenate, zip(*(own.filled() for own in regrown), strict=True))
        if len(nodes) and splitter is not None:
            if ledger is not None:
                roots = ledger.roots(forest, walk.held[nodes], walk.depth[nodes])
            else:
                roots = Frontier.of(inputs, sizes, cases[0], cases[1], walk.depth[nodes])
            forest = _grown_again(forest, nodes, roots, splitter, estimator)
        parts = [
            part for part in parts or handed[0].subtrees() if verdicts.state[part.top] != kernels.SETTLED
        ]
    return forest


def _extended(arrays: tuple[Array, ...], size: int) -> list[Array]:
    longer = [np.zeros((size, *old.shape[1:]), old.dtype) for old in arrays]
    for new, old in zip(longer, arrays, strict=True):
        new[: len(old)] = old
    return longer


def _grown_again(
    forest: Forest, nodes: Ints, roots: Frontier, splitter: Splitter, estimator: Estimator
) -> Forest:
    """The forest with new subtrees under the tests of these nodes."""
    statistics = {name: cells[forest.split[nodes]] for name, cells in forest.statistics.items()}
    scions = grow(roots, splitter, Choice(forest.splits_of(nodes), forest.arity[nodes], statistics))
    collapse(scions, estimator, first=len(nodes))
    return forest.grafted(nodes, scions)


def prune_globally(forest: Forest, estimator: Estimator, n_rows: int, keep_root: bool) -> None:
    """Cut the least useful subtrees until training errors have risen by their own standard error."""
    nodes, parent = forest.preorder()
    totals, arity = forest.totals[nodes], forest.arity[nodes]
    forest_kernels.spend_errors(
        parent, arity, estimator.errors(totals), totals.sum(axis=1) > 0, n_rows, keep_root
    )
    forest.arity[nodes] = arity
