"""FOIL's outer loop (Quinlan, 1990): add clauses until the positive examples follow.

Clauses are sought on a sample and then run on all the data. What they get wrong there joins the sample, because
random tuples of a large closed world hold none of the near misses that tell ``mother`` from ``parent``.
A program is judged by its fixpoint, never by looking its own examples up, so recursion needs no order on the
data and a circular clause earns nothing.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from glassmine.base.progress import progress
from glassmine.learners.relational.clauses import Body, Clause, Comparison, outline, substituted
from glassmine.learners.relational.datalog import ORIGIN, Database, TooLarge
from glassmine.learners.relational.examples import Examples
from glassmine.learners.relational.facts import among, no_rows, some, union, without
from glassmine.learners.relational.moves import Bindings, Language
from glassmine.learners.relational.search import LARGE_SHARE, ClauseSearch, guarded, retuned, saved_bits
from glassmine.learners.relational.theory import Learnt

POSITIVES, NEGATIVES = 1000, 2000  # in the sample
TUNING = 50_000  # examples of each kind on which thresholds are settled
ROUNDS = 6  # of adding counterexamples, for each clause
FEWEST_COUNTEREXAMPLES = 20
SPARE_CLAUSES = 3  # that an exact program may have, over one that tolerates errors


@dataclass
class Covering:
    """``trusting`` says that a person gave the examples one by one, so that none is to be taken for noise.

    ``rivals`` gathers the clauses that came second.
    """

    language: Language
    database: Database
    examples: Examples
    rejected: Sequence[Clause] = ()
    trusting: bool = False
    rivals: list[Clause] = field(default_factory=list)
    _derived: dict[frozenset[Clause], tuple[pl.DataFrame, bool]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.language.search.random_state)
        self.negatives = self.examples.some_negatives(NEGATIVES, self.rng)

    def learn(self, earlier: Sequence[Learnt] = ()) -> list[Learnt]:
        """Clauses for the target. Those that are ``earlier`` stay, unless they give new wrong conclusions."""
        search = self.language.search
        pinned = [learnt.clause for learnt in earlier if learnt.pinned]
        now = self.counted([learnt.clause for learnt in earlier])
        faulty = [
            old.clause
            for old, new in zip(earlier, now, strict=True)
            if new.wrong > old.wrong and not old.pinned
        ]
        sound = [learnt.clause for learnt in earlier if learnt.clause not in faulty]
        best = self._cover(sound, faulty, search.min_precision, search.max_rules)
        # A broad clause that is nearly right can stand in the way of narrower ones that are exactly right.
        if search.min_precision < 1 and self._score(best)[1]:
            exact = self._cover(sound, faulty, 1, min(search.max_rules, len(best) + SPARE_CLAUSES))
            if not self._errors(exact) or self.net_bits(exact) > self.net_bits(best):
                best = exact
        best = self._without_redundant(best, pinned, sound)
        counted = self.counted(sorted(best, key=lambda clause: clause.recursive))
        return [Learnt(c.clause, c.right, c.wrong, c.clause in pinned) for c in counted]

    def derived(self, clauses: Sequence[Clause], enough: float = math.inf) -> pl.DataFrame:
        """The fixpoint, or any part of it with more than ``enough`` rows.

        Where it is too large and the world is open, the examples among it.
        """
        key, target = frozenset(clauses), self.language.target
        if not clauses:
            return no_rows(len(self.language.head.terms))
        rows, whole = self._derived.get(key, (None, False))
        if rows is None or not (whole or len(rows) > enough):
            if len(self._derived) > 4:
                del self._derived[next(iter(self._derived))]
            try:
                rows = replace(self.database, enough=enough).closed_under(clauses).relations[target].frame
            except TooLarge:
                if self.examples.closed_world or any(clause.recursive for clause in clauses):
                    raise
                rows = union(*(self._labelled(clause, self.database) for clause in clauses))
            self._derived[key] = rows, len(rows) <= enough or not any(c.recursive for c in clauses)
        return rows

    def _labelled(self, clause: Clause, database: Database) -> pl.DataFrame:
        examples = pl.concat([self.examples.positives, self.examples.negatives]).with_row_index(ORIGIN)
        return examples.join(database.solve(self._opened(clause), examples, ()), on=ORIGIN).drop(ORIGIN)

    def _opened(self, clause: Clause) -> Body:
        """The body for a head of the variables 0, 1 and so on."""
        terms, arity = clause.head.terms, len(clause.head.terms)
        mapping = {
            t: terms.index(t) if t in terms else t + arity for t in clause.occurrences() if isinstance(t, int)
        }
        moved = substituted(clause, dict(mapping.items()))
        return (*(Comparison("=", (i, t)) for i, t in enumerate(moved.head.terms) if t != i), *moved.body)

    def counted(self, clauses: Sequence[Clause]) -> list[Learnt]:
        """Each clause's conclusions. A wrong one is charged to the clause that drew it from sound premises."""
        derived = self.derived(clauses)
        database = self.database.having(
            {self.language.target: without(derived, self.examples.wrong(derived))}
        )
        found = [
            database.conclusions(clause) if self.examples.closed_world else self._labelled(clause, database)
            for clause in clauses
        ]
        return [Learnt(clause, *self.tally(rows)) for clause, rows in zip(clauses, found, strict=True)]

    def tally(self, rows: pl.DataFrame) -> tuple[int, int]:
        right = len(among(rows, self.examples.positives))
        return right, len(rows) - right if self.examples.closed_world else len(self.examples.wrong(rows))

    def _score(self, clauses: Sequence[Clause]) -> tuple[int, int]:
        return self.tally(self.derived(clauses))

    def _errors(self, clauses: Sequence[Clause]) -> int:
        right, wrong = self._score(clauses)
        return len(self.examples.positives) - right + wrong

    def net_bits(self, clauses: Sequence[Clause]) -> float:
        saved = saved_bits(*self._score(clauses), len(self.examples.positives), self.examples.n_negatives)
        return saved - sum(self.language.bits(clause.body) for clause in clauses)

    def _cover(
        self, sound: Sequence[Clause], faulty: Sequence[Clause], precision: float, most: int
    ) -> list[Clause]:
        clauses, starts, positives = (
            list(sound),
            [self._opened(clause) for clause in faulty],
            self.examples.positives,
        )
        with progress(f"Learning {self.language.target}", len(positives)) as advance:
            left = len(positives)
            while len(remaining := without(positives, self.derived(clauses))) and len(clauses) < most:
                advance(left - (left := len(remaining)))
                start = starts.pop(0) if starts else ()
                clause = self._next(clauses, remaining, start, precision)
                if clause is None and not start:
                    break
                clauses += [clause] if clause else []
        return clauses

    def _next(
        self, clauses: list[Clause], remaining: pl.DataFrame, start: Body, precision: float
    ) -> Clause | None:
        """The best further clause, or None if none holds on all the data."""
        known, search = self.derived(clauses), self.language.search
        # While a clause grows, what is known of the target stands in for it.
        database = self.database.having({self.language.target: union(self.examples.positives, known)})
        recursive = search.recursion and bool(clauses)
        sample = some(remaining, POSITIVES, self.rng)
        enough = (
            1 if self.trusting else LARGE_SHARE * len(self.examples.positives) * len(sample) / len(remaining)
        )
        # In a closed world, a clause that takes the conclusions past this is too often wrong, whatever follows.
        most = len(known) + len(remaining) / precision if self.examples.closed_world else math.inf
        banned = {outline(clause) for clause in (*self.rejected, *clauses)}
        verified: dict[Clause, float] = {}
        for _ in range(ROUNDS):
            language = replace(self.language, recursive=recursive)
            root = Bindings.of(language, database, sample, without(self.negatives, known))
            finder = ClauseSearch(
                root, precision, enough, lambda clause: self.derived([*clauses, clause], most), banned
            )
            found = finder.run(start, rivals=3 if self.trusting else 0)
            if not found:
                if not recursive or verified:
                    break
                recursive = False  # circular clauses may have used up the backtracks
                continue
            self.rivals += [candidate.clause for candidate in found[1:4]]
            clause = self._settled(root, found[0].body, remaining) or found[0].clause
            right, wrong = self._checked(clauses, clause, database, most)
            if right >= max(search.min_leaf, precision * (right + len(wrong))):
                bits = saved_bits(right, len(wrong), len(remaining), self.examples.n_negatives)
                again, verified[clause] = clause in verified, bits - language.bits(clause.body)
                if again or not len(without(wrong, self.negatives)):
                    return clause
            unseen = without(wrong, self.negatives)
            if not len(unseen):
                banned.add(outline(found[0].clause))
            share = math.ceil(len(unseen) * len(sample) / len(remaining))
            added = some(unseen, min(NEGATIVES, max(FEWEST_COUNTEREXAMPLES, share)), self.rng)
            self.negatives = union(some(self.negatives, 3 * NEGATIVES, self.rng), added)
        return max(verified, key=verified.__getitem__, default=None)

    def _settled(self, root: Bindings, body: Body, remaining: pl.DataFrame) -> Clause | None:
        """The clause with its thresholds set on far more examples than the sample has."""
        sampled = len(remaining) > root.positives or self.examples.n_negatives > NEGATIVES
        if sampled and any(isinstance(goal, Comparison) and goal.numeric for goal in body):
            negatives = union(self.negatives, self.examples.some_negatives(TUNING, self.rng))
            larger = Bindings.of(root.language, root.database, some(remaining, TUNING, self.rng), negatives)
            with suppress(TooLarge):
                return guarded(root, retuned(larger, body))
        return None

    def _checked(
        self, clauses: list[Clause], clause: Clause, database: Database, most: float
    ) -> tuple[int, pl.DataFrame]:
        """How many positive examples a clause adds, and the negative ones. Too many conclusions count as none."""
        try:
            added = without(self.derived([*clauses, clause], most), self.derived(clauses))
        except TooLarge:
            return 0, self.examples.wrong(replace(database, thinning=self.rng).conclusions(clause))
        return len(among(added, self.examples.positives)), self.examples.wrong(added)

    def _without_redundant(
        self, clauses: list[Clause], pinned: Sequence[Clause], earlier: Sequence[Clause]
    ) -> list[Clause]:
        """Drop clauses that the others make needless, the longest first."""
        for clause in sorted(clauses, key=lambda clause: -self.language.bits(clause.body)):
            if clause in pinned or len(clauses) == 1:
                continue
            whole, errors = len(self.derived(clauses)), self._errors(clauses)
            rest = [other for other in clauses if other != clause]
            # An earlier clause may rest on examples that are no longer at hand, so it goes only if nothing is lost.
            if len(self.derived(rest)) == whole if clause in earlier else self._errors(rest) <= errors:
                clauses = rest
        return clauses
