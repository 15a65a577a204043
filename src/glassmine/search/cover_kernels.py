"""Kernels on bit strings. A string is a row of uint64 words, in whole vectors of ``LANES`` words."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import kernel

LANES = 8
ONE = np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _common(typing: Any, left: Any, i: Any, right: Any, j: Any, start: Any, stop: Any) -> Any:
    """The bits that ``left[i]`` and ``right[j]`` share between two words, both multiples of ``LANES``.

    The loop is written in vectors, which LLVM lowers for any processor. Its own vectoriser would leave
    up to 31 words to scalar code, and a class of a few thousand rows is no longer than that.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        vector = ir.VectorType(word, LANES)

        def row(position: int) -> Any:
            matrix = context.make_array(signature.args[position])(context, builder, arguments[position])
            width = builder.extract_value(matrix.shape, 1)
            return builder.gep(matrix.data, [builder.mul(arguments[position + 1], width)])

        def call(name: str, result: Any, value: Any) -> Any:
            shape = ir.FunctionType(result, [vector])
            function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}i64")
            return builder.call(function, [value])

        rows = row(0), row(2)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range_slice(builder, arguments[4], arguments[5], word(LANES)) as (w, _):
            places = (builder.bitcast(builder.gep(first, [w]), vector.as_pointer()) for first in rows)
            both = builder.and_(*(builder.load(place, align=8) for place in places))
            builder.store(builder.add(builder.load(total), call("ctpop", vector, both)), total)
        return call("vector.reduce.add", word, builder.load(total))

    return types.int64(left, types.int64, right, types.int64, types.int64, types.int64), emit


@kernel
def set_bits(codes: Codes, places: Ints, strings: Array) -> None:
    """Set bit ``places[i]`` of ``strings[codes[i]]``. Code -1 is the last string."""
    for i in range(len(codes)):
        place = np.uint64(places[i])
        strings[codes[i], place >> np.uint64(6)] |= ONE << (place & np.uint64(63))


@kernel
def unite(categories: Array, members: Array, strings: Array, targets: Ints) -> None:
    """``strings[targets[i]]`` gains the categories that ``members[i]`` marks."""
    for i in range(len(targets)):
        string = strings[targets[i]]
        for k in range(members.shape[1]):
            if members[i, k]:
                category = categories[k]
                for w in range(len(string)):
                    string[w] |= category[w]


@kernel
def _add_literal(
    strings: Array, clause: Codes, cedents: Codes, i: int, depth: int, stack: Array, start: int, stop: int
) -> None:
    """``stack[depth + 1]`` becomes the cover of the first ``depth + 1`` literals of cedent ``i``."""
    literal = cedents[i, depth] if cedents[i, depth] >= 0 else len(strings) - 1
    opened = depth
    while opened > 0 and clause[cedents[i, opened - 1]] == clause[literal]:
        opened -= 1
    new, old, before, string = stack[depth + 1], stack[depth], stack[opened], strings[literal]
    if opened == depth:
        for w in range(np.uint64(start), np.uint64(stop)):
            new[w] = old[w] & string[w]
    else:
        for w in range(np.uint64(start), np.uint64(stop)):
            new[w] = old[w] | (before[w] & string[w])


@kernel
def count(
    strings: Array,
    clause: Codes,
    cedents: Codes,
    segments: Ints,
    blocks: Ints,
    weights: Floats,
    stack: Array,
    out: Floats,
) -> None:
    """Add to ``out[i, s]`` the rows of stratum ``s`` that cedent ``i`` covers, or their ``weights``, if any.

    A segment is (first word, end, stratum). A block of segments is short enough that its part of every
    string stays in the cache. Consecutive cedents share the work on their common beginning.
    """
    last = cedents.shape[1] - 1
    for block in range(len(blocks) - 1):
        first, end = blocks[block], blocks[block + 1]
        start, stop = segments[first, 0], segments[end - 1, 1]
        for i in range(len(cedents)):
            shared = 0
            while i > 0 and shared < last and cedents[i, shared] == cedents[i - 1, shared]:
                shared += 1
            literal, top = np.int64(cedents[i, last]), last
            if last > 0 and clause[literal] == clause[cedents[i, last - 1]]:
                literal, top = -1, last + 1
            for depth in range(shared, top):
                _add_literal(strings, clause, cedents, i, depth, stack, start, stop)
            if literal < 0:
                literal = len(strings) - 1
            for s in range(first, end):
                if len(weights) == 0:
                    total = float(_common(stack, top, strings, literal, segments[s, 0], segments[s, 1]))
                else:
                    total = 0.0
                    for w in range(segments[s, 0], segments[s, 1]):
                        word = stack[top, w] & strings[literal, w]
                        while word:
                            total += weights[w * 64 + np.int64(trailing_zeros(word))]
                            word &= word - ONE
                out[i, segments[s, 2]] += total


@kernel
def join_itemsets(
    strings: Array,
    itemsets: Codes,
    start: int,
    stop: int,
    least: int,
    stack: Array,
    places: Ints,
    out: Codes,
) -> int:
    """Eclat's step: join each of ``itemsets[start:stop]`` with the later ones that differ in the last item.

    A row of ``out`` is (the one itemset, the other, their common count); only counts from ``least`` are
    written, and their number is returned. ``places[d]`` lists the words of ``stack[d]`` that hold a bit,
    after their number, once they are few; a number of -1 says that they are not.
    """
    size, width, found = itemsets.shape[1], strings.shape[1], 0
    ready = 0  # how many levels of the stack belong to the current itemset
    for i in range(start, stop):
        same = 0
        while i > start and same < ready and itemsets[i, same] == itemsets[i - 1, same]:
            same += 1
        ready = same
        for j in range(i + 1, len(itemsets)):
            same = 0
            while same < size - 1 and itemsets[j, same] == itemsets[i, same]:
                same += 1
            if same < size - 1:
                break
            while ready < size:
                _narrow(strings, np.int64(itemsets[i, ready]), ready, stack, places)
                ready += 1
            item = np.int64(itemsets[j, size - 1])
            if places[size, 0] < 0:
                both = _common(stack, size, strings, item, 0, width)
            else:
                both = 0
                for k in range(1, places[size, 0] + 1):
                    w = np.uint64(places[size, k])
                    both += _popcount(stack[size, w] & strings[item, w])
            out[found, 0], out[found, 1], out[found, 2] = i, j, both
            found += both >= least
    return found


@kernel
def _narrow(strings: Array, item: int, depth: int, stack: Array, places: Ints) -> None:
    width, filled = strings.shape[1], 0
    if places[depth, 0] < 0:
        for w in range(width):
            word = stack[depth, w] & strings[item, w]
            stack[depth + 1, w] = word
            filled += word != 0
        if filled * LANES > width:
            places[depth + 1, 0] = -1
            return
    filled = 0
    for k in range(width if places[depth, 0] < 0 else places[depth, 0]):
        w = k if places[depth, 0] < 0 else places[depth, k + 1]
        word = stack[depth, w] & strings[item, w]
        stack[depth + 1, w] = word
        places[depth + 1, filled + 1] = w
        filled += word != 0
    places[depth + 1, 0] = filled
