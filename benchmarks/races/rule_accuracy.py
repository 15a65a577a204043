"""The covering and the probabilistic rule learners with their defaults: means over five folds of each public table."""

from benchmarks.rules import beside_c50


def run():
    for method in ("aq", "cn2", "cn4"):
        yield beside_c50(method, margin=0.03)
    for method in ("itrule", "esod"):
        yield beside_c50(method)
