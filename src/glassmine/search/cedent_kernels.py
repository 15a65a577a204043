"""The kernel that lengthens cedents."""

from glassmine.base.arrays import Codes, Flags, Ints
from glassmine.base.kernels import kernel


@kernel
def extend(
    parents: Codes,
    narrowable: Flags,
    first: Ints,
    end: Ints,
    offers: Codes,
    group: Codes,
    part: Codes,
    clause: Codes,
    longest: Codes,
    out: Codes,
) -> int:
    """Write each parent with each literal of ``offers[first[i]:end[i]]`` that may join it; count them.

    A literal may not join one of its own group, nor a part that is at its ``longest``. A parent that is
    not ``narrowable`` only takes further literals of its last clause.
    """
    size, found = parents.shape[1], 0
    for i in range(len(parents)):
        for k in range(first[i], end[i]):
            literal = offers[k]
            fits = narrowable[i] or clause[literal] == clause[parents[i, size - 1]]
            used = 0
            for depth in range(size):
                member = parents[i, depth]
                out[found, depth] = member
                fits &= group[member] != group[literal]
                used += part[member] == part[literal]
            out[found, size] = literal
            found += fits and used < longest[part[literal]]
    return found
