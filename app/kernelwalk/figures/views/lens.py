"""The window magnified, for an input whose digits have given way to shades."""

from math import prod

from kernelwalk.figures.grid import Cells, Grid, Labels
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.parts import Parts

_MOST_CELLS = 150


def lens_for(parts: Parts, labels: Labels) -> Grid | None:
    depth, height, width = parts.kernel
    channels = min(len(parts.channels(0)), parts.shown_in)
    side = min(30, parts.width / 3.4 / (width * depth), 170 / (height * channels))
    if channels * parts.taps > _MOST_CELLS or side < 14:
        return None
    blank = Labels(lambda _: "", labels.widest)
    return Grid((channels * depth, height, width), "input", blank, least=side, most=side)


def magnify(
    parts: Parts, lens: Grid, labels: Labels, output: int, winner: int | None
) -> list[Item]:
    """An adaptive pool's smaller windows leave some cells empty."""
    _, layers, rows, cols = parts.window(output)
    planes = [p for p in range(lens.shape[0]) if p % parts.kernel[0] < len(layers)]
    places = lens.flats(Cells(planes, range(len(rows)), range(len(cols))))
    flats = parts.laid_flats(output)[: len(places)]
    shown = parts.shown_in * prod(parts.laid_shape)
    texts = {p: labels.text(flat) for p, flat in zip(places, flats, strict=True) if flat < shown}
    items: list[Item] = [lens.write(texts.items())]
    if winner in flats:
        place = places[flats.index(winner)]
        items += lens.solid(place, texts.get(place, ""))
    return items
