"""CN2's beam search for the best complex, with CN4's additions, and the covering that both methods run."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.data.dataset import TrainingSet
from glassmine.forms.form import decide
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.method import MaxRules, Settings
from glassmine.learners.rules import covering
from glassmine.learners.rules import covering_kernels as kernels
from glassmine.learners.rules.covering import Alpha, Bins, Found, Imagined, LeastCover, Left
from glassmine.learners.rules.covering_kernels import BOUND, FIELDS, MEMBER, SCORE, Judge
from glassmine.learners.rules.grid import Grid, fine_cuts
from glassmine.learners.rules.rows import Rows, places_of

_MEASURES = {"entropy": kernels.ENTROPY, "laplace": kernels.LAPLACE, "m-estimate": kernels.M_ESTIMATE}


class BeamSettings(Settings, frozen=True, kw_only=True):
    ordered: Annotated[
        bool,
        Meta(description="A list in which the first rule that holds decides, or else rules for each class."),
    ] = True
    quality: Annotated[
        Literal["m-estimate", "laplace", "entropy"],
        Meta(description="What a rule should maximise: m-estimate, laplace (1991) or entropy (1989)."),
    ] = "m-estimate"
    m: Imagined = None
    alpha: Alpha = 0.025
    simplify: Annotated[
        bool,
        Meta(description="Test each condition, regroup levels and drop misleading unordered rules."),
    ] = True
    beam: Annotated[int, Meta(ge=1, le=1000, description="Complexes kept at each step of the search.")] = 10
    max_length: Annotated[
        int, Meta(ge=1, description="Most steps of the search, each adding a condition.")
    ] = 6
    bins: Bins = None
    min_leaf: LeastCover = None
    max_rules: MaxRules = None


def fine_rows(data: TrainingSet, bins: int | None) -> Rows:
    return Rows(data, Grid.of(data, lambda column: fine_cuts(data, column, bins)))


@dataclass
class Beam:
    """``mass``, ``free_blanks`` and ``intervals`` are as in ``refine``; ``costs`` are by column.

    With ``weights``, by place, rules cover fractions of rows.
    """

    rows: Rows
    settings: BeamSettings
    mass: Floats
    costs: Floats
    cost_weight: float = 0.0
    free_blanks: bool = False
    intervals: bool = False
    weights: Floats | None = None

    def __post_init__(self) -> None:
        given = self.settings
        self.judge = covering.judge_of(
            self.rows,
            _MEASURES[given.quality],
            covering.m_of(self.rows, given.m),
            given.min_leaf,
            given.alpha,
        )
        if not given.simplify:
            self.judge = self.judge._replace(selector_bar=0.0)

    def rule_set(self, data: TrainingSet) -> RuleSet:
        """Cover the rows, and count the rules on ``data``."""
        grid, ordered = self.rows.grid, self.settings.ordered
        found = covering.cover(
            self.rows, self.search, self.settings.max_rules, ordered=ordered, weights=self.weights
        )
        if not ordered and self.settings.simplify and self.weights is None:
            found = _helpful(self.rows, found)
        found.sort(key=lambda rule: rule.head)
        antecedents = [grid.formula(rule.complex) for rule in found]
        fractions = [tuple(c[grid.blanks[grid.tested(c)]]) for c, _ in found if self.weights is not None]
        if ordered:
            return covering.explained(covering.decision_list(data, antecedents, fractions=fractions))
        heads = [data.schema.classes.index(self.rows.data.schema.classes[rule.head]) for rule in found]
        return covering.explained(rule_set(data, antecedents, heads, combine="pool", fractions=fractions))

    def search(self, left: Left) -> Floats | None:
        grid, judge = self.rows.grid, covering.facing(self.judge, left, self.settings.alpha)
        members, winner, best = np.ones((1, grid.size)), None, np.full(FIELDS, -np.inf)
        for _ in range(self.settings.max_length):
            beam, best[MEMBER] = np.full((self.settings.beam, FIELDS), -np.inf), -1
            histograms = self._histograms(members, left)
            kernels.refine(
                histograms,
                members,
                grid.offsets,
                grid.ordered,
                self.mass,
                self.free_blanks,
                self.intervals,
                self._prices(members),
                left.totals,
                judge,
                best,
                beam,
            )
            if best[MEMBER] >= 0:
                winner = self._refined(members, histograms, best)
            hopeful = beam[beam[:, BOUND] > best[SCORE]]
            if not len(hopeful):
                break
            members = np.array([self._refined(members, histograms, refinement) for refinement in hopeful])
        if winner is None or not self.settings.simplify:
            return winner
        return self._regrouped(self._pruned(winner, left, judge), left, judge)

    def _regrouped(self, complex_: Floats, left: Left, judge: Judge) -> Floats:
        """A step excludes one level, so among many levels the steps run out. Choose such a set anew."""
        rows, grid = self.rows, self.rows.grid
        passing = np.add.reduceat(complex_, grid.offsets[:-1]) - complex_[grid.blanks]
        sets = ~grid.ordered & (passing > 1) & (passing < np.diff(grid.offsets) - 2)
        if not sets.any() or judge.measure == kernels.ENTROPY or left.weights is not None:
            return complex_
        own = rows.counts(rows.covers(complex_[None]), left.string)[0]
        head = int(own.argmax()) if left.head == covering.ANY_CLASS else left.head
        anew = covering.adjusted(rows, left, complex_, judge._replace(head=head))
        levels = sets[grid.column]
        levels[grid.blanks] = False
        pair = np.array([complex_, np.where(levels, anew, complex_)])
        qualities, significant = covering.assessed(
            rows.counts(rows.covers(pair), left.string), left.totals, judge
        )
        return pair[1] if significant[1] and qualities[1] > qualities[0] else complex_

    def _pruned(self, complex_: Floats, left: Left, judge: Judge) -> Floats:
        """Drop the least significant condition while it is not significant beside the others."""
        grid = self.rows.grid
        while len(columns := np.flatnonzero(grid.tested(complex_))) > 1:
            variants = np.vstack([np.where(grid.column == columns[:, None], 1.0, complex_), complex_])
            if left.weights is None:
                counts = self.rows.counts(self.rows.covers(variants), left.string)
            else:
                counts = self._histograms(variants, left)[:, grid.span(0)].sum(axis=1)
            head = left.head if left.head != covering.ANY_CLASS else counts[-1].argmax()
            *wider, own = zip(counts[:, head].tolist(), counts.sum(axis=1).tolist(), strict=True)
            ratios = [kernels.surprise(*own, *table) for table in wider]
            weakest = int(np.argmin(ratios))
            if (
                ratios[weakest] >= judge.selector_bar
                or not covering.assessed(counts, left.totals, judge)[1][weakest]
            ):
                break
            complex_ = variants[weakest]
        return complex_

    def _histograms(self, members: Floats, left: Left) -> Floats:
        covers = self.rows.covers(members) & left.string
        if left.weights is None:
            return self.rows.histograms(covers)
        weights = (covering.weighed(self.rows, left.weights, member) for member in members)
        return np.concatenate(list(map(self.rows.histograms, covers[:, None], weights, strict=True)))

    def _prices(self, members: Floats) -> Floats:
        if not self.costs.any():
            return np.ones((len(members), len(self.costs)))
        tested = self.rows.grid.tested(members)
        return (1 + (tested @ self.costs)[:, None] + ~tested * self.costs) ** self.cost_weight

    def _refined(self, members: Floats, histograms: Floats, refinement: Floats) -> Floats:
        member, column, low, high, outside = map(int, refinement[MEMBER:-1].tolist())
        complex_ = members[member].copy()
        span = self.rows.grid.span(column)
        own = complex_[span]
        if self.rows.grid.ordered[column] and low < high and not self.mass.any():
            low, high = _centred(
                np.flatnonzero(histograms[member, span][:-1].any(axis=1)).tolist(), low, high
            )
        if outside:
            own[low:high] = 0
        else:
            own[:low] = own[high:] = 0
        own[-1] = refinement[-1]
        return complex_


def _helpful(rows: Rows, found: list[Found]) -> list[Found]:
    """Drop, last first, the rules whose counts mislead the pool on more rows than they put right.

    A late rule is judged on the few positives that are left, but brings all the rows it covers to the pool.
    """
    covers = rows.covers(np.array([rule.complex for rule in found]).reshape(len(found), rows.grid.size))
    counts, schema = rows.counts(covers, rows.everything), rows.data.schema
    pooled = np.tile(rows.totals / rows.totals.sum(), (rows.words * 64, 1))
    labels, weights = rows.by_place(rows.data.target.cells), rows.by_place(rows.data.row_weights())
    for cover, own in zip(covers, counts, strict=True):
        pooled[places_of(cover)] += own
    kept, costs = [], schema.cost_matrix()
    for rule, cover, own in zip(found[::-1], covers[::-1], counts[::-1], strict=True):
        places = places_of(cover)
        before, after = (
            costs[labels[places], decide(sums, schema)] @ weights[places]
            for sums in (pooled[places], pooled[places] - own)
        )
        if after < before:
            pooled[places] -= own
        else:
            kept.append(rule)
    return kept[::-1]


def _centred(filled: list[int], low: int, high: int) -> tuple[int, int]:
    """Move each bound to the middle of the empty categories around it."""

    def middle(bound: int) -> int:
        above = bisect_left(filled, bound)
        return (filled[above - 1] + 1 + filled[above]) // 2 if 0 < above < len(filled) else bound

    return middle(low), middle(high)
