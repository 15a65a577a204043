"""ID3 and C4.5 with their defaults against our own CART, unpruned, with its default five surrogates.

CART's `min_leaf` is the one that brings its number of leaves nearest. Its fullest tree is smaller than ID3's.
"""

from functools import partial

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Result, ours
from benchmarks.races.quest import UNPRUNED, cart_of_size


def run():
    for name in (100_000, "adult"):
        frame = tables.frame(name)
        fit = partial(gm.fit, frame, frame.columns[-1])
        for method in ("id3", "c45"):
            leaves = fit(method).size
            cart = cart_of_size(fit, leaves, **UNPRUNED)
            what, peer = f"`{method}`, default, {leaves:,} leaves", f"our `cart`, {cart().size:,} leaves"
            yield Result(what, tables.label(name), ours(partial(fit, method)), peer, ours(cart).default, 0.5)
