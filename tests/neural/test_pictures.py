import numpy as np
import pytest
from matplotlib.colors import to_hex
from samples import table

import glassmine as gm
from glassmine.draw.network import NEGATIVE


def fit(method, name, **settings):
    return gm.fit(table(name), target=table(name).columns[-1], method=method, **settings)


def test_the_diagram_has_a_line_for_each_weight_and_the_loss_curve():
    model = fit("mlp", "iris", hidden=(3, 2), decay=0.1, transfer="tanh")
    diagram, loss = model.plot().figure().get_axes()
    for lines, layer in zip(diagram.collections, model.form.layers, strict=False):
        negative = np.array([to_hex(colour) == NEGATIVE for colour in lines.get_colors()])
        sizes = (np.array(lines.get_linewidths()) - 0.2) / 2 * np.abs(layer[1:]).max()
        np.testing.assert_allclose(
            np.sort(np.where(negative, -sizes, sizes)), np.sort(layer[1:], None), atol=1e-9
        )
    assert {text.get_text() for text in diagram.texts} == {*table("iris").columns[:4], *model.classes}
    assert (loss.lines[0].get_ydata() == model.form.training.losses).all()


def test_a_large_diagram_says_what_it_leaves_out():
    model = fit("mlp", "credit", decay=3, max_iter=5)
    (axes,) = model.plot(view="diagram", max_units=5).figure().get_axes()
    captions = [label.get_text() for label in axes.get_xticklabels()]
    assert captions == ["5 of\n61 input columns", "5 of\n32 relu units", "2 outputs"]
    with pytest.raises(gm.GlassmineError, match="Did you mean 'loss'"):
        model.plot(view="los")


def test_a_maps_panels_hold_its_arrays():
    found = gm.som(table("iris"), exclude="class")
    panels = {axes.get_title(): axes.collections[0].get_array() for axes in found.plot().figure().get_axes()}
    arrays = {"U-matrix: distance to neighbours": found.u_matrix(), "Hits: rows on each unit": found.hits()}
    for title, values in (arrays | found.planes()).items():
        np.testing.assert_allclose(panels[title], values.ravel())


@pytest.mark.parametrize("method", ["nefclass", "anfis", "fam"])
def test_membership_functions_are_drawn_wherever_they_change(method):
    form = (model := fit(method, "wisconsin")).form
    for axes, variable in zip(model.plot().figure().get_axes(), form.variables, strict=True):
        assert axes.get_title("left") == form.schema.inputs[variable.input].name
        curves = np.array([line.get_ydata() for line in axes.lines])
        np.testing.assert_allclose(curves, variable.degrees(axes.lines[0].get_xdata()))
        np.testing.assert_allclose(
            curves[:, [0, -1]], variable.degrees(np.array([variable.low, variable.high]))
        )


def test_the_levels_of_a_fuzzy_input_are_named():
    assert "no checking" in fit("anfis", "credit").plot().svg()
