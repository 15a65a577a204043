"""A tree's nodes one by one, with the conditions on its edges."""

import math
from collections.abc import Container, Hashable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.words import p_value, rounded
from glassmine.forms.tree_splits import offsets
from glassmine.logic.condition import ALWAYS, Formula, Interval, OneOf, all_of, any_of

if TYPE_CHECKING:
    from glassmine.forms.tree import Tree


class Node(NamedTuple):
    """A node for pictures and reports. ``id`` is its position in ``Tree.nodes()``."""

    id: int
    parent: int | None
    depth: int
    children: tuple[int, ...]
    condition: Formula  # on the edge from its parent
    column: str | None  # that it splits on
    weight: float
    counts: tuple[float, ...] | None  # the weight of each class; None in regression
    prediction: str | float
    statistics: dict[str, str]  # of its split, ready to print


class Nodes:
    """Each node is made when it is first asked for, as a few rows reach little of a large tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.parents, self.depths = tree, tree.parent.tolist(), tree.depths()
        self._children = (np.argsort(tree.parent[1:], kind="stable") + 1).tolist()
        self._first = offsets(np.bincount(tree.parent[1:], minlength=len(tree.parent))).tolist()
        self._weights, self._outcomes = tree.counts.sum(axis=1).tolist(), tree.outcomes(tree.values).tolist()
        self._made: dict[int, Node] = {}
        self._edges: dict[int, Formula] = {0: ALWAYS}
        self._paths: dict[int, Formula] = {0: ALWAYS}
        self._branches: dict[Hashable, list[Formula]] = {}

    def __getitem__(self, node: int) -> Node:
        if node not in self._made:
            for each in self._way_down(node, self._made):
                self._made[each] = self._node(each)
        return self._made[node]

    def __iter__(self) -> Iterator[Node]:
        return map(self.__getitem__, range(len(self.parents)))

    def path(self, node: int) -> Formula:
        """The conditions from the root, merged by column."""
        for each in self._way_down(node, self._paths):
            self._paths[each] = all_of([self._paths[self.parents[each]], self[each].condition])
        return self._paths[node]

    def _way_down(self, node: int, known: Container[int]) -> list[int]:
        way = []
        while node >= 0 and node not in known:
            way.append(node)
            node = self.parents[node]
        return way[::-1]

    def _node(self, i: int) -> Node:
        tree, outcome, classes = self.tree, self._outcomes[i], self.tree.schema.classes
        if below := tuple(self._children[self._first[i] : self._first[i + 1]]):
            key = len(below), *tree.splits.signature(i)
            if key not in self._branches:
                self._branches[key] = branch_conditions(tree, i, len(below))
            self._edges.update(zip(below, self._within_reach(self._branches[key], i), strict=True))
        return Node(
            id=i,
            parent=self.parents[i] if i else None,
            depth=self.depths[i],
            children=below,
            condition=self._edges[i],
            column=tree.field(tree.splits.first_test[i]).name if below else None,
            weight=self._weights[i],
            counts=tuple(tree.counts[i].tolist()) if classes else None,
            prediction=classes[outcome] if classes else outcome,
            statistics=self._shown(i) if below else {},
        )

    def _shown(self, node: int) -> dict[str, str]:
        return {
            name.removeprefix("log "): (p_value if name.startswith("log ") else rounded)(cells[node])
            for name, cells in self.tree.statistics.items()
            if not math.isnan(cells[node])
        }

    def _within_reach(self, conditions: list[Formula], node: int) -> list[Formula]:
        """Strike from a node's sets of levels those that a split above it has sent elsewhere."""
        if not self.tree.field(self.tree.splits.first_test[node]).categorical:
            return conditions
        sets = [condition for condition in conditions if isinstance(condition, OneOf)]
        while node:
            if isinstance(edge := self._edges[node], OneOf) and edge.column == sets[0].column:
                left = set(edge.levels)
                return [replace(own, levels=tuple(filter(left.__contains__, own.levels))) for own in sets]
            node = self.parents[node]
        return conditions


def branch_conditions(tree: Tree, node: int, arity: int, surrogate: int = 0) -> list[Formula]:
    """What sends a row down each branch of a node: by its primary test, or by its n-th surrogate."""
    splits = tree.splits
    test = splits.first_test[node] + surrogate
    field, keys, ways = tree.field(test), splits.key[splits.keys(test)], splits.branch[splits.keys(test)]
    # Where missing is a value like any other, the conditions can say so themselves.
    plain = len(splits.tests(node)) == 1 and (splits.missing[node] not in ways or not splits.has_surrogates)
    fixed = splits.missing[node] if plain and splits.missing[node] >= 0 else None
    missing = [None if fixed is None else bool(way == fixed) for way in range(arity)]
    if field.categorical:
        levels: list[list[str]] = [[] for _ in range(arity)]
        for level, way in zip(field.levels, level_ways(tree, node, test), strict=True):
            if way >= 0:
                levels[way].append(level)
        return [
            OneOf(field.name, tuple(own), missing=blank) for own, blank in zip(levels, missing, strict=True)
        ]
    bounds = [None, *keys[:-1].tolist(), None]
    return [
        any_of(
            [
                Interval(
                    field.name, bounds[i], bounds[i + 1], tree.strict, not tree.strict, blank, field.kind
                )
                for i in np.flatnonzero(ways == way)
            ]
            or [OneOf(field.name, (), missing=blank)]
        )
        for way, blank in enumerate(missing)
    ]


def level_ways(tree: Tree, node: int, test: int) -> list[int]:
    """What a test does with each level of its categorical input."""
    splits, field = tree.splits, tree.field(test)
    keys, ways = splits.key[splits.keys(test)], splits.branch[splits.keys(test)]
    codes = np.arange(len(field.levels))
    if field.kind == "ordinal":
        return ways[np.searchsorted(keys, codes, "right" if tree.strict else "left")].tolist()
    found = np.minimum(np.searchsorted(keys, codes), len(keys) - 1)
    return np.where(keys[found] == codes, ways[found], splits.unlisted[node]).tolist()
