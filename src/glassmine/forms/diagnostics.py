"""What a statistician checks before trusting a logistic regression."""

import math

import msgspec
import numpy as np
import polars as pl

from glassmine.base.arrays import Flags, Floats
from glassmine.base.words import amount, p_value, rounded, text_table


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base of the plain records below."""


class TermTest(Record, frozen=True):
    """Whether an input matters, with all its coefficients at once. ``vif`` is the largest of its columns'."""

    input: str
    df: int
    vif: float
    wald: float | None = None
    likelihood_ratio: float | None = None


class Step(Record, frozen=True):
    """One move of stepwise selection: ``"+"`` or ``"-"`` an input, or ``"start"``; then the criterion."""

    move: str
    input: str
    criterion: float


class HosmerLemeshow(Record, frozen=True):
    """Observed and expected events in groups of rows by their probability."""

    cases: tuple[float, ...]
    observed: tuple[float, ...]
    expected: tuple[float, ...]

    @classmethod
    def of(cls, event: Flags, probability: Floats, weights: Floats) -> HosmerLemeshow:
        """Groups are (a, b] between the deciles, so that tied probabilities stay together."""
        deciles = np.linspace(0, 1, 11)
        weighted = {} if (weights == 1).all() else {"weights": weights, "method": "inverted_cdf"}
        return cls.between(np.quantile(probability, deciles, **weighted), event, probability, weights)  # type: ignore[call-overload]

    @classmethod
    def between(cls, deciles: Floats, event: Flags, probability: Floats, weights: Floats) -> HosmerLemeshow:
        group = np.searchsorted(np.unique(deciles)[1:-1], probability)
        sums = np.array([np.bincount(group, weights * cells) for cells in (1, event, probability)])
        return cls(*(tuple(row) for row in sums[:, sums[0] > 0].tolist()))

    def test(self, held_out: bool = False) -> tuple[float, int, float]:
        """Chi-square, df and log p. On the rows that were fitted, two degrees of freedom are spent."""
        from glassmine.base.tails import log_chi_square_tail

        cases, observed, expected = map(np.array, (self.cases, self.observed, self.expected))
        variance = np.maximum(expected * (1 - expected / cases), 1e-12)
        statistic, df = float(np.sum((observed - expected) ** 2 / variance)), len(cases) - 2 * (not held_out)
        return statistic, df, float(log_chi_square_tail(statistic, df)) if len(cases) >= 3 else math.nan


class Profile(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """Profile-likelihood limits and likelihood-ratio statistics, shaped as the estimates; NaN where absent."""

    low: Floats
    high: Floats
    statistic: Floats


class Diagnostics(msgspec.Struct, frozen=True, eq=False, omit_defaults=True, forbid_unknown_fields=True):
    terms: tuple[TermTest, ...] = ()
    calibration: HosmerLemeshow | None = None
    profile: Profile | None = None
    path: tuple[Step, ...] = ()

    def term_tests(self) -> pl.DataFrame:
        """``p_value`` is the likelihood ratio's where there is one, else Wald's."""
        from glassmine.base.tails import log_chi_square_tail

        types = {"input": pl.String, "df": pl.Int64} | dict.fromkeys(
            ("vif", "wald", "likelihood_ratio"), pl.Float64
        )
        table = pl.DataFrame(
            [msgspec.structs.astuple(term) for term in self.terms], schema=types, orient="row"
        )
        statistic = table["likelihood_ratio"].fill_null(table["wald"]).to_numpy()
        log_p = pl.Series(log_chi_square_tail(statistic, table["df"].to_numpy())).fill_nan(None)
        return table.with_columns(p_value=log_p.exp(), log_p=log_p)

    def __str__(self) -> str:
        parts = []
        if self.path:
            moves = [(f"{step.move} {step.input}", f"{step.criterion:,.3f}") for step in self.path]
            parts.append(text_table(("stepwise", "criterion"), moves))
        tests = self.term_tests().drop_nulls("log_p")
        if tests.height:
            kind = "wald" if self.profile is None else "likelihood_ratio"
            rows = [
                (
                    row["input"],
                    rounded(row[kind]),
                    str(row["df"]),
                    p_value(row["log_p"]),
                    f"{row['vif']:,.2f}",
                )
                for row in tests.to_dicts()
            ]
            parts.append(
                text_table(("input", f"{kind.replace('_', ' ')} chi-square", "df", "p", "VIF"), rows)
            )
        if (groups := self.calibration) is not None and len(groups.cases) >= 3:
            statistic, df, log_p = groups.test()
            counts = [("cases", *map(amount, groups.cases)), ("observed", *map(amount, groups.observed))]
            counts.append(("expected", *(f"{count:,.1f}" for count in groups.expected)))
            table = text_table(("group", *(str(i + 1) for i in range(len(groups.cases)))), counts)
            parts.append(
                f"Hosmer–Lemeshow: chi-square {rounded(statistic)}, df {df}, p = {p_value(log_p)}\n{table}"
            )
        return "\n\n".join(parts)
