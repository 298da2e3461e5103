"""A live `torch.nn.Module`: its own `forward` runs, on tensors that hold no numbers."""

import copy
import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from traceback import walk_tb
from typing import Any

import torch
from torch import nn

from kernelwalk.core.errors import InputError
from kernelwalk.networks.graph import Graph, MisfitError, Scope, Tensor, current_graph, misfit
from kernelwalk.networks.model import Model
from kernelwalk.networks.pytorch.inputs import Hint, all_inputs, with_input
from kernelwalk.networks.pytorch.mode import PLAIN, Tracing, tensors_in, users_line
from kernelwalk.networks.spec import NetworkSpec

Modules = list[tuple[str, nn.Module]]
_CONTAINERS = (dict, list, set)
_COST_OF_A_LAYER = 2


def live_model(spec: NetworkSpec) -> Model:
    module = spec.model
    while isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel) or hasattr(
        module,
        "_orig_mod",  # what torch.compile wraps
    ):
        module = next(module.children())
    modules = list(module.named_modules())
    if any(isinstance(part, torch.jit.ScriptModule) for _, part in modules):
        raise InputError(
            "model",
            "TorchScript runs outside Python, so it cannot be traced. Give the module that it was "
            "made from, or its ONNX file.",
        )
    forward = partial(_forward, modules, spec)
    model = Model("pytorch", (), 1, forward, cost_of_a_layer=_COST_OF_A_LAYER)
    return with_input(model, spec, [hint for _, part in modules if (hint := _hint(part))])


def _hint(module: nn.Module) -> Hint | None:
    if isinstance(module, nn.modules.conv._ConvNd):
        return Hint("window", len(module.kernel_size), module.in_channels or 1)
    if isinstance(module, nn.BatchNorm2d | nn.InstanceNorm2d):
        return Hint("norm", 2, module.num_features)
    if isinstance(module, nn.Linear):
        return Hint("linear", 0, module.in_features or None)
    if isinstance(module, nn.Embedding):
        return Hint("embedding")
    if isinstance(module, nn.RNNBase):
        return Hint("sequence", 1, module.input_size)
    if isinstance(module, nn.MultiheadAttention):
        return Hint("sequence", 1, module.embed_dim)
    name = type(module).__name__
    return Hint("window", int(name[-2])) if name[-6:] in ("Pool1d", "Pool2d", "Pool3d") else None


def _forward(modules: Modules, spec: NetworkSpec, x: Tensor) -> list[Tensor]:
    graph = current_graph()
    inputs = all_inputs(x, spec, _required(modules[0][1]), graph.notes.append)
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), torch.random.fork_rng([]):
        if any(isinstance(part, nn.modules.lazy.LazyModuleMixin) for _, part in modules):
            modules = _initialised_copy(modules[0][1], inputs)
        tracing = Tracing(graph)
        own = {id(p): p for _, part in modules for p in part._parameters.values() if p is not None}
        graph.parameters = sum(
            p.numel() for p in own.values() if p.requires_grad and not nn.parameter.is_lazy(p)
        )
        examples = [tracing.stand_in(tensor) for tensor in inputs]
        with _borrowed(modules, graph, tracing):
            try:
                with tracing:
                    result = modules[0][1](*examples)
            except (InputError, MisfitError):
                raise
            except Exception as error:
                raise _as_misfit(error, graph, x) from None
            outputs = [*tensors_in(result)] or [*tensors_in(getattr(result, "__dict__", None))]
            return list(map(tracing.tensor_of, outputs))


def _required(module: nn.Module) -> int:
    parameters = inspect.signature(module.forward).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _initialised_copy(module: nn.Module, inputs: list[Tensor]) -> Modules:
    """A lazy layer changes for good at its first call."""
    twins = {id(x): _on_meta(x) for x in (*module.parameters(), *module.buffers())}
    module = copy.deepcopy(module, twins).eval()
    with suppress(Exception):  # the trace will say more
        module(*(torch.empty(x.shape, device="meta") for x in inputs))
    return list(module.named_modules())


def _on_meta(x: torch.Tensor) -> torch.Tensor:
    if nn.parameter.is_lazy(x):
        return type(x)(x.requires_grad, device="meta")
    twin = torch.empty_like(x, device="meta")
    return nn.Parameter(twin, x.requires_grad) if isinstance(x, nn.Parameter) else twin


def _as_misfit(error: Exception, graph: Graph, x: Tensor) -> Exception:
    """The model's own checks, such as an assertion on the input's size."""
    graph.line = users_line([*walk_tb(error.__traceback__)][::-1]) or graph.line
    last = graph.nodes[-1].output if graph.nodes else x
    message = " ".join(str(error).split())[:300].rstrip(".")
    *_, (innermost, _) = walk_tb(error.__traceback__)
    if innermost.f_globals.get("__name__", "").startswith("kernelwalk."):  # not the model's fault
        return InputError("model", f"Line {graph.line} cannot be traced: {message}.")
    return misfit("call", [last], f"PyTorch raises {type(error).__name__}: {message}")


@contextmanager
def _borrowed(modules: Modules, graph: Graph, tracing: Tracing) -> Iterator[None]:
    """In evaluation mode, and naming its calls. Whatever `forward` stores is taken back."""
    saved, empty, filled = [], [], []
    for path, module in modules:
        state = module.__dict__
        saved.append((state, state.copy()))
        for value in state.values():
            if isinstance(value, _CONTAINERS):
                if value:
                    filled.append((value, value.copy()))
                else:
                    empty.append(value)
            elif type(value) not in PLAIN and isinstance(value, torch.Tensor):
                tracing.own.add(id(value))
        tracing.own.update(map(id, module._buffers.values()))
        state["training"] = False
        graph.kinds[path] = kind = type(module).__name__
        is_leaf = not module._modules.keys() - {"parametrizations"}
        state["forward"] = partial(_in_scope, graph, path, kind, is_leaf, module.forward)
    try:
        yield
    finally:
        for container in filter(None, empty):
            container.clear()
        for container, contents in (*filled, *saved):
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(contents)


def _in_scope(
    graph: Graph, path: str, kind: str, is_leaf: bool, forward: Any, /, *args: Any, **kwargs: Any
) -> Any:
    outer, graph.scope = graph.scope, Scope(path, kind, is_leaf)
    result = forward(*args, **kwargs)
    graph.scope = outer  # but not after an error, which is to be named after this module
    return result
