"""What there is to lay out, and the result: solids, labels and arrows in their places."""

from dataclasses import dataclass, field
from typing import Literal

from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Item, Mark, Point, Text
from kernelwalk.figures.views.network.architecture.arrangement import Edge, arranged
from kernelwalk.figures.views.network.architecture.folding import Opened, Part
from kernelwalk.figures.views.network.architecture.solids import Scale, Solid, line
from kernelwalk.figures.views.network.architecture.wording import DETAIL_SIZE, NAME_SIZE, Label

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Size = tuple[float, float]
"""The `side` and the `thickness` of a `Scale`."""
MARGIN, LINE, BRACKET = 16, 15, 24


@dataclass
class Contents:
    slabs: dict[Part, list[Part]]
    labels: dict[Part, Label]
    opened: list[Opened]

    def __post_init__(self) -> None:
        self.arrangement = arranged(list(self.slabs))
        layers = (slab.last for slabs in self.slabs.values() for slab in slabs)
        self._cells = max(max((*layer.sides[-2:], 1)) for layer in layers)
        self._sized: dict[Size, dict[Part, Solid]] = {}

    def solids(self, size: Size) -> dict[Part, Solid]:
        if size not in self._sized:
            scale = Scale(*size, self._cells)
            self._sized[size] = {p: Solid.of(p, slabs, scale) for p, slabs in self.slabs.items()}
        return self._sized[size]


@dataclass
class BlockDiagram:
    width: float
    height: float = 0
    anchor: Literal["start", "middle"] = "middle"
    """Of labels: they stand beside their solids, or under them."""
    solids: dict[Part, Solid] = field(default_factory=dict)
    boxes: dict[Part, Box] = field(default_factory=dict)
    """Around a solid with its label."""
    brackets: list[tuple[Opened, Box]] = field(default_factory=list)
    lines: list[Item] = field(default_factory=list)
    texts: list[Item] = field(default_factory=list)

    def draw(self) -> list[Item]:
        solids = (item for solid in self.solids.values() for item in solid.draw() + solid.signs())
        return [*self.lines, *solids, *self.texts]

    def label(self, part: Part, lines: list[tuple[str, str]], x: float, y: float) -> None:
        """`y` is its top. The first line is the name."""
        for n, (text, ink) in enumerate(lines):
            string = text, round(x), round(y + 12 + n * LINE + bool(n))
            size = DETAIL_SIZE if n else NAME_SIZE
            ink = ink if part.last.fits else "misfit"
            if text:
                self.texts.append(Text([string], size, ink, not n, self.anchor, fitted=True))

    def arrow(self, edge: Edge, points: list[Point]) -> None:
        tip = complex(*points[-1])
        way = next(tip - complex(*p) for p in reversed(points) if abs(tip - complex(*p)) > 3)
        way /= abs(way)
        head = [tip, tip - way * (6.5 + 3j), tip - way * (6.5 - 3j)]
        style = "skip" if edge.is_skip else "flow"
        corners = tuple((round(p.real, 1), round(p.imag, 1)) for p in head)
        self.lines += [line(style, points), Mark(f"{style}-head", (corners,))]


def rounded(corners: list[Point]) -> list[Point]:
    points = [complex(*point) for point in dict.fromkeys(corners)]
    result = points[:1]
    for a, b, c in zip(points, points[1:], points[2:], strict=False):
        radius = min(8, abs(a - b) / 2, abs(c - b) / 2)
        into, out = ((p - b) / abs(p - b) * radius for p in (a, c))
        result += [b + into * (1 - t) ** 2 + out * t**2 for t in (0, 0.25, 0.5, 0.75, 1)]
    return [(p.real, p.imag) for p in (*result, points[-1])]


def label_lines(label: Label, room: float, with_field: bool) -> list[tuple[str, str]]:
    room = max(room, lettering.width(label.shape, DETAIL_SIZE))
    what = [label.what]
    if lettering.width(label.what, DETAIL_SIZE) > room:  # break after commas first
        what = []
        for clause in label.what.replace(", ", ",\n").split("\n"):
            if what and lettering.width(f"{what[-1]} {clause}", DETAIL_SIZE) <= room:
                what[-1] += f" {clause}"
            else:
                what += lettering.wrap(clause, DETAIL_SIZE, room + 3)
    lines = [(label.name, "text"), (label.shape, "input"), *((x, "muted") for x in what if x)]
    return [*lines, (label.field, "kernel")] if with_field else lines
