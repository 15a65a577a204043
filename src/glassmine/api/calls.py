"""From a call's arguments to data and pipelines, the same way for every entry point."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta

from glassmine.base.errors import unknown
from glassmine.base.notices import collected, note
from glassmine.base.pool import current_pool
from glassmine.base.threads import threads
from glassmine.base.words import counted
from glassmine.cluster.connection import connected
from glassmine.data import read as reader
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading, Roles, option_names, pop_group
from glassmine.data.partitioned import NeedsRows
from glassmine.data.parts import Parts
from glassmine.data.prepare.column_steps import Derive
from glassmine.data.prepare.given import checked_steps
from glassmine.data.prepare.population import Task, define_task
from glassmine.data.prepare.row_steps import Sample
from glassmine.data.prepare.step import Step
from glassmine.data.read import Source
from glassmine.data.roles import sampled
from glassmine.data.table import Table
from glassmine.learners.method import Method, Seed, converted

SMALL_ROWS, SMALL_CELLS = 100_000, 10_000_000  # a table within both fits any worker

SampleSize = Annotated[Annotated[int, Meta(ge=1)] | None, Meta(description="It is a number of rows.")]


def read(data: Source, *, n_jobs: int | None = None, **options: Any) -> Dataset:
    """Read a file or a table and decide what each column is.

    >>> import glassmine as gm
    >>> gm.read({"size": [1.5, 2.0], "fit": ["tight", "loose"]})["fit"].field.levels
    ('loose', 'tight')
    """
    with threads(n_jobs):
        return reader.read(data, reading_of(options, ["n_jobs"]))


def reading_of(options: dict[str, Any], also_known: Sequence[str] = ()) -> Reading:
    """The settings of ``read``, from a call that has no others left."""
    reading = pop_group(Reading, options)
    refuse_leftovers(options, also_known)
    return reading


@contextmanager
def running(n_jobs: int | None, cluster: object) -> Iterator[None]:
    """Apply the settings that say where a call's work is done."""
    with threads(n_jobs), connected(cluster):
        yield


def opened(
    data: Source,
    reading: Reading,
    roles: Roles,
    sample: object = None,
    seed: object = 0,
    steps: Sequence[Step] = (),
) -> Dataset:
    """The table to mine: in memory or, inside ``running`` on a cluster, perhaps in partitions.

    With ``sample``, it is that many of its rows, in memory.
    """
    size = converted("sample", sample, SampleSize)
    table: Dataset | None = None
    if current_pool() is not None:
        from glassmine.cluster.reading import partitioned, refuse_hashes

        if (table := partitioned(data, reading)) is not None:
            refuse_hashes(table, roles.excluded, {name for step in steps for name in step.reads(table.names)})
    if table is None:
        table = reader.read(data, reading)
    return table if size is None else in_sample(table, size, seed)


def tables_on_workers(
    data: Source, reading: Reading, wanted: Callable[[str], bool] | None = None
) -> Parts[Table] | None:
    """The cells for a model to score, in pieces on the workers. None if this machine is to read them."""
    if current_pool() is None:
        return None
    from glassmine.cluster.scoring import parted_tables

    if (tables := parted_tables(data, reading, wanted)) is None:
        note("This machine scores the table. For the cluster, give a folder of files or a Dask frame.")
    return tables


def for_many_fits(table: Dataset) -> Dataset:
    """A small table is not left in partitions, so that each worker can have all of it."""
    small = table.n_rows <= min(SMALL_ROWS, SMALL_CELLS / max(len(table.columns), 1))
    return table.sample(table.n_rows) if small else table


def in_sample(table: Dataset, size: int, seed: object) -> Dataset:
    with collected() as notices:
        if size < table.n_rows:
            note(
                f"Only a random sample of {size:,} of the {counted(table.n_rows, 'row')} is used (`sample`)."
            )
    part = sampled(table, size, converted("random_state", seed, Seed))
    return replace(part, notices=(*table.notices, *notices))


def task(
    data: Source,
    target: str,
    options: dict[str, Any],
    methods: Sequence[Method[Any]] = (),
    many_fits: bool = False,
) -> Task:
    """Read ``data`` for ``methods``. The shared settings, ``sample`` and ``prepare`` are moved out of ``options``."""
    steps = checked_steps(options.pop("prepare", None))
    reading, roles = pop_group(Reading, options), pop_group(Roles, options)
    problems = {problem for method in methods for problem in method.problems}
    if any(isinstance(step, Derive) and step.name == target for step in steps) and target in reading.types:
        types = dict(reading.types)  # a derived target is not there to be read, so its type sets the problem
        problems = {"regression" if types.pop(target) == "numeric" else "classification"}
        reading = replace(reading, types=types)
    problem = problems.pop() if len(problems) == 1 else None
    seed = options.get("random_state", 0)
    table = opened(data, reading, roles, options.pop("sample", None), seed, steps)
    table = for_many_fits(table) if many_fits else table
    if not table.in_memory:
        if steps and isinstance(steps[0], Sample) and (steps[0].rows or steps[0].share):
            size = steps[0].rows or max(1, round((steps[0].share or 1) * table.n_rows))
            table, steps = in_sample(table, size, seed), steps[1:]
        elif steps:
            raise NeedsRows.of("`prepare`")
    return define_task(table, target, roles, problem, steps)


def refuse_leftovers(options: dict[str, Any], known: Sequence[str]) -> None:
    """``known`` are the settings that the call does take, beside those of reading."""
    for name in options:
        raise unknown("setting", name, [*option_names(Reading), *known])
