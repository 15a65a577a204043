"""A task applied to a table: its defaults filled in, its literals made and its rules numbered."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Flags, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import counted, listing, quoted
from glassmine.data.dataset import Dataset
from glassmine.data.schema import value_text
from glassmine.learners.guha.defaults import PROCEDURES, completed
from glassmine.learners.guha.literals import Literal, Vocabulary, make_literals
from glassmine.learners.guha.procedure import Procedure
from glassmine.learners.guha.questions import MOST_QUESTIONS
from glassmine.learners.guha.scales import scale
from glassmine.learners.guha.task import ROLES, Attribute, Cedent, Task, span
from glassmine.logic.condition import Formula, Interval, OneOf
from glassmine.search.cedents import Grammar, Part

MOST_ASKED = 1_000_000  # cedents of a role that is not walked
MOST_TOPICS = 200_000
MOST_CELLS = 10_000


class Topic(NamedTuple):
    """The questions on one set of columns: every combination of each role's ``cedents``."""

    columns: frozenset[str]
    cedents: dict[str, Ints]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.cedents.values()))

    def batches(self) -> Iterator[dict[str, Ints]]:
        for start in range(0, self.size, MOST_QUESTIONS):
            numbers, batch = np.arange(start, min(start + MOST_QUESTIONS, self.size)), {}
            for role, cedents in self.cedents.items():
                numbers, which = np.divmod(numbers, len(cedents))
                batch[role] = cedents[which]
            yield batch


@dataclass(frozen=True, eq=False)
class Space:
    """``asked`` lists every cedent of the roles that are not walked."""

    procedure: Procedure
    vocabularies: Mapping[str, Vocabulary]
    grammar: Grammar
    asked: Mapping[str, Codes]

    @cached_property
    def topics(self) -> list[Topic]:
        """The two sets of SD4ft may share columns; no other roles do."""
        axes = frozenset(self.vocabularies[axis].columns[0] for axis in self.procedure.tabulated)
        options = [
            self.vocabularies[role].by_columns(cedents).items() for role, cedents in self.asked.items()
        ]
        if math.prod(map(len, options)) > MOST_TOPICS:
            raise _too_many(list(self.asked), f"{MOST_TOPICS:,} combinations of columns")
        topics = []
        for choice in product(*options):
            tested = {role: columns for role, (columns, _) in zip(self.asked, choice, strict=True)}
            sets = tested.pop("first_set", frozenset()) | tested.pop("second_set", frozenset())
            columns = axes.union(sets, *tested.values())
            if len(columns) == len(axes) + len(sets) + sum(map(len, tested.values())):
                topics.append(
                    Topic(columns, {role: c for role, (_, c) in zip(self.asked, choice, strict=True)})
                )
        return topics

    @cached_property
    def n_questions(self) -> int:
        return sum(topic.size for topic in self.topics)

    def usable(self, topic: Topic) -> Flags:
        """The walked literals that share no column with a topic."""
        return np.array(
            [name not in topic.columns for name in self.vocabularies[self.procedure.walked].columns]
        )

    @cached_property
    def topic_sizes(self) -> list[list[int]]:
        """The rules of each topic, by the length of the walked cedent."""
        walked = frozenset(self.vocabularies[self.procedure.walked].columns)
        alike = {topic.columns & walked: topic for topic in self.topics}
        sizes = {shared: self.grammar.sizes(self.usable(topic)) for shared, topic in alike.items()}
        return [[topic.size * size for size in sizes[topic.columns & walked]] for topic in self.topics]

    @cached_property
    def sizes(self) -> list[int]:
        return [sum(sizes) for sizes in zip(*self.topic_sizes, strict=True)]


def make_space(data: Dataset, given: Task) -> Space:
    task = completed(data, given)
    kind = PROCEDURES[task.procedure]
    vocabularies, grammars = {}, {}
    for role in ROLES:
        if (cedent := getattr(task, role)) is not None:
            vocabularies[role], grammars[role] = _cedent(data, role, cedent, walked=role == kind.walked)
    for axis in kind.tabulated:
        vocabularies[axis] = _axis(data, getattr(task, axis))
    if math.prod(len(vocabularies[axis].literals) for axis in kind.tabulated) > MOST_CELLS:
        raise GlassmineError(f"{kind.title} tabulates at most {MOST_CELLS:,} cells. Choose coarser columns.")
    asked = {}
    for role in filter(grammars.__contains__, kind.asked):
        if sum(grammars[role].sizes(np.ones(len(grammars[role].part), dtype=np.bool_))) > MOST_ASKED:
            raise _too_many([role], counted(MOST_ASKED, "cedent"))
        asked[role] = grammars[role].everything()
    space = Space(make_procedure(task, vocabularies), vocabularies, grammars[kind.walked], asked)
    if task.rank_by not in (names := [None, "p", *space.procedure.measure_names()]):
        raise unknown("measure", task.rank_by, filter(None, names))
    if not sum(space.sizes):
        raise GlassmineError(
            "The task allows no rule at all. Check each `length`, and that no side of a rule has only "
            "columns that another side needs."
        )
    return space


def make_procedure(task: Task, vocabularies: Mapping[str, Vocabulary]) -> Procedure:
    kind = PROCEDURES[task.procedure]
    return kind(task, {axis: [str(x) for x in vocabularies[axis].literals] for axis in kind.tabulated})


def _too_many(roles: Sequence[str], limit: str) -> GlassmineError:
    return GlassmineError(
        f"There are over {limit} in {listing(roles)}. Shorten a `length`, or name fewer columns."
    )


def _axis(data: Dataset, attribute: Attribute) -> Vocabulary:
    if attribute != Attribute(attribute=attribute.attribute, bins=attribute.bins, cuts=attribute.cuts):
        raise GlassmineError(
            f"{quoted(attribute.attribute)} is tabulated whole: it takes only `bins` or `cuts`."
        )
    categories = scale(data, attribute)
    if len(categories) < 2:
        raise GlassmineError(
            f"{quoted(attribute.attribute)} has only one category, so nothing can be learnt."
        )
    formulas = [categories.formula([i]) for i in range(len(categories))]
    literals = tuple(Literal(formula, name=_label(formula)) for formula in formulas)
    return Vocabulary(literals, np.arange(len(literals), dtype=np.int32))


def _label(category: Formula) -> str:
    """A category without its column's name: ``red``, ``3``, ``<= 30`` or ``(30, 40]``."""
    if isinstance(category, OneOf):
        return category.levels[0]
    assert isinstance(category, Interval)
    if category.low is None or category.high is None or category.low_closed:
        return str(category).removeprefix(f"{category.column} ").removeprefix("= ")
    return f"({value_text(category.low, category.kind)}, {value_text(category.high, category.kind)}]"


def _cedent(data: Dataset, role: str, cedent: Cedent, walked: bool) -> tuple[Vocabulary, Grammar]:
    if cedent.parts and (cedent.literals or cedent.connective == "or" or any(p.parts for p in cedent.parts)):
        raise GlassmineError(
            f"The {role} takes `literals`, or `parts` that hold literals and are joined by 'and'."
        )
    pieces = cedent.parts or (cedent,)
    parts = tuple(Part(p.connective == "or", *span(p.length, (1, 3 if walked else 1))) for p in pieces)
    shortest, longest = span(cedent.length, (1, sum(part.longest for part in parts)))
    entries: dict[tuple[int, Literal], bool] = {}  # two attributes on one column may make the same literal
    classes: dict[str, tuple[str, str]] = {}
    for number, piece in enumerate(pieces):
        made = data.each(lambda attribute: make_literals(scale(data, attribute), attribute), piece.literals)
        for attribute, own_literals in zip(piece.literals, made, strict=True):
            name = attribute.attribute
            if attribute.equivalence is not None:
                own = ("class", attribute.equivalence)
                if classes.setdefault(name, own) != own:
                    raise GlassmineError(f"{quoted(name)} can be in only one `equivalence` class.")
            for literal in own_literals:
                entries[number, literal] = entries.get((number, literal), False) or attribute.basic
    if not entries:
        raise GlassmineError(
            f"The {role} has no literal: its columns have too few categories for its `length`."
        )
    literals, groups = tuple(literal for _, literal in entries), dict[tuple[str, str], int]()
    group = [groups.setdefault(classes.get(x.column, ("column", x.column)), len(groups)) for x in literals]
    grammar = Grammar(
        part=np.array([number for number, _ in entries], dtype=np.int32),
        group=np.array(group, dtype=np.int32),
        basic=np.array(list(entries.values())),
        parts=tuple(part._replace(longest=min(part.longest, len(groups))) for part in parts),
        shortest=max(shortest, role == "succedent"),
        longest=min(longest, len(groups)),
    )
    return Vocabulary(literals, grammar.clause), grammar
