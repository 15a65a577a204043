"""What a page shows of one model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from glassmine.base.errors import GlassmineError
from glassmine.draw import linear, tree
from glassmine.draw.forms import picture_of
from glassmine.draw.picture import Picture, colours
from glassmine.forms.linear import Linear
from glassmine.forms.tree import Tree
from glassmine.forms.tree_gates import GatedTree
from glassmine.forms.tree_nodes import Node
from glassmine.learners.pipeline import Fitted
from glassmine.logic.rule import Rules

# A page stays readable and small; the model file holds the rest.
DRAWN_LEAVES, DRAWN_DEPTH, OUTLINED_LEAVES = 14, 4, 300
DRAWN_TERMS, LISTED_TERMS, LISTED_RULES, LISTED_INPUTS = 16, 200, 100, 10


class Branch(NamedTuple):
    """A line of a tree's outline. ``closes`` counts the branches that end after it."""

    node: Node
    outcome: str
    opens: bool
    hidden_leaves: int
    closes: int


@dataclass(frozen=True)
class ModelView:
    fitted: Fitted

    @property
    def kind(self) -> str:
        return type(self.fitted.form).__name__.lower()

    @property
    def colours(self) -> list[str]:
        return colours(len(self.fitted.form.schema.classes))

    @property
    def drivers(self) -> dict[str, float]:
        return dict(islice(self.fitted.form.importance().items(), LISTED_INPUTS))

    def picture(self) -> Picture:
        limits: dict[str, dict[str, Any]] = {
            "tree": {"max_leaves": DRAWN_LEAVES, "max_depth": DRAWN_DEPTH},
            "gatedtree": {"max_leaves": DRAWN_LEAVES, "max_depth": DRAWN_DEPTH},
            "linear": {"max_terms": DRAWN_TERMS},
        }
        return picture_of(self.fitted.form, **limits.get(self.kind, {}))

    @cached_property
    def rules(self) -> Rules | None:
        try:
            return self.fitted.form.rules()
        except GlassmineError:
            return None

    def listed_rules(self) -> list[tuple[int, Any]]:
        """The rules that cover most, with their numbers, in the model's own order."""
        numbered = list(enumerate(self.rules or (), 1))
        return sorted(
            sorted(numbered, key=lambda pair: -(pair[1].cover or 0))[:LISTED_RULES], key=lambda pair: pair[0]
        )

    def terms(self) -> list[dict[str, Any]]:
        form = self.fitted.form
        assert isinstance(form, Linear)
        table = form.coefficients()
        return (table if table.height <= LISTED_TERMS else linear.clearest(form, LISTED_TERMS)).to_dicts()

    def outline(self) -> list[Branch]:
        """The tree in preorder, flat, so that a template needs no recursion."""
        form = self.fitted.form
        assert isinstance(form, Tree | GatedTree)
        nodes, shape = form.nodes(), form.skeleton() if isinstance(form, GatedTree) else form
        opened, below = tree.opened(nodes, OUTLINED_LEAVES, 40), tree.leaves_below(nodes)
        shown = [node for node in nodes if node.parent is None or node.parent in opened]
        following = [node.depth for node in shown[1:]] + [0]
        return [
            Branch(
                node,
                tree.outcome(shape, node),
                node.id in opened,
                below[node.id] if node.children and node.id not in opened else 0,
                max(0, node.depth - depth),
            )
            for node, depth in zip(shown, following, strict=True)
        ]
