"""Boxes fitted to the union of each class's polyhedra.

A point lies in that union when the network gives it the class, so no polyhedron need be written down. The
boxes form a list, in which the first that holds decides. With the others fixed, the best box for a place in
the list is a heaviest box, so the list grows by one box at a time and all are then searched again.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Ints, packed
from glassmine.base.threads import checkpoint
from glassmine.learners.extract.grid import Box, Grid, count

PRICE = 0.0002  # of a condition, as a share of all points
LEAST_PRICE = 0.1  # in rows, so that a small table gets short rules
CLASSES = 3  # those with the most mistakes are tried for a new box
PLACES = 8  # in the list
SWEEPS = 3


class Entry(NamedTuple):
    box: Box
    label: int


class Cover(NamedTuple):
    """``loss`` is the number of points that get the wrong class, plus the price of the conditions."""

    entries: tuple[Entry, ...]
    default: int
    loss: float


class Coverer:
    """``labels`` are the network's answers. The first ``real`` points are rows, and each box must take one."""

    def __init__(self, grid: Grid, labels: Ints, real: int, n_rows: int) -> None:
        self.grid, self.n_points = grid, len(labels)
        self.members = packed(labels == np.arange(labels.max() + 1)[:, None])
        self.real = packed(np.arange(len(labels)) < real)
        self.price = max(PRICE, LEAST_PRICE / n_rows) * len(labels)

    def path(self, max_rules: int) -> list[Cover]:
        """The best list found of each size, from the default rule alone, for as long as another box pays."""
        covers = [self.judged(())]
        while len(covers[-1].entries) + 1 < max_rules:
            checkpoint()
            grown = self.tidied(self.polished(min(self.additions(covers[-1]), key=_loss, default=covers[-1])))
            if grown.loss >= covers[-1].loss - self.price:
                break
            covers = [*(cover for cover in covers if len(cover.entries) < len(grown.entries)), grown]
        return covers

    def judged(self, entries: tuple[Entry, ...]) -> Cover:
        """The list with its best default."""
        right, left = self.walk(entries)
        rest = count(self.members & left)
        loss = self.n_points - count(right) - rest.max() + self.price * sum(e.box.length for e in entries)
        return Cover(entries, int(rest.argmax()), loss)

    def supported(self, cover: Cover) -> bool:
        left = self.real
        for box, _ in cover.entries:
            if not (taken := left & box.inside).any():
                return False
            left = left ^ taken
        return bool(left.any())

    def walk(self, entries: tuple[Entry, ...]) -> tuple[Array, Array]:
        """The points that these boxes get right, and those that none of them holds."""
        left = self.grid.everything
        right = np.zeros_like(left)
        for box, label in entries:
            taken = left & box.inside
            right |= taken & self.members[label]
            left = left ^ taken
        return right, left

    def sides(self, before: tuple[Entry, ...], label: int, after: tuple[Entry, ...], default: int) -> Array:
        """The points that a box between ``before`` and ``after`` would put right, and would put wrong."""
        reach, (right, left) = self.walk(before)[1], self.walk(after)
        right |= left & self.members[default]
        return np.array([self.members[label] & ~right, right & ~self.members[label]]) & reach

    def additions(self, cover: Cover) -> Iterator[Cover]:
        """The list with one more box, for each promising class and each place."""
        entries = cover.entries
        right, left = self.walk(entries)
        missed = count(self.members & ~(right | left & self.members[cover.default]))
        for label in np.argsort(-missed, kind="stable")[:CLASSES].tolist():
            places = [at for at in range(len(entries) + 1) if not at or entries[at - 1].label != label]
            for place in places[:: -(-len(places) // PLACES)]:
                sides = self.sides(entries[:place], label, entries[place:], cover.default)
                wanted, unwanted = count(sides)
                if wanted > self.price:
                    # Where few points are wanted, no first condition pays unless they count for more.
                    odds = max(1.0, unwanted / wanted)
                    box = self.grid.search(self.grid.whole, sides, self.price, (odds, odds**0.5))
                    longer = self.judged((*entries[:place], Entry(box, label), *entries[place:]))
                    if self.supported(longer):
                        yield longer

    def polished(self, cover: Cover) -> Cover:
        """Search each box again with the others fixed."""
        for _ in range(SWEEPS):
            entries = cover.entries
            for at, (box, label) in enumerate(cover.entries):
                before, after = entries[:at], entries[at + 1 :]
                sides = self.sides(before, label, after, cover.default)
                entries = (*before, Entry(self.grid.search(box.kept, sides, self.price), label), *after)
            better = self.judged(entries)
            if better.loss >= cover.loss or not self.supported(better):
                break
            cover = better
        return cover

    def tidied(self, cover: Cover) -> Cover:
        """Drop the boxes that no longer pay."""
        for at in reversed(range(len(cover.entries))):
            cover = min(self.judged(cover.entries[:at] + cover.entries[at + 1 :]), cover, key=_loss)
        return cover


def _loss(cover: Cover) -> float:
    return cover.loss
