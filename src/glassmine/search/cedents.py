"""The cedents that a task allows: how many there are, and all of them, a length at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Flags, Ints
from glassmine.search import cedent_kernels

EMPTY = np.full((1, 1), -1, dtype=np.int32)  # the cedent that is always true


class Part(NamedTuple):
    """A partial cedent."""

    disjunctive: bool
    shortest: int
    longest: int


@dataclass(frozen=True, eq=False)
class Grammar:
    """Which literals may stand together. Literals are numbered part by part.

    A cedent takes at most one literal of a ``group``, and a part that is not empty needs a ``basic`` one.
    """

    part: Codes
    group: Codes
    basic: Flags
    parts: tuple[Part, ...]
    shortest: int
    longest: int

    @cached_property
    def clause(self) -> Codes:
        joined = np.array([part.disjunctive for part in self.parts])[self.part]
        return np.where(joined, self.part, len(self.parts) + np.arange(len(self.part))).astype(np.int32)

    @property
    def conjunctive(self) -> bool:
        return not any(part.disjunctive for part in self.parts)

    def sizes(self, usable: Flags) -> list[int]:
        """How many cedents of each length, from 0, can be made of the ``usable`` literals."""
        choices: dict[int, Counter[tuple[int, bool]]] = defaultdict(Counter)
        for group, part, basic in zip(
            *(x[usable].tolist() for x in (self.group, self.part, self.basic)), strict=True
        ):
            choices[group][part, basic] += 1
        # A state holds each part's length so far and whether it has a basic literal.
        ways = Counter({((0, False),) * len(self.parts): 1})
        for options in choices.values():
            for state, count in list(ways.items()):
                for (part, basic), literals in options.items():
                    length, based = state[part]
                    if length < self.parts[part].longest and sum(n for n, _ in state) < self.longest:
                        ways[*state[:part], (length + 1, based or basic), *state[part + 1 :]] += (
                            count * literals
                        )
        sizes = [0] * (self.longest + 1)
        for state, count in ways.items():
            if all(
                n >= p.shortest and (based or not n) for (n, based), p in zip(state, self.parts, strict=True)
            ):
                sizes[sum(n for n, _ in state)] += count
        return [size if length >= self.shortest else 0 for length, size in enumerate(sizes)]

    def finished(self, cedents: Codes) -> Flags:
        """Which cedents meet the least lengths and have their basic literals."""
        present = cedents >= 0
        if len(self.parts) == 1 and self.basic.all() and present.all():
            return np.full(len(cedents), cedents.shape[1] >= max(self.shortest, self.parts[0].shortest))
        good = present.sum(axis=1) >= self.shortest
        for number, part in enumerate(self.parts):
            inside = present & (self.part[cedents] == number)
            good &= inside.sum(axis=1) >= part.shortest
            good &= (inside & self.basic[cedents]).any(axis=1) | ~inside.any(axis=1)
        return good

    def singles(self, usable: Flags) -> Codes:
        room = np.array([part.longest > 0 for part in self.parts])[self.part]
        return np.flatnonzero(usable & room).astype(np.int32)[:, None]

    def everything(self) -> Codes:
        """Every cedent, padded to one width, shortest first."""
        usable = np.ones(len(self.part), dtype=np.bool_)
        levels = [EMPTY, self.singles(usable)][: self.longest + 1]
        while len(levels) <= self.longest:
            frontier = Frontier(self, levels[-1], np.ones(len(levels[-1]), dtype=np.bool_), usable)
            levels.append(frontier.children(slice(None)))
        return stacked([level[self.finished(level)] for level in levels])


class Frontier:
    """Cedents of one length, in order, whose extensions are wanted. Only the ``promising`` may be narrowed.

    Where all is conjunctive, a cedent is offered only the literals with which its parent stayed promising.
    """

    def __init__(self, grammar: Grammar, cedents: Codes, promising: Flags, usable: Flags) -> None:
        self.grammar = grammar
        if grammar.conjunctive:
            self.parents = cedents[promising]
            self.narrowable = np.ones(len(self.parents), dtype=np.bool_)
            self.offers = self.parents[:, -1].copy()
            self.first, self.end = np.arange(1, len(self.parents) + 1), family_ends(self.parents)
        else:
            self.parents, self.narrowable = cedents, promising
            self.offers = grammar.singles(usable).ravel()
            self.first = np.searchsorted(self.offers, cedents[:, -1], side="right")
            self.end = np.full(len(cedents), len(self.offers))

    def batches(self, size: int) -> list[slice]:
        """Runs of parents with about ``size`` children."""
        return list(runs(self.end - self.first, size))

    def children(self, batch: slice) -> Codes:
        grammar, first, end = self.grammar, self.first[batch], self.end[batch]
        out = np.empty(((end - first).sum() + 1, self.parents.shape[1] + 1), dtype=np.int32)
        longest = np.array([part.longest for part in grammar.parts], dtype=np.int32)
        parents = self.parents[batch], self.narrowable[batch], first, end, self.offers
        return out[
            : cedent_kernels.extend(*parents, grammar.group, grammar.part, grammar.clause, longest, out)
        ]


def family_ends(cedents: Codes) -> Ints:
    """For each cedent, where the run of those that differ from it only in the last literal ends."""
    changes = np.zeros(len(cedents), dtype=np.bool_)
    changes[-1:] = True
    for column in cedents.T[:-1]:
        changes[:-1] |= column[1:] != column[:-1]
    ends = np.flatnonzero(changes) + 1
    return np.repeat(ends, np.diff(ends, prepend=0))


def runs(work: Ints, size: int) -> Iterator[slice]:
    """Consecutive slices that each hold about ``size`` of the work."""
    done = np.cumsum(work)
    marks = np.searchsorted(done, np.arange(size, done[-1] if len(done) else 0, size)) + 1
    return (slice(*pair) for pair in pairwise(np.unique([0, *marks, len(work)]).tolist()))


def stacked(blocks: list[Codes]) -> Codes:
    """Cedents of several lengths as one padded array."""
    width = max((block.shape[1] for block in blocks if len(block)), default=1)
    out, start = np.full((sum(map(len, blocks)), width), -1, dtype=np.int32), 0
    for block in filter(len, blocks):
        out[start : start + len(block), : block.shape[1]] = block
        start += len(block)
    return out
