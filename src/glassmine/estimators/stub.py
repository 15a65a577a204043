"""Prints ``__init__.pyi``, through which editors see the estimators. ``make stubs`` saves it."""

import inspect
import re
import textwrap
from types import UnionType
from typing import Union, get_args, get_origin

from glassmine.estimators.classes import every_class

_HEADER = """\
# Written by `make stubs` from the methods' declared settings.
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from glassmine.estimators.adapter import Classifier, Regressor
"""


def stub() -> str:
    parts = [_HEADER]
    for estimator in every_class():
        parameters = inspect.signature(estimator).parameters.values()
        listed = ", ".join(f"{p.name}: {_written(p.annotation)} = {p.default!r}" for p in parameters)
        body = f'"""{estimator.__doc__}\n"""\n\ndef __init__(self, *, {listed}) -> None: ...\n'
        parts.append(
            f"class {estimator.__name__}({estimator.__bases__[0].__name__}):\n{textwrap.indent(body, '    ')}"
        )
    return "\n".join(parts)


def _written(annotation: object) -> str:
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    text = " | ".join(inspect.formatannotation(member) for member in members)
    return re.sub(r"\b(collections\.abc|typing)\.", "", text).replace("NoneType", "None")


if __name__ == "__main__":
    print(stub())
