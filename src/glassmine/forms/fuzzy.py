"""Fuzzy rules: those of a NEFCLASS classifier, a fuzzy associative memory or a Sugeno system (ANFIS)."""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

import msgspec
import numpy as np

from glassmine.base.arrays import Flags, Floats
from glassmine.base.blas import serial_blas
from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted, joined, paragraphs, quoted, rounded, text_table
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.form import Form, Prediction, decide, shares
from glassmine.forms.fuzzy_sets import Bell, FuzzySet, Variable
from glassmine.logic.condition import OneOf, all_of
from glassmine.logic.fourfold import FourFold
from glassmine.logic.rule import Rule, Rules

Inference = Literal["min-max", "product-mean"]

LINE = 84  # characters of a linear conclusion
NAMED_CLASSES = 3  # in a rule's conclusion or a row's explanation

_INFERENCE = {
    "min-max": "A rule holds as much as its weakest condition, and a class as much as its strongest rule. "
    "Of classes that tie, the first is predicted.",
    "product-mean": "A rule's strength is the product of its conditions' degrees. The result is the mean of "
    "the rules' conclusions, weighted by their strengths.",
}


class FuzzyRule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Each of ``terms`` is a position in the system's variables, and one in that variable's sets.

    ``cover`` is the weight of the training rows for which this rule is the strongest. ``word`` names a
    numeric conclusion. ``table`` counts the rule's crisp reading on the training rows.
    """

    terms: tuple[tuple[int, int], ...]
    cover: float = 0.0
    word: str = ""
    table: FourFold | None = None


class Firing(NamedTuple):
    """For some rows: a strength for each rule, and the outputs, which are 0 where no rule holds at all."""

    strengths: Floats
    outputs: Floats

    @property
    def silent(self) -> Flags:
        return np.logical_not(self.strengths.any(axis=1))


class FuzzySystem(Form, frozen=True, eq=False):
    """A rule concludes ``coded row @ conclusions[rule]``: the number, or a degree for each class.

    Where ``coding`` is empty the coded row is the constant 1. Under "min-max" a rule's strength is the least
    degree of its terms, and an output is the greatest strength × conclusion. Under "product-mean" the
    strength is their product, and an output is Σ strength × conclusion / Σ strength. A rule with no terms
    has strength 1. Where every strength is 0 the outputs are ``default``.

    A class's degree is its output kept between 0 and 1. Probabilities are proportional to degree +
    ``smoothing``. ``reliance`` has, for each input, how much the squared error rises when it is shuffled.
    ``fidelity`` is that of the crisp reading of the rules, where there is one, and ``otherwise`` is that
    reading's class for a row under no rule.
    """

    variables: tuple[Variable, ...]
    antecedents: tuple[FuzzyRule, ...]
    coding: Coding
    conclusions: Floats
    inference: Inference
    default: Floats
    smoothing: float
    reliance: Floats
    fidelity: float | None = None
    remarks: tuple[str, ...] = ()
    otherwise: int = 0

    size_unit: ClassVar[tuple[str, str]] = ("fuzzy rule", "fuzzy rules")

    @property
    def size(self) -> int:
        return len(self.antecedents)

    def used(self) -> tuple[Field, ...]:
        positions = {*(variable.input for variable in self.variables), *self.coding.positions()}
        return tuple(self.schema.inputs[index] for index in sorted(positions))

    def firings(self, data: Dataset) -> Iterator[Firing]:
        """Block by block."""
        cells = [data.cells(self.schema.inputs[variable.input]) for variable in self.variables]
        both = np.minimum if self.inference == "min-max" else np.multiply
        for block in Coder(self.coding, self.schema, data):
            coded = block.dense(self.coding.width)
            degrees = [v.degrees(own[block.rows]) for v, own in zip(self.variables, cells, strict=True)]
            strengths = np.ones((self.size, len(coded)))
            for strength, rule in zip(strengths, self.antecedents, strict=True):
                for variable, position in rule.terms:
                    both(strength, degrees[variable][position], out=strength)
            with serial_blas():
                outputs = self._combined(strengths, coded)
            yield Firing(strengths.T, outputs)

    def _combined(self, strengths: Floats, coded: Floats) -> Floats:
        if self.inference == "min-max":
            outputs = np.zeros((len(self.default), len(coded)))
            for strength, (conclusion,) in zip(strengths, self.conclusions, strict=True):
                for at in np.flatnonzero(conclusion):
                    np.maximum(outputs[at], strength * conclusion[at], out=outputs[at])
            return outputs.T
        total = strengths.sum(axis=0)
        parts = (strengths / np.where(total > 0, total, 1)).T
        return sum(parts @ self.conclusions[:, at] * coded[:, at, None] for at in range(coded.shape[1]))  # type: ignore[return-value]

    def degrees(self, data: Dataset) -> Floats:
        """How far each row belongs to each class, from 0 to 1. All are 0 where no rule holds."""
        if self.schema.regression:
            raise GlassmineError(f"{quoted(self.schema.target.name)} is a number, so it has no degrees.")
        return np.concatenate([firing.outputs for firing in self.firings(data)]).clip(0, 1)

    def predict(self, data: Dataset) -> Prediction:
        blocks = [
            np.where(firing.silent[:, None], self.default, firing.outputs) for firing in self.firings(data)
        ]
        outputs = np.concatenate(blocks)
        if self.schema.regression:
            return Prediction(outputs[:, 0])
        probabilities = self._probabilities(outputs)
        return Prediction(decide(probabilities, self.schema), probabilities)

    def _probabilities(self, outputs: Floats) -> Floats:
        smoothed = outputs.clip(0, 1) + self.smoothing
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    def explain(self, data: Dataset) -> list[str]:
        texts, lines = [self.premise(rule) for rule in self.antecedents], []
        for firing in self.firings(data):
            for strengths, outputs, silent in zip(*firing, firing.silent, strict=True):
                if silent:
                    lines.append(f"no rule holds, so it gets {self._fallback}")
                    continue
                best = int(strengths.argmax())
                if self.inference == "min-max":
                    line = f"rule {best + 1} holds to degree {strengths[best]:.2f}: {texts[best]}"
                else:
                    line = f"rule {best + 1} has {strengths[best] / strengths.sum():.0%} of the say: {texts[best]}"
                lines.append(line if self.schema.regression else f"{line}; degrees: {self._leading(outputs)}")
        return lines

    def importance(self) -> dict[str, float]:
        return shares(self.schema, self.reliance)

    def sets(self, rule: FuzzyRule) -> list[tuple[Field, FuzzySet]]:
        """The input and the set of each of a rule's terms."""
        return [
            (self.schema.inputs[self.variables[v].input], self.variables[v].sets[s]) for v, s in rule.terms
        ]

    def premise(self, rule: FuzzyRule) -> str:
        terms = [f"{field.name} is {fuzzy.label}" for field, fuzzy in self.sets(rule)]
        return " and ".join(f"({t})" if " or " in t and len(terms) > 1 else t for t in terms) or "always"

    def sentences(self) -> list[str]:
        """The rules in words. A linear conclusion has a line for each output."""
        return [
            f"if {self.premise(rule)} then {self._conclusion(rule, conclusion)}"
            for rule, conclusion in zip(self.antecedents, self.conclusions, strict=True)
        ]

    def crisp(self) -> tuple[Rule, ...] | None:
        """Each rule with its sets cut at a degree of a half. None unless every rule concludes a class."""
        if self.schema.regression or self.coding.width > 1:
            return None
        rules = []
        for rule, at in zip(self.antecedents, decide(self.conclusions[:, 0], self.schema), strict=True):
            parts = []
            for field, fuzzy in self.sets(rule):
                if isinstance(fuzzy, Bell):
                    return None
                parts.append(fuzzy.core(field))
            rules.append(
                Rule(all_of(parts), OneOf(self.schema.target.name, (self.schema.classes[at],)), rule.table)
            )
        return tuple(rules)

    def rules(self) -> Rules:
        if (crisp := self.crisp()) is None:
            raise GlassmineError(
                "This model blends numbers, so it is not made of rules that are true or false. Print it for "
                "its fuzzy rules."
            )
        remark = (
            "These are the fuzzy rules, with each set cut where its degree is a half. The first that holds "
            f"decides, and a row under none gets {quoted(self.schema.classes[self.otherwise])}. Print the model "
            "for the fuzzy rules."
        )
        return Rules(crisp, (remark,), self.fidelity)

    @property
    def _fallback(self) -> str:
        return "the training mean" if self.schema.regression else "the classes' shares in training"

    def _leading(self, degrees: Floats) -> str:
        order = np.argsort(-degrees, kind="stable")[:NAMED_CLASSES]
        text = ", ".join(f"{self.schema.classes[at]} {min(max(degrees[at], 0), 1):.2f}" for at in order)
        if (
            self.schema.costs
            and (at := decide(self._probabilities(degrees[None]), self.schema)[0]) != order[0]
        ):
            text += f"; the costs favour {self.schema.classes[at]}"
        return text

    def _conclusion(self, rule: FuzzyRule, conclusion: Floats) -> str:
        target, classes = self.schema.target.name, self.schema.classes
        if self.coding.width > 1:
            names = [f"degree of {level}" for level in classes] or [target]
            sums = [f"\n{name} = {self._sum(own)}" for name, own in zip(names, conclusion.T, strict=True)]
            if len(classes) == 2:  # their degrees add up to 1
                rest = int(classes[0] == self.schema.positive)
                return f"{sums[1 - rest]}\n{names[rest]} = 1 - that"
            return "".join(sums)
        (values,) = conclusion
        if self.schema.regression:
            return f"{target} is {rule.word + ', ' if rule.word else ''}about {rounded(values[0])}"
        if values.max() >= 0.995:
            return f"{target} is {classes[values.argmax()]}"
        order = np.argsort(-values, kind="stable")[:NAMED_CLASSES]
        named = [f"{classes[at]} ({values[at]:.2f})" for at in order if at == order[0] or values[at] >= 0.005]
        return f"{target} is {joined(named, 'or')}"

    def _sum(self, weights: Floats) -> str:
        columns, numbers = self.coding.columns, len(self.coding.numbers)
        lines = [f"{weights[0]:.6g}"]
        for at in self.coding.reading_order()[1:]:
            term = columns[at - 1].term if at <= numbers else f"[{columns[at - 1].term}]"
            part = f" {'-' if weights[at] < 0 else '+'} {abs(weights[at]):.6g} × {term}"
            if len(lines[-1] + part) > LINE:
                lines.append("   ")
            lines[-1] += part
        return "\n".join(lines)

    def check(self) -> None:
        self.coding.check(self.schema)
        for variable in self.variables:
            variable.check(self.schema)
        for variable_at, set_at in (term for rule in self.antecedents for term in rule.terms):
            if not (
                0 <= variable_at < len(self.variables) and 0 <= set_at < len(self.variables[variable_at].sets)
            ):
                raise ValueError("a rule names a fuzzy set that is not there")
        outputs = len(self.schema.classes) or 1
        if self.conclusions.shape != (self.size, self.coding.width, outputs) or self.default.shape != (
            outputs,
        ):
            raise ValueError("the conclusions do not match the rules and the target")
        if not 0 <= self.otherwise < outputs:
            raise ValueError("the class of a row under no rule is not there")
        if self.inference == "min-max" and (self.coding.width > 1 or self.schema.regression):
            raise ValueError("min-max rules must conclude classes")
        if not (
            np.isfinite(self.conclusions).all() and np.isfinite(self.default).all() and self.smoothing > 0
        ):
            raise ValueError("a conclusion is not a number")
        if self.reliance.shape != (len(self.schema.inputs),):
            raise ValueError("the importances do not match the inputs")

    def __str__(self) -> str:
        width, lines = len(str(self.size)), []
        for number, (rule, sentence) in enumerate(zip(self.antecedents, self.sentences(), strict=True), 1):
            first, *rest = sentence.split("\n")
            lines.append(f"{number:>{width}}. {first.rstrip()}  [strongest for {counted(rule.cover, 'row')}]")
            lines += [" " * (width + 4) + line for line in rest]
        named = self.sets(
            FuzzyRule(tuple(sorted({term for rule in self.antecedents for term in rule.terms})))
        )
        meanings = [
            (field.name, fuzzy.label, text) for field, fuzzy in named if (text := fuzzy.meaning(field))
        ]
        missing = (
            "A missing value or unseen level meets every condition on its input, unless the rules name "
            f"'missing' for that input. A row that meets no rule gets {self._fallback}."
        )
        if self.coding.width > 1:
            missing += " In a conclusion a missing number is its training median, and [a test] is 1 or 0."
        parts = [
            "\n".join(lines),
            text_table(("input", "set", "meaning"), meanings, "<<<") if meanings else "",
        ]
        return "\n\n".join(
            filter(None, [*parts, paragraphs([_INFERENCE[self.inference], missing, *self.remarks])])
        )
