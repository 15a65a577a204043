"""How the inputs become columns of numbers, for every model that multiplies them by weights.

A coded row is the constant 1, then the ``numbers``, then the ``indicators``; weights follow that order.
Each column is a one-line formula of one input, so that an export can repeat it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field, Schema

BLOCK = 8192  # rows coded at a time


class Number(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """``(x - centre) / scale``, where a missing x is ``fill`` and x is kept between ``low`` and ``high``.

    The bounds lie far outside any real data; they only keep sums finite. ``input`` is a position in the
    schema's inputs, ``term`` is the column's name for a reader, and ``mean`` is its mean in training.
    """

    input: int
    term: str
    mean: float
    fill: float
    low: float
    high: float
    centre: float = 0.0
    scale: float = 1.0

    def of(self, cells: Floats) -> Floats:
        values = np.minimum(np.maximum(cells, self.low), self.high)
        values[np.isnan(values)] = self.fill
        return (values - self.centre) / self.scale


class Indicator(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """1 when the input has one of ``levels`` or, if ``missing`` is set, is missing or unseen; otherwise 0.

    ``levels`` are positions in the field's levels; a numeric input has none. At most one indicator of an
    input is 1. ``reference`` is the level that has no indicator, against which this one is read.
    """

    input: int
    term: str
    mean: float
    levels: tuple[int, ...] = ()
    missing: bool = False
    reference: str | None = None


class Block(NamedTuple):
    """Some coded rows. ``numbers`` holds the constant and the numbers.

    ``slots`` has a column for each input with indicators: the position of the one that is 1, or -1.
    """

    rows: slice
    numbers: Floats
    slots: Codes

    def times(self, weights: Floats) -> Floats:
        """The coded rows times ``weights``, which has a row for each coded column."""
        product = self.numbers @ weights[: self.numbers.shape[1]]
        padded = np.vstack([weights, np.zeros(weights.shape[1])])
        for slot in self.slots.T:
            product += padded[slot]
        return product

    def dense(self, width: int) -> Floats:
        """The coded rows written out in full."""
        matrix = np.zeros((len(self.numbers), width + 1))
        matrix[:, : self.numbers.shape[1]] = self.numbers
        np.put_along_axis(matrix, self.slots, 1.0, axis=1)
        return matrix[:, :width]


class Coding(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    numbers: tuple[Number, ...] = ()
    indicators: tuple[Indicator, ...] = ()

    @property
    def columns(self) -> tuple[Number | Indicator, ...]:
        """Every column but the constant."""
        return (*self.numbers, *self.indicators)

    @property
    def width(self) -> int:
        return 1 + len(self.numbers) + len(self.indicators)

    def positions(self) -> dict[int, list[int]]:
        """For each input that is used, in the table's order, where its columns stand in a coded row."""
        found = defaultdict(list)
        for position, column in enumerate(self.columns, start=1):
            found[column.input].append(position)
        return dict(sorted(found.items()))

    def reading_order(self) -> list[int]:
        """The positions of the constant, then of each input's columns."""
        return [0, *(position for group in self.positions().values() for position in group)]

    def used(self, schema: Schema) -> tuple[Field, ...]:
        return tuple(schema.inputs[index] for index in self.positions())

    def only(self, positions: Ints) -> Coding:
        """The coding without the columns that are not at ``positions``."""
        kept = set(positions.tolist())
        return Coding(
            tuple(c for at, c in enumerate(self.numbers, 1) if at in kept),
            tuple(c for at, c in enumerate(self.indicators, 1 + len(self.numbers)) if at in kept),
        )

    def effects(self, block: Block, weights: Floats) -> Iterator[Floats]:
        """For each used input, what it adds to ``block.times(weights)`` beyond what it adds on average."""
        means = np.array([1.0, *(column.mean for column in self.columns)])
        first = 1 + len(self.numbers)
        padded = np.vstack([weights, np.zeros(weights.shape[1])])
        slots = iter(block.slots.T)
        for group in self.positions().values():
            effect = -means[group] @ weights[group]
            if group[0] < first:
                effect = effect + np.outer(block.numbers[:, group[0]], weights[group[0]])
            yield effect + padded[next(slots)] if group[-1] >= first else effect

    def check(self, schema: Schema) -> None:
        if not all(0 <= column.input < len(schema.inputs) for column in self.columns):
            raise ValueError("a coded column has no input")
        if len({number.input for number in self.numbers}) < len(self.numbers):
            raise ValueError("a number is coded twice")
        for number in self.numbers:
            sound = number.scale > 0 and number.low <= number.fill <= number.high
            if schema.inputs[number.input].categorical or not sound:
                raise ValueError(f"the coding of {number.term!r} is not that of a number")
        for indicator in self.indicators:
            if not all(0 <= level < len(schema.inputs[indicator.input].levels) for level in indicator.levels):
                raise ValueError(f"{indicator.term!r} names a level that its input lacks")


class Coder:
    """A coding applied to a table. It makes blocks on demand, so scoring needs little memory."""

    def __init__(self, coding: Coding, schema: Schema, data: Dataset) -> None:
        self.n_rows, self.width = data.n_rows, coding.width
        self.numbers = [(number, data.cells(schema.inputs[number.input])) for number in coding.numbers]
        # A lookup goes from a level to its indicator's position; the last entry takes the missing code.
        lookups: dict[int, Codes] = {}
        for position, indicator in enumerate(coding.indicators, start=1 + len(coding.numbers)):
            if indicator.input not in lookups:
                size = max(1, len(schema.inputs[indicator.input].levels)) + 1
                lookups[indicator.input] = np.full(size, -1, dtype=np.int32)
            lookups[indicator.input][[*indicator.levels, *[-1] * indicator.missing]] = position
        self.slots = [(lookups[i], _codes(data, schema.inputs[i])) for i in sorted(lookups)]

    def spans(self) -> Sequence[slice]:
        """The rows of each block. An empty table has one empty block."""
        return [slice(at, min(at + BLOCK, self.n_rows)) for at in range(0, max(1, self.n_rows), BLOCK)]

    def block(self, rows: slice) -> Block:
        count = len(range(self.n_rows)[rows])
        numbers = np.ones((1 + len(self.numbers), count))
        for at, (number, cells) in enumerate(self.numbers, start=1):
            numbers[at] = number.of(cells[rows])
        slots = np.empty((len(self.slots), count), dtype=np.int32)
        for at, (lookup, codes) in enumerate(self.slots):
            slots[at] = lookup.take(codes[rows])
        return Block(rows, numbers.T.copy(), slots.T.copy())

    def dense(self, dtype: type = np.float64) -> Array:
        """All the coded rows, with the constant first."""
        rows: Array = np.empty((self.n_rows, self.width), dtype)
        for block in self:
            rows[block.rows] = block.dense(self.width)
        return rows

    def __iter__(self) -> Iterator[Block]:
        return map(self.block, self.spans())


def _codes(data: Dataset, field: Field) -> Array:
    cells = data.cells(field)
    return cells if field.categorical else -np.isnan(cells).astype(np.int8)
