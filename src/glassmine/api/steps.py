"""Steps that prepare a table. Give a list of them as ``prepare`` to ``fit``, ``compare`` or ``mine``.

>>> import glassmine as gm
>>> steps = [gm.steps.Derive("petal_area", "petal_length * petal_width"), gm.steps.Select(top=1)]
>>> gm.steps.apply(gm.datasets.iris(), steps, target="class").width
2
"""

from typing import Any

import numpy as np
import polars as pl

from glassmine.api.calls import read, refuse_leftovers, task
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, silenced
from glassmine.base.words import counted
from glassmine.data.dataset import Dataset
from glassmine.data.options import Roles, option_names, pop_group
from glassmine.data.prepare.column_steps import Bin, Blank, Derive, Impute, Normalise, Outliers, Regroup
from glassmine.data.prepare.given import checked_steps
from glassmine.data.prepare.input_steps import Drop, Screen, Select
from glassmine.data.prepare.learning import run_plan
from glassmine.data.prepare.population import Plan
from glassmine.data.prepare.row_steps import Balance, Filter, Sample, stratified_sample
from glassmine.data.prepare.workbench import Workbench
from glassmine.data.read import Source
from glassmine.data.roles import usable
from glassmine.evaluation.validation import units_of

__all__ = [
    "Balance",
    "Bin",
    "Blank",
    "Derive",
    "Drop",
    "Filter",
    "Impute",
    "Normalise",
    "Outliers",
    "Regroup",
    "Sample",
    "Screen",
    "Select",
    "apply",
    "split",
]


def apply(
    data: Source, steps: object, target: str | None = None, *, random_state: int = 0, **options: Any
) -> pl.DataFrame:
    """The table after ``steps``, learnt on all its rows. Identifiers and excluded columns pass through.

    To test a model, give the steps to it as ``prepare`` instead: a table that was prepared whole has seen
    its test rows. Balancing by weights fills the column of ``weights``, or adds one named "weight".
    """
    if target is None:
        roles = pop_group(Roles, options)
        table, plan = read(data, **options), Plan(checked_steps(steps))
        if roles.weights is not None:
            raise GlassmineError("`weights` go with a target. Give one, or name the column in `exclude`.")
        bench = Workbench.of(table, None, random_state)
        with silenced():  # nothing is left out here
            bench.inputs = usable(table, roles).names
    else:
        options["prepare"] = steps
        defined = task(data, target, options)
        refuse_leftovers(options, option_names(Roles))
        table, roles, plan = defined.data, defined.roles, defined.steps
        bench = Workbench.of(defined.training, target, random_state)
    run_plan(plan, bench)
    for sentence in (*plan.record, *bench.record):
        note(sentence)
    names = [name for name in dict.fromkeys([*table.names, *bench.columns]) if name not in bench.dropped]
    frame = _frame(Dataset(columns=tuple(bench[name] for name in names), n_rows=bench.n_rows))
    if bench.weights is None or not bench.class_factors:
        return frame
    if roles.weights is None and "weight" in frame:
        raise GlassmineError(
            "Balancing adds a column 'weight', which the table has. Use Balance('sampling')."
        )
    return frame.with_columns(pl.Series(roles.weights or "weight", bench.weights))


def split(
    data: Source,
    test: float = 0.3,
    target: str | None = None,
    *,
    groups: str | None = None,
    random_state: int = 0,
    **reading: Any,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Part a table at random into training rows and a share ``test`` of test rows, each in table order.

    Both parts get their share of each class, or range, of ``target``. Rows with the same value of
    ``groups``, such as one patient's, stay together, and ``test`` is then a share of the groups.

    >>> import glassmine as gm
    >>> [len(part) for part in gm.steps.split(gm.datasets.iris(), test=0.2, target="class")]
    [120, 30]
    """
    table = read(data, **reading)
    units = np.arange(table.n_rows) if groups is None else units_of(table[groups])
    _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
    if not isinstance(test, float) or not 0 < test < 1 or not 0 < round(test * len(first)) < len(first):
        what = counted(len(first), "row" if groups is None else "group")
        raise GlassmineError(f"`test` is a share between 0 and 1 that leaves both parts some of the {what}.")
    strata = np.zeros(len(first)) if target is None else table[target].cells[first]
    drawn = stratified_sample(strata, round(test * len(first)), np.random.default_rng(random_state))
    frame = data if isinstance(data, pl.DataFrame) and not reading else _frame(table)
    is_test = np.isin(unit_of, drawn)
    return frame.filter(~is_test), frame.filter(is_test)


def _frame(data: Dataset) -> pl.DataFrame:
    """Ordered levels become an Enum, so that they are still ordered when the frame is read again."""
    ordered = {
        c.name: c.field for c in data.columns if c.field.kind == "ordinal" and c.field.label_type == "text"
    }
    return pl.DataFrame(
        [s.cast(pl.Enum(ordered[s.name].levels)) if s.name in ordered else s for s in data.to_frame()]
    )
