"""The note under a figure, which says in sentences what its unusual cells are."""

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, times
from kernelwalk.figures.views.shared.context import ViewContext

_FILLINGS = {
    "reflect": "its mirror image, edge left out",
    "symmetric": "its mirror image, edge included",
    "replicate": "copies of its edge",
    "circular": "cells from its far side",
}


def padding(plan: Plan) -> str:
    """Of a layer that is not transposed."""
    if not any(axis.before or axis.after for axis in plan.axes):
        return ""
    zeros = "zeros" if plan.counts_padding else "cells that do not count"
    size = times([axis.padded for axis in plan.axes])
    return f"The input is padded to {size} with {_FILLINGS.get(plan.padding_mode, zeros)}."


def inserted_zeros(context: ViewContext) -> str:
    """Of a transposed layer."""
    axes = context.numbers.axes
    between = any(axis.pitch > 1 and axis.axis.input > 1 for axis in axes)
    around = any(axis.length > (axis.axis.input - 1) * axis.pitch + 1 for axis in axes)
    places = " and ".join(place for place, has in (("between", between), ("around", around)) if has)
    size = times([axis.length for axis in axes])
    return places and f"Zeros {places} the input’s cells stretch it to {size}."


def about_padding(context: ViewContext, hatched: bool = True) -> list[str]:
    notes = [inserted_zeros(context) if context.plan.transposed else padding(context.plan)]
    if "blank" in context.index.kinds:
        notes.append("With ceil_mode the last window may hang over the grey cells.")
    if hatched and "hatch" in context.index.kinds:
        notes.append("No window reads the hatched cells.")
    return notes


def about_excerpt(context: ViewContext) -> list[str]:
    plan, layer, notes = context.plan, context.layer, []
    if plan.input != layer.input:
        start = "first" if plan.rank == 1 else "top left"
        corner = f"the {start} {times(plan.input)} cells of its {times(layer.input)} input"
        notes.append(f"This large layer is shown on {corner}.")
    if plan.rank == 3:
        notes.append("Sizes are depth × height × width, and z counts the slices in depth.")
    return notes


def note(context: ViewContext, *remarks: str) -> str:
    """The remarks that are not empty, and then those on channels and on what is left out."""
    layer, index, notes = context.layer, context.index, [*remarks]
    if layer.weighted and layer.groups > 1:
        read = layer.in_channels // layer.groups
        notes.append(f"Each filter reads {read:,} of the {counted(layer.in_channels, 'channel')}.")
    if (index.shown_in, index.shown_out) != (layer.in_channels, layer.out_channels):
        notes.append("Only some channels are drawn, but the sums use them all.")
    return " ".join(filter(None, notes + about_excerpt(context)))
