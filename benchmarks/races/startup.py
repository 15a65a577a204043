"""Whole processes against the import of scikit-learn's trees, and warm fits on 200 rows against its nearest method,
which gets the numbers and one-hot levels ready made."""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import glassmine as gm
from benchmarks.harness import Figure, Result, duration, ours, process
from benchmarks.peers.clock import seconds
from benchmarks.shapes import shaped

NEAREST = (
    ("cart", {"prune": None}, DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7)),
    ("c50", {}, DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)),
    ("c50-boost", {}, AdaBoostClassifier(DecisionTreeClassifier(min_samples_leaf=2), n_estimators=10)),
    ("logistic", {}, LogisticRegression()),
    ("linear", {}, LinearRegression()),
    ("perceptron", {}, Perceptron()),
    ("mlp", {}, MLPClassifier()),
)


def quickest(*arguments):
    return min(process(sys.executable, *arguments).seconds for _ in range(5))


def run():
    warnings.simplefilter("ignore")  # scikit-learn's, of no convergence
    for method, settings, peer in NEAREST:
        frame = shaped(200, method=method)
        x, y = frame.drop("y").to_dummies([f"c{i}" for i in range(4)]).to_numpy(), frame["y"].to_numpy()
        timing = ours(partial(gm.fit, frame, "y", method, **settings))
        yield Result(
            f"`{method}`", "200 rows", timing, type(peer).__name__, seconds(partial(peer.fit, x, y)), 1
        )

    bar = quickest("-c", "import sklearn.tree")
    with tempfile.TemporaryDirectory() as folder:
        model, rows = Path(folder, "model.json"), Path(folder, "rows.csv")
        shaped(1000).write_csv(rows)
        gm.fit(rows, "y").save(model)
        scoring = ("predict", model, rows, "-o", Path(folder, "scores.csv"))
        for what, arguments, share in (
            ("`--help`", ["--help"], 1 / 3),
            ("`predict` on 1,000 rows", scoring, 1),
        ):
            taken = quickest("-m", "glassmine", *arguments)
            yield Figure(what, duration(taken), f"at most {duration(share * bar)}", taken <= share * bar)
