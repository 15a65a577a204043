"""Rules as text, made into a model."""

from typing import Any

from glassmine.api.calls import task
from glassmine.api.model import Model
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike
from glassmine.base.threads import threads
from glassmine.data.read import Source
from glassmine.forms.ruleset_parsing import heading
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.rules.written import rules_text, written


def read_rules(
    rules: PathLike, data: Source, target: str, *, n_jobs: int | None = None, **settings: Any
) -> Model:
    """A model from printed or hand-written rules, given as text or as a file.

    The rules stay as written. ``data`` gives the columns their types and the rules their counts and
    probabilities; ``settings`` are the shared ones of ``fit``.

    >>> import glassmine as gm
    >>> text = "if petal_length < 2.5 then class = setosa \\n otherwise class = virginica"
    >>> read_rules(text, gm.datasets.iris(), target="class").predict({"petal_length": [1.4, 6.0]}).tolist()
    ['setosa', 'virginica']
    """
    text = rules_text(rules)
    method = written(text)
    with threads(n_jobs):
        job = task(data, target, settings, [method])
        model = Model(Pipeline(method, method.configure(settings), job.steps).fit(job.training))
    _require_same_setting(heading(text), model)
    return model


def _require_same_setting(lines: tuple[str, ...], model: Model) -> None:
    """A printed model states its costs and preparation, and would predict otherwise without them."""
    own = [*map(str, model.schema.costs), *model.fitted.preparation.record]
    if len(own) < len(lines):
        lacking = next(line for line in lines if line not in own)
        raise GlassmineError(
            f"The heading of the rules says: {lacking} Give the same `costs` and `prepare` as when they were "
            "learnt, or delete that line."
        )
