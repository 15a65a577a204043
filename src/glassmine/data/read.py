"""From any source to a ``Dataset``: with types decided afresh, or with those that a model stored."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import read_bytes
from glassmine.base.notices import collected
from glassmine.base.threads import parallel_map
from glassmine.base.words import listing
from glassmine.data import kinds
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.schema import Field
from glassmine.data.table import Table

Source: TypeAlias = Any  # a path, a pandas, polars or Arrow table, or a Dataset


def read(source: Source, reading: Reading) -> Dataset:
    """Read a source and decide what each column is."""
    if isinstance(source, Dataset) and not reading.types:
        return source
    with collected() as notices:
        table = open_table(source, reading)
        names = table.frame.columns
        for name in reading.types:
            if name not in names:
                raise unknown("column", name, names)
        columns = parallel_map(lambda name: kinds.decide(table, name, reading.types.get(name)), names)
    return Dataset(
        columns=tuple(columns),
        n_rows=table.frame.height,
        name=table.name,
        source=table,
        chosen=frozenset(reading.types),
        notices=tuple(notices),
    )


def read_as(source: Source, fields: Sequence[Field], reading: Reading) -> Dataset:
    """Read just ``fields``, as they were read in training. Every row is kept."""
    if isinstance(source, Dataset) and source.source is None:
        return source
    table = open_table(source, reading)
    header = {name.casefold(): name for name in table.frame.columns}
    names = [f.name if f.name in table.frame else header.get(f.name.casefold()) for f in fields]
    if absent := [field.name for field, name in zip(fields, names, strict=True) if name is None]:
        raise GlassmineError(f"The model needs {listing(absent)}, which {table.name} does not have.")
    columns = [kinds.encode(table, str(name), field) for field, name in zip(fields, names, strict=True)]
    return Dataset(columns=tuple(columns), n_rows=table.frame.height, name=table.name, source=table)


def open_table(source: Source, reading: Reading) -> Table:
    if isinstance(source, Dataset) and source.source is not None:
        return source.source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.suffix == ".parquet":
            return Table(pl.read_parquet(read_bytes(path)), path.name)
        return Table(pl.read_csv(read_bytes(path), infer_schema=False), path.name, written=True)
    return Table(pl.DataFrame(source))
