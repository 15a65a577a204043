import numpy as np
import pytest
from samples import table

import glassmine as gm


def test_gains_and_lift_of_each_node_beside_those_on_other_rows():
    iris = table("iris")
    nodes = gm.fit(iris, "class", positive="virginica").nodes(iris.tail(100))
    leaf = nodes.row(-1, named=True)
    assert leaf["rule"] == "petal_length >= 2.45 and petal_width >= 1.75"
    assert [leaf[name] for name in ("rows", "hits", "gain", "lift")] == pytest.approx(
        [46, 45, 0.9, 0.9 * 150 / 46]
    )
    assert (leaf["new_rows"], leaf["new_lift"]) == pytest.approx((46, 0.9 * 100 / 46))
    assert nodes.row(1, named=True)["new_response"] is None


@pytest.mark.parametrize(("name", "method"), [("concrete", "cart"), ("credit", "c50")])
def test_the_training_rows_give_back_the_training_statistics(name, method):
    nodes = gm.fit(table(name), table(name).columns[-1], method).nodes(table(name))
    for column in ("rows", "gain", "lift"):
        np.testing.assert_allclose(nodes[f"new_{column}"], nodes[column])
