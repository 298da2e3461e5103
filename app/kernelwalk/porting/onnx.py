"""ONNX source. It defines `model`, at opset 22, from `x` to `y`, both (1, channels, *sizes)."""

from dataclasses import replace

from kernelwalk.core.plan import Axis, Plan, times
from kernelwalk.porting import steps
from kernelwalk.porting.steps import Pairs, Weights, any_cells
from kernelwalk.porting.writing import array, call, comment, option, script, stacked


class _Graph:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.nodes: list[str] = []
        self.constants: dict[str, str] = {}
        self.inputs = {"x": (1, *plan.x_shape)}

    def node(self, op: str, inputs: list[str], output: str, *attributes: str) -> str:
        names = "[" + ", ".join(f'"{name}"' for name in inputs) + "]"
        text = call("helper.make_node(", f'"{op}"', names, f'["{output}"]', *attributes, indent=4)
        self.nodes.append(text.replace("\n    ", "\n").lstrip())
        return output

    def pad(self, name: str, pairs: Pairs, mode: str = "", fill: str = "") -> str:
        if not any_cells(pairs):
            return name
        pads = f"{name}_pads"
        self.constants[pads] = call(f"{pads} = np.int64(", _begins_then_ends([(0, 0)] * 2 + pairs))
        inputs = [name, pads]
        if fill:
            self.constants["fill"] = f"fill = np.array({fill}, np.float32)"
            inputs.append("fill")
        return self.node("Pad", inputs, f"{name}_padded", f'mode="{mode}"' if mode else "")

    def source(self, remark: str = "") -> str:
        def tensor(name: str, shape: tuple[int, ...]) -> str:
            return f'tensor("{name}", FLOAT, {list(shape)})'

        graph = [
            f'nodes, "{self.plan.op}"',
            call("[", *(tensor(*item) for item in self.inputs.items()), close="]"),
            call("[", tensor("y", (1, *self.plan.y_shape)), close="]"),
        ]
        imports = ["from onnx import TensorProto, helper"]
        if self.constants:
            imports = ["import numpy as np", *imports, "from onnx.numpy_helper import from_array"]
            graph.append(call("[", *(f'from_array({n}, "{n}")' for n in self.constants), close="]"))
        return script(
            imports,
            stacked("nodes = [", self.nodes, "]"),
            [remark, *self.constants.values()],
            [
                "tensor = helper.make_tensor_value_info\nFLOAT = TensorProto.FLOAT",
                stacked("graph = helper.make_graph(", graph),
                'opset = helper.make_opsetid("", 22)',
                "model = helper.make_model_gen_version(\n    graph, opset_imports=[opset],\n)",
            ],
        )


def _begins_then_ends(pairs: Pairs) -> list[int]:
    return [pair[side] for side in (0, 1) for pair in pairs]


def _window(plan: Plan, pads: Pairs | None = None) -> list[str]:
    ones = [1] * plan.rank
    return [
        option("kernel_shape", list(plan.kernel)),
        option("strides", [axis.stride for axis in plan.axes], ones),
        option("dilations", [axis.dilation for axis in plan.axes], ones),
        option("pads", _begins_then_ends(pads)) if pads and any_cells(pads) else "",
    ]


def source(plan: Plan, weights: Weights) -> str:
    graph = _Graph(plan)
    if plan.weighted:
        (_transposed if plan.transposed else _conv)(graph, _parameters(graph, weights))
    elif not plan.adaptive:
        _pool(graph, plan)
    elif max(plan.output) == 1:
        graph.node(f"Global{'Max' if plan.takes_max else 'Average'}Pool", ["x"], "y")
    elif any(axis.input % axis.output for axis in plan.axes):
        return script(
            comment(
                f"ONNX has no adaptive pool. From {times(plan.input)} to {times(plan.output)} the "
                "windows are unevenly spaced, so no plain pool gives them either. Choose an "
                "output size that divides the input."
            )
        )
    else:
        axes = tuple(Axis(a.input, a.output, a.kernel, a.kernel) for a in plan.axes)
        _pool(graph, replace(plan, axes=axes))
    return graph.source(weights.remark)


def _parameters(graph: _Graph, weights: Weights) -> list[str]:
    """Values that were given become constants, and the others inputs of the model."""
    plan = graph.plan
    wanted = {"w": (weights.w, plan.w_shape)}
    if plan.has_bias:
        wanted["b"] = weights.bias, (plan.out_channels,)
    for name, (values, shape) in wanted.items():
        if values is None:
            graph.inputs[name] = shape
        else:
            graph.constants[name] = array(f"{name} = np.float32(", values)
    return list(wanted)


def _conv(graph: _Graph, parameters: list[str]) -> None:
    plan, x = graph.plan, "x"
    pads = steps.declared(plan)
    if steps.needs_indexing(plan):
        for position, axis in enumerate(plan.axes, start=2):
            cells = f"cells{position}"
            graph.constants[cells] = steps.padded_cells(plan, axis, cells)
            x = graph.node("Gather", [x, cells], f"x{position}", f"axis={position}")
    elif plan.padding_mode != "zeros":
        x = graph.pad(x, pads, steps.NUMPY_MODES[plan.padding_mode])
    window = _window(plan, pads if plan.padding_mode == "zeros" else None)
    graph.node("Conv", [x, *parameters], "y", *window, option("group", plan.groups, 1))


def _transposed(graph: _Graph, parameters: list[str]) -> None:
    plan, x, extra = graph.plan, "x", ""
    if all(a.before >= 0 and a.after >= 0 and a.output_padding < a.stride for a in plan.axes):
        crops = steps.declared(plan)
        extra = option("output_padding", [a.output_padding for a in plan.axes], [0] * plan.rank)
    else:
        pads, crops = steps.pad_and_crop(plan)
        x = graph.pad(x, pads)
    attributes = [*_window(plan, crops), extra, option("group", plan.groups, 1)]
    graph.node("ConvTranspose", [x, *parameters], "y", *attributes)


def _pool(graph: _Graph, plan: Plan) -> None:
    op = "MaxPool" if plan.takes_max else "AveragePool"
    if all(max(axis.before, axis.after) < axis.kernel for axis in plan.axes):
        pads = steps.declared(plan)
        counts = not plan.takes_max and plan.count_include_pad and any_cells(pads)
        flags = [
            option("ceil_mode", int(plan.ceil_mode), 0),
            option("count_include_pad", int(counts), 0),
        ]
        graph.node(op, ["x"], "y", *_window(plan, pads), *flags)
        return
    # ONNX Runtime refuses a pool's pads from the kernel size up. It also folds a Pad of zeros back
    # into the pool that follows, so those sums are taken by a convolution.
    pads = steps.under_windows(plan)
    if plan.takes_max:
        graph.node(op, [graph.pad("x", pads, fill="-np.inf")], "y", *_window(plan))
        return
    block, around = steps.counted_cells(plan)
    channels, group = plan.in_channels, option("group", plan.in_channels, 1)
    for name, shape in (("taps", (channels, 1, *plan.kernel)), ("ones", (1, channels, *block))):
        graph.constants[name] = call(f"{name} = np.ones(", shape, "np.float32")
    graph.node("Conv", ["x", "taps"], "total", *_window(plan, pads), group)
    graph.node("Conv", ["ones", "taps"], "count", *_window(plan, around), group)
    graph.node("Div", ["total", "count"], "y")
