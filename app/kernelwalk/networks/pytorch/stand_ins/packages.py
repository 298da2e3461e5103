"""What pasted code finds in `torch`, and in the few other packages that models borrow from."""

from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, Weight
from kernelwalk.networks.pasted.builtins import TYPES, nothing
from kernelwalk.networks.pasted.objects import call, changes_first, get
from kernelwalk.networks.pasted.packages import namespace
from kernelwalk.networks.pasted.values import (
    BUILT_ELSEWHERE,
    Class,
    Instance,
    Namespace,
    Property,
    Record,
    Unbound,
    Unknown,
)
from kernelwalk.networks.pytorch.stand_ins.containers import (
    MODULE_DICT,
    MODULE_LIST,
    PARAMETER_LIST,
    SEQUENTIAL,
)
from kernelwalk.networks.pytorch.stand_ins.einops import rearrange
from kernelwalk.networks.pytorch.stand_ins.layer import LAYERS
from kernelwalk.networks.pytorch.stand_ins.layers import BATCH_NORM, CONVOLUTION, DROP_PATH
from kernelwalk.networks.pytorch.stand_ins.module import (
    MODULE,
    start,
)
from kernelwalk.networks.pytorch.stand_ins.sequences import ENCODER
from kernelwalk.networks.pytorch.stand_ins.tensor import (
    CPU,
    FUNCTIONAL_FUNCTIONS,
    PARAMETER,
    TORCH_FUNCTIONS,
    apply,
    function,
)
from kernelwalk.networks.pytorch.stand_ins.vision import BLOCKS, RELATIVE_IMPORTS, TORCHVISION
from kernelwalk.networks.pytorch.table import per_axis, wholes

_INITIALISERS = (
    "uniform normal constant ones zeros eye dirac orthogonal sparse trunc_normal xavier_uniform "
    "xavier_normal kaiming_uniform kaiming_normal"
)
_DTYPES = "float16 float32 float64 bfloat16 int8 uint8 int16 int32 int64"


def _first(given: Any = None, *_: Any, **named: Any) -> Any:
    return named.get("module", named.get("tensor")) if given is None else given


def _no(*_: Any) -> bool:
    return False


@changes_first
def _weight_norm(module: Instance, name: str = "weight", dim: int | None = 0) -> Instance:
    """The weight becomes a direction, and gains a length for each slice along `dim`."""
    variable = get(module, name).payload
    lengths = Weight(1 if dim is None else prod(variable.tensor.shape[dim:][:1]))
    variable.tensor = replace(variable.tensor, weights=(*variable.tensor.weights[:1], lengths))
    return module


def _checkpoint(function: Any, *args: Any, use_reentrant: Any = None, **kwargs: Any) -> Any:
    return call(function, *args, **kwargs)


def _repeated(count: int, value: Any) -> Any:
    return tuple(value) if isinstance(value, list | tuple) else (value,) * count


def _resize(img: Tensor, size: Any, *_: Any, **__: Any) -> Tensor:
    """torchvision's, where one number is the shorter side."""
    sizes, old = wholes(size), img.shape[-2:]
    if len(sizes) == 1:
        sizes = tuple(sizes[0] * side // min(old) for side in old)
    return ops.resize(img, (-2, -1), sizes=sizes, mode="linear", antialias=True)


def _center_crop(img: Tensor, output_size: Any) -> Tensor:
    spare = {
        dim: img.shape[dim] - size
        for dim, size in zip((-2, -1), per_axis(output_size, 2), strict=True)
    }
    before = {dim: -round(n / 2) if n > 0 else -n // 2 for dim, n in spare.items()}
    return ops.pad(
        img, {dim: (before[dim], -n - before[dim]) for dim, n in spare.items()}, op="crop"
    )


_TRANSFORMS = namespace(
    "torchvision.transforms",
    CenterCrop=lambda size: lambda img: apply(_center_crop, img, size),
    functional=namespace(
        "torchvision.transforms.functional",
        resize=partial(apply, _resize),
        center_crop=partial(apply, _center_crop),
    ),
)


def _with_pattern(name: str) -> Class:
    def init(own: Instance, /, *pattern: str, **lengths: Any) -> None:
        start(own)
        own.attributes.update(pattern=pattern, lengths=lengths)

    def forward(own: Instance, x: Any) -> Any:
        return _rearrange(x, *get(own, "pattern"), **get(own, "lengths"))

    return Class(name, [MODULE], {"__init__": init, "forward": forward})


def _rearrange(x: Any, /, *pattern: str, **lengths: Any) -> Any:
    reduction = [lengths.pop("reduction")] if "reduction" in lengths else []
    return apply(rearrange, x, *pattern, *reduction, **lengths)


_WRAPPERS = {"weight_norm": _weight_norm, "spectral_norm": _first}
_TUPLES = {"_single": 1, "_pair": 2, "_triple": 3}
_CLASSES = LAYERS | {
    cls.name: cls
    for cls in (MODULE, SEQUENTIAL, MODULE_LIST, MODULE_DICT, PARAMETER, PARAMETER_LIST, ENCODER)
}
_INIT = {name + end: _first for name in _INITIALISERS.split() for end in ("", "_")}
FUNCTIONAL = Namespace("torch.nn.functional", FUNCTIONAL_FUNCTIONS)
_MODULES = _CLASSES | {
    "batchnorm": Namespace("batchnorm", _CLASSES | {"_BatchNorm": BATCH_NORM}),
    "conv": Namespace("conv", _CLASSES | {"_ConvNd": CONVOLUTION}),
    "utils": Namespace("utils", {name: partial(_repeated, n) for name, n in _TUPLES.items()}),
    **{
        part: Namespace(part, _CLASSES) for part in ("module", "activation", "container", "pooling")
    },
}
NN = namespace(
    "torch.nn",
    **_CLASSES,
    functional=FUNCTIONAL,
    modules=Namespace("torch.nn.modules", _MODULES),
    parameter=namespace("torch.nn.parameter", Parameter=PARAMETER),
    init=namespace("torch.nn.init", **_INIT),
    utils=namespace(
        "torch.nn.utils", **_WRAPPERS, parametrizations=Namespace("parametrizations", _WRAPPERS)
    ),
    DataParallel=_first,
    parallel=namespace("torch.nn.parallel", DataParallel=_first, DistributedDataParallel=_first),
)
# Only its forward matters, and that has a context which takes anything.
_OWN_FUNCTION = Class(
    "Function",
    [],
    {
        "apply": Unbound(
            lambda cls, *args: call(
                get(cls, "forward"), Unknown("a context is not followed"), *args
            ),
            takes_class=True,
        )
    },
)
_DEVICES = {"is_available": _no, "device_count": lambda: 0}
TORCH = Namespace(
    "torch",
    TORCH_FUNCTIONS
    | {name: name for name in _DTYPES.split()}
    | {"float": "float32", "half": "float16", "double": "float64", "long": "int64", "int": "int32"}
    | {
        "bool": "bool",
        "pi": 3.141592653589793,
        "nn": NN,
        "Size": TYPES[tuple],
        "device": lambda *_: CPU,
        "finfo": lambda *_: Record.of(eps=2.0**-23, tiny=2.0**-126, min=-3.4e38, max=3.4e38),
        "compile": _first,
        "cuda": Namespace("torch.cuda", _DEVICES),
        "backends": namespace("torch.backends", mps=Namespace("mps", _DEVICES)),
        "autograd": namespace("torch.autograd", Variable=_first, Function=_OWN_FUNCTION),
        "jit": namespace(
            "torch.jit",
            is_scripting=_no,
            is_tracing=_no,
            script=_first,
            annotate=lambda _, value: value,
        ),
        "hub": Namespace("torch.hub", {}, BUILT_ELSEWHERE),
        "onnx": namespace("torch.onnx", is_in_onnx_export=_no),
        "linalg": namespace("torch.linalg", norm=function("norm"), vector_norm=function("norm")),
        "utils": namespace(
            "torch.utils", checkpoint=namespace("checkpoint", checkpoint=_checkpoint)
        ),
        "_assert": nothing,
    },
)
_LIGHTNING = namespace(
    "lightning",
    LightningModule=Class(
        "LightningModule",
        [MODULE],
        {
            **dict.fromkeys(("save_hyperparameters", "log", "log_dict"), nothing),
            "hparams": Property(lambda _: Unknown("hparams is not followed. Use the arguments")),
            "device": CPU,
        },
    ),
)
_TIMM_LAYERS = namespace(
    "timm.layers", DropPath=DROP_PATH, trunc_normal_=_first, to_2tuple=partial(_repeated, 2)
)
_EINOPS_LAYERS = Namespace(
    "einops.layers.torch", {name: _with_pattern(name) for name in ("Rearrange", "Reduce")}
)

PACKAGES = {
    "torch": TORCH,
    "pytorch_lightning": _LIGHTNING,
    "lightning": Namespace("lightning", _LIGHTNING.members | {"pytorch": _LIGHTNING}),
    "timm": Namespace(
        "timm",
        {"layers": _TIMM_LAYERS, "models": namespace("timm.models", layers=_TIMM_LAYERS)},
        BUILT_ELSEWHERE,
    ),
    "torchvision": namespace("torchvision", transforms=_TRANSFORMS, **TORCHVISION),
    **RELATIVE_IMPORTS,
    "einops": namespace(
        "einops",
        **dict.fromkeys(("rearrange", "reduce", "repeat"), _rearrange),
        layers=namespace("einops.layers", torch=_EINOPS_LAYERS),
    ),
}
ASSUMED = _CLASSES | _WRAPPERS | {"torch": TORCH, "nn": NN, "F": FUNCTIONAL, "Variable": _first}
ASSUMED |= {"torchvision": PACKAGES["torchvision"]}
ASSUMED |= {name: cls for name, cls in BLOCKS.items() if name.endswith("NormActivation")}
