"""What every step is: a few settings, and a way to run them on a workbench."""

from collections.abc import Collection, Sequence

import msgspec

from glassmine.base.words import joined
from glassmine.data.prepare.workbench import Workbench

type Names = str | tuple[str, ...]
type Cell = str | bool | int | float


class Step(
    msgspec.Struct,
    frozen=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    tag_field="step",
    tag=str.lower,
):
    """As a dict, a step has its name in lower case: ``{"step": "impute", "using": "mean"}``."""

    @property
    def learns(self) -> bool:
        """Whether what it does to a row depends on other rows, so that each fold must run it afresh."""
        return True

    def reads(self, names: Collection[str]) -> tuple[str, ...]:
        """The columns that it names, in a table that has ``names``."""
        return ()

    def writes(self, inputs: Sequence[str]) -> tuple[str, ...]:
        """The columns that it may change or make."""
        return ()

    def run(self, bench: Workbench) -> None:
        raise NotImplementedError


class OnColumns(Step, frozen=True):
    """A step on the named ``columns`` or, if none is named, on every input that suits it."""

    columns: Names = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.columns,) if isinstance(self.columns, str) else self.columns

    def reads(self, names: Collection[str]) -> tuple[str, ...]:
        return self.names

    def writes(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return self.names or tuple(inputs)


def some(parts: Sequence[str], most: int = 6) -> str:
    """Phrases in a sentence of the record; those past ``most`` are counted."""
    return joined(parts, most=most) or "no column"
