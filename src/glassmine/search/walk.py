"""The walk through a grammar's cedents: shortest first, a batch at a time, on every thread.

Batches are taken in rounds whose size does not depend on the threads. Whatever the caller learns between
rounds, such as a higher bar, therefore prunes the same cedents on any machine.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Flags
from glassmine.base.threads import parallel_map
from glassmine.search.cedents import EMPTY, Frontier, Grammar

MOST_PENDING = 100_000_000  # literals in the cedents that wait to be lengthened
_LARGEST_ROUND = 64


class Round[T](NamedTuple):
    """What the visits returned, and which ``share`` of the cedents of this ``length`` they dealt with."""

    length: int
    share: float
    results: list[T]


class TooManyPending(Exception):
    """The cedents of one length do not fit in memory."""


def walk[T](
    grammar: Grammar,
    usable: Flags,
    size: int,
    visit: Callable[[Codes], tuple[Flags, T]],
    visits: int | None = None,
) -> Iterator[Round[T]]:
    """``visit`` gets about ``size`` cedents and says which are promising: worth narrowing by another literal.

    To make fewer ``visits`` in a round, as a cluster needs, batches are joined. The rounds stay the same.
    """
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
            due = batches[start : start + count]
            done = parallel_map(
                partial(step, children, length == grammar.longest), _joined(due, visits or count)
            )
            start, count = start + count, min(2 * count, _LARGEST_ROUND)
            pending += sum(cedents.size for cedents, _, _ in done)
            if pending <= MOST_PENDING:
                level += [(cedents, promising) for cedents, promising, _ in done]
            yield Round(length, len(due) / len(batches), [result for _, _, result in done])
        if pending > MOST_PENDING:
            raise TooManyPending
        if not pending:
            return
        cedents, promising = (np.concatenate(arrays) for arrays in zip(*level, strict=True))
        frontier = Frontier(grammar, cedents, promising, usable)
        children, batches = frontier.children, frontier.batches(size)


def _joined(batches: list[slice], most: int) -> list[slice]:
    size = -(-len(batches) // most)
    return [slice(batches[at].start, batches[: at + size][-1].stop) for at in range(0, len(batches), size)]
