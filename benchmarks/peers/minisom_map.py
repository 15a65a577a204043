"""MiniSom's time to a given quantisation error, by the quicker of its online and its batch training."""

import time

import numpy as np
from clock import answer, arguments, seconds
from minisom import MiniSom

given = arguments()
points = np.load(given["path"])


def trained(batch, steps):
    """The radius falls to a third of its start, and so ends where glassmine's does."""
    size = given["columns"], given["rows"], points.shape[1]
    som = MiniSom(*size, sigma=3 * given["radius"], topology="hexagonal", random_seed=0)
    som.pca_weights_init(points)
    if batch:
        som.train_batch_offline(points, steps)
    else:
        som.train(points, steps, random_order=True)
    return som


def enough(batch, steps, patience):
    """The fewest steps that reach the error, in strides of a half; None if they take over ``patience`` seconds."""
    while True:
        start = time.perf_counter()
        som = trained(batch, round(steps))
        spent = time.perf_counter() - start
        if spent > patience:
            return None
        if som.quantization_error(points) <= given["error"]:
            return spent, batch, round(steps)
        steps *= 1.5


online = enough(False, 500, 60)
_, batch, steps = min(filter(None, (online, enough(True, 1.4, online[0] if online else 60))))
answer(seconds=seconds(lambda: trained(batch, steps), warm_up=lambda: None), steps=steps, batch=batch)
