"""The races of `cart` and `c50` on a million rows, and their memory. The R peers take minutes."""

import tracemalloc

from benchmarks.harness import Figure
from benchmarks.trees import UNPRUNED, against_python, against_r, fitting

ROWS = 1_000_000
TABLE_BYTES = ROWS * 30 * 8


def memory(what, method, **settings):
    """The peak of the arrays that a fit allocates, in NumPy and in kernels, beyond the user's frame."""
    fit = fitting(ROWS, method, **settings)
    tracemalloc.start()
    fit()
    times = tracemalloc.get_traced_memory()[1] / TABLE_BYTES
    tracemalloc.stop()
    return Figure(f"Memory of {what}", f"{times:.2f} times the table as float64", "at most 3", times <= 3)


def run():
    yield from against_python(ROWS)
    yield against_r(ROWS, "cart")
    yield against_r(ROWS, "c50")
    yield memory("`cart`, unpruned", "cart", **UNPRUNED)
    yield memory("`cart`, default", "cart")
    yield memory("`c50`", "c50")
