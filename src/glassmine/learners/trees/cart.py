"""CART (Breiman, Friedman, Olshen and Stone, 1984), with the conventions of R's rpart.

Departures from rpart: the one-standard-error rule is applied, not only printed; twoing is offered; and with
more than two classes, over twelve levels are cut along their principal component, not tried in every subset.
"""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Floats, Ints
from glassmine.data.bins import midpoints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.learners.method import Method, MinLeaf, MinSplit
from glassmine.learners.trees.frontier import CRITERIA, Candidates, Frontier, Search
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.pruned import BinarySettings, PrunedSplitter, fit_pruned
from glassmine.learners.trees.softening import Softened


class CartSettings(BinarySettings, frozen=True, kw_only=True):
    min_split: MinSplit = 20
    min_leaf: MinLeaf = 7
    criterion: Annotated[
        Literal["gini", "entropy", "twoing"], Meta(description="What a split of classes is scored by.")
    ] = "gini"


class CartSplitter(PrunedSplitter[CartSettings]):
    def candidates(self, frontier: Frontier) -> Candidates:
        criterion, no_shares = CRITERIA[self.settings.criterion], np.zeros(len(frontier.inputs.nominal))
        return frontier.search(
            Search(criterion, self.ground.class_weight, float(self.settings.min_leaf), True, no_shares, True)
        )

    def choose(self, frontier: Frontier) -> Choice:
        found = self.candidates(frontier)
        primary, gain = self.strongest(frontier, found)
        return self.with_surrogates(frontier, found, primary, self.settings.surrogates, {"improvement": gain})

    def threshold(self, low: Floats, high: Floats) -> Floats:
        """CART asks ``x < midpoint``, which is ``x <=`` the float before it."""
        return np.maximum(np.nextafter(midpoints(low, high), -np.inf), low)


def fit(data: TrainingSet, settings: CartSettings, fold: Ints | None = None) -> Tree:
    """``fold`` numbers each row's fold for pruning; by default they are drawn. Given rpart's, it prunes alike."""
    tree = fit_pruned(data, settings, CartSplitter, fold)
    cuts = tree.cuts()
    tree.splits.key[cuts] = np.nextafter(tree.splits.key[cuts], np.inf)
    return replace(tree, strict=True)


METHOD = Method(
    name="cart",
    title="CART tree",
    summary="Binary splits with surrogates for missing values, pruned by cross-validation.",
    settings=CartSettings,
    fit=Softened(fit),
    problems=("classification", "regression"),
)
