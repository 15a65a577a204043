"""Numbers as people write them: 1,250.5 or 1 250,5, (30) or 30-, 45% or $45."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from glassmine.base.arrays import Flags, Floats
from glassmine.data.table import spread

Mark = Literal[".", ","]

LONGEST = 2**53  # past this, floats skip whole numbers

# What programs and people put among numbers or dates where there is none. Elsewhere these are levels.
MARKERS = (
    *("", "?", "??", ".", "..", "...", "-", "--", "---", "–", "—", "\\n", "na", "n/a", "n.a.", "n.a", "<na>"),
    *("nan", "-nan", "nat", "null", "(null)", "inf", "+inf", "-inf", "infinity", "-infinity"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!", "#spill!", "#calc!"),
)

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?$"
# Groups are of three digits, or of two before the last as in India.
_WITH_POINT = (
    r"^(?:[0-9]+\.?[0-9]*|\.[0-9]+|"
    r"(?:[1-9][0-9]{0,2}(?:[, '’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?)" + _EXPONENT
)
_WITH_COMMA = r"^(?:[0-9]+(?:,[0-9]+)?|,[0-9]+|[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+(?:,[0-9]+)?)" + _EXPONENT
_PARTS = (
    r"^(?<open>\()?(?<sign>[+-])? ?(?<before>\p{Sc})? ?(?<inner>-)?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’]| [0-9])*(?:[eE][+-]?[0-9]+)?)(?<minus>-)?"
    r" ?(?<after>[%‰\p{Sc}]|[\p{L}°][\p{L}/23]{0,7})?(?<close>\))?$"
)
_SURELY_POINT = r"\.[0-9]{0,2}$|\.[0-9]{4}|[0-9]{4}\.|^[+-]?0?\."
_SURELY_COMMA = r"^-?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})$"


def markers(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase().is_in(MARKERS).fill_null(False)


def plain_column(cells: pl.Series) -> Floats | None:
    """As ``plain``, for a column that may hold anything: it must have a number, and words are seen at once."""
    first = cells[0]
    if first and first[0].isalpha() and first.lower() not in MARKERS:
        return None
    values = plain(cells)
    return values if values is not None and (np.isfinite(values[0]) or np.isfinite(values).any()) else None


def plain(cells: pl.Series) -> Floats | None:
    """The quick way, for a column of nothing but 12, -0.5, 1e3 and markers. None if it needs a closer look.

    It does when a cell might be a code, such as 007, or every point might separate thousands.
    """
    sample = spread(cells)
    pointed = sample.str.contains(_SURELY_POINT).any()
    kind = pl.Float64 if pointed else pl.Int64
    if not _all_read(sample, numbers := sample.cast(kind, strict=False)):
        return None
    if sample is not cells and not _all_read(cells, numbers := cells.cast(kind, strict=False)):
        return None
    if pointed:
        return None if sample.str.contains(r"^0[0-9]").any() else numbers.to_numpy()
    values = numbers.to_numpy().astype(np.float64, copy=False)
    # Only a padded code, or a number with a sign, is longer than its value needs.
    lengths = cells.str.len_bytes().to_numpy()
    if np.fmax.reduce(lengths, initial=0) > 15:
        return None
    longer = np.flatnonzero(values < _SMALLEST[np.nan_to_num(lengths).astype(np.intp)])
    return None if len(longer) and cells.gather(longer).str.starts_with("0").any() else values


_SMALLEST = np.array([0, 0, *(10.0 ** np.arange(1, 15))])  # by length


def with_commas(cells: pl.Series) -> Floats | None:
    """As ``plain``, for a column whose decimal commas cannot be separating thousands."""
    if not spread(cells).str.contains(_SURELY_COMMA).any() or cells.str.contains(".", literal=True).any():
        return None
    return plain(cells.str.replace(",", ".", literal=True))


def _all_read(cells: pl.Series, numbers: pl.Series) -> bool:
    if numbers.null_count() == cells.null_count():
        return True
    return markers(cells.filter(numbers.is_null()).unique().drop_nulls()).all()


class Numerals(NamedTuple):
    """Texts read with a decimal point and with a decimal comma; NaN where that reading is impossible."""

    with_point: Floats
    with_comma: Floats
    units: pl.Series
    digits: pl.Series

    @property
    def readable(self) -> Flags:
        return ~(np.isnan(self.with_point) & np.isnan(self.with_comma))

    @property
    def ambiguous(self) -> Flags:
        return np.abs(self.with_point - self.with_comma) > 0

    def shown_marks(self) -> set[Mark]:
        """The decimal marks without which some text could not be read."""
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        only: dict[Mark, bool] = {".": bool((point & ~comma).any()), ",": bool((comma & ~point).any())}
        return {mark for mark, shown in only.items() if shown}

    def values(self, mark: Mark) -> Floats:
        first, second = (self.with_point, self.with_comma)[:: 1 if mark == "." else -1]
        return np.where(np.isnan(first), second, first)


def numerals(texts: pl.Series) -> Numerals:
    """Both readings of each text."""
    text = pl.col("text").str.normalize("NFKC").str.strip_chars().str.replace_all("[−–]", "-")
    digits = pl.col("digits")
    negative = pl.any_horizontal(pl.col("sign") == "-", pl.col("open", "inner", "minus").is_not_null())
    balanced = pl.col("open").is_null() == pl.col("close").is_null()

    def reading(pattern: str, grouping: str) -> pl.Expr:
        size = digits.str.replace_all(grouping, "").str.replace(",", ".").cast(pl.Float64, strict=False)
        usable = digits.str.contains(pattern) & balanced & size.is_finite()
        return pl.when(usable).then(pl.when(negative).then(-size).otherwise(size))

    parts = texts.to_frame("text").select(text.str.extract_groups(_PARTS).struct.unnest())
    read = parts.select(
        point=reading(_WITH_POINT, "[, '’]"),
        comma=reading(_WITH_COMMA, "[. '’]"),
        unit=pl.coalesce("before", "after", pl.lit("")),
    )
    return Numerals(read["point"].to_numpy(), read["comma"].to_numpy(), read["unit"], parts["digits"])
