"""Where the tests find their tables and reference outputs. Credits are in ``tests/data/CREDITS.md``."""

import datetime as dt
import json
import os
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

TESTS = Path(__file__).parent
BUNDLED = TESTS.parent / "src" / "glassmine" / "data" / "bundled"
INPUTS = TESTS / "inputs"
PASSWORD = "correct-horse-battery"  # of the PostgreSQL that the tests start


def path(name):
    """The file of a public table, such as ``"credit"``."""
    (found,) = (file for folder in (BUNDLED, TESTS / "data") for file in folder.glob(f"{name}.*"))
    return found


@cache
def table(name):
    """A public table as a polars frame. The target is its last column."""
    return pl.read_csv(path(name), infer_schema_length=None)


@cache
def reference(name):
    """A peer's stored output, such as ``"trees/rpart"``."""
    return json.loads((TESTS / "reference" / f"{name}.json").read_text(encoding="utf-8"))


def program(name, search=None):
    """The path of a program that a test needs. Without it the test skips, except in CI."""
    found = shutil.which(name, path=search)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def mixed(rows, seed, blanks):
    """Every kind of column, and three targets: ``two``, ``three`` and ``amount``."""
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, rows)).round(3)
    colour = rng.choice(["red", "Red", "it's <blue>", "green, dark"], rows)
    size = rng.integers(0, 4, rows)
    signal = 2 * x + 3 * (colour == "red") + size + rng.normal(scale=0.5, size=rows)
    inputs = [
        pl.Series("x", x),
        pl.Series("noise", noise),
        pl.Series("the colour", colour),
        pl.Series("size", np.array(["S", "M", "L", "XL"])[size], pl.Enum(["S", "M", "L", "XL"])),
        pl.Series("day", [dt.date(2024, 1, 1) + dt.timedelta(int(d)) for d in rng.integers(0, 300, rows)]),
        pl.Series("flag", rng.random(rows) < 0.5),
    ]
    frame = pl.DataFrame([s.scatter(np.flatnonzero(rng.random(rows) < blanks), None) for s in inputs])
    return frame.with_columns(
        two=pl.Series(np.where(signal > 2.5, "yes", "no")),
        three=pl.Series(np.array([10, -1, 2])[np.digitize(signal, [1, 3.5])]),
        amount=pl.Series(signal),
    )
