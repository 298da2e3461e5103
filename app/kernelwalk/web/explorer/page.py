"""The explorer, as a whole page and as the update that its script asks for."""

from functools import partial
from typing import Any

from fastapi import Request, Response

from kernelwalk.core.errors import InputError
from kernelwalk.figures.options import PHONE_WIDTH
from kernelwalk.figures.views.catalogue import layer_scene
from kernelwalk.figures.writers import player
from kernelwalk.figures.writers.animation import min_every
from kernelwalk.web.explorer import form
from kernelwalk.web.explorer.examples import EXAMPLES
from kernelwalk.web.explorer.regions import regions
from kernelwalk.web.explorer.state import Fields, State, changed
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
    return {"scene": player.payload(scene, spec), "message": None, "every": min_every(scene)}


def _reply(fields: Fields, state: State) -> dict[str, Any]:
    """Only the fields that differ from those sent, since one can be a whole picture."""
    differing = {
        name: value for name, value in state.fields.items() if fields.get(name) is not value
    }
    gone = {name: "" for name in fields if name not in state.fields}
    return {
        "changes": gone | differing,
        "omit": [*state.set_aside],
        "refusal": state.refusal,
        **_figure(state, "narrow" in fields),
    }


def _update(fields: Fields, state: State) -> Response:
    return json_response(_reply(fields, state) | {"regions": [*map(str, regions(state).values())]})


def _page(request: Request, fields: Fields, state: State) -> Response:
    reply = _reply({}, state)
    return page(
        request,
        "explorer/page.html",
        reply=reply,
        query=query_of(state.drawn),
        examples=EXAMPLES,
        theme=state.spec and state.spec.theme,
        regions=regions(state),
        size_fields=form.SIZES,
    )


async def _answer(request: Request, respond: Any) -> Response:
    raw = await raw_fields(request)
    long = len(raw) > SHORT_REQUEST
    read = partial(page_fields, request, raw)
    fields = await LARGE.run(read) if long else read()
    changes = fields.get("apply", {})
    # Editing a cell or checking dy makes the layer's numbers, however short the request.
    slow = long or not {"cell", "dy"}.isdisjoint([*fields, *changes])
    settle = partial(changed, fields, changes)
    state = await LARGE.run(settle) if slow else settle()
    work = partial(respond, fields, state)
    light = (state.plan is None or is_light(state.plan)) and "want" not in state.fields
    response: Response = work() if light else await LARGE.run(work)
    return response


async def explorer(request: Request) -> Response:
    return await _answer(request, partial(_page, request))


async def update(request: Request) -> Response:
    return await _answer(request, _update)
