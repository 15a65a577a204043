"""CART (Breiman, Friedman, Olshen and Stone, 1984), with the conventions of R's rpart.

Departures from rpart: the one-standard-error rule is applied, not only printed; twoing is offered; and with
more than two classes, over twelve levels are cut along their principal component, not tried in every subset.
"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import counted, listing, quoted
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.data.folds import stratified_folds
from glassmine.data.roles import find_level
from glassmine.forms.tree import Tree
from glassmine.learners.method import MaxDepth, Method, MinLeaf, MinSplit
from glassmine.learners.trees.complexity import Loss, grow_sequence
from glassmine.learners.trees.forest import Finished
from glassmine.learners.trees.frontier import CRITERIA, Frontier, Search
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.settings import Limits, TreeSettings

TIE = 1e-9  # relative: of inputs this close in merit, the first wins


class CartSettings(TreeSettings, frozen=True, kw_only=True):
    max_depth: MaxDepth = 30
    min_split: MinSplit = 20
    min_leaf: MinLeaf = 7
    criterion: Annotated[
        Literal["gini", "entropy", "twoing"], Meta(description="What a split of classes is scored by.")
    ] = "gini"
    cp: Annotated[float, Meta(ge=0, le=1, description="Share of the root's risk that a split must save.")] = (
        0.001
    )
    prune: Annotated[
        Literal["cv", "cp"] | None,
        Meta(
            description="'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown."
        ),
    ] = "cv"
    folds: Annotated[int, Meta(ge=2, description="Folds of the cross-validation that prunes.")] = 10
    surrogates: Annotated[int, Meta(ge=0, description="Most stand-ins per split for a missing value.")] = 5
    priors: Annotated[
        Literal["equal"] | dict[str, float] | None,
        Meta(description="Class probabilities to assume, by class or 'equal'. Default: those of the data."),
    ] = None


@dataclass(frozen=True)
class CartSplitter:
    """Binary splits with surrogates. ``floor`` and ``samples`` are per tree: see ``grow_sequence``."""

    settings: CartSettings
    limits: Limits
    search: Search
    loss: Loss
    incomplete: Flags  # the inputs with missing cells
    floor: Floats
    samples: Ints

    def splittable(self, nodes: Frontier) -> Flags:
        fewest = max(self.settings.min_split, 2 * self.settings.min_leaf)
        risky = self.loss.risk(nodes.totals) > self.floor[nodes.tree]
        return risky & (nodes.sizes >= fewest) & (nodes.depth < self.limits.deepest)

    def choose(self, frontier: Frontier) -> Choice:
        found = frontier.search(self.search)
        if self.limits.forced:
            found.gain[self.limits.barred(frontier)] = 0
        gain = found.gain.max(axis=1)
        primary = np.where(gain > 0, (found.gain >= gain[:, None] * (1 - TIE)).argmax(axis=1), -1)
        # A tree that is grown only to be tested needs surrogates only where a row can fall back on them.
        wanted = (
            self.incomplete[primary]
            | frontier.lacks_levels(found, primary)
            | (self.samples[frontier.tree] < 0)
        )
        splits, way, larger = frontier.with_surrogates(found, primary, wanted * self.settings.surrogates)
        return Choice(splits, 2 * (gain > 0), {"improvement": gain, "larger side": larger}, way)

    def threshold(self, low: Floats, high: Floats) -> Floats:
        """CART asks ``x < midpoint``, which is ``x <=`` the float before it."""
        return np.maximum(np.nextafter(midpoints(low, high), -np.inf), low)


def fit(data: TrainingSet, settings: CartSettings, fold: Ints | None = None) -> Tree:
    """``fold`` numbers each row's fold for pruning; by default they are drawn from ``random_state``."""
    inputs, limits = Inputs.of(data), Limits(data, settings)
    rows = _informative_rows(data)
    weight = data.row_weights()[rows]
    if data.schema.regression:
        if settings.priors is not None:
            raise GlassmineError(f"`priors` need classes, but {quoted(data.target.name)} is a number.")
        tilt, class_weight, loss = np.empty(0), np.empty(0), Loss(np.empty((0, 0)))
    else:
        totals = np.bincount(inputs.label[rows], weight, inputs.n_classes).astype(np.float64)
        tilt = _priors(data, settings, totals) / np.where(totals > 0, totals / totals.sum(), 1)
        loss = Loss(tilt[:, None] * data.schema.cost_matrix())
        class_weight = _altered_priors(loss, totals)
    search = Search(
        CRITERIA[settings.criterion],
        class_weight,
        float(settings.min_leaf),
        True,
        np.zeros(len(data.inputs)),
        True,
    )
    incomplete = np.array([column.missing.any() for column in data.inputs])
    if fold is None and settings.prune == "cv":
        fold = stratified_folds(data, settings.folds, np.random.default_rng(settings.random_state))
    splitter = partial(CartSplitter, settings, limits, search, loss, incomplete)
    sequence = grow_sequence(
        inputs, rows, weight, None if fold is None else fold[rows], loss, settings.cp, splitter
    )

    forest, grew = sequence.priced.forest, bool(sequence.priced.forest.arity[0])
    if settings.prune is not None:
        sequence.prune(sequence.within_one_error() if settings.prune == "cv" else -1, limits.forced)
    if len(sequence.table["cp"]) > 1:
        why = "in cross-validation no larger tree beat it by more than a standard error"
    else:
        why = f"no split saves more than `cp` = {settings.cp:g} of the risk"
    if inputs.n_classes and not data.schema.costs and settings.priors is None:
        why += ". If a rare class matters more than its numbers say, set `costs`, or `priors` to 'equal'"
    everywhere = np.ones(len(forest.arity))
    remark = limits.finish(forest, sequence.priced.risk, everywhere, grew, why)
    return _tree(data, forest.finished(everywhere), tilt, sequence.table, remark)


def _informative_rows(data: TrainingSet) -> Ints:
    """The rows that have a value of some input. If none has, all of them make a single leaf."""
    blank = data.inputs[0].missing
    for column in data.inputs[1:]:
        if blank.any():
            blank = blank & column.missing
    if blank.all() or not blank.any():
        return np.arange(data.n_rows)
    note(f"CART set aside {counted(np.count_nonzero(blank), 'row')} with no value of any input.")
    return np.flatnonzero(~blank)


def _priors(data: TrainingSet, settings: CartSettings, totals: Floats) -> Floats:
    if settings.priors is None:
        return totals / totals.sum()
    if settings.priors == "equal":
        return (totals > 0) / np.count_nonzero(totals)
    classes = data.schema.classes
    # A fold may lack a class that the priors name, so a name is questioned only if a class goes without.
    if lacking := [level for level in classes if level not in settings.priors]:
        given = {find_level(data.target.field, name, "class"): p for name, p in settings.priors.items()}
        if lacking := [level for level in classes if level not in given]:
            raise GlassmineError(
                f"`priors` must give every class a probability, but lacks {listing(lacking)}."
            )
    else:
        given = settings.priors
    priors = np.array([given[level] for level in classes])
    if not (np.isfinite(priors) & (priors > 0)).all():
        raise GlassmineError(f"`priors` must be positive numbers, not {settings.priors}.")
    return priors / priors.sum()


def _altered_priors(loss: Loss, totals: Floats) -> Floats:
    """The weight of a row of each class in the search for splits: more where mistaking it costs more."""
    stake = loss.matrix.sum(axis=1)
    stake = np.maximum(stake, 1e-6 * stake.max()) if stake.any() else np.ones_like(stake)
    return np.ones_like(stake) if np.ptp(stake) == 0 else stake * totals.sum() / (stake @ totals)


def _tree(data: TrainingSet, tree: Finished, tilt: Floats, table: dict[str, Floats], remark: str) -> Tree:
    parent, splits, totals, statistics = tree
    if data.schema.regression:
        counts, values = totals[:, :1], totals[:, 1:2]
    else:
        counts, values = totals, totals * tilt / (totals @ tilt)[:, None]
    merit: Array = np.zeros(len(data.inputs))
    if len(parent) > 1:
        # A surrogate earns the part of the improvement by which it beats going with the larger side.
        gain, larger = (
            np.repeat(statistics[name], splits.n_tests) for name in ("improvement", "larger side")
        )
        merit = np.bincount(splits.column, gain * (splits.agreement - larger) / (1 - larger), len(merit))
    shown = {"improvement": statistics["improvement"]} if len(parent) > 1 else {}
    form = Tree(
        data.schema,
        parent,
        splits,
        counts,
        values,
        merit,
        shown,
        strict=True,
        remark=remark,
        complexity=table,
    )
    cuts = form.cuts()
    splits.key[cuts] = np.nextafter(splits.key[cuts], np.inf)
    return form


METHOD = Method(
    name="cart",
    title="CART tree",
    summary="Binary splits with surrogates for missing values, pruned by cross-validation.",
    settings=CartSettings,
    fit=fit,
    problems=("classification", "regression"),
)
