"""A frontier whose cases lie in partitions. Each counts its own, and splitters decide on the sums."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, NoReturn

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.data.partitioned import NeedsRows
from glassmine.data.parts import Parts, added
from glassmine.forms.tree_splits import SHARE, Splits, offsets
from glassmine.learners.trees import frontier_kernels, search_kernels, stock_kernels, surrogate_kernels
from glassmine.learners.trees.frontier import Candidates, Cases, Division, Frontier, Mimics, Search
from glassmine.learners.trees.inputs import Inputs

MOST_CELLS = 1 << 21  # in the tables of one frontier


class Plot(NamedTuple):
    """One partition's ``rows`` of its ``inputs``, with the weight of each and, if there are folds, its fold."""

    inputs: Inputs
    rows: Array
    weight: Floats
    fold: Array


class Coarse(NamedTuple):
    """The least and the mean value in each bin of an input that was cut at quantiles."""

    floors: Floats
    centres: Floats


@dataclass(frozen=True, eq=False)
class SummedFrontier(Frontier):
    """``held`` has each partition's cases of these same nodes. Unless ``weighted``, every case weighs 1."""

    counts: Ints
    plots: Parts[Plot]
    held: Parts[Cases]
    weighted: bool
    coarse: Mapping[int, Coarse]

    @staticmethod
    def over(
        inputs: Inputs,
        plots: Parts[Plot],
        cases: Parts[Cases],
        depth: Ints,
        tree: Ints,
        weighted: bool,
        coarse: Mapping[int, Coarse],
    ) -> SummedFrontier:
        held = cases.kept()
        totals, counts = plots.beside(held).combine(_sizes, added if inputs.n_classes else _pooled)
        return SummedFrontier(
            inputs, _none(len(depth)), totals, depth, tree, counts, plots, held, weighted, coarse
        )

    @property
    def sizes(self) -> Ints:
        return self.counts

    @property
    def in_memory(self) -> bool:
        return False

    @property
    def too_large(self) -> bool:
        return len(self) * self.inputs.first_bin[-1] * self.totals.shape[1] > MOST_CELLS

    def least_values(self) -> Callable[[Codes, Floats], Floats]:
        return partial(
            _least_values, {i: (self.inputs.values(i), own.floors) for i, own in self.coarse.items()}
        )

    def take(self, nodes: Ints) -> SummedFrontier:
        held = self.held.map(lambda cases: Cases(cases.first[nodes], cases.end[nodes], *cases[2:]))
        own = {name: getattr(self, name)[nodes] for name in ("totals", "depth", "tree", "counts")}
        return replace(self, cases=_none(len(nodes)), held=held, **own)

    def total[T](self, measure: Callable[[Frontier], T]) -> T:
        """The sum of what each partition measures of its own cases. It knows the totals of all of them."""
        return self._local().total(measure)

    def _local(self) -> Parts[Frontier]:
        totals, depth, tree = self.totals, self.depth, self.tree
        return self.plots.beside(self.held).map(
            lambda pair: Frontier(pair[0].inputs, pair[1], totals, depth, tree)
        )

    @cached_property
    def _counted(self) -> tuple[Floats, Floats]:
        """The tables of every input before any class weights, and the cases in each [node, bin]."""
        whole, weighted, ones = self._whole_type(), self.weighted, np.ones(self.inputs.n_classes)

        def count(own: Frontier) -> tuple[Array, ...]:
            tables = own.tables(ones)
            if not weighted:
                return (tables.astype(whole) if len(ones) else tables,)
            return tables, _cases_in(_unweighted(own).tables(ones), len(ones)).astype(whole)

        tables, *sizes = (sums.astype(np.float64, copy=False) for sums in self.total(count))
        return tables, sizes[0] if sizes else _cases_in(tables, len(ones))

    def _whole_type(self) -> type:
        return np.uint32 if self.counts.max(initial=0) < 2**32 else np.float64

    def tables(self, class_weight: Floats, start: int = 0) -> Floats:
        tables = self._counted[0][:, self.inputs.first_bin[start] :]
        return tables * class_weight if self.inputs.n_classes else tables.copy()

    def bin_sizes(self) -> Floats:
        """The cases in each [node, bin]."""
        return self._counted[1]

    def search(self, search: Search) -> Candidates:
        found, numbers = Candidates.blank(self)
        search_kernels.search_tables(self.inputs, *self._counted, self.totals, search, numbers, found.ways)
        return found

    def route(self, splits: Splits, way: Codes | None = None) -> NoReturn:
        raise NeedsRows.of()

    def mimic(self, found: Candidates, primary: Splits, mimics: Mimics) -> Codes:
        wanted = np.flatnonzero((mimics.primary >= 0) & (mimics.most > 0))
        way, tables = np.empty(0, np.int32), np.zeros((1 + self.weighted, 0, 0, 3))
        if len(wanted):
            count = partial(_by_side, primary.take(wanted), self.weighted, self._whole_type())
            tables = self.take(wanted).total(count).astype(np.float64, copy=False)
        mimics.sides[:] = self._sides(found, mimics.primary)
        surrogate_kernels.search(self.inputs, self.cases, way, mimics, tables, 0, 0, True)
        return way

    def _sides(self, found: Candidates, primary: Ints) -> Floats:
        """The weight that each node's candidate on ``primary`` sends to the left and to the right."""
        inputs, sides = self.inputs, np.zeros((len(self), 2))
        for column in np.unique(primary[primary >= 0]).tolist():
            nodes, j = np.flatnonzero(primary == column), ~inputs.place[column]
            bins = slice(inputs.first_bin[j] + 1, inputs.first_bin[j + 1])
            weight = _cases_in(self._counted[0][nodes, bins], inputs.n_classes)
            if inputs.nominal[column]:
                way = found.ways[nodes, inputs.first_slot[column] : inputs.first_slot[column + 1]]
            else:
                way = (inputs.bin_value[bins] > found.low[nodes, column, None]).astype(np.int32)
            sides[nodes] = np.column_stack([(weight * (way == side)).sum(axis=1) for side in (0, 1)])
        return sides

    def divide(self, splits: Splits, arity: Ints, way: Codes | None) -> Division:
        first_child, shares, shared = offsets(arity), np.empty(0), 0
        if (splits.missing == SHARE).any():
            weights, shared = self.total(partial(_branch_weights, splits, first_child))
            parent = np.repeat(np.arange(len(self)), arity)
            shares = weights / np.maximum(np.bincount(parent, weights)[parent], 1e-300)
        cases = self._local().map(partial(_dealt, splits, first_child, shares if shared else None))
        depth, tree, weighted = (
            np.repeat(self.depth + 1, arity),
            np.repeat(self.tree, arity),
            self.weighted or bool(shared),
        )
        children = self.over(self.inputs, self.plots, cases, depth, tree, weighted, self.coarse)
        return _Division(self, children, first_child, first_child[:0].astype(np.int32), first_child[:0])


class _Division(Division):
    def frontier(self, growing: Flags) -> Frontier:
        return self.children.take(growing.nonzero()[0])


UNSORTED = np.empty(0, np.uint64)  # the `order` of cases whose inputs are all counted in bins


def _none(n_nodes: int) -> Cases:
    first, end = np.zeros((2, n_nodes), np.int64)
    return Cases(first, end, np.empty(0, np.uint32), np.empty(0), UNSORTED)


def _sizes(pair: tuple[Plot, Cases]) -> tuple[Floats, Ints]:
    plot, cases = pair
    return Frontier.totals_of(plot.inputs, cases), cases.end - cases.first


def _pooled(one: tuple[Floats, Ints], other: tuple[Floats, Ints]) -> tuple[Floats, Ints]:
    """The weight, mean and squared error of two sets of cases together (Chan, Golub and LeVeque, 1979)."""
    (w, mean, squares), (v, second, more) = one[0].T, other[0].T
    share, gap = np.divide(v, w + v, out=np.zeros_like(v), where=v > 0), second - mean
    moments = np.column_stack([w + v, mean + gap * share, squares + more + gap * gap * w * share])
    return moments, one[1] + other[1]


def _unweighted(own: Frontier) -> Frontier:
    return replace(own, cases=own.cases._replace(weight=np.ones(len(own.cases.row))))


def _cases_in(tables: Floats, n_classes: int) -> Floats:
    return np.einsum("nbc->nb", tables) if n_classes else tables[:, :, 0].copy()


def _by_side(splits: Splits, weighted: bool, whole: type, own: Frontier) -> Array:
    tables = np.zeros((1 + weighted, len(own), own.inputs.first_bin[-1], 3))
    surrogate_kernels.tabulate(own.inputs.bins, own.cases, own.route(splits), tables)
    return tables if weighted else tables.astype(whole)


def _branch_weights(splits: Splits, first_child: Ints, own: Frontier) -> tuple[Floats, int]:
    """The weight that goes to each child alone, and the number of cases that are shared."""
    weights = np.zeros(first_child[-1])
    return weights, stock_kernels.weigh_branches(own.cases, own.route(splits), np.array(first_child), weights)


def _dealt(splits: Splits, first_child: Ints, shares: Floats | None, own: Frontier) -> Cases:
    """The children's cases. A shared case joins each child by its share in all the partitions."""
    given = np.empty(0) if shares is None else np.array(shares)
    *cases, _ = frontier_kernels.deal(own.cases, own.route(splits), np.array(first_child), given)
    return Cases._make([*cases, own.cases.order])


def _least_values(bins: dict[int, tuple[Floats, Floats]], column: Codes, greatest: Floats) -> Floats:
    least = greatest.copy()
    for i, (ends, floors) in bins.items():
        least[column == i] = floors[np.searchsorted(ends, greatest[column == i])]
    return least
