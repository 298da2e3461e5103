"""What each of ONNX's operators is, in the graph's ops."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Compute, Tensor, constant, followed_by, loaded
from kernelwalk.networks.onnx import layout, windows
from kernelwalk.networks.onnx.call import Call, NoOnnxRuleError, known
from kernelwalk.networks.ops import functions
from kernelwalk.networks.ops.shapes import broadcast, dim_of, expect_channels

Rule = Callable[[Call], Any]
"""Gives the one output, or a list of them."""

_ACTIVATIONS = (
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Clip Cos Cosh Elu Erf Exp FastGelu "
    "Floor Gelu HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Mish Neg Not QuickGelu Reciprocal "
    "Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh "
    "ThresholdedRelu Trilu Cast CastLike QuantizeLinear DequantizeLinear ImageScaler Bernoulli"
)
_ARITHMETIC = (
    "Add And BiasGelu BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual "
    "Less LessOrEqual Max Mean Min Mod Mul Or Pow PRelu Sub Sum Where Xor"
)
_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"
_KINDS = {"Mul": "multiply", "Sub": "subtract", "Div": "divide", "Sum": "add", "PRelu": "prelu"}
_KINDS |= {"BatchNormalization": "batch_norm", "InstanceNormalization": "instance_norm"}
_KINDS |= {"LayerNormalization": "layer_norm", "GroupNormalization": "group_norm"}
_KINDS |= {"RMSNormalization": "rms_norm", "SimplifiedLayerNormalization": "rms_norm"}

_FLOATS = (1, 10, 11, 16)
"""Element types."""

PLAIN_FORMS = {
    "QLinearConv": ("Conv", (0, 3, 8)),
    "ConvInteger": ("Conv", (0, 1)),
    "QLinearMatMul": ("MatMul", (0, 3)),
    "MatMulInteger": ("MatMul", (0, 1)),
    "QGemm": ("Gemm", (0, 3, 6)),
    "FusedGemm": ("Gemm", (0, 1, 2)),
    "QLinearAdd": ("Add", (0, 3)),
    "QLinearMul": ("Mul", (0, 3)),
    **{
        f"QLinear{op}": (op, (0,))
        for op in ("GlobalAveragePool", "AveragePool", "LeakyRelu", "Sigmoid", "Softmax")
    },
}
"""Quantised and fused operators: the plain one, and which inputs are its."""


def kind_of(op: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", op.removeprefix("Reduce")[:40])
    return _KINDS.get(op) or re.sub(r"\W", "_", words).lower() or "unknown"


def _activation(call: Call) -> Tensor:
    given = call.attributes.get

    def clip(x: Any) -> Any:
        low, high = (
            loaded(call.tensor(slot)) if call.has(slot) else given(name)
            for slot, name in ((1, "min"), (2, "max"))
        )
        return functions.hardtanh(x, low, high)

    with_settings: dict[str, Compute] = {
        "LeakyRelu": lambda x: functions.leaky_relu(x, given("alpha", 0.01)),
        "Elu": lambda x: functions.elu(x, given("alpha", 1)),
        "Gelu": lambda x: functions.gelu(x, call.text("approximate", "none")),
        "HardSigmoid": lambda x: functions.hardsigmoid(x, given("alpha", 0.2), given("beta", 0.5)),
        "Selu": lambda x: given("gamma", 1.050701) * functions.elu(x, given("alpha", 1.6732632)),
        "Swish": lambda x: x * functions.sigmoid(given("alpha", 1) * x),
        "Softplus": functions.softplus,
        "Clip": clip,
    }
    if given("to") in _FLOATS:
        with_settings["Cast"] = functions.same
    return ops.elementwise(kind_of(call.op), call.x, compute=with_settings.get(call.op))


def _local_response(call: Call) -> Tensor:
    size, given = call.integer("size", 1), call.attributes.get
    settings = {"alpha": given("alpha", 1e-4), "beta": given("beta", 0.75), "k": given("bias", 1)}
    compute = partial(functions.local_response, before=(size - 1) // 2, after=size // 2, **settings)
    return ops.mix("local_response_norm", call.x, [1], compute)


def _arithmetic(call: Call) -> Tensor:
    operands = call.tensors
    if call.opset < 7 and (call.op == "PRelu" or "axis" in call.attributes):
        # Before NumPy's broadcasting, the second operand was lined up at an axis.
        x, other = operands
        spare = x.rank - other.rank - call.integer("axis", 1)
        operands = [x, ops.reshape(other, (*other.shape, *(1,) * min(spare, x.rank)))]
    return ops.elementwise(kind_of(call.op), *operands)


def _reduce(call: Call) -> Tensor:
    dims = (call.integer("axis", 0),) if call.op.startswith("Arg") else call.integers("axes", 1)
    if not dims and call.integer("noop_with_empty_axes", 0):
        return call.x
    return ops.reduce(kind_of(call.op), call.x, dims or None, bool(call.integer("keepdims", 1)))


def _from_axis(call: Call, default: int) -> range:
    return range(dim_of(kind_of(call.op), call.x, call.integer("axis", default)), call.x.rank)


def _softmax(call: Call) -> Tensor:
    dims = _from_axis(call, 1) if call.opset < 13 else [call.integer("axis", -1)]
    return ops.mix(kind_of(call.op), call.x, dims)


def _channel_norm(call: Call) -> Tensor:
    x, kind = call.x, kind_of(call.op)
    if kind != "group_norm" and call.tensor(1).rank == 1:
        expect_channels("norm", x, x.shape[1], call.tensor(1).cells)
    first = {"batch_norm": x.rank, "instance_norm": 2, "group_norm": 1}[kind]
    stored = call.among(3, 4)  # they are no parameters, and so no inputs of the layer
    names = ["scale", "shift", "mean", "variance"][: 2 + len(stored)]
    over, groups = () if stored else range(2, x.rank), call.integer("num_groups", 0)
    normalise = functions.Normalise(names, call.attributes.get("epsilon", 1e-5), [1], over, groups)
    return ops.norm(
        kind,
        x,
        *call.among(1, 2),
        pooled=range(first, x.rank),
        compute=lambda *given: normalise(*given, *map(loaded, stored)),
    )


def _layer_norm(call: Call) -> Tensor:
    broadcast("norm", call.tensors, [x.shape for x in call.tensors])
    kind, dims, arrays = kind_of(call.op), _from_axis(call, -1), call.among(1, 2)
    names, eps = ["scale", "shift"][: len(arrays)], call.attributes.get("epsilon", 1e-5)
    compute = functions.Normalise(names, eps, dims, dims, centred=kind != "rms_norm")
    return ops.norm(kind, call.x, *arrays, pooled=dims, compute=compute)


def _gemm(call: Call) -> Tensor:
    is_plain = all(call.attributes.get(name, 1) == 1 for name in ("alpha", "beta"))
    product = _product(call)
    if is_plain and "activation" not in call.attributes:
        return product
    return followed_by(product, None, "a scaled or fused Gemm")


def _product(call: Call) -> Tensor:
    a, b = call.x, call.tensor(1)
    a = ops.permute(a, (1, 0)) if call.integer("transA", 0) else a
    if b.node is None:
        ins, outs = reversed(b.shape) if call.integer("transB", 0) else b.shape
        # The first opsets flattened the input by themselves.
        return ops.linear(
            a,
            outs,
            *call.among(1, 2),
            in_features=ins,
            dims=range(1, a.rank),
            outputs_first=bool(call.integer("transB", 0)),
        )
    product = ops.matmul(a, ops.permute(b, (1, 0)) if call.integer("transB", 0) else b)
    return ops.elementwise("add", product, call.tensor(2)) if call.has(2) else product


def _matmul(call: Call) -> Tensor:
    a, b = call.x, call.tensor(1)
    if b.node is None and b.rank == 2 and b.weights:
        return ops.linear(a, b.shape[1], b, in_features=b.shape[0])
    return ops.matmul(a, b)


def _einsum(call: Call) -> Tensor:
    equation = call.text("equation", "")
    if len(equation) > 100:
        raise NoOnnxRuleError
    return ops.einsum(equation, *call.tensors)


def _attention(call: Call) -> Tensor:
    query, key, value = call.among(0, 1, 2)
    if query.rank != 4 or query.shape[1] != key.shape[1] or call.has(4):
        raise NoOnnxRuleError
    return ops.attention(query, key, value)


def _recurrent(call: Call) -> list[Tensor]:
    if call.integer("layout", 0):
        raise NoOnnxRuleError
    steps, batch, features = call.x.shape
    directions, _, units = call.tensor(2).shape
    expect_channels(kind_of(call.op), call.x, features, call.tensor(1).shape[2])
    weights = [ops.flatten(w, 0, 1) for w in call.among(1, 2, 3, 7)]
    states = ops.recurrent(kind_of(call.op), call.x, directions * units, *weights, time_dim=0)
    states = ops.permute(ops.reshape(states, (steps, batch, directions, units)), (0, 2, 1, 3))
    last = ops.index(states, [-1])
    return [states, last, last]


def _top_k(call: Call) -> list[Tensor]:
    dim = dim_of("top_k", call.x, call.integer("axis", -1))
    (count,) = call.integers("", 1) or (call.integer("k"),)
    top = ops.index(ops.mix("sort", call.x, [dim]), [*[slice(None)] * dim, slice(count)], "top_k")
    return [top, ops.places(top)]


def _hidden(shape: Callable[[Call], tuple[int, ...]]) -> Rule:
    """The shape is plain, but which cells are read depends on values."""
    return lambda call: ops.unknown(kind_of(call.op), call.tensors, shape(call))


def _gathered(call: Call) -> tuple[int, ...]:
    *points, depth = call.tensor(1).shape
    return (*points, *call.x.shape[call.integer("batch_dims", 0) + depth :])


def _each(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


RULES: dict[str, Rule] = {
    **_each(_ACTIVATIONS, _activation),
    **_each(_ARITHMETIC, _arithmetic),
    **{f"Reduce{name}": _reduce for name in _REDUCTIONS.split()},
    **_each("ArgMax ArgMin", _reduce),
    **_each("Softmax LogSoftmax Hardmax", _softmax),
    "Identity": lambda call: [call.inputs[0]],
    "Dropout": lambda call: [ops.elementwise("dropout", call.x), constant(call.x.shape)],
    "DynamicQuantizeLinear": lambda call: [ops.places(call.x), constant(()), constant(())],
    "CumSum": lambda call: ops.mix("cumsum", call.x, call.integers("axis", 1)),
    "LRN": _local_response,
    "LpNormalization": lambda call: ops.mix("normalize", call.x, [call.integer("axis", -1)]),
    "TopK": _top_k,
    **_each("BatchNormalization InstanceNormalization GroupNormalization", _channel_norm),
    **_each("LayerNormalization RMSNormalization SimplifiedLayerNormalization", _layer_norm),
    "Gemm": _gemm,
    "MatMul": _matmul,
    "Einsum": _einsum,
    "Attention": _attention,
    **_each("LSTM GRU RNN", _recurrent),
    **_each("Conv FusedConv ConvTranspose", windows.conv),
    **_each("MaxPool AveragePool LpPool", windows.pool),
    **_each("GlobalMaxPool GlobalAveragePool GlobalLpPool", windows.global_pool),
    "MaxUnpool": windows.unpool,
    "Pad": windows.pad,
    **_each("Resize Upsample", windows.resize),
    "DepthToSpace": lambda call: ops.pixel_shuffle(
        call.x, call.integer("blocksize"), by_place=call.text("mode", "DCR") == "DCR"
    ),
    "SpaceToDepth": lambda call: ops.pixel_unshuffle(
        call.x, call.integer("blocksize"), by_place=True
    ),
    "Reshape": layout.reshape,
    "Flatten": layout.flatten,
    "Squeeze": layout.squeeze,
    "Unsqueeze": layout.unsqueeze,
    "Transpose": lambda call: ops.permute(call.x, layout.order_of(call)),
    "Slice": lambda call: ops.index(call.x, layout.slices_of(call)),
    "Gather": layout.gather,
    "Split": layout.split,
    **_each("Concat ConcatFromSequence", layout.concat),
    "Expand": layout.expand,
    "Tile": lambda call: ops.repeat(call.x, call.integers("repeats", 1)),
    "SplitToSequence": layout.split_to_sequence,
    "SequenceConstruct": lambda call: [call.tensors],
    "SequenceAt": lambda call: call.inputs[0][call.integers("position", 1)[0]],
    "Shape": layout.shape,
    "Size": lambda call: known(np.array(call.x.cells, np.int64)),
    "Range": layout.count_up,
    "ConstantOfShape": lambda call: constant(call.integers("shape", 0)),
    **_each("RandomNormal RandomUniform", lambda call: constant(call.integers("shape"))),
    **_each("RandomNormalLike RandomUniformLike EyeLike", lambda call: constant(call.x.shape)),
    **_each("Scatter ScatterND ScatterElements", _hidden(lambda call: call.x.shape)),
    "GatherElements": _hidden(lambda call: call.tensor(1).shape),
    "GatherND": _hidden(_gathered),
    "GridSample": _hidden(lambda call: (*call.x.shape[:2], *call.tensor(1).shape[1:-1])),
}
