"""ANFIS (Jang, 1993): a first-order Sugeno system, trained by least squares and gradient descent in turn.

Jang's grid of rules is used only while it is small. Otherwise inputs are chosen by forward selection, and the
rules are a smaller grid or k-means clusters, whichever generalised cross-validation prefers. Each rule's
linear function is shrunk towards the one that fits all rows. Classes get an output each.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Array, Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.base.words import quoted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.coding import BLOCK, Coding
from glassmine.forms.fuzzy import FuzzySystem
from glassmine.forms.fuzzy_sets import Variable
from glassmine.learners.coding import learn_coding
from glassmine.learners.fuzzy.assembly import MaxInputs, Sets, assemble
from glassmine.learners.fuzzy.partitions import forward_selection, partitions
from glassmine.learners.fuzzy.premises import Premises
from glassmine.learners.kmeans import kmeans
from glassmine.learners.method import MaxRules, Method, Settings
from glassmine.learners.networks.space import coded_rows
from glassmine.learners.ridge import ridge
from glassmine.learners.targets import Targets

SEARCH_ROWS = 4000
CLUSTERS = (2, 3, 4, 6, 8, 10)
MOST_LEVELS = 12  # of an input, that have a term in a conclusion
MOST_COEFFICIENTS = 400  # of one output
SIMPLER = 1.02  # fewer rules are taken if their error is within this factor of the least
HELD_OUT = 5  # one row in this many chooses the number of epochs
PATIENCE = 20  # epochs without a better held-out error
FIRST_STEP = 0.01
STEEPEST = 302  # the greatest exponent of a slope in the table's units


class AnfisSettings(Settings, frozen=True, kw_only=True):
    sets: Sets = 2
    max_inputs: MaxInputs = 8
    max_rules: MaxRules = 64
    epochs: Annotated[int, Meta(ge=0, le=100_000, description="Most steps of tuning the sets.")] = 100


def fit(data: TrainingSet, settings: AnfisSettings) -> FuzzySystem:
    rng, targets = np.random.default_rng(settings.random_state), Targets.of(data)
    search = targets.sample(SEARCH_ROWS, rng)
    variables = partitions(search, settings.sets, rng)
    coding = _coding(data, variables)
    if whole := _grid_fits(variables, coding, search, settings):
        candidates = [Premises.grid(variables)]
    else:
        chosen = {v.input for v in forward_selection(partitions(search, 3, rng), search, settings.max_inputs)}
        variables = [variable for variable in variables if variable.input in chosen]
        coding = _coding(data, variables)
    problem = _Problem.of(coding, targets).on(search)
    if not whole:
        candidates = list(_candidates(variables, problem, settings, rng))
    errors = np.array(parallel_map(lambda premises: ridge([problem.part(premises)]).error, candidates))
    premises = candidates[int(np.argmax(errors <= SIMPLER * errors.min()))]
    premises = _trained(premises, problem, settings.epochs, rng)

    blocks = (problem.on(targets.take(slice(at, at + BLOCK))) for at in range(0, data.n_rows, BLOCK))
    deviations = ridge(block.part(premises) for block in blocks).coefficients
    conclusions = deviations.reshape(len(premises.antecedents), coding.width, -1) + problem.common
    coding, conclusions = _in_units(coding, conclusions, targets)
    system = assemble(
        targets,
        premises.in_units(data.schema),
        premises.antecedents,
        conclusions,
        "product-mean",
        rng,
        coding,
    )
    plain = np.average((problem.left**2).sum(axis=1), weights=search.weights)
    if system.size > 1 and SIMPLER * ridge([problem.part(premises)]).error > plain:
        remark = "The rules fit hardly better than one linear function, so their conclusions differ little."
        return replace(system, remarks=(*system.remarks, remark))
    return system


def _coding(data: TrainingSet, variables: list[Variable]) -> Coding:
    """The columns of these inputs alone."""
    coding = learn_coding(data.with_inputs(data.inputs[v.input] for v in variables), MOST_LEVELS, {})
    return Coding(
        tuple(replace(number, input=variables[number.input].input) for number in coding.numbers),
        tuple(replace(indicator, input=variables[indicator.input].input) for indicator in coding.indicators),
    )


def _grid_fits(variables: list[Variable], coding: Coding, targets: Targets, settings: AnfisSettings) -> bool:
    rules = math.prod(len(variable.sets) for variable in variables)
    few = len(variables) <= settings.max_inputs and rules <= (settings.max_rules or rules)
    return not variables or (few and rules * coding.width <= min(targets.data.n_rows / 3, MOST_COEFFICIENTS))


@dataclass(frozen=True)
class _Problem:
    """Some rows, and what the ``common`` linear function leaves of their targets for the rules to explain."""

    coding: Coding
    common: Floats
    targets: Targets
    coded: Floats
    left: Floats

    @classmethod
    def of(cls, coding: Coding, targets: Targets) -> _Problem:
        """With no rows yet."""
        means = np.array([1, *(column.mean for column in coding.columns)])
        blocks = [targets.take(slice(at, at + BLOCK)) for at in range(0, targets.data.n_rows, BLOCK)]
        level = sum(block.weights @ block.values for block in blocks) / targets.weights.sum()
        common = ridge(
            (coded_rows(coding, b.data) - means, b.values - level, b.weights) for b in blocks
        ).coefficients
        common[0] = level - means[1:] @ common[1:]
        return cls(coding, common, targets, np.empty(0), np.empty(0))

    def on(self, targets: Targets) -> _Problem:
        coded = coded_rows(self.coding, targets.data)
        return _Problem(self.coding, self.common, targets, coded, targets.values - coded @ self.common)

    def columns(self, shares: Floats) -> Floats:
        return (shares.T[:, :, None] * self.coded[:, None]).reshape(len(self.coded), -1)

    def part(self, premises: Premises) -> tuple[Floats, Floats, Floats]:
        return self.columns(premises.shares(premises.rows(self.targets))), self.left, self.targets.weights


def _candidates(
    variables: list[Variable], problem: _Problem, settings: AnfisSettings, rng: np.random.Generator
) -> Iterator[Premises]:
    """In rising order of size, roughly."""
    targets, most = (
        problem.targets,
        min(settings.max_rules or CLUSTERS[-1], MOST_COEFFICIENTS // problem.coding.width),
    )
    for count in [count for count in CLUSTERS if count <= most] or [1]:
        yield Premises.clusters(variables, targets, kmeans(problem.coded, targets.weights, count, rng)[1])
    if _grid_fits(variables, problem.coding, targets, settings):
        yield Premises.grid(variables)


def _trained(premises: Premises, problem: _Problem, epochs: int, rng: np.random.Generator) -> Premises:
    """Held-out rows say how many epochs help; then all the rows get that many."""
    rows = rng.permutation(len(problem.left))
    if len(rows) < 4 * HELD_OUT or not premises.uses().any():
        return premises
    penalty = ridge([problem.part(premises)]).penalty
    test, train = (problem.on(problem.targets.take(own)) for own in np.split(rows, [len(rows) // HELD_OUT]))
    seen, errors = premises.rows(test.targets), []
    for tuned, coefficients in _descent(premises, train, penalty):
        misses = test.columns(tuned.shares(seen)) @ coefficients - test.left
        errors.append(test.targets.weights @ (misses**2).sum(axis=1))
        if len(errors) > min(epochs, int(np.argmin(errors)) + PATIENCE):
            break
    return next(
        tuned
        for epoch, (tuned, _) in enumerate(_descent(premises, problem, penalty))
        if epoch == np.argmin(errors)
    )


def _descent(premises: Premises, problem: _Problem, penalty: float) -> Iterator[tuple[Premises, Floats]]:
    """Jang's hybrid rule, without end: the premises of each epoch, and their least-squares conclusions."""
    rows, weights = premises.rows(problem.targets), problem.targets.weights[:, None]
    root, step, errors = np.sqrt(weights), FIRST_STEP, []
    while True:
        checkpoint()
        shares = premises.shares(rows)
        columns = problem.columns(shares * root.T)
        gram = columns.T @ columns
        coefficients: Array = np.linalg.solve(
            gram + penalty * np.eye(len(gram)), columns.T @ (problem.left * root)
        )
        yield premises, coefficients
        misses = columns @ coefficients / root - problem.left
        gradient = premises.gradient(rows, _pulls(problem, shares, coefficients, misses * weights))
        errors.append(float(np.sum(weights * misses**2) + penalty * np.sum(coefficients**2)))
        falls = (np.diff(errors[-5:]) < 0).tolist()
        if falls in ([True] * 4, [False, True] * 2):
            step, errors = step * (1.1 if falls[0] else 0.9), errors[-1:]
        premises = premises.moved(-step * gradient / (np.linalg.norm(gradient) or 1))


def _pulls(problem: _Problem, shares: Floats, coefficients: Floats, misses: Floats) -> Floats:
    """The derivative of half the squared error by each rule's log strength: share × (own - blended) × miss."""
    own = np.einsum(
        "nrc,nc->rn", (misses @ coefficients.T).reshape(len(misses), len(shares), -1), problem.coded
    )
    return shares * (own - (shares * own).sum(axis=0))


def _in_units(coding: Coding, conclusions: Floats, targets: Targets) -> tuple[Coding, Floats]:
    conclusions = conclusions * targets.scale.sd
    conclusions[:, 0] += targets.scale.mean
    for at, number in enumerate(coding.numbers, 1):
        if abs(math.log10(targets.scale.sd) - math.log10(number.scale)) > STEEPEST:
            raise GlassmineError(
                f"The spreads of {quoted(number.term)} ({number.scale:.3g}) and of the target "
                f"({targets.scale.sd:.3g}) are too far apart to write a slope. Give either in other units."
            )
        conclusions[:, 0] -= conclusions[:, at] * (number.centre / number.scale)
        conclusions[:, at] /= number.scale
    plain = tuple(replace(n, mean=n.centre, centre=0.0, scale=1.0) for n in coding.numbers)
    return Coding(plain, coding.indicators), conclusions


METHOD = Method(
    name="anfis",
    title="ANFIS",
    summary="Fuzzy rules with linear conclusions and tuned bell-shaped sets",
    settings=AnfisSettings,
    fit=fit,
    problems=("classification", "regression"),
)
