"""Frequent itemsets by Eclat (Zaki, 2000), a size at a time, each linked to its subsets."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Ints
from glassmine.base.threads import parallel_map
from glassmine.data.baskets import Baskets
from glassmine.data.parts import Parts
from glassmine.search import cover_kernels, itemset_kernels
from glassmine.search.cedents import family_ends, runs
from glassmine.search.covers import count_strings, empty_strings, segments_of, words_for

_BATCH_WORDS = 1 << 25
_BATCH_JOINS = 1 << 16
_ROUND = 16


class Itemsets(NamedTuple):
    """Itemsets of one size, in order. ``subsets[i, p]`` finds ``items[i]`` less item ``p`` a size below."""

    items: Codes
    counts: Codes
    subsets: Codes


def item_strings(baskets: Baskets, chosen: Ints) -> Array:
    """The bit strings of the ``chosen`` items, of which -1 is in no basket, then one of all baskets."""
    strings = empty_strings(len(chosen) + 1, int(words_for(baskets.n_baskets)))
    numbers = np.full(len(baskets.items) + 1, -1, dtype=np.int32)  # the rest fall on the last string
    numbers[chosen] = np.arange(len(chosen))
    cover_kernels.set_bits(numbers[baskets.item], baskets.basket.astype(np.int64), strings)
    cover_kernels.set_bits(np.full(baskets.n_baskets, -1, np.int32), np.arange(baskets.n_baskets), strings)
    return strings


def count_itemsets(strings: Array, itemsets: Codes) -> Ints:
    """How many baskets hold each itemset. Itemsets are padded with -1."""
    clause, layout = (
        np.arange(len(strings), dtype=np.int32),
        segments_of(np.array([0, strings.shape[1]]), len(strings)),
    )
    return count_strings(strings, clause, itemsets, *layout, np.empty(0), 1)[:, 0].astype(np.int64)


def single_items(counts: Ints) -> Itemsets:
    numbers = np.arange(len(counts), dtype=np.int32)[:, None]
    return Itemsets(numbers, counts.astype(np.int32), np.zeros_like(numbers))


def longer(
    strings: Parts[Array], most_rows: int, level: Itemsets, least: int
) -> Iterator[tuple[float, Itemsets]]:
    """The frequent itemsets of the next size, in order, a batch at a time with its share of the work.

    No part of ``strings`` has more than ``most_rows`` baskets.
    """
    joins = family_ends(level.items) - np.arange(1, len(level.items) + 1)
    parents = level.subsets[:, -1]
    children = np.append(0, np.cumsum(np.bincount(parents)))
    batches = list(runs(joins, min(_BATCH_JOINS, _BATCH_WORDS // int(words_for(most_rows)))))
    work = partial(_join, strings, level, least, joins, children)
    for start in range(0, len(batches), _ROUND):
        for batch in parallel_map(work, batches[start : start + _ROUND]):
            yield 1 / len(batches), batch


def _join(
    strings: Parts[Array], level: Itemsets, least: int, joins: Ints, children: Ints, batch: slice
) -> Itemsets:
    # One of several parts cannot tell what is frequent, so it gives every count.
    families = level.items[batch.start : batch.stop + joins[batch.stop - 1]]
    count = partial(
        _pairs, families, batch.stop - batch.start, int(joins[batch].sum()), least * (len(strings) == 1)
    )
    out = strings.combine(count, lambda one, other: one + other * np.array([0, 0, 1], np.int32))
    if len(strings) > 1:
        out = out[out[:, 2] >= least]
    out[:, 0] += batch.start
    out[:, 1] += batch.start
    items, subsets = (np.empty((len(out), families.shape[1] + 1), dtype=np.int32) for _ in range(2))
    itemset_kernels.link(out, level.items, level.subsets, children, items, subsets)
    return Itemsets(items, out[:, 2].copy(), subsets)


def _pairs(itemsets: Codes, stop: int, joins: int, least: int, strings: Array) -> Codes:
    """The first ``stop`` itemsets, each with the later ones of its family and their common count."""
    size, width = itemsets.shape[1], strings.shape[1]
    stack, places = empty_strings(size + 1, width), np.full((size + 1, width + 2), -1)
    stack[0] = strings[-1]
    out, itemsets = np.empty((joins + 1, 3), dtype=np.int32), np.require(itemsets, np.int32, ["C", "W"])
    return out[: cover_kernels.join_itemsets(strings, itemsets, stop, least, stack, places, out)]
