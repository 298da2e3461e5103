"""ONNX's convolutions, pools, padding and resizing."""

from typing import Any

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.plan import PaddingMode
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, current_graph, followed_by, misfit
from kernelwalk.networks.onnx.call import Call, Known, NoOnnxRuleError
from kernelwalk.networks.ops.functions import OF_ONE
from kernelwalk.networks.ops.shapes import dim_of, shown
from kernelwalk.networks.stencils import Alignment, Interpolation

_AUTO_PADS = {"VALID": "valid", "SAME_UPPER": "same", "SAME_LOWER": "same_lower"}
_PAD_MODES: dict[str, PaddingMode] = {"constant": "zeros", "reflect": "reflect"}
_PAD_MODES |= {"edge": "replicate", "wrap": "circular"}
_INTERPOLATIONS: dict[str, Interpolation] = {"nearest": "nearest", "cubic": "cubic"}
_INTERPOLATIONS |= {"linear": "linear", "bilinear": "linear"}
_ALIGNMENTS: dict[str, Alignment] = {"asymmetric": "starts", "align_corners": "corners"}


def _window(call: Call, kernel: tuple[int, ...]) -> dict[str, Any]:
    rank = len(kernel)
    if not 1 <= rank <= 3:
        raise NoOnnxRuleError
    if min(kernel) < 1 or max(kernel) > limits.SIZE.most:
        raise ValueError("its kernel is empty, or too large")
    if call.x.rank != rank + 2:
        raise misfit(call.op.lower(), [call.x], f"it is {rank}-D, but gets {shown(call.x)}")
    pads, auto_pad = call.sizes("pads", 2 * rank, 0), call.text("auto_pad", "NOTSET")
    pairs = tuple(zip(pads[:rank], pads[rank:], strict=True))
    return {
        "rank": rank,
        "kernel": kernel,
        "stride": call.sizes("strides", rank, 1),
        "dilation": call.sizes("dilations", rank, 1),
        "padding": pairs if auto_pad == "NOTSET" else _AUTO_PADS[auto_pad],
    }


def conv(call: Call) -> Tensor:
    first, second, *kernel = call.tensor(1).shape
    groups, fields = call.integer("group", 1), _window(call, tuple(kernel))
    if min(first, second, groups) < 1:
        raise ValueError("it has no channels")
    limits.SIZE.check(max(first, second * groups), "model")
    if call.op != "ConvTranspose":
        op = "conv"
        fields |= {"expects": second * groups, "out_channels": first}
    else:
        op = "conv_transpose"
        fields |= {"expects": first, "out_channels": second * groups}
        extra = call.sizes("output_padding", len(kernel), 0)
        fields["output_padding"] = extra if any(extra) else None
        if wanted := call.integers("output_shape"):
            fields["output_size"] = wanted[-len(kernel) :]
    y = ops.window(op, call.x, *call.among(1, 2), groups=groups, bias=call.has(2), **fields)
    y = ops.elementwise("add", y, call.tensor(3)) if call.has(3) else y  # a fused skip
    if fused := call.text("activation", "").lower():
        return followed_by(y, OF_ONE.get(fused), fused)
    return y


def pool(call: Call) -> list[Tensor]:
    fields = _window(call, call.integers("kernel_shape"))
    if call.op == "AveragePool":
        fields["count_include_pad"] = bool(call.integer("count_include_pad", 0)) or None
    op = "max_pool" if call.op == "MaxPool" else "avg_pool"
    pooled = ops.window(op, call.x, ceil_mode=bool(call.integer("ceil_mode", 0)) or None, **fields)
    pooled = followed_by(pooled, None, "lp_pool") if call.op == "LpPool" else pooled
    return [pooled, ops.places(pooled)]  # the second stands for the places of the maxima


def global_pool(call: Call) -> Tensor:
    if not 3 <= call.x.rank <= 5:
        raise NoOnnxRuleError
    op = "adaptive_max_pool" if call.op == "GlobalMaxPool" else "adaptive_avg_pool"
    pooled = ops.window(op, call.x, rank=call.x.rank - 2, output_size=(1,))
    return followed_by(pooled, None, "lp_pool") if call.op == "GlobalLpPool" else pooled


def unpool(call: Call) -> Tensor:
    kernel = call.integers("kernel_shape")
    fields = _window(call, kernel)
    if fields["stride"] != kernel or any(call.integers("pads")):
        raise NoOnnxRuleError
    spread = ops.repeat(call.x, (1, 1, *kernel), each_cell=True)
    wanted = call.integers("output_shape", 2) or spread.shape
    margins = {n: (0, size - spread.shape[n]) for n, size in enumerate(wanted) if n > 1}
    placed = ops.repeat(call.tensor(1), (1, 1, *kernel), each_cell=True)
    unpooled = ops.elementwise("max_unpool", spread, placed)
    return unpooled if wanted == spread.shape else ops.pad(unpooled, margins)


def pad(call: Call) -> Tensor:
    x, mode = call.x, _PAD_MODES[call.text("mode", "constant")]
    pads = call.integers("pads", 1) or call.integers("paddings")
    dims = call.integers("axes", 3) or range(x.rank)
    pairs = zip(dims, pads[: len(dims)], pads[len(dims) :], strict=True)
    margins = {dim: (before, after) for dim, before, after in pairs if before or after}
    if not margins:
        return x
    op = "pad" if max(pads) > 0 else "crop"
    if call.has(2) and not isinstance(call.inputs[2], Known):
        return followed_by(ops.pad(x, margins, mode, op), None, "padding with a computed value")
    value = call.numbers("", 2) or [call.attributes.get("value", 0)]
    return ops.pad(x, margins, mode, op, value[0])


def resize(call: Call) -> Tensor:
    x, is_old = call.x, call.op == "Upsample" or call.opset < 11
    dims = [dim_of("upsample", x, dim) for dim in call.integers("axes") or range(x.rank)]
    transformation = call.text("coordinate_transformation_mode", "half_pixel")
    keeps_aspect = call.text("keep_aspect_ratio_policy", "stretch") != "stretch"
    if transformation == "tf_crop_and_resize" or keeps_aspect:
        raise NoOnnxRuleError
    scales = call.numbers("scales", 1 if is_old else 2)
    # Runtimes multiply in single precision, which can round up to the next cell.
    sizes = call.integers("sizes", 3) or [
        int(np.float32(x.shape[dim]) * np.float32(by)) for dim, by in zip(dims, scales, strict=True)
    ]
    if len(sizes) != len(dims):
        raise ValueError("it has too few or too many sizes")
    changes = [
        n for n, dim in enumerate(dims) if sizes[n] != x.shape[dim] or (scales and scales[n] != 1)
    ]
    if not changes:
        return ops.elementwise("resize", x, compute=OF_ONE["identity"])
    mode = _INTERPOLATIONS[call.text("mode", "nearest")]
    alignment = "starts" if is_old else _ALIGNMENTS.get(transformation, "centres")
    floors = call.text("nearest_mode", "round") == "floor"
    usual = floors == (alignment == "starts" or transformation == "tf_half_pixel_for_nn")
    is_odd = (
        mode == "nearest" and not is_old and (not usual or call.text("nearest_mode", "") == "ceil")
    )
    if is_odd:
        current_graph().notes.append(
            "A Resize rounds to the nearest cell in an unusual way, so a field may lie one of its "
            "input's cells from where it is shown."
        )
    resized = ops.resize(
        x,
        [dims[n] for n in changes],
        sizes=[sizes[n] for n in changes],
        scales=[float(f"{scales[n]:.7g}") for n in changes] if scales else None,
        mode=mode,
        alignment=alignment,
        antialias=bool(call.integer("antialias", 0)),
    )
    # Only when it enlarges by a whole factor does no cell lie halfway between two.
    has_ties = (
        mode == "nearest"
        and not (floors or is_old)
        and any(sizes[n] % x.shape[dims[n]] for n in changes)
    )
    return followed_by(resized, None, "this way of rounding") if is_odd or has_ties else resized
