"""Small ONNX models, written in the format's own text syntax."""

import numpy as np
import onnx
import onnx.parser


def model(nodes, x="1,4,8,10", opset=18, inputs="", functions="", **weights):
    """From x to y. Each of `weights` is the shape of an initializer of ones."""
    made = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]>'
        f"main (float[{x}] x{inputs}) => (y) {{ {nodes} }} {functions}"
    )
    for name, shape in weights.items():
        made.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(shape, "f"), name))
    return made


def ints(name, *numbers):
    return (
        f"{name} = Constant<value = int64[{len(numbers)}] {{{str(numbers)[1:-1].rstrip(',')}}}>()\n"
    )


def small_classifier(x="N,3,H,W"):
    """x.view(x.size(0), -1) leaves this shape arithmetic behind."""
    nodes = """
        a = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w, b)
        r = Relu(a)
        u = Resize<mode = "linear">(r, , scales)
        p = GlobalAveragePool(u)
        s = Shape(p)
        n = Gather(s, zero)
        size = Concat<axis = 0>(n, rest)
        f = Reshape(p, size)
        y = Gemm<transB = 1>(f, v)
    """
    scales = "scales = Constant<value = float[4] {1, 1, 2, 2}>()\n"
    constants = ints("zero", 0) + ints("rest", -1) + scales
    return model(constants + nodes, x, w=(16, 3, 3, 3), b=(16,), v=(10, 16))
