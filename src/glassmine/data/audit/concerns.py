"""The warnings that follow from counting: identifiers, duplicates, classes, spellings and blanks."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from glassmine.base.words import counted, joined, listing, quoted
from glassmine.data.audit.results import Concern, Summary
from glassmine.data.audit.summaries import MOST_LEVELS, Profile, nameable
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.kinds import differing_in_case
from glassmine.data.tallies import count_distinct

RARE_ROWS = 10  # with fewer, half of an equal share is already rare
RARE_SHARE = 0.1  # of the share that a class would have if all were equal


def of_identifiers(summaries: Sequence[Summary], n_rows: int) -> Iterator[Concern]:
    for column in summaries:
        if column.role != "identifier":
            continue
        name = quoted(column.name)
        yield Concern(
            "identifier",
            (column.name,),
            f"{name} looks like an identifier, so no model uses it. To use it, name it in `types`.",
        )
        if repeats := n_rows - column.missing - column.distinct:
            yield Concern(
                "repeated_identifier",
                (column.name,),
                f"{name} repeats: {counted(repeats, 'row')} of {n_rows:,} have the value of an earlier row. "
                "Rows about one subject are not independent, so a test that parts them can flatter a model.",
            )


def duplicate_rows(data: Dataset, profiles: Sequence[Profile]) -> int:
    """How many rows equal an earlier one in every column."""
    varied = sorted((profile.summary for profile in profiles), key=lambda column: -column.distinct)
    counted_well = (p.summary for p in profiles if p.exact or p.column.counts_from is not None)
    if data.n_rows == 0 or not varied or any(column.distinct == data.n_rows for column in counted_well):
        return 0
    if not data.in_memory:
        return data.n_rows - count_distinct(data.parts.map(lambda part: _hashes(part.columns).to_numpy()))
    # A few varied columns tell most rows apart; only the others are compared in full.
    keys = _hashes([data[column.name] for column in varied[:4]])
    if keys.n_unique() == data.n_rows:
        return 0
    rows = np.flatnonzero(keys.is_duplicated().to_numpy())
    return len(rows) - pl.DataFrame([column.cells[rows] for column in data.columns], orient="col").n_unique()


def _hashes(columns: Sequence[Column]) -> pl.Series:
    return pl.DataFrame([column.cells + 0 for column in columns], orient="col").hash_rows()


def _coincidence(profile: Profile, n_rows: int) -> float:
    """The chance that two rows agree in a column."""
    if not profile.exact:
        return 1 / profile.summary.distinct
    return float(np.sum((np.append(profile.counts, profile.summary.missing) / n_rows) ** 2))


def of_duplicates(count: int, profiles: Sequence[Profile], n_rows: int) -> Iterator[Concern]:
    """Silent when the columns have so few values that rows are bound to coincide."""
    if count == 0:
        return
    alike = math.prod(_coincidence(p, n_rows) for p in profiles)
    if count > 10 * alike * math.comb(n_rows, 2):
        coarse = all(profile.summary.distinct <= 2 * MOST_LEVELS for profile in profiles)
        yield Concern(
            "duplicate_rows",
            (),
            f"{counted(count, 'row repeats', 'rows repeat')} an earlier row in every column. "
            + "With so few values in each column, different cases may simply be alike. " * coarse
            + "A case that was entered twice counts twice, and can be among both training and test rows.",
        )


def of_classes(data: TrainingSet) -> Iterator[Concern]:
    if data.schema.regression:
        return
    counts, name = data.target.tally()[1], data.target.name
    shares = data.class_weights() / data.class_weights().sum()
    rare = np.flatnonzero(shares * len(counts) < np.where(counts < RARE_ROWS, 0.5, RARE_SHARE))
    if len(rare):
        named = rare[nameable(data.target, counts)[rare]][:8]
        parts = [
            f"{quoted(data.schema.classes[i])} ({counted(counts[i], 'row')}, {shares[i]:.1%})" for i in named
        ]
        parts += [f"{len(rare) - len(named):,} not named here"] * (len(named) < len(rare))
        yield Concern(
            "rare_class",
            (name,),
            f"{quoted(name)} has {counted(len(rare), 'rare class', 'rare classes')}: {joined(parts)}. A "
            "model can be accurate and never predict a rare class; give `costs`, or balance the classes.",
        )


def of_levels(profiles: Sequence[Profile]) -> Iterator[Concern]:
    for profile in profiles:
        if profile.column.field.categorical and profile.summary.role in ("input", "target"):
            yield from _letter_case(profile)
            yield from _numbers_as_text(profile)


def _letter_case(profile: Profile) -> Iterator[Concern]:
    name, levels = profile.column.name, profile.column.field.levels
    if clashes := differing_in_case([levels[i] for i in np.flatnonzero(profile.counts)]):
        # A rare spelling of a level that may be named tells nothing more about anyone.
        allowed = {levels[i] for i in np.flatnonzero(nameable(profile.column, profile.counts))}
        named = [listing(spellings) for spellings in clashes if allowed.intersection(spellings)]
        examples = f": {'; '.join(named[:5])}" if named else ""
        yield Concern(
            "letter_case",
            (name,),
            f"{quoted(name)} has {counted(len(clashes), 'set')} of levels that differ only in "
            f"case{examples}. They are kept apart; if they mean the same, regroup them.",
        )


def _numbers_as_text(profile: Profile) -> Iterator[Concern]:
    field = profile.column.field
    if field.kind != "nominal" or field.label_type != "text" or profile.summary.distinct <= 2 * MOST_LEVELS:
        return
    # Codes with leading zeros are text on purpose.
    numbers = pl.Series(field.levels).str.contains(r"^\s*-?(0|[1-9]\d*)([.,]\d+)?\s*$").to_numpy()
    share = profile.counts[numbers].sum() / profile.counts.sum()
    if share >= 0.8:
        yield Concern(
            "numbers_as_text",
            (field.name,),
            f"{quoted(field.name)} is taken as categories, though {share:.0%} of its cells are numbers. "
            "If it is a quantity, give it the type 'numeric' in `types`.",
        )


def of_blanks(summaries: Sequence[Summary], n_rows: int) -> Iterator[Concern]:
    holed = sorted(
        (c for c in summaries if c.missing and c.role in ("input", "target")), key=lambda c: -c.missing
    )
    if holed:
        parts = [f"{c.missing:,} in {quoted(c.name)} ({c.missing / n_rows:.1%})" for c in holed[:6]]
        parts += [f"the rest in {counted(len(holed) - 6, 'more column')}"] * (len(holed) > 6)
        total = counted(sum(c.missing for c in holed), "cell is", "cells are")
        yield Concern("missing", tuple(c.name for c in holed), f"{total} missing: {joined(parts)}.")
    if constant := tuple(c.name for c in summaries if c.role == "constant"):
        yield Concern("constant", constant, f"Empty or constant, so no model uses them: {listing(constant)}.")
