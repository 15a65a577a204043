"""Values that stand for "not known": 999, -1, a date in 1900, a question mark, and some zeros.

Most zeros are honest. One is suspect when it is a minority, cut off from values that lie well above it,
as a blood pressure of 0 is; or when it turns up in the very rows where such a zero does.
"""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from glassmine.base.arrays import Ints
from glassmine.base.words import counted, exact, quoted
from glassmine.data.audit.results import Concern
from glassmine.data.audit.summaries import Profile
from glassmine.data.dataset import Dataset
from glassmine.data.schema import EPOCH, value_text

_NINES = re.compile(r"-?9+[78]?(\.9+)?|-?8{3,}|-?7{3,}")
_MARKS = {"?", "??", "n/a", "#n/a", "null", "nan", "#null!"}
_DAYS = [(1, 1, 1), (1753, 1, 1), (1899, 12, 30), (1899, 12, 31), (1900, 1, 1), (1970, 1, 1), (9999, 12, 31)]
_EMPTY_DATES = {(dt.datetime(*day) - EPOCH).days for day in _DAYS}


def sentinels(data: Dataset, profiles: Sequence[Profile]) -> Iterator[Concern]:
    profiles = [profile for profile in profiles if profile.summary.role in ("input", "target")]
    cut_off = [profile for profile in profiles if _zero_is_cut_off(profile)]
    impossible = [profile for profile in cut_off if _zero_is_far(profile)]
    names, suspects = [[p.column.name for p in some] for some in (cut_off, impossible)]
    both = (
        data.parts.total(partial(_zeros_in_both, names, suspects))
        if impossible
        else np.empty((len(cut_off), 0))
    )
    zeros = {
        p.column.name
        for p, counts in zip(cut_off, both, strict=True)
        if any(p is q or _zero_follows(p, q, count) for q, count in zip(impossible, counts, strict=True))
    }
    for profile in profiles:
        field = profile.column.field
        if field.categorical:
            marked = [i for i, level in enumerate(field.levels) if len(level) < 7 and level.lower() in _MARKS]
            found = [(quoted(field.levels[i]), i, "") for i in marked if profile.counts[i]]
        else:
            ends = [end for end in (0, -1) if _is_code(profile, end) or (end == 0 and field.name in zeros)]
            found = [
                (value_text(profile.values[end], field.kind), end, _others(profile, end)) for end in ends
            ]
        for value, i, others in found:
            yield Concern(
                "sentinel",
                (field.name,),
                f"{quoted(field.name)} is {value} in {counted(profile.counts[i], 'row')}{others}. "
                "If that stands for a missing value, blank it.",
            )


def _others(profile: Profile, end: int) -> str:
    nearest = profile.summary.shown(profile.values[1 if end == 0 else -2])
    return f", and otherwise {'at least' if end == 0 else 'at most'} {nearest}"


def _step(profile: Profile) -> float:
    """The usual distance between neighbouring values."""
    return 2 * float(np.median(np.diff(profile.values / 2)))


def _is_code(profile: Profile, end: int) -> bool:
    """Whether the least or greatest value looks like a code and stands apart from the rest."""
    kind, values = profile.column.field.kind, profile.values
    if len(values) < 3:
        return False
    value, count = float(values[end]), profile.counts[end]
    if kind == "numeric" and value == -1 and end == 0:
        return bool(values[1] >= 0 and len(values) >= 10 and count >= 3 and _stands_out(profile))
    if kind == "numeric" and not _NINES.fullmatch(exact(value)):
        return False
    if kind != "numeric" and value // (86_400 if kind == "datetime" else 1) not in _EMPTY_DATES:
        return False
    rest = values[1:] if end == 0 else values[:-1]
    gap, span = abs(value - float(rest[end])), float(rest[-1]) - float(rest[0])
    return bool(gap > 5 * span or (count >= 3 and gap >= max(span / 5, 3 * float(np.median(np.diff(rest))))))


def _stands_out(profile: Profile) -> bool:
    """A -1 that is the thin end of a run of whole numbers is just a number."""
    return bool(profile.values[1] + 1 > _step(profile) or profile.counts[0] > profile.counts[1])


def _zero_is_cut_off(profile: Profile) -> bool:
    values, counts = profile.values, profile.counts
    if profile.column.field.kind != "numeric" or len(values) < 10 or values[0] != 0:
        return False
    return bool(
        max(3, 0.005 * counts.sum()) <= counts[0] <= 0.6 * counts.sum() and values[1] > 3 * _step(profile)
    )


def _zero_is_far(profile: Profile) -> bool:
    rest, running = profile.values[1:], np.cumsum(profile.counts[1:])
    low, middle, high = rest[np.searchsorted(running, running[-1] * np.array([0.25, 0.5, 0.75]))]
    return bool(profile.counts[0] <= running[-1] / 4 and low > 1.5 * (high - low) and rest[0] >= middle / 5)


def _zeros_in_both(names: Sequence[str], suspects: Sequence[str], part: Dataset) -> Ints:
    rows = [np.flatnonzero(part[suspect].cells == 0) for suspect in suspects]
    return np.array([[np.count_nonzero(part[name].cells[own] == 0) for own in rows] for name in names])


def _zero_follows(profile: Profile, suspect: Profile, both: int) -> bool:
    """Whether nearly all the suspect's zeros are zeros here too, and chance does not explain it."""
    return bool(
        both >= 0.9 * suspect.counts[0] and both * np.log10(profile.counts[0] / profile.counts.sum()) < -4
    )
