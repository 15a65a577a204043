"""QUEST and the standard-deviation tree against our own CART, all unpruned and grown to a like size.

CART's `min_leaf` is the one that brings its number of leaves nearest. It finds surrogates against QUEST, which
does too, and none against the standard-deviation tree. On the made table, that tree predicts `real5`.
"""

import math
from functools import partial

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Result, ours

UNPRUNED = {"prune": None, "cp": 0}


def cart_of_size(fit, leaves, **settings):
    low, high, tried = 1, 4096, {}
    while low <= high:
        middle = math.isqrt(low * high)
        tried[middle] = fit("cart", min_split=2, min_leaf=middle, **settings).size
        low, high = (middle + 1, high) if tried[middle] > leaves else (low, middle - 1)
    best = min(tried, key=lambda min_leaf: abs(tried[min_leaf] - leaves))
    return partial(fit, "cart", min_split=2, min_leaf=best, **settings)


def race(method, name, target, **cart_settings):
    frame = tables.frame(name)
    fit = partial(gm.fit, frame, target or frame.columns[-1], **UNPRUNED)
    leaves = fit(method).size
    cart = cart_of_size(fit, leaves, **cart_settings)
    what, peer = f"`{method}`, unpruned, {leaves:,} leaves", f"our `cart`, {cart().size:,} leaves"
    return Result(what, tables.label(name), ours(partial(fit, method)), peer, ours(cart).default, 0.5)


def run():
    for name in (100_000, "adult"):
        yield race("quest", name, None)
    for name, target in ((100_000, "real5"), ("concrete", None)):
        yield race("sdr-tree", name, target, surrogates=0)
