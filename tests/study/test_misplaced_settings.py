"""A setting that cannot do what was asked is refused with its cause, not passed over."""

import polars as pl
import pytest
from samples import path, table

import glassmine as gm
from glassmine import steps

IRIS = table("iris")
BASKETS = [["tea", "lemon"], ["tea"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gm.read(IRIS, skip=-1), "`skip` is for the lines"),
        (lambda: gm.associations(BASKETS, exclude="tea"), "`exclude` is for a table"),
        (lambda: gm.associations(path("groceries"), sheet=2), "`sheet` is for a table"),
        (lambda: gm.associations(BASKETS, support=0.5, base=1), "Set only one"),
        (
            lambda: gm.audit(IRIS.with_columns(w=0), "class", weights="w"),
            "Every row has a zero or missing weight",
        ),
        (lambda: gm.fit(IRIS, "class", prepare=[steps.Drop("class")]), "is the target"),
        (
            lambda: gm.compare(IRIS, "class", methods={"a": {"method": "cart", "exclude": "petal_width"}}),
            "`exclude` is set for a whole call",
        ),
        (lambda: gm.evaluate(gm.fit(IRIS, "class"), IRIS, positive="setosa"), "the model's own `positive`"),
        (
            lambda: gm.evaluate(gm.fit(IRIS, "class"), IRIS.filter(pl.col("class") == "setosa")).plot("roc"),
            "rows of the positive class and of another",
        ),
    ],
)
def test_the_cause_is_named(call, message):
    with pytest.raises(gm.GlassmineError, match=message):
        call()


def test_the_seed_draws_an_audits_sample():
    one, same, other = (str(gm.audit(IRIS, sample=20, random_state=seed)) for seed in (1, 1, 2))
    assert one == same != other
