"""GUHA by its definitions: every cedent, every row, every completion, exact fractions."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

from scipy import special

FALSE, UNKNOWN, TRUE = 0, 1, 2


def binomial(successes, trials, p):
    return sum(math.comb(trials, i) * p**i * (1 - p) ** (trials - i) for i in successes)


def fisher(a, b, c, d):
    r, m, n = a + b, a + c, a + b + c + d
    return Fraction(sum(math.comb(m, i) * math.comb(n - m, r - i) for i in range(a, r + 1)), math.comb(n, r))


@cache
def true_of(name, given, a, b, c, d):
    r, m, n = a + b, a + c, a + b + c + d
    p, *alpha = (Fraction(str(x)) for x in (given if isinstance(given, tuple) else [given]))
    k, trials = (a + d, n) if "equivalence" in name else (a, r + c) if "double" in name else (a, r)
    if r == 0:
        return False
    if "lower_critical" in name:
        return binomial(range(k, trials + 1), trials, p) <= alpha[0]
    if "upper_critical" in name:
        return binomial(range(k + 1), trials, p) > alpha[0]
    if "founded" in name:
        return k >= p * trials
    positive = a * d > b * c
    return {
        "base": lambda: a >= p,
        "support": lambda: a >= p * n,
        "cover": lambda: r >= p,
        "above_average": lambda: m > 0 and a * n >= (1 + p) * r * m,
        "below_average": lambda: m > 0 and a * n <= (1 - p) * r * m,
        "simple_deviation": lambda: a * d > math.exp(p) * b * c,
        "fisher": lambda: positive and fisher(a, b, c, d) <= p,
        "chi_square": lambda: (
            positive
            and n * (a * d - b * c) ** 2 / (r * m * (n - r) * (n - m)) >= special.chdtri(1, 2 * given)
        ),
    }[name]()


def literals(definition, categories):
    """Each literal as (column, the categories on which it is true)."""
    k, (least, most) = len(categories), definition.get("length", (1, 1))
    kind, sets = definition["coefficient"], []
    for n in range(least, min(most, k - 1) + 1):
        runs = [categories[i : i + n] for i in range(k - n + 1)]
        sets += {
            "subset": list(combinations(categories, n)),
            "interval": runs,
            "cyclic_interval": [(categories * 2)[i : i + n] for i in range(k)],
            "left_cut": runs[:1],
            "right_cut": runs[-1:],
            "cut": [runs[0], runs[-1]],
        }[kind]
    positive = {frozenset(chosen) for chosen in sets}
    negative = {frozenset(categories) - chosen for chosen in positive}
    signed = {"positive": positive, "negative": negative, "both": positive | negative}
    return [(definition["attribute"], chosen) for chosen in signed[definition.get("sign", "positive")]]


def cedents(side, columns):
    """Each cedent as a set of clauses, each a set of literals."""
    parts = side.get("parts", [side])
    options = []
    for part in parts:
        least, most = part["length"]
        picks = (p for n in range(least, most + 1) for p in combinations(part["literals"], n))
        options.append([p for p in picks if not p or any(d.get("basic", True) for d in p)])
    for choice in product(*options):
        used = [d for pick in choice for d in pick]
        groups = {d.get("equivalence", d["attribute"]) for d in used}
        if len(groups) < len(used) or not side["length"][0] <= len(used) <= side["length"][1]:
            continue
        each = [literals(d, sorted(set(columns[d["attribute"]]) - {None})) for d in used]
        for chosen in map(iter, product(*each)):
            clauses = []
            for part, pick in zip(parts, choice, strict=True):
                own = [next(chosen) for _ in pick]
                clauses += [own] if part.get("connective") == "or" and own else [[x] for x in own]
            yield frozenset(map(frozenset, clauses))


def truth(cedent, columns):
    def value(literal, row):
        cell = columns[literal[0]][row]
        return UNKNOWN if cell is None else TRUE * (cell in literal[1])

    rows = range(len(next(iter(columns.values()))))
    return [min((max(value(x, row) for x in clause) for clause in cedent), default=TRUE) for row in rows]


@cache
def completions(rows):
    """Every table that some resolution of the unknowns gives."""
    tables = {(0, 0, 0, 0)}
    for row in rows:
        ways = product(*(([0], [0, 1], [1])[value] for value in row))
        steps = {tuple(z * (cell == 3 - 2 * x - y) for cell in range(4)) for x, y, z in ways}
        tables = {(t[0] + s[0], t[1] + s[1], t[2] + s[2], t[3] + s[3]) for t in tables for s in steps}
    return tables


def deleting(rows):
    return tuple(rows.count((x, y, TRUE)) for x in (TRUE, FALSE) for y in (TRUE, FALSE))


def space(task, columns):
    """Every rule of a task, with the truth of its antecedent, succedent and condition on each row."""
    sides = [
        {c: truth(c, columns) for c in (cedents(task[role], columns) if role in task else [frozenset()])}
        for role in ("antecedent", "succedent", "condition")
    ]
    for rule in product(*sides):
        names = [x[0] for cedent in rule for clause in cedent for x in clause]
        if len(set(names)) == len(names):
            yield (
                rule,
                tuple(sorted(zip(*(side[c] for side, c in zip(sides, rule, strict=True)), strict=True))),
            )


def true_rules(rules, quantifiers, missing="deleting"):
    """The rules that hold, each with its table of known rows."""

    def holds(table):
        return all(true_of(name, given, *table) for name, given in quantifiers.items())

    decide = any if missing == "optimistic" else all
    return {
        rule: deleting(rows)
        for rule, rows in rules
        if decide(map(holds, [deleting(rows)] if missing == "deleting" else completions(rows)))
    }


def as_sets(findings, columns, roles=("antecedent", "succedent", "condition")):
    """Our findings in the same form."""
    import glassmine as gm

    data, found = gm.read(findings.source), findings.found

    @cache
    def plain(literal):
        cells = zip(columns[literal.column], literal.formula.truth(data).true, strict=True)
        return literal.column, frozenset(cell for cell, true in cells if true)

    def cedent(role, i):
        clauses = found.cedents[role].clauses(i) if role in found.cedents else []
        return frozenset(frozenset(map(plain, clause)) for clause in clauses)

    rules = {
        tuple(cedent(role, i) for role in roles): tuple(found.cells[:, i].tolist()) for i in range(len(found))
    }
    assert len(rules) == len(found)
    return rules
