"""Jang's benchmark: the Mackey-Glass series with a delay of 17, six steps ahead from four earlier values."""

import numpy as np
import polars as pl

import glassmine as gm


def tables():
    """The training and the test table. The series is integrated by Runge-Kutta at a step of 0.1."""
    step, delay, x = 0.1, 170, [1.2]

    def slope(now, then):
        return 0.2 * then / (1 + then**10) - 0.1 * now

    for at in range(11_240):
        then, following = (x[at - delay], x[at - delay + 1]) if at >= delay else (0, 0)
        k1 = slope(x[at], then)
        k2 = slope(x[at] + step * k1 / 2, (then + following) / 2)
        k3 = slope(x[at] + step * k2 / 2, (then + following) / 2)
        k4 = slope(x[at] + step * k3, following)
        x.append(x[at] + step * (k1 + 2 * k2 + 2 * k3 + k4) / 6)
    series, times = np.array(x[::10]), np.arange(118, 1118)
    frame = pl.DataFrame({f"t{lag:+}": series[times + lag] for lag in (-18, -12, -6, 0, 6)})
    return frame[:500], frame[500:]


def anfis():
    """The default model and its non-dimensional error index on the test table."""
    train, test = tables()
    model, actual = gm.fit(train, target="t+6", method="anfis"), test["t+6"].to_numpy()
    return model, np.sqrt(np.mean((model.predict(test) - actual) ** 2)) / actual.std()
