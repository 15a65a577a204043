"""The short cut through a tree for large tables. ``tree_routing.Shortcuts`` describes the arrays."""

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint64

from glassmine.base.arrays import Floats, Ints
from glassmine.base.kernels import kernel

if TYPE_CHECKING:
    from glassmine.forms.tree_routing import Shortcuts

ABREAST = 256


@kernel
def skim(shortcuts: Shortcuts, cells: Floats, node: Ints) -> None:
    """Move each row's ``node`` down for as long as a short cut applies.

    Rows go abreast, a step at a time. The processor then overlaps their steps, and has no jump to guess.
    """
    column, cut, scale, first_slot, goto = shortcuts
    moving, now, after = (
        np.empty(ABREAST, np.uint64),
        np.empty(ABREAST, np.uint64),
        np.empty(ABREAST, np.uint64),
    )
    for first in range(0, len(node), ABREAST):
        n = min(ABREAST, len(node) - first)
        for i in range(n):
            moving[i], now[i] = first + i, node[first + i]
        while n:
            for i in range(n):
                at = now[i]
                cell = cells[column[at], moving[i]]
                slot = first_slot[at] + (cell > cut[at])
                if len(scale):
                    slot += np.int64((cell if cell == cell else 0.0) * scale[at])
                after[i] = goto[uint64(slot * (cell == cell))]
            # In a loop of its own, as a store to a place that is not yet known may hold up every later load.
            before, n = n, 0
            for i in range(before):
                row, child = moving[i], after[i]
                node[row] = now[i]
                moving[uint64(n)], now[uint64(n)] = row, child
                n += child > 0
