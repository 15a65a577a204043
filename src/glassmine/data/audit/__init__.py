"""What a table holds and what is wrong with it, as aggregates that are safe to pass on."""

from dataclasses import replace

import numpy as np

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note, silenced
from glassmine.base.words import listing
from glassmine.data.audit import concerns
from glassmine.data.audit.associations import associations
from glassmine.data.audit.copies import near_copies
from glassmine.data.audit.leaks import leaks
from glassmine.data.audit.relevance import rank_inputs
from glassmine.data.audit.results import Concern, DataAudit, Role
from glassmine.data.audit.sentinels import sentinels
from glassmine.data.audit.summaries import overlay, summarise
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.options import Roles
from glassmine.data.roles import for_training, is_identifier, usable
from glassmine.data.spread import FAR, OutlierRule
from glassmine.data.tallies import MOST_POINTS

__all__ = ["DataAudit", "audit"]

MOST_ASSOCIATIONS = 100


def audit(data: Dataset, target: str | None, roles: Roles, outliers: OutlierRule = "sd") -> DataAudit:
    """Describe every column of ``data`` and list the reasons for doubt, likely leaks first."""
    if outliers not in FAR:
        raise unknown("outlier rule", outliers, FAR)
    with silenced():  # what these would say is in the warnings
        mined = usable(data, roles, keep=() if target is None else (data[target].name,))
        training, refusal = (None, []) if target is None else _training(mined, target)
    parts_played = [_role(column, mined, target, roles) for column in data.columns]
    profiles = summarise(data, parts_played, groups := overlay(mined, training, roles.weights), outliers)
    if rough := [p.column.name for p in profiles if not p.exact and p.summary.role != "identifier"]:
        note(
            f"Over partitions, the quartiles and distinct values of a number with over {MOST_POINTS:,} are "
            f"estimated: {listing(rough, 20)}."
        )
    summaries = tuple(profile.summary for profile in profiles)
    relevance = () if training is None else rank_inputs(training)
    rank = {entry.column: i for i, entry in enumerate(relevance)}
    inputs = sorted((c for c in mined.columns if c.name != target), key=lambda c: rank.get(c.name, 0))
    pairs = associations(replace(mined, columns=tuple(inputs)), data.names)
    duplicates = concerns.duplicate_rows(data, profiles)
    warnings = [
        *(() if training is None else leaks(training)),
        *refusal,
        *concerns.of_identifiers(summaries, data.n_rows),
        *concerns.of_duplicates(duplicates, profiles, data.n_rows),
        *sentinels(data, profiles),
        *near_copies(mined, pairs.strong),
        *(() if training is None else concerns.of_classes(training)),
        *concerns.of_levels(profiles),
        *concerns.of_blanks(summaries, data.n_rows),
    ]
    return DataAudit(
        name=data.name,
        n_rows=data.n_rows,
        complete_rows=data.parts.total(_complete_rows),
        duplicate_rows=duplicates,
        target=target,
        weights=roles.weights,
        groups=groups.labels,
        outlier_rule=outliers,
        columns=summaries,
        warnings=tuple(warnings),
        relevance=relevance,
        associations=pairs.strong[:MOST_ASSOCIATIONS],
        association_rows=pairs.n_rows,
        association_columns=pairs.n_columns,
    )


def _complete_rows(part: Dataset) -> int:
    incomplete = np.zeros(part.n_rows, dtype=np.bool_)
    for column in part.columns:
        incomplete |= column.missing
    return part.n_rows - int(np.count_nonzero(incomplete))


def _training(mined: Dataset, target: str) -> tuple[TrainingSet | None, list[Concern]]:
    """A target that no method would take is a finding, not a reason to stop."""
    try:
        return for_training(mined, target, Roles()), []
    except GlassmineError as refusal:
        return None, [Concern("target", (target,), str(refusal))]


def _role(column: Column, mined: Dataset, target: str | None, roles: Roles) -> Role:
    if column.name in mined:
        return "target" if column.name == target else "input"
    if column.name == roles.weights:
        return "weights"
    if column.name in roles.excluded:
        return "excluded"
    return "identifier" if is_identifier(column.without_unused_levels()) else "constant"
