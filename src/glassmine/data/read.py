"""From any source to a ``Dataset``: with types decided afresh, or with those that a model stored."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import Notice, announce, collected, note, silenced
from glassmine.base.threads import parallel_map
from glassmine.base.words import listing
from glassmine.data import cells, kinds, sources
from glassmine.data.column import Column
from glassmine.data.conventions import Conventions
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.rows import only_cases
from glassmine.data.schema import Field
from glassmine.data.table import Table

type Source = Any  # a path, a database URL, a pandas, polars or Arrow table, or a Dataset

THREADED_ROWS = 20_000  # with fewer, starting threads costs more than it saves


def read(source: Source, reading: Reading) -> Dataset:
    """Read a source and decide what each column is."""
    if isinstance(source, Dataset):
        return _retyped(source, reading) if reading.types or reading.missing_texts else source
    with collected() as notices:
        table = only_cases(open_table(source, reading), reading)
        columns = _decided(table, usable_names(table), reading)
        if alike := kinds.differing_in_case(table.frame.columns):
            note(
                "Columns whose names differ only in case are kept apart: "
                f"{listing(n for g in alike for n in g)}."
            )
    return Dataset(
        columns=tuple(columns),
        n_rows=table.frame.height,
        name=table.name,
        source=table,
        chosen=frozenset(map(str, reading.types)),
        notices=tuple(notices),
    )


def read_as(source: Source, fields: Sequence[Field], reading: Reading) -> Dataset:
    """Read just ``fields``, as they were read in training. Every row is kept."""
    if isinstance(source, Dataset) and not reading.missing_texts and all(_has(source, f) for f in fields):
        return source
    table = open_table(source, reading, among(field.name for field in fields))
    found = _matched(table, fields)
    conventions = Conventions(table, reading)
    columns = _each(lambda i: cells.encode(found[i], fields[i], conventions), len(fields), table)
    return Dataset(columns=tuple(columns), n_rows=table.frame.height, name=table.name, source=table)


def open_parts(
    source: Source, fields: Sequence[Field], kept: Sequence[str], reading: Reading
) -> Iterator[Table]:
    """A source's cells in runs of rows that fit in memory, with at least ``fields`` and the ``kept`` columns."""
    if isinstance(source, Table | Dataset):
        return iter([open_table(source, reading)])
    return sources.open_in_parts(source, reading, among([*(field.name for field in fields), *kept]))


def among(names: Iterable[str]) -> Callable[[str], bool]:
    wanted = set(map(_loosely, names))
    return lambda name: _loosely(name) in wanted


def open_table(source: Source, reading: Reading, wanted: Callable[[str], bool] | None = None) -> Table:
    """A source's cells. Columns whose names are not ``wanted`` may be left unread."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, Dataset):
        return sources.open_source(source, reading, wanted)
    if source.source is not None:
        return source.source
    declared = {
        c.name: Field(c.name, c.field.kind, c.field.levels, c.field.label_type) for c in source.columns
    }
    return Table(source.to_frame(), source.name, declared=declared)


def _has(data: Dataset, field: Field) -> bool:
    """Whether a dataset's column can stand for ``field`` without being read again."""
    if field.name not in data:
        return False
    own = data[field.name].field
    if data.source is not None:
        return own == field
    return own.kind == field.kind or (own.categorical and field.categorical)


def usable_names(table: Table) -> list[str]:
    if odd := [name for name, series in table.columns.items() if not cells.are_single(series)]:
        note(f"Left out, as their cells are lists, records or bytes: {listing(odd)}.")
    if index := [name for name in table.columns if name.startswith("__index_level_")]:
        note(f"Left out as the row index that pandas saved: {listing(index)}.")
    left_out = {*odd, *index}
    return [name for name in table.columns if name not in left_out]


def _decided(table: Table, names: list[str], reading: Reading) -> list[Column]:
    if reading.types:
        reading = replace(reading, types={str(name): kind for name, kind in reading.types.items()})
        table.require(reading.types)
    conventions = Conventions(table, reading)
    return _each(lambda i: kinds.decide(names[i], conventions), len(names), table)


def _retyped(data: Dataset, reading: Reading) -> Dataset:
    """The dataset with the columns that the settings touch read again, and the others as they were."""
    table = open_table(data, reading)
    chosen = frozenset(map(str, reading.types))
    if reading.missing_texts:
        fields = (data[name].field for name in sorted(data.chosen))
        earlier = {f.name: f.levels if f.kind == "ordinal" else f.kind for f in fields}
        reading = replace(reading, types={**earlier, **reading.types})
    names = [name for name in data.names if name in chosen or reading.missing_texts]
    with collected() as notices:
        fresh = {c.name: c for c in _decided(table, names, reading)}
    return replace(
        data,
        columns=tuple(fresh.get(column.name, column) for column in data.columns),
        chosen=data.chosen | chosen,
        notices=tuple(dict.fromkeys((*data.notices, *notices))),
    )


def _each(encode: Callable[[int], Column], count: int, table: Table) -> list[Column]:
    """Encode every column. Notices come in the columns' order, whatever the number of threads."""
    if table.frame.height < THREADED_ROWS:
        return [encode(i) for i in range(count)]

    def quietly(i: int) -> tuple[Column, list[Notice]]:
        with silenced(), collected() as notices:
            return encode(i), notices

    results = parallel_map(quietly, range(count))
    for _, notices in results:
        for notice in notices:
            announce(notice)
    return [column for column, _ in results]


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _matched(table: Table, fields: Sequence[Field]) -> list[str]:
    """The name of each field's column: exactly its own, else ignoring case and spacing."""
    found = {field.name: field.name for field in fields if field.name in table.columns}
    alike: dict[str, list[str]] = {}
    for name in table.columns:
        if name not in found:
            alike.setdefault(_loosely(name), []).append(name)
    for field in fields:
        if field.name not in found and (candidates := alike.pop(_loosely(field.name), [])):
            if len(candidates) > 1:
                raise GlassmineError(
                    f"The model needs {listing([field.name])}, which could be any of {listing(candidates)} "
                    f"in {table.name}. Give one of them exactly that name."
                )
            found[field.name] = candidates[0]
    if absent := [field.name for field in fields if field.name not in found]:
        raise GlassmineError(f"The model needs {listing(absent)}, which {table.name} does not have.")
    return [found[field.name] for field in fields]
