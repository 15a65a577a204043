"""The one loop that grows every tree, a level at a time. What to split on is a ``Splitter``'s business."""

import threading
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.base.threads import SHARED_FROM, checkpoint, parallel_map, thread_count
from glassmine.forms.tree_splits import Splits
from glassmine.learners.trees.forest import Forest
from glassmine.learners.trees.frontier import Frontier

EVEN_ENOUGH = 1.25  # the largest part of a frontier, over a thread's share
EVEN_WITH_SPARES = 0.6
PART = 100_000  # cases that are worth a part of their own


class Choice(NamedTuple):
    """A split for each node of a frontier. A node that stays a leaf has no test, and ``arity`` 0."""

    splits: Splits
    arity: Ints
    statistics: dict[str, Floats]
    way: Codes | None = None  # of the cases, as far as the splitter has routed them already


class Splitter(Protocol):
    def splittable(self, nodes: Frontier) -> Flags:
        """Which nodes are worth a search, judged by their totals, sizes and depths alone."""

    def choose(self, frontier: Frontier) -> Choice:
        """The split of each node. It must not depend on which other nodes are in the frontier."""

    def threshold(self, low: Floats, high: Floats) -> Floats:
        """Cuts between neighbouring values, from ``low`` up to but not including ``high``."""


def grow(roots: Frontier, splitter: Splitter, first: Choice | None = None) -> Forest:
    """A tree from each root. If ``first`` is given, the roots take those splits without being asked."""
    growth, nominal, least_values = (
        _Growth(splitter, roots.totals),
        roots.inputs.nominal,
        roots.least_values(),
    )
    if first is None:
        ids = splitter.splittable(roots).nonzero()[0]
        waiting = [(roots.take(ids), ids)]
    else:
        waiting = [growth.step(roots, np.arange(len(roots)), first)]
    del roots  # a frontier's memory is free once the next one is made
    growth.run(waiting)
    forest = growth.forest()
    settle_cuts(forest.splits, nominal, splitter, least_values)
    return forest


class _Growth:
    """The record of one call of ``grow``. Threads add to it in any order; no result depends on node ids."""

    def __init__(self, splitter: Splitter, roots: Floats) -> None:
        self.splitter = splitter
        self.totals = [roots]
        self.size = len(roots)
        self.steps: list[tuple[Ints, Ints, Choice]] = []  # the nodes, their first children and their splits
        self.lock = threading.Lock()

    def step(self, frontier: Frontier, ids: Ints, choice: Choice) -> tuple[Frontier, Ints]:
        """Apply ``choice``, and return the children that are to grow on, with their ids."""
        division = frontier.divide(choice.splits, choice.arity, choice.way)
        with self.lock:
            base = self.size
            self.size += len(division.children)
            self.totals.append(division.children.totals)
            self.steps.append((ids, base + division.first_child[:-1], choice._replace(way=None)))
        growing = self.splitter.splittable(division.children)
        return division.frontier(growing), base + growing.nonzero()[0]

    def run(self, waiting: list[tuple[Frontier, Ints]]) -> None:
        while waiting:
            checkpoint()
            frontier, ids = waiting.pop()
            if not len(ids):
                continue
            if parts := _for_threads(frontier):
                stacks = [[(frontier.take(part), ids[part])] for part in parts]
                del frontier
                parallel_map(self.run, stacks)
            elif len(ids) > 1 and frontier.too_large:
                waiting += [
                    (frontier.take(half), ids[half]) for half in np.array_split(np.arange(len(ids)), 2)
                ]
            else:
                waiting.append(self.step(frontier, ids, self.splitter.choose(frontier)))

    def forest(self) -> Forest:
        forest = Forest.of_leaves(np.concatenate(self.totals))
        if not self.steps:
            return forest
        nodes, first_child, choices = zip(*self.steps, strict=True)
        ids, splits = np.concatenate(nodes), Splits.joined([choice.splits for choice in choices])
        forest.first_child[ids] = np.concatenate(first_child)
        forest.arity[ids] = np.concatenate([choice.arity for choice in choices])
        forest.split[ids] = np.arange(len(ids))
        return forest._replace(
            splits=splits,
            statistics={
                name: np.concatenate([c.statistics[name] for c in choices]) for name in choices[0].statistics
            },
        )


def _for_threads(frontier: Frontier) -> list[Ints]:
    """The nodes in parts for the threads, or nothing while they are too uneven; threads then share the inputs."""
    sizes = frontier.sizes
    if (
        not frontier.in_memory
        or len(sizes) < 2
        or sizes.sum() < SHARED_FROM
        or (workers := thread_count()) == 1
    ):
        return []
    # Subtrees differ in depth, so a large frontier makes spare parts for the threads that finish early.
    parts = workers * min(max(int(sizes.sum()) // (workers * PART), 1), 4)
    loads, owner = np.zeros(parts), np.empty(len(sizes), np.int64)
    for node in np.argsort(-sizes):
        owner[node] = np.argmin(loads)
        loads[owner[node]] += sizes[node]
    if loads.max() > (EVEN_ENOUGH if parts == workers else EVEN_WITH_SPARES) * loads.sum() / workers:
        return []
    return [np.flatnonzero(owner == part) for part in np.argsort(-loads)]


def settle_cuts(
    splits: Splits,
    nominal: Flags,
    splitter: Splitter,
    least_values: Callable[[Codes, Floats], Floats] | None = None,
) -> None:
    """Give a threshold to each cut that was left open between two values."""
    last = splits.first_key[1:][~nominal[splits.column]] - 1
    unsettled = splits.key[last] < np.inf
    last, column = last[unsettled], splits.column[~nominal[splits.column]][unsettled]
    if least_values is not None:
        splits.key[last] = least_values(column, splits.key[last])
    splits.key[last - 1] = splitter.threshold(splits.key[last - 1], splits.key[last])
    splits.key[last] = np.inf
