"""The one decorator for compiled code.

A kernel may use only kernels and constants from its own file: Numba's cache does not notice a change
made elsewhere. Importing this module imports Numba, so forms and the data layer import kernels lazily.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from glassmine.base.notices import logger

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, cache on disk and release the GIL. Division by zero gives inf, as in NumPy."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains the wait. Numba sends this event only when its cache has no answer."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("glassmine."):
            self.said = True
            logger.warning("Compiling for this computer. This happens once; later runs start at once.")

    def on_end(self, compilation: Any) -> None:
        """Nothing follows a compilation."""


event.register("numba:compile", _FirstCompilation())
