"""Another table, read the way that the one behind some findings was."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from glassmine.api.calls import reading_of
from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import announce, collected, not_about, note, silenced
from glassmine.base.words import counted, quoted
from glassmine.data import kinds
from glassmine.data.baskets import Baskets, holds_items, read_baskets
from glassmine.data.conventions import Conventions
from glassmine.data.dataset import Dataset
from glassmine.data.items import says_yes
from glassmine.data.options import Reading, Roles
from glassmine.data.prepare.chain import as_in_training
from glassmine.data.prepare.transforms import categories
from glassmine.data.read import Source, among, open_table, read_as
from glassmine.data.roles import case_weights, weights_field
from glassmine.data.schema import Field
from glassmine.data.table import Table
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.literals import Literal


def whole(data: Source, reading: Reading) -> Source:
    """The source with all its columns, read only once."""
    return data if isinstance(data, Dataset) else open_table(data, reading)


def as_mined(found: Found, data: Source, fields: Sequence[Field], reading: Reading) -> tuple[Dataset, Flags]:
    """These columns of every row, and which rows pass the filters that the mined ones passed."""
    making = found.making and found.making.leading_to(f.name for f in fields)
    made = set[str]() if making is None else making.chain.names()
    raw = [*(() if making is None else making.chain.fields()), *(f for f in fields if f.name not in made)]
    rows = read_as(data, raw, reading)
    if not rows.n_rows:
        raise GlassmineError(f"{rows.name} has no rows.")
    if making is None:
        return rows, np.ones(rows.n_rows, np.bool_)
    columns = {column.name: column for column in rows.columns} | making.chain.run(rows)
    for field in fields:
        if field.categorical:
            columns[field.name] = as_in_training(categories(columns[field.name]), field).as_field(field)
    prepared = Dataset(columns=tuple(columns[f.name] for f in fields), n_rows=rows.n_rows, name=rows.name)
    return prepared, making.holds(columns, rows.n_rows)


def to_count(found: Found, data: Source, name: str | None, reading: Reading) -> tuple[Dataset, Field | None]:
    """The rows to test rules on, and their weights: the column ``name``, else that of the mined rows."""
    weights = weights_field(name, found.weights) or found.weights
    if name is None and weights is not None:
        table, needed = open_table(data, reading), [weights.name]
        if found.making is not None:
            needed = [field.name for field in found.making.chain.leading_to(needed).raw]
        if not _has(table, needed):
            note(f"{table.name} lacks the weights {quoted(weights.name)}, so each of its rows counts once.")
            weights = None
    rows, inside = as_mined(found, data, [*found.fields, *filter(None, [weights])], reading)
    if not inside.any():
        raise GlassmineError(f"No row of {rows.name} passes the filters of `prepare`.")
    if not inside.all():
        note(f"Set aside {counted(int((~inside).sum()), 'row')} that the filters leave out.")
        rows = rows.subset(np.flatnonzero(inside))
    return replace(rows, weights=None if weights is None else case_weights(rows[weights.name])), weights


def _has(table: Table, names: Iterable[str]) -> bool:
    return all(any(map(among([name]), table.columns)) for name in names)


def as_shown(data: Source, typed: Dataset, reading: Reading) -> pl.DataFrame:
    """A table's own cells. Those that a file spells as text are read, unless that would take a guess."""
    table = open_table(data, reading)
    if not table.written:
        return table.frame
    if isinstance(data, Dataset):
        return data.to_frame()
    conventions, columns = Conventions(table, reading), []
    for name in table.columns:
        with silenced(), suppress(GlassmineError):
            columns.append(typed[name] if name in typed else kinds.decide(name, conventions))
    return table.frame.with_columns(replace(typed, columns=tuple(columns)).to_frame())


def as_baskets(found: Found, data: Source, options: dict[str, Any]) -> Baskets:
    """Items that were made of a table's cells are made of these by the same conditions."""
    if isinstance(data, Baskets):
        return data
    roles, reading = Roles(exclude=options.pop("exclude", ())), reading_of(options, ["exclude"])
    sides = list(found.cedents.values())
    known = sides[0].vocabulary.literals
    used = np.unique(np.concatenate([side.members[np.unique(side.index)].ravel() for side in sides]))
    items = [known[i] for i in used[used >= 0]]
    if found.fields and not holds_items(data, reading):
        data, tested = whole(data, reading), {item.column for item in items}
        fields = [field for field in found.fields if field.name in tested]
        if any(item.name != item.column for item in items):
            return _of_rows(items, *_values_held(found, data, fields, items, reading))
        if _has(open_table(data, reading), tested):  # otherwise it may name its items, in pairs or lists
            return _of_rows(items, *_flags_held(found, data, fields, items, reading))
    baskets = read_baskets(data, reading, roles)
    if known and set(baskets.items).isdisjoint(map(str, known)):
        raise GlassmineError(
            f"{baskets.name} has none of the rules' items, but others such as {quoted(baskets.items[0])}. "
            "If its layout is taken wrongly, set `baskets`."
        )
    return baskets


def _values_held(
    found: Found, data: Source, fields: list[Field], items: list[Literal], reading: Reading
) -> tuple[Dataset, list[Flags]]:
    """Other levels than the items' are to be expected, and get a notice only where no cell is an item."""
    with silenced(), collected() as notices:
        rows = as_mined(found, data, fields, reading)[0]
    for notice in not_about(
        (f.name for f in fields if f.categorical and not rows[f.name].missing.all()), notices
    ):
        announce(notice)
    return rows, [item.formula.truth(rows).true for item in items]


def _flags_held(
    found: Found, data: Source, fields: list[Field], items: list[Literal], reading: Reading
) -> tuple[Dataset, list[Flags]]:
    """Flags may be spelt otherwise than in the mined table."""
    anyhow = [Field(f.name, "nominal", missing=f.missing, missing_ranges=f.missing_ranges) for f in fields]
    rows = as_mined(found, data, anyhow, reading)[0]
    columns = (rows[item.column] for item in items)
    return rows, [np.array([*map(says_yes, c.field.levels), False])[c.cells] for c in columns]


def _of_rows(items: list[Literal], rows: Dataset, held: list[Flags]) -> Baskets:
    owners = [np.flatnonzero(own).astype(np.int32) for own in held]
    numbers = np.repeat(np.arange(len(items), dtype=np.int32), [len(own) for own in owners])
    return Baskets(
        tuple(map(str, items)), rows.n_rows, np.concatenate([numbers[:0], *owners]), numbers, rows.name
    )
