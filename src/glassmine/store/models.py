"""Model files."""

import importlib
import pkgutil
from dataclasses import fields, make_dataclass
from functools import cache, reduce
from operator import or_
from typing import Any

from glassmine import forms
from glassmine.base.files import PathLike
from glassmine.data import drift
from glassmine.data.schema import Schema
from glassmine.forms.form import Form
from glassmine.learners.pipeline import Fitted
from glassmine.store import documents

VERSION = 1


def encode_model(fitted: Fitted) -> bytes:
    return documents.encode("model", VERSION, fitted)


def load_model(path: PathLike) -> Fitted:
    fitted = Fitted(**vars(documents.load(path, "model", VERSION, _shape())))
    try:
        _check(fitted.form.schema)
        fitted.form.check()
        drift.check(fitted.profiles, fitted.needed())
    except ValueError as error:
        raise documents.damaged(path, "model", error) from error
    return fitted


def _check(schema: Schema) -> None:
    columns = (*schema.inputs, schema.target)
    if any(field.levels and not field.categorical for field in columns):
        raise ValueError("a number has levels")
    for names in ([field.name for field in schema.inputs], *(field.levels for field in columns)):
        if len(set(names)) < len(names):
            raise ValueError("an input or a level is listed twice")


@cache
def _shape() -> type[Any]:
    """``Fitted``, with its form spelt out as the choice among every module of ``forms``."""
    modules = [
        importlib.import_module(f"{forms.__name__}.{module.name}")
        for module in pkgutil.iter_modules(forms.__path__)
        if not module.name.endswith("_kernels")
    ]
    members = (member for module in modules for member in vars(module).values() if isinstance(member, type))
    choice = reduce(or_, {member for member in members if issubclass(member, Form)} - {Form})
    return make_dataclass(
        "Fitted", [(f.name, choice if f.name == "form" else f.type) for f in fields(Fitted)]
    )
