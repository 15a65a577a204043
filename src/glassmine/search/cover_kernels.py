"""Kernels on bit strings. A string is a row of uint64 words, in whole vectors of ``LANES`` words."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from glassmine.base.arrays import Array, Codes, Floats, Ints
from glassmine.base.kernels import kernel, ones

LANES = 8
_FIELD = 16
LONGEST_SEGMENT = (1 << _FIELD) // 64 - LANES  # words whose count fits a field
ONE = np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def _common(typing: Any, left: Any, i: Any, right: Any, rows: Any, start: Any, stop: Any) -> Any:
    """The bits that ``left[i]`` shares with each of ``right[rows]`` between two multiples of ``LANES`` words.

    The counts come in one number, ``_FIELD`` bits apart. The loop is written in vectors, which LLVM lowers
    for any processor; its own vectoriser would leave up to 31 words to scalar code.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        vector = ir.VectorType(word, LANES)

        def string(position: int, row: Any) -> Any:
            matrix = context.make_array(signature.args[position])(context, builder, arguments[position])
            return builder.gep(matrix.data, [builder.mul(row, builder.extract_value(matrix.shape, 1))])

        def load(first: Any, w: Any) -> Any:
            return builder.load(builder.bitcast(builder.gep(first, [w]), vector.as_pointer()), align=8)

        def call(name: str, result: Any, value: Any) -> Any:
            shape = ir.FunctionType(result, [vector])
            function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}i64")
            return builder.call(function, [value])

        own, others = (
            string(0, arguments[1]),
            [string(2, row) for row in cgutils.unpack_tuple(builder, arguments[3])],
        )
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in others]
        with cgutils.for_range_slice(builder, arguments[4], arguments[5], word(LANES)) as (w, _):
            cover = load(own, w)
            for other, total in zip(others, totals, strict=True):
                shared = call("ctpop", vector, builder.and_(cover, load(other, w)))
                builder.store(builder.add(builder.load(total), shared), total)
        packed = vector(None)
        for place, total in enumerate(totals):
            packed = builder.add(packed, builder.shl(builder.load(total), vector([place * _FIELD] * LANES)))
        return call("vector.reduce.add", word, packed)

    numbers = types.UniTuple(types.int64, len(rows))
    return types.int64(left, types.int64, right, numbers, types.int64, types.int64), emit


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
def unite_runs(categories: Array, members: Array, strings: Array, targets: Ints) -> None:
    """``unite`` for categories that share no row and for empty targets, at a cost per run of members.

    Each category is left holding itself and those before it.
    """
    for k in range(1, len(categories)):
        before, category = categories[k - 1], categories[k]
        for w in range(len(category)):
            category[w] |= before[w]
    for i in range(len(targets)):
        string = strings[targets[i]]
        for k in range(len(categories)):
            if members[i, k] != (k + 1 < len(categories) and members[i, k + 1]):
                category = categories[k]
                for w in range(len(string)):
                    string[w] ^= category[w]


@kernel
def _add_literal(
    strings: Array, clause: Codes, cedents: Codes, i: int, depth: int, stack: Array, start: int, stop: int
) -> None:
    """``stack[depth + 1]`` becomes the cover of the first ``depth + 1`` literals of cedent ``i``."""
    literal = cedents[i, depth] if cedents[i, depth] >= 0 else len(strings) - 1
    opened = depth
    while opened > 0 and clause[cedents[i, opened - 1]] == clause[cedents[i, depth]]:
        opened -= 1
    new, old, before, string = stack[depth + 1], stack[depth], stack[opened], strings[literal]
    if opened == depth:
        for w in range(np.uint64(start), np.uint64(stop)):
            new[w] = old[w] & string[w]
    else:
        for w in range(np.uint64(start), np.uint64(stop)):
            new[w] = old[w] | (before[w] & string[w])


@kernel
def plan(
    clause: Codes, terms: Codes, cedents: Codes, families: Ints, probes: Ints, uses: Codes, slots: Ints
) -> int:
    """Group consecutive cedents into families with one beginning, and list the strings to count for each.

    Literal ``k`` covers string ``terms[k, 0]`` less string ``terms[k, 1]``, if that is not -1, so a few
    strings serve all the intervals of a column. Cedent ``i`` is then probe ``uses[i, 0]`` less probe
    ``uses[i, 1]``, where probe 0 is nothing. A family is (first cedent, first probe, literals that it shares
    with the one before, literals of its beginning). ``slots`` is zeroed scratch space, a number a string.
    """
    last, count, filled = cedents.shape[1] - 1, 0, 1
    for i in range(len(cedents)):
        shared = 0
        while i > 0 and shared < last and cedents[i, shared] == cedents[i - 1, shared]:
            shared += 1
        literal, top = np.int64(cedents[i, last]), last
        if last > 0 and clause[literal] == clause[cedents[i, last - 1]]:
            literal, top = (
                np.int64(-1),
                last + 1,
            )  # a disjunct does not narrow, so the whole cedent is its beginning
        if i == 0 or shared < top or families[count - 1, 3] != top:
            families[count, 0], families[count, 1], families[count, 2], families[count, 3] = (
                i,
                filled,
                shared,
                top,
            )
            count += 1
        for side in range(2):
            string = terms[literal, side]
            if string >= 0 and slots[string] < families[count - 1, 1]:
                slots[string], probes[filled] = filled, string
                filled += 1
            uses[i, side] = slots[string] if string >= 0 else 0
    families[count, 1] = filled
    return count


@kernel
def count(
    strings: Array,
    clause: Codes,
    cedents: Codes,
    families: Ints,
    probes: Ints,
    segments: Ints,
    blocks: Ints,
    weights: Floats,
    stack: Array,
    out: Floats,
) -> None:
    """Add to ``out[p, s]`` the rows of stratum ``s``, or their ``weights``, in probe ``p`` and its family's cover.

    A segment is (first word, end, stratum). A block of segments is short enough that its part of every
    string stays in the cache.
    """
    mask = (1 << _FIELD) - 1
    for block in range(len(blocks) - 1):
        first, end = blocks[block], blocks[block + 1]
        for family in range(len(families) - 1):
            begin, stop, top = families[family, 1], families[family + 1, 1], families[family, 3]
            for depth in range(families[family, 2], top):
                words = segments[first, 0], segments[end - 1, 1]
                _add_literal(strings, clause, cedents, families[family, 0], depth, stack, *words)
            for s in range(first, end):
                low, high, stratum = segments[s, 0], segments[s, 1], np.uint64(segments[s, 2])
                p = begin
                while p + 4 <= stop and len(weights) == 0:
                    four = probes[p], probes[p + 1], probes[p + 2], probes[p + 3]
                    packed = _common(stack, top, strings, four, low, high)
                    for place in range(4):
                        out[np.uint64(p + place), stratum] += packed >> (place * _FIELD) & mask
                    p += 4
                for k in range(p, stop):
                    if len(weights) == 0:
                        out[k, stratum] += _common(stack, top, strings, (probes[k],), low, high)
                        continue
                    total = 0.0
                    for w in range(low, high):
                        word = stack[top, w] & strings[probes[k], w]
                        while word:
                            total += weights[w * 64 + np.int64(trailing_zeros(word))]
                            word &= word - ONE
                    out[k, stratum] += total


@kernel
def subtract(counts: Floats, uses: Codes, out: Floats) -> None:
    for i in range(len(out)):
        plus, minus = np.uint64(uses[i, 0]), np.uint64(uses[i, 1])
        for s in range(out.shape[1]):
            out[i, s] = counts[plus, s] - counts[minus, s]


@kernel
def join_itemsets(
    strings: Array,
    itemsets: Codes,
    stop: int,
    least: int,
    stack: Array,
    places: Ints,
    out: Codes,
) -> int:
    """Eclat's step: join each of ``itemsets[:stop]`` with the later ones that differ in the last item.

    A row of ``out`` is (the one itemset, the other, their common count); only counts from ``least`` are
    written, and their number is returned. ``places[d]`` lists the words of ``stack[d]`` that hold a bit,
    after their number, once they are few; a number of -1 says that they are not.
    """
    size, width, found = itemsets.shape[1], strings.shape[1], 0
    ready = 0  # how many levels of the stack belong to the current itemset
    for i in range(stop):
        same = 0
        while same < ready and itemsets[i, same] == itemsets[i - 1, same]:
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
                both = _common(stack, size, strings, (item,), 0, width)
            else:
                both = 0
                for k in range(1, places[size, 0] + 1):
                    w = np.uint64(places[size, k])
                    both += ones(stack[size, w] & strings[item, w])
            out[found, 0], out[found, 1], out[found, 2] = i, j, both
            found += both >= least
    return found


@kernel
def _narrow(strings: Array, item: np.int64, depth: int, stack: Array, places: Ints) -> None:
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
