"""The genetic rule learners with their defaults: means over five folds of each public table."""

from benchmarks.rules import beside_c50


def run():
    for method in ("pittsburgh", "michigan"):
        yield beside_c50(method, margin=0.03)
