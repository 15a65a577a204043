"""The settings that every call shares: how to read a source, and what its columns are for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, get_args

from glassmine.base.errors import GlassmineError
from glassmine.base.words import joined, quoted
from glassmine.data.schema import level_text


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a source. None leaves the choice to what the source shows.

    ``types`` maps a column to the name of a kind, or to its levels in order. ``missing`` lists values that
    stand for no value. ``header`` and ``skip`` are line numbers from 1; ``header=0`` says that there is
    none, ``skip=-1`` is the last row and ``skip=0`` keeps every row. ``decimal``, ``dates`` and ``percent``
    settle cells that can be read in two ways.
    """

    types: Mapping[str, str | Sequence[object]] = field(default_factory=dict)
    missing: object = ()
    sheet: str | int | None = None
    table: str | None = None
    query: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    skip: int | Sequence[int] = ()
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    percent: Literal["points", "fractions"] | None = None
    baskets: Literal["lines", "pairs", "flags", "table"] | None = None

    def __post_init__(self) -> None:
        for name in ("decimal", "dates", "percent", "baskets"):
            if (value := getattr(self, name)) is not None:
                choices = get_args(get_args(Reading.__annotations__[name])[0])
                if value not in choices:
                    raise GlassmineError(
                        f"`{name}` is {joined([*map(quoted, choices)], 'or')}, not {value!r}."
                    )
        if not isinstance(self.types, Mapping):
            raise GlassmineError("`types` maps columns to their types, as in {'zip': 'nominal'}.")
        if not all(isinstance(line, Integral) for line in self.skipped):
            raise GlassmineError(f"`skip` takes line numbers, not {self.skip!r}.")
        if self.header is not None and not (isinstance(self.header, Integral) and self.header >= 0):
            raise GlassmineError(f"`header` is a line number, or 0 for none, not {self.header!r}.")

    @cached_property
    def skipped(self) -> tuple[int, ...]:
        return _several(self.skip)

    @cached_property
    def missing_texts(self) -> tuple[str, ...]:
        return tuple(map(level_text, _several(self.missing)))


def _several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


@dataclass(frozen=True, kw_only=True)
class Roles:
    """``costs`` maps (actual, predicted) to a cost; ``positive`` is the class of interest."""

    weights: str | None = None
    exclude: str | Sequence[str] = ()
    positive: object = None
    costs: Mapping[tuple[Any, Any] | str, float] = field(default_factory=dict)

    @property
    def excluded(self) -> list[str]:
        return list(map(str, _several(self.exclude)))


def option_names(*groups: type[Reading | Roles]) -> list[str]:
    return [entry.name for group in groups or (Reading, Roles) for entry in fields(group)]


def pop_group[Group: (Reading, Roles)](group: type[Group], options: dict[str, Any]) -> Group:
    """Move one group's settings out of a call's keyword arguments. None stands for the default."""
    given = {entry.name: options.pop(entry.name, None) for entry in fields(group)}
    return group(**{name: value for name, value in given.items() if value is not None})
