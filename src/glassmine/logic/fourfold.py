"""The four-fold table of a rule."""

import math

import msgspec


class FourFold(msgspec.Struct, frozen=True):
    """Weighted counts of rows. A ratio whose denominator is zero is NaN.

    ==============  =========  =============
    ..              succedent  not succedent
    antecedent      ``a``      ``b``
    not antecedent  ``c``      ``d``
    ==============  =========  =============
    """

    a: float
    b: float
    c: float
    d: float

    @property
    def total(self) -> float:
        return self.a + self.b + self.c + self.d

    @property
    def cover(self) -> float:
        return self.a + self.b

    @property
    def support(self) -> float:
        return ratio(self.a, self.total)

    @property
    def confidence(self) -> float:
        return ratio(self.a, self.cover)

    @property
    def prevalence(self) -> float:
        """The succedent's share of all rows."""
        return ratio(self.a + self.c, self.total)

    @property
    def lift(self) -> float:
        return ratio(self.confidence, self.prevalence)


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
