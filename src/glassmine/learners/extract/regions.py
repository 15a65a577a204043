"""The regions on which a piecewise-linear network is affine. A *pattern* names each hidden unit's piece.

Everything is in the space of coded rows, which begin with a 1: a *face* ``g`` stands for ``g @ row >= 0``.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.progress import progress
from glassmine.base.threads import checkpoint
from glassmine.learners.extract.piecewise import Pieces, PiecewiseNetwork
from glassmine.learners.extract.subject import Subject

THIN = 1e-6  # standard deviations; a region with no more room than this is a border
SMALLER = "Fit a smaller network, such as `hidden=5`, use fewer `pieces`, or raise `max_regions`."


class Faces(NamedTuple):
    """Inequalities. A ``strict`` one leaves its border to the neighbour, so that regions never overlap."""

    normals: Floats
    strict: Flags

    def plus(self, other: Faces) -> Faces:
        return Faces(np.vstack([self.normals, other.normals]), np.append(self.strict, other.strict))

    def only(self, kept: Array) -> Faces:
        return Faces(self.normals[kept], self.strict[kept])

    def hold(self, coded: Floats) -> Flags:
        sides = coded @ self.normals.T
        return np.logical_and.reduce(np.where(self.strict, sides > 0, sides >= 0), axis=1)


class Domain:
    """The ranges of the rows' coded columns. The indicators of an input may share its 1 among them."""

    def __init__(self, subject: Subject) -> None:
        coding = subject.network.coding
        self.low, self.high = subject.coded.min(axis=0), subject.coded.max(axis=0)
        owners = np.array([-1] * (1 + len(coding.numbers)) + [column.input for column in coding.indicators])
        self.groups = (owners == np.unique(owners)[1:, None]).astype(np.float64)
        self.least_sums = (subject.coded @ self.groups.T).min(axis=0)

    def ranges(self, normals: Floats) -> tuple[Floats, Floats]:
        """Bounds on each ``normal @ row``."""
        ends = normals * self.low, normals * self.high
        return np.minimum(*ends).sum(axis=-1), np.maximum(*ends).sum(axis=-1)

    def _optimum(self, normals: Floats, cost: Floats, most_room: float) -> Floats | None:
        """Linear programming over a row and, last, its distance from every face."""
        faces = np.column_stack([_unit(normals), np.where(normals[:, 1:].any(axis=1), -1.0, 0.0)])
        groups = np.column_stack([self.groups, np.zeros(len(self.groups))])
        limits = LinearConstraint(
            np.vstack([faces, groups]),
            np.append(np.zeros(len(faces)), self.least_sums),
            np.append(np.full(len(faces), np.inf), np.ones(len(groups))),
        )
        checkpoint()
        return milp(cost, constraints=limits, bounds=Bounds([*self.low, 0], [*self.high, most_room])).x

    def interior(self, faces: Faces) -> Floats | None:
        """A point well inside, or None if there is none."""
        level = faces.only(np.count_nonzero(faces.normals[:, 1:], axis=1) == 0)
        if (self.ranges(faces.normals)[1] < 0).any() or not level.hold(self.low[None])[0]:
            return None
        found = self._optimum(faces.normals, np.append(np.zeros(len(self.low)), -1), 1)
        return found[:-1] if found is not None and found[-1] > THIN else None

    def implied(self, faces: Faces, normal: Floats) -> bool:
        """Whether ``faces`` leave no point on the wrong side of another."""
        if self.ranges(normal)[0] >= 0:
            return True
        (cost,) = _unit(normal[None])
        found = self._optimum(faces.normals, np.append(cost, 0), 0)
        return found is not None and bool(cost @ found[:-1] >= 0)

    def essential(self, faces: Faces) -> Faces:
        """Without the faces that the others imply."""
        kept = np.ones(len(faces.strict), dtype=np.bool_)
        for at, normal in enumerate(faces.normals):
            kept[at] = False
            kept[at] = not self.implied(faces.only(kept), normal)
        return faces.only(kept)


def _unit(normals: Floats) -> Floats:
    lengths = np.hypot.reduce(normals[:, 1:], axis=1, keepdims=True)
    return normals / np.where(lengths > 0, lengths, 1)


def affine_maps(net: PiecewiseNetwork, pattern: Ints) -> list[Floats]:
    """The matrices that take a coded row to each layer's potentials, as far as ``pattern`` settles them."""
    maps = [net.layers[0]]
    for layer in net.layers[1:]:
        own, pattern = np.split(pattern, [len(layer) - 1])
        if len(own) < len(layer) - 1:
            break
        onward = (maps[-1] * net.pieces.slopes[own]) @ layer[1:]
        onward[0] += net.pieces.intercepts[own] @ layer[1:] + layer[0]
        maps.append(onward)
    return maps


def faces_of(pieces: Pieces, potentials: Floats, first: Ints, last: Ints) -> Faces:
    """Where each unit, a column of ``potentials``, is on one of its pieces from ``first`` to ``last``."""
    above, below = np.flatnonzero(first > 0), np.flatnonzero(last < len(pieces.knots))
    normals = np.vstack([potentials.T[above], -potentials.T[below]])
    normals[:, 0] += np.append(-pieces.knots[first[above] - 1], pieces.knots[last[below]])
    return Faces(normals, np.arange(len(normals)) < len(above))


def most_regions(net: PiecewiseNetwork, domain: Domain) -> int:
    """An upper bound: in d dimensions, the borders of at most d units of a layer meet in a point."""
    dimensions, knots, total = int(np.count_nonzero(domain.low < domain.high)), net.pieces.knots, 1
    for depth, layer in enumerate(net.layers[:-1]):
        borders = [len(knots)] * layer.shape[1]
        if depth == 0:
            borders = [
                len(net.pieces.corners(*ends)) - 2 for ends in zip(*domain.ranges(layer.T), strict=True)
            ]
        dimensions = min(dimensions, layer.shape[1])
        meetings = [1] + [0] * dimensions
        for count in borders:
            meetings = [own + count * fewer for own, fewer in zip(meetings, [0, *meetings], strict=False)]
        total *= sum(meetings)
    return total


def every_pattern(net: PiecewiseNetwork, domain: Domain, max_regions: int) -> list[Ints]:
    """The pattern of each region within the domain, found depth first, a unit at a time."""
    if (most := most_regions(net, domain)) > max_regions:
        size = f"{most:,}" if most < 10**12 else f"10^{math.ceil(math.log10(most))}"
        raise GlassmineError(
            f"This network may have up to {size} regions, and `max_regions` is {max_regions:,}. {SMALLER}"
        )
    units = sum(layer.shape[1] for layer in net.layers[:-1])
    found, pending = [], [(np.zeros(0, dtype=np.int64), net.subject.coded.mean(axis=0))]
    with progress("Listing the regions", None) as advance:
        while pending:
            pattern, witness = pending.pop()
            if len(pattern) == units:
                found.append(pattern)
                advance(1)
                continue
            potentials = np.hstack(affine_maps(net, pattern))
            for piece in range(len(net.pieces.slopes)):
                longer = np.append(pattern, piece)
                faces = faces_of(net.pieces, potentials, longer, longer)
                inside = (_unit(faces.normals) @ witness > THIN).all()
                if (point := witness if inside else domain.interior(faces)) is not None:
                    pending.append((longer, point))
    return found
