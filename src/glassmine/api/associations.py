"""Association rules from Python."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from glassmine.api.calls import refuse_leftovers, running
from glassmine.api.findings import Findings
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import collected, note, warn
from glassmine.base.pool import current_pool
from glassmine.data.baskets import Baskets, PartedBaskets, read_baskets
from glassmine.data.options import Reading, Roles, pop_group
from glassmine.data.read import Source
from glassmine.learners.guha.associations import Request, associate
from glassmine.learners.guha.task import parse


def associations(
    data: Source,
    support: float | None = None,
    confidence: float | None = None,
    *,
    n_jobs: int | None = None,
    cluster: Any = None,
    **settings: Any,
) -> Findings:
    """Find which items go together in baskets: every rule with this ``support`` (0.01) and ``confidence`` (0.5).

    ``data`` is a basket file, a list of lists or a table. ``settings`` include ``max_length``, ``max_consequent``,
    ``lift``, ``consequent``, ``containing`` and ``find``; ``docs/associations.md`` lists them all.

    >>> import glassmine as gm
    >>> gm.associations([["tea", "lemon"], ["tea"], ["milk"], ["milk"]], confidence=1).sentence(0)
    'Of 1 basket with lemon, 1 (100%) also hold tea, against 50% of all baskets.'
    """
    reading, roles = pop_group(Reading, settings), pop_group(Roles, settings)
    if roles != Roles(exclude=roles.exclude):
        raise GlassmineError(
            "Association rules take no `weights`, `positive` or `costs`. GUHA takes weights."
        )
    settings.pop("random_state", None)  # nothing here is random
    given = {name: settings.pop(name, None) for name in Request.__struct_fields__}
    refuse_leftovers(settings, [*given, "exclude", "n_jobs", "cluster"])
    if support is not None and given["base"] is not None:
        raise GlassmineError(
            "`support` and `base` are the same minimum, as a share and as a count. Set only one."
        )
    request = parse(Request, given | {"support": support, "confidence": confidence}, "setting")
    with running(n_jobs, cluster), collected() as notices:
        baskets = _opened(data, reading, roles)
        blanks = () if baskets.origins else sorted(set(reading.missing_texts).intersection(baskets.items))
        found = associate(baskets, structs.replace(request, without=(*request.without, *blanks)))
        if found.account.cut_short:
            warn(f"The search was cut short: {found.account.cut_short}.")
    return Findings(replace(found, notices=tuple(notices)), baskets if isinstance(baskets, Baskets) else None)


def _opened(data: Source, reading: Reading, roles: Roles) -> Baskets | PartedBaskets:
    if current_pool() is not None:
        from glassmine.cluster.baskets import parted_baskets

        if parted := parted_baskets(data, reading, roles.excluded):
            return parted
        note(
            "The baskets are in memory, so this machine mines them. For the cluster, give a folder or a Dask frame."
        )
    return read_baskets(data, reading, roles)
