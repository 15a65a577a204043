"""A model as one Python module that needs only the standard library."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources

from glassmine.data.schema import Field
from glassmine.export import expression as e
from glassmine.export.conditions import label, value_type
from glassmine.export.expression import Constant, Expr
from glassmine.export.infix import LINE, Infix
from glassmine.export.lowering import lower
from glassmine.export.program import Program
from glassmine.learners.pipeline import Fitted

STEP = "    "

_FUNCTIONS = {
    **{name: f"math.{name}({{0}})" for name in ("exp", "sqrt", "log10")},
    **{
        f"{prefix}{name}": f"({{0}} and {{0}}.{name}())"
        for name in ("lower", "upper")
        for prefix in ("", "unicode ")
    },
    "ln": "math.log({0})",
    "abs": "abs({0})",
    "coalesce": "fill({0}, {1})",
    "join": "joined({0}, {1})",
    "trim": "({0} and {0}.strip(' '))",
    "substring": "({0} and {0}[{1} - 1 :][:{2}])",
    "right": "({0} and {0}[-{1} :])",
    "ordered text": "{0}",
    "text to date": "(text_to_datetime({0}) // 86400)",
}
_HEAD = '''"""A model exported from glassmine. It needs only Python 3.11 or later.

A row is a mapping from column names to cells, such as a row of csv.DictReader. None is a missing cell.
"""
'''


def to_python(fitted: Fitted) -> str:
    program = Program([*_runtime(), "row", "score", "predict"])
    outputs, writer = lower(program, fitted), _PythonText()
    outputs = {
        name: program.let(name, value) if value.op == "case" else value for name, value in outputs.items()
    }
    inputs, steps = program.needed(outputs.values())
    lines = [f"{STEP}{read.name} = {writer.read(read.name, read.field)}" for read in inputs]
    lines += [line for name, value in steps.items() for line in writer.assign(name, value, STEP)]
    results = [f"{STEP * 2}{name!r}: {writer.result(name, value)}," for name, value in outputs.items()]
    functions = [
        "def score(row):",
        f'{STEP}"""The prediction for a row, with the probability of each class if there are classes."""',
        *lines,
        f"{STEP}return {{",
        *results,
        f"{STEP}}}\n\n\ndef predict(row):",
        f'{STEP}"""The prediction alone."""',
        f"{STEP}return score(row)['prediction']",
    ]
    constants = [
        f"MODEL = {fitted.title!r}",
        f"TARGET = {fitted.form.schema.target.name!r}",
        f"COLUMNS = {tuple(read.field.name for read in inputs)!r}",
        *writer.tables,
    ]
    imports, helpers = _support(writer.used)
    parts = [
        "\n".join([_HEAD, *imports, "", *constants]),
        "\n".join(functions),
        *helpers,
        "\n".join(writer.dates),
    ]
    return "\n\n\n".join(filter(None, parts)) + "\n"


@cache
def _runtime() -> dict[str, str]:
    """The source of each name in ``python_runtime``."""
    source, found = (
        resources.files(__package__).joinpath("python_runtime.py").read_text("utf-8"),
        dict[str, str](),
    )
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            found |= {alias.name: f"{prefix}import {alias.name}" for alias in node.names}
        elif isinstance(node, ast.FunctionDef | ast.Assign):
            name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
            found[name] = "\n".join(source.splitlines()[node.lineno - 1 : node.end_lineno])
    return found


def _support(used: set[str]) -> tuple[list[str], list[str]]:
    """The imports and the definitions that the words in ``used`` need."""
    runtime, needed = _runtime(), set[str]()
    while fresh := used.intersection(runtime) - needed:
        needed |= fresh
        used = {
            node.id
            for name in fresh
            for node in ast.walk(ast.parse(runtime[name]))
            if isinstance(node, ast.Name)
        }
    sources = [source for name, source in runtime.items() if name in needed]
    imports = [source for source in sources if source.startswith(("import", "from"))]
    return imports, [source for source in sources if source not in imports]


class _PythonText(Infix):
    """``tables`` and ``dates`` are the module's constants, and ``used`` holds each helper that has been called."""

    step = STEP

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[str] = []
        self.dates: list[str] = []
        self.used: set[str] = set()

    def _call(self, template: str, *operands: str) -> str:
        self.used.update(re.findall(r"\w+", template))
        return template.format(*operands)

    def _table(self, name: str, table: Mapping[int, Constant] | Mapping[str, Constant]) -> str:
        items = [f"{key!r}: {value!r}" for key, value in table.items()]
        body = ", ".join(items) if self.fits(items) else "".join(f"\n{STEP}{item}," for item in items) + "\n"
        self.tables.append(f"{name} = {{{body}}}")
        return name

    def result(self, name: str, value: Expr) -> str:
        """A table that gives a result directly is named after it."""
        if value.op != "lookup":
            return self.write(value, STEP * 2)
        return self._lookup(re.sub(r"[^A-Z0-9]+", "_", name.upper()), value, STEP * 2)

    def _lookup(self, stem: str, expr: Expr, indent: str) -> str:
        operands = ", ".join(self.write(arg, indent) for arg in expr.args)
        return f"{self._table(f'{stem}_{len(self.tables) + 1}', expr.detail)}.get({operands})"

    def read(self, name: str, field: Field) -> str:
        cell = f"row[{field.name!r}]"
        if field.levels:
            levels = {level: label(level, value_type(field)) for level in field.levels}
            level = self._call("read_level({0}, {1})", cell, self._table(f"LEVELS_{name.upper()}", levels))
            return self._call("as_number({0})", level) if field.label_type == "float" else level
        if field.categorical:
            return self._call("read_text({0})", cell)
        if field.kind == "numeric":
            habits = (field.decimal or ".", field.unit) if field.decimal == "," or field.unit else ()
            return self._call("read_number({0})", ", ".join([cell, *map(repr, habits)]))
        return self._moment(field, ", ".join([cell, *[repr(field.dates)] * bool(field.dates)]))

    def _moment(self, field: Field, arguments: str) -> str:
        return self._call("days({0})" if field.kind == "date" else "seconds({0})", arguments)

    def assign(self, name: str, value: Expr, indent: str) -> Iterator[str]:
        """A choice becomes an ``if`` statement, unless it is short."""
        if value.op == "noted":
            yield f"{indent}{name} = {self.write(value.args[0])}  # {value.detail!r}"
        elif value.op != "case" or (
            len(value.args) == 3 and value.height <= 13 and all(a.op != "noted" for a in value.args)
        ):
            yield f"{indent}{name} = {self._whole(value, indent)}"
        else:
            for number, (test, result) in enumerate(e.branches(value)):
                yield f"{indent}{'elif' if number else 'if'} {self._whole(test, indent)}:"
                yield from self.assign(name, result, indent + STEP)
            yield f"{indent}else:"
            yield from self.assign(name, value.args[-1], indent + STEP)

    def _whole(self, value: Expr, indent: str) -> str:
        text = self._case(value, indent) if value.op == "case" else self.write(value, indent)
        return f"(\n{indent}{STEP}{text}\n{indent})" if "\n" in text or len(text) > LINE + 20 else text

    def literal(self, value: Constant) -> str:
        return repr(value)

    def comparand(self, value: Constant) -> str:
        return repr(value).removesuffix(".0")

    def dated(self, value: Expr, op: str, bound: str) -> str:
        name = "ON_" + re.sub(r"\D", "_", bound)
        if (line := f"{name} = {self._moment(value.detail.field, repr(bound))}") not in self.dates:
            self.dates.append(line)
        return f"{value.detail.name} {op} {name}"

    def connective(self, op: str) -> str:
        return {"=": "==", "<>": "!="}.get(op, op)

    def truth(self, holds: bool) -> str:
        return repr(holds)

    def write(self, expr: Expr, indent: str = "") -> str:
        if expr.equals(None) and expr.type == "number":
            return self._call("nan")
        return super().write(expr, indent)

    def _case(self, expr: Expr, indent: str) -> str:
        inner = indent + STEP
        parts = [
            f"{self.write(value, inner)} if {self.write(test, inner)} else"
            for test, value in e.branches(expr)
        ]
        parts.append(self.write(expr.args[-1], inner))
        return (" " if self.fits(parts) else f"\n{inner}").join(parts)

    def other(self, expr: Expr, indent: str) -> str:
        op, args = expr.op, expr.args
        if op in ("name", "input"):
            return expr.detail if op == "name" else expr.detail.name
        if op == "case":
            return f"({self._case(expr, indent)})"
        if op in ("missing", "known", "in", "not in"):
            return self._test(op, args[0], expr.detail, indent)
        if op == "lookup":
            return self._lookup("TABLE", expr, indent)
        operands = [self.write(arg, indent) for arg in args]
        if op == "noted":
            return operands[0]
        if op in ("least", "greatest"):
            return f"{'min' if op == 'least' else 'max'}({', '.join(operands)})"
        if op == "like":
            return self._call("like({0}, {1})", operands[0], repr(e.like_pattern(expr.detail)))
        plain = f"{op.replace(' ', '_')}({', '.join(f'{{{at}}}' for at in range(len(args)))})"
        return self._call(_FUNCTIONS.get(op, plain), *operands)

    def _test(self, op: str, value: Expr, options: tuple[Constant, ...], indent: str) -> str:
        subject = self.operand(value, indent)
        if op == "in":
            if len(options) == 1:
                return f"{subject} == {self.comparand(options[0])}"
            return f"{subject} in {{{', '.join(map(self.comparand, options))}}}"
        if op == "not in":
            return f"({self._test('known', value, (), indent)} and not {self._test('in', value, options, indent)})"
        if value.type == "number":
            return "not " * (op == "known") + self._call("isnan({0})", subject)
        return f"{subject} is {'not ' * (op == 'known')}None"
