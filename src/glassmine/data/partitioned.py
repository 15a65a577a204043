"""A table whose rows stay on a cluster. It knows its fields and their counts, and answers through ``parts``.

Its cells and weights are stand-ins that refuse every use, so no code can gather the table by accident.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NoReturn, Self, cast

import numpy as np
from msgspec import structs

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import listing
from glassmine.data.census import MOST_VALUES, Census
from glassmine.data.column import Column, Identifier, classes_field
from glassmine.data.dataset import Dataset, TrainingSet, chosen_rows
from glassmine.data.parts import Parts
from glassmine.data.schema import Field

SAMPLED = 50_000  # rows that stand for a number of many values
GROUPS = ("columns", "identifiers", "excluded")
_BARE = Field("", "numeric")


class NeedsRows(GlassmineError):
    """The refusal of what cannot be done with counts alone."""

    @staticmethod
    def of(what: str = "This") -> NeedsRows:
        return NeedsRows(
            f"{what} needs all rows on one machine, so it cannot run over partitions. Set `sample` to the "
            "number of rows that one machine may take, such as 100000, or leave out `cluster`."
        )


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Name the one who asked for cells, where a refusal does not."""
    try:
        yield
    except NeedsRows as refusal:
        raise (NeedsRows.of(what) if refusal.args == NeedsRows.of().args else refusal) from None


class _Elsewhere:
    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NeedsRows.of()

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    __array__ = __array_ufunc__ = __array_function__ = __len__ = __getitem__ = __iter__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __mod__ = __pow__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _refuse


ELSEWHERE: Any = _Elsewhere()


@dataclass(frozen=True, eq=False)
class Distant(Column):
    """A column of a partitioned table. Text of too many values has no levels: its cells are hashes."""

    census: Census
    counter: bool = False  # whether it counted the rows, before any were left out

    @property
    def hashed(self) -> bool:
        return self.field.categorical and self.census.values is None and self.n_missing < self.n_rows

    @property
    def n_rows(self) -> int:
        return self.census.n_rows

    @property
    def n_missing(self) -> int:
        return self.census.n_missing

    @property
    def n_distinct(self) -> int:
        return self.census.n_distinct

    @property
    def whole(self) -> bool:
        return self.census.whole

    @property
    def counts_from(self) -> float | None:
        return self.census.counts_from

    @property
    def extremes(self) -> tuple[float, float]:
        return (self.census.low, self.census.high) if self.n_missing < self.n_rows else (np.nan, np.nan)

    @property
    def constant(self) -> bool:
        return self.n_missing == self.n_rows or (not self.n_missing and self.census.low == self.census.high)

    def tally(self) -> tuple[Floats, Ints]:
        """Numbers of more than ``MOST_VALUES`` distinct values have none."""
        if self.census.values is None or self.census.counts is None:
            raise NeedsRows.of(f"Counting over {MOST_VALUES:,} values one by one")
        return self.census.values, self.census.counts

    def as_classes(self) -> Distant:
        return self._with_levels(classes_field(self), np.arange(self.n_distinct))

    def without_unused_levels(self) -> Distant:
        if not self.field.levels or self.tally()[1].all():
            return self
        kept = np.flatnonzero(self.tally()[1])
        return self._with_levels(
            structs.replace(self.field, levels=tuple(self.field.levels[at] for at in kept)), kept
        )

    def _with_levels(self, field: Field, kept: Ints) -> Distant:
        values, counts = np.arange(len(kept), dtype=np.float64), self.tally()[1][kept]
        return Distant(field, ELSEWHERE, self.census._replace(values=values, counts=counts))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Partitioned(Dataset):
    """``held`` has at least these columns, perhaps under other levels. ``parts`` are made to match."""

    held: Parts[Dataset]
    held_sizes: tuple[int, ...]

    in_memory: ClassVar[bool] = False

    @staticmethod
    def of[D: Dataset](held: Parts[Dataset], like: D) -> Partitioned:
        """Count the partitions. They all have the columns of ``like``, under the same fields."""
        columns = [column for group in GROUPS for column in getattr(like, group)]
        levels = [bool(column.field.levels) for column in columns]

        def count(part: Dataset) -> tuple[list[int], list[Census]]:
            return [part.n_rows], [Census.of(column) for group in GROUPS for column in getattr(part, group)]

        def join(one: Any, other: Any) -> tuple[list[int], list[Census]]:
            return one[0] + other[0], list(map(Census.joined, one[1], other[1], levels, strict=True))

        def distant(column: Column, census: Census) -> Distant:
            counter = census.counts_from is not None or is_counter(column)
            return Distant(column.field, ELSEWHERE, census, counter)

        sizes, found = held.combine(count, join)
        censuses, filled = iter(found), [at for at, size in enumerate(sizes) if size] or [0]
        own: dict[str, Any] = {
            group: tuple(distant(column, next(censuses)) for column in getattr(like, group))
            for group in GROUPS
        }
        own |= {
            "n_rows": sum(sizes),
            "held": held.only(filled),
            "held_sizes": tuple(sizes[i] for i in filled),
        }
        return _recast(like, PartitionedTraining if isinstance(like, TrainingSet) else Partitioned, **own)

    @property
    def parts(self) -> Parts[Any]:
        return self.held.map(partial(_aligned, self._shell()))

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.held_sizes

    def changed(self, change: Callable[[Any], Any]) -> Self:
        like = change(self._shell())
        like = replace(like, notices=self.notices, weights=None if like.weights is None else ELSEWHERE)
        return cast(Self, Partitioned.of(self.parts.map(change), like))

    def where(self, test: Callable[[Any], Flags]) -> Self:
        return self.among(self.parts.map(test))

    def among(self, chosen: Parts[Flags]) -> Self:
        """The chosen rows of each part. As with ``take``, levels that none of them has are dropped."""
        return self.filtered(chosen).with_each(lambda column: column.without_unused_levels())

    def filtered(self, chosen: Parts[Flags]) -> Self:
        return cast(Self, Partitioned.of(self.parts.beside(chosen).map(chosen_rows), self))

    def tally(self, name: str) -> tuple[Floats, Ints]:
        return self._sampled.tally(name) if many_valued(self[name]) else self[name].tally()

    @cached_property
    def _sampled(self) -> Dataset:
        numbers = tuple(filter(many_valued, self.columns))
        return replace(self, columns=numbers, identifiers=(), excluded=()).sample(SAMPLED)

    def as_training(self, columns: Iterable[Column]) -> TrainingSet:
        return _recast(self, PartitionedTraining, columns=tuple(columns), notices=())

    def gathered(self, rows: Ints) -> Any:
        """These rising rows in memory. Text that has no levels is known only for an identifier."""
        starts = np.array(self.starts)
        pieces = np.split(rows, np.searchsorted(rows, starts[1:]))
        own = [piece - start for piece, start in zip(pieces, starts, strict=True)]
        return self.gathered_from(self.parts.beside(own).map(lambda pair: pair[0].subset(pair[1])))

    def subset(self, rows: Any) -> Any:
        """These rising rows in memory, under the same levels."""
        some = replace(self, identifiers=(), excluded=()).gathered(rows)
        return some.with_each(lambda column: column.as_field(self[column.name].field))

    def gathered_from(self, chosen: Parts[Any]) -> Any:
        """Some rows of each part, as one table in memory. The caller sees to it that they are few."""
        # Levels can outweigh the rows, so they stay behind.
        parts = chosen.each(lambda part: part.with_each(lambda column: Column(_BARE, column.cells)))

        def joined(group: str, at: int, column: Distant) -> Column:
            cells = np.concatenate([getattr(part, group)[at].cells for part in parts])
            if not column.hashed:
                return Column(column.field, cells).without_unused_levels()
            codes, hashes = Column(_BARE, np.where(cells < 0, np.nan, cells)).rank()
            return Identifier(
                structs.replace(column.field, levels=tuple(map(str, range(len(hashes))))), codes
            )

        own: dict[str, Any] = {
            group: tuple(joined(group, *entry) for entry in enumerate(getattr(self, group)))
            for group in GROUPS
        }
        weights = None if self.weights is None else np.concatenate([part.weights for part in parts])
        return replace(
            self._shell(), n_rows=sum(map(len, parts)), weights=weights, notices=self.notices, **own
        )

    def row_weights(self) -> Floats:
        raise NeedsRows.of()

    def _shell(self) -> Dataset:
        """A table in memory with these fields and no rows."""
        own: dict[str, Any] = {group: tuple(map(no_cells, _fields(getattr(self, group)))) for group in GROUPS}
        own |= {"n_rows": 0, "weights": None if self.weights is None else np.empty(0), "notices": ()}
        return _recast(self, TrainingSet if isinstance(self, TrainingSet) else Dataset, **own)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartitionedTraining(Partitioned, TrainingSet):
    def class_weights(self) -> Floats:
        return self._class_weights.copy()

    @cached_property
    def _class_weights(self) -> Floats:
        if self.weights is None:
            return self.target.tally()[1].astype(np.float64)
        return self.parts.total(TrainingSet.class_weights)


def is_counter(column: Column) -> bool:
    return isinstance(column, Distant) and column.counter


def many_valued(column: Column) -> bool:
    """Whether this is a number in partitions whose values are too many to count one by one."""
    return isinstance(column, Distant) and not column.field.categorical and column.census.values is None


def note_quantiles(names: Sequence[str], cut_at: str, result: str) -> None:
    if names:
        note(
            f"Over partitions, a number with more than {MOST_VALUES:,} distinct values is cut at {cut_at} of up "
            f"to {SAMPLED:,} rows, so {result} may differ from one machine's: {listing(names, 20)}."
        )


def no_cells(field: Field) -> Column:
    return Column(field, np.empty(0, np.int32 if field.categorical else np.float64))


def _fields(columns: Sequence[Column]) -> list[Field]:
    return [column.field for column in columns]


def _recast[D: Dataset](data: Dataset, kind: type[D], **changes: Any) -> D:
    shared = {entry.name: getattr(data, entry.name) for entry in fields(kind) if hasattr(data, entry.name)}
    return kind(**shared | changes)


def _aligned(shell: Dataset, part: Dataset) -> Dataset:
    """A part with the shell's columns, roles and levels."""
    held = {column.name: column for group in GROUPS for column in getattr(part, group)}

    def matched(wanted: Column) -> Column:
        field, column = wanted.field, held[wanted.name]
        if field.categorical and not column.field.categorical:  # whole numbers that are taken as classes
            cells: Array = np.searchsorted(field.labels(), column.cells).astype(np.int32)
        else:
            cells = column.as_field(field).cells
        return Column(field, cells)  # a new column, so that what it caches is let go of with it

    return replace(shell.with_each(matched), n_rows=part.n_rows, weights=part.weights)
