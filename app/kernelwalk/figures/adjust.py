"""The controls that `adjust` asks for, each with the values that it can take."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TypedDict

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Plan
from kernelwalk.figures.options import FigureSpec
from kernelwalk.figures.subjects import AnyFigure
from kernelwalk.figures.views.catalogue import views_for
from kernelwalk.spec.base import as_name, quoted
from kernelwalk.spec.layer import FRAMEWORK_NAMES, IDLE_FIELDS
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.twin import explicit_fields

_RANGE = re.compile(r"([0-9]{1,9})(?:-|\.\.)([0-9]{1,9})")
_SIZES = re.compile(r"[0-9]{1,10}(x[0-9]{1,10})*")
_USUAL = {
    "input": "3-9",
    "kernel": "1-5",
    "stride": "1-3",
    "dilation": "1-3",
    "padding": "0-3",
    "output_padding": "0-2",
    "output_size": "1-6",
    "in_channels": "1-4",
    "out_channels": "1-4",
    "groups": "1|2|4",
    "padding_mode": "zeros|reflect|symmetric|replicate|circular",
    "ceil_mode": "false|true",
    "count_include_pad": "true|false",
    "flip": "false|true",
    "bias": "false|true",
    "labels": "numbers|symbols|none",
    "w": "identity|edges|sobel|blur|sharpen",
    "framework": "pytorch|keras|onnx",
}
_OFFERED = ("input", "kernel", "stride", "dilation", "padding", "output_size", "view")
_WHEN_ABSENT = {"view": "oblique", "padding": "0", "output_padding": "0"}


_TITLES = {
    "w": "kernel values",
    "op": "layer",
    "in_channels": "input channels",
    "out_channels": "filters",
    "ceil_mode": "round up",
    "count_include_pad": "count the padding",
    "flip": "flip the kernel",
    "labels": "cells show",
}
_WORDS = {
    "": "default",
    "true": "yes",
    "false": "no",
    "conv": "convolution",
    "conv_transpose": "transposed convolution",
    **{str(name): title for name, title in FRAMEWORK_NAMES.items()},
}


def _in_words(value: str) -> str:
    if _SIZES.fullmatch(value):
        return value.replace("x", " × ")
    return (
        _WORDS.get(value)
        or value.replace("_pool", " pooling").replace("avg", "average").replace("_", " ")[:30]
    )


class Control(TypedDict):
    field: str
    title: str
    words: list[str]
    """What the control shows for each value."""
    values: list[str]
    value: str
    """The one in force; empty where the field is absent and has no default to show."""


def _values(field: str, listed: str, rank: int) -> list[str]:
    values: list[str] = []
    for part in listed.split("|"):
        span = _RANGE.fullmatch(part)
        numbers = range(int(span[1]), int(span[2]) + 1) if span else None
        limits.STATES.check(len(values) + len(numbers or "1"), "adjust", "List fewer values.")
        values += [part] if numbers is None else map(str, numbers)
    if field == "input":
        values = ["x".join([value] * rank) if value.isdigit() else value for value in values]
    if not values or not all(values):
        raise InputError("adjust", f"List the values of {field} as in 1-3, or 1|2|4.")
    return list(dict.fromkeys(values))


def _in_force(spec: FigureSpec, plan: Plan, field: str, values: list[str]) -> str:
    known = explicit_fields(plan) | spec.as_query()
    if field in known:
        return known[field]
    if field in ("w", "framework", "output_size"):
        return ""
    return _WHEN_ABSENT.get(field) or _USUAL.get(field, values[0]).replace("-", "|").split("|")[0]


def controls(spec: AnyFigure) -> list[Control]:
    if not isinstance(spec, FigureSpec) or not spec.adjust:
        return []
    plan = resolve(spec)
    usual = _USUAL | {"view": "|".join(views_for(plan.op)), "op": plan.op}
    usual = {field: text for field, text in usual.items() if field not in IDLE_FIELDS[plan.op]}
    found: dict[str, Control] = {}
    for item in spec.adjust:
        name, _, listed = item.partition(":")
        if (field := as_name(name)) not in usual:
            message = (
                f"{quoted(name)} cannot be adjusted on {plan.op}. Choose from: {', '.join(usual)}."
            )
            raise InputError("adjust", message)
        values = _values(field, listed or usual[field], plan.rank)
        value = _in_force(spec, plan, field, values)
        if value not in values:
            values = [value, *values]
            if all(map(_SIZES.fullmatch, values)):
                values.sort(key=lambda text: [int(size) for size in text.split("x")])
        found[field] = Control(
            field=field,
            title=_TITLES.get(field, field.replace("_", " ")),
            words=list(map(_in_words, values)),
            values=values,
            value=value,
        )
    return list(found.values())


def adjusted(spec: FigureSpec, settings: Mapping[str, str]) -> FigureSpec:
    changes = FigureSpec.parse(settings)
    return spec.model_copy(update={field: getattr(changes, field) for field in settings})


def adjustable_fields(spec: AnyFigure) -> list[str]:
    """The usual controls that would do something here: some other value makes a layer too."""
    offered: dict[str, None] = {}
    for field in _OFFERED if isinstance(spec, FigureSpec) else ():
        assert isinstance(spec, FigureSpec)
        if field in IDLE_FIELDS[spec.op] or (field, spec.op) == ("output_size", "conv_transpose"):
            continue
        (control,) = controls(spec.model_copy(update={"adjust": (field,)}))
        for value in set(control["values"]) - {control["value"]}:
            with suppress(InputError):
                plan = resolve(changed := adjusted(spec, {field: value}))
                if changed.dy is None or plan.y_shape == resolve(spec).y_shape:
                    offered[field] = None
    return list(offered)
