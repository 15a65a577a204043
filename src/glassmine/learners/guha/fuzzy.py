"""Counting with fuzzy literals.

With a t-norm T, a = sum of T(antecedent, succedent), and b, c and d follow from the sums of the two sides,
so that the cells add up to the number of rows. A condition's degree weighs each row. A missing value has
any degree from 0 to 1, and only what holds throughout that range is counted.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from glassmine.base.arrays import Codes, Floats
from glassmine.base.errors import GlassmineError
from glassmine.data.dataset import Dataset
from glassmine.learners.guha.literals import Literal, Vocabulary
from glassmine.search import degree_kernels
from glassmine.search.covers import MOST_BYTES

_NORMS = {
    "product": degree_kernels.PRODUCT,
    "minimum": degree_kernels.MINIMUM,
    "lukasiewicz": degree_kernels.LUKASIEWICZ,
}


class Degrees:
    """A counter with three strata for each question: where its succedent is false, unknown and true."""

    def __init__(
        self, data: Dataset, vocabularies: Mapping[str, Vocabulary], cedents: Mapping[str, Codes], t_norm: str
    ) -> None:
        count = len(cedents["succedent"])
        if (
            2 * sum(len(words.literals) for words in vocabularies.values()) + 6 * count
        ) * data.n_rows * 8 > MOST_BYTES:
            raise GlassmineError(f"The degrees of these literals need over {MOST_BYTES >> 30} GB. Use fewer.")
        self.norm = _NORMS[t_norm]
        self.bounds = _bounds(data, vocabularies["antecedent"].literals)
        self.clause = np.append(vocabularies["antecedent"].clause, -1).astype(np.int32)
        self.incomplete = np.append((self.bounds[0] != self.bounds[1]).any(axis=1), False)
        self.asked = np.empty((count, 3, data.n_rows))
        self.asked[:, 0] = data.row_weights()
        self.asked[:, 1:] = self._of(data, vocabularies["succedent"], cedents["succedent"])
        if "condition" in cedents:
            self.asked[:, 0] *= self._of(data, vocabularies["condition"], cedents["condition"])[:, 0]
        self.cost = self.cost_of(data.n_rows, count)

    @staticmethod
    def cost_of(n_rows: int, questions: int) -> float:
        return float(n_rows * (2 + questions))

    @staticmethod
    def groups_of(questions: int) -> Codes:
        strata = np.arange(3 * questions)
        return np.where(strata // 3 == np.arange(questions)[:, None], strata % 3, -1).astype(np.int32)

    def _of(self, data: Dataset, words: Vocabulary, cedents: Codes) -> Floats:
        """Degrees by [cedent, least or greatest, row]."""
        out, room = np.empty((len(cedents), 2, data.n_rows)), np.empty(data.n_rows)
        clause = np.append(words.clause, -1).astype(np.int32)
        for end, literals in enumerate(_bounds(data, words.literals)):
            for i, cedent in enumerate(np.ascontiguousarray(cedents)):
                degree_kernels.degree(self.norm, literals, clause, cedent, out[i, end], room)
        return out

    def count(self, cedents: Codes, *, possible: bool = False, power: int = 1) -> Floats:
        out, room = np.empty((len(cedents), len(self.asked), 3)), np.empty((2, self.asked.shape[2]))
        cedents = np.require(cedents, np.int32, ["C", "W"])
        degree_kernels.count(
            self.norm, self.bounds[int(possible)], self.clause, cedents, self.asked, room, out
        )
        return out.reshape(len(cedents), 3 * len(self.asked))


def _bounds(data: Dataset, literals: Sequence[Literal]) -> Floats:
    """Degrees by [least or greatest, literal, row]."""
    out = np.empty((2, len(literals), data.n_rows))
    for i, literal in enumerate(literals):
        if literal.fuzzy is None:
            true, false = literal.formula.truth(data)
            out[:, i] = true, ~false
        else:
            degrees = literal.fuzzy.of(data[literal.column].cells)
            out[:, i] = np.nan_to_num(degrees, nan=0), np.nan_to_num(degrees, nan=1)
    return out
