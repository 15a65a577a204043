"""Give columns their roles: target, weights, inputs, or left out."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from msgspec import structs

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import collected, forget, not_about, note, warn
from glassmine.base.words import counted, listing, quoted
from glassmine.data.column import Column, Identifier
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.options import Roles
from glassmine.data.schema import Cost, Field, level_text

Problem = Literal["classification", "regression"]

FEW_NUMBERS = 10  # a target with at most this many whole numbers holds classes
MOST_CLASSES = 1000
MOST_LEVELS = 1_000_000  # of a column that is mined
SMALL_CLASS = 5
NEARLY_DISTINCT = 0.9

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS = {"id", "key", "no", "nr", "number", "uuid", "guid"}


def usable(data: Dataset, roles: Roles, keep: tuple[str, ...] = ()) -> Dataset:
    """The rows and columns worth mining, with weights applied. Columns in ``keep`` are never left out."""
    excluded = roles.excluded
    dropped = {data[name].name for name in excluded}
    if roles.weights is not None:
        weights = data[roles.weights].name
        data = data.changed(lambda part: replace(part, weights=case_weights(part[weights])))
        dropped.add(roles.weights)
    if clash := dropped.intersection(keep):
        raise GlassmineError(f"{listing(sorted(clash))} cannot be both mined and excluded or the weights.")
    columns = [column.without_unused_levels() for column in data.columns if column.name not in dropped]
    identifiers = [c.name for c in columns if c.name not in {*keep, *data.chosen} and is_identifier(c)]
    if identifiers:
        note(f"Left out as identifiers: {listing(identifiers, most=20)}. To use one, name it in `types`.")
    for column in columns:
        if len(column.field.levels) > MOST_LEVELS and column.name not in identifiers:
            raise GlassmineError(
                f"{quoted(column.name)} has {len(column.field.levels):,} levels, and the limit is "
                f"{MOST_LEVELS:,}. Leave it out with `exclude`."
            )
    forget([*excluded, *identifiers])
    data = replace(
        data,
        notices=not_about([*excluded, *identifiers], data.notices),
        columns=tuple(c for c in columns if c.name not in identifiers),
        identifiers=tuple(data[name] for name in identifiers),
        excluded=tuple(data[name] for name in excluded),
        source=None,
    )
    if data.weights is not None and (idle := data.parts.total(lambda part: (part.row_weights() <= 0).sum())):
        if idle == data.n_rows:
            raise GlassmineError("Every row has a zero or missing weight, so none is left.")
        note(f"Set aside {counted(idle, 'row')} with a zero or missing weight.")
        data = data.where(lambda part: part.row_weights() > 0)
    if constants := [c.name for c in data.columns if c.name not in keep and c.constant]:
        note(f"Left out as empty or constant: {listing(constants, most=20)}.")
    return replace(data, columns=tuple(c for c in data.columns if c.name not in constants))


def sampled(data: Dataset, size: int, seed: int) -> Dataset:
    """``data.sample``, with the identifiers marked: a row counter is none once rows are left out."""
    part = data.sample(size, seed)
    marked = (Identifier(c.field, c.cells) if is_identifier(data[c.name]) else c for c in part.columns)
    return replace(part, columns=tuple(marked))


def for_training(data: Dataset, target: str, roles: Roles, problem: Problem | None = None) -> TrainingSet:
    """What a learner needs to predict ``target``. ``problem`` is given when a method solves only one kind."""
    with collected() as notices:
        data = usable(data, roles, keep=(data[target].name,))
        if blank := data[target].n_missing:
            note(f"Set aside {counted(blank, 'row')} with no value of the target {quoted(target)}.")
            data = data.where(lambda part: ~part[target].missing)
        outcome = _target(data[target], problem, chosen=target in data.chosen)
        inputs = [column for column in data.columns if column.name != target]
        if not inputs:
            raise GlassmineError(f"No column is left from which to predict {quoted(target)}.")
        result = data.as_training((*inputs, outcome))
        if outcome.field.categorical:
            result = replace(
                result, positive=_positive(result, roles), costs=_costs(outcome.field, roles.costs)
            )
        elif roles.costs or roles.positive is not None:
            raise GlassmineError(f"`costs` and `positive` need classes, but {quoted(target)} is a number.")
    return replace(result, notices=(*data.notices, *notices))


def is_identifier(column: Column) -> bool:
    """A row counter, text that is nearly all distinct, or many distinct codes under a name like ``id``."""
    if isinstance(column, Identifier):
        return True
    n_rows, kind = column.n_rows, column.field.kind
    if n_rows < 10 or kind not in ("numeric", "nominal"):
        return False
    start = column.counts_from
    if start is not None and (
        start in (0, 1) or n_rows >= 200
    ):  # a short run from elsewhere is years or doses
        return True
    words = [word.lower() for word in _WORD.findall(column.name)]
    named = bool(words) and (words[-1] in _ID_WORDS or words[0] == "id")
    if kind == "numeric" and not (named and column.whole):
        return False
    distinct, filled = column.n_distinct, n_rows - column.n_missing
    repeated_id = named and words[-1] != "number" and distinct >= max(50, filled / 20)
    return bool(repeated_id or distinct >= max(10, NEARLY_DISTINCT * filled))


def find_level(field: Field, label: object, what: str = "level") -> str:
    """The level of ``field`` that a user's label stands for."""
    text = level_text(label)
    if text in field.levels:
        return text
    alike = [level for level in field.levels if level.casefold() == text.casefold()]
    if len(alike) == 1 and text.casefold() in ("true", "false"):
        return alike[0]
    raise unknown(what, label, field.levels)


def weights_field(name: str | None, earlier: Field | None) -> Field | None:
    """How to read a column of weights: as it was read ``earlier``, if it is that column."""
    if name is None:
        return None
    same = earlier is not None and earlier.name.casefold() == name.casefold()
    return structs.replace(earlier, name=name) if earlier and same else Field(name, "numeric")


def case_weights(column: Column) -> Floats:
    if column.field.kind != "numeric":
        raise GlassmineError(f"The weights in {quoted(column.name)} must be numbers.")
    if negative := np.count_nonzero(column.cells < 0):
        raise GlassmineError(
            f"Weights cannot be negative, but {quoted(column.name)} has {negative:,} that are."
        )
    return np.where(column.missing, 0.0, column.cells)


def _target(column: Column, problem: Problem | None, chosen: bool) -> Column:
    name = quoted(column.name)
    if column.n_rows == 0:
        raise GlassmineError(f"No row has a value of the target {name}, so nothing can be learnt.")
    if column.field.kind in ("date", "datetime"):
        raise GlassmineError(f"The target {name} holds dates. Predict a class or a number of days instead.")
    if column.field.kind == "numeric" and not chosen and problem != "regression":
        column = _classes_or_number(column, MOST_CLASSES if problem else FEW_NUMBERS)
    if column.constant:
        what = f"class, {listing(column.field.levels)}" if column.field.categorical else "value"
        raise GlassmineError(f"The target {name} has only one {what}, so nothing can be learnt.")
    levels = column.field.levels
    if len(levels) > MOST_CLASSES or (levels and not chosen and is_identifier(column)):
        raise GlassmineError(
            f"The target {name} has {len(levels):,} classes in {column.n_rows:,} rows: too many to learn "
            f"(the limit is {MOST_CLASSES:,}, with several rows each). Is it the column you meant?"
        )
    if levels and (small := np.flatnonzero(column.tally()[1] < SMALL_CLASS)).size:
        warn(
            f"Too few rows (under {SMALL_CLASS}) to learn or test: class {listing(levels[i] for i in small)}."
        )
    return column


def _classes_or_number(column: Column, most: int) -> Column:
    name = quoted(column.name)
    few = column.whole and column.n_distinct <= min(most, max(2, column.n_rows / 2))
    if few and np.abs(column.tally()[0]).max() < 2**53:
        note(
            f"The target {name} holds {counted(column.n_distinct, 'whole number')}, taken as classes. "
            "For regression, give it the type 'numeric' in `types`."
        )
        return column.as_classes()
    note(f"The target {name} is taken as a number. For classes, give it the type 'nominal' in `types`.")
    return column


def _positive(data: TrainingSet, roles: Roles) -> str:
    if roles.positive is not None:
        return find_level(data.target.field, roles.positive, "class")
    # The rarer class; of equally rare ones the last, so that "yes" and 1 beat "no" and 0.
    return data.target.field.levels[::-1][int(np.argmin(data.class_weights()[::-1]))]


def _costs(target: Field, given: Mapping[Any, float]) -> tuple[Cost, ...]:
    if not isinstance(given, Mapping):
        raise GlassmineError("`costs` maps (actual, predicted) to a number, as in {('bad', 'good'): 5}.")
    costs: list[Cost] = []
    for pair, cost in given.items():
        actual, predicted = (find_level(target, label, "class") for label in _two_labels(target, pair))
        if not isinstance(cost, Real) or not 0 <= cost < math.inf or (actual == predicted and cost != 0):
            raise GlassmineError(
                f"The cost of {pair} is {cost!r}. A mistake costs a number from 0 up, and a right answer 0."
            )
        costs.append(Cost(actual, predicted, float(cost)))
    if costs:
        note(" ".join([*map(str, costs), "Any other mistake costs 1."]))
    return tuple(costs)


def _two_labels(target: Field, pair: object) -> tuple[object, object]:
    """A cost's key: a pair, or the text ``actual:predicted``, whose classes may hold colons themselves."""
    if isinstance(pair, tuple) and len(pair) == 2:
        return pair
    text = str(pair)
    readings = [(text[:i], text[i + 1 :]) for i, sign in enumerate(text) if sign == ":"]
    if not readings:
        raise GlassmineError(f"A cost names the actual class and the predicted one, which {pair!r} does not.")
    return max(readings, key=lambda labels: sum(label in target.levels for label in labels))
