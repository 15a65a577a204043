"""The procedures whose findings are not single four-fold tables: SD4ft-, CF-, UIC- and KL-Miner.

Their definitions follow LISp-Miner and CleverMiner as documented. The p-values are our own addition.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import listing, quoted
from glassmine.data.schema import level_text
from glassmine.learners.guha.procedure import NOWHERE, Procedure, Tally
from glassmine.learners.guha.task import Task
from glassmine.search.divisions import FALSE, TRUE, UNKNOWN
from glassmine.search.quantifiers import number
from glassmine.search.tables import MEASURES, ROUNDING, Tables, log_fisher, ratio


class Sibling(Procedure):
    """Its quantifiers are bounds on named statistics: a least value, or [least, most]."""

    options: ClassVar[tuple[str, ...]] = ()  # entries of ``quantifiers`` that are not bounds
    shown: ClassVar[tuple[str, ...]]

    def __init__(self, task: Task, axes: Mapping[str, Sequence[str]]) -> None:
        super().__init__(task, axes)
        if task.missing != "deleting":
            raise GlassmineError(f"{self.title} knows only missing = 'deleting'.")
        self.prepare()
        known = self.statistics(np.empty((len(self.cell_names), 0)))
        self.bounds = {}
        for name, given in task.quantifiers.items():
            if name in known:
                self.bounds[name] = _bounds(name, given)
            elif name not in self.options:
                raise unknown(f"{self.title} quantifier", name, [*known, *self.options])
        self.base = max(self.bounds.get(name, (0.0,))[0] for name in ("base", "base1"))

    @abstractmethod
    def prepare(self) -> None:
        """Set the groups and the cell names, and read the options."""

    @abstractmethod
    def statistics(self, cells: Floats) -> dict[str, Callable[[], Floats]]:
        """Each is computed only if it is asked for."""

    def holds(self, tally: Tally, cells: Floats) -> tuple[Flags, Floats]:
        good, statistics = np.ones(cells.shape[1], dtype=np.bool_), self.statistics(cells)
        for name, (least, most) in self.bounds.items():
            values = statistics[name]()
            good &= (values >= least) & (values <= most)
        return good, cells

    def measures(self, cells: Floats, unit: Floats) -> dict[str, Floats]:
        statistics = self.statistics(cells)
        return {name: statistics[name]() for name in self.shown}


def _bounds(name: str, given: Any) -> tuple[float, float]:
    pair = given if isinstance(given, list | tuple) and len(given) == 2 else (given, math.inf)
    least, most = (number(name, end, -math.inf) for end in pair)
    return least - 1e-12 * max(abs(least), 1), most + 1e-12 * max(abs(most), 1)


def _two_sided(tables: Tables) -> Floats:
    return np.minimum(math.log(2) + np.minimum(log_fisher(tables), log_fisher(tables.mirrored())), 0)


class SetDifferenceMiner(Sibling):
    """One rule on two sets of rows. Without a ``second_set``, the second is the rest."""

    title = "SD4ft-Miner"
    asked = ("succedent", "first_set", "second_set", "condition")
    options = ("measure",)
    shown = ("first", "second", "difference", "ratio")
    ranking = "difference"
    cell_names = ("a1", "b1", "c1", "d1", "a2", "b2", "c2", "d2")
    # Groups 0 and 1 are the succedent's rows and the others in the first set alone; 2, 3 in the second; 4, 5 both.
    n_groups, counted, covered = 6, (0, 4), (0, 1, 4, 5)

    def prepare(self) -> None:
        name = self.task.quantifiers.get("measure", "confidence")
        if name not in list(MEASURES):
            raise unknown("measure", name, MEASURES)
        self.compared = MEASURES[name]

    def groups(self, states: Mapping[str, Array]) -> Codes:
        first, succedent = states["first_set"], states["succedent"]
        sets = (first == TRUE) + 2 * (states.get("second_set", TRUE - first) == TRUE)
        counts = (sets > 0) & (succedent != UNKNOWN) & (states.get("condition", TRUE) == TRUE)
        return np.where(counts, 2 * (sets - 1) + (succedent == FALSE), NOWHERE)

    def cells(self, tally: Tally) -> Floats:
        sides = tally.true, tally.false
        return np.vstack([side[own : own + 2] + side[4:] for own in (0, 2) for side in sides])

    def statistics(self, cells: Floats) -> dict[str, Callable[[], Floats]]:
        one, two = Tables.of(*cells[:4]), Tables.of(*cells[4:])
        first, second = (np.where(np.isinf(x), np.nan, x) for x in map(self.compared, (one, two)))
        return {
            "base": lambda: np.minimum(one.a, two.a),
            "base1": lambda: one.a,
            "base2": lambda: two.a,
            "first": lambda: first,
            "second": lambda: second,
            "difference": lambda: first - second,
            "absolute_difference": lambda: np.abs(first - second),
            "ratio": lambda: ratio(first, np.where(second == 0, np.nan, second)),
        }

    def log_p(self, cells: Floats, unit: Floats) -> Floats:
        return _two_sided(Tables.of(cells[0], cells[1], cells[4], cells[5], unit=unit))

    def gains(self, cells: Floats, shorter: Floats, unit: Floats, log_level: float | None) -> Flags:
        """The sets must differ more than without the literal. The test is Wald's, against the rows that it drops."""
        own, other = (self.statistics(x)["absolute_difference"]() for x in (cells, shorter))
        if log_level is None:
            return own > other + ROUNDING
        from glassmine.base.tails import log_normal_tails

        both = np.array([cells, np.abs(shorter - cells)]) / unit
        trials = both[:, [0, 4]] + both[:, [1, 5]] + 2
        shares = (both[:, [0, 4]] + 1) / trials
        contrast = shares[0, 0] - shares[0, 1] - shares[1, 0] + shares[1, 1]
        z = contrast / np.sqrt((shares * (1 - shares) / trials).sum(axis=(0, 1)))
        return (own > other + ROUNDING) & (log_normal_tails(z) <= log_level)


class _HistogramMiner(Sibling):
    """The cells are the target's histogram under the cedent, then that of all the question's rows."""

    tabulated = ("target",)

    def prepare(self) -> None:
        labels = self.axes["target"]
        self.n_groups = len(labels)
        self.counted = self.covered = range(len(labels))
        self.cell_names = (*labels, *(f"{label} (all)" for label in labels))

    def groups(self, states: Mapping[str, Array]) -> Codes:
        return np.where(states.get("condition", TRUE) == TRUE, states["target"], NOWHERE)

    def cells(self, tally: Tally) -> Floats:
        return np.vstack([tally.true, tally.total])

    def log_p(self, cells: Floats, unit: Floats) -> Floats:
        """Fisher's test of the category that stands out most, allowing for there being several."""
        inside, everywhere = np.split(cells, 2)
        outside = np.maximum(everywhere - inside, 0)
        tables = Tables.of(
            inside, inside.sum(axis=0) - inside, outside, outside.sum(axis=0) - outside, unit=unit
        )
        each = _two_sided(Tables(*(x.ravel() for x in tables))).reshape(inside.shape)
        return np.minimum(each.min(axis=0) + math.log(len(inside) if len(inside) > 2 else 1), 0)

    def gains(self, cells: Floats, shorter: Floats, unit: Floats, log_level: float | None) -> Flags:
        """The histogram must have another shape than without the literal."""
        own, other = cells[: self.n_groups], shorter[: self.n_groups]
        if log_level is None:
            return np.logical_or.reduce(
                ~np.isclose(own * other.sum(axis=0), other * own.sum(axis=0), ROUNDING, 0)
            )
        return self.log_p(np.vstack([np.minimum(own, other), np.maximum(own, other)]), unit) <= log_level


class HistogramShapeMiner(_HistogramMiner):
    """Conditions under which the target's histogram has a given shape."""

    title = "CF-Miner"
    walked = "condition"
    options = ("step",)
    shown = ("base", "steps_up", "steps_down")
    ranking = "base"

    def statistics(self, cells: Floats) -> dict[str, Callable[[], Floats]]:
        h, step = cells[: self.n_groups], number("step", self.task.quantifiers.get("step", 0), 0)
        rise = np.diff(h, axis=0)
        up, down = ((change > ROUNDING) & (change >= step - ROUNDING) for change in (rise, -rise))
        return {
            "base": lambda: h.sum(axis=0),
            "smallest": lambda: h.min(axis=0),
            "largest": lambda: h.max(axis=0),
            "smallest_share": lambda: ratio(h.min(axis=0), h.sum(axis=0)),
            "largest_share": lambda: ratio(h.max(axis=0), h.sum(axis=0)),
            "steps_up": lambda: _longest_run(up),
            "steps_down": lambda: _longest_run(down),
            "any_steps_up": lambda: up.sum(axis=0, dtype=np.float64),
            "any_steps_down": lambda: down.sum(axis=0, dtype=np.float64),
        }


def _longest_run(steps: Flags) -> Floats:
    run = longest = np.zeros(steps.shape[1])
    for step in steps:
        run = (run + 1) * step
        longest = np.maximum(longest, run)
    return longest


class UpliftMiner(_HistogramMiner):
    """Antecedents under which the categories that matter become more frequent."""

    title = "UIC-Miner"
    asked = ("condition",)
    options = ("weights",)
    shown = ("base", "score")
    ranking = "score"

    def prepare(self) -> None:
        super().prepare()
        labels = list(self.axes["target"])
        given = self.task.quantifiers.get("weights", [1] * len(labels))
        if isinstance(given, Mapping):
            named = {level_text(label): weight for label, weight in given.items()}
            for label in named.keys() - labels:
                raise unknown("target category", label, labels)
            given = [named.get(label, 0) for label in labels]
        if not isinstance(given, list | tuple) or len(given) != len(labels):
            raise GlassmineError(f"{quoted('weights')} needs a number for each of {listing(labels)}.")
        self.weights = np.array([number("weights", weight, -math.inf) for weight in given])

    def statistics(self, cells: Floats) -> dict[str, Callable[[], Floats]]:
        h, g = np.split(cells, 2)
        uplift = np.fmax(ratio(h * g.sum(axis=0), g * h.sum(axis=0)) - 1, 0)
        return {"base": lambda: h.sum(axis=0), "score": lambda: (self.weights[:, None] * uplift).sum(axis=0)}


class ContingencyMiner(Sibling):
    """Conditions under which two attributes depend on each other. The cells are their table, row by row."""

    title = "KL-Miner"
    walked = "condition"
    tabulated = ("versus", "target")
    shown = ("base", "kendall", "chi_square", "uncertainty")
    ranking = "chi_square"

    def prepare(self) -> None:
        self.shape = len(self.axes["versus"]), len(self.axes["target"])
        self.cell_names = tuple(
            f"{row}; {column}" for row in self.axes["versus"] for column in self.axes["target"]
        )
        self.n_groups = len(self.cell_names)
        self.counted = self.covered = range(self.n_groups)

    def groups(self, states: Mapping[str, Array]) -> Codes:
        row, column = states["versus"], states["target"]
        return np.where((row < 0) | (column < 0), NOWHERE, row * self.shape[1] + column)

    def cells(self, tally: Tally) -> Floats:
        return tally.true

    def statistics(self, cells: Floats) -> dict[str, Callable[[], Floats]]:
        table = cells.reshape(*self.shape, cells.shape[1])
        return {
            "base": lambda: cells.sum(axis=0),
            "kendall": lambda: _kendall(table),
            "absolute_kendall": lambda: np.abs(_kendall(table)),
            "chi_square": lambda: _pearson(table),
            "uncertainty": lambda: ratio(_information(table), _entropy(table.sum(axis=0))),
        }

    def log_p(self, cells: Floats, unit: Floats) -> Floats:
        """By the smaller of Pearson's statistic and G: each overstates on some kind of sparse table."""
        from glassmine.base.tails import log_chi_square_tail

        table = (cells / unit).reshape(*self.shape, cells.shape[1])
        rows, columns = (np.count_nonzero(table.sum(axis=axis), axis=0) for axis in (1, 0))
        statistic = np.maximum(np.minimum(_pearson(table), 2 * _information(table)), 0)
        return log_chi_square_tail(statistic, np.maximum((rows - 1) * (columns - 1), 1))

    def gains(self, cells: Floats, shorter: Floats, unit: Floats, log_level: float | None) -> Flags:
        """The dependence must be closer than without the literal, by chi-square per row. There is no test."""
        own, other = (ratio(self.statistics(x)["chi_square"](), x.sum(axis=0)) for x in (cells, shorter))
        return own > other + ROUNDING


def _kendall(table: Floats) -> Floats:
    above = np.cumsum(table, axis=0) - table
    left = np.cumsum(above, axis=1) - above
    right = above.sum(axis=1, keepdims=True) - left - above
    untied = (table.sum(axis=(0, 1)) ** 2 - (table.sum(axis=axis) ** 2).sum(axis=0) for axis in (0, 1))
    return ratio(2 * (table * (left - right)).sum(axis=(0, 1)), np.sqrt(np.maximum(math.prod(untied), 0)))


def _pearson(table: Floats) -> Floats:
    expected = ratio(table.sum(axis=1, keepdims=True) * table.sum(axis=0), table.sum(axis=(0, 1)))
    return np.nansum(ratio((table - expected) ** 2, expected), axis=(0, 1))


def _entropy(counts: Floats) -> Floats:
    """n times the entropy along the first axis, in nats."""
    shares = np.where(counts > 0, ratio(counts, counts.sum(axis=0)), 1)
    return -(counts * np.log(shares)).sum(axis=0)


def _information(table: Floats) -> Floats:
    return _entropy(table.sum(axis=0)) - _entropy(table.swapaxes(0, 1)).sum(axis=0)
