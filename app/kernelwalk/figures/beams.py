"""The light between a window and the cell that it makes."""

from collections.abc import Sequence

from kernelwalk.figures.scene import Item, Mark, Point


def outlines(mark: Mark, copy: int = 0) -> list[list[Point]]:
    """The corners of each of a mark's polygons, where one of its copies stands."""
    x, y = mark.at[copy]
    return [[(round(x + dx), round(y + dy)) for dx, dy in polygon] for polygon in mark.polygons]


def frustum(base: Sequence[Point], tip: Sequence[Point]) -> list[Item]:
    """The four faces between two quadrilaterals, and their edges."""
    faces = []
    for n in range(4):
        a, b, c, d = base[n - 1], base[n], tip[n], tip[n - 1]
        # Wound alike, overlapping faces fill as one and do not cancel.
        turn = (c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0])
        faces.append((a, b, c, d) if turn >= 0 else (b, a, d, c))
    return [Mark("cone", tuple(faces))]


def curtain(upper: Mark, lower: Mark) -> Mark:
    """From the bottom edge of each upper quadrilateral to the top edge of each lower one."""
    tops, bottoms = outlines(upper), outlines(lower)
    return Mark("beam", tuple((a[3], a[2], b[1], b[0]) for a in tops for b in bottoms))


def arrows(style: str, pairs: Sequence[tuple[Point, Point]], margin: float) -> Mark:
    """Arrows between centres, set `margin` to one side so that they pass the digits by."""
    lines = []
    for (x0, y0), (x1, y1) in pairs:
        start, end = complex(x0, y0), complex(x1, y1)
        unit = (end - start) / abs(end - start)
        start, end = start + unit * 1j * margin, end + unit * 1j * margin
        foot = (start - unit * 2j, start + unit * 2j)
        lines.append(tuple((round(p.real, 1), round(p.imag, 1)) for p in foot))
        for tail in (start, end - unit * (4 + 3j), end - unit * (4 - 3j)):
            lines.append(tuple((round(p.real, 1), round(p.imag, 1)) for p in (tail, end)))
    return Mark(style, tuple(lines))
