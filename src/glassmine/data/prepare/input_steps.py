"""Steps that choose the inputs. A column that they leave out can still be read by later steps."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted, listing, quoted
from glassmine.data.column import Column
from glassmine.data.prepare.step import OnColumns, Step, some
from glassmine.data.prepare.workbench import Workbench

Share = Annotated[float, Meta(gt=0, le=1)]


class Drop(OnColumns, frozen=True):
    """Leave ``columns`` out of the inputs."""

    def writes(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return ()

    def run(self, bench: Workbench) -> None:
        if bench.target in (names := [bench[name].name for name in self.names]):
            raise GlassmineError(f"{quoted(bench.target)} is the target, so it cannot be dropped.")
        bench.drop(names)
        bench.record.append(f"Left out {listing(self.names) or 'no column'}.")


class Screen(Step, frozen=True):
    """Leave out inputs that are constant, or that pass a limit on the share of rows that are missing, that
    have the commonest level, or that have a level of their own."""

    max_missing: Share = 0.7
    max_one_level: Share = 0.95
    max_lone_levels: Share = 0.9

    def run(self, bench: Workbench) -> None:
        reasons = {name: why for name in bench.inputs if (why := self._reason(bench[name], bench))}
        bench.drop(reasons)
        bench.record.append(
            f"Screened out {some([f'{quoted(n)} ({why})' for n, why in reasons.items()], 20)}."
        )

    def _reason(self, column: Column, bench: Workbench) -> str | None:
        missing = float(np.average(column.missing, weights=bench.weights))
        if missing > self.max_missing:
            return f"{missing:.0%} missing"
        if column.constant:
            return "constant"
        if column.field.categorical:
            counts = np.bincount(column.cells + 1, bench.weights)
            if (share := counts[1:].max() / counts.sum()) > self.max_one_level:
                return f"{share:.0%} in one level"
            if (
                share := np.count_nonzero(np.bincount(column.cells + 1)[1:] == 1) / bench.n_rows
            ) > self.max_lone_levels:
                return f"{share:.0%} of rows have a level of their own"
        return None


class Select(Step, frozen=True):
    """Keep the inputs most relevant to the target, each tested alone as in the audit.

    They are the ``top`` ones, or those with a p-value up to ``alpha``; by default, up to 0.05. The most
    relevant input is always kept.
    """

    top: Annotated[int, Meta(ge=1)] | None = None
    alpha: Share | None = None

    def run(self, bench: Workbench) -> None:
        from glassmine.data.audit.relevance import rank_inputs  # SciPy is slow to import

        ranking = rank_inputs(bench.training("Selecting inputs"))
        level = math.log(self.alpha or (1 if self.top else 0.05))
        kept = [entry.column for i, entry in enumerate(ranking[: self.top]) if i == 0 or entry.log_p <= level]
        bench.drop(entry.column for entry in ranking[len(kept) :])
        bench.record.append(
            f"Kept the {len(kept):,} most relevant of {counted(len(ranking), 'input')}: {listing(kept)}. "
            "They were chosen on the training rows, so p-values in the model are too small."
        )
