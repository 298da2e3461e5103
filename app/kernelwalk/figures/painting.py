"""A grid at rest: tiles and digits while its cells are large enough, and shades after that."""

import numpy as np

from kernelwalk.core.windows import Bools, Floats
from kernelwalk.figures import heat, lettering
from kernelwalk.figures.grid import PLANE_NAME_SIZE, Grid
from kernelwalk.figures.scene import Backdrop, Item, Mark, Picture, Polygons, Text
from kernelwalk.figures.theme import LEVELS

_WITHOUT_VALUE = ("padding", "inserted", "blank", "cover")
_QUIET = ("padding", "inserted", "copy")


def paint(grid: Grid, onto: Backdrop) -> None:
    digits_gave_way = grid.labels is not None and not grid.labelled
    if grid.values is not None and (not grid.tiled or (digits_gave_way and grid.ramp)):
        _picture(grid, onto)
    elif not grid.tiled:
        if grid.role != "text":
            onto.under.append(Mark(grid.role, (grid.block(*grid.shape[1:]),), grid.corners))
    elif (
        digits_gave_way
        and grid.shaded
        and grid.values is not None
        and grid.values.size == grid.count
    ):
        _tile(grid, onto, shades(grid.values, grid.role, ~_valueless(grid)) | grid.kinds)
    else:
        _tile(grid, onto, grid.kinds)
    onto.over.extend(_plane_names(grid))


def shades(values: Floats, role: str, present: Bools) -> dict[str, Bools]:
    """Tints by rank, so that a checkerboard of 8s and 9s shows as plainly as one of 1s and 4s."""
    distinct = np.unique(values[present])
    rank = np.searchsorted(distinct, values).clip(max=max(len(distinct) - 1, 0))
    level = np.rint(rank * (LEVELS - 1) / (len(distinct) - 1)) if len(distinct) > 1 else rank + 1
    return {f"{role}-{n}": (level == n) & present for n in range(LEVELS)}


def _valueless(grid: Grid) -> Bools:
    masks = [mask for style, mask in grid.kinds.items() if style in _WITHOUT_VALUE]
    return np.asarray(np.logical_or.reduce([np.zeros(grid.shape, bool), *masks]))


def _flat(mask: Bools) -> list[int]:
    return list(np.flatnonzero(mask).tolist())


def hatching(grid: Grid) -> Polygons:
    """Diagonals across one tile."""
    (x0, y0), (x1, _), _, (x3, y3) = grid.tile[0]
    parts = (0.5, 1, 1.5) if grid.height < 30 else (1 / 3, 2 / 3, 1, 4 / 3, 5 / 3)
    ends = [((max(t - 1, 0), min(t, 1)), (min(t, 1), max(t - 1, 0))) for t in parts]
    return tuple(
        tuple(
            (round(x0 + u * (x1 - x0) + v * (x3 - x0)), round(y0 + v * (y3 - y0))) for u, v in line
        )
        for line in ends
    )


def _tile(grid: Grid, onto: Backdrop, kinds: dict[str, Bools]) -> None:
    styled = {style: _flat(mask) for style, mask in kinds.items()}
    hatched = styled.pop("hatch", [])
    quiet = set(hatched).union(*(styled.get(style, ()) for style in _QUIET))
    plain = sorted(set(range(grid.count)).difference(*styled.values()))
    unused = styled.pop("cover", [])
    if grid.role != "text":
        styled[f"{grid.role}-fill" if grid.fills_in else grid.role] = plain
    onto.under.extend(grid.scatter(style, cells) for style, cells in styled.items())
    if grid.fills_in:
        outlined = sorted(set(range(grid.count)).difference(unused))
        onto.over.append(grid.scatter(f"{grid.role}-edge", outlined))
    onto.under.append(Mark("hatch", hatching(grid) if hatched else (), grid.corners_of(hatched)))
    if grid.labels and grid.labelled:
        # An unread zero of padding says nothing that its hatching does not.
        silent = set(hatched).intersection(styled.get("padding", ()))
        text, layer = grid.labels.text, onto.under if grid.fills_in else onto.over
        layer.append(grid.write((n, text(n)) for n in range(grid.count) if n not in quiet))
        layer.append(grid.write(((n, text(n)) for n in sorted(quiet - silent)), "muted"))


def _picture(grid: Grid, onto: Backdrop) -> None:
    assert grid.values is not None
    _, rows, cols = grid.shape
    absent = (
        _valueless(grid)
        if grid.kinds and grid.values.size >= grid.count and grid.ramp != "rgb"
        else None
    )
    images = heat.shade(grid.values, grid.ramp or grid.role, absent)
    across = ((cols - 1) * grid.stride + grid.width, 0)
    down = (-rows * grid.shear, rows * grid.height)
    unused = grid.kinds.get("cover")
    corners = [c for n, c in enumerate(grid.corners) if unused is None or not unused[n].all()]
    onto.under.extend(
        Picture(image, corner, across, down)
        for image, corner in zip(images, grid.corners, strict=True)
        if corner in corners
    )
    onto.over.append(Mark(f"{grid.role}-edge", (grid.block(rows, cols),), corners))


def _plane_names(grid: Grid) -> list[Item]:
    planes, rows, cols = grid.shape
    if not grid.plane_names or planes == 1 or not (grid.headed or grid.oblique):
        return []
    room = rows * grid.shear - 8 if grid.oblique else cols * grid.width
    strings = []
    for plane, (x, y) in enumerate(grid.corners):
        names = (n for n in grid.plane_names(plane) if lettering.width(n, PLANE_NAME_SIZE) <= room)
        if name := next(names, ""):
            strings.append((name, x - 10, y + 9) if grid.oblique else (name, x + 1, y - 4))
    return [
        Text(strings, PLANE_NAME_SIZE, "muted", False, "end" if grid.oblique else "start", True)
    ]
