"""A table while steps are being run on it, with the record of what they did."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.prepare.transforms import Transform


@dataclass
class Workbench:
    """Steps may read any of ``columns``; only ``inputs`` reach the learner.

    ``rows`` are the positions, in the first table, of the rows that remain. ``class_factors`` undo any
    balancing: each class's share before it, over its share after.
    """

    columns: dict[str, Column]
    inputs: list[str]
    target: str | None
    weights: Floats | None
    rows: Ints
    rng: np.random.Generator
    transforms: list[Transform] = field(default_factory=list)
    record: list[str] = field(default_factory=list)
    class_factors: dict[str, float] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, data: Dataset, target: str | None, seed: int = 0) -> Self:
        inputs = [name for name in data.names if name != target]
        rows, rng = np.arange(data.n_rows), np.random.default_rng(seed)
        return cls(every_column(data), inputs, target, data.weights, rows, rng)

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise unknown("column", name, self.columns)
        return self.columns[name]

    def chosen(self, names: Sequence[str], suits: Callable[[Column], bool], needs: str) -> list[Column]:
        """The columns that a step names, or every input that suits it. ``needs`` starts the refusal."""
        for column in map(self.__getitem__, names):
            if not suits(column):
                raise GlassmineError(f"{needs}, but {quoted(column.name)} is {column.field.kind}.")
        return [self[name] for name in dict.fromkeys(names or self.inputs) if suits(self[name])]

    def classes(self, purpose: str) -> Column:
        """The target, which must hold classes."""
        if self.target is None or not self[self.target].field.categorical:
            raise GlassmineError(f"{purpose} needs a target that holds classes.")
        return self[self.target]

    def change(self, transform: Transform) -> None:
        self.columns[transform.column] = transform.apply(self.columns, self.n_rows)
        self.transforms.append(transform)

    def keep(self, rows: Ints) -> None:
        self.columns = {name: column.take(rows) for name, column in self.columns.items()}
        self.weights = None if self.weights is None else self.weights[rows]
        self.rows = self.rows[rows]

    def leave_out(self, names: Iterable[str]) -> None:
        gone = set(names)
        self.inputs = [name for name in self.inputs if name not in gone]

    def drop(self, names: Iterable[str]) -> None:
        """Leave out because a step says so. Unlike an identifier, it leaves a prepared table too."""
        self.dropped.update(names)
        self.leave_out(self.dropped)

    def training(self, purpose: str) -> TrainingSet:
        """The inputs and the target as they now stand."""
        if self.target is None:
            raise GlassmineError(f"{purpose} needs a target.")
        if not self.inputs:
            raise GlassmineError(f"The steps in `prepare` leave no input to predict {quoted(self.target)}.")
        columns = tuple(self[name].without_unused_levels() for name in (*self.inputs, self.target))
        return TrainingSet(columns=columns, n_rows=self.n_rows, weights=self.weights)


def every_column(data: Dataset) -> dict[str, Column]:
    """Those that are mined and those that were left out."""
    return {column.name: column for column in (*data.identifiers, *data.excluded, *data.columns)}
