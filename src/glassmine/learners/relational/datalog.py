"""What follows from clauses: each literal is a polars join, and recursion is a semi-naive fixpoint."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from glassmine.base.arrays import Array
from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted
from glassmine.learners.relational.clauses import (
    OPERATORS,
    Atom,
    Clause,
    Comparison,
    Goal,
    Term,
    heads,
    positive,
    strata,
    variables,
)
from glassmine.learners.relational.facts import Constants, Relation, codes, no_rows, some, union, without

MOST_ROWS = 50_000_000  # of a join or a derived relation
ORIGIN = "origin"  # a column of bindings that is no variable: the example that each one came from

_NEWEST = "\0newest"


class TooLarge(GlassmineError):
    def __init__(self, relation: str, limit: int) -> None:
        super().__init__(
            f"Working out {quoted(relation)} takes more than {limit:,} rows. Use a part of the data, "
            "or run the program in a database with `to_sql`."
        )


@dataclass(frozen=True)
class Database:
    """Bindings are frames with a column for each variable, named by its number.

    A join of more than ``limit`` rows is refused; with ``thinning`` it is made on a random part instead.
    A fixpoint is left unfinished once a relation has more than ``enough`` rows.
    """

    constants: Constants
    relations: Mapping[str, Relation]
    limit: int = MOST_ROWS
    thinning: np.random.Generator | None = None
    enough: float = math.inf

    def having(self, frames: Mapping[str, pl.DataFrame]) -> Database:
        return replace(self, relations={**self.relations, **{n: Relation(f) for n, f in frames.items()}})

    def closed_under(self, clauses: Sequence[Clause]) -> Database:
        """The database with every relation that the clauses define."""
        database = self
        for group in strata(clauses):
            database = database.having(database._fixpoint(group))
        return database

    def _fixpoint(self, group: Sequence[Clause]) -> dict[str, pl.DataFrame]:
        known = {name: no_rows(arity) for name, arity in heads(group).items()}
        due = [clause for clause in group if not known.keys() & clause.uses]
        # After the first round, only what uses a row from the round before can be new.
        steps = [
            (
                goal.relation,
                Clause(c.head, (Atom(_NEWEST + goal.relation, goal.terms), *c.body[:i], *c.body[i + 1 :])),
            )
            for c in group
            for i, goal in enumerate(c.body)
            if isinstance(goal, Atom) and goal.relation in known
        ]
        database = self
        while due and max(map(len, known.values())) <= self.enough:
            newest = {}
            for name in known:
                if found := [database.conclusions(clause) for clause in due if clause.head.relation == name]:
                    newest[name] = without(union(*found), known[name])
                    known[name] = pl.concat([known[name], newest[name]], rechunk=known[name].n_chunks() > 16)
                    if len(known[name]) > self.limit:
                        raise TooLarge(name, self.limit)
            database = self.having(known | {_NEWEST + name: rows for name, rows in newest.items()})
            due = [clause for name, clause in steps if len(newest.get(name, ()))]
        return known

    def conclusions(self, clause: Clause) -> pl.DataFrame:
        """The heads that one clause gives from the relations as they stand. None has a missing value."""
        bindings = self.solve(clause.body, pl.DataFrame({ORIGIN: [0]}), variables([clause.head]))
        columns = [
            pl.col(str(term))
            if isinstance(term, int)
            else pl.repeat(self.constants.code(term), pl.len(), dtype=pl.UInt32)
            for term in clause.head.terms
        ]
        return bindings.select(column.alias(str(i)) for i, column in enumerate(columns)).drop_nulls()

    def solve(self, body: Sequence[Goal], bindings: pl.DataFrame, keep: Collection[int]) -> pl.DataFrame:
        """Extend ``bindings`` in every way that makes ``body`` true. Only the variables to ``keep`` remain."""
        waiting = list(body)
        while waiting:
            goal = self._easiest(waiting, {int(name) for name in bindings.columns if name != ORIGIN})
            waiting.remove(goal)
            live = {ORIGIN, *map(str, {*keep, *variables(waiting)})}
            if isinstance(goal, Comparison):
                bindings = bindings.filter(np.broadcast_to(self.holds(goal, bindings), len(bindings)).copy())
            else:
                bindings = self._joined(bindings, goal, live)
            if not live.issuperset(bindings.columns):
                bindings = bindings.select(name for name in bindings.columns if name in live).unique()
        return bindings

    def _easiest(self, waiting: Sequence[Goal], bound: set[int]) -> Goal:
        """Tests come as soon as they can, and an atom that shares no variable as late as it can."""
        atoms = positive(waiting)
        pending = variables(atoms) - bound
        for goal in waiting:
            if not variables([goal]) & pending:
                return goal
        return min(atoms, key=lambda atom: not variables([atom]) & bound)

    def holds(self, comparison: Comparison, bindings: pl.DataFrame) -> Array:
        def side(term: Term) -> Array:
            if isinstance(term, int):
                cells = codes(bindings[str(term)])
                return self.constants.numbers(cells) if comparison.numeric else cells
            return np.array([float(term) if comparison.numeric else self.constants.code(term)])

        left, right = map(side, comparison.terms)
        outcome = OPERATORS[comparison.sign](left, right)
        return outcome if comparison.numeric else outcome & (left != 0) & (right != 0)

    def _joined(self, bindings: pl.DataFrame, atom: Atom, live: set[str]) -> pl.DataFrame:
        relation = self.relations[atom.relation]
        rows = relation.frame
        first = {str(term): atom.terms.index(term) for term in atom.terms if isinstance(term, int)}
        for i, term in enumerate(atom.terms):
            if isinstance(term, str):
                rows = rows.filter(pl.col(str(i)) == self.constants.code(term))
            elif first[str(term)] != i:
                rows = rows.filter(pl.col(str(i)) == pl.col(str(first[str(term)])))
        shared = [name for name in first if name in bindings.columns]
        new = [name for name in first if name in live and name not in shared]
        if not shared and not new:
            return bindings if rows.is_empty() == atom.negated else bindings.clear()
        rows = pl.DataFrame({name: rows[str(first[name])] for name in shared + new})
        if not new:
            return bindings.join(rows, on=shared, how="anti" if atom.negated else "semi")
        whole = rows.shape == relation.frame.shape
        rows = rows if whole else rows.unique()
        size = len(bindings) * len(rows)
        if size > self.limit and shared:
            sized = (
                relation if whole else Relation(rows.select(pl.col(n).alias(str(first[n])) for n in shared))
            )
            size = int(
                sized.matches(tuple(first[n] for n in shared), [codes(bindings[n]) for n in shared]).sum()
            )
        if size > self.limit:
            if self.thinning is None:
                raise TooLarge(atom.relation.removeprefix(_NEWEST), self.limit)
            bindings = some(bindings, max(1, len(bindings) * self.limit // size), self.thinning)
        return bindings.join(rows, on=shared) if shared else bindings.join(rows, how="cross")
