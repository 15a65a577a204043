"""Methods compared over several data sets, with one score from each."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.tails import holm
from glassmine.base.words import p_value, text_table
from glassmine.evaluation.judging import ALPHA
from glassmine.evaluation.significance import Omnibus, friedman, midranks


@dataclass(frozen=True, repr=False)
class Ranks:
    """Friedman's test, each method's mean rank (1 is best), and Wilcoxon's test of each pair with Holm."""

    friedman: Omnibus
    ranks: pl.DataFrame
    pairs: pl.DataFrame

    def __repr__(self) -> str:
        test = self.friedman
        ranks = [(name, f"{rank:.2f}") for name, rank in self.ranks.rows()]
        pairs = [(a, b, p_value(math.log(p)), verdict) for a, b, p, verdict in self.pairs.rows()]
        return "\n\n".join(
            [
                f"Friedman's test: chi-square {test.statistic:.2f}, df {test.df}, p = {p_value(test.log_p)}",
                text_table(("method", "mean rank"), ranks),
                text_table(("first", "second", "adjusted p", "the first is"), pairs, "<<><"),
            ]
        )


def rank_methods(names: Sequence[str], scores: Floats) -> Ranks:
    """``scores`` is data sets by methods; higher is better."""
    if min(scores.shape) < 2 or not np.isfinite(scores).all():
        raise GlassmineError("Ranking needs two or more methods, each with a score on two or more data sets.")
    ranks = midranks(scores).mean(axis=0)
    order = np.argsort(ranks, kind="stable").tolist()
    pairs = list(itertools.combinations(order, 2))
    gaps = [np.round(scores[:, a] - scores[:, b], 12) for a, b in pairs]
    adjusted = np.exp(holm([math.log(stats.wilcoxon(gap).pvalue) if gap.any() else 0.0 for gap in gaps]))
    ahead = [np.sum(np.sign(gap) * stats.rankdata(np.abs(gap))) > 0 for gap in gaps]
    rows = [
        (names[a], names[b], p, "cannot tell" if p >= ALPHA else "better" if better else "worse")
        for (a, b), p, better in zip(pairs, adjusted.tolist(), ahead, strict=True)
    ]
    return Ranks(
        friedman(scores),
        pl.DataFrame({"method": [names[i] for i in order], "mean_rank": ranks[order]}),
        pl.DataFrame(rows, schema=["first", "second", "adjusted_p", "verdict"], orient="row"),
    )
