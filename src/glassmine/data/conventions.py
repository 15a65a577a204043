"""Settling cells that can be read in two ways: 1.250, and 01/02/2024.

The user's setting decides; else the column's other cells, the table's other columns, and what the model
met in training. With none of these, the cell is refused rather than guessed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import quoted
from glassmine.data.dates import Moments, Order, moments
from glassmine.data.numerals import Mark, Numerals, numerals
from glassmine.data.options import Reading
from glassmine.data.schema import Field
from glassmine.data.table import Table, spread

_BY_SEPARATOR: dict[str | None, Mark] = {",": ".", ";": ","}


@dataclass(frozen=True, eq=False)
class Conventions:
    """How one table writes its numbers and dates."""

    table: Table
    reading: Reading

    def decimal(self, name: str, texts: pl.Series, read: Numerals, trained: Field | None = None) -> Mark:
        own = read.shown_marks()
        if not read.ambiguous.any():
            return "," if own == {","} else "."
        if self.reading.decimal:
            return self.reading.decimal
        if len(marks := own or self._marks) == 1:
            return next(iter(marks))
        doubtful = read.digits.filter(read.ambiguous)
        points = not own and doubtful.str.contains(".", literal=True).all()
        commas = not own and doubtful.str.contains(",", literal=True).all()
        # 980 beside 1.250 suggests thousands: a program that drops .000 drops a last zero too.
        mixed = doubtful.str.ends_with("0").any() and read.digits.str.contains("^[1-9][0-9]*$").any()
        by_program = points and not mixed and (self.table.separator == "," or not self.table.written)
        # A file is separated by semicolons because its numbers have decimal commas.
        usual: Mark | None = (
            "." if by_program else _BY_SEPARATOR.get(self.table.separator) if commas else None
        )
        if trained is not None and (trained.decimal or points) and not by_program:
            if trained.decimal and usual and usual != trained.decimal:
                usual = None
            else:
                return trained.decimal or "."
        if usual:
            if trained is None or not (by_program or trained.decimal):
                example = "1.250" if points else "1,250"
                meaning = "1.25" if usual in example else "1250"
                note(
                    f"In {quoted(name)}, a number like {example} is read as {meaning}. "
                    "`decimal` overrides this."
                )
            return usual
        raise GlassmineError(
            f"{self._cell(name, texts, read.ambiguous)}, which may have decimals or thousands. "
            "Set `decimal` to the decimal mark, '.' or ','."
        )

    def order(self, name: str, texts: pl.Series, read: Moments, trained: Field | None = None) -> Order:
        found = self._order(name, texts, read, trained)
        matters = read.ambiguous.any() or read.shown_orders()
        if matters and trained is not None and self.table.date_orders.setdefault(name, found) != found:
            raise GlassmineError(
                f"The later dates of {quoted(name)} in {self.table.name} have the day and month in another "
                "order than its first ones were read in. Set `dates` to 'dmy' or 'mdy'."
            )
        return found

    def _order(self, name: str, texts: pl.Series, read: Moments, trained: Field | None) -> Order:
        own = read.shown_orders()
        if self.reading.dates:
            return self.reading.dates
        if trained is not None and trained.dates == "ymd":
            return "ymd"
        if len(own) > 1:
            day_first = ~np.isnan(read.days["dmy"]) & np.isnan(read.days["mdy"])
            month_first = np.isnan(read.days["dmy"]) & ~np.isnan(read.days["mdy"])
            raise GlassmineError(
                f"{self._cell(name, texts, day_first)} with the day first, and "
                f"{quoted(texts.filter(month_first)[0])} with the month first. Write them all in one order. "
                "If only a few differ, set `dates` to 'dmy' or 'mdy', and impossible dates become missing."
            )
        if own or read.dotted or not read.ambiguous.any():
            return next(iter(own), "dmy")
        if name in self.table.date_orders:
            return self.table.date_orders[name]
        if len(self._orders) == 1:
            return next(iter(self._orders))
        if trained is not None and trained.dates:
            return trained.dates
        raise GlassmineError(
            f"{self._cell(name, texts, read.ambiguous)}, which may have the day or the month first. "
            "Set `dates` to 'dmy' or 'mdy'."
        )

    def _cell(self, name: str, texts: pl.Series, which: Flags) -> str:
        return f"{quoted(name)} in {self.table.name} holds {quoted(texts.filter(which)[0])}"

    @cached_property
    def _samples(self) -> list[pl.Series]:
        texts = (
            spread(s).cast(pl.String).drop_nulls()
            for s in self.table.columns.values()
            if s.dtype in (pl.String, pl.Enum)
        )
        return [sample for sample in texts if sample.str.contains("[0-9][.,/-][0-9]").any()]

    @cached_property
    def _marks(self) -> set[Mark]:
        columns = (numerals(sample) for sample in self._samples)
        marks = {mark for read in columns if read.readable.mean() > 0.9 for mark in read.shown_marks()}
        parsed = (
            spread(s) for s in self.table.columns.values() if s.dtype == pl.Float64 and self.table.separator
        )
        parsed_as_read = any((series % 1 > 0).any() for series in parsed)
        return marks | {"."} if parsed_as_read else marks

    @cached_property
    def _orders(self) -> set[Order]:
        columns = (moments(sample) for sample in self._samples)
        return {
            o
            for read in columns
            if read.readable.mean() > 0.9 and not read.dotted
            for o in read.shown_orders()
        }
