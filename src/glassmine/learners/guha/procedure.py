"""What the five GUHA procedures have in common.

Each *walks* through the cedents of one role. The cedents of its other roles, taken together, make a
*question*, which sorts the rows into groups. A rule's cells follow from how many rows of each group the
walked cedent covers.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats
from glassmine.learners.guha.task import Task

NOWHERE = -1  # the group of rows that a question leaves out


class Tally(NamedTuple):
    """Rows by [group, rule]: where the walked cedent is true, where it is not false, and in all."""

    true: Floats
    possible: Floats
    total: Floats
    unit: Floats

    @property
    def false(self) -> Floats:
        return np.maximum(self.total - self.possible, 0)


class Procedure(ABC):
    """``axes`` holds the category labels of the task's ``target`` and ``versus``, where those are tabulated."""

    title: ClassVar[str]
    walked: ClassVar[str] = "antecedent"
    asked: ClassVar[tuple[str, ...]] = ()
    tabulated: ClassVar[tuple[str, ...]] = ()

    n_groups: int
    cell_names: tuple[str, ...]
    counted: Sequence[int]  # the groups whose covered rows must reach the base
    covered: Sequence[int]  # the groups that hold the cedent's cover
    ranking: str
    base = 0.0
    least_confidence = 0.0
    hopeful = False  # whether rows on which the cedent is unknown may count towards the base

    def __init__(self, task: Task, axes: Mapping[str, Sequence[str]]) -> None:
        self.task, self.axes = task, axes

    @abstractmethod
    def groups(self, states: Mapping[str, Array]) -> Codes:
        """The group by [question, stratum], from each role's truth and each axis's category there."""

    @abstractmethod
    def cells(self, tally: Tally) -> Floats:
        """The cells by [cell, rule]. Rows on which anything is unknown are in none."""

    @abstractmethod
    def holds(self, tally: Tally, cells: Floats) -> tuple[Flags, Floats]:
        """Which rules satisfy the quantifiers, and the cells to show for them."""

    @abstractmethod
    def log_p(self, cells: Floats, unit: Floats) -> Floats:
        """ln of the chance of such cells if the walked cedent made no difference."""

    @abstractmethod
    def measures(self, cells: Floats, unit: Floats) -> dict[str, Floats]:
        """What a result stores beside its cells."""

    def measure(self, name: str, cells: Floats, unit: Floats) -> Floats:
        return self.measures(cells, unit)[name]

    def measure_names(self) -> list[str]:
        return list(self.measures(np.empty((len(self.cell_names), 0)), np.empty(0)))

    def floors(self, total: Floats, complete: bool, bar: tuple[str, float] | None) -> Floats:
        """For each question, the fewest ``counted`` rows of any rule that holds and ranks above the ``bar``."""
        return np.full(total.shape[1], self.base)

    @abstractmethod
    def gains(self, cells: Floats, shorter: Floats, unit: Floats, log_level: float | None) -> Flags:
        """Whether rules say more than the same rules without one literal; by a test, given a level."""
