"""Which of a file's arrays are parameters. It does not say, so that is judged by their use."""

from dataclasses import replace
from math import prod

from kernelwalk.networks.onnx.file import Body, Operation
from kernelwalk.networks.onnx.rules import PLAIN_FORMS
from kernelwalk.networks.onnx.stored import BOOL, INT32, INT64, STRING, Stored

_LEARNED = {
    **dict.fromkeys(("Conv", "FusedConv", "ConvTranspose", "Gemm", "MatMul", "PRelu"), (1, 2)),
    **{f"{kind}Normalization": (1, 2) for kind in ("Batch", "Group", "Layer", "RMS")},
    **dict.fromkeys(("LSTM", "GRU", "RNN"), (1, 2, 3, 7)),
}
"""The inputs that are parameters, even if they come from a Constant node."""
_CONVERSIONS = ("QuantizeLinear", "DequantizeLinear", "Cast", "CastLike")
_ONLY_THE_FIRST = (*_CONVERSIONS, "Resize", "Upsample", "Clip", "Pad")


def plain(operation: Operation) -> Operation:
    if operation.op not in PLAIN_FORMS or operation.attributes.get("channels_last"):
        return operation
    op, slots = PLAIN_FORMS[operation.op]
    inputs = [operation.inputs[slot] for slot in slots if slot < len(operation.inputs)]
    return replace(operation, op=op, domain="", inputs=inputs)


def arrays_of(body: Body) -> dict[str, tuple[Stored, bool]]:
    """Each array by name, and whether it is a parameter."""
    arrays, initializers = dict(body.stored), set(body.stored)
    operations = [plain(operation) for operation in body.operations if operation.outputs]
    for operation in operations:
        name, value = operation.outputs[0], operation.attributes.get("value")
        if operation.op == "Constant" and isinstance(value, Stored):
            arrays[name] = value
        elif operation.op == "Identity" and body.stored.keys() & operation.inputs[:1]:
            # PyTorch stores equal parameters once, and gives each its name back in this way.
            arrays[name] = arrays[operation.inputs[0]]
            initializers.add(name)
    learned, used = set[str](), set[str]()
    for operation in reversed(operations):
        op, inputs = operation.op, operation.inputs
        if op in _LEARNED:
            learned.update(name for slot, name in enumerate(inputs) if slot in _LEARNED[op])
        elif op in _CONVERSIONS and operation.outputs[0] in learned:
            learned.update(inputs[:1])
        elif operation.outputs[0] not in arrays:
            used.update(inputs[:1] if op in _ONLY_THE_FIRST else inputs)
    used &= initializers
    return {
        name: (array, name in learned or (name in used and _could_be_learned(array)))
        for name, array in arrays.items()
    }


def _could_be_learned(array: Stored) -> bool:
    return prod(array.shape) > 1 and array.element_type not in (INT32, INT64, STRING, BOOL)
