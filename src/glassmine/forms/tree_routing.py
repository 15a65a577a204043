"""Sending rows down a tree. One function says how; it is compiled only for tables that repay the wait."""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.forms.tree_softness import Softness
from glassmine.forms.tree_splits import SplitArrays, Splits, offsets

FEW_ROWS = 10_000  # the interpreter routes this many in about the time that Numba takes to load
MOST_SLOTS = 256  # levels of a nominal input that still get a short cut
SHARE, UNDECIDED = -2, -3  # as in tree_splits; compiled code may read only the constants of its own file
SPREAD = -4  # a soft test has dealt the row out already
FAR = 700.0  # widths from a soft cut, beyond which the exponential would overflow


class Reach(NamedTuple):
    """Where rows end up, in row order: ``row[i]`` gives ``share[i]`` of itself to the node ``node[i]``.

    A row's shares sum to 1. The node is a leaf, unless the row stopped at a split with no branch for it.
    """

    row: Ints
    node: Ints
    share: Floats


class Router(NamedTuple):
    """A tree or forest made ready for routing. ``children[first_child[n] + b]`` is branch ``b`` of ``n``."""

    splits: SplitArrays
    nominal: Flags
    first_child: Ints
    children: Ints
    share: Floats  # of each node in the weight of itself and its siblings
    soft: Floats  # [key, (mid, below, above)] of a Softness; empty if every cut is hard
    sigmoid: bool

    @staticmethod
    def of(
        parent: Ints, splits: Splits, weight: Floats, nominal: Flags, softness: Softness | None = None
    ) -> Router:
        children = np.argsort(parent, kind="stable")
        first_child = offsets(np.bincount(parent + 1, minlength=len(parent) + 1))[1:]
        share = weight / np.bincount(parent + 1, weight)[parent + 1]
        soft = (
            np.column_stack([softness.mid, softness.below, softness.above]) if softness else np.empty((0, 3))
        )
        sigmoid = softness is not None and softness.shape == "sigmoid"
        return Router(splits.arrays, nominal, first_child, children, share, soft, sigmoid)

    @property
    def spread(self) -> int:
        """About how many nodes a row ends at."""
        return len(self.share) // 2 + 1 if self.sigmoid else 1

    def reach(self, cells: Floats, rows: Ints, starts: Ints) -> Reach:
        """Follow each of ``rows`` from its node in ``starts``. ``cells[input, row]`` is NaN where missing."""
        run = _compiled() if len(rows) * self.spread > FEW_ROWS or "numba" in sys.modules else descend
        pending, shares = np.empty(len(self.share), np.int64), np.empty(len(self.share))
        room = len(rows) * self.spread + len(rows) // 4
        while True:
            found = Reach(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
            needed = run(self, cells, rows, starts, pending, shares, found)
            if needed <= room:
                return Reach(found.row[:needed], found.node[:needed], found.share[:needed])
            room = needed


class Shortcuts(NamedTuple):
    """The common steps of a tree as arithmetic: a known cell at a single cut, or at a split of few levels.

    The cell ``x`` of ``column[n]`` leads to ``goto[first_slot[n] + (x > cut[n]) + x * scale[n]]``. That is 0
    at a leaf and wherever ``descend`` must take over. With no split of levels, ``scale`` is empty.
    """

    column: Array
    cut: Floats
    scale: Floats
    first_slot: Ints
    goto: Ints

    @staticmethod
    def of(router: Router, splits: Splits, n_levels: Ints) -> Shortcuts:
        nodes = np.flatnonzero(splits.n_tests)
        primary = splits.take(nodes)
        first_key = primary.first_key[primary.first_test[:-1]]
        n_keys = primary.first_key[primary.first_test[:-1] + 1] - first_key
        column = primary.column[primary.first_test[:-1]]
        nominal = router.nominal[column]
        slots = np.where(nominal, n_levels[column] * (n_levels[column] <= MOST_SLOTS), 2 * (n_keys == 2))
        first_slot, owner = offsets(slots), np.repeat(np.arange(len(nodes)), slots)

        way = primary.unlisted[owner]
        keys = np.repeat(np.arange(len(nodes)), n_keys)  # the position in `nodes` of each primary key
        turn = np.arange(len(keys)) - offsets(n_keys)[keys]
        keys, turn = keys[slots[keys] > 0], turn[slots[keys] > 0]
        slot = np.where(nominal[keys], primary.key[first_key[keys] + turn], turn).astype(np.int64)
        way[first_slot[keys] + slot] = primary.branch[first_key[keys] + turn]
        goto = router.children[router.first_child[nodes[owner]] + np.maximum(way, 0)] * (way >= 0)

        size, quick = len(splits), slots > 0
        found = Shortcuts(
            np.zeros(size, np.uint32),
            np.full(size, np.inf),
            np.zeros(size),
            np.zeros(size, np.int64),
            np.append(0, goto),
        )
        found.column[nodes], found.scale[nodes] = column, quick & nominal
        found.cut[nodes] = np.where(quick & ~nominal, primary.key[first_key], np.inf)
        found.first_slot[nodes] = (first_slot[:-1] + 1) * quick
        return found if found.scale.any() else found._replace(scale=np.empty(0))

    def reach(self, router: Router, cells: Floats) -> Reach:
        """What ``router`` finds for all rows from the root, leaving it only the rows that need it."""
        from glassmine.forms.tree_kernels import skim

        node = np.zeros(cells.shape[1], np.int64)
        skim(self, cells, node)
        stuck = np.flatnonzero((router.first_child[1:] > router.first_child[:-1]).take(node))
        rest = router.reach(cells, stuck, node[stuck])
        if len(rest.row) == len(stuck):
            node[stuck] = rest.node
            return Reach(np.arange(len(node)), node, np.ones(len(node)))
        ends = np.bincount(rest.row, minlength=len(node))
        row = np.repeat(np.arange(len(node)), np.maximum(ends, 1))
        found, theirs = Reach(row, node.take(row), np.ones(len(row))), np.flatnonzero(ends.take(row) > 0)
        found.node[theirs], found.share[theirs] = rest.node, rest.share
        return found


def descend(
    router: Router, cells: Floats, rows: Ints, starts: Ints, pending: Ints, shares: Floats, found: Reach
) -> int:
    """Fill ``found`` as far as it has room, and return the room needed. ``pending`` is a stack of nodes."""
    first_test, column, first_key, key, branch, unlisted, missing = router.splits
    size = 0
    for i in range(len(rows)):
        pending[0], shares[0], height = starts[i], 1.0, 1
        while height:
            height -= 1
            node, share = pending[height], shares[height]
            way = UNDECIDED
            for test in range(first_test[node], first_test[node + 1]):
                cell = cells[column[test], rows[i]]
                if cell != cell:
                    continue
                low, high = first_key[test], first_key[test + 1] - 1
                if len(router.soft) and router.soft[low, 0] == router.soft[low, 0]:
                    way, rest = SPREAD, 1.0
                    for k in range(high, low - 1, -1):
                        under = 0.0  # the share under the cut before this key
                        if k > low:
                            gap = router.soft[k - 1, 0] - cell
                            width = router.soft[k - 1, 1 if gap >= 0 else 2]
                            if abs(gap) >= FAR * width:
                                under = 1.0 if gap >= 0 else 0.0
                            else:
                                z = gap / width
                                under = 1 / (1 + math.exp(-z)) if router.sigmoid else max(0.5 + z / 2, 0.0)
                        if under < rest:
                            pending[height] = router.children[router.first_child[node] + branch[k]]
                            shares[height], rest = share * (rest - under), under
                            height += 1
                    break
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (middle + 1, high) if key[middle] < cell else (low, middle)
                way = unlisted[node] if router.nominal[column[test]] and key[low] != cell else branch[low]
                if way != UNDECIDED:
                    break
            if way == UNDECIDED:
                way = missing[node]
            first, end = router.first_child[node], router.first_child[node + 1]
            if way >= 0:
                pending[height] = router.children[first + way]
                height += 1
            elif way == SHARE:
                for position in range(end - 1, first - 1, -1):
                    child = router.children[position]
                    pending[height], shares[height] = child, share * router.share[child]
                    height += 1
            elif way != SPREAD:
                if size < len(found.row):
                    found.row[size], found.node[size], found.share[size] = rows[i], node, share
                size += 1
    return size


@cache
def _compiled() -> Callable[..., int]:
    from glassmine.base.kernels import kernel

    return kernel(descend)
