"""Trees, and trees that vote, as expressions. ``forms.tree_routing.descend`` is what they must equal."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from glassmine.base.arrays import Floats
from glassmine.export import expression as e
from glassmine.export.conditions import Source, holds
from glassmine.export.decisions import SATURATION, decide, from_probabilities, logistic, normalised
from glassmine.export.expression import Expr
from glassmine.export.program import TALLEST, Program, Result
from glassmine.forms import form
from glassmine.forms.ensemble import Ensemble
from glassmine.forms.tree import Tree
from glassmine.forms.tree_nodes import level_ways
from glassmine.forms.tree_splits import SHARE, STOP, UNDECIDED
from glassmine.logic.condition import Interval

FEW_SPLITS = 40  # up to which each split with surrogates is a step: easier to read, but always computed
LEVEL = 13  # the most height that a node adds to a blend of its children
_NOTHING = e.number(0)


class Fork:
    """One split. ``tests`` has, for each of its tests, the condition for each way; the last is UNDECIDED."""

    def __init__(self, tree: Tree, node: int, arity: int, sources: Mapping[str, Source]) -> None:
        self.arity = arity
        self.tests = [_ways(tree, node, test, sources) for test in tree.splits.tests(node)]
        self.default = int(tree.splits.missing[node])
        self.ways = sorted(
            {self.default, *(way for test in self.tests for way in test)} - {UNDECIDED}, key=_rank
        )
        listed = (
            (own, e.constant(way)) for test in self.tests for way, own in test.items() if way != UNDECIDED
        )
        self.way = e.case(listed, e.constant(self.default)) if len(self.tests) > 1 else None
        self._leads: dict[int, Expr] = {}

    def leads(self, way: int) -> Expr:
        """Where a row that has reached the split goes this way."""
        if way not in self._leads:
            surrogates = self.way is not None and way in self.ways
            self._leads[way] = e.among(self.way, [way]) if self.way and surrogates else self.spelt_out(way)
        return self._leads[way]

    def spelt_out(self, way: int) -> Expr:
        """``leads``, as plain conditions on columns."""
        rest = e.ALWAYS if way == self.default else e.NEVER
        for test in reversed(self.tests):
            rest = e.either([test.get(way, e.NEVER), e.both([test[UNDECIDED], rest])])
        return rest

    def choose(self, results: Mapping[int, Expr], first: list[tuple[Expr, Expr]] | None = None) -> Expr:
        """The result for the way that a row goes, unless one of the branches in ``first`` takes it."""
        others = [(self.leads(way), results[way]) for way in self.ways if way != self.default]
        return e.case([*(first or ()), *others], results[self.default])


def _rank(way: int) -> tuple[bool, int]:
    return way < 0, way


def _ways(tree: Tree, node: int, test: int, sources: Mapping[str, Source]) -> dict[int, Expr]:
    field, keys = tree.field(test), tree.splits.keys(test)
    source = sources[field.name]
    if field.categorical:
        levels = defaultdict(list)
        for level, way in zip(field.levels, level_ways(tree, node, test), strict=True):
            levels[way].append(level)
        ways = {way: source.among(own) for way, own in sorted(levels.items())}
    else:
        ways, bounds = {}, [None, *tree.splits.key[keys][:-1].tolist(), None]
        for at, way in enumerate(tree.splits.branch[keys].tolist()):
            inside = holds(
                Interval(field.name, bounds[at], bounds[at + 1], tree.strict, not tree.strict), sources
            )
            ways[way] = e.either([ways.get(way, e.NEVER), inside])
    return ways | {UNDECIDED: e.either([ways.get(UNDECIDED, e.NEVER), source.missing()])}


def shares_rows(tree: Tree) -> bool:
    """Whether a row may end in several leaves."""
    return tree.softness is not None or SHARE in tree.splits.missing or SHARE in tree.splits.unlisted


class Routes:
    """A tree's splits over some sources. A member of an ensemble has a ``name``."""

    def __init__(self, program: Program, tree: Tree, sources: Mapping[str, Source], name: str = "") -> None:
        self.program, self.tree, self.sources, self.name = program, tree, sources, name
        self.children: dict[int, list[int]] = defaultdict(list)
        for child, parent in enumerate(tree.parent.tolist()[1:], 1):
            self.children[parent].append(child)
        self.forks: dict[int, Fork] = {}
        alike: dict[Hashable, Fork] = {}  # a large tree asks the same question in many places
        for node in sorted(self.children, reverse=True):
            arity = len(self.children[node])
            key = (arity, *tree.splits.signature(node)) if len(self.children) > FEW_SPLITS else node
            self.forks[node] = alike[key] = alike.get(key) or Fork(tree, node, arity, sources)
        self.weights: list[float] = tree.counts.sum(axis=1).tolist()
        self.shares_rows = shares_rows(tree)
        self.always_soft = tree.softness is not None and tree.softness.shape == "sigmoid"
        self._parts: dict[int, list[Expr]] = {}
        self._ranks: dict[str, Expr] = {}
        if len(self.forks) <= FEW_SPLITS:
            for node, fork in reversed(self.forks.items()):
                fork.way = fork.way and program.let(f"branch at {node}", fork.way)

    def reaches(self, node: int) -> Expr:
        """The rows that come to a node whole, with soft cuts taken as hard."""
        steps = []
        while node:
            parent = int(self.tree.parent[node])
            steps.append(self.forks[parent].leads(self.children[parent].index(node)))
            node = parent
        return e.both(reversed(steps))

    @cached_property
    def end(self) -> Expr:
        """The last node that a row reaches whole. Where every row is shared, it follows the hard cuts."""
        ends = [e.constant(node) for node in range(len(self.weights))]
        if self.forks and self.tree.schema.classes and not self.name:
            for node in set(range(len(ends))).difference(self.forks):
                ends[node] = e.noted(ends[node], self.tree.schema.classes[self.chosen[node]])
        for node, fork in self.forks.items():
            results = {way: ends[self.children[node][way] if way >= 0 else node] for way in fork.ways}
            ends[node] = self.program.shallow(fork.choose(results, [(self._near(node), ends[node])]))
        return self.program.let(f"node {self.name}", ends[0])

    @cached_property
    def chosen(self) -> list[int]:
        """The class of each node."""
        return form.decide(self.tree.values, self.tree.schema).tolist()

    def mean(self, values: Floats) -> Expr:
        """The mean of a number per node over the nodes at which a row ends."""
        if not self.shares_rows:
            return self.at(values.tolist())
        if self.always_soft:
            return self._blend(values, e.ALWAYS)
        leaves = {node: value for node, value in enumerate(values.tolist()) if node not in self.forks}
        return e.when(self._shared, self._blend(values, self._shared), e.tabulated(self.end, leaves))

    @cached_property
    def _shared(self) -> Expr:
        flag = e.when(e.among(self.end, sorted(self.forks)), e.constant(1), e.constant(0))
        return e.among(self.program.let(f"shared {self.name}", flag), [1])

    @cached_property
    def endings(self) -> list[int]:
        """The nodes at which a row that is not shared may end."""
        return [n for n in range(len(self.weights)) if n not in self.forks or STOP in self.forks[n].ways]

    def at(self, values: Sequence[e.Constant]) -> Expr:
        return e.tabulated(self.end, {node: values[node] for node in self.endings})

    def _blend(self, values: Floats, needed: Expr) -> Expr:
        means = list(map(cache(e.number), values.tolist()))
        for node in self._varying(values):
            fork = self.forks[node]
            below, own = [means[child] for child in self.children[node]], means[node]
            if self._cuts(node):
                mean = e.dot(self._shares(node), below) + e.when(fork.leads(STOP), own)
            elif SHARE not in fork.ways:
                mean = fork.choose({way: below[way] if way >= 0 else own for way in fork.ways})
            else:
                # One CASE serves all the branches that end in a constant.
                plain = [part if part.fixed else _NOTHING for part in below]
                shared = math.sumprod(self._training_shares(node), [part.detail for part in plain])
                results = {STOP: own, SHARE: e.number(shared), **dict(enumerate(plain))}
                mean = e.case([(fork.leads(w), results[w]) for w in fork.ways if not results[w].equals(0)], 0)
                if not all(part.fixed for part in below):
                    pairs = zip(self._shares(node), below, strict=True)
                    mean = e.total([mean, *(share * part for share, part in pairs if not part.fixed)])
            if node and mean.height > TALLEST - 2 * LEVEL:
                mean = self.program.let("part", e.when(needed, mean))
            means[node] = mean
        return means[0]

    def _varying(self, values: Floats) -> list[int]:
        """The inner nodes that have another value somewhere below them, children first."""
        parents, found = self.tree.parent, set[int]()
        for node in parents[1:][values[1:] != values[parents[1:]]].tolist():
            while node >= 0 and node not in found:
                found.add(node)
                node = int(parents[node])
        return sorted(found, reverse=True)

    def _training_shares(self, node: int) -> list[float]:
        weights = [self.weights[child] for child in self.children[node]]
        whole = sum(weights)
        return [weight / whole for weight in weights]

    def _shares(self, node: int) -> list[Expr]:
        """The part of a row that each branch takes."""
        if node not in self._parts:
            fork = self.forks[node]
            parts = [
                e.case([(fork.leads(way), 1), (fork.leads(SHARE), share)], 0)
                for way, share in enumerate(self._training_shares(node))
            ]
            if self._cuts(node):
                cell = self._cell(node)
                parts = [
                    e.when(e.known(cell), soft, hard if len(fork.tests) > 1 else self._blank_share(node, way))
                    for way, (soft, hard) in enumerate(zip(self._soft_shares(node), parts, strict=True))
                ]
            self._parts[node] = parts
        return self._parts[node]

    def _blank_share(self, node: int, way: int) -> float:
        default = self.forks[node].default
        return self._training_shares(node)[way] if default == SHARE else float(default == way)

    def _cell(self, node: int) -> Expr:
        """What a soft test reads: a number, or the position of an ordered level."""
        field = self.tree.field(self.tree.splits.first_test[node])
        source = self.sources[field.name]
        if field.categorical and field.name not in self._ranks:
            ranks = [(source.among([level]), at) for at, level in enumerate(field.levels)]
            self._ranks[field.name] = self.program.let(
                f"rank {field.name}", e.case(ranks, e.constant(None, "number"))
            )
        return self._ranks.get(field.name, source.value)

    def _cuts(self, node: int) -> list[list[float]]:
        """The key, mid, below and above of each soft cut of a node."""
        soft, splits = self.tree.softness, self.tree.splits
        if soft is None or np.isnan(soft.mid[(keys := splits.keys(splits.first_test[node])).start]):
            return []
        return np.column_stack([a[keys] for a in (splits.key, soft.mid, soft.below, soft.above)])[
            :-1
        ].tolist()

    def _near(self, node: int) -> Expr:
        """Where a ramp may share a row."""
        if self.always_soft or not (cuts := self._cuts(node)):
            return e.NEVER
        cell = self._cell(node)
        return e.either(
            e.both(
                [e.compare(cell, ">=", min(key, mid - below)), e.compare(cell, "<=", max(key, mid + above))]
            )
            for key, mid, below, above in cuts
        )

    def _soft_shares(self, node: int) -> list[Expr]:
        splits, shares, rest = self.tree.splits, [e.number(0)] * len(self.children[node]), e.number(1)
        ways = splits.branch[splits.keys(splits.first_test[node])].tolist()
        for way, (_, mid, below, above) in zip(ways[:0:-1], self._cuts(node)[::-1], strict=True):
            under = self._under(self._cell(node), mid, below, above)
            under = under if rest.fixed else e.least(under, rest)
            if self.always_soft and len(self.forks) < self.program.most_alive:
                under = self.program.let(f"under {node}", under)
            shares[way], rest = rest - under, under
        shares[ways[0]] = rest
        return shares

    def _under(self, cell: Expr, mid: float, below: float, above: float) -> Expr:
        reach = SATURATION if self.always_soft else 1.0
        gap = e.clip(mid - cell, -reach * above, reach * below)

        def side(width: float, without: float) -> Expr:
            if not width:
                return e.number(without)
            return logistic(gap / width) if self.always_soft else 0.5 + gap / (2 * width)

        if below == above > 0:
            return side(below, 0)
        return e.when(e.compare(cell, "<=", mid), side(below, 1), side(above, 0))


def lower_tree(program: Program, tree: Tree, sources: Mapping[str, Source], name: str = "") -> Result:
    routes, schema = Routes(program, tree, sources, name), tree.schema
    places = {"node": routes.end}
    if schema.regression:
        return Result(routes.mean(tree.values[:, 0]), places=places)
    if not routes.shares_rows:
        probabilities = [routes.at(own) for own in reported(tree).T.tolist()]
        return Result(routes.at(routes.chosen), probabilities, places)
    values = _mean_values(routes)
    prediction = decide(program, values, schema)
    if tree.smoothing:
        rows = program.let(f"rows {name}", routes.mean(np.array(routes.weights)))
        mixed = zip(values, tree.smoothing * tree.values[0], strict=True)
        values = [(rows * value + prior) / (rows + tree.smoothing) for value, prior in mixed]
    return Result(prediction, values, places)


def reported(tree: Tree) -> Floats:
    """The probabilities of a row that ends whole at each node."""
    weights = tree.counts.sum(axis=1, keepdims=True)
    return tree.report(tree.values, weights)[1]


def _mean_values(routes: Routes) -> list[Expr]:
    """Where the classes' values add up to 1, the most widespread class gets what the others leave."""
    program, values, classes = routes.program, routes.tree.values, routes.tree.schema.classes
    whole = np.allclose(values.sum(axis=1), 1, rtol=0, atol=1e-13)
    spared = int(np.count_nonzero(values, axis=0).argmax()) if whole else None
    means = [
        program.let(f"share {level} {routes.name}", routes.mean(values[:, at]))
        for at, level in enumerate(classes)
        if at != spared
    ]
    if spared is not None:
        means.insert(
            spared, program.let(f"share {classes[spared]} {routes.name}", e.greatest(1 - e.total(means), 0))
        )
    return means


def lower_ensemble(program: Program, ensemble: Ensemble, sources: Mapping[str, Source]) -> Result:
    classes, ballots = ensemble.schema.classes, []
    for number, member in enumerate(ensemble.members, 1):
        result = lower_tree(program, member, sources, f"tree {number}")
        choice = program.let(f"choice tree {number}", result.prediction)
        *others, last = result.probabilities
        vote = e.case([(e.among(choice, [at]), own) for at, own in enumerate(others)], last)
        ballots.append((choice, program.let(f"vote tree {number}", vote)))
    votes = [
        e.total(e.when(e.among(choice, [at]), vote) for choice, vote in ballots) for at in range(len(classes))
    ]
    shares = normalised(program, votes, classes, "share")
    squares = [(share + ensemble.doubt) * (share + ensemble.doubt) for share in shares]
    return from_probabilities(program, normalised(program, squares, classes), ensemble.schema)
