"""Rule sets as expressions. The docstring of ``forms.ruleset`` says what each way of combining means."""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.export import expression as e
from glassmine.export.conditions import Source, holds
from glassmine.export.decisions import decide, first_best, from_probabilities, normalised, softmax
from glassmine.export.expression import Expr
from glassmine.export.program import Program, Result
from glassmine.forms.ruleset import RuleSet
from glassmine.logic.condition import conjuncts

NO_VOTE = -1e300  # the sum of a class with no rule that holds


def lower_rules(program: Program, rules: RuleSet, sources: Mapping[str, Source]) -> Result:
    """Rules are numbered from 1, as they are printed."""
    fallback = _fallback(program, rules, sources)
    if rules.combine == "first" and not rules.fractions:
        tests = [holds(antecedent, sources) for antecedent in rules.antecedents[:-1]]
        return alone(rules, program.let("rule", e.case(zip(tests, _numbers(rules), strict=False), fallback)))
    degrees = _degrees(program, rules, sources)
    acting = [e.compare(degree, ">", 0) for degree in degrees]
    first = program.let("first rule", e.case(zip(acting, _numbers(rules), strict=False), fallback))
    if rules.combine == "first":
        taken = program.let("taken", e.case(zip(acting, degrees, strict=True), 1))
        single, joint = e.compare(taken, ">=", 1), _in_turn(program, rules, degrees)
    else:
        single = e.compare(program.let("rules that hold", e.total(degrees)), "<=", 0)
        joint = (_vote if rules.combine == "vote" else _sum_up)(program, rules, degrees)
    own = alone(rules, first)
    prediction = e.when(single, own.prediction, joint.prediction)
    probabilities = [
        e.when(single, *pair) for pair in zip(own.probabilities, joint.probabilities, strict=True)
    ]
    if rules.combine != "first":
        prediction = program.let("choice", prediction)
        agreeing = [
            e.both([test, e.among(prediction, [int(at)])])
            for test, at in zip(acting, rules.conclusions, strict=False)
        ]
        first = e.case(zip(agreeing, _numbers(rules), strict=False), first)
    return Result(prediction, probabilities, {"rule": first})


def alone(rules: RuleSet, number: Expr) -> Result:
    """What a rule gives when it decides a row by itself."""

    def of(values: list[e.Constant]) -> Expr:
        return e.tabulated(number, dict(enumerate(values, 1)))

    if rules.schema.regression:
        return Result(of(rules.conclusions.tolist()), places={"rule": number})
    mixes = [of(own) for own in rules.mix(rules.counts).T.tolist()]
    return Result(of(rules.conclusions.astype(int).tolist()), mixes, {"rule": number})


def _numbers(rules: RuleSet) -> list[Expr]:
    numbers = [e.constant(number) for number in range(1, rules.size + 1)]
    if rules.schema.regression:
        return numbers
    return [
        e.noted(n, rules.schema.classes[int(at)]) for n, at in zip(numbers, rules.conclusions, strict=True)
    ]


def _fallback(program: Program, rules: RuleSet, sources: Mapping[str, Source]) -> Expr:
    if not rules.nearest or rules.size == 1:
        return e.constant(rules.size)
    met = [
        e.total(e.when(holds(part, sources)) for part in parts) / max(len(parts), 1)
        for parts in map(conjuncts, rules.antecedents[:-1])
    ]
    merits = [e.number(0), *program.let_each(count(1), met, "met")]
    return program.let("nearest rule", first_best(program, merits, [rules.size, *range(1, rules.size)]))


def _degrees(program: Program, rules: RuleSet, sources: Mapping[str, Source]) -> list[Expr]:
    """How far each rule but the default holds."""
    degrees = []
    for at, antecedent in enumerate(rules.antecedents[:-1]):
        if rules.fractions:
            parts = zip(conjuncts(antecedent), rules.fractions[at], strict=True)
            degree = e.product(
                e.case([(holds(part, sources), 1), (holds(part.negated(), sources), 0)], fraction)
                for part, fraction in parts
            )
        else:
            degree = e.when(holds(antecedent, sources))
        degrees.append(degree)
    return program.let_each(count(1), degrees, "rule")


def _in_turn(program: Program, rules: RuleSet, degrees: Sequence[Expr]) -> Result:
    def blend(values: list[float]) -> Expr:
        rest = e.number(values[-1])
        for degree, value in zip(degrees[::-1], values[-2::-1], strict=True):
            rest = program.shallow(degree * value + (1 - degree) * rest)
        return rest

    if rules.schema.regression:
        return Result(blend(rules.conclusions.tolist()))
    blends = [blend(own) for own in rules.mix(rules.counts).T.tolist()]
    return from_probabilities(program, program.let_each(rules.schema.classes, blends, "blend"), rules.schema)


def _sum_up(program: Program, rules: RuleSet, degrees: Sequence[Expr]) -> Result:
    classes, prior = rules.schema.classes, rules.prior
    if rules.combine == "pool":
        pooled = [
            e.dot(counts, degrees) + own for counts, own in zip(rules.counts[:-1].T, prior, strict=True)
        ]
        return from_probabilities(program, normalised(program, pooled, classes), rules.schema)
    weights = (rules.conclusions == np.arange(len(classes))[:, None]) * rules.weights
    scores = [np.log(own).item() + e.dot(w[:-1], degrees) for own, w in zip(prior, weights, strict=True)]
    return from_probabilities(program, softmax(program, scores, classes), rules.schema)


def _vote(program: Program, rules: RuleSet, degrees: Sequence[Expr]) -> Result:
    classes, default = rules.schema.classes, int(rules.conclusions[-1])
    concludes = [np.flatnonzero(rules.conclusions[:-1] == at) for at in range(len(classes))]

    def summed(values: Floats, own: Ints) -> Expr:
        return e.dot(values[own].tolist(), (degrees[at] for at in own))

    voters = program.let_each(classes, [summed(np.ones(rules.size), own) for own in concludes], "voters")
    votes = [
        e.when(e.compare(some, ">", 0), summed(rules.weights, own), NO_VOTE)
        for some, own in zip(voters, concludes, strict=True)
    ]
    votes = program.let_each(classes, votes, "votes")
    order = sorted(range(len(classes)), key=lambda at: at != default)
    winner = program.let("winner", first_best(program, [votes[at] for at in order], order))
    won = [e.both([e.among(winner, [at]), e.compare(some, ">", 0)]) for at, some in enumerate(voters)]
    backing = program.let("backing", e.case(zip(won, voters, strict=True), 1))
    means = [
        e.case([(test, summed(mix, own)) for test, own in zip(won, concludes, strict=True)], 0) / backing
        for mix in rules.mix(rules.counts)[:-1].T
    ]
    means = program.let_each(classes, means, "mean")
    return Result(decide(program, means, rules.schema) if rules.schema.costs else winner, means)
