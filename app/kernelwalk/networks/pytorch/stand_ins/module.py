"""The stand-in for `nn.Module`."""

from functools import partial
from typing import Any

from kernelwalk.core import limits
from kernelwalk.networks.graph import MisfitError, Scope, current_graph
from kernelwalk.networks.layer import LONGEST_NAME
from kernelwalk.networks.pasted.builtins import nothing
from kernelwalk.networks.pasted.library import Argument
from kernelwalk.networks.pasted.objects import call, changes_first, get, items_of, store
from kernelwalk.networks.pasted.operators import known, text_of
from kernelwalk.networks.pasted.values import (
    MISSING,
    Class,
    Instance,
    ScriptError,
    Unknown,
    changing,
    current_run,
    spend,
    trusted,
    within,
)
from kernelwalk.networks.pytorch.stand_ins.tensor import PARAMETER, is_tensor, set_trainable

MODULE = Class("Module", [], {})
_ARGUMENTS = {
    "expects": (
        "in_channels",
        "in_features",
        "num_features",
        "num_channels",
        "normalized_shape",
        "input_size",
        "num_parameters",
    ),
    "kernel": ("kernel_size",),
}
"""PyTorch's names for the fields of a fix."""


def is_module(value: Any) -> bool:
    return isinstance(value, Instance) and value.is_a(MODULE)


def children(module: Instance) -> dict[str, Any]:
    if "_modules" not in module.attributes:
        raise ScriptError("AttributeError", f"{module.cls.name} has not called super().__init__().")
    found: dict[str, Any] = trusted(module.attributes["_modules"])
    known(found)
    spend(len(found) // 8)
    return found


def start(module: Instance, *_: Any, **__: Any) -> None:
    module.attributes["_modules"] = {}


def set_attribute(module: Instance, name: str, value: Any) -> None:
    if name == "training":  # always read as in evaluation
        return
    is_doubted = current_run().doubt is not None
    if is_doubted and isinstance(value, Instance) and value.is_a(PARAMETER):
        changing(module.attributes, module)  # its count of parameters is in doubt
    if is_module(value) or name in module.attributes.get("_modules", ()):
        add_child(module, name, value)
    else:
        store(module.attributes, name, value)


@changes_first
def add_child(module: Instance, name: Any, child: Any) -> None:
    name = text_of(name)
    store(children(module), name, child)
    if name in module.attributes:
        changing(module.attributes, module)
        del module.attributes[name]


@changes_first
def _add_module(own: Instance, name: Any, module: Any) -> None:
    add_child(own, name, module)


def _child(module: Instance, name: str) -> Any:
    return module.attributes.get("_modules", {}).get(name, MISSING)


def _delete(module: Instance, name: str) -> None:
    table = children(module) if name in children(module) else module.attributes
    changing(table, module)
    del table[name]


def named_modules(module: Instance, prefix: str = "") -> list[tuple[str, Instance]]:
    """Each once, under the first path that leads to it."""
    found: dict[Instance, str] = {}
    waiting: list[tuple[str, Any]] = [(text_of(prefix), module)]
    while waiting:
        path, part = waiting.pop()
        known(part := trusted(part))
        if is_module(part) and part not in found:
            spend(2 + len(path) // 16)
            found[part] = path
            spend(sum(len(path) + len(name) for name in children(part)) // 64)
            inner = [
                (f"{path}.{name}".lstrip("."), child) for name, child in children(part).items()
            ]
            waiting += inner[::-1]
    return [(path, part) for part, path in found.items()]


def named_parameters(module: Instance, prefix: str = "", recurse: bool = True) -> list[Any]:
    found: dict[Instance, str] = {}
    for path, part in named_modules(module, prefix) if recurse else [("", module)]:
        spend(len(part.attributes) // 4)
        for name, value in part.attributes.items():
            if isinstance(value, Instance) and value.is_a(PARAMETER):
                known(trusted(value))
                found.setdefault(value, f"{path}.{name}".lstrip("."))
    return [(name, value) for value, name in found.items()]


def _parameters(module: Instance, recurse: bool = True) -> list[Instance]:
    return [value for _, value in named_parameters(module, "", recurse)]


def _named_children(module: Instance) -> list[tuple[str, Any]]:
    known(*children(module).values())
    first = {child: name for name, child in reversed(children(module).items()) if child is not None}
    return [(name, child) for name, child in children(module).items() if first.get(child) == name]


@changes_first
def _apply(module: Instance, function: Any) -> Instance:
    """A function that is not known is taken to set weights, which is what `apply` is for."""
    for _, part in named_modules(module)[::-1]:
        call(function, part)
    return module


@changes_first
def _requires_grad(module: Instance, requires_grad: Any = True) -> Instance:
    for value in _parameters(module):
        set_trainable(value, requires_grad)
    return module


def _hook(table: str, module: Instance, hook: Any, **_: Any) -> Any:
    hooks = module.attributes.setdefault(table, [])
    changing(hooks, module)
    hooks.append(hook)
    return Unknown("a hook's handle is not followed")


def _call(module: Instance, /, *args: Any, **kwargs: Any) -> Any:
    run, graph = current_run(), current_graph()
    if args and isinstance(args[0], Unknown):
        return args[0]
    if run.doubt is not None:
        return run.doubt
    within(limits.CODE_DEPTH, run.depth + 1)
    outer, is_outermost = graph.scope, not run.state.get("calls") and not run.making
    if is_outermost and run.originals is None and args and is_tensor(args[0]):
        run.state.setdefault("examples", {}).setdefault(module, args[0].payload.tensor.shape)
    graph.scope = _scope_of(module, outer)
    run.state["calls"], run.depth = run.state.get("calls", 0) + 1, run.depth + 1
    try:
        result = _forward_with_hooks(module, args, kwargs)
    except (MisfitError, ScriptError) as error:
        if run.originals is not None or not is_outermost:
            raise
        # The code tries its model out, and fails. The trace will show why.
        said = error.reason if isinstance(error, MisfitError) else error.message.rstrip(".")
        result = Unknown(f"this call of the model fails: {said}")
    finally:
        run.state["calls"], run.depth = run.state["calls"] - 1, run.depth - 1
    graph.scope = outer  # but not after an error, which is to be named after this module
    return result


def _forward_with_hooks(module: Instance, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for hook in items_of(module.attributes.get("_forward_pre_hooks", ())):
        if (changed := call(hook, module, args)) is not None:
            args = changed if isinstance(changed, tuple) else (changed,)
    result = call(get(module, "forward"), *args, **kwargs)
    for hook in items_of(module.attributes.get("_forward_hooks", ())):
        if (changed := call(hook, module, args, result)) is not None:
            result = changed
    return result


def _scope_of(module: Instance, outer: Scope) -> Scope:
    graph, kind = current_graph(), module.cls.name[:LONGEST_NAME]
    path = current_run().state.get("paths", {}).get(module)
    is_leaf = not module.attributes.get("_modules")
    if path is None:  # made inside forward, or kept in a plain list
        path = f"{outer.path}.{kind.lower()}".lstrip(".")
    elif is_leaf and not module.cls.is_pasted and not path.strip("0123456789."):
        path = f"{kind.lower()}_{len(graph.nodes) + 1}"  # a bare number says nothing
    graph.kinds[path] = kind
    return Scope(path, kind, is_leaf, partial(_argument, module))


def _argument(module: Instance, field: str) -> Argument | None:
    given = module.payload if isinstance(module.payload, dict) else {}
    name = next((name for name in _ARGUMENTS.get(field, [field]) if name in given), None)
    if name is None:
        return None
    site = None if module.cls.is_pasted else module.site
    return Argument(site, name, list(given).index(name), given[name])


def _no_forward(module: Instance, *_: Any, **__: Any) -> None:
    raise ScriptError("NotImplementedError", f"{module.cls.name} has no forward.")


def _itself(module: Instance, *_: Any, **__: Any) -> Instance:
    return module


def _unknown_state(*_: Any, **__: Any) -> Unknown:
    return Unknown("a model's stored numbers are not known")


MODULE.members.update(
    dict.fromkeys(
        ("to", "cuda", "cpu", "float", "double", "half", "type", "train", "eval"), _itself
    ),
    **dict.fromkeys(
        ("zero_grad", "reset_parameters", "flatten_parameters", "share_memory"), nothing
    ),
    **dict.fromkeys(("state_dict", "load_state_dict", "buffers", "named_buffers"), _unknown_state),
    **dict.fromkeys(("register_backward_hook", "register_full_backward_hook"), _unknown_state),
    __init__=start,
    __call__=_call,
    __setattr__=set_attribute,
    __getattr__=_child,
    __delattr__=_delete,
    forward=_no_forward,
    training=False,
    add_module=_add_module,
    register_module=_add_module,
    register_parameter=lambda module, name, param: set_attribute(module, text_of(name), param),
    register_buffer=lambda module, name, tensor, persistent=True: set_attribute(
        module, text_of(name), tensor
    ),
    register_forward_hook=partial(_hook, "_forward_hooks"),
    register_forward_pre_hook=partial(_hook, "_forward_pre_hooks"),
    modules=lambda module: [part for _, part in named_modules(module)],
    named_modules=named_modules,
    children=lambda module: [child for _, child in _named_children(module)],
    named_children=_named_children,
    parameters=_parameters,
    named_parameters=named_parameters,
    requires_grad_=_requires_grad,
    apply=_apply,
)
