"""glassmine: a table goes in; readable, tested, deployable knowledge comes out.

Names are imported on first use, so that ``import glassmine`` and ``glassmine --help`` cost almost nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glassmine.api import datasets as datasets
    from glassmine.api import steps as steps
    from glassmine.api.associations import associations as associations
    from glassmine.api.audit import Audit as Audit
    from glassmine.api.audit import audit as audit
    from glassmine.api.builder import TreeBuilder as TreeBuilder
    from glassmine.api.calls import read as read
    from glassmine.api.comparison import Comparison as Comparison
    from glassmine.api.comparison import compare as compare
    from glassmine.api.comparison import compare_across as compare_across
    from glassmine.api.editing import read_rules as read_rules
    from glassmine.api.evaluation import Evaluation as Evaluation
    from glassmine.api.evaluation import evaluate as evaluate
    from glassmine.api.extraction import Extraction as Extraction
    from glassmine.api.extraction import extract_rules as extract_rules
    from glassmine.api.findings import Findings as Findings
    from glassmine.api.fitting import fit as fit
    from glassmine.api.guha import guha as guha
    from glassmine.api.hopfield import Hopfield as Hopfield
    from glassmine.api.induction import Program as Program
    from glassmine.api.induction import induce as induce
    from glassmine.api.model import Model as Model
    from glassmine.api.model import load as load
    from glassmine.api.recipes import run as run
    from glassmine.api.scoring import score as score
    from glassmine.api.som import Map as Map
    from glassmine.api.som import som as som
    from glassmine.api.study import Study as Study
    from glassmine.api.study import mine as mine
    from glassmine.base.errors import GlassmineError as GlassmineError
    from glassmine.data.dataset import Dataset as Dataset
    from glassmine.data.schema import Schema as Schema
    from glassmine.estimators import *  # noqa: F403
    from glassmine.logic.condition import Condition as Condition
    from glassmine.logic.fourfold import FourFold as FourFold
    from glassmine.logic.rule import Rule as Rule

_HOMES = {
    "api.associations": ("associations",),
    "api.audit": ("Audit", "audit"),
    "api.builder": ("TreeBuilder",),
    "api.calls": ("read",),
    "api.comparison": ("Comparison", "compare", "compare_across"),
    "api.editing": ("read_rules",),
    "api.evaluation": ("Evaluation", "evaluate"),
    "api.extraction": ("Extraction", "extract_rules"),
    "api.findings": ("Findings",),
    "api.fitting": ("fit",),
    "api.guha": ("guha",),
    "api.hopfield": ("Hopfield",),
    "api.induction": ("Program", "induce"),
    "api.model": ("Model", "load"),
    "api.recipes": ("run",),
    "api.scoring": ("score",),
    "api.som": ("Map", "som"),
    "api.study": ("Study", "mine"),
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
    if name.endswith(("Classifier", "Regressor")):
        return getattr(importlib.import_module("glassmine.estimators"), name)
    raise AttributeError(f"module 'glassmine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_MODULES, *_HOME_OF, *dir(importlib.import_module("glassmine.estimators"))])
