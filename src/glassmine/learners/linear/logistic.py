"""Logistic regression, binary and multinomial, by maximum likelihood.

Where inputs separate the classes, no maximum exists. Two classes are then fitted with Firth's penalty, as
Heinze and Schemper (2002) advise, and more than two with a small ridge.
"""

from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import amount, counted, listing, quoted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.coding import Coding
from glassmine.forms.diagnostics import Step
from glassmine.forms.linear import Estimator, Goodness, Linear
from glassmine.learners.linear import likelihood
from glassmine.learners.linear.design import Design
from glassmine.learners.linear.diagnosis import diagnose
from glassmine.learners.linear.likelihood import Maximum
from glassmine.learners.linear.regression import Regression, RegressionSettings, Solution
from glassmine.learners.linear.stepwise import Criterion, Direction, select
from glassmine.learners.method import Method

MOST_COEFFICIENTS = 250_000
MOST_FOR_NEWTON = 2100  # coefficients; the information matrix has their square
MOST_CLASSES = 100
MOST_FOR_FIRTH = 500
MOST_FOR_STEPWISE = 500
UNBOUNDED = 100  # times its variance under Firth's penalty: such a coefficient was running to infinity
HEAD_START = 18
FEW_PER_TERM = 10

_RIDGED = "so a small ridge penalty keeps the coefficients finite, and intervals and p-values are withheld."


class LogisticSettings(RegressionSettings, frozen=True, kw_only=True):
    inference: Annotated[
        Literal["wald", "profile"],
        Meta(
            description="'profile' gives profile-likelihood intervals and likelihood-ratio tests, by refitting."
        ),
    ] = "wald"
    stepwise: Annotated[
        Criterion | None,
        Meta(description="Select inputs step by step, by 'aic', 'bic' or 'p' (in at 0.05, out at 0.1)."),
    ] = None
    direction: Annotated[
        Direction,
        Meta(
            description="Of stepwise selection: 'both' starts from all inputs and 'forward' from none, and either "
            "may step back; 'backward' only removes."
        ),
    ] = "both"


def fit(data: TrainingSet, settings: LogisticSettings) -> Linear:
    regression = Regression(data, settings)
    classes = len(data.schema.classes)
    if (size := regression.coding.width * (classes - 1)) > MOST_COEFFICIENTS:
        raise GlassmineError(
            f"{classes:,} classes of {quoted(data.target.name)} need {size:,} coefficients, and the limit is "
            f"{MOST_COEFFICIENTS:,}. Leave inputs out with `exclude`, lower `max_levels`, or fit a tree."
        )
    baseline = _baseline(regression)
    order = np.array([baseline, *(at for at in range(classes) if at != baseline)])
    totals = regression.data.class_weights()[order]

    def target(part: TrainingSet) -> Ints:
        return np.argsort(order)[part.target.cells]

    design = regression.design(target)
    path: tuple[Step, ...] = ()
    if settings.stepwise is not None and classes > 1:
        kept, path = _select(regression, design, totals, settings.stepwise, settings.direction)
        design = regression.narrowed(kept, target)
    estimator, maximum, withheld = _maximise(regression, design, likelihood.null_model(design, totals))
    if maximum.outcome == "unfinished":
        regression.remark("The fit did not converge, so its coefficients are rough.", "warning")

    covariances = None
    if maximum.covariance is not None:
        blocks = maximum.covariance.reshape(2 * maximum.coefficients.shape)
        covariances = np.einsum("cicj->cij", blocks)
        if estimator == "maximum likelihood" and totals.min() < FEW_PER_TERM * (design.width - 1):
            regression.remark(
                f"The class {quoted(data.schema.classes[order[totals.argmin()]])} has {amount(totals.min())} "
                f"cases for {counted(design.width - 1, 'term')}. With under {FEW_PER_TERM} a term, odds "
                "ratios tend to be overstated."
            )
    goodness = Goodness(design.cases, maximum.log_likelihood, float(totals @ np.log(totals / design.cases)))
    solution = Solution(estimator, maximum.coefficients, covariances, goodness)
    objective = likelihood.firth_expansion if estimator == "firth" else likelihood.expansion
    expand = partial(objective, design) if settings.inference == "profile" else None
    diagnostics = replace(diagnose(regression, design, maximum, withheld, expand), path=path)
    return replace(regression.form(solution, baseline=baseline, withheld=withheld), diagnostics=diagnostics)


def _select(
    regression: Regression, design: Design, totals: Floats, criterion: Criterion, direction: Direction
) -> tuple[Ints, tuple[Step, ...]]:
    """The positions of the coded columns that stepwise selection keeps, and its steps."""
    start = likelihood.null_model(design, totals)
    if regression.wide or start.size > MOST_FOR_STEPWISE:
        raise GlassmineError(
            f"Stepwise selection needs more rows than terms, and at most {MOST_FOR_STEPWISE} coefficients; here "
            f"are {start.size:,} for {counted(design.n_rows, 'row')}. Use a `select` step in `prepare` instead."
        )
    columns = {regression.data.inputs[i].name: group for i, group in regression.coding.positions().items()}
    chosen, path = select(
        partial(likelihood.expansion, design), start, columns, design.cases, criterion, direction
    )
    regression.remark(
        f"Stepwise selection kept {len(chosen)} of {counted(len(columns), 'input')}. Intervals and p-values "
        "do not allow for that choice, so they are too optimistic."
    )
    return np.sort([0, *(at for name in chosen for at in columns[name])]), path


def _baseline(regression: Regression) -> int:
    """Of two classes, the one that is not of interest; of more, the reference or else the first."""
    schema = regression.data.schema
    asked = regression.references.get(schema.target.name)
    if asked is not None:
        return schema.classes.index(asked)
    return int(len(schema.classes) == 2 and schema.classes[0] == schema.positive)


def _maximise(
    regression: Regression, design: Design, start: Floats
) -> tuple[Estimator, Maximum, Flags | None]:
    """The best fit that the data allow, and the columns whose inference is withheld from it."""
    if not start.size:  # a fold with one class
        return "maximum likelihood", Maximum(start, None, 0.0, "converged"), None
    binary = len(start) == 1
    counts = _counts(design, len(start) + 1)
    if regression.wide:
        cause = f"{counted(design.n_rows, 'row')} cannot settle {counted(design.width, 'term')}"
    elif not binary and (names := _inputs_with_empty_cells(regression, counts)):
        cause = f"Separation: some levels of {listing(names, most=5)} never occur with some classes"
    elif start.size > MOST_FOR_NEWTON or len(start) >= MOST_CLASSES:
        cause = f"Inference is limited to {MOST_FOR_NEWTON:,} coefficients and {MOST_CLASSES} classes"
    else:
        # A level with one class is on its way to infinity: starting it far along saves a dozen steps.
        pure = (counts[:1] == 0).astype(np.float64) - (counts[1:] == 0)
        pure[:, : 1 + len(regression.coding.numbers)] = 0
        plain = likelihood.newton(design, start + HEAD_START * pure)
        if plain.outcome != "separated":
            return "maximum likelihood", plain, None
        if binary and design.width <= MOST_FOR_FIRTH:
            return "firth", *_firth(
                regression, design, [start, np.where(pure, pure, plain.coefficients)], plain
            )
        cause = _separation(regression, plain)
    regression.remark(f"{cause}, {_RIDGED}", "warning")
    return "ridge", likelihood.ridge(design, start, regression.gram), None


def _firth(
    regression: Regression, design: Design, starts: list[Floats], plain: Maximum
) -> tuple[Maximum, Flags]:
    penalised = likelihood.firth(design, starts)
    unbounded = np.ones(design.width, dtype=np.bool_)
    if plain.covariance is not None and penalised.covariance is not None:
        unbounded = np.diag(plain.covariance) > UNBOUNDED * np.diag(penalised.covariance)
    if unbounded[1:].all() or not unbounded[1:].any():
        unbounded[:] = True
        cause, whose = _separation(regression, plain), "Wald intervals and p-values"
    else:
        terms = listing(regression.terms(np.flatnonzero(unbounded)))
        cause, whose = (
            f"Separation: {terms} can settle the class of some rows outright",
            "Their Wald intervals and p-values",
        )
    regression.remark(
        f"{cause}, so ordinary estimates would be infinite and Firth's penalised ones are given. "
        f"{whose} would mislead, and are withheld; those of inference='profile' are valid.",
        "warning",
    )
    return penalised, unbounded


def _counts(design: Design, classes: int) -> Floats:
    """Each coded column's sum in each class: for the constant and the indicators, a number of rows."""
    codes = np.arange(classes)[:, None]
    return design.total(lambda part: part.totals((part.target == codes).astype(np.float64)))


def _inputs_with_empty_cells(regression: Regression, counts: Floats) -> list[str]:
    """The inputs with a level, the reference included, that some class never has. Each is a separation."""
    names = []
    for index, group in regression.coding.positions().items():
        cells = counts[:, [at for at in group if at > len(regression.coding.numbers)]]
        if not cells.all() or (cells.sum(axis=1) == counts[:, 0]).any():
            names.append(regression.data.inputs[index].name)
    return names


def _spans(coding: Coding, part: TrainingSet) -> Floats:
    """By [number, class]: the least value, and the greatest negated."""
    members = [part.target.cells == at for at in range(len(part.schema.classes))]
    spans = np.empty((len(coding.numbers), len(members), 2))
    for own, number in zip(spans, coding.numbers, strict=True):
        values = number.of(part.inputs[number.input].cells)
        own[:] = [(values[rows].min(initial=np.inf), -values[rows].max(initial=-np.inf)) for rows in members]
    return spans


def _separation(regression: Regression, plain: Maximum) -> str:
    """Name the numbers that cut a class off unaided; failing that, the inputs whose effects grew most."""
    data, coding = regression.data, regression.coding
    alone = []
    spans = data.parts.combine(partial(_spans, coding), lambda a, b: np.minimum(a, b)) * [1, -1]
    for number, ranges in zip(coding.numbers, spans, strict=True):
        ranges = ranges[np.lexsort(ranges.T[::-1])]
        if (np.maximum.accumulate(ranges[:-1, 1]) <= ranges[1:, 0]).any():
            alone.append(data.inputs[number.input].name)
    if alone:
        return f"Separation: {listing(alone, most=5)} can tell classes apart without error"
    sizes = {
        data.inputs[index].name: np.abs(plain.coefficients[:, group]).max()
        for index, group in coding.positions().items()
    }
    large = max(sizes.values()) / 4
    leading = sorted((name for name in sizes if sizes[name] >= large), key=lambda name: -sizes[name])
    return f"Separation: the inputs, led by {listing(leading, most=5)}, tell some classes apart without error"


METHOD = Method(
    name="logistic",
    title="logistic regression",
    summary="Odds ratios with intervals and p-values, for two classes or more",
    settings=LogisticSettings,
    fit=fit,
)
