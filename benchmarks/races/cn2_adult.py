"""CN2 against Orange's on the largest public table. Orange takes minutes."""

from benchmarks.rules import against_orange


def run():
    yield against_orange("adult")
