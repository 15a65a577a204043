"""Problems that the tests and the races of the rule learners share."""

from functools import partial
from itertools import product

import numpy as np
import polars as pl

import glassmine as gm

ORANGE_TABLES = ("iris", "vote", "wisconsin", "diabetes")


def multiplexer(address=3):
    """Every row of the problem in which some bits name the bit that is the class."""
    bits = np.array(list(product((0, 1), repeat=address + 2**address)))
    named = address + bits[:, :address] @ 2 ** np.arange(address)[::-1]
    names = [*(f"a{i}" for i in range(address)), *(f"d{i}" for i in range(2**address))]
    return pl.DataFrame(bits, schema=names).with_columns(out=bits[np.arange(len(bits)), named])


def on_oranges_folds(frame, **settings):
    """The pooled accuracy of ``cn2`` over the ten folds of Orange's stored results, and its rules on all rows."""
    frame, target = frame.drop("id", strict=False), frame.columns[-1]
    fit = partial(gm.fit, target=target, method="cn2", **settings)
    fold = frame.select(pl.int_range(pl.len()).over(target) % 10).to_series()
    parts = [(frame.filter(fold != k), frame.filter(fold == k)) for k in range(10)]
    right = sum(np.sum(fit(train).predict(test) == test[target].to_numpy()) for train, test in parts)
    return round(right / frame.height, 4), fit(frame).size


def oranges(stored, name, variant):
    """The same two figures for one of Orange's variants."""
    (found,) = (r for r in stored["results"] if (r["data"], r["variant"]) == (f"{name}.csv", variant))
    return found["cv_accuracy"], found["n_rules_with_default"]
