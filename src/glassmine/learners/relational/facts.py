"""Relations as polars frames of codes. One list of constants serves every table, so any columns can join."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Floats, Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Constants:
    """The code of each constant. Code 0 is kept for a missing cell, which frames hold as null."""

    def __init__(self) -> None:
        self.texts = [""]
        self._codes: dict[str, int] = {}
        self._numbers: Floats = np.zeros(0)

    def code(self, text: str) -> int:
        code = self._codes.setdefault(text, len(self.texts))
        if code == len(self.texts):
            self.texts.append(text)
        return code

    def numbers(self, codes: Array) -> Floats:
        """NaN for what is missing or is no number."""
        if fresh := self.texts[len(self._numbers) :]:
            values = pl.Series(fresh, dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()
            self._numbers = np.append(self._numbers, np.where(np.isfinite(values), values, np.nan))
        return self._numbers[codes]

    def spelt(self, frame: pl.DataFrame) -> list[tuple[str, ...]]:
        return [tuple(self.texts[code] for code in row) for row in frame.iter_rows()]


@dataclass(frozen=True, eq=False)
class Relation:
    """Distinct rows, in columns named by position: "0", "1" and so on."""

    frame: pl.DataFrame
    _tallies: dict[tuple[int, ...], _Tally] = field(default_factory=dict)
    _frequencies: dict[int, pl.DataFrame] = field(default_factory=dict)

    def matches(self, positions: tuple[int, ...], columns: Sequence[Array]) -> Ints:
        """How many rows each binding would join with. It ranks a literal, or sizes a join, without making it."""
        if positions not in self._tallies:
            rows = self.frame.select(map(str, positions)).drop_nulls()
            self._tallies[positions] = _Tally([codes(column) for column in rows])
        return self._tallies[positions].of(columns)

    def values(self, position: int) -> pl.Series:
        return self._counted(position)["value"].sort()

    def commonest(self, position: int, count: int) -> list[int]:
        return self._counted(position)["value"].head(count).to_list()

    def repeats(self, position: int) -> bool:
        return len(self._counted(position)) < len(self.frame)

    def _counted(self, position: int) -> pl.DataFrame:
        if position not in self._frequencies:
            counts = self.frame[str(position)].drop_nulls().alias("value").value_counts()
            self._frequencies[position] = counts.sort("count", "value", descending=[True, False])
        return self._frequencies[position]


class _Tally:
    """How often each combination of codes occurs.

    Several columns are told apart by a 64-bit hash. A collision could misjudge a candidate literal, but never
    alters what is derived.
    """

    def __init__(self, columns: Sequence[Array]) -> None:
        if len(columns) == 1:
            self.counts = np.append(np.bincount(columns[0]), 0)
            return
        self.keys, self.counts = np.unique(_hashes(columns), return_counts=True)
        # Most look-ups miss, and a table of the hashes' first bits says so without a search.
        self.shift = np.uint64(60 - len(self.keys).bit_length())
        self.possible = np.zeros(1 << 64 - int(self.shift), dtype=np.bool_)
        self.possible[self.keys >> self.shift] = True

    def of(self, columns: Sequence[Array]) -> Ints:
        if len(columns) == 1:
            return self.counts.take(columns[0], mode="clip")
        wanted = _hashes(columns)
        rows = np.flatnonzero(self.possible.take((wanted >> self.shift).view(np.int64)))
        at, counts = self.keys[:-1].searchsorted(wanted[rows]), np.zeros(len(wanted), dtype=np.int64)
        counts[rows] = self.counts[at] * (self.keys[at] == wanted[rows])
        return counts


def _hashes(columns: Sequence[Array]) -> Array:
    keys = columns[0].astype(np.uint64) * _MIXER
    for column in columns[1:]:
        keys = (keys + column) * _MIXER
    return keys


def codes(column: pl.Series) -> Array:
    return (column.fill_null(0) if column.has_nulls() else column).to_numpy()


def frame_of(columns: Sequence[Array | Sequence[int]]) -> pl.DataFrame:
    return pl.DataFrame({str(i): np.asarray(column, np.uint32) for i, column in enumerate(columns)})


def no_rows(arity: int) -> pl.DataFrame:
    return frame_of([[]] * arity)


def union(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames).unique()


def among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return rows.join(others, on=rows.columns, how="semi")


def without(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return rows.join(others, on=rows.columns, how="anti")


def some(rows: pl.DataFrame, count: int, rng: np.random.Generator) -> pl.DataFrame:
    """At most ``count`` rows at random. They are sorted first, as joins return them in any order."""
    rows = rows.sort(rows.columns)
    return rows if len(rows) <= count else rows[np.sort(rng.choice(len(rows), count, replace=False))]
