"""A soft tree, drawn as any tree is. Each gate shows its strongest terms."""

from glassmine.draw.picture import Picture
from glassmine.draw.tree import MOST_LEAVES, drawing
from glassmine.forms.tree_gates import GatedTree


def picture(tree: GatedTree, max_leaves: int = MOST_LEAVES, max_depth: int | None = None) -> Picture:
    return drawing(tree.skeleton(), tree.nodes(), max_leaves, max_depth)
