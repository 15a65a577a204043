"""Inductive logic programming: rules that span several tables."""

import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import PathLike, write_files
from glassmine.base.notices import Notice, collected
from glassmine.base.words import listing
from glassmine.data import text
from glassmine.data.options import Reading, pop_group
from glassmine.learners.method import converted
from glassmine.learners.relational import induction, prolog
from glassmine.learners.relational.clauses import Clause
from glassmine.learners.relational.dialogue import Oracle, Review
from glassmine.learners.relational.induction import Brief, Induction, Rows
from glassmine.learners.relational.tables import Tables
from glassmine.learners.relational.theory import Learnt, Search, Theory
from glassmine.store.programs import encode_program, load_program


class Program:
    """Horn clauses that define one or more relations. It prints as Prolog."""

    def __init__(self, theory: Theory, by_hand: Mapping[str, tuple[Rows, Rows]] | None = None) -> None:
        self.theory = theory
        self._by_hand = dict(by_hand or {})

    @property
    def targets(self) -> list[str]:
        return [target.name for target in self.theory.targets]

    @property
    def clauses(self) -> list[str]:
        """The targets' clauses, each as a line of Prolog."""
        return [
            prolog.clause_text(learnt.clause) for target in self.theory.targets for learnt in target.clauses
        ]

    @property
    def types(self) -> dict[str, list[str]]:
        """The type of each relation's arguments. Arguments of one type can share a variable."""
        return {name: [argument.type for argument in own] for name, own in self.theory.signatures.items()}

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.theory.notices

    def derive(self, data: Any, target: str | None = None, **options: Any) -> set[tuple[Any, ...]]:
        """The tuples of the target that follow from the tables of a folder, a database or a dict."""
        name = self.theory.target(target)
        tables = _tables(data, options, self.theory)
        for option in options:
            raise unknown("setting", option, _READING)
        return induction.derive(self.theory, tables, name)

    def derive_frame(self, data: Any, target: str | None = None, **options: Any) -> pl.DataFrame:
        """The same tuples as a sorted table, with the column names of the target."""
        names = [argument.column for argument in self.theory.signatures[self.theory.target(target)]]
        rows = self.derive(data, target, **options)
        columns = [pl.Series(str(i), [row[i] for row in rows], strict=False) for i in range(len(names))]
        frame = pl.DataFrame(columns).sort(pl.all())
        return pl.DataFrame(dict(zip(names, frame, strict=True)))

    def revise(
        self,
        data: Any,
        *,
        positives: Any = None,
        negatives: Any = None,
        oracle: Oracle | None = None,
        review: Review | None = None,
        **options: Any,
    ) -> Program:
        """A program that also fits the present tables and these further examples.

        Clauses that still hold stay as they are. One that gives a negative example is made narrower, and
        positive examples that do not follow start new clauses.
        """
        theory, tables = self.theory, _tables(data, options, self.theory)
        good, bad = _each(positives, self.targets, "positives"), _each(negatives, self.targets, "negatives")
        briefs = []
        for target in theory.targets:
            name = target.name
            corrections = [self._by_hand.get(name, ([], [])), (good.get(name), bad.get(name))]
            briefs.append(
                Brief(
                    name,
                    negatives=target.negative_table,
                    closed_world=target.closed_world and oracle is None,
                    corrections=corrections,
                    clauses=target.clauses,
                    rejected=target.rejected,
                    trusted=name in good or name in bad,
                    positive_table=target.positive_table,
                )
            )
        search = _search(theory.search, options)
        run = Induction(
            tables, search, theory.definitions, theory.declared, theory.signatures, oracle, review
        )
        return _program(run, briefs, theory.background)

    def to_prolog(self) -> str:
        return f"{self.theory.text()}\n"

    def to_sql(self, target: str | None = None, dialect: str = "sqlite") -> str:
        """One query, recursive where the program is, that gives what ``derive`` gives."""
        from glassmine.export.recursive_sql import program_sql

        return program_sql(self.theory, self.theory.target(target), dialect)

    def save(self, path: PathLike) -> None:
        """Write the program for ``Program.load``, or as Prolog if the name ends in ``.pl``."""
        write_files(
            {path: self.to_prolog() if Path(path).suffix.lower() == ".pl" else encode_program(self.theory)}
        )

    @classmethod
    def load(cls, path: PathLike) -> Program:
        if Path(path).suffix.lower() == ".pl":
            raise GlassmineError(
                f"{path} is Prolog text: give it as `definitions`. Save as .json to load again."
            )
        return cls(load_program(path))

    def __len__(self) -> int:
        return len(self.clauses)

    def __repr__(self) -> str:
        return self.theory.text()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.theory.text())}</pre>"


def induce(
    data: Any,
    target: str | Sequence[str],
    background: str | Sequence[str] | None = None,
    *,
    positives: Any = None,
    negatives: Any = None,
    definitions: PathLike | Sequence[str] | None = None,
    types: Mapping[str, Sequence[str]] | None = None,
    oracle: Oracle | None = None,
    review: Review | None = None,
    **options: Any,
) -> Program:
    """Learn clauses that define ``target`` from the ``background`` tables of a folder, a database or a dict.

    The target's table holds the positive examples, unless ``positives`` does. Without ``negatives`` or an
    ``oracle``, every other tuple is taken to be false.

    >>> tables = {
    ...     "parent": [("ann", "bob"), ("bob", "cat"), ("cat", "dan"), ("dan", "eve")],
    ...     "grandparent": [("ann", "cat"), ("bob", "dan"), ("cat", "eve")],
    ... }
    >>> induce(tables, target="grandparent").clauses
    ['grandparent(A,B) :- parent(A,C), parent(C,B).']
    """
    targets = _names(target, "target")
    if not targets:
        raise GlassmineError("Set `target` to the table that is to be learnt.")
    tables = _tables(data, options)
    search, given = _search(Search(), options), _definitions(definitions)
    good, bad = _each(positives, targets, "positives"), _each(negatives, targets, "negatives")
    briefs = [
        Brief(
            name,
            positives=good.get(name),
            negatives=bad.get(name),
            closed_world=name not in bad and oracle is None,
            clauses=[Learnt(clause, pinned=True) for clause in given if clause.head.relation == name],
        )
        for name in targets
    ]
    others = [clause for clause in given if clause.head.relation not in targets]
    run = Induction(tables, search, others, _declared(types), oracle=oracle, review=review)
    return _program(run, briefs, None if background is None else _names(background, "background"))


def _program(run: Induction, briefs: Sequence[Brief], background: Sequence[str] | None) -> Program:
    with collected() as notices:
        theory = run.run(briefs, background)
    # Notices about reading can name a table's values, which a saved program must not hold.
    kept = tuple(notice for notice in notices if not notice.text.startswith("In '"))
    how = run.tables.reading
    read = {"missing": how.missing_texts, "decimal": how.decimal, "dates": how.dates}
    return Program(msgspec.structs.replace(theory, notices=kept, **read), run.by_hand)


_READING = [f.name for f in fields(Reading) if f.name not in ("types", "table", "query", "baskets")]


def _tables(data: Any, options: dict[str, Any], earlier: Theory | None = None) -> Tables:
    """Open ``data`` with the reading settings, which are moved out of ``options``, or else the ``earlier`` ones."""
    reading = pop_group(Reading, {name: options.pop(name) for name in _READING if name in options})
    if earlier is not None:
        reading = replace(
            reading,
            missing=tuple(dict.fromkeys(earlier.missing + reading.missing_texts)),
            decimal=reading.decimal or earlier.decimal,
            dates=reading.dates or earlier.dates,
        )
    return Tables(data, reading)


def _search(search: Search, options: Mapping[str, Any]) -> Search:
    declared = {field.name: field.type for field in msgspec.structs.fields(Search)}
    for name in options.keys() - declared.keys():
        raise unknown("setting", name, [*declared, *_READING])
    return msgspec.structs.replace(
        search, **{n: converted(n, value, declared[n]) for n, value in options.items()}
    )


def _names(given: Any, setting: str) -> list[str]:
    names = [given] if isinstance(given, str) else list(given) if isinstance(given, Mapping | set) else given
    return list(
        dict.fromkeys(converted(setting, sorted(names) if isinstance(given, set) else names, list[str]))
    )


def _each(examples: Any, targets: Sequence[str], setting: str) -> dict[str, Any]:
    """Examples by target. With one target, they need not be in a dict."""
    if examples is None:
        return {}
    if isinstance(examples, Mapping) and examples.keys() <= set(targets):
        return dict(examples)
    if len(targets) > 1:
        raise GlassmineError(
            f"With several targets, `{setting}` is a dict whose keys are among {listing(targets)}."
        )
    return {targets[0]: examples}


def _declared(types: Any) -> dict[str, tuple[str, ...]]:
    if types is not None and not (
        isinstance(types, Mapping) and all(isinstance(own, list | tuple) for own in types.values())
    ):
        raise GlassmineError("`types` lists the types of a table's columns, as in {'shape': ['car', '#']}.")
    return {str(name): tuple(map(str, own)) for name, own in (types or {}).items()}


def _definitions(given: Any) -> list[Clause]:
    """Clauses from Prolog text, from a list of lines, or from a file."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(".pl")):
        given = text.read_text(given)
    return prolog.parse(given if isinstance(given, str) else "\n".join(_names(given or [], "definitions")))
