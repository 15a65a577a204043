"""The single tree of Quinlan's C5.0, release 2.07. ``c50_growth.py`` lists the departures."""

from typing import Annotated

from msgspec import Meta

from glassmine.base.errors import GlassmineError
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.learners.method import Method
from glassmine.learners.trees.c50_growth import C50Grower, C50Settings
from glassmine.learners.trees.c50_thresholds import ramps
from glassmine.learners.trees.c50_winnowing import winnowed
from glassmine.learners.trees.softening import SoftCuts, Softened, with_softness


class C50TreeSettings(C50Settings, frozen=True, kw_only=True):
    soft_thresholds: Annotated[
        bool, Meta(description="Whether a row near a numeric cut is shared between its two sides.")
    ] = False
    softness: SoftCuts = 0.0


def fit(data: TrainingSet, settings: C50TreeSettings) -> Tree:
    if settings.soft_thresholds and settings.softness:
        raise GlassmineError(
            "`soft_thresholds` and `softness` are two ways to soften the same cuts. Set only one."
        )
    grower = C50Grower(data, settings, winnowed(data, settings))
    tree = grower.single_tree()
    return with_softness(tree, data, ramps(tree, grower)) if settings.soft_thresholds else tree


METHOD = Method(
    name="c50",
    title="C5.0 tree",
    summary="Multiway splits by gain ratio, with grouped levels and pessimistic pruning.",
    settings=C50TreeSettings,
    fit=Softened(fit),
)
