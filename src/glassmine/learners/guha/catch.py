"""The rules that a search has caught so far, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats
from glassmine.search.cedents import stacked


@dataclass(frozen=True, eq=False)
class Catch:
    """Each rule's walked cedent, the number of its question, its cells by [cell, rule] and other ``values``."""

    cedents: Codes
    questions: Codes
    cells: Array
    values: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.questions)

    def take(self, which: Array) -> Catch:
        rules = np.flatnonzero(which) if which.dtype == np.bool_ else which
        values = {name: column[rules] for name, column in self.values.items()}
        return Catch(
            self.cedents.take(rules, axis=0), self.questions[rules], self.cells.take(rules, axis=1), values
        )


def joined(catches: Sequence[Catch]) -> Catch:
    return Catch(
        stacked([catch.cedents for catch in catches]),
        np.concatenate([catch.questions for catch in catches]),
        np.concatenate([catch.cells for catch in catches], axis=1),
        {name: np.concatenate([catch.values[name] for catch in catches]) for name in catches[0].values},
    )
