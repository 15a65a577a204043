"""Filters that compare the rules found with each other."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from glassmine.base.arrays import Array, Flags
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import Dataset
from glassmine.learners.guha.found import Cedents, Found
from glassmine.search.divisions import TRUE, Division, divide
from glassmine.search.quantifiers import Quantifier

# A literal is its column and a bit for each category on which it is true; a cedent is clauses of literals.
type _Literal = tuple[str, int]
type _Cedent = frozenset[frozenset[_Literal]]
type _Rule = tuple[_Cedent, _Cedent, int]  # the number stands for the condition


def same_table(found: Found, walked: str) -> Flags:
    """The rules that have the cells of a shorter rule on the same question."""
    others = [cedents.index for role, cedents in found.cedents.items() if role != walked]
    kinds = np.unique(np.vstack([*others, found.cells]), axis=1, return_inverse=True)[1].ravel()
    lengths = found.cedents[walked].lengths()
    shortest = np.full(len(found), np.iinfo(np.int64).max)
    np.minimum.at(shortest, kinds, lengths)
    return lengths > shortest[kinds]


def no_better(found: Found) -> Flags:
    """The rules whose confidence another reaches with only some of their antecedent, as arules defines it."""
    antecedents, lengths = found.cedents["antecedent"], found.cedents["antecedent"].lengths()
    # A rule's key is the sum of random numbers for its items and its succedent.
    rng, succedents = np.random.default_rng(0), found.cedents["succedent"]
    codes = np.append(
        rng.integers(1 << 64, size=len(antecedents.vocabulary.literals), dtype=np.uint64), np.uint64(0)
    )
    parts = codes[antecedents.members[antecedents.index]]
    roots = rng.integers(1 << 64, size=len(succedents.members), dtype=np.uint64)[succedents.index]
    keys = roots + parts.sum(axis=1)
    order = np.argsort(keys)
    known, a, b = keys[order], found.cells[0].astype(np.int64), found.cells[1].astype(np.int64)
    hidden = np.zeros(len(found), dtype=np.bool_)
    for length in np.unique(lengths).tolist():
        rules = np.flatnonzero(lengths == length)
        for kept in (c for size in range(length - 1, 0, -1) for c in combinations(range(length), size)):
            checkpoint()
            wanted = roots[rules] + parts[rules][:, kept].sum(axis=1)
            other = order[np.minimum(np.searchsorted(known, wanted), len(known) - 1)]
            hidden[rules] = (keys[other] == wanted) & (a[other] * b[rules] >= a[rules] * b[other])
            if not len(rules := rules[~hidden[rules]]):
                break
    return hidden


def implied(found: Found, data: Dataset, quantifiers: Sequence[Quantifier]) -> Flags:
    """The rules that are not prime: another rule found gives them by a sound deduction rule.

    Of rules that give each other, the shortest stays, and of those the first.
    """
    logic = _Logic(found, data)
    conditions: Array = (
        found.cedents["condition"].index if "condition" in found.cedents else np.zeros(len(found))
    )
    rules = list(
        zip(logic.cedents("antecedent"), logic.cedents("succedent"), conditions.tolist(), strict=True)
    )
    lengths = (found.cedents["antecedent"].lengths() + found.cedents["succedent"].lengths()).tolist()
    rank = {rule: (lengths[i], i) for i, rule in reversed(list(enumerate(rules)))}
    families = {quantifier.family for quantifier in quantifiers} - {"base", "support"}
    succedents: dict[tuple[_Cedent, int], list[_Cedent]] = defaultdict(list)
    for left, right, condition in rank:
        succedents[left, condition].append(right)
    hidden = np.zeros(len(rules), dtype=np.bool_)
    for i, rule in enumerate(rules):
        left, right, condition = rule
        equals: list[_Rule] = [rule]
        if families <= {"implicational"}:
            narrower = [other for other in succedents[left, condition] if _entails(other, right)]
            hidden[i] = any(not _entails(right, other) for other in narrower) or any(
                premise in rank for premise in logic.moved(rule)
            )
            equals += [(left, other, condition) for other in narrower]
        elif not families & {"implicational", "own"}:
            equals.append((right, left, condition))
            not_left, not_right = logic.negated(left), logic.negated(right)
            if families <= {"equivalence", "symmetric"} and not_left and not_right:
                equals += [(not_left, not_right, condition), (not_right, not_left, condition)]
        hidden[i] |= any(rank[other] < (lengths[i], i) for other in equals if other in rank)
    return hidden


class _Logic:
    """The two sides of the rules over common categories, so that literals can be compared and negated."""

    def __init__(self, found: Found, data: Dataset) -> None:
        self.sides: dict[str, Cedents] = {role: found.cedents[role] for role in ("antecedent", "succedent")}
        formulas = list(dict.fromkeys(x.formula for c in self.sides.values() for x in c.vocabulary.literals))
        self.literals, self.everything = {}, {}
        divisions = divide(data, formulas)
        tallies = data.parts.total(partial(_tallies, list(divisions.values())))
        for (column, (numbers, _, _, truth)), rows in zip(divisions.items(), tallies, strict=True):
            occurring = np.flatnonzero(rows)
            self.everything[column] = (1 << len(occurring)) - 1
            for number, true in zip(numbers, truth[:, occurring] == TRUE, strict=True):
                self.literals[formulas[number]] = (
                    column,
                    sum(1 << bit for bit in np.flatnonzero(true).tolist()),
                )

    def cedents(self, role: str) -> list[_Cedent]:
        side = self.sides[role]
        return [
            frozenset(frozenset(self.literals[x.formula] for x in clause) for clause in side.clauses(i))
            for i in range(len(side.index))
        ]

    def _opposite(self, literal: _Literal) -> _Literal:
        return literal[0], self.everything[literal[0]] & ~literal[1]

    def negated(self, cedent: _Cedent) -> _Cedent | None:
        """None where the negation has a shape that no cedent has."""
        opposites = [self._opposite(literal) for clause in cedent for literal in clause]
        if len(cedent) == 1:
            return frozenset(frozenset([literal]) for literal in opposites)
        return frozenset([frozenset(opposites)]) if len(opposites) == len(cedent) else None

    def moved(self, rule: _Rule) -> list[_Rule]:
        """The rules "A and not L, so S" from which the rule "A, so S or L" follows."""
        left, right, condition = rule
        clause = next(iter(right))
        if len(right) > 1 or len(clause) == 1:
            return []
        return [
            (left | {frozenset([self._opposite(x)])}, frozenset([clause - {x}]), condition) for x in clause
        ]


def _tallies(divisions: Sequence[Division], part: Dataset) -> list[Array]:
    return [np.bincount(own.of(part).codes + 1, minlength=own.truth.shape[1])[1:] for own in divisions]


def _entails(one: _Cedent, other: _Cedent) -> bool:
    def within(narrow: frozenset[_Literal], wide: frozenset[_Literal]) -> bool:
        return all(any(x[0] == y[0] and not x[1] & ~y[1] for y in wide) for x in narrow)

    return all(any(within(own, clause) for own in one) for clause in other)
