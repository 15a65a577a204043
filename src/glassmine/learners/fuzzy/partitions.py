"""The first fuzzy sets of each input, and the choice of the inputs that are worth having."""

from collections.abc import Sequence

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted, joined
from glassmine.data.bins import tidy
from glassmine.data.schema import Field
from glassmine.forms.fuzzy_sets import MISSING, Grades, Triangle, Variable
from glassmine.learners.coding import FEW_MISSING, HUGE
from glassmine.learners.kmeans import kmeans
from glassmine.learners.targets import Targets

MOST_SETS = 7
TAIL = 0.01  # of the rows at either end, which the outer sets take in without being stretched
NAMED_LEVELS = 6
PRICE = 3.0  # residual variances that each degree of freedom of an input must explain

_WORDS = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
    6: ("very low", "low", "fairly low", "fairly high", "high", "very high"),
    7: ("very low", "low", "fairly low", "medium", "fairly high", "high", "very high"),
}


def words(count: int, field: Field) -> list[str]:
    """Names for ``count`` sets of a number, in rising order."""
    if field.kind == "numeric":
        return list(_WORDS[count])
    return [
        word.replace("low", "early").replace("high", "late").replace("medium", "midway")
        for word in _WORDS[count]
    ]


def partitions(targets: Targets, count: int, rng: np.random.Generator) -> list[Variable]:
    """Sets whose degrees add up to 1, for each input that varies: triangles, or groups of levels."""
    found = (
        _groups(index, targets, count, rng)
        if column.field.categorical
        else triangles(index, column.field, column.cells, count)
        for index, column in enumerate(targets.data.inputs)
    )
    return [variable for variable in found if variable is not None]


def triangles(index: int, field: Field, cells: Floats, count: int) -> Variable | None:
    """Evenly spaced over all but the tails. The outer two have shoulders."""
    known = np.sort(cells[~np.isnan(cells)]).clip(-HUGE, HUGE)
    if not len(known):
        return None
    tail = int(TAIL * len(known))
    if known[tail] == known[-1 - tail]:
        tail = 0
    low, high = known[tail], known[-1 - tail]
    if high - low <= max(1 / HUGE, 1e-12 * abs(low)):
        return None
    count = min(count, 1 + int(np.count_nonzero(np.diff(known))))
    peaks = [tidy(peak, (high - low) / 100) for peak in np.linspace(low, high, count)]
    feet = [None, *peaks, None]
    sets = tuple(map(Triangle, words(count, field), feet, peaks, feet[2:], strict=False))
    return Variable(index, sets, float(known[0]), float(known[-1]))


def _groups(index: int, targets: Targets, count: int, rng: np.random.Generator) -> Variable | None:
    """Levels that go with similar targets share a set. Being missing is a level if it is common enough.

    A level that these rows lack is in every set, as a missing value would be.
    """
    column, classes = targets.data.inputs[index], len(targets.data.schema.classes)
    rows = np.flatnonzero(~column.missing | (np.count_nonzero(column.missing) >= FEW_MISSING))
    present, level = np.unique(column.cells[rows], return_inverse=True)
    if len(present) < 2:
        return None
    group, most = np.arange(len(present)), max(count, min(classes, MOST_SETS))
    if len(present) > most:
        totals: Array = np.bincount(level, targets.weights[rows])
        sums = [np.bincount(level, value * targets.weights[rows]) for value in targets.values[rows].T]
        group = kmeans(np.transpose(sums) / totals[:, None], totals, most, rng)[1]
    sets = []
    for at in dict.fromkeys(group.tolist()):
        degrees = np.ones(len(column.field.levels) + 1)
        degrees[present] = group == at
        sets.append(graded(column.field, degrees, present[group == at]))
    return Variable(index, tuple(sets)) if len(sets) > 1 else None


def graded(field: Field, degrees: Floats, named: Ints) -> Grades:
    """The last of ``degrees`` is that of a missing value. The label lists the codes that are ``named``."""
    names = [field.levels[code] for code in named if code >= 0]
    if len(names) > NAMED_LEVELS:
        names[NAMED_LEVELS - 1 :] = [f"one of {counted(len(names) - NAMED_LEVELS + 1, 'other')}"]
    label = joined([*names, *[MISSING] * (-1 in named)], "or")
    return Grades(label, tuple(degrees[:-1].tolist()), float(degrees[-1]))


def degrees_of(variables: Sequence[Variable], targets: Targets) -> list[Floats]:
    return [variable.degrees(targets.data.inputs[variable.input].cells) for variable in variables]


def best_sets(degrees: Floats) -> Array:
    """The set that fits each row best. A row that is in all of them takes the commonest."""
    best, blank = degrees.argmax(axis=0), degrees.min(axis=0) == 1
    return np.where(blank, np.bincount(best[~blank], minlength=1).argmax(), best)


def shares_of(degrees: Floats) -> Floats:
    """The degrees, where a row that is in all the sets is spread among them as the others are."""
    blank = degrees.min(axis=0) == 1
    return np.where(blank, degrees[:, ~blank].mean(axis=1, keepdims=True), degrees)


def forward_selection(
    variables: Sequence[Variable], targets: Targets, most: int, price: float = PRICE
) -> list[Variable]:
    """Add the input whose sets best explain what an additive model of the earlier ones leaves over.

    It stops when none pays its ``price``, but the first is always taken. The result is in the table's order.
    """
    root = np.sqrt(targets.weights)[:, None]
    constant = root / np.linalg.norm(root)
    residuals = _less(targets.values * root, constant)
    bases = {
        at: _less(shares_of(degrees)[1:].T * root, constant)
        for at, degrees in enumerate(degrees_of(variables, targets))
    }
    chosen: list[int] = []
    while bases and len(chosen) < most:
        checkpoint()
        axes = {at: _orthonormal(basis) for at, basis in bases.items()}
        variance = np.sum(residuals**2) / len(residuals)
        gains = {
            at: np.sum((own.T @ residuals) ** 2) - price * variance * own.shape[1] for at, own in axes.items()
        }
        best = max(gains, key=gains.__getitem__)
        if chosen and gains[best] <= 1e-9:
            break
        chosen.append(best)
        residuals = _less(residuals, axes[best])
        bases = {at: _less(basis, axes[best]) for at, basis in bases.items() if at != best}
    return [variables[at] for at in sorted(chosen)]


def _less(columns: Floats, axes: Floats) -> Floats:
    return columns - axes @ (axes.T @ columns)


def _orthonormal(columns: Floats) -> Floats:
    values, vectors = np.linalg.eigh(columns.T @ columns)
    return columns @ (vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6]))
