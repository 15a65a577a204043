"""A linear model: least squares for a number, or the log odds of each class against a baseline class."""

import math
from typing import Any, ClassVar, Literal

import msgspec
import numpy as np
import polars as pl

from glassmine.base.arrays import Floats
from glassmine.base.blas import serial_blas
from glassmine.base.words import counted, exact, p_value, paragraphs, quoted, rounded, text_table
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field, value_text
from glassmine.forms.coding import Coder, Coding, Indicator
from glassmine.forms.diagnostics import Diagnostics
from glassmine.forms.form import Form, Prediction, shares
from glassmine.forms.scores import contrast, prediction, reasons

Estimator = Literal[
    "least squares", "maximum likelihood", "firth", "ridge", "perceptron", "adaline", "hebb", "oja"
]

INTERCEPT = "(intercept)"


class Goodness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The fit to the training rows. ``cases`` is their total weight; the null model has no inputs.

    The log-likelihoods carry no penalty. Only least squares has ``residual_sd`` and ``residual_df``.
    """

    cases: float
    log_likelihood: float
    null_log_likelihood: float
    residual_sd: float | None = None
    residual_df: float | None = None


class Linear(Form, frozen=True, eq=False):
    """``estimates`` has a row for each coded column, and a column for each class but the ``baseline``.

    A regression has one column and no baseline. The estimates are in the inputs' own units. ``std_errors``
    has the same shape, with NaN where inference is withheld. ``spreads`` has, for each input, the standard
    deviation of what it adds to the scores. ``remarks`` are the caveats, as sentences.
    """

    coding: Coding
    estimates: Floats
    std_errors: Floats
    spreads: Floats
    estimator: Estimator
    baseline: int | None = None
    goodness: Goodness | None = None
    remarks: tuple[str, ...] = ()
    diagnostics: Diagnostics = msgspec.field(default_factory=Diagnostics)

    size_unit: ClassVar[tuple[str, str]] = ("coefficient", "coefficients")

    @property
    def size(self) -> int:
        return self.estimates.size

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The classes whose odds are modelled, one for each column of the estimates."""
        return tuple(level for at, level in enumerate(self.schema.classes) if at != self.baseline)

    def weights(self) -> Floats:
        """The estimates, with zeros for the baseline class."""
        return self.estimates if self.baseline is None else np.insert(self.estimates, self.baseline, 0, 1)

    def used(self) -> tuple[Field, ...]:
        return self.coding.used(self.schema)

    @serial_blas()
    def predict(self, data: Dataset) -> Prediction:
        weights = self.weights()
        scores = [block.times(weights) for block in Coder(self.coding, self.schema, data)]
        return prediction(np.concatenate(scores), self.schema)

    @serial_blas()
    def explain(self, data: Dataset) -> list[str]:
        weights, lines = self.weights(), []
        for block in Coder(self.coding, self.schema, data):
            about = contrast(block.times(weights), self.schema)
            effects = [(effect * about).sum(axis=1) for effect in self.coding.effects(block, weights)]
            lines += reasons(self.schema, data, block.rows, about, self.used(), effects)
        return lines

    def importance(self) -> dict[str, float]:
        return shares(self.schema, self.spreads)

    def coefficients(self) -> pl.DataFrame:
        """A row for each coefficient, with its 95 % interval and two-sided p-value (Wald's, unless profiled).

        The columns are ``class``, ``term``, ``input``, ``reference``, ``estimate``, ``std_error``, ``low``,
        ``high``, ``p_value`` and ``log_p``; a logistic model adds ``odds_ratio``, ``odds_ratio_low`` and
        ``odds_ratio_high``. Inference that is withheld is null, and ``remarks`` says why.
        """
        from scipy import special

        from glassmine.base import tails

        order = self.coding.reading_order()
        labels: list[tuple[str, str | None, str | None]] = [(INTERCEPT, None, None)]
        labels += [
            (c.term, self.schema.inputs[c.input].name, c.reference if isinstance(c, Indicator) else None)
            for c in self.coding.columns
        ]
        classes = (None,) if self.schema.regression else self.outcomes
        names = pl.DataFrame(
            [(level, *labels[position]) for level in classes for position in order],
            schema=dict.fromkeys(("class", "term", "input", "reference"), pl.String),
            orient="row",
        )
        estimate, error = self.estimates[order].T.ravel(), self.std_errors[order].T.ravel()
        if self.goodness and (df := self.goodness.residual_df):
            reach, log_p = special.stdtrit(df, 0.975), tails.log_f_tail((estimate / error) ** 2, 1, df)
        else:
            reach, log_p = special.ndtri(0.975), tails.log_normal_tails(estimate / error)
        numbers = {"estimate": estimate, "std_error": error}
        numbers |= {"low": estimate - reach * error, "high": estimate + reach * error}
        if (profile := self.diagnostics.profile) is not None:
            low, high, statistic = (cells[order].T.ravel() for cells in msgspec.structs.astuple(profile))
            wald = np.isnan(statistic)  # the intercepts
            log_p = np.where(wald, log_p, tails.log_chi_square_tail(statistic, 1))
            numbers |= {
                "low": np.where(wald, numbers["low"], low),
                "high": np.where(wald, numbers["high"], high),
            }
        numbers |= {"p_value": np.exp(log_p), "log_p": log_p}
        table = names.hstack(pl.DataFrame(numbers).fill_nan(None))
        if self.schema.regression:
            return table
        return table.with_columns(
            odds_ratio=pl.col("estimate").exp(),
            odds_ratio_low=pl.col("low").exp(),
            odds_ratio_high=pl.col("high").exp(),
        )

    def fit_summary(self) -> str:
        """How well the model fits its training rows, in a sentence."""
        if (fit := self.goodness) is None:
            return ""
        gain, cases = fit.log_likelihood - fit.null_log_likelihood, counted(fit.cases, "case")
        if self.schema.regression:
            spread = f", residual standard deviation {rounded(fit.residual_sd)}" if fit.residual_sd else ""
            return f"On {cases}: R² {-math.expm1(-2 * gain / fit.cases):.4f}{spread}."
        found = self.fit_statistics()
        criteria = f", AIC {found['aic']:,.2f}, BIC {found['bic']:,.2f}" if "aic" in found else ""
        return (
            f"On {cases}: log-likelihood {fit.log_likelihood:,.4f}, deviance {found['deviance']:,.2f} "
            f"({found['null_deviance']:,.2f} with no inputs){criteria}. Pseudo R²: McFadden {found['mcfadden']:.3f}, "
            f"Cox–Snell {found['cox_snell']:.3f}, Nagelkerke {found['nagelkerke']:.3f}."
        )

    def fit_statistics(self) -> dict[str, float]:
        """A logistic model's deviances and pseudo R²; unless it is penalised, AIC, BIC and its overall test too."""
        from glassmine.base.tails import log_chi_square_tail

        if (fit := self.goodness) is None or self.schema.regression:
            return {}
        deviance, null = -2 * fit.log_likelihood, -2 * fit.null_log_likelihood
        cox_snell = -math.expm1((deviance - null) / fit.cases)
        found = {
            "deviance": deviance,
            "null_deviance": null,
            "mcfadden": 1 - deviance / null if null else 0.0,
        }
        found |= {
            "cox_snell": cox_snell,
            "nagelkerke": cox_snell / -math.expm1(-null / fit.cases) if null else 0.0,
        }
        if self.estimator == "maximum likelihood":
            found |= {"aic": deviance + 2 * self.size, "bic": deviance + self.size * math.log(fit.cases)}
            df = self.size - len(self.outcomes)
            found["log_p"] = float(log_chi_square_tail(max(null - deviance, 0), df)) if df else 0.0
        return found

    def missing_rule(self) -> str:
        """What a missing value counts as, input by input, in a sentence."""
        columns, parts = self.coding.columns, []
        for index, group in self.coding.positions().items():
            field, own = self.schema.inputs[index], [columns[position - 1] for position in group]
            terms = [c.term for c in own if isinstance(c, Indicator) and c.missing]
            if not isinstance(own[0], Indicator):
                fill = value_text(own[0].fill, field.kind)
                parts.append(" with ".join([f"{field.name} = {fill}", *map(quoted, terms)]))
            elif terms:
                parts.append(terms[0] if terms[0].startswith(f"{field.name} =") else quoted(terms[0]))
            else:
                parts.append(f"{field.name} = {own[0].reference}")
        return f"A missing value or unseen level counts as: {'; '.join(parts)}." if parts else ""

    def check(self) -> None:
        self.coding.check(self.schema)
        if self.baseline not in (range(len(self.schema.classes)) if self.schema.classes else [None]):
            raise ValueError("the baseline is not one of the classes")
        shape = (self.coding.width, 1 if self.schema.regression else len(self.outcomes))
        if not self.estimates.shape == self.std_errors.shape == shape:
            raise ValueError("the coefficients do not match the coded columns")
        profile = self.diagnostics.profile
        if profile is not None and any(cells.shape != shape for cells in msgspec.structs.astuple(profile)):
            raise ValueError("the profile intervals do not match the coefficients")
        if self.spreads.shape != (len(self.schema.inputs),):
            raise ValueError("the spreads do not match the inputs")
        if not np.isfinite(self.estimates).all() or (self.std_errors <= 0).any():
            raise ValueError("a coefficient or its standard error is impossible")

    def __str__(self) -> str:
        parts = []
        for (level,), table in self.coefficients().group_by("class", maintain_order=True):
            if self.baseline is None:
                header, title = ["term", "estimate", "std error", "95 % interval", "p"], ""
            else:
                header = ["term", "estimate", "std error", "odds ratio", "95 % interval", "p"]
                title = f"Log odds of {quoted(level)} against {quoted(self.schema.classes[self.baseline])}\n"
            lines = [_line(row) for row in table.iter_rows(named=True)]
            shown = [at for at in range(len(header)) if any(line[at] for line in lines)]
            cut = [[line[at] for at in shown] for line in (header, *lines)]
            parts.append(title + text_table(cut[0], cut[1:]))
        parts += filter(None, [str(self.diagnostics)])
        return "\n\n".join([*parts, paragraphs([self.fit_summary(), *self.remarks, self.missing_rule()])])


def _line(row: dict[str, Any]) -> list[str]:
    term = row["term"] if row["reference"] is None else f"{row['term']} (against {row['reference']})"
    odds = "odds_ratio" in row
    ratio = [_ratio(row["odds_ratio"]) if row["input"] is not None else ""] if odds else []
    estimate = f"{row['estimate']:.6g}"
    error = "" if row["std_error"] is None else rounded(row["std_error"])
    if row["low"] is None or row["high"] is None:
        return [term, estimate, error, *ratio, "", "" if row["log_p"] is None else p_value(row["log_p"])]
    if not odds:
        interval = f"{rounded(row['low'])} to {rounded(row['high'])}"
    else:
        interval = ratio[0] and f"{_ratio(row['odds_ratio_low'])} to {_ratio(row['odds_ratio_high'])}"
    return [term, estimate, error, *ratio, interval, p_value(row["log_p"])]


def _ratio(ratio: float) -> str:
    """An odds ratio, with enough digits to tell it from 1."""
    if not 1e-300 < ratio < 1e300:
        return "<1e-300" if ratio < 1 else ">1e+300"
    gap = abs(ratio - 1)
    return exact(round(ratio, 1 - math.floor(math.log10(gap)))) if 1e-12 < gap < 0.01 else rounded(ratio)
