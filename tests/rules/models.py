"""Short ways to fit and to score a model of a table's last column."""

import numpy as np
from samples import table

import glassmine as gm


def fit(frame, method, **settings):
    """``frame`` may be the name of a public table."""
    frame = table(frame).drop("id", strict=False) if isinstance(frame, str) else frame
    return gm.fit(frame, target=frame.columns[-1], method=method, **settings)


def accuracy(model, frame):
    return np.mean(model.predict(frame) == frame[:, -1].to_numpy())
