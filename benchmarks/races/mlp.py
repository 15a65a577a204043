"""`mlp` against scikit-learn's `MLPClassifier` on scaled, one-hot inputs.

Both fit 100 ReLU units at the same decay from a frame in memory. scikit-learn runs with its defaults
(for 30 epochs on the large table); glassmine runs for the fewest iterations that reach its training log loss.
"""

from functools import partial

import numpy as np

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Result, ours, python_peer
from glassmine.api.calls import task

SAME_NETWORK = {"method": "mlp", "hidden": 100, "starts": 1}


def peer(path, data, **given):
    inputs = [column.name for column in data.inputs]
    return python_peer("sklearn_mlp.py", ["scikit-learn", "pandas"], path=path, inputs=inputs, **given)


def log_loss(model, frame):
    own = frame[:, -1].to_numpy()[:, None] == model.classes
    return -np.log(model.predict_proba(frame).to_numpy()[own]).mean()


def race(name, **settings):
    frame = tables.frame(name)
    target = frame.columns[-1]
    theirs = peer(tables.csv(name), task(frame, target, {}).training, settings=settings)
    decay = 0.0001 / 2 * len(frame) / 200  # scikit-learn's alpha is charged to each batch of 200
    for steps in sorted({round(1.3**power) for power in range(28)}):
        fit = partial(gm.fit, frame, target=target, decay=decay, max_iter=steps, **SAME_NETWORK)
        if log_loss(fit(), frame) <= theirs["loss"]:
            what = f"`mlp` to a loss of {theirs['loss']:.3g}"
            return Result(what, tables.label(name), ours(fit), "scikit-learn", theirs["seconds"], 5)
    raise RuntimeError(f"mlp never reached scikit-learn's loss on {name}")


def run():
    yield race("wisconsin")
    yield race(700)
    yield race(100_000, max_iter=30)
