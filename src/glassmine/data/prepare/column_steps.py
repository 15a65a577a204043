"""Steps that make or change columns. A model repeats them on the rows that it scores."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import warn
from glassmine.base.words import counted, listing, quoted, rounded
from glassmine.data.bins import equal_frequency, equal_width, mdl
from glassmine.data.column import Column
from glassmine.data.prepare import transforms
from glassmine.data.prepare.step import Cell, OnColumns, Step, some
from glassmine.data.prepare.workbench import Workbench
from glassmine.data.schema import level_text, value_of, value_text
from glassmine.data.spread import FAR, OutlierRule, limits, standardise

Name = Annotated[str, Meta(min_length=1)]


class Derive(Step, frozen=True):
    """Make the column ``name``, or replace it, with the value of an SQL expression."""

    name: Name
    sql: str

    @property
    def learns(self) -> bool:
        return False

    def reads(self, names: Collection[str]) -> tuple[str, ...]:
        from glassmine.data.prepare.expressions import columns_in  # sqlglot is slow to import

        return columns_in(self.sql, names)

    def writes(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return (self.name,)

    def run(self, bench: Workbench) -> None:
        sources = self.reads(bench.columns)
        complete = ~np.any([bench[name].missing for name in sources], axis=0)
        bench.change(transforms.Computed(self.name, self.sql, sources))
        if self.name not in bench.inputs and self.name != bench.target:
            bench.inputs.append(self.name)
            bench.dropped.discard(self.name)
        lost = np.count_nonzero(bench[self.name].missing & complete)
        gaps = f" (no value in {counted(lost, 'row')} with all its columns filled in)" if lost else ""
        bench.record.append(f"Derived {quoted(self.name)} as {self.sql}{gaps}.")


class Regroup(Step, frozen=True):
    """Merge or rename levels: ``groups`` maps each new level to the old ones that it takes.

    Levels in no group stay, unless ``other`` names a level for them all. With ``min_rows``, only those with
    fewer training rows go there.
    """

    column: str
    groups: dict[Name, Cell | tuple[Cell, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    other: Name | None = None
    min_rows: Annotated[int, Meta(ge=1)] | None = None

    @property
    def learns(self) -> bool:
        return self.min_rows is not None

    def reads(self, names: Collection[str]) -> tuple[str, ...]:
        return (self.column,)

    def writes(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return (self.column,)

    def renaming(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for new, members in self.groups.items():
            for old in map(level_text, members if isinstance(members, tuple) else (members,)):
                if found.setdefault(old, new) != new:
                    raise GlassmineError(
                        f"The level {quoted(old)} of {quoted(self.column)} is in two groups."
                    )
        return found

    def run(self, bench: Workbench) -> None:
        if not self.groups and self.min_rows is None:
            raise GlassmineError(f"Regrouping {quoted(self.column)} needs `groups` or `min_rows`.")
        column, renaming, other = transforms.categories(bench[self.column]), self.renaming(), self.other
        levels = column.field.levels
        if absent := sorted(renaming.keys() - set(levels)):
            warn(f"No row has {listing(absent)} in {quoted(self.column)}, though it is to be regrouped.")
        parts = [
            f"{listing(o for o in renaming if renaming[o] == new)} as {quoted(new)}" for new in self.groups
        ]
        if self.min_rows is not None:
            counts, other = (
                np.bincount(column.cells + 1, bench.weights, len(levels) + 1)[1:],
                other or "other",
            )
            renaming = {levels[i]: levels[i] for i in np.flatnonzero(counts >= self.min_rows)} | renaming
            parts.append(f"levels with under {counted(self.min_rows, 'row')} as {quoted(other)}")
        elif other is not None:
            parts.append(f"the rest as {quoted(other)}")
        bench.change(transforms.Regrouped(self.column, renaming, other))
        bench.record.append(f"Regrouped {quoted(self.column)}: {'; '.join(parts)}.")


class Blank(OnColumns, frozen=True):
    """Take ``values``, such as 999 or "?", as missing."""

    values: Cell | tuple[Cell, ...] = ()

    @property
    def learns(self) -> bool:
        return False

    def run(self, bench: Workbench) -> None:
        values = self.values if isinstance(self.values, tuple) else (self.values,)
        if not values:
            raise GlassmineError("Blank needs the `values` that stand for a missing one.")
        levels, parts = tuple(map(level_text, values)), []
        for column in bench.chosen(self.names, lambda column: True, ""):
            if column.field.categorical:
                bench.change(transforms.Blanked(column.name, levels=levels))
            elif numbers := tuple(
                n for value in values if (n := value_of(value, column.field.kind)) is not None
            ):
                bench.change(transforms.Blanked(column.name, numbers))
            lost = np.count_nonzero(bench[column.name].missing & ~column.missing)
            parts += [f"{quoted(column.name)} ({counted(lost, 'cell')})"] * bool(lost or self.names)
        bench.record.append(f"Took {listing(levels)} as missing in {some(parts)}.")


class Impute(OnColumns, frozen=True):
    """Fill missing cells with ``value``, or ``using`` the "median", "mean" or "mode".

    Categories get their commonest level.
    """

    using: Literal["median", "mean", "mode"] = "median"
    value: Cell | None = None

    def run(self, bench: Workbench) -> None:
        parts = []
        for column in bench.chosen(self.names, self._suits, f"Cannot impute {self.value!r} everywhere asked"):
            if (value := self._filling(column, bench)) is not None:
                bench.change(
                    transforms.Filled(column.name, value, column.without_unused_levels().field.levels)
                )
                shown = quoted(value) if isinstance(value, str) else _shown(value, column)
                parts.append((not column.missing.any(), f"{quoted(column.name)} with {shown}"))
        bench.record.append(
            f"Filled missing cells of {some([p for _, p in sorted(parts, key=lambda p: p[0])])}."
        )

    def _suits(self, column: Column) -> bool:
        if self.value is None:
            return True
        if column.field.categorical:  # a number is for every numeric input, and for a category that is named
            return bool(self.names) or isinstance(self.value, str)
        return value_of(self.value, column.field.kind) is not None

    def _filling(self, column: Column, bench: Workbench) -> float | str | None:
        if self.value is not None:
            return (
                level_text(self.value)
                if column.field.categorical
                else value_of(self.value, column.field.kind)
            )
        if column.missing.all():
            return None
        codes, distinct = column.ranking
        counts = np.bincount(codes + 1, bench.weights, len(distinct) + 1)[1:]
        if column.field.categorical:
            return column.field.levels[int(counts.argmax())]
        if self.using == "median":
            running = np.cumsum(counts)
            middle = [np.argmax(2 * running >= running[-1]), np.argmax(2 * running > running[-1])]
            value = (distinct[middle] / 2).sum()
        else:
            value = (
                distinct[counts.argmax()]
                if self.using == "mode"
                else (distinct * (counts / counts.sum())).sum()
            )
        return float(value if column.field.kind == "numeric" else math.floor(value))


class Outliers(OnColumns, frozen=True):
    """Treat values that lie more than ``limit`` from the rest: "coerce", "blank" or "drop" their rows.

    By the ``rule`` "sd" the limit counts standard deviations from the mean (default 3); by "iqr",
    interquartile ranges beyond the quartiles (default 1.5). Only training rows are ever dropped.
    """

    action: Literal["coerce", "blank", "drop"] = "coerce"
    rule: OutlierRule = "sd"
    limit: Annotated[float, Meta(gt=0, le=1000)] | None = None

    def writes(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return () if self.action == "drop" else super().writes(inputs)

    def run(self, bench: Workbench) -> None:
        far, parts = self.limit or FAR[self.rule][0], []
        dropped = np.zeros(bench.n_rows, dtype=np.bool_)
        for column in bench.chosen(self.names, _is_numeric, "Outliers are found in numbers"):
            ordered = np.sort(column.cells[~column.missing])
            if len(ordered) == 0:
                continue
            low, high = limits(ordered, *standardise(ordered)[:2], self.rule, far)
            if not -math.inf < low < high < math.inf:
                continue
            outside = (column.cells < low) | (column.cells > high)
            if self.action == "drop":
                dropped |= outside
            else:
                bench.change(transforms.Limited(column.name, low, high, self.action == "blank"))
            if count := np.count_nonzero(outside):
                parts.append(f"{quoted(column.name)} ({count:,} outside {rounded(low)} to {rounded(high)})")
        done = {"coerce": "Moved outliers to their limit", "blank": "Took outliers as missing"}
        lead = done.get(
            self.action, f"Dropped {counted(np.count_nonzero(dropped), 'training row')} for outliers"
        )
        bench.record.append(f"{lead} in {some(parts)}.")
        if dropped.any():
            bench.keep(np.flatnonzero(~dropped))


class Normalise(OnColumns, frozen=True):
    """Rescale numbers to mean 0 and standard deviation 1 ("z"), or to run from 0 to 1 ("range")."""

    using: Literal["z", "range"] = "z"

    def run(self, bench: Workbench) -> None:
        parts = []
        for column in bench.chosen(self.names, _is_numeric, "Only numbers can be normalised"):
            known = column.cells[~column.missing]
            if len(known) == 0:
                continue
            low, high = float(known.min()), float(known.max())
            centre, unit = standardise(known)[:2] if self.using == "z" else (low, high - low)
            scaled = transforms.Scaled(column.name, centre, unit if 0 < unit < math.inf else 1.0)
            bench.change(scaled)
            sign = "+" if centre < 0 else "-"
            parts.append(f"({quoted(column.name)} {sign} {rounded(abs(centre))}) / {rounded(scaled.unit)}")
        bench.record.append(f"Rescaled, so that the model speaks of {some(parts)}.")


class Bin(OnColumns, frozen=True):
    """Turn numbers or dates into ordered ranges: at ``cuts``, or into ``bins`` of equal "frequency" or
    equal "width", or where "mdl" finds that the classes change."""

    using: Literal["frequency", "width", "mdl"] = "frequency"
    bins: Annotated[int, Meta(ge=2, le=1000)] = 5
    cuts: tuple[float | str, ...] = ()

    @property
    def learns(self) -> bool:
        return not self.cuts

    def run(self, bench: Workbench) -> None:
        parts, uncut = [], []
        for column in bench.chosen(
            self.names, lambda c: not c.field.categorical, "Only numbers can be binned"
        ):
            cuts = self._cuts(column, bench)
            whole = cuts if column.field.kind == "numeric" else np.floor(cuts)
            binned = transforms.Binned(column.name, tuple(np.unique(whole).tolist()))
            bench.change(binned)
            at = some([value_text(cut, column.field.kind) for cut in binned.cuts], 9)
            if binned.cuts:
                parts.append(f"{quoted(column.name)} (at {at})")
            else:
                uncut.append(column.name)
        how = "" if self.cuts else " by MDL" if self.using == "mdl" else f" by equal {self.using}"
        bench.record.append(
            f"Binned{how}: {some(parts)}." + f" Found no cut in {listing(uncut)}." * bool(uncut)
        )

    def _cuts(self, column: Column, bench: Workbench) -> Floats:
        if self.cuts:
            cuts = [value_of(cut, column.field.kind) for cut in self.cuts]
            if None in cuts:
                raise GlassmineError(
                    f"{quoted(column.name)} is {column.field.kind}, so it cannot be cut at "
                    f"{self.cuts[cuts.index(None)]!r}. Give numbers, or dates such as '2024-12-31'."
                )
            return np.array(cuts)
        if self.using == "mdl":
            return mdl(column.cells, bench.classes("Binning by MDL").cells, bench.weights)
        if self.using == "width":
            return equal_width(column, self.bins)
        return equal_frequency(column, self.bins, bench.weights)


def _is_numeric(column: Column) -> bool:
    return column.field.kind == "numeric"


def _shown(value: float, column: Column) -> str:
    return rounded(value) if _is_numeric(column) else value_text(value, column.field.kind)
