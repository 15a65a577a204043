"""From a table and a task to findings."""

import math
from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np

from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError
from glassmine.data.dataset import Dataset
from glassmine.data.partitioned import many_valued, note_quantiles
from glassmine.data.parts import scrambled
from glassmine.learners.guha import redundancy
from glassmine.learners.guha.catch import Catch
from glassmine.learners.guha.corrections import false_discovery
from glassmine.learners.guha.found import Cedents, Found
from glassmine.learners.guha.four_fold import FourFoldMiner
from glassmine.learners.guha.questions import Board
from glassmine.learners.guha.retest import retest
from glassmine.learners.guha.search import Search
from glassmine.learners.guha.space import Space, make_space
from glassmine.learners.guha.task import ROLES, Task
from glassmine.learners.guha.variety import varied
from glassmine.learners.guha.wording import Account

HOLDOUT_RULES = 1000


def mine(
    data: Dataset,
    task: Task,
    *,
    positive: str | None = None,
    random_state: int = 0,
    announce: Callable[[int], None] = lambda size: None,
) -> Found:
    """``positive`` is the text of the succedent of most interest. ``announce`` hears the size of the space."""
    if not data.n_rows:
        raise GlassmineError(f"{data.name} has no rows to mine.")
    if task.keep == "all" or task.correction != "holdout":
        return _explore(data, task, positive, announce)
    halves = data.parts.beside(data.starts).map(lambda pair: _half(pair[1], len(pair[0]), random_state))
    first, second = data.filtered(halves), data.filtered(halves.map(np.logical_not))
    found = retest(_explore(first, task, positive, announce), second)
    found = found.without(found.values["log_p_corrected"] > math.log(task.alpha), "chance")
    return found.best(task.max_rules)


def _half(start: int, count: int, seed: int) -> Flags:
    """One of each two neighbouring rows, at random."""
    rows = np.arange(start, start + count, dtype=np.uint64)
    return (rows ^ scrambled(rows // 2, seed)) % 2 == 0


def _explore(data: Dataset, given: Task, positive: str | None, announce: Callable[[int], None]) -> Found:
    holdout = given.keep == "significant" and given.correction == "holdout"
    space = make_space(data, given)
    hide = space.procedure.task.hide or ()
    if holdout and "variants" not in hide:
        most = max(HOLDOUT_RULES, given.max_rules or 0)
        space.procedure.task = msgspec.structs.replace(space.procedure.task, max_rules=most)
    task, board = space.procedure.task, Board(data, space.procedure, space.vocabularies)
    _refuse_misfits(space, board)
    binned = dict.fromkeys(a.attribute for a in task.attributes() if a.cuts is None)
    note_quantiles([name for name in binned if many_valued(data[name])], "quantiles", "the rules")
    announce(sum(space.sizes))
    search = Search(space, board)
    found = _found(search, search.run())
    if task.keep == "significant" and task.correction == "fdr":
        corrected = false_discovery(found.values["log_p"], sum(space.sizes))
        found = replace(found, values={**found.values, "log_p_corrected": corrected})
        found = found.without(corrected > math.log(task.alpha), "chance")
    if "same_table" in hide:
        found = found.without(redundancy.same_table(found, space.procedure.walked), "same_table")
    if "implied" in hide and isinstance(space.procedure, FourFoldMiner):
        found = found.without(redundancy.implied(found, data, space.procedure.quantifiers), "implied")
    if "variants" in hide:
        return varied(found, board, positive, task.max_rules)
    return found.best(task.max_rules)


def _refuse_misfits(space: Space, board: Board) -> None:
    procedure, task = space.procedure, space.procedure.task
    four_fold = procedure if isinstance(procedure, FourFoldMiner) else None
    upward = four_fold is not None and not four_fold.negative
    hide = set(task.hide or ())
    if board.fuzzy:
        tests = [q.name for q in four_fold.quantifiers if q.statistical] if four_fold else []
        if not four_fold or task.missing != "deleting" or "implied" in hide:
            raise GlassmineError(
                "Fuzzy literals need the 4ft procedure and missing = 'deleting', and have no prime rules."
            )
        if tests or task.keep != "all" or task.rank_by == "p" or "unproductive" in hide:
            raise GlassmineError(
                "Statistical tests need whole rows, which fuzzy literals do not give. Set keep = 'all' and use "
                "quantifiers such as founded_implication or above_average."
            )
    if ("variants" in hide and not upward) or ("implied" in hide and not four_fold):
        raise GlassmineError(
            "Only 4ft rules can be hidden as 'implied', and only positive ones as 'variants'."
        )
    counting = task.counts_testable
    if counting and (not upward or board.data.weights is not None):
        raise GlassmineError(
            f"The correction '{task.correction}' is for unweighted 4ft rules without below_average. Use 'layered'."
        )


def _found(search: Search, catch: Catch) -> Found:
    """The rules in order: best first, and of equals the shorter."""
    space, data = search.space, search.board.data
    procedure, task = space.procedure, space.procedure.task
    order = np.lexsort(((catch.cedents >= 0).sum(axis=1, dtype=np.int8), -catch.values["score_"]))
    cedents = {
        procedure.walked: Cedents(space.vocabularies[procedure.walked], catch.cedents, order.astype(np.int32))
    }
    for role, members in space.asked.items():
        index = search.asked[role].astype(np.int32)[catch.questions[order]]
        cedents[role] = Cedents(space.vocabularies[role], members, index)
    remarks = []
    if data.weights is not None:
        how = (
            "they add no evidence" if task.weighting == "sampling" else "each counts as so many observations"
        )
        remarks.append(f"Counts are sums of weights; in the tests {how}.")
    if task.missing != "deleting":
        remarks.append(f"Counts are those of the {task.missing} reading of missing values.")
    quantifiers = {name: given for name, given in task.quantifiers.items() if not callable(given)}
    used = {name for words in space.vocabularies.values() for name in words.columns}
    return Found(
        procedure=task.procedure,
        cedents={role: cedents[role] for role in ROLES if role in cedents},
        cell_names=procedure.cell_names,
        cells=catch.cells.take(order, axis=1),
        values={name: column[order] for name, column in catch.values.items() if not name.endswith("_")},
        account=Account(
            space=float(min(sum(space.sizes), 10**300)),
            counted=search.counted,
            longest=max(length for length, size in enumerate(space.sizes) if size),
            correction=task.correction if task.keep == "significant" else None,
            alpha=task.alpha,
            hidden=dict(+search.hidden),
            cut_short=search.cut_short,
            remarks=tuple(remarks),
        ),
        task=msgspec.to_builtins(
            msgspec.structs.replace(task, quantifiers=quantifiers), enc_hook=lambda value: value.tolist()
        ),
        axes={axis: space.vocabularies[axis] for axis in procedure.tabulated},
        fields=tuple(column.field for column in data.columns if column.name in used),
        name=data.name,
        n_rows=data.n_rows,
    )
