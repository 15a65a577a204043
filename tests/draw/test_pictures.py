import itertools
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import FancyBboxPatch
from samples import path

import glassmine as gm


def texts(picture):
    return [
        node.text for node in ElementTree.fromstring(picture.svg()).iter("{http://www.w3.org/2000/svg}text")
    ]


def test_a_small_tree_shows_its_tests_and_outcomes():
    shown = texts(gm.fit(gm.datasets.iris(), "class").plot())
    assert {"petal_length < 2.45", "petal_width >= 1.75", "setosa 100%, 50 rows"} <= set(shown)


@pytest.mark.parametrize(("name", "target"), [("soybean", "class"), ("concrete", "compressive_strength")])
def test_boxes_never_overlap_and_hold_their_text(name, target):
    model = gm.fit(path(name), target, prune=None, cp=0, min_leaf=2, min_split=4)
    figure = model.plot(max_leaves=40).figure()
    axes, renderer = figure.axes[0], FigureCanvasAgg(figure).get_renderer()
    boxes = [
        box.get_window_extent(renderer) for box in axes.get_children() if isinstance(box, FancyBboxPatch)
    ]
    assert len(boxes) == 79
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    for label in axes.texts[len(model.classes) :]:
        extent = label.get_window_extent(renderer)
        assert any(box.contains(*extent.p0) and box.contains(*extent.p1) for box in boxes), label.get_text()


def test_pictures_are_saved_as_svg_or_png(tmp_path):
    picture = gm.fit(path("diabetes"), "class", "logistic").plot()
    picture.save(tmp_path / "a.png")
    picture.save(tmp_path / "a.svg")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "plas" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    with pytest.raises(gm.GlassmineError, match="svg"):
        picture.save(tmp_path / "a.doc")
