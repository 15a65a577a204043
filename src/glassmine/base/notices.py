"""Notices: what glassmine decided or found on the user's behalf.

They go to the ``glassmine`` logger, which prints on standard error unless the program says otherwise,
and results keep those that were made while they were computed.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

import msgspec

from glassmine.base.words import quoted

logger = logging.getLogger("glassmine")


class Notice(msgspec.Struct, frozen=True):
    """A note records a decision; a warning is a reason to doubt the result.

    Notices reach reports and model files, so they name columns, levels and counts, never a row's cells.
    """

    text: str
    level: Literal["note", "warning"] = "note"

    def __str__(self) -> str:
        return f"{self.level.capitalize()}: {self.text}"


def not_about(columns: Iterable[str], notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Without the notices that open on one of these columns, as they may name its levels."""
    private = tuple(map(quoted, columns))
    return tuple(notice for notice in notices if not notice.text.startswith(private))


_listeners: ContextVar[tuple[list[Notice], ...]] = ContextVar("listeners", default=())
_silent: ContextVar[bool] = ContextVar("silent", default=False)

type Wording = Callable[[int, Sequence[str]], str]  # from a count and examples
_tallies: ContextVar[list[tuple[Wording, int, Sequence[str]]] | None] = ContextVar("tallies", default=None)
EXAMPLES = 6  # kept of each part


def forget(columns: Iterable[str]) -> None:
    """Take the notices about columns that are not mined away from every result that is being made."""
    private = tuple(columns)
    for heard in _listeners.get():
        heard[:] = not_about(private, heard)


def note(text: str) -> None:
    announce(Notice(text))


def warn(text: str) -> None:
    announce(Notice(text, "warning"))


def tally(wording: Wording, count: int, examples: Sequence[str] = ()) -> None:
    """A note of how often something happened. Inside ``summed`` it waits for the total."""
    if (waiting := _tallies.get()) is None:
        note(wording(count, examples))
    else:
        waiting.append((wording, count, examples[:EXAMPLES]))


@contextmanager
def held_tallies() -> Iterator[list[tuple[Wording, int, Sequence[str]]]]:
    """Keep the block's tallies instead of announcing them."""
    waiting: list[tuple[Wording, int, Sequence[str]]] = []
    with _tallies.set(waiting):
        yield waiting


@contextmanager
def summed() -> Iterator[None]:
    """Make one note of the block's tallies that are worded alike, as for a table that is read in parts."""
    with held_tallies() as waiting:
        yield
    totals: dict[str, tuple[Wording, int, Sequence[str]]] = {}
    for wording, count, examples in waiting:
        _, before, known = totals.get(key := wording(0, ()), (wording, 0, ()))
        totals[key] = (wording, before + count, list(dict.fromkeys([*known, *examples])))
    for key in sorted(totals):
        tally(*totals[key])


def announce(notice: Notice) -> None:
    """Print a notice, unless it repeats one that is already being collected."""
    listeners = _listeners.get()
    if not _silent.get() and not any(notice in heard for heard in listeners):
        logger.warning("%s", notice)
    for heard in listeners:
        if notice not in heard:
            heard.append(notice)


@contextmanager
def collected() -> Iterator[list[Notice]]:
    """Keep the notices made inside the block, as well as printing them."""
    heard: list[Notice] = []
    with _listeners.set((*_listeners.get(), heard)):
        yield heard


@contextmanager
def silenced() -> Iterator[None]:
    """Hide the block's notices from the user and from outer collectors, as for a fit inside a fold."""
    with _listeners.set(()), _silent.set(True):
        yield
