"""QUEST (Loh and Shih, 1997): a test picks the input, and only then does discriminant analysis cut it.

So an input gains nothing from having many possible cuts. Surrogates and pruning are CART's. Departures: a
node where no test is significant is a leaf, and by default an input that cannot be cut gives way to the next.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.threads import SHARED_FROM, parallel_map, thread_count
from glassmine.data.dataset import TrainingSet, case_weight
from glassmine.forms.tree import Tree
from glassmine.learners.coding import mean_weight
from glassmine.learners.method import Method
from glassmine.learners.trees import quest_kernels as kernels
from glassmine.learners.trees import quest_summed
from glassmine.learners.trees.chaid_kernels import log_tails
from glassmine.learners.trees.frontier import Candidates, Frontier
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.pruned import BinarySettings, PrunedSplitter, fit_pruned
from glassmine.learners.trees.significance import Level, SizesFirst, note_counts
from glassmine.learners.trees.softening import Softened
from glassmine.learners.trees.summed import SummedFrontier


class QuestSettings(BinarySettings, frozen=True, kw_only=True):
    alpha_split: Annotated[
        Level, Meta(description="Largest p-value, times the number of tests, at which a node is split.")
    ] = 0.05
    sizes_first: SizesFirst = True
    score_levels: Annotated[
        Literal["node", "once"],
        Meta(
            description="Whether a nominal input's levels are put in order at each node, or once on all rows."
        ),
    ] = "node"


class Tests(NamedTuple):
    """Each input's tests against the classes, [round, node, input].

    The first round is an F test of the means, or for a nominal input chi-square. The second is Levene's F.
    """

    statistic: Floats
    df: Floats  # 0 where there is no test
    error_df: Floats  # of F
    log_p: Floats  # adjusted for the number of tests


@dataclass(frozen=True)
class QuestSplitter(PrunedSplitter[QuestSettings]):
    scores: dict[int, Floats] = field(default_factory=dict)  # by nominal input, if they are scored once

    def tests(self, frontier: Frontier) -> Tests:
        nominal = frontier.inputs.nominal
        found = np.zeros((4, 2, len(frontier), len(nominal)))
        unit = case_weight(self.ground.mean_weight)
        if isinstance(frontier, SummedFrontier):
            quest_summed.test_inputs(frontier, unit, found[:3])
        else:
            work = partial(kernels.test_inputs, frontier.inputs, frontier.cases, unit, found[:3])
            frontier.by_inputs(work, len(frontier.inputs.binned))
        log_tails(*found.reshape(4, -1))
        found[3] += np.log([len(nominal), 2 * len(nominal) - int(nominal.sum())])[:, None, None]
        return Tests(*found)

    def candidates(self, frontier: Frontier, preferred: Ints | None = None) -> Candidates:
        """The split on every input, or on the first of ``preferred[node]`` that leaves both sides large enough.

        ``low`` is the cut itself where ``high`` is infinite.
        """
        found, numbers = Candidates.blank(frontier)
        listed = np.tile(np.arange(numbers.shape[2]), (len(frontier), 1)) if preferred is None else preferred
        unit, min_leaf = case_weight(self.ground.mean_weight), self.settings.min_leaf
        first_slot = frontier.inputs.first_slot
        scores = np.zeros(first_slot[-1] if self.scores else 0)
        for i, own in self.scores.items():
            scores[first_slot[i] : first_slot[i] + len(own)] = own
        rule = kernels.Rule(unit, self.ground.class_weight, min_leaf, preferred is None, scores)
        if isinstance(frontier, SummedFrontier):
            quest_summed.cut_inputs(frontier, listed, rule, found)
        else:
            parts = thread_count() if frontier.sizes.sum() >= SHARED_FROM else 1
            if preferred is None:  # each input is cut by itself
                shares = np.array_split(listed, listed.shape[1] if parts > 1 else 1, axis=1)
            else:
                turn = np.argsort(np.argsort(frontier.sizes))[:, None] % parts
                shares = [np.where(turn == part, listed, -1) for part in range(parts)]
            work = partial(kernels.cut_inputs, frontier.inputs, frontier.cases)
            parallel_map(lambda some: work(some.copy(), rule, numbers, found.ways), shares)
        return found

    def _by_spread(self, tests: Tests) -> Flags:
        """The [node, input] that only Levene's test finds significant."""
        significant = tests.log_p < math.log(self.settings.alpha_split)
        return significant[kernels.SPREADS] & ~significant[kernels.MEANS]

    def order(self, frontier: Frontier, tests: Tests) -> tuple[Ints, Flags]:
        """All inputs by preference, [node, turn], and which [node, input] may be split on."""
        limits, second = self.ground.limits, self._by_spread(tests)
        usable = np.minimum(tests.log_p[0], tests.log_p[1]) < math.log(self.settings.alpha_split)
        if limits.forced:
            usable = (usable | (frontier.depth == 0)[:, None]) & ~limits.barred(frontier)
        # Single precision makes p-values equal that differ by rounding alone; then the first input wins.
        log_p = np.where(second, tests.log_p[1], tests.log_p[0]).astype(np.float32)
        return np.lexsort((log_p, second, ~usable)), usable

    def shown(self, frontier: Frontier, tests: Tests) -> dict[str, Floats]:
        """The test that speaks for each input, [node, input]."""
        levene, nominal = self._by_spread(tests), frontier.inputs.nominal
        statistic, df, error_df, log_p = (np.where(levene, cells[1], cells[0]) for cells in tests)
        return {
            "chi-square": np.where(nominal, statistic, np.nan),
            "F": np.where(nominal | levene, np.nan, statistic),
            "Levene's F": np.where(levene, statistic, np.nan),
            "df": df,
            "error df": np.where(nominal, np.nan, error_df),
            "log adjusted p": log_p,
        }

    def choose(self, frontier: Frontier) -> Choice:
        tests, nodes = self.tests(frontier), np.arange(len(frontier))
        order, usable = self.order(frontier, tests)
        order = order[:, : None if self.settings.sizes_first else 1]
        found = self.candidates(frontier, np.where(usable[nodes[:, None], order], order, -1))
        primary = self.strongest(frontier, found)[0]
        shown = {name: cells[nodes, primary] for name, cells in self.shown(frontier, tests).items()}
        return self.with_surrogates(frontier, found, primary, self.settings.surrogates, shown)


def fit(data: TrainingSet, settings: QuestSettings) -> Tree:
    why = (
        f"no input is significant at `alpha_split` = {settings.alpha_split:g}, shared among the tests, "
        "and can be cut within `min_split` and `min_leaf`"
    )
    note_counts(mean_weight(data))
    scores = level_scores(data) if settings.score_levels == "once" else {}
    return fit_pruned(data, settings, partial(QuestSplitter, scores=scores), why_bare=why)


def _by_class(i: int, part: TrainingSet) -> Floats:
    table = np.zeros((len(part.inputs[i].field.levels) + 1, len(part.schema.classes)))  # the last is missing
    np.add.at(table, (part.inputs[i].cells, part.target.cells), part.row_weights())
    return table


def level_scores(data: TrainingSet) -> dict[int, Floats]:
    scores = {}
    for i, column in enumerate(data.inputs):
        if column.field.kind == "nominal":
            table = data.parts.total(partial(_by_class, i))
            scores[i] = np.zeros(len(table) - 1)
            kernels.score_levels(table[:-1], scores[i])
    return scores


METHOD = Method(
    name="quest",
    title="QUEST tree",
    summary="Binary splits on inputs chosen by tests, which do not favour those with many values.",
    settings=QuestSettings,
    fit=Softened(fit),
)
