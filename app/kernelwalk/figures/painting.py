"""A grid at rest: tiles and digits while its cells are large enough, and shades after that."""

import numpy as np

from kernelwalk.core.plan import ceil_div
from kernelwalk.core.windows import Bools, Floats
from kernelwalk.figures import heat, lettering
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import PLANE_NAME_SIZE
from kernelwalk.figures.scene import Backdrop, Item, Mark, Picture, Point, Text
from kernelwalk.figures.theme import LEVELS

_WITHOUT_VALUE = ("padding", "inserted", "blank", "cover")
LONGEST_SIDE = 640
"""Pixels of a grid's picture."""
_QUIET = ("padding", "inserted", "copy")
_NAME_GAP = 6
"""Keeps the names of planes that stand side by side from reading as one."""


def paint(grid: Grid, onto: Backdrop) -> None:
    spec, kinds, values = grid.spec, grid.spec.kinds, grid.spec.values
    digits_gave_way = spec.labels is not None and not grid.labelled
    if values is not None and (not grid.tiled or (digits_gave_way and spec.ramp)):
        _picture(grid, values, onto)
    elif grid.tiled:
        if (
            (spec.tinted or (digits_gave_way and spec.shaded))
            and values is not None
            and values.size == grid.count
        ):
            kinds = shades(values, spec.role, ~_valueless(grid)) | kinds
        _tile(grid, onto, kinds)
    elif spec.role != "text":
        onto.under.append(Mark(spec.role, grid.block(grid.rows, grid.cols), grid.corners))
    onto.over.extend(_plane_names(grid))


def shades(values: Floats, role: str, present: Bools) -> dict[str, Bools]:
    """Tints by rank, so that a checkerboard of 8s and 9s shows as plainly as one of 1s and 4s."""
    distinct = np.unique(values[present])
    rank = np.searchsorted(distinct, values).clip(max=max(len(distinct) - 1, 0))
    level = np.rint(rank * (LEVELS - 1) / (len(distinct) - 1)) if len(distinct) > 1 else rank + 1
    return {f"{role}-{n}": (level == n) & present for n in range(LEVELS)}


def _valueless(grid: Grid) -> Bools:
    masks = [mask for style, mask in grid.spec.kinds.items() if style in _WITHOUT_VALUE]
    return np.asarray(np.logical_or.reduce([np.zeros(grid.spec.shape, bool), *masks]))


def hatching(grid: Grid, flats: list[int]) -> Mark:
    """Diagonals across some tiles."""
    (x0, y0), (x1, _), _, (x3, y3) = grid.tile[0]
    parts = (0.5, 1, 1.5) if grid.height < 30 else (1 / 3, 2 / 3, 1, 4 / 3, 5 / 3)

    def at(u: float, v: float) -> Point:
        return round(x0 + u * (x1 - x0) + v * (x3 - x0)), round(y0 + v * (y3 - y0))

    lines = tuple((at(max(t - 1, 0), min(t, 1)), at(min(t, 1), max(t - 1, 0))) for t in parts)
    return grid.scatter("hatch", flats)._replace(polygons=lines)


def _tile(grid: Grid, onto: Backdrop, kinds: dict[str, Bools]) -> None:
    styled = {style: np.flatnonzero(mask).tolist() for style, mask in kinds.items()}
    hatched = styled.pop("hatch", [])
    quiet = set(hatched).union(*(styled.get(style, ()) for style in _QUIET))
    plain = sorted(set(range(grid.count)).difference(*styled.values()))
    unused = styled.pop("cover", [])
    if grid.spec.role != "text":
        styled[f"{grid.spec.role}-fill" if grid.spec.fills_in else grid.spec.role] = plain
    onto.under.extend(grid.scatter(style, cells) for style, cells in styled.items())
    if grid.spec.fills_in:
        outlined = sorted(set(range(grid.count)).difference(unused))
        onto.over.append(grid.scatter(f"{grid.spec.role}-edge", outlined))
    if hatched:
        onto.under.append(hatching(grid, hatched))
    # An unread zero of padding says nothing that its hatching does not.
    silent = set(hatched).intersection(styled.get("padding", ()))
    layer = onto.under if grid.spec.fills_in else onto.over
    layer.append(grid.label(n for n in range(grid.count) if n not in quiet))
    layer.append(grid.label(sorted(quiet - silent), "muted"))


def _picture(grid: Grid, values: Floats, onto: Backdrop) -> None:
    spec, rows, cols = grid.spec, grid.rows, grid.cols
    shown = [slice(None), *(slice(None, None, ceil_div(n, LONGEST_SIDE)) for n in values.shape[1:])]
    absent = [mask for style, mask in spec.kinds.items() if style in _WITHOUT_VALUE]
    hidden = np.logical_or.reduce(absent)[*shown] if absent else None
    bitmaps = heat.shade(values[*shown], spec.ramp or spec.role, hidden)
    across = ((cols - 1) * grid.stride + grid.width, 0)
    down = (-rows * grid.shear, rows * grid.height)
    unused = spec.kinds.get("cover")
    planes = [n for n in range(grid.planes) if unused is None or not unused[n].all()]
    onto.under.extend(Picture(bitmaps[n], grid.corners[n], across, down) for n in planes)
    corners = [grid.corners[n] for n in planes]
    onto.over.append(Mark(f"{spec.role}-edge", grid.block(rows, cols), corners))


def _plane_names(grid: Grid) -> list[Item]:
    names, room, strings = grid.spec.plane_names, grid.cols * grid.width, []
    for plane, (x, y) in enumerate(grid.corners if grid.heading else ()):
        widths = {n: lettering.width(n, PLANE_NAME_SIZE) for n in (names(plane) if names else ())}
        fitting = [name for name, width in widths.items() if width <= room]
        apart = [name for name in fitting if widths[name] <= room - _NAME_GAP]
        strings += [(name, x + 1, y - 4) for name in apart[:1] or fitting[-1:]]
    return [Text(strings, PLANE_NAME_SIZE, "muted", False, "start", True)]
