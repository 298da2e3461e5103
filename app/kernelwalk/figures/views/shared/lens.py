"""The window magnified, for an input whose digits have given way to shades."""

from math import prod

from kernelwalk.figures.grid import Cells, Grid, Labels
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_CELLS = 150


def lens_for(context: ViewContext, labels: Labels) -> Grid | None:
    depth, height, width = context.kernel
    channels = min(len(context.channels(0)), context.shown_in)
    side = min(30, context.width / 3.4 / (width * depth), 170 / (height * channels))
    if channels * context.taps > _MOST_CELLS or side < 14:
        return None
    blank = Labels(lambda _: "", labels.widest)
    return Grid((channels * depth, height, width), "input", blank, least=side, most=side)


def magnify(
    context: ViewContext, lens: Grid, labels: Labels, output: int, winner: int | None
) -> list[Item]:
    """An adaptive pool's smaller windows leave some cells empty."""
    _, layers, rows, cols = context.window(output)
    planes = [p for p in range(lens.shape[0]) if p % context.kernel[0] < len(layers)]
    places = lens.flats(Cells(planes, range(len(rows)), range(len(cols))))
    flats = context.padded_flats(output)[: len(places)]
    shown = context.shown_in * prod(context.padded_shape)
    texts = {p: labels.text(flat) for p, flat in zip(places, flats, strict=True) if flat < shown}
    items: list[Item] = [lens.write(texts.items())]
    if winner in flats:
        place = places[flats.index(winner)]
        items += lens.solid(place, texts.get(place, ""))
    return items
