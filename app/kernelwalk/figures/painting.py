"""A grid at rest: tiles and digits while its cells are large enough, and shades after that."""

import numpy as np

from kernelwalk.core.windows import Bools
from kernelwalk.figures import heat, lettering
from kernelwalk.figures.grid import PLANE_NAME_SIZE, Grid
from kernelwalk.figures.scene import Backdrop, Form, Item, Picture, Shape, Text

_WITHOUT_VALUE = ("padding", "inserted", "blank", "cover")
_QUIET = ("padding", "inserted", "copy", "hatch")


def paint(grid: Grid, onto: Backdrop) -> None:
    digits_gave_way = grid.labels is not None and not grid.labelled
    if grid.values is not None and (digits_gave_way or not grid.tiled):
        _shade(grid, onto)
    elif grid.tiled:
        _tile(grid, onto)
    else:
        onto.under.append(Shape(grid.role, (grid.block(*grid.shape[1:]),), grid.corners))
    onto.over.extend(_plane_names(grid))


def _flat(mask: Bools) -> list[int]:
    return list(np.flatnonzero(mask).tolist())


def hatching(grid: Grid) -> Form:
    """Diagonals across one tile."""
    (x0, y0), (x1, _), _, (x3, y3) = grid.tile[0]
    parts = (0.5, 1, 1.5) if grid.height < 20 else (1 / 3, 2 / 3, 1, 4 / 3, 5 / 3)
    ends = [((max(t - 1, 0), min(t, 1)), (min(t, 1), max(t - 1, 0))) for t in parts]
    return tuple(
        tuple(
            (round(x0 + u * (x1 - x0) + v * (x3 - x0), 1), round(y0 + v * (y3 - y0), 1))
            for u, v in line
        )
        for line in ends
    )


def _tile(grid: Grid, onto: Backdrop) -> None:
    plain = set(range(grid.count))
    quiet: set[int] = set()
    hatched: list[int] = []
    for style, mask in grid.kinds.items():
        cells = _flat(mask)
        quiet.update(cells if style in _QUIET else ())
        if style == "hatch":
            hatched = cells
            continue
        plain.difference_update(cells)
        if cells and style != "cover":
            (onto.over if grid.fills_in and style == "padding" else onto.under).append(
                grid.scatter(style, cells)
            )
    tiles = grid.scatter(grid.role, sorted(plain))
    if grid.fills_in:
        onto.under.append(tiles._replace(style=f"{grid.role}-fill"))
        onto.over.append(tiles._replace(style=f"{grid.role}-edge"))
    elif grid.role != "text":
        onto.under.append(tiles)
    onto.under.append(Shape("hatch", hatching(grid) if hatched else (), grid.corners_of(hatched)))
    if grid.labels and grid.labelled:
        # An unread zero of padding says nothing that its hatching does not.
        silent = set(hatched).intersection(_flat(grid.kinds.get("padding", np.empty(0, bool))))
        text, layer = grid.labels.text, onto.under if grid.fills_in else onto.over
        layer.append(grid.write((n, text(n)) for n in range(grid.count) if n not in quiet))
        layer.append(grid.write(((n, text(n)) for n in sorted(quiet - silent)), "muted"))


def _shade(grid: Grid, onto: Backdrop) -> None:
    assert grid.values is not None
    _, rows, cols = grid.shape
    masks = [mask for style, mask in grid.kinds.items() if style in _WITHOUT_VALUE]
    absent = np.logical_or.reduce(masks) if masks else None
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
    if grid.tiled and grid.pitch == 1:
        lines = [
            (
                (down[0] * r / rows, down[1] * r / rows),
                (across[0] + down[0] * r / rows, down[1] * r / rows),
            )
            for r in range(1, rows)
        ]
        lines += [
            ((c * grid.stride, 0), (c * grid.stride + down[0], down[1])) for c in range(1, cols)
        ]
        onto.under.append(Shape("gaps", tuple(lines), corners))
    if grid.tiled and "hatch" in grid.kinds:
        onto.under.append(
            Shape("hatch", hatching(grid), grid.corners_of(_flat(grid.kinds["hatch"])))
        )
    onto.over.append(Shape(f"{grid.role}-edge", (grid.block(rows, cols),), corners))


def _plane_names(grid: Grid) -> list[Item]:
    planes, rows, cols = grid.shape
    if not grid.plane_names or planes == 1 or not (grid.headed or grid.oblique):
        return []
    room = rows * grid.shear - 8 if grid.oblique else cols * grid.width + 4
    strings = []
    for plane, (x, y) in enumerate(grid.corners):
        names = (n for n in grid.plane_names(plane) if lettering.width(n, PLANE_NAME_SIZE) <= room)
        if name := next(names, ""):
            strings.append((name, x - 10, y + 9) if grid.oblique else (name, x + 1, y - 3))
    return [
        Text(strings, PLANE_NAME_SIZE, "muted", False, "end" if grid.oblique else "start", True)
    ]
