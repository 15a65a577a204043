"""A tree's nodes as a table: what each holds in training, and on other rows."""

import numpy as np
import polars as pl

from glassmine.base.arrays import Floats
from glassmine.data.dataset import Dataset
from glassmine.forms.tree import Tree
from glassmine.forms.tree_nodes import Node, Nodes


def node_table(tree: Tree) -> pl.DataFrame:
    """A row per node, in preorder, with the training rows' statistics."""
    made = Nodes(tree)
    nodes = list(made)
    layout = {
        "node": pl.Series([node.id for node in nodes]),
        "parent": pl.Series([node.parent for node in nodes], dtype=pl.Int64),
        "depth": pl.Series([node.depth for node in nodes]),
        "leaf": pl.Series([not node.children for node in nodes]),
        "rule": pl.Series([str(made.path(node.id)) for node in nodes]),
        "prediction": pl.Series([node.prediction for node in nodes]),
    }
    sums = tree.counts * tree.values if tree.schema.regression else tree.counts
    return pl.DataFrame(layout).hstack(_statistics(tree, nodes, tree.counts.sum(axis=1), sums))


def on_other_rows(tree: Tree, inputs: Dataset, answers: Dataset) -> pl.DataFrame:
    """The same statistics on other rows, in columns that start with ``new_``."""
    totals = node_totals(tree, inputs, answers)
    return _statistics(tree, tree.nodes(), totals[:, 0], totals[:, 1:]).select(pl.all().name.prefix("new_"))


def node_totals(tree: Tree, inputs: Dataset, answers: Dataset) -> Floats:
    """For each node, the weight of these rows, and then that of each class or the sum of the target."""
    nodes, (row, end, share) = tree.nodes(), tree.reach(inputs)
    weight, actual = share * answers.row_weights()[row], answers.cells(tree.schema.target)[row]
    totals = np.zeros((len(nodes), 1 + tree.counts.shape[1]))
    np.add.at(totals[:, 0], end, weight)
    if tree.schema.regression:
        np.add.at(totals[:, 1], end, weight * actual)
    else:
        np.add.at(totals[:, 1:], (end, actual), weight * (actual >= 0))
    for node in reversed(nodes[1:]):
        totals[node.parent] += totals[node.id]
    return totals


def _statistics(tree: Tree, nodes: list[Node], rows: Floats, sums: Floats) -> pl.DataFrame:
    """``gain`` is the node's share of the class of interest (or of the target's sum); ``lift`` is gain by share."""
    classes, count = tree.schema.classes, pl.Series(rows)
    if tree.schema.regression:
        hits = pl.Series(sums[:, 0])
        own = {"mean": hits / count}
    else:
        hits = pl.Series(sums[:, classes.index(str(tree.schema.positive))])
        right = sums[np.arange(len(nodes)), [classes.index(str(node.prediction)) for node in nodes]]
        own = {"accuracy": pl.Series(right) / count, "hits": hits, "response": hits / count}
    share, gain = count / count[0], hits / hits[0]
    return pl.DataFrame({"rows": count, "share": share, **own, "gain": gain, "lift": gain / share}).fill_nan(
        None
    )
