"""Three small public tables that come with glassmine. Their credits are in ``data/bundled/CREDITS.md``."""

from importlib import resources

from glassmine.api.calls import read
from glassmine.base.errors import unknown
from glassmine.data.dataset import Dataset

_NAMES = ("wisconsin", "iris", "countries")
_loaded: dict[str, Dataset] = {}


def wisconsin() -> Dataset:
    """699 breast biopsies, from W. H. Wolberg, University of Wisconsin Hospitals. The target is ``class``."""
    return by_name("wisconsin")


def iris() -> Dataset:
    """150 irises, from E. Anderson and R. A. Fisher. The target is ``class``."""
    return by_name("iris")


def countries() -> Dataset:
    """195 countries, from UNICEF's The State of the World's Children 2019 and UN figures."""
    return by_name("countries")


def by_name(name: str) -> Dataset:
    if name not in _NAMES:
        raise unknown("bundled table", name, _NAMES)
    if name not in _loaded:
        with resources.as_file(resources.files("glassmine.data") / "bundled" / f"{name}.csv") as path:
            _loaded[name] = read(path)
    return _loaded[name]


def name_of(data: object) -> str | None:
    """The name of a bundled table, so that a recipe can ask for it again; None for anything else."""
    return next((name for name, table in _loaded.items() if table is data), None)
