"""The Pittsburgh approach (Smith, 1980; De Jong's GABIL; Bacardit's GAssist): evolve whole decision lists.

The default is the commonest class. Most mutations aim at a row that the list gets wrong, which lets a small
population do the work, and each condition has a fixed price instead of GAssist's adaptive one.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.progress import progress
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import in_rows
from glassmine.learners.method import Method
from glassmine.learners.rules import covering
from glassmine.learners.rules.genetic import Fitness, GeneticSettings, Habitat, mix_of
from glassmine.learners.rules.genetic_kernels import Lists, Pool, breed, settle
from glassmine.learners.rules.rows import Rows

LONGEST = 300  # rules in a list
MOST_ROWS = 200_000  # on which lists are bred
FIRST_LENGTH = 4
DOUBT = 2  # imagined mistakes in a precision, so that one lucky row is not perfect
POINTS = 200  # of the saved curves


class PittsburghSettings(GeneticSettings, frozen=True, kw_only=True):
    fitness: Fitness = "accuracy"
    population: Annotated[int, Meta(ge=2, le=2000, description="Decision lists in a generation.")] = 100
    generations: Annotated[int, Meta(ge=0, le=10_000_000, description="Most generations.")] = 5000
    patience: Annotated[int, Meta(ge=1, description="Generations without progress before it stops.")] = 400
    parsimony: Annotated[
        Annotated[float, Meta(ge=0, le=1e9)] | None,
        Meta(
            description="Rows that each condition must put right; otherwise 0.3 times the fourth root of the rows."
        ),
    ] = None


class Generation:
    """Decision lists whose strings stand in one block, to be counted at once."""

    def __init__(self, rows: Rows, size: int, longest: int) -> None:
        self.rows = rows
        self.strings = np.tile(rows.everything, (2 * size + 1, 1))  # fired, then wrong, then every row
        lengths, conditions = np.zeros((2, size), dtype=np.int64)
        self.lists = Lists(
            np.zeros((size, longest), dtype=np.int64),
            lengths,
            conditions,
            self.strings[size:-1],
            self.strings[:size],
        )

    def measure(self, mix: Floats, default: int) -> Floats:
        """Precision and completeness are those of the classes other than the default.

        Interestingness is the mean recall beyond chance, which for two classes is Piatetsky-Shapiro's, scaled.
        """
        totals, size = self.rows.totals, len(self.lists.lengths)
        counts = self.rows.counts_in_last(self.strings[0 if mix[1] else size :])
        accuracy = 1 - counts[-size:].sum(axis=1) / totals.sum()
        if mix[0] == 1:
            return accuracy
        right = totals - counts[-size:]
        found = right.sum(axis=1) - right[:, default]
        precision = found / (counts[:size].sum(axis=1) + DOUBT) if mix[1] else found * 0
        completeness = found / max(totals.sum() - totals[default], 1e-300)
        interest = ((right / totals).sum(axis=1) - 1) / max(len(totals) - 1, 1)
        return mix[0] * accuracy + mix[1] * precision + mix[2] * completeness + mix[3] * interest


def first_generation(habitat: Habitat, size: int, longest: int) -> tuple[Pool, Generation]:
    """With rules to start from, a tenth of the lists are those rules."""
    rows, given, length = habitat.rows, min(len(habitat.heads), longest), min(FIRST_LENGTH, longest)
    room, count = size * (length + 2) + 4 * longest, given + size * length
    genes, heads = habitat.drawn_rules(room)
    genes[:given], heads[:given] = habitat.genes[:given], habitat.heads[:given]
    covers = np.zeros((room, rows.words), dtype=np.uint64)
    pool = Pool(
        genes, heads, covers, rows.categories, rows.classes, rows.everything, int(rows.totals.argmax())
    )
    first = Generation(rows, size, longest)
    first.lists.rules[:, :length], first.lists.lengths[:] = (
        np.arange(given, count).reshape(size, length),
        length,
    )
    first.lists.lengths[-1] = 0  # no list may do worse than the default alone
    if given:
        tenth = slice(max(size // 10, 1))
        first.lists.rules[tenth, :given], first.lists.lengths[tenth] = np.arange(given), given
    settle(habitat.table, pool, first.lists, count, np.empty_like(rows.everything))
    return pool, first


def evolve(habitat: Habitat, settings: PittsburghSettings, n_rows: int) -> tuple[Array, Ints, Floats]:
    """The complexes and heads of the fittest list, and each generation's number, best fitness and mean fitness."""
    rows, mix, size = habitat.rows, mix_of(settings.fitness), settings.population
    longest = min((settings.max_rules or LONGEST) - 1, 10 * LONGEST)
    price = (
        0.3 * rows.data.n_rows**0.25 / rows.data.n_rows
        if settings.parsimony is None
        else settings.parsimony / n_rows
    )
    pool, parents = first_generation(habitat, size, longest)
    children, scratch = Generation(rows, size, longest), np.empty_like(rows.everything)
    course, best, improved = [], -np.inf, 0
    with progress("Evolving", settings.generations) as advance:
        for generation in range(settings.generations + 1):
            checkpoint()
            fitness = parents.measure(mix, pool.default) - parents.lists.conditions * price
            elite = int(fitness.argmax())  # the old elite stands last, so an equal child takes its place
            course.append((generation, fitness[elite], fitness.sum() / size))
            if fitness[elite] > best:
                best, improved = fitness[elite], generation
            if generation in (settings.generations, improved + settings.patience):
                break
            breed(habitat.table, pool, parents.lists, fitness, elite, children.lists, scratch, habitat.seed())
            parents, children = children, parents
            advance(1)
    fittest = parents.lists.rules[elite, : parents.lists.lengths[elite]]
    return habitat.complexes(pool.genes[fittest]), pool.heads[fittest], np.array(course)


def fit(data: TrainingSet, settings: PittsburghSettings) -> RuleSet:
    habitat = Habitat(data, settings, MOST_ROWS)
    if not habitat.grid.size:
        return covering.explained(covering.decision_list(data, []))
    complexes, heads, course = evolve(habitat, settings, data.n_rows)
    left, kept, antecedents = in_rows(data).row_weights(), [], []
    default = habitat.rows.totals.argmax()
    for i, complex_ in enumerate(complexes):
        if complex_.all():
            default = heads[i]
            continue
        covered = (antecedent := habitat.grid.formula(complex_)).truth(data).true
        if left @ covered >= covering.least_cover(data, settings.min_leaf):
            kept.append(i)
            antecedents.append(antecedent)
            left = left * ~covered
    # Other measures than accuracy may want a rule to conclude a class that is a minority of its rows.
    bred = {"conclusions": heads[kept].tolist(), "default": default}
    form = covering.decision_list(
        data, antecedents, **({} if data.costs or mix_of(settings.fitness)[0] == 1 else bred)
    )
    shown = course[np.unique(np.linspace(0, len(course) - 1, POINTS).astype(np.int64))].round(6)
    history = dict(zip(("generation", "best list", "mean"), shown.T.copy(), strict=True))
    return covering.explained(
        replace(form, history=history),
        "No rule was found that is worth its conditions; `parsimony` sets their price.",
    )


METHOD = Method(
    "pittsburgh",
    "Pittsburgh rule list",
    "A decision list bred by a genetic algorithm",
    PittsburghSettings,
    fit,
)
