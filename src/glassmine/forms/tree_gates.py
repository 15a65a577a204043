"""A soft tree: each inner node is a gate that shares every row between two branches."""

from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Floats, Ints
from glassmine.base.blas import serial_blas
from glassmine.base.words import counted, paragraphs, rounded
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.forms.coding import Coder, Coding, Number
from glassmine.forms.form import Form, Prediction, shares
from glassmine.forms.scores import prediction
from glassmine.forms.tree import Tree
from glassmine.forms.tree_nodes import Node
from glassmine.forms.tree_softness import NEAR_REMARK, Softness
from glassmine.forms.tree_splits import STOP, Splits, offsets
from glassmine.logic.rule import Rules

MOST_NAMED = 3  # leaves and inputs in a reason, and terms of a gate in a picture


def second_children(parent: Ints) -> Ints:
    """Of each node of a binary tree in preorder, or 0 at a leaf. A first child follows its parent."""
    second = np.zeros(len(parent), np.int64)
    np.maximum.at(second, parent[1:], np.arange(1, len(parent)))
    return second


def leftward(sums: Floats) -> Floats:
    """The share that a gate with these sums sends to its first child."""
    return 0.5 + np.tanh(sums / 2) / 2


def arrivals(second: Ints, left: Floats) -> Floats:
    """The share of each row at each node, [node, row], from ``leftward`` of each gate in preorder, [gate, row]."""
    reach = np.ones((len(second), left.shape[1]), left.dtype)
    for gate, node in enumerate(np.flatnonzero(second)):
        np.multiply(reach[node], left[gate], out=reach[node + 1])
        np.subtract(reach[node], reach[node + 1], out=reach[second[node]])
    return reach


class GatedTree(Form, frozen=True, eq=False):
    """Nodes of a binary tree in preorder. Every row reaches every leaf, with some share of itself.

    For a coded row x, the inner node n gives ``1 / (1 + exp(-x @ gates[:, n]))`` of what reaches it to its first
    child, and the rest to its second. The prediction is made of the leaves' ``scores[node]``, averaged by their
    shares: that is the number, or the classes' log probabilities up to a constant.

    ``counts`` and ``values`` describe the training rows at each node, as a ``Tree``'s do. ``imitation`` is a hard
    tree that was grown on the predictions, and ``agreement`` its fidelity on rows that did not shape it.
    """

    coding: Coding
    parent: Ints  # -1 at the root
    gates: Floats
    scores: Floats
    counts: Floats
    values: Floats
    merit: Floats
    imitation: Tree | None = None
    agreement: float = 1.0
    remark: str = ""

    size_unit: ClassVar[tuple[str, str]] = ("leaf", "leaves")

    @property
    def size(self) -> int:
        return len(self.parent) // 2 + 1

    @property
    def inner(self) -> Ints:
        """The node of each gate."""
        return np.flatnonzero(second_children(self.parent))

    def used(self) -> tuple[Field, ...]:
        return self.coding.used(self.schema)

    def importance(self) -> dict[str, float]:
        return shares(self.schema, self.merit)

    @serial_blas()
    def predict(self, data: Dataset) -> Prediction:
        second, gates = second_children(self.parent), self.gates[:, self.inner]
        scores = [
            arrivals(second, leftward(block.times(gates).T))[second == 0].T @ self.scores[second == 0]
            for block in Coder(self.coding, self.schema, data)
        ]
        return prediction(np.concatenate(scores), self.schema)

    def skeleton(self) -> Tree:
        """The nodes and their training rows, as a tree whose inputs are those of ``gate_sums``.

        It routes rows as this tree does, but has only the rows' own means in its leaves.
        """
        inner, n = second_children(self.parent) > 0, len(self.inner)
        nowhere = np.full(len(inner), STOP, np.int32)
        splits = Splits(
            first_test=offsets(inner),
            column=np.arange(n, dtype=np.int32),
            first_key=2 * np.arange(n + 1),
            key=np.tile([0, np.inf], n),
            branch=np.tile(np.array([0, 1], np.int32), n),
            unlisted=nowhere,
            missing=nowhere,
            agreement=np.ones(n),
        )
        soft = Softness("sigmoid", np.tile([0, np.nan], n), np.ones(2 * n), np.ones(2 * n))
        schema = replace(self.schema, inputs=self._gate_fields())
        return Tree(schema, self.parent, splits, self.counts, self.values, np.zeros(n), {}, softness=soft)

    def _gate_fields(self) -> tuple[Field, ...]:
        return tuple(Field(f"gate {number}", "numeric") for number in range(1, self.size))

    @serial_blas()
    def gate_sums(self, data: Dataset) -> Dataset:
        """A column for each gate: the log odds of its second branch, as the printed equation gives them."""
        gates = -self.gates[:, self.inner]
        sums = np.concatenate([block.times(gates) for block in Coder(self.coding, self.schema, data)])
        return Dataset(
            columns=tuple(map(Column, self._gate_fields(), sums.T.copy(), strict=True)), n_rows=data.n_rows
        )

    def nodes(self) -> list[Node]:
        """A gate's statistics are its strongest terms, with what one standard deviation of each adds to it."""
        nodes, terms = self.skeleton().nodes(), [column.term for column in self.coding.columns]
        for node in self.inner.tolist():
            pulls, order = self._pulls(node)
            strongest = {terms[i]: f"{pulls[i]:+.2g}" for i in order[:MOST_NAMED]}
            nodes[node] = nodes[node]._replace(statistics=strongest)
        return nodes

    def _pulls(self, node: int) -> tuple[Floats, Ints]:
        """What a standard deviation of each coded column adds to a gate, and those that do, strongest first."""
        pulls = -self.gates[1:, node] * deviations(self.coding)
        return pulls, np.argsort(-np.abs(pulls), kind="stable")[: np.count_nonzero(self.gates[1:, node])]

    def _equation(self, node: int) -> str:
        """A gate's sum in the inputs' own units, with the strongest terms first."""
        constant, text, columns = -self.gates[0, node], "", self.coding.columns
        for i in self._pulls(node)[1]:
            column, weight = columns[i], -self.gates[1 + i, node]
            if isinstance(column, Number):
                weight /= column.scale
                constant -= weight * column.centre
            term = column.term if isinstance(column, Number) else f"[{column.term}]"
            text += f"\n    {'-' if weight < 0 else '+'} {abs(weight):.6g} × {term}"
        return f"{constant:.6g}{text}"

    def _verdicts(self) -> dict[int, str]:
        """For each leaf, what a row gets that goes there whole."""
        leaves = np.flatnonzero(second_children(self.parent) == 0)
        values, probabilities = prediction(self.scores[leaves], self.schema)
        if probabilities is None:
            texts = [rounded(value) for value in values]
        else:
            texts = [
                f"{self.schema.classes[c]} {p[c]:.1%}" for c, p in zip(values, probabilities, strict=True)
            ]
        return dict(zip(leaves.tolist(), texts, strict=True))

    @serial_blas()
    def explain(self, data: Dataset) -> list[str]:
        if self.size == 1:
            return [f"The tree is a single leaf: {self._verdicts()[0]}"] * data.n_rows
        second, verdicts, lines = second_children(self.parent), self._verdicts(), []
        gates, fields = self.gates[:, self.inner], self.used()
        labels = [f"leaf {number} ({text})" for number, text in enumerate(verdicts.values(), 1)]
        turns = np.zeros(
            (len(second), len(self.inner))
        )  # on the way to a node: 1 for a first branch, else -1
        for gate, node in enumerate(self.inner):
            turns[[node + 1, second[node]]] = turns[node]
            turns[[node + 1, second[node]], gate] = 1, -1
        for block in Coder(self.coding, self.schema, data):
            reach = arrivals(second, leftward(block.times(gates).T))[second == 0].T
            leaves = np.argsort(-reach, axis=1, kind="stable")[:, :MOST_NAMED]
            way = turns[second == 0][leaves[:, 0]]
            pulls = np.array([(effect * way).sum(axis=1) for effect in self.coding.effects(block, gates)]).T
            inputs = np.argsort(-pulls, axis=1, kind="stable")[:, :MOST_NAMED]
            for share, own, pull, strongest in zip(reach, leaves, pulls, inputs, strict=True):
                parts = [f"{share[leaf]:.0%} to {labels[leaf]}" for leaf in own if share[leaf] >= 0.005]
                drivers = ", ".join(fields[i].name for i in strongest if pull[i] > 0)
                lines.append(
                    ", ".join(parts) + f"; drawn to leaf {own[0] + 1} most by {drivers}" * bool(drivers)
                )
        return lines

    def rules(self) -> Rules:
        """Gates are not conditions on single columns, so these are the rules of the ``imitation``."""
        if self.imitation is None:
            return replace(self.skeleton(), softness=None, remark=self.remark).rules()
        found = self.imitation.rules()
        remarks = [
            "These rules imitate the soft tree: they count its predictions, not the true outcomes.",
            *found.remarks,
            *[NEAR_REMARK] * self.schema.regression,
        ]
        return Rules(found.rules, tuple(remarks), self.agreement)

    def __str__(self) -> str:
        verdicts, lines = self._verdicts(), []
        numbers = {leaf: number for number, leaf in enumerate(verdicts, 1)}
        for node in self.skeleton().nodes()[self.size > 1 :]:
            lines.append("|  " * (node.depth - 1) + str(node.condition))
            if not node.children:
                lines[-1] += (
                    f": leaf {numbers[node.id]}, {verdicts[node.id]} ({counted(round(node.weight), 'row')})"
                )
        if self.size == 1:
            return "\n\n".join([*lines, self.remark])
        equations = [f"gate {number} = {self._equation(node)}" for number, node in enumerate(self.inner, 1)]
        fills = ", ".join(f"{n.term} = {rounded(n.fill)}" for n in self.coding.numbers)
        averaged = "numbers" if self.schema.regression else "log odds"
        remarks = [
            "A gate of value g sends the share 1 / (1 + exp(-g)) of a row to its side > 0, and the rest to the "
            f"other. The leaves' {averaged} are averaged by those shares, so a leaf can lie beyond any prediction.",
            "A term in brackets is 1 where it holds, else 0. An unseen level counts as missing."
            * bool(self.coding.indicators),
            f"A missing number counts as: {fills}." * bool(fills),
        ]
        return "\n\n".join(["\n".join(lines), *equations, paragraphs(remarks)])

    def check(self) -> None:
        self.coding.check(self.schema)
        n = len(self.parent)
        if self.parent.ndim != 1 or not n or ((self.parent[1:] < 0) | (self.parent[1:] >= n)).any():
            raise ValueError("a node has no parent")
        if not np.isin(np.bincount(self.parent[1:]), (0, 2)).all():
            raise ValueError("a gate does not have two branches")
        self.skeleton().check()
        shapes = (self.gates.shape, self.scores.shape, self.merit.shape)
        if shapes != ((self.coding.width, n), self.counts.shape, (len(self.schema.inputs),)):
            raise ValueError("the gates or the leaves do not match the nodes")
        if not (np.isfinite(self.gates).all() and np.isfinite(self.scores).all()):
            raise ValueError("a gate or a leaf is not finite")
        if self.imitation is not None:
            self.imitation.check()


def deviations(coding: Coding) -> Floats:
    """The standard deviation in training of each column of a standardised coding, but the constant."""
    share = np.array([indicator.mean for indicator in coding.indicators])
    return np.append(np.ones(len(coding.numbers)), np.sqrt(np.maximum(share * (1 - share), 0)))
