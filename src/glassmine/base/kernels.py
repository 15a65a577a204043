"""The decorators and aids of compiled code.

A kernel may use only what its own file and this one define: Numba's cache does not notice a change
made elsewhere. Importing this module imports Numba, so forms and the data layer import kernels lazily.
"""

import zlib
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic, overload

from glassmine.base.arrays import Array
from glassmine.base.notices import logger

# Part of every cached name, so that a change to this file compiles its users again.
STAMP = f"{zlib.crc32(files(__package__).joinpath('kernels.py').read_bytes()):08x}"

# Casts. An unsigned index spares Numba its test for a negative one, and a cast literal does not make it
# compile a step once more for that very value.
int64: Any = np.int64
uint64: Any = np.uint64


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, cache on disk and release the GIL. Division by zero gives inf, as in NumPy."""
    function.__qualname__ += f"_{STAMP}"
    compiled = partial(numba.njit, _bare(function), nogil=True, error_model="numpy")
    try:
        return compiled(cache=True)
    except RuntimeError:  # no folder can be written, as in a container with no home
        return compiled()


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A function that only kernels of its own file call, and that allocates nothing.

    Numba counts references to each array that a kernel passes on, which costs more than a short step does.
    Without its runtime it does not. The step is cached as a part of its caller.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **options)(_bare(function))


def _bare[F: Callable[..., Any]](function: F) -> F:
    """Numba would evaluate the annotations, which may name types that are imported only for checking."""
    function.__annotations__ = {}
    return function


def prefetch(table: Array, row: int) -> None:
    """Ask the processor to start loading both ends of ``table[row]``. The interpreter does nothing."""


@overload(prefetch)  # type: ignore[untyped-decorator]
def _compiled_prefetch(table: Any, row: Any) -> Any:
    def both_ends(table: Any, row: Any) -> None:
        start = table.ctypes.data + uint64(row * table.strides[0])
        _prefetch_address(start)
        _prefetch_address(start + uint64(table.strides[0] - 1))

    return both_ends


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_address(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        # To be read, kept in every level of cache, and data rather than code.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), number(0), number(3), number(1)])

    return numba.void(address), emit


def ones(word: int) -> int:
    """The bits that are set in a uint64."""
    return int(word).bit_count()


@overload(ones)  # type: ignore[untyped-decorator]
def _compiled_ones(word: Any) -> Any:
    def population(word: Any) -> Any:
        return _population(word)

    return population


@intrinsic  # type: ignore[untyped-decorator]
def _population(typing_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


_XLGX = np.arange(2048) * np.log2(np.maximum(np.arange(2048), 1))


@inlined
def xlgx(x: float) -> float:
    """x log₂ x. Most counts are small whole numbers, which are looked up."""
    whole = int64(x)
    if whole == x and 0 <= whole < len(_XLGX):
        return _XLGX[whole]
    return x * np.log2(x) if x > 0 else 0.0


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains the wait. Numba sends this event only when its cache has no answer."""

    said = False

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if not self.said and dispatcher.py_func.__qualname__.endswith(STAMP):
            self.said = True
            logger.warning(
                "Compiling for this computer. %s",
                "This happens once; later runs start at once."
                if dispatcher.stats.cache_path
                else "To do it only once, set NUMBA_CACHE_DIR to a folder that can be written.",
            )

    def on_end(self, compilation: Any) -> None:
        """Nothing follows a compilation."""


event.register("numba:compile", _FirstCompilation())
