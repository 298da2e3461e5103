"""The window magnified, for an input whose digits have given way to shades."""

from kernelwalk.figures.grid import Cells, Grid
from kernelwalk.figures.grid_spec import LEGIBLE, GridSpec, Labels
from kernelwalk.figures.lettering import format_cell
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared.context import ViewContext

_MOST_CELLS = 150


def lens_for(context: ViewContext, labels: Labels) -> GridSpec | None:
    depth, height, width = context.index.kernel
    channels = min(len(context.plan.channels_read_by(0)), context.index.shown_in)
    side = min(30, context.page.width / 3.4 / (width * depth), 170 / (height * channels))
    if channels * context.index.taps > _MOST_CELLS or side < LEGIBLE:
        return None
    blank = Labels(lambda _: "", labels.widest)
    return GridSpec(
        "lens", (channels * depth, height, width), "input", blank, least=side, most=side
    )


def window_texts(context: ViewContext, output: int, channels: range) -> list[str]:
    """What each cell of a window holds in its first channels, by channel and then tap."""
    index, window = context.index, (channels, *context.index.window(output)[1:])
    values, texts = index.patch(window).ravel().tolist(), []
    for flat, value in zip(index.flats_in(window), values, strict=True):
        if index.source(flat) is None:
            texts.append("0" if index.is_counted(flat) else "")
        else:
            texts.append(context.sums.padded_name(flat) if context.symbols else format_cell(value))
    return texts


def weight_texts(context: ViewContext, output: int, channels: range) -> list[str]:
    """The weight that multiplies each of those cells."""
    flats, weights = context.sums.filter(output // context.index.positions)
    if context.symbols:
        return list(map(context.names.w, flats[: len(channels)].ravel().tolist()))
    return list(map(format_cell, weights[: len(channels)].ravel().tolist()))


def magnify(context: ViewContext, lens: Grid, output: int) -> list[Item]:
    """An adaptive pool's smaller windows leave cells empty."""
    index, depth = context.index, context.index.kernel[0]
    channels, layers, rows, cols = index.window(output)
    channels = channels[: lens.planes // depth]
    planes = [c * depth + z for c in range(len(channels)) for z in range(len(layers))]
    places = lens.flats(Cells(planes, range(len(rows)), range(len(cols))))
    texts = dict(zip(places, window_texts(context, output, channels), strict=True))
    items: list[Item] = [lens.write(texts.items())]
    if index.plan.weighted:
        weights = weight_texts(context, output, channels)
        items = lens.write_products(places, list(texts.values()), weights) or items
    elif index.plan.takes_max and (winner := index.winner(output)) is not None:
        place = places[index.padded_flats(output).index(winner)]
        items += [*lens.solid(place), lens.write([(place, texts[place])], "paper", True)]
    return items
