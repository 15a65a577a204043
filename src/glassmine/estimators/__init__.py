"""scikit-learn estimators, one for each method and kind of target. ``__init__.pyi`` lists them for editors."""

from typing import Any

from glassmine.estimators.classes import every_class, find_class


def __getattr__(name: str) -> Any:
    estimator = find_class(name)
    if estimator is None:
        raise AttributeError(f"glassmine has no estimator {name!r}")
    return estimator


def __dir__() -> list[str]:
    return sorted(estimator.__name__ for estimator in every_class())
