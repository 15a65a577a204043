"""Columns that say the same thing."""

from collections.abc import Iterator, Sequence

import numpy as np

from glassmine.base.arrays import Array
from glassmine.base.words import listing
from glassmine.data.audit.associations import MOST_ROWS, picked, sample
from glassmine.data.audit.relevance import cross, effect
from glassmine.data.audit.results import Association, Concern
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field

ALIKE = 0.98
FEWEST_ROWS = 20


def near_copies(data: Dataset, pairs: Sequence[Association]) -> Iterator[Concern]:
    """One warning for each family of columns that follow from one another."""
    if not (pairs := [pair for pair in pairs if abs(pair.value) >= ALIKE]):
        return
    named = {name for pair in pairs for name in (pair.left, pair.right)}
    data = picked(data, (c for c in data.columns if c.name in named), sample(data.n_rows, MOST_ROWS))
    family: dict[str, list[str]] = {}
    for pair in pairs:
        left, right = (family.get(name, [name]) for name in (pair.left, pair.right))
        if left is not right and _alike(data[pair.left], data[pair.right]):
            family |= dict.fromkeys(left + right, left + right)
    families: dict[str, list[str]] = {}
    for name in data.names:
        if name in family:
            families.setdefault(family[name][0], []).append(name)
    for names in families.values():
        text = f"{listing(names)} are near-copies: they carry the same information, so one is enough."
        yield Concern("near_copy", tuple(names), text)


def ranked(values: Array) -> Column:
    """Mid-ranks of values that are all known, for Spearman's correlation."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return Column(Field("rank", "numeric"), (np.cumsum(counts) - counts / 2)[codes])


def _alike(one: Column, other: Column) -> bool:
    """A strong association is not enough: one wild row makes it, and so does a town within its country."""
    either = np.count_nonzero(~(one.missing & other.missing))
    rows = np.flatnonzero(~(one.missing | other.missing))
    if len(rows) < max(FEWEST_ROWS, either / 2):
        return False
    if not one.field.categorical and not other.field.categorical:
        return abs(effect(ranked(one.cells[rows]), ranked(other.cells[rows]), None).value) >= ALIKE
    cells = cross(one.take(rows).ranking.codes, other.take(rows).ranking.codes, None)
    for codes in (cells.rows, cells.columns):
        best = np.zeros(codes.max() + 1)
        np.maximum.at(best, codes, cells.counts)
        if best.sum() < ALIKE * len(rows):
            return False
    return True
