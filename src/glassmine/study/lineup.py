"""Who takes part in a comparison."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted
from glassmine.data.dataset import TrainingSet
from glassmine.data.schema import Schema
from glassmine.evaluation.comparison import BASELINE
from glassmine.learners.method import Method
from glassmine.learners.registry import find_method, method_names, problem_of

type Methods = str | Sequence[Any] | Mapping[str, Any] | None

# Quickest first, so that a time limit drops the slowest.
USUAL = ("cart", "c50", "c50-rules", "logistic", "linear", "c50-boost", "mlp", "mlp-rules")
# In a larger table, training a second network for its rules is not worth the wait.
EXTRACTED_CELLS = 1_000_000
# Of boosting, by the most cells. Small tables gain nothing from more, and large ones would take too long.
TRIALS = ((30_000, 20), (3_000_000, 50), (30_000_000, 20), (math.inf, 10))


class Entry(NamedTuple):
    """One of our methods with its own settings, or a scikit-learn estimator.

    ``written`` is the kind and the text of a model that a person made, such as ``("rules", "IF ...")``.
    """

    method: Method[Any] | None
    settings: Mapping[str, Any]
    estimator: Any = None
    written: tuple[str, str] | None = None


def named(methods: Methods) -> dict[str, Entry]:
    """The entries that the user listed, by label; none where the choice is left to ``suited``."""
    if methods is None or methods == "all":
        return {}
    if isinstance(methods, str):
        methods = [name.strip() for name in methods.split(",")]
    if isinstance(methods, Mapping):
        entries = {str(label): _entry(str(label), wish) for label, wish in methods.items()}
    elif not isinstance(methods, Sequence):
        raise GlassmineError(f"`methods` is a list of names, not {methods!r}.")
    else:
        labels = [wish if isinstance(wish, str) else type(wish).__name__ for wish in methods]
        entries = {label: _entry(label, wish) for label, wish in zip(labels, methods, strict=True)}
        if len(entries) < len(labels):
            twice = quoted(max(labels, key=labels.count))
            raise GlassmineError(
                f"{twice} is listed twice. To compare variants, give a dict with a label for each."
            )
    if not entries or BASELINE in entries:
        raise GlassmineError(f"`methods` needs at least one method, and none called {quoted(BASELINE)}.")
    return entries


def suited(data: TrainingSet, everything: bool) -> dict[str, Entry]:
    """The usual methods for a table of this size, or all, that can predict this target."""
    cells = data.n_rows * len(data.inputs)
    usual = [name for name in USUAL if name != "mlp-rules" or cells <= EXTRACTED_CELLS]
    names = dict.fromkeys([*usual, *method_names()] if everything else usual)
    methods = (method for method in map(find_method, names) if problem_of(data.schema) in method.problems)
    settings = {"c50-boost": {"trials": next(trials for most, trials in TRIALS if cells <= most)}}
    return {method.name: Entry(method, settings.get(method.name, {})) for method in methods}


def with_shared(
    entries: Mapping[str, Entry], shared: Mapping[str, Any], also_known: Sequence[str]
) -> dict[str, Entry]:
    """Give each shared setting to the methods that have it. A method's own settings win."""
    fields = {label: e.method.settings.__struct_fields__ if e.method else () for label, e in entries.items()}
    known = {"random_state", *(name for names in fields.values() for name in names)}
    for name in shared.keys() - known:
        raise unknown("setting", name, [*sorted(known), *also_known])
    return {
        label: entry._replace(
            settings={k: v for k, v in shared.items() if k in fields[label]} | dict(entry.settings)
        )
        for label, entry in entries.items()
    }


def knowing(entries: Mapping[str, Entry], whole: Schema) -> dict[str, Entry]:
    """Tell written models of the whole table, since a fold may lack a level that they name."""
    return {
        label: entry
        if entry.written is None
        else _written(*entry.written, whole)._replace(settings=entry.settings)
        for label, entry in entries.items()
    }


def repeatable(entries: Mapping[str, Entry], seed: int) -> Methods:
    """The ``methods`` that give these entries again. Other libraries' estimators are not data."""
    wishes: dict[str, dict[str, Any]] = {}
    for label, (method, settings, _, written) in entries.items():
        if written is not None:
            wishes[label] = dict([written])
        elif method is not None:
            own = {name: value for name, value in settings.items() if (name, value) != ("random_state", seed)}
            wishes[label] = own if label == method.name else {"method": method.name} | own
    return wishes if any(wishes.values()) else list(wishes)


def _written(kind: str, source: Any, whole: Schema | None) -> Entry:
    if kind == "directives":
        from glassmine.learners.builder.replay import directed
        from glassmine.store.directives import directives_text, read_directives

        directives = read_directives(source)
        return Entry(directed(directives), {}, written=(kind, directives_text(directives)))
    from glassmine.learners.rules.written import rules_text, written

    text = rules_text(source)
    return Entry(written(text, whole), {}, written=(kind, text))


def _entry(label: str, wish: Any) -> Entry:
    if isinstance(wish, str):
        return Entry(find_method(wish), {})
    if isinstance(wish, Mapping) and list(wish) in (["rules"], ["directives"]):
        ((kind, text),) = wish.items()
        return _written(kind, text, None)
    if isinstance(wish, Mapping):
        return Entry(
            find_method(str(wish.get("method", label))), {k: v for k, v in wish.items() if k != "method"}
        )
    if not isinstance(wish, type) and hasattr(wish, "fit") and hasattr(wish, "get_params"):
        return Entry(None, {}, wish)
    raise GlassmineError(f"A method is a name, a dict of settings or a scikit-learn estimator, not {wish!r}.")
