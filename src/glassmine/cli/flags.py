"""Flags that several commands share. Each group turns itself into the library's keyword arguments."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Annotated, Any

from cyclopts import Parameter

from glassmine.base.errors import GlassmineError

Data = Annotated[str, Parameter(help="The table to read.")]
Target = Annotated[str, Parameter(name=("--target", "-t"), help="The column to predict.")]
Methods = Annotated[
    str | None, Parameter(name=("--methods", "-m"), help="Methods, as a,b,c, or all. See: glassmine methods")
]
Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True)]
Assignments = Annotated[Several, Parameter(name="--set", help="A method's settings, as name=value.")]
Jobs = Annotated[int | None, Parameter(help="Threads to use. The default is every core.")]
Cluster = Annotated[
    str | None,
    Parameter(
        group="Running",
        help="The address of a Dask scheduler, or local. The data may then be a folder of Parquet or CSV files.",
    ),
]


def pairs(
    flag: str,
    items: Sequence[str],
    example: str,
    split: Callable[[str, str], tuple[str, str, str]] = str.rpartition,
) -> dict[str, str]:
    """``name=value`` items. By default it is the name that may itself hold an equals sign."""
    for item in items:
        if "=" not in item:
            raise GlassmineError(f"{flag} takes items like {example}, not {item!r}.")
    return {name: value for name, _, value in (split(item, "=") for item in items)}


def assigned(items: Sequence[str]) -> dict[str, Any]:
    """The values of ``--set``: JSON where they parse as such, else plain text."""
    given = pairs("--set", items, "cp=0.01", str.partition)
    for name in sorted(given.keys() & {"data", "target", "method", "methods"}):
        raise GlassmineError(f"{name} is not given with --set. See --help.")
    return {name: _value(text) for name, text in given.items()}


def _value(text: str) -> Any:
    from glassmine.data.tomlfile import DEEPEST

    if max(accumulate((sign in "[{") - (sign in "]}") for sign in text), default=0) > DEEPEST:
        raise GlassmineError(f"A value has brackets within brackets more than {DEEPEST} deep.")
    try:
        return json.loads({"none": "null", "true": "true", "false": "false"}.get(text.lower(), text))
    except ValueError:
        return text


@Parameter(name="*", group="Columns")
@dataclass(frozen=True)
class ColumnFlags:
    """Flags for any command that mines a table.

    Parameters
    ----------
    weights
        The column that holds each row's weight.
    exclude
        Columns to leave out.
    """

    weights: str | None = None
    exclude: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = ()

    def options(self) -> dict[str, Any]:
        return asdict(self)


@Parameter(name="*", group="Classes")
@dataclass(frozen=True)
class ClassFlags:
    """Flags for commands that predict a class.

    Parameters
    ----------
    positive
        The class of interest. The default is the rarest.
    costs
        Costs of mistakes, as actual:predicted=cost. Others cost 1.
    """

    positive: str | None = None
    costs: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = ()

    def options(self) -> dict[str, Any]:
        given = pairs("--costs", self.costs, "bad:good=5")
        return {"positive": self.positive, "costs": {pair: _value(cost) for pair, cost in given.items()}}


@Parameter(name="*", group="Model size")
@dataclass(frozen=True)
class SizeFlags:
    """Limits for the methods that have them.

    Parameters
    ----------
    max_depth
        Most splits on any path of a tree.
    min_split
        Fewest rows in a node that may be split.
    min_leaf
        Fewest rows in a leaf, or covered by a rule.
    max_rules
        Most leaves or rules.
    """

    max_depth: int | None = None
    min_split: int | None = None
    min_leaf: int | None = None
    max_rules: int | None = None

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@Parameter(name="*", group="Running")
@dataclass(frozen=True)
class RunFlags:
    """Flags for commands that compute.

    Parameters
    ----------
    random_state
        Seed of every random step.
    n_jobs
        Threads to use. The default is every core.
    """

    random_state: int = 0
    n_jobs: int | None = None

    def options(self) -> dict[str, Any]:
        return asdict(self)


@Parameter(name="*", group="Running")
@dataclass(frozen=True)
class ClusterFlags:
    """Flags for commands that can run on a cluster.

    Parameters
    ----------
    sample
        Use only this many random rows.
    """

    cluster: Cluster = None
    sample: int | None = None

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def options(*groups: Any) -> dict[str, Any]:
    """The keyword arguments of all the groups that were given."""
    return {name: value for group in groups if group is not None for name, value in group.options().items()}
