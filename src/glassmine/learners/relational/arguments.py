"""The types of arguments. Columns whose values overlap are of one type, whatever their headers say."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import counted, quoted
from glassmine.learners.relational.facts import Relation
from glassmine.learners.relational.theory import Argument, Signatures

OVERLAP = 0.2  # of the values of the column that has fewer
FEW_VALUES, REPEATS = 12, 3  # so few values, each so often, are categories even in a first column
NUMBER, CONSTANT = "number", "#"

_ID = re.compile(r"(?i:(^|[\W_])(id|key))$|[a-z]I[dD]$")


class _Column(NamedTuple):
    relation: str
    position: int
    argument: Argument
    values: Array
    rows: int
    declared: str


def typed(
    columns: Signatures, relations: Mapping[str, Relation], declared: Mapping[str, Sequence[str]]
) -> dict[str, tuple[Argument, ...]]:
    """``declared`` names types: any word, ``#`` or ``#word`` for constants, ``number``, or ``_`` to infer one."""
    for name, types in declared.items():
        if name not in columns:
            raise unknown("relation in use called", name, columns)
        if len(types) != len(columns[name]):
            raise GlassmineError(
                f"{quoted(name)} has {counted(len(columns[name]), 'column')}, but `types` gives {len(types)}."
            )
    everything = [
        _Column(name, i, argument, relations[name].values(i).to_numpy(), len(relations[name].frame), label)
        for name, arguments in columns.items()
        for i, argument in enumerate(arguments)
        for label in [declared[name][i] if name in declared and declared[name][i] != "_" else ""]
    ]
    found, taken = {}, {column.declared for column in everything}
    for group in _groups(everything):
        label = name = next((column.declared for column in group if column.declared), "")
        if not label:
            name = stem = max(group, key=lambda column: len(column.values)).argument.column
            while name in taken:
                name = f"{stem}_{len(taken)}" if name == stem else f"{name}_"
            taken.add(name)
        for column in group:
            found[column.relation, column.position] = _described(column, group, name, label)
    return {name: tuple(found[name, i] for i in range(len(arguments))) for name, arguments in columns.items()}


def _groups(columns: Sequence[_Column]) -> list[list[_Column]]:
    """Join the pairs that overlap most first, and never two types that were declared to differ."""
    owner, labels = list(range(len(columns))), [column.declared for column in columns]
    links = [(_overlap(a, b), i, j) for (i, a), (j, b) in combinations(enumerate(columns), 2)]
    for share, i, j in sorted(links, key=lambda link: -link[0]):
        kept, other = owner[i], owner[j]
        if share >= OVERLAP and kept != other and len({labels[kept], labels[other]} - {""}) < 2:
            labels[kept] = labels[kept] or labels[other]
            owner = [kept if group == other else group for group in owner]
    return [[c for c, own in zip(columns, owner, strict=True) if own == g] for g in dict.fromkeys(owner)]


def _overlap(a: _Column, b: _Column) -> float:
    if a.declared and a.declared == b.declared:
        return 2
    few, many = sorted((a.values, b.values), key=len)
    if not len(few) or (a.argument.kind == "number") != (b.argument.kind == "number"):
        return 0
    return float(np.mean(many[many.searchsorted(few) % len(many)] == few))


def _described(column: _Column, group: Sequence[_Column], name: str, label: str) -> Argument:
    header, kind = column.argument.column, column.argument.kind
    numeric = kind in ("integer", "number")
    if label == NUMBER and not numeric and len(column.values):
        raise GlassmineError(
            f"{quoted(header)} of {quoted(column.relation)} does not hold numbers, as `types` says."
        )
    if label:
        constants = label.startswith(CONSTANT)
        return Argument(header, kind, name, label != NUMBER and not constants, constants, label == NUMBER)
    # A table's first column says what the row is about; its other columns may be properties.
    subjects = [other for other in group if other.position == 0 and other.argument.kind != "number"]
    few = len(column.values) <= FEW_VALUES and REPEATS * len(column.values) <= column.rows
    alone = len({other.relation for other in group}) == len(group)
    categories = alone and all(
        len(c.values) <= FEW_VALUES and REPEATS * len(c.values) <= c.rows for c in group
    )
    entity = bool(subjects) or _ID.search(header) is not None
    if not numeric:
        return Argument(header, kind, name, entity, categories or not entity)
    # Whole numbers overlap with ids by chance, so only a column that is plainly an id goes untested.
    key = _ID.search(header) is not None or any(header == other.argument.column for other in subjects)
    return Argument(header, kind, name, entity, few and not key, not key)
