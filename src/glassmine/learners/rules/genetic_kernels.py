"""Breeding rules. A rule is a class and a *gene* per column: a word with a bit for each category that passes.

A column's last category is "missing", and a gene with every bit set is no test. Each entry point seeds the
thread's own generator, so a result depends on nothing that ran before.

Both learners are in this file because they share the steps on genes, and a kernel calls only its own file.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.kernels import kernel

type Whole = int | np.int64  # one type to Numba, where int() would leave a word unsigned

ONE = np.uint64(1)
TESTS = 3.0  # in a new rule, on average

# UCS, as in KEEL: time between matings in a niche, chance of crossing, and when a rule counts as proven.
NICHE_TIME, CROSSING, EXPERIENCED, PROVEN, PRECISE = 50, 0.8, 50, 500, 0.99
# The columns of `Population.record`, and the entries of `Population.state`.
COPIES, MATCHED, RIGHT, BORN, MATED, NICHE, FITNESS, RECORD = range(8)
TIME, SIZE, FREE, FITNESS_SUM, MATINGS, HITS, STATE = range(7)


class Table(NamedTuple):
    """``codes`` are by [place, column] and ``labels`` by place. A column has ``sizes`` known categories."""

    codes: Codes
    labels: Codes
    offsets: Ints
    sizes: Ints
    ordered: Flags
    whole: Array  # each column's gene for no test


class Pool(NamedTuple):
    """The rules that decision lists share, by number, and the strings from which their covers are made."""

    genes: Array
    heads: Ints
    covers: Array
    categories: Array
    classes: Array
    everything: Array
    default: int


class Lists(NamedTuple):
    """Rule numbers by [list, position], with each list's conditions and the rows that it gets ``wrong``.

    ``fired`` are the rows to which it gives another class than the default.
    """

    rules: Ints
    lengths: Ints
    conditions: Ints
    wrong: Array
    fired: Array


class Population(NamedTuple):
    """UCS's rules. ``owners`` has a rule's number once for each copy, and ``free`` is a stack of numbers.

    ``passing[category]`` is a string with a bit for each rule that lets the category pass.
    """

    genes: Array
    heads: Ints
    record: Floats
    owners: Ints
    free: Ints
    passing: Array
    state: Floats


@kernel
def _below(count: int) -> int:
    return int(np.random.random() * count)


@kernel
def _run(low: int, high: int) -> np.uint64:
    """The bits from ``low`` up to ``high``."""
    return (ONE << np.uint64(high)) - (ONE << np.uint64(low))


@kernel
def _passes(gene: np.uint64, code: Whole) -> bool:
    return bool(gene >> np.uint64(code) & ONE)


@kernel
def _test_around(table: Table, column: int, code: Whole) -> np.uint64:
    """A random test that a category passes."""
    size, code = table.sizes[column], int(code)
    if code == size or size == 1:
        return table.whole[column]
    if table.ordered[column]:
        if code == 0 or (code < size - 1 and _below(2)):
            return _run(0, code + 1 + _below(size - 1 - code))
        return _run(1 + _below(code), size)
    if _below(3):
        return ONE << np.uint64(code)
    return _run(0, size) ^ ONE << np.uint64((code + 1 + _below(size - 1)) % size)


@kernel
def _varied(table: Table, column: int, gene: np.uint64) -> np.uint64:
    """A test with one bound moved or one level toggled."""
    size = table.sizes[column]
    gene &= _run(0, size)
    if table.ordered[column] and gene:
        low, high = int(np.int64(trailing_zeros(gene))), int(64 - np.int64(leading_zeros(gene)))
        step = (1 + _below(1 + _below(4))) * (2 * _below(2) - 1)
        if low > 0 and (high == size or _below(2)):
            low = min(max(low + step, 0), high - 1)
        else:
            high = min(max(high + step, low + 1), size)
        gene = _run(low, high)
    else:
        gene ^= ONE << np.uint64(_below(size))
    return table.whole[column] if gene == 0 or gene == _run(0, size) else gene


@kernel
def _copy(source: Array, genes: Array) -> None:
    for column in range(len(genes)):
        genes[column] = source[column]


@kernel
def _rule_around(table: Table, place: Whole, genes: Array) -> None:
    """A random rule that covers a row; for place -1, one that covers no row in particular."""
    _copy(table.whole, genes)
    for _ in range(1 + _below(int(2 * TESTS) - 1)):
        column = _below(len(genes))
        code = np.int64(table.codes[place, column]) if place >= 0 else _below(table.sizes[column])
        genes[column] = _test_around(table, column, code)


@kernel
def draw_rules(table: Table, places: Ints, genes: Array, seed: int) -> None:
    np.random.seed(seed)
    for i in range(len(places)):
        _rule_around(table, places[i], genes[i])


# Pittsburgh: an individual is a whole decision list.


@kernel
def _some_place(string: Array) -> Whole:
    """A random set bit, or -1."""
    start = _below(len(string))
    for i in range(len(string)):
        w = (start + i) % len(string)
        if string[w]:
            bit = _below(64)
            if string[w] >> np.uint64(bit):
                return w * 64 + bit + np.int64(trailing_zeros(string[w] >> np.uint64(bit)))
            return w * 64 + np.int64(trailing_zeros(string[w]))
    return -1


@kernel
def _narrowed(table: Table, genes: Array, column: int, code: Whole) -> None:
    """Add a random test that a category passes, unless that would leave nothing."""
    gene = genes[column] & _test_around(table, column, code)
    genes[column] = gene if gene else genes[column]


@kernel
def _mutate(table: Table, pool: Pool, rules: Ints, length: int, place: Whole, new: int) -> int:
    """Change a list in one way, which may make rule ``new``; return its length. It misjudges row ``place``."""
    genes, columns, way = pool.genes[new], len(table.sizes), np.random.random()
    culprit = 0  # the position of the rule that decides the row
    while (
        place >= 0 and culprit < length and not _passes(pool.covers[rules[culprit], place // 64], place % 64)
    ):
        culprit += 1
    if place >= 0 and (way < 0.3 or length == 0) and length < len(rules):  # a rule for the row
        if culprit < length and way < 0.12:  # as an exception to the culprit
            _copy(pool.genes[rules[culprit]], genes)
            column = _below(columns)
            _narrowed(table, genes, column, np.int64(table.codes[place, column]))
        else:
            _rule_around(table, place, genes)
        pool.heads[new], position = table.labels[place], culprit if _below(3) else _below(culprit + 1)
        for i in range(length, position, -1):
            rules[i] = rules[i - 1]
        rules[position] = new
        return length + 1
    if length == 0:
        return 0
    position = _below(length)
    if way > 0.9:  # move a rule, or delete it
        moved, goal = rules[position], _below(length) if way < 0.96 else length - 1
        step = 1 if goal > position else -1
        for i in range(position, goal, step):
            rules[i] = rules[i + step]
        rules[goal] = moved
        return length if way < 0.96 else length - 1
    if way < 0.5 and place >= 0 and culprit < length:
        position = culprit
    _copy(pool.genes[rules[position]], genes)
    pool.heads[new], rules[position], column = pool.heads[rules[position]], new, _below(columns)
    if way < 0.55:  # add a test
        _narrowed(table, genes, column, _below(table.sizes[column]))
    elif way < 0.57:
        pool.heads[new] = _below(len(pool.classes))
    else:  # vary, drop or exchange a test
        for _ in range(4 * columns):
            if genes[column] == table.whole[column]:
                column = _below(columns)
        genes[column] = _varied(table, column, genes[column]) if way < 0.76 else table.whole[column]
        if way > 0.83:
            column = _below(columns)
            _narrowed(table, genes, column, _below(table.sizes[column]))
    return length


@kernel
def _find_cover(table: Table, pool: Pool, rule: int) -> None:
    cover = pool.covers[rule]
    _copy(pool.everything, cover)
    for column in range(len(table.sizes)):
        barred = table.whole[column] ^ pool.genes[rule, column]
        while barred:
            category = pool.categories[table.offsets[column] + np.int64(trailing_zeros(barred))]
            for w in range(len(cover)):
                cover[w] &= ~category[w]
            barred &= barred - ONE


@kernel
def _apply(table: Table, pool: Pool, lists: Lists, i: int, left: Array) -> None:
    """Run list ``i`` over the rows, and strike out the rules that no row reaches."""
    wrong, fired, kept, conditions = lists.wrong[i], lists.fired[i], 0, 0
    for w in range(len(left)):
        left[w], wrong[w], fired[w] = pool.everything[w], 0, 0
    for position in range(lists.lengths[i]):
        rule = lists.rules[i, position]
        cover, own, reached = pool.covers[rule], pool.classes[pool.heads[rule]], np.uint64(0)
        away = np.uint64(0) if pool.heads[rule] == pool.default else ~np.uint64(0)
        for w in range(len(left)):
            taken = cover[w] & left[w]
            left[w] ^= taken
            wrong[w] |= taken & ~own[w]
            fired[w] |= taken & away
            reached |= taken
        tests = 0
        for column in range(len(table.sizes)):
            tests += pool.genes[rule, column] != table.whole[column]
        if reached:
            lists.rules[i, kept] = rule
            kept, conditions = kept + 1, conditions + max(tests, 1)
    own = pool.classes[pool.default]
    for w in range(len(left)):
        wrong[w] |= left[w] & ~own[w]
    lists.lengths[i], lists.conditions[i] = kept, conditions


@kernel
def settle(table: Table, pool: Pool, lists: Lists, rules: int, left: Array) -> None:
    """Find the covers of the pool's first ``rules`` and apply a first generation."""
    for rule in range(rules):
        _find_cover(table, pool, rule)
    for i in range(len(lists.lengths)):
        _apply(table, pool, lists, i, left)


@kernel
def _tournament(fitness: Floats) -> int:
    winner = _below(len(fitness))
    for _ in range(3):
        rival = _below(len(fitness))
        winner = rival if fitness[rival] > fitness[winner] else winner
    return winner


@kernel
def breed(
    table: Table,
    pool: Pool,
    parents: Lists,
    fitness: Floats,
    elite: int,
    children: Lists,
    left: Array,
    seed: int,
) -> None:
    """Fill ``children``. The last is a copy of the ``elite``; the others are crossed or mutated."""
    np.random.seed(seed)
    taken, new, last = np.zeros(len(pool.heads), np.bool_), 0, len(fitness) - 1
    for i in range(len(fitness)):
        for position in range(parents.lengths[i]):
            taken[parents.rules[i, position]] = True
    for i in range(len(fitness)):
        mother = elite if i == last or _below(2) else _tournament(fitness)
        rules, length = children.rules[i], parents.lengths[mother]
        for position in range(length):
            rules[position] = parents.rules[mother, position]
        while new < len(taken) and taken[new]:
            new += 1
        if i < last and _below(8) == 0:  # her beginning and a father's end, cut at the same share of each
            father, share = _tournament(fitness), np.random.random()
            length = int(share * (length + 1))
            for position in range(int(share * (parents.lengths[father] + 1)), parents.lengths[father]):
                if length < len(rules):
                    rules[length] = parents.rules[father, position]
                    length += 1
        elif i < last and new < len(taken):
            _copy(table.whole, pool.genes[new])
            length = _mutate(table, pool, rules, length, _some_place(parents.wrong[mother]), new)
            _find_cover(table, pool, new)
            taken[new] = True
        children.lengths[i] = length
        _apply(table, pool, children, i, left)


# Michigan: an individual is one rule, with a number of copies.


@kernel
def _mark(table: Table, people: Population, rule: int) -> None:
    """Enter a rule in ``passing``, or strike it out."""
    for column in range(len(table.sizes)):
        gene = people.genes[rule, column]
        while gene:
            people.passing[table.offsets[column] + np.int64(trailing_zeros(gene)), rule // 64] ^= (
                ONE << np.uint64(rule % 64)
            )
            gene &= gene - ONE


@kernel
def _add_copy(people: Population, rule: int) -> None:
    people.record[rule, COPIES] += 1
    people.owners[int(people.state[SIZE])] = rule
    people.state[SIZE] += 1
    people.state[FITNESS_SUM] += people.record[rule, FITNESS]


@kernel
def add_rule(table: Table, people: Population, genes: Array, head: Whole) -> None:
    people.state[FREE] -= 1
    rule = people.free[int(people.state[FREE])]
    _copy(genes, people.genes[rule])
    people.heads[rule], record = head, people.record[rule]
    record[MATCHED] = record[RIGHT] = record[FITNESS] = 0.0
    record[BORN] = record[MATED] = people.state[TIME]
    record[NICHE] = 1.0
    _mark(table, people, rule)
    _add_copy(people, rule)


@kernel
def _delete_copy(table: Table, people: Population) -> None:
    """Roulette among a few copies, against crowded niches and against experienced rules that are unfit."""
    state, chosen, total = people.state, 0, 0.0
    mean = state[FITNESS_SUM] / state[SIZE]
    for _ in range(8):
        copy = _below(int(state[SIZE]))
        record = people.record[people.owners[copy]]
        vote = record[NICHE]
        if record[MATCHED] >= EXPERIENCED and record[FITNESS] < 0.1 * mean:
            vote *= mean / max(record[FITNESS], 1e-12)
        total += vote
        chosen = copy if np.random.random() * total < vote else chosen
    rule = people.owners[chosen]
    state[SIZE] -= 1
    people.owners[chosen] = people.owners[int(state[SIZE])]
    people.record[rule, COPIES] -= 1
    state[FITNESS_SUM] -= people.record[rule, FITNESS]
    if people.record[rule, COPIES] == 0:
        _mark(table, people, rule)
        people.free[int(state[FREE])] = rule
        state[FREE] += 1


@kernel
def _roulette(people: Population, niche: Ints, size: int, total: float) -> int:
    total *= np.random.random()
    for i in range(size - 1):
        total -= people.record[niche[i], FITNESS] * people.record[niche[i], COPIES]
        if total < 0:
            return int(niche[i])
    return int(niche[size - 1])


@kernel
def _mate(
    table: Table, people: Population, niche: Ints, size: int, total: float, place: int, child: Array
) -> None:
    """Two children that still cover the row. One that a proven rule contains, or equals, is a copy of that."""
    columns = len(child)
    mother, father = _roulette(people, niche, size, total), _roulette(people, niche, size, total)
    start, stop = _below(columns + 1), _below(columns + 1)
    stop = stop if np.random.random() < CROSSING else start
    for _ in range(2):
        mother, father = father, mother
        for column in range(columns):
            gene = people.genes[father if (start <= column) != (stop <= column) else mother, column]
            code = np.int64(table.codes[place, column])
            if gene == table.whole[column]:
                if np.random.random() * columns < 0.4:
                    gene = _test_around(table, column, code)
            elif np.random.random() < 0.1:
                gene = _varied(table, column, gene) if _below(2) else table.whole[column]
            child[column] = gene if _passes(gene, code) else table.whole[column]
        host = -1
        for i in range(size):
            record, genes, column = people.record[niche[i]], people.genes[niche[i]], 0
            proven = record[MATCHED] > PROVEN and record[RIGHT] > PRECISE * record[MATCHED]
            proven = proven and (niche[i] == mother or niche[i] == father)
            while (
                column < columns
                and (child[column] & genes[column] if proven else genes[column]) == child[column]
            ):
                column += 1
            if column == columns:
                host = niche[i]
                break
        if host < 0:
            add_rule(table, people, child, np.int64(table.labels[place]))
        else:
            _add_copy(people, host)


@kernel
def _fitness(record: Floats, time: float, prior: float, mix: Floats) -> float:
    """The mix of a rule's accuracy, precision, completeness and interestingness, on the rows since its birth."""
    value = mix[1] * record[RIGHT] / record[MATCHED]
    if mix[1] < 1:
        seen = time - record[BORN]
        right, wrong = (
            min(record[RIGHT] / seen, prior),
            min((record[MATCHED] - record[RIGHT]) / seen, 1 - prior),
        )
        value += mix[0] * (right + 1 - prior - wrong) + mix[2] * right / prior
        value += mix[3] * max(right / prior - wrong / max(1 - prior, 1e-12), 0.0)
    return float(value)


@kernel
def present(
    table: Table,
    people: Population,
    places: Ints,
    priors: Floats,
    mix: Floats,
    power: int,
    limit: int,
    seed: int,
) -> None:
    """Show the rows at ``places`` one by one. ``HITS`` counts those that the vote got right beforehand."""
    np.random.seed(seed)
    state, columns = people.state, len(table.sizes)
    matching, child = np.empty(people.passing.shape[1], np.uint64), np.empty(columns, np.uint64)
    niche, votes = np.empty(len(people.heads), np.int64), np.empty(len(priors))
    for place in places:
        state[TIME] += 1
        label, size, copies, waited, total = np.int64(table.labels[place]), 0, 0.0, 0.0, 0.0
        _copy(people.passing[table.codes[place, 0]], matching)
        for column in range(1, columns):
            string = people.passing[table.offsets[column] + table.codes[place, column]]
            for w in range(len(matching)):
                matching[w] &= string[w]
        for k in range(len(votes)):
            votes[k] = priors[k] * 1e-300
        for w in range(len(matching)):
            word = matching[w]
            while word:
                rule = w * 64 + np.int64(trailing_zeros(word))
                word &= word - ONE
                record, head = people.record[rule], people.heads[rule]
                before = record[FITNESS] * record[COPIES]
                votes[head] += before
                record[MATCHED] += 1
                record[RIGHT] += head == label
                record[FITNESS] = _fitness(record, state[TIME], priors[head], mix) ** power
                state[FITNESS_SUM] += record[FITNESS] * record[COPIES] - before
                if head == label:
                    niche[size], size = rule, size + 1
                    copies += record[COPIES]
                    waited += record[COPIES] * (state[TIME] - record[MATED])
                    total += record[COPIES] * record[FITNESS]
        hit = True
        for k in range(len(votes)):
            hit = hit and votes[k] <= votes[label]
        state[HITS] += hit
        due = waited > NICHE_TIME * copies
        for i in range(size):
            record = people.record[niche[i]]
            record[NICHE] += (copies - record[NICHE]) / min(record[RIGHT], 5.0)
            record[MATED] = state[TIME] if due else record[MATED]
        if size == 0:
            _rule_around(table, place, child)
            add_rule(table, people, child, label)
        elif due:
            state[MATINGS] += 1
            _mate(table, people, niche, size, total, place, child)
        while state[SIZE] > limit:
            _delete_copy(table, people)
