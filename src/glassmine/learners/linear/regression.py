"""What least squares and logistic regression share: rows, columns, and the way back to the user's units."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta, structs

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import Notice, announce
from glassmine.base.words import counted, listing, quoted
from glassmine.data.dataset import TrainingSet
from glassmine.data.parts import added
from glassmine.data.roles import find_level
from glassmine.forms.coding import Coding
from glassmine.forms.linear import Estimator, Goodness, Linear
from glassmine.learners.coding import (
    UNSCALED,
    MaxLevels,
    Moments,
    Weighed,
    learn_coding,
    mean_weight,
    pooled,
    target_moments,
    weighed,
)
from glassmine.learners.linear.design import Design, Target, independent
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

    def rows_fitted(self, data: TrainingSet) -> int:
        holed, lost = _holes(data)
        return data.n_rows - (lost.n_rows if lost and _dropped(data, holed, lost, self.incomplete) else 0)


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

    def design(self, target: Target) -> Design:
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

    def narrowed(self, kept: Ints, target: Target) -> Design:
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
        if (mean := mean_weight(data)) >= 1:
            self.remarks.append("Intervals and p-values take each weight as a number of cases.")
            return data
        self.remark("The weights are too small to be numbers of cases, so they are scaled to average 1.")
        return data.changed(lambda part: replace(part, weights=part.row_weights() / mean))

    def _rows(self, data: TrainingSet, policy: str) -> TrainingSet:
        holed, lost = _holes(data)
        if lost is None:
            return data
        rows, names = counted(lost.n_rows, "row"), listing(holed, most=5)
        if not _dropped(data, holed, lost, policy):
            self.remark(
                f"Kept {rows} with missing values in {names}. A missing number counts as the median, and "
                "being missing has a term of its own where it is common enough. For complete rows only, "
                "set incomplete='drop'."
            )
            return data
        self.remark(
            f"Fitted on the {counted(data.n_rows - lost.n_rows, 'complete row')}, setting aside {rows} with "
            f"missing values in {names}. Every row can still be scored. To fit on all, set incomplete='impute'."
        )
        # Not `where`, which would renumber the levels: the model keeps the schema of the whole table.
        return data.changed(lambda part: part.subset(np.flatnonzero(~_incomplete(holed, part))))


def _incomplete(holed: list[str], part: TrainingSet) -> Flags:
    return np.logical_or.reduce([part[name].missing for name in holed])


class _Lost(NamedTuple):
    """The incomplete rows: their weight in all and by class, or the moments of their target."""

    n_rows: int
    weight: float
    by_class: Floats
    target: Weighed
    rows_left: Ints  # of each class

    @staticmethod
    def of(holed: list[str], part: TrainingSet) -> _Lost:
        gone, classes = _incomplete(holed, part), len(part.schema.classes)
        cells, weights = part.target.cells[gone], part.row_weights()[gone]
        if not classes:
            return _Lost(
                len(cells), weights.sum(), np.empty(0), weighed(cells, weights), np.empty(0, np.int64)
            )
        by_class, left = (
            np.bincount(cells, weights, classes).astype(np.float64),
            np.bincount(part.target.cells[~gone], None, classes),
        )
        return _Lost(len(cells), weights.sum(), by_class, weighed(np.empty(0), None), left)

    def joined(self, other: _Lost) -> _Lost:
        n_rows, weight, by_class = added(self[:3], other[:3])
        return _Lost(
            n_rows, weight, by_class, pooled(self.target, other.target), self.rows_left + other.rows_left
        )


def _holes(data: TrainingSet) -> tuple[list[str], _Lost | None]:
    """The inputs that have missing values, and the rows that lack them."""
    holed = [column.name for column in data.inputs if 0 < column.n_missing < data.n_rows]
    return holed, data.parts.combine(partial(_Lost.of, holed), _Lost.joined) if holed else None


def _dropped(data: TrainingSet, holed: list[str], lost: _Lost, policy: str) -> bool:
    viable = bool(data.n_rows - lost.n_rows > 1 and lost.rows_left.all())
    if policy == "drop" and not viable:
        raise GlassmineError(
            f"Without the {counted(lost.n_rows, 'row')} that lack {listing(holed, most=5)}, too few rows or "
            f"classes of {quoted(data.target.name)} are left. Set incomplete='impute'."
        )
    return policy == "drop" or (policy == "auto" and viable and _dispensable(data, lost))


def _dispensable(data: TrainingSet, lost: _Lost) -> bool:
    """Whether the incomplete rows are few, and being incomplete says nothing about the target."""
    weight = data.total_weight()
    if max(lost.n_rows / data.n_rows, lost.weight / weight) > FEW_INCOMPLETE:
        return False
    if data.schema.regression:
        mean, sd = target_moments(data)
        return bool(abs(lost.target[1].mean - mean) <= UNLIKE * sd / np.sqrt(lost.n_rows))
    priors, found = data.class_weights() / weight, lost.by_class / lost.weight
    return bool((np.abs(found - priors) <= UNLIKE * np.sqrt(priors * (1 - priors) / lost.n_rows)).all())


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
