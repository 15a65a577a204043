"""CHAID (Kass, 1980) and exhaustive CHAID (Biggs, de Ville and Suen, 1991), with tests for three kinds of target.

Departures: merged groups are not split again; over 128 levels at a node are pooled before they are merged;
and by default node sizes follow the table's, and p-values are also judged against the number of inputs.
"""

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.base.words import amount
from glassmine.data.dataset import TrainingSet, case_weight
from glassmine.forms.tree import Tree
from glassmine.learners.coding import mean_weight
from glassmine.learners.method import MaxDepth, Method, MinLeaf, MinSplit
from glassmine.learners.trees import chaid_kernels as kernels
from glassmine.learners.trees.binned import Binning, Bins, binned_stock, with_real_cuts
from glassmine.learners.trees.chaid_splits import ChaidSplitter, Merging
from glassmine.learners.trees.forest import counts_and_values, removed
from glassmine.learners.trees.growth import grow
from glassmine.learners.trees.settings import Limits, TreeSettings
from glassmine.learners.trees.significance import Level, SizesFirst, note_counts
from glassmine.learners.trees.softening import SoftCuts, Softened

LEAF_SHARE, SMALLEST_LEAF, LARGEST_LEAF = 0.02, 5, 50  # the default of `min_leaf`


class ChaidSettings(TreeSettings, frozen=True, kw_only=True):
    max_depth: MaxDepth = 5
    min_split: Annotated[
        MinSplit | None,
        Meta(description="Fewest rows in a node that may be split. Default: twice `min_leaf`."),
    ] = None
    min_leaf: Annotated[
        MinLeaf | None, Meta(description="Fewest rows in a leaf. Default: 2% of the rows, from 5 to 50.")
    ] = None
    alpha_split: Annotated[Level, Meta(description="Largest p-value at which a node is split.")] = 0.05
    across_inputs: Annotated[
        bool, Meta(description="Whether `alpha_split` is divided by the number of inputs.")
    ] = True
    bonferroni: Annotated[
        Literal["groupings", "tests"] | None,
        Meta(
            description="What a p-value is multiplied by: the possible groupings, or nothing. With 'tests', "
            "exhaustive CHAID counts only the comparisons that it makes, too few for many levels."
        ),
    ] = "groupings"
    statistic: Annotated[
        Literal["pearson", "likelihood"],
        Meta(description="The chi-square for a target of unordered classes."),
    ] = "pearson"
    bins: Bins = 10
    binning: Binning = "nearest"
    sizes_first: SizesFirst = True
    softness: SoftCuts = 0.0


class MergingSettings(ChaidSettings, frozen=True, kw_only=True):
    alpha_merge: Annotated[Level, Meta(description="Largest p-value at which two groups stay apart.")] = 0.05


def fit(data: TrainingSet, settings: ChaidSettings) -> Tree:
    """Settings without ``alpha_merge`` ask for exhaustive merging."""
    unit = case_weight(mean := mean_weight(data))
    note_counts(mean)
    (stock, cuts), splitter = (
        binned_stock(data, settings.bins, settings.binning, unit),
        chaid_splitter(data, settings),
    )
    forest = grow(stock.roots(), splitter)

    risk = impurity(forest.totals, data)
    if not data.schema.regression:  # among trees of equal cost, `max_rules` takes the one that tells most
        risk = (forest.totals @ data.schema.cost_matrix()).min(axis=1) + 1e-6 * risk
    everywhere = np.ones(len(risk))
    remark = splitter.limits.finish(forest, risk, everywhere, True, _why_no_split(data, settings, splitter))
    parent, splits, totals, statistics = forest.finished(everywhere)

    gains = removed(parent, impurity(totals, data))[splits.n_tests > 0]
    merit = np.bincount(splits.column, gains, len(data.inputs)).astype(np.float64)
    counts, values = counts_and_values(totals, data.schema.regression)
    tree = Tree(data.schema, parent, splits, counts * unit, values, merit, statistics, remark=remark)
    return with_real_cuts(tree, cuts)


def chaid_splitter(data: TrainingSet, settings: ChaidSettings) -> ChaidSplitter:
    """It expects the inputs of ``binned_inputs``, and weights in units of ``case_weight``."""
    if data.schema.regression:
        test = kernels.ANOVA
    elif data.target.field.kind == "ordinal" and len(data.schema.classes) > 2:
        test = kernels.ROW_EFFECTS
    else:
        test = kernels.PEARSON if settings.statistic == "pearson" else kernels.LIKELIHOOD
    cases = _cases(data)
    min_leaf = settings.min_leaf or min(max(round(LEAF_SHARE * cases), SMALLEST_LEAF), LARGEST_LEAF)
    alpha_merge = settings.alpha_merge if isinstance(settings, MergingSettings) else None
    most_groups = max(min(settings.max_rules or data.n_rows, data.n_rows), 2)
    return ChaidSplitter(
        limits=Limits(data, settings),
        merging=Merging(test, math.log(alpha_merge or 1), alpha_merge is None, float(min_leaf), most_groups),
        min_split=max(settings.min_split or 0, 2 * min_leaf),
        log_alpha=math.log(settings.alpha_split) - math.log(len(data.inputs)) * settings.across_inputs,
        multiplier=settings.bonferroni,
        sizes_first=settings.sizes_first,
    )


def _cases(data: TrainingSet) -> float:
    mean = mean_weight(data)
    return data.n_rows * mean / case_weight(mean)


def impurity(totals: Floats, data: TrainingSet) -> Floats:
    """Each node's squared error: of the number, or of the classes' indicators."""
    if data.schema.regression:
        return totals[:, 2].copy()
    return totals.sum(axis=1) - (totals**2).sum(axis=1) / totals.sum(axis=1)


def _why_no_split(data: TrainingSet, settings: ChaidSettings, splitter: ChaidSplitter) -> str:
    if _cases(data) < splitter.min_split - kernels.SLACK:
        return f"a split needs {amount(splitter.min_split)} rows under `min_split` and `min_leaf`"
    shared = f", shared among {len(data.inputs):,} inputs" * (settings.across_inputs and len(data.inputs) > 1)
    return (
        f"no split into groups of {amount(splitter.merging.min_leaf)} rows or more (`min_leaf`) is significant "
        f"at `alpha_split` = {settings.alpha_split:g}{shared}"
    )


METHOD = Method(
    name="chaid",
    title="CHAID tree",
    summary="Multiway splits on merged categories, each backed by a test of significance.",
    settings=MergingSettings,
    fit=Softened(fit),
    problems=("classification", "regression"),
)
