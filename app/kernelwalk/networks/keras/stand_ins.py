"""The packages keras and tensorflow, as pasted code sees them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, constant, weight
from kernelwalk.networks.keras import classes, functions
from kernelwalk.networks.keras.classes import CLASSES, LAYER, MODEL, SEQUENTIAL, new_input
from kernelwalk.networks.keras.functions import FUNCTIONS
from kernelwalk.networks.keras.layer import integers, is_last, whole
from kernelwalk.networks.keras.pasted import pasted_model
from kernelwalk.networks.keras.symbols import TENSOR, is_tensor, keras_run, ours, step, theirs
from kernelwalk.networks.keras.windows import ACTIVATION_NAMES
from kernelwalk.networks.pasted.library import Library
from kernelwalk.networks.pasted.objects import call, items_of
from kernelwalk.networks.pasted.packages import namespace
from kernelwalk.networks.pasted.values import (
    BUILT_ELSEWHERE,
    Instance,
    Namespace,
    Property,
    Unknown,
)


def _stand_in(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, name: Any = None, **options: Any) -> Any:
        return theirs(function(*ours(args), **ours(options)))

    return lambda *args, **options: step(run, *args, **options)


def _stand_ins(table: dict[str, Callable[..., Any]]) -> dict[str, Any]:
    return {name: _stand_in(function) for name, function in table.items()}


def _shape(x: Instance, is_static: bool = True) -> tuple[int | None, ...]:
    if not is_tensor(x):
        raise TypeError("it takes a tensor")
    keras_run().reads_shapes |= bool(x.payload.origin)
    shape: tuple[int, ...] = ours(x).shape
    return (None, *shape[1:]) if is_static and x.payload.origin else shape


def _filled(shape: Any, *_: Any, **__: Any) -> Tensor:
    return constant(integers(shape))


def _arange(start: int, stop: int | None = None, step: int = 1, dtype: Any = None) -> Tensor:
    return constant((len(range(start) if stop is None else range(start, stop, step)),))


def _variable(initial_value: Any, trainable: Any = True, **_: Any) -> Tensor:
    return weight(functions.tensor(initial_value).shape, bool(trainable))


def _tf_constant(value: Any, dtype: Any = None, shape: Any = None) -> Tensor:
    return functions.tensor(value) if shape is None else _filled(shape)


def _tf_gather(params: Tensor, indices: Any, axis: int = 0) -> Tensor:
    return functions.take(params, indices, axis)


def _tf_transpose(a: Tensor, perm: Any = None) -> Tensor:
    return functions.transpose(a, perm)


def _tf_pad(tensor: Tensor, paddings: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    return functions.pad(tensor, paddings, mode, constant_values)


def _tf_range(start: int, limit: int | None = None, delta: int = 1, dtype: Any = None) -> Tensor:
    return _arange(start, limit, delta)


def _tf_split(value: Tensor, num_or_size_splits: Any, axis: int = 0) -> list[Tensor]:
    if isinstance(num_or_size_splits, int):
        return functions.split(value, num_or_size_splits, axis)
    sizes = integers(num_or_size_splits)
    rest = value.shape[axis] - sum(sizes) - 1
    return ops.split(value, [rest if size == -1 else size for size in sizes], axis)


def _tf_matmul(a: Tensor, b: Tensor, transpose_a: Any = False, transpose_b: Any = False) -> Any:
    a = functions.swapaxes(a, -1, -2) if transpose_a else a
    return FUNCTIONS["matmul"](a, functions.swapaxes(b, -1, -2) if transpose_b else b)


def _tf_resize(
    images: Tensor, size: Any, method: Any = "bilinear", *, antialias: Any = False
) -> Any:
    return functions.resize(images, size, method, antialias)


def _tf_patches(images: Tensor, sizes: Any, strides: Any, rates: Any, padding: Any) -> Tensor:
    return functions.extract_patches(images, sizes[1:3], strides[1:3], rates[1:3], padding)


def _set_data_format(data_format: Any) -> None:
    keras_run().data_format = None if is_last(data_format) else "channels_first"


def _merged(kind: str, inputs: Any, *args: Any, **options: Any) -> Any:
    return call(call(CLASSES[kind], *args, **options), inputs)


def _unchanged(*_: Any, **__: Any) -> Any:
    return lambda decorated: decorated


_OPS = _stand_ins(FUNCTIONS | {"zeros": _filled, "ones": _filled, "arange": _arange})
_OPS |= {"shape": lambda x: _shape(x, is_static=False), "ndim": lambda x: len(ours(x).shape)}
_ACTIVATIONS = {name: _OPS[name] for name in ACTIVATION_NAMES}
classes.NAME_OF_ACTIVATION.update({function: name for name, function in _ACTIVATIONS.items()})
_RANDOM = Namespace("random", _stand_ins({"normal": _filled, "uniform": _filled}))

_OPERATORS = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"}
_OPERATORS |= {"floordiv": "floor_divide", "pow": "power", "mod": "mod", "matmul": "matmul"}
_COMPARISONS = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
TENSOR.members.update(
    {f"__{sign}__": _OPS[name] for sign, name in (_OPERATORS | _COMPARISONS).items()}
    | {f"__r{sign}__": lambda a, b, f=_OPS[name]: f(b, a) for sign, name in _OPERATORS.items()}
    | {"__neg__": _OPS["negative"], "__getitem__": _OPS["get_item"]}
    | {"__bool__": lambda _: Unknown("a tensor's values are not known")}
    | {"shape": Property(_shape), "get_shape": _shape, "_keras_shape": Property(_shape)}
    | {"ndim": Property(_OPS["ndim"]), "dtype": "float32"}
)

_MERGES = ("Add", "Average", "Concatenate", "Dot", "Maximum", "Minimum", "Multiply", "Subtract")
_LAYERS = (
    CLASSES | {kind.lower(): partial(_merged, kind) for kind in _MERGES} | {"Input": new_input}
)
_LAYERS_PACKAGE = Namespace("keras.layers", dict(_LAYERS))
# Where old code imports them from.
_LAYERS_PACKAGE.members.update(
    dict.fromkeys(("core", "convolutional", "pooling", "normalization", "merge"), _LAYERS_PACKAGE)
    | dict.fromkeys(("advanced_activations", "experimental", "preprocessing"), _LAYERS_PACKAGE)
)
_MODELS = {"Model": MODEL, "Sequential": SEQUENTIAL}
_FORMATS = {
    "image_data_format": lambda: keras_run().data_format or "channels_last",
    "set_image_data_format": _set_data_format,
    "epsilon": lambda: 1e-7,
    "floatx": lambda: "float32",
    "backend": lambda: "tensorflow",
}
_BACKEND = _OPS | _FORMATS | {"int_shape": _shape, "permute_dimensions": _OPS["transpose"]}
_BACKEND |= _stand_ins(
    {"concatenate": lambda tensors, axis=-1: FUNCTIONS["concatenate"](tensors, axis)}
)
_BACKEND |= {"random_normal": _RANDOM.members["normal"], "pow": _OPS["power"]}
_SAVING = {"register_keras_serializable": _unchanged}


def _activation(identifier: Any) -> Any:
    return (
        _ACTIVATIONS[identifier or "linear"] if isinstance(identifier, str | None) else identifier
    )


_KERAS = namespace(
    "keras",
    **_MODELS,
    Input=new_input,
    Layer=LAYER,
    layers=_LAYERS_PACKAGE,
    models=Namespace("keras.models", _MODELS | {"Input": new_input}),
    ops=Namespace(
        "keras.ops", _OPS | {"image": Namespace("image", _OPS), "nn": Namespace("nn", _OPS)}
    ),
    activations=Namespace("keras.activations", _ACTIVATIONS | {"get": _activation}),
    backend=Namespace("keras.backend", _BACKEND),
    config=Namespace("keras.config", _FORMATS),
    random=_RANDOM,
    applications=Namespace("keras.applications", {}, BUILT_ELSEWHERE),
    saving=Namespace("keras.saving", _SAVING),
    utils=Namespace("keras.utils", _SAVING),
)

_SAME_IN_TENSORFLOW = (
    "abs add broadcast_to cast convert_to_tensor cos divide einsum exp expand_dims floor log "
    "maximum minimum multiply ones ones_like reshape roll round rsqrt shape sigmoid sin sqrt "
    "square squeeze stack stop_gradient subtract tanh tile where zeros zeros_like"
)
_MATH = {name: _OPS[name] for name in _SAME_IN_TENSORFLOW.split()}
_MATH |= {f"reduce_{name}": _OPS[name] for name in ("mean", "sum", "max", "min", "prod", "std")}
_MATH |= {"pow": _OPS["power"], "clip_by_value": _OPS["clip"]}
_MATH |= {"identity": _OPS["copy"], "softplus": _OPS["softplus"]}
_MATH |= _stand_ins(
    {
        "concat": lambda values, axis: FUNCTIONS["concatenate"](values, axis),
        "reshape": lambda tensor, shape: functions.reshape(tensor, shape),
        "transpose": _tf_transpose,
        "pad": _tf_pad,
        "range": _tf_range,
        "unstack": functions.unstack,
        "gather": _tf_gather,
        "constant": _tf_constant,
        "split": _tf_split,
        "matmul": _tf_matmul,
        "Variable": _variable,
    }
)
_NN = _ACTIVATIONS | {"dropout": _OPS["copy"], "l2_normalize": _OPS["normalize"]}
_NN |= _stand_ins(
    {
        "depth_to_space": lambda input, block_size: ops.pixel_shuffle(
            input, whole(block_size, "block_size"), channels_last=True
        ),
        "space_to_depth": lambda input, block_size: ops.pixel_unshuffle(
            input, whole(block_size, "block_size"), channels_last=True
        ),
    }
)
_RESIZE_METHODS = {"BILINEAR": "bilinear", "NEAREST_NEIGHBOR": "nearest", "BICUBIC": "bicubic"}
_TENSORFLOW = namespace(
    "tensorflow",
    **_MATH,
    keras=_KERAS,
    python=namespace("tensorflow.python", keras=_KERAS),
    math=Namespace("tf.math", _MATH),
    nn=Namespace("tf.nn", _NN),
    image=namespace(
        "tf.image",
        resize=_stand_in(_tf_resize),
        extract_patches=_stand_in(_tf_patches),
        ResizeMethod=Namespace("ResizeMethod", _RESIZE_METHODS),
    ),
    random=_RANDOM,
    function=lambda function=None, **_: function or _unchanged(),
    newaxis=None,
    TensorShape=lambda dims: tuple(items_of(dims)),
    **{name: name for name in ("float16", "float32", "float64", "int32", "int64", "uint8")},
)

KERAS = Library(
    packages={"keras": _KERAS, "tf_keras": _KERAS, "tensorflow": _TENSORFLOW},
    assumed=_LAYERS
    | _MODELS
    | {name: _KERAS.members[name] for name in ("layers", "models", "ops", "activations")}
    | {
        "keras": _KERAS,
        "tf": _TENSORFLOW,
        "tensorflow": _TENSORFLOW,
        "K": _KERAS.members["backend"],
    }
    | dict.fromkeys(("L", "KL", "tfkl"), _LAYERS_PACKAGE),
    layer=LAYER,
    is_whole=lambda layer: layer.is_a(MODEL),
    sequence=lambda layers: call(SEQUENTIAL, layers),
    model=pasted_model,
)
