"""Evaluation of a Łukasiewicz formula whose subformulas are shared."""

from glassmine.base.arrays import Floats, Ints
from glassmine.base.kernels import kernel

CONSTANT, VARIABLE, NOT, OR, AND, PART = range(6)


@kernel
def evaluate(nodes: Ints, variables: Floats, values: Floats) -> None:
    """Fill ``values[node, row]``. A node is (connective, a, b), and comes after those that it is made of."""
    for node in range(len(nodes)):
        connective, a, b = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        for row in range(len(variables)):
            if connective == OR:
                value = min(1.0, values[a, row] + values[b, row])
            elif connective == AND:
                value = max(0.0, values[a, row] + values[b, row] - 1.0)
            elif connective == NOT:
                value = 1.0 - values[a, row]
            elif connective == PART:
                value = values[a, row] / b
            elif connective == VARIABLE:
                value = variables[row, a]
            else:
                value = float(a)
            values[node, row] = value
