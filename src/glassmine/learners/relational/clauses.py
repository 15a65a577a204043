"""Function-free Horn clauses. A term is a variable, which is a number, or a constant, which is text."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from glassmine.base.errors import GlassmineError
from glassmine.base.words import listing

type Term = int | str
Sign = Literal["=", "!=", "<", "<=", ">", ">="]

OPERATORS: dict[Sign, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Atom(msgspec.Struct, frozen=True, tag="atom", omit_defaults=True):
    """A row of a relation. In a negated atom, a variable that occurs nowhere else stands for any value."""

    relation: str
    terms: tuple[Term, ...]
    negated: bool = False


class Comparison(msgspec.Struct, frozen=True, tag="comparison"):
    """It is false for a missing value, whatever the sign."""

    sign: Sign
    terms: tuple[Term, Term]

    @property
    def numeric(self) -> bool:
        return self.sign not in ("=", "!=")


type Goal = Atom | Comparison  # a literal of a clause's body
type Body = tuple[Goal, ...]


class Clause(msgspec.Struct, frozen=True):
    head: Atom
    body: Body = ()

    @property
    def uses(self) -> list[str]:
        return [goal.relation for goal in self.body if isinstance(goal, Atom)]

    @property
    def recursive(self) -> bool:
        return self.head.relation in self.uses

    def occurrences(self) -> Counter[Term]:
        return Counter(term for goal in (self.head, *self.body) for term in goal.terms)


def variables(goals: Iterable[Goal]) -> set[int]:
    return {term for goal in goals for term in goal.terms if isinstance(term, int)}


def positive(body: Iterable[Goal]) -> list[Atom]:
    return [goal for goal in body if isinstance(goal, Atom) and not goal.negated]


def substituted(clause: Clause, mapping: Mapping[Term, Term]) -> Clause:
    def change(goal: Any) -> Any:
        return replace(goal, terms=tuple(mapping.get(term, term) for term in goal.terms))

    return Clause(change(clause.head), tuple(map(change, clause.body)))


def normal(clause: Clause) -> Clause:
    """The same clause with equalities substituted, and each test after the atoms that give it values."""
    for goal in clause.body:
        if isinstance(goal, Comparison) and goal.sign == "=" and variables([goal]):
            new, old = sorted(goal.terms, key=lambda term: term if isinstance(term, int) else -1)
            rest = tuple(other for other in clause.body if other != goal)
            return normal(substituted(Clause(clause.head, rest), {old: new}))
    atoms = positive(clause.body)

    def place(goal: Goal) -> tuple[int, bool]:
        if isinstance(goal, Atom) and not goal.negated:
            return atoms.index(goal), False
        firsts = (next((i for i, a in enumerate(atoms) if v in a.terms), -1) for v in variables([goal]))
        return max(firsts, default=-1), True

    ordered = Clause(clause.head, tuple(sorted(dict.fromkeys(clause.body), key=place)))
    numbers = (term for term in ordered.occurrences() if isinstance(term, int))
    return substituted(ordered, {old: new for new, old in enumerate(numbers)})


def unbound(clause: Clause) -> set[int]:
    """The variables of a normal clause that need a value and get none from a table."""
    counts = clause.occurrences()
    tested = variables([clause.head, *(goal for goal in clause.body if isinstance(goal, Comparison))])
    shared = {variable for variable in variables(clause.body) if counts[variable] > 1}
    return (tested | shared) - variables(positive(clause.body))


def outline(clause: Clause) -> tuple[object, ...]:
    """What clauses have in common that differ only in the order of their literals."""
    inner = variables(clause.body) - variables([clause.head])
    return clause.head, *sorted(map(repr, substituted(clause, dict.fromkeys(inner, -1)).body))


def needed(clauses: Sequence[Clause], names: Iterable[str]) -> set[str]:
    """``names`` and every relation that they depend on."""
    found = set(names)
    while more := {name for c in clauses if c.head.relation in found for name in c.uses} - found:
        found |= more
    return found


def strata(clauses: Sequence[Clause]) -> list[list[Clause]]:
    """Groups of clauses whose relations depend on each other. A group uses only itself and earlier groups."""
    below = {clause.head.relation: needed(clauses, [clause.head.relation]) for clause in clauses}
    groups: dict[frozenset[str], list[Clause]] = {}
    for clause in sorted(clauses, key=lambda clause: len(below[clause.head.relation])):
        groups.setdefault(frozenset(below[clause.head.relation]), []).append(clause)
    for group in groups.values():
        own = heads(group)
        if any(isinstance(g, Atom) and g.negated and g.relation in own for c in group for g in c.body):
            raise GlassmineError(
                f"The definition of {listing(own)} depends on its own negation, so it has no single meaning. "
                "Negate only relations that are defined without it."
            )
    return list(groups.values())


def heads(clauses: Iterable[Clause]) -> dict[str, int]:
    """The relations that the clauses define, each with its number of arguments."""
    return {clause.head.relation: len(clause.head.terms) for clause in clauses}
