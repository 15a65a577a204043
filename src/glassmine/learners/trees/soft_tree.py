"""A soft decision tree (Irsoy, Yıldız and Alpaydın, 2012): each split is a learnt gate on all the inputs.

Departures: gates are fitted by L-BFGS-B under a lasso, not by stochastic descent; all gates are fitted again after
each split; the heaviest leaf is tried first; and a split is kept if it gains more than chance on held-out rows.
"""

import dataclasses
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace
from scipy import sparse

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, silenced
from glassmine.base.progress import progress
from glassmine.base.threads import parallel_map, threads
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.data.folds import stratified_folds
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.tree_gates import GatedTree, deviations, second_children
from glassmine.learners.coding import UNSCALED, MaxLevels, Moments, learn_coding, moments
from glassmine.learners.method import MaxDepth, MaxRules, Method, MinLeaf, MinSplit
from glassmine.learners.targets import spread_rows
from glassmine.learners.trees import cart
from glassmine.learners.trees.settings import Limits, TreeSettings
from glassmine.learners.trees.soft_gates import Rows, Shape, fitted
from glassmine.learners.trees.softening import agreement

HELD_OUT = 3  # one row in so many
MOST_GROWING, MOST_POLISHING = 15_000, 100_000  # rows that decide the shape, and those of the last fit
TRIAL_STEPS, JOINT_STEPS, LAST_STEPS = 30, 60, 150
ERRORS = 0.5  # standard errors by which a split must lower the held-out loss
LEAST_GAIN = 0.001  # and the share of the root's loss
LASSO = 0.02  # times the root of the number of rows
SPARSITIES, HEAVIER = (1.0, 5.0, 25.0), 0.02  # a heavier one must lower the loss by about 3%
SLIGHT = 0.04  # of a gate's spread
IMITATING_RULES = 16
SHARED_FROM = 100_000  # scores of rows that repay threads
DENSE_FROM = 0.2  # the share of filled cells from which plain products are quicker than sparse ones
TWIG = np.array([-1, 0, 0])


class SoftSettings(TreeSettings, frozen=True, kw_only=True):
    max_depth: MaxDepth = 8
    max_rules: MaxRules = 32
    min_split: MinSplit = 10
    min_leaf: MinLeaf = 5
    sparsity: Annotated[
        Annotated[float, Meta(ge=0, le=1e6)] | None,
        Meta(
            description="Lasso penalty on the gates; more leaves fewer terms. Default: chosen on held-out rows."
        ),
    ] = None
    max_levels: MaxLevels = 64


@dataclasses.dataclass(frozen=True)
class _Grower:
    """``barred`` are the coded columns that ``first_split`` keeps from the root."""

    settings: SoftSettings
    limits: Limits
    rows: Rows
    held: Rows
    barred: Flags
    numbers: list[tuple[Floats, Ints]]  # each numeric column of `rows`, and its order
    rng: np.random.Generator
    share: float  # of the table's rows that are in `rows`
    sparsity: float

    @property
    def lasso(self) -> float:
        return _lasso(self.sparsity, self.rows)

    def grow(self) -> Shape:
        shape, depth, untried = self.refit(_bare(self.rows)), [0], [True]
        least = LEAST_GAIN * np.average(self.rows.losses(shape), weights=self.rows.weight)
        with progress("Growing gates", None) as advance:
            while any(untried) and len(depth) < (self.settings.max_rules or np.inf):
                sizes = self.sizes(shape)
                leaf = int(np.where(untried, sizes, -1).argmax())
                untried[leaf] = False
                fewest = max(self.settings.min_split, 2 * self.settings.min_leaf)
                if depth[leaf] >= self.limits.deepest or sizes[leaf] < fewest:
                    continue
                larger = self.refit(shape.grafted(leaf, self.twig(shape, leaf)))
                forced = self.limits.forced and len(depth) == 1
                if self.sizes(larger).min() >= self.settings.min_leaf and (
                    forced or self.gains(shape, larger, least)
                ):
                    shape = larger
                    depth[leaf : leaf + 1], untried[leaf : leaf + 1] = [depth[leaf] + 1] * 2, [True] * 2
                advance(1)
        return shape

    def first_loss(self) -> float:
        """The held-out loss of a tree of one gate, and a margin that favours the lighter penalty."""
        root = self.refit(_bare(self.rows))
        loss = self.held.losses(self.refit(self.twig(root, 0))) @ self.held.weight
        return float(loss * self.sparsity**HEAVIER)

    def sizes(self, shape: Shape) -> Floats:
        """About how many of the table's rows each leaf gets."""
        return self.rows.reach(shape)[shape.leaves] @ self.rows.weight / self.share

    def refit(self, shape: Shape) -> Shape:
        return fitted(shape, self.rows, self.lasso, _at_root(shape, self.barred), JOINT_STEPS)[0]

    def gains(self, shape: Shape, larger: Shape, least: float) -> bool:
        weight = self.held.weight / self.held.weight.sum()
        gain = self.held.losses(shape) - self.held.losses(larger)
        return bool(weight @ gain > max(least, ERRORS * np.linalg.norm(weight * (gain - weight @ gain))))

    def twig(self, shape: Shape, leaf: int) -> Shape:
        """The best gate and two leaves to stand for a leaf, with the rest of the tree held still."""
        ends, own = self.rows.reach(shape)[shape.leaves], shape.scores[leaf]
        outside = np.delete(shape.scores, leaf, 0), np.delete(ends, leaf, 0)
        rows = dataclasses.replace(self.rows, entering=ends[leaf], outside=outside)
        weight, shortfall = rows.weight * ends[leaf], -rows.errors(shape.scores.T @ ends)[1]
        shortfall -= (shortfall @ weight / weight.sum())[:, None]
        direction = np.linalg.eigh(shortfall * weight @ shortfall.T)[1][:, -1]
        barred = self.barred & (len(shape.scores) == 1)
        scores = np.array([own + direction / 2, own - direction / 2])
        with threads(None if len(weight) * len(own) >= SHARED_FROM else 1):
            trials = parallel_map(
                lambda gate: fitted(
                    Shape(TWIG, gate[None], scores), rows, self.lasso, barred[None], TRIAL_STEPS
                ),
                self.openings(direction @ shortfall * weight, weight, barred),
            )
        return min(trials, key=lambda trial: trial[1])[0]

    def openings(self, pull: Floats, weight: Floats, barred: Flags) -> Iterator[Floats]:
        """Gates to start from: along the residuals' trend, at their best single cut, and at random."""
        coded, allowed = self.rows.coded, ~barred
        for slopes in (coded.T @ pull * allowed, self.rng.normal(size=len(allowed)) * allowed):
            centre, spread = moments(coded @ slopes, weight)
            slopes[0] -= centre
            yield 2 * slopes / (spread or 1)
        best, gate = 0.0, np.zeros(len(allowed))
        for column, (cells, order) in enumerate(self.numbers, 1):
            if barred[column]:
                continue
            total, below = np.cumsum(pull[order])[:-1], np.cumsum(weight[order])[:-1]
            gain = total**2 / ((below + 1) * (weight.sum() - below + 1)) * (np.diff(cells[order]) > 0)
            if len(gain) and gain[at := gain.argmax()] > best:
                best, gate = gain[at], np.zeros(len(allowed))
                gate[np.array([0, column])] = (
                    4 * np.sign(total[at]) * np.array([cells[order[at : at + 2]].mean(), -1])
                )
        if best:
            yield gate


def fit(data: TrainingSet, settings: SoftSettings) -> GatedTree:
    limits, rng = Limits(data, settings), np.random.default_rng(settings.random_state)
    coding = _without_twins(learn_coding(data, settings.max_levels))
    scale = moments(data.target.cells, data.weights) if data.schema.regression else UNSCALED
    rows, names = _rows(data, coding, scale), [data.inputs[c.input].name for c in coding.columns]
    barred = np.array([False, *(limits.forced and name != settings.first_split for name in names)])
    held = stratified_folds(data, HELD_OUT, rng) == HELD_OUT - 1
    growing, testing = (
        np.sort(rng.permutation(np.flatnonzero(side))[:MOST_GROWING]) for side in (~held, held)
    )
    shape, sparsity = _bare(rows), settings.sparsity or 0.0
    if len(testing) and coding.columns:
        parts, share = (rows.take(growing), rows.take(testing)), len(growing) / data.n_rows
        lines = sparse.csr_array(parts[0].coded[:, 1 : 1 + len(coding.numbers)]).T.toarray(order="C")
        numbers = [(cells, np.argsort(cells, kind="stable")) for cells in lines]
        grower = _Grower(settings, limits, *parts, barred, numbers, rng, share, sparsity)
        if settings.sparsity is None:
            grower = min(
                (dataclasses.replace(grower, sparsity=s) for s in SPARSITIES), key=_Grower.first_loss
            )
        shape, sparsity = grower.grow(), grower.sparsity
    last, shaping = rows, np.flatnonzero(~held)
    if data.n_rows > MOST_POLISHING and data.weights is None:  # a sample could miss a heavy row
        chosen = spread_rows(data, MOST_POLISHING, rng)
        last, shaping = rows.take(chosen), chosen[~held[chosen]]
    shape = _polished(shape, last, _lasso(sparsity, last), _at_root(shape, barred), coding)
    if limits.forced and not shape.gates[:1, 1:].any():
        raise GlassmineError(
            f"No gate on {quoted(settings.first_split)} separates the target within the limits on the tree's size. "
            "Relax `sparsity`, `min_leaf`, `min_split`, `max_depth` or `max_rules`, or drop `first_split`."
        )
    tree = _form(data, coding, shape, rows, scale)
    if tree.size > 1:
        return _imitated(tree, data, shaping, testing)
    if settings.max_depth == 0 or settings.max_rules == 1:
        why = "`max_depth` or `max_rules` allows no more"
    else:
        why = "no gate within `min_split` and `min_leaf` gained more than chance would on held-out rows"
    note(remark := f"The tree is a single leaf, because {why}.")
    return replace(tree, remark=remark, scores=_plain_leaf(tree))


def _bare(rows: Rows) -> Shape:
    return Shape(np.array([-1]), np.zeros((0, rows.coded.shape[1])), np.zeros((1, rows.n_scores)))


def _lasso(sparsity: float, rows: Rows) -> float:
    """It grows as the pull of an input that is only noise does."""
    return float(sparsity * LASSO * np.sqrt(len(rows.weight)))


def _at_root(shape: Shape, barred: Flags) -> Flags:
    return (np.arange(len(shape.gates)) == 0)[:, None] & barred


def _polished(shape: Shape, rows: Rows, lasso: float, barred: Flags, coding: Coding) -> Shape:
    """Fitted once more, and again without the terms that hardly move their gates."""
    shape = fitted(shape, rows, lasso, barred, LAST_STEPS)[0]
    pulls = np.abs(shape.gates[:, 1:]) * deviations(coding)
    slight = pulls <= SLIGHT * np.linalg.norm(pulls, axis=1, keepdims=True) * (lasso > 0)
    return fitted(shape, rows, lasso, barred | np.insert(slight, 0, False, axis=1), JOINT_STEPS)[0]


def _without_twins(coding: Coding) -> Coding:
    """Of an input's only two indicators, the commoner says nothing more."""
    columns, kept = coding.columns, []
    for group in coding.positions().values():
        twins = len(group) == 2 and group[0] > len(coding.numbers)
        kept += [min(group, key=lambda position: columns[position - 1].mean)] if twins else group
    return coding.only(np.array(kept, np.int64))


def _plain_leaf(tree: GatedTree) -> Floats:
    """The scores that give the training rows' own mean or mix."""
    return tree.values if tree.schema.regression else np.log(tree.values)


def _rows(data: TrainingSet, coding: Coding, scale: Moments) -> Rows:
    blocks = [sparse.csr_array(block.dense(coding.width)) for block in Coder(coding, data.schema, data)]
    coded, target, regression = (
        sparse.vstack(blocks, "csr", np.float32),
        data.target.cells,
        data.schema.regression,
    )
    return Rows(
        coded.toarray(order="F") if coded.nnz >= DENSE_FROM * data.n_rows * coding.width else coded,
        (target - scale.mean) / (scale.sd or 1) if regression else target,
        len(data.schema.classes) or 1,
        data.row_weights() / data.row_weights().mean(),
        regression,
    )


def _form(data: TrainingSet, coding: Coding, shape: Shape, rows: Rows, scale: Moments) -> GatedTree:
    """The tree without the columns that no gate reads.

    An input's merit is the deviation that it adds to each gate, times that gate's bearing on the scores.
    """
    rows = dataclasses.replace(rows, coded=rows.coded.astype(np.float64))  # as the form will score them
    second, reach = second_children(shape.parent), rows.reach(shape) * data.row_weights()
    weight = np.maximum(reach.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    if rows.regression:
        values = reach @ rows.target[:, None] / weight
    else:
        values = np.array([np.bincount(rows.target, shares, rows.n_scores) for shares in reach]) / weight
    gates, scores = np.zeros((coding.width, len(second))), np.zeros_like(values)
    gates[:, second > 0], scores[second == 0] = shape.gates.T, shape.scores

    inner = np.flatnonzero(second)
    bearing = weight[inner, 0] * np.linalg.norm(values[inner + 1] - values[second[inner]], axis=1)
    spreads, merit = shape.gates * np.append(0, deviations(coding)), np.zeros(len(data.inputs))
    parts = {i: np.linalg.norm(spreads[:, group], axis=1) for i, group in coding.positions().items()}
    for i, part in parts.items():
        merit[i] = bearing @ (part / np.maximum(np.linalg.norm(spreads, axis=1), np.finfo(float).tiny))

    counts = weight if data.schema.regression else values * weight
    values, scores = values * scale.sd + scale.mean, (scores * scale.sd + scale.mean) * (second == 0)[:, None]
    read = np.flatnonzero(gates.any(axis=1) | (np.arange(coding.width) == 0))
    return GatedTree(data.schema, coding.only(read), shape.parent, gates[read], scores, counts, values, merit)


def _imitated(tree: GatedTree, data: TrainingSet, shaping: Ints, testing: Ints) -> GatedTree:
    """With a hard tree that is grown on its predictions, for its rules."""
    part = data.subset(shaping)
    answers = Column(data.target.field, tree.predict(part).values)
    inputs = [part[field.name] for field in tree.used()] or part.inputs
    copy = dataclasses.replace(part, columns=(*inputs, answers), costs=())
    settings = cart.CartSettings(max_rules=IMITATING_RULES, min_split=2, min_leaf=1, surrogates=0)
    with silenced():
        imitation = cart.fit(copy.with_each(Column.without_unused_levels), settings)
    tested = data.take(testing)
    values = imitation.predict(tested)
    if not data.schema.regression:  # the imitation knows only the classes that were predicted
        position = np.array([data.schema.classes.index(level) for level in imitation.schema.classes])
        values = values._replace(values=position[values.values])
    return replace(tree, imitation=imitation, agreement=agreement(values, tree.predict(tested), tested))


METHOD = Method(
    name="soft-tree",
    title="soft tree",
    summary="A small tree of learnt gates on several inputs at once, with smooth predictions.",
    settings=SoftSettings,
    fit=fit,
    problems=("classification", "regression"),
)
