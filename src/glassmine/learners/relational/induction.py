"""From tables and examples to a theory, and from a theory and other tables to conclusions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note, warn
from glassmine.base.words import counted, listing, quoted
from glassmine.learners.relational.arguments import typed
from glassmine.learners.relational.clauses import Clause, heads, needed
from glassmine.learners.relational.covering import Covering
from glassmine.learners.relational.datalog import Database
from glassmine.learners.relational.dialogue import Oracle, Review, questioned, reviewed
from glassmine.learners.relational.examples import Examples
from glassmine.learners.relational.facts import Relation, among, no_rows, union, without
from glassmine.learners.relational.moves import Language
from glassmine.learners.relational.tables import Tables
from glassmine.learners.relational.theory import (
    Argument,
    Kind,
    Learnt,
    Search,
    Signatures,
    Target,
    Theory,
    check_clauses,
    column_kinds,
    constant_kind,
)

FEWEST_ROWS, ROWS_PER_FACT = 3_000_000, 10  # that a join may have while learning

Rows = list[tuple[str, ...]]


@dataclass(frozen=True)
class Brief:
    """What is known about a target. Examples are sources of tables, lists of tuples, or names of tables.

    ``corrections`` are further positive and negative examples, each pair overruling those before it.
    """

    name: str
    positives: Any = None
    negatives: Any = None
    closed_world: bool = True
    corrections: Sequence[tuple[Any, Any]] = ()
    clauses: Sequence[Learnt] = ()
    rejected: Sequence[Clause] = ()
    trusted: bool = False
    positive_table: bool = False


@dataclass
class Induction:
    """One run. ``by_hand`` gathers the examples that are in no table, for a later revision."""

    tables: Tables
    search: Search
    definitions: Sequence[Clause] = ()
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    before: Signatures = field(default_factory=dict)
    oracle: Oracle | None = None
    review: Review | None = None
    by_hand: dict[str, tuple[Rows, Rows]] = field(default_factory=dict)
    _columns: dict[str, tuple[Argument, ...]] = field(default_factory=dict)
    _stored: dict[str, tuple[pl.DataFrame, pl.DataFrame]] = field(default_factory=dict)

    def run(self, briefs: Sequence[Brief], background: Sequence[str] | None) -> Theory:
        targets = [brief.name for brief in briefs]
        if background is None:
            examples = {s for b in briefs for s in (b.name, b.positives, b.negatives) if isinstance(s, str)}
            background = [name for name in self.tables.sources if name not in examples]
        background = [n for n in dict.fromkeys([*background, *heads(self.definitions)]) if n not in targets]
        if not background:
            raise GlassmineError(
                "There is no table to learn from besides the target. Add one to `background`."
            )
        labelled = {brief.name: self._examples(brief) for brief in briefs}
        database = self._database(background, briefs)
        seen = database.having({name: union(e.positives, e.negatives) for name, e in labelled.items()})
        self._columns = typed(self._columns, seen.relations, self.declared)
        self._point_out(background, targets)
        facts = sum(len(relation.frame) for relation in seen.relations.values())
        database = replace(database, limit=max(FEWEST_ROWS, ROWS_PER_FACT * facts))
        for name, given in labelled.items():
            labelled[name] = replace(given, domains=[self._domain(a, seen) for a in self._columns[name]])
        learnt = self._in_turn(briefs, labelled, background, database)
        return Theory(
            learnt,
            tuple(self.definitions),
            tuple(background),
            self._columns,
            dict(self.declared),
            self.search,
        )

    def _examples(self, brief: Brief) -> Examples:
        name, source = brief.name, brief.positives
        if source is None and (name in self.tables.sources or not self.before):
            source = name
        positives = self._rows(name, source)
        negatives = self._rows(name, brief.negatives)
        if len(both := among(positives, negatives)):
            warn(
                f"Left out {counted(len(both), 'example')} of {quoted(name)} that are both positive and negative."
            )
        stored = Examples(without(positives, both), without(negatives, both), brief.closed_world)
        examples = stored
        for good, bad in brief.corrections:
            good, bad = self._rows(name, good), self._rows(name, bad)
            if len(among(good, bad)):
                raise GlassmineError(f"An example of {quoted(name)} is given as both positive and negative.")
            examples = examples.corrected(good, bad)
        by_hand = not brief.positive_table and any(len(good or ()) for good, _ in brief.corrections[:1])
        if brief.closed_world and source is None and not by_hand:
            raise GlassmineError(
                f"The program was learnt in a closed world, so revising it needs the table {quoted(name)}, "
                "with every tuple that holds."
            )
        if examples.positives.is_empty() and not brief.clauses:
            raise GlassmineError(f"{quoted(name)} has no positive examples to learn from.")
        self._stored[name] = (
            stored.positives if self._is_table(source) and source == name else stored.positives.clear(),
            stored.negatives if self._is_table(brief.negatives) else stored.negatives.clear(),
        )
        return examples

    def _is_table(self, source: Any) -> bool:
        return isinstance(source, str) and source in self.tables.sources

    def _rows(self, name: str, source: Any) -> pl.DataFrame:
        like = self._columns.get(name) or self.before.get(name, ())
        if source is None:
            frame, columns = no_rows(len(like)), like
        elif isinstance(source, str) and (self._is_table(source) or source == name or "." not in source):
            frame, columns = self.tables.read(source, like)
        else:
            frame, columns = self.tables.encode(name, source, like)
        self._columns.setdefault(name, columns)
        if incomplete := len(frame) - len(frame.drop_nulls()):
            note(f"Left out {counted(incomplete, 'example')} of {quoted(name)} with a missing value.")
        return frame.drop_nulls()

    def _database(self, background: Sequence[str], briefs: Sequence[Brief]) -> Database:
        """The tables, and the relations that the definitions make of them."""
        defined, targets = heads(self.definitions), {brief.name for brief in briefs}
        given = [learnt.clause for brief in briefs for learnt in brief.clauses]
        if circular := sorted(needed(self.definitions, defined) & targets):
            raise GlassmineError(
                f"The definitions use {listing(circular)}, which is yet to be learnt. Define from tables alone."
            )
        if hidden := [name for name in defined if name in self.tables.sources]:
            note(f"The definitions of {listing(hidden)} are used in place of the tables.")
        relations = {}
        for name in dict.fromkeys(
            [*background, *(name for c in (*self.definitions, *given) for name in c.uses)]
        ):
            if name not in defined and name not in targets:
                if name not in self.tables.sources:
                    raise unknown("table", name, [*self.tables.sources, *defined])
                frame, self._columns[name] = self.tables.read(name, self.before.get(name, ()))
                relations[name] = Relation(frame)
        check_clauses([*self.definitions, *given], {name: len(own) for name, own in self._columns.items()})
        kinds = column_kinds(self.definitions, self._columns)
        for name in defined:
            self._columns[name] = tuple(
                Argument(f"{name}_{i}", kind) for i, kind in enumerate(kinds[name], 1)
            )
        return Database(self.tables.constants, relations).closed_under(self.definitions)

    def _domain(self, argument: Argument, database: Database) -> Any:
        columns = [
            database.relations[name].values(i)
            for name, arguments in self._columns.items()
            for i, other in enumerate(arguments)
            if other.type == argument.type
        ]
        return pl.concat(columns).unique().sort().to_numpy()

    def _point_out(self, background: Sequence[str], targets: Sequence[str]) -> None:
        for target in targets:
            types = {
                a.type for name in (*background, *targets) if name != target for a in self._columns[name]
            }
            if apart := [a.column for a in self._columns[target] if a.type not in types and not a.constants]:
                warn(
                    f"The values in {listing(apart)} of {quoted(target)} hardly occur in the background. "
                    "Check their spelling, or declare `types`."
                )

    def _in_turn(
        self,
        briefs: Sequence[Brief],
        labelled: Mapping[str, Examples],
        background: Sequence[str],
        database: Database,
    ) -> tuple[Target, ...]:
        """Each target may use those that are finished. One that fails waits for the others, and is tried again."""
        done: dict[str, Target] = {}
        waiting, postponed = list(briefs), set[str]()
        while waiting:
            names = {brief.name for brief in waiting}
            ready = [b for b in waiting if not any((names - {b.name}) & {*c.clause.uses} for c in b.clauses)]
            if not ready:
                raise GlassmineError(f"The clauses given for {listing(sorted(names))} use each other.")
            brief = ready[0]
            waiting.remove(brief)
            language = Language(brief.name, [*background, *done], self._columns, self.search)
            trusting = self.oracle is not None or brief.trusted
            covering = Covering(language, database, labelled[brief.name], brief.rejected, trusting)
            covering, target = self._learn(covering, brief)
            asks = self.oracle is not None or self.review is not None
            if target.errors and ready[1:] and brief.name not in postponed and not asks:
                postponed.add(brief.name)
                waiting.append(brief)
                continue
            done[brief.name] = target
            self._conclude(covering, target)
            if waiting:
                clauses = [learnt.clause for learnt in target.clauses]
                database = database.having({brief.name: no_rows(len(language.head.terms))}).closed_under(
                    clauses
                )
        return tuple(done.values())

    def _learn(self, covering: Covering, brief: Brief) -> tuple[Covering, Target]:
        if self.oracle is None:
            clauses = covering.learn(brief.clauses)
        else:
            oracle, kinds = self.oracle, [argument.kind for argument in self._columns[brief.name]]
            covering, clauses = questioned(
                covering, brief.clauses, lambda n, row: oracle(n, _values([row], kinds).pop())
            )
        if self.review is not None:
            clauses = reviewed(covering, clauses, self.review)
        examples = covering.examples
        right, wrong = covering.tally(covering.derived([learnt.clause for learnt in clauses]))
        return covering, Target(
            name=brief.name,
            clauses=tuple(clauses),
            positives=len(examples.positives),
            negatives=examples.n_negatives,
            right=right,
            wrong=wrong,
            closed_world=examples.closed_world,
            negative_table=brief.negatives if self._is_table(brief.negatives) else None,
            rejected=tuple(covering.rejected),
            positive_table=brief.positive_table or len(self._stored[brief.name][0]) > 0,
        )

    def _conclude(self, covering: Covering, target: Target) -> None:
        name, spelt, examples = quoted(target.name), self.tables.constants.spelt, covering.examples
        positives, negatives = self._stored[target.name]
        self.by_hand[target.name] = (
            spelt(without(examples.positives, positives)),
            spelt(without(examples.negatives, negatives)),
        )
        if not target.clauses:
            warn(
                f"No clause for {name} is better than chance and right {self.search.min_precision:.0%} of the time. "
                "Add tables or definitions that bear on it, raise `max_literals`, or lower `min_precision`."
                + (" If its table is incomplete, give `negatives`." if target.closed_world else "")
            )
        elif target.errors:
            full = " It has as many clauses as `max_rules` allows." * (
                len(target.clauses) >= self.search.max_rules
            )
            warn(
                f"The program for {name} misses {counted(target.positives - target.right, 'positive example')} "
                f"and derives {counted(target.wrong, 'negative one')}.{full}"
            )
        if not target.negatives:
            warn(f"{name} has no negative examples, so nothing speaks against clauses that are too general.")
        elif target.clauses and covering.net_bits([c.clause for c in target.clauses if not c.pinned]) < 0:
            warn(
                f"{name} has so few examples that other clauses may fit them as well. Test it on other data."
            )


def derive(theory: Theory, tables: Tables, target: str) -> set[tuple[Any, ...]]:
    """The tuples of ``target`` that follow. A table of that name is never looked at."""
    clauses = theory.clauses(target)
    frames = {name: no_rows(arity) for name, arity in theory.unlearnt().items()}
    for name in sorted(needed(clauses, [target]) - heads(clauses).keys() - frames.keys()):
        if name not in tables.sources:
            raise GlassmineError(
                f"The program needs the table {quoted(name)}. There is {listing(tables.sources)}."
            )
        frames[name] = tables.read(name, theory.signatures[name])[0]
    database = Database(tables.constants, {}).having(frames).closed_under(clauses)
    return _values(tables.constants.spelt(database.relations[target].frame), theory.kinds()[target])


def _values(rows: Iterable[tuple[str, ...]], kinds: Sequence[Kind]) -> set[tuple[Any, ...]]:
    """Constants as the values that the user's tables hold."""
    if set(kinds) == {"text"}:
        return set(rows)
    return {tuple(map(_value, row, kinds, strict=True)) for row in rows}


def _value(text: str, kind: Kind) -> object:
    if kind == "boolean":
        return {"true": True, "false": False}.get(text, text)
    if kind == "text" or (own := constant_kind(text)) == "text":
        return text
    return int(text) if own == kind == "integer" else float(text)
