"""Where the tests find their tables and reference outputs. Credits are in ``tests/data/CREDITS.md``."""

import json
import os
import shutil
from functools import cache
from pathlib import Path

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
