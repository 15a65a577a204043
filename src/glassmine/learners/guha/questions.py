"""From the cedents of the roles that are not walked to strata, groups and something that counts them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.data.dataset import Dataset
from glassmine.data.parts import Parts
from glassmine.learners.guha.fuzzy import Degrees
from glassmine.learners.guha.literals import Vocabulary
from glassmine.learners.guha.procedure import NOWHERE, Procedure, Tally
from glassmine.search import table_kernels
from glassmine.search.cedents import EMPTY
from glassmine.search.covers import Counter, Covers, Summed, counting_cost
from glassmine.search.divisions import TRUE, UNKNOWN, Categories, Division, combine, divide
from glassmine.search.tables import ratio

MOST_QUESTIONS = 128  # answered by one walk

type _Key = tuple[str, str]  # a role and one of its columns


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


class _Rows:
    """One part of a table. A column is put into categories when that is first asked for."""

    def __init__(self, divisions: Mapping[str, Mapping[str, Division]], data: Dataset) -> None:
        self.divisions, self.data = divisions, data
        self._known: dict[_Key, Categories] = {}

    def categories(self, key: _Key) -> Categories:
        if key not in self._known:
            self._known[key] = self.divisions[key[0]][key[1]].of(self.data)
        return self._known[key]

    def stratified(self, keys: Sequence[_Key]) -> _Stratified:
        columns = [self.categories(key) for key in keys]
        strata, rows = _strata(columns, self.data.n_rows)
        return _Stratified(self, strata, np.column_stack([*(c.codes[rows] for c in columns), rows * 0]))


class _Stratified(NamedTuple):
    """``kinds[strata[r]]`` has row ``r``'s category in some columns, and then a zero. The kinds are sorted."""

    rows: _Rows
    strata: Ints
    kinds: Ints

    def covers(self, role: str, clause: Codes, kinds: Ints, merged: Ints) -> Covers:
        """``merged`` is the stratum to count for each of the ``kinds`` of the whole table."""
        own = merged
        if len(self.kinds) < len(kinds):
            places = np.unique(np.vstack([self.kinds, kinds]), axis=0, return_inverse=True)[1]
            own = merged[places.ravel()[: len(self.kinds)]]
        walked = self.rows.data.each(
            lambda name: self.rows.categories((role, name)), self.rows.divisions[role]
        )
        return Covers(walked, clause, own[self.strata], self.rows.data.weights, int(merged.max()) + 1)


class Board:
    """A table laid out for a procedure. ``vocabularies`` holds its roles, and its axes as a literal a category."""

    def __init__(self, data: Dataset, procedure: Procedure, vocabularies: Mapping[str, Vocabulary]) -> None:
        self.data, self.procedure, self.vocabularies = data, procedure, vocabularies
        self.fuzzy = any(literal.fuzzy for words in vocabularies.values() for literal in words.literals)
        self.divisions = {
            role: divide(data, [literal.formula for literal in words.literals])
            for role, words in vocabularies.items()
        }
        self._parts = data.parts.map(partial(_Rows, self.divisions))

    @cached_property
    def least_weight(self) -> float:
        """That of the lightest row, or 1 if none is lighter."""
        if self.data.weights is None:
            return 1.0
        return min(self.data.parts.each(lambda part: float(part.row_weights().min(initial=1))))

    def pose(self, cedents: Mapping[str, Codes], columns: frozenset[str]) -> Questions:
        """The questions that rows of ``cedents`` make. They test only ``columns``."""
        procedure, data = self.procedure, self.data
        if self.fuzzy:
            count, words, t_norm = len(cedents["succedent"]), self.vocabularies, procedure.task.t_norm
            degrees = data.parts.map(lambda part: Degrees(part, words, cedents, t_norm))
            counter = self._counter(degrees, Degrees.cost_of(data.n_rows, count))
            return Questions(counter, Degrees.groups_of(count), procedure.n_groups, False, False)
        roles = (*cedents, *procedure.tabulated)
        keys = [(role, name) for role in roles for name in self.divisions[role] if name in columns]
        parts = self._parts.map(partial(_Rows.stratified, keys=keys))
        kinds = parts.combine(lambda part: part.kinds, lambda *both: np.unique(np.vstack(both), axis=0))
        states = {
            role: np.zeros((len(self.vocabularies[role].literals), len(kinds)), np.int8) for role in roles
        }
        for (role, name), codes in zip(keys, kinds.T, strict=False):
            division = self.divisions[role][name]
            states[role][division.literals] = division.truth[:, codes]
        for role, members in cedents.items():
            states[role] = combine(states[role], self.vocabularies[role].clause, members)
        complete = not any((states[role] == UNKNOWN).any() for role in cedents)
        for axis in procedure.tabulated:
            true = states[axis] == TRUE
            states[axis] = np.where(true.any(axis=0), true.argmax(axis=0), NOWHERE)[None]
        # Strata that no question tells apart are counted as one.
        groups, merged = np.unique(procedure.groups(states), axis=1, return_inverse=True)
        role, clause = procedure.walked, self.vocabularies[procedure.walked].clause
        covers = parts.map(lambda part: part.covers(role, clause, kinds, merged.ravel()))
        counter = self._counter(covers, counting_cost(data.n_rows, groups.shape[1], data.weights is not None))
        weighted = data.weights is not None and procedure.task.weighting == "sampling"
        return Questions(
            counter, np.ascontiguousarray(groups, np.int32), procedure.n_groups, complete, weighted
        )

    def _counter(self, counters: Parts[Any], cost: float) -> Counter:
        return counters.first() if self.data.in_memory else Summed(counters, cost)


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
