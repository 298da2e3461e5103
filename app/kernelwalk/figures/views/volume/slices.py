"""A small window and its filter, slice by slice, with what each channel adds to the sum."""

from kernelwalk.figures import lettering
from kernelwalk.figures.grid_spec import PLANE_NAME_SIZE, GridSpec, Labels
from kernelwalk.figures.layout import Column, LayoutBox, Panel, Row, Sheet, Sign, Space
from kernelwalk.figures.scene import Item, Text
from kernelwalk.figures.views.shared.context import ViewContext
from kernelwalk.figures.views.shared.lens import magnify, weight_texts, window_texts
from kernelwalk.figures.views.shared.partials import partial_sums

_MOST_CELLS, _MOST_COLUMNS, _LONGEST_INPUT = 50, 12, 64


def slice_boxes(context: ViewContext, output: int) -> list[LayoutBox]:
    """Upright and lying; or none, if there are too many numbers. `output` is a typical one."""
    index, channels = context.index, context.index.window(output)[0]
    depth, height, width = index.kernel
    shape = len(channels) * depth, height, width
    columns = shape[0] * max(width, 1.5)
    small = len(channels) * index.taps <= _MOST_CELLS and max(index.input) <= _LONGEST_INPUT
    if context.spec.labels == "none" or not small or height > 5 or columns > _MOST_COLUMNS:
        return []
    side = (
        20
        if (height > 3 and shape[0] > 1) or columns > 9
        else 30
        if columns <= 6 and height <= 3
        else 26
    )

    def panel(name: str, role: str, texts: list[str]) -> Panel:
        widest = max(1.5 if context.spec.x is None else 2, *map(lettering.width, texts))
        blank = Labels(lambda _: "", widest)
        grid = GridSpec(name, shape, role, blank, plane_names=lambda _: [], least=side, most=side)
        return Panel(grid, name.title(), across=shape[0])

    cells = window_texts(context, output, channels)
    if not context.plan.weighted:
        return [panel("window", "input", cells)]
    texts = cells + weight_texts(context, output, channels)
    window, weights = panel("window", "input", texts), panel("filter", "kernel", texts)
    boxes = [Column(window, weights, gap=6), Row(window, Sign("×"), weights, align=0.3)]
    if context.page.narrow and side > 20 and columns > 4 and not context.symbols:
        boxes = [Row(window)]  # its cells have the weights too, and a phone is short of height
    boxes = [Column(box, Space(0), gap=0) if len(channels) > 1 else box for box in boxes]
    return [box for box in boxes if box.size(side)[0] <= context.page.width - 24]


def fill_slices(context: ViewContext, sheet: Sheet, output: int) -> list[Item]:
    window, weights = sheet.grids.get("window"), sheet.grids.get("filter")
    if window is None:
        return []
    channels = context.index.window(output)[0]
    items, names, depth = magnify(context, window, output), [], context.index.kernel[0]
    for grid in filter(None, (window, weights)):
        for plane, (x, y) in enumerate(grid.corners if grid.heading else ()):
            c, z = channels[plane // depth] + 1, plane % depth + 1
            choices = [f"channel {c}", f"ch {c}", str(c)]
            if depth > 1:
                choices = (
                    [f"ch {c}, slice {z}", f"{c}, {z}"]
                    if len(channels) > 1
                    else [f"slice {z}", str(z)]
                )
            room = grid.cols * grid.width
            fitting = [name for name in choices if lettering.width(name, PLANE_NAME_SIZE) <= room]
            names += [(name, x + 1, y - 4) for name in fitting[:1]]
    items.append(Text(names, PLANE_NAME_SIZE, "muted", anchor="start"))
    if weights:
        items.append(weights.write(enumerate(weight_texts(context, output, channels))))
    if len(channels) > 1 and not context.symbols:
        items.append(partial_sums(context, weights or window, output))
    return items
