"""How good the models are that `mine` chooses: the whole choice is made inside each of five outer folds of the
public tables, and tested on the rest. To bound the run, the inner cross-validation is not repeated."""

import numpy as np
import polars as pl

import glassmine as gm
from benchmarks import accuracy, tables
from benchmarks.harness import Figure, python_peer

SHUFFLES = 40


def chosen(name):
    """Accuracy of the best model, then accuracy and size of the recommended one."""
    rows = []
    for train, test in accuracy.parts(name):
        result = gm.compare(train, train.columns[-1], repeats=1, metric="accuracy")
        scores = (accuracy.accuracy(model, test) for model in (result.best_model, result.model))
        rows.append((*scores, result.model.size))
    return np.mean(rows, axis=0)


def run():
    files = [accuracy.for_peer(name) for name in accuracy.TABLES]
    boosted = np.mean(
        python_peer("lightgbm_accuracy.py", ["lightgbm", "scikit-learn", "pandas"], tables=files)["accuracy"]
    )
    rules, rule_sizes = np.transpose(list(accuracy.of_r("rules").values()))
    best, readable, sizes = np.transpose([chosen(name) for name in accuracy.TABLES])
    yield Figure(
        "`best_model`, mean accuracy",
        f"{best.mean():.2%}",
        f"LightGBM's {boosted:.2%}",
        best.mean() >= boosted,
    )
    yield Figure(
        "`model`, mean accuracy",
        f"{readable.mean():.2%}",
        f"R's C5.0 rules' {rules.mean():.2%}",
        readable.mean() >= rules.mean(),
    )
    ratio = np.exp(np.mean(np.log(sizes / rule_sizes)))
    text = (
        f"{ratio:.2f} times (geometric mean); smaller on {np.sum(sizes < rule_sizes)} of {len(sizes)} tables"
    )
    yield Figure("`model`, size against R's C5.0 rules", text, "under 1; half if possible", ratio < 1)

    table = tables.frame("diabetes")
    studies = [
        gm.mine(table.with_columns(pl.col("class").shuffle(s)), "class", repeats=1) for s in range(SHUFFLES)
    ]
    for what, count in (
        ("says that something was learnt", sum(study.learnt for study in studies)),
        ("shows a nugget", sum(len(study.nuggets) > 0 for study in studies)),
    ):
        yield Figure(
            f"`mine` on shuffled diabetes {what}",
            f"{count} of {SHUFFLES} runs",
            "about 5%",
            count <= 0.05 * SHUFFLES,
        )
