"""Printed or hand-written rules, read back. The schema's own names and levels settle where each one ends."""

import math
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, NoReturn

from msgspec.structs import replace

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note
from glassmine.base.words import counted, joined, quoted
from glassmine.data.schema import KIND_WORDS, Field, Schema, value_of
from glassmine.forms.ruleset import Combine
from glassmine.forms.ruleset_text import COMBINING, NEAREST
from glassmine.logic.condition import (
    ALWAYS,
    AllOf,
    AnyOf,
    Formula,
    Interval,
    OneOf,
    conjuncts,
    level_in_rule,
    name_in_rule,
)
from glassmine.logic.rule import Estimate, Rule

DEEPEST = 50  # brackets within brackets

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.]|[-,]\d)"
_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?"
_FENCED = r"""(?s:'[^']*'|(#*)".*?"\1)"""
_END = r"[ \t\r]*(?:\n|\Z)"
_AFTER_NAME = r"[ \t]*(?:[<>!]?=|[<>])|[ \t]+(?i:(?:not )?in[ \t]*\{|is (?:known|missing|about)\b)"
_AFTER_LEVEL = rf"[ \t]*\)|{_END}|\s+(?i:and|or|then)(?!\S)|[ \t]+[\[(#]"
_AFTER_LISTED = r"\s*[,}]"
_DECLARATION = "|".join(map(re.escape, [*COMBINING.values(), NEAREST]))
_SENTENCE = r"(?-i:[A-Z'`])[^\n]*\.(?!\S)"
_NUMBERED = r"\d+[.)][ \t]*(?:if|otherwise|else)\b"
_HEADING = (
    rf"\s*+(?!{_NUMBERED}|if\b|#)[^\n]* for '(?s:.*?)': [\d,]+ \w+, fitted on [^\n]*"
    rf"((?:\n(?![ \t]*(?:{_NUMBERED}|(?:if|otherwise)\b|#))[^\n]*\S[^\n]*)*)"
)
# What is taken for a rule, and so is refused rather than passed over if it has a mistake.
_RULE_LIKE = (
    rf"{_NUMBERED}|(?:if|otherwise|else)\b[^\n]*(?:[<>={{]| is (?:about|known|missing)\b)|[^\n]*[=-]>"
)


class Written(NamedTuple):
    rules: tuple[Rule, ...]
    default: Rule | None
    combine: Combine
    nearest: bool


def parse(text: str, schema: Schema) -> Written:
    """Counts in square brackets, comments after ``#`` and remarks after the last rule are not part of the model."""
    return _Reader(text, schema).written()


def heading(text: str) -> tuple[str, ...]:
    """The lines under a printed model's headline, which state its costs and its preparation."""
    found = _pattern(_HEADING).match(text)
    return tuple(line.strip() for line in found[2].split("\n")[1:]) if found else ()


@cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(rf"[ \t]*({text})", re.IGNORECASE)


def _choice(words: Iterable[str], shown: Callable[[str], str], after: str) -> re.Pattern[str]:
    """Any of the words, longest first. Those that print in quotes are the last resort without them."""
    ranked = sorted(filter(None, words), key=lambda word: (shown(word) != word, -len(word)))
    return re.compile(f"(?:{'|'.join(map(re.escape, ranked)) or '(?!)'})(?={after})")


class _Reader:
    def __init__(self, text: str, schema: Schema) -> None:
        self.text, self.at, self.schema = text, 0, schema
        self.fields = {field.name: field for field in (*schema.inputs, schema.target)}
        self.names = _choice(self.fields, name_in_rule, _AFTER_NAME)
        self.levels: dict[tuple[str, bool], re.Pattern[str]] = {}

    def written(self) -> Written:
        rules: list[Rule] = []
        weighted_at = prose_at = None
        sentences: list[str] = []
        self.take(_HEADING)
        while self.take(r"\s*") is not None and self.at < len(self.text):
            if self.take("#[^\n]*"):
                continue
            if self.peek(_DECLARATION):
                sentences.append(self.expect(r"[^\n]*", "a sentence").lower())
            elif rules and not self.peek(_RULE_LIKE) and (prose_at or self.peek(_SENTENCE)):
                prose_at = prose_at or self.at
                self.take(r"[^\n]*")
            elif rules and rules[-1].default and self.peek(_RULE_LIKE):
                self.fail("No rule can follow the one that begins with 'otherwise'. Move that to the end.")
            else:
                self.at = prose_at or self.at  # remarks may only follow the last rule
                rules.append(self.rule())
                weighted_at = weighted_at or (None if rules[-1].weight is None else self.at - 1)
        ways = [way for way, text in COMBINING.items() if any(text.lower() in line for line in sentences)]
        if len(ways) > 1:
            raise GlassmineError(f"The text says both {joined([quoted(COMBINING[way]) for way in ways])}.")
        combine = ways[0] if ways else "first"
        if not rules:
            raise GlassmineError(
                "The text holds no rule. A rule reads: if age > 30 and sex = male then class = good"
            )
        if weighted_at and combine in ("first", "pool"):
            self.at = weighted_at
            self.fail(f"A weight has no effect unless a line says: {COMBINING['vote']}")
        default = rules.pop() if rules[-1].default else None
        if self.schema.regression and combine != "first":
            raise GlassmineError(f"Rules for a number combine in one way only: {COMBINING['first']}")
        if prose_at and rules and not ways:
            note(
                f"The remarks from line {self.line(prose_at)} of the rules are not read. {COMBINING['first']} "
                "A condition on a missing value holds only where it says 'missing'."
            )
        return Written(tuple(rules), default, combine, any(NEAREST.lower() in line for line in sentences))

    def rule(self) -> Rule:
        self.take(r"\d+[.)]")
        antecedent: Formula = ALWAYS
        if not (default := bool(self.take(r"(?:otherwise|else)\b"))):
            self.expect(r"if\b", "a rule that begins with 'if' or 'otherwise', or a comment after #")
            antecedent = self.formula(0)
            self.expect(r"\s*then\b", "'and', 'or' or 'then'")
        rule = Rule(antecedent, self.conclusion(), default=default)
        if self.take(r"\(weight\b"):
            rule = replace(rule, weight=self.number("a weight"))
            self.expect(r"\)", "')'")
        if self.take(r"\(fractions\b"):
            fractions = []
            while not self.take(r"\)"):
                fractions.append(self.number("a fraction or ')'"))
            if len(fractions) != len(conjuncts(antecedent)) or not all(0 <= f <= 1 for f in fractions):
                self.fail(f"This rule needs {counted(len(conjuncts(antecedent)), 'fraction')} from 0 to 1.")
            rule = replace(rule, fractions=tuple(fractions))
        self.take(r"\[[^\n\]]*\]")
        self.take("#[^\n]*")
        self.expect(_END, "the end of the line")
        return rule

    def conclusion(self) -> OneOf | Estimate:
        target = self.schema.target
        if (field := self.field()) != target:
            self.fail(f"A rule concludes the target {quoted(target.name)}, not {quoted(field.name)}.")
        self.expect("=" if target.categorical else "is about|=", f"'=' after {quoted(target.name)}")
        if target.categorical:
            return OneOf(target.name, (self.level(target, listed=False),))
        return Estimate(target.name, self.number(f"a number for {quoted(target.name)}"), 0.0)

    def formula(self, depth: int) -> Formula:
        """``and`` binds more tightly than ``or``."""
        choices = [[self.term(depth)]]
        while word := self.take(r"\s*(?:and|or)\b"):
            if word.strip().lower() == "or":
                choices.append([])
            choices[-1].append(self.term(depth))
        wholes = [parts[0] if len(parts) == 1 else AllOf(tuple(parts)) for parts in choices]
        return wholes[0] if len(wholes) == 1 else AnyOf(tuple(wholes))

    def term(self, depth: int) -> Formula:
        self.take(r"\s*")
        if self.take(r"\("):
            if depth == DEEPEST:
                self.fail(f"Brackets nest more than {DEEPEST} deep.")
            inner = self.formula(depth + 1)
            self.expect(r"\s*\)", "'and', 'or' or ')'")
            return inner
        if word := self.take(r"(?:always|never)(?=\s*\)|\s+(?:and|or|then)\b)"):
            return ALWAYS if word.lower() == "always" else AnyOf(())
        return self.condition()

    def condition(self) -> Formula:
        start = self.at
        lower = self.take(rf"(?:{_DATE}|{_NUMBER})[ \t]*<=?(?![ \t]*(?:{_DATE}|{_NUMBER})(?:{_AFTER_LEVEL}))")
        if (
            lower
            and self.names.match(self.text, start)
            and not self.names.match(self.text, self.at + 1)
            and not self.peek("['\"#]")
        ):
            self.at, lower = start, None  # the number was a column's name
        field = self.field()
        if field == self.schema.target:
            self.fail(f"{quoted(field.name)} is the target, so a condition cannot test it.")
        if lower:
            test: Interval | OneOf = self.between(field, start, lower.endswith("="))
        elif word := self.take(r"is (?:known|missing)\b"):
            known = word.lower() == "is known"
            test = OneOf(field.name, (), inverted=known, missing=not known)
        else:
            sign = self.expect(
                r"[<>!=]?=|[<>]|(?:not )?in[ \t]*\{", f"a comparison after {quoted(field.name)}"
            )
            if not field.categorical:
                return self.comparison(field, sign)
            test = self.membership(field, sign.lower())
        return self.or_missing(test)

    def or_missing(self, test: Interval | OneOf) -> Interval | OneOf:
        return replace(test, missing=True) if self.take(r"or missing(?=\s*\)|\s+(?:and|or|then)\b)") else test

    def between(self, field: Field, start: int, low_closed: bool) -> Interval:
        after_name, self.at = self.at, start
        low = self.value(field)
        self.at = after_name
        sign = self.expect("<=?", f"'<' or '<=' after {quoted(field.name)}")
        high = self.value(field)
        if low > high:
            self.fail(f"The lower bound of {quoted(field.name)} is above its upper bound.")
        return Interval(field.name, low, high, low_closed, sign == "<=", kind=field.kind)

    def comparison(self, field: Field, sign: str) -> Formula:
        if sign.endswith("{"):
            self.fail(
                f"{quoted(field.name)} holds {KIND_WORDS[field.kind]}, so compare it with <, <=, >, >= or =."
            )
        value, test = self.value(field), Interval(field.name, kind=field.kind)
        below, above = (
            replace(test, high=value, high_closed=sign == "<="),
            replace(test, low=value, low_closed=sign == ">="),
        )
        if sign == "!=":
            return AnyOf((below, self.or_missing(above)))
        equal = replace(test, low=value, high=value, low_closed=True)
        return self.or_missing({"<": below, ">": above, "=": equal}[sign[0]])

    def membership(self, field: Field, sign: str) -> OneOf:
        if sign.endswith("{"):
            levels = [self.level(field, listed=True)]
            while self.expect(r"\s*[,}]", f"',' or '}}' among the levels of {quoted(field.name)}").endswith(
                ","
            ):
                levels.append(self.level(field, listed=True))
            return OneOf(field.name, tuple(levels), inverted=sign.startswith("not"))
        if sign[0] in "<>" and field.kind != "ordinal":
            self.fail(
                f"The levels of {quoted(field.name)} have no order, so test it with =, != or in {{...}}."
            )
        level = self.level(field, listed=False)
        if sign[0] in "<>":
            cut = field.levels.index(level) + (sign in ("<=", ">"))
            return OneOf(field.name, field.levels[:cut] if sign[0] == "<" else field.levels[cut:])
        return OneOf(field.name, (level,), inverted=sign == "!=")

    def field(self) -> Field:
        name = self.word(self.names, _AFTER_NAME)
        if name not in self.fields:
            self.fail(str(unknown("column", name, self.fields)) if name else "A column's name is missing.")
        return self.fields[name]

    def level(self, field: Field, listed: bool) -> str:
        after = _AFTER_LISTED if listed else _AFTER_LEVEL
        if (field.name, listed) not in self.levels:
            self.levels[field.name, listed] = _choice(
                field.levels, lambda word: level_in_rule(word, listed), after
            )
        level = self.word(self.levels[field.name, listed], after)
        if level not in field.levels:
            self.fail(f"In the column {quoted(field.name)}: {unknown('level', level, field.levels)}")
        return level

    def word(self, known: re.Pattern[str], after: str) -> str:
        """A name or a level: in quotes, or known, or else whatever stands there."""
        self.take("")
        if found := re.compile(_FENCED).match(self.text, self.at):
            self.at, fence = found.end(), 1 + len(found[1] or "")
            return found[0][fence:-fence]
        found = known.match(self.text, self.at) or re.compile(rf"[^\n]*?(?={after}|{_AFTER_LEVEL})").match(
            self.text, self.at
        )
        word = found[0] if found else ""
        self.at += len(word)
        return word

    def value(self, field: Field) -> float:
        if field.categorical:
            self.fail(f"{quoted(field.name)} holds levels, so test it with =, != or in {{...}}.")
        if field.kind == "numeric":
            return self.number(f"a number for {quoted(field.name)}, such as 1250.5")
        text = self.expect(_DATE, f"a date for {quoted(field.name)}, such as 2024-03-31")
        if (value := value_of(text, field.kind)) is None:
            self.fail(f"{text} is not a date that {quoted(field.name)} can have.")
        return value

    def number(self, wanted: str) -> float:
        value = float(self.expect(_NUMBER, wanted))
        if not math.isfinite(value):
            self.fail(f"Expected {wanted}, but this one is too large.")
        return value

    def peek(self, pattern: str) -> re.Match[str] | None:
        return _pattern(pattern).match(self.text, self.at)

    def take(self, pattern: str) -> str | None:
        if (found := self.peek(pattern)) is None:
            return None
        self.at = found.end()
        return found[1]

    def expect(self, pattern: str, wanted: str) -> str:
        if (text := self.take(pattern)) is None:
            rest = self.text[self.at : self.at + 30].partition("\n")[0].strip()
            self.fail(f"Expected {wanted}, but {f'found {quoted(rest)}' if rest else 'the line ends'}.")
        return text

    def fail(self, problem: str) -> NoReturn:
        raise GlassmineError(f"Line {self.line(self.at)} of the rules: {problem}")

    def line(self, at: int) -> int:
        return self.text.count("\n", 0, at) + 1
