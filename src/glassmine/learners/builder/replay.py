"""Directives as a method: fitting keeps their splits and counts the rows, so they can stand in a comparison."""

from typing import Any

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import warn
from glassmine.base.words import quoted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.learners.builder.advisers import adviser_for, advising_method
from glassmine.learners.builder.directives import Directives
from glassmine.learners.builder.workshop import Workshop
from glassmine.learners.method import Method, Settings

NAME = "directives"


def directed(directives: Directives) -> Method[Settings]:
    """Splits that were chosen by looking at a table score too well in any test on that table's rows."""
    method, splits = advising_method(directives.method), directives.by_path()
    own = method.configure(directives.settings)

    def fit(data: TrainingSet, settings: Settings) -> Tree:
        require_target(directives.target, data.target.name)
        if set(directives.costs) != set(data.costs):
            warn("The directives were made under other `costs`, so their leaves may decide differently here.")
        workshop = Workshop(adviser_for(method, data, own))
        return workshop.tree(workshop.built(workshop.bare(), (), splits))

    return Method(NAME, title_of(method), "Splits given as directives", Settings, fit, method.problems)


def title_of(method: Method[Any]) -> str:
    return f"hand-built {method.title}"


def require_target(made_for: str, target: str) -> None:
    if made_for != target:
        raise GlassmineError(
            f"That tree predicts {quoted(made_for)}, but the target here is {quoted(target)}."
        )
