"""A GUHA task as the user states it. ``docs/guha-tasks.md`` describes every key."""

import datetime as dt
from collections.abc import Mapping
from functools import cache
from os import PathLike
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import numpy as np
from msgspec import Meta

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted
from glassmine.data.tomlfile import read_toml

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
# A number alone is the most. `span` checks the range: msgspec 0.23 crashes on constraints in such a union.
type Length = int | tuple[int, int] | None
Coefficient = Literal["one", "subset", "interval", "cyclic_interval", "left_cut", "right_cut", "cut"]
Correction = Literal["layered", "bonferroni", "holdout", "tarone", "lamp", "fdr"]
Filter = Literal["unproductive", "no_better", "same_cover", "same_table", "implied", "variants"]

LIMIT = 15_000_000  # rules
MAX_SECONDS = 600.0


class Keys(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A table of a task: its fields are the keys that a user may write."""


class Attribute(Keys, frozen=True, kw_only=True):
    """A column, how it is divided into categories, and which sets of them make literals."""

    attribute: str
    coefficient: Coefficient | None = None
    length: Length = None
    value: str | bool | float | None = None
    sign: Literal["positive", "negative", "both"] = "positive"
    bins: Annotated[int, Meta(ge=2, le=1000)] | None = None
    cuts: tuple[float | str, ...] | None = None
    fuzzy: Annotated[int, Meta(ge=2, le=100)] | tuple[float, ...] | None = None
    shape: Literal["triangle", "cosine"] = "triangle"
    min_rows: Count = 0
    basic: bool = True
    equivalence: str | None = None


class Cedent(Keys, frozen=True, kw_only=True):
    """One side of a rule: its ``literals``, or a conjunction of ``parts`` that each have their own."""

    connective: Literal["and", "or"] = "and"
    length: Length = None
    literals: tuple[Attribute, ...] = ()
    parts: tuple[Cedent, ...] = ()


class Task(Keys, frozen=True, kw_only=True):
    procedure: Literal["4ft", "sd4ft", "cf", "uic", "kl"] = "4ft"
    target: Attribute | None = None
    versus: Attribute | None = None
    antecedent: Cedent | None = None
    succedent: Cedent | None = None
    condition: Cedent | None = None
    first_set: Cedent | None = None
    second_set: Cedent | None = None
    quantifiers: dict[str, Any] = {}
    missing: Literal["deleting", "secured", "optimistic"] = "deleting"
    t_norm: Literal["product", "minimum", "lukasiewicz"] = "product"
    weighting: Literal["sampling", "frequency"] = "sampling"
    keep: Literal["significant", "all"] = "significant"
    correction: Correction = "layered"
    alpha: Annotated[float, Meta(gt=0, lt=1)] = 0.05
    hide: tuple[Filter, ...] | None = None
    max_rules: Positive | None = None
    rank_by: str | None = None
    limit: Positive = LIMIT
    max_seconds: Annotated[float, Meta(gt=0)] = MAX_SECONDS

    @property
    def counts_testable(self) -> bool:
        """Whether the correction counts only the rules that could be significant."""
        return self.keep == "significant" and self.correction in ("tarone", "lamp")

    def attributes(self) -> list[Attribute]:
        """Every attribute that the task names."""
        cedents = [c for role in ROLES if (c := getattr(self, role)) is not None]
        named = [a for cedent in cedents for part in (cedent, *cedent.parts) for a in part.literals]
        return [*named, *filter(None, (self.target, self.versus))]


ROLES = ("antecedent", "succedent", "condition", "first_set", "second_set")


def task_entries(source: Mapping[str, Any] | str | PathLike[str] | None) -> dict[str, Any]:
    """The keys of a task, from a dict or a TOML file."""
    if isinstance(source, str | PathLike):
        return read_toml(source)
    if not isinstance(source, Mapping | None):
        raise GlassmineError(f"A task is a dict or the path of a TOML file, not {source!r}.")
    return dict(source or {})


def parse_task(entries: Mapping[str, Any]) -> Task:
    return parse(Task, entries, "task")


def parse[P: Keys](shape: type[P], given: Any, where: str) -> P:
    """Check what the user wrote. A misspelt key or choice is refused with the nearest valid one."""
    if shape is Attribute and isinstance(given, str):
        given = {"attribute": given}
    elif shape is Cedent and isinstance(given, str | list | tuple):
        given = {"literals": given}
    if not isinstance(given, Mapping):
        raise GlassmineError(f"The {where} must be a table of keys and values, not {given!r}.")
    types, values = _types(shape), {}
    for key, value in given.items():
        name = "value" if key == "category" and shape is Attribute else key
        if name not in types:
            raise unknown(f"{where} key", key, types)
        if value is not None:
            values[name] = _value(name, value, types[name])
    if shape is Attribute and "attribute" not in values:
        raise GlassmineError(f"Each {where} needs an `attribute`, the name of a column; {given!r} has none.")
    return shape(**values)


def _value(key: str, value: Any, annotation: Any) -> Any:
    if key == "quantifiers" and isinstance(value, Mapping):
        return dict(value)
    if get_origin(annotation) is tuple or key == "hide":
        value = list(value) if isinstance(value, list | tuple | set | np.ndarray) else [value]
    if key == "literals":
        return tuple(parse(Attribute, entry, "literal") for entry in value)
    if key == "parts":
        return tuple(parse(Cedent, entry, "partial cedent") for entry in value)
    if annotation == Cedent | None:
        return parse(Cedent, value, key)
    if key in ("target", "versus"):
        return parse(Attribute, value, key)
    value = _plain(value.lower() if key == "procedure" and isinstance(value, str) else value)
    if choices := _choices(annotation):
        for entry in value if key == "hide" else [value]:
            if isinstance(entry, str) and entry not in choices:
                raise unknown("filter" if key == "hide" else f"`{key}` called", entry, choices)
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        raise GlassmineError(f"The setting {quoted(key)} cannot be {value!r}: {error}.") from error


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(entry) for entry in value]
    if isinstance(value, dt.date):
        return value.isoformat()
    return value.item() if isinstance(value, np.generic) else value


def _choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in _choices(part))


@cache
def _types(shape: type[Keys]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(shape)}


def span(length: Length, default: tuple[int, int]) -> tuple[int, int]:
    """The least and the most of a ``length``."""
    least, most = default if length is None else length if isinstance(length, tuple) else (1, length)
    if length is not None and not 0 <= least <= most:
        raise GlassmineError(f"A length is [least, most], from 0 up, which {[least, most]} is not.")
    return least, most
