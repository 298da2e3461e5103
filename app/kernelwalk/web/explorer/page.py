"""The explorer, as a whole page and as the update that its script asks for."""

from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import Request, Response

from kernelwalk.core.derivation import derivation
from kernelwalk.core.errors import InputError
from kernelwalk.core.notes import notes
from kernelwalk.core.plan import Plan
from kernelwalk.core.samples import NAMED_INPUTS, NAMED_KERNELS
from kernelwalk.figures.options import PHONE_WIDTH
from kernelwalk.figures.views.catalogue import VIEWS, layer_scene, views_for
from kernelwalk.figures.writers import player
from kernelwalk.figures.writers.film import shortest_stride
from kernelwalk.porting.code import code_for
from kernelwalk.porting.compare import compare
from kernelwalk.porting.solve import SolveSpec, solve
from kernelwalk.spec.layer import IDLE_FIELDS, LayerSpec
from kernelwalk.spec.sizes import sizes_text
from kernelwalk.templating import render
from kernelwalk.web.explorer import form
from kernelwalk.web.explorer.examples import EXAMPLES
from kernelwalk.web.explorer.state import VALUES, Fields, State, has_twin, requested
from kernelwalk.web.rendering import page, query_of
from kernelwalk.web.requests import page_fields, raw_fields
from kernelwalk.web.routing import SHORT_REQUEST, json_response
from kernelwalk.web.workers import LARGE, is_light


def _figure(state: State, narrow: bool) -> dict[str, Any]:
    """The scene for the player, or the reason why there is none."""
    if state.spec is None or state.plan is None:
        return {"scene": None, "message": state.error and state.error.message, "every": 1}
    spec = state.spec.model_copy(update={"width": PHONE_WIDTH}) if narrow else state.spec
    try:
        scene = layer_scene(spec, state.plan)
    except InputError as error:
        return {"scene": None, "message": f"Too large to draw. {error.message}", "every": 1}
    if (spec.step or 0) >= scene.steps:
        spec = spec.model_copy(update={"step": None})
    return {"scene": player.payload(scene, spec), "message": None, "every": shortest_stride(scene)}


def _solutions(state: State, plan: Plan) -> Any:
    asked = {
        "input": plan.input,
        "output": state.fields["want"],
        "framework": state.fields.get("framework"),
    }
    try:
        return solve(SolveSpec.parse(asked))
    except InputError as error:
        return {"summary": error.message, "about": []}


def _facts(state: State) -> dict[str, Any]:
    spec, plan = state.spec, state.plan
    facts: dict[str, Any] = {"comparison": None, "solutions": None, "code": None}
    if spec and "compare" in state.fields:
        with suppress(InputError):  # the controls already say what is wrong
            given = {name: getattr(spec, name) for name in spec.model_fields_set & LayerSpec.known}
            facts["comparison"] = compare(LayerSpec.model_construct(**given))
    if spec is None or plan is None:
        return facts
    with suppress(InputError):  # weights too many to write out
        facts["code"] = code_for(spec)
    if "want" in state.fields:
        facts["solutions"] = _solutions(state, plan)
    layer = {name: value for name, value in state.drawn.items() if name in LayerSpec.known}
    return facts | {
        "derivation": derivation(plan),
        "notes": notes(plan),
        "shape_query": query_of(
            {k: v for k, v in layer.items() if k not in ("x", "bias")}
            | {"input": sizes_text(plan.input, False)}
        ),
        "layer_query": query_of(layer),
    }


def _context(state: State) -> dict[str, Any]:
    plan = state.plan
    return {
        "state": state,
        "plan": plan,
        "op": state.op,
        "idle": IDLE_FIELDS[state.op],
        "rank": form.rank_of(state),
        "sizes": form.sizes(state),
        "text": form.texts(state),
        "own": [name for name in VALUES if name in state.fields],
        "fault": str(state.error.where[0]) if state.error and state.error.where else "",
        "fix": state.error and state.error.fix,
        "twin": plan and has_twin(plan),
        "views": {view: VIEWS[view].title for view in views_for(state.op)},
        "named_inputs": NAMED_INPUTS,
        "named_kernels": NAMED_KERNELS,
        **_facts(state),
    }


def _reply(fields: Fields, state: State) -> dict[str, Any]:
    """Only the fields that differ from those sent, since one can be a whole picture."""
    differing = {
        name: value for name, value in state.fields.items() if fields.get(name) is not value
    }
    gone = {name: "" for name in fields if name not in state.fields}
    return {
        "changes": gone | differing,
        "omit": [*state.set_aside],
        **_figure(state, "narrow" in fields),
    }


def _update(fields: Fields, state: State) -> Response:
    regions = render("explorer/regions.html", base="./", **_context(state))
    return json_response(_reply(fields, state) | {"regions": regions})


def _page(request: Request, fields: Fields, state: State) -> Response:
    reply = _reply({}, state)
    return page(
        request,
        "explorer/page.html",
        reply=reply,
        query=query_of(state.drawn),
        examples=EXAMPLES,
        theme=state.spec and state.spec.theme,
        **_context(state),
    )


async def _answer(request: Request, respond: Any) -> Response:
    raw = await raw_fields(request)

    def read() -> tuple[Fields, State]:
        fields = page_fields(request, raw)
        return fields, requested(fields)

    # Editing a cell or checking dy makes the layer's numbers, however short the request.
    slow = len(raw) > SHORT_REQUEST or b"cell" in raw or b"dy=" in raw
    fields, state = await LARGE.run(read) if slow else read()
    work = partial(respond, fields, state)
    light = (state.plan is None or is_light(state.plan)) and "want" not in state.fields
    response: Response = work() if light else await LARGE.run(work)
    return response


async def explorer(request: Request) -> Response:
    return await _answer(request, partial(_page, request))


async def update(request: Request) -> Response:
    return await _answer(request, _update)
