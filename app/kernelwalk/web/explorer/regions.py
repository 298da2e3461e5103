"""The parts of the explorer that follow its state, as HTML.

They are small, so that a slider's move renders, and the browser replaces, only the few it changes.
"""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from kernelwalk.core.derivation import derivation
from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import notes
from kernelwalk.core.samples import NAMED_INPUTS, NAMED_KERNELS
from kernelwalk.figures.views.catalogue import VIEWS, views_for
from kernelwalk.porting.code import code_for
from kernelwalk.porting.compare import compare
from kernelwalk.porting.solve import SolveSpec, solve
from kernelwalk.spec.layer import IDLE_FIELDS, LayerSpec
from kernelwalk.spec.sizes import sizes_text
from kernelwalk.templating import render
from kernelwalk.web.explorer import form
from kernelwalk.web.explorer.state import VALUES, State, has_twin
from kernelwalk.web.rendering import query_of

_FOLDS = {
    "channels": ("in_channels", "out_channels", "groups", "bias"),
    "options": ("padding_mode", "flip", "ceil_mode", "count_include_pad", "output_size", "theme"),
    "values": ("x", "w", "dy", "shading"),
    "framework": ("framework",),
}
_FOLDED = frozenset().union(*_FOLDS.values())
_CARRIED = ("op", "view", "labels", "compare", "fps")
"""Fields that have buttons and no box, which a form without scripts must still send."""
_SHORT_STATE = 400


def _fresh(template: str, **context: Any) -> Markup:
    constants = {"folds": _FOLDS, "named_inputs": NAMED_INPUTS, "named_kernels": NAMED_KERNELS}
    return Markup(render(f"explorer/{template}.html", **constants, **context))


# Only short states are kept, so an entry is below 12 KB, and the whole below 12 MB.
_remembered = lru_cache(maxsize=1024)(_fresh)


def _controls(state: State, text: dict[str, str]) -> dict[str, Markup]:
    plan, op, error, rank = state.plan, state.op, state.error, form.rank_of(state)
    short = not error and sum(map(len, text.values())) < _SHORT_STATE
    part = _remembered if short else _fresh
    fault = str(error.where[0]) if error and error.where else ""
    regions = {}
    for field in form.SIZES:
        size = form.size_of(state, field, rank)
        beside = error if size and fault == field else None
        regions[f"size {field}"] = part(
            "size", field=field, size=size, text=text.get(field, ""), error=beside
        )
        regions[f"axes {field}"] = part("axes", field=field, size=size)
        if beside:
            error, fault = None, ""
    folded = fault in _FOLDED - IDLE_FIELDS[op] - {"theme"}
    return regions | {
        "toolbar": part(
            "toolbar",
            views=tuple((view, VIEWS[view].title) for view in views_for(op)),
            view=text.get("view", "oblique").lower(),
            labels=text.get("labels", "numbers").lower(),
        ),
        "kind": part(
            "kind", op=op, rank=rank, carried=tuple(i for i in text.items() if i[0] in _CARRIED)
        ),
        "notices": part(
            "notices", error=None if folded else error, set_aside=tuple(state.set_aside.items())
        ),
        "linkage": part(
            "linkage",
            differs=bool(
                plan and (len(set(plan.axes)) > 1 or plan.axes[0].before != plan.axes[0].after)
            ),
        ),
        "folds": part(
            "folds",
            op=op,
            idle=IDLE_FIELDS[op],
            texts=tuple(item for item in text.items() if item[0] in _FOLDED or item[0] == "view"),
            own=tuple(name for name in VALUES if name in state.fields),
            channels=(plan.in_channels, plan.out_channels) if plan else (1, 1),
            error=error,
            fault=fault if folded else "",
        ),
    }


def _sources(state: State, layer: dict[str, Any]) -> list[str]:
    """In the order of the code panel's tabs."""
    if state.spec is None or state.plan is None:
        return ["# There is no layer to write yet."] * 4
    sized = {name: value for name, value in layer.items() if name != "x"}
    sized["input"] = sizes_text(state.plan.input, collapse=False)
    curl = f'curl "$KERNELWALK/api/v1/shape?{query_of(sized)}"'
    try:
        code = code_for(state.spec)
    except InputError as error:
        return [f"# {error.message}"] * 3 + [curl]
    return [code.pytorch, code.keras, code.onnx, curl]


def _tools(state: State, text: dict[str, str]) -> Markup:
    spec, plan, want, comparing = state.spec, state.plan, text.get("want", ""), "compare" in text
    if not (want or comparing):
        return _remembered("tools", comparing=False, want="", comparison=None, solutions=None)
    comparison = None
    solutions: object = None
    if spec and comparing:
        with suppress(InputError):  # the controls already say what is wrong
            given = {name: getattr(spec, name) for name in spec.model_fields_set & LayerSpec.known}
            comparison = compare(LayerSpec.model_construct(**given))
    if spec and plan and want:
        try:
            solutions = solve(
                SolveSpec.parse({"input": plan.input, "output": want, "framework": spec.framework})
            )
        except InputError as error:
            solutions = {"summary": error.message, "about": []}
    return _fresh(
        "tools", comparing=comparing, want=want, comparison=comparison, solutions=solutions
    )


def regions(state: State) -> dict[str, Markup]:
    plan, text = state.plan, form.texts(state)
    layer = {name: value for name, value in state.drawn.items() if name in LayerSpec.known}
    facts = _fresh(
        "facts",
        plan=plan,
        text=text,
        derivation=plan and derivation(plan),
        notes=notes(plan) if plan else [],
        twin=plan and has_twin(plan),
        query=plan and text.get("view") in ("matrix", "patches") and query_of(layer),
    )
    code = _fresh("code", sources=_sources(state, layer))
    return _controls(state, text) | {"facts": facts, "code": code, "tools": _tools(state, text)}
