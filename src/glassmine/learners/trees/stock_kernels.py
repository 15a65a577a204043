"""What a partition does for all: putting its numbers into common bins, and weighing its part of each branch."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.base.kernels import kernel, uint64

if TYPE_CHECKING:
    from glassmine.learners.trees.frontier import Cases

SHARE = -2  # as in forms.tree_splits
BLOCK = 256  # cells that take each step of the search together, so that none waits for its own last one


@kernel
def put_in_bins(cells: Floats, edges: Floats, codes: Codes, floors: Floats) -> None:
    """Give each cell the first edge that it does not exceed, or -1, and lower each bin's floor to its cells."""
    for start in range(0, len(cells), BLOCK):
        values, at, width = cells[start : start + BLOCK], codes[start : start + BLOCK], len(edges)
        for i in range(len(at)):
            at[i] = 0
        while width > 1:
            half = width >> 1
            for i in range(len(at)):
                at[i] += half * (edges[uint64(at[i] + half - 1)] < values[i])
            width -= half
        for i in range(len(at)):
            if np.isnan(values[i]):
                at[i] = -1
            else:
                floors[uint64(at[i])] = min(floors[uint64(at[i])], values[i])


@kernel
def weigh_branches(cases: Cases, way: Codes, first_child: Ints, weights: Floats) -> int:
    """Add up the weight that takes each branch, and return the number of cases that are shared."""
    shared = 0
    for node in range(len(cases.first)):
        for case in range(uint64(cases.first[node]), uint64(cases.end[node])):
            if way[case] >= 0:
                weights[uint64(first_child[node] + way[case])] += cases.weight[case]
            shared += way[case] == SHARE
    return shared
