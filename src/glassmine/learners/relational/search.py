"""The search for one clause: greedy descents by gain, then backtracks to runner-up literals.

Finished clauses are compared by description length: the bits they save on the examples, less their own.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from glassmine.learners.relational.clauses import (
    Atom,
    Body,
    Clause,
    Comparison,
    normal,
    outline,
    positive,
    unbound,
    variables,
)
from glassmine.learners.relational.datalog import ORIGIN, TooLarge
from glassmine.learners.relational.facts import Relation
from glassmine.learners.relational.moves import Bindings, Move, moves, weight

REACH = 3  # atoms before the first test of a clause
RUNNERS_UP = 5  # kept from each step
LARGE_SHARE = 0.25  # of the positive examples; a faultless clause that covers so many needs no other support


def label_bits(p: float, n: float) -> float:
    """What it takes to say which ``p`` of ``p + n`` examples are positive."""
    return (p * math.log1p(n / p) + n * math.log1p(p / n)) / math.log(2) if p > 0 and n > 0 else 0.0


def saved_bits(p: float, n: float, positives: float, negatives: float) -> float:
    """How much shorter that gets, once ``p`` and ``n`` of them are known to be covered."""
    if p * negatives <= n * positives:
        return 0.0
    return label_bits(positives, negatives) - label_bits(p, n) - label_bits(positives - p, negatives - n)


class Candidate(NamedTuple):
    """``merit`` is whether it is flawless, then its net bits."""

    merit: tuple[bool, float]
    body: Body
    clause: Clause


@dataclass
class ClauseSearch:
    """``fixpoint`` gives what follows once a clause is added: a recursive clause is judged by that alone.

    A clause with no wrong example that covers ``enough`` positive ones is accepted even if it saves no bits.
    """

    root: Bindings
    precision: float
    enough: float
    fixpoint: Callable[[Clause], pl.DataFrame]
    banned: Collection[object] = ()
    found: dict[object, Candidate] = field(default_factory=dict)
    _seen: set[object] = field(default_factory=set)
    _runners_up: list[tuple[float, int, Body, Move]] = field(default_factory=list)
    _covers: dict[Body, tuple[int, int]] = field(default_factory=dict)
    _steps: int = 0

    def run(self, start: Body = (), rivals: int = 0) -> list[Candidate]:
        """Acceptable clauses that begin with ``start``, the best first. It ends after ``rivals`` + 1 flawless."""
        for opening in [start, *([] if start else self._named_heads())]:
            with suppress(TooLarge):
                self._descend(self.root.extended(opening), len(opening))
        backtracks = self.root.language.search.backtracks
        while self._runners_up and backtracks and sum(c.merit[0] for c in self.found.values()) <= rivals:
            *_, body, move = heapq.heappop(self._runners_up)
            body += move.goals
            if self._key(body) not in self._seen and (rivals or self._promising(body, move.p)):
                backtracks -= 1
                with suppress(TooLarge):
                    self._descend(self.root.extended(body), len(start))
        return sorted(self.found.values(), key=lambda candidate: candidate.merit, reverse=True)

    def _named_heads(self) -> Iterator[Body]:
        """Openings such as ``class(A,bird)``. Until the class is named, no test of A can gain anything."""
        root = self.root
        for variable, argument in root.arguments.items():
            if argument.constants and root.language.search.constants and len(root.arguments) > 1:
                values = Relation(root.frame.head(root.positives)).commonest(variable, RUNNERS_UP)
                for code in values:
                    yield (Comparison("=", (variable, root.database.constants.texts[code])),)

    def _key(self, body: Body) -> object:
        clause = normal(Clause(self.root.language.head, body))
        return clause.head, frozenset(clause.body)

    def _saved(self, p: int, n: int) -> float:
        return saved_bits(p, n, self.root.positives, self.root.examples - self.root.positives)

    def _merit(self, body: Body, p: int, n: int) -> tuple[bool, float]:
        net = self._saved(p, n) - weight(self.root) * self.root.language.bits(body)
        return (p, n) == (self.root.positives, 0), round(net, 9)

    def _acceptable(self, body: Body, p: int, n: int) -> bool:
        if p < self.root.language.search.min_leaf or p < self.precision * (p + n):
            return False
        plain = len(body) == 1 and isinstance(body[0], Atom) and not body[0].negated
        return self._saved(p, n) >= self.root.language.bits(body) or (n == 0 and (plain or p >= self.enough))

    def _promising(self, body: Body, p: int) -> bool:
        """Whether the clause could be the best, if it lost every negative example and no positive one."""
        best = max((candidate.merit for candidate in self.found.values()), default=(False, -math.inf))
        return self._merit(body, p, 0) > best and (p >= self.enough or self._acceptable(body, p, 0))

    def _descend(self, state: Bindings, fixed: int) -> None:
        language, best = state.language, None
        while state.cover[0] and self._key(state.body) not in self._seen:
            self._seen.add(self._key(state.body))
            p, n = state.cover
            if p >= self.precision * (p + n) and (best is None or self._merit(state.body, p, n) > best[0]):
                best = self._merit(state.body, p, n), state.body
            if not n or len(state.body) >= language.search.max_literals or not self._promising(state.body, p):
                break
            first = len(state.body) == fixed
            ranked = moves(state, REACH if first else 1)[: RUNNERS_UP * (3 if first else 1)]
            if not ranked:
                break
            for move in ranked[1:]:
                self._steps += 1
                worth = self.root.gain(move.p, move.n) - weight(state) * language.bits(
                    state.body + move.goals
                )
                heapq.heappush(self._runners_up, (-round(float(worth), 9), self._steps, state.body, move))
            state = state.extended(ranked[0].goals)
        if best is not None:
            self._finish(best[1], fixed)

    def _finish(self, body: Body, fixed: int) -> None:
        body = self._pruned(retuned(self.root, body), fixed)
        clause = guarded(self.root, body)
        if clause is None or outline(clause) in self.found or outline(clause) in self.banned:
            return
        if clause.recursive:
            examples, derived = self.root.frame, self.fixpoint(clause)
            p, n = self.root.counted(examples.join(derived, on=derived.columns)[ORIGIN].to_numpy())
        else:
            p, n = self._cover(body + guards(self.root, body))
        if self._acceptable(body, p, n):
            self.found[outline(clause)] = Candidate(self._merit(body, p, n), body, clause)

    def _cover(self, body: Body) -> tuple[int, int]:
        if body not in self._covers:
            origins = self.root.database.solve(body, self.root.frame, ())[ORIGIN]
            self._covers[body] = self.root.counted(origins.to_numpy())
        return self._covers[body]

    def _pruned(self, body: Body, fixed: int) -> Body:
        """Drop literals, last first, while the clause is no worse for it."""
        merit = self._merit(body, *self._cover(body))
        for i in reversed(range(fixed, len(body))):
            shorter = _linked(self.root.language.head, body, i)
            with suppress(TooLarge):
                p, n = self._cover(shorter)
                if p >= self.precision * (p + n) and self._merit(shorter, p, n) >= merit:
                    return self._pruned(shorter, fixed)
        return body


def _linked(head: Atom, body: Body, dropped: int) -> Body:
    """The body without one literal, and without those that only it tied to the head."""
    rest, known = body[:dropped] + body[dropped + 1 :], variables([head])
    sources = [atom for atom in positive(rest) if atom.relation != head.relation]
    while more := variables(atom for atom in sources if variables([atom]) & known) - known:
        known |= more
    lost = variables(positive(body)) - known
    return tuple(goal for goal in rest if not variables([goal]) & lost)


def retuned(root: Bindings, body: Body) -> Body:
    """Each threshold chosen again, now that the other literals are known."""
    for i, goal in enumerate(body):
        if isinstance(goal, Comparison) and goal.numeric and len(variables([goal])) == 1:
            rest = root.extended(body[:i] + body[i + 1 :])
            p, n = rest.extended((goal,)).cover
            for move in rest.cuts(int(goal.terms[0]), root):
                (cut,) = move.goals
                purer = move.n * p <= n * move.p
                if (
                    isinstance(cut, Comparison)
                    and cut.sign == goal.sign
                    and (purer or move.p - p > 4 * (move.n - n))
                ):
                    body = (*body[:i], cut, *body[i + 1 :])
    return body


def guards(root: Bindings, body: Body) -> Body:
    """Atoms such as ``person(A)`` for the head's variables that no table would give values."""
    language, added = root.language, list[Atom]()
    for variable, argument in enumerate(language.signatures[language.target]):
        clause = normal(Clause(language.head, (*added, *body)))
        if clause.head.terms[variable] not in unbound(clause):
            continue
        state = root.extended(body)
        values = state.columns[variable][state.origins < root.positives]
        fresh, options = 1 + max(variables((language.head, *body, *added))), []
        for name in language.background:
            relation, signature = root.database.relations[name], language.signatures[name]
            for at in (i for i, other in enumerate(signature) if other.type == argument.type):
                terms = tuple(variable if i == at else fresh + i for i in range(len(signature)))
                held = int((relation.matches((at,), [values]) > 0).sum())
                options.append(((held, len(relation.values(at)), -len(signature)), Atom(name, terms)))
        if options:
            added.append(max(options, key=lambda option: option[0])[1])
    return tuple(added)


def guarded(root: Bindings, body: Body) -> Clause | None:
    """The clause as it is printed and run. None if the background has no values for a variable of its head."""
    clause = normal(Clause(root.language.head, (*guards(root, body), *body)))
    return None if unbound(clause) else clause
