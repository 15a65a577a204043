"""Three small public tables that come with glassmine. Their credits are in ``data/bundled/CREDITS.md``."""

from importlib import resources

from glassmine.api.calls import read
from glassmine.data.dataset import Dataset


def wisconsin() -> Dataset:
    """699 breast biopsies, from W. H. Wolberg, University of Wisconsin Hospitals. The target is ``class``."""
    return _bundled("wisconsin")


def iris() -> Dataset:
    """150 irises, from E. Anderson and R. A. Fisher. The target is ``class``."""
    return _bundled("iris")


def countries() -> Dataset:
    """195 countries, from UNICEF's The State of the World's Children 2019 and UN figures."""
    return _bundled("countries")


def _bundled(name: str) -> Dataset:
    with resources.as_file(resources.files("glassmine.data") / "bundled" / f"{name}.csv") as path:
        return read(path)
