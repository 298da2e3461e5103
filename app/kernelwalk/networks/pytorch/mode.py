"""Catches each PyTorch function that a live model calls, and answers it from the table.

What the input reaches is a tensor on the meta device, which has a shape and no numbers. So is
what is made from weights; its numbers are worked out only if the model asks for them.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache, partial
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

from kernelwalk.core.errors import InputError
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Graph, Tensor, Weight, misfit
from kernelwalk.networks.pytorch.functions import rule_for, tensors
from kernelwalk.networks.pytorch.table import NoRuleError, Rule, is_in_place, plain_name, words
from kernelwalk.networks.pytorch.variables import Variable

_LIBRARIES = (f"{Path(torch.__file__).parent}{os.sep}", f"{Path(__file__).parents[2]}{os.sep}")
_CALLER = f"{__package__}.live"
_ABOUT_SHAPE = words(
    "shape size dim ndim ndimension numel nelement dtype __len__ stride is_contiguous layout "
    "is_floating_point is_complex is_nested is_sparse is_quantized is_cuda requires_grad "
    "grad_fn element_size __hash__ __repr__ __format__ is_leaf grad names"
)
_ABOUT_VALUES = words("item tolist numpy __array__ __bool__ __int__ __float__ __index__")
_MAKERS = words("zeros ones empty full rand randn randint arange linspace eye")
_CASTS = words("to type type_as")
_PRODUCTS = words("linear matmul mm bmm einsum conv1d conv2d conv3d")
PLAIN = frozenset({bool, int, float, str, type(None)})
"""Asking PyTorch whether something is a tensor is slow, and these are not."""
_DTYPES = {
    **dict.fromkeys(words("eq ne lt le gt ge bool any all isnan isinf isfinite"), torch.bool),
    **dict.fromkeys(words("argmax argmin long int"), torch.long),
    **dict.fromkeys(words("float half double truediv div"), torch.float),
}
_META = torch.device("meta")
_SMALL = 2**20
"""Cells of a constant that is really made, since a model may cache it where we cannot see."""


class _Function(NamedTuple):
    name: str
    rule: Rule | None
    in_place: bool


@cache
def _described(function: Any) -> _Function:
    name = getattr(function, "__name__", "function")
    if name in ("__get__", "__set__"):  # a property, such as shape or T
        prefix = "set_" if name == "__set__" else ""
        name = prefix + getattr(function.__self__, "__name__", "property")
    is_functional = getattr(function, "__module__", "") == "torch.nn.functional"
    return _Function(name, rule_for(name, is_functional), is_in_place(name) or name == "set_data")


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, (list, tuple)):
        for item in value:
            if type(item) not in PLAIN:
                yield from tensors_in(item)
    elif isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, Mapping):
        yield from tensors_in(list(value.values()))
    elif is_dataclass(value) and not isinstance(value, type):
        yield from tensors_in([getattr(value, field.name) for field in fields(value)])


def _mapped(function: Callable[[Any], Any], kind: type, value: Any) -> Any:
    """`value`, with the function applied to each instance of `kind` in it."""
    if type(value) in (list, tuple):
        items = [x if type(x) in PLAIN else _mapped(function, kind, x) for x in value]
        return type(value)(items)
    if type(value) is dict:
        return dict(zip(value, _mapped(function, kind, list(value.values())), strict=True))
    if isinstance(value, kind):
        return function(value)
    if isinstance(value, slice):
        return slice(*_mapped(function, kind, [value.start, value.stop, value.step]))
    return value


def users_line(frames: Iterable[tuple[FrameType, int]]) -> int | None:
    """The first of these lines that is not PyTorch's, up to where Kernelwalk called the model."""
    for frame, line in frames:
        if frame.f_globals.get("__name__") == _CALLER and frame.f_code.co_name == "_forward":
            break
        if not frame.f_code.co_filename.startswith(_LIBRARIES):
            return line
    return None


class Tracing(TorchFunctionMode):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.graph = graph
        self.own: set[int] = set()
        """The model's buffers and other tensors, by id."""
        # Each of PyTorch's tensors is kept, so that its id stays its own.
        self._known: dict[int, tuple[torch.Tensor, Variable]] = {}
        self._symbolic: set[int] = set()
        self._made: dict[int, torch.Tensor] = {}
        """Real tensors that the trace itself made, and so may change, by their memory."""

    def stand_in(self, tensor: Tensor | Variable, dtype: torch.dtype | None = None) -> torch.Tensor:
        variable = tensor if isinstance(tensor, Variable) else Variable(tensor)
        result = torch.empty(variable.tensor.shape, dtype=dtype, device="meta")
        self._known[id(result)] = result, variable
        self._symbolic.add(id(result))
        return result

    def _variable(self, real: torch.Tensor) -> Variable:
        if id(real) not in self._known:
            shape, is_weight = tuple(real.shape), isinstance(real, torch.nn.Parameter)
            if real.is_meta and not is_weight and id(real) not in self.own:
                # Code that is not Python made it, such as a scripted function.
                last = self.graph.tensor(len(self.graph.nodes) - 1)
                tensor = ops.unknown("compiled code", [last], shape)
                self._symbolic.add(id(real))
            else:
                weights = (Weight(real.numel(), real.requires_grad),) if is_weight else ()
                load = None if real.is_meta else partial(_detached, real)
                tensor = Tensor(shape, weights=weights, load=load)
            self._known[id(real)] = real, Variable(tensor)
        return self._known[id(real)][1]

    def tensor_of(self, real: torch.Tensor) -> Tensor:
        return self._variable(real).read()

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        function, kwargs = _described(func), kwargs or {}
        name = function.name
        if name in _ABOUT_SHAPE:
            return func(*args, **kwargs)
        if name in ("device", "is_meta", "is_cpu") and args and getattr(args[0], "is_meta", False):
            return func(torch.empty(0))
        given = list(tensors_in((args, kwargs) if kwargs else args))
        if not any(map(self._is_symbolic, given)) and self._can_run(function, given, kwargs):
            return self._run(func, name, args, kwargs, given)
        self.graph.line = users_line(walk_stack(sys._getframe(1)))
        if name in _ABOUT_VALUES:
            return self._replay(func, self._as_graph(args), kwargs)
        if name == "__setitem__":
            self._variable(given[0]).expect_assignment(self._variable(given[-1]))
        result = self._trace(func, function, args, kwargs, given)
        in_place = function.in_place or kwargs.get("inplace")
        if in_place or kwargs.get("out") is not None:
            target = given[0] if in_place else kwargs["out"]
            self._variable(target).write(self.tensor_of(result))
            self._symbolic.add(id(target))
            target_shape = self._variable(target).tensor.shape
            return target.resize_(target_shape) if target.is_meta else target
        return result

    def _is_symbolic(self, real: torch.Tensor) -> bool:
        return id(real) in self._symbolic or real.is_meta or isinstance(real, torch.nn.Parameter)

    def _can_run(self, function: _Function, given: list[torch.Tensor], kwargs: Any) -> bool:
        if function.name in _PRODUCTS or kwargs.get("out") is not None:
            return False
        return not (function.in_place and given) or _memory(given[0]) in self._made

    def _run(self, func: Any, name: str, args: Any, kwargs: Any, given: list[torch.Tensor]) -> Any:
        if name in _MAKERS:
            shaped = func(*args, **kwargs | {"device": "meta"})
            if shaped.numel() > _SMALL:
                load = partial(func, *args, **kwargs)
                return self.stand_in(Tensor(tuple(shaped.shape), load=load), shaped.dtype)
        result = func(*args, **kwargs)
        older = set(map(_memory, given))
        for made in tensors_in(result):
            if _memory(made) not in older:
                self._made[_memory(made)] = made
        return result

    def _as_graph(self, value: Any) -> Any:
        return _mapped(self.tensor_of, torch.Tensor, value)

    def _trace(
        self, func: Any, function: _Function, args: Any, kwargs: Any, given: list[torch.Tensor]
    ) -> Any:
        name, rule, _ = function
        ours, named = self._as_graph(args), self._as_graph(kwargs) if kwargs else {}
        named.pop("out", None)
        inputs = [self._variable(real).tensor for real in given]
        is_traced = any(x.node is not None for x in inputs)
        # A mask picks as many cells as it has set, which its shape does not tell.
        has_mask = name == "__getitem__" and any(x.dtype == torch.bool for x in given[1:])
        if rule and (is_traced or plain_name(name) in _PRODUCTS) and not has_mask:
            try:
                result = rule(*ours, **named)
            except (NoRuleError, TypeError, ValueError, AttributeError, LookupError) as error:
                if isinstance(error, InputError):
                    raise
                if (numbers := self._with_numbers(args, kwargs)) is not None:
                    args, kwargs = numbers
                    return self._trace(func, function, args, kwargs, list(tensors_in(numbers)))
            else:
                return self._wrapped(
                    result, name, given[0], _dtype(name, given, (*args, *kwargs.values()))
                )
        return self._without_rule(func, name, (args, kwargs), (ours, named), inputs)

    def _with_numbers(self, args: Any, kwargs: Any) -> Any:
        """The same arguments with a number for each constant of one cell; None if there is none."""
        found = []

        def number(real: torch.Tensor) -> Any:
            tensor = self._variable(real).tensor
            if tensor.shape or tensor.node is not None or not tensor.load:
                return real
            found.append(real)
            return self._values(tensor).item()

        rest, named = _mapped(number, torch.Tensor, (args[1:], kwargs))
        return ((*args[:1], *rest), named) if found else None

    def _wrapped(self, result: Any, name: str, first: torch.Tensor, dtype: torch.dtype) -> Any:
        def wrap(tensor: Tensor, dtype: torch.dtype = dtype) -> torch.Tensor:
            if name in _CASTS and first.is_floating_point() and not dtype.is_floating_point:
                tensor = ops.places(tensor)
            return self.stand_in(self._variable(first).derived(tensor, name), dtype)

        if isinstance(result, tensors.Extremes):
            return torch.return_types.max([wrap(result[0]), wrap(result[1], torch.long)])
        return _mapped(wrap, Tensor, result)

    def _without_rule(
        self, func: Any, name: str, theirs: Any, ours: Any, inputs: list[Tensor]
    ) -> Any:
        """PyTorch gives the shape. Of constants, the numbers can still be worked out."""
        is_traced = any(x.node is not None for x in inputs)
        args, kwargs = _mapped(_on_meta, torch.Tensor, theirs)
        kwargs.pop("out", None)
        if name in ("to", "cpu", "cuda") or "device" in kwargs:  # all stays on the meta device
            args = [_META if isinstance(arg, torch.device | str) else arg for arg in args]
            kwargs |= {"device": _META} if "device" in kwargs else {}
        try:
            result = args[0] if name in ("cpu", "cuda") else func(*args, **kwargs)
        except (RuntimeError, TypeError) as error:
            if not is_traced:
                result = self._replay(func, *ours)
            elif isinstance(error, NotImplementedError) or "meta" in str(error).lower():
                raise self._needs_values() from None
            else:
                reason = " ".join(str(error).split())[:300].rstrip(".")
                raise misfit(plain_name(name), inputs, f"PyTorch raises: {reason}") from None
        if result is None and _described(func).in_place:
            result = next(tensors_in((args, kwargs)))
        outputs = list(tensors_in(result))

        def wrap(real: torch.Tensor) -> torch.Tensor:
            tensor = ops.unknown(plain_name(name), inputs, tuple(real.shape))
            if not is_traced:
                place = next(n for n, output in enumerate(outputs) if output is real)
                load = lambda: list(tensors_in(self._replay(func, *ours)))[place]  # noqa: E731
                tensor = replace(tensor, load=load)
            return self.stand_in(tensor, real.dtype)

        if isinstance(result, tuple) and type(result) is not tuple and outputs:
            return type(result)(_mapped(wrap, torch.Tensor, list(result)))
        return _mapped(wrap, torch.Tensor, result)

    def _values(self, tensor: Tensor) -> torch.Tensor:
        values = torch.as_tensor(tensor.load()) if tensor.load else None
        if values is None or values.is_meta:
            raise self._needs_values()
        return values

    def _replay(self, func: Any, args: Any, kwargs: Any) -> Any:
        args, kwargs = _mapped(lambda x: self._values(x).clone(), Tensor, (args, kwargs))
        result = func(*args, **kwargs)
        return args[0] if result is None else result

    def _needs_values(self) -> InputError:
        place = f"Line {self.graph.line}" if self.graph.line else "The model"
        return InputError(
            "model",
            f"{place}, in {self.graph.scope.path or 'forward'}, depends on a tensor's numbers, and "
            "a trace has only shapes. Give the part that comes before, such as its backbone.",
        )


def _dtype(name: str, given: list[torch.Tensor], arguments: tuple[Any, ...]) -> torch.dtype:
    """Right enough to tell an index or a mask from numbers."""
    name = plain_name(name)
    if name in _DTYPES:
        return _DTYPES[name]
    if name in _CASTS:
        wanted = (getattr(argument, "dtype", argument) for argument in arguments[1:])
        return next((dtype for dtype in wanted if isinstance(dtype, torch.dtype)), given[0].dtype)
    return next((x.dtype for x in given if x.is_floating_point()), given[0].dtype)


def _detached(real: torch.Tensor) -> torch.Tensor:
    """As NumPy can read it."""
    return real.detach().to("cpu", torch.float32 if real.dtype == torch.bfloat16 else real.dtype)


def _on_meta(real: torch.Tensor) -> torch.Tensor:
    return torch.empty(real.shape, dtype=real.dtype, device="meta")


def _memory(real: torch.Tensor) -> int:
    return real.untyped_storage().data_ptr() if real.layout == torch.strided else 0
