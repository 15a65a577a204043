"""A table as it came from its source, before any column is typed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from glassmine.data.schema import Field


@dataclass(frozen=True, eq=False)
class Table:
    """``written`` says that text columns came from a text file, and so may spell numbers or dates.

    ``declared`` holds the types that the source itself states.
    """

    frame: pl.DataFrame
    name: str = "data"
    written: bool = False
    declared: Mapping[str, Field] = field(default_factory=dict)
