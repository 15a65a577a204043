"""For the trees that need categories: numbers put into bins, and splits that group the bins."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.data.bins import equal_frequency, midpoints
from glassmine.data.column import MISSING, Column
from glassmine.data.dataset import TrainingSet
from glassmine.data.schema import Field
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import STOP, UNDECIDED, Splits, offsets
from glassmine.learners.trees.inputs import MOST_BINS, Inputs
from glassmine.learners.trees.stock import Stock, stand_ins

Bins = Annotated[int, Meta(ge=2, le=100, description="Most bins of a numeric input.")]
Binning = Annotated[
    Literal["nearest", "below"],
    Meta(description="Whether a cut goes in the gap nearest to its quantile, or the last gap not above it."),
]


def binned_inputs(data: TrainingSet, bins: int, binning: Binning) -> tuple[Inputs, dict[int, Floats]]:
    """The inputs with numbers replaced by the numbers of their bins, and the cuts of each such input."""

    def binned(i: int) -> tuple[Column, Floats]:
        codes, distinct = data.inputs[i].ranking
        cuts = _cuts(data.inputs[i], bins, binning, data.weights)
        field = Field(data.inputs[i].name, "ordinal", tuple(map(str, range(len(cuts) + 1))))
        lookup = np.append(np.searchsorted(cuts, distinct), MISSING).astype(np.int32)
        return Column(field, lookup.take(codes)), cuts

    scales = _scales(data)
    done = dict(zip(scales, data.each(binned, scales), strict=True))
    columns = (done[i][0] if i in done else column for i, column in enumerate(data.inputs))
    return Inputs.of(data.with_inputs(columns)), {i: cuts for i, (_, cuts) in done.items()}


def binned_stock(
    data: TrainingSet, bins: int, binning: Binning, unit: float
) -> tuple[Stock, dict[int, Floats]]:
    """The same wherever the rows lie, with weights in ``unit``s."""
    if data.in_memory:
        inputs, cuts = binned_inputs(data, bins, binning)
        return Stock.whole(inputs, data, unit), cuts
    spread = stand_ins(data, _scales(data), "the quantiles")
    cuts = {i: _cuts(column, bins, binning, weights) for i, (column, weights) in spread.items()}
    edges = {i: np.append(own, np.inf) for i, own in cuts.items()}
    numbers = {i: np.arange(len(own), dtype=np.float64) for i, own in edges.items()}
    return Stock.in_bins(data, edges, numbers, unit, {}).compact(), cuts


def _scales(data: TrainingSet) -> list[int]:
    return [
        i
        for i, field in enumerate(data.schema.inputs)
        if not field.categorical or (field.kind == "ordinal" and len(field.levels) > MOST_BINS)
    ]


def _cuts(column: Column, bins: int, binning: Binning, weights: Floats | None) -> Floats:
    codes, distinct = column.ranking
    if binning == "below" and len(distinct):
        running = np.cumsum(np.bincount(codes + 1, weights, len(distinct) + 1)[1:])
        gaps = np.flatnonzero(np.diff(np.maximum(np.ceil(bins * running / running[-1] - 1e-8), 1)))
        return midpoints(distinct[gaps], distinct[gaps + 1])
    if len(distinct) <= bins:
        return midpoints(distinct[:-1], distinct[1:])
    return equal_frequency(column, bins, weights)


def splits_of(inputs: Inputs, ways: Codes, chosen: Ints) -> Splits:
    """The grouping of the input ``chosen[node]``, or none for -1. A cut is the last bin of its lower branch."""
    nodes = np.flatnonzero(chosen >= 0)
    column = chosen[nodes]
    blank = inputs.first_bin[~inputs.place[column]]
    sizes = inputs.first_bin[~inputs.place[column] + 1] - blank - 1
    test = np.repeat(np.arange(len(nodes)), sizes)
    bins = np.arange(len(test)) + (blank + 1 - offsets(sizes)[:-1])[test]
    branch = ways[nodes[test], bins]
    test, key, branch = test[branch >= 0], inputs.bin_value[bins[branch >= 0]], branch[branch >= 0]
    nominal, last = inputs.nominal[column][test], np.diff(test, append=-1) != 0
    key[last & ~nominal] = np.inf
    kept = nominal | last | (np.diff(branch, append=-1) != 0)
    missing = np.full(len(chosen), STOP, np.int32)
    missing[nodes] = np.maximum(ways[nodes, blank], STOP)
    return Splits(
        first_test=offsets(chosen >= 0),
        column=column.astype(np.int32),
        first_key=offsets(np.bincount(test[kept], minlength=len(nodes))),
        key=key[kept],
        branch=branch[kept],
        unlisted=np.where(missing >= 0, UNDECIDED, STOP).astype(np.int32),
        missing=missing,
        agreement=np.ones(len(nodes)),
    )


def with_real_cuts(tree: Tree, cuts: dict[int, Floats]) -> Tree:
    """A tree that was grown on ``binned_inputs``, with values in place of the numbers of bins."""
    splits, key = tree.splits, tree.splits.key.copy()
    column, is_cut = np.repeat(splits.column, np.diff(splits.first_key)), tree.cuts()
    for i, own in cuts.items():
        keys = is_cut & (column == i)
        key[keys] = own[key[keys].astype(np.int64)]
    return replace(tree, splits=replace(splits, key=key))
