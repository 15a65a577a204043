"""Keeping a ledger, and sending a partition's rows along it. ``ledger.py`` describes the arrays."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.kernels import kernel, uint64

if TYPE_CHECKING:
    from glassmine.forms.tree_splits import SplitArrays
    from glassmine.learners.trees.inputs import Inputs
    from glassmine.learners.trees.ledger import Book, Route


@kernel
def open_entries(book: Book, size: int, links: tuple[Ints, Ints, Ints], asked: Ints, wanted: Flags) -> int:
    """Mark the entries that the asked subtrees need and that are not ready. Returns the book's new size."""
    first_child, arity, split = links
    for node in range(len(asked)):
        if asked[node] < 0 or not arity[node]:
            continue
        entry = book.latest[asked[node]]
        while entry and book.split[entry] != split[node]:
            entry = book.earlier[entry]
        if not entry:
            entry, size = size, size + 1 + arity[node]
            book.earlier[entry], book.latest[asked[node]] = book.latest[asked[node]], entry
            book.source[entry], book.split[entry], book.arity[entry] = asked[node], split[node], arity[node]
        wanted[entry] = not book.ready[entry]
        for way in range(arity[node]):
            book.source[entry + 1 + way] = entry
            if asked[first_child[node] + way] < 0:
                asked[first_child[node] + way] = entry + 1 + way
    return size


@kernel
def add_ancestors(book: Book, size: int, wanted: Flags) -> None:
    """Mark also the entries on the way to the marked ones, and all their sets."""
    wanted[0] = True
    for entry in range(size - 1, 0, -1):
        if wanted[entry] and book.arity[entry]:
            wanted[book.source[book.source[entry]]] = True
            for way in range(book.arity[entry]):
                wanted[entry + 1 + way] = True


@kernel
def link(book: Book, sets: Ints, source: Ints, route: Route) -> None:
    """Chain each set's entries, and give those that are ready their branches' shares."""
    for entry in range(len(sets)):
        if not route.arity[entry]:
            continue
        route.earlier[entry], route.latest[source[entry]] = route.latest[source[entry]], entry
        if book.ready[sets[entry]]:
            known = 0.0
            for branch in range(entry + 1, entry + 1 + route.arity[entry]):
                route.share[branch] = book.counts[sets[branch]].sum()
                known += route.share[branch]
            for branch in range(entry + 1, entry + 1 + route.arity[entry]):
                route.share[branch] = route.share[branch] / known if known else 1.0 * (branch == entry + 1)


@kernel
def enter(book: Book, sets: Ints, counts: Floats) -> None:
    """Keep a pass's counts, but not those below an entry whose shared cases could not yet be passed on."""
    whole = np.empty(len(book.ready), np.bool_)  # by entry: whether its branches got all their cases
    whole[0] = True
    for at in range(len(sets)):
        entry = sets[at]
        if not book.arity[entry]:
            continue
        reached = whole[book.source[book.source[entry]]]
        whole[entry] = reached and (book.ready[entry] or not counts[at].sum())
        if reached and not book.ready[entry]:
            book.ready[entry] = True
            for line in range(1 + book.arity[entry]):
                for c in range(counts.shape[1]):
                    book.counts[entry + line, c] = counts[at + line, c]


@kernel
def follow(
    inputs: Inputs,
    rows: Array,
    weights: Floats,
    route: Route,
    splits: SplitArrays,
    counts: Floats,
    found: tuple[Ints, Array, Floats],
) -> int:
    """Count every set. The cases of listed sets go into ``found`` as far as they fit; their number is returned."""
    first_test, column, first_key, key, branch, unlisted, _ = splits
    sets, parts, n_found = np.empty(len(counts), np.int64), np.empty(len(counts), np.float64), 0
    for i in range(len(rows)):
        row, label, top = rows[i], inputs.label[rows[i]], 1
        sets[0], parts[0] = 0, weights[i]
        while top:
            top -= 1
            own, weight = uint64(sets[uint64(top)]), parts[uint64(top)]
            if route.listed[own] >= 0:
                if n_found < len(found[0]):
                    found[0][n_found], found[1][n_found], found[2][n_found] = route.listed[own], row, weight
                n_found += 1
            entry = route.latest[own]
            while entry:
                split = uint64(route.split[uint64(entry)])
                test = uint64(first_test[split])
                j = uint64(column[test])
                value = inputs.bin_value[inputs.bins[row, uint64(~inputs.place[j])]]
                if np.isnan(value):
                    counts[entry, label] += weight
                    for child in range(entry + 1, entry + 1 + route.arity[entry]):
                        if route.share[child] > 0:
                            sets[top], parts[top], top = child, weight * route.share[child], top + 1
                else:
                    at = first_key[test]
                    width = first_key[test + uint64(1)] - at
                    while width > 1:
                        at += (width >> 1) * (key[uint64(at + (width >> 1) - 1)] < value)
                        width -= width >> 1
                    absent = inputs.nominal[j] & (key[uint64(at)] != value)
                    child = entry + 1 + (unlisted[split] if absent else branch[uint64(at)])
                    counts[uint64(child), label] += weight
                    sets[uint64(top)], parts[uint64(top)], top = child, weight, top + 1
                entry = route.earlier[uint64(entry)]
    return n_found
