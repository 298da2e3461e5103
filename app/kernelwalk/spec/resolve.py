"""From the fields that were given to one explicit layer, or to the reason why there is none."""

from dataclasses import replace
from itertools import repeat
from math import gcd, isqrt
from typing import TypeVar

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import (
    AXIS_NAMES,
    Axis,
    Op,
    Plan,
    Sizes,
    adaptive_axis,
    direct_output,
    effective_kernel,
    times,
)
from kernelwalk.spec.frameworks import RULES, AxisPadding, Rules
from kernelwalk.spec.layer import IDLE_FIELDS, OP_NAMES, LayerSpec, field_text
from kernelwalk.spec.padding import named_padding
from kernelwalk.spec.refusal import RefusalError
from kernelwalk.spec.sizes import padding_text, sizes_text
from kernelwalk.spec.tensors import check_shapes, implied_sizes, shares_one_kernel

T = TypeVar("T")


def resolve(spec: LayerSpec) -> Plan:
    plan, rules = unchecked_plan(spec), RULES[spec.framework]
    try:
        rules.check(spec, plan)
    except RefusalError as refusal:
        raise refusal.advising(refusal.fix, plan, _with_fix(spec, refusal.fix)) from None
    check_shapes(spec, plan)
    remarks = list(rules.remarks(spec, plan))
    if plan.weighted and shares_one_kernel(spec, plan):
        remarks.append(
            "One kernel serves every channel here. That is a special case: in general each "
            "filter has its own slice of weights for each input channel."
        )
    return replace(plan, remarks=tuple(remarks)) if remarks else plan


def _with_fix(spec: LayerSpec, fix: dict[str, str]) -> Plan | None:
    try:
        parsed = LayerSpec.parse(fix)
        return unchecked_plan(spec.model_copy(update={name: getattr(parsed, name) for name in fix}))
    except InputError:
        return None


def no_use_for(op: Op, field: str) -> InputError:
    message = f"{OP_NAMES[op].capitalize()} has no use for {field}. Leave it out."
    return InputError(field, message, {field: ""})


def unchecked_plan(spec: LayerSpec) -> Plan:
    """The layer that the fields mean in their framework, which may yet refuse it."""
    if idle := IDLE_FIELDS[spec.op] & spec.model_fields_set:
        raise no_use_for(spec.op, min(idle))
    rules = RULES[spec.framework]
    size, kernel, in_channels, out_channels = implied_sizes(spec)
    weighted = spec.op in ("conv", "conv_transpose")
    groups = (spec.groups or 1) if weighted else in_channels
    _check_channels(spec, weighted, in_channels, out_channels, groups)
    if spec.op == "conv_transpose" and spec.padding_mode not in (None, "zeros"):
        message = (
            f"A transposed layer's padding removes cells, so it has no {spec.padding_mode} mode."
        )
        raise InputError("padding_mode", message, {"padding_mode": ""})
    plan = Plan(
        spec.op,
        _axes(spec, rules, size, kernel),
        in_channels,
        out_channels,
        groups,
        spec.padding_mode or "zeros",
        bool(spec.ceil_mode),
        rules.count_include_pad if spec.count_include_pad is None else spec.count_include_pad,
        bool(spec.flip),
        spec.bias is not None and spec.bias is not False,
    )
    if min(plan.output) < 1:
        raise _cropped_away(spec, plan) if plan.transposed else _kernel_too_large(plan)
    return plan


def per_axis(value: tuple[T, ...], rank: int, field: str) -> tuple[T, ...]:
    if len(value) == rank:
        return value
    if len(value) == 1:
        return value * rank
    hint = " Write before and after as 0:1, or [[0, 1]]." if field == "padding" else ""
    raise InputError(
        field,
        f"{field} has {len(value)} sizes, but the input has {rank}. Give one size for all axes, "
        f"or one for each axis.{hint}",
        {field: field_text(field, value[-1:])},
    )


def _check_channels(spec: LayerSpec, weighted: bool, ins: int, outs: int, groups: int) -> None:
    if not weighted and outs != ins:
        message = f"A pool keeps its {ins} channels, so out_channels cannot be {outs}."
        raise InputError("out_channels", message, {"out_channels": ""})
    if ins % groups or outs % groups:
        fix = {"groups": str(_nearest_divisor(gcd(ins, outs), groups))}
        if ins % groups == 0 and spec.out_channels is None:
            fix = {"out_channels": str(groups)}
        raise InputError(
            "groups",
            f"groups ({groups}) must divide both in_channels ({ins}) and out_channels ({outs}). "
            + "".join(f"{field}={value} would work." for field, value in fix.items()),
            fix,
        )


def _nearest_divisor(number: int, wanted: int) -> int:
    small = [n for n in range(1, isqrt(number) + 1) if number % n == 0]
    return min([*small, *(number // n for n in small)], key=lambda n: (abs(n - wanted), n))


def _axes(spec: LayerSpec, rules: Rules, size: Sizes, kernel: Sizes | None) -> tuple[Axis, ...]:
    rank = len(size)
    wanted = per_axis(spec.output_size, rank, "output_size") if spec.output_size else None
    if spec.op.startswith("adaptive"):
        if wanted is None:
            message = "An adaptive pool needs the size of its output, as in output_size=1."
            raise InputError("output_size", message, {"output_size": "1"})
        return tuple(map(adaptive_axis, size, wanted))
    if kernel is None:
        raise InputError("kernel", "kernel is required, as in kernel=3.", {"kernel": "3"})
    kernel = per_axis(kernel, rank, "kernel")
    strides_by_kernel = spec.op.endswith("pool") and rules.pool_stride_is_kernel
    stride = per_axis(spec.stride or (kernel if strides_by_kernel else (1,)), rank, "stride")
    dilation = per_axis(spec.dilation or (1,), rank, "dilation")
    paddings: tuple[AxisPadding, ...] = (
        (spec.padding,) * rank
        if isinstance(spec.padding, str)
        else per_axis(spec.padding or ((0, 0),), rank, "padding")
    )
    if spec.op == "conv_transpose":
        extra = per_axis(spec.output_padding or (0,), rank, "output_padding")
        stamps = zip(size, kernel, stride, dilation, extra, strict=True)
        uncropped = [Axis(i, 0, k, s, d, output_padding=a) for i, k, s, d, a in stamps]
        return _transposed_axes(spec, rules, uncropped, paddings, wanted)
    axes = []
    for i, k, s, d, padding in zip(size, kernel, stride, dilation, paddings, strict=True):
        span = effective_kernel(k, d)
        before, after = named_padding(padding, i, span, s) if isinstance(padding, str) else padding
        output = direct_output(i, span, s, before, after, bool(spec.ceil_mode))
        axes.append(Axis(i, output, k, s, d, before, after))
    return tuple(axes)


def _transposed_axes(
    spec: LayerSpec,
    rules: Rules,
    uncropped: list[Axis],
    paddings: tuple[AxisPadding, ...],
    wanted: Sizes | None,
) -> tuple[Axis, ...]:
    targets = wanted or (None,) * len(uncropped)
    axes = tuple(map(rules.transposed_axis, uncropped, paddings, targets, repeat(spec)))
    nearest = tuple(axis.output for axis in axes)
    if wanted and wanted != nearest and min(nearest) > 0:
        too_small = next(a < b for a, b in zip(wanted, nearest, strict=True) if a != b)
        change = "more padding or a smaller" if too_small else "less padding or a larger"
        raise InputError(
            "output_size",
            f"This layer cannot give {times(wanted)}. The nearest size is {times(nearest)}. "
            f"To get closer, use {change} stride or kernel.",
            {"output_size": sizes_text(nearest)},
        )
    return axes


def _first_empty(plan: Plan) -> tuple[Axis, str]:
    named = zip(plan.axes, AXIS_NAMES[plan.rank], strict=True)
    return next((axis, name) for axis, name in named if axis.output < 1)


def _kernel_too_large(plan: Plan) -> InputError:
    axis, name = _first_empty(plan)
    dilated = f" ({axis.kernel} with dilation {axis.dilation})" if axis.span > axis.kernel else ""
    padded = " with its padding" if axis.padded > axis.input else ""
    # ceil_mode lets the one window hang over the edge by less than a stride.
    rooms = [(a, a.padded + a.stride - 1 if plan.ceil_mode else a.padded) for a in plan.axes]
    if all(a.kernel <= room for a, room in rooms):
        field = "dilation"
        nearest = [
            a.dilation if a.output > 0 else (room - 1) // (a.kernel - 1) for a, room in rooms
        ]
    else:
        field = "kernel"
        nearest = [min(a.kernel, (room - 1) // a.dilation + 1) for a, room in rooms]
    return InputError(
        field,
        f"The kernel spans {axis.span} cells{dilated}, but the input's {name} is only "
        f"{axis.padded}{padded}. The nearest {field} that fits is {sizes_text(nearest)}.",
        {field: sizes_text(nearest)},
    )


def _largest_crop(axis: Axis) -> tuple[int, int]:
    """The padding nearest to this axis's that leaves a cell. The larger side gives way first."""
    if axis.output > 0:
        return max(axis.before, 0), axis.after
    spare = axis.output + axis.before + axis.after - 1
    smaller = min(axis.before, axis.after, spare // 2)
    larger = smaller if axis.before == axis.after else spare - smaller
    return (smaller, larger) if axis.before < axis.after else (larger, smaller)


def _cropped_away(spec: LayerSpec, plan: Plan) -> InputError:
    axis, name = _first_empty(plan)
    if spec.padding == "same":  # Keras's, which an explicit output padding shortens
        message = f"With this output_padding, “same” leaves a {name} of 0. Leave it out."
        return InputError("output_padding", message, {"output_padding": ""})
    pairs = [_largest_crop(a) for a in plan.axes]
    crop = axis.before + axis.after
    return InputError(
        "padding",
        f"A transposed layer's padding is cut off its output. Cutting {crop} cells off a {name} of "
        f"{axis.output + crop} leaves none. The nearest that works is {padding_text(pairs)}.",
        {"padding": padding_text(pairs)},
    )
