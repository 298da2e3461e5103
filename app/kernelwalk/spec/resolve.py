"""From the fields that were given to one explicit layer, or to the reason why there is none."""

from dataclasses import replace
from math import gcd
from typing import TypeVar

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import (
    AXIS_NAMES,
    Axis,
    Plan,
    Sizes,
    adaptive_axis,
    direct_output,
    effective_kernel,
)
from kernelwalk.spec.frameworks import RULES, AxisPadding, Rules
from kernelwalk.spec.layer import IDLE_FIELDS, LayerSpec, field_text
from kernelwalk.spec.padding import named_padding
from kernelwalk.spec.sizes import padding_text, sizes_text
from kernelwalk.spec.tensors import check_shapes, implied_sizes, shares_one_kernel

T = TypeVar("T")


def resolve(spec: LayerSpec) -> Plan:
    for name in sorted(IDLE_FIELDS[spec.op] & spec.model_fields_set):
        raise InputError(name, f"{spec.op} has no use for {name}. Leave it out.", {name: ""})
    rules = RULES[spec.framework]
    size, kernel, in_channels, out_channels = implied_sizes(spec)
    weighted = spec.op in ("conv", "conv_transpose")
    groups = (spec.groups or 1) if weighted else in_channels
    _check_channels(spec, weighted, in_channels, out_channels, groups)
    if spec.op == "conv_transpose" and spec.padding_mode not in (None, "zeros"):
        message = f"A transposed layer's padding is a crop, so it cannot be {spec.padding_mode}."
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
        raise _cropped_away(plan) if plan.transposed else _kernel_too_large(spec, plan)
    rules.check(spec, plan)
    check_shapes(spec, plan)
    remarks = list(rules.remarks(spec, plan))
    if weighted and shares_one_kernel(spec, plan):
        remarks.append(
            "One kernel serves every channel here. That is a special case: in general each "
            "filter has its own slice of weights for each input channel."
        )
    return replace(plan, remarks=tuple(remarks)) if remarks else plan


def _per_axis(value: tuple[T, ...], rank: int, field: str) -> tuple[T, ...]:
    if len(value) == rank:
        return value
    if len(value) == 1:
        return value * rank
    hint = " Write before and after as 0:1, or [[0, 1]]." if field == "padding" else ""
    raise InputError(
        field,
        f"{field} has {len(value)} sizes, but the input has {rank}. Give one, or {rank}.{hint}",
        {field: field_text(field, value[-1:])},
    )


def _check_channels(spec: LayerSpec, weighted: bool, ins: int, outs: int, groups: int) -> None:
    if not weighted and outs != ins:
        message = f"A pool keeps its {ins} channels, so out_channels cannot be {outs}."
        raise InputError("out_channels", message, {"out_channels": ""})
    if ins % groups or outs % groups:
        common = gcd(ins, outs, groups)
        fix = {"groups": str(common)}
        if ins % groups == 0 and spec.out_channels is None:
            fix = {"out_channels": str(groups)}
        raise InputError(
            "groups",
            f"groups ({groups}) must divide both in_channels ({ins}) and out_channels ({outs}). "
            + "".join(f"{field}={value} would." for field, value in fix.items()),
            fix,
        )


def _axes(spec: LayerSpec, rules: Rules, size: Sizes, kernel: Sizes | None) -> tuple[Axis, ...]:
    rank = len(size)
    wanted = _per_axis(spec.output_size, rank, "output_size") if spec.output_size else None
    if spec.op.startswith("adaptive"):
        if wanted is None:
            message = f"{spec.op} needs output_size, as in output_size=1."
            raise InputError("output_size", message, {"output_size": "1"})
        return tuple(map(adaptive_axis, size, wanted))
    if kernel is None:
        raise InputError("kernel", "kernel is required, as in kernel=3.", {"kernel": "3"})
    kernel = _per_axis(kernel, rank, "kernel")
    strides_by_kernel = spec.op.endswith("pool") and rules.pool_stride_is_kernel
    stride = _per_axis(spec.stride or (kernel if strides_by_kernel else (1,)), rank, "stride")
    dilation = _per_axis(spec.dilation or (1,), rank, "dilation")
    paddings: tuple[AxisPadding, ...] = (
        (spec.padding,) * rank
        if isinstance(spec.padding, str)
        else _per_axis(spec.padding or ((0, 0),), rank, "padding")
    )
    axes = []
    for n, (i, k, s, d, padding) in enumerate(
        zip(size, kernel, stride, dilation, paddings, strict=True)
    ):
        if spec.op == "conv_transpose":
            extra = _per_axis(spec.output_padding or (0,), rank, "output_padding")[n]
            axis = Axis(i, 0, k, s, d, output_padding=extra)
            axes.append(rules.transposed_axis(axis, padding, wanted[n] if wanted else None, spec))
            continue
        span = effective_kernel(k, d)
        before, after = named_padding(padding, i, span, s) if isinstance(padding, str) else padding
        output = direct_output(i, span, s, before, after, bool(spec.ceil_mode))
        axes.append(Axis(i, output, k, s, d, before, after))
    return tuple(axes)


def _first_empty(plan: Plan) -> tuple[Axis, str]:
    named = zip(plan.axes, AXIS_NAMES[plan.rank], strict=True)
    return next((axis, name) for axis, name in named if axis.output < 1)


def _kernel_too_large(spec: LayerSpec, plan: Plan) -> InputError:
    axis, name = _first_empty(plan)
    dilated = f" ({axis.kernel} with dilation {axis.dilation})" if axis.span > axis.kernel else ""
    padded = " with its padding" if axis.padded > axis.input else ""
    if all(a.kernel <= a.padded for a in plan.axes):
        field = "dilation"
        nearest = [min(a.dilation, (a.padded - 1) // (a.kernel - 1 or 1) or 1) for a in plan.axes]
    else:
        field = "kernel"
        # Named padding shrinks with the kernel, so only the input is sure to be there.
        room = [a.input if isinstance(spec.padding, str) else a.padded for a in plan.axes]
        nearest = [
            min(a.kernel, (cells - 1) // a.dilation + 1)
            for a, cells in zip(plan.axes, room, strict=True)
        ]
    return InputError(
        field,
        f"The kernel spans {axis.span} cells{dilated}, but the input's {name} is only "
        f"{axis.padded}{padded}. The nearest {field} that fits is {sizes_text(nearest)}.",
        {field: sizes_text(nearest)},
    )


def _cropped_away(plan: Plan) -> InputError:
    axis, name = _first_empty(plan)
    pairs = []
    for a in plan.axes:
        most = (a.output + a.before + a.after - 1) // 2
        pairs.append(
            (a.before, a.after) if a.output > 0 else (min(a.before, most), min(a.after, most))
        )
    crop = axis.before + axis.after
    return InputError(
        "padding",
        f"Padding crops a transposed layer: it takes {crop} cells off a {name} of "
        f"{axis.output + crop}, and leaves none. The nearest that works is {padding_text(pairs)}.",
        {"padding": padding_text(pairs)},
    )
