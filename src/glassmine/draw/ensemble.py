"""Trees that vote: what drives them and how far they differ in that, or any one of them."""

from itertools import islice
from typing import Any

from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted
from glassmine.draw import tree as tree_picture
from glassmine.draw.charts import Span, forest
from glassmine.draw.picture import Picture
from glassmine.forms.ensemble import Ensemble


def picture(model: Ensemble, tree: int | None = None, **options: Any) -> Picture:
    """``tree`` picks one member, from 1; the other options are then those of a tree's picture."""
    if tree is None:
        return _importance(model, **options)
    if tree not in range(1, len(model.members) + 1):
        raise GlassmineError(f"`tree` is a number from 1 to {len(model.members):,}, not {tree!r}.")
    return tree_picture.picture(model.members[int(tree) - 1], **options)


def _importance(model: Ensemble, max_inputs: int = 20) -> Picture:
    by_tree, spans = [member.importance() for member in model.members], []
    for name, share in islice(model.importance().items(), max_inputs):
        own = [100 * shares.get(name, 0.0) for shares in by_tree]
        spans.append(Span(name, 100 * share, min(own), max(own)))
    return forest(
        "What drives the model",
        spans,
        f"importance in %, with its range over {counted(len(by_tree), 'tree')}",
        0,
    )
