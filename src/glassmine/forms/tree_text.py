"""A tree in words: conditions on its edges, its outline, its rules and the reason for each prediction."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Flags, Ints
from glassmine.base.words import amount, counted, rounded
from glassmine.data.dataset import Dataset
from glassmine.forms.tree_softness import NEAR_REMARK
from glassmine.forms.tree_splits import SHARE, STOP, UNDECIDED
from glassmine.logic.condition import Formula, Interval, OneOf, all_of, any_of
from glassmine.logic.fourfold import FourFold
from glassmine.logic.rule import Estimate, Rule, Rules

if TYPE_CHECKING:
    from glassmine.forms.tree import Node, Tree

DEEPEST_INDENT = 40
MOST_LEAVES_NAMED = 3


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


def outline(tree: Tree) -> str:
    """The tree as indented lines, and its policy for missing values."""
    lines, tested = [], any(name.startswith("log ") for name in tree.statistics)
    for node in tree.nodes():
        indent = "|  " * min(node.depth - 1, DEEPEST_INDENT) + f"({node.depth}) " * (
            node.depth > DEEPEST_INDENT
        )
        if node.id or not node.children:
            lines.append(f"{indent}{node.condition}" + ("" if node.children else f": {_verdict(tree, node)}"))
        if tested and node.children:
            evidence = ", ".join(f"{name} {text}" for name, text in node.statistics.items())
            lines.append(f"{'|  ' * min(node.depth, DEEPEST_INDENT)}[{node.column}: {evidence}]")
    remarks = _policy(tree)
    if tree.splits.has_surrogates:
        remarks.append("The model's rules list the surrogates of each split.")
    return "\n".join([*lines, "", *remarks]).rstrip()


def _verdict(tree: Tree, node: Node) -> str:
    if node.counts is None:
        return f"about {rounded(float(node.prediction))} ({counted(node.weight, 'row')})"
    right = node.counts[tree.schema.classes.index(str(node.prediction))]
    return f"{node.prediction} ({amount(right)} of {amount(node.weight)})"


def _policy(tree: Tree) -> list[str]:
    """How the tree treats rows that its conditions do not place."""
    splits, inner = tree.splits, tree.splits.n_tests > 0
    if not inner.any():
        return [tree.remark] if tree.remark else []
    ways = set(np.minimum(splits.missing[inner], 0).tolist())
    fates = {
        0: "takes the branch set for it",
        SHARE: "is shared among the branches by their training weights, and the leaves' results are averaged",
        STOP: "gets the prediction of the node where it stands",
    }
    fate = " or, at some splits, ".join(text for way, text in fates.items() if way in ways)
    if splits.n_tests.max() > 1:
        fate = f"follows the first surrogate that applies, and failing that {fate}"
    remarks = [f"A row whose value is missing, or is a level not seen in training, {fate}."]
    if tree.softness is not None:
        remarks.insert(
            0,
            "The cuts are soft: a row near one is shared between its sides, and the leaves' results are averaged.",
        )
    gaps = {
        way
        for node in np.flatnonzero(inner).tolist()
        if tree.field(test := splits.first_test[node]).kind == "nominal"
        for way in set(level_ways(tree, node, test))
    }
    if UNDECIDED in gaps:
        remarks.append("A level that a split does not list counts as missing there.")
    if STOP in gaps:
        remarks.append("A level that a split does not list gets the prediction of the node where it stands.")
    return remarks


def _paths(nodes: list[Node]) -> list[Formula]:
    """The conditions from the root to each node, merged by column."""
    paths = [nodes[0].condition]
    for node in nodes[1:]:
        paths.append(all_of([paths[node.parent or 0], node.condition]))
    return paths


def _rule_spans(nodes: list[Node]) -> list[tuple[int, int]]:
    """The numbers of the first and last rule under each node. Rules are the leaves, from 1."""
    first = np.cumsum([1, *(not node.children for node in nodes)]).tolist()
    last = first[:-1]
    for node in reversed(nodes):
        if node.children:
            last[node.id] = last[node.children[-1]]
    return list(zip(first, last, strict=False))


def rules(tree: Tree) -> Rules:
    """A rule for each leaf. With the remarks they are exactly the tree."""
    nodes = tree.nodes()
    found = [
        _rule(tree, node, path) for node, path in zip(nodes, _paths(nodes), strict=True) if not node.children
    ]
    remarks = _policy(tree)
    for node, (first, last) in zip(nodes, _rule_spans(nodes), strict=True):
        if node.children and (fate := _fate(tree, nodes, node)):
            remarks.append(f"Rules {first}–{last}, at the split on {node.column}: {fate}.")
    if tree.softness and tree.schema.regression:
        remarks.append(NEAR_REMARK)
    return Rules(tuple(found), tuple(remarks), tree.softness.fidelity if tree.softness else None)


def _rule(tree: Tree, node: Node, path: Formula) -> Rule:
    target = tree.schema.target
    if node.counts is None:
        return Rule(path, Estimate(target.name, float(node.prediction), node.weight))
    label = target.levels.index(str(node.prediction))
    a, overall = node.counts[label], tree.counts[0]
    b, c = node.weight - a, float(overall[label]) - a
    table = FourFold(a, b, max(c, 0.0), max(float(overall.sum()) - a - b - c, 0.0))
    return Rule(path, OneOf(target.name, (target.levels[label],)), table)


def _fate(tree: Tree, nodes: list[Node], node: Node) -> str:
    """What one split does with a row that its primary test leaves open, where the policy does not say."""
    splits, edge = tree.splits, nodes[node.children[0]].condition
    steps = []
    for surrogate, test in enumerate(splits.tests(node.id)[1:], 1):
        same, other = branch_conditions(tree, node.id, 2, surrogate)
        steps.append(f"{same} (against {other})" if tree.field(test).kind == "nominal" else str(same))
    way = splits.missing[node.id]
    parts = [f"{edge} is judged by {', else by '.join(steps)}"] if steps else []
    parts += _soft_cuts(tree, node.id)
    if way == STOP:
        parts.append(f"a row that is left open gets {_verdict(tree, node)}")
    elif way >= 0 and splits.n_tests.max() > 1:
        parts.append(f"a row that is left open counts as {nodes[node.children[way]].condition}")
    first = splits.first_test[node.id]
    if tree.field(first).kind == "nominal" and STOP in level_ways(tree, node.id, first):
        parts.append(f"a level that is not listed gets {_verdict(tree, node)}")
    return "; ".join(parts)


def _soft_cuts(tree: Tree, node: int) -> list[str]:
    if (soft := tree.softness) is None:
        return []
    keys, texts = tree.splits.keys(tree.splits.first_test[node]), []
    for mid, below, above in zip(soft.mid[keys], soft.below[keys], soft.above[keys], strict=True):
        if np.isnan(mid):
            break
        if soft.shape == "ramp":
            low, middle, high = (rounded(x, 7) for x in (mid - below, mid, mid + above))
            texts.append(f"the lower side gets all of a row at {low}, half at {middle} and none at {high}")
        else:
            texts.append(
                f"the lower side gets the share sigmoid(({rounded(mid, 7)} - x) / {rounded(below, 7)})"
            )
    return texts


def reasons(tree: Tree, data: Dataset) -> list[str]:
    """For each row, the rule that holds for it, with the way that it took where a value was lacking."""
    teller, (row, end, share) = _Teller(tree, data), tree.reach(data)
    first = np.searchsorted(row, np.arange(data.n_rows + 1))
    texts = np.empty(data.n_rows, dtype=object)
    whole = np.flatnonzero(np.diff(first) == 1)
    whole = whole[np.argsort(end[first[whole]], kind="stable")]
    ends, starts = np.unique(end[first[whole]], return_index=True)
    for last, rows in zip(ends.tolist(), np.split(whole, starts[1:]), strict=False):
        texts[rows] = teller.arrival(last)
        for position, remarks in teller.detours(last, rows).items():
            texts[rows[position]] += f"; {'; '.join(reversed(remarks))}"
    for i in np.flatnonzero(np.diff(first) > 1).tolist():
        texts[i] = teller.sharing(
            i, end[first[i] : first[i + 1]].tolist(), share[first[i] : first[i + 1]].tolist()
        )
    return texts.tolist()


class _Teller:
    """Puts into words how the rows of one table came to their predictions."""

    def __init__(self, tree: Tree, data: Dataset) -> None:
        self.tree, self.nodes = tree, tree.nodes()
        self.paths, self.spans = _paths(self.nodes), _rule_spans(self.nodes)
        self.cells = {field.name: data.cells(field) for field in tree.used()}

    def _name(self, end: int) -> str:
        node = self.nodes[end]
        return f"no branch of the split on {node.column}" if node.children else f"rule {self.spans[end][0]}"

    def arrival(self, end: int) -> str:
        name = self._name(end)
        return f"{name[0].upper()}{name[1:]}: {self.paths[end]} → {_verdict(self.tree, self.nodes[end])}"

    def sharing(self, row: int, ends: list[int], shares: list[float]) -> str:
        fork = self.nodes[ends[-1]]
        while fork.id > ends[0]:  # in preorder, that finds the last node above them all
            fork = self.nodes[fork.parent or 0]
        largest = sorted(zip(shares, ends, strict=True), key=lambda pair: -pair[0])[:MOST_LEAVES_NAMED]
        parts = [
            f"{share:.0%} to {self._name(end)}, {_verdict(self.tree, self.nodes[end])}"
            for share, end in largest
        ]
        if len(ends) > len(parts):
            parts.append(f"the rest to {len(ends) - len(parts)} more")
        where = f"{self.paths[fork.id]} and " if fork.id else ""
        known = (
            self.tree.softness
            and self._decides(fork.id, self.tree.splits.first_test[fork.id], np.array([row]))[0]
        )
        return f"Shared, as {where}{fork.column} {'has a soft cut' if known else 'is missing'}: {'; '.join(parts)}"

    def detours(self, end: int, rows: Ints) -> dict[int, list[str]]:
        """By position in ``rows``: the splits above ``end`` that the primary test did not decide, going up."""
        found: dict[int, list[str]] = defaultdict(list)
        child = self.nodes[end]
        while child.parent is not None:
            node = self.nodes[child.parent]
            primary, *surrogates = self.tree.splits.tests(node.id)
            still = np.flatnonzero(~self._decides(node.id, primary, rows))
            opening = f"{node.column} is missing or new there, so"
            for number, test in enumerate(surrogates, 1):
                if len(still) and (decided := self._decides(node.id, test, rows[still])).any():
                    stand_in = branch_conditions(self.tree, node.id, 2, number)[node.children.index(child.id)]
                    for position in still[decided].tolist():
                        found[position].append(f"{opening} {stand_in} stood in for {child.condition}")
                    still = still[~decided]
            for position in still.tolist():
                found[position].append(f"{opening} {child.condition} was assumed")
            child = node
        return found

    def _decides(self, node: int, test: int, rows: Ints) -> Flags:
        field = self.tree.field(test)
        cells = self.cells[field.name][rows]
        if field.categorical:
            return np.array([*level_ways(self.tree, node, test), UNDECIDED])[cells] != UNDECIDED
        return ~np.isnan(cells)
