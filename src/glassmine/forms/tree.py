"""The form of every decision tree: binary or multiway, with any policy for missing values."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
import polars as pl
from msgspec.structs import replace

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.threads import parallel_map
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.forms import tree_text
from glassmine.forms.form import Form, Prediction, decide, shares
from glassmine.forms.tree_nodes import Node, Nodes
from glassmine.forms.tree_routing import FEW_ROWS, Reach, Router, Shortcuts
from glassmine.forms.tree_softness import Softness
from glassmine.forms.tree_splits import SHARE, STOP, UNDECIDED, Splits
from glassmine.logic.rule import Rules

BLOCK = 32_000  # rows that are scored together; a power of two would crowd the columns into one cache set
LEAST_BLOCK = 1000  # fewer go together where each row reaches every leaf


class Tree(Form, frozen=True, eq=False):
    """Nodes in preorder, with siblings in the order of their branches. No node is empty.

    ``counts[node]`` is the training weight of each class, and ``values[node]`` their probabilities; in
    regression each has one column, the weight and the mean. A row that is shared among leaves gets their
    weighted mean. ``smoothing`` adds that many rows of the root's mix to the probabilities that are reported,
    after the class is decided. With ``strict``, a cell must lie below a cut rather than not exceed it.
    ``softness`` shares the rows near some cuts between their sides.

    ``merit`` scores the inputs, ``statistics`` hold a number per node for its split, and ``remark`` says why
    a tree has no split. A statistic is NaN where it does not apply; one named "log x" is the p-value x.
    """

    parent: Ints  # -1 at the root
    splits: Splits
    counts: Floats
    values: Floats
    merit: Floats
    statistics: dict[str, Floats]
    strict: bool = False
    smoothing: float = 0.0
    remark: str = ""
    complexity: dict[str, Floats] = {}  # noqa: RUF012  (msgspec copies an empty default)
    softness: Softness | None = None

    size_unit: ClassVar[tuple[str, str]] = ("leaf", "leaves")

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.splits.n_tests == 0))

    def used(self) -> tuple[Field, ...]:
        return tuple(self.schema.inputs[i] for i in np.unique(self.splits.column))

    def importance(self) -> dict[str, float]:
        return shares(self.schema, self.merit)

    def complexity_table(self) -> pl.DataFrame:
        """A row for each tree in the sequence of cost-complexity pruning; empty for other kinds of tree."""
        return pl.DataFrame(self.complexity).with_columns(pl.col("^splits$").cast(pl.Int64))

    def depths(self) -> list[int]:
        depths = [0]
        for parent in self.parent.tolist()[1:]:
            depths.append(depths[parent] + 1)
        return depths

    def nodes(self) -> list[Node]:
        """Every node, in preorder."""
        return list(Nodes(self))

    def field(self, test: int) -> Field:
        """The input that a test reads."""
        return self.schema.inputs[self.splits.column[test]]

    def reach(self, data: Dataset) -> Reach:
        """The share of each row at each node where it ends."""
        blocks = self._in_blocks(data, lambda found, first: found._replace(row=found.row + first))
        return Reach(*map(np.concatenate, zip(*blocks, strict=True)))

    def _in_blocks[T](self, data: Dataset, finish: Callable[[Reach, int], T]) -> list[T]:
        """``finish`` of the reach of each block of rows, and of the number of its first row."""
        used, column = np.unique(self.splits.column, return_inverse=True)
        fields, key = [self.schema.inputs[i] for i in used], self.splits.key
        if self.strict:
            key = np.where(self.cuts(), np.nextafter(key, -np.inf), key)
        splits = replace(self.splits, column=column.astype(np.int32), key=key)
        nominal = np.array([field.kind == "nominal" for field in fields], dtype=np.bool_)
        router = Router.of(self.parent, splits, self.counts.sum(axis=1), nominal, self.softness)
        shortcuts, step = None, max(BLOCK // router.spread, LEAST_BLOCK)
        if data.n_rows > FEW_ROWS and fields and self.softness is None:
            shortcuts = Shortcuts.of(router, splits, np.array([len(field.levels) for field in fields]))
        columns = [data.cells(field) for field in fields]

        def block(first: int) -> T:
            size = min(step, data.n_rows - first)
            cells = np.empty((len(columns), size))
            for line, source in zip(cells, columns, strict=True):
                copy_cells(source[first : first + size], line)
            if shortcuts is not None:
                return finish(shortcuts.reach(router, cells), first)
            return finish(router.reach(cells, np.arange(size), np.zeros(size, np.int64)), first)

        return parallel_map(block, range(0, max(data.n_rows, 1), step))

    def cuts(self) -> Flags:
        """Which keys are thresholds, rather than codes of levels or the end of a scale."""
        ordered = np.array([field.kind != "nominal" for field in self.schema.inputs], np.bool_)
        return np.repeat(ordered[self.splits.column], np.diff(self.splits.first_key)) & (
            self.splits.key < np.inf
        )

    def predict(self, data: Dataset) -> Prediction:
        weights = self.counts.sum(axis=1, keepdims=True)
        by_node = self.report(self.values, weights)
        by_row: list[Array] = [np.empty((data.n_rows, *table.shape[1:]), table.dtype) for table in by_node]

        def fill(found: Reach, first: int) -> None:
            row, node, share = found
            again = row[1:] == row[:-1]
            shared = np.flatnonzero(np.append(again, False) | np.append(False, again))
            for table, out in zip(by_node, by_row, strict=True):
                if len(shared):
                    out[first + row] = table.take(node, axis=0)
                else:
                    table.take(node, axis=0, out=out[first : first + len(row)], mode="clip")
            if len(shared):
                starts = np.flatnonzero(np.diff(row[shared], prepend=-1))
                leaves, parts = node[shared], share[shared, None]
                blends = (np.add.reduceat(table[leaves] * parts, starts) for table in (self.values, weights))
                for blend, out in zip(self.report(*blends), by_row, strict=True):
                    out[first + row[shared[starts]]] = blend

        self._in_blocks(data, fill)
        return Prediction(*by_row)

    def report(self, values: Floats, weights: Floats) -> list[Array]:
        """The fields of the prediction for leaves, or blends of leaves, with these values and weights."""
        outcomes = self.outcomes(values)
        if self.smoothing:
            values = (weights * values + self.smoothing * self.values[0]) / (weights + self.smoothing)
        return [outcomes] if self.schema.regression else [outcomes, values]

    def outcomes(self, values: Floats) -> Array:
        """The number, or the position of the class, that each line of values predicts."""
        return values[:, 0] if self.schema.regression else decide(values, self.schema)

    def explain(self, data: Dataset) -> list[str]:
        return tree_text.reasons(self, data)

    def rules(self) -> Rules:
        return tree_text.rules(self)

    def __str__(self) -> str:
        return tree_text.outline(self)

    def check(self) -> None:
        splits, n = self.splits, len(self.parent)
        _require(n > 0 and self.parent.ndim == 1 and self.parent[0] == -1, "root")
        path = [0]
        for node, parent in enumerate(self.parent.tolist()[1:], 1):
            while path and path[-1] != parent:
                path.pop()
            _require(bool(path), "order of nodes")
            path.append(node)
        for first, runs, items in (
            (splits.first_test, n, splits.column),
            (splits.first_key, splits.column.size, splits.key),
        ):
            _require(first.shape == (runs + 1,) and first[0] == 0 and items.shape == (first[-1],), "tests")
        _require((splits.n_tests >= 0).all() and (np.diff(splits.first_key) > 0).all(), "tests")
        _require(
            splits.branch.shape == splits.key.shape and splits.agreement.shape == splits.column.shape, "tests"
        )
        _require(((splits.column >= 0) & (splits.column < len(self.schema.inputs))).all(), "inputs")
        per_node: tuple[Array, ...] = (splits.missing, splits.unlisted, *self.statistics.values())
        _require(all(cells.shape == (n,) for cells in per_node), "nodes")
        arity = np.bincount(self.parent[1:], minlength=n)
        _require(
            ((arity > 0) == (splits.n_tests > 0)).all() and (splits.missing[arity == 0] == STOP).all(),
            "leaves",
        )
        links = (
            (splits.missing, SHARE, arity),
            (splits.unlisted, UNDECIDED, arity),
            (splits.branch, STOP, arity[splits.key_nodes()]),
        )
        _require(all(((least <= way) & (way < end)).all() for way, least, end in links), "branches")
        for test in range(len(splits.column)):
            field, keys = self.field(test), splits.key[splits.keys(test)]
            inside = (
                keys[0] >= 0 and keys[-1] < len(field.levels)
                if field.kind == "nominal"
                else keys[-1] == np.inf
            )
            _require(inside and (keys[1:] > keys[:-1]).all(), "cuts and levels")
        _require(self.counts.shape == self.values.shape == (n, len(self.schema.classes) or 1), "counts")
        _require(
            np.isfinite([self.counts, self.values]).all() and (self.counts.sum(axis=1) > 0).all(), "counts"
        )
        _require(self.merit.shape == (len(self.schema.inputs),) and self.smoothing >= 0, "scores")
        _require(len({cells.shape for cells in self.complexity.values()}) <= 1, "complexity table")
        _require(self.softness is None or self.softness.sound(splits, self.cuts()), "soft cuts")


def copy_cells(cells: Array, out: Floats) -> None:
    """A column as routing reads it: floats, with NaN where a value or a level is missing."""
    out[:] = cells
    if cells.dtype.kind == "i" and cells.min(initial=0) < 0:
        out[cells < 0] = np.nan


def _require(sound: bool | np.bool_, what: str) -> None:
    if not sound:
        raise ValueError(f"there is a fault in the tree's {what}")
