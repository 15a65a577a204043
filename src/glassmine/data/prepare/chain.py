"""The way from a raw table to some prepared columns, as a model keeps it."""

from collections.abc import Iterable
from typing import Self

import msgspec
from msgspec.structs import replace

from glassmine.base.errors import GlassmineError
from glassmine.base.words import listing, quoted
from glassmine.data import levels
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.prepare.transforms import Blanked, Regrouped, Transform
from glassmine.data.prepare.workbench import every_column
from glassmine.data.schema import Field

FEW_LEVELS = 20


class Chain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """``transforms`` run in order on the ``raw`` columns.

    A level that training never saw is missing, except in the ``open`` columns, where a transform gives it a
    meaning. An open column keeps its levels only if they are few, as it may hold names or identifiers.
    """

    raw: tuple[Field, ...] = ()
    open: tuple[str, ...] = ()
    transforms: tuple[Transform, ...] = ()

    def __post_init__(self) -> None:
        known = {field.name for field in self.raw}
        for transform in self.transforms:
            if not known.issuperset(transform.reads):
                raise ValueError(f"the preparation of {quoted(transform.column)} reads an unknown column")
            known.add(transform.column)

    def leading_to(self, names: Iterable[str], *, any_level: bool = False) -> Self:
        """Only what the columns ``names`` need. With ``any_level``, their own new levels are kept too."""
        wanted, kept = dict.fromkeys(names, any_level), []  # by column: whether it must be open
        for transform in reversed(self.transforms):
            if transform.column in wanted:
                kept.append(transform)
                passed_on = wanted.pop(transform.column) and isinstance(transform, Blanked)
                for name in transform.reads:
                    wanted[name] = wanted.get(name, False) or transform.takes_new_levels or passed_on
        raw = [field for field in self.raw if field.name in wanted]
        return type(self)(
            tuple(replace(f, levels=()) if wanted[f.name] and len(f.levels) > FEW_LEVELS else f for f in raw),
            tuple(field.name for field in raw if field.categorical and wanted[field.name]),
            tuple(kept[::-1]),
        )

    def names(self) -> set[str]:
        return {field.name for field in self.raw} | {transform.column for transform in self.transforms}

    def fields(self) -> tuple[Field, ...]:
        """What to read from a table. A field with no levels takes those that it finds."""
        return tuple(replace(field, levels=()) if field.name in self.open else field for field in self.raw)

    def run(self, data: Dataset) -> dict[str, Column]:
        """Every raw and prepared column, for every row."""
        found = every_column(data)
        if absent := [field.name for field in self.raw if field.name not in found]:
            raise GlassmineError(f"The model needs {listing(absent)}, which {data.name} does not have.")
        columns = {field.name: found[field.name] for field in self.raw}
        columns |= {f.name: as_in_training(found[f.name], f) for f in self.raw if f.name in self.open}
        for transform in self.transforms:
            columns[transform.column] = transform.apply(columns, data.n_rows)
        return columns


def as_in_training(column: Column, field: Field) -> Column:
    """Known levels in their old spelling (TRUE for true, 007 for 7), new ones as they are."""
    texts = column.field.levels
    if field.levels:
        places = levels.positions(texts, replace(field, codes=()))
        spelling = {text: field.levels[at] for text, at in zip(texts, places, strict=True) if at >= 0}
        column = Regrouped(field.name, spelling).apply({field.name: column}, len(column.cells))
    return Column(replace(field, levels=column.field.levels), column.cells)
