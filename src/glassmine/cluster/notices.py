"""The notices of workers, brought to the user."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from glassmine.base.notices import Notice, Wording, announce, collected, held_tallies, silenced, summed, tally
from glassmine.data.parts import Parts


class Said(NamedTuple):
    """What a worker would have told the user."""

    notices: list[Notice]
    tallies: list[tuple[Wording, int, Sequence[str]]]


@contextmanager
def overheard() -> Iterator[Said]:
    with collected() as notices, held_tallies() as said:
        yield Said(notices, said)


def merged(*several: Said) -> Said:
    """Each notice once, and tallies that are worded alike as one."""
    with silenced(), overheard() as said, summed():
        for own in several:
            repeat(own)
    return said


def repeat(said: Said) -> None:
    for notice in said.notices:
        announce(notice)
    for entry in said.tallies:
        tally(*entry)


def heard[T, U](parts: Parts[T], change: Callable[[T], U]) -> Parts[U]:
    """``parts.map(change).kept()``, with the workers' notices repeated here."""

    def listening(part: T) -> tuple[U, Said]:
        with overheard() as said:
            return change(part), said

    both = parts.map(listening).kept()
    repeat(both.combine(lambda pair: pair[1], merged))
    return both.map(lambda pair: pair[0])
