"""Rules as text, made into a model."""

import re
from typing import Any

from glassmine.api.calls import task
from glassmine.api.model import Model
from glassmine.base.files import PathLike, read_bytes
from glassmine.data.read import Source
from glassmine.data.text import decode
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.rules.written import written


def read_rules(rules: PathLike, data: Source, target: str, **settings: Any) -> Model:
    """A model from printed or hand-written rules, given as text or as a file.

    The rules stay as written. ``data`` gives the columns their types and the rules their counts and
    probabilities; ``settings`` are the shared ones of ``fit``.

    >>> import glassmine as gm
    >>> text = "if petal_length < 2.5 then class = setosa \\n otherwise class = virginica"
    >>> read_rules(text, gm.datasets.iris(), target="class").predict({"petal_length": [1.4, 6.0]}).tolist()
    ['setosa', 'virginica']
    """
    is_text = isinstance(rules, str) and re.search(
        r"\n| then |^\s*(\d+\. )?(if|otherwise) ", rules, re.IGNORECASE
    )
    method = written(str(rules) if is_text else decode(read_bytes(rules), str(rules)))
    job = task(data, target, settings, [method])
    return Model(Pipeline(method, method.configure(settings), job.steps).fit(job.training))
