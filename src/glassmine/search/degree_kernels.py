"""The kernel that counts fuzzy cedents."""

from glassmine.base.arrays import Codes, Floats
from glassmine.base.kernels import kernel

PRODUCT, MINIMUM, LUKASIEWICZ = range(3)


@kernel
def _both(norm: int, x: float, y: float) -> float:
    return x * y if norm == PRODUCT else min(x, y) if norm == MINIMUM else max(x + y - 1, 0.0)


@kernel
def degree(norm: int, literals: Floats, clause: Codes, cedent: Codes, out: Floats, pending: Floats) -> None:
    """The cedent's degree on each row. "Or" is the t-norm's dual; ``pending`` holds a clause's negation."""
    for row in range(len(out)):
        out[row] = pending[row] = 1.0
    for depth in range(len(cedent)):
        if cedent[depth] < 0:
            continue
        literal = literals[cedent[depth]]
        for row in range(len(out)):
            pending[row] = _both(norm, pending[row], 1 - literal[row])
        if depth + 1 == len(cedent) or clause[cedent[depth + 1]] != clause[cedent[depth]]:
            for row in range(len(out)):
                out[row] = _both(norm, out[row], 1 - pending[row])
                pending[row] = 1.0


@kernel
def count(
    norm: int, literals: Floats, clause: Codes, cedents: Codes, asked: Floats, room: Floats, out: Floats
) -> None:
    """``asked[q]`` holds, by row, the weight and the succedent's least and greatest degree.

    ``out[i, q]`` gets the weight of cedent ``i`` that goes with a false, an unknown and a true succedent.
    """
    own = room[0]
    for i in range(len(cedents)):
        degree(norm, literals, clause, cedents[i], own, room[1])
        for q in range(len(asked)):
            weight, least, most = asked[q, 0], asked[q, 1], asked[q, 2]
            whole = possible = true = 0.0
            for row in range(len(own)):
                whole += weight[row] * own[row]
                possible += weight[row] * _both(norm, own[row], most[row])
                true += weight[row] * _both(norm, own[row], least[row])
            out[i, q, 0], out[i, q, 1], out[i, q, 2] = max(whole - possible, 0.0), possible - true, true
