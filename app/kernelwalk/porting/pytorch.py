"""PyTorch source. It defines `layer`, which takes (batch, channels, *sizes)."""

from kernelwalk.core.plan import Plan
from kernelwalk.porting import steps
from kernelwalk.porting.steps import Pairs, Weights, any_cells
from kernelwalk.porting.writing import array, call, comment, option, script, sizes, stacked

_IMPORT = "from torch import nn"
_PADS = {"zeros": "Zero", "reflect": "Reflection", "replicate": "Replication"}


def source(plan: Plan, weights: Weights) -> str:
    if plan.adaptive:
        name = f"Adaptive{'Max' if plan.takes_max else 'Avg'}Pool{plan.rank}d"
        return script(_IMPORT, call(f"layer = nn.{name}(", sizes(plan.output)))
    if not plan.weighted:
        return _pool(plan)
    body, holder = _transposed(plan) if plan.transposed else _conv(plan)
    values = [
        array("w = torch.tensor(", weights.w, ").float()") if weights.w is not None else "",
        array("b = torch.tensor(", weights.bias, ").float()") if weights.bias is not None else "",
        f"{holder}.weight = nn.Parameter(w)" if weights.w is not None else "",
        f"{holder}.bias = nn.Parameter(b)" if weights.bias is not None else "",
    ]
    imports = ["import numpy as np" if "np." in body else "", "import torch" if any(values) else ""]
    return script([*imports, _IMPORT], body, [weights.remark, *values])


def _last_axis_first(pairs: Pairs, sign: int = 1) -> tuple[int, ...]:
    return tuple(sign * side for pair in reversed(pairs) for side in pair)


def _pad(kind: str, pairs: Pairs, *more: str, sign: int = 1) -> list[str]:
    if not any_cells(pairs):
        return []
    return [call(f"nn.{kind}Pad{len(pairs)}d(", _last_axis_first(pairs, sign), *more)]


def _chain(before: list[str], name: str, arguments: list[str], after: list[str]) -> tuple[str, str]:
    """The statement that defines `layer`, and the expression for the module that has weights."""
    if not before and not after:
        return call(f"layer = nn.{name}(", *arguments), "layer"
    inner = call(f"nn.{name}(", *arguments, indent=4).replace("\n    ", "\n").lstrip()
    return stacked("layer = nn.Sequential(", [*before, inner, *after]), f"layer[{len(before)}]"


def _conv_arguments(plan: Plan, *padding: str) -> list[str]:
    return [
        str(plan.in_channels),
        str(plan.out_channels),
        option("kernel_size", sizes(plan.kernel)),
        option("stride", sizes(axis.stride for axis in plan.axes), 1),
        *padding,
        option("dilation", sizes(axis.dilation for axis in plan.axes), 1),
        option("groups", plan.groups, 1),
        option("bias", plan.has_bias, True),
    ]


def _even_padding(plan: Plan) -> str:
    return option("padding", sizes(axis.before for axis in plan.axes), 0)


def _conv(plan: Plan) -> tuple[str, str]:
    name, mode = f"Conv{plan.rank}d", option("padding_mode", f'"{plan.padding_mode}"', '"zeros"')
    if steps.needs_indexing(plan):
        lack = (
            "has no symmetric padding"
            if plan.padding_mode == "symmetric"
            else "mirrors or wraps only once"
        )
        lines = [comment(f"PyTorch {lack}, so the cells are picked by index.")]
        lines += [call(f"conv = nn.{name}(", *_conv_arguments(plan)), "", "def layer(x):"]
        for position, axis in enumerate(plan.axes, start=2):
            lines.append(steps.padded_cells(plan, axis, "cells", indent=4))
            lines.append(f"    x = x[{':, ' * position}cells]")
        return "\n".join([*lines, "    return conv(x)"]), "conv"
    if all(axis.before == axis.after for axis in plan.axes):
        return _chain([], name, _conv_arguments(plan, _even_padding(plan), mode), [])
    if all(
        a.stride == 1 and (a.before, a.after) == ((a.span - 1) // 2, a.span // 2) for a in plan.axes
    ):
        return _chain([], name, _conv_arguments(plan, 'padding="same"', mode), [])
    pad = _pad(_PADS.get(plan.padding_mode, "Circular"), steps.declared(plan))
    return _chain(pad, name, _conv_arguments(plan), [])


def _transposed(plan: Plan) -> tuple[str, str]:
    name = f"ConvTranspose{plan.rank}d"
    extras = [axis.before - axis.after + axis.output_padding for axis in plan.axes]
    pairs = zip(plan.axes, extras, strict=True)
    if all(a.before >= 0 and 0 <= extra < max(a.stride, a.dilation) for a, extra in pairs):
        padding = _even_padding(plan), option("output_padding", sizes(extras), 0)
        return _chain([], name, _conv_arguments(plan, *padding), [])
    pads, crops = steps.pad_and_crop(plan)
    crop = [f"# Negative padding crops.\n{step}" for step in _pad("Zero", crops, sign=-1)]
    return _chain(_pad("Zero", pads), name, _conv_arguments(plan), crop)


def _pool(plan: Plan) -> str:
    name = f"{'Max' if plan.takes_max else 'Avg'}Pool{plan.rank}d"
    dilation = option("dilation", sizes(axis.dilation for axis in plan.axes), 1)
    stride = option("stride", sizes(axis.stride for axis in plan.axes))
    window = [option("kernel_size", sizes(plan.kernel)), stride, dilation]
    direct = all(axis.before == axis.after <= axis.kernel // 2 for axis in plan.axes)
    if not plan.takes_max:
        too_small = plan.rank == 3 and any(axis.input < axis.kernel for axis in plan.axes)
        direct = direct and not too_small
        if dilation or not (direct or steps.zeros_count(plan)):
            return _average_by_hand(plan)
    if direct:
        window += [_even_padding(plan), option("ceil_mode", plan.ceil_mode, False)]
        if not plan.takes_max and _even_padding(plan):
            window.append(option("count_include_pad", plan.count_include_pad, True))
        return script(_IMPORT, _chain([], name, window, [])[0])
    pads = steps.under_windows(plan)
    pad = _pad("Constant", pads, '-float("inf")') if plan.takes_max else _pad("Zero", pads)
    return script(_IMPORT, _chain(pad, name, window, [])[0])


def _average_by_hand(plan: Plan) -> str:
    sums = ["def window_sums(x, padding):", "    x = nn.functional.pad(x, padding)"]
    for position, axis in enumerate(plan.axes, start=2):
        cut, loop = steps.each_tap(axis, position)
        sums += ["    x = sum(", f"        {cut}", f"        {loop}", "    )"]
    block, around = steps.counted_cells(plan)
    layer = [
        "def layer(x):",
        call("ones = x.new_ones(", 1, 1, *block, indent=4),
        call("count = window_sums(", "ones", _last_axis_first(around), indent=4),
        call("total = window_sums(", "x", _last_axis_first(steps.under_windows(plan)), indent=4),
        "    return total / count",
    ]
    why = comment("nn.AvgPool cannot place or divide these windows, so they are summed by hand.")
    return script(_IMPORT, [why, *sums, "    return x"], layer)
