"""Layers as text for a URL or a flag: `conv kernel=3 name=a; max_pool kernel=2; add from=a,b`."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.layer import NetworkLayer
from kernelwalk.spec.base import quoted
from kernelwalk.spec.layer import field_text
from kernelwalk.spec.sizes import sizes_text


def read_layers(text: str) -> list[dict[str, Any]]:
    """The fields of each layer, not yet validated."""
    limits.PASTED_TEXT.check(len(text), "layers")
    lines = [line for line in re.split(r"[;\n]", text) if line.strip()]
    limits.LAYERS.check(len(lines), "layers")
    return [_read_layer(line, index) for index, line in enumerate(lines)]


def _read_layer(line: str, index: int) -> dict[str, Any]:
    # One space is forgiven around = and after a comma: `kernel = (3, 5)`.
    words = re.sub(r" ?= ?", "=", " ".join(line.split())).replace(", ", ",").split()
    fields: dict[str, Any] = {} if "=" in words[0] else {"op": words.pop(0)}
    for word in words:
        field, equals, value = word.partition("=")
        if not equals or field in fields or "=" in value:
            fault = "repeats a field" if field in fields else "is not field=value"
            message = f"Layer {index + 1}: {quoted(word)} {fault}. Write as in: conv kernel=3."
            raise InputError((index,), message)  # pydantic puts "layers" in front
        if field.lower() == "from":
            fields[field] = [unquote(name) for name in value.split(",")]
        else:
            fields[field] = unquote(value)
    return fields


def layer_fields(layer: NetworkLayer) -> dict[str, str]:
    """The fields that were given, op first, each as the text form writes it."""
    fields: dict[str, str] = {"op": layer.op}
    for field in NetworkLayer.model_fields:
        if field not in layer.model_fields_set:
            continue
        value = getattr(layer, field)
        if field == "sources":
            fields["from"] = ",".join(map(_escaped, value))
        elif field in ("name", "kind") and value:
            fields[field] = _escaped(value)
        elif isinstance(value, np.ndarray):  # the usual text of a matrix holds semicolons
            fields[field] = json.dumps(value.tolist(), separators=(",", ":"))
        elif isinstance(value, tuple) and field != "padding":
            fields[field] = sizes_text(value, collapse=False)
        else:
            fields[field] = field_text(field, value)
    return fields


def _escaped(name: str) -> str:
    return re.sub(r"[\s%;,=]", lambda match: quote(match[0]), name)


def layers_text(layers: Iterable[NetworkLayer], separator: str = "; ") -> str:
    """Text that reads back as the same layers."""
    lines = (
        " ".join(text if field == "op" else f"{field}={text}" for field, text in fields.items())
        for fields in map(layer_fields, layers)
    )
    return separator.join(lines)
