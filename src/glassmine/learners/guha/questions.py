"""From the cedents of the roles that are not walked to strata, groups and something that counts them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.data.dataset import Dataset
from glassmine.learners.guha.fuzzy import Degrees
from glassmine.learners.guha.literals import Vocabulary
from glassmine.learners.guha.procedure import NOWHERE, Procedure, Tally
from glassmine.search import table_kernels
from glassmine.search.cedents import EMPTY
from glassmine.search.covers import TRUE, UNKNOWN, Categories, Counter, Covers, categorise, combine
from glassmine.search.tables import ratio

MOST_QUESTIONS = 128  # answered by one walk


@dataclass(frozen=True, eq=False)
class Questions:
    """``groups[q, s]`` is the group into which question ``q`` puts the ``counter``'s stratum ``s``."""

    counter: Counter
    groups: Codes
    n_groups: int
    complete: bool  # whether every asked cedent is known on every row
    weighted: bool  # whether weights differ from numbers of observations

    @cached_property
    def total(self) -> Floats:
        """Rows by [group, question]."""
        return self._whole(1)

    @cached_property
    def _squares(self) -> Floats:
        return self._whole(2)

    def _whole(self, power: int) -> Floats:
        every = np.arange(len(self.groups))
        return self._regroup(self.counter.count(EMPTY, power=power), np.zeros_like(every), every)

    def _regroup(self, histograms: Floats, rows: Ints, questions: Ints) -> Floats:
        out = np.zeros((self.n_groups, len(rows)))
        table_kernels.regroup(histograms, rows, self.groups, questions, out)
        return out

    def tally(
        self, cedents: Codes, rows: Ints, questions: Ints, true: Floats | None = None, weigh: bool = True
    ) -> Tally:
        """Count ``cedents[rows]`` for ``questions``. ``true`` is the histograms, if they are at hand.

        Without ``weigh`` the units are left at 1.
        """
        firsts = np.diff(rows, prepend=-1) != 0
        wanted, rows = rows[firsts], np.cumsum(firsts) - 1
        cedents = cedents.take(wanted, axis=0)
        true = self.counter.count(cedents) if true is None else true.take(wanted, axis=0)
        inside = possible = self._regroup(true, rows, questions)
        if self.counter.incomplete.any():
            doubtful = np.logical_or.reduce(self.counter.incomplete.take(cedents.T))
            true[doubtful] = self.counter.count(cedents[doubtful], possible=True)
            possible = self._regroup(true, rows, questions)
        total, unit = self.total.take(questions, axis=1), np.ones(len(rows))
        if self.weighted and weigh:
            # Kish's effective weight, in the cell where it is largest: a few heavy rows prove little.
            squares = self._regroup(self.counter.count(cedents, power=2), rows, questions)
            rest = np.where(total - inside > 1e-9 * total, total - inside, np.nan)
            units = np.vstack([ratio(squares, inside), ratio(self._squares[:, questions] - squares, rest)])
            unit = np.nan_to_num(np.fmax.reduce(units, axis=0), nan=1.0)
        return Tally(inside, possible, total, unit)


class Board:
    """A table laid out for a procedure. ``vocabularies`` holds its roles, and its axes as a literal a category."""

    def __init__(self, data: Dataset, procedure: Procedure, vocabularies: Mapping[str, Vocabulary]) -> None:
        self.data, self.procedure, self.vocabularies = data, procedure, vocabularies
        self.fuzzy = any(literal.fuzzy for words in vocabularies.values() for literal in words.literals)
        self.categories = {
            role: categorise(data, [literal.formula for literal in words.literals])
            for role, words in vocabularies.items()
        }

    def pose(self, cedents: Mapping[str, Codes], columns: frozenset[str]) -> Questions:
        """The questions that rows of ``cedents`` make. They test only ``columns``."""
        procedure, data = self.procedure, self.data
        weighted = data.weights is not None and procedure.task.weighting == "sampling"
        if self.fuzzy:
            degrees = Degrees(data, self.vocabularies, cedents, procedure.task.t_norm)
            return Questions(degrees, degrees.groups, procedure.n_groups, False, False)
        used = {
            role: [found for name, found in self.categories[role].items() if name in columns]
            for role in (*cedents, *procedure.tabulated)
        }
        strata, examples = _strata([found for each in used.values() for found in each], data.n_rows)
        states = {role: self._truth(role, used[role], examples) for role in used}
        for role, members in cedents.items():
            states[role] = combine(states[role], self.vocabularies[role].clause, members)
        complete = not any((states[role] == UNKNOWN).any() for role in cedents)
        for axis in procedure.tabulated:
            true = states[axis] == TRUE
            states[axis] = np.where(true.any(axis=0), true.argmax(axis=0), NOWHERE)[None]
        # Strata that no question tells apart are counted as one.
        groups, merged = np.unique(procedure.groups(states), axis=1, return_inverse=True)
        walked = list(self.categories[procedure.walked].values())
        counter = Covers(
            walked, self.vocabularies[procedure.walked].clause, merged.ravel()[strata], data.weights
        )
        return Questions(
            counter, np.ascontiguousarray(groups, np.int32), procedure.n_groups, complete, weighted
        )

    def _truth(self, role: str, used: Sequence[Categories], rows: Ints) -> Array:
        truth = np.zeros((len(self.vocabularies[role].literals), len(rows)), dtype=np.int8)
        for found in used:
            truth[found.literals] = found.truth[:, found.codes[rows]]
        return truth


def _strata(columns: Sequence[Categories], n_rows: int) -> tuple[Ints, Ints]:
    """Number the combinations of categories that occur: each row's, and a row of each."""
    strata, count = np.zeros(n_rows, dtype=np.int64), 1
    for _, codes, truth in columns:
        strata, count = strata * truth.shape[1] + codes + 1, count * truth.shape[1]
        if count > 4 * n_rows:
            strata = np.unique(strata, return_inverse=True)[1]
        else:
            strata = (np.cumsum(np.bincount(strata) > 0) - 1)[strata]
        count = int(strata.max()) + 1
    examples = np.empty(count, dtype=np.int64)
    examples[strata] = np.arange(n_rows)
    return strata, examples
