"""A training set laid out for growing trees, once for all the trees of a fit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.data.dataset import TrainingSet
from glassmine.data.partitioned import NeedsRows
from glassmine.forms.tree import copy_cells
from glassmine.forms.tree_splits import offsets

TURNED = 30_000  # rows of bins that are turned from columns into rows at once, in the cache
MOST_BINS = 128  # an ordered input with more distinct values is cheaper to keep sorted than to count


class Inputs(NamedTuple):
    """Each input is either *binned*, to be counted, or *ranked*, to be kept sorted. Neither loses anything.

    The binned input ``binned[j]`` owns the bins ``first_bin[j]:first_bin[j + 1]``: one for missing cells,
    then one for each value or level. Ordered inputs come first, ``n_ordered`` of them, then nominal ones.
    A *slot* holds the branch of one nominal level, or of one side of a cut.
    """

    nominal: Flags
    place: Ints  # j for the input ranked[j], and ~j for binned[j]
    first_slot: Ints
    binned: Ints
    n_ordered: int
    bins: Array  # [row, binned input], so that one pass over a node's rows counts them all
    first_bin: Ints
    bin_value: Floats  # a level's is its code, and NaN is missing
    ranked: Ints
    cells: Floats  # [ranked input, row]
    ranks: Array  # [ranked input, row], uint32; missing is the largest
    n_classes: int  # 0 in regression
    label: Array  # each row's class, uint32; empty in regression
    value: Floats  # each row's number; empty in classification

    @staticmethod
    def of(data: TrainingSet) -> Inputs:
        nominal = np.array([column.field.kind == "nominal" for column in data.inputs])

        def encode(i: int) -> tuple[Array, Floats | None]:
            codes, distinct = data.inputs[i].rank()
            return codes, distinct if nominal[i] or len(distinct) <= MOST_BINS else None

        codes, values = zip(*data.each(encode, range(len(nominal))), strict=True)
        return Inputs.laid_out(data, codes, values)

    @staticmethod
    def laid_out(data: TrainingSet, codes: Sequence[Array], values: Sequence[Any]) -> Inputs:
        """``codes[i]`` are positions in ``values[i]`` for an input to be binned; where that is None, ranks."""
        nominal = np.array([column.field.kind == "nominal" for column in data.inputs])
        ranked = [i for i, distinct in enumerate(values) if distinct is None]
        binned = sorted((i for i, v in enumerate(values) if v is not None), key=nominal.__getitem__)
        first_bin = offsets(np.array([len(values[i]) + 1 for i in binned], dtype=np.int64))
        bins = np.empty((len(binned), data.n_rows), np.uint16 if first_bin[-1] < 2**16 else np.uint32)
        cells, place = np.empty((len(ranked), data.n_rows)), np.empty(len(nominal), np.int64)
        ranks, by_row = np.empty(cells.shape, np.int32), np.empty(bins.shape[::-1], bins.dtype)
        place[ranked], place[binned] = np.arange(len(ranked)), ~np.arange(len(binned))

        def fill(i: int) -> None:
            if (j := int(place[i])) < 0:
                np.add(codes[i], int(first_bin[~j]) + 1, out=bins[~j], casting="unsafe")
            else:
                ranks[j] = codes[i]
                copy_cells(data.inputs[i].cells, cells[j])

        data.each(fill, range(len(nominal)))
        blocks = (slice(at, at + TURNED) for at in range(0, data.n_rows, TURNED))
        data.each(lambda rows: np.copyto(by_row[rows], bins[:, rows].T), blocks)
        regression, target = data.schema.regression, data.target.cells
        return Inputs(
            nominal=nominal,
            place=place,
            first_slot=offsets(np.where(nominal, [len(c.field.levels) for c in data.inputs], 2)),
            binned=np.array(binned, dtype=np.int64),
            n_ordered=len(binned) - int(nominal.sum()),
            bins=by_row,
            first_bin=first_bin,
            bin_value=np.concatenate([[], *(part for i in binned for part in ([np.nan], values[i]))]),
            ranked=np.array(ranked, dtype=np.int64),
            cells=cells,
            ranks=ranks.view(np.uint32),
            n_classes=len(data.schema.classes),
            label=np.array(target[: 0 if regression else None], dtype=np.uint32),
            value=np.array(target[: None if regression else 0], dtype=np.float64),
        )

    def of_rows(self, rows: Array) -> Inputs:
        """For a partition, which ranks nothing."""
        label, value = (own[rows] if len(own) else own for own in (self.label, self.value))
        cells, ranks = self.cells[:, :0].copy(), self.ranks[:, :0].copy()
        return self._replace(bins=self.bins[rows], label=label, value=value, cells=cells, ranks=ranks)

    def values(self, column: int) -> Floats:
        """The values that the bins of a binned input stand for, rising."""
        j = ~self.place[column]
        return self.bin_value[self.first_bin[j] + 1 : self.first_bin[j + 1]]

    def cells_of(self, rows: Ints) -> Floats:
        """These rows as a ``Router`` reads them, [input, row]."""
        if len(rows) > len(self.bins) == 0:
            raise NeedsRows.of()
        cells = np.empty((len(self.place), len(rows)))
        cells[self.ranked], cells[self.binned] = (
            self.cells.take(rows, axis=1),
            self.bin_value[self.bins[rows].T],
        )
        return cells
