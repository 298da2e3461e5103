"""How a stand-in for one of `torch.nn`'s layers is declared."""

from collections.abc import Callable
from typing import Any

from kernelwalk.networks.pasted.objects import call, changes_first, get, put
from kernelwalk.networks.pasted.values import Class, Instance, Unknown, current_run, spend
from kernelwalk.networks.pytorch.functions import rule_for
from kernelwalk.networks.pytorch.stand_ins.module import MODULE, start
from kernelwalk.networks.pytorch.stand_ins.tensor import apply, is_tensor, parameter
from kernelwalk.networks.pytorch.table import Rule

LAYERS: dict[str, Class] = {}
NEEDED: Any = object()
Build = Callable[..., dict[str, Any]]


def layer_class(
    name: str,
    forward: Callable[..., Any],
    build: Build | None = None,
    base: Class = MODULE,
    /,
    **defaults: Any,
) -> Class:
    """Its arguments become its attributes, along with what `build` makes of them."""
    needs_settings = any(value is NEEDED for value in defaults.values())

    def init(
        own: Instance, /, *args: Any, device: Any = None, dtype: Any = None, **kwargs: Any
    ) -> Unknown | None:
        if args and is_tensor(args[0]) and args[0].payload.tensor.rank > 1:
            return Unknown(
                f"{name}(…) makes a layer, and is given a tensor in place of its settings. Make "
                f"the layer first and then call it, as in nn.{name}({'…' * needs_settings})(x)"
            )
        given = dict(zip(defaults, args, strict=False))
        if len(args) > len(defaults):
            raise TypeError("it has too many positional arguments")
        for key in kwargs:
            if key in given or key not in defaults:
                raise TypeError(
                    f"it is given {key} twice" if key in given else f"it has no argument “{key}”"
                )
        settings = defaults | given | kwargs
        if missing := [key for key, value in settings.items() if value is NEEDED]:
            raise TypeError(f"it needs {' and '.join(missing)}")
        spend(10)
        start(own)
        own.payload = settings
        own.attributes.update(settings)
        for key, value in (build(**settings) if build else {}).items():
            put(own, key, value)
        return None

    def at_its_line(own: Instance, /, *args: Any, **kwargs: Any) -> Any:
        run = current_run()
        run.line, run.site = own.line or run.line, own.site
        return forward(own, *args, **kwargs)

    LAYERS[name] = Class(name, [base], {"__init__": changes_first(init), "forward": at_its_line})
    return LAYERS[name]


def calling(rule: Rule | None, names: str) -> Callable[..., Any]:
    """A `forward` that hands the rule its inputs, and then these attributes by name."""
    assert rule

    def forward(own: Instance, /, *inputs: Any, **more: Any) -> Any:
        return apply(rule, *inputs, **{name: get(own, name) for name in names.split()}, **more)

    return forward


def functional(name: str, function: str, base: Class = MODULE, /, **defaults: Any) -> None:
    """A layer without weights, whose arguments are its function's."""
    layer_class(name, calling(rule_for(function, True), " ".join(defaults)), None, base, **defaults)


def lazy(cls: Class, argument: str, dim: int) -> None:
    """The layer is made at its first call, from the input's size along `dim`."""

    def init(own: Instance, /, *args: Any, **kwargs: Any) -> None:
        start(own)
        own.attributes["_arguments"] = args, kwargs

    def forward(own: Instance, x: Any) -> Any:
        if argument not in own.attributes:
            args, kwargs = own.attributes["_arguments"]
            made = call(cls, get(x, "shape")[dim], *args, **kwargs)
            for name, value in made.attributes.items():
                put(own, name, value)
        return cls.members["forward"](own, x)

    LAYERS[f"Lazy{cls.name}"] = Class(
        f"Lazy{cls.name}", [cls], {"__init__": init, "forward": forward}
    )


def optional(wanted: Any, *shape: int) -> Instance | None:
    return parameter(*shape) if wanted else None
