"""The stand-in for `torch.Tensor`, and for the functions that take or make one."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from kernelwalk.networks.graph import MisfitError, Tensor, Weight, constant, current_graph, weight
from kernelwalk.networks.pasted.builtins import BUILTINS, nothing
from kernelwalk.networks.pasted.library import Argument
from kernelwalk.networks.pasted.methods import product
from kernelwalk.networks.pasted.objects import changes_first, unknown_in
from kernelwalk.networks.pasted.operators import binary, known
from kernelwalk.networks.pasted.packages import evenly_spaced
from kernelwalk.networks.pasted.values import (
    Class,
    Instance,
    Property,
    Record,
    ScriptError,
    Unknown,
    current_run,
    spend,
    spoil,
    trusted,
    weigh,
)
from kernelwalk.networks.pytorch.functions import rule_for, tensors
from kernelwalk.networks.pytorch.table import (
    FUNCTIONAL,
    FUNCTIONS,
    OPERATORS,
    NoRuleError,
    Rule,
    is_in_place,
    plain_name,
    whole,
    wholes,
)
from kernelwalk.networks.pytorch.variables import Variable
from kernelwalk.spec.base import quoted

TENSOR = Class("Tensor", [], {})
PARAMETER = Class("Parameter", [TENSOR], {})
CPU = Record.of(type="cpu", index=None)
_COST_OF_AN_OP, _COST_OF_A_MISFIT = 12, 150
_ARITHMETIC = {"add": ast.Add, "sub": ast.Sub, "mul": ast.Mult, "floordiv": ast.FloorDiv}
_RESHAPES = ("squeeze", "unsqueeze", "transpose", "t")


@dataclass
class _Numbers:
    """Those of a short list or a single number, which the code may ask for."""

    numbers: Any

    def __call__(self) -> Any:
        return self.numbers


def is_tensor(value: Any) -> bool:
    return isinstance(value, Instance) and isinstance(value.payload, Variable)


def stand_in(tensor: Tensor, cls: Class = TENSOR) -> Instance:
    return Instance(cls, payload=Variable(tensor))


def parameter(*shape: int) -> Instance:
    return stand_in(weight(wholes(shape)), PARAMETER)


def plain(value: Any) -> Any:
    """The value as the table of functions takes it."""
    if isinstance(value, int | float | str | None):
        return value
    spend(2)
    value = trusted(value)
    if is_tensor(value):
        return value.payload.read()
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return value


def apply(rule: Rule, /, *args: Any, **kwargs: Any) -> Any:
    """A rule's result for pasted values, as a pasted value."""
    run, graph = current_run(), current_graph()
    if run.doubt is not None:
        return run.doubt
    weigh((args, kwargs))
    graph.line, before = run.line, len(graph.nodes)
    try:
        result = rule(*plain(args), **{name: plain(value) for name, value in kwargs.items()})
    except NoRuleError:
        return Unknown("Kernelwalk has no rule for this call with these arguments")
    except MisfitError as misfit:
        spend(_COST_OF_A_MISFIT)
        if "out_features" in misfit.fix:  # the last number of a view
            last = args[-1][-1] if isinstance(args[-1], list | tuple) else args[-1]
            is_spread = run.site and len(run.site.args) == len(args) - 1
            misfit.argument = Argument(run.site if is_spread else None, "", len(args) - 2, last)
        raise
    spend(_COST_OF_AN_OP * max(len(graph.nodes) - before, 1))
    if run.originals is None:  # no trace is under way, so the result is only a shape
        graph.nodes.clear()
    return _pasted(result, run.originals is not None)


def _pasted(result: Any, is_traced: bool) -> Any:
    if isinstance(result, Tensor):
        if result.load and not isinstance(result.load, _Numbers):
            result = replace(result, load=None)  # working them out would be on no budget
        return stand_in(result if is_traced else replace(result, node=None))
    if not isinstance(result, tuple):
        return result
    spend(len(result) * _COST_OF_AN_OP)
    items = [_pasted(item, is_traced) for item in result]
    if isinstance(result, tensors.Extremes):
        return Record.of(values=items[0], indices=items[1])
    return tuple(items)


def function(name: str, is_functional: bool = False) -> Callable[..., Any]:
    rule = rule_for(name, is_functional)
    assert rule

    def call(*args: Any, **kwargs: Any) -> Any:
        if kwargs.pop("out", None) is not None:
            raise ScriptError("", "out= is not followed. Assign the result instead.")
        if plain_name(name) in _ARITHMETIC and (number := _of_one_number(name, *args)) is not None:
            return number
        if name in ("__getitem__", "prod") and (numbers := _of_numbers(name, *args)) is not None:
            return numbers
        result = apply(rule, *args, **kwargs)
        if args and is_tensor(args[0]) and is_tensor(result):
            result.payload = args[0].payload.derived(result.payload.tensor, name)
        return result

    return _in_place(name, call) if is_in_place(name) else call


def _in_place(name: str, call: Callable[..., Any]) -> Any:
    def change(own: Instance, /, *args: Any, **kwargs: Any) -> Any:
        run, variable = current_run(), own.payload
        given = [x.payload for x in (own, *args, *kwargs.values()) if is_tensor(x)]
        only_numbers_change = (
            all(v.tensor.node is None for v in given)
            and plain_name(name) not in _RESHAPES
            and (run.originals is None or unknown_in(args) is None)
        )
        if only_numbers_change:  # as when weights are set
            variable.tensor = replace(variable.tensor, load=None)
            return own
        if name == "__setitem__":
            variable.expect_assignment(given[-1])
        result = call(own, *args, **kwargs)
        if isinstance(result, Unknown):
            spoil(own, result)
            return result
        for changed in filter(None, (variable, variable.base)):
            run.state.setdefault("variables", []).append((changed, changed.tensor))
        variable.write(result.payload.tensor)
        return own

    return changes_first(change)


def _numbers(x: Instance) -> Any:
    """Only a short list of numbers has them, such as one from `linspace`."""
    tensor = x.payload.tensor
    if tensor.node is not None or tensor.load is None:
        known(Unknown("this depends on a tensor's numbers, and a trace has only shapes"))
    return tensor.load()


def _with_numbers(numbers: Any) -> Instance:
    return stand_in(
        constant([len(numbers)] if isinstance(numbers, list) else [], _Numbers(numbers))
    )


def _of_numbers(name: str, x: Any, *key: Any) -> Instance | None:
    if not is_tensor(x) or x.payload.tensor.load is None or x.payload.tensor.rank != 1:
        return None
    spend(x.payload.tensor.cells // 16)
    if name == "prod":
        return _with_numbers(product(_numbers(x)))
    return _with_numbers(_numbers(x)[key[0]]) if isinstance(key[0], int | slice) else None


def _of_one_number(name: str, *operands: Any) -> Instance | None:
    """Some code works out its sizes in tensors."""
    given = [x.payload.tensor for x in operands if is_tensor(x)]
    if len(operands) != 2 or not given or not all(x.load and x.cells == 1 for x in given):
        return None
    a, b = (_number(x) if is_tensor(x) else x for x in operands)
    if not isinstance(a, int | float) or not isinstance(b, int | float):
        return None
    pair = (b, a) if name.startswith("__r") else (a, b)
    number = binary(_ARITHMETIC[plain_name(name)], *pair)
    return _with_numbers([number] if any(x.rank for x in given) else number)


def _from_data(data: Any, *_: Any, **__: Any) -> Any:
    if is_tensor(data):
        return data
    known(data)
    weigh(data)
    shape, first = [], data
    while isinstance(first, list | tuple | range):
        shape.append(len(first))
        first = first[0] if first else 0
    if len(shape) == 1 and shape[0] < 4096 and all(isinstance(n, int | float) for n in data):
        return _with_numbers(list(data))
    if not shape and isinstance(data, int | float):
        return _with_numbers(data)
    return stand_in(constant(shape))


def _of_size(*sizes: Any, size: Any = None, **_: Any) -> Instance:
    return stand_in(constant(wholes(*sizes) if size is None else wholes(size)))


def _legacy(*given: Any, **_: Any) -> Any:
    """`torch.Tensor(2, 3)` takes sizes, and `torch.Tensor([2, 3])` numbers."""
    if len(given) == 1 and not isinstance(given[0], int | tuple):
        return _from_data(given[0])
    return _of_size(*given or (0,))


def _arange(*ends: float, step: float = 1, **named: Any) -> Instance:
    ends = (*ends, *(named[key] for key in ("start", "end") if key in named))
    start, stop, step = (0, *ends, step) if len(ends) == 1 else (*ends, step)[:3]
    count = max(ceil((float(stop) - float(start)) / float(step)), 0)
    if count > 4096:
        return _of_size(count)
    spend(count // 4)
    return _with_numbers([start + n * step for n in range(count)])


def _parameter(data: Any = None, requires_grad: bool = True) -> Instance:
    known(data := trusted(data))
    shape = (0,) if data is None else data.payload.tensor.shape
    return stand_in(weight(shape, bool(requires_grad)), PARAMETER)


def weights_of(x: Instance) -> tuple[Weight, ...]:
    weights: tuple[Weight, ...] = x.payload.tensor.weights if x.is_a(PARAMETER) else ()
    return weights


@changes_first
def set_trainable(x: Instance, requires_grad: Any = True) -> Instance:
    if (doubt := current_run().doubt) is not None and weights_of(x):
        spoil(x, doubt)
    for own in weights_of(x):
        own.trainable = bool(requires_grad)
    return x


@changes_first
def _set_data(x: Instance, data: Any) -> None:
    """Numbers from elsewhere are taken to have the shape that is there."""
    if is_tensor(data) and data.payload.tensor.shape != _shape(x):
        for own in weights_of(x)[:1]:
            own.count = data.payload.tensor.cells
        x.payload.tensor = replace(x.payload.tensor, shape=data.payload.tensor.shape)


def _shape(x: Instance) -> tuple[int, ...]:
    shape: tuple[int, ...] = x.payload.tensor.shape
    return shape


def _rows(x: Instance) -> Any:
    if x.payload.tensor.load and len(_shape(x)) == 1:
        spend(len(_numbers(x)))
        return [_with_numbers(number) for number in _numbers(x)]
    return apply(tensors.unbind, x)


def _other_attribute(x: Instance, name: str) -> Any:
    unknown = Unknown(f"Kernelwalk has no rule for a tensor's {quoted(name)}")

    def in_place(*_: Any, **__: Any) -> Any:
        if x.payload.tensor.node is not None:
            spoil(x, unknown)
        return trusted(x)

    return in_place if name.endswith("_") and not name.endswith("__") else unknown


def _copied(x: Instance) -> Instance:
    tensor = x.payload.tensor
    return stand_in(replace(tensor, weights=tuple(map(replace, tensor.weights))), x.cls)


def _number(x: Instance) -> Any:
    numbers = _numbers(x)
    return numbers[0] if isinstance(numbers, list) and len(numbers) == 1 else numbers


_DUNDERS = [f"__{side}{name}__" for name in OPERATORS for side in ("", "r", "i")]
_METHODS = [*FUNCTIONS, *(f"{name}_" for name in FUNCTIONS if name[0] != "_"), *_DUNDERS]
TENSOR.members.update({name: function(name) for name in _METHODS if rule_for(name)})
TENSOR.members.update(
    {name: Property(function(name)) for name in ("T", "mT", "real")},
    __new__=_legacy,
    __copy__=_copied,
    __getattr__=_other_attribute,
    __len__=lambda x: _shape(x)[0],
    __iter__=_rows,
    __bool__=lambda x: bool(_number(x)),
    __int__=_number,
    __float__=_number,
    item=_number,
    tolist=lambda x: list(n) if isinstance(n := _numbers(x), list) else n,
    shape=Property(_shape),
    size=lambda x, dim=None: _shape(x) if dim is None else _shape(x)[dim],
    ndim=Property(lambda x: len(_shape(x))),
    dim=lambda x: len(_shape(x)),
    ndimension=lambda x: len(_shape(x)),
    numel=lambda x: product(_shape(x)),
    nelement=lambda x: product(_shape(x)),
    new=lambda _, *given: _legacy(*given),
    new_tensor=lambda _, data, **__: _from_data(data),
    data=Property(lambda x: x, _set_data),
    requires_grad=Property(lambda x: any(w.trainable for w in weights_of(x)), set_trainable),
    requires_grad_=set_trainable,
    backward=nothing,
    register_hook=nothing,
    is_contiguous=lambda x, **_: True,
    is_floating_point=lambda x: True,
    is_cuda=False,
    dtype="float32",
    device=CPU,
)
PARAMETER.members["__new__"] = _parameter

TORCH_FUNCTIONS: dict[str, Any] = {
    **{name: function(name) for name in _METHODS if name[0] != "_" and rule_for(name)},
    **dict.fromkeys(("zeros", "ones", "empty", "rand", "randn"), _of_size),
    **dict.fromkeys(("tensor", "as_tensor", "from_numpy"), _from_data),
    **dict.fromkeys(("Tensor", "FloatTensor", "LongTensor"), TENSOR),
    "full": lambda size, *_, **__: _of_size(size),
    "randint": lambda *given, size=None, **_: _of_size(given[-1] if size is None else size),
    "eye": lambda n, m=None, **_: _of_size(n, n if m is None else m),
    "arange": _arange,
    "linspace": lambda start, end, steps, **_: _with_numbers(
        evenly_spaced(start, end, whole(steps))
    ),
    "is_tensor": lambda value: BUILTINS["isinstance"](value, TENSOR),
    "numel": TENSOR.members["numel"],
}
FUNCTIONAL_FUNCTIONS = TORCH_FUNCTIONS | {name: function(name, True) for name in FUNCTIONAL}
