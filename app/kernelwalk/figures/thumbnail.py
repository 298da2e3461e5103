"""A figure as a small picture beside its name: one step, with no text, and no margin."""

from collections.abc import Iterator
from math import ceil

from kernelwalk.figures.scene import Backdrop, Item, Mark, Picture, Point, Text, moved
from kernelwalk.figures.subjects import AnyFigure, scene_of
from kernelwalk.figures.theme import CSS_PALETTE
from kernelwalk.figures.writers import svg
from kernelwalk.figures.writers.animation import animate

_MARGIN = 4  # for the strokes


def _points(item: Item) -> Iterator[Point]:
    if isinstance(item, Mark):
        for x, y in item.at:
            yield from ((x + dx, y + dy) for polygon in item.polygons for dx, dy in polygon)
    elif isinstance(item, Picture):
        (x, y), across, down = item.corner, item.across, item.down
        for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
            yield x + a * across[0] + b * down[0], y + a * across[1] + b * down[1]


def thumbnail(spec: AnyFigure) -> str:
    """SVG to put inline in a page, whose theme it follows."""
    drawn = animate(scene_of(spec), spec.model_copy(update={"caption": False}), still=True)
    (frame,) = drawn.frames
    layers = [
        [item for item in items if not isinstance(item, Text)]
        for items in (*drawn.backdrop, frame.below, frame.above)
    ]
    xs, ys = zip(*(p for items in layers for item in items for p in _points(item)), strict=True)
    shift = (_MARGIN - round(min(xs)), _MARGIN - round(min(ys)))
    under, over, below, above = ([moved(item, *shift) for item in items] for items in layers)
    cropped = drawn._replace(
        width=ceil(max(xs) - min(xs)) + 2 * _MARGIN,
        height=ceil(max(ys) - min(ys)) + 2 * _MARGIN,
        zoom=1,
        palette=CSS_PALETTE,
        transparent=True,
        backdrop=Backdrop(under, over),
        frames=[frame._replace(below=below, above=above)],
    )
    return svg.write(cropped).decode()
