"""The search itself: every topic, every batch of questions, every walked cedent that may lead to a rule."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from glassmine.base.arrays import Codes, Flags, Ints
from glassmine.base.pool import current_pool
from glassmine.base.progress import progress
from glassmine.base.threads import threads
from glassmine.learners.guha.catch import Catch, joined
from glassmine.learners.guha.corrections import Census, Penalty, fixed_penalty
from glassmine.learners.guha.questions import Board, Questions
from glassmine.learners.guha.sieve import STRENGTH, Sieve
from glassmine.learners.guha.space import Space
from glassmine.search.walk import Round, TooManyPending, walk

_BATCH_NANOSECONDS = 1e7
_BATCH_CELLS = 1 << 18
_POOL, _LEAST_POOL = (
    3000,
    100,
)  # candidates of each length from which varied rules are picked: in all, per question


class _CutShort(Exception):
    """Its text says why, and what to change."""


class Search:
    """After ``run``, ``asked[role][catch.questions]`` numbers each rule's cedents in ``space.asked``."""

    def __init__(self, space: Space, board: Board) -> None:
        self.space, self.board, self.task = space, board, space.procedure.task
        self.catches: list[Catch] = []
        self.asked: dict[str, Ints] = {role: np.empty(0, dtype=np.int64) for role in space.asked}
        self.posed = self.counted = self.held = 0
        self.hidden = Counter[str]()
        self.cut_short: str | None = None
        self.least_score = -np.inf
        hide = self.task.hide or ()
        self.varied = "variants" in hide
        # The best few can be kept as they come only if no later step removes any of them.
        final = not {"variants", "implied", "same_table"} & set(hide) and self.task.correction != "fdr"
        self.best = self.task.max_rules if final else None
        self.deadline = time.monotonic() + self.task.max_seconds
        # Workers share the cedents of a table in memory. Of one in partitions, they share the rows.
        self.pool = current_pool() if board.data.in_memory else None
        self.visits = self.pool.threads if self.pool else None if board.data.in_memory else 1

    def run(self) -> Catch:
        space = self.space
        try:
            with progress("Searching", 1) as advance, threads(self.visits):
                for topic, sizes in zip(space.topics, space.topic_sizes, strict=True):
                    for batch in topic.batches():
                        cedents = {role: space.asked[role][numbers] for role, numbers in batch.items()}
                        questions = self.board.pose(cedents, topic.columns)
                        self.asked = {role: np.append(self.asked[role], batch[role]) for role in batch}
                        shares = [
                            size * len(questions.groups) / (topic.size * sum(space.sizes)) for size in sizes
                        ]
                        for finished in self._answer(questions, space.usable(topic)):
                            advance(finished.share * shares[finished.length])
                        self.posed += len(questions.groups)
        except _CutShort as reason:
            self.cut_short = str(reason)
        if self.varied:
            del self.hidden["chance"]  # most never reach the test, so their number would mislead
        catches, self.catches = self.catches, []
        return joined(catches)

    def _walk[T](
        self, questions: Questions, usable: Flags, visit: Callable[[Codes], tuple[Flags, T]]
    ) -> Iterator[Round[T]]:
        cells = max(len(questions.groups) * max(questions.n_groups // 6, 1), questions.groups.shape[1], 4)
        size = max(1, int(min(_BATCH_NANOSECONDS / questions.counter.cost, _BATCH_CELLS / cells)))
        try:
            for finished in walk(self.space.grammar, usable, size, visit, self.visits):
                yield finished
                if time.monotonic() > self.deadline:
                    remedy = "Raise `base`, shorten a `length`, or raise `max_seconds`"
                    raise _CutShort(f"it ran for {self.task.max_seconds:g} s. {remedy}")
        except TooManyPending:
            raise _CutShort(
                "longer rules would not fit in memory. Raise `base` or shorten a `length`"
            ) from None

    def _answer(self, questions: Questions, usable: Flags) -> Iterator[Round[object]]:
        counting = self.task.counts_testable
        penalty: Penalty | None = None
        if counting:
            penalty = lambda length, asked, cover: np.inf  # noqa: E731
        elif self.task.keep == "significant":
            penalty = fixed_penalty(self.space)
        sieve = Sieve(self.space, self.board, questions, penalty)
        if not self.catches:  # so that even an empty result has its columns
            self.catches.append(sieve.visit(np.empty((0, 1), dtype=np.int32))[1].catch)
        if counting:
            census = Census(self.space, questions)
            sieve.penalty = census.penalty(self._walk(questions, usable, census.visit))
        sieve.demand(self.least_score)
        first, length = len(self.catches), -1
        for finished in self._walk(questions, usable, sieve.visitor(self.pool) if self.pool else sieve.visit):
            if finished.length != length:
                start, length = len(self.catches), finished.length
            for catch, counted, hidden in finished.results:
                self.counted, self.held = self.counted + counted, self.held + len(catch)
                self.hidden += hidden
                self.catches.append(replace(catch, questions=catch.questions + np.int32(self.posed)))
            if self.varied:
                self._thin_pool(sieve, first, start)
            elif self.best is not None and self.held > self.best:
                self._keep_best(sieve, self.best)
            if self.held > self.task.limit:
                excess = self.held - self.task.limit
                while excess >= len(self.catches[-1]):
                    excess -= len(self.catches.pop())
                self.catches[-1] = self.catches[-1].take(np.arange(len(self.catches[-1]) - excess))
                raise _CutShort(
                    f"it found over {self.task.limit:,} rules. Tighten the quantifiers, ask for the best "
                    "`max_rules`, or raise `limit`"
                )
            yield Round(finished.length, finished.share, [])

    def _keep_best(self, sieve: Sieve, count: int) -> None:
        catch = joined(self.catches)
        best = np.sort(np.argsort(-catch.values["score_"], kind="stable")[:count])
        self._retain(0, catch, best)
        self.least_score = float(catch.values["score_"][best].min())
        sieve.demand(self.least_score)

    def _thin_pool(self, sieve: Sieve, first: int, start: int) -> None:
        """Keep each question's strongest rules of this length, and ask the next ones to beat them."""
        most = max(_LEAST_POOL, _POOL // self.space.n_questions, self.task.max_rules or 0)
        catch = joined(self.catches[start:])
        self._retain(start, catch, np.flatnonzero(_ranks(catch) < most))
        pool = joined(self.catches[first:])
        last = _ranks(pool) == most - 1
        sieve.bars[pool.questions[last] - self.posed, STRENGTH] = pool.values["strength_"][last]

    def _retain(self, start: int, catch: Catch, kept: Ints) -> None:
        self.hidden["weaker"] += len(catch) - len(kept)
        self.held -= len(catch) - len(kept)
        self.catches[start:] = [catch.take(kept)]


def _ranks(catch: Catch) -> Ints:
    """Each rule's place by strength, from 0, among those of its question."""
    order = np.lexsort((-catch.values["strength_"], catch.questions))
    questions, ranks = catch.questions[order], np.empty(len(catch), dtype=np.int64)
    ranks[order] = np.arange(len(catch)) - np.searchsorted(questions, questions)
    return ranks
