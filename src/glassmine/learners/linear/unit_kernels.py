"""One pass of a classical unit over some coded rows, which come as a ``Block``'s numbers and slots.

``signs`` are the outputs wanted, +1 or -1, and ``rates`` the learning rate of each row.
"""

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.base.kernels import inlined, kernel, prefetch, uint64

FAR = 5_000  # rows that no longer stay in the cache
AHEAD = 8  # they come in random order, so each is fetched this many before its turn


@inlined
def _row(order: Ints, turn: int, numbers: Floats, slots: Codes, signs: Floats, rates: Floats) -> int:
    if len(order) > FAR:
        ahead = order[min(turn + AHEAD, len(order) - 1)]
        for at in range(0, numbers.shape[1], 8):
            prefetch(numbers[ahead], at)
        prefetch(numbers, ahead)
        prefetch(slots, ahead)
        prefetch(signs, ahead)
        prefetch(rates, ahead)
    return uint64(order[turn])


@inlined
def _potential(weights: Floats, numbers: Floats, slots: Codes, row: int) -> float:
    one = two = three = four = 0.0  # sums that do not wait for one another
    whole = numbers.shape[1] & ~3
    for at in range(0, whole, 4):
        one += weights[uint64(at)] * numbers[row, uint64(at)]
        two += weights[uint64(at + 1)] * numbers[row, uint64(at + 1)]
        three += weights[uint64(at + 2)] * numbers[row, uint64(at + 2)]
        four += weights[uint64(at + 3)] * numbers[row, uint64(at + 3)]
    for at in range(uint64(whole), uint64(numbers.shape[1])):
        one += weights[at] * numbers[row, at]
    total = 0.0
    for at in range(slots.shape[1]):
        total += weights[uint64(max(slots[row, at], 0))] * (slots[row, at] >= 0)
    return (one + two) + (three + four) + total


@inlined
def _add(weights: Floats, numbers: Floats, slots: Codes, row: int, step: float) -> None:
    for at in range(numbers.shape[1]):
        weights[at] += step * numbers[row, at]
    for at in range(slots.shape[1]):
        weights[uint64(max(slots[row, at], 0))] += step * (slots[row, at] >= 0)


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
        for turn in range(orders.shape[1]):
            row = _row(orders[epoch], turn, numbers, slots, signs, rates)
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
    for turn in range(len(order)):
        row = _row(order, turn, numbers, slots, signs, rates)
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
