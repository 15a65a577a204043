"""An induced program as plain data: all that is saved, and no row of any table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import Notice
from glassmine.base.words import counted, quoted
from glassmine.learners.method import Settings
from glassmine.learners.relational.clauses import (
    Atom,
    Clause,
    Comparison,
    heads,
    needed,
    positive,
    strata,
    unbound,
)
from glassmine.learners.relational.prolog import clause_text, is_number, name_text

Kind = Literal["boolean", "integer", "number", "text"]


class Search(Settings, frozen=True, kw_only=True):
    max_literals: Annotated[int, Meta(ge=1, le=12, description="Most literals in a clause's body.")] = 6
    max_rules: Annotated[int, Meta(ge=1, description="Most clauses for a target.")] = 20
    min_leaf: Annotated[int, Meta(ge=1, description="Fewest positive examples that a clause must add.")] = 1
    min_precision: Annotated[
        float, Meta(gt=0.5, le=1, description="Least share of a clause's conclusions that must be right.")
    ] = 0.8
    backtracks: Annotated[int, Meta(ge=0, description="Runner-up literals to try for each clause.")] = 20
    negation: Annotated[bool, Meta(description="Allow negated relations.")] = True
    recursion: Annotated[bool, Meta(description="Allow a target in its own clauses.")] = True
    constants: Annotated[bool, Meta(description="Allow constants and numeric thresholds.")] = True
    questions: Annotated[int, Meta(ge=0, description="Most questions to the oracle for a target.")] = 30


class Argument(msgspec.Struct, frozen=True):
    """A column. Those of one ``type`` can share a variable.

    ``entity`` says that the type's values are things that tables describe, ``constants`` that a clause may name
    a value, and ``ordered`` that it may compare the value with a number.
    """

    column: str
    kind: Kind
    type: str = ""
    entity: bool = False
    constants: bool = False
    ordered: bool = False


type Signatures = Mapping[str, tuple[Argument, ...]]


class Learnt(msgspec.Struct, frozen=True):
    """A clause, with the positive and negative examples that it gives. A pinned one is never changed."""

    clause: Clause
    right: int = 0
    wrong: int = 0
    pinned: bool = False


class Target(msgspec.Struct, frozen=True):
    """``right`` of the ``positives`` and ``wrong`` of the ``negatives`` follow from the whole program."""

    name: str
    clauses: tuple[Learnt, ...]
    positives: int
    negatives: float
    right: int
    wrong: int
    closed_world: bool
    negative_table: str | None = None
    rejected: tuple[Clause, ...] = ()
    positive_table: bool = False  # whether its own table gave positive examples

    @property
    def errors(self) -> int:
        return self.positives - self.right + self.wrong

    def summary(self) -> str:
        return (
            f"{name_text(self.name)}: derives {self.right:,} of {counted(self.positives, 'positive example')} and "
            f"{self.wrong:,} of {self.negatives:,.0f} negative{' (closed world)' if self.closed_world else ''}."
        )


class Theory(msgspec.Struct, frozen=True):
    """``signatures`` has the ``background``, the targets, and the tables that the definitions use."""

    targets: tuple[Target, ...]
    definitions: tuple[Clause, ...]
    background: tuple[str, ...]
    signatures: dict[str, tuple[Argument, ...]]
    declared: dict[str, tuple[str, ...]]
    search: Search
    notices: tuple[Notice, ...] = ()
    missing: tuple[str, ...] = ()  # this and the rest are as the tables were read
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None

    def target(self, name: str | None) -> str:
        names = [target.name for target in self.targets]
        if name is None and len(names) > 1:
            raise GlassmineError(
                f"The program has several targets. Set `target` to one of: {', '.join(names)}."
            )
        if name is not None and name not in (known := [*names, *heads(self.definitions)]):
            raise unknown("target", name, known)
        return name or names[0]

    def clauses(self, *names: str) -> list[Clause]:
        """The clauses on which these relations depend."""
        everything = [*self.definitions, *(learnt.clause for t in self.targets for learnt in t.clauses)]
        wanted = needed(everything, names)
        return [clause for clause in everything if clause.head.relation in wanted]

    def unlearnt(self) -> dict[str, int]:
        """The targets for which no clause was found, each with its number of arguments."""
        return {t.name: len(self.signatures[t.name]) for t in self.targets if not t.clauses}

    def kinds(self) -> dict[str, list[Kind]]:
        return column_kinds(self.clauses(*self.signatures), self.signatures)

    def check(self) -> None:
        if not self.targets or any(target.name not in self.signatures for target in self.targets):
            raise GlassmineError("a target is missing")
        check_clauses(self.clauses(*self.signatures), {name: len(a) for name, a in self.signatures.items()})

    def text(self) -> str:
        used = self.clauses(*(target.name for target in self.targets))
        looping = [group for group in strata(used) if any(heads(group).keys() & c.uses for c in group)]
        lines = [
            f":- table {name_text(n)}/{arity}." for group in looping for n, arity in heads(group).items()
        ]
        if given := [clause_text(clause) for clause in self.definitions if clause in used]:
            lines += ["% Given:", *given]
        for target in self.targets:
            lines.append(f"% {target.summary()}")
            texts = [clause_text(learnt.clause) for learnt in target.clauses]
            width = min(70, max(map(len, texts), default=0))
            for text, learnt in zip(texts, target.clauses, strict=True):
                remark = (
                    f"{learnt.right:,} right, {learnt.wrong:,} wrong{', pinned' if learnt.pinned else ''}"
                )
                lines.append(f"{text:{width}}  % {remark}")
            if not texts:
                lines.append("% No clause was found.")
        return "\n".join(lines)


def check_clauses(clauses: Sequence[Clause], arities: Mapping[str, int]) -> None:
    """Refuse clauses that cannot be run on relations with these numbers of arguments."""
    known = {**heads(clauses), **arities}
    for clause in clauses:
        for goal in (clause.head, *clause.body):
            if isinstance(goal, Comparison):
                if goal.numeric and not all(isinstance(t, int) or is_number(t) for t in goal.terms):
                    raise GlassmineError(f"Only numbers can be compared in: {clause_text(clause)}")
            elif goal.relation not in known:
                raise unknown("table or definition", goal.relation, known)
            elif len(goal.terms) != known[goal.relation]:
                raise GlassmineError(
                    f"{quoted(goal.relation)} takes {counted(known[goal.relation], 'argument')}, "
                    f"not {len(goal.terms)} as in: {clause_text(clause)}"
                )
        if unbound(clause):
            raise GlassmineError(f"A variable gets no value in: {clause_text(clause)}")
    strata(clauses)


def widest(kinds: Iterable[Kind]) -> Kind:
    found = set(kinds)
    return found.pop() if len(found) == 1 else "number" if found == {"integer", "number"} else "text"


def constant_kind(constant: str) -> Kind:
    return "text" if not is_number(constant) else "integer" if constant.lstrip("-").isdigit() else "number"


def column_kinds(clauses: Sequence[Clause], signatures: Signatures) -> dict[str, list[Kind]]:
    """What each relation's columns hold. A defined relation holds what its clauses take from others."""
    kinds = {name: [argument.kind for argument in arguments] for name, arguments in signatures.items()}
    found: dict[str, list[set[Kind]]] = {
        n: [set() for _ in range(arity)] for n, arity in heads(clauses).items()
    }

    def sources(atom: Atom, position: int) -> set[Kind]:
        return found[atom.relation][position] if atom.relation in found else {kinds[atom.relation][position]}

    size = -1
    while size < (size := sum(len(column) for columns in found.values() for column in columns)):
        for clause in clauses:
            for column, term in zip(found[clause.head.relation], clause.head.terms, strict=True):
                if isinstance(term, str):
                    column.add(constant_kind(term))
                else:
                    atom = next(atom for atom in positive(clause.body) if term in atom.terms)
                    column |= sources(atom, atom.terms.index(term))
    return kinds | {name: [widest(column) for column in columns] for name, columns in found.items()}
