"""An induced program as one query. Each relation is a common table expression, and each clause a SELECT."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from sqlglot import exp

from glassmine.base.errors import GlassmineError
from glassmine.base.words import listing, unused
from glassmine.export.dialects import Dialect, find_dialect
from glassmine.learners.relational.clauses import (
    Atom,
    Clause,
    Comparison,
    Sign,
    Term,
    heads,
    needed,
    positive,
    strata,
)
from glassmine.learners.relational.prolog import clause_text
from glassmine.learners.relational.theory import Kind, Theory, constant_kind

Node = Any  # a sqlglot expression

_SIGNS = {"=": exp.EQ, "!=": exp.NEQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
_TYPES = {"text": "TEXT", "integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN"}
_RECURSIVE = ("sqlite", "duckdb", "postgres", "mysql")  # the others recur only with UNION ALL
_TAG = "relation"


class _Value(NamedTuple):
    """A column, or a ``constant``. A ``derived`` column is never missing, and has its kind's own type."""

    node: Node
    kind: Kind
    constant: str | None = None
    derived: bool = False

    @property
    def doubtful(self) -> bool:
        return self.constant is None and not self.derived


class _Place(NamedTuple):
    """Where a relation's rows are. Relations that recur through each other share a table, and have a ``tag``."""

    table: str
    columns: list[str]
    tag: int | None = None


def program_sql(theory: Theory, target: str, dialect: str) -> str:
    return _Query(theory, target, find_dialect(dialect)).text()


def _name(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=True)


def _table(name: str, alias: str | None = None) -> exp.Table:
    return exp.Table(this=_name(name), alias=alias and exp.TableAlias(this=exp.to_identifier(alias)))


def _united(selects: Sequence[Node]) -> Node:
    return reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=True), selects)


class _Query:
    def __init__(self, theory: Theory, target: str, dialect: Dialect) -> None:
        self.target, self.dialect, self.kinds = target, dialect, theory.kinds()
        self.clauses = theory.clauses(target)
        used = needed(self.clauses, [target])
        if unlearnt := sorted(used & theory.unlearnt().keys()):
            raise GlassmineError(
                f"No clause was found for {listing(unlearnt)}, so there is no query to write."
            )
        self.header = [argument.column for argument in theory.signatures[target]]
        self.places = {
            name: _Place(name, [argument.column for argument in theory.signatures[name]])
            for name in used - heads(self.clauses).keys()
        }

    def text(self) -> str:
        definitions, recursive = [], False
        for group in strata(self.clauses):
            table, columns = self._placed(heads(group))
            steps = [clause for clause in group if heads(group).keys() & clause.uses]
            selects = [self._select(clause, columns, bool(steps)) for clause in group if clause not in steps]
            if steps:
                recursive = True
                nothing = exp.select(*self._row(None, [], columns, recurring=True)).where(exp.false())
                selects = [*(selects or [nothing]), *self._steps(steps, group, table, columns)]
            alias = exp.TableAlias(this=_name(table), columns=[*map(_name, columns)])
            definitions.append(exp.CTE(this=_united(selects), alias=alias))
        place = self.places[self.target]
        outputs = (
            exp.column(_name(c)).as_(_name(name)) for c, name in zip(place.columns, self.header, strict=True)
        )
        query = exp.select(*outputs).distinct().from_(_table(place.table))
        if place.tag is not None:
            query = query.where(exp.column(_name(_TAG)).eq(place.tag))
        query.set("with_", exp.With(expressions=definitions, recursive=recursive))
        flat = query.sql(dialect=self.dialect.key)
        # Indenting would alter a name or a constant that has a line break in it.
        return flat if "\n" in flat else query.sql(dialect=self.dialect.key, pretty=True)

    def _placed(self, arities: dict[str, int]) -> tuple[str, dict[str, Kind]]:
        """Name the table of a group of relations, and its columns."""
        table, shared = "_".join(arities), len(arities) > 1
        while table.casefold() in {place.table.casefold() for place in self.places.values()}:
            table += "_"
        columns: dict[str, Kind] = {_TAG: "integer"} if shared else {}
        for tag, name in enumerate(arities):
            own = {f"c{len(columns) + i}": kind for i, kind in enumerate(self.kinds[name], not shared)}
            self.places[name] = _Place(table, list(own), tag if shared else None)
            columns |= own
        return table, columns

    def _steps(
        self, steps: Sequence[Clause], group: Sequence[Clause], table: str, columns: dict[str, Kind]
    ) -> list[Node]:
        if self.dialect.key not in _RECURSIVE:
            raise GlassmineError(
                f"{self.dialect.title} cannot drop repeated rows while a query recurs, so the query would never "
                "end on data with a cycle. Use `derive`, or SQLite, DuckDB, PostgreSQL or MySQL."
            )
        for clause in steps:
            if sum(name in heads(group) for name in clause.uses) > 1:
                raise GlassmineError(
                    f"A SELECT can recur only once, but this clause does so more often: {clause_text(clause)} "
                    "Rewrite it with one recursive literal, or use `derive`."
                )
        selects = [self._select(clause, columns, recurring=True) for clause in steps]
        if len(selects) == 1 or self.dialect.key not in ("postgres", "duckdb"):
            return selects
        # These take one recursive term, and PostgreSQL one mention of the table in it.
        united, last = _united(selects), unused(f"last_{table}"[:40], self.places)
        for source in united.find_all(exp.Table):
            if source.name == table:
                source.set("this", _name(last))
        return [
            exp.paren(united.with_(exp.TableAlias(this=_name(last)), exp.select("*").from_(_table(table))))
        ]

    def _select(self, clause: Clause, columns: dict[str, Kind], recurring: bool) -> Node:
        bound: dict[Term, _Value] = {}
        select, conditions = exp.Select(), []
        for i, atom in enumerate(positive(clause.body), 1):
            source, tests = self._source(atom, f"t{i}", bound)
            if i == 1:
                select, conditions = select.from_(source), tests
            else:
                select = (
                    select.join(source, on=exp.and_(*tests))
                    if tests
                    else select.join(source, join_type="cross")
                )
        for i, goal in enumerate(clause.body, 1):
            if isinstance(goal, Comparison):
                left, right = (self._value(term, bound) for term in goal.terms)
                conditions += self._compared(goal.sign, left, right)
            elif goal.negated:
                source, tests = self._source(goal, f"n{i}", dict(bound))
                conditions.append(exp.Exists(this=exp.select("1").from_(source).where(*tests)).not_())
        values = [self._value(term, bound) for term in clause.head.terms]
        conditions += [self._present(value) for value in values if value.doubtful]
        row = self._row(self.places[clause.head.relation], values, columns, recurring)
        return select.select(*row).where(*dict.fromkeys(conditions))

    def _row(
        self, place: _Place | None, values: Sequence[_Value], columns: dict[str, Kind], recurring: bool
    ) -> list[Node]:
        """The head's values, and NULL in the columns of other relations."""
        cells = {_TAG: exp.Literal.number(place.tag)} if place and place.tag is not None else {}
        for column, value in zip(place.columns if place else (), values, strict=True):
            cells[column] = self._output(value, columns[column], recurring)
        return [cells.get(column) or exp.cast(exp.null(), _TYPES[kind]) for column, kind in columns.items()]

    def _source(self, atom: Atom, alias: str, bound: dict[Term, _Value]) -> tuple[exp.Table, list[Node]]:
        """An atom's table and conditions. Its new variables are added to ``bound``."""
        place = self.places[atom.relation]
        tests: list[Node] = [] if place.tag is None else [exp.column(_name(_TAG), alias).eq(place.tag)]
        for term, column, kind in zip(atom.terms, place.columns, self.kinds[atom.relation], strict=True):
            value = _Value(
                exp.column(_name(column), alias), kind, derived=atom.relation in heads(self.clauses)
            )
            if isinstance(term, int) and term not in bound:
                bound[term] = value
            else:
                tests += self._compared("=", value, self._value(term, bound))
        return _table(place.table, alias), tests

    def _value(self, term: Term, bound: dict[Term, _Value]) -> _Value:
        if isinstance(term, int):
            return bound[term]
        kind = constant_kind(term)
        spelt = (
            self.dialect.text(term)
            if kind == "text"
            else term
            if kind == "integer"
            else self.dialect.threshold(float(term))
        )
        return _Value(exp.Var(this=spelt), kind, term)

    def _applied(self, function: str, node: Node) -> Node:
        template = self.dialect.template(function)
        return exp.Var(this=template.format(node.sql(dialect=self.dialect.key))) if template else node.copy()

    def _text(self, value: _Value) -> Node:
        """Dates, ids of any type and numbers among text are all compared as text. SQLite does so unasked."""
        if value.constant is not None:
            return exp.Var(this=self.dialect.text(value.constant))
        if value.kind == "text" and (value.derived or self.dialect.key == "sqlite"):
            return value.node.copy()
        return self._applied("read text", self._applied("as text", value.node))

    def _present(self, value: _Value) -> Node:
        """Empty text is missing too."""
        if self.dialect.key == "sqlite":
            return value.node.neq("")
        if value.kind == "text" and self.dialect.key != "oracle":
            return exp.NEQ(this=self._text(value), expression=exp.Literal.string(""))
        return value.node.is_(exp.null()).not_()

    def _compared(self, sign: Sign, left: _Value, right: _Value) -> list[Node]:
        values, kinds = (left, right), {left.kind, right.kind}
        columns = [value for value in values if value.doubtful]
        if sign not in ("=", "!="):
            sides = [
                self._applied("read number", v.node) if v.constant is None else v.node.copy() for v in values
            ]
            columns = []
        elif "boolean" in kinds and {left.constant, right.constant} <= {None, "true", "false"}:
            sides = [
                v.node.copy() if v.constant is None else exp.convert(v.constant == "true") for v in values
            ]
        elif "text" in kinds or "boolean" in kinds:
            sides = [self._text(value) for value in values]
        else:
            sides = [value.node.copy() for value in values]
        if sign == "=":  # a value that equals one that is present is present
            columns = columns[1:]
        blankable = [value for value in columns if value.kind == "text" or self.dialect.key == "sqlite"]
        return [_SIGNS[sign](this=sides[0], expression=sides[1]), *map(self._present, blankable)]

    def _output(self, value: _Value, kind: Kind, recurring: bool) -> Node:
        """Every term of a recursion must give a column the same type."""
        if kind == "text":
            constant = value.constant is not None and recurring
            return self._applied("as text", self._text(value)) if constant else self._text(value)
        if kind == "number":
            return self._applied("as number", value.node)
        if kind == "integer" and (recurring or self.dialect.key == "sqlite"):
            return value.node + exp.cast(exp.Literal.number(0), "BIGINT")  # a cast of its own would round
        return value.node.copy()
