"""The network page, whole and as the update that its script asks for."""

from typing import Any

from fastapi import Request, Response

from kernelwalk.core.errors import InputError
from kernelwalk.figures.options import PHONE_WIDTH
from kernelwalk.figures.views.network.field import AXIS_NAMES, network_scene, traced
from kernelwalk.figures.writers import player
from kernelwalk.figures.writers.animation import min_every
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.report import report
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import FRAMEWORK_NAMES
from kernelwalk.spec.sizes import sizes_text
from kernelwalk.templating import render
from kernelwalk.web.network_state import State, requested
from kernelwalk.web.network_table import boxes, table_rows
from kernelwalk.web.rendering import page, query_of
from kernelwalk.web.requests import page_fields, raw_fields
from kernelwalk.web.routing import json_response
from kernelwalk.web.workers import LARGE


def _figure(state: State, narrow: bool) -> tuple[dict[str, Any], tuple[int | None, int | None]]:
    """The scene for the player or the reason why there is none, and the layer and axis traced."""
    spec, network = state.figure_spec(), state.network
    if spec is None or network is None:
        message = state.error and state.error.message
        return {"scene": None, "message": message, "every": 1}, (None, None)
    spec = spec.model_copy(update={"width": PHONE_WIDTH}) if narrow else spec
    try:
        scene = network_scene(spec, network)
        if (spec.step or 0) >= scene.steps:
            state.drop("step")
            spec = spec.model_copy(update={"step": None})
        shown = {"scene": player.payload(scene, spec), "every": min_every(scene)}
    except InputError as error:
        shown = {"scene": None, "message": f"Too large to draw. {error.message}", "every": 1}
    return {"message": None, **shown}, traced(spec, network)


def _context(sent: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """`known` is what the browser's script already holds."""
    state = requested(sent)
    figure, (layer, axis) = _figure(state, "narrow" in sent)
    graph, fields, index = state.graph, state.fields, state.open_layer
    answer = report(state.network) if state.network else None
    changes = {name: "" for name in known if name not in fields}
    changes |= {name: value for name, value in fields.items() if known.get(name) != value}
    preset = as_name(fields.get("preset", ""))
    return {
        "reply": {"changes": changes, "omit": sorted(fields.keys() - state.drawn.keys()), **figure},
        "state": state,
        "fields": fields,
        "fault": str(state.error.where[0]) if state.error and state.error.where else "",
        "answer": answer,
        "rows": table_rows(state, answer),
        "boxes": boxes(state, graph.links[index]) if graph and index is not None else [],
        "open_layer": index,
        "traced": layer,
        "axis": axis,
        "axes": AXIS_NAMES[len(graph.input)] if graph else (),
        "presets": PRESETS,
        "preset": preset if preset in PRESETS else None,
        "frameworks": FRAMEWORK_NAMES,
        "supplied_input": sizes_text(graph.input, collapse=False) if graph else "32x32",
        "query": query_of(state.drawn),
    }


async def network(request: Request) -> Response:
    sent = page_fields(request, await raw_fields(request))
    return await LARGE.run(lambda: page(request, "network/page.html", **_context(sent, {})))


async def update_network(request: Request) -> Response:
    raw = await raw_fields(request)

    def respond() -> Response:
        sent = page_fields(request, raw)
        context = _context(sent, sent)
        regions = render("network/regions.html", base="./", **context)
        return json_response(context["reply"] | {"regions": [regions]})

    return await LARGE.run(respond)
