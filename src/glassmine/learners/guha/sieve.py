"""Which rules of a batch are kept: cheap bars first, then the quantifiers, significance and redundancy."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from itertools import combinations
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.base.pool import Pool
from glassmine.learners.guha.catch import Catch
from glassmine.learners.guha.corrections import Penalty
from glassmine.learners.guha.defaults import BASE_SHARE, LEAST_BASE
from glassmine.learners.guha.questions import Board, Questions
from glassmine.learners.guha.space import Space
from glassmine.search import table_kernels
from glassmine.search.cedents import EMPTY
from glassmine.search.covers import Covers
from glassmine.search.tables import ROUNDING, ratio

FLOOR, CONFIDENCE, SHARE, ROWS, STRENGTH = range(5)  # the columns of the bars; see ``table_kernels.sift``
_TWO_STEPS = 80  # the cost of counting a cedent from which a second pass pays
_SHARE_OF_CLASS = 0.1  # the default base asks no more of a rare class than this
# A p-value of exp(-x) takes a chi-square of about 2x, and hardly under x. Far below that, Fisher's test is spared.
_CHI_SQUARE_PER_NAT = 0.4


class Sifted(NamedTuple):
    catch: Catch
    counted: int
    hidden: Counter[str]


class Sieve:
    """Judges walked cedents against some questions. Its bars may be raised between rounds."""

    def __init__(self, space: Space, board: Board, questions: Questions, penalty: Penalty | None) -> None:
        self.procedure, self.task, self.grammar = space.procedure, space.procedure.task, space.grammar
        self.questions, self.penalty = questions, penalty
        self.whole = board.data.weights is None and not board.fuzzy  # counts are whole numbers of rows
        self.hide = self.task.hide or ()
        self.ranking = self.task.rank_by or ("p" if penalty else self.procedure.ranking)
        self.least_score = -math.inf
        sets = [np.isin(questions.groups, kind) for kind in (self.procedure.counted, self.procedure.covered)]
        self.needed: Flags = np.logical_or.reduce(sets[0])
        members, which = np.unique(np.vstack(sets), axis=0, return_inverse=True)
        self.sets = np.ascontiguousarray(which.reshape(2, -1).T)
        self.starts, self.strata = np.append(0, np.cumsum(members.sum(axis=1))), np.nonzero(members)[1].copy()
        self.bars = self._first_bars(board)

    def _first_bars(self, board: Board) -> Floats:
        m, n = self._a_and_r(self.questions.total)
        bars = np.zeros((len(m), 5))
        bars[:, CONFIDENCE] = self.procedure.least_confidence * (1 - ROUNDING)
        bars[:, FLOOR] = self._floors(None)
        if self.penalty and not self.task.quantifiers.keys() & {"base", "base1", "support"}:
            row = board.data.total_weight() / board.data.n_rows if self.questions.weighted else 1
            default = np.maximum(LEAST_BASE * row, np.minimum(BASE_SHARE * n, _SHARE_OF_CLASS * m))
            bars[:, FLOOR] = np.maximum(bars[:, FLOOR], default * (1 - ROUNDING))
        if "variants" in self.hide:
            bars[:, SHARE], bars[:, ROWS] = np.nan_to_num(ratio(m, n)), n
            bars[:, CONFIDENCE] = np.maximum(bars[:, CONFIDENCE], bars[:, SHARE])
            if self.penalty and self.task.correction in ("layered", "bonferroni"):
                evidence = self.penalty(1, np.arange(len(m)), n) - math.log(self.task.alpha)
                least = _CHI_SQUARE_PER_NAT * evidence * board.least_weight
                bars[:, STRENGTH] = np.nan_to_num(ratio(least * bars[:, SHARE] * (1 - bars[:, SHARE]), n))
        return bars

    def _a_and_r(self, groups: Floats) -> tuple[Floats, Floats]:
        return groups[list(self.procedure.counted)].sum(axis=0), groups[list(self.procedure.covered)].sum(
            axis=0
        )

    def _floors(self, bar: tuple[str, float] | None) -> Floats:
        if not self.whole:
            return np.full(len(self.questions.groups), self.procedure.base)
        complete = self.questions.complete and not self.questions.counter.incomplete.any()
        return self.procedure.floors(self.questions.total, complete, bar)

    def demand(self, score: float) -> None:
        """From now on, pass over rules that rank below ``score``."""
        if score > self.least_score:
            self.least_score = score
            self.bars[:, FLOOR] = np.maximum(self.bars[:, FLOOR], self._floors((self.ranking, score)))

    def visit(self, cedents: Codes) -> tuple[Flags, Sifted]:
        procedure, count = self.procedure, len(cedents) * len(self.sets)
        histograms = self._histograms(cedents)
        promising, pairs = np.empty(len(cedents), dtype=np.bool_), np.empty((count + 1, 2), dtype=np.int32)
        sets = self.starts, self.strata, self.sets
        found = table_kernels.sift(histograms, *sets, self.bars, np.empty(len(self.starts)), promising, pairs)
        rows, asked = pairs[:found, 0].astype(np.int64), pairs[:found, 1].astype(np.int64)
        if not (finished := self.grammar.finished(cedents)).all():
            rows, asked = rows[finished[rows]], asked[finished[rows]]
        hidden = Counter[str]()
        catch = self._judge(cedents, rows, asked, None if procedure.hopeful else histograms, hidden)
        return promising, Sifted(catch, int(np.count_nonzero(finished)) * len(self.sets), hidden)

    def visitor(self, pool: Pool) -> Callable[[Codes], tuple[Flags, Sifted]]:
        """``visit``, by a worker. The sieve travels once, and its bars each time."""
        return lambda cedents: pool.start(Sieve._visit_with, self, [(self.bars, self.least_score, cedents)])[
            0
        ]()

    def _visit_with(self, given: tuple[Floats, float, Codes]) -> tuple[Flags, Sifted]:
        own = copy(self)
        own.bars, own.least_score, cedents = given
        return own.visit(cedents)

    def _histograms(self, cedents: Codes) -> Floats:
        """On many rows, ``a`` is counted first, and the other strata only where it reaches the base."""
        counter, floor, needed = self.questions.counter, self.bars[:, FLOOR].min(), self.needed
        if not isinstance(counter, Covers) or counter.cost < _TWO_STEPS or floor <= 1 or needed.all():
            return counter.count(cedents, possible=self.procedure.hopeful)
        histograms = counter.count(cedents, possible=self.procedure.hopeful, strata=needed)
        enough = np.flatnonzero(sum(histograms.T[needed]) >= floor)
        rest = counter.count(cedents.take(enough, axis=0), possible=self.procedure.hopeful, strata=~needed)
        for stratum in np.flatnonzero(~needed):
            histograms[enough, stratum] = rest[:, stratum]
        return histograms

    def _judge(
        self, cedents: Codes, rows: Ints, asked: Ints, true: Floats | None, hidden: Counter[str]
    ) -> Catch:
        procedure = self.procedure
        tally = self.questions.tally(cedents, rows, asked, true)
        plain = procedure.cells(tally)
        good, shown = procedure.holds(tally, plain)
        live, values = np.flatnonzero(good), dict[str, Floats]()

        def keep(flags: Flags, reason: str) -> None:
            nonlocal live, values
            hidden[reason] += len(flags) - int(np.count_nonzero(flags))
            live, values = live[flags], {name: column[flags] for name, column in values.items()}

        if self.ranking != "p":
            score = procedure.measure(self.ranking, shown.take(live, axis=1), tally.unit[live])
            values["score_"] = np.where(np.isnan(score), -np.inf, score)
            keep(values["score_"] >= self.least_score, "weaker")
        if self.penalty or self.ranking == "p" or self._needs_p:
            values["log_p"] = procedure.log_p(plain.take(live, axis=1), tally.unit[live])
        if self.penalty:
            length, r = int((cedents[:1] >= 0).sum()), self._a_and_r(tally.true)[1][live]
            values["log_p_corrected"] = values["log_p"] + self.penalty(length, asked[live], r)
            keep(values["log_p_corrected"] <= math.log(self.task.alpha), "chance")
        if self.ranking == "p":
            values["score_"] = -values["log_p"]
            keep(values["score_"] >= self.least_score, "weaker")
        for name, kept in self._comparisons(cedents.shape[1]):
            own = plain.take(live, axis=1), tally.unit[live]
            keep(self._beats(name, kept, cedents, rows[live], asked[live], *own), name)
        if "variants" in self.hide:
            a, r = self._a_and_r((tally.possible if procedure.hopeful else tally.true).take(live, axis=1))
            share, n = self.bars[asked[live], SHARE], self.bars[asked[live], ROWS]
            values["strength_"] = np.nan_to_num(ratio((a - share * r) ** 2, r * (n - r)), posinf=0)
        cells = shown.take(live, axis=1)
        values |= procedure.measures(cells, tally.unit[live])
        members = cedents.take(rows[live], axis=0)
        return Catch(
            members, asked[live].astype(np.int32), cells.astype(np.int32) if self.whole else cells, values
        )

    @property
    def _needs_p(self) -> bool:
        """Whether the p-value could not be had later from the cells that are shown."""
        task = self.task
        return self.questions.weighted or task.missing != "deleting" or task.procedure != "4ft"

    def _comparisons(self, length: int) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Each filter with the places of a shorter cedent that it compares a rule with."""
        for name in ("same_cover", "no_better", "unproductive"):
            shortest = 0 if self.grammar.conjunctive and name != "same_cover" else length - 1
            for size in range(length - 1, shortest - 1, -1) if name in self.hide else ():
                yield from ((name, kept) for kept in combinations(range(length), size))

    def _beats(
        self,
        name: str,
        kept: tuple[int, ...],
        cedents: Codes,
        rows: Ints,
        asked: Ints,
        cells: Floats,
        unit: Floats,
    ) -> Flags:
        """Whether rules say more than they would with only the ``kept`` literals."""
        if not len(rows) or cedents[0, 0] < 0:
            return np.ones(len(rows), dtype=np.bool_)
        shorter = cedents[:, kept] if kept else EMPTY
        other = self.procedure.cells(self.questions.tally(shorter, rows * bool(kept), asked, weigh=False))
        if name == "same_cover":
            return ~np.logical_and.reduce(np.isclose(cells, other, rtol=ROUNDING, atol=0))
        # Any literal might have been the one added, so the level is divided among them.
        tested = name == "unproductive" and len(kept) == cedents.shape[1] - 1
        level = math.log(self.task.alpha / len(self.grammar.part)) if tested else None
        return self.procedure.gains(cells, other, unit, level)
