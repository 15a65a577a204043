"""Steps that choose or weigh rows. They never touch the rows that a model scores."""

from collections.abc import Collection
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import amount, counted
from glassmine.data.prepare.step import Step
from glassmine.data.prepare.workbench import Workbench


class Filter(Step, frozen=True):
    """Keep the rows for which an SQL condition is true. As in SQL, a row where it is unknown goes."""

    sql: str

    @property
    def learns(self) -> bool:
        return False

    def reads(self, names: Collection[str]) -> tuple[str, ...]:
        from glassmine.data.prepare.expressions import columns_in  # sqlglot is slow to import

        return columns_in(self.sql, names)

    def run(self, bench: Workbench) -> None:
        from glassmine.data.prepare.expressions import evaluate, refusal

        kind, truth = evaluate(self.sql, bench.columns, bench.n_rows)
        if kind != "condition":
            raise refusal(self.sql, "a filter needs a condition, such as age >= 18")
        if not truth.any():
            raise refusal(self.sql, "it is true for no row")
        blank = f"; {truth.null_count():,} went for a missing value" if truth.null_count() else ""
        bench.record.append(
            f"Kept the {truth.sum():,} of {counted(bench.n_rows, 'row')} where {self.sql}{blank}."
        )
        bench.keep(np.flatnonzero(truth.fill_null(False).to_numpy()))


class Sample(Step, frozen=True):
    """Train on at most ``rows`` random rows, or on a ``share`` of them. Classes keep their proportions."""

    rows: Annotated[int, Meta(ge=1)] | None = None
    share: Annotated[float, Meta(gt=0, le=1)] | None = None

    def run(self, bench: Workbench) -> None:
        if (self.rows is None) == (self.share is None):
            raise GlassmineError("A sample needs either `rows` or `share`.")
        size = min(self.rows or max(1, round((self.share or 1) * bench.n_rows)), bench.n_rows)
        strata = np.zeros(bench.n_rows) if bench.target is None else bench[bench.target].cells
        bench.record.append(f"Sampled {size:,} of {counted(bench.n_rows, 'training row')} at random.")
        bench.keep(stratified_sample(strata, size, bench.rng))


class Balance(Step, frozen=True):
    """Make the classes count equally: by "weights", or by dropping rows of the larger ones ("sampling").

    This moves the decision. Reported probabilities are corrected back to the real shares of the classes.
    """

    using: Literal["weights", "sampling"] = "weights"

    def run(self, bench: Workbench) -> None:
        before = _class_weights(bench)
        totals, codes = (
            np.array(list(before.values())),
            bench.classes("Balancing").without_unused_levels().cells,
        )
        weights = np.ones(bench.n_rows) if bench.weights is None else bench.weights
        if self.using == "weights":
            # Unequal weights hold less information than their sum. Scaling the sum down to Kish's effective
            # size keeps a learner's tests near their stated level, where full size would find false links.
            each = len(totals) / np.sum(1 / totals)
            bench.weights = weights * (each / totals)[codes]
            how = (
                f"by weights, each to count as {counted(each, 'row')}, which is what they are worth in a test"
            )
        else:
            drawn = [bench.rng.permutation(np.flatnonzero(codes == code)) for code in range(len(totals))]
            enough = [
                np.searchsorted(np.cumsum(weights[rows]), totals.min() * (1 - 1e-9)) + 1 for rows in drawn
            ]
            kept = np.sort(np.concatenate([rows[:size] for rows, size in zip(drawn, enough, strict=True)]))
            how = f"by sampling {len(kept):,} of {amount(bench.n_rows)} training rows"
            bench.keep(kept)
        for level, after in _class_weights(bench).items():
            bench.class_factors[level] = bench.class_factors.get(level, 1.0) * before[level] / after
        bench.record.append(
            f"Balanced the classes {how}. Decisions, and the counts and shares printed here, are for equally "
            "common classes; scored probabilities are corrected to the real ones."
        )


def stratified_sample(strata: Array, size: int, rng: np.random.Generator) -> Ints:
    """``size`` rows, in order, spread evenly over the classes or the range of ``strata``."""
    shuffled = rng.permutation(len(strata))
    ordered = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return np.sort(ordered[(np.arange(size) * len(strata) + rng.integers(len(strata))) // size])


def _class_weights(bench: Workbench) -> dict[str, float]:
    target = bench.classes("Balancing")
    totals: Floats = np.bincount(target.cells, bench.weights, len(target.field.levels)).astype(np.float64)
    return {level: float(total) for level, total in zip(target.field.levels, totals, strict=True) if total}
