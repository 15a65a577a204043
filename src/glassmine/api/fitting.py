"""One method, fitted to one table."""

from typing import Any

from glassmine.api.calls import running, task
from glassmine.api.model import Model
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import announce, note
from glassmine.base.pool import current_pool
from glassmine.data.read import Source
from glassmine.forms.ruleset import RuleSet
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.registry import find_method


def fit(
    data: Source,
    target: str,
    method: str = "cart",
    *,
    n_jobs: int | None = None,
    cluster: Any = None,
    **settings: Any,
) -> Model:
    """Fit one method. ``settings`` are the shared ones (``weights``, ``costs``, ...) and the method's own.

    ``cluster`` is a Dask client, a scheduler's address or "local"; ``data`` may then be a folder or a Dask frame.

    >>> import glassmine as gm
    >>> gm.fit(gm.datasets.iris(), target="class", method="cart").size
    3
    """
    chosen = find_method(method)
    if isinstance(start := settings.get("start"), Model):
        settings["start"] = str(start if isinstance(start.form, RuleSet) else start.rules())
        if start.fitted.preparation.inputs is not None and not settings.get("prepare"):
            raise GlassmineError("The rules of `start` are about prepared columns. Give the same `prepare`.")
    with running(n_jobs, cluster):
        job = task(data, target, settings, [chosen])
        pipeline, pool = Pipeline(chosen, chosen.configure(settings), job.steps), current_pool()
        if pool is None or not job.training.in_memory:
            return Model(pipeline.fit(job.training))
        note(
            "The table is in memory, so one worker fits it. To use all, give a folder of files or a Dask frame."
        )
        fitted = pool.start(Pipeline.fit, pipeline, [job.training])[0]()
    for notice in fitted.notices[len(job.training.notices) :]:
        announce(notice)
    return Model(fitted)
