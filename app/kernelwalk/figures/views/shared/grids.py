"""The grids and panels that several views show."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.lazy_array import LazyArray
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Bools, Floats, Ints, unravel
from kernelwalk.figures import lettering
from kernelwalk.figures.grid import Grid
from kernelwalk.figures.grid_spec import GridSpec, Labels
from kernelwalk.figures.layout import Panel
from kernelwalk.figures.scene import Item
from kernelwalk.figures.views.shared import naming
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.layer_index import channels_shown

Symbols = Callable[[int], str]


def labels(context: ViewContext, values: Floats, name: Symbols, last: int = 0) -> Labels | None:
    """`last` is the cell with the longest symbol, if that is not the last one."""
    if context.symbols:
        return Labels(name, lettering.width(name(last or values.size - 1)) or 1)
    return naming.number_labels(values) if context.spec.labels == "numbers" else None


def except_in(silent: Bools, labels: Labels | None) -> Labels | None:
    if not (labels and silent.any()):
        return labels
    return Labels(lambda n: "" if silent.item(n) else labels.text(n), labels.widest)


def widened(grid: GridSpec, ems: float) -> GridSpec:
    labels = grid.labels and Labels(grid.labels.text, max(grid.labels.widest, ems))
    return replace(grid, labels=labels)


def channels(
    context: ViewContext,
    name: str,
    role: str,
    values: Floats,
    symbol: Symbols | None,
    origin: int = 0,
) -> GridSpec:
    """The shown channels of [channel, depth, height, width]. Depth counts from `origin`."""
    count, depth, height, width = values.shape
    shown = values[: channels_shown(count)].reshape(-1, height, width)

    def plane_names(plane: int) -> list[str]:
        c, z = context.names.channel(role, plane // depth), plane % depth - origin + 1
        if depth == 1:
            return [f"channel {c}", f"ch {c}", str(c)]
        return [f"ch {c}, z {z}", f"{c}, {z}"] if count > 1 else [f"z = {z}", str(z)]

    ramp = "grey" if context.spec.shading == "picture" else None
    texts = labels(context, shown, symbol) if symbol else None
    tinted = context.spec.shading == "tint"
    return GridSpec(name, shown.shape, role, texts, shown, {}, plane_names, ramp, tinted=tinted)


def output(context: ViewContext) -> GridSpec:
    grid = channels(context, "output", "output", context.index.drawn_output, context.names.y)
    return replace(grid, shape=(grid.shape[0], *context.index.output[1:]), fills_in=True)


def padded_input(context: ViewContext) -> GridSpec:
    """The input as the windows meet it."""
    index, name = context.index, context.sums.padded_name
    last = index.home(index.shown_in * prod(index.input) - 1)
    texts = labels(context, index.drawn_input, name, last)
    for style in ["blank"] if context.plan.counts_padding else ["blank", "padding"]:
        if style in index.kinds:
            texts = except_in(index.kinds[style], texts)
    grid = channels(context, "input", "input", index.drawn_input, None, index.axes[0].origin)
    return replace(
        grid, shape=(grid.shape[0], *index.padded_shape[1:]), labels=texts, kinds=index.kinds
    )


def kernel(context: ViewContext, table: Ints, weights: LazyArray, prefix: str = "") -> GridSpec:
    """A slice for each pair of channels: rows are input channels, and columns filters."""
    (depth, height, width), (ins, outs, _) = context.index.kernel, table.shape
    flats = table.reshape(-1, height, width)
    values, apart = weights.take(flats), flats < 0
    last = int(flats.argmax())
    texts = labels(context, values, lambda n: prefix + context.names.w(flats.item(n)), last)

    def plane_names(plane: int) -> list[str]:
        channel, filter_, z = unravel(plane, (ins, outs, depth))
        if ins == outs == 1:
            return [f"z = {z + 1}", str(z + 1)]
        c, f = context.names.channel("input", channel), context.names.channel("output", filter_)
        at = f", z {z + 1}" if depth > 1 else ""
        if context.layer.out_channels == 1 and depth == 1:
            return [f"channel {c}", f"ch {c}", str(c)]
        names = [
            f"filter {f}, channel {c}{at}",
            f"filter {f}, ch {c}{at}",
            f"f {f}, ch {c}{at}",
            f"{c}→{f}",
        ]
        return [] if apart[plane, 0, 0] else names

    least = min(26, context.page.width / 3.2 / (width * outs * depth), 170 / (height * ins))
    grid = GridSpec(
        "dw" if prefix else "kernel", flats.shape, "kernel", except_in(apart, texts), values
    )
    return replace(grid, kinds={"blank": apart}, plane_names=plane_names, least=least, most=40)


def panel(
    context: ViewContext, grid: GridSpec, name: str, sizes: Sizes, wide: bool = False, **look: Any
) -> Panel:
    """Channels go down and depth across, or with `wide` all planes go across."""
    plan, planes = context.plan, grid.shape[0]
    layer, index = context.layer, context.index
    count, shown = (
        (layer.in_channels, index.shown_in)
        if grid.role == "input"
        else (layer.out_channels, index.shown_out)
    )
    shown = min(shown, planes)
    across = planes if wide and plan.rank < 3 else planes // shown
    if across > 8:
        across = round(planes**0.5 * 1.4)
    detail = f"{times(sizes)}, {count} channels" if count > 1 else times(sizes)
    return Panel(grid, name, detail, across, **look)


def kernel_panel(context: ViewContext, grid: GridSpec, name: str, flipped: bool) -> Panel:
    detail = times(context.plan.kernel) + (", flipped" if flipped else "")
    across = context.index.shown_out * context.index.kernel[0]
    return Panel(grid, name, detail, min(across, grid.shape[0]))


def fills_in(grid: Grid) -> bool:
    """Outputs yet to come are hidden, unless they are a picture or would stay hidden long."""
    return grid.count <= limits.STEPS.most and not grid.spec.ramp


def reveal(grid: Grid, output: int) -> list[Item]:
    return [grid.cover_from(output)] if fills_in(grid) else []
