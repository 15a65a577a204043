"""From what a user gives as ``prepare`` to checked steps."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import PathLike
from glassmine.data.prepare.column_steps import Bin, Blank, Derive, Impute, Normalise, Outliers, Regroup
from glassmine.data.prepare.input_steps import Drop, Screen, Select
from glassmine.data.prepare.row_steps import Balance, Filter, Sample
from glassmine.data.prepare.step import Step
from glassmine.data.tomlfile import read_toml

STEPS: dict[str, type[Step]] = {
    kind.__name__.lower(): kind
    for kind in (
        Derive,
        Filter,
        Regroup,
        Blank,
        Impute,
        Outliers,
        Normalise,
        Bin,
        Drop,
        Screen,
        Select,
        Sample,
        Balance,
    )
}


def checked_steps(given: object) -> tuple[Step, ...]:
    """Steps from objects, from dicts or from the path of a TOML file; None is no steps."""
    if isinstance(given, str | os.PathLike):
        given = _from_file(given)
    if isinstance(given, Step | Mapping):
        given = [given]
    if given is not None and not isinstance(given, Sequence):
        raise GlassmineError(f"`prepare` is a list of steps or the path of a TOML file, not {given!r}.")
    return tuple(_checked(item, number) for number, item in enumerate(given or (), 1))


def _from_file(path: PathLike) -> object:
    content = read_toml(path)
    if list(content) != ["prepare"] or not isinstance(content["prepare"], list):
        raise GlassmineError(f'{path} must hold only steps, each a [[prepare]] table with step = "its name".')
    return content["prepare"]


def _checked(item: object, number: int) -> Step:
    """Objects go through their plain form, because a struct's constructor checks nothing."""
    try:
        plain = msgspec.to_builtins(item, enc_hook=_plain)
    except TypeError as error:
        raise GlassmineError(f"Step {number} of `prepare` is not plain data: {error}.") from error
    if not isinstance(plain, dict) or not isinstance(name := plain.get("step"), str):
        raise GlassmineError(
            f"Step {number} of `prepare` must come from gm.steps, or be a dict such as {{'step': 'impute'}}."
        )
    if name not in STEPS:
        raise unknown("step", name, STEPS)
    for setting in sorted(plain.keys() - {"step", *STEPS[name].__struct_fields__}, key=str):
        raise unknown(f"{name} setting", setting, STEPS[name].__struct_fields__)
    try:
        return msgspec.convert(plain, STEPS[name])
    except msgspec.ValidationError as error:
        manual = " ".join(str(STEPS[name].__doc__).replace("``", "`").split())
        raise GlassmineError(f"Step {number} of `prepare` ({name}): {error}. {manual}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
