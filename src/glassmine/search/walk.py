"""The walk through a grammar's cedents: shortest first, a batch at a time, on every thread.

Batches are taken in rounds whose size does not depend on the threads. Whatever the caller learns between
rounds, such as a higher bar, therefore prunes the same cedents on any machine.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from glassmine.base.arrays import Codes, Flags
from glassmine.base.threads import parallel_map
from glassmine.search.cedents import EMPTY, Frontier, Grammar

T = TypeVar("T")

MOST_PENDING = 100_000_000  # literals in the cedents that wait to be lengthened
_LARGEST_ROUND = 64


class Round(NamedTuple, Generic[T]):
    """What the visits returned, and which ``share`` of the cedents of this ``length`` they dealt with."""

    length: int
    share: float
    results: list[T]


class TooManyPending(Exception):
    """The cedents of one length do not fit in memory."""


def walk(
    grammar: Grammar, usable: Flags, size: int, visit: Callable[[Codes], tuple[Flags, T]]
) -> Iterator[Round[T]]:
    """``visit`` gets about ``size`` cedents and says which are promising: worth narrowing by another literal."""
    if grammar.shortest == 0:
        yield Round(0, 1.0, [visit(EMPTY)[1]])
    singles = grammar.singles(usable)
    children: Callable[[slice], Codes] = singles.__getitem__
    batches = [slice(start, start + size) for start in range(0, len(singles), size)]

    def step(make: Callable[[slice], Codes], last: bool, batch: slice) -> tuple[Codes, Flags, T]:
        cedents = make(batch)
        promising, result = visit(cedents)
        kept = slice(0) if last else promising if grammar.conjunctive else slice(None)
        return cedents[kept].copy(), promising[kept].copy(), result

    for length in range(1, grammar.longest + 1):
        level, start, count, pending = [], 0, 2, 0
        while start < len(batches):
            done = parallel_map(
                partial(step, children, length == grammar.longest), batches[start : start + count]
            )
            start, count = start + count, min(2 * count, _LARGEST_ROUND)
            pending += sum(cedents.size for cedents, _, _ in done)
            if pending <= MOST_PENDING:
                level += [(cedents, promising) for cedents, promising, _ in done]
            yield Round(length, len(done) / len(batches), [result for _, _, result in done])
        if pending > MOST_PENDING:
            raise TooManyPending
        if not pending:
            return
        cedents, promising = (np.concatenate(arrays) for arrays in zip(*level, strict=True))
        frontier = Frontier(grammar, cedents, promising, usable)
        children, batches = frontier.children, frontier.batches(size)
