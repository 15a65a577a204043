"""What a task means where it is silent. With only a target, it finds that target's nuggets."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.roles import FEW_NUMBERS
from glassmine.learners.guha import siblings
from glassmine.learners.guha.four_fold import FourFoldMiner
from glassmine.learners.guha.procedure import Procedure
from glassmine.learners.guha.scales import BINS
from glassmine.learners.guha.task import ROLES, Attribute, Cedent, Task, span
from glassmine.search.covers import counting_cost

PROCEDURES: dict[str, type[Procedure]] = {
    "4ft": FourFoldMiner,
    "sd4ft": siblings.SetDifferenceMiner,
    "cf": siblings.HistogramShapeMiner,
    "uic": siblings.UpliftMiner,
    "kl": siblings.ContingencyMiner,
}

LEAST_BASE = 5
BASE_SHARE = 0.01
_BUDGET = 1.5e9  # estimated nanoseconds for a search whose size the user left open; large tables get more
_BUDGET_PER_ROW, _LARGEST_BUDGET = 1e4, 1e10


class _Plan(NamedTuple):
    """Numbers get cuts among ``bins``, and intervals among ``inner`` bins."""

    longest: int
    bins: int
    inner: int


# The richest plan within the budget is taken.
_PLANS = (
    *(_Plan(3, *grid) for grid in ((BINS, BINS), (BINS, 5), (BINS, 0), (5, 5))),
    *(_Plan(2, *grid) for grid in ((BINS, BINS), (BINS, 0), (4, 0))),
    _Plan(1, 5, 5),
)


def completed(data: Dataset, task: Task) -> Task:
    """The task with every part that its procedure needs."""
    kind = PROCEDURES[task.procedure]
    takes = {kind.walked, *kind.asked, *kind.tabulated, "target"}
    for role in (*ROLES, "versus"):
        if getattr(task, role) is not None and role not in takes:
            raise GlassmineError(f"{kind.title} has no `{role}`. Remove it, or choose another `procedure`.")
    for role in {*kind.tabulated, "first_set"} & takes:
        if getattr(task, role) is None:
            raise GlassmineError(f"{kind.title} needs a `{role}`.")
    changes: dict[str, Any] = {}
    if "succedent" in takes:
        changes |= {"succedent": _succedent(data, task), "target": None}
    for role in ("condition", "first_set", "second_set"):
        if role != kind.walked and _open(cedent := getattr(task, role)):
            changes[role] = replace(cedent, literals=_automatic(data.columns, _Plan(1, 4, 0), data.n_rows))
    task = replace(task, **changes)
    walked = getattr(task, kind.walked) or Cedent()
    if _open(walked):
        task = replace(task, **{kind.walked: _walked(data, task, walked)})
    return _with_filters(with_quantifiers(data, task))


def leaves_columns_open(task: Task) -> bool:
    """Whether some side of a rule may use any column."""
    kind = PROCEDURES[task.procedure]
    needed = [kind.walked, *["succedent"] * ("succedent" in kind.asked and task.target is None)]
    given = {role: getattr(task, role) for role in ROLES if role != "succedent" or role in needed}
    return any(given[role] is None for role in needed) or any(map(_open, given.values()))


def _open(cedent: Cedent | None) -> bool:
    return cedent is not None and not cedent.literals and not cedent.parts


def with_quantifiers(data: Dataset, task: Task, **more: object) -> Task:
    """A task that keeps all true rules needs some. Those in ``more`` only add to them."""
    given = task.quantifiers
    if task.keep == "all" and not given:
        base = math.ceil(max(LEAST_BASE, BASE_SHARE * data.total_weight()))
        given = {"base": base} | ({"founded_implication": 0.9} if task.procedure == "4ft" else {})
    return replace(task, quantifiers=given | more)


def _with_filters(task: Task) -> Task:
    if task.hide is not None or task.keep == "all":
        return replace(task, hide=task.hide or ())
    plain = (
        task.procedure == "4ft"
        and task.quantifiers.keys() <= {"base", "support", "cover"}
        and not task.rank_by
    )
    return replace(task, hide=("unproductive", "variants") if plain else ("unproductive",))


def _succedent(data: Dataset, task: Task) -> Cedent:
    """Each class of the target, or the lowest and highest quarters of a number; with no target, of any column."""
    cedent, target = task.succedent or Cedent(), task.target
    if not _open(cedent):
        named = {a.attribute for part in (cedent, *cedent.parts) for a in part.literals}
        if target is not None and target.attribute not in named:
            raise GlassmineError(
                f"The target {quoted(target.attribute)} is not in the task's succedent. Give only one."
            )
        return cedent
    if target is not None and target != Attribute(attribute=target.attribute):
        unset = target.coefficient is None and target.value is None
        return replace(cedent, literals=(replace(target, coefficient="subset") if unset else target,))
    columns = data.columns if target is None else [data[target.attribute]]
    least = _fewest_rows(data.n_rows) if target is None else 0
    classes = Attribute(attribute="", coefficient="subset", min_rows=least)
    ends = Attribute(attribute="", coefficient="cut", length=1, bins=4)
    literals = (
        replace(
            classes if c.field.categorical or _distinct(data, c) <= FEW_NUMBERS else ends, attribute=c.name
        )
        for c in columns
    )
    return replace(cedent, literals=tuple(literals))


def _distinct(data: Dataset, column: Column) -> int:
    return len(data.tally(column.name)[0])


def _fewest_rows(n_rows: int) -> int:
    """Categories rarer than this make no literal of their own accord."""
    return max(LEAST_BASE, n_rows // 2000) if n_rows > 100 else 0


def _automatic(columns: Sequence[Column], plan: _Plan, n_rows: int) -> tuple[Attribute, ...]:
    literals = []
    for column in columns:
        named = Attribute(attribute=column.name)
        if column.field.kind == "nominal":
            literals.append(replace(named, min_rows=_fewest_rows(n_rows)))
        elif column.field.kind == "ordinal":
            literals.append(
                replace(named, coefficient="interval" if len(column.field.levels) <= plan.inner else "cut")
            )
        else:
            literals += [replace(named, coefficient="cut", bins=plan.bins)] * (plan.inner < plan.bins)
            literals += [replace(named, coefficient="interval", bins=plan.inner)] * (plan.inner > 0)
    return tuple(literals)


def _walked(data: Dataset, task: Task, cedent: Cedent) -> Cedent:
    """Every column that the task leaves free, as finely and as deeply as a second or two allows."""
    others = [getattr(task, role) for role in PROCEDURES[task.procedure].asked]
    sides = [{a.attribute for part in (c, *c.parts) for a in part.literals} for c in others if c is not None]
    sides += [{axis.attribute} for axis in (task.target, task.versus) if axis is not None]
    columns = [column for column in data.columns if {column.name} not in sides]
    if not columns:
        raise GlassmineError("No column is left to make rules from.")
    walks = math.prod(map(len, sides))
    strata = math.prod(sum(_outcomes(data, data[name]) for name in side) / len(side) for side in sides)
    cost = walks * (counting_cost(data.n_rows, int(strata), data.weights is not None) + 40 + 6 * strata)
    budget = min(max(_BUDGET, _BUDGET_PER_ROW * data.n_rows), _LARGEST_BUDGET) * min(walks, 5)
    sizes = data.each(lambda column: _categories(data, column), columns)
    shortest = int(task.procedure != "kl")
    plans = _PLANS if cedent.length is None else _PLANS[:4]
    for plan in plans:
        length = span(cedent.length, (shortest, plan.longest))
        counts = [_literals(column, k, plan) for column, k in zip(columns, sizes, strict=True)]
        if _conjunctions(counts, length[1]) * cost <= budget:
            break
    return replace(cedent, length=length, literals=_automatic(columns, plan, data.n_rows))


def _outcomes(data: Dataset, column: Column) -> int:
    distinct = _distinct(data, column)
    return distinct if column.field.categorical or distinct <= FEW_NUMBERS else 3


def _categories(data: Dataset, column: Column) -> int:
    if column.field.kind != "nominal":
        return _distinct(data, column)
    return int(np.count_nonzero(column.tally()[1] >= _fewest_rows(data.n_rows)))


def _literals(column: Column, categories: int, plan: _Plan) -> int:
    """About how many literals a plan gives a column."""
    if column.field.kind == "nominal":
        return categories
    bins = categories if column.field.categorical else min(categories, plan.bins)
    return 2 * (bins - 1) + math.comb(max(min(categories, plan.inner) - 1, 0), 2)


def _conjunctions(counts: Sequence[int], longest: int) -> float:
    sizes = np.zeros(min(longest, len(counts)) + 1)
    sizes[0] = 1
    for count in counts:
        sizes[1:] = np.minimum(sizes[1:] + count * sizes[:-1], 1e30)
    return float(sizes.sum())
