"""Backpropagation and its optimisers, in float32.

All weights lie in one vector, layer after layer, each layer a matrix [unit, 1 + units before] whose first
column is the biases. ``sizes`` counts the units of every layer, from the coded inputs to the outputs.
A batch is a matrix [1 + inputs, rows] whose first row is 1; rows that only pad it have weight 0. The
``work`` buffer is [values, slopes, errors] × [a row of 1 and the units, for each later layer] × [rows].
"""

import math

import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import kernel

RELU, LOGISTIC, TANH, GAUSSIAN, LINEAR, PIECEWISE = range(6)
MEMORY = 10  # steps that L-BFGS remembers
WINDOW = 10  # iterations over which it judges progress

F = np.float32
ZERO, HALF, ONE, TWO = F(0), F(0.5), F(1), F(2)
RAMP = F(1 / 5.64)  # as in forms.network
TINY = F(1e-15)  # smaller numbers become 0, since their products would be slow subnormals
MOMENTUM, FADING = F(0.9), F(0.999)


@kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x) for |x| up to 30, where it levels off. Unlike the C library's, this one vectorises."""
    x = min(max(x, F(-30)), F(30))
    power = np.floor(x * F(1.442695041) + HALF)
    r = x - power * F(0.693359375) + power * F(2.12194440e-4)
    series = ONE + r * (
        ONE + r * (HALF + r * (F(1 / 6) + r * (F(1 / 24) + r * (F(1 / 120) + r * F(1 / 720)))))
    )
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@kernel
def _activate(transfer: int, values: Array, slopes: Array) -> None:
    """Turn one unit's potentials into its values, and note the derivatives."""
    if transfer == RELU:
        for i in range(len(values)):
            slopes[i] = ONE if values[i] > ZERO else ZERO
            values[i] = max(values[i], ZERO)
    elif transfer == GAUSSIAN:
        for i in range(len(values)):
            bell = _exp(-values[i] * values[i])
            slopes[i] = -TWO * values[i] * bell
            values[i] = bell
    elif transfer == PIECEWISE:
        for i in range(len(values)):
            line = values[i] * RAMP + HALF
            slopes[i] = RAMP if abs(line - HALF) < HALF else ZERO
            values[i] = min(max(line, ZERO), ONE)
    elif transfer == LINEAR:
        for i in range(len(values)):
            slopes[i] = ONE
    else:  # tanh z = 2 logistic(2 z) - 1
        gain = TWO if transfer == TANH else ONE
        for i in range(len(values)):
            logistic = ONE / (ONE + _exp(-gain * values[i]))
            slopes[i] = gain * gain * logistic * (ONE - logistic)
            values[i] = gain * logistic - (gain - ONE)


@kernel
def _loss(
    regression: bool, scores: Array, target: Array, weights: Array, errors: Array, spare: Array
) -> float:
    """The batch's summed loss; its derivatives by the scores go to ``errors``."""
    loss, rows = 0.0, len(target)
    if regression:
        for i in range(rows):
            residual = scores[0, i] - target[i]
            errors[0, i] = weights[i] * residual
            loss += 0.5 * errors[0, i] * residual
        return loss
    top, total = spare[0], spare[1]
    for i in range(rows):
        top[i], total[i] = scores[0, i], ZERO
    for c in range(1, len(scores)):
        for i in range(rows):
            top[i] = max(top[i], scores[c, i])
    for c in range(len(scores)):
        for i in range(rows):
            errors[c, i] = _exp(scores[c, i] - top[i])
            total[i] += errors[c, i]
    for i in range(rows):
        loss += weights[i] * (np.log(total[i]) + (top[i] - scores[int(target[i]), i]))
    for c in range(len(scores)):
        for i in range(rows):
            errors[c, i] = weights[i] * (errors[c, i] / total[i] - (ONE if target[i] == F(c) else ZERO))
    return loss


@kernel
def backpropagate(
    shape: tuple[Ints, int, bool],
    point: Array,
    batch: Array,
    target: Array,
    weights: Array,
    work: Array,
    gradient: Array,
) -> float:
    """A batch's summed loss, without the decay, and its gradient. ``shape``: sizes, transfer, regression."""
    sizes, transfer, regression = shape
    values, slopes, errors = work[0], work[1], work[2]
    last = len(sizes) - 1
    start = row = 0  # of this layer in the weight vector, and of its row of ones in the work buffer
    before = batch
    for layer in range(1, last + 1):
        units, stop = sizes[layer], start + sizes[layer] * len(before)
        np.dot(point[start:stop].reshape(units, len(before)), before, values[row + 1 : row + 1 + units])
        if layer < last:
            for unit in range(row + 1, row + 1 + units):
                _activate(transfer, values[unit], slopes[unit])
        before = values[row : row + 1 + units]
        start, row = stop, row + 1 + units

    outputs = row - sizes[last]
    loss = _loss(regression, values[outputs:row], target, weights, errors[outputs:row], slopes[outputs - 1 :])

    for layer in range(last, 0, -1):
        units, width = sizes[layer], 1 + sizes[layer - 1]
        own = errors[row - units : row]
        start, stop, row = start - units * width, start, row - 1 - units
        before = values[row - width : row] if layer > 1 else batch
        np.dot(own, before.T, gradient[start:stop].reshape(units, width))
        if layer > 1:
            np.dot(point[start:stop].reshape(units, width).T, own, errors[row - width : row])
            for unit in range(row - width + 1, row):
                error, slope = errors[unit], slopes[unit]
                for i in range(len(error)):
                    error[i] *= slope[i]
    return loss


@kernel
def gather(table: tuple[Array, Codes, Array, Array], rows: Ints, batch: Array, labels: Array) -> None:
    """Write out ``rows`` of the coded table as a batch, and their targets and weights as ``labels``."""
    numbers, slots, target, weights = table
    for j in range(numbers.shape[1], len(batch)):
        for i in range(batch.shape[1]):
            batch[j, i] = ZERO
    for i in range(len(rows)):
        row = rows[i]
        for j in range(numbers.shape[1]):
            batch[j, i] = numbers[row, j]
        for j in range(slots.shape[1]):
            batch[max(slots[row, j], 0), i] = ONE  # "none" lands on the constant, which is 1 already
        labels[0, i], labels[1, i] = target[row], weights[row]
    for i in range(len(rows), batch.shape[1]):
        labels[1, i] = ZERO


@kernel
def descend(
    shape: tuple[Ints, int, bool],
    table: tuple[Array, Codes, Array, Array],
    order: Ints,
    batch: Array,
    labels: Array,
    work: Array,
    state: Array,
    decays: Array,
    adam: bool,
    rates: Floats,
    done: int,
) -> float:
    """One step, at the next of ``rates``, for each batch of ``order``. Gives the summed loss met on the way.

    ``state`` holds the point, a gradient, and the running means of gradients and of their squares.
    ``decays`` is a row's share of the decay on each weight, and ``done`` counts the earlier steps.
    """
    point, gradient, first, second = state[0], state[1], state[2], state[3]
    size, loss = batch.shape[1], 0.0
    for step in range(len(rates)):
        rows = order[step * size : (step + 1) * size]
        gather(table, rows, batch, labels)
        loss += backpropagate(shape, point, batch, labels[0], labels[1], work, gradient)
        mean, shrink, rate = F(1 / size), F(2 * len(rows) / size), F(rates[step])
        if adam:
            count = done + step + 1.0
            rate = F(rate * (1 - MOMENTUM) * math.sqrt(1 - FADING**count) / (1 - MOMENTUM**count))
        for i in range(len(point)):
            slope = gradient[i] * mean + shrink * decays[i] * point[i]
            velocity = MOMENTUM * first[i] + slope
            first[i] = velocity = velocity if abs(velocity) > TINY else ZERO
            if adam:
                second[i] = FADING * second[i] + (ONE - FADING) * (slope * slope + TINY)
                velocity /= np.sqrt(second[i])
            moved = point[i] - rate * velocity
            point[i] = ZERO if abs(moved) < TINY else moved
    return loss


@kernel
def _direction(gradient: Array, pairs: Array, curvatures: Floats, done: int, direction: Array) -> None:
    """The two-loop recursion of L-BFGS (Nocedal, 1980), giving the way uphill.

    ``pairs`` has the remembered steps and changes of gradient. ``curvatures`` has each pair's 1 / (s y),
    which is 0 for a pair to be skipped, then scratch space, and last the scale of the first guess.
    """
    for i in range(len(gradient)):
        direction[i] = gradient[i]
    for back in range(1, MEMORY + 1):
        at = (done - back) % MEMORY
        curvatures[MEMORY + at] = along = curvatures[at] * np.dot(pairs[0, at], direction)
        for i in range(len(direction)):
            direction[i] -= F(along) * pairs[1, at, i]
    scale = F(curvatures[-1])
    for i in range(len(direction)):
        direction[i] *= scale
    for back in range(MEMORY, 0, -1):
        at = (done - back) % MEMORY
        along = curvatures[MEMORY + at] - curvatures[at] * np.dot(pairs[1, at], direction)
        for i in range(len(direction)):
            direction[i] += F(along) * pairs[0, at, i]


@kernel
def lbfgs(
    shape: tuple[Ints, int, bool],
    batches: Array,
    labels: Array,
    work: Array,
    state: Array,
    decays: Array,
    pairs: Array,
    curvatures: Floats,
    losses: Floats,
    done: int,
    stop: int,
    tolerance: float,
    floor: float,
) -> tuple[int, bool]:
    """Iterate from ``done`` to ``stop``, halving each step until the loss falls enough.

    Iteration 0 only measures the starting point. The result is the number of iterations in ``losses``, and
    whether the loss has stopped falling by ``tolerance`` of itself plus ``floor``.
    """
    point, gradient, trial, slope, direction, part = (
        state[0],
        state[1],
        state[2],
        state[3],
        state[4],
        state[5],
    )
    for iteration in range(done, stop):
        _direction(gradient, pairs, curvatures, iteration, direction)
        promise, length = np.dot(gradient, direction), 1.0
        for _ in range(30):
            for i in range(len(point)):
                moved = point[i] - F(length) * direction[i]
                trial[i] = ZERO if abs(moved) < TINY else moved
                slope[i] = TWO * decays[i] * trial[i]
            loss = 0.5 * np.dot(slope, trial)
            for b in range(len(batches)):
                loss += backpropagate(shape, trial, batches[b], labels[b, 0], labels[b, 1], work, part)
                for i in range(len(point)):
                    slope[i] += part[i]
            if iteration == 0 or loss < losses[iteration - 1] - 1e-4 * length * max(promise, 0):
                break
            length /= 3
        else:
            return iteration, True

        at = iteration % MEMORY
        step, change = pairs[0, at], pairs[1, at]
        for i in range(len(point)):
            step[i], change[i] = trial[i] - point[i], slope[i] - gradient[i]
            point[i], gradient[i] = trial[i], slope[i]
        bend, square = np.dot(step, change), np.dot(change, change)
        if iteration == 0:
            curvatures[-1] = 1 / max(math.sqrt(square), 1.0)
        elif bend > 1e-10 * square:
            curvatures[at], curvatures[-1] = 1 / bend, bend / square
        else:
            curvatures[at] = 0.0
        losses[iteration] = loss
        if iteration >= WINDOW and losses[iteration - WINDOW] - loss < tolerance * (loss + floor):
            return iteration + 1, True
    return stop, False
