"""The Michigan approach, as UCS (Bernadó-Mansilla and Garrell, 2003): a population of single rules.

Rows are presented one at a time, and the rules that get a row right breed among themselves. The population
is then compacted by covering: its best rule for the rows that are left is taken, with its conditions
adjusted, while one is significant.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Array, Floats
from glassmine.base.progress import progress
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.learners.method import Method
from glassmine.learners.rules import covering
from glassmine.learners.rules import genetic_kernels as kernels
from glassmine.learners.rules.covering import Alpha, Imagined, Left
from glassmine.learners.rules.covering_kernels import M_ESTIMATE, Q
from glassmine.learners.rules.genetic import Fitness, GeneticSettings, Habitat, mix_of
from glassmine.learners.rules.genetic_kernels import (
    COPIES,
    FITNESS_SUM,
    FREE,
    HITS,
    MATINGS,
    SIZE,
    Population,
)
from glassmine.learners.rules.rows import Rows

ROUNDS = 40  # points of the saved curves
SHORTLIST = 3  # rules that are adjusted for each place in the compacted list


class MichiganSettings(GeneticSettings, frozen=True, kw_only=True):
    fitness: Fitness = "precision"
    population: Annotated[int, Meta(ge=10, le=20_000, description="Most rules, counting copies.")] = 2000
    presentations: Annotated[
        Annotated[int, Meta(ge=1, le=1_000_000_000)] | None,
        Meta(description="Rows presented; otherwise 30 times the table, from 10,000 to 300,000."),
    ] = None
    power: Annotated[
        int, Meta(ge=1, le=100, description="The power to which fitness is raised; lower suits noisy data.")
    ] = 10
    m: Imagined = None
    alpha: Alpha = 0.1


def first_population(habitat: Habitat, limit: int) -> Population:
    """Empty, to be filled from the rows as they come, unless the start is random or given."""
    room, columns = limit + 2, len(habitat.grid.scales)
    people = Population(
        genes=np.zeros((room, columns), dtype=np.uint64),
        heads=np.zeros(room, dtype=np.int64),
        record=np.zeros((room, kernels.RECORD)),
        owners=np.zeros(room, dtype=np.int64),
        free=np.arange(room)[::-1].copy(),
        passing=np.zeros((habitat.grid.size, -(-room // 64)), dtype=np.uint64),
        state=np.zeros(kernels.STATE),
    )
    people.state[FREE] = room
    genes, heads = (habitat.genes, habitat.heads) if habitat.from_rows else habitat.drawn_rules(limit)
    for own, head in zip(genes[:limit], heads.tolist(), strict=False):
        kernels.add_rule(habitat.table, people, own, head)
    return people


def evolve(habitat: Habitat, settings: MichiganSettings) -> tuple[Array, Floats]:
    """The living rules as complexes. For each round: the matings so far, the vote's accuracy, the mean fitness."""
    people, mix = first_population(habitat, settings.population), mix_of(settings.fitness)
    priors, state = habitat.rows.totals / habitat.rows.totals.sum(), people.state
    total = settings.presentations or min(max(30 * habitat.rows.data.n_rows, 10_000), 300_000)
    rounds, course = min(total, max(ROUNDS, total // 100_000)), []
    with progress("Evolving", total) as advance:
        for count in np.diff(np.arange(rounds + 1) * total // rounds).tolist():
            checkpoint()
            state[HITS], places = 0, habitat.drawn_places(count)
            kernels.present(
                habitat.table,
                people,
                places,
                priors,
                mix,
                settings.power,
                settings.population,
                habitat.seed(),
            )
            course.append((state[MATINGS], state[HITS] / count, state[FITNESS_SUM] / state[SIZE]))
            advance(count)
    return habitat.complexes(people.genes[people.record[:, COPIES] > 0]), np.array(course)


class Compaction:
    """The search that the covering loop calls."""

    def __init__(self, rows: Rows, complexes: Array, settings: MichiganSettings) -> None:
        self.rows, self.complexes, self.alpha = rows, complexes, settings.alpha
        self.strings = rows.covers(np.vstack([complexes, complexes[:1]]))  # the last is for the rows left
        # A fitness that values cover is carried into compaction, as the weight of cover in AQ's quality.
        breadth = float(mix_of(settings.fitness) @ (0.5, 0, 1, 0.5))
        measure = (Q, breadth) if breadth else (M_ESTIMATE, covering.m_of(rows, settings.m))
        self.judge = covering.judge_of(rows, *measure, settings.min_leaf, settings.alpha)

    def search(self, left: Left) -> Floats | None:
        rows, judge = self.rows, covering.facing(self.judge, left, self.alpha)
        self.strings[-1] = left.string
        counts = rows.counts_in_last(self.strings)
        qualities, significant = covering.assessed(counts, left.totals, judge)
        ranked = np.argsort(-qualities, kind="stable")
        shortlist = [
            covering.adjusted(
                rows, left, self.complexes[i].astype(np.float64), judge._replace(head=int(counts[i].argmax()))
            )
            for i in ranked[significant[ranked]][:SHORTLIST]
        ]
        if not shortlist:
            return None
        counts = rows.counts(rows.covers(np.array(shortlist)), left.string)
        qualities, significant = covering.assessed(counts, left.totals, judge)
        return shortlist[np.where(significant, qualities, -np.inf).argmax()] if significant.any() else None


def fit(data: TrainingSet, settings: MichiganSettings) -> RuleSet:
    habitat = Habitat(data, settings)
    if not habitat.grid.size:
        return covering.explained(covering.decision_list(data, []))
    complexes, course = evolve(habitat, settings)
    search = Compaction(habitat.rows, complexes, settings).search
    found = covering.cover(habitat.rows, search, settings.max_rules, ordered=True)
    form = covering.decision_list(data, [habitat.grid.formula(rule.complex) for rule in found])
    right = form.counts[np.arange(form.size), form.conclusions.astype(np.int64)].sum() / form.totals.sum()
    remark = (
        f"Compacted from a population of {counted(len(complexes), 'rule')}, whose vote was right on "
        f"{course[-1, 1]:.1%} of the last rows presented. This list is right on {right:.1%} of the training rows."
    )
    history = dict(
        zip(("generation", "accuracy of the vote", "mean rule"), course.round(6).T.copy(), strict=True)
    )
    return covering.explained(replace(form, remarks=(remark,), history=history))


METHOD = Method(
    "michigan", "Michigan rule list", "Rules bred one by one (UCS), then compacted", MichiganSettings, fit
)
