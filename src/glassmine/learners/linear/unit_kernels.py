"""One pass of a classical unit over some coded rows, which come as a ``Block``'s numbers and slots.

``signs`` are the outputs wanted, +1 or -1, and ``rates`` the learning rate of each row.
"""

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.base.kernels import inlined, kernel, uint64


@inlined
def _potential(weights: Floats, numbers: Floats, slots: Codes, row: int) -> float:
    total = 0.0
    for at in range(numbers.shape[1]):
        total += weights[at] * numbers[row, at]
    for at in range(slots.shape[1]):
        if slots[row, at] >= 0:
            total += weights[uint64(slots[row, at])]
    return total


@inlined
def _add(weights: Floats, numbers: Floats, slots: Codes, row: int, step: float) -> None:
    for at in range(numbers.shape[1]):
        weights[at] += step * numbers[row, at]
    for at in range(slots.shape[1]):
        if slots[row, at] >= 0:
            weights[uint64(slots[row, at])] += step


@kernel
def perceptron(
    numbers: Floats,
    slots: Codes,
    signs: Floats,
    rates: Floats,
    orders: Ints,
    weights: Floats,
    lag: Floats,
    seen: int,
) -> int:
    """An epoch for each of ``orders``, until one has no mistake. Returns its number from 1, or else 0.

    After ``seen`` rows in all, the mean of the weights is ``weights - lag / seen``.
    """
    for epoch in range(len(orders)):
        mistaken = False
        for row in orders[epoch]:
            if signs[row] * _potential(weights, numbers, slots, row) <= 0:
                _add(weights, numbers, slots, row, rates[row] * signs[row])
                _add(lag, numbers, slots, row, rates[row] * signs[row] * seen)
                mistaken = True
            seen += 1
        if not mistaken:
            return epoch + 1
    return 0


@kernel
def adaline(
    numbers: Floats, slots: Codes, signs: Floats, rates: Floats, order: Ints, weights: Floats
) -> None:
    for row in order:
        error = signs[row] - _potential(weights, numbers, slots, row)
        _add(weights, numbers, slots, row, rates[row] * error)


@kernel
def oja(numbers: Floats, slots: Codes, means: Floats, rates: Floats, order: Ints, weights: Floats) -> None:
    """``means`` are those of the coded columns; the unit sees each row less them."""
    for row in order:
        output = _potential(weights, numbers, slots, row)
        for at in range(len(weights)):
            output -= weights[at] * means[at]
        step = rates[row] * output
        for at in range(len(weights)):
            weights[at] -= step * (means[at] + output * weights[at])
        _add(weights, numbers, slots, row, step)
