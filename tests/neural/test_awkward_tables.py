"""No network or fuzzy model gives NaN, whatever it is fitted on or asked about."""

import numpy as np
import polars as pl
import pytest

import glassmine as gm
from glassmine.learners.registry import find_method

METHODS = ["perceptron", "adaline", "hebb", "mlp", "mlp-rules", "rbf", "som", "anfis", "nefclass", "fam"]
X, NOISE = np.random.default_rng(0).uniform(-1, 1, (2, 60))
INPUTS = {
    "constant": {"x": X, "z": np.ones(60)},
    "huge": {"x": X * 1.7e308, "z": NOISE * 1e-90},
    "offset": {"x": 1e15 + np.round(8 * X), "z": NOISE},
    "one outlier": {"x": np.r_[1e200, X[1:]], "z": np.r_[1.0, np.zeros(59)]},
    "nearly empty": {"x": np.r_[X[:2], [np.nan] * 58], "z": np.r_[[np.nan] * 30, np.ones(30)]},
    "copies": {"x": np.sign(X), "z": np.sign(X)},
    "four rows": {"x": X[:4], "z": NOISE[:4]},
}
FAR = pl.DataFrame({"x": [1.7e308, -1.7e308, 0, None, 1e9], "z": [-1.7e308, 1e-320, 0, None, 1.7e308]})


@pytest.mark.parametrize("inputs", INPUTS)
@pytest.mark.parametrize("method", METHODS)
def test_every_answer_is_a_number(method, inputs, tmp_path):
    frame = pl.DataFrame(INPUTS[inputs])
    x, rows = X[: frame.height], pl.concat([frame, FAR])
    for y in [x > 0, x + 0.5, 1e200 * x][: 3 if "regression" in find_method(method).problems else 1]:
        settings = {"decay": 0.1} if "mlp" in method else {}
        gm.fit(frame.with_columns(y=y), target="y", method=method, **settings).save(tmp_path / "m.json")
        model = gm.load(tmp_path / "m.json")
        scores = model.score(rows, explain=True)
        assert np.isfinite(scores.select(pl.col(pl.Float64)).to_numpy()).all()
        assert "nan" not in " ".join([str(model), *scores["reason"]])


@pytest.mark.parametrize("inputs", INPUTS)
def test_every_row_finds_a_place_on_a_map(inputs):
    found = gm.som(pl.DataFrame(INPUTS[inputs]))
    assert np.isfinite(found.assign(FAR).to_numpy()).all()
    assert np.isfinite([found.u_matrix(), *found.planes().values()]).all()
    assert "nan" not in str(found)


@pytest.mark.parametrize("method", ["linear", "mlp", "mlp-rules", "rbf", "anfis"])
def test_a_target_whose_predictions_could_overflow_is_refused(method):
    with pytest.raises(gm.GlassmineError, match=r"'y' reaches 9.9\de\+299"):
        gm.fit({"x": X, "y": 1e300 * X}, target="y", method=method)


def test_a_slope_that_cannot_be_written_is_refused():
    with pytest.raises(gm.GlassmineError, match="too far apart"):
        gm.fit({"x": 1e-200 * X, "y": 1e200 * X}, target="y", method="anfis")
