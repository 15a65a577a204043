"""How a method declares itself. Its settings are stated once; every interface reads them from here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
import numpy as np
from msgspec import Meta

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted
from glassmine.data.dataset import TrainingSet
from glassmine.data.options import option_names
from glassmine.data.roles import Problem
from glassmine.data.schema import level_text
from glassmine.forms.form import Form

# Settings that several methods share. Each method chooses its own default.
Seed = Annotated[int, Meta(ge=0, description="Seed of every random step.")]
MaxDepth = Annotated[Annotated[int, Meta(ge=0)] | None, Meta(description="Most splits on any path.")]
MinSplit = Annotated[int, Meta(ge=1, description="Fewest rows in a node that may be split.")]
MinLeaf = Annotated[int, Meta(ge=1, description="Fewest rows in a leaf, or covered by a rule.")]
MaxRules = Annotated[Annotated[int, Meta(ge=1)] | None, Meta(description="Most leaves or rules.")]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Subclass it with ``name: Annotated[type, Meta(description=..., ge=...)] = default``."""

    random_state: Seed = 0

    def rows_fitted(self, data: TrainingSet) -> int:
        """How many of the rows a fit uses."""
        return data.n_rows

    def fixes_shares(self) -> bool:
        """Whether probabilities are for stated shares of the classes, whatever the rows' own."""
        return False


class Setting(NamedTuple):
    name: str
    type: Any
    default: Any
    description: str


@dataclass(frozen=True)
class Method[S: Settings]:
    """``title`` names the model in a sentence ("CART tree"); ``summary`` is a line in the list of methods."""

    name: str
    title: str
    summary: str
    settings: type[S]
    fit: Callable[[TrainingSet, S], Form]
    problems: tuple[Problem, ...] = ("classification",)

    def declared(self) -> list[Setting]:
        """The method's own settings, then those of every method."""
        return list(_declared(self.settings))

    def configure(self, given: Mapping[str, Any]) -> S:
        """Check a user's settings. Text is converted, so that ``--set cp=0.01`` works."""
        declared = {setting.name: setting for setting in self.declared()} if given else {}
        values = {}
        for name, value in given.items():
            if name not in declared:
                if name in (shared := [*option_names(), "prepare", "n_jobs"]):
                    raise GlassmineError(f"`{name}` is set for a whole call, and not for one method in it.")
                raise unknown(f"{self.name} setting", name, [*declared, *shared])
            values[name] = converted(name, value, declared[name].type)
        return self.settings(**values)


@cache
def _declared(settings: type[Settings]) -> tuple[Setting, ...]:
    common = Settings.__struct_fields__
    return tuple(
        Setting(field.name, field.type, field.default, _description(field.type))
        for field in sorted(msgspec.structs.fields(settings), key=lambda f: f.name in common)
    )


def converted(name: str, value: Any, annotation: Any) -> Any:
    """A user's value as its declared type, or a refusal that says what was expected."""
    plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(plain, Mapping):  # keys name columns or levels, which are text
        plain = {level_text(key): own for key, own in plain.items()}
    try:
        return msgspec.convert(plain, annotation, strict=False)
    except msgspec.ValidationError as error:
        problem = f"The setting {quoted(name)} cannot be {value!r}: {error}. {_description(annotation)}"
        raise GlassmineError(problem.strip()) from error


def _description(annotation: Any) -> str:
    extras = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return next((m.description for m in reversed(extras) if isinstance(m, Meta) and m.description), "")
