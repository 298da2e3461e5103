"""The module that an operation came from, as far as its exporter tells."""

import re

from kernelwalk.networks.graph import Scope
from kernelwalk.networks.onnx.file import Body, Operation

_LONGEST, _DEEPEST = 200, 12
_QUOTED = re.compile(r"'([^']*)'")
_NUMBERED = re.compile(r"(node_\w*|n\d+|\d*|[A-Z][A-Za-z]*_*\d*)(_quant)?")
"""Names that an exporter made up, such as Conv_12."""
_OF_A_WEIGHT = re.compile(r"(.+)[._/](weight|kernel|w_0|[wW])(_quantized)?(:0)?")


def scopes_of(body: Body) -> list[Scope]:
    """One for each operation. Neighbours from one module share theirs, as one call of it."""
    modules = [_module(operation) for operation in body.operations]
    parents = {path[: dot.start()] for path, _ in set(modules) for dot in re.finditer(r"\.", path)}
    scopes = [Scope("")]
    for path, kind in modules:
        is_same = path == scopes[-1].path
        scopes.append(scopes[-1] if is_same else Scope(path, kind, path not in parents))
    return scopes[1:]


def _module(operation: Operation) -> tuple[str, str]:
    """Its path and its class."""
    # torch.export lists the modules from the outside in, and last the function.
    paths = _QUOTED.findall(operation.metadata.get("pkg.torch.onnx.name_scopes", ""))
    classes = _QUOTED.findall(operation.metadata.get("pkg.torch.onnx.class_hierarchy", ""))
    if len(paths) > 1:
        return _tidy(paths[-2]), _tidy(classes[-2].rpartition(".")[2]) if classes[1:] else ""
    name = operation.name[:_LONGEST].partition(";")[0]
    if "/" in name:
        return _tidy(_dotted(name.strip("/").split("/")[:-1])), ""
    if not _NUMBERED.fullmatch(name):
        return _tidy(name), ""
    weights = (_OF_A_WEIGHT.fullmatch(name[:_LONGEST]) for name in operation.inputs[1:2])
    return next((_tidy(found[1].replace("/", ".")) for found in weights if found), ""), ""


def _dotted(parts: list[str]) -> str:
    """TorchScript repeats a container before each index, as in /layer1/layer1.0/conv1."""
    pairs = zip(["", *parts], parts, strict=False)
    return ".".join(part.removeprefix(f"{before}.") for before, part in pairs)


def _tidy(text: str) -> str:
    *outer, rest = re.sub(r"[^\w.-]+", "_", text[:_LONGEST]).strip(".").split(".", _DEEPEST)
    return ".".join([*outer, rest.replace(".", "_")])
