"""Learning with a person at hand, who answers questions about tuples and passes judgement on clauses."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.learners.relational.covering import Covering
from glassmine.learners.relational.datalog import TooLarge
from glassmine.learners.relational.facts import among, some, union, without
from glassmine.learners.relational.prolog import clause_text
from glassmine.learners.relational.theory import Learnt

type Oracle = Callable[[str, tuple[Any, ...]], bool | None]
type Review = Callable[[str], str]

VERDICTS = ("accept", "reject", "pin")
MOST_REJECTIONS = 25


def questioned(
    covering: Covering, earlier: Sequence[Learnt], oracle: Oracle
) -> tuple[Covering, list[Learnt]]:
    """Ask about unlabelled tuples, and learn again whenever an answer contradicts the clauses."""
    clauses = covering.learn(earlier)
    asked = union(covering.examples.positives, covering.examples.negatives)
    for turn in range(covering.language.search.questions):
        derived = covering.derived([learnt.clause for learnt in clauses])
        question = _question(covering, clauses, asked, turn)
        if question is None:
            break
        asked = union(asked, question)
        answer = oracle(covering.language.target, covering.database.constants.spelt(question)[0])
        if answer is None:
            continue
        labelled = (question, question.clear()) if answer else (question.clear(), question)
        covering.examples = covering.examples.corrected(*labelled)
        if bool(answer) == among(question, derived).is_empty():
            covering = replace(covering, rivals=[])
            clauses = covering.learn(earlier)
    covering = replace(covering)
    return covering, covering.learn(clauses)


def _question(
    covering: Covering, clauses: Sequence[Learnt], asked: pl.DataFrame, turn: int
) -> pl.DataFrame | None:
    """In turn, a tuple on which a rival clause disagrees, and one that only the clauses vouch for."""
    own = [learnt.clause for learnt in clauses]
    derived = covering.derived(own)
    doubtful = without(derived, asked)
    while covering.rivals and (turn % 2 or doubtful.is_empty()):
        rival = covering.rivals[0]
        with suppress(TooLarge):
            theirs = covering.derived([*own, rival] if rival.recursive else [rival])
            disputed = without(without(theirs, derived), asked)
            if len(own) == 1:
                disputed = union(disputed, without(doubtful, theirs))
            if len(disputed) and not len(among(theirs, covering.examples.negatives)):
                covering.rivals.append(covering.rivals.pop(0))
                return some(disputed, 1, covering.rng)
        del covering.rivals[0]
    if doubtful.is_empty() and not own:
        doubtful = without(covering.examples.not_positive(len(asked) + 1, covering.rng), asked)
    return some(doubtful, 1, covering.rng) if len(doubtful) else None


def reviewed(covering: Covering, clauses: list[Learnt], review: Review) -> list[Learnt]:
    """Put each clause to the reviewer, and learn again without those that are rejected."""
    passed = {learnt.clause for learnt in clauses if learnt.pinned}
    for rejections in range(1, MOST_REJECTIONS + 1):
        kept = []
        for learnt in clauses:
            verdict = "accept" if learnt.clause in passed else review(clause_text(learnt.clause))
            if verdict not in VERDICTS:
                raise GlassmineError(f"`review` must return 'accept', 'reject' or 'pin', not {verdict!r}.")
            if verdict == "reject":
                covering.rejected = [*covering.rejected, learnt.clause]
            else:
                passed.add(learnt.clause)
                kept.append(
                    Learnt(learnt.clause, learnt.right, learnt.wrong, learnt.pinned or verdict == "pin")
                )
        if len(kept) == len(clauses) or rejections == MOST_REJECTIONS:
            break
        clauses = covering.learn(kept)
    return kept
