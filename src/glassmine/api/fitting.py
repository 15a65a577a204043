"""One method, fitted to one table."""

from typing import Any

from glassmine.api.calls import task
from glassmine.api.model import Model
from glassmine.base.threads import threads
from glassmine.data.read import Source
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.registry import find_method


def fit(
    data: Source, target: str, method: str = "cart", *, n_jobs: int | None = None, **settings: Any
) -> Model:
    """Fit one method. ``settings`` are the shared ones (``weights``, ``costs``, ...) and the method's own.

    >>> import glassmine as gm
    >>> gm.fit(gm.datasets.iris(), target="class", method="cart").size
    3
    """
    chosen = find_method(method)
    with threads(n_jobs):
        job = task(data, target, settings, [chosen])
        return Model(Pipeline(chosen, chosen.configure(settings), job.steps).fit(job.training))
