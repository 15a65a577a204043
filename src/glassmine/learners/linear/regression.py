"""What least squares and logistic regression share: rows, columns, and the way back to the user's units."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta, structs

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import Notice, announce
from glassmine.base.words import counted, listing, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.data.roles import find_level
from glassmine.forms.coding import Coding
from glassmine.forms.linear import Estimator, Goodness, Linear
from glassmine.learners.coding import UNSCALED, MaxLevels, Moments, learn_coding, moments
from glassmine.learners.linear.design import Design, independent
from glassmine.learners.method import Settings

FEW_INCOMPLETE = 0.05  # the share of rows that may be set aside unasked
UNLIKE = 3.0  # standard errors between the incomplete rows' target and everyone's


class RegressionSettings(Settings, frozen=True, kw_only=True):
    incomplete: Annotated[
        Literal["auto", "drop", "impute"],
        Meta(
            description="Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', "
            "which drops them if they are at most 5 % of the rows and ordinary in their target."
        ),
    ] = "auto"
    reference: Annotated[
        dict[str, str | bool | int | float] | None,
        Meta(description="By column, the level that the others are read against; otherwise the first."),
    ] = None
    max_levels: MaxLevels = 100


class Solution(NamedTuple):
    """Coefficients of the standardised columns, a row for each output, and a covariance matrix for each."""

    estimator: Estimator
    coefficients: Floats
    covariances: Floats | None
    goodness: Goodness


class Regression:
    """A table made ready for fitting. It gathers the remarks that the model will carry.

    ``wide`` says that there are no more rows than columns, so that only a penalised fit means anything.
    """

    def __init__(self, data: TrainingSet, settings: RegressionSettings) -> None:
        self.remarks: list[str] = []
        self.references = _references(data, settings)
        self.data = self._weighted(self._rows(data, settings.incomplete))
        self.coding = learn_coding(self.data, settings.max_levels, self.references)
        used = self.coding.positions()
        if flat := [column.name for at, column in enumerate(data.inputs) if at not in used]:
            self.remark(f"Left out, as constant in the rows fitted: {listing(flat)}.")

    def remark(self, text: str, level: Literal["note", "warning"] = "note") -> None:
        self.remarks.append(text)
        announce(Notice(text, level))

    def design(self, target: Array) -> Design:
        """Code the rows, less the columns that repeat others. This sets ``gram`` and ``wide``."""
        design = Design(self.coding, self.data, target)
        self.gram = design.gram()
        kept = independent(self.gram, self.coding.reading_order())
        self.wide = len(kept) + 0.5 > design.cases
        if self.wide or len(kept) == design.width:
            return design
        terms = self.terms(np.setdiff1d(np.arange(design.width), kept))
        self.remark(f"Left out as redundant, since earlier terms determine them: {listing(terms, most=12)}.")
        return self.narrowed(kept, target)

    def narrowed(self, kept: Ints, target: Array) -> Design:
        """Go on with the coded columns at these positions only."""
        self.coding, self.gram = self.coding.only(kept), self.gram[np.ix_(kept, kept)]
        return Design(self.coding, self.data, target)

    def scales(self) -> Floats:
        """What each coded column was divided by."""
        numbers = [number.scale for number in self.coding.numbers]
        return np.array([1.0, *numbers, *[1.0] * len(self.coding.indicators)])

    def terms(self, positions: Iterable[int]) -> list[str]:
        """The names of the columns at these positions, in reading order, without the constant."""
        columns, wanted = self.coding.columns, set(positions) - {0}
        return [columns[at - 1].term for at in self.coding.reading_order() if at in wanted]

    def form(
        self,
        solution: Solution,
        *,
        baseline: int | None = None,
        withheld: Flags | None = None,
        target: Moments = UNSCALED,
    ) -> Linear:
        """The model in the units of the inputs, and of a ``target`` that was standardised."""
        numbers = self.coding.numbers
        scales, origin = self.scales(), np.zeros(self.coding.width)
        origin[: 1 + len(numbers)] = [1, *(-number.centre / number.scale for number in numbers)]
        estimates = solution.coefficients.copy()
        estimates[:, 0] = estimates @ origin
        errors = np.full_like(estimates, np.nan)
        for output, covariance in enumerate(() if solution.covariances is None else solution.covariances):
            errors[output] = np.sqrt([origin @ covariance @ origin, *np.diag(covariance)[1:]])
        if withheld is not None:
            errors[:, withheld] = np.nan
        estimates, errors = estimates * (target.sd / scales), errors * (target.sd / scales)
        estimates[:, 0] += target.mean
        plain = tuple(structs.replace(n, mean=n.centre, centre=0.0, scale=1.0) for n in numbers)
        return Linear(
            schema=self.data.schema,
            coding=Coding(plain, self.coding.indicators),
            estimates=estimates.T.copy(),
            std_errors=errors.T.copy(),
            spreads=self._spreads(solution.coefficients, baseline) * target.sd,
            estimator=solution.estimator,
            baseline=baseline,
            goodness=solution.goodness,
            remarks=tuple(self.remarks),
        )

    def _spreads(self, coefficients: Floats, baseline: int | None) -> Floats:
        if baseline is not None:  # measure from the average class, so that the baseline does not matter
            priors = self.data.class_weights() / self.gram[0, 0]
            coefficients = np.insert(coefficients, baseline, 0, axis=0)
            coefficients = 2 * np.sqrt(priors)[:, None] * (coefficients - priors @ coefficients)
        means = self.gram[0] / self.gram[0, 0]
        spreads = np.zeros(len(self.data.inputs))
        for index, group in self.coding.positions().items():
            covariance = self.gram[np.ix_(group, group)] / self.gram[0, 0]
            covariance -= np.outer(means[group], means[group])
            spreads[index] = np.sum(coefficients[:, group] @ covariance * coefficients[:, group])
        return np.sqrt(np.maximum(spreads, 0))

    def _weighted(self, data: TrainingSet) -> TrainingSet:
        if data.weights is None:
            return data
        if (mean := data.weights.mean()) >= 1:
            self.remarks.append("Intervals and p-values take each weight as a number of cases.")
            return data
        self.remark("The weights are too small to be numbers of cases, so they are scaled to average 1.")
        return replace(data, weights=data.weights / mean)

    def _rows(self, data: TrainingSet, policy: str) -> TrainingSet:
        holed = [column for column in data.inputs if column.missing.any() and not column.missing.all()]
        if not holed:
            return data
        incomplete = np.logical_or.reduce([column.missing for column in holed])
        rows, names = counted(np.count_nonzero(incomplete), "row"), listing((c.name for c in holed), most=5)
        complete = np.flatnonzero(~incomplete)
        classes = len(data.schema.classes)
        viable = len(complete) > 1 and (
            not classes or np.bincount(data.target.cells[complete], None, classes).all()
        )
        if policy == "drop" and not viable:
            raise GlassmineError(
                f"Without the {rows} that lack {names}, too few rows or classes of "
                f"{quoted(data.target.name)} are left. Set incomplete='impute'."
            )
        if policy == "impute" or (policy == "auto" and not (viable and _dispensable(data, incomplete))):
            self.remark(
                f"Kept {rows} with missing values in {names}. A missing number counts as the median, and "
                "being missing has a term of its own where it is common enough. For complete rows only, "
                "set incomplete='drop'."
            )
            return data
        self.remark(
            f"Fitted on the {counted(len(complete), 'complete row')}, setting aside {rows} with missing "
            f"values in {names}. Every row can still be scored. To fit on all, set incomplete='impute'."
        )
        # Not `take`, which would renumber the levels: the model keeps the schema of the whole table.
        return replace(
            data,
            columns=tuple(Column(column.field, column.cells[complete]) for column in data.columns),
            n_rows=len(complete),
            weights=None if data.weights is None else data.weights[complete],
        )


def _dispensable(data: TrainingSet, incomplete: Flags) -> bool:
    """Whether the incomplete rows are few, and being incomplete says nothing about the target."""
    weights, cells = data.row_weights(), data.target.cells
    lost = weights[incomplete]
    if max(incomplete.mean(), lost.sum() / weights.sum()) > FEW_INCOMPLETE:
        return False
    if data.schema.regression:
        mean, sd = moments(cells, data.weights)
        return bool(abs(moments(cells[incomplete], lost).mean - mean) <= UNLIKE * sd / np.sqrt(len(lost)))
    priors = data.class_weights() / weights.sum()
    found = np.bincount(cells[incomplete], lost, len(priors)) / lost.sum()
    return bool((np.abs(found - priors) <= UNLIKE * np.sqrt(priors * (1 - priors) / len(lost))).all())


def _references(data: TrainingSet, settings: RegressionSettings) -> dict[str, str]:
    chosen = {}
    for name, label in (settings.reference or {}).items():
        if not data[name].field.categorical:
            raise GlassmineError(
                f"{quoted(name)} holds numbers, so it has no reference level. For categories, give it the "
                "type 'nominal' in `types`."
            )
        chosen[name] = find_level(data[name].field, label, f"level of {quoted(name)} called")
    return chosen
