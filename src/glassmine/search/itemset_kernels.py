"""Kernels on the lattice of frequent itemsets."""

from glassmine.base.arrays import Codes, Ints
from glassmine.base.kernels import kernel


@kernel
def link(
    joins: Codes, items: Codes, subsets: Codes, children: Ints, new_items: Codes, new_subsets: Codes
) -> None:
    """For each pair of itemsets in ``joins``, write their union and where its subsets of their size stand.

    ``subsets[i, p]`` is itemset ``i`` without its item ``p``, and the itemsets that continue such a
    subset ``s`` are those from ``children[s]`` to ``children[s + 1]``, in the order of their last item.
    """
    size = items.shape[1]
    for k in range(len(joins)):
        i, j = joins[k, 0], joins[k, 1]
        item = items[j, size - 1]
        for p in range(size):
            new_items[k, p] = items[i, p]
        new_items[k, size], new_subsets[k, size], new_subsets[k, size - 1] = item, i, j
        again = k > 0 and joins[k - 1, 0] == i
        for p in range(size - 1):
            place = new_subsets[k - 1, p] + 1 if again else children[subsets[i, p]]
            while items[place, size - 1] < item:
                place += 1
            new_subsets[k, p] = place


@kernel
def confident(counts: Codes, subsets: Codes, covers: Codes, top: float, bottom: float, out: Codes) -> int:
    """List (itemset, place) where the other items predict the one in that place with confidence top / bottom."""
    found = 0
    for i in range(len(counts)):
        for p in range(subsets.shape[1]):
            out[0, found], out[1, found] = i, p
            found += counts[i] * bottom >= covers[subsets[i, p]] * top
    return found
