"""Matrix products on the calling thread alone.

Threads of BLAS's own would compete with ours, and would make rounding depend on the number of cores.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _libraries(with_scipy: bool) -> Any:
    """The search takes milliseconds, so it is repeated only when SciPy brings its own copy of BLAS."""
    return ThreadpoolController().select(user_api="blas")


class _Limit:
    """BLAS has one setting for the whole process: the first block sets it and the last restores it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.blocks = 0
        self.limited: Any = None
        self.undo = ExitStack()

    def enter(self) -> None:
        with self.lock:
            libraries = _libraries("scipy.linalg.blas" in sys.modules)
            if libraries is not self.limited:
                self.undo.enter_context(libraries.limit(limits=1))
                self.limited = libraries
            self.blocks += 1

    def leave(self) -> None:
        with self.lock:
            self.blocks -= 1
            if not self.blocks:
                self.undo.close()
                self.limited = None


_limit = _Limit()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread inside the block. Code that calls SciPy's imports ``scipy.linalg`` first."""
    _limit.enter()
    try:
        yield
    finally:
        _limit.leave()
