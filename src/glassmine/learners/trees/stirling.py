"""The number of ways to put levels into groups, which is the price of having tried them."""

from functools import lru_cache

import numpy as np

from glassmine.base.arrays import Floats


def log_stirling(items: int, groups: int) -> Floats:
    """The logarithms of Stirling's numbers of the second kind by [items, groups], at least that far."""
    return _table(1 << max(items, 15).bit_length(), 1 << max(groups, 15).bit_length())


@lru_cache(maxsize=8)
def _table(items: int, groups: int) -> Floats:
    table, log_r = np.full((items, groups), -np.inf), np.log(np.arange(1, groups))
    table[0, 0] = 0
    for v in range(1, items):
        table[v, 1:] = np.logaddexp(log_r + table[v - 1, 1:], table[v - 1, :-1])
    return table
