"""A network as the API, the page and the command line present it."""

from urllib.parse import urlencode

from pydantic import BaseModel, Field

from kernelwalk.networks.analysis import AnalysedNode, Analysis
from kernelwalk.networks.graph import INPUT
from kernelwalk.networks.labels import label
from kernelwalk.networks.layer import LONGEST_NAME
from kernelwalk.networks.listing import links_of
from kernelwalk.networks.memory import Memory, activation_bytes, memory_of
from kernelwalk.networks.model import Edit
from kernelwalk.networks.problem import Problem
from kernelwalk.networks.text import layers_text
from kernelwalk.networks.tiling import Tiling, tiling_of
from kernelwalk.spec.layer import Framework


class LayerReport(BaseModel):
    name: str = Field(description="As given, the module's path, or the op and the layer's number.")
    op: str = Field(description="The kind of layer.")
    label: str = Field(description="The layer in a few words, as in “conv 3×3, s 2”.")
    line: int | None = Field(description="Its line in the user's code, where there is one.")
    sources: list[str] = Field(description="The names of the layers that it reads.")
    output: list[int] = Field(description="Spatial sizes; none once flattened.")
    out_channels: int = Field(description="Channels, or features once flattened.")
    shape: list[int] = Field(
        description="The whole shape in the model's order. Its batch is 1, unless the batch that "
        "was given matters or the network does not fit."
    )
    parameters: int = Field(description="Trainable weights and biases that no earlier layer used.")
    multiply_adds: int = Field(description="Of convolutions and matrix products, for one input.")
    activation_bytes: int = Field(description="Its output in 32-bit floats; 0 for a view.")
    receptive_field: list[int] | None = Field(
        description="Per axis, the widest span of input cells on which one output cell depends, "
        "borders aside. Null past an op that is not understood."
    )
    local_field: list[int | None] | None = Field(
        description="The same, less the paths through a summary of the whole map, such as a "
        "global pool. Null where no such path is left."
    )
    jump: list[int | float] | None = Field(
        description="Per axis, the mean distance in input cells between neighbouring outputs."
    )
    query: str | None = Field(
        description="The query string that opens a convolution or pool in the explorer."
    )


class ModuleReport(BaseModel):
    """Neighbouring layers whose names start alike. A table can fold them into one row."""

    name: str = Field(description="The module's path.")
    kind: str = Field(description="Its class, where the model tells it.")
    first: int = Field(description="Its first layer, from 0.")
    last: int = Field(description="Its last layer, whose output is the module's.")
    parameters: int = Field(description="The total over its layers.")
    multiply_adds: int = Field(description="The total over its layers.")
    activation_bytes: int = Field(description="The total over its layers.")


class NetworkReport(BaseModel):
    input: list[int] = Field(description="The spatial sizes of the network's input.")
    in_channels: int = Field(description="The channels of the input, or its features if flat.")
    framework: Framework | None = Field(description="Whose rules were applied.")
    layers: list[LayerReport] = Field(description="One for each call, up to the one that fails.")
    modules: list[ModuleReport] = Field(description="In order, each before those inside it.")
    outputs: list[str] = Field(description="The names of the layers that the network returns.")
    parameters: int = Field(
        description="The trainable ones, each counted once, also those that no call used."
    )
    multiply_adds: int = Field(description="The total over `layers`.")
    memory: Memory = Field(description="Of the activations, for one input in 32-bit floats.")
    tiling: Tiling | None = Field(
        description="Null if an output depends on the whole input. A note then names the layer."
    )
    problem: Problem | None = Field(description="Why the shapes do not fit; null if they do.")
    edits: list[Edit] = Field(
        description="Where the shapes fit but the outputs lose the input's batch: the edits of "
        "`source` that keep it. A note tells of them."
    )
    notes: list[str] = Field(description="What was assumed, and what tends to surprise.")
    text: str | None = Field(
        description="Every layer in the text form, to send back as `layers`. Null if that form "
        "cannot say what the model does."
    )


def report(analysis: Analysis, with_text: bool = True) -> NetworkReport:
    # Layers that repeat share one spec.
    specs = {id(spec): spec for node in analysis.nodes if (spec := node.node.spec)}
    queries = {key: urlencode(spec.as_query(), safe=":,") for key, spec in specs.items()}
    layers = [_row(analysis, node, queries.get(id(node.node.spec))) for node in analysis.nodes]
    tiling = tiling_of(analysis, analysis.sample_rate)
    outputs = [x.node for x in analysis.graph.outputs if x.node is not None]
    return NetworkReport(
        input=list(analysis.input),
        in_channels=analysis.model.in_channels,
        framework=analysis.model.framework,
        layers=layers,
        modules=_modules(layers, analysis.graph.kinds),
        outputs=[_name(analysis, index) for index in outputs],
        parameters=analysis.parameters,
        multiply_adds=sum(layer.multiply_adds for layer in layers),
        memory=memory_of(analysis.graph),
        tiling=tiling if isinstance(tiling, Tiling) else None,
        problem=analysis.problem,
        edits=list(analysis.edits),
        notes=[*analysis.notes, *([tiling] if isinstance(tiling, str) else [])],
        text=text_of(analysis) if with_text else None,
    )


def text_of(analysis: Analysis) -> str | None:
    links = links_of(analysis)
    return layers_text(link.layer for link in links) if links else None


def _name(analysis: Analysis, index: int) -> str:
    return "input" if index == INPUT else analysis.nodes[index].name


def _row(analysis: Analysis, analysed: AnalysedNode, query: str | None) -> LayerReport:
    node, field, local = analysed.node, analysed.receptive_field, analysed.local_field
    jump = [jump.numerator if jump.denominator == 1 else float(jump) for jump in analysed.jump]
    return LayerReport(
        name=analysed.name,
        op=node.op,
        label=label(node),
        line=node.line,
        sources=[_name(analysis, index) for index in analysed.sources],
        output=list(analysed.output),
        out_channels=analysed.out_channels,
        shape=list(node.output.shape),
        parameters=analysed.parameters,
        multiply_adds=node.multiply_adds,
        activation_bytes=activation_bytes(node, analysis.graph.batch),
        receptive_field=list(field) if field else None,
        local_field=list(local) if local else None,
        jump=jump if field else None,
        query=query,
    )


def _is_one_layer(path: str, inside: list[LayerReport]) -> bool:
    """A layer with only its own padding, norm or activation is not worth a fold."""
    chief = [layer for layer in inside if layer.op not in ("pad", "norm", "identity")]
    return [layer.name for layer in chief] == [path] and chief[0].multiply_adds > 0


def _modules(layers: list[LayerReport], kinds: dict[str, str]) -> list[ModuleReport]:
    runs: list[list[int]] = []
    paths: list[str] = []
    latest: dict[str, list[int]] = {}
    for index, layer in enumerate(layers):
        path = ""
        for part in layer.name.split("."):
            path = f"{path}.{part}" if path else part
            if path in latest and latest[path][1] == index - 1:
                latest[path][1] = index
            else:
                latest[path] = [index, index]
                runs.append(latest[path])
                paths.append(path)
    modules = []
    for path, (first, last) in zip(paths, runs, strict=True):
        inside = layers[first : last + 1]
        if last > first and not _is_one_layer(path, inside):
            modules.append(
                ModuleReport(
                    name=path,
                    kind=kinds.get(path, "")[:LONGEST_NAME],
                    first=first,
                    last=last,
                    parameters=sum(layer.parameters for layer in inside),
                    multiply_adds=sum(layer.multiply_adds for layer in inside),
                    activation_bytes=sum(layer.activation_bytes for layer in inside),
                )
            )
    return modules
