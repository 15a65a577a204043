"""C4.5 and ID3 against the stored output of Weka's J48 and Id3."""

import pytest
from quinlan_references import compare, frame_of, refit, training_errors
from samples import reference

J48, ID3 = reference("trees/j48")["fits"], reference("trees/id3")["fits"]


@pytest.mark.parametrize("name", J48)
def test_same_tree_as_j48(name):
    fit, frame = J48[name], frame_of(J48[name])
    model = refit(fit, "c45", prune=" -U " not in fit["call"], raising=" -S " not in fit["call"])
    compare(model.form, fit["tree"], frame)
    assert training_errors(model, fit) == fit["train_errors"]
    probabilities = model.predict_proba(frame).to_numpy()
    for row, expected in fit["proba"].items():
        assert probabilities[int(row)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ID3)
def test_same_tree_as_id3(name):
    frame = frame_of(ID3[name]).drop_nulls()
    compare(refit(ID3[name], "id3", frame).form, ID3[name]["tree"], frame)
