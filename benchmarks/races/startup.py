"""Whole processes against the import of scikit-learn's trees, and warm fits on 200 rows against its nearest method.

The mixed table is a frame of eight numbers and four columns of text, for which scikit-learn needs a
`OneHotEncoder` in its pipeline. The other has twelve numbers, which scikit-learn gets as a ready-made array.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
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
        frame, name = shaped(200, method=method), type(peer).__name__
        encoder = OneHotEncoder(sparse_output=False), [f"c{i}" for i in range(4)]
        pipeline = make_pipeline(make_column_transformer(encoder, remainder="passthrough"), peer)
        timing = ours(partial(gm.fit, frame, "y", method, **settings))
        yield Result(
            f"`{method}`",
            "200 rows, mixed",
            timing,
            name,
            seconds(partial(pipeline.fit, frame.drop("y"), frame["y"])),
            1,
        )
        frame = shaped(200, numbers=12, categories=1, method=method).drop("c0")
        timing = ours(partial(gm.fit, frame, "y", method, **settings))
        x, y = frame.drop("y").to_numpy(), frame["y"].to_numpy()
        yield Result(f"`{method}`", "200 rows, numbers", timing, name, seconds(partial(peer.fit, x, y)), 1)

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
