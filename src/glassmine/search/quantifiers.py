"""GUHA's quantifiers: conditions on a four-fold table (Hájek and Havránek; Rauch).

Thresholds are read as decimal fractions and ratios compared by cross-multiplying, so a rule that lies
exactly on a threshold holds. A table whose antecedent covers nothing satisfies no quantifier.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.threads import checkpoint
from glassmine.base.words import quoted
from glassmine.search.tables import ROUNDING, Tables, log_fisher, phi

# The class of a quantifier says how it responds to a table, and so what may be pruned and deduced.
Family = Literal[
    "base", "support", "implicational", "double", "equivalence", "symmetric", "above", "below", "own"
]
type Test = Callable[[Tables], Flags]

ALPHA = 0.05
_GRID = 1001


@dataclass(frozen=True)
class Quantifier:
    """``least_a`` and ``least_confidence`` are necessary for ``test``, and far cheaper."""

    name: str
    family: Family
    test: Test
    statistical: bool = False
    least_a: float = 0.0
    least_confidence: float = 0.0
    degree: Callable[[Tables], Floats] | None = None


def holds(quantifiers: Sequence[Quantifier], tables: Tables) -> Flags:
    """Where all the quantifiers are true. The costly ones see only the tables that the others passed."""
    good = tables.r > 0
    for quantifier in sorted(quantifiers, key=lambda q: (q.family == "own", q.statistical)):
        if quantifier.statistical or quantifier.family == "own":
            good[good] = quantifier.test(tables.take(good))
        else:
            good &= quantifier.test(tables)
    return good


def fraction(number: float) -> Fraction:
    """The fraction that a user means by a number: 11/20 for 0.55, and 2/3 for 2 / 3."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if float(simple) == number else Fraction(number)


def at_least(part: Array, whole: Array, threshold: Fraction) -> Flags:
    """part / whole >= threshold, and false where ``whole`` is zero."""
    return (part * float(threshold.denominator) >= whole * float(threshold.numerator)) & (whole > 0)


def number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """A threshold that the user gave, checked."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        span = f"from {low:g} " + ("up" if high == math.inf else f"to {high:g}")
        raise GlassmineError(f"{quoted(name)} must be a number {span}, not {value!r}.")
    return min(float(value), 1e300)


def quantifier(name: str, given: Any) -> Quantifier:
    """One entry of a task's ``quantifiers``. A function of a, b, c and d may go by any name."""
    if callable(given):
        return Quantifier(name, "own", lambda tables: _own(given, tables))
    if name not in BUILDERS:
        raise unknown("quantifier", name, BUILDERS)
    return BUILDERS[name](name, given)


def _own(function: Callable[..., object], tables: Tables) -> Flags:
    def test(*cells: float) -> bool:
        try:
            return bool(function(*cells))
        except ZeroDivisionError:
            return False

    return np.fromiter(map(test, *(cells.tolist() for cells in tables[:4]), strict=True), dtype=np.bool_)


def _parameters(name: str, given: Any, defaults: Mapping[str, Any]) -> list[Any]:
    """Parameters by name, by position, or the first alone."""
    if not isinstance(given, Mapping):
        values = list(given) if isinstance(given, list | tuple) else [given]
        if len(values) > len(defaults):
            raise GlassmineError(f"{quoted(name)} takes {' and '.join(defaults)}, not {given!r}.")
        given = dict(zip(defaults, values, strict=False))
    for key in given:
        if key not in defaults:
            raise unknown(f"{name} parameter", key, defaults)
    return [given.get(key, default) for key, default in defaults.items()]


def _parameter(
    name: str, given: Any, key: str, default: float | None, low: float, high: float = math.inf
) -> float:
    return number(name, _parameters(name, given, {key: default})[0], low, high)


def _base(name: str, given: Any) -> Quantifier:
    least = number(name, given, 0) - ROUNDING
    return Quantifier(name, "base", lambda t: t.a >= least, least_a=least)


def _cover(name: str, given: Any) -> Quantifier:
    least = number(name, given, 0) - ROUNDING
    return Quantifier(name, "own", lambda t: t.r >= least)


def _support(name: str, given: Any) -> Quantifier:
    least = fraction(number(name, given, 0, 1))
    return Quantifier(name, "support", lambda t: at_least(t.a, t.n, least))


# Successes and trials, for the three classes that come in founded, lower and upper critical forms.
_TRIALS: dict[Family, Callable[[Tables], tuple[Floats, Floats]]] = {
    "implicational": lambda t: (t.a, t.r),
    "double": lambda t: (t.a, t.r + t.c),
    "equivalence": lambda t: (t.a + t.d, t.n),
}


def _founded(family: Family) -> Callable[[str, Any], Quantifier]:
    def build(name: str, given: Any) -> Quantifier:
        p = _parameter(name, given, "p", 0.9, 0, 1)
        least, confidence = fraction(p), 0.0 if family == "equivalence" else p
        return Quantifier(name, family, lambda t: at_least(*_TRIALS[family](t), least), False, 0, confidence)

    return build


def _upper_tail(successes: Floats, trials: Floats, p: float | Floats) -> Floats:
    """P(Bin(trials, p) >= successes)."""
    from scipy import special

    inner = special.betainc(np.maximum(successes, 1), trials - successes + 1, p)
    return np.where(successes > 0, inner, 1.0)


def _critical(family: Family, lower: bool) -> Callable[[str, Any], Quantifier]:
    def build(name: str, given: Any) -> Quantifier:
        p, alpha = (number(name, x, 0, 1) for x in _parameters(name, given, {"p": 0.9, "alpha": ALPHA}))

        def test(tables: Tables) -> Flags:
            successes, trials = _TRIALS[family](tables.observed())
            if lower:
                return _upper_tail(successes, trials, p) <= alpha * (1 + ROUNDING)
            return _upper_tail(trials - successes, trials, 1 - p) > alpha * (1 + ROUNDING)

        # A binomial reaches its mean at least half the time.
        confidence = p if lower and alpha < 0.49 and family != "equivalence" else 0.0
        return Quantifier(name, family, test, statistical=True, least_confidence=confidence)

    return build


def _above(name: str, given: Any) -> Quantifier:
    least = 1 + fraction(_parameter(name, given, "p", None, 0))
    return Quantifier(name, "above", lambda t: at_least(t.a * t.n, t.r * t.m, least))


def _below(name: str, given: Any) -> Quantifier:
    most = 1 - fraction(_parameter(name, given, "p", None, 0, 1))
    return Quantifier(name, "below", lambda t: at_least(-t.a * t.n, t.r * t.m, -most))


def _deviation(name: str, given: Any) -> Quantifier:
    factor = math.exp(_parameter(name, given, "delta", 0, 0, 100))
    return Quantifier(name, "symmetric", lambda t: t.a * t.d > factor * (t.b * t.c))


def _fisher(name: str, given: Any) -> Quantifier:
    level = math.log(_parameter(name, given, "alpha", ALPHA, 1e-300, 1)) + ROUNDING
    return Quantifier(name, "symmetric", lambda t: (t.a * t.d > t.b * t.c) & (log_fisher(t) <= level), True)


def _chi_square(name: str, given: Any) -> Quantifier:
    from scipy import special

    critical = -special.ndtri(_parameter(name, given, "alpha", ALPHA, 1e-300, 0.499))
    return Quantifier(name, "symmetric", lambda t: phi(t) * np.sqrt(t.n / t.unit) >= critical, True)


def _fuzzy_implication(name: str, given: Any) -> Quantifier:
    """The degree to which "the probability is high" is borne out. Our construction, after Holeňa (1998)."""
    *spans, wanted = _parameters(name, given, {"p": (0.8, 0.9), "alpha": (0.01, 0.1), "degree": 0.5})
    ends = [span if isinstance(span, list | tuple) else (span, span) for span in spans]
    if any(len(pair) != 2 for pair in ends):
        raise GlassmineError(f"The p and alpha of {quoted(name)} are pairs, as in p = [0.8, 0.9].")
    (low, high), (sure, doubtful) = (sorted(number(name, x, 0, 1) for x in pair) for pair in ends)
    least = max(number(name, wanted, 0, 1) - ROUNDING, ROUNDING)
    grid = np.linspace(low, high, _GRID)
    excuse = np.linspace(0, 1, _GRID) * (high > low)  # one less the degree to which p belongs to the null

    def degree(tables: Tables) -> Floats:
        seen = tables.observed()
        pairs, back = np.unique(np.column_stack([seen.a, seen.r]), axis=0, return_inverse=True)
        truth = np.empty(len(pairs))
        for start in range(0, len(pairs), 128):
            checkpoint()
            some = pairs[start : start + 128]
            tail = _upper_tail(some[:, :1], some[:, 1:], grid)
            slope = (doubtful - tail) / (doubtful - sure) if doubtful > sure else 0
            significance = np.where(tail <= sure * (1 + ROUNDING), 1, np.maximum(slope, 0))
            truth[start : start + 128] = np.minimum(excuse + significance, 1).min(axis=1)
        return truth[back.ravel()]

    confidence = low if doubtful < 0.49 else 0.0
    return Quantifier(name, "implicational", lambda t: degree(t) >= least, True, 0, confidence, degree)


BUILDERS: dict[str, Callable[[str, Any], Quantifier]] = {
    "base": _base,
    "support": _support,
    "cover": _cover,
    "founded_implication": _founded("implicational"),
    "lower_critical_implication": _critical("implicational", lower=True),
    "upper_critical_implication": _critical("implicational", lower=False),
    "double_founded_implication": _founded("double"),
    "double_lower_critical_implication": _critical("double", lower=True),
    "double_upper_critical_implication": _critical("double", lower=False),
    "founded_equivalence": _founded("equivalence"),
    "lower_critical_equivalence": _critical("equivalence", lower=True),
    "upper_critical_equivalence": _critical("equivalence", lower=False),
    "above_average": _above,
    "below_average": _below,
    "simple_deviation": _deviation,
    "fisher": _fisher,
    "chi_square": _chi_square,
    "fuzzy_implication": _fuzzy_implication,
}


def least_a(test: Test, m: Floats, n: Floats) -> Floats:
    """The least ``a`` with which a rule, or any narrowing of it, can pass ``test`` on complete rows.

    No narrowing beats the table (a, 0, m - a, n - m), and that table only gains from a larger ``a``.
    """
    failing, passing = np.zeros_like(m), m + 1
    while (open_ := passing - failing > 1).any():
        middle = np.where(open_, (failing + passing) // 2, np.minimum(passing, m))
        good = test(Tables.of(middle, np.zeros_like(m), m - middle, n - m))
        failing, passing = np.where(open_ & ~good, middle, failing), np.where(open_ & good, middle, passing)
    return np.where(passing > 1, passing, 0.0)  # the ideal table says nothing about a = 0
