"""GUHA from Python."""

import difflib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from msgspec import structs

from glassmine.api.calls import for_many_fits, opened, refuse_leftovers, running
from glassmine.api.findings import Findings
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import PathLike
from glassmine.base.notices import collected, forget, logger, not_about, note, warn
from glassmine.base.words import counted, quoted
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading, Roles, option_names, pop_group
from glassmine.data.read import Source
from glassmine.data.roles import usable
from glassmine.learners.guha.defaults import PROCEDURES, leaves_columns_open, with_quantifiers
from glassmine.learners.guha.mining import mine
from glassmine.learners.guha.nuggets import of_interest
from glassmine.learners.guha.task import Cedent, Task, parse, parse_task, task_entries
from glassmine.learners.guha.wording import size
from glassmine.search.completions import Missing
from glassmine.search.quantifiers import BUILDERS


def guha(
    data: Source,
    task: Mapping[str, Any] | PathLike | None = None,
    *,
    target: str | Mapping[str, Any] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    cluster: Any = None,
    sample: int | None = None,
    **settings: Any,
) -> Findings:
    """Find every rule that a task allows and the data bears out. With only a ``target``, find its nuggets.

    ``task`` is a dict or a TOML file. ``settings`` are any of its keys or quantifiers, ``max_length`` for the
    antecedent, ``confidence`` for founded implication, and the shared ones: ``weights``, ``exclude``,
    ``positive``, ``min_leaf`` and those of ``gm.read``.

    >>> import glassmine as gm
    >>> gm.guha(gm.datasets.iris(), target="class").sentence(0)
    'When petal_width > 1.7, class = virginica in 45 of 46 rows (98%), against 33% overall.'
    """
    settings["target"] = target
    stated, min_leaf = _task(task_entries(task), settings), settings.pop("min_leaf", None)
    reading, roles = pop_group(Reading, settings), pop_group(Roles, settings)
    refuse_leftovers(
        settings,
        [
            *(name for name in option_names(Roles) if name != "costs"),
            *Task.__struct_fields__,
            *BUILDERS,
            "confidence",
            "max_length",
            "min_leaf",
            "n_jobs",
            "cluster",
            "sample",
        ],
    )
    if roles.costs:
        raise GlassmineError("Rules make no decisions, so GUHA takes no `costs`.")
    with running(n_jobs, cluster), collected() as notices:
        table = for_many_fits(opened(data, reading, roles, sample, random_state))
        mined = _mined(table, stated, roles)
        weights = None if roles.weights is None else table[roles.weights].field
        positive = of_interest(mined, stated.target.attribute, roles.positive) if stated.target else None
        if roles.positive is not None and positive is None:
            raise GlassmineError(
                "`positive` names a class of the `target`, so it needs a target with classes."
            )
        stated = with_quantifiers(mined, stated, cover=min_leaf) if min_leaf else stated
        found = mine(mined, stated, positive=positive, random_state=random_state, announce=_announce)
        if found.account.cut_short:
            warn(f"The search was cut short: {found.account.cut_short}.")
    return Findings(
        replace(found, notices=tuple(dict.fromkeys((*mined.notices, *notices))), weights=weights),
        table if table.in_memory else None,
    )


def _task(entries: dict[str, Any], settings: dict[str, Any]) -> Task:
    """The task with the settings that belong to it, which are moved out of ``settings``."""
    mode = settings.get("missing")
    mode = mode[0] if isinstance(mode, tuple | list) and len(mode) == 1 else mode
    if isinstance(mode, str) and mode in get_args(Missing):  # any other value marks missing cells
        entries["missing"], settings["missing"] = mode, None
    elif isinstance(mode, str) and difflib.get_close_matches(mode.lower(), get_args(Missing)):
        raise unknown("mode for missing values", mode, get_args(Missing))
    given = {name: settings.pop(name, None) for name in Task.__struct_fields__ if name != "missing"}
    quantifiers = {name: settings.pop(name, None) for name in BUILDERS}
    if (confidence := settings.pop("confidence", None)) is not None:
        quantifiers["founded_implication"] = confidence
    task = parse_task(entries | {name: value for name, value in given.items() if value is not None})
    earlier = parse_task({"quantifiers": entries.get("quantifiers")}).quantifiers
    merged = (
        earlier | task.quantifiers | {name: value for name, value in quantifiers.items() if value is not None}
    )
    task = structs.replace(task, quantifiers=merged)
    if (longest := settings.pop("max_length", None)) is not None:
        role = PROCEDURES[task.procedure].walked
        length = parse(Cedent, {"length": longest}, role).length
        task = structs.replace(
            task, **{role: structs.replace(getattr(task, role) or Cedent(), length=length)}
        )
    return task


def _mined(table: Dataset, task: Task, roles: Roles) -> Dataset:
    """The columns that the task names, and the usable others if it leaves a side open."""
    named = tuple(dict.fromkeys(table[attribute.attribute].name for attribute in task.attributes()))
    if not leaves_columns_open(task):
        kept = {*named, roles.weights, *roles.excluded}
        forget(others := [name for name in table.names if name not in kept])
        columns = tuple(table[name] for name in table.names if name in kept)
        table = replace(table, columns=columns, notices=not_about(others, table.notices))
    data = usable(table, roles, keep=named)
    if task.target is not None:
        target = data[task.target.attribute]
        if target.constant:
            raise GlassmineError(f"The target {quoted(target.name)} never varies, so nothing can be learnt.")
        if task.missing == "deleting" and (blank := target.n_missing):
            note(f"Set aside {counted(blank, 'row')} with no value of the target {quoted(target.name)}.")
    return data


def _announce(rules: int) -> None:
    logger.warning("Searching %s possible rules.", size(min(rules, 10**300)))
