"""Kernels that turn lines of delimited text straight into numbers and codes.

A block's cell boundaries are found 64 bytes at a time. Each column is then read in a loop of its own, eight
bytes at a time, so that no cell waits for the one before. ``data`` must go on for 64 bytes past ``stop``.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.kernels import kernel

TEXT, WHOLE, FRACTION = 0, 1, 2  # what a column holds
SLOT_BITS = 13
MOST_TEXTS = 1 << (SLOT_BITS - 1)

U = np.uint64
_ZERO, _ONE, _EIGHT = U(0), U(1), U(8)
_NEWLINE, _RETURN, _MINUS, _POINT, _DIGIT_0 = (U(ord(sign)) for sign in "\n\r-.0")
_MIXER = U(0x9E3779B97F4A7C15)
_POWERS = np.array([10**k for k in range(20)], dtype=np.uint64)
_SCALES = np.array([float(10**k) for k in range(23)])
_FIRST_BYTES = np.array([256**k - 1 for k in range(9)], dtype=np.uint64)


def _load(context: Any, builder: Any, signature: Any, arguments: Any, shape: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.load(builder.bitcast(builder.gep(start, [arguments[1]]), shape.as_pointer()), align=1)


@intrinsic  # type: ignore[untyped-decorator]
def _word(typing: Any, data: Any, at: Any) -> Any:
    """The eight bytes from ``at``, the first of them lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, signature, arguments, ir.IntType(64))

    return types.uint64(data, types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _where(typing: Any, data: Any, at: Any, byte: Any) -> Any:
    """A bit for each of the 64 bytes from ``at`` that equals ``byte``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(8), 64)
        one = builder.insert_element(lanes(ir.Undefined), arguments[2], ir.IntType(32)(0))
        every = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), 64)(None))
        equal = builder.icmp_unsigned("==", _load(context, builder, signature, arguments, lanes), every)
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(data, types.uint64, types.uint8), emit


@kernel
def count_lines(data: Array, start: int, stop: int) -> int:
    count = 0
    for at in range(start, stop, 64):
        found = _where(data, U(at), _NEWLINE) & (~_ZERO >> U(max(0, at + 64 - stop)))
        while found:
            found &= found - _ONE
            count += 1
    return count


@kernel
def _boundaries(data: Array, start: int, stop: int, separator: int, quote: int, ends: Array) -> int:
    """Put the position of every line end, and of every separator outside quotes, in ``ends[1:]``."""
    count, inside = _ONE, _ZERO
    for at in range(start, stop, 64):
        quoted = _where(data, U(at), quote)
        if quoted | inside:
            for shift in (1, 2, 4, 8, 16, 32):
                quoted ^= quoted << U(shift)
            quoted ^= inside
            inside = _ZERO - (quoted >> U(63))
        found = (_where(data, U(at), separator) & ~quoted) | _where(data, U(at), _NEWLINE)
        found &= ~_ZERO >> U(max(0, at + 64 - stop))
        while found:
            ends[count] = U(at) + U(trailing_zeros(found))
            found &= found - _ONE
            count += _ONE
    return int(count - _ONE)


@kernel
def _digits(word: Any, count: Any) -> tuple[Any, Any]:
    """The value of a word's first 1 to 8 bytes, and a flag that is not zero if one of them is no digit."""
    word = (word ^ U(0x3030303030303030)) << ((U(64) - _EIGHT * count) & U(63))
    wrong = (word | (word + U(0x7676767676767676))) & U(0x8080808080808080)
    word = (word * U(2561) >> _EIGHT) & U(0x00FF00FF00FF00FF)
    word = (word * U(6553601) >> U(16)) & U(0x0000FFFF0000FFFF)
    return word * U(42949672960001) >> U(32), wrong


@kernel
def _halves(value: float) -> tuple[float, float]:
    spread = value * 134217729.0
    high = spread - (spread - value)
    return high, value - high


@kernel
def _long_number(data: Array, at: Any, end: Any, whole: bool) -> float:
    """Digits with at most one point, rounded correctly; NaN for anything else, or too close to call."""
    value, decimals, pointed = _ZERO, 0, False
    for i in range(at, end):
        digit = U(data[i]) - _DIGIT_0
        if digit < U(10) and value < _POWERS[17]:
            value = value * U(10) + digit
            decimals += pointed
        elif data[i] == _POINT and not (pointed or whole) and end - at > _ONE:
            pointed = True
        else:
            return np.nan
    padded = data[at] == _DIGIT_0 and end - at > _ONE and data[at + _ONE] != _POINT
    if padded or decimals > 22 or at == end or (whole and value >= _POWERS[15]):
        return np.nan
    rounded, scale = float(value), _SCALES[decimals]
    quotient = rounded / scale
    if value <= U(2**53):
        return quotient
    # Dekker's exact product gives what the two roundings above left out.
    (a, b), (c, d) = _halves(quotient), _halves(scale)
    product = quotient * scale
    error = ((a * c - product) + a * d + b * c) + b * d
    rest = ((rounded - product) - error + (np.int64(value) - np.int64(rounded))) / scale
    low, high = quotient + rest * (1 - 1e-9), quotient + rest * (1 + 1e-9)
    return low if low == high else np.nan


@kernel
def _short_numbers(words: Array, sizes: Array, whole: bool, out: Floats) -> int:
    """Read cells of up to eight digits from their first bytes, with no branch. Others are NaN, and counted."""
    left = 0
    for row in range(len(out)):
        word, next_word, count = words[0, row], words[1, row], sizes[row]
        negative = (word & U(0xFF)) == _MINUS
        sign = U(negative) << U(3)
        word, next_word = (word >> sign) | (next_word << U(56) if negative else _ZERO), next_word >> sign
        count -= U(negative)
        wrong = U((word & U(0xF0FF)) == U(0x3030))  # padded with a zero
        scale = 1.0
        if not whole:  # close the gap that the point leaves
            marks = word ^ U(0x2E2E2E2E2E2E2E2E)
            marks = (marks - U(0x0101010101010101)) & ~marks & U(0x8080808080808080)
            before = ((marks & (_ZERO - marks)) >> U(7)) - _ONE
            word = (word & before) | (((word >> _EIGHT) | (next_word << U(56))) & ~before)
            count -= _ONE
            decimals = count - ((before & U(0x0101010101010101)) * U(0x0101010101010101) >> U(56))
            wrong |= U(marks == _ZERO) | (decimals >> U(4))
            scale = (10.0 if decimals & _ONE else 1.0) * (100.0 if decimals & U(2) else 1.0)
            scale *= (1e4 if decimals & U(4) else 1.0) * (1e8 if decimals & _EIGHT else 1.0)
        value, stray = _digits(word, count)
        number = float(np.int32(value)) / (-scale if negative else scale)
        unread = (wrong | stray | ((count - _ONE) >> U(3))) != _ZERO
        out[row] = np.nan if unread else number
        left += unread
    return left


@kernel
def _numbers(
    data: Array, ends: Array, column: Any, width: Any, whole: bool, scratch: Array, out: Floats
) -> int:
    """Read a column's plain numbers. Other cells are left NaN, and counted."""
    for row in range(len(out)):
        cell = U(row) * width + column
        at = ends[cell] + _ONE
        scratch[0, row], scratch[1, row] = _word(data, at), _word(data, at + _EIGHT)
        scratch[2, row] = ends[cell + _ONE] - at
    left = _short_numbers(scratch, scratch[2], whole, out)
    if left:
        for row in range(len(out)):
            if out[row] != out[row] and scratch[2, row]:
                at = ends[U(row) * width + column] + _ONE
                end, negative = at + scratch[2, row], data[at] == _MINUS
                number = _long_number(data, at + U(negative), end - U(data[end - _ONE] == _RETURN), whole)
                out[row] = -number if negative else number
                left -= number == number
    return left


@kernel
def _texts(
    data: Array, ends: Array, column: Any, width: Any, keys: Array, codes: Array, spans: Array, out: Array
) -> bool:
    """Number a column's texts from 1 as they appear; ``spans[0, 0]`` counts them. False if too many."""
    for row in range(len(out)):
        cell = U(row) * width + column
        at, end = ends[cell] + _ONE, ends[cell + _ONE]
        # The key of up to seven bytes is those bytes and their count; that of more is a 64-bit hash.
        key, i = _ZERO, at
        while end - i >= _EIGHT:
            key = (key ^ _word(data, i)) * _MIXER
            key = (key ^ (key >> U(32))) * _MIXER + _ONE
            key ^= key >> U(29)
            i += _EIGHT
        key ^= (_word(data, i) & _FIRST_BYTES[end - i]) | ((end - i + _ONE) << U(56))
        slot = key * _MIXER >> U(64 - SLOT_BITS)
        while keys[slot] != key or not codes[slot]:
            if codes[slot]:
                slot = (slot + _ONE) & U(2 * MOST_TEXTS - 1)
                continue
            spans[0, 0] += 1
            code = spans[0, 0]
            if code >= MOST_TEXTS:
                return False
            keys[slot], codes[slot], spans[code, 0], spans[code, 1] = key, code, at, end
        out[U(row)] = codes[slot]
    return True


@kernel
def scan(
    data: Array,
    start: int,
    stop: int,
    separator: int,
    quote: int,
    holds: Ints,
    places: Ints,
    ends: Array,
    scratch: Array,
    numbers: Floats,
    first: int,
    keys: Array,
    codes: Array,
    spans: Array,
    texts: Array,
    blanks: Ints,
    odd: Ints,
) -> int:
    """Read the lines of ``data[start:stop]``. Column j goes to row ``places[j]`` of ``numbers`` (from
    position ``first``) or of ``texts``.

    ``odd`` gets the column, row, start and end of each cell among numbers that is filled but not read. Their
    count is returned, or -1 if a line has another width or a table overflows.
    """
    width, done, count = len(holds), 0, 0
    while start < stop:
        ends[0] = start - 1
        rows = _boundaries(data, start, min(stop, start + len(ends) - 1), separator, quote, ends) // width
        if rows == 0 or done + rows > texts.shape[1]:
            return -1
        for row in range(1, rows + 1):
            if data[ends[row * width]] != _NEWLINE:
                return -1
        for column in range(width):
            place = places[column]
            if holds[column] == TEXT:
                found = texts[place, done : done + rows]
                if not _texts(
                    data, ends, U(column), U(width), keys[place], codes[place], spans[place], found
                ):
                    return -1
                continue
            out = numbers[place, first + done : first + done + rows]
            if _numbers(data, ends, U(column), U(width), holds[column] == WHOLE, scratch, out):
                blanks[column] = 1
                for row in range(rows):
                    at, end = (
                        np.int64(ends[row * width + column]) + 1,
                        np.int64(ends[row * width + column + 1]),
                    )
                    if out[row] != out[row] and end - at > (data[at] == _RETURN):
                        if count == len(odd):
                            return -1
                        odd[count, 0], odd[count, 1], odd[count, 2], odd[count, 3] = (
                            column,
                            done + row,
                            at,
                            end,
                        )
                        count += 1
        done += rows
        start = int(np.int64(ends[rows * width])) + 1
    return count if done == texts.shape[1] else -1
