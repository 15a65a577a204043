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
    moving = np.empty(ABREAST, np.uint32)
    for first in range(0, len(node), ABREAST):
        n = min(ABREAST, len(node) - first)
        for i in range(n):
            moving[i] = first + i
        while n:
            before, n = n, 0
            for i in range(before):
                row = moving[i]
                at = uint64(node[row])
                cell = cells[column[at], row]
                slot = (
                    first_slot[at] + (cell > cut[at]) + np.int64((cell if cell == cell else 0.0) * scale[at])
                )
                child = goto[uint64(slot * (cell == cell))]
                node[row], moving[uint64(n)] = max(child, node[row]), row
                n += child > 0
