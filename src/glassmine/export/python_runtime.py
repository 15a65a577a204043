"""The functions that an exported Python module may need. The writer copies those that it uses, by name.

A missing number is NaN, and any other missing value is None. Nothing here may use more than the standard library.
"""

import datetime
import decimal
import math
import re
import unicodedata
from math import isnan, nan


def read_number(cell, mark=".", unit=""):
    """A cell as a finite float, or NaN if it has no digits. A number in an unknown style raises ValueError."""
    cell = {"true": 1, "false": 0}.get(str(cell).strip().lower(), cell)
    if not re.search(r"\d", str(cell)):
        return nan
    if isinstance(cell, str):
        text = re.sub(r"\s", "", cell.replace(unit, "") if unit else cell)
        grouped = re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*([.,]\d*)?", text)
        if grouped and grouped[1] != mark:
            text = text.replace(grouped[1], "")
        cell = float(text.replace(",", "."))
    return float(cell) if math.isfinite(cell) else nan


def read_text(cell):
    """A cell as text, or None if it is blank."""
    if cell is None or (str(cell) in ("nan", "<NA>", "NaT") and not isinstance(cell, str)):
        return None
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return text if text.strip() else None


def read_level(cell, levels):
    """The level that a cell stands for, by its text or else by its value. None if it is blank or unseen."""
    if (text := read_text(cell)) is None or text in levels:
        return levels.get(text)
    for key in (tidied, valued):
        found = [level for name, level in levels.items() if key(name) == key(text)]
        if len(found) == 1 and (key is tidied or not re.match(r"\s*0\d", text)):
            return found[0]
    return None


def tidied(text):
    return unicodedata.normalize("NFC", text.replace("\xa0", " ")).strip()


def valued(text):
    try:
        return float({"true": "1", "false": "0"}.get(text.strip().lower(), text.replace(",", ".")))
    except ValueError:
        return float("nan")


def read_moment(cell, order):
    if not re.search(r"\d", str(cell)):
        return None
    try:
        return datetime.datetime.fromisoformat(str(cell).strip())
    except ValueError:
        parts = re.fullmatch(r"(\d+)[-./] ?(\d+)[-./] ?(\d+)(?: (\d+):(\d+)(?::(\d+))?)?", str(cell).strip())
        if not (parts and order) or len(parts[order.index("y") + 1]) != 4:
            raise ValueError(f"Cannot read {cell!r} as a date. Write it like 2024-12-31.") from None
        year, month, day = (int(parts[order.index(unit) + 1]) for unit in "ymd")
        hour, minute, second = map(int, parts.groups("0")[3:])
        return datetime.datetime(year, month, day, hour, minute, second)


def days(cell, order=""):
    """A date as days since 1970, or NaN if it is blank."""
    moment = read_moment(cell, order)
    return nan if moment is None else float((moment.date() - datetime.date(1970, 1, 1)).days)


def seconds(cell, order=""):
    """A date and time as whole seconds since 1970, or NaN if it is blank."""
    moment = read_moment(cell, order)
    return nan if moment is None else moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() // 1


def fill(value, otherwise):
    return otherwise if value is None or value != value else value


def floor(x):
    return float(math.floor(x)) if math.isfinite(x) else x


def power(x, y):
    try:
        return nan if isnan(x) or isnan(y) else math.pow(x, y)
    except OverflowError:
        return math.inf


def as_number(value):
    return nan if value is None else float(value)


def length(text):
    return nan if text is None else float(len(text))


def joined(one, other):
    return None if one is None or other is None else one + other


def like(text, pattern):
    return int(text is not None and re.fullmatch(pattern, text, re.DOTALL) is not None)


def digits(x):
    return None if isnan(x) else str(int(x))


def number_to_text(x):
    if isnan(x):
        return None
    text = f"{decimal.Decimal(repr(x)):f}" if 1e-5 <= abs(x) < 1e-4 else repr(x)
    return re.sub(r"e-0", "e-", text).removesuffix(".0")


def text_to_number(text):
    try:
        return nan if text is None or "_" in text or not math.isfinite(float(text)) else float(text)
    except ValueError:
        return nan


def text_to_datetime(text):
    try:
        return seconds(
            datetime.datetime.strptime(f"{text} 00:00:00".replace("T", " ", 1)[:19], "%Y-%m-%d %H:%M:%S")
        )
    except ValueError:
        return nan
