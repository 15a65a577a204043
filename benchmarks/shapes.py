"""Tables of shapes that nothing was tuned to. The target, `y`, follows the first four columns."""

import numpy as np
import polars as pl

from glassmine.learners.registry import find_method

SHAPES = {
    "200 rows": {"rows": 200},
    "1,000,000 rows": {"rows": 1_000_000},
    "2,000 columns": {"rows": 1000, "numbers": 1800, "categories": 200},
    "all nominal": {"rows": 20_000, "numbers": 0, "categories": 20},
    "10,000 levels": {"rows": 50_000, "levels": 10_000},
    "100 classes": {"rows": 20_000, "classes": 100},
    "a third missing": {"rows": 20_000, "blanks": 1 / 3},
}


def shaped(rows, numbers=8, categories=4, levels=6, classes=3, blanks=0.0, method="cart"):
    """``levels`` is for the last category. A method that takes no classes gets the number behind them."""
    rng = np.random.default_rng(1)
    values = [rng.lognormal(size=rows).round(3) for _ in range(numbers)]
    codes = [rng.integers(levels if i == categories - 1 else 6, size=rows) for i in range(categories)]
    a, b, c, d = [*map(np.log1p, values[:3]), *(own % 3 for own in codes)][:4]
    signal = a - b * (d > 0) + c * a / 2 + rng.normal(scale=0.3, size=rows)
    columns = [pl.Series(f"n{i}", own) for i, own in enumerate(values)]
    columns += [("k" + pl.Series(own).cast(pl.String)).alias(f"c{i}") for i, own in enumerate(codes)]
    columns = [column.scatter(np.flatnonzero(rng.random(rows) < blanks), None) for column in columns]
    if "classification" not in find_method(method).problems:
        return pl.DataFrame([*columns, pl.Series("y", signal)])
    grades = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes))
    return pl.DataFrame([*columns, ("g" + pl.Series(grades).cast(pl.String)).alias("y")])
