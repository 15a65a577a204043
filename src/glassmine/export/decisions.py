"""From scores to probabilities to a class, as in ``forms.scores`` and ``forms.form``."""

from collections.abc import Sequence

from glassmine.data.schema import Schema
from glassmine.export import expression as e
from glassmine.export.expression import Expr
from glassmine.export.program import Program, Result
from glassmine.forms.form import TIE

# PostgreSQL raises an error where a result underflows, so exponents stop where they no longer count.
LEAST_EXPONENT = -200.0
SATURATION = 40.0  # beyond which a float holds the logistic as exactly 0 or 1


def logistic(z: Expr) -> Expr:
    return 1 - 1 / (1 + e.call("exp", e.clip(z, -SATURATION, SATURATION)))


def decay(exponent: Expr) -> Expr:
    """The exponential of a number that is not positive."""
    return e.call("exp", e.greatest(exponent, LEAST_EXPONENT))


def first_best(program: Program, merits: Sequence[Expr], positions: Sequence[int] | None = None) -> Expr:
    """The position of the first of the greatest merits."""
    *others, last = (e.constant(at) for at in positions or range(len(merits)))
    best = merits[1] if len(merits) == 2 else program.let("best", e.greatest(*merits))
    return e.case([(e.compare(m, ">=", best - TIE), at) for m, at in zip(merits, others, strict=False)], last)


def decide(program: Program, probabilities: Sequence[Expr], schema: Schema) -> Expr:
    if not schema.costs:
        return first_best(program, probabilities)
    savings = [e.dot(-costs, probabilities) for costs in schema.cost_matrix().T]
    return first_best(program, program.let_each(schema.classes, savings, "minus cost"))


def normalised(
    program: Program, weights: Sequence[Expr], names: Sequence[object], prefix: str = "p"
) -> list[Expr]:
    """Shares of a sum that is positive."""
    weights = program.let_each(names, weights, "weight")
    whole = program.let("total", e.total(weights))
    return program.let_each(names, [weight / whole for weight in weights], prefix)


def softmax(
    program: Program, scores: Sequence[Expr], names: Sequence[object], prefix: str = "p"
) -> list[Expr]:
    scores = program.let_each(names, scores, "score")
    top = program.let("top", e.greatest(*scores))
    return normalised(program, [decay(score - top) for score in scores], names, prefix)


def from_probabilities(program: Program, probabilities: Sequence[Expr], schema: Schema) -> Result:
    return Result(decide(program, probabilities, schema), probabilities)


def from_scores(program: Program, scores: Sequence[Expr], schema: Schema) -> Result:
    if schema.regression:
        return Result(scores[0])
    return from_probabilities(program, softmax(program, scores, schema.classes), schema)
