"""Keras 3 source. It defines `layer`, which takes (batch, *sizes, channels)."""

import numpy as np

from kernelwalk.core.plan import Plan, uncropped_output
from kernelwalk.porting import steps
from kernelwalk.porting.steps import Pairs, Weights, any_cells
from kernelwalk.porting.writing import array, call, comment, option, script, sizes
from kernelwalk.spec.frameworks import KERAS_SINCE, runs_as_depthwise, stride_with_dilation
from kernelwalk.spec.padding import named_padding

_IMPORTS = {"keras.": "import keras", "np.": "import numpy as np"}
_SAME = 'padding="same"'


def source(plan: Plan, weights: Weights) -> str:
    if not plan.weighted:
        return _with_imports(_pool(plan))
    body = _transposed(plan) if plan.transposed else _conv(plan)
    return _with_imports(script(body, [weights.remark, *_values(plan, weights, body)]).rstrip())


def _with_imports(body: str) -> str:
    modules = ", ".join(name for name in ("layers", "ops") if f"{name}." in body)
    used = [line for name, line in _IMPORTS.items() if name in body]
    if "output_padding" in body:
        body = f"# Runs {KERAS_SINCE['output_padding']}.\n{body}"
    return script([*used, f"from keras import {modules}"], body)


def _values(plan: Plan, weights: Weights, body: str) -> list[str]:
    if weights.w is None and weights.bias is None:
        return []
    lines = []
    if "keras.Model" not in body:
        lines.append(f"layer.build({(None, *plan.input, plan.in_channels)})")
    w = None if weights.w is None else np.moveaxis(weights.w, (0, 1), (-1, -2))
    if w is not None and "Depthwise" in body:
        w = w.reshape(*plan.kernel, plan.in_channels, -1)
    for name, values in (("kernel", w), ("bias", weights.bias)):
        if values is None:
            continue
        lines.append(array(f"{name} = np.array(", values, ').astype("float32")', row_axes=3))
        if plan.transposed and plan.groups > 1:
            lines.append(f"parts = np.split({name}, {plan.groups}, axis=-1)")
            lines += ["for conv, part in zip(convs, parts):", f"    conv.{name}.assign(part)"]
        else:
            lines.append(f"{'conv' if 'keras.Model' in body else 'layer'}.{name}.assign({name})")
    return lines


def _model(plan: Plan, lines: list[str], why: str = "") -> str:
    shape = (*plan.input, plan.in_channels)
    start = [comment(why), call("x = inputs = keras.Input(", shape)]
    return "\n".join(filter(None, [*start, *lines, "layer = keras.Model(inputs, x)"]))


def _margins(kind: str, pairs: Pairs) -> str:
    if not any_cells(pairs):
        return ""
    sides = {side for pair in pairs for side in pair}
    cells = sides.pop() if len(sides) == 1 else pairs[0] if len(pairs) == 1 else tuple(pairs)
    return call(f"x = layers.{kind}{len(pairs)}D(", cells, close=")(x)")


def _all_axes(pairs: Pairs) -> list[tuple[int, int]]:
    return [(0, 0), *pairs, (0, 0)]


def _is_same(plan: Plan, pads: Pairs) -> bool:
    return pads == [named_padding("same", a.input, a.span, a.stride) for a in plan.axes]


def _strides(plan: Plan) -> str:
    return option("strides", sizes(axis.stride for axis in plan.axes), 1)


def _dilation(plan: Plan) -> str:
    return option("dilation_rate", sizes(axis.dilation for axis in plan.axes), 1)


def _conv_arguments(plan: Plan, *middle: str) -> list[object]:
    return [
        plan.out_channels // (plan.groups if plan.transposed else 1),
        option("kernel_size", sizes(plan.kernel)),
        *middle,
        _dilation(plan),
        "" if plan.transposed else option("groups", plan.groups, 1),
        option("use_bias", plan.has_bias, True),
    ]


def _conv(plan: Plan) -> str:
    name, pads = f"layers.Conv{plan.rank}D(", steps.declared(plan)
    strides, zeros = _strides(plan), plan.padding_mode == "zeros"
    clash = stride_with_dilation(plan)
    named = None
    if not any_cells(pads):
        named = ""
    elif zeros and _is_same(plan, pads):
        named = _SAME
    elif zeros and pads == [(plan.axes[0].span - 1, 0)]:
        named = 'padding="causal"'
    if named is not None and not clash:
        return call(f"layer = {name}", *_conv_arguments(plan, strides, named))
    if named in ("", _SAME) and runs_as_depthwise(named, plan):
        return call(
            f"layer = layers.DepthwiseConv{plan.rank}D(",
            *(option("kernel_size", sizes(plan.kernel)), strides, named, _dilation(plan)),
            option("depth_multiplier", plan.out_channels // plan.groups, 1),
            option("use_bias", plan.has_bias, True),
        )
    lines = [_margins("ZeroPadding", pads)] if zeros else []
    for position, axis in enumerate(plan.axes, start=1):
        if not zeros and (axis.before or axis.after):
            lines.append(steps.padded_cells(plan, axis, "cells"))
            lines.append(f"x = ops.take(x, cells, axis={position})")
    lines += [
        call(f"conv = {name}", *_conv_arguments(plan, "" if clash else strides)),
        "x = conv(x)",
    ]
    if not clash:
        return _model(plan, lines)
    lines.append(f"x = x[:, {', '.join(f'::{axis.stride}' for axis in plan.axes)}]")
    return _model(plan, lines, "Conv layers refuse stride with dilation, so the stride is a slice.")


def _transposed_padding(plan: Plan) -> str | None:
    """The argument that says it directly, if there is one."""
    extras = [axis.output_padding - axis.after for axis in plan.axes]
    pairs = list(zip(plan.axes, extras, strict=True))
    if all(a.before == 0 and extra == max(a.stride - a.span, 0) for a, extra in pairs):
        return ""
    if all(
        a.output == a.input * a.stride and a.before == max(a.span - a.stride, 0) // 2
        for a in plan.axes
    ):
        return _SAME
    if all(a.before == 0 and 0 <= extra < a.stride for a, extra in pairs):
        return option("output_padding", sizes(extras))
    return None


def _transposed(plan: Plan) -> str:
    name, strides = f"layers.Conv{plan.rank}DTranspose(", _strides(plan)
    clash, padding = stride_with_dilation(plan), _transposed_padding(plan)
    if padding is not None and not clash and plan.groups == 1:
        return call(f"layer = {name}", *_conv_arguments(plan, strides, padding))
    lines, crop = [], ""
    if padding is None or clash:
        pads, crops = steps.pad_and_crop(plan)
        lines.append(_margins("ZeroPadding", pads))
        for n, (axis, pad) in enumerate(zip(plan.axes, pads, strict=True)):
            count = axis.input + sum(pad)
            full = uncropped_output(count, axis.span, axis.stride)
            made = full + max(axis.stride - axis.span, 0)
            if clash:
                made = count * axis.stride + axis.span - 1
                lines += _spread(count, axis.stride, n + 1, plan.rank)
            crops[n] = (crops[n][0], crops[n][1] + made - full)
        crop, padding = _margins("Cropping", crops), ""
    arguments = _conv_arguments(plan, "" if clash else strides, padding)
    if plan.groups == 1:
        lines += [call(f"conv = {name}", *arguments), "x = conv(x)"]
    else:
        lines += [
            comment("A transposed layer has no groups in Keras, so each is a layer of its own."),
            "convs = [",
            call(name, *arguments, indent=4),
            f"    for _ in range({plan.groups})\n]",
            f"parts = ops.split(x, {plan.groups}, axis=-1)",
            "ys = [c(p) for c, p in zip(convs, parts)]",
            "x = ops.concatenate(ys, axis=-1)",
        ]
    why = "Keras refuses stride with dilation, so zeros go between the inputs." if clash else ""
    return _model(plan, [*lines, crop], why)


def _spread(count: int, stride: int, position: int, rank: int) -> list[str]:
    """Statements that put stride − 1 zeros after each cell of one axis."""
    if stride == 1:
        return []
    return [
        f"keep = np.arange({count * stride}) % {stride} == 0",
        f"keep = keep.reshape({', '.join(['-1', *['1'] * (rank - position + 1)])})",
        f"x = ops.repeat(x, {stride}, axis={position})",
        'x = x * keep.astype("float32")',
    ]


def _pool(plan: Plan) -> str:
    name = f"{'Max' if plan.takes_max else 'Average'}Pooling{plan.rank}D("
    if plan.adaptive and max(plan.output) == 1:
        return call(f"layer = layers.Global{name}", "keepdims=True")
    if plan.adaptive:
        layer = call(f"layer = layers.Adaptive{name}", sizes(plan.output))
        return f"# Runs {KERAS_SINCE['adaptive']}.\n{layer}"
    pads = steps.under_windows(plan)
    strides = option("strides", sizes(axis.stride for axis in plan.axes))
    window = [option("pool_size", sizes(plan.kernel)), strides]
    if not _dilation(plan):
        if not any_cells(pads):
            return call(f"layer = layers.{name}", *window)
        if _is_same(plan, pads) and (plan.takes_max or not plan.count_include_pad):
            return call(f"layer = layers.{name}", *window, _SAME)
    pool = call(f"x = layers.{name}", *window, close=")(x)")
    if not plan.takes_max:
        if _dilation(plan) or not steps.zeros_count(plan):
            return _average_by_hand(plan)
        return _model(plan, [_margins("ZeroPadding", pads), pool])
    pad = call("x = ops.pad(", "x", _all_axes(pads), "constant_values=-np.inf")
    pad = pad if any_cells(pads) else ""
    if not _dilation(plan):
        return _model(plan, [pad, pool])
    why = "Keras has no dilated pools, so the taps are sliced by hand."
    return _model(plan, [pad, *_over_taps(plan, "max", "")], why)


def _over_taps(plan: Plan, reduction: str, margin: str) -> list[str]:
    lines = []
    for position, axis in enumerate(plan.axes, start=1):
        cut, loop = steps.each_tap(axis, position)
        lines += ["taps = [", f"    {cut}", f"    {loop}", "]"]
        lines.append(f"x = ops.{reduction}(ops.stack(taps), 0)")
    return [margin + line for line in lines]


def _average_by_hand(plan: Plan) -> str:
    block, around = steps.counted_cells(plan)
    sums = ["def window_sums(x, padding):", "    x = ops.pad(x, padding)"]
    average = [
        "def average(x):",
        call("ones = ops.ones(", (1, *block, 1), indent=4),
        call("count = window_sums(", "ones", _all_axes(around), indent=4),
        call("total = window_sums(", "x", _all_axes(steps.under_windows(plan)), indent=4),
        "    return total / count",
    ]
    why = comment("Keras's pools cannot place or divide these windows, so they are summed by hand.")
    layer = call("layer = layers.Lambda(", "average", (*plan.output, plan.out_channels))
    blocks = [why, *sums, *_over_taps(plan, "sum", "    "), "    return x"]
    return script(blocks, average, layer).rstrip()
