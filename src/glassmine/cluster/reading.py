"""Pieces become a partitioned table: each is typed and encoded by its worker, and then they are made to agree."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import collected, held_tallies
from glassmine.base.words import quoted
from glassmine.cluster.notices import Said, merged, overheard, repeat
from glassmine.cluster.pieces import Piece, disagreement, pieces_of, require_same_names, workers_for
from glassmine.data import cells, kinds, levels
from glassmine.data.column import HASH_BITS, MISSING, Column
from glassmine.data.conventions import Conventions
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.partitioned import Distant, Partitioned, no_cells
from glassmine.data.parts import Parts, drawn
from glassmine.data.read import usable_names
from glassmine.data.roles import is_identifier
from glassmine.data.rows import only_cases
from glassmine.data.schema import KIND_WORDS, Field
from glassmine.data.table import Table

MOST_LEVELS = 100_000  # of a column; with more, its cells are kept as hashes
JURY = 100_000  # cells that settle a column's type where the pieces differ
FEWEST_JURORS = 1000  # from one piece


class Typed(NamedTuple):
    """A piece as its worker read it. A column that it could not settle alone is None."""

    name: str
    n_rows: int
    written: bool
    columns: dict[str, Column | None]
    said: dict[str | None, Said]  # by column


class Vote(NamedTuple):
    """A piece's fields, without their levels. Columns that are blank in it have none."""

    name: str
    n_rows: int
    written: bool
    names: list[str]
    fields: dict[str, Field | None]


def partitioned(source: Any, reading: Reading) -> Partitioned | None:
    """The table on the cluster that is connected; None for a source that is read without it."""
    if (workers := workers_for(source)) is None:
        return None
    name, pieces = pieces_of(source, reading, workers)
    reading = replace(reading, types={str(column): kind for column, kind in reading.types.items()})
    typed = pieces.map(partial(_typed, reading)).kept()
    votes = typed.each(_vote)
    filled = [at for at, vote in enumerate(votes) if vote.n_rows]
    if not filled:
        raise GlassmineError(f"{name} has no rows.")
    pieces, typed, votes = pieces.only(filled), typed.only(filled), [votes[at] for at in filled]
    for vote in votes:
        require_same_names(votes[0].name, votes[0].names, vote.name, vote.names)

    with collected() as notices:
        if disputed := [column for column in votes[0].names if not _unanimous(column, votes)]:
            verdicts = _verdicts(pieces, disputed, votes, reading, name)
            typed = typed.beside(pieces).map(partial(_retyped, verdicts, reading)).kept()
        fields, said = typed.combine(_found, partial(_joined, reading, votes[0].written))
        repeat(said)
    final = [fields[column][0] for column in votes[0].names]
    like = Dataset(
        columns=tuple(map(no_cells, final)),
        n_rows=0,
        name=name,
        chosen=frozenset(reading.types),
        notices=tuple(notices),
    )
    return Partitioned.of(typed.map(partial(_settled, final)), like)


def refuse_hashes(table: Dataset, excluded: Collection[str], read: Collection[str] = ()) -> None:
    """Text that is kept as hashes can tell rows apart, and no more. Preparation steps ``read`` some columns."""
    for column in table.columns:
        if isinstance(column, Distant) and column.hashed:
            mined = column.name not in excluded and (column.name in table.chosen or not is_identifier(column))
            if mined or column.name in read:
                remedy = "Leave it out with `exclude`" if mined else "No step of `prepare` can read it there"
                raise GlassmineError(
                    f"{quoted(column.name)} has about {column.n_distinct:,} levels, and the limit on a cluster is "
                    f"{MOST_LEVELS:,}. {remedy}."
                )


def _cases(piece: Piece, reading: Reading) -> Table:
    table = piece.open(None)
    return only_cases(table, reading) if table.frame.height else table


def _typed(reading: Reading, piece: Piece) -> Typed:
    with overheard() as general:
        table = _cases(piece, reading)
        names = usable_names(table)
    typed = Typed(piece.name, table.frame.height, table.written, {}, {None: general})
    table.require(reading.types if typed.n_rows else ())
    conventions = Conventions(table, reading)
    for name in names if typed.n_rows else ():
        with overheard() as typed.said[name]:
            try:
                typed.columns[name] = _bounded(kinds.decide(name, conventions))
            except GlassmineError:  # other pieces may show how to read it; if none does, it is refused again
                typed.columns[name] = None
    return typed


def _bounded(column: Column) -> Column:
    return _hashed(column) if len(column.field.levels) > MOST_LEVELS else column


def _hashed(column: Column) -> Column:
    hashes = pl.Series(column.field.levels, dtype=pl.String).hash().to_numpy() >> np.uint64(64 - HASH_BITS)
    lookup = np.append(hashes.astype(np.int32), np.int32(MISSING))
    return Column(structs.replace(column.field, levels=()), lookup[column.cells])


def _vote(typed: Typed) -> Vote:
    fields = {
        name: None if column is None else structs.replace(column.field, levels=(), label_type="text")
        for name, column in typed.columns.items()
        if column is None or column.n_missing < typed.n_rows
    }
    return Vote(typed.name, typed.n_rows, typed.written, list(typed.columns), fields)


def _unanimous(column: str, votes: list[Vote]) -> bool:
    given = {vote.fields[column] for vote in votes if column in vote.fields}
    return len(given) <= 1 and None not in given


def _verdicts(
    pieces: Parts[Piece], disputed: list[str], votes: list[Vote], reading: Reading, name: str
) -> dict[str, Field]:
    """Type these columns as one machine would, from cells of every piece: all of them, if they are few."""
    share, fewest = JURY / sum(vote.n_rows for vote in votes), min(FEWEST_JURORS, 1 + JURY // len(votes))

    def jurors(piece: Piece) -> Table:
        table = _cases(piece, reading)
        height = table.frame.height
        rows = drawn(height, min(height, max(fewest, round(share * height))), 0)
        return replace(table, frame=pl.DataFrame({c: table.columns[c].gather(rows) for c in disputed}))

    tables, verdicts = pieces.each(jurors), {}
    for column in disputed:
        series = [table.columns[column] for table in tables if table.columns[column].is_not_null().any()]
        if votes[0].written:
            series = [cells.cast(pl.String) for cells in series]
        elif len({cells.dtype.is_numeric() for cells in series}) > 1:
            said = {KIND_WORDS[f.kind]: vote.name for vote in votes if (f := vote.fields.get(column))}
            if len(said) > 1:
                raise disagreement(column, *[(where, what) for what, where in said.items()][:2])
        frame = pl.concat([cells.to_frame(column) for cells in series], how="vertical_relaxed")
        with held_tallies():  # the pieces count their own cells
            field = kinds.decide(
                column, Conventions(replace(tables[0], frame=frame, name=name), reading)
            ).field
        if field.kind == "date" and any((f := v.fields.get(column)) and f.kind == "datetime" for v in votes):
            field = structs.replace(field, kind="datetime")
        verdicts[column] = field if field.kind == "ordinal" else structs.replace(field, levels=())
    return verdicts


def _retyped(verdicts: dict[str, Field], reading: Reading, pair: tuple[Typed, Piece]) -> Typed:
    typed, table = pair[0], _cases(pair[1], reading)
    typed = typed._replace(columns=dict(typed.columns), said=dict(typed.said))
    for name, field in verdicts.items():
        own = replace(
            reading, decimal=reading.decimal or field.decimal or None, dates=field.dates or reading.dates
        )
        with overheard() as typed.said[name]:
            try:
                if field.kind == "ordinal":
                    column = kinds.decide(name, Conventions(table, own))
                else:
                    column = cells.encode(name, field, Conventions(table, own), tolerant=True)
            except GlassmineError as error:
                raise GlassmineError(f"In {typed.name}: {error}") from error
        typed.columns[name] = _bounded(column)
    return typed


# Each column's field with its levels, and whether it has any cell.
Found = tuple[dict[str, tuple[Field, bool]], Said]


def _found(typed: Typed) -> Found:
    fields = {
        name: (c.field, c.n_missing < typed.n_rows) for name, c in typed.columns.items() if c is not None
    }
    return fields, merged(*typed.said.values())


def _joined(reading: Reading, written: bool, one: Found, other: Found) -> Found:
    fields = {}
    for name, (field, filled) in one[0].items():
        second, also_filled = other[0][name]
        if filled and also_filled and field.categorical and field != second:
            field = _with_both(field, second, written, reading.types.get(name) == "ordinal")
        fields[name] = (field if filled else second), filled or also_filled
    return fields, merged(one[1], other[1])


def _with_both(one: Field, other: Field, written: bool, sort: bool) -> Field:
    names = tuple(dict.fromkeys(one.levels + other.levels))
    if not one.levels or not other.levels or len(names) > MOST_LEVELS:
        return structs.replace(one, levels=(), label_type="text")
    if one.kind == "nominal" or sort:
        names = levels.levels_of(names, written)
    else:
        names = max(one.levels, other.levels, key=len)
        for order in (one.levels, other.levels):
            if tuple(name for name in names if name in order) != order:
                raise GlassmineError(
                    f"The partitions disagree on the levels of {quoted(one.name)} and their order. "
                    "List them in `types`."
                )
    types = {one.label_type, other.label_type}
    label_type = one.label_type if len(types) == 1 else "float" if types == {"integer", "float"} else "text"
    return structs.replace(one, levels=names, label_type=label_type)


def _settled(fields: list[Field], typed: Typed) -> Dataset:
    def settled(field: Field) -> Column:
        column = typed.columns[field.name]
        assert column is not None
        if column.field.categorical != field.categorical:  # it is blank here
            blank = np.int32(MISSING) if field.categorical else np.nan
            return Column(field, np.full(typed.n_rows, blank))
        if column.field.levels in (field.levels, ()):
            return Column(field, column.cells)
        if not field.levels:
            return Column(field, _hashed(column).cells)
        lookup = levels.positions(column.field.levels, structs.replace(field, codes=()))
        return Column(field, levels.Distinct([], column.cells).recoded(lookup))

    return Dataset(columns=tuple(map(settled, fields)), n_rows=typed.n_rows, name=typed.name)
