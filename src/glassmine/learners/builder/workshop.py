"""Building a tree on one training set. Every edit becomes directives, and only directives make nodes.

So a tree that is replayed cannot differ from the tree that was built.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Flags, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import warn
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted, listing, quoted
from glassmine.data.roles import find_level
from glassmine.data.schema import Field
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import Splits
from glassmine.learners.builder.advisers import Adviser, without_empty
from glassmine.learners.builder.directives import Directive, Path, as_splits, checked, name_of
from glassmine.learners.trees.chaid import impurity
from glassmine.learners.trees.forest import Forest, counts_and_values, removed
from glassmine.learners.trees.frontier import Candidates, Frontier
from glassmine.learners.trees.growth import Choice, Splitter, grow, settle_cuts


class Node(NamedTuple):
    """``totals`` are as in a ``Frontier``. ``statistics`` are the method's, if this is its own split."""

    totals: Floats
    split: Directive | None = None
    tests: Splits | None = None
    statistics: Mapping[str, float] = {}


type Nodes = dict[Path, Node]


class Offer(NamedTuple):
    """The method's split on one input, as a tree of that split alone. ``strength`` is 1 for the strongest."""

    split: Directive
    stump: Tree
    strength: float
    advised: bool


def splits_in(nodes: Nodes) -> dict[Path, Directive]:
    return {path: node.split for path, node in nodes.items() if node.split is not None}


class Workshop:
    """It keeps no tree: its methods take ``Nodes`` in preorder, and return new ones."""

    def __init__(self, adviser: Adviser) -> None:
        self.adviser, self.data, self.fields = adviser, adviser.data, adviser.data.schema.inputs
        self._columns = {field.name: i for i, field in enumerate(self.fields)}
        weight = self.data.row_weights()[adviser.rows] / adviser.unit
        self._root = Frontier.of(adviser.inputs, np.array([len(weight)]), adviser.rows, weight)

    def bare(self) -> Nodes:
        return {(): Node(self._root.totals[0])}

    def field(self, name: str) -> Field:
        if name not in self._columns:
            raise unknown("input", name, self._columns)
        return self.fields[self._columns[name]]

    def at(self, nodes: Nodes, path: Path) -> Frontier:
        """The cases of one node."""
        here = self._root
        for depth, branch in enumerate(path):
            (here,) = self._children(here, nodes[path[:depth]], only=branch)
        return here

    def _children(self, here: Frontier, node: Node, only: int | None = None) -> list[Frontier]:
        assert node.split is not None and node.tests is not None
        wanted = np.array([only in (None, branch + 1) for branch in range(node.split.arity)])
        children = here.divide(node.tests, np.array([node.split.arity]), None).frontier(wanted)
        return [children.take(np.array([i])) for i in range(len(children))]

    def offers(self, here: Frontier) -> list[Offer]:
        """The competing splits of a node, best first."""
        survey = self.adviser.survey(here)

        def offer(column: int) -> Offer:
            split = self.adviser.directive(survey.split_on(column))[0]
            stump = self._stump(here, Node(here.totals[0], split, self._primary(split), survey.shown(column)))
            return Offer(split, stump, float(survey.strength[column]), column == survey.best)

        return self.data.each(offer, survey.order)

    def offered(self, here: Frontier, name: str | None) -> Directive | None:
        """The method's split on one input, or else its best."""
        survey = self.adviser.survey(here)
        wanted = (
            survey.order[:1] if name is None else {self._columns[self.field(name).name]} & {*survey.order}
        )
        return next((self.adviser.directive(survey.split_on(column))[0] for column in wanted), None)

    def preview(self, here: Frontier, split: Directive) -> Tree:
        """A complete split of one node, as a tree."""
        return self._stump(here, self._node(here, split))

    def _stump(self, here: Frontier, node: Node) -> Tree:
        assert node.split is not None and node.tests is not None
        totals = here.divide(node.tests, np.array([node.split.arity]), None).children.totals
        return self.tree({(): node} | {(n,): Node(own) for n, own in enumerate(totals, 1)})

    def completed(self, here: Frontier, split: Directive) -> Directive:
        """A user's split with the defaults filled in, or a refusal. Levels left out make one more branch."""
        field = self.field(split.column)
        if field.categorical and split.groups:
            groups = tuple(tuple(find_level(field, level) for level in group) for group in split.groups)
            listed = {level for group in groups for level in group}
            present = np.unique(
                self.data[field.name].cells[here.cases.row[here.cases.first[0] : here.cases.end[0]]]
            )
            rest = tuple(
                field.levels[code] for code in present if code >= 0 and field.levels[code] not in listed
            )
            split = replace(split, groups=(*groups, rest) if rest and split.others == "missing" else groups)
        split = self._with_policy(here, checked(split, field))
        if empty := self._empty(here, split):
            remedy = "Move the cut, or remove it"
            if empty > split.parts:
                remedy = f"No row here lacks {quoted(field.name)}, so send missing values another way"
            elif field.categorical:
                remedy = "Give it a level that occurs here, or remove it"
            raise GlassmineError(f"Branch {empty} would have no training rows. {remedy}.")
        return split

    def _with_policy(self, here: Frontier, split: Directive) -> Directive:
        """Missing values go as the method sends them. Where surrogates cannot serve, they join the largest branch."""
        field, missing = self.field(split.column), split.missing or self.adviser.missing
        if (
            split.missing is None
            and missing == "apart"
            and self._empty(here, replace(split, missing="apart"))
        ):
            missing = "stop"
        plain = split.parts == 2 and split.others == "missing"
        if missing == "surrogates" and not (
            plain and (field.kind == "nominal" or len(self._primary(split).key) < 3)
        ):
            if split.missing is not None:
                raise GlassmineError(
                    "Surrogates need two branches, with no `others` and with ordered levels kept in order. "
                    "Send missing values another way."
                )
            missing = int(np.argmax(self._weights(here, split))) + 1
        return replace(split, missing=missing)

    def _primary(self, split: Directive) -> Splits:
        return as_splits(split, self._columns[split.column], self.field(split.column), self.adviser.strict)

    def _weights(self, here: Frontier, split: Directive) -> Floats:
        """What the primary test sends down each branch."""
        tests, own = self._primary(split), slice(here.cases.first[0], here.cases.end[0])
        if not len(tests.key):
            return np.zeros(split.arity)
        way = here.route(tests)[own]
        return np.bincount(np.maximum(way + 1, 0), here.cases.weight[own], split.arity + 1)[1:].astype(
            np.float64
        )

    def _empty(self, here: Frontier, split: Directive) -> int:
        """The first branch that gets no rows, or 0."""
        return next((n for n, weight in enumerate(self._weights(here, split), 1) if not weight), 0)

    def _node(self, here: Frontier, split: Directive) -> Node:
        tests, column = self._primary(split), self._columns[split.column]
        if split.missing == "surrogates":
            found, slot = Candidates.blank(here)[0], here.inputs.first_slot[column]
            nominal = here.inputs.nominal[column]
            found.ways[0, slot + (tests.key.astype(np.int64) if nominal else np.arange(2))] = tests.branch
            found.low[0, column], found.high[0, column] = tests.key[0], np.inf
            tests = here.with_surrogates(found, np.array([column]), np.array([self.adviser.surrogates]))[0]
            settle_cuts(tests, here.inputs.nominal, self.adviser.splitter)
        survey = self.adviser.survey(here)
        own = column in survey.order and self.adviser.directive(survey.split_on(column))[0]
        if own and own.missing == "surrogates":  # its statistics are of the known values alone
            own = replace(own, missing=split.missing)
        return Node(here.totals[0], split, tests, survey.shown(column) if own == split else {})

    def built(self, nodes: Nodes, top: Path, splits: Mapping[Path, Directive]) -> Nodes:
        """``nodes`` with all from ``top`` down made afresh from ``splits``.

        A branch that gets no rows is left out with a warning, and its later siblings move up.
        """
        self._check(splits)
        made = {path: node for path, node in nodes.items() if path[: len(top)] != top}
        waiting, dropped = [(top, top, self.at(nodes, top))], []
        while waiting:
            checkpoint()
            source, path, here = waiting.pop()
            if source not in splits:
                made[path] = Node(here.totals[0])
                continue
            split = self._with_policy(here, checked(splits[source], self.field(splits[source].column)))
            kept = list(range(1, split.arity + 1))
            while len(kept) > 1 and (empty := self._empty(here, split)):
                dropped.append(
                    f"{name_of((*source, kept.pop(empty - 1)))} (of the split on {quoted(split.column)})"
                )
                split = split.without(empty)
            if len(kept) == 1:
                waiting.append(((*source, kept[0]), path, here))
                continue
            made[path] = self._node(here, split)
            children = enumerate(zip(kept, self._children(here, made[path]), strict=True), 1)
            waiting += [((*source, old), (*path, new), child) for new, (old, child) in children]
        if dropped:
            named = ", ".join(dropped[:5]) + ", …" * (len(dropped) > 5)
            warn(f"No row reaches {counted(len(dropped), 'node')} of the directives, left out here: {named}.")
        return dict(sorted(made.items()))

    def _check(self, splits: Mapping[Path, Directive]) -> None:
        named: dict[str, dict[str, None]] = {}
        for split in splits.values():
            named.setdefault(split.column, {}).update(
                dict.fromkeys(x for group in split.groups for x in group)
            )
        if absent := [name for name in named if name not in self._columns]:
            raise GlassmineError(
                f"The directives split on {listing(absent)}, which the data's inputs lack. "
                "Supply what is lacking, or take those splits out of the directives."
            )
        for name, levels in named.items():
            field, known = self.field(name), set(self.field(name).levels)
            if field.categorical and (absent := [level for level in levels if level not in known]):
                warn(f"The directives name {listing(absent)} in {quoted(name)}, which no training row has.")

    def grown(self, nodes: Nodes, top: Path, levels: int | None) -> dict[Path, Directive]:
        """The splits that the method adds to the leaves from ``top`` down."""
        added = {}
        for leaf, here in self._leaves(nodes, top):
            deepest = np.inf if levels is None else len(leaf) + levels
            forest = grow(self.adviser.laid_out(here), _Shallow(self.adviser.splitter, deepest))
            waiting = [(leaf, 0)]
            while waiting:
                path, node = waiting.pop()
                if forest.arity[node]:
                    splits = without_empty(
                        forest.splits_of(np.array([node])), forest.totals[forest.children(node)]
                    )
                    added[path], order = self.adviser.directive(splits)
                    children = [forest.first_child[node] + way for way in order]
                    waiting += [((*path, n), child) for n, child in enumerate(children, 1)]
        return added

    def _leaves(self, nodes: Nodes, top: Path) -> Iterator[tuple[Path, Frontier]]:
        waiting = [(top, self.at(nodes, top))]
        while waiting:
            path, here = waiting.pop()
            if nodes[path].split is None:
                yield path, here
            else:
                waiting += [
                    ((*path, n), child) for n, child in enumerate(self._children(here, nodes[path]), 1)
                ]

    def tree(self, nodes: Nodes) -> Tree:
        """A split that is not the method's own is shown with its fall in Gini impurity or squared error."""
        adviser, listed, number = (
            self.adviser,
            list(nodes.values()),
            {path: i for i, path in enumerate(nodes)},
        )
        parent = np.array([number[path[:-1]] if path else -1 for path in nodes])
        totals, inner = np.array([node.totals for node in listed]), np.array([bool(n.split) for n in listed])
        tests = [node.tests for node in listed if node.tests is not None]
        splits = Splits.joined([Forest.of_leaves(totals).splits, *tests]).take(
            np.where(inner, inner.cumsum() - 1, -1)
        )

        gains = removed(parent, impurity(totals, self.data) * adviser.unit)
        merit = np.bincount(splits.column[splits.first_test[:-1][inner]], gains[inner], len(self.fields))
        shown = [node.statistics or {"improvement": own} for node, own in zip(listed, gains, strict=True)]
        names = dict.fromkeys(
            name for own, node in zip(shown, listed, strict=True) if node.split for name in own
        )
        statistics = {name: np.array([own.get(name, np.nan) for own in shown]) for name in names}

        counts, values = counts_and_values(totals, self.data.schema.regression, adviser.tilt)
        tree = Tree(
            self.data.schema,
            parent,
            splits,
            counts * adviser.unit,
            values,
            merit.astype(np.float64),
            statistics,
            strict=adviser.strict,
            smoothing=adviser.smoothing,
        )
        if tree.strict:
            cuts = tree.cuts()
            splits.key[cuts] = np.nextafter(splits.key[cuts], np.inf)
        return tree


@dataclass(frozen=True)
class _Shallow:
    """A splitter that stops at a depth."""

    splitter: Splitter
    deepest: float

    def splittable(self, nodes: Frontier) -> Flags:
        return self.splitter.splittable(nodes) & (nodes.depth < self.deepest)

    def choose(self, frontier: Frontier) -> Choice:
        return self.splitter.choose(frontier)

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return self.splitter.threshold(low, high)
