"""A self-organising map against MiniSom, on the same hexagonal grid and with the same last radius.

glassmine goes from a frame to a measured map, with its default settings and one segment. MiniSom gets the
coded rows ready-made, and the fewest steps that bring it within 1 % of our quantisation error.
"""

from functools import partial

import numpy as np

from benchmarks import tables
from benchmarks.harness import Result, ours, python_peer
from glassmine.api.som import som
from glassmine.data.options import Reading
from glassmine.data.read import read_as
from glassmine.forms.coding import Coder


def race(name):
    frame = tables.frame(name)[:, :-1]
    train = partial(som, frame, segments=1)
    found = train()
    form, grid, error = found.model.form, found.chart.grid, found.chart.quantisation_error
    blocks = Coder(form.coding, form.schema, read_as(frame, form.used(), Reading()))
    path = tables.csv(name).with_suffix(".coded.npy")
    np.save(path, np.concatenate([form.points(block) for block in blocks]))
    shape = {"rows": grid.rows, "columns": grid.columns, "radius": found.model.settings["radius"]}
    theirs = python_peer("minisom_map.py", ["minisom"], path=path, error=1.01 * error, **shape)
    what = f"`som`, {grid.rows} × {grid.columns} units, to a quantisation error of {error:.3g}"
    peer = f"MiniSom, {theirs['steps']:,} {'epochs' if theirs['batch'] else 'steps'}"
    return Result(what, name, ours(train), peer, theirs["seconds"], 10)


def run():
    yield from map(race, ("wisconsin", "churn", "letter"))
