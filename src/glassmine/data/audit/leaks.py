"""Inputs that give the target away.

Honest predictors can be very good: a mushroom's odour removes 97 % of the errors of guessing whether it
is poisonous. So the bar stands above that, and a row never votes for its own class.
"""

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import parallel_map
from glassmine.base.words import quoted
from glassmine.data.audit.associations import picked, sample
from glassmine.data.audit.copies import FEWEST_ROWS, ranked
from glassmine.data.audit.relevance import cross, effect
from glassmine.data.audit.results import Concern
from glassmine.data.bins import bin_codes, mdl
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet

ERRORS_REMOVED = 0.975
VARIANCE_EXPLAINED = 0.99
FEWEST_ERRORS = 5  # of guessing the commonest class; with fewer, chance can remove them all
MOST_ROWS = 20_000


def leaks(data: TrainingSet) -> list[Concern]:
    if data.n_rows < FEWEST_ROWS:
        return []
    if data.schema.regression:
        *inputs, target = picked(data, data.columns, sample(data.n_rows, MOST_ROWS)).columns
        ranks = ranked(target.cells)
        found = parallel_map(lambda column: _gives_number(column, target, ranks), inputs)
    else:
        rows, shares = _by_class(data)
        *inputs, target = picked(data, data.columns, rows).columns
        stands_for = shares[target.cells]
        found = parallel_map(lambda column: _gives_class(column, target.cells, stands_for), inputs)
    return [
        Concern(
            "leak",
            (column.name,),
            f"{quoted(column.name)} is a likely leak of the target {quoted(data.target.name)}: {evidence}. "
            "If it is not known before the outcome is, name it in `exclude`.",
        )
        for column, evidence in zip(data.inputs, found, strict=True)
        if evidence
    ]


def _by_class(data: TrainingSet) -> tuple[Ints, Floats]:
    """A sample that keeps rare classes whole, and how many rows each of a class's rows stands for."""
    counts = np.array(data.parts.each(lambda part: part.target.tally()[1]))
    sizes, before = counts.sum(axis=0), np.cumsum(counts, axis=0) - counts
    kept = np.minimum(sizes, MOST_ROWS // len(sizes)) if data.n_rows > MOST_ROWS else sizes
    ranks = list(map(sample, sizes.tolist(), kept.tolist(), strict=True))
    # For each part, the places of its chosen rows when its rows are sorted by class.
    places = [
        np.concatenate(
            [
                own[(own >= low) & (own < low + n)] - low + start
                for own, low, n, start in zip(ranks, lows, held, np.cumsum(held) - held, strict=True)
            ]
        )
        for lows, held in zip(before, counts, strict=True)
    ]
    found = data.parts.beside(places).each(
        lambda pair: np.argsort(pair[0].target.cells.astype(np.int16), kind="stable")[pair[1]]
    )
    return np.sort(
        np.concatenate([rows + start for rows, start in zip(found, data.starts, strict=True)])
    ), sizes / kept


def _gives_class(column: Column, classes: Array, stands_for: Floats) -> str | None:
    total = stands_for.sum()
    guessing = total - np.bincount(classes, stands_for).max()
    if guessing < FEWEST_ERRORS:
        return None
    groups = column.cells if column.field.categorical else bin_codes(column.cells, mdl(column.cells, classes))
    for what, codes in (("whether it is filled in", column.missing + 0), ("its value", groups + 1)):
        if codes.min() < codes.max():
            errors = _errors(codes, classes, stands_for)
            if errors <= (1 - ERRORS_REMOVED) * guessing:
                share = "every row" if errors == 0 else f"{min(1 - errors / total, 0.999):.1%} of rows"
                return f"{what} alone gives the class of {share}"
    return None


def _errors(codes: Array, classes: Array, stands_for: Floats) -> float:
    """Of giving each group its commonest class. A group of one row gets the commonest class of all."""
    lone = np.bincount(codes)[codes] == 1
    errors = stands_for[lone & (classes != np.bincount(classes, stands_for).argmax())].sum()
    if lone.all():
        return float(errors)
    cells = cross(codes[~lone], classes[~lone], stands_for[~lone])
    best = np.maximum.reduceat(cells.counts, np.flatnonzero(np.diff(cells.rows, prepend=-1)))
    return round(float(errors + cells.counts.sum() - best.sum()), 6)


def _gives_number(column: Column, target: Column, ranks: Column) -> str | None:
    known = np.flatnonzero(~column.missing)
    if len(known) < max(FEWEST_ROWS, len(column.cells) / 2):
        return None
    # Ranks, so that a logarithm of the target is caught and one wild row proves nothing.
    if column.field.categorical:
        found = effect(column, ranks, None)
    else:
        ranks = ranks if len(known) == len(column.cells) else ranked(target.cells[known])
        found = effect(ranked(column.cells[known]), ranks, None)
    if found.n < 2 * (found.df + 1):
        return None
    explained = 1 - (1 - found.value**2) * (found.n - 1) / (found.n - found.df - 1)
    if explained < VARIANCE_EXPLAINED:
        return None
    return f"it alone explains {explained:.1%} of how the target ranks the rows"
