"""Made-up families, with their relations worked out by plain set operations."""

import csv
from pathlib import Path

import numpy as np

RELATIONAL = Path(__file__).parent / "data" / "relational"


def stored(folder, name):
    with (RELATIONAL / folder / f"{name}.csv").open(encoding="utf-8") as file:
        return set(map(tuple, list(csv.reader(file))[1:]))


def composed(first, second):
    after = {}
    for middle, end in second:
        after.setdefault(middle, []).append(end)
    return {(start, end) for start, middle in first for end in after.get(middle, ())}


def closure(pairs):
    known, new = set(), set(pairs)
    while new:
        known |= new
        new = composed(new, pairs) - known
    return known


def family(people, seed=0, generations=5, name="p{}".format, targets=None):
    """The background, and the relations that follow from it. Even numbers are women."""
    rng, couples = np.random.default_rng(seed), people // generations // 2
    size, parent = 2 * couples, set()
    for first in range(0, size * (generations - 1), size):
        mothers, fathers = (first + 2 * rng.permutation(couples) + sex for sex in (0, 1))
        for child, couple in enumerate(rng.integers(couples * 5 // 4, size=size), first + size):
            if couple < couples:
                parent |= {(name(int(one[couple])), name(child)) for one in (mothers, fathers)}
    everyone = [name(i) for i in range(size * generations)]
    women, child = set(everyone[::2]), {(b, a) for a, b in parent}
    background = {
        "parent": parent,
        "female": {(a,) for a in women},
        "male": {(a,) for a in everyone[1::2]},
        "person": {(a,) for a in everyone},
    }
    relations = {
        "mother": lambda: {(a, b) for a, b in parent if a in women},
        "grandparent": lambda: composed(parent, parent),
        "grandmother": lambda: composed(relations["mother"](), parent),
        "ancestor": lambda: closure(parent),
        "sibling": lambda: {(a, b) for a, b in composed(child, parent) if a != b},
        "uncle": lambda: {(a, b) for a, b in composed(relations["sibling"](), parent) if a not in women},
        "cousin": lambda: composed(composed(child, relations["sibling"]()), parent),
        "childless": lambda: background["person"] - {(a,) for a, _ in parent},
    }
    return background, {target: relations[target]() for target in targets or relations}
