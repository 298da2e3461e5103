"""The parts of the explorer that follow its state, as HTML.

They are small, so that a slider's move renders, and the browser replaces, only the few it changes.
"""

from contextlib import suppress
from functools import lru_cache
from math import prod
from typing import Any, get_args
from urllib.parse import parse_qsl

from kernelwalk.core import limits
from kernelwalk.core.counts import count_formulas
from kernelwalk.core.derivation import derivation
from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import counted, notes
from kernelwalk.core.plan import PaddingMode, Plan
from kernelwalk.core.samples import NAMED_INPUTS, NAMED_KERNELS
from kernelwalk.figures.views.catalogue import VIEWS, views_for
from kernelwalk.porting.code import code_for
from kernelwalk.porting.compare import compare
from kernelwalk.porting.solve import solve_like
from kernelwalk.service.explorer import form
from kernelwalk.service.explorer.actions import can_restore, has_twin
from kernelwalk.service.explorer.state import LayerState
from kernelwalk.service.links import Fields, query_of
from kernelwalk.spec.ambiguity import ambiguity, as_drawn, channels_reading
from kernelwalk.spec.arrays import ARRAY_FIELDS
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.sizes import sizes_text
from kernelwalk.templating import render

_FOLDS = {
    "channels": ("in_channels", "out_channels", "groups", "bias", "first_channel", "first_filter"),
    "values": ("x", "w", "dy", "shading"),
    "options": (
        *("padding_mode", "flip", "ceil_mode", "count_include_pad", "output_size"),
        *("framework", "theme"),
    ),
}
_FOLDED = frozenset().union(*_FOLDS.values())
_CONSTANTS = {
    "folds": _FOLDS,
    "named_inputs": NAMED_INPUTS,
    "named_kernels": NAMED_KERNELS,
    "padding_modes": {"": "zeros"} | {mode: mode for mode in get_args(PaddingMode)[1:]},
}
_SHORT_STATE = 400


def _fresh(template: str, **context: Any) -> str:
    return render(f"explorer/{template}.html", **_CONSTANTS, **context)


# Only short states are kept, so an entry is below 12 KB, and the whole below 12 MB.
_remembered = lru_cache(maxsize=1024)(_fresh)


def _readings(state: LayerState) -> tuple[str, str] | None:
    """How something with two meanings was read, and the meaning that a button would give it."""
    if doubt := ambiguity(state.drawn):
        return f"{doubt.message} It is drawn as {doubt.drawn.label}.", doubt.other.label
    split = channels_reading(typed := state.fields.get("typed_input"))
    if split and split.items() <= state.fields.items():
        sizes, channels = split["input"].replace("x", " × "), int(split["in_channels"])
        return f"“{typed}” was read as {sizes} with {counted(channels, 'channel')}.", "a 3-D volume"
    return None


def _controls(state: LayerState, text: Fields) -> dict[str, str]:
    """An error goes to the control of its field, or else above the figure."""
    plan, op, error, rank = state.plan, state.op, state.error, state.rank
    short = not error and sum(map(len, text.values())) < _SHORT_STATE
    part = _remembered if short else _fresh
    fault = str(error.where[0]) if error and error.where else ""
    regions = {}
    for field in form.SIZES:
        size = form.size_control(state, field, rank)
        beside = error if size and fault == field else None
        regions[f"size-{field}"] = part(
            "size", field=field, size=size, text=text.get(field, ""), error=beside
        )
        regions[f"axes-{field}"] = part("axes", field=field, size=size)
        if beside:
            error, fault = None, ""
    folded = fault in _FOLDED - state.idle
    view = text.get("view", "oblique")
    was_in = dict(parse_qsl(text.get("before_twin", ""))).get("framework")
    differs = plan and (len(set(plan.axes)) > 1 or plan.axes[0].before != plan.axes[0].after)
    return regions | {
        "toolbar": part(
            "toolbar",
            views=tuple((name, VIEWS[name]) for name in views_for(op)),
            view=view,
            labels=text.get("labels", ""),
        ),
        "kind": part(
            "kind",
            op=op,
            rank=rank,
            kept=tuple((name, text.get(name, "")) for name in state.fields if name in state.idle),
            left_framework=None if "framework" in text else was_in,
        ),
        "notices": part(
            "notices",
            error=None if folded else error,
            fault=fault,
            readings=_readings(state),
            set_aside=tuple(state.set_aside.items()),
            restorable=tuple(name for name in state.set_aside if can_restore(state, name)),
        ),
        "linkage": part("linkage", differs=bool(differs)),
        "folds": part(
            "folds",
            op=op,
            idle=state.idle,
            backward=view == "backward",
            texts=tuple(item for item in text.items() if item[0] in _FOLDED),
            own=tuple(name for name in ARRAY_FIELDS if name in state.fields),
            channels=(plan.in_channels, plan.out_channels) if plan else (1, 1),
            error=error if folded else None,
            fault=fault if folded else "",
        ),
    }


def _source(state: LayerState, language: str) -> str:
    if state.spec is None or state.plan is None:
        return "# There is no layer to write yet."
    if language == "curl":
        sized = {k: v for k, v in as_drawn(state.drawn).items() if k in LayerSpec.known - {"x"}}
        sized["input"] = sizes_text(state.plan.input, collapse=False)
        if state.plan.in_channels > 1 or state.plan.rank == 3:
            sized["in_channels"] = str(state.plan.in_channels)
        return f'curl "$KERNELWALK/api/v1/shape?{query_of(sized)}"'
    try:
        return str(getattr(code_for(state.spec), language))
    except InputError as error:
        return f"# {error.message}"


def _tools(state: LayerState, text: Fields) -> str:
    """Code, the comparison and the solver are worked out only while they are open."""
    spec, plan, want, comparing = state.spec, state.plan, text.get("want", ""), "compare" in text
    language = text.get("code") if text.get("code") in ("pytorch", "keras", "onnx", "curl") else ""
    if not (want or comparing or language):
        return _remembered("tools", language="", want="", comparing=False)
    context: dict[str, Any] = {"source": language and _source(state, language)}
    if spec and comparing:
        with suppress(InputError):  # the controls already say what is wrong
            given = {name: getattr(spec, name) for name in spec.model_fields_set & LayerSpec.known}
            context["comparison"] = compare(LayerSpec.model_construct(**given))
    if spec and plan and want:
        try:
            context["solutions"] = solve_like(spec, plan, want)
        except InputError as error:
            context["solutions"] = {"summary": error.message, "about": []}
    return _fresh("tools", language=language, want=want, comparing=comparing, **context)


def _can_copy_matrix(plan: Plan, view: str | None) -> bool:
    entries = prod(plan.x_shape) * prod(plan.y_shape)
    return view in ("matrix", "patches") and entries <= limits.MATRIX_ENTRIES.most


def regions(state: LayerState) -> dict[str, str]:
    plan, text = state.plan, form.texts(state)
    facts = {
        "intro": _fresh("intro", plan=plan, named=state.drawn.get("w")),
        "result": _fresh("result", plan=plan),
        "answer": _fresh(
            "answer",
            plan=plan,
            derivation=plan and derivation(plan),
            notes=notes(plan) if plan else [],
            counts=count_formulas(plan) if plan else [],
            twin=plan and has_twin(plan),
            matrix=plan and _can_copy_matrix(plan, text.get("view")),
        ),
    }
    picture = _remembered(
        "picture_export", offered=bool(plan and plan.rank == 2 and min(plan.output) >= 16)
    )
    return (
        _controls(state, text) | facts | {"tools": _tools(state, text), "picture-export": picture}
    )
