"""`mlp` against scikit-learn's `MLPClassifier` on scaled, one-hot inputs: accuracy with default settings, on
the same five folds (three above 10,000 rows).
"""

import numpy as np

import glassmine as gm
from benchmarks.accuracy import TABLES, dealt, for_peer
from benchmarks.harness import Figure
from benchmarks.races.mlp import peer
from glassmine.api.calls import task
from glassmine.data.folds import stratified_folds


def accuracies(name):
    """Ours and scikit-learn's."""
    frame, path = dealt(name)[0], for_peer(name)
    target = frame.columns[-1]
    data = task(frame, target, {}).training
    fold = stratified_folds(data, 3 if len(frame) > 10_000 else 5, np.random.default_rng(0))
    right = 0
    for k in np.unique(fold):
        model, test = gm.fit(frame.filter(fold != k), target=target, method="mlp"), frame.filter(fold == k)
        right += np.sum(model.predict(test) == test[target].to_numpy())
    np.save(path.with_suffix(".npy"), fold)
    return right / len(frame), peer(path, data, folds=path.with_suffix(".npy"))["accuracy"]


def run():
    scores = {name: accuracies(name) for name in (*TABLES, "weather")}
    for name, (mine, theirs) in scores.items():
        yield Figure(f"Accuracy on {name}", f"{mine:.3f}; scikit-learn {theirs:.3f}", "", True)
    # Weather has 14 rows, so one row there outweighs any other table: the mean is also given without it.
    for what, names in ((f"all {len(scores)} tables", scores), ("without weather", TABLES)):
        mine, theirs = np.mean([scores[name] for name in names], axis=0)
        measured = f"{mine:.4f}; scikit-learn {theirs:.4f}"
        yield Figure(f"Mean accuracy, {what}", measured, "0.01 above", mine >= theirs + 0.01)
