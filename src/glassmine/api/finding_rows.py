"""Another table, read the way that the one behind some findings was."""

from collections.abc import Sequence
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
from glassmine.data.options import Reading, Roles
from glassmine.data.prepare.chain import as_in_training
from glassmine.data.prepare.transforms import categories
from glassmine.data.read import Source, among, open_table, read_as
from glassmine.data.roles import case_weights, weights_field
from glassmine.data.schema import Field
from glassmine.learners.guha.found import Found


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
        table = open_table(data, reading)
        made = found.making is not None and any(
            t.column == weights.name for t in found.making.chain.transforms
        )
        if not made and not any(map(among([weights.name]), table.columns)):
            note(f"{table.name} lacks the weights {quoted(weights.name)}, so each of its rows counts once.")
            weights = None
    rows, inside = as_mined(found, data, [*found.fields, *filter(None, [weights])], reading)
    if weights is not None:
        rows = replace(rows, weights=case_weights(rows[weights.name]))
    if inside.all():
        return rows, weights
    if not inside.any():
        raise GlassmineError(f"No row of {rows.name} passes the filters of `prepare`.")
    note(f"Set aside {counted(int((~inside).sum()), 'row')} that the filters leave out.")
    return rows.subset(np.flatnonzero(inside)), weights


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
    items = sides[0].vocabulary.literals
    if not found.fields or holds_items(data, reading):
        baskets = read_baskets(data, reading, roles)
        if items and set(baskets.items).isdisjoint(map(str, items)):
            raise GlassmineError(
                f"{baskets.name} has none of the rules' items, but others such as {quoted(baskets.items[0])}. "
                "If its layout is taken wrongly, set `baskets`."
            )
        return baskets
    used = np.unique(np.concatenate([side.members[np.unique(side.index)].ravel() for side in sides]))
    wanted = [items[i] for i in used[used >= 0]]
    tested = {item.column for item in wanted}
    fields = [field for field in found.fields if field.name in tested]
    with silenced(), collected() as notices:
        rows = as_mined(found, data, fields, reading)[0]
    for notice in not_about((f.name for f in fields if f.categorical), notices):  # other levels are no items
        announce(notice)
    owners = [np.flatnonzero(item.formula.truth(rows).true).astype(np.int32) for item in wanted]
    numbers = np.repeat(np.arange(len(wanted), dtype=np.int32), [len(own) for own in owners])
    return Baskets(
        tuple(map(str, wanted)), rows.n_rows, np.concatenate([numbers[:0], *owners]), numbers, rows.name
    )
