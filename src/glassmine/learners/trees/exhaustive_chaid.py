"""Exhaustive CHAID (Biggs, de Ville and Suen, 1991): merge down to two groups, and keep the best stage."""

from glassmine.learners.method import Method
from glassmine.learners.trees.chaid import ChaidSettings, fit
from glassmine.learners.trees.softening import Softened

METHOD = Method(
    name="exhaustive-chaid",
    title="exhaustive CHAID tree",
    summary="CHAID that tries every stage of merging, and keeps the most significant.",
    settings=ChaidSettings,
    fit=Softened(fit),
    problems=("classification", "regression"),
)
