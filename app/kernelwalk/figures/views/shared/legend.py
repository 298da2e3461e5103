"""The note under a figure, which says what its unusual cells are."""

from kernelwalk.core.notes import counted
from kernelwalk.core.plan import times
from kernelwalk.figures.views.shared.context import ViewContext

_COPIES = {
    "reflect": "a mirror image of the input, without its edge",
    "symmetric": "a mirror image of the input, edge and all",
    "replicate": "copies of its edge",
    "circular": "cells from its far side",
}


def about_padding(context: ViewContext, hatched: bool = True) -> list[str]:
    plan, kinds, notes = context.plan, context.index.kinds, []
    size = times(context.index.padded_shape[-plan.rank :])
    if plan.transposed:
        places = {"inserted": "between", "padding": "around"}
        added = " and ".join(place for kind, place in places.items() if kind in kinds)
        zeros = f"; zeros {added} its cells make {size}" if added else ""
        notes.append(f"the layer’s input is the blue {times(plan.input)}{zeros}")
    elif "copy" in kinds:
        notes.append(f"padded to {size} with {_COPIES[plan.padding_mode]}")
    elif "padding" in kinds:
        filling = "zeros" if plan.counts_padding else "cells that do not count"
        notes.append(f"padded to {times([axis.padded for axis in plan.axes])} with {filling}")
    if "blank" in kinds:
        notes.append("grey cells are the overhang of ceil_mode")
    if hatched and "hatch" in kinds:
        notes.append("hatched cells are never read")
    return notes


def note(context: ViewContext, *remarks: str) -> str:
    """The remarks that are not empty, and then those on channels."""
    plan, notes = context.plan, [remark for remark in remarks if remark]
    if plan.weighted and plan.groups > 1:
        read = counted(plan.in_channels // plan.groups, "channel")
        notes.append(f"{plan.groups} groups: each filter reads {read} of {plan.in_channels}")
    if (context.index.shown_in, context.index.shown_out) != (plan.in_channels, plan.out_channels):
        notes.append("only the first channels are drawn; the sums use all")
    text = " · ".join(notes)
    return text[:1].upper() + text[1:]
