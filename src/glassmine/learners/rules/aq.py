"""AQ (Michalski, 1969; Kaufman and Michalski, 2000): cover each class with stars grown from seeds.

A star is the general complexes that cover a seed and exclude the other classes. With noise handling, a
complex may keep some negatives if that raises its Q; without it, the rules fit consistent rows exactly.
Numbers are cut on a grid, and a star is extended against the nearest of a few covered negatives.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.threads import checkpoint
from glassmine.data.bins import midpoints
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.method import MaxRules, Method, Settings
from glassmine.learners.rules import covering
from glassmine.learners.rules.beam import fine_rows
from glassmine.learners.rules.covering import Alpha, Bins, Found, LeastCover, Left
from glassmine.learners.rules.covering_kernels import Q
from glassmine.learners.rules.grid import MOST_CATEGORIES, Grid, Scale, fine_cuts, scale_of
from glassmine.learners.rules.rows import Rows, places_of

NEIGHBOURS = 8  # covered negatives among which the nearest to the seed is taken
PATIENCE = 4  # with noise handling: extensions that bring no better Q before a star ends
ATTEMPTS = 4  # and seeds in a row that bring no rule before a class ends

Criterion = Literal["quality", "new", "positives", "negatives", "selectors"]


class AqSettings(Settings, frozen=True, kw_only=True):
    noise: Annotated[
        bool,
        Meta(description="Let rules cover some rows of other classes; otherwise they fit the rows exactly."),
    ] = True
    w: Annotated[
        float,
        Meta(ge=0, le=1, description="With noise: the weight of cover against precision in the quality Q."),
    ] = 0.25
    alpha: Alpha = 0.05
    max_star: Annotated[int, Meta(ge=1, le=1000, description="Complexes kept in a star.")] = 5
    criteria: Annotated[
        tuple[Criterion, ...] | None,
        Meta(
            description="The lexicographic evaluation, from quality, new, positives, negatives and selectors; "
            "otherwise quality (or new, without noise), then selectors."
        ),
    ] = None
    tolerances: Annotated[
        tuple[Annotated[float, Meta(ge=0, le=1)], ...],
        Meta(description="For each criterion, the share by which a complex may trail the best and go on."),
    ] = ()
    trim: Annotated[
        Literal["general", "minimal", "specific"],
        Meta(
            description="Leave a rule general, or shrink its own conditions (minimal) or all (specific) to its rows."
        ),
    ] = "general"
    flexible: Annotated[
        bool,
        Meta(description="Give a row that no rule covers to the nearest rule, rather than to the default."),
    ] = False
    bins: Bins = None
    min_leaf: LeastCover = None
    max_rules: MaxRules = None


class Offspring(NamedTuple):
    """Members of a star, each narrowed by the selector on one column, or as it was where the column is -1.

    They are far more than are kept, so none is written out as a complex until it is chosen.
    """

    grid: Grid
    star: Array
    passes: Flags  # the selectors of all columns, side by side
    member: Ints
    column: Ints

    def complex(self, at: int) -> Flags:
        return self.star[self.member[at]] & (self.passes | (self.grid.column != self.column[at]))

    def lengths(self) -> Ints:
        """The number of columns that each tests."""
        tested = self.grid.tested(self.star)
        return tested.sum(axis=1)[self.member] + ((self.column >= 0) & ~tested[self.member, self.column])

    def beyond(self, other: Flags) -> Flags:
        """Whether each passes a category that the complex ``other`` does not."""
        excess = self.star > other
        barred = np.add.reduceat(excess > self.passes, self.grid.offsets[:-1], axis=1, dtype=np.int64)
        return excess.sum(axis=1)[self.member] > barred[self.member, self.column] * (self.column >= 0)


class Stars:
    """The search that the covering loop calls. A seed is tried once."""

    def __init__(self, rows: Rows, settings: AqSettings) -> None:
        self.rows, self.grid, self.settings = rows, rows.grid, settings
        self.rng = np.random.default_rng(settings.random_state)
        least = settings.min_leaf or (None if settings.noise else 1)
        self.judge = covering.judge_of(rows, Q, settings.w, least, settings.alpha)
        self.criteria = settings.criteria or ("quality" if settings.noise else "new", "selectors")
        if len(settings.tolerances) > len(self.criteria):
            raise GlassmineError(f"There are more `tolerances` than the criteria {', '.join(self.criteria)}.")
        self.tolerances = (*settings.tolerances, *[0.0] * len(self.criteria))
        self.untried = np.ones(rows.words * 64, dtype=np.bool_)
        self.within = np.arange(self.grid.size) - self.grid.offsets[self.grid.column]

    def search(self, left: Left) -> Floats | None:
        seeds = places_of(left.string & self.rows.classes[left.head])
        seeds = self.rng.permutation(seeds[self.untried[seeds]])
        for seed in seeds[: ATTEMPTS if self.settings.noise else None]:
            self.untried[seed] = False
            complex_ = (self._pattern if self.settings.noise else self._consistent)(seed, left)
            if complex_ is not None:
                return self._trimmed(complex_, left.head)
        return None

    def _consistent(self, seed: int, left: Left) -> Floats | None:
        """The best of a whole star. Negatives that equal the seed go by majority."""
        rows = self.rows
        point = self.within == rows.codes[seed][self.grid.column]
        twins = rows.covers(point[None])
        if rows.counts(twins, rows.everything)[0].argmax() != left.head:
            return None
        negatives = rows.everything & ~rows.classes[left.head] & ~twins[0]
        star = np.ones((1, self.grid.size), dtype=np.bool_)
        while (extended := self._extended(star, seed, negatives, left)) is not None:
            star = extended[0]
        complex_ = star[0].astype(np.float64)
        for column in np.flatnonzero(self.grid.tested(complex_)):  # later selectors may have made it needless
            wider = complex_.copy()
            wider[self.grid.span(column)] = 1
            if not (rows.covers(wider[None]) & negatives).any():
                complex_ = wider
        enough = rows.counts(rows.covers(complex_[None]), rows.everything).sum()
        return complex_ if self.settings.min_leaf is None or enough >= self.settings.min_leaf else None

    def _pattern(self, seed: int, left: Left) -> Floats | None:
        """The complex of highest Q at any stage of a star, adjusted, if it is significant."""
        rows, judge = self.rows, self.judge._replace(head=left.head)
        negatives = rows.everything & ~rows.classes[left.head]
        star = np.ones((1, self.grid.size), dtype=np.bool_)
        winner, best, idle = star[0], -np.inf, 0
        while idle < PATIENCE and (extended := self._extended(star, seed, negatives, left)) is not None:
            star, qualities = extended
            idle += 1
            if qualities.max() > best:
                winner, best, idle = star[qualities.argmax()], qualities.max(), 0
        complex_ = covering.adjusted(rows, left, winner.astype(np.float64), judge)
        counts = rows.counts(rows.covers(complex_[None]), left.string)
        worthy = covering.assessed(counts, left.totals, judge)[1][0] and counts[0].argmax() == left.head
        return complex_ if worthy else None

    def _extended(self, star: Array, seed: int, negatives: Array, left: Left) -> tuple[Array, Floats] | None:
        """The star against one more negative, best first, and each member's Q; None if it covers none."""
        checkpoint()
        rows, covers = self.rows, self.rows.covers(star)
        wrong = places_of(np.bitwise_or.reduce(covers) & negatives)
        if not len(wrong):
            return None
        drawn = wrong[self.rng.integers(len(wrong), size=NEIGHBOURS)]
        gaps = np.abs(rows.codes[drawn] - rows.codes[seed])
        rival = int(
            drawn[
                np.where(self.grid.ordered, gaps / np.diff(self.grid.offsets), gaps > 0).sum(axis=1).argmin()
            ]
        )
        columns, passes = self._selectors(rows.codes[seed], rows.codes[rival])
        if not len(columns):  # a twin of the seed, which no selector can exclude
            return star, np.full(len(star), -np.inf)
        hit = (covers[:, rival // 64] >> np.uint64(rival % 64) & np.uint64(1)).astype(np.bool_)
        spared, narrowed = np.flatnonzero(~hit), np.flatnonzero(hit)
        member = np.append(spared, np.repeat(narrowed, len(columns)))
        column = np.concatenate([np.full(len(spared), -1), *[columns] * len(narrowed)])
        offspring = Offspring(self.grid, star, passes, member, column)
        selected = rows.covers_by_column(passes, columns)
        covers = np.vstack([covers[spared], (covers[narrowed, None] & selected).reshape(-1, rows.words)])
        counts = rows.counts(covers, left.string)
        qualities = covering.assessed(counts, left.totals, self.judge._replace(head=left.head))[0]
        kept = self._ranked(
            offspring, [self._merit(c, offspring, covers, counts, qualities, left) for c in self.criteria]
        )
        return np.array(list(kept.values())), qualities[list(kept)]

    def _selectors(self, seed: Ints, rival: Ints) -> tuple[Ints, Flags]:
        """The columns in which the two differ, and in each the widest selector that tells them apart."""
        grid, within = self.grid, self.within
        blank = np.diff(grid.offsets) - 1
        differ, known = seed != rival, (seed != blank) & (rival != blank)
        columns = np.flatnonzero(differ & known if (differ & known).any() else differ)
        own, other, last = seed[grid.column], rival[grid.column], blank[grid.column]
        half = np.where(own < other, 2 * within < own + other, 2 * within > own + other)
        passes = np.where((grid.ordered & known)[grid.column], half, within != other) & (within != last)
        return columns, np.where(own == last, within == last, passes)

    def _merit(
        self,
        criterion: Criterion,
        offspring: Offspring,
        covers: Array,
        counts: Floats,
        qualities: Floats,
        left: Left,
    ) -> Floats:
        if criterion == "quality":
            return np.maximum(qualities, -1e9)
        if criterion == "selectors":
            return -offspring.lengths().astype(np.float64)
        if criterion == "positives":
            return self.rows.counts(covers, self.rows.everything)[:, left.head]
        return counts[:, left.head] - (counts.sum(axis=1) if criterion == "negatives" else 0)

    def _ranked(self, offspring: Offspring, merits: list[Floats]) -> dict[int, Flags]:
        """Choose by the lexicographic evaluation again and again, striking out what a choice contains."""
        free, kept = np.arange(len(offspring.member)), dict[int, Flags]()
        while len(free) and len(kept) < self.settings.max_star:
            leading = free
            for merit, tolerance in zip(merits, self.tolerances, strict=False):
                if len(leading) > 1:
                    own = merit[leading]
                    best = own.max()
                    leading = leading[own >= best - tolerance * abs(best)]
            kept[leading[0]] = chosen = offspring.complex(leading[0])
            if len(kept) < self.settings.max_star:
                free = free[offspring.beyond(chosen)[free]]
        return kept

    def _trimmed(self, complex_: Floats, head: int) -> Floats:
        if self.settings.trim == "general":
            return complex_
        rows, grid = self.rows, self.grid
        seen = rows.histograms(rows.covers(complex_[None]))[0, :, head] > 0
        for column in np.flatnonzero(grid.tested(complex_) | (self.settings.trim == "specific")):
            own = seen[grid.span(column)]
            if grid.ordered[column]:
                own[:-1] = np.maximum.accumulate(own[:-1]) & np.maximum.accumulate(own[-2::-1])[::-1]
            complex_[grid.span(column)] = own
        return complex_


def _needed(rows: Rows, found: list[Found]) -> list[Found]:
    """Drop, last first, the rules that cover no row of their class alone."""
    if not found:
        return found
    own = [places_of(rows.covers(rule.complex[None])[0] & rows.classes[rule.head]) for rule in found]
    times, kept = np.bincount(np.concatenate(own)), []
    for rule, places in zip(found[::-1], own[::-1], strict=True):
        if times[places].min() > 1:
            times[places] -= 1
        else:
            kept.append(rule)
    kept.reverse()
    return sorted(kept, key=lambda rule: rule.head)


def _exact_rows(data: TrainingSet, bins: int | None) -> Rows:
    """A grid on which rows of different classes coincide only if they are equal."""

    def scale(column: Column, extra: Floats) -> Scale:
        return scale_of(
            column, lambda c: np.append(fine_cuts(data, c, bins), extra), data.n_rows + MOST_CATEGORIES
        )

    scales = [scale(column, np.empty(0)) for column in data.inputs]
    cell = np.zeros(data.n_rows, dtype=np.int64)
    for own in scales:
        cell = np.unique(cell * own.size + own.codes, return_inverse=True)[1]
    for i, column in enumerate(data.inputs):
        if not column.field.categorical:
            example = np.empty(data.n_rows, dtype=np.int32)
            example[cell] = data.target.cells
            mixed = np.flatnonzero(np.isin(cell, cell[example[cell] != data.target.cells]))
            order = mixed[np.lexsort((column.cells[mixed], cell[mixed]))]
            values = column.cells[order]
            gaps = np.flatnonzero((np.diff(cell[order]) == 0) & (values[:-1] < values[1:]))
            scales[i] = scale(column, midpoints(values[gaps], values[gaps + 1]))
            cell = np.unique(cell * scales[i].size + scales[i].codes, return_inverse=True)[1]
    return Rows(data, Grid(scales))


def fit(data: TrainingSet, settings: AqSettings) -> RuleSet:
    rows = (fine_rows if settings.noise else _exact_rows)(data, settings.bins)
    found = _needed(
        rows, covering.cover(rows, Stars(rows, settings).search, settings.max_rules, ordered=False)
    )
    antecedents, heads = [rows.grid.formula(rule.complex) for rule in found], [rule.head for rule in found]
    # Sums of -ln(1 - x) rank as the probabilistic sum x + y - xy does. Here x is a rule's precision.
    counts = np.array([rows.counts(rows.covers(rule.complex[None]), rows.everything)[0] for rule in found])
    precisions = [(own[head] + 1) / (own.sum() + 2) for own, head in zip(counts, heads, strict=True)]
    weights = [round(-math.log1p(-precision), 2) for precision in precisions]
    form = rule_set(data, antecedents, heads, combine="vote", weights=weights, nearest=settings.flexible)
    return covering.explained(form)


METHOD = Method("aq", "AQ rule set", "Rules for each class, generalised from seed rows", AqSettings, fit)
