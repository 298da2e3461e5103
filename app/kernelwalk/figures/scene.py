"""What a view hands to a writer: marks, text and pictures, and how they change by the step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from kernelwalk.figures import lettering
from kernelwalk.figures.bitmap import Bitmap

Point = tuple[float, float]
Polygon = tuple[Point, ...]
"""One of two points is a line."""
Polygons = tuple[Polygon, ...]


class Mark(NamedTuple):
    """Polygons, drawn at each of some places."""

    style: str
    polygons: Polygons
    at: Sequence[Point] = ((0, 0),)


class Text(NamedTuple):
    """Strings of one style, each with the x of its anchor and the y of its baseline."""

    strings: Sequence[tuple[str, float, float]]
    size: float
    ink: str = "text"
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "middle"
    fitted: bool = False
    """Whether a stand-in font must be held to the width that the layout allowed."""

    def left_of(self, string: str, x: float) -> float:
        share = {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return x - share * lettering.width(string, self.size, self.bold)

    def box(self, string: str, x: float, y: float) -> tuple[Point, Point]:
        """The top left and the bottom right of a string's ink, near enough."""
        left = self.left_of(string, x)
        right = left + lettering.width(string, self.size, self.bold)
        return (left, y - 0.68 * self.size), (right, y + 0.05 * self.size)


class Picture(NamedTuple):
    """An image stretched over the parallelogram that two sides span from a corner."""

    bitmap: Bitmap
    corner: Point
    across: Point
    down: Point


Item = Mark | Text | Picture


def moved(item: Item, dx: float, dy: float) -> Item:
    def shifted(x: float, y: float) -> Point:
        return round(x + dx, 1), round(y + dy, 1)

    if isinstance(item, Mark):
        return item._replace(at=[shifted(*place) for place in item.at])
    if isinstance(item, Text):
        return item._replace(strings=[(text, *shifted(x, y)) for text, x, y in item.strings])
    return item._replace(corner=shifted(*item.corner))


class Change(NamedTuple):
    """Fields that a click on a cell sets, where the figure is live."""

    fields: dict[str, str]
    hint: str


class Overlay(NamedTuple):
    """All that differs from the backdrop at one step, or while a cell is pointed at.

    Painting goes: the backdrop's `under`, `below`, the backdrop's `over`, `above`. Marks that
    glide come last in `below` and first in `above`.
    """

    below: list[Item]
    above: list[Item]
    caption: str
    edit: tuple[str, int, float] | None = None
    """The field, flat index and value of the number pointed at."""
    change: Change | None = None


Pointer = Callable[[int], Overlay]
"""What a step or a cell shows, by its number."""


class Backdrop(NamedTuple):
    under: list[Item]
    over: list[Item]


class Target(NamedTuple):
    """A grid that answers to pointing. Its cells, in row-major order, have consecutive overlays."""

    name: str
    corners: Sequence[Point]
    """Of each of its planes. Where they overlap, later ones are in front."""
    rows: int
    cols: int
    cell_width: float
    down: Point
    overlay: Pointer | None = None
    """None where its cells are the steps themselves."""
    rise: float = 0
    """How far each column sits above the one before, on the side of a block."""
    opens: Callable[[int], dict[str, Any]] | None = None
    """For a cell, the fields of a layer that the explorer can show."""

    @property
    def cells(self) -> int:
        return len(self.corners) * self.rows * self.cols


@dataclass
class Scene:
    width: int
    height: int
    description: str
    """Alt text."""
    draw_backdrop: Callable[[], Backdrop]
    steps: int
    step: Pointer
    poster: int
    """The step that tells most on its own."""
    targets: list[Target] = field(default_factory=list)
    captioned: bool = True
    """Whether an export prints each step's caption."""
    check_whole: Callable[[], None] = lambda: None
    """Refuses, before they are drawn, overlays that would together take too long."""
    tour: Sequence[int] | None = None
    """The steps to play, in order, where there are too many to play all."""
    raster_zoom: float = 2
    """Pixels to a unit in a PNG or a GIF, where no width is asked for."""

    @cached_property
    def backdrop(self) -> Backdrop:
        return self.draw_backdrop()

    @cached_property
    def first_overlays(self) -> list[int]:
        """Of each target. The steps come first, so step n is overlay n."""
        firsts, total = [], self.steps
        for target in self.targets:
            firsts.append(total if target.overlay else 0)
            total += target.cells if target.overlay else 0
        return firsts

    @property
    def overlays(self) -> int:
        return self.steps + sum(target.cells for target in self.targets if target.overlay)

    def overlay(self, index: int) -> Overlay:
        for target, first in zip(self.targets, self.first_overlays, strict=True):
            if target.overlay and first <= index < first + target.cells:
                return target.overlay(index - first)
        return self.step(index)
