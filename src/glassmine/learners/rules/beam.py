"""CN2's beam search for the best complex, with CN4's additions, and the covering that both methods run."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.method import MaxRules, Settings
from glassmine.learners.rules import covering
from glassmine.learners.rules import covering_kernels as kernels
from glassmine.learners.rules.covering import Alpha, Bins, LeastCover, Left
from glassmine.learners.rules.covering_kernels import BOUND, FIELDS, MEMBER, SCORE, Judge
from glassmine.learners.rules.grid import Grid, fine_cuts
from glassmine.learners.rules.rows import Rows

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
    m: Annotated[
        float,
        Meta(ge=0, le=1e9, description="Imagined average rows in the m-estimate; more gives broader rules."),
    ] = 32.0
    alpha: Alpha = 0.05
    beam: Annotated[int, Meta(ge=1, le=1000, description="Complexes kept at each step of the search.")] = 5
    max_length: Annotated[
        int, Meta(ge=1, description="Most steps of the search, each adding a condition.")
    ] = 6
    bins: Bins = 32
    min_leaf: LeastCover = None
    max_rules: MaxRules = None


def fine_rows(data: TrainingSet, bins: int) -> Rows:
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
            self.rows, _MEASURES[given.quality], given.m, given.min_leaf, given.alpha
        )

    def rule_set(self, data: TrainingSet) -> RuleSet:
        """Cover the rows, and count the rules on ``data``."""
        grid, ordered = self.rows.grid, self.settings.ordered
        found = covering.cover(
            self.rows, self.search, self.settings.max_rules, ordered=ordered, weights=self.weights
        )
        if not ordered:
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
        return None if winner is None else self._pruned(winner, left, judge)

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
        return np.concatenate(list(map(self.rows.histograms, covers[:, None], weights)))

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
            low, high = _centred(histograms[member, span][:-1].any(axis=1).nonzero()[0].tolist(), low, high)
        if outside:
            own[low:high] = 0
        else:
            own[:low] = own[high:] = 0
        own[-1] = refinement[-1]
        return complex_


def _centred(filled: list[int], low: int, high: int) -> tuple[int, int]:
    """Move each bound to the middle of the empty categories around it."""

    def middle(bound: int) -> int:
        above = bisect_left(filled, bound)
        return (filled[above - 1] + 1 + filled[above]) // 2 if 0 < above < len(filled) else bound

    return middle(low), middle(high)
