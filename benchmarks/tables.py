"""The tables that races run on. The target is always the last column."""

import numpy as np
import polars as pl

from benchmarks.harness import PEERS
from glassmine.base.files import replacing
from tests.samples import table

LEVELS = (2, 2, 3, 3, 4, 5, 6, 8, 10, 12, 20, 40)


def make_table(rows: int, seed: int = 0) -> pl.DataFrame:
    """Thirty inputs: ten real-valued, eight counts and twelve skewed categories; three have missing cells.

    The target follows a few planted rules, one linear effect and noise.
    """
    rng = np.random.default_rng(seed)
    real = rng.normal(size=(10, rows))
    real[5:] += 0.6 * real[:5]
    count = np.array([rng.poisson(mean, rows) for mean in (0.5, 1, 2, 4, 8, 16, 40, 100)])
    weights = [1 / np.arange(1, k + 1) for k in LEVELS]
    code = np.array([rng.choice(len(w), rows, p=w / w.sum()) for w in weights])

    logit = (
        -2.0
        + 3.0 * ((real[0] > 0.5) & np.isin(code[5], (0, 3)))
        + 2.5 * ((count[3] >= 6) & (code[0] == 1))
        - 2.5 * ((real[1] < -0.3) & (code[8] < 2))
        + 2.0 * ((np.abs(real[2]) < 0.4) & (code[10] % 3 == 0))
        + 0.9 * real[3]
    )
    positive = rng.random(rows) < 1 / (1 + np.exp(-logit))

    columns = {f"real{i}": pl.Series(np.round(x, 6)) for i, x in enumerate(real)}
    columns |= {f"count{i}": pl.Series(x) for i, x in enumerate(count)}
    columns |= {f"cat{i}": "v" + pl.Series(x).cast(pl.String) for i, x in enumerate(code)}
    for name in ("real4", "count2", "cat7"):
        columns[name] = columns[name].scatter(np.flatnonzero(rng.random(rows) < 0.03), None)
    return pl.DataFrame(columns).with_columns(target=pl.Series(np.where(positive, "yes", "no")))


def frame(name):
    """A public table by name, or the synthetic one by its number of rows."""
    return make_table(name) if isinstance(name, int) else table(name)


def label(name):
    return f"{name:,} × 30" if isinstance(name, int) else name


def csv(name):
    """The same table as a file, for a peer to load before its clock starts."""
    path = PEERS / "tables" / f"{name}.csv"
    if not path.exists():
        with replacing(path) as scratch:
            frame(name).write_csv(scratch)
    return path
