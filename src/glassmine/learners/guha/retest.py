"""Counting rules again on other rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted
from glassmine.data.baskets import Baskets
from glassmine.data.dataset import Dataset
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.questions import MOST_QUESTIONS, Board, Questions
from glassmine.learners.guha.space import make_procedure
from glassmine.learners.guha.task import parse_task
from glassmine.search.itemsets import count_itemsets, item_strings
from glassmine.search.tables import Tables, log_fisher

_BATCH = 1 << 14


def retest(found: Found, data: Dataset) -> Found:
    """Every rule with its cells on ``data`` and, unless it is fuzzy, its p-value with Holm's correction."""
    vocabularies = {role: cedents.vocabulary for role, cedents in found.cedents.items()} | dict(found.axes)
    procedure = make_procedure(parse_task(found.task), vocabularies)
    board, walked = Board(data, procedure, vocabularies), found.cedents[procedure.walked]
    shown, plain, unit = np.zeros(found.cells.shape), np.zeros(found.cells.shape), np.ones(len(found))
    for rules, asked, questions in _posed(found, board):
        for start in range(0, len(rules), _BATCH):
            checkpoint()
            some = rules[start : start + _BATCH]
            tally = questions.tally(
                walked.members[walked.index[some]], np.arange(len(some)), asked[start : start + _BATCH]
            )
            plain[:, some], unit[some] = (cells := procedure.cells(tally)), tally.unit
            shown[:, some] = procedure.holds(tally, cells)[1]
    values = procedure.measures(shown, unit) | ({} if board.fuzzy else _tested(procedure.log_p(plain, unit)))
    whole = data.weights is None and not board.fuzzy
    return replace(
        found,
        cells=shown.astype(np.int32) if whole else shown,
        values=values,
        n_rows=data.n_rows,
        name=data.name,
    )


def _posed(found: Found, board: Board) -> Iterator[tuple[Ints, Ints, Questions]]:
    """The rules, a batch of questions on one set of columns at a time, each with the number of its question."""
    roles = {role: cedents for role, cedents in found.cedents.items() if role != board.procedure.walked}
    indexes = np.vstack(
        [np.zeros(len(found), dtype=np.int32), *(cedents.index for cedents in roles.values())]
    )
    _, examples, question = np.unique(indexes, axis=1, return_index=True, return_inverse=True)
    topics: dict[frozenset[str], list[int]] = defaultdict(list)
    for number, i in enumerate(examples):
        columns = {x.column for cedents in roles.values() for clause in cedents.clauses(i) for x in clause}
        topics[frozenset(columns.union(axis.columns[0] for axis in found.axes.values()))].append(number)
    asking = np.split(np.argsort(question.ravel(), kind="stable"), np.bincount(question.ravel()).cumsum())
    for tested, numbers in topics.items():
        for start in range(0, len(numbers), MOST_QUESTIONS):
            batch = np.array(numbers[start : start + MOST_QUESTIONS])
            rules = np.sort(np.concatenate([asking[number] for number in batch]))
            asked = {role: cedents.members[cedents.index[examples[batch]]] for role, cedents in roles.items()}
            yield rules, np.searchsorted(batch, question.ravel()[rules]), board.pose(asked, tested)


def _tested(log_p: Floats) -> dict[str, Floats]:
    from glassmine.base.tails import holm

    return {"log_p": log_p, "log_p_corrected": holm(log_p)}


def retest_baskets(found: Found, baskets: Baskets) -> Found:
    """The same for itemsets and association rules. An item that these baskets lack is in none of them."""
    strings, n = basket_strings(found, baskets), baskets.n_baskets
    sides = [cedents.members[cedents.index] for cedents in found.cedents.values()]
    a = count_itemsets(strings, np.hstack(sides))
    if found.procedure == "itemsets":
        cells, values = a[None], {"support": a / n}
    else:
        r, m = (count_itemsets(strings, side) for side in sides)
        cells = np.array([a, r - a, m - a, n - r - m + a])
        values = _tested(log_fisher(Tables.of(*cells)))
    return replace(found, cells=cells.astype(np.int32), values=values, n_rows=n, name=baskets.name)


def basket_strings(found: Found, baskets: Baskets) -> Array:
    """The bit strings, on these baskets, of the items that the findings speak of."""
    position = {item: i for i, item in enumerate(baskets.items)}
    items = next(iter(found.cedents.values())).vocabulary.literals
    return item_strings(baskets, np.array([position.get(str(item), -1) for item in items], dtype=np.int64))


def with_verdict(found: Found) -> Found:
    """Say in the account how retested rules fared."""
    remark = f"Counted again on {found.name}."
    if "log_p_corrected" in found.values:
        confirmed = found.values["log_p_corrected"] <= np.log(found.account.alpha)
        found = replace(found, values={**found.values, "confirmed": confirmed})
        remark = (
            f"Tested again on {found.name}: {np.count_nonzero(confirmed):,} of {counted(len(found), 'rule')} "
            f"confirmed at {100 * found.account.alpha:g}% with Holm's correction."
        )
    return replace(found, account=msgspec.structs.replace(found.account, retest=remark))
