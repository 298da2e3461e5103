"""The light between a window and the cell that it makes."""

from bisect import bisect
from collections.abc import Sequence

from kernelwalk.figures import lettering
from kernelwalk.figures.scene import Mark, Point, Text


def outlines(mark: Mark, copy: int = 0) -> list[list[Point]]:
    """The corners of each of a mark's polygons, where one of its copies stands."""
    x, y = mark.at[copy]
    return [[(round(x + dx), round(y + dy)) for dx, dy in polygon] for polygon in mark.polygons]


def cone(base: Sequence[Point], tip: Sequence[Point]) -> Mark:
    """The four faces between two quadrilaterals."""
    faces = []
    for n in range(4):
        a, b, c, d = base[n - 1], base[n], tip[n], tip[n - 1]
        # Wound alike, overlapping faces fill as one and do not cancel.
        turn = (c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0])
        faces.append((a, b, c, d) if turn >= 0 else (b, a, d, c))
    return Mark("cone", tuple(faces))


def sheet(base: Sequence[Point], tip: Sequence[Point]) -> Mark:
    """From the leftmost and the rightmost of some points to those of some others."""
    corners = min(base), max(base), max(tip), min(tip)
    return Mark("cone", (tuple([(round(x), round(y)) for x, y in corners]),))


def level(low: Point, high: Point, y: float) -> Point:
    """Where the line through two points is at a height."""
    share = (y - low[1]) / (high[1] - low[1])
    return round(low[0] + share * (high[0] - low[0]), 1), y


Lines = list[tuple[float, float, list[float]]]
"""Lines of text from the bottom up: the top, the bottom, and where each string starts and ends."""


def lines_of(text: Text, margin: float = 2) -> Lines:
    """Of centred strings."""
    edges: dict[float, list[float]] = {}
    for string, x, y in text.strings:
        half = lettering.width(string, text.size) / 2 + margin
        edges.setdefault(y, []).extend((x - half, x + half))
    (_, top), (_, bottom) = text.box("", 0, 0)
    return [
        (y + top - margin, y + bottom + margin, sorted(edges[y]))
        for y in sorted(edges, reverse=True)
    ]


def rays(pairs: Sequence[tuple[Point, Point]], digits: Lines) -> Mark:
    """Rising lines that break off wherever they would cross some digits."""
    pieces: list[tuple[Point, Point]] = []
    for (x0, y0), (x1, y1) in pairs:
        slope, start, resumes = (x1 - x0) / (y1 - y0), (x0, y0), y0
        for top, bottom, edges in digits:
            if top < y0:
                enters = bisect(edges, x0 + slope * (bottom - y0) if bottom < y0 else x0)
                leaves_at = x0 + slope * (top - y0)
                if enters % 2 or enters != bisect(edges, leaves_at):
                    if bottom < resumes:
                        pieces.append((start, (round(x0 + slope * (bottom - y0)), round(bottom))))
                    start, resumes = (round(leaves_at), round(top)), top
        pieces.append((start, (x1, y1)))
    return Mark("broken-ray" if digits else "ray", tuple([(a, b) for a, b in pieces if a != b]))


def curtain(upper: Mark, lower: Mark, between: tuple[float, float]) -> Mark:
    """From the bottom edge of each upper quadrilateral to the top edge of each lower one.

    Only the part between two heights is drawn, so that it lies over no cells.
    """
    sheets = [(a[3], a[2], b[1], b[0]) for a in outlines(upper) for b in outlines(lower)]
    low, high = between
    sheets = [
        (level(d, a, high), level(c, b, high), level(c, b, low), level(d, a, low))
        for a, b, c, d in sheets
    ]
    return Mark("beam", tuple(sheets))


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
