"""The nodes that are waiting to be split, and all that a splitter may ask about them.

A *case* is a row with a weight. A row that is shared among branches becomes a case in each of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.threads import SHARED_FROM, parallel_map, thread_count
from glassmine.forms.tree_splits import UNDECIDED, Splits, offsets
from glassmine.learners.trees import frontier_kernels, search_kernels, surrogate_kernels
from glassmine.learners.trees.inputs import Inputs

MOST_CELLS = 1 << 22  # in the tables of one frontier
SPARE_CASES = 1 << 18  # that sharing of rows may add to a frontier
BINNED_PER_RANKED = 8  # inputs that take as long to search
NOT_COUNTED = np.empty((0, 0, 0, 3))
CRITERIA = {"gini": search_kernels.GINI, "entropy": search_kernels.ENTROPY, "twoing": search_kernels.TWOING}


class Cases(NamedTuple):
    """Node ``n`` holds the cases ``first[n]:end[n]`` of ``row`` and ``weight``.

    ``order`` has a block for each node, at ``first[n]`` times the number of ranked inputs. The block lists
    the node's cases once for each such input, sorted, as ``rank << 32 | position in the node``.
    """

    first: Ints
    end: Ints
    row: Array  # uint32
    weight: Floats
    order: Array  # uint64


class Search(NamedTuple):
    """How to score a binary split, and how small a side may be. Regression always scores by variance."""

    criterion: int  # one of CRITERIA
    class_weight: Floats  # multiplies the weights of each class, for the search alone
    min_leaf: float
    by_rows: bool  # whether `min_leaf` counts cases, rather than their weight
    leaf_share: Floats  # per input: a side also needs this share of the known weight, up to 25
    subsets: bool  # whether to divide the levels of nominal inputs in two, or to pass those inputs over


class Candidates(NamedTuple):
    """The best split of each node on each input. The arrays are indexed [node, input], but for ``ways``."""

    gain: Floats  # the fall in impurity times weight among the known cases (entropy in nats); 0 for none
    low: Floats  # the values on either side of a cut
    high: Floats
    left: Floats  # the weight below the cut
    known: Floats  # the weight with a value
    cuts: Floats  # how many cuts were admissible
    span: Floats  # the range of the values
    ways: Codes  # [node, slot]: the branch of each level and side; UNDECIDED for a level that is absent

    @staticmethod
    def blank(frontier: Frontier) -> tuple[Candidates, Floats]:
        """No candidates yet, and their numbers as one array for a kernel to fill, [field, node, input]."""
        numbers = np.zeros((7, len(frontier), len(frontier.inputs.nominal)))
        ways = np.full((len(frontier), frontier.inputs.first_slot[-1]), UNDECIDED, dtype=np.int32)
        return Candidates(*numbers, ways), numbers  # type: ignore[call-arg]


class Mimics(NamedTuple):
    """The search for up to ``most[node]`` surrogates. It overwrites the other inputs' ``Candidates``."""

    primary: Ints
    most: Ints
    sides: Floats  # [node, side]: the weight that the primary sends there
    agreeing: Floats  # [node, input]: the weight that its best split sends the same way
    low: Floats
    high: Floats
    ways: Codes


@dataclass(frozen=True, eq=False)
class Frontier:
    """Nodes of one tree or of several. ``tree`` is the number of each node's root.

    ``totals[node]`` is the weight of each class; in regression, the weight, mean and squared error.
    """

    inputs: Inputs
    cases: Cases
    totals: Floats
    depth: Ints
    tree: Ints

    @staticmethod
    def of(inputs: Inputs, sizes: Ints, row: Array, weight: Floats, depth: Ints | None = None) -> Frontier:
        """Roots that hold, in turn, ``sizes`` of the given cases."""
        bounds, width = offsets(sizes), len(inputs.ranked)
        order = np.empty(len(row) * width, np.uint64)
        cases = Cases(bounds[:-1], bounds[1:], row.astype(np.uint32), weight.astype(np.float64), order)

        def sort(low: int, high: int, _: bool) -> None:
            frontier_kernels.list_ranks(inputs.ranks, cases, low, high)
            for first, end in pairwise((bounds * width).tolist()):
                order[first:end].reshape(width, -1)[low:high].sort()

        if width:
            _by_inputs(sort, width, len(row))
        depth = np.zeros_like(sizes) if depth is None else depth
        return Frontier(inputs, cases, Frontier.totals_of(inputs, cases), depth, np.arange(len(sizes)))

    @staticmethod
    def totals_of(inputs: Inputs, cases: Cases) -> Floats:
        totals = np.zeros((len(cases.first), inputs.n_classes or 3))
        frontier_kernels.add_up(inputs.label, inputs.value, cases, totals)
        return totals

    def __len__(self) -> int:
        return len(self.depth)

    @property
    def sizes(self) -> Ints:
        """The number of cases in each node."""
        return self.cases.end - self.cases.first

    @property
    def in_memory(self) -> bool:
        return True

    @property
    def too_large(self) -> bool:
        """Whether to grow its two halves one after the other, so that memory stays bounded."""
        cells = len(self) * self.inputs.first_slot[-1] * self.totals.shape[1]
        return cells > MOST_CELLS or int(self.sizes.sum()) > len(self.inputs.bins) + SPARE_CASES

    def least_values(self) -> Callable[[Codes, Floats], Floats]:
        """From inputs and values of theirs, to the least value that each is counted together with."""
        return lambda column, values: values

    def take(self, nodes: Ints) -> Frontier:
        cases = Cases(self.cases.first[nodes], self.cases.end[nodes], *self.cases[2:])
        return Frontier(self.inputs, cases, self.totals[nodes], self.depth[nodes], self.tree[nodes])

    def tables(self, class_weight: Floats, start: int = 0) -> Floats:
        """The weight in each [node, bin, class], for the binned inputs from ``start`` on.

        Bins are numbered from ``inputs.first_bin[start]``. In regression the last axis holds the sums of
        w, wy and wy², with y measured from the node's mean. Tables add up over any partition of the rows.
        """
        inputs = self.inputs
        shape = (len(self), inputs.first_bin[-1] - inputs.first_bin[start], self.totals.shape[1])
        tables = np.zeros(shape)
        search_kernels.tabulate(inputs, self.cases, self.totals, class_weight, start, tables)
        return tables

    def search(self, search: Search) -> Candidates:
        """The best binary splits. Of equal cuts the lowest wins."""
        found, numbers = Candidates.blank(self)
        inputs = self.inputs
        work = partial(search_kernels.search, inputs, self.cases, self.totals, search, numbers, found.ways)
        self.by_inputs(work, len(inputs.binned) if search.subsets else inputs.n_ordered)
        return found

    def by_inputs(self, work: Callable[[int, int, bool], None], binned: int) -> None:
        """Call ``work`` with ranges of the ranked inputs, and with whether to do the ``binned`` ones too."""
        _by_inputs(work, len(self.inputs.ranked), int(self.sizes.sum()), binned / BINNED_PER_RANKED)

    def lacks_levels(self, found: Candidates, chosen: Ints) -> Flags:
        """Whether each node's candidate on the input ``chosen[node]`` leaves some level without a branch."""
        owner = np.repeat(np.arange(len(self.inputs.nominal)), np.diff(self.inputs.first_slot))
        return ((found.ways == UNDECIDED) & (owner == chosen[:, None])).sum(axis=1) > 0

    def splits(
        self,
        found: Candidates,
        chosen: Ints,
        missing: Codes,
        unlisted: Codes,
        agreement: Floats | None = None,
    ) -> Splits:
        """Splits that test the inputs ``chosen[node]`` in turn, as far as the first -1.

        A cut is left open: its two keys are the values on either side, until growth ends and settles it.
        """
        slots, nominal = self.inputs.first_slot, self.inputs.nominal
        tests = frontier_kernels.collect(slots, nominal, chosen, found.low, found.high, found.ways)
        return Splits(*tests, unlisted, missing, np.ones(len(tests[1])) if agreement is None else agreement)

    def route(self, splits: Splits, way: Codes | None = None) -> Codes:
        """The branch of each case, or else its node's ``missing``. Given ``way``, fill in what it left open."""
        way = np.full(len(self.cases.row), UNDECIDED, np.int32) if way is None else way
        frontier_kernels.route(self.inputs, self.cases, splits.arrays, way)
        return way

    def with_surrogates(self, found: Candidates, primary: Ints, most: Ints) -> tuple[Splits, Codes, Floats]:
        """Binary splits on the inputs ``primary``, each with up to ``most[node]`` surrogates, best first.

        A row that none of them places goes to the larger side, or stops if the sides are equal. Also returns
        the way of each case by the primary alone, and the larger side's share of each node.
        """
        undecided = np.full(len(self), UNDECIDED, dtype=np.int32)
        plain = self.splits(found, primary.reshape(-1, 1), undecided, undecided)
        sides, agreeing = np.zeros((len(self), 2)), np.zeros(found.low.shape)
        mimics = Mimics(primary, most, sides, agreeing, found.low, found.high, found.ways)
        way = self.mimic(found, plain, mimics)
        width = min(int(most.max()) + 1, len(self.inputs.nominal))
        chosen, agreement, missing, larger = surrogate_kernels.line_up(mimics, width)
        return self.splits(found, chosen, missing, undecided, agreement), way, larger

    def mimic(self, found: Candidates, primary: Splits, mimics: Mimics) -> Codes:
        """Fill ``mimics``, and return the way of each case by the ``primary`` splits."""
        way = self.route(primary)
        work = partial(surrogate_kernels.search, self.inputs, self.cases, way, mimics, NOT_COUNTED)
        self.by_inputs(work, len(self.inputs.binned))
        return way

    def divide(self, splits: Splits, arity: Ints, way: Codes | None) -> Division:
        way, first_child = self.route(splits, way), offsets(arity)
        first, end, row, weight, moved = frontier_kernels.deal(self.cases, way, first_child, np.empty(0))
        cases = Cases(first, end, row, weight, self.cases.order[:0])
        depth, tree = np.repeat(self.depth + 1, arity), np.repeat(self.tree, arity)
        children = Frontier(self.inputs, cases, self.totals_of(self.inputs, cases), depth, tree)
        return Division(self, children, first_child, way, moved)


class Division(NamedTuple):
    """A frontier dealt out to its children. They know their totals, but cannot yet be searched."""

    parents: Frontier
    children: Frontier
    first_child: Ints
    way: Codes
    moved: Array  # each case's position in its child

    def frontier(self, growing: Flags) -> Frontier:
        """The children that are to grow on, with their cases in order."""
        children, width = self.children, len(self.children.inputs.ranked)
        cases = children.cases._replace(order=np.empty(len(children.cases.row) * width, np.uint64))
        dealt = self.parents.cases, cases, width, self.first_child, self.way, self.moved, growing
        _by_inputs(
            lambda low, high, _: frontier_kernels.carry_order(*dealt, low, high), width, len(cases.row)
        )
        return replace(children, cases=cases).take(growing.nonzero()[0])


def _by_inputs(work: Callable[[int, int, bool], None], ranked: int, cases: int, rest: float = 0) -> None:
    """Share out ranges of the ranked inputs. The last, which is told so, has as much as ``rest`` more to do."""
    if cases < SHARED_FROM or (parts := min(thread_count(), ranked)) < 2:
        work(0, ranked, True)
        return
    ends = [min(round((ranked + rest) * part / parts), ranked) for part in range(parts + 1)]
    parallel_map(lambda part: work(ends[part], ends[part + 1], part == parts - 1), range(parts))
