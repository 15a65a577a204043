"""A tree as boxes and lines: downwards while it is small, else to the right, where leaves stack like a list."""

import heapq
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.patches import FancyBboxPatch
from msgspec.structs import replace

from glassmine.base.words import counted, rounded, shortened
from glassmine.draw.picture import ACCENT, FAINT, INK, MUTED, Picture, colours
from glassmine.forms.tree import Tree
from glassmine.forms.tree_nodes import Node
from glassmine.logic.condition import Formula, OneOf, conditions

MOST_LEAVES = 400
DOWNWARDS = 5  # the most leaves that stand side by side
# In inches, apart from the type size and the letters that fit a line of it.
WIDTH, PAD, LINE, BAR, GAP, STEP = 1.9, 0.08, 0.145, 0.11, 0.1, 0.28
POINTS, LETTERS = 8, 28
MOST_LINES, MOST_LEVELS = 5, 30  # of a condition
KEY_WIDTH = 1.6
_GLUE = "\xa0"


@dataclass
class _Box:
    node: Node
    heading: list[str]
    details: list[str]
    closed: bool  # drawn without children
    x: float = 0
    y: float = 0

    @property
    def height(self) -> float:
        return 2 * PAD + BAR + PAD / 2 + LINE * (len(self.heading) + len(self.details))


def leaves_below(nodes: Sequence[Node]) -> list[int]:
    counts = [0 if node.children else 1 for node in nodes]
    for node in reversed(nodes):
        if node.parent is not None:
            counts[node.parent] += counts[node.id]
    return counts


def opened(nodes: Sequence[Node], most_leaves: int, most_depth: int | None = None) -> set[int]:
    """The nodes whose children are shown: the heaviest ones, as far as the limits allow."""
    chosen: set[int] = set()
    waiting, leaves = [(0.0, 0)], 1
    while waiting:
        node = nodes[heapq.heappop(waiting)[1]]
        room = leaves + len(node.children) - 1 <= most_leaves or node.parent is None
        if node.children and room and node.depth != most_depth:
            chosen.add(node.id)
            leaves += len(node.children) - 1
            for child in node.children:
                heapq.heappush(waiting, (-nodes[child].weight, child))
    return chosen


def outcome(tree: Tree, node: Node) -> str:
    """A node's prediction, with its share of the node's rows."""
    if node.counts is None:
        return f"mean {rounded(float(node.prediction))}"
    share = node.counts[tree.schema.classes.index(str(node.prediction))] / (node.weight or 1)
    return f"{node.prediction} {share:.0%}"


def picture(tree: Tree, max_leaves: int = MOST_LEAVES, max_depth: int | None = None) -> Picture:
    """Past ``max_leaves`` or ``max_depth``, the lightest branches are drawn closed."""
    return drawing(tree, tree.nodes(), max_leaves, max_depth)


def drawing(tree: Tree, nodes: Sequence[Node], max_leaves: int, max_depth: int | None) -> Picture:
    shown, below = opened(nodes, max_leaves, max_depth), leaves_below(nodes)
    boxes = {
        node.id: _box(tree, node, node.id not in shown, below[node.id])
        for node in nodes
        if node.parent is None or node.parent in shown
    }
    downwards = sum(box.closed for box in boxes.values()) <= DOWNWARDS
    (_place_downwards if downwards else _place_rightwards)(boxes)
    width = max(2 * KEY_WIDTH, *(box.x + WIDTH for box in boxes.values()))
    height = max(box.y + box.height for box in boxes.values())
    per_line = int(width / KEY_WIDTH)
    key = 0 if tree.schema.regression else 0.2 * -(-len(tree.schema.classes) // per_line) + GAP

    def paint(figure: Figure) -> None:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-GAP, width + GAP), ylim=(height + GAP, -key - GAP))
        axes.set_axis_off()
        _paint_key(axes, tree, per_line, -key)
        _paint_edges(axes, boxes, downwards)
        _paint_boxes(axes, tree, list(boxes.values()))

    size = (width + 2 * GAP, height + key + 2 * GAP)
    return Picture(f"The tree for {tree.schema.target.name}", size, paint)


def _inches(text: str, weight: str) -> float:
    return sum(_advance(letter, weight) for letter in text)


@cache
def _advance(letter: str, weight: str) -> float:
    """The width of a letter. One that the font lacks is taken to be square."""
    font = get_font(findfont(FontProperties(family="DejaVu Sans", weight=weight)))
    if not font.get_char_index(ord(letter)):
        return POINTS / 72
    return (
        float(font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance) / font.units_per_EM * POINTS / 72
    )


def _wrapped(text: str, weight: str = "normal") -> list[str]:
    """Lines that fit a box. A comparison stays with its value, and a count with its noun."""
    glued = re.sub(r"(?<=[<>=]) (?=[-\d])|(?<=\d) (?=rows?$)", _GLUE, text)
    for letters in range(LETTERS + 4, 0, -2):
        lines = textwrap.wrap(glued, letters, break_on_hyphens=False)
        if all(_inches(line, weight) <= WIDTH - 1.5 * PAD for line in lines):
            break
    return [line.replace(_GLUE, " ") for line in lines] or [""]


def _heading(condition: Formula) -> list[str]:
    """Where a condition is too long, its name gives way first and then its levels, but never its cut."""
    few = not isinstance(condition, OneOf) or len(condition.levels) <= MOST_LEVELS
    if few and len(lines := _wrapped(str(condition), "bold")) <= MOST_LINES:
        return lines
    text = str(condition)
    if isinstance(condition, OneOf):
        levels = [shortened(level, LETTERS) for level in condition.levels[:MOST_LEVELS]]
        brief = replace(condition, column=shortened(condition.column, LETTERS + 12))
        for kept in range(len(levels), 0, -1):
            more = [f"… {len(condition.levels) - kept} more"] * (kept < len(condition.levels))
            text = str(replace(brief, levels=(*levels[:kept], *more)))
            if len(_wrapped(text, "bold")) <= MOST_LINES:
                break
    else:
        for name in {part.column for part in conditions(condition)}:
            text = text.replace(name, shortened(name, LETTERS + 12))
    return _wrapped(text, "bold")


def _box(tree: Tree, node: Node, closed: bool, leaves: int) -> _Box:
    details = _wrapped(f"{shortened(outcome(tree, node), 2 * LETTERS)}, {counted(node.weight, 'row')}")
    if closed and node.children:
        details.append(f"+ {leaves:,} leaves below")
    elif node.statistics:
        facts = [
            f"{shortened(name, LETTERS - len(text) - 3)} {text}" for name, text in node.statistics.items()
        ]
        details += _wrapped(", ".join(fact.replace(" ", _GLUE) for fact in facts))
    return _Box(node, ["all rows"] if node.parent is None else _heading(node.condition), details, closed)


def _place_downwards(boxes: dict[int, _Box]) -> None:
    tallest: dict[int, float] = {}
    for box in boxes.values():
        tallest[box.node.depth] = max(tallest.get(box.node.depth, 0), box.height)
    for slot, box in enumerate(box for box in boxes.values() if box.closed):
        box.x = slot * (WIDTH + GAP)
    for box in reversed(boxes.values()):
        box.y = sum(tallest[depth] + STEP for depth in range(box.node.depth))
        if not box.closed:
            box.x = (boxes[box.node.children[0]].x + boxes[box.node.children[-1]].x) / 2


def _place_rightwards(boxes: dict[int, _Box]) -> None:
    """A parent stands level with its first child, so the root is at the top, where a reader starts."""
    free = 0.0
    lowest = 0.0  # the bottom of the tallest box in the current row
    for box in boxes.values():
        box.x, box.y = box.node.depth * (WIDTH + STEP), free
        lowest = max(lowest, free + box.height)
        if box.closed:
            free = lowest + GAP


def _paint_key(axes: Axes, tree: Tree, per_line: int, top: float) -> None:
    classes = tree.schema.classes
    for i, (level, colour) in enumerate(zip(classes, colours(len(classes)), strict=True)):
        x, y = i % per_line * KEY_WIDTH, top + i // per_line * 0.2
        axes.fill([x, x + BAR, x + BAR, x], [y, y, y + BAR, y + BAR], color=colour, linewidth=0)
        axes.text(x + BAR + 0.05, y + BAR / 2, shortened(level, 22), size=POINTS, va="center")


def _paint_edges(axes: Axes, boxes: dict[int, _Box], downwards: bool) -> None:
    lines = []
    for box in boxes.values():
        if box.node.parent is None:
            continue
        parent = boxes[box.node.parent]
        if downwards:
            start, end, bend = parent.x + WIDTH / 2, box.x + WIDTH / 2, box.y - STEP / 2
            lines.append([(start, parent.y + parent.height), (start, bend), (end, bend), (end, box.y)])
        else:
            start, end, bend = parent.y + 2 * PAD, box.y + 2 * PAD, box.x - STEP / 2
            lines.append([(parent.x + WIDTH, start), (bend, start), (bend, end), (box.x, end)])
    axes.add_collection(LineCollection(lines, colors=MUTED, linewidths=0.8), autolim=False)


def _paint_boxes(axes: Axes, tree: Tree, boxes: list[_Box]) -> None:
    classes = tree.schema.classes
    palette = colours(len(classes))
    means = [float(box.node.prediction) for box in boxes] if tree.schema.regression else [0.0]
    low, high = min(0, *means), max(means)
    bars, fills = [], []
    for box in boxes:
        node, left = box.node, box.x + PAD
        colour = ACCENT if node.counts is None else palette[classes.index(str(node.prediction))]
        tint = tuple(0.12 * channel + 0.88 for channel in to_rgb(colour))
        face, edge = ("white", FAINT) if node.children else (tint, colour)
        frame = FancyBboxPatch((box.x, box.y), WIDTH, box.height, "round,pad=0,rounding_size=0.06")
        frame.set(
            facecolor=face,
            edgecolor=edge,
            linewidth=0.9,
            linestyle="--" if box.closed and node.children else "-",
        )
        axes.add_artist(frame)
        top = box.y + PAD + LINE * len(box.heading) + PAD / 4
        _paint_lines(axes, box.heading, left, box.y + PAD, INK, "bold")
        _paint_lines(axes, box.details, left, top + BAR + PAD / 2, MUTED if node.children else INK, "normal")
        if node.counts is None:
            share = (float(node.prediction) - low) / (high - low or 1)
            parts = [(share, ACCENT), (1 - share, FAINT)]
        else:
            parts = list(zip(np.divide(node.counts, node.weight or 1).tolist(), palette, strict=True))
        for share, fill in parts:
            if share > 0:
                right = left + share * (WIDTH - 2 * PAD)
                bars.append([(left, top), (right, top), (right, top + BAR), (left, top + BAR)])
                fills.append(fill)
                left = right
    axes.add_collection(PolyCollection(bars, facecolors=fills, linewidths=0, zorder=2), autolim=False)


def _paint_lines(axes: Axes, lines: list[str], x: float, top: float, colour: str, weight: str) -> None:
    for number, line in enumerate(lines):
        axes.text(x, top + LINE * (number + 0.7), line, size=POINTS, color=colour, weight=weight)
