"""Oblique rules: the part of each region in which the piecewise-linear network gives one outcome."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted, paragraphs, quoted
from glassmine.learners.extract.piecewise import PiecewiseNetwork
from glassmine.learners.extract.regions import SMALLER, Domain, Faces, affine_maps, every_pattern, faces_of
from glassmine.logic.condition import Condition

PRINTED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Polyhedron:
    """Where each hidden unit is on a piece from ``first`` to ``last``, and the network gives ``outcome``.

    ``members`` are the rows inside. A ``merged`` polyhedron is whole regions, so it needs no test of the scores.
    """

    net: PiecewiseNetwork
    domain: Domain
    first: Ints
    last: Ints
    outcome: int
    members: Ints
    merged: bool = False

    @property
    def conclusion(self) -> Condition:
        return self.net.subject.outcomes.conclusion(self.outcome)

    @property
    def cover(self) -> float:
        weights = self.net.subject.rows.weights
        return len(self.members) if weights is None else float(weights[self.members].sum())

    def sides(self) -> tuple[Faces, Faces]:
        """The faces of the region, and those of the outcome."""
        maps = affine_maps(self.net, self.first)
        tests, strict = self.net.subject.outcomes.tests(self.outcome)
        normals = tests[:, 1:] @ maps[-1].T
        normals[:, 0] += tests[:, 0]
        region = faces_of(self.net.pieces, np.hstack(maps), self.first, self.last)
        return region, Faces(normals, strict).only(np.full(len(strict), not self.merged))

    @cached_property
    def fills_its_region(self) -> bool:
        region, outcome = self.sides()
        return all(self.domain.implied(region, normal) for normal in outcome.normals)

    @cached_property
    def faces(self) -> Faces:
        region, outcome = self.sides()
        return self.domain.essential(region.plus(outcome))

    def contains(self, new: Any) -> Flags:
        return self.faces.hold(self.net.subject.code(new))

    def inequalities(self) -> tuple[list[str], Floats, Floats]:
        """Terms, weights and bounds in the table's units: ``weights @ terms >= bounds`` for each face."""
        coding, normals = self.net.subject.network.coding, self.faces.normals
        normals = normals / np.abs(normals[:, 1:]).max(axis=1, keepdims=True, initial=1e-300)
        flags = [0.0] * len(coding.indicators)
        weights = normals[:, 1:] / [*(n.scale for n in coding.numbers), *np.add(flags, 1)]
        terms = [*(n.term for n in coding.numbers), *(f"[{i.term}]" for i in coding.indicators)]
        return terms, weights, weights @ [*(n.centre for n in coding.numbers), *flags] - normals[:, 0]

    def __repr__(self) -> str:
        terms, weights, bounds = self.inequalities()
        lines = []
        for row, bound, strict in zip(weights, bounds, self.faces.strict, strict=True):
            parts = (
                f"{'-+'[int(w > 0)]} {abs(w):.4g} {term}" for w, term in zip(row, terms, strict=True) if w
            )
            lines.append(f"{' '.join(parts).removeprefix('+ ')} {'>' if strict else '>='} {bound:.6g}")
        return (
            "if "
            + "\nand ".join(lines or ["always"])
            + f"\nthen {self.conclusion}  [{counted(self.cover, 'row')}]"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Polyhedra:
    """Disjoint polyhedra, those with most rows first. If ``exact``, they fill the ranges of the data."""

    net: PiecewiseNetwork
    items: tuple[Polyhedron, ...]
    n_regions: int
    exact: bool

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Polyhedron]:
        return iter(self.items)

    def __getitem__(self, position: int) -> Polyhedron:
        return self.items[position]

    def to_frame(self) -> pl.DataFrame:
        """A row for each term of each inequality, unrounded: the sum of weight times term is at least bound."""
        rows = []
        for number, item in enumerate(self.items, 1):
            terms, weights, bounds = item.inequalities()
            head = (number, str(item.conclusion), float(item.cover))
            cells: list[tuple[Any, ...]] = [
                (f + 1, terms[t], weights[f, t], bounds[f]) for f, t in np.argwhere(weights).tolist()
            ]
            rows += [head + cell for cell in cells or [(None,) * 4]]
        names = ["polyhedron", "conclusion", "rows", "inequality", "term", "weight", "bound"]
        return pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None)

    def __repr__(self) -> str:
        which = "fill the ranges of the data" if self.exact else "hold rows"
        head = (
            f"{counted(len(self), 'polyhedron', 'polyhedra')} for "
            f"{quoted(self.net.subject.network.schema.target.name)}, from the "
            f"{counted(self.n_regions, 'region')} that {which}"
        )
        remarks = [
            f"{len(self) - PRINTED:,} more are not printed." * (len(self) > PRINTED),
            "The inequalities are rounded here, and apply within the ranges of the data. A term in brackets "
            "is 1 or 0, and a missing number counts as its training median.",
        ]
        return "\n\n".join([head, *map(repr, self.items[:PRINTED]), f"{paragraphs(remarks)}\n{self.net!r}"])


def polyhedra(net: PiecewiseNetwork, exact: bool, max_regions: int) -> Polyhedra:
    """Those that hold rows or, if ``exact``, all of them."""
    domain, outcomes = Domain(net.subject), range(len(net.subject.outcomes))
    patterns = {tuple(p.tolist()) for p in every_pattern(net, domain, max_regions)} if exact else set()
    members: dict[tuple[tuple[int, ...], int], list[int]] = defaultdict(list)
    for start in range(0, net.subject.rows.n_rows, 4096):
        for row, own in enumerate(net.patterns(net.subject.coded[start : start + 4096]).tolist(), start):
            members[tuple(own), int(net.answers[row])].append(row)
            patterns.add(tuple(own))
        if len(patterns) > max_regions:
            raise GlassmineError(
                f"The rows lie in more regions than `max_regions`, {max_regions:,}. {SMALLER}"
            )
    found = []
    for pattern in sorted(patterns):
        pieces = np.array(pattern, dtype=np.int64)
        for outcome in outcomes:
            rows = np.array(members.get((pattern, outcome), ()), dtype=np.int64)
            item = Polyhedron(net, domain, pieces, pieces, outcome, rows)
            if len(rows) or (exact and domain.interior(Faces.plus(*item.sides())) is not None):
                found.append(item)
    units = [layer.shape[1] for layer in net.layers[:-1]]
    for unit in range(sum(units[:-1]), sum(units)):
        found = _merged(found, unit)
    return Polyhedra(net, tuple(sorted(found, key=lambda item: -item.cover)), len(patterns), exact)


def _merged(items: Sequence[Polyhedron], unit: int) -> list[Polyhedron]:
    """Join whole regions of one outcome that differ only by a step of ``unit``, of the last hidden layer."""
    groups = defaultdict(list)
    for item in sorted(items, key=lambda item: item.first[unit]):
        groups[item.outcome, np.delete([item.first, item.last], unit, axis=1).tobytes()].append(item)
    found: list[Polyhedron] = []
    for first, *rest in groups.values():
        found.append(first)
        for item in rest:
            below = found[-1]
            if below.last[unit] + 1 == item.first[unit] and below.fills_its_region and item.fills_its_region:
                found[-1] = replace(
                    below, last=item.last, members=np.append(below.members, item.members), merged=True
                )
            else:
                found.append(item)
    return found
