"""Registers a function from a request model to an answer as a documented GET and POST route.

FastAPI's own parameter handling would cost several times what a shape does, so routes parse their
models themselves, and the OpenAPI document is written from the same models.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NotRequired, get_type_hints

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic.json_schema import models_json_schema
from pydantic_core import to_json
from typing_extensions import TypedDict

from kernelwalk.api.answers import documented
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import Spec
from kernelwalk.web import workers
from kernelwalk.web.requests import raw_fields, strict_fields

SHORT_REQUEST = 2048
"""Bytes that are parsed at once; longer requests wait their turn."""
_REFERENCE = "#/components/schemas/{model}"

Scheduler = Callable[[Any], workers.Queue | None]
"""Picks the queue for a parsed request, or none to answer it on the spot."""


@documented
class Fault(TypedDict):
    loc: list[str | int]
    """`query` or `body`, and then the field."""
    msg: str
    """The cause with its numbers, and what would work."""
    type: str
    fix: NotRequired[dict[str, str]]
    """The nearest values that work. An empty one means: leave the field out."""


class Refusal(TypedDict):
    detail: list[Fault]


_REFUSALS: dict[int | str, dict[str, Any]] = {
    422: {"model": Refusal, "description": "Bad input, or input past a limit."},
    413: {"model": Refusal, "description": "The body is too large."},
    503: {"model": Refusal, "description": "Busy. Try again after Retry-After seconds."},
}


def json_response(answer: object, status: int = 200) -> Response:
    return Response(to_json(answer, inf_nan_mode="null"), status, media_type="application/json")


async def refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, InputError)
    where = ["body" if request.method == "POST" else "query", *error.where]
    fault: Fault = {"loc": where, "msg": error.message, "type": "value_error"}
    if error.fix:
        fault["fix"] = error.fix
    return json_response({"detail": [fault]}, 422)


class Routes:
    def __init__(self, app: FastAPI) -> None:
        self.app = app
        self._inputs: dict[str, tuple[tuple[type[Spec], ...], Mapping[str, dict[str, Any]]]] = {}

    def add(
        self,
        path: str,
        answer: Callable[[Any], Any],
        models: tuple[type[Spec], ...],
        schedule: Scheduler,
        *,
        summary: str,
        tag: str,
        examples: Mapping[str, dict[str, Any]],
        parse: Callable[[Mapping[str, Any]], Spec] | None = None,
        media_type: str | None = None,
        headers: Mapping[str, str] | None = None,
        description: str | None = None,
    ) -> None:
        """`answer` returns typed JSON or, with `media_type`, the content of a file."""
        read = parse or models[0].parse
        make = answer if media_type else lambda spec: to_json(answer(spec), inf_nan_mode="null")

        async def endpoint(request: Request) -> Response:
            raw = await raw_fields(request)
            if len(raw) > SHORT_REQUEST:
                spec = await workers.LARGE.run(lambda: read(strict_fields(request, raw)))
            else:
                spec = read(strict_fields(request, raw))
            queue = schedule(spec)
            content = await queue.run(partial(make, spec)) if queue else make(spec)
            return Response(content, 200, headers, media_type or "application/json")

        success: dict[int | str, dict[str, Any]] = (
            {200: {"content": {media_type: {}}, "description": summary}} if media_type else {}
        )
        for method in ("GET", "POST"):
            self.app.add_api_route(
                f"/api/v1/{path}",
                endpoint,
                methods=[method],
                summary=summary,
                description=description or answer.__doc__,
                tags=[tag],
                operation_id=f"{method.lower()}_{path.replace('.', '_')}",
                response_model=None if media_type else get_type_hints(answer)["return"],
                response_class=Response if media_type else JSONResponse,
                responses={**success, **_REFUSALS},
            )
        self._inputs[f"/api/v1/{path}"] = models, examples

    def describe_inputs(self, document: dict[str, Any]) -> None:
        """Add each route's query parameters and body to an OpenAPI document."""
        every = dict.fromkeys(model for models, _ in self._inputs.values() for model in models)
        _, definitions = models_json_schema(
            [(model, "validation") for model in every], ref_template=_REFERENCE
        )
        schemas = document["components"]["schemas"]
        schemas.update(definitions["$defs"])
        for path, (models, examples) in self._inputs.items():
            choices = [{"$ref": _REFERENCE.format(model=model.__name__)} for model in models]
            content = {
                "schema": choices[0] if len(choices) == 1 else {"anyOf": choices},
                "examples": {name: {"value": value} for name, value in examples.items()},
            }
            operations = document["paths"][path]
            operations["post"]["requestBody"] = {
                "required": True,
                "content": {"application/json": content},
            }
            first = next(iter(examples.values()))
            fields: dict[str, Any] = {}
            for model in models:
                fields |= {
                    k: v
                    for k, v in schemas[model.__name__]["properties"].items()
                    if k not in fields
                }
            operations["get"]["parameters"] = [
                _parameter(*field, first) for field in fields.items()
            ]


def _parameter(name: str, schema: dict[str, Any], example: dict[str, Any]) -> dict[str, Any]:
    """In a URL, a field that could be a list is text."""
    forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
    form = (
        forms[0]
        if len(forms) == 1 and forms[0].get("type") not in (None, "array")
        else {"type": "string"}
    )
    kept = {key: form[key] for key in ("type", "enum", "minimum", "maximum") if key in form}
    parameter = {
        "name": name,
        "in": "query",
        "description": schema.get("description", ""),
        "schema": kept,
    }
    return parameter | ({"example": example[name]} if name in example else {})
