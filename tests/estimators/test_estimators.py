import ast
import inspect
import io
from pathlib import Path

import joblib
import numpy as np
import pytest
from samples import table
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import glassmine as gm
from glassmine import estimators
from glassmine.estimators.classes import every_class
from glassmine.estimators.stub import stub

X = table("credit").drop("class").to_pandas().mask(np.random.default_rng(0).random((1000, 20)) < 0.02)
Y = table("credit")["class"].to_pandas()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", list(every_class()), ids=lambda estimator: estimator.__name__)
def test_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_takes_text_and_blanks_and_equals_fit():
    fitted = gm.C50Classifier(min_leaf=5).fit(X, Y)
    model = gm.fit(X.assign(risk=Y), "risk", "c50", min_leaf=5)
    assert fitted.predict(X).tolist() == model.predict(X).tolist()
    np.testing.assert_array_equal(fitted.predict_proba(X), model.predict_proba(X).select(fitted.classes_))
    assert X.columns[fitted.feature_importances_.argmax()] == model.importance()["input"][0]


def test_the_signature_shows_the_real_settings():
    parameters = inspect.signature(gm.CARTRegressor).parameters
    assert (parameters["cp"].default, parameters["prune"].default) == (0.001, "cv")
    assert "costs" not in parameters
    assert "CARTClassifier" in dir(gm)
    with pytest.raises(TypeError, match="depth"):
        gm.CARTRegressor(depth=3)


def test_the_stub_for_editors_is_current():
    def signatures(source):
        classes = (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
        return {node.name: ast.unparse(node.body[-1]) for node in classes}

    saved = Path(estimators.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
    assert signatures(saved) == signatures(stub()), "run: make stubs"


def test_works_in_a_parallel_grid_search_a_pipeline_and_joblib():
    pipeline = make_pipeline(StandardScaler(), gm.CARTClassifier())
    iris, buffer = table("iris"), io.BytesIO()
    x, y = iris.drop("class").to_numpy(), iris["class"].to_numpy()
    search = GridSearchCV(clone(pipeline), {"cartclassifier__max_depth": [1, 2]}, cv=3, n_jobs=2).fit(x, y)
    assert search.best_params_ == {"cartclassifier__max_depth": 2}
    joblib.dump(search, buffer)
    buffer.seek(0)
    assert joblib.load(buffer).score(x, y) == 0.96


def test_sample_weights_count_and_may_silence_a_class():
    iris = table("iris")
    x, y = iris.drop("class"), iris["class"]
    fitted = gm.CARTClassifier().fit(x, y, sample_weight=(y != "setosa").to_numpy())
    assert fitted.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert not fitted.predict_proba(x)[:, 0].any()
    assert fitted.score(x[50:], y[50:]) > 0.9
