"""4ft-Miner: rules between an antecedent and a succedent, perhaps under a condition."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats
from glassmine.base.errors import GlassmineError
from glassmine.learners.guha.procedure import NOWHERE, Procedure, Tally
from glassmine.learners.guha.task import Task
from glassmine.search import completions
from glassmine.search.divisions import FALSE, TRUE, UNKNOWN
from glassmine.search.quantifiers import holds, least_a, quantifier
from glassmine.search.tables import MEASURES, ROUNDING, Tables, log_fisher

_DOUBTFUL = 3  # added to the succedent's truth where the condition is unknown


class FourFoldMiner(Procedure):
    title = "4ft-Miner"
    asked = ("succedent", "condition")
    n_groups = 6
    cell_names = ("a", "b", "c", "d")

    def __init__(self, task: Task, axes: Mapping[str, Sequence[str]]) -> None:
        super().__init__(task, axes)
        self.quantifiers = [quantifier(name, given) for name, given in task.quantifiers.items()]
        families = {q.family for q in self.quantifiers}
        if "own" in families and task.missing != "deleting":
            raise GlassmineError("`cover`, and a function of your own, need missing = 'deleting'.")
        self.negative = "below" in families
        self.ranking = "phi"
        self.hopeful = task.missing == "optimistic"
        self.counted = (UNKNOWN, TRUE, _DOUBTFUL + UNKNOWN, _DOUBTFUL + TRUE) if self.hopeful else (TRUE,)
        self.covered = {"deleting": (FALSE, TRUE), "secured": range(3), "optimistic": range(6)}[task.missing]
        self.base = max((q.least_a for q in self.quantifiers), default=0.0)
        if not self.hopeful:
            self.least_confidence = max((q.least_confidence for q in self.quantifiers), default=0.0)

    def groups(self, states: Mapping[str, Array]) -> Codes:
        succedent, condition = states["succedent"], states.get("condition", TRUE)
        doubtful = NOWHERE if self.task.missing == "deleting" else succedent + _DOUBTFUL
        return np.where(condition == TRUE, succedent, np.where(condition == UNKNOWN, doubtful, NOWHERE))

    def cells(self, tally: Tally) -> Floats:
        out = np.empty((4, len(tally.unit)))
        for cell, group in enumerate((TRUE, FALSE)):
            out[cell] = tally.true[group]
            np.maximum(tally.total[group] - tally.possible[group], 0, out=out[cell + 2])
        return out

    def holds(self, tally: Tally, cells: Floats) -> tuple[Flags, Floats]:
        if self.task.missing == "deleting":
            return holds(self.quantifiers, Tables.of(*cells, unit=tally.unit)), cells
        counts = np.array([tally.false, tally.possible - tally.true, tally.true])
        nine = completions.NineFold(counts[:, :_DOUBTFUL], counts[:, _DOUBTFUL:], tally.unit)
        decide = completions.optimistic if self.hopeful else completions.secured
        good, shown = decide(self.quantifiers, nine)
        return good, np.array(shown[:4])

    def _tables(self, cells: Floats, unit: Floats) -> Tables:
        """Turned so that a larger ``a`` speaks for the rule."""
        tables = Tables.of(*cells, unit=unit)
        return tables.mirrored() if self.negative else tables

    def log_p(self, cells: Floats, unit: Floats) -> Floats:
        return log_fisher(self._tables(cells, unit))

    def measures(self, cells: Floats, unit: Floats) -> dict[str, Floats]:
        degree = next((q.degree for q in self.quantifiers if q.degree), None)
        return {} if degree is None else {"degree": degree(Tables.of(*cells, unit=unit))}

    def measure(self, name: str, cells: Floats, unit: Floats) -> Floats:
        if name in MEASURES:
            return MEASURES[name](
                Tables.of(*cells, unit=unit) if name == "support" else self._tables(cells, unit)
            )
        return super().measure(name, cells, unit)

    def measure_names(self) -> list[str]:
        return [*MEASURES, *super().measure_names()]

    def floors(self, total: Floats, complete: bool, bar: tuple[str, float] | None) -> Floats:
        # Unknown rows move the margins, on which only the implicational quantifiers do not depend.
        bounded = [
            q
            for q in self.quantifiers
            if (q.family == "implicational" and q.statistical)
            or (complete and q.family not in ("base", "implicational", "below", "own"))
        ]
        m, n = total[list(self.counted)].sum(axis=0), total.sum(axis=0)
        floors = super().floors(total, complete, bar)
        if bounded and not self.negative:
            floors = np.maximum(floors, least_a(partial(holds, bounded), m, n))
        if (
            bar is not None
            and complete
            and not self.negative
            and bar[0] in ("p", "phi", "support", "leverage")
        ):
            measure = MEASURES.get(bar[0], lambda tables: -log_fisher(tables))
            floors = np.maximum(floors, least_a(lambda tables: ~(measure(tables) < bar[1] - ROUNDING), m, n))
        return floors

    def gains(self, cells: Floats, shorter: Floats, unit: Floats, log_level: float | None) -> Flags:
        """A literal that narrows must pick the better rows of the shorter rule; one that widens, of the rest."""
        own, other = self._tables(cells, unit), self._tables(shorter, unit)
        narrows, a, b = own.r <= other.r, np.abs(own.a - other.a), np.abs(own.b - other.b)
        split = Tables.of(*np.where(narrows, [own.a, own.b, a, b], [a, b, own.c, own.d]), unit=unit)
        good = split.a * split.d > split.b * split.c * (1 + ROUNDING)
        if log_level is not None:
            good[good] = log_fisher(split.take(good)) <= log_level
        return good
