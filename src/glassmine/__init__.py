"""glassmine: a table goes in; readable, tested, deployable knowledge comes out.

Names are imported on first use, so that ``import glassmine`` and ``glassmine --help`` cost almost nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glassmine.api import datasets as datasets
    from glassmine.api.calls import read as read
    from glassmine.api.model import Model as Model
    from glassmine.api.model import fit as fit
    from glassmine.api.model import load as load
    from glassmine.base.errors import GlassmineError as GlassmineError
    from glassmine.data.dataset import Dataset as Dataset

_HOMES = {
    "api.audit": ("Audit", "audit"),
    "api.associations": ("associations",),
    "api.calls": ("read",),
    "api.findings": ("Findings",),
    "api.guha": ("guha",),
    "api.model": ("Model", "fit", "load"),
    "api.study": ("Comparison", "Study", "compare", "mine"),
    "base.errors": ("GlassmineError",),
    "data.dataset": ("Dataset",),
    "data.schema": ("Schema",),
    "logic.condition": ("Condition",),
    "logic.fourfold": ("FourFold",),
    "logic.rule": ("Rule",),
}
_MODULES = {"datasets": "api.datasets", "steps": "api.steps"}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"glassmine.{_MODULES[name]}")
    if name in _HOME_OF:
        return getattr(importlib.import_module(f"glassmine.{_HOME_OF[name]}"), name)
    raise AttributeError(f"module 'glassmine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_MODULES, *_HOME_OF])
