"""Many four-fold tables at once, and their measures. A ratio whose denominator is zero is NaN."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Floats

ROUNDING = 1e-9  # forgiven in sums of weights and in the logarithm of a p-value


class Tables(NamedTuple):
    """``unit`` is the weight that counts as one observation in a statistical test."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    unit: Floats

    @classmethod
    def of(cls, *cells: Array, unit: Array | float = 1.0) -> Tables:
        """From a, b, c and d."""
        return cls(*np.broadcast_arrays(*(np.asarray(x, dtype=np.float64) for x in (*cells, unit))))

    @property
    def r(self) -> Floats:
        return self.a + self.b

    @property
    def m(self) -> Floats:
        return self.a + self.c

    @property
    def n(self) -> Floats:
        return self.a + self.b + self.c + self.d

    def take(self, which: Array) -> Tables:
        return Tables(*(cells[which] for cells in self))

    def mirrored(self) -> Tables:
        """The tables of the same antecedents with the opposite succedents."""
        return Tables(self.b, self.a, self.d, self.c, self.unit)

    def observed(self) -> Tables:
        """In whole observations, rounded against the rule."""
        a, d = (np.floor(cells / self.unit + ROUNDING) for cells in (self.a, self.d))
        b, c = (np.ceil(cells / self.unit - ROUNDING) for cells in (self.b, self.c))
        return Tables.of(np.maximum(a, 0), np.abs(b), np.abs(c), np.maximum(d, 0))


def ratio(part: Array, whole: Array) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return part / whole


def log_fisher(tables: Tables) -> Floats:
    """ln of Fisher's one-sided p: the chance of so large an ``a`` if the two sides were unrelated."""
    from glassmine.search import table_kernels

    out = np.empty(len(tables.a))
    table_kernels.log_fisher(np.array(tables.observed()[:4]), out)
    return out


def phi(t: Tables) -> Floats:
    """The correlation of antecedent and succedent. Chi-square is n times its square."""
    return ratio(t.a * t.d - t.b * t.c, np.sqrt(t.r * t.m * (t.c + t.d) * (t.b + t.d)))


MEASURES: dict[str, Callable[[Tables], Floats]] = {
    "support": lambda t: ratio(t.a, t.n),
    "confidence": lambda t: ratio(t.a, t.r),
    "lift": lambda t: ratio(t.a * t.n, t.r * t.m),
    "leverage": lambda t: ratio(t.a * t.d - t.b * t.c, t.n**2),
    "conviction": lambda t: ratio(t.r * (t.b + t.d), t.n * t.b),
    "phi": phi,
}
