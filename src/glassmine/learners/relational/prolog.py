"""Clauses as Prolog text, and back. The text is parsed, never run."""

import math
import re
from typing import NamedTuple

from glassmine.base.errors import GlassmineError
from glassmine.base.words import exact, quoted
from glassmine.learners.relational.clauses import Atom, Clause, Comparison, Goal, Sign, Term, normal, unbound

_SPELLINGS: dict[Sign, str] = {"=": "=", "!=": "\\=", "<": "<", "<=": "=<", ">": ">", ">=": ">="}
_SIGNS: dict[str, Sign] = {text: sign for sign, text in _SPELLINGS.items()}
_SIGNS |= {"==": "=", "\\==": "!=", "!=": "!=", "<=": "<="}
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPES = {text: character for character, text in _ESCAPES.items()} | {"''": "'"}
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(
    rf"(?P<gap>\s+|%[^\n]*|/\*.*?\*/)|(?P<number>{_NUMBER})|(?P<word>[^\W\d]\w*)"
    r"|(?P<text>'(?:[^'\\\n]|\\.|'')*')|(?P<mark>:-|\\\+|\\==?|=[=<]|[<>!]=|.)",
    re.DOTALL,
)


def number_text(spelling: str) -> str:
    """The constant that a number stands for: 2, 2.0 and 02 are one."""
    return str(int(spelling)) if re.fullmatch(r"-?[0-9]{1,99}", spelling) else exact(float(spelling))


def is_number(constant: str) -> bool:
    return re.fullmatch(_NUMBER, constant) is not None and number_text(constant) == constant


def name_text(name: str) -> str:
    if re.fullmatch(r"[a-z][A-Za-z0-9_]*", name) and name != "not":
        return name
    return quoted(name.translate(str.maketrans(_ESCAPES)))


def clause_text(clause: Clause) -> str:
    counts = clause.occurrences()
    named = [term for term, count in counts.items() if isinstance(term, int) and count > 1]

    def term_text(term: Term) -> str:
        if isinstance(term, str):
            return re.sub(r"^(-?\d+)e", r"\1.0e", term) if is_number(term) else name_text(term)
        if term not in named:
            return "_"
        lap, letter = divmod(named.index(term), 26)
        return f"{chr(ord('A') + letter)}{lap or ''}"

    def goal_text(goal: Goal) -> str:
        terms = map(term_text, goal.terms)
        if isinstance(goal, Comparison):
            return f" {_SPELLINGS[goal.sign]} ".join(terms)
        return ("\\+ " if goal.negated else "") + f"{name_text(goal.relation)}({','.join(terms)})"

    body = ", ".join(map(goal_text, clause.body))
    return f"{goal_text(clause.head)}{' :- ' if body else ''}{body}."


def fact_text(relation: str, values: tuple[str, ...]) -> str:
    return clause_text(Clause(Atom(relation, values))).removesuffix(".")


def parse(text: str) -> list[Clause]:
    """Normal clauses. A mistake is refused with its line."""
    parser, clauses = _Parser(text), []
    while parser.next.kind != "end":
        if parser.take(":-"):
            parser.directive()
        else:
            clauses.append(parser.clause())
    return clauses


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


class _Parser:
    def __init__(self, text: str) -> None:
        found = (_Token(str(match.lastgroup), match[0], match.start()) for match in _TOKEN.finditer(text))
        self.tokens = [token for token in found if token.kind != "gap"]
        self.tokens += [_Token("end", "", len(text.rstrip()))] * 2
        self.text, self.at = text, 0
        self.variables: dict[str, int] = {}

    @property
    def next(self) -> _Token:
        return self.tokens[self.at]

    def take(self, *texts: str) -> bool:
        found = self.next.text in texts
        self.at += found
        return found

    def refusal(self, token: _Token, problem: str) -> GlassmineError:
        line = self.text.count("\n", 0, token.start) + 1
        return GlassmineError(f"Line {line} of the definitions: {problem}.")

    def expected(self, what: str) -> GlassmineError:
        found = "the end" if self.next.kind == "end" else quoted(self.next.text)
        return self.refusal(self.next, f"expected {what}, but found {found}")

    def close(self, mark: str) -> None:
        if not self.take(mark):
            raise self.expected(f"',' or {quoted(mark)}")

    def directive(self) -> None:
        """``table`` and ``dynamic`` only tell a Prolog system how to run the clauses."""
        if not self.take("table", "dynamic"):
            raise self.expected("a clause")
        while self.next.kind != "end" and not self.take("."):
            self.at += 1

    def clause(self) -> Clause:
        self.variables, first = {}, self.next
        head, body = self.atom(), list[Goal]()
        while self.take("," if body else ":-"):
            body.append(self.goal())
        self.close(".")
        clause = normal(Clause(head, tuple(body)))
        if unbound(clause):
            loose = unbound(Clause(head, tuple(body)))
            name = next(name for name, number in self.variables.items() if number in loose).split()[0]
            raise self.refusal(
                first, f"the variable {name} gets no value. Put it in a relation that is not negated"
            )
        return clause

    def goal(self) -> Goal:
        if self.take("\\+", "not"):
            bracketed = self.take("(")
            atom = self.atom()
            if bracketed and not self.take(")"):
                raise self.expected("')', as only one relation can be negated at a time")
            return Atom(atom.relation, atom.terms, negated=True)
        if self.tokens[self.at + 1].text == "(":
            return self.atom()
        left, sign = self.term(), self.next
        if not self.take(*_SIGNS):
            raise self.expected("'(' or a comparison")
        comparison = Comparison(_SIGNS[sign.text], (left, self.term()))
        if comparison.numeric and any(isinstance(t, str) and not is_number(t) for t in comparison.terms):
            raise self.refusal(sign, f"{sign.text} compares numbers only")
        return comparison

    def atom(self) -> Atom:
        token = self.next
        if token.kind not in ("word", "text"):
            raise self.expected("the name of a relation")
        self.at += 1
        terms: list[Term] = []
        while self.take("," if terms else "("):
            terms.append(self.term())
        if not terms:
            raise self.expected("'('")
        self.close(")")
        return Atom(_unquoted(token), tuple(terms))

    def term(self) -> Term:
        token = self.next
        if token.kind in ("mark", "end") or (token.kind == "number" and math.isinf(float(token.text))):
            raise self.expected("a variable or a constant")
        self.at += 1
        if token.kind == "word" and (token.text[0].isupper() or token.text[0] == "_"):
            name = f"_ {self.at}" if token.text == "_" else token.text
            return self.variables.setdefault(name, len(self.variables))
        return number_text(token.text) if token.kind == "number" else _unquoted(token)


def _unquoted(token: _Token) -> str:
    if token.kind != "text":
        return token.text
    return re.sub(r"\\.|''", lambda match: _UNESCAPES.get(match[0], match[0][1]), token.text[1:-1])
