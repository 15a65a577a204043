"""Aids to the tree kernels. They bear on speed alone, so a stale cache of a caller does no harm."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from glassmine.base.arrays import Array
from glassmine.base.kernels import F

# Casts. An unsigned index spares Numba its test for a negative one, and a cast literal does not make it
# compile a step once more for that very value.
int64: Any = np.int64
uint64: Any = np.uint64


def inlined(function: F) -> F:
    """A function that only kernels of its own file call, and that allocates nothing.

    Numba counts references to each array that a kernel passes on, which costs more than a short step does.
    Without its runtime it does not. The step is cached as a part of its caller.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **options)(function)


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
