"""Other machines for jobs that are independent, such as the fits of a comparison. The api supplies them."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Protocol


class Pool(Protocol):
    @property
    def threads(self) -> int:
        """How many jobs run at once."""

    def start[S, T, R](
        self, job: Callable[[S, T], R], shared: S, items: Iterable[T]
    ) -> list[Callable[[], R]]:
        """Start ``job(shared, item)`` for each item. Calling one of the results waits for that job.

        ``shared`` travels to each worker once, for as long as it is given in a row. A job has one thread,
        its notices are not heard, and it is cancelled when its result is let go of.
        """


_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)


def current_pool() -> Pool | None:
    return _pool.get()


def pooled(pool: Pool | None) -> AbstractContextManager[object]:
    return _pool.set(pool)
