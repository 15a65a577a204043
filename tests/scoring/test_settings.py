"""Reading and scoring keep to `n_jobs`, and a refusal offers only settings that the call takes."""

import pytest
from samples import path

import glassmine as gm
from glassmine.base.threads import thread_count
from glassmine.data import cells

IRIS = path("iris")
CALLS = {
    "read": lambda model, **given: gm.read(IRIS, **given),
    "predict": lambda model, **given: model.predict(IRIS, **given),
    "predict_proba": lambda model, **given: model.predict_proba(IRIS, **given),
    "explain": lambda model, **given: model.explain(IRIS, **given),
    "model.score": lambda model, **given: model.score(IRIS, **given),
    "score": lambda model, **given: gm.score(model, IRIS, **given),
    "evaluate": lambda model, **given: gm.evaluate(model, IRIS, **given),
}


@pytest.fixture(scope="module")
def model():
    return gm.fit(IRIS, "class")


@pytest.fixture
def allowed(monkeypatch):
    """The threads that were allowed while columns were read."""
    seen, stored = set(), cells.checked
    monkeypatch.setattr(cells, "checked", lambda *a, **k: seen.add(thread_count()) or stored(*a, **k))
    return seen


@pytest.mark.parametrize("call", CALLS)
def test_a_call_keeps_to_n_jobs(call, model, allowed):
    CALLS[call](model, n_jobs=97)
    assert allowed == {97}


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_command_keeps_to_n_jobs(command, model, allowed, cli):
    model.save("m.json")
    assert (cli(command, "m.json", IRIS, "--n-jobs", 97).status, allowed) == (0, {97})


@pytest.mark.parametrize("call", CALLS)
def test_a_refused_setting_is_not_offered(call, model):
    with pytest.raises(gm.GlassmineError, match="no setting 'exclude'") as refusal:
        CALLS[call](model, exclude="sepal_width")
    assert str(refusal.value).count("exclude") == 1 and "'n_jobs'" in str(refusal.value)
