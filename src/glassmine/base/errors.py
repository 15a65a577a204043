"""Refusals: what the user can put right, said in one plain message."""

import difflib
import importlib
import sys
from collections.abc import Iterable
from types import ModuleType

from glassmine.base.words import listing, quoted


class GlassmineError(ValueError):
    """A refusal. The message names the cause and the remedy; the command line exits with status 2."""


def unknown(what: str, name: object, known: Iterable[str]) -> GlassmineError:
    """The refusal of a name that is not among ``known``, with the nearest one that is."""
    names = list(known)
    folded = {option.casefold(): option for option in names}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    if nearest:
        hint = f" Did you mean {quoted(folded[nearest[0]])}?"
    else:
        hint = f" Choose from {listing(names, most=30)}." if names else ""
    return GlassmineError(f"There is no {what} {quoted(name)}.{hint}")


def optional(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or refuse with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing_package(module, f"glassmine[{extra}]") from error


def missing_package(module: str, requirement: str) -> GlassmineError:
    """The command names this very Python, because the ``pip`` on the path may serve another."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return GlassmineError(f'This needs the package {module}. Run: {python} -m pip install "{requirement}"')
