"""The fit of every tree that is pruned by cost and complexity, and the part of its splitter that they share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import counted, listing, quoted
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.data.folds import dealt
from glassmine.data.parts import Parts
from glassmine.data.roles import find_level
from glassmine.forms.tree import Tree
from glassmine.learners.coding import Weighed, pooled, weighed
from glassmine.learners.method import MaxDepth, MinLeaf, MinSplit
from glassmine.learners.trees.complexity import Loss, grow_sequence
from glassmine.learners.trees.forest import Finished, counts_and_values
from glassmine.learners.trees.frontier import Candidates, Frontier
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.settings import Limits, TreeSettings
from glassmine.learners.trees.softening import SoftCuts
from glassmine.learners.trees.stock import Stock

TIE = 1e-9  # relative: of inputs this close in merit, the first wins

Priors = Literal["equal"] | dict[str, float] | None


class PrunedSettings(TreeSettings, frozen=True, kw_only=True):
    max_depth: MaxDepth = 30
    min_split: MinSplit = 10
    min_leaf: MinLeaf = 5
    cp: Annotated[float, Meta(ge=0, le=1, description="Share of the root's risk that a split must save.")] = (
        0.001
    )
    prune: Annotated[
        Literal["cv", "cp"] | None,
        Meta(
            description="'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown."
        ),
    ] = "cv"
    prune_folds: Annotated[int, Meta(ge=2, description="Folds of the cross-validation that prunes.")] = 10
    softness: SoftCuts = 0.0


class BinarySettings(PrunedSettings, frozen=True, kw_only=True):
    surrogates: Annotated[int, Meta(ge=0, description="Most stand-ins per split for a missing value.")] = 5
    priors: Annotated[
        Priors,
        Meta(description="Class probabilities to assume, by class or 'equal'. Default: those of the data."),
    ] = None

    def fixes_shares(self) -> bool:
        return self.priors is not None


class Ground(NamedTuple):
    """What is worked out from a training set once, for all the trees of a fit."""

    limits: Limits
    loss: Loss
    tilt: Floats  # each class's prior over its share of the rows
    class_weight: Floats  # in the search for splits
    incomplete: Flags  # the inputs with missing cells
    mean_weight: float
    deviation: float  # of a numeric target

    @staticmethod
    def of(data: TrainingSet, settings: PrunedSettings, rows: Ints | Parts[Ints]) -> Ground:
        priors = settings.priors if isinstance(settings, BinarySettings) else None
        chosen = data.parts.beside(rows if isinstance(rows, Parts) else [rows])
        n_rows, weight, totals, (_, spread) = chosen.combine(_counted, _both)
        if data.schema.regression:
            if priors is not None:
                raise GlassmineError(f"`priors` need classes, but {quoted(data.target.name)} is a number.")
            tilt, class_weight, loss = np.empty(0), np.empty(0), Loss(np.empty((0, 0)))
        else:
            tilt = _priors(data, priors, totals) / np.where(totals > 0, totals / totals.sum(), 1)
            loss = Loss(tilt[:, None] * data.schema.cost_matrix())
            class_weight = _altered_priors(loss, totals)
        incomplete = np.array([column.n_missing > 0 for column in data.inputs])
        return Ground(
            Limits(data, settings), loss, tilt, class_weight, incomplete, weight / n_rows, spread.sd
        )


Counted = tuple[int, float, Floats, Weighed]  # rows, their weight, that of each class, and a number's moments


def _counted(pair: tuple[TrainingSet, Ints]) -> Counted:
    part, rows = pair
    target, weight = part.target.cells[rows], part.row_weights()[rows]
    if part.schema.regression:
        return len(rows), float(weight.sum()), np.empty(0), weighed(target, weight)
    totals = np.bincount(target, weight, len(part.schema.classes)).astype(np.float64)
    return len(rows), float(weight.sum()), totals, weighed(np.empty(0), None)


def _both(one: Counted, other: Counted) -> Counted:
    return one[0] + other[0], one[1] + other[1], one[2] + other[2], pooled(one[3], other[3])


@dataclass(frozen=True)
class PrunedSplitter[S: PrunedSettings]:
    """``floor`` and ``samples`` are per tree: see ``grow_sequence``.

    Beside the statistics that are shown, a choice has its "merit" and its "larger side", for importance.
    """

    settings: S
    ground: Ground
    floor: Floats
    samples: Ints

    def splittable(self, nodes: Frontier) -> Flags:
        fewest = max(self.settings.min_split, 2 * self.settings.min_leaf)
        risky = self.ground.loss.risk(nodes.totals) > self.floor[nodes.tree]
        return risky & (nodes.sizes >= fewest) & (nodes.depth < self.ground.limits.deepest)

    def choose(self, frontier: Frontier) -> Choice:
        raise NotImplementedError

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)

    def strongest(self, frontier: Frontier, found: Candidates) -> tuple[Ints, Floats]:
        """Each node's input of most gain, or -1, and that gain."""
        if self.ground.limits.barring:
            found.gain[self.ground.limits.barred(frontier)] = 0
        gain = found.gain.max(axis=1)
        return np.where(gain > 0, (found.gain >= gain[:, None] * (1 - TIE)).argmax(axis=1), -1), gain

    def with_surrogates(
        self, frontier: Frontier, found: Candidates, primary: Ints, most: int, shown: dict[str, Floats]
    ) -> Choice:
        # A tree that is grown only to be tested needs surrogates only where a row can fall back on them.
        wanted = (
            self.ground.incomplete[primary]
            | frontier.lacks_levels(found, primary)
            | (self.samples[frontier.tree] < 0)
        )
        merit = found.gain[np.arange(len(primary)), primary]
        splits, way, larger = frontier.with_surrogates(found, primary, wanted * most)
        return Choice(splits, 2 * (primary >= 0), shown | {"merit": merit, "larger side": larger}, way)


def fit_pruned[S: PrunedSettings](
    data: TrainingSet,
    settings: S,
    splitter: Callable[[S, Ground, Floats, Ints], PrunedSplitter[S]],
    fold: Ints | None = None,
    why_bare: str = "",
) -> Tree:
    """``fold`` numbers each row's fold for pruning; by default they are drawn from ``random_state``.

    ``why_bare`` is the splitter's own reason for leaving a root unsplit.
    """
    stock, rows = Stock.of(data), _informative(data)
    ground, n_folds, folds = Ground.of(data, settings, rows), 0, None
    if fold is not None:
        n_folds, folds = int(fold.max()) + 1, Parts([fold])
    elif settings.prune == "cv":
        n_folds = settings.prune_folds
        folds = dealt(data, n_folds, np.random.default_rng(settings.random_state))
    sequence = grow_sequence(
        stock.only(rows, folds).compact(),
        n_folds,
        ground.loss,
        settings.cp,
        partial(splitter, settings, ground),
    )

    forest, grew = sequence.priced.forest, bool(sequence.priced.forest.arity[0])
    if settings.prune is not None:
        sequence.prune(sequence.within_one_error() if settings.prune == "cv" else -1, ground.limits.forced)
    if len(sequence.table["cp"]) > 1:
        why = "in cross-validation no larger tree beat it by more than a standard error"
    else:
        why = f"no split saves more than `cp` = {settings.cp:g} of the risk"
    if stock.inputs.n_classes and not data.schema.costs and np.allclose(ground.tilt, 1):
        why += ". If a rare class matters more than its numbers say, set `costs`, or `priors` to 'equal'"
    everywhere = np.ones(len(forest.arity))
    remark = ground.limits.finish(
        forest, sequence.priced.risk, everywhere, grew or bool(why_bare), why if grew else why_bare
    )
    return _tree(data, forest.finished(everywhere), ground.tilt, sequence.table, remark)


def informative_rows(data: TrainingSet) -> Ints:
    """The rows that have a value of some input. If none has, all of them make a single leaf."""
    return _informative(data).each(lambda rows: rows)[0]


def _informative(data: TrainingSet) -> Parts[Ints]:
    def blank(part: TrainingSet) -> Flags:
        return np.logical_and.reduce([column.missing for column in part.inputs])

    count = all(column.n_missing for column in data.inputs) and data.parts.map(blank).total(np.count_nonzero)
    if count in (0, data.n_rows):
        return data.parts.map(lambda part: np.arange(part.n_rows))
    note(f"The tree set aside {counted(count, 'row')} with no value of any input.")
    return data.parts.map(lambda part: np.flatnonzero(~blank(part)))


def _priors(data: TrainingSet, wanted: Priors, totals: Floats) -> Floats:
    if wanted is None:
        return totals / totals.sum()
    if wanted == "equal":
        return (totals > 0) / np.count_nonzero(totals)
    classes = data.schema.classes
    # A fold may lack a class that the priors name, so a name is questioned only if a class goes without.
    if lacking := [level for level in classes if level not in wanted]:
        given = {find_level(data.target.field, name, "class"): p for name, p in wanted.items()}
        if lacking := [level for level in classes if level not in given]:
            raise GlassmineError(
                f"`priors` must give every class a probability, but lacks {listing(lacking)}."
            )
    else:
        given = wanted
    priors = np.array([given[level] for level in classes])
    if not (np.isfinite(priors) & (priors > 0)).all():
        raise GlassmineError(f"`priors` must be positive numbers, not {wanted}.")
    return priors / priors.sum()


def _altered_priors(loss: Loss, totals: Floats) -> Floats:
    """The weight of a row of each class in the search for splits: more where mistaking it costs more."""
    stake = loss.matrix.sum(axis=1)
    stake = np.maximum(stake, 1e-6 * stake.max()) if stake.any() else np.ones_like(stake)
    return np.ones_like(stake) if np.ptp(stake) == 0 else stake * totals.sum() / (stake @ totals)


def _tree(data: TrainingSet, tree: Finished, tilt: Floats, table: dict[str, Floats], remark: str) -> Tree:
    parent, splits, totals, statistics = tree
    counts, values = counts_and_values(totals, data.schema.regression, tilt)
    merit: Array = np.zeros(len(data.inputs))
    if len(parent) > 1:
        # A surrogate earns the part of the merit by which it beats going with the larger side.
        gain, larger = (np.repeat(statistics.pop(name), splits.n_tests) for name in ("merit", "larger side"))
        merit = np.bincount(splits.column, gain * (splits.agreement - larger) / (1 - larger), len(merit))
    shown = statistics if len(parent) > 1 else {}
    return Tree(data.schema, parent, splits, counts, values, merit, shown, remark=remark, complexity=table)
