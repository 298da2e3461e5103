"""A layer spelled out in explicit fields, and its transposed twin."""

from kernelwalk.core.plan import Axis, Op, Plan
from kernelwalk.spec.sizes import looks_like_picture, padding_text, sizes_text


def explicit_fields(plan: Plan) -> dict[str, str]:
    """Fields that mean this layer with no framework. Those at their defaults are left out."""
    fields = {"op": plan.op, "input": sizes_text(plan.input, collapse=False)}
    if plan.adaptive:
        fields["output_size"] = sizes_text(plan.output)
    else:
        fields["kernel"] = sizes_text(plan.kernel)
        fields["stride"] = sizes_text(axis.stride for axis in plan.axes)
        fields["dilation"] = sizes_text(axis.dilation for axis in plan.axes)
        fields["padding"] = padding_text((max(axis.before, 0), axis.after) for axis in plan.axes)
        fields["output_padding"] = sizes_text(axis.output_padding for axis in plan.axes)
    fields["in_channels"] = str(plan.in_channels)
    if plan.weighted:
        fields |= {"out_channels": str(plan.out_channels), "groups": str(plan.groups)}
        fields |= {"padding_mode": plan.padding_mode, "flip": str(plan.flip).lower()}
    fields["ceil_mode"] = str(plan.ceil_mode).lower()
    if plan.op == "avg_pool":
        fields["count_include_pad"] = str(plan.count_include_pad).lower()
    spelled = {name: text for name, text in fields.items() if _DEFAULTS.get(name) != text}
    if looks_like_picture(plan.input):  # the count of channels says that it is a volume
        spelled["in_channels"] = fields["in_channels"]
    return spelled


_DEFAULTS = {
    **dict.fromkeys(("dilation", "in_channels", "out_channels", "groups"), "1"),
    **dict.fromkeys(("padding", "output_padding"), "0"),
    **dict.fromkeys(("flip", "ceil_mode"), "false"),
    "padding_mode": "zeros",
    "count_include_pad": "true",
}


def _direct(axis: Axis) -> Axis:
    # Output padding of a stride or more would make room for one more window.
    after = max(axis.after - max(axis.output_padding - axis.stride + 1, 0), 0)
    return axis._replace(input=axis.output, output=axis.input, after=after, output_padding=0)


def twin(plan: Plan) -> Plan:
    """The layer whose matrix is the transpose of this one's, under zero padding.

    Its weights have the same layout, so w carries over.
    """
    if plan.transposed:
        axes = [_direct(axis) for axis in plan.axes]
    else:
        axes = [
            a._replace(input=a.output, output=a.input, output_padding=a.leftover) for a in plan.axes
        ]
    op: Op = "conv" if plan.transposed else "conv_transpose"
    return Plan(op, tuple(axes), plan.out_channels, plan.in_channels, plan.groups, flip=plan.flip)
