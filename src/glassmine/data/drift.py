"""What a model remembers of its inputs, to tell when the rows that it scores are unlike those it learnt from."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Ints
from glassmine.base.notices import note, warn
from glassmine.base.words import counted, joined, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field

SAMPLE = 5000  # rows of a table, or of each part of one, that stand for its distribution
LEVELS = 20  # the commonest have a bin each, and the others share one
MOVED = 0.25  # the population stability index from which a shift is customarily called large
CHANCE = 0.001  # of naming any column when none has moved
NAMED = 8  # columns in one notice


class Profile(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column in training. ``counts`` has a bin for each level or range, one for the rest, and the missing."""

    column: str
    counts: tuple[int, ...] = ()
    levels: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    extremes: tuple[float, float] | None = None

    @property
    def n_bins(self) -> int:
        return len(self.levels) + len(self.cuts) + 2

    def count(self, field: Field, cells: Array) -> Ints:
        if field.categorical:
            place = {level: i for i, level in enumerate(self.levels)}
            bins = np.array([*(place.get(level, len(place)) for level in field.levels), len(place) + 1])[
                cells
            ]
        else:
            bins = np.where(np.isnan(cells), self.n_bins - 1, np.searchsorted(self.cuts, cells))
        return np.bincount(bins, minlength=self.n_bins)


def profiles(data: Dataset) -> tuple[Profile, ...]:
    whole = data.in_memory and data.n_rows <= SAMPLE
    sample = data if whole else data.subset(_sample(data.n_rows))
    return tuple(_profile(column, sample.cells(column.field)) for column in data.columns)


def check(trained: Iterable[Profile], fields: Iterable[Field]) -> None:
    """Raise ValueError unless each profile suits a column that is read."""
    categorical = {field.name: field.categorical for field in fields}
    for profile in trained:
        foreign = profile.cuts or profile.extremes if categorical.get(profile.column) else profile.levels
        whole = len(profile.counts) == profile.n_bins and all(0 <= n <= SAMPLE for n in profile.counts)
        if profile.column not in categorical or foreign or not whole:
            raise ValueError(f"the profile of {quoted(profile.column)} does not fit the model")


def _sample(n_rows: int) -> Ints:
    """Random rather than evenly spaced, since files often repeat a pattern."""
    if n_rows <= SAMPLE:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).integers(n_rows, size=SAMPLE))


def _profile(column: Column, cells: Array) -> Profile:
    if column.field.categorical:
        counts = np.bincount(cells + 1, minlength=len(column.field.levels) + 1)[1:]
        common = np.argsort(-counts, kind="stable")[:LEVELS].tolist()
        bins = Profile(column.name, levels=tuple(column.field.levels[i] for i in common))
    else:
        known = np.sort(cells[~np.isnan(cells)])
        tenths = known[np.arange(1, 10) * len(known) // 10].tolist() if len(known) else []
        low, high = column.extremes
        extremes = None if math.isnan(low) else (low, high)
        bins = Profile(column.name, cuts=tuple(dict.fromkeys(tenths)), extremes=extremes)
    return msgspec.structs.replace(bins, counts=tuple(bins.count(column.field, cells).tolist()))


class Seen(NamedTuple):
    """Of one column of the scored rows. ``counts`` are of the sample, the others of every row."""

    counts: Ints
    missing: int
    outside: int


def observe(trained: Iterable[Profile], data: Dataset) -> list[Seen]:
    rows, seen = _sample(data.n_rows), []
    for profile in trained:
        column, outside = data[profile.column], 0
        if profile.extremes is not None:
            low, high = profile.extremes
            outside = int(np.count_nonzero(column.cells < low) + np.count_nonzero(column.cells > high))
        counts = profile.count(column.field, column.cells[rows])
        seen.append(Seen(counts, int(np.count_nonzero(column.missing)), outside))
    return seen


def added(first: Sequence[Seen], second: Sequence[Seen]) -> list[Seen]:
    return [
        Seen(a.counts + b.counts, a.missing + b.missing, a.outside + b.outside)
        for a, b in zip(first, second, strict=True)
    ]


def announce_changes(trained: Sequence[Profile], seen: Sequence[Seen]) -> None:
    """Say how many cells were missing or out of range, and which columns have moved."""
    both = list(zip(trained, seen, strict=True))
    if missing := {p.column: s.missing for p, s in both if s.missing}:
        note(f"{counted(sum(missing.values()), 'cell')} had no usable value: {_worst(missing, ',')}.")
    if outside := {p.column: s.outside for p, s in both if s.outside}:
        note(
            f"{counted(sum(outside.values()), 'value')} lay outside the training range: {_worst(outside, ',')}."
        )
    shifts = {p.column: _shift(np.array(p.counts), s.counts, CHANCE / len(both)) for p, s in both}
    if moved := {name: index for name, index in shifts.items() if index > MOVED}:
        warn(
            f"The distribution has moved since training in {_worst(moved, '.2f')}. The figure is the "
            f"population stability index; above {MOVED}, test the model on recent rows before relying on it."
        )


def _worst(figures: dict[str, int] | dict[str, float], style: str) -> str:
    ranked = sorted(figures, key=lambda name: -figures[name])
    return joined([f"{quoted(name)} ({figures[name]:{style}})" for name in ranked], most=NAMED)


def _shift(then: Ints, now: Ints, chance: float) -> float:
    """The population stability index, or 0 where sampling alone could explain the difference."""
    table = np.stack([then, now])[:, then + now > 0]
    if not table.sum(axis=1).all():
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    likelihood_ratio = 2 * (table * np.log(np.maximum(table, 1) / expected)).sum()
    # Laurent and Massart's bound on the tail of chi-square spares scoring the import of SciPy.
    freedom, x = table.shape[1] - 1, -math.log(chance)
    if likelihood_ratio <= freedom + 2 * math.sqrt(freedom * x) + 2 * x:
        return 0.0
    old, new = (table + 0.5) / (table + 0.5).sum(axis=1, keepdims=True)
    return float(((new - old) * np.log(new / old)).sum())
