"""What the genetic learners share: the fitness as a setting, rules as genes, and the first generation."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset_parsing import parse
from glassmine.learners.method import MaxRules, Settings
from glassmine.learners.registry import find_method, method_names, require_suitable
from glassmine.learners.rules.covering import LeastCover
from glassmine.learners.rules.genetic_kernels import Table, draw_rules
from glassmine.learners.rules.grid import Grid, fine_cuts
from glassmine.learners.rules.rows import Rows
from glassmine.learners.targets import spread_rows
from glassmine.logic.condition import AllOf, AnyOf, Condition, Formula, Interval, OneOf, conditions
from glassmine.logic.rule import Rule

GENE_BITS = 63
MOST_ALTERNATIVES = 64  # conjunctions into which one starting rule is spread

Measure = Literal["accuracy", "precision", "completeness", "interestingness"]
Fitness = Annotated[
    Measure | dict[Measure, Annotated[float, Meta(ge=0, le=1e9)]],
    Meta(
        description="accuracy, precision, completeness or interestingness, or a weight for several of them."
    ),
]


class GeneticSettings(Settings, frozen=True, kw_only=True):
    start: Annotated[
        str,
        Meta(
            description="The first generation: drawn from `rows`, `random`, a method's name, or rules as text, "
            "such as str(model)."
        ),
    ] = "rows"
    bins: Annotated[
        int,
        Meta(
            ge=2,
            le=50,
            description="Equal shares into which a number is cut, besides the cuts between classes.",
        ),
    ] = 16
    min_leaf: LeastCover = None
    max_rules: MaxRules = None


def mix_of(fitness: Measure | dict[Measure, float]) -> Floats:
    """The share of each measure."""
    given = {fitness: 1.0} if isinstance(fitness, str) else fitness
    mix = np.array([given.get(measure, 0.0) for measure in get_args(Measure)])
    if not mix.any():
        raise GlassmineError("`fitness` needs a positive weight for one measure, as in {'precision': 1}.")
    return mix / mix.sum()


class Habitat:
    """The rows as the kernels see them, and the ``genes`` and ``heads`` of the rules to start from."""

    def __init__(self, data: TrainingSet, settings: GeneticSettings, most_rows: float = np.inf) -> None:
        self.rng = np.random.default_rng(settings.random_state)
        self.from_rows = settings.start != "random"
        given = _starting_rules(data, settings)
        if data.n_rows > most_rows and data.weights is None:  # a sample could miss a heavy row
            note(f"The rules are bred on {most_rows:,} of the rows, and then counted on all.")
            data = data.take(spread_rows(data, int(most_rows), self.rng))
        intervals = [c for rule in given for c in conditions(rule.antecedent) if isinstance(c, Interval)]

        def cuts(column: Column) -> Floats:
            own = [cut for interval in intervals if interval.column == column.name for cut in interval.cuts()]
            return np.append(fine_cuts(data, column, settings.bins), own)

        self.grid = grid = Grid.of(data, cuts, GENE_BITS)
        self.rows = rows = Rows(data, grid)
        self.bits = np.uint64(1) << (np.arange(grid.size) - grid.offsets[grid.column]).astype(np.uint64)
        labels = rows.by_place(data.target.cells.astype(np.int32))
        whole = self._genes(np.ones((1, grid.size), dtype=np.bool_))[0]
        self.table = Table(rows.codes, labels, grid.offsets, np.diff(grid.offsets) - 1, grid.ordered, whole)
        self._running = np.cumsum(data.row_weights())
        complexes, heads = [], []
        for rule in given:
            for parts in islice(_alternatives(rule.antecedent), MOST_ALTERNATIVES):
                if parts and isinstance(rule.succedent, OneOf):
                    complexes.append(self._complex(parts))
                    heads.append(data.schema.classes.index(rule.succedent.levels[0]))
        self.genes = self._genes(np.array(complexes, dtype=np.bool_).reshape(len(heads), grid.size))
        self.heads = np.array(heads, dtype=np.int64)

    def seed(self) -> int:
        return int(self.rng.integers(1 << 31))

    def drawn_places(self, count: int) -> Ints:
        """Rows drawn by weight."""
        if self.rows.data.weights is None:
            return self.rows.places[self.rng.integers(len(self._running), size=count)]
        return self.rows.places[np.searchsorted(self._running, self.rng.random(count) * self._running[-1])]

    def drawn_rules(self, count: int) -> tuple[Array, Ints]:
        """Genes and heads, each fitted to a row unless the start is random."""
        places, genes = self.drawn_places(count), np.empty((count, len(self.grid.scales)), dtype=np.uint64)
        draw_rules(self.table, places if self.from_rows else np.full(count, -1), genes, self.seed())
        return genes, self.table.labels[places].astype(np.int64)

    def complexes(self, genes: Array) -> Array:
        return genes[:, self.grid.column] & self.bits != 0

    def _genes(self, complexes: Array) -> Array:
        return np.ascontiguousarray(
            np.bitwise_or.reduceat(complexes * self.bits, self.grid.offsets[:-1], axis=1)
        )

    def _complex(self, parts: tuple[Condition, ...]) -> Array:
        complex_ = np.ones(self.grid.size, dtype=np.bool_)
        for column, scale in enumerate(self.grid.scales):
            for part in parts:
                if part.column == scale.field.name:
                    complex_[self.grid.span(column)] &= scale.passes(part)
        return complex_


def _starting_rules(data: TrainingSet, settings: GeneticSettings) -> list[Rule]:
    if settings.start in ("rows", "random"):
        return []
    if settings.start in method_names():
        method = find_method(settings.start)
        require_suitable(method, data.schema)
        return list(method.fit(data, method.configure({"random_state": settings.random_state})).rules())
    if not any(word in settings.start.lower() for word in (" then ", "otherwise ")):
        raise GlassmineError(
            f"`start` is 'rows', 'random', the name of a method or rules as text, not {settings.start[:60]!r}. "
            "To start from a model, pass str(model)."
        )
    return list(parse(settings.start, data.schema).rules)


def _alternatives(formula: Formula) -> Iterator[tuple[Condition, ...]]:
    """Conjunctions of which one holds exactly where the formula does."""
    if isinstance(formula, AnyOf):
        for part in formula.parts:
            yield from _alternatives(part)
    elif isinstance(formula, AllOf):
        for choice in product(*(islice(_alternatives(part), MOST_ALTERNATIVES) for part in formula.parts)):
            yield sum(choice, ())
    else:
        yield (formula,)
