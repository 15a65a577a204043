"""What a search found. Rules are held as arrays, and become text or ``Rule`` objects on demand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Codes, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import Notice
from glassmine.data.prepare.population import Population
from glassmine.data.schema import Field
from glassmine.learners.guha import wording
from glassmine.learners.guha.literals import Literal, Vocabulary
from glassmine.logic.condition import ALWAYS, AnyOf, Formula, all_of, any_of
from glassmine.logic.fourfold import FourFold
from glassmine.logic.rule import Rule
from glassmine.search.tables import MEASURES, Tables, log_fisher

FOUR_CELLS = ("a", "b", "c", "d")
_BATCH = 1 << 16  # rules whose measures are worked out at once


@dataclass(frozen=True, eq=False)
class Cedents:
    """One role of every rule: rule ``i`` has the literals ``members[index[i]]``."""

    vocabulary: Vocabulary
    members: Codes
    index: Codes

    def clauses(self, i: int) -> list[list[Literal]]:
        words, members = self.vocabulary, self.members[self.index[i]]
        runs = groupby(members[members >= 0].tolist(), words.clause.__getitem__)
        return [[words.literals[number] for number in run] for _, run in runs]

    def formula(self, i: int) -> Formula:
        return all_of(any_of(literal.formula for literal in clause) for clause in self.clauses(i))

    def text(self, i: int) -> str:
        clauses = self.clauses(i)
        texts = [" or ".join(map(str, clause)) for clause in clauses]
        wide = [len(clause) > 1 or isinstance(clause[0].formula, AnyOf) for clause in clauses]
        return (
            " and ".join(f"({t})" if w and len(texts) > 1 else t for t, w in zip(texts, wide, strict=True))
            or "always"
        )

    def texts(self) -> pl.Series:
        """``text`` for every rule."""
        used, back = np.unique(self.index, return_inverse=True)
        literals, members = self.vocabulary.literals, self.members[used]
        joins = len(set(self.vocabulary.clause.tolist())) < len(literals)
        if joins or any(isinstance(literal.formula, AnyOf) for literal in literals):
            distinct = replace(self, index=used)
            return pl.Series([distinct.text(i) for i in range(len(used))], dtype=pl.String).gather(back)
        names = pl.Series([*map(str, literals), None], dtype=pl.String)
        parts = pl.DataFrame({str(k): names.gather(column) for k, column in enumerate(members.T)})
        joined = pl.concat_str(pl.all(), separator=" and ", ignore_nulls=True)
        return (
            parts.select(pl.when(pl.col("0").is_null()).then(pl.lit("always")).otherwise(joined))
            .to_series()
            .gather(back)
        )

    def lengths(self) -> Array:
        return (self.members >= 0).sum(axis=1)[self.index]


@dataclass(frozen=True, eq=False, kw_only=True)
class Found:
    """``cells`` is by [cell, rule]. ``values`` holds the measures that do not follow from four cells.

    ``axes`` has the categories of tabulated columns, and ``fields`` says how to read another table.
    """

    procedure: str
    cedents: Mapping[str, Cedents]
    cell_names: tuple[str, ...]
    cells: Array
    values: Mapping[str, Floats]
    account: wording.Account
    task: dict[str, Any]
    axes: Mapping[str, Vocabulary]
    fields: tuple[Field, ...]
    name: str
    n_rows: int
    notices: tuple[Notice, ...] = ()
    weights: Field | None = None  # the column that weighed the rows
    making: Population | None = None  # the steps from a raw table to the one that was mined

    def __len__(self) -> int:
        return int(self.cells.shape[1])

    def take(self, rules: Array) -> Found:
        return replace(
            self,
            cedents={role: replace(c, index=c.index[rules]) for role, c in self.cedents.items()},
            cells=self.cells.take(rules, axis=1),
            values={name: column[rules] for name, column in self.values.items()},
        )

    def without(self, hidden: Array, reason: str) -> Found:
        """The other rules, with the ``hidden`` ones entered in the account."""
        counts = dict(self.account.hidden)
        counts[reason] = counts.get(reason, 0) + int(np.count_nonzero(hidden))
        account = msgspec.structs.replace(self.account, hidden={k: n for k, n in counts.items() if n})
        return replace(self.take(np.flatnonzero(~hidden)), account=account)

    def best(self, most: int | None) -> Found:
        """The first ``most`` rules."""
        return self if most is None else self.without(np.arange(len(self)) >= most, "weaker")

    @property
    def of_baskets(self) -> bool:
        return self.procedure in ("associations", "itemsets")

    @property
    def four_fold(self) -> bool:
        return self.procedure in ("4ft", "associations")

    @property
    def fuzzy(self) -> bool:
        return any(literal.fuzzy for c in self.cedents.values() for literal in c.vocabulary.literals)

    def column_names(self) -> list[str]:
        """The numbers that every rule has."""
        derived = [*MEASURES, *["log_p"] * (not self.fuzzy)] if self.four_fold else []
        cells = self.cell_names if not self.axes else ()
        return list(dict.fromkeys([*cells, *derived, *self.values]))

    def column(self, name: str) -> Array:
        if name not in self.column_names():
            raise unknown("measure", name, self.column_names())
        if name in self.values:
            return self.values[name]
        if name in self.cell_names:
            return self.cells[self.cell_names.index(name)]
        measure, out = MEASURES.get(name, log_fisher), np.empty(len(self))
        for start in range(0, len(self), _BATCH):
            out[start : start + _BATCH] = measure(Tables.of(*self.cells[:, start : start + _BATCH]))
        return out

    def to_frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """A row for each rule. P-values are natural logarithms, since they often underflow a float."""
        series = {role: c.texts() for role, c in self.cedents.items() if columns is None or role in columns}
        for name in self.column_names():
            if columns is None or name in columns:
                values = self.column(name)
                series[name] = pl.Series(values.astype(np.int64) if values.dtype == np.int32 else values)
        if self.axes and columns is None:
            marked = "/".join(axis.columns[0] for axis in self.axes.values())
            series |= {
                f"{marked}: {n}": pl.Series(c) for n, c in zip(self.cell_names, self.cells, strict=True)
            }
        return pl.DataFrame(series)

    def rule(self, i: int) -> Rule:
        """Fuzzy literals become the crisp ones that hold where their degree is over a half."""
        if not self.four_fold:
            raise GlassmineError("These findings are not four-fold rules. See to_frame() and sentence().")
        formulas = {role: cedents.formula(i) for role, cedents in self.cedents.items()}
        table = FourFold(*map(float, self.cells[:, i]))
        return Rule(formulas["antecedent"], formulas["succedent"], table, formulas.get("condition", ALWAYS))

    def sentence(self, i: int) -> str:
        texts = {role: cedents.text(i) for role, cedents in self.cedents.items()}
        axes = {name: (axis.columns[0], [str(x) for x in axis.literals]) for name, axis in self.axes.items()}
        values = {name: float(column[i]) for name, column in self.values.items()}
        return wording.sentence(self.procedure, texts, axes, self.cells[:, i].tolist(), values)

    def summary(self) -> str:
        """How many rules were tested, with which correction, and how many were hidden and why."""
        return wording.summary(self.account)
