"""The ways to lengthen a clause, ranked by FOIL's information gain (Quinlan, 1990).

A *move* is a test, after any atoms that bring in its variables. Looking ahead in this way takes the place of
determinate literals, and finds paths between the head's variables whose single steps gain nothing. The gain
counts examples rather than bindings, which any atom with many matches would inflate.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Flags, Floats
from glassmine.base.words import exact
from glassmine.data.bins import midpoints
from glassmine.learners.relational.clauses import (
    Atom,
    Body,
    Comparison,
    Goal,
    Sign,
    Term,
    positive,
    variables,
)
from glassmine.learners.relational.datalog import ORIGIN, Database
from glassmine.learners.relational.facts import codes
from glassmine.learners.relational.theory import Argument, Search, Signatures

MOST_BINDINGS = 1_000_000
PATH_BINDINGS = 300_000  # in all the paths of one length that are followed past their first step
PATHS = 16  # of one length
FEW_CONSTANTS = 12  # with more, a column's values are not tried one by one in negated atoms
FEW_NUMBERS = 6  # with more in a clause, only those of one type are compared


@dataclass(frozen=True)
class Language:
    """What clauses for ``target`` may say. The head's variables are 0, 1 and so on."""

    target: str
    background: Sequence[str]
    signatures: Signatures
    search: Search
    recursive: bool = False

    @cached_property
    def head(self) -> Atom:
        return Atom(self.target, tuple(range(len(self.signatures[self.target]))))

    def arguments(self, body: Body) -> dict[int, Argument]:
        """The column from which each variable takes its values."""
        found: dict[int, Argument] = {}
        for atom in (self.head, *positive(body)):
            for term, argument in zip(atom.terms, self.signatures[atom.relation], strict=True):
                if isinstance(term, int):
                    found.setdefault(term, argument)
        return found

    @cached_property
    def _choices(self) -> tuple[float, float]:
        tested = sum(a.constants or a.ordered for name in self.background for a in self.signatures[name])
        return 1 + math.log2(1 + len(self.background)), math.log2(1 + tested)

    def bits(self, body: Body) -> float:
        """Roughly what it takes to write the literals down."""
        relation, column = self._choices
        total = 0.0
        for goal in body:
            constants = sum(isinstance(term, str) for term in goal.terms)
            if isinstance(goal, Atom):
                total += relation + (len(goal.terms) > 1) + goal.negated / 2 + 2 * constants
            else:
                total += (
                    3 if not constants else column + (6 if goal.numeric else 2.5 if goal.sign == "!=" else 2)
                )
        return total


class Move(NamedTuple):
    """``p`` positive and ``n`` negative examples remain. ``purer`` is the rise in bits of the bindings' purity."""

    goals: Body
    p: int
    n: int
    purer: float = 0.0


@dataclass(frozen=True, eq=False)
class Bindings:
    """Every way to satisfy ``body`` for each example. The first ``positives`` of the ``examples`` are positive."""

    language: Language
    database: Database
    positives: int
    examples: int
    frame: pl.DataFrame
    body: Body = ()

    @classmethod
    def of(cls, language: Language, database: Database, good: pl.DataFrame, bad: pl.DataFrame) -> Bindings:
        frame = pl.concat([good, bad], rechunk=True).with_row_index(ORIGIN)
        return cls(language, replace(database, limit=MOST_BINDINGS), len(good), len(frame), frame)

    def extended(self, goals: Body) -> Bindings:
        body = (*self.body, *goals)
        frame = self.database.solve(goals, self.frame, self.language.arguments(body).keys())
        return replace(self, frame=frame, body=body)

    @cached_property
    def origins(self) -> Array:
        return self.frame[ORIGIN].to_numpy().astype(np.intp)

    @cached_property
    def columns(self) -> dict[int, Array]:
        return {variable: codes(self.frame[str(variable)]) for variable in self.arguments}

    @cached_property
    def arguments(self) -> dict[int, Argument]:
        return self.language.arguments(self.body)

    @cached_property
    def cover(self) -> tuple[int, int]:
        return self.counted(self.origins)

    def counted(self, origins: Array) -> tuple[int, int]:
        seen = np.zeros(self.examples, dtype=np.bool_)
        seen[origins] = True
        return int(np.count_nonzero(seen[: self.positives])), int(np.count_nonzero(seen[self.positives :]))

    @cached_property
    def _purity(self) -> float:
        return _purity(self.origins, self.positives)

    def gain(self, p: Array | int, n: Array | int) -> Floats:
        before = self.cover[0] / sum(self.cover)
        return p * np.log2(np.maximum(p, 1) / np.maximum(p + n, 1) / before)

    def tests(self, focus: set[int], judge: Bindings) -> Iterator[Move]:
        """Single literals on a variable in ``focus``. Constants are chosen for their gain over ``judge``."""
        for goal, mask in self._masks(focus):
            origins = self.origins[mask]
            if len(origins) < len(mask) and (cover := self.counted(origins))[0]:
                yield Move((goal,), *cover, _purity(origins, self.positives) - self._purity)
        for variable in sorted(focus) if self.language.search.constants else ():
            if self.arguments[variable].constants:
                yield from self._equalities(variable, judge)
            if self._ordered(variable):
                yield from self.cuts(variable, judge)

    def openers(self, focus: set[int]) -> Iterator[tuple[Move, int]]:
        """Atoms that lead from an entity in ``focus`` to new variables, each with the bindings it would leave."""
        for name in self.language.background:
            for atom, positions in self._atoms(name, focus):
                bound = [int(atom.terms[i]) for i in positions]
                if len(bound) == len(atom.terms) or not any(self.arguments[v].entity for v in bound):
                    continue
                counts = self._matches(atom, positions)
                repeats = any(
                    other.relation == name and all(other.terms[i] == atom.terms[i] for i in positions)
                    for other in positive(self.body)
                )
                if (cover := self.counted(self.origins[counts > 0]))[0] and not (
                    repeats and counts.max() == 1
                ):
                    yield Move((atom,), *cover), int(counts.sum())

    def _ordered(self, variable: int) -> bool:
        argument = self.arguments[variable]
        return argument.ordered and not (argument.entity and variable in self.language.head.terms)

    def _masks(self, focus: set[int]) -> Iterator[tuple[Goal, Flags]]:
        language = self.language
        for name in language.background:
            for atom, positions in self._atoms(name, focus):
                found = self._matches(atom, positions) > 0
                yield atom, found
                if language.search.negation:
                    yield Atom(name, atom.terms, negated=True), ~found
                    yield from self._absences(atom, positions)
        # One recursive literal, with no new variable, keeps the recursion linear, as SQL needs it.
        if language.recursive and all(atom.relation != language.target for atom in positive(self.body)):
            for atom, positions in self._atoms(language.target, focus):
                if len(positions) == len(atom.terms) and atom != language.head:
                    yield atom, self._matches(atom, positions) > 0
        numbers = sum(map(self._ordered, self.arguments))
        for pair in combinations(self.arguments, 2):
            if focus.isdisjoint(pair):
                continue
            alike = self.arguments[pair[0]].type == self.arguments[pair[1]].type
            signs: list[Sign] = ["=", "!="] if alike else []
            if all(map(self._ordered, pair)) and (alike or numbers <= FEW_NUMBERS):
                signs += ["<", ">", "<=", ">="]
            for sign in signs:
                comparison = Comparison(sign, pair)
                yield comparison, self.database.holds(comparison, self.frame)

    def _atoms(self, name: str, focus: set[int]) -> Iterator[tuple[Atom, tuple[int, ...]]]:
        """Every placing of old variables of the right type, with new ones in the other positions."""
        signature = self.language.signatures[name]
        fitting = [[v for v, own in self.arguments.items() if own.type == a.type] for a in signature]
        fresh, arity = 1 + max(variables((self.language.head, *self.body))), len(signature)
        sizes = [arity] if name == self.language.target else range(1, 1 + (3 if arity <= 4 else 2))
        for size in sizes:
            for positions in combinations([i for i in range(arity) if fitting[i]], size):
                if arity > 4 and size > 1 and positions[0]:  # a wide table is entered by its first column
                    continue
                for chosen in product(*(fitting[i] for i in positions)):
                    if len(set(chosen)) == size and not focus.isdisjoint(chosen):
                        old = dict(zip(positions, chosen, strict=True))
                        yield Atom(name, tuple(old.get(i, fresh + i) for i in range(arity))), positions

    def _matches(self, atom: Atom, positions: tuple[int, ...]) -> Array:
        columns = [
            self.columns[term] if isinstance(term, int) else np.uint32([self.database.constants.code(term)])  # type: ignore[arg-type]
            for term in (atom.terms[i] for i in positions)
        ]
        return self.database.relations[atom.relation].matches(positions, columns)  # type: ignore[arg-type]

    def _absences(self, atom: Atom, positions: tuple[int, ...]) -> Iterator[tuple[Goal, Flags]]:
        """That an entity has no row with a certain constant."""
        if not self.language.search.constants or len(positions) > 1:
            return
        if not self.arguments[int(atom.terms[positions[0]])].entity:
            return
        relation = self.database.relations[atom.relation]
        for i, argument in enumerate(self.language.signatures[atom.relation]):
            if argument.constants and i not in positions and relation.repeats(positions[0]):
                for code in relation.commonest(i, FEW_CONSTANTS):
                    terms: tuple[Term, ...] = (
                        *atom.terms[:i],
                        self.database.constants.texts[code],
                        *atom.terms[i + 1 :],
                    )
                    absent = Atom(atom.relation, terms, negated=True)
                    yield absent, self._matches(absent, (*positions, i)) == 0

    def _equalities(self, variable: int, judge: Bindings) -> Iterator[Move]:
        """The best constant to equal, and the best to differ from."""
        known = self.columns[variable] > 0
        pairs = np.sort(self.columns[variable][known].astype(np.int64) * self.examples + self.origins[known])
        if not len(pairs):
            return
        cells, origins = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], self.examples)
        values, which = np.unique(cells, return_inverse=True)
        good, only = origins < self.positives, np.bincount(origins)[origins] == 1

        def tally(mask: Flags) -> Array:
            return np.bincount(which[mask], minlength=len(values))

        p, n = self.counted(origins)
        covers: dict[Sign, tuple[Array, Array]] = {
            "=": (tally(good), tally(~good)),
            "!=": (p - tally(good & only), n - tally(~good & only)),
        }
        for sign, (ps, ns) in covers.items():
            for best in np.argsort(-judge.gain(ps, ns), kind="stable")[: 2 if sign == "=" else 1]:
                if ps[best]:
                    goal = Comparison(sign, (variable, self.database.constants.texts[values[best]]))
                    purer = _purity(self.origins[self.database.holds(goal, self.frame)], self.positives)
                    yield Move((goal,), int(ps[best]), int(ns[best]), purer - self._purity)

    def cuts(self, variable: int, judge: Bindings) -> Iterator[Move]:
        """The best upper bound and the best lower bound. An example passes if its most extreme value does."""
        numbers = self.database.constants.numbers(self.columns[variable])
        sides: tuple[tuple[Sign, int], ...] = (("<=", 1), (">", -1))
        for sign, side in sides:
            least = np.full(self.examples, np.nan)
            np.fmin.at(least, self.origins, side * numbers)
            order = np.argsort(least)[: np.count_nonzero(~np.isnan(least))]
            rising = least[order]
            ends = np.flatnonzero(rising[1:] > rising[:-1])
            if len(ends):
                ps = np.cumsum(order < self.positives)[ends]
                best = int(np.argmax(judge.gain(ps, ends + 1 - ps)))
                low, high = np.sort(side * rising[ends[best] : ends[best] + 2])
                cut = exact(midpoints(np.array([low]), np.array([high]))[0])
                yield Move(
                    (Comparison(sign, (variable, cut)),), int(ps[best]), int(ends[best] + 1 - ps[best])
                )


def _purity(origins: Array, positives: int) -> float:
    return math.log2(max(1, int(np.count_nonzero(origins < positives))) / max(1, len(origins)))


def moves(start: Bindings, reach: int) -> list[Move]:
    """Moves of up to ``reach`` atoms and a test, the best first. Longer ones are not sought once one is flawless."""
    language = start.language
    reach = min(reach, language.search.max_literals - len(start.body) - 1)
    level, found = [(start, set(start.arguments))], []
    for depth in range(reach + 1):
        for state, focus in level:
            path = state.body[len(start.body) :]
            found += [move._replace(goals=(*path, *move.goals)) for move in state.tests(focus, start)]
        if depth == reach or any((move.p, move.n) == (start.cover[0], 0) for move in found):
            break
        level = _further(level, start)
    if not found:
        return []
    p, n, purer = (np.array(column) for column in list(zip(*found, strict=True))[1:])
    # A test that favours the bindings of positive examples may pay off with the next one, so it counts for half.
    gains = start.gain(p, n) + p * np.maximum(purer, 0) / 2 * (n > 0)
    worth = gains - weight(start) * np.array([language.bits(move.goals) for move in found])
    return [found[i] for i in np.argsort(-worth.round(9), kind="stable") if gains[i] > 1e-9]


def weight(state: Bindings) -> float:
    """How much a clause's length counts against it. A handful of examples could not pay for any clause."""
    return min(1, state.examples / 60)


def _further(level: Sequence[tuple[Bindings, set[int]]], start: Bindings) -> list[tuple[Bindings, set[int]]]:
    """The paths that are one atom longer: those that keep most positive examples, with the fewest bindings."""
    steps = []
    for state, focus in level:
        steps += [(state, *opener) for opener in state.openers(focus)]
        if len(path := positive(state.body[len(start.body) :])) == 1:  # or ask the same of another variable
            others = set(start.arguments) - variables(path)
            steps += [
                (state, m, size)
                for m, size in state.openers(others)
                if positive(m.goals)[0].relation == path[0].relation
            ]
    first = level[0][0] is start if level else False
    further, budget = [], 3 * MOST_BINDINGS if first else PATH_BINDINGS
    for state, move, size in sorted(steps, key=lambda step: (-step[1].p, step[2]))[
        : None if first else PATHS
    ]:
        if size <= min(budget, MOST_BINDINGS):
            budget -= size
            longer = state.extended(move.goals)
            further.append((longer, set(longer.arguments) - set(state.arguments)))
    return further
