"""A picture that can be saved, shown in a notebook or put into a page, and the look that all share."""

import io
import itertools
import math
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, write_files

INK, MUTED, FAINT, ACCENT = "#1c2733", "#5d6b7a", "#d9dfe6", "#0b6fa4"
# Okabe and Ito's colours, which stay apart without colour vision.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#6b6b6b")

_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a column name is a dollar sign
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}
_PNG_SIDE, _PNG_AREA = 60_000, 70e6  # the most pixels
_drawing = threading.Lock()  # matplotlib's settings are global


def colours(count: int) -> list[str]:
    """A colour for each of ``count`` classes."""
    more = [matplotlib.colors.to_hex(matplotlib.colormaps["tab20b"](i * 7 % 20)) for i in range(20)]
    return list(itertools.islice(itertools.cycle([*_COLOURS, *more]), count))


@dataclass(frozen=True, repr=False)
class Picture:
    """``paint`` draws on an empty figure of ``size`` inches. ``title`` describes it to a screen reader."""

    title: str
    size: tuple[float, float]
    paint: Callable[[Figure], None]

    def figure(self) -> Figure:
        """The matplotlib figure, for changes of your own."""
        with self._painted() as figure:
            return figure

    def svg(self) -> str:
        """An ``<svg>`` element, ready to stand inside a page."""
        text = self._bytes("svg").decode()
        # XML has no way to write most control characters.
        return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text[text.index("<svg") :])

    def save(self, path: PathLike) -> None:
        """Write an .svg, .png or .pdf file."""
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in ("svg", "png", "pdf"):
            raise GlassmineError(f"A picture is saved as .svg, .png or .pdf, which {path} is not.")
        write_files({path: self.svg() if kind == "svg" else self._bytes(kind)})

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<picture: {self.title}; see it with .save('picture.png')>"

    @contextmanager
    def _painted(self) -> Iterator[Figure]:
        with _drawing, matplotlib.rc_context({**_STYLE, "svg.hashsalt": self.title}):
            figure = Figure(figsize=self.size)
            self.paint(figure)
            yield figure

    def _bytes(self, kind: str) -> bytes:
        buffer = io.BytesIO()
        with self._painted() as figure, warnings.catch_warnings():
            metadata = None
            if kind == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw the text
                metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            dpi = min(160, _PNG_SIDE / max(self.size), math.sqrt(_PNG_AREA / math.prod(self.size)))
            figure.savefig(buffer, format=kind, metadata=metadata, dpi=dpi)
        return buffer.getvalue()
