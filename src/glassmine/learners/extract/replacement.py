"""Holeňa's replacement of each polyhedron P by a box H, under his three conditions.

The cost of H is the rows in one of P and H but not the other, as a share of the rows in P. H replaces P if
(i) the cost is at most a tolerance, (ii) no other box costs less, and (iii) P holds rows. Finding the best
box is intractable, so (ii) is met locally: no change to one input's condition lowers the cost.
"""

from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import packed
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted
from glassmine.learners.extract.boxes import Boxes, grid_of
from glassmine.learners.extract.grid import count
from glassmine.learners.extract.polyhedra import Polyhedra, Polyhedron
from glassmine.learners.extract.queries import MOST, drawn
from glassmine.learners.extract.subject import Subject
from glassmine.logic.condition import Formula

PRICE = 0.001  # of a condition, in rows: it only settles ties


class Replacement(NamedTuple):
    """The best box found for a polyhedron. One that holds only held-out rows has none."""

    polyhedron: Polyhedron
    box: Formula | None
    cost: float | None
    accepted: bool


def replacements(polyhedra: Polyhedra, tolerance: float, rng: np.random.Generator) -> list[Replacement]:
    subject = polyhedra.net.subject
    rows, chosen = subject.rows.subset(subject.shaping), subject.shaping
    if rows.weights is not None:
        chosen = chosen[drawn(rows.weights, MOST, rng)]
    grid, owner = grid_of(rows, subject.rows.subset(chosen)), np.empty(subject.rows.n_rows, dtype=np.int64)
    for number, polyhedron in enumerate(polyhedra):
        owner[polyhedron.members] = number
    owner, found = owner[chosen], []
    for number, polyhedron in enumerate(polyhedra):
        checkpoint()
        inside = packed(owner == number)
        if not inside.any():
            found.append(Replacement(polyhedron, None, None, False))
            continue
        sides = np.array([inside, grid.everything ^ inside])
        boxes = (grid.search(start, sides, PRICE) for start in (grid.whole, grid.around(inside)))
        box = min(boxes, key=lambda box: (count(box.inside ^ inside), box.length))
        cost = float(count(box.inside ^ inside) / count(inside))
        found.append(Replacement(polyhedron, grid.formula(box), cost, cost <= tolerance))
    return found


def as_boxes(subject: Subject, found: list[Replacement], size: int) -> Boxes:
    """The accepted boxes of the largest polyhedra, as ``size`` rules at most. The rows left set the default."""
    kept = [
        (box, polyhedron.outcome) for polyhedron, box, _, accepted in found if accepted and box is not None
    ]
    boxes = Boxes(
        tuple(box for box, _ in kept[: size - 1]), np.array([o for _, o in kept[: size - 1]], np.int64)
    )
    rows = subject.rows.subset(subject.shaping)
    left = boxes.deciding(rows) == len(boxes.antecedents)
    default = np.bincount(subject.answers[subject.shaping], rows.row_weights() * left).argmax()
    return Boxes(boxes.antecedents, np.append(boxes.outcomes, default))


def summary(found: list[Replacement], used: int, tolerance: float) -> str:
    accepted = sum(replacement.accepted for replacement in found)
    return (
        f"Of {counted(len(found), 'polyhedron', 'polyhedra')}, {accepted:,} could be replaced by a box at a "
        f"cost of at most {tolerance:g}"
        + (f"; `max_rules` keeps the {used:,} largest." if used < accepted else ".")
    )
