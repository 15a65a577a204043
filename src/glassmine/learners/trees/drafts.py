"""Rules in the making: the paths of a tree, from which conditions are struck while that does no harm."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.threads import checkpoint, parallel_map, thread_count
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import offsets
from glassmine.learners.trees import draft_kernels as kernels
from glassmine.logic.condition import Condition, Formula, OneOf, all_of, conditions
from glassmine.search.covers import Covers, words_for
from glassmine.search.divisions import categorise

MOST_BITS = 1 << 32  # at one for each row and node; the work grows with them too
FEWEST_NODES = 500  # that are allowed on any number of rows
WIDEST_ROOT = 4  # times the nodes that are allowed
SHARED_FROM = 1 << 22  # words to read that repay starting threads
NO_RULE = "No rule of the tree saves enough errors to pay for its length."


class Drafts(NamedTuple):
    """``literals[rule]`` numbers a rule's conditions from the root down, and is padded with -1."""

    literals: Codes
    conclusions: Ints
    cover: Floats
    right: Floats

    @property
    def lengths(self) -> Ints:
        return np.count_nonzero(self.literals >= 0, axis=1)

    def take(self, rules: Ints | Flags) -> Drafts:
        return Drafts(self.literals[rules], self.conclusions[rules], self.cover[rules], self.right[rules])

    def distinct(self) -> Drafts:
        """The first of each set of equal rules."""
        first: dict[bytes, int] = {}
        for i, key in enumerate(np.column_stack([self.conclusions, np.sort(self.literals, axis=1)])):
            first.setdefault(key.tobytes(), i)
        return self.take(np.fromiter(first.values(), np.int64))


# From rules, and by [rule, literal] their cover and its right part without that literal: which to strike, or -1.
Judge = Callable[[Drafts, Floats, Floats], Ints]


class Paths:
    """A tree's conditions as bit strings over the training rows. A missing value fails a condition."""

    def __init__(self, tree: Tree, data: TrainingSet, weight: Floats, class_weight: Floats) -> None:
        tree = _crown(tree, class_weight, max(MOST_BITS // data.n_rows, FEWEST_NODES))
        self.data, self.nodes = data, tree.nodes()
        self.label = np.array(data.target.cells)
        self.weight = weight * class_weight[self.label]
        self.totals = np.bincount(self.label, self.weight).astype(np.float64)
        self._majority = (tree.counts * class_weight).argmax(axis=1)
        number: dict[Formula, int] = {}
        self._paths = np.full((len(self.nodes), max(node.depth for node in self.nodes)), -1, np.int32)
        for node in self.nodes[1:]:
            self._paths[node.id] = self._paths[node.parent]
            self._paths[node.id, node.depth - 1] = number.setdefault(node.condition, len(number))
        self.conditions = [next(conditions(formula)) for formula in number]
        self._bounds = offsets(words_for(np.bincount(self.label)))
        covers = Covers(
            list(categorise(data, self.conditions).values()),
            np.arange(len(number), dtype=np.int32),
            self.label,
            None if (self.weight == 1).all() else self.weight,
        )
        self._strings = covers.true
        self._weights = np.empty(0) if covers.weights is None else covers.weights
        self._row_at = np.zeros(self._bounds[-1] * 64, np.int32)
        self._row_at[covers.places] = np.arange(data.n_rows)
        self._test_bits = cache(lambda name: _test_bits(data[name]))

    def simplified(self, nodes: list[int], judge: Judge) -> Drafts:
        """The rules of these nodes, each shortened until ``judge`` strikes no more. Each keeps a condition."""
        rules = Drafts(self._paths[nodes], self._majority[nodes], *np.zeros((2, len(nodes))))
        active = np.arange(len(nodes))
        while len(active):
            checkpoint()
            width = int(rules.take(active).lengths.max())
            counts = self._leave_one_out(rules.literals[active, :width], rules.conclusions[active])
            rules.cover[active], rules.right[active] = counts[:, -1].T
            now = rules.take(active)._replace(literals=rules.literals[active, :width])
            struck = judge(now, counts[:, :-1, 0], counts[:, :-1, 1])
            going = (struck >= 0) & (now.lengths > 1)
            active, kept = active[going], np.arange(width) != struck[going, None]
            rules.literals[active, : width - 1] = now.literals[going][kept].reshape(len(active), width - 1)
            rules.literals[active, width - 1] = -1
        return rules.distinct()

    def _leave_one_out(self, literals: Codes, conclusions: Ints) -> Floats:
        literals, counts = np.ascontiguousarray(literals), np.zeros((len(literals), literals.shape[1] + 1, 2))
        parts = thread_count() if literals.size * self._bounds[-1] > SHARED_FROM else 1
        parallel_map(
            lambda own: kernels.leave_one_out(self._strings, self._bounds, self._weights, *own),
            zip(*(np.array_split(cells, parts) for cells in (literals, conclusions, counts)), strict=True),
        )
        return counts

    def last_rows(self, rules: Drafts) -> list[Codes]:
        """The rows that each rule covers. The bit strings are then let go, to make room for the sifting."""
        strings, self._strings, room = self._strings, self._strings[:0].copy(), np.empty_like(self.label)
        covers = (np.bitwise_and.reduce(strings[own[own >= 0]]) for own in rules.literals)
        return [room[: kernels.list_rows(cover, self._row_at, room)].copy() for cover in covers]

    def bits(self, condition: Condition) -> float:
        """The length of a message that names an input and a test of it."""
        field, naming = self.data[condition.column].field, math.log2(len(self.data.inputs))
        if isinstance(condition, OneOf) and field.kind == "nominal" and len(condition.levels) > 1:
            v = len(field.levels)
            return naming + math.log2(math.comb(v, min(len(condition.levels), v - 1)))
        return naming + self._test_bits(condition.column)

    def written(self, literals: Codes, rows: Codes) -> list[Condition]:
        """One rule's conditions. A set of nominal levels keeps only those that the rule's ``rows`` have."""
        found = [self.conditions[i] for i in literals[literals >= 0]]
        for i, condition in enumerate(found):
            column = self.data[condition.column]
            if isinstance(condition, OneOf) and column.field.kind == "nominal" and len(condition.levels) > 1:
                present = np.bincount(column.cells.take(rows)).nonzero()[0]
                found[i] = replace(condition, levels=tuple(column.field.levels[code] for code in present))
        return found


def _crown(tree: Tree, class_weight: Floats, most: int) -> Tree:
    """The tree with only as many of its heaviest splits as give ``most`` nodes. The root's always stays."""
    if len(tree.parent) <= most:
        return tree
    arity = np.bincount(tree.parent[1:], minlength=len(tree.parent))
    if arity[0] > WIDEST_ROOT * most:
        raise GlassmineError(
            f"The tree's first split, on {quoted(tree.field(0).name)}, has {arity[0]:,} branches: too many to turn "
            "into rules on so many rows. Raise `min_leaf`, or leave the column out with `exclude`."
        )
    split, room = np.arange(len(arity)) == 0, most - 1 - arity[0]
    inner = np.flatnonzero(arity)[1:]
    for node in inner[np.argsort(-tree.counts[inner] @ class_weight, kind="stable")].tolist():
        if split[tree.parent[node]] and arity[node] <= room:
            split[node], room = True, room - arity[node]
    kept = np.append(True, split[tree.parent[1:]])
    nodes, number = np.flatnonzero(kept), np.append(np.cumsum(kept) - 1, -1)
    note(f"The tree has {len(kept):,} nodes, so the rules are drawn from its {len(nodes):,} uppermost.")
    return replace(
        tree,
        parent=number[tree.parent[nodes]],
        splits=tree.splits.take(np.where(split[nodes], nodes, -1)),
        counts=tree.counts[nodes],
        values=tree.values[nodes],
        statistics={},
    )


class Candidates(NamedTuple):
    """Finished rules, to choose among."""

    antecedents: list[Formula]
    conclusions: Ints
    rows: list[Codes]
    bits: Floats  # of the conditions, in no particular order

    @staticmethod
    def of(paths: Paths, rules: Drafts) -> Candidates:
        rows = paths.last_rows(rules)
        written = list(map(paths.written, rules.literals, rows, strict=True))
        bits = np.array([sum(map(paths.bits, own)) for own in written]) - lg_factorial(rules.lengths)
        return Candidates(list(map(all_of, written)), rules.conclusions, rows, bits)

    def take(self, rules: Ints) -> Candidates:
        antecedents, rows = [self.antecedents[i] for i in rules], [self.rows[i] for i in rules]
        return Candidates(antecedents, self.conclusions[rules], rows, self.bits[rules])


def lg_factorial(n: Ints) -> Floats:
    return np.append(0, np.log2(np.arange(1, n.max(initial=0) + 1)).cumsum())[n]


def _test_bits(column: Column) -> float:
    """The bits that name one level of a nominal input, or one side of a cut."""
    if column.field.kind == "nominal":
        shares = np.bincount(column.cells + 1)[1:] / len(column.cells)
        return float(-shares @ np.log2(shares))
    cuts = len(column.rank().distinct) - 1
    return 1 + math.log2(cuts) / 2 if cuts > 1 else 0.0
