"""WHERE clauses, tables of rules, association rules and the command."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from engines import evaluator
from samples import INPUTS, mixed, program

import glassmine as gm
from glassmine.data.options import Reading
from glassmine.data.read import read_as
from glassmine.export.findings import finding_where, findings_pmml
from glassmine.export.where import where
from glassmine.logic.condition import ALWAYS, AllOf, AnyOf, Interval, OneOf

TRAIN = mixed(400, 0, 0.05).drop("three", "amount")
NEW = pl.concat(
    [mixed(80, 1, 0.3), mixed(4, 2, 0).with_columns(pl.lit("mauve").alias("the colour"))]
).with_row_index("id")


@cache
def fitted(method):
    return gm.fit(TRAIN, target="two", method=method)


def selected(database, clauses, frame=NEW):
    return [
        sorted(found["id"])
        for found in database.query(frame, *(f"SELECT id FROM data WHERE id >= 0 AND {c}" for c in clauses))
    ]


def test_a_formula_selects_the_rows_on_which_it_is_true(database):
    fields, day = fitted("cart").schema.inputs, float(NEW["day"].drop_nulls().to_physical()[0])
    tests = [
        test
        for blank in (None, True, False)
        for test in (
            Interval("x", -0.5, NEW["x"].drop_nulls().max(), missing=blank),
            Interval("day", day, day, low_closed=True, kind="date", missing=blank),
            Interval("day", high=day + 0.5, high_closed=False, kind="date", missing=blank),
            OneOf("the colour", ("red", "it's <blue>"), missing=blank),
            OneOf("flag", ("true",), missing=blank),
            OneOf("x", (), missing=blank),
        )
    ]
    formulas = [ALWAYS, *tests, AllOf((tests[6], tests[3])), AnyOf((tests[0], AllOf((tests[9], tests[4]))))]
    formulas += [formula.negated() for formula in formulas]
    data = read_as(NEW, fields, Reading())
    expected = [np.flatnonzero(formula.truth(data).true).tolist() for formula in formulas]
    assert selected(database, [where(formula, fields, database.name) for formula in formulas]) == expected


@pytest.mark.parametrize("method", ["cart", "chaid", "c50"])
def test_a_node_selects_the_rows_that_reach_it_whole(method, database):
    model = fitted(method)
    row, end, share = model.form.reach(read_as(NEW, model.form.used(), Reading()))
    leaves = [node.id for node in model.form.nodes() if not node.children]
    found = selected(database, [model.where(node=node, dialect=database.name) for node in (0, *leaves)])
    assert found == [NEW["id"].to_list(), *(row[(end == leaf) & (share == 1)].tolist() for leaf in leaves)]


def test_the_default_rule_selects_what_the_others_leave(database):
    model = fitted("c50-rules")
    *others, default = selected(
        database, [model.where(n + 1, dialect=database.name) for n in range(model.size)]
    )
    assert default and default == sorted(set(NEW["id"]).difference(*others))


def test_a_nugget_selects_the_rows_that_it_covers(database):
    found = gm.guha(TRAIN, target="two")[:10]
    clauses = [finding_where(found.found, i, database.name) for i in range(len(found))]
    assert len(clauses) > 3
    assert selected(database, clauses) == [found.rows(i, NEW)["id"].to_list() for i in range(len(found))]
    with pytest.raises(gm.GlassmineError, match="cannot hold the intervals"):
        findings_pmml(found.found)


def test_association_rules_recommend_in_jpmml():
    program("java")
    found = gm.associations(INPUTS / "repeated_items.basket", support=0.1, confidence=0.9)
    scorer = evaluator(findings_pmml(found.found))

    def recommended(*items):  # the Python wrapper cannot pass a basket
        java = scorer.backend.gateway.jvm.java.util
        basket, row = java.ArrayList(), java.HashMap()
        for item in items:
            basket.append(item)
        row["item"] = basket
        return scorer.javaEvaluator.evaluate(row).get("recommendation")

    assert list(recommended("nails")) == ["glue"]  # a consequent is a set of items
    assert recommended("nails", "glue") is None


def test_kept_columns_and_awkward_table_names(database):
    model, name = fitted("c50"), "stage_0"
    queries = (
        f'CREATE TEMPORARY VIEW "{name}" AS SELECT * FROM data',
        model.to_sql(name, database.name, keep=["id", "x"]),
    )
    found = database.query(NEW, *queries)[1]
    assert list(found)[:3] == ["id", "x", "prediction"]
    assert (found["x"], found["prediction"]) == (NEW["x"].to_list(), model.predict(NEW).tolist())


def test_the_command(cli, tmp_path):
    model = fitted("c50-rules")
    model.save("m.json")
    assert cli(
        "export", "m.json", "--to", "sql", "--dialect", "postgres", "--table", "a.b", "--keep", "id"
    ).out == (model.to_sql("a.b", "postgresql", keep="id") + "\n")
    assert cli("export", "m.json", "--to", "python").out == model.to_python()
    assert cli("export", "m.json", "--to", "where", "--rule", 2).out == model.where(2) + "\n"
    assert cli("export", "m.json", "--to", "pmml", "-o", "m.pmml").out == ""
    assert (tmp_path / "m.pmml").read_text("utf-8") == model.to_pmml()
    table = pl.read_csv(cli("export", "m.json", "--to", "rules").out.encode())
    assert table.columns == ["rule", "antecedent", "succedent", "cover", "confidence", "lift", "weight"]
    assert cli("export", "m.json", "--to", "rules", "-o", "rules.xlsx").status == 0
    assert gm.read("rules.xlsx").to_frame()["antecedent"].to_list() == table["antecedent"].to_list()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "sql", "--dialect", "postgress"], "Did you mean 'postgresql'"),
        (["--to", "sql", "--keep", "prediction"], "cannot be kept"),
        (["--to", "sql", "--table", "a."], "not the name of a table"),
        (["--to", "pmml", "--dialect", "duckdb"], "--dialect goes with --to sql"),
        (["--to", "where"], "either a rule or a node"),
        (["--to", "where", "--rule", "0"], "numbered 1 to"),
        (["--to", "where", "--node", "1"], "Only a tree"),
    ],
)
def test_a_refusal_writes_nothing(cli, tmp_path, arguments, message):
    fitted("c50-rules").save("m.json")
    outcome = cli("export", "m.json", *arguments, "-o", "out")
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_the_python_module_says_what_it_predicts():
    model, module = fitted("cart"), {}
    exec(source := model.to_python(), module)
    assert (module["MODEL"], module["TARGET"]) == ("CART tree", model.schema.target.name)
    assert "'prediction': PREDICTION_" in source and "TABLE_" not in source
