"""A tree in words: its outline, its rules and the reason for each prediction."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Flags, Ints
from glassmine.base.words import amount, counted, rounded
from glassmine.data.dataset import Dataset
from glassmine.forms.tree_nodes import Node, Nodes, branch_conditions, level_ways
from glassmine.forms.tree_softness import NEAR_REMARK
from glassmine.forms.tree_splits import SHARE, STOP, UNDECIDED
from glassmine.logic.condition import Formula, OneOf
from glassmine.logic.fourfold import FourFold
from glassmine.logic.rule import Estimate, Rule, Rules

if TYPE_CHECKING:
    from glassmine.forms.tree import Tree

DEEPEST_INDENT = 40
MOST_LEAVES_NAMED = 3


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
    # A nominal test with fewer keys than its input has levels leaves some unlisted.
    levels = np.array([len(field.levels) * (field.kind == "nominal") for field in tree.schema.inputs])
    primary = splits.first_test[:-1][inner]
    gaps = set(
        splits.unlisted[inner][np.diff(splits.first_key)[primary] < levels[splits.column[primary]]].tolist()
    )
    gaps |= set(splits.branch[splits.keys_of(primary[levels[splits.column[primary]] > 0])].tolist())
    if UNDECIDED in gaps:
        remarks.append("A level that a split does not list counts as missing there.")
    if STOP in gaps:
        remarks.append("A level that a split does not list gets the prediction of the node where it stands.")
    return remarks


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
    made = Nodes(tree)
    nodes = list(made)
    found = [_rule(tree, node, made.path(node.id)) for node in nodes if not node.children]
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
    arrivals = np.array([teller.arrival(last) for last in ends.tolist()], dtype=object)
    texts[whole] = np.repeat(arrivals, np.diff(starts, append=len(whole)))
    for i, remark in teller.detours(whole, end[first[whole]]):
        texts[i] += f"; {remark}"
    for i in np.flatnonzero(np.diff(first) > 1).tolist():
        texts[i] = teller.sharing(
            i, end[first[i] : first[i + 1]].tolist(), share[first[i] : first[i + 1]].tolist()
        )
    return texts.tolist()


class _Teller:
    """Puts into words how the rows of one table came to their predictions."""

    def __init__(self, tree: Tree, data: Dataset) -> None:
        self.tree, self.nodes = tree, Nodes(tree)
        self.numbers = np.cumsum(tree.splits.n_tests == 0)  # of the rules, at the leaves
        self.cells = {field.name: data.cells(field) for field in tree.used()}

    def _name(self, end: int) -> str:
        node = self.nodes[end]
        return f"no branch of the split on {node.column}" if node.children else f"rule {self.numbers[end]}"

    def arrival(self, end: int) -> str:
        name = self._name(end)
        return f"{name[0].upper()}{name[1:]}: {self.nodes.path(end)} → {_verdict(self.tree, self.nodes[end])}"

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
        where = f"{self.nodes.path(fork.id)} and " if fork.id else ""
        known = (
            self.tree.softness
            and self._decides(fork.id, self.tree.splits.first_test[fork.id], np.array([row]))[0]
        )
        return f"Shared, as {where}{fork.column} {'has a soft cut' if known else 'is missing'}: {'; '.join(parts)}"

    def detours(self, rows: Ints, ends: Ints) -> Iterator[tuple[int, str]]:
        """Each row with each split on its way that the primary test did not decide, going down.

        The rows are in the order of their ``ends``, so those below a node adjoin.
        """
        pending = [(0, 0, len(rows))] * bool(len(rows))
        while pending:
            at, start, stop = pending.pop()
            if (node := self.nodes[at]).children:
                bounds = [*(start + np.searchsorted(ends[start:stop], node.children)).tolist(), stop]
                pending += [
                    run for run in zip(node.children, bounds, bounds[1:], strict=False) if run[1] < run[2]
                ]
                yield from self._stand_ins(node, rows[bounds[0] : stop], ends[bounds[0] : stop])

    def _stand_ins(self, node: Node, rows: Ints, ends: Ints) -> Iterator[tuple[int, str]]:
        primary, *surrogates = self.tree.splits.tests(node.id)
        still = np.flatnonzero(~self._decides(node.id, primary, rows))
        if not len(still):
            return
        opening = f"{node.column} is missing or new there, so"
        edges = [str(self.nodes[child].condition) for child in node.children]

        def told(places: Ints, remarks: list[str]) -> Iterator[tuple[int, str]]:
            ways = np.searchsorted(node.children, ends[places], "right") - 1
            return zip(
                rows[places].tolist(), (f"{opening} {remarks[way]}" for way in ways.tolist()), strict=True
            )

        for number, test in enumerate(surrogates, 1):
            if len(still) and (decided := self._decides(node.id, test, rows[still])).any():
                pairs = zip(branch_conditions(self.tree, node.id, 2, number), edges, strict=True)
                yield from told(still[decided], [f"{own} stood in for {edge}" for own, edge in pairs])
                still = still[~decided]
        yield from told(still, [f"{edge} was assumed" for edge in edges])

    def _decides(self, node: int, test: int, rows: Ints) -> Flags:
        field = self.tree.field(test)
        cells = self.cells[field.name][rows]
        if field.categorical:
            return np.array([*level_ways(self.tree, node, test), UNDECIDED])[cells] != UNDECIDED
        return ~np.isnan(cells)
