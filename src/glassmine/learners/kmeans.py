"""Weighted k-means from the k-means++ start (Arthur and Vassilvitskii, 2007)."""

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.forms.prototypes import squared_distances

ROUNDS = 20
APART = 1e-9  # squared distance under which two points are one


def kmeans(points: Floats, weights: Floats, most: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """The centres, and each point's cluster. No cluster is empty, so there may be fewer than ``most``."""
    chosen: list[int] = []
    gaps = np.ones(len(points))
    while len(chosen) < most and gaps.any():
        running = np.cumsum(gaps * weights)
        chosen.append(int(np.searchsorted(running, rng.random() * running[-1], side="right")))
        new = ((points - points[chosen[-1]]) ** 2).sum(axis=1)
        gaps = np.minimum(gaps, new) if len(chosen) > 1 else new
        gaps[gaps < APART] = 0
    centres, clusters = points[chosen], np.full(len(points), -1)
    for _ in range(ROUNDS):
        checkpoint()
        earlier = clusters
        clusters = np.unique(squared_distances(points, centres).argmin(axis=1), return_inverse=True)[1]
        centres = _means(points, weights, clusters)
        if (clusters == earlier).all():
            break
    return centres, clusters


def _means(points: Floats, weights: Floats, clusters: Ints) -> Floats:
    """The mean of each cluster's points."""
    members = np.zeros((clusters.max() + 1, len(points)))
    members[clusters, np.arange(len(points))] = weights
    return members @ points / members.sum(axis=1, keepdims=True)
