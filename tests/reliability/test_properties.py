"""Any small table gives every method a model or a refusal, and the model's file, rules and exports agree with it.

The tables are the same on every run. ``GLASSMINE_EXAMPLES=200`` tries that many new ones for each method.
"""

import datetime as dt
import os
import zlib

import numpy as np
import polars as pl
import pytest
from engines import Engine, on_thresholds
from hypothesis import HealthCheck, Phase, event, given, note, seed, settings
from hypothesis import strategies as st

import glassmine as gm
from glassmine.base.notices import silenced
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.tree import Tree
from glassmine.learners.registry import find_method, method_names

EXAMPLES = int(os.environ.get("GLASSMINE_EXAMPLES", "0"))

NAMES = ["x", "a b", 'it\'s "q"', "select", "é%\\", "prediction", "<b>", "1", "row", "if x then", "l\nb"]
LEVELS = ["a", "A", "b c", "it's", '"', "%", "\\", "é", "x\ny", "null", "or", "{1, 2}", "<=", "1", "missing"]
NUMBERS = [
    st.integers(-3, 3).map(float),
    st.floats(-100, 100).map(lambda value: round(value, 2)),
    st.floats(-1e6, 1e6),
    st.sampled_from([0.0, 1e-300, 5e-324, 1e-9, 0.1, 0.3, 0.1 + 0.2, 1.0, 1 + 2**-52, 1e15, -1e15]),
]
CELLS = [
    *((pl.Float64, cells) for cells in NUMBERS),
    (pl.Float64, st.floats()),
    (pl.Int64, st.integers(-(2**40), 2**40)),
    (pl.String, st.sampled_from(LEVELS)),
    (pl.Enum(LEVELS), st.sampled_from(LEVELS)),
    (pl.Boolean, st.booleans()),
    (pl.Date, st.dates()),
    (pl.Datetime, st.datetimes(dt.datetime(1900, 1, 1)).map(lambda time: time.replace(microsecond=0))),
]
CLASSES = [(pl.String, st.sampled_from(LEVELS)), (pl.Int64, st.integers(-1, 3)), (pl.Boolean, st.booleans())]


@st.composite
def tables(draw, regression):
    """Each column draws on a few values. Most follow one hidden number, so that there is something to learn."""
    rows = draw(st.sampled_from([40, 60, 25, 12, 5, 2, 1]))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    hidden = rng.random(rows)

    def column(name, kinds, least):
        dtype, cells = draw(st.sampled_from(kinds))
        values = draw(st.lists(cells, min_size=least, max_size=12, unique=True))
        noise, blanks = draw(st.sampled_from([(0, 0), (0.1, 0.1), (0.2, 0), (0, 0.4), (1, 0.1), (0, 0.95)]))
        place = np.where(rng.random(rows) < noise, rng.random(rows), hidden)
        return pl.Series(
            name, [None if rng.random() < blanks else values[int(p * len(values))] for p in place], dtype
        )

    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    target = column(names[0], [(pl.Float64, cells) for cells in NUMBERS] if regression else CLASSES, 2)
    return pl.DataFrame([target, *(column(name, CELLS, 2) for name in names[1:])])


def new_rows(model, table):
    """The training rows, their cells in other combinations, a blank row and values on each cut."""
    inputs = table.drop(table.columns[0])
    shuffled = inputs.select(pl.nth(at).shuffle(at) for at in range(inputs.width))
    return pl.concat([inputs, shuffled, inputs.clear(1), on_thresholds(model, inputs)])


def check_rules(model, table):
    """A rule set's text reads back as the same model. A complete row gets its leaf's rule from a hard tree."""
    target = table.columns[0]
    if isinstance(model.form, RuleSet):
        again = gm.read_rules(str(model), table, target, types={target: model.schema.target.kind})
        assert again.predict(table).tolist() == model.predict(table).tolist()
    elif isinstance(model.form, Tree) and model.rules().fidelity is None:
        data, predicted = model.labelled(table, None, {}), model.predict(table.drop_nulls(target))
        complete = np.logical_not(
            [np.zeros(data.n_rows), *(data[f.name].missing for f in model.form.used())]
        ).all(axis=0)
        holding = np.array([rule.antecedent.truth(data).true & complete for rule in model.rules()])
        assert holding.sum(axis=0).max() <= 1
        for rule, rows in zip(model.rules(), holding, strict=True):
            if model.schema.regression:
                np.testing.assert_allclose(predicted[rows], rule.succedent.value)
            else:
                assert (
                    predicted[rows] == model.classes[model.schema.classes.index(*rule.succedent.levels)]
                ).all()


@pytest.mark.parametrize(
    ("method", "problem"),
    [(name, problem) for name in method_names() for problem in find_method(name).problems],
)
def test_a_table_gives_a_model_that_keeps_its_promises_or_a_refusal(method, problem, tmp_path):
    regression, models = problem == "regression", []

    @settings(
        max_examples=EXAMPLES or 5,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(tables(regression))
    def attempt(table):
        note(f"{table.schema}\n{table.to_dict(as_series=False)}")
        target = table.columns[0]
        try:
            model = gm.fit(table, target, method, types={target: "numeric"} if regression else {})
        except gm.GlassmineError as refusal:
            event("refused")
            assert str(refusal).endswith((".", "?"))
            return
        models.append(model)
        event("uses an input" if model.form.used() else "uses no input")
        rows = new_rows(model, table)
        scores = model.score(rows, explain=True)
        assert scores.null_count().sum_horizontal().item() == 0
        assert np.isfinite(scores.select(pl.col(pl.Float64)).to_numpy()).all()

        model.save(tmp_path / "model.json")
        loaded = gm.load(tmp_path / "model.json")
        assert loaded.score(rows, explain=True).equals(scores)
        assert str(loaded) == str(model)
        check_rules(loaded, table)
        for engine in ("sqlite", "python"):
            Engine(engine).check(loaded, rows)

    with silenced():
        (attempt if EXAMPLES else seed(zlib.crc32(f"{method} {problem}".encode()))(attempt))()
    assert models
