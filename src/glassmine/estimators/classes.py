"""An estimator class for each method and kind of target, built from the method's declared settings."""

import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from glassmine.data.roles import Problem
from glassmine.estimators.adapter import Classifier, Estimator, Regressor
from glassmine.learners.method import Method, Setting
from glassmine.learners.registry import find_method, method_names

_BASES: dict[Problem, type[Estimator]] = {"classification": Classifier, "regression": Regressor}
_OF_CLASSES = (
    Setting("costs", Mapping[Any, float] | None, None, "The cost of each (actual, predicted) mistake."),
    Setting("positive", object, None, "The class of interest. The default is the rarest."),
)
_OF_ALL = (
    Setting("weights", str | None, None, "The column of X that holds each row's weight."),
    Setting("exclude", Sequence[str] | None, None, "Columns of X to leave out."),
    Setting("types", Mapping[str, Any] | None, None, "Column types, as for ``gm.read``."),
    Setting("prepare", Sequence[Any] | None, None, "Preparation steps, from ``gm.steps``."),
    Setting("n_jobs", int | None, None, "Threads to use. The default is every core."),
)


def class_name(method: Method[Any], problem: Problem) -> str:
    """``c50-rules`` gives ``C50RulesClassifier``. Short words and the title's acronyms stay in capitals."""
    words = (
        word.upper() if len(word) <= 3 or word.upper() in method.title else word.capitalize()
        for word in method.name.split("-")
    )
    return "".join(words) + _BASES[problem].__name__


def every_class() -> Iterator[type[Estimator]]:
    return (estimator for name in method_names() for estimator in classes_of(name))


def find_class(wanted: str) -> type[Estimator] | None:
    """Imports only the method that the name could belong to."""
    stem = re.sub("(Classifier|Regressor)$", "", wanted).lower()
    owners = [name for name in method_names() if name.replace("-", "") == stem]
    return next((cls for name in owners for cls in classes_of(name) if cls.__name__ == wanted), None)


@cache
def classes_of(name: str) -> tuple[type[Estimator], ...]:
    method = find_method(name)
    return tuple(_build(method, problem) for problem in method.problems)


def _build(method: Method[Any], problem: Problem) -> type[Estimator]:
    settings = [*method.declared(), *(_OF_CLASSES if problem == "classification" else ()), *_OF_ALL]
    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [inspect.Parameter(s.name, keyword, default=s.default, annotation=_plain(s.type)) for s in settings]
    itself = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature([itself, *own], return_annotation=None)

    def __init__(self: Estimator, **given: Any) -> None:
        bound = signature.bind(self, **given)
        bound.apply_defaults()
        for name, value in bound.kwargs.items():
            setattr(self, name, value)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    lines = [method.summary, "", "Parameters", "----------"]
    for s in settings:
        lines += [
            f"{s.name} : default={s.default!r}",
            textwrap.indent(textwrap.fill(s.description, 100), "    "),
        ]
    namespace = {
        "__init__": __init__,
        "__doc__": "\n".join(lines),
        "__module__": __package__,
        "method": method.name,
    }
    return type(class_name(method, problem), (_BASES[problem],), namespace)


def _plain(annotation: Any) -> Any:
    """A type without the limits and descriptions that annotate it."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _plain(arguments[0])
    if origin in (Union, UnionType):
        return reduce(or_, map(_plain, arguments))
    return origin[tuple(map(_plain, arguments))] if origin in (tuple, list, dict) else annotation
