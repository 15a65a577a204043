"""Picking rules that are strong, short and unlike each other: what a reader wants to see first."""

import numpy as np

from glassmine.base.arrays import Ints
from glassmine.base.threads import checkpoint
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.questions import Board
from glassmine.search.covers import Covers
from glassmine.search.tables import Tables, phi

RULES = 50
ALIKE = 0.7  # a rule is a variant of a picked one with its conclusion if they share this much of their rows
_SURER = 0.03  # of confidence
_SAMPLE = 50_000  # rows on which overlaps are measured

# What is left of a rule's claim on the next place:
_PER_LITERAL = 0.85  # for each literal that it has,
_PER_SIBLING = 0.9  # for each picked rule with its conclusion,
_PER_REPEAT = 0.7  # and for each picked rule that uses its columns.
_OF_INTEREST = 1.5


def varied(found: Found, board: Board, positive: str | None, most: int | None) -> Found:
    """Pick greedily by the correlation with the succedent, less what the picked rules already say."""
    if not len(found):
        return found
    walked = found.cedents["antecedent"]
    members = walked.members[walked.index]
    others = np.column_stack([c.index for role, c in found.cedents.items() if role != "antecedent"])
    _, firsts, question = np.unique(others, axis=0, return_index=True, return_inverse=True)
    question = question.ravel()
    columns, lengths = _columns(found), np.maximum(walked.lengths(), 1)
    named = (columns >= 0).sum(axis=1).clip(1)
    wanted = np.array([found.cedents["succedent"].text(i) == positive for i in firsts])[question]
    tables = Tables.of(*found.cells)
    confidence = tables.a / tables.r
    claim = (np.nan_to_num(phi(tables)).clip(0) + 1e-9) * _PER_LITERAL**lengths
    claim *= np.where(wanted, _OF_INTEREST, 1)

    covers = _sample_covers(board)
    sizes = covers.count(members)[:, 0]
    overlap, uses, picked = np.zeros(len(found)), np.zeros(columns.max() + 2), list[int]()
    while len(picked) < (most or max(RULES, 2 * min(len(firsts), RULES))) and (overlap < ALIKE).any():
        checkpoint()
        worth = claim * (1 - overlap) * _PER_REPEAT ** (uses[columns].sum(axis=1) / named)
        worth[(overlap >= ALIKE) | (~wanted if wanted.any() and not picked else False)] = -1
        picked.append(best := int(worth.argmax()))
        uses[columns[best][columns[best] >= 0]] += 1
        same = np.flatnonzero((question == question[best]) & (overlap < ALIKE))
        both = np.hstack([np.tile([*members[best], -1], (len(same), 1)), members[same]])
        shared = covers.count(both)[:, 0]
        # A rule that is no surer than the pick adds only the rows that it alone covers.
        beyond = np.where(confidence[same] > confidence[best] + _SURER, sizes[best] - shared, 0)
        overlap[same] = np.maximum(overlap[same], shared / np.maximum(sizes[same] + beyond, 1))
        overlap[best] = 1
        claim[same] *= _PER_SIBLING
    rest = np.setdiff1d(np.arange(len(found)), picked)
    found = found.take(np.append(picked, rest).astype(np.int64))
    found = found.without(
        np.append(np.zeros(len(picked), dtype=np.bool_), overlap[rest] >= ALIKE), "variants"
    )
    return found.best(len(picked))


def _columns(found: Found) -> Ints:
    """The numbers of each rule's columns, padded with -1. The succedent's count if they can differ."""
    sides = [found.cedents["antecedent"], found.cedents["succedent"]]
    numbers, blocks = dict[str, int](), []
    for side in sides[: 1 + (len(set(sides[1].vocabulary.columns)) > 1)]:
        own = [numbers.setdefault(name, len(numbers)) for name in side.vocabulary.columns]
        blocks.append(np.append(own, -1)[side.members[side.index]])
    return np.hstack(blocks)


def _sample_covers(board: Board) -> Covers:
    sample = board.data.sample(_SAMPLE)
    categories = [division.of(sample) for division in board.divisions["antecedent"].values()]
    return Covers(categories, board.vocabularies["antecedent"].clause, np.zeros(len(sample), dtype=np.int64))
