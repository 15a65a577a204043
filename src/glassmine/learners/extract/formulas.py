"""Formulas of Łukasiewicz logic: ¬x = 1 − x, x ⊕ y = min(1, x + y), x ⊙ y = max(0, x + y − 1), δq x = x / q."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted, paragraphs, quoted, rounded
from glassmine.data.schema import value_text
from glassmine.forms.network import RAMP
from glassmine.learners.extract.formula_kernels import AND, CONSTANT, NOT, OR, PART, VARIABLE, evaluate
from glassmine.learners.extract.subject import Subject

FALSE, TRUE = 0, 1  # the first two nodes
WIDTH = RAMP  # of log odds, from false to true
LONGEST = 200  # characters; a longer subformula gets a name
PRINTED = 12  # lines
CELLS = 1 << 22  # nodes times rows that are evaluated together
_SIGNS = {OR: " ⊕ ", AND: " ⊙ "}


class Graph:
    """Subformulas, each made once. A node's number stands for it."""

    def __init__(self) -> None:
        self.numbers = {(CONSTANT, 0, 0): FALSE, (CONSTANT, 1, 0): TRUE}

    def node(self, connective: int, a: int, b: int = 0) -> int:
        return self.numbers.setdefault((connective, a, b), len(self.numbers))

    def variable(self, column: int) -> int:
        return self.node(VARIABLE, column)

    def negation(self, a: int) -> int:
        return TRUE - a if a <= TRUE else self.node(NOT, a)

    def either(self, a: int, b: int) -> int:
        return TRUE if TRUE in (a, b) else a + b if FALSE in (a, b) else self.node(OR, a, b)

    def both(self, a: int, b: int) -> int:
        return FALSE if FALSE in (a, b) else a * b if TRUE in (a, b) else self.node(AND, a, b)

    def part(self, a: int, denominator: int) -> int:
        return a if a == FALSE or denominator == 1 else self.node(PART, a, denominator)


class Scale:
    """Between a network and degrees of truth, at both ends.

    A coded column runs from 0 to 1 over the rows. Two classes need one formula, for the class of interest;
    more need one each, and the truest wins. A number runs from 0 to 1 over the network's predictions.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject, schema = subject, subject.network.schema
        columns, scores = subject.coded[subject.shaping, 1:], subject.scores[subject.shaping]
        numeric = np.arange(columns.shape[1]) < len(subject.network.coding.numbers)
        self.low = columns.min(axis=0) * numeric
        self.span = np.where(numeric & (np.ptp(columns, axis=0) > 0), np.ptp(columns, axis=0), 1)
        self.positive = schema.classes.index(schema.positive) if schema.positive in schema.classes else 1
        # The degrees before they are cut to [0, 1] are (1, *scores) @ outputs.
        if len(schema.classes) == 2:
            self.heads = [str(subject.outcomes.conclusion(self.positive))]
            self.outputs = subject.outcomes.tests(self.positive)[0].T / WIDTH + [[0.5], [0], [0]]
        elif schema.regression:
            self.heads = [schema.target.name]
            self.outputs = np.array([[-scores.min()], [1]]) / (np.ptp(scores) or 1)
        else:
            subject.outcomes.tests(0)  # refuses costs, under which the largest score need not win
            self.heads = [str(subject.outcomes.conclusion(k)) for k in range(len(schema.classes))]
            ranked = np.sort(scores - scores.mean(axis=1, keepdims=True), axis=1)
            low, high = ranked[:, -1].min() - 1, max(ranked[:, -2].max(), ranked[:, -1].min()) + 1
            centring = np.eye(len(self.heads)) - 1 / len(self.heads)
            self.outputs = np.vstack([np.full(len(self.heads), -low), centring]) / (high - low)

    def variables(self, coded: Floats) -> Floats:
        return np.clip((coded[:, 1:] - self.low) / self.span, 0, 1)

    def values(self, degrees: Floats) -> Array:
        """Positions in the classes, or numbers."""
        if self.subject.network.schema.regression:
            return (degrees[:, 0] - self.outputs[0, 0]) / self.outputs[1, 0]
        if len(self.heads) > 1:
            return degrees.round(9).argmax(axis=1)
        return np.where(degrees[:, 0].round(9) > 0.5, self.positive, 1 - self.positive)

    def legend(self, used: Sequence[int]) -> list[str]:
        network, lines = self.subject.network, []
        for column in (column for column in used if column < len(network.coding.numbers)):
            number = network.coding.numbers[column]
            field = network.schema.inputs[number.input]
            cells = np.nan_to_num(self.subject.rows.cells(field)[self.subject.shaping], nan=number.fill)
            low, high = (value_text(end, field.kind) for end in (cells.min(), cells.max()))
            lines.append(f"[{field.name}] rises from 0 at {low} to 1 at {high}.")
        if network.schema.regression:
            low, high = map(rounded, self.values(np.array([[0.0], [1.0]])))
            return [*lines, f"A degree of 0 predicts {low}, and 1 predicts {high}."]
        return [*lines, "The truest class wins." if len(self.heads) > 1 else "The class holds above 0.5."]

    def name(self, column: int) -> str:
        network = self.subject.network
        own = network.coding.columns[column]
        return network.schema.inputs[own.input].name if column < len(network.coding.numbers) else own.term


@dataclass(frozen=True, eq=False, repr=False)
class Formulas:
    """A formula for each of the scale's heads. ``roots`` are their nodes; ``remark`` says how they arose."""

    scale: Scale
    nodes: Ints
    roots: tuple[int, ...]
    remark: str

    @property
    def size(self) -> int:
        """The connectives, counting a shared subformula once."""
        return int(np.count_nonzero(self.nodes[:, 0] > VARIABLE))

    def degrees(self, variables: Floats) -> Floats:
        step = max(1, CELLS // len(self.nodes))
        values, found = np.empty((len(self.nodes), step)), np.empty((len(variables), len(self.roots)))
        for start in range(0, len(variables), step):
            checkpoint()
            some = np.ascontiguousarray(variables[start : start + step])
            evaluate(self.nodes, some, values)
            found[start : start + step] = values[list(self.roots), : len(some)].T
        return found

    def truth(self, new: Any) -> pl.DataFrame:
        """Each formula's degree of truth on each row."""
        degrees = self.degrees(self.scale.variables(self.scale.subject.code(new)))
        return pl.DataFrame(dict(zip(self.scale.heads, degrees.T, strict=True)))

    def predict(self, new: Any) -> Array:
        values, schema = self.scale.values(self.truth(new).to_numpy()), self.scale.subject.network.schema
        return values if schema.regression else schema.target.labels()[values]

    @cached_property
    def _held_out(self) -> Array:
        subject = self.scale.subject
        return self.scale.values(self.degrees(self.scale.variables(subject.coded[subject.held])))

    @property
    def fidelity(self) -> float:
        """Agreement with the original network, on rows that did not shape the formulas."""
        return self.scale.subject.fidelity(self.scale.subject.outcomes.of_values(self._held_out))

    def lines(self) -> list[str]:
        """A definition of each subformula that is shared or long, then the formulas."""
        nodes = self.nodes.tolist()
        lines: list[str] = []
        uses = Counter(x for c, a, b in nodes if c > VARIABLE for x in ((a, b) if c in _SIGNS else (a,)))
        texts: list[tuple[str, int]] = []  # with the connective that would need brackets

        def operand(node: int, within: int) -> str:
            text, connective = texts[node]
            return f"({text})" if connective in _SIGNS and connective != within else text

        for node, (connective, a, b) in enumerate(nodes):
            if connective in _SIGNS:
                text = f"{operand(a, connective)}{_SIGNS[connective]}{operand(b, connective)}"
            elif connective > VARIABLE:
                text = f"{'¬' if connective == NOT else f'δ{b} '}{operand(a, connective)}"
            else:
                text = f"[{self.scale.name(a)}]" if connective == VARIABLE else str(a)
            if connective in _SIGNS and uses[node] and (uses[node] > 1 or len(text) > LONGEST):
                lines.append(f"f{len(lines) + 1} = {text}")
                text, connective = f"f{len(lines)}", VARIABLE
            texts.append((text, connective))
        return lines + [
            f"{head} ⇔ {texts[root][0]}" for head, root in zip(self.scale.heads, self.roots, strict=True)
        ]

    def text(self, most: int | None = None) -> str:
        """Everything needed to evaluate the formulas; with ``most``, no more than so many definitions."""
        lines, subject = self.lines(), self.scale.subject
        if most is not None and (hidden := len(lines) - len(self.roots) - most) > 0:
            lines[most : -len(self.roots)] = [f"({hidden:,} more definitions; `text()` has them all)"]
        head = f"Łukasiewicz {'formulas' if len(self.roots) > 1 else 'formula'} for "
        head += f"{quoted(subject.network.schema.target.name)}: {counted(self.size, 'connective')}"
        remarks = [
            "¬x is 1 − x, x ⊕ y is min(1, x + y), x ⊙ y is max(0, x + y − 1)"
            + (", δq x is x / q." if (self.nodes[:, 0] == PART).any() else "."),
            *self.scale.legend(np.sort(self.nodes[self.nodes[:, 0] == VARIABLE, 1]).tolist()),
            "A missing number counts as its training median.",
            self.remark,
            f"Agreement with the network is {self.fidelity:.1%}, on {counted(len(subject.held), 'held-out row')}.",
            *subject.on_numbers(self._held_out),
        ]
        return "\n\n".join([head, "\n".join(lines), paragraphs(remarks)])

    def __repr__(self) -> str:
        return self.text(PRINTED)
