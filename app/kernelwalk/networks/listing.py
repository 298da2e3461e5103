"""A traced network as a list of layers, where the text form can say all that it does."""

from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.analysis import AnalysedNode, Analysis, analyse_model, pools_statistics
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.layer import FIELDS_OF, MERGES, WINDOW_FIELDS, NetworkLayer
from kernelwalk.networks.links import Link
from kernelwalk.networks.listed import listed_model


def links_of(analysis: Analysis) -> list[Link] | None:
    """The layers to edit. They are traced again, and count only if they give the same numbers."""
    model, nodes = analysis.model, analysis.nodes
    if model.links:
        return list(model.links)
    if analysis.problem or not 0 < len(nodes) <= limits.LAYERS.most:
        return None
    if any(node.op not in FIELDS_OF for node in nodes):
        return None
    try:
        layers = [NetworkLayer.parse(_fields(analysis, index)) for index in range(len(nodes))]
        if not model.input and nodes[0].op == "linear":  # it gets one cell, which needs no flatten
            layers[0] = NetworkLayer.parse(_fields(analysis, 0) | {"expects": None})
        listed = listed_model(layers, analysis.input, model.in_channels, model.framework)
        again = analyse_model(listed)
    except InputError:
        return None
    return list(listed.links) if _numbers(again) == _numbers(analysis) else None


def _numbers(analysis: Analysis) -> list[object]:
    return [
        (node.node.output.cells, node.parameters, node.node.multiply_adds, node.receptive_field)
        for node in analysis.nodes
    ]


def _fields(analysis: Analysis, index: int) -> dict[str, Any]:
    node = analysis.nodes[index]
    fields = {"op": node.op, "name": node.name, **_own_fields(node)}
    if node.sources != (index - 1,) or node.op in MERGES:
        fields["from"] = ["input" if n == INPUT else analysis.nodes[n].name for n in node.sources]
    return fields


def _own_fields(analysed: AnalysedNode) -> dict[str, Any]:
    node, given = analysed.node, analysed.node.attributes
    if node.spec:
        named = WINDOW_FIELDS & node.spec.model_fields_set - {"framework"}
        return {name: getattr(node.spec, name) for name in named} | {"expects": given["expects"]}
    if node.op in ("identity", "norm"):
        usual = 2 * analysed.out_channels if node.op == "norm" else 0
        return {
            "kind": node.kind if node.kind != node.op else None,
            "parameters": analysed.parameters if analysed.parameters != usual else None,
            "pooled": pools_statistics(analysed) or None,
        }
    if node.op == "linear":
        outputs = node.output.shape[given["dims"][0]]
        return {"out_features": outputs, "bias": given["bias"], "expects": given["expects"]}
    if node.op == "upsample":
        scale = [node.output.shape[dim] // node.inputs[0].shape[dim] for dim in given["dims"]]
        mode = given["mode"] if given["mode"] != "nearest" else None
        return {
            "scale": scale,
            "mode": mode,
            "align_corners": given["alignment"] == "corners" or None,
        }
    if node.op in ("pad", "crop"):
        sign = 1 if node.op == "pad" else -1
        pairs = [given["margins"].get(dim, (0, 0)) for dim in node.output.grid]
        mode = given["mode"] if given["mode"] != "zeros" else None
        return {"padding": [(sign * a, sign * b) for a, b in pairs], "padding_mode": mode}
    if node.op == "reshape":
        return {"output_size": analysed.output, "out_channels": analysed.out_channels}
    return {}
