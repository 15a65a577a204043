"""Baskets in partitions, from the same layouts as on one machine."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.cluster.notices import heard
from glassmine.cluster.pieces import Piece, listed, pieces_of, workers_for
from glassmine.cluster.reading import partitioned, refuse_hashes
from glassmine.cluster.workers import Remote
from glassmine.data import baskets, levels
from glassmine.data.baskets import Baskets, Layout, PartedBaskets
from glassmine.data.options import Reading
from glassmine.data.parts import Parts
from glassmine.data.sources.parquet import PARQUET
from glassmine.data.table import Table


def parted_baskets(source: Any, reading: Reading, exclude: Sequence[str]) -> PartedBaskets | None:
    """The baskets on the cluster that is connected; None for a source that is read without it."""
    if (workers := workers_for(source)) is None:
        return None
    if found := listed(source, workers):
        path, files = found
        if files[0].suffix.lower() not in PARQUET and baskets.holds_lines(files[0], reading):
            baskets.require_no_columns(reading, exclude)
            lines = heard(workers.parts(files), partial(baskets.from_lines, reading=reading))
            return _under_common_items(lines, path.name, written=True)
    name, pieces = pieces_of(source, reading, workers)
    layout, names, written = _layout(pieces, reading, exclude, name)
    if layout == "columns":
        table = partitioned(source, reading)
        assert table is not None
        refuse_hashes(table, exclude)
        return baskets.with_items(baskets.from_columns(table, exclude, reading.baskets))
    tables = pieces.map(lambda piece: piece.open(names.__contains__))
    if layout == "pairs":
        dealt = heard(tables, partial(_dealt, names, len(tables)))
        assert isinstance(dealt, Remote)
        tables = dealt.exchanged().map(lambda frames: Table(pl.concat(frames), name, written=written))
    own = heard(tables, partial(baskets.from_cells, layout=layout, names=names))
    return _under_common_items(own, name, written and layout == "pairs")


def _layout(
    pieces: Parts[Piece], reading: Reading, exclude: Sequence[str], name: str
) -> tuple[Layout, list[str], bool]:
    """That of the first piece with rows, and whether its cells are written text."""

    def seen(piece: Piece) -> tuple[Layout, list[str], bool] | None:
        table = piece.open(None)
        return (*baskets.layout_of(table, reading, exclude), table.written) if table.frame.height else None

    for at in range(len(pieces)):
        if found := heard(pieces.only([at]), seen).first():
            return found
    raise GlassmineError(f"{name} has no rows.")


def _dealt(names: list[str], count: int, table: Table) -> list[pl.DataFrame]:
    """A piece's pairs, divided by a hash of the transaction, whose rows may lie in any piece."""
    keys, owner, cells = baskets.pairs_of(table, names)
    named, (items, item) = pl.Series(keys, dtype=pl.String), baskets.named(cells, table.written)
    texts = pl.Series([*items, None], dtype=pl.String).gather(item)
    frame, homes = pl.DataFrame({names[0]: named.gather(owner), names[1]: texts}), named.hash() % count
    found = frame.group_by(homes.gather(owner).alias(f"{names[0]} {names[1]}"))
    by_home = {home: rows.select(names) for (home,), rows in found}
    return [by_home.get(home, frame.clear()) for home in range(count)]


def _under_common_items(parts: Parts[Baskets], name: str, written: bool) -> PartedBaskets:
    sizes, found = parts.combine(
        lambda part: ([part.n_baskets], part.items),
        lambda one, other: (one[0] + other[0], tuple(dict.fromkeys(one[1] + other[1]))),
    )
    items, filled = levels.levels_of(found, written), np.flatnonzero(sizes).tolist()
    renumbered = parts.only(filled).map(partial(_renumbered, items, written))
    return baskets.with_items(PartedBaskets(items, tuple(sizes[at] for at in filled), renumbered, name))


def _renumbered(items: tuple[str, ...], written: bool, part: Baskets) -> Baskets:
    key = levels.tidy if written else str
    position = {key(item): at for at, item in enumerate(items)}
    lookup = np.array([position[key(item)] for item in part.items], dtype=np.int32)
    return replace(part, items=items, item=lookup[part.item])
