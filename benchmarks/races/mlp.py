"""`mlp` against scikit-learn's `MLPClassifier` on scaled, one-hot inputs.

Time: both fit 100 ReLU units at the same decay from a frame in memory. scikit-learn runs with its defaults
(for 30 epochs on the large table); glassmine runs for the fewest iterations that reach its training log loss.
Accuracy: both with default settings, on the same five folds (three above 10,000 rows).
"""

from functools import partial

import numpy as np

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, Result, ours, python_peer
from glassmine.api.calls import task
from glassmine.data.folds import stratified_folds

PUBLIC = "adult churn credit diabetes glass iris letter mushroom soybean vote weather wisconsin"
SAME_NETWORK = {"method": "mlp", "hidden": 100, "starts": 1}


def peer(name, data, **given):
    inputs = [column.name for column in data.inputs]
    return python_peer(
        "sklearn_mlp.py", ["scikit-learn", "pandas"], path=tables.csv(name), inputs=inputs, **given
    )


def log_loss(model, frame):
    own = frame[:, -1].to_numpy()[:, None] == model.classes
    return -np.log(model.predict_proba(frame).to_numpy()[own]).mean()


def race(name, **settings):
    frame = tables.frame(name)
    target = frame.columns[-1]
    theirs = peer(name, task(frame, target, {}).training, settings=settings)
    decay = 0.0001 / 2 * len(frame) / 200  # scikit-learn's alpha is charged to each batch of 200
    for steps in sorted({round(1.3**power) for power in range(28)}):
        fit = partial(gm.fit, frame, target=target, decay=decay, max_iter=steps, **SAME_NETWORK)
        if log_loss(fit(), frame) <= theirs["loss"]:
            what = f"`mlp` to a loss of {theirs['loss']:.3g}"
            return Result(what, tables.label(name), ours(fit), "scikit-learn", theirs["seconds"], 5)
    raise RuntimeError(f"mlp never reached scikit-learn's loss on {name}")


def accuracies(name):
    """Ours and scikit-learn's."""
    frame = tables.frame(name)
    target = frame.columns[-1]
    data = task(frame, target, {}).training
    fold = stratified_folds(data, 3 if len(frame) > 10_000 else 5, np.random.default_rng(0))
    right = 0
    for k in np.unique(fold):
        model, test = gm.fit(frame.filter(fold != k), target=target, method="mlp"), frame.filter(fold == k)
        right += np.sum(model.predict(test) == test[target].to_numpy())
    path = tables.csv(name).with_suffix(".folds.npy")
    np.save(path, fold)
    return right / len(frame), peer(name, data, folds=path)["accuracy"]


def run():
    yield race("wisconsin")
    yield race(700)
    yield race(100_000, max_iter=30)
    scores = {name: accuracies(name) for name in PUBLIC.split()}
    for name, (mine, theirs) in scores.items():
        yield Figure(f"Accuracy on {name}", f"{mine:.3f}; scikit-learn {theirs:.3f}", "", True)
    # Weather has 14 rows, so one row there outweighs any other table: the mean is also given without it.
    for what, names in (("all 12 tables", scores), ("the 11 without weather", set(scores) - {"weather"})):
        mine, theirs = np.mean([scores[name] for name in names], axis=0)
        measured = f"{mine:.3f}; scikit-learn {theirs:.3f}"
        yield Figure(f"Mean accuracy, {what}", measured, "0.01 above", mine >= theirs + 0.01)
