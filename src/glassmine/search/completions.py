"""Quantifiers on rows with unknown cedents: deleting, secured and optimistic (Hájek and Havránek).

A *completion* resolves every unknown. A secured rule holds in all completions, an optimistic one in some.
Only the extreme completions need be tried: all that is unknown speaks for the rule, or all against it,
and what remains open is how the rows that are unknown on both sides divide.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.search.divisions import FALSE as F
from glassmine.search.divisions import TRUE as T
from glassmine.search.divisions import UNKNOWN as X
from glassmine.search.quantifiers import Quantifier, holds
from glassmine.search.tables import Tables

Missing = Literal["deleting", "secured", "optimistic"]


class NineFold(NamedTuple):
    """Counts by [antecedent, succedent, rule] where the condition is true, and where it is unknown."""

    sure: Floats
    doubtful: Floats
    unit: Floats


class _Extremes(NamedTuple):
    """``start``, with ``k`` of ``open`` rows moved along ``shift`` and ``j`` of ``spare`` added to ``a``."""

    start: Tables
    open: Floats
    shift: tuple[int, int, int, int]
    spare: Floats

    def tables(self, quantifiers: Sequence[Quantifier], pending: Flags) -> Iterator[tuple[Ints, Tables]]:
        """Each completion that could matter, for the rules that are still ``pending`` at the time."""
        families, unit = {q.family for q in quantifiers}, self.start.unit
        moves = self.open * bool(families & {"symmetric", "above", "below"})
        spare = self.spare * bool(families & {"above", "below"})
        rules, k = np.flatnonzero(pending), 0
        while len(rules):
            some, j = rules, 0
            while len(some):
                checkpoint()
                moved = np.minimum(k * unit[some], moves[some])
                a, b, c, d = (x[some] + s * moved for x, s in zip(self.start[:4], self.shift, strict=True))
                added = np.minimum(j * unit[some], spare[some]) * (self.shift[0] or 1)
                yield some, Tables(a + added, b, c, d, unit[some])
                some, j = some[pending[some] & (spare[some] > j * unit[some])], j + 1
            rules, k = rules[pending[rules] & (moves[rules] > k * unit[rules])], k + 1


def _favourable(nine: NineFold) -> _Extremes:
    f, sure = nine.sure + nine.doubtful, nine.sure
    a, d = f[T, T] + f[T, X] + f[X, T] + f[X, X], f[F, F] + f[X, F] + f[F, X]
    spare = nine.doubtful[T, T] + nine.doubtful[T, X] + nine.doubtful[X, T]
    return _Extremes(Tables(a, sure[T, F], sure[F, T], d, nine.unit), f[X, X], (-1, 0, 0, 1), spare)


def _unfavourable(nine: NineFold) -> _Extremes:
    f, sure = nine.sure + nine.doubtful, nine.sure
    b, c = f[T, F] + f[T, X] + f[X, F] + f[X, X], f[F, T] + f[X, T] + f[F, X]
    return _Extremes(
        Tables(sure[T, T], b, c, sure[F, F], nine.unit), f[X, X], (0, -1, 1, 0), nine.doubtful[T, T]
    )


def secured(quantifiers: Sequence[Quantifier], nine: NineFold) -> tuple[Flags, Tables]:
    """Which rules hold in every completion, and their least favourable tables."""
    good = np.ones(len(nine.unit), dtype=np.bool_)
    against, towards = _unfavourable(nine), _favourable(nine)
    for quantifier in quantifiers:
        extremes = towards if quantifier.family == "below" else against
        if quantifier.family == "support":  # rows that satisfy neither side dilute it
            extremes = against._replace(start=against.start._replace(d=against.start.d + nine.doubtful[F, F]))
        for rules, tables in extremes.tables([quantifier], good):
            good[rules] = holds([quantifier], tables)
    return good, (towards if any(q.family == "below" for q in quantifiers) else against).start


def optimistic(quantifiers: Sequence[Quantifier], nine: NineFold) -> tuple[Flags, Tables]:
    """Which rules hold in some completion, and the table of that completion."""
    below = any(q.family == "below" for q in quantifiers)
    extremes = _unfavourable(nine) if below else _favourable(nine)
    failed, shown = np.ones(len(nine.unit), dtype=np.bool_), np.array(extremes.start)
    # Rows of doubtful condition that satisfy neither side dilute the support, so some may be left out.
    diluting = nine.doubtful[:T, :T].sum(axis=(0, 1)) - nine.doubtful[X, X]
    diluting *= any(q.family == "support" for q in quantifiers) and not below
    dropped = np.zeros(len(failed))
    pending = failed.copy()
    while pending.any():
        thinned = extremes._replace(start=extremes.start._replace(d=extremes.start.d - dropped))
        for rules, tables in thinned.tables(quantifiers, pending):
            failed[rules] = pending[rules] = ~holds(quantifiers, tables)
            shown[:, rules] = tables
        pending &= dropped < diluting
        dropped = np.minimum(dropped + nine.unit, diluting)
    return ~failed, Tables(*shown)
