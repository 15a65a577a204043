"""Counts for pessimistic pruning over partitions, where its walk cannot carry the rows along.

The walk looks up how a set of cases falls under a split, and leaves a node waiting where the ledger does not
know yet. One pass over the partitions then answers all such questions, and those that are likely to follow.
"""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.forms.tree_splits import Splits, offsets
from glassmine.learners.trees import ledger_kernels as kernels
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import Cases, Frontier
from glassmine.learners.trees.stock import Stock
from glassmine.learners.trees.summed import UNSORTED, Plot


class Book(NamedTuple):
    """Sets of cases, numbered from that of all rows, and the *entries* that divide them.

    An entry has the number of a set of its own, that of the cases which lack its input. Its branches' sets
    follow that one. ``counts`` are a set's classes before it is given its part of the shared cases.
    """

    latest: Ints  # by set: its last entry, or 0
    counts: Floats
    earlier: Ints  # this and the rest are by entry: the one before it on the same set, or 0
    source: Ints  # the set that it divides; for a branch's set, the entry
    split: Ints
    arity: Ints
    ready: Flags

    @staticmethod
    def blank(size: int, n_classes: int) -> Book:
        latest, earlier, source, split, arity = np.zeros((5, size), np.int64)
        return Book(
            latest, np.zeros((size, n_classes)), earlier, source, split, arity, np.zeros(size, np.bool_)
        )


class Route(NamedTuple):
    """The part of a book that one pass follows, numbered afresh. ``share`` is NaN while it is not known."""

    latest: Ints
    earlier: Ints
    split: Ints
    arity: Ints
    share: Floats
    listed: Ints  # by set: the node that is to get its cases, or -1


class Ledger:
    def __init__(self, stock: Stock) -> None:
        self.stock, self.size, self.book = stock, 1, Book.blank(1, stock.inputs.n_classes)

    def answer(self, forest: Forest, asked: Ints) -> None:
        """Count how the set ``asked[node]`` falls under each node's subtree; -1 asks nothing."""
        if len(self.book.ready) < (needed := self.size + 2 * len(asked)):
            longer = Book.blank(2 * needed, self.stock.inputs.n_classes)
            for new, old in zip(longer, self.book, strict=True):
                new[: len(old)] = old
            self.book = longer
        wanted = np.zeros(len(self.book.ready), np.bool_)
        self.size = kernels.open_entries(self.book, self.size, forest.links, asked, wanted)
        if wanted.any():
            sets, route, splits = self._route(forest, wanted)
            kernels.enter(self.book, sets, self.stock.plots.total(partial(_counted, route, splits)))

    def roots(self, forest: Forest, sets: Ints, depth: Ints) -> Frontier:
        """A root for each of these sets, which must be known."""
        wanted = np.zeros(len(self.book.ready), np.bool_)
        wanted[self.book.source[sets[sets > 0]]] = True
        used, route, splits = self._route(forest, wanted)
        route.listed[np.searchsorted(used, sets)] = np.arange(len(sets))
        shared = bool(self.book.counts[used[self.book.arity[used] > 0]].any())
        # The new subtrees take many passes over few of the rows, so those are copied out of the rest.
        own = self.stock.plots.map(partial(_cases, route, splits, len(sets))).kept()
        return replace(self.stock, plots=own.map(itemgetter(0))).frontier(
            own.map(itemgetter(1)), depth, shared
        )

    def _route(self, forest: Forest, wanted: Flags) -> tuple[Ints, Route, Splits]:
        """The sets on the way to the ``wanted`` entries, and the splits that lead there."""
        kernels.add_ancestors(self.book, self.size, wanted)
        sets = np.flatnonzero(wanted)
        latest, earlier, listed = np.zeros((3, len(sets)), np.int64)
        entries = np.flatnonzero(self.book.arity[sets])
        splits, split = np.unique(self.book.split[sets[entries]], return_inverse=True)
        route = Route(
            latest, earlier, 0 * sets, self.book.arity[sets], np.full(len(sets), np.nan), listed - 1
        )
        route.split[entries] = split
        kernels.link(self.book, sets, np.searchsorted(sets, self.book.source[sets]), route)
        return sets, route, forest.splits.take(splits)


def _follow(route: Route, splits: Splits, plot: Plot, room: int) -> tuple[Floats, tuple[Array, ...], int]:
    counts = np.zeros((len(route.arity), plot.inputs.n_classes))
    found = np.empty(room, np.int64), np.empty(room, np.uint32), np.empty(room)
    return (
        counts,
        found,
        kernels.follow(plot.inputs, plot.rows, plot.weight, route, splits.arrays, counts, found),
    )


def _counted(route: Route, splits: Splits, plot: Plot) -> Floats:
    return _follow(route, splits, plot, 0)[0]


def _cases(route: Route, splits: Splits, n_nodes: int, plot: Plot) -> tuple[Plot, Cases]:
    _, found, size = _follow(route, splits, plot, len(plot.rows))
    node, row, weight = found if size <= len(plot.rows) else _follow(route, splits, plot, size)[1]
    order, bounds = (
        np.argsort(node[:size], kind="stable"),
        offsets(np.bincount(node[:size], minlength=n_nodes)),
    )
    inputs, rows, weight = plot.inputs.of_rows(row[order]), np.arange(size, dtype=np.uint32), weight[order]
    return Plot(inputs, rows, weight, rows[:0]), Cases(bounds[:-1], bounds[1:], rows, weight, UNSORTED)
