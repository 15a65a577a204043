"""The settings that every call shares: how to read a source, and what its columns are for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar


@dataclass(frozen=True, kw_only=True)
class Reading:
    """``types`` maps a column to the name of a kind, or to its levels in order."""

    types: Mapping[str, str | Sequence[object]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Roles:
    """``costs`` maps (actual, predicted) to a cost; ``positive`` is the class of interest."""

    weights: str | None = None
    exclude: str | Sequence[str] = ()
    positive: object = None
    costs: Mapping[tuple[Any, Any] | str, float] = field(default_factory=dict)


Group = TypeVar("Group", Reading, Roles)


def option_names() -> list[str]:
    return [entry.name for group in (Reading, Roles) for entry in fields(group)]


def pop_group(group: type[Group], options: dict[str, Any]) -> Group:
    """Move one group's settings out of a call's keyword arguments. None stands for the default."""
    given = {entry.name: options.pop(entry.name, None) for entry in fields(group)}
    return group(**{name: value for name, value in given.items() if value is not None})
