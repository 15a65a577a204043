"""Findings files. Each rule is written out in words too, so that other programs can read the file."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Codes
from glassmine.base.files import PathLike
from glassmine.base.notices import Notice
from glassmine.data.prepare.population import Population
from glassmine.data.schema import Field
from glassmine.learners.guha.found import Cedents, Found
from glassmine.learners.guha.literals import Literal, Vocabulary
from glassmine.learners.guha.wording import Account
from glassmine.store import documents

VERSION = 1


class _Words(msgspec.Struct):
    """Literals of a cedent that have the same number in ``clauses`` are joined by "or", the rest by "and"."""

    literals: list[Literal]
    clauses: list[int]


class _Rule(msgspec.Struct, omit_defaults=True):
    """``literals`` numbers each role's literals. A value that is not a finite number is null."""

    text: dict[str, str]
    literals: dict[str, list[int]]
    cells: list[int | float]
    values: dict[str, bool | float | None] = {}


class _Saved(msgspec.Struct):
    procedure: str
    data: str
    n_rows: int
    summary: str
    account: Account
    task: dict[str, Any]
    notices: tuple[Notice, ...]
    fields: tuple[Field, ...]
    roles: dict[str, _Words]
    axes: dict[str, _Words]
    cell_names: tuple[str, ...]
    value_names: tuple[str, ...]
    rules: list[_Rule]
    weights: Field | None = None
    making: Population | None = None


def encode_findings(found: Found) -> bytes:
    texts = {role: cedents.texts().to_list() for role, cedents in found.cedents.items()}
    members = {role: cedents.members[cedents.index].tolist() for role, cedents in found.cedents.items()}
    values = {name: column.tolist() for name, column in found.values.items()}
    rules = [
        _Rule(
            {role: column[i] for role, column in texts.items()},
            {role: [number for number in column[i] if number >= 0] for role, column in members.items()},
            cells,
            {name: column[i] for name, column in values.items()},
        )
        for i, cells in enumerate(found.cells.T.tolist())
    ]
    saved = _Saved(
        procedure=found.procedure,
        data=found.name,
        n_rows=found.n_rows,
        summary=found.summary(),
        account=found.account,
        task=found.task,
        notices=found.notices,
        fields=found.fields,
        roles={role: _words(cedents.vocabulary) for role, cedents in found.cedents.items()},
        axes={name: _words(axis) for name, axis in found.axes.items()},
        cell_names=found.cell_names,
        value_names=tuple(found.values),
        rules=rules,
        weights=found.weights,
        making=found.making,
    )
    return documents.encode("findings", VERSION, saved)


def _words(vocabulary: Vocabulary) -> _Words:
    return _Words(list(vocabulary.literals), vocabulary.clause.tolist())


def load_findings(path: PathLike) -> Found:
    saved = documents.load(path, "findings", VERSION, _Saved)
    try:
        return _found(saved)
    except (KeyError, ValueError, IndexError, OverflowError) as error:
        raise documents.damaged(path, "findings", error) from error


def _found(saved: _Saved) -> Found:
    rules, index = saved.rules, np.arange(len(saved.rules), dtype=np.int32)
    cells = np.array([rule.cells for rule in rules]).reshape(len(rules), len(saved.cell_names)).T
    found = Found(
        procedure=saved.procedure,
        cedents={
            role: Cedents(_vocabulary(words), _members([rule.literals[role] for rule in rules], words), index)
            for role, words in saved.roles.items()
        },
        cell_names=saved.cell_names,
        cells=cells if cells.dtype.kind == "f" and rules else cells.astype(np.int32),
        values={name: _column([rule.values[name] for rule in rules]) for name in saved.value_names},
        account=saved.account,
        task=saved.task,
        axes={name: _vocabulary(words) for name, words in saved.axes.items()},
        fields=saved.fields,
        name=saved.data,
        n_rows=saved.n_rows,
        notices=saved.notices,
        weights=saved.weights,
        making=saved.making,
    )
    if rules:
        found.sentence(0)  # fails if the procedure, the roles and the cells do not belong together
    return found


def _vocabulary(words: _Words) -> Vocabulary:
    return Vocabulary(
        tuple(words.literals), np.array(words.clauses, dtype=np.int32).reshape(len(words.literals))
    )


def _members(cedents: Sequence[list[int]], words: _Words) -> Codes:
    width = max([1, *map(len, cedents)])
    members = np.array([cedent + [-1] * (width - len(cedent)) for cedent in cedents], dtype=np.int32)
    if not ((members >= -1) & (members < len(words.literals))).all():
        raise ValueError("a rule names a literal that is not there")
    return members.reshape(len(cedents), width)


def _column(values: list[bool | float | None]) -> Array:
    return np.array(values, dtype=np.bool_ if values and isinstance(values[0], bool) else np.float64)
