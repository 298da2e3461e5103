"""A network as the API, the page and the command line present it."""

from urllib.parse import urlencode

from pydantic import BaseModel, Field

from kernelwalk.core.plan import Sizes
from kernelwalk.networks.analysis import Network, Node
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.problem import Problem
from kernelwalk.networks.text import layers_text
from kernelwalk.spec.layer import Framework
from kernelwalk.spec.sizes import padding_text, sizes_text


class LayerReport(BaseModel):
    name: str = Field(description="As given, or the op and the layer's number.")
    op: str = Field(description="The kind of layer.")
    label: str = Field(description="The layer in a few words, as in “conv 3×3, s 2”.")
    sources: list[str] = Field(description="The names of the layers that it reads.")
    output: list[int] = Field(description="Spatial sizes; none once flattened.")
    out_channels: int = Field(description="Channels, or features once flattened.")
    parameters: int = Field(description="Trainable weights and biases.")
    multiply_adds: int = Field(description="Of convolutions and linear layers, for one input.")
    receptive_field: list[int] = Field(
        description="Per axis, the widest span of input cells on which one output cell depends, "
        "borders aside."
    )
    jump: list[int | float] = Field(
        description="Per axis, the mean distance in input cells between neighbouring outputs."
    )
    query: str | None = Field(
        description="The query string that opens a convolution or pool in the explorer."
    )


class NetworkReport(BaseModel):
    input: list[int] = Field(description="The spatial sizes of the network's input.")
    in_channels: int = Field(description="The channels of the network's input.")
    framework: Framework | None = Field(description="Whose rules were applied.")
    layers: list[LayerReport] = Field(description="In order, up to the layer that fails.")
    parameters: int = Field(description="The total over `layers`.")
    multiply_adds: int = Field(description="The total over `layers`.")
    problem: Problem | None = Field(description="Why the shapes do not fit; null if they do.")
    notes: list[str] = Field(description="What was assumed, and what tends to surprise.")
    text: str = Field(description="Every layer in the text form, to send back as `layers`.")


def report(network: Network) -> NetworkReport:
    layers = [_row(network, node) for node in network.nodes]
    return NetworkReport(
        input=list(network.input),
        in_channels=network.in_channels,
        framework=network.framework,
        layers=layers,
        parameters=sum(layer.parameters for layer in layers),
        multiply_adds=sum(layer.multiply_adds for layer in layers),
        problem=network.problem,
        notes=list(network.notes),
        text=layers_text(network.layers),
    )


def _row(network: Network, node: Node) -> LayerReport:
    spec = node.fitted.spec
    return LayerReport(
        name=node.name,
        op=node.op,
        label=label(node),
        sources=["input" if n == INPUT else network.nodes[n].name for n in node.sources],
        output=list(node.output),
        out_channels=node.out_channels,
        parameters=node.fitted.parameters,
        multiply_adds=node.fitted.multiply_adds,
        receptive_field=list(node.receptive_field),
        jump=[int(jump) if jump.denominator == 1 else float(jump) for jump in node.jump],
        query=urlencode(spec.as_query(), safe=":,") if spec else None,
    )


def _crossed(sizes: Sizes, collapse: bool = True) -> str:
    return sizes_text(sizes, collapse).replace("x", "×")


def label(node: Node) -> str:
    layer, plan = node.layer, node.plan
    kind = node.op.replace("conv_transpose", "transposed conv").replace("_", " ")
    if plan is None:
        if layer.scale:
            return f"{kind} ×{_crossed(layer.scale)}"
        if layer.padding:
            return f"{kind} {padding_text(layer.padding).replace('x', '×')}"
        return f"{kind}, cropped" if layer.center_crop else kind
    if plan.adaptive:
        return f"{kind} to {_crossed(plan.output, collapse=False)}"
    details = (
        ("s", _crossed(tuple(axis.stride for axis in plan.axes)), "1"),
        ("d", _crossed(tuple(axis.dilation for axis in plan.axes)), "1"),
        ("p", padding_text(layer.padding or "0").replace("x", "×"), "0"),
        ("g", str(plan.groups if plan.weighted else 1), "1"),
    )
    shown = [f"{letter} {text}" for letter, text, default in details if text != default]
    return ", ".join([f"{kind} {_crossed(plan.kernel, collapse=False)}", *shown])
