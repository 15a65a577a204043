"""Which rows train and which test. Every method gets the same splits."""

import dataclasses
import heapq
import itertools
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Flags, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note
from glassmine.base.words import counted, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet, chosen_rows
from glassmine.data.folds import dealt, stratified_folds
from glassmine.data.partitioned import NeedsRows, PartitionedTraining, is_counter
from glassmine.data.parts import scrambled

Scheme = Literal["folds", "test set", "time"]

FEWEST_ROWS = 6
# (Most rows, folds, repeats): small tables need repeats to steady their scores, large ones few folds.
BY_SIZE = ((1_000, 10, 3), (3_000, 10, 2), (10_000, 10, 1), (100_000, 5, 1))
HOLDOUT, HELD_ROWS = 0.25, 100_000  # of a larger table: this share, up to about these rows
MOST_GATHERED = 1_000_000  # test rows of a table in partitions
TYPICAL_WIDTH = 30  # a wider table counts as a longer one


class Validation(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The user's wishes; what is None is chosen to suit the table."""

    folds: Annotated[int, Meta(ge=2)] | None = None
    repeats: Annotated[int, Meta(ge=1, le=1000)] | None = None
    holdout: Annotated[float, Meta(gt=0, lt=1)] | None = None
    groups: str | None = None
    order: str | None = None
    metric: str | None = None
    test: str | None = None
    margin: Annotated[float, Meta(gt=0)] | None = None


class Split(NamedTuple):
    train: Ints
    test: Ints
    repeat: int = 0


@dataclass(frozen=True, eq=False)
class Plan:
    """The test rows of a split are rows of ``tested``, whose independent units are numbered by ``units``.

    A table in partitions has one split, whose training rows are not listed: they are ``trained``.
    """

    scheme: Scheme
    description: str
    splits: tuple[Split, ...]
    tested: Dataset
    units: Ints
    grouped: bool = False
    trained: TrainingSet | None = None

    @property
    def test_to_train(self) -> float:
        return sum(len(s.test) for s in self.splits) / sum(len(s.train) for s in self.splits)


def settled(data: TrainingSet, wishes: Validation, test: Dataset | None = None) -> Validation:
    """The wishes with the scheme filled in to suit the table's size."""
    if data.n_rows < FEWEST_ROWS:
        raise GlassmineError(f"Testing a model needs at least {FEWEST_ROWS} rows, not {data.n_rows}.")
    _refuse_mixtures(wishes, test)
    if not data.in_memory:
        for name in ("folds", "repeats", "order"):
            if getattr(wishes, name):
                raise NeedsRows.of(f"Validation with `{name}`")
    if test is not None or wishes.order or wishes.holdout or wishes.folds:
        return wishes
    if (data.n_rows > BY_SIZE[-1][0] or not data.in_memory) and wishes.repeats is None:
        return replace(wishes, holdout=min(HOLDOUT, float(f"{HELD_ROWS / data.n_rows:.2g}")))
    size = data.n_rows * max(1, len(data.inputs) / TYPICAL_WIDTH)
    _, folds, repeats = next((scheme for scheme in BY_SIZE if size <= scheme[0]), BY_SIZE[-1])
    units = (
        data.n_rows if wishes.groups is None else 2 * int(units_of(_column(data, wishes.groups)).max() + 1)
    )
    return replace(
        wishes, folds=max(2, min(folds, units // 2, data.n_rows // 2)), repeats=wishes.repeats or repeats
    )


def make_plan(data: TrainingSet, wishes: Validation, random_state: int, test: Dataset | None = None) -> Plan:
    wishes = settled(data, wishes, test)
    if test is not None:
        return _separate(data, test, wishes)
    if wishes.order is not None:
        return _in_time(data, _column(data, wishes.order), wishes)
    if isinstance(data, PartitionedTraining):
        return _over_partitions(data, wishes, random_state)
    column, units = grouping(data, wishes.groups)
    count, repeats = int(units.max()) + 1, wishes.repeats or 1
    folds = wishes.folds or _fine_folds(wishes, count)
    if not 2 <= folds <= count:
        raise GlassmineError(
            f"{max(folds, 2)} folds need as many rows or groups, but there are only {count}."
        )
    rng = np.random.default_rng(random_state)
    deals = [
        stratified_folds(data, folds, rng) if column is None else _grouped_folds(data, units, folds, rng)
        for _ in range(repeats)
    ]
    if wishes.holdout is not None:
        held = [_held_out(fold, folds, wishes.holdout) for fold in deals]
        splits = [Split(np.flatnonzero(~test), np.flatnonzero(test), i) for i, test in enumerate(held)]
        text = f"a stratified holdout of {counted(len(splits[0].test), 'row')}"
    else:
        splits = [
            Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k), repeat)
            for repeat, fold in enumerate(deals)
            for k in range(folds)
        ]
        text = f"{folds}-fold stratified cross-validation"
    text += f", repeated {repeats} times" * (repeats > 1)
    text += "" if column is None else f", keeping rows with the same {quoted(column.name)} together"
    return Plan(
        "folds" if len(splits) > 1 else "test set", text, tuple(splits), data, units, column is not None
    )


def grouping(data: TrainingSet, groups: str | None) -> tuple[Column | None, Ints]:
    """The column that ties rows together, if there is one, and each row's group."""
    column = _repeated_identifier(data) if groups is None else _column(data, groups)
    return column, np.arange(data.n_rows) if column is None else units_of(column)


def _refuse_mixtures(wishes: Validation, test: Dataset | None) -> None:
    given = {name for name in ("folds", "repeats", "holdout", "groups", "order") if getattr(wishes, name)}
    given |= {"test_data"} if test is not None else set()
    clashes = [("folds", "holdout"), ("order", "repeats"), ("order", "groups")]
    for one, other in clashes + [("test_data", name) for name in ("folds", "repeats", "holdout", "order")]:
        if {one, other} <= given:
            raise GlassmineError(
                f"`{one}` and `{other}` ask for different validation schemes. Give one of them."
            )


def _column(data: Dataset, name: str) -> Column:
    columns = {column.name: column for column in (*data.columns, *data.identifiers, *data.excluded)}
    if name not in columns:
        raise unknown("column with several values called", name, columns)
    return columns[name]


def units_of(column: Column) -> Ints:
    """A number from 0 for each value of a column; a row with no value is a unit of its own."""
    codes = column.ranking.codes.astype(np.int64)
    return np.unique(np.where(codes < 0, -1 - np.arange(len(codes)), codes), return_inverse=True)[1]


def _repeated_identifier(data: TrainingSet) -> Column | None:
    """The identifier with the most repeats. Its rows are not independent, so they must not test each other."""
    repeats = {column: data.n_rows - int(units_of(column).max()) - 1 for column in data.identifiers}
    column = max(repeats, key=repeats.__getitem__, default=None)
    if column is None or not repeats[column]:
        return None
    note(
        f"The identifier {quoted(column.name)} repeats in {counted(repeats[column], 'row')}. "
        "Rows that share one are tested together, never against each other."
    )
    return column


def _grouped_folds(data: TrainingSet, units: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Largest group first, each into the fold that has least of the class of its first row."""
    sizes = np.bincount(units)
    first_rows = np.unique(units, return_index=True)[1]
    strata = np.zeros_like(sizes) if data.schema.regression else data.target.cells[first_rows]
    shuffled = rng.permutation(len(sizes))
    ordered = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    fold_of, totals = np.empty_like(sizes), [0] * folds
    for stratum in np.unique(strata):
        loads = sorted((0, total, fold) for fold, total in enumerate(totals))
        members = ordered[strata[ordered] == stratum]
        for unit, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            load, total, fold = loads[0]
            fold_of[unit], totals[fold] = fold, total + size
            heapq.heapreplace(loads, (load + size, total + size, fold))
    return fold_of[units]


def _fine_folds(wishes: Validation, units: int) -> int:
    """The folds from which a holdout is made up."""
    return min(max(100, round(10 / (wishes.holdout or 1))), units)


def _held_out(fold: Ints, count: int, share: float) -> Flags:
    """Hold out evenly spaced folds of a fine deal, so that a small class is still shared out."""
    taken = min(max(1, round(share * count)), count - 1)
    return (fold + 1) * taken // count > fold * taken // count


def _over_partitions(data: PartitionedTraining, wishes: Validation, random_state: int) -> Plan:
    """A holdout whose test rows are brought here. Groups are held out by a hash of their value."""
    share, folds = wishes.holdout or HOLDOUT, _fine_folds(wishes, data.n_rows)
    name = wishes.groups or repeated_in_partitions(data)
    if name is None:
        deal = dealt(data, folds, np.random.default_rng(random_state))
    else:
        _column(data, name)
        deal = data.parts.beside(data.starts).map(lambda pair: _by_value(*pair, name, folds, random_state))
    held = deal.map(lambda fold: _held_out(fold, folds, share)).kept()
    count = int(held.total(np.count_nonzero))
    if not 0 < count < min(data.n_rows, MOST_GATHERED + 1):
        raise GlassmineError(
            f"A `holdout` of {share:g} tests on {count:,} of {counted(data.n_rows, 'row')}. Over partitions it "
            f"must test on 1 to {MOST_GATHERED:,}, and leave some to learn from. Change `holdout` or `groups`."
        )
    tested = data.gathered_from(data.parts.beside(held).map(chosen_rows))
    tested = dataclasses.replace(tested, columns=(*tested.inputs, tested.target.as_field(data.target.field)))
    split, text = Split(np.arange(0), np.arange(count)), f"a stratified holdout of {counted(count, 'row')}"
    if name is not None:
        text = f"a holdout of {counted(count, 'row')}, keeping rows with the same {quoted(name)} together"
    units = split.test if name is None else units_of(_column(tested, name))
    return Plan(
        "test set", text, (split,), tested, units, name is not None, data.among(held.map(np.logical_not))
    )


def repeated_in_partitions(data: TrainingSet) -> str | None:
    """Distinct values are only estimated there, so an identifier that counts no rows is taken to repeat."""
    column = min((c for c in data.identifiers if not is_counter(c)), key=lambda c: c.n_distinct, default=None)
    return None if column is None else column.name


def _by_value(part: TrainingSet, start: int, name: str, folds: int, seed: int) -> Ints:
    column = _column(part, name)
    keys = np.where(column.missing, -0.5 - start - np.arange(part.n_rows), column.cells + 0.0)
    return (scrambled(keys.view(np.uint64), seed) % np.uint64(folds)).astype(np.int64)


def _separate(data: TrainingSet, test: Dataset, wishes: Validation) -> Plan:
    split = Split(np.arange(data.n_rows * data.in_memory), np.arange(test.n_rows))
    units = split.test if wishes.groups is None else units_of(_column(test, wishes.groups))
    text = f"a separate test table of {counted(test.n_rows, 'row')}"
    return Plan(
        "test set", text, (split,), test, units, wishes.groups is not None, None if data.in_memory else data
    )


def _in_time(data: TrainingSet, column: Column, wishes: Validation) -> Plan:
    """An expanding window: each block of time is predicted from all that came before it."""
    if column.field.kind == "nominal" or column.missing.any():
        raise GlassmineError(
            f"`order` needs a date or a number in every row, which {quoted(column.name)} lacks."
        )
    order = np.argsort(column.cells, kind="stable")
    times, blocks = column.cells[order], wishes.folds or 5
    shares = np.array([1 - wishes.holdout]) if wishes.holdout else np.linspace(0.5, 1, blocks, endpoint=False)
    starts = np.unique(np.searchsorted(times, times[(shares * data.n_rows).astype(np.int64)]))
    edges = [*starts[starts > 0].tolist(), data.n_rows]  # equal times stay on one side
    if len(edges) < 2:
        raise GlassmineError(
            f"{quoted(column.name)} has too few distinct times to test later rows on earlier ones."
        )
    splits = tuple(
        Split(np.sort(order[:start]), order[start:end]) for start, end in itertools.pairwise(edges)
    )
    text = (
        f"the last {counted(data.n_rows - edges[0], 'row')} by {quoted(column.name)}, in "
        f"{counted(len(splits), 'block')}, each predicted from the rows before it"
    )
    return Plan("time", text, splits, data, np.arange(data.n_rows))
