"""ID3's choice of input, from the tables of a frontier."""

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.base.kernels import inlined, kernel, uint64, xlgx

LEAST_GAIN = 1e-6  # bits per row
SLACK = 1e-9


@kernel
def choose(
    tables: Floats,
    totals: Floats,
    first_bin: Ints,
    place: Ints,
    barred: Flags,
    least: float,
    chosen: Ints,
    arity: Ints,
    ways: Codes,
) -> None:
    """The first input of most gain that has two branches of ``least`` weight, or -1, and each bin's branch."""
    for node in range(len(tables)):
        table, (weight, bar) = tables[node], _measure(totals, node)
        chosen[node], bar = -1, bar - LEAST_GAIN * weight
        for column in range(len(place)):
            left, large = 0.0, 0
            for b in range(first_bin[~place[column]], first_bin[~place[column] + 1]):
                mass, disorder = _measure(table, b)
                left += disorder
                large += (mass > 0) & (mass >= least - SLACK)
                if left >= bar:
                    break
            if left < bar and large >= 2 and not barred[node, column]:
                chosen[node], bar = column, left - SLACK * weight
        if chosen[node] < 0:
            continue
        blank, end = first_bin[~place[chosen[node]]], first_bin[~place[chosen[node]] + 1]
        for turn in range(blank + 1, end + 1):
            b = turn if turn < end else blank  # missing cells get the last branch
            if _measure(table, b)[0] > 0:
                ways[node, b] = arity[node]
                arity[node] += 1


@inlined
def _measure(table: Floats, line: int) -> tuple[float, float]:
    """The weight of a line of class weights, and its entropy in bits times that."""
    mass = order = 0.0
    for c in range(table.shape[1]):
        weight = table[uint64(line), uint64(c)]
        mass += weight
        order += xlgx(weight)
    return mass, xlgx(mass) - order
