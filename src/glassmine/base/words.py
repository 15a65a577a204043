"""Numbers, lists and tables as they appear in sentences and terminals."""

import math
import textwrap
from collections.abc import Container, Iterable, Sequence
from typing import SupportsFloat


def quoted(name: object) -> str:
    """A user's name or level, verbatim, marked off from the sentence around it."""
    return f"'{name}'"


def joined(parts: Sequence[str], last: str = "and", most: int | None = None) -> str:
    """``a, b and c``. Parts past ``most`` are counted."""
    if most is not None and len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quoted names in a sentence."""
    return joined([quoted(name) for name in names], most=most)


def unused(name: str, taken: Container[object]) -> str:
    """The name, with as many underscores after it as keep it apart from those ``taken``."""
    return unused(f"{name}_", taken) if name in taken else name


def shortened(text: str, letters: int = 38) -> str:
    """Both ends are kept, as long names often differ only at one."""
    return text if len(text) <= letters else f"{text[: letters // 2]}…{text[-((letters - 1) // 2) :]}"


def paragraph(sentences: Iterable[str]) -> str:
    """Wrapped for a terminal."""
    return textwrap.fill(" ".join(sentences), 100, break_long_words=False, break_on_hyphens=False)


def paragraphs(texts: Iterable[str]) -> str:
    return "\n".join(paragraph([text]) for text in texts if text)


def cause(error: BaseException) -> str:
    """The gist of another library's error, to end a sentence of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def counted(count: SupportsFloat, noun: str, plural: str | None = None) -> str:
    """``1 row``, ``1,200 rows``. A weighted count keeps one decimal."""
    return f"{amount(float(count))} {noun if count == 1 else plural or noun + 's'}"


def amount(count: float) -> str:
    """A count or a sum of weights."""
    return f"{count:,.1f}".removesuffix(".0") if count >= 1 else f"{count:.2g}"


def exact(value: float) -> str:
    """The shortest text that reads back as the same float. Thresholds are always printed this way."""
    return repr(float(value) + 0.0).removesuffix(".0")


def rounded(value: float, digits: int = 4) -> str:
    """A statistic to ``digits`` significant figures, with no exponent at everyday sizes."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def p_value(log_p: float) -> str:
    """A p-value from its natural logarithm. It is never printed as 0."""
    if log_p >= math.log(1e-3):
        return f"{math.exp(min(log_p, 0.0)):.2g}"
    if log_p == -math.inf:
        return "<1e-300"
    exponent, fraction = divmod(log_p / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.1e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"


def text_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "<") -> str:
    """Aligned columns. ``align`` has a ``<`` or ``>`` per leading column; the rest align right."""
    lines = [header, *rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    layout = list(zip(align.ljust(len(widths), ">"), widths, strict=True))
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, (side, width) in zip(line, layout, strict=True)).rstrip()
        for line in lines
    )
