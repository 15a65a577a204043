"""Three large models: the time to write each export, and to run it on 1,000 rows with 5 % of cells missing.

A run's time includes loading the rows and planning the query. Each run is compared with the model.
"""

import shutil
import time

import numpy as np
import polars as pl

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, duration
from tests.engines import DATABASES, Engine, postgres_server

ROWS, SECONDS = 1000, 10


def wide_table(rows, inputs=200):
    cells = np.random.default_rng(0).normal(size=(inputs, rows))
    target = np.where(cells[0] * cells[1] + cells[2:20].sum(axis=0) / 4 > 0, "yes", "no")
    return pl.DataFrame({f"x{i}": column for i, column in enumerate(cells)} | {"target": target})


def models():
    frame = tables.frame(60_000)
    tree = gm.fit(
        frame, target="target", method="cart", prune=None, cp=0, min_leaf=5, min_split=10, max_rules=2000
    )
    yield f"`cart`, {tree.size:,} leaves, with surrogates", tree, frame
    boosted = gm.fit(frame.head(2000), target="target", method="c50-boost", trials=100)
    yield f"`c50-boost`, {len(boosted.form.members)} trees, {boosted.size:,} leaves", boosted, frame
    wide = wide_table(2000)
    network = gm.fit(wide, target="target", method="mlp", hidden=64, decay=1, max_iter=30)
    yield "`mlp`, 200 inputs, 64 hidden units", network, wide


def holed(frame):
    rng = np.random.default_rng(1)
    columns = frame.drop("target").tail(ROWS).get_columns()
    return pl.DataFrame([cells.scatter(np.flatnonzero(rng.random(ROWS) < 0.05), None) for cells in columns])


def timed(call, *arguments):
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def run():
    with postgres_server(lambda name, folders: shutil.which(name, path=folders), "race") as url:
        for label, model, frame in models():
            times = {
                name: timed(getattr(model, f"to_{name.lower()}"))[0] for name in ("SQL", "PMML", "Python")
            }
            measured = ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items())
            yield Figure(
                f"{label}: export", measured, f"under {SECONDS} s each", max(times.values()) < SECONDS
            )
            rows, runs, agree = holed(frame), [], True
            for engine in (Engine(name, url) for name in DATABASES):
                seconds, (found,) = timed(engine.query, rows, model.to_sql(dialect=engine.name))
                runs.append(f"{engine.name} {duration(seconds)}")
                agree &= found["prediction"] == model.predict(rows).tolist()
                agree &= np.allclose(
                    found["probability_yes"], model.predict_proba(rows)["yes"], rtol=0, atol=1e-9
                )
            yield Figure(f"{label}: run", ", ".join(runs), "equals the model in all three", agree)
