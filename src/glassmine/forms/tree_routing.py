"""Sending rows down a tree. One function says how; it is compiled only for tables that repay the wait."""

import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.forms.tree_splits import SplitArrays, Splits, offsets

FEW_ROWS = 10_000  # the interpreter routes this many in about the time that Numba takes to load
SHARE, UNDECIDED = -2, -3  # as in tree_splits; compiled code may read only the constants of its own file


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

    @staticmethod
    def of(parent: Ints, splits: Splits, weight: Floats, nominal: Flags) -> "Router":
        children = np.argsort(parent, kind="stable")
        first_child = offsets(np.bincount(parent + 1, minlength=len(parent) + 1))[1:]
        share = weight / np.bincount(parent + 1, weight)[parent + 1]
        return Router(splits.arrays, nominal, first_child, children, share)

    def reach(self, cells: Floats, rows: Ints, starts: Ints) -> Reach:
        """Follow each of ``rows`` from its node in ``starts``. ``cells[input, row]`` is NaN where missing."""
        run = _compiled() if len(rows) > FEW_ROWS or "numba" in sys.modules else descend
        pending, shares = np.empty(len(self.share), np.int64), np.empty(len(self.share))
        room = len(rows) + len(rows) // 4
        while True:
            found = Reach(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
            needed = run(self, cells, rows, starts, pending, shares, found)
            if needed <= room:
                return Reach(found.row[:needed], found.node[:needed], found.share[:needed])
            room = needed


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
            else:
                if size < len(found.row):
                    found.row[size], found.node[size], found.share[size] = rows[i], node, share
                size += 1
    return size


@cache
def _compiled() -> Callable[..., int]:
    from glassmine.base.kernels import kernel

    return kernel(descend)
