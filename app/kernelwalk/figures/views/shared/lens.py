"""The window magnified, for an input whose digits have given way to shades."""

from math import prod

from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.grid_spec import GridSpec, Labels
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import LayerIndex

_MOST_CELLS = 150


def lens_for(context: ViewContext, labels: Labels) -> GridSpec | None:
    depth, height, width = context.index.kernel
    channels = min(len(context.plan.channels_read_by(0)), context.index.shown_in)
    side = min(30, context.width / 3.4 / (width * depth), 170 / (height * channels))
    if channels * context.index.taps > _MOST_CELLS or side < 14:
        return None
    blank = Labels(lambda _: "", labels.widest)
    return GridSpec(
        "lens", (channels * depth, height, width), "input", blank, least=side, most=side
    )


def magnify(index: LayerIndex, lens: Grid, labels: Labels, output: int) -> list[Item]:
    """An adaptive pool's smaller windows leave some cells empty."""
    _, layers, rows, cols = index.window(output)
    planes = [p for p in range(lens.planes) if p % index.kernel[0] < len(layers)]
    places = lens.flats(Cells(planes, range(len(rows)), range(len(cols))))
    flats = index.padded_flats(output)[: len(places)]
    shown = index.shown_in * prod(index.padded_shape)
    texts = {p: labels.text(flat) for p, flat in zip(places, flats, strict=True) if flat < shown}
    items: list[Item] = [lens.write(texts.items())]
    if index.plan.takes_max and (winner := index.winner(output)) in flats:
        place = places[flats.index(winner)]
        items += [*lens.solid(place), lens.write([(place, texts.get(place, ""))], "paper", True)]
    return items
