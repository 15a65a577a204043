"""QUEST on summed tables. Its steps read one input at a time, so each cell of a table can stand for its rows."""

from collections.abc import Iterator

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.forms.tree_splits import offsets
from glassmine.learners.trees import quest_kernels as kernels
from glassmine.learners.trees.frontier import Candidates, Cases
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.summed import UNSORTED, SummedFrontier


def _alone(frontier: SummedFrontier) -> Iterator[tuple[int, slice, Inputs, Cases]]:
    """Each input and its bins, as the only input of a table with a row for each bin and class."""
    inputs, k = frontier.inputs, frontier.inputs.n_classes
    tables, one = frontier.tables(np.ones(k)), np.zeros(1, np.int64)
    for j, column in enumerate(inputs.binned.tolist()):
        bins = slice(inputs.first_bin[j] + 1, inputs.first_bin[j + 1])
        values = frontier.coarse[column].centres if column in frontier.coarse else inputs.bin_value[bins]
        own = inputs._replace(
            nominal=inputs.nominal[[column]],
            place=~one,
            first_slot=offsets(np.diff(inputs.first_slot)[[column]]),
            binned=one,
            n_ordered=int(j < inputs.n_ordered),
            bins=np.repeat(np.arange(1, len(values) + 1, dtype=inputs.bins.dtype), k).reshape(-1, 1),
            first_bin=np.array([0, len(values) + 1]),
            bin_value=np.append(np.nan, values),
            label=np.tile(np.arange(k, dtype=np.uint32), len(values)),
        )
        cells = tables[:, bins].reshape(len(frontier), len(values) * k)
        (node, row), bounds = cells.nonzero(), offsets(np.count_nonzero(cells, axis=1))
        yield (
            column,
            bins,
            own,
            Cases(bounds[:-1], bounds[1:], row.astype(np.uint32), cells[node, row], UNSORTED),
        )


def test_inputs(frontier: SummedFrontier, unit: float, tests: Floats) -> None:
    for column, _, inputs, cases in _alone(frontier):
        own = np.zeros((*tests.shape[:-1], 1))
        kernels.test_inputs(inputs, cases, unit, own, 0, len(inputs.ranked), True)
        tests[..., column] = own[..., 0]


def cut_inputs(frontier: SummedFrontier, listed: Ints, rule: kernels.Rule, found: Candidates) -> None:
    """A cell may be many rows, so `min_leaf` is checked here rather than in the kernel."""
    first_slot, sizes = frontier.inputs.first_slot, frontier.bin_sizes()
    for column, bins, inputs, cases in _alone(frontier):
        slots, values = slice(first_slot[column], first_slot[column + 1]), inputs.bin_value[1:]
        numbers, ways = np.zeros((7, len(frontier), 1)), found.ways[:, slots].copy()
        asked = (listed == column).any(axis=1, keepdims=True) - 1
        kernels.cut_inputs(
            inputs, cases, asked, rule._replace(min_leaf=1, scores=rule.scores[slots]), numbers, ways
        )
        gain, low, high = numbers[:3, :, 0]
        below = ways == 0 if inputs.nominal[0] else values <= low[:, None]
        left, right = ((sizes[:, bins] * side).sum(axis=1) for side in (below, ~below))
        if column in frontier.coarse and len(values) > 1:  # a cut can only go between two bins
            last = np.clip(below.sum(axis=1), 1, len(values) - 1)
            low, high = frontier.inputs.bin_value[bins][[last - 1, last]]
        found.gain[:, column] = gain * (np.minimum(left, right) >= rule.min_leaf)
        found.low[:, column], found.high[:, column], found.ways[:, slots] = low, high, ways
    if not rule.every:
        nodes = np.arange(len(frontier))
        first = listed[nodes, ((found.gain[nodes[:, None], listed] > 0) & (listed >= 0)).argmax(axis=1)]
        found.gain[np.arange(found.gain.shape[1]) != first[:, None]] = 0
