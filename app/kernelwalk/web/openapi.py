"""The OpenAPI document, written from the service's table of routes.

FastAPI's own parameter handling would cost several times what a shape does, so it only describes.
"""

from functools import cache
from typing import Any

from fastapi import FastAPI, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic.json_schema import models_json_schema

from kernelwalk.networks.spec import DEFINITIONS, NetworkSpec
from kernelwalk.service.decoding import UPLOAD_TYPE
from kernelwalk.service.messages import Refusal, RouteReference
from kernelwalk.service.routes import ROUTES
from kernelwalk.web.uploads import takes_upload

_SCHEMA = "#/components/schemas/{model}"
_ONNX_FILE = {"type": "string", "format": "binary", "description": "An ONNX file."}
_WITH_A_FILE = "As in the JSON body. Only where the body is an ONNX file."
_REFUSALS: dict[int | str, dict[str, Any]] = {
    422: {"model": Refusal, "description": "Bad input, or input past a limit."},
    413: {"model": Refusal, "description": "The body is too large."},
    503: {"model": Refusal, "description": "Busy. Try again after Retry-After seconds."},
}


def _operation(path: str, method: str, reference: RouteReference) -> APIRoute:
    options: dict[str, Any] = {"response_model": reference.answer, "responses": _REFUSALS}
    if isinstance(reference.answer, str):
        file = {"content": {reference.answer: {}}, "description": reference.summary}
        options = {"response_class": Response, "responses": {200: file, **_REFUSALS}}
    return APIRoute(
        path,
        lambda: None,
        methods=[method],
        summary=reference.summary,
        description=reference.description,
        tags=[reference.tag],
        operation_id=f"{method}_{path.rpartition('/')[2].replace('.', '_')}",
        **options,
    )


@cache
def document(app: FastAPI) -> dict[str, Any]:
    public = {f"/{path}": route.reference for path, route in ROUTES.items() if route.reference}
    routes = [_operation(path, m, public[path]) for path in public for m in ("get", "post")]
    about = {name: getattr(app, name) for name in ("title", "version", "summary", "description")}
    written = get_openapi(routes=[*app.routes, *routes], **about)
    models = dict.fromkeys(model for reference in public.values() for model in reference.models)
    _, definitions = models_json_schema([(m, "validation") for m in models], ref_template=_SCHEMA)
    schemas = written["components"]["schemas"]
    schemas.update(definitions["$defs"])
    for path, reference in public.items():
        choices = [{"$ref": _SCHEMA.format(model=model.__name__)} for model in reference.models]
        content = {
            "schema": choices[0] if len(choices) == 1 else {"anyOf": choices},
            "examples": {name: {"value": value} for name, value in reference.examples.items()},
        }
        operations = written["paths"][path]
        operations["post"]["requestBody"] = {
            "required": True,
            "content": {"application/json": content},
        }
        fields: dict[str, Any] = {}
        for model in reference.models:
            for name, schema in schemas[model.__name__]["properties"].items():
                fields.setdefault(name, schema)
        first = next(iter(reference.examples.values()))
        operations["get"]["parameters"] = [_parameter(*field, first) for field in fields.items()]
        if takes_upload(reference):
            operations["post"]["requestBody"]["content"][UPLOAD_TYPE] = {"schema": _ONNX_FILE}
            operations["post"]["parameters"] = [
                _parameter(name, schema, {}) | {"description": _WITH_A_FILE}
                for name, schema in fields.items()
                if name in _fields_beside_a_file(reference)
            ]
    return written


def _fields_beside_a_file(reference: RouteReference) -> set[str]:
    networks = (model for model in reference.models if issubclass(model, NetworkSpec))
    return {name for model in networks for name in model.known} - {*DEFINITIONS, "entry"}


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
