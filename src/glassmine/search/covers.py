"""Covers as bit strings: for many cedents at once, how many rows of each stratum they cover.

A *literal* is a formula on one column. A *cedent* is a row of literal numbers, padded with -1: neighbours
that share a *clause* number are joined by "or", and clauses by "and". *Strata* divide the rows, usually
by class. Rows are laid out stratum by stratum, so one pass over a string gives its whole histogram.
Histograms add up over partitions of the rows.
"""

import operator
from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.threads import SHARED_FROM, parallel_map, threads
from glassmine.data.parts import Parts
from glassmine.search import cover_kernels
from glassmine.search.cover_kernels import LANES, LONGEST_SEGMENT
from glassmine.search.divisions import TRUE, UNKNOWN, Categories

MOST_BYTES = 4 << 30  # of bit strings
_CACHE_WORDS = 1 << 17
_NO_WEIGHTS = np.empty(0)


def empty_strings(count: int, words: int) -> Array:
    """Zeroed strings that begin on cache lines."""
    if count * words * 8 > MOST_BYTES:
        raise GlassmineError(
            f"{count:,} literals or items on {words * 64:,} rows need over {MOST_BYTES >> 30} GB. "
            "Use fewer columns, shorter coefficients or a higher support."
        )
    room = np.zeros(count * words + LANES, dtype=np.uint64)
    start = -room.ctypes.data // 8 % LANES
    return room[start : start + count * words].reshape(count, words)


def words_for(rows: Array | int) -> Array:
    """The words that hold so many rows, in whole vectors."""
    return -(-np.asarray(rows) // (64 * LANES)) * LANES


class Counter(Protocol):
    """What a search needs of the rows. ``cost`` is about the nanoseconds that one cedent takes."""

    incomplete: Flags  # by literal: is it unknown on some row? The last entry stands for the padding.
    cost: float

    def count(self, cedents: Codes, *, possible: bool = False, power: int = 1) -> Floats:
        """Sums of weight ** power by [cedent, stratum], where it is true or, if ``possible``, not false."""


class Summed:
    """The sum of the counters of a table's partitions."""

    def __init__(self, counters: Parts[Counter], cost: float) -> None:
        self.counters, self.cost = counters.kept(), cost
        self.incomplete: Flags = self.counters.combine(lambda own: own.incomplete, operator.or_)
        self._nothing = self.counters.only([0]).each(lambda own: own.count(np.empty((0, 1), np.int32)))[0]

    def count(self, cedents: Codes, *, possible: bool = False, power: int = 1) -> Floats:
        if not len(cedents):
            return self._nothing
        return self.counters.total(lambda own: own.count(cedents, possible=possible, power=power))


class Covers:
    """The bit strings of literals. ``strata`` gives each row's stratum, of at least ``n_strata``.

    ``true[i]`` marks the rows where literal ``i`` is true and ``possible[i]`` those where it is not false;
    the last string marks every row. Row ``r`` is bit ``places[r]``.
    """

    def __init__(
        self,
        categories: Sequence[Categories],
        clause: Codes,
        strata: Ints,
        weights: Floats | None = None,
        n_strata: int = 1,
    ) -> None:
        sizes = np.bincount(strata, minlength=n_strata)
        bounds = np.append(0, np.cumsum(words_for(sizes)))
        self.clause = np.append(clause, -1).astype(np.int32)
        self.places = np.empty(len(strata), dtype=np.int64)
        order = np.argsort(strata.astype(np.min_scalar_type(len(sizes))), kind="stable")
        self.places[order] = np.arange(len(strata)) + np.repeat(
            bounds[:-1] * 64 - np.cumsum(sizes) + sizes, sizes
        )
        self.weights = None
        if weights is not None:
            self.weights = np.zeros(bounds[-1] * 64)
            self.weights[self.places] = weights
        self.cost = counting_cost(len(strata), len(sizes), weights is not None)
        # Sums of weights are not subtracted from each other: nothing would come out as nearly nothing.
        prefixed = [weights is None and _in_runs(found.truth == TRUE) for found in categories]
        self._fill(categories, prefixed, bounds)

    def _fill(self, categories: Sequence[Categories], prefixed: Sequence[bool], bounds: Ints) -> None:
        """A ``prefixed`` column also gets the strings of its first 1, 2, ... categories, after the literals'."""
        extra = (
            (found.truth.shape[1] - 1) * wanted for found, wanted in zip(categories, prefixed, strict=True)
        )
        words, spares = int(bounds[-1]), list(accumulate(extra, initial=len(self.clause) - 1))
        true = empty_strings(spares[-1] + 1, words)
        cover_kernels.set_bits(np.full(len(self.places), -1, dtype=np.int32), self.places, true)
        self.n_strata, (self.segments, self.blocks) = len(bounds) - 1, segments_of(bounds, len(true))
        terms, blanks = _own_terms(len(self.clause), len(true)), []

        def fill(found: Categories, wanted: bool, spare: int) -> None:
            literals, codes, truth = found
            strings, members = empty_strings(truth.shape[1], words), truth == TRUE
            cover_kernels.set_bits(codes, self.places, strings)
            if strings[-1].any():
                blanks.append((literals[truth[:, -1] == UNKNOWN], strings[-1].copy()))
            cover_kernels.unite_runs(strings, members, true, literals)
            if wanted:
                true[spare : spare + len(strings) - 1] = strings[:-1]
                first = members.argmax(axis=1)
                terms[literals, 0] = spare + first + members.sum(axis=1) - 1
                terms[literals, 1] = np.where(first > 0, spare + first - 1, -1)

        with threads(None if len(self.places) >= SHARED_FROM else 1):
            parallel_map(lambda own: fill(*own), zip(categories, prefixed, spares, strict=False))
        self.true = self.possible = true
        self.terms = terms
        self.incomplete = np.zeros(len(self.clause), dtype=np.bool_)
        if blanks:
            self.possible = empty_strings(*true.shape)
            self.possible[:] = true
        for literals, blank in blanks:
            self.possible[literals] |= blank
            self.incomplete[literals] = True

    def count(
        self, cedents: Codes, *, possible: bool = False, power: int = 1, strata: Flags | None = None
    ) -> Floats:
        """With ``strata``, the others are left at zero."""
        weights = _NO_WEIGHTS if self.weights is None else self.weights if power == 1 else self.weights**power
        segments, blocks = self.segments, self.blocks
        if strata is not None:
            wanted = strata[segments[:, 2]]
            segments, blocks = segments[wanted], np.unique(np.append(0, np.cumsum(wanted))[blocks])
        strings, terms = (self.possible, None) if possible else (self.true, self.terms)
        return count_strings(strings, self.clause, cedents, segments, blocks, weights, self.n_strata, terms)


def count_strings(
    strings: Array,
    clause: Codes,
    cedents: Codes,
    segments: Ints,
    blocks: Ints,
    weights: Floats,
    strata: int,
    terms: Codes | None = None,
) -> Floats:
    """Count by [cedent, stratum], within the last string. ``cover_kernels`` describes the arguments."""
    cedents, size = np.require(cedents, np.int32, ["C", "W"]), len(cedents)
    terms = _own_terms(len(clause), len(strings)) if terms is None else terms
    families, probes = np.empty((size + 1, 4), dtype=np.int64), np.empty(2 * size + 1, dtype=np.int64)
    uses, slots = np.empty((size, 2), dtype=np.int32), np.zeros(len(strings), dtype=np.int64)
    families = families[: cover_kernels.plan(clause, terms, cedents, families, probes, uses, slots) + 1]
    stack = empty_strings(cedents.shape[1] + 1, strings.shape[1])
    stack[0] = strings[-1]
    counts, out = np.zeros((families[-1, 1], strata)), np.empty((size, strata))
    cover_kernels.count(strings, clause, cedents, families, probes, segments, blocks, weights, stack, counts)
    cover_kernels.subtract(counts, uses, out)
    return out


def _own_terms(literals: int, strings: int) -> Codes:
    """Each literal is counted on its own string, and the padding on the last."""
    terms = np.full((literals, 2), -1, dtype=np.int32)
    terms[:, 0] = np.arange(literals)
    terms[-1, 0] = strings - 1
    return terms


def _in_runs(members: Flags) -> bool:
    """Whether literals outnumber their categories and each is one run of them, without "missing"."""
    starts = np.diff(members, prepend=False, axis=1) & members
    return (
        len(members) > members.shape[1] and bool((starts.sum(axis=1) == 1).all()) and not members[:, -1].any()
    )


def counting_cost(rows: int, strata: int, weighted: bool) -> float:
    """About the nanoseconds to count one cedent. It sizes batches and default tasks, alike on any machine."""
    return 10 + 3 * strata + rows / (8 if weighted else 1000)


def segments_of(bounds: Ints, strings: int) -> tuple[Ints, Ints]:
    """Cut the strata where blocks end."""
    span = min(max(16, _CACHE_WORDS // strings // LANES) * LANES, LONGEST_SEGMENT)
    edges = np.union1d(bounds, np.arange(0, bounds[-1], span))
    stratum = np.searchsorted(bounds, edges[:-1], side="right") - 1
    blocks = np.append(np.flatnonzero(edges[:-1] % span == 0), len(stratum))
    return np.column_stack([edges[:-1], edges[1:], stratum]), blocks
