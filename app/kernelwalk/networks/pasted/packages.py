"""Stand-ins for the parts of the standard library and of NumPy that models are built with."""

import ast
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kernelwalk.core import limits
from kernelwalk.networks.pasted.builtins import BUILTINS, OBJECT, TYPE, TYPES, abstract, nothing
from kernelwalk.networks.pasted.methods import product
from kernelwalk.networks.pasted.objects import call, get, has, items_of, put, special
from kernelwalk.networks.pasted.operators import binary, known, text_of
from kernelwalk.networks.pasted.values import (
    MISSING,
    Bound,
    Class,
    Instance,
    Namespace,
    Record,
    ScriptError,
    Unknown,
    current_run,
    sized,
    spend,
    trusted,
    within,
)


def namespace(name: str, /, **members: Any) -> Namespace:
    return Namespace(name, members)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *numbers: sized(function(*numbers[:2]))


_MATH = {
    name: _numeric(getattr(math, name))
    for name in ("sqrt", "ceil", "floor", "log", "log2", "log10", "exp", "pow", "gcd", "sin", "cos")
} | {"pi": math.pi, "e": math.e, "inf": math.inf, "prod": product, "fabs": _numeric(abs)}


def _reduce(function: Any, items: Any, *start: Any) -> Any:
    result, *rest = *start, *items_of(items)
    for item in rest:
        result = call(function, result, item)
    return result


def _accumulate(items: Any) -> list[Any]:
    totals: list[Any] = []
    for item in items_of(items):
        spend(2)
        totals.append(binary(ast.Add, totals[-1], item) if totals else item)
    return totals


def _chain(*sequences: Any) -> Any:
    return sized([item for sequence in sequences for item in items_of(sequence)])


def _combinations(*sequences: Any) -> list[tuple[Any, ...]]:
    rows: list[tuple[Any, ...]] = [()]
    for items in map(items_of, sequences):
        spend(len(rows) * len(items) * len(sequences))
        rows = [(*row, item) for row in rows for item in items]
    return rows


def evenly_spaced(start: float, stop: float, count: int) -> list[float]:
    within(limits.CODE_ITEMS, count)
    spend(count // 4)
    return [float(start) + (float(stop) - start) * n / max(count - 1, 1) for n in range(count)]


def _copy(value: Any, copies: dict[int, Any] | None) -> Any:
    """Deep, if `copies` holds what has been copied so far."""
    spend(2)
    if copies is not None and id(value) in copies:
        return copies[id(value)]

    def inner(item: Any) -> Any:
        return item if copies is None else _copy(trusted(item), copies)

    if method := special(value, "__copy__"):
        twin = call(method)
    elif isinstance(value, Instance):
        twin = replace(value, attributes={})
        current_run().instances.append(twin)
        (copies if copies is not None else {})[id(value)] = twin
        twin.attributes.update({name: inner(item) for name, item in value.attributes.items()})
    elif isinstance(value, dict):
        twin = sized({key: inner(item) for key, item in value.items()})
    elif type(value) in (list, tuple):
        twin = sized(type(value)(map(inner, value)))
    elif isinstance(value, Bound):
        twin = Bound(value.function, inner(value.args), value.kwargs)
    else:
        return value
    (copies if copies is not None else {})[id(value)] = twin
    return twin


def deep_copy(value: Any) -> Any:
    return _copy(value, {})


def _is_function(value: Any) -> bool:
    known(value)
    return callable(value)


def _bind_fields(cls: Class, names: list[str], args: Any, kwargs: Any) -> dict[str, Any]:
    given = dict(zip(names, args, strict=False)) | kwargs
    if len(args) > len(names) or given.keys() - set(names):
        raise ScriptError("TypeError", f"{cls.name} is given an argument that it does not take.")
    spend(len(names))
    fields = {name: given[name] if name in given else get(cls, name) for name in names}
    return {
        name: call(value.payload) if isinstance(value, Instance) and value.is_a(_FACTORY) else value
        for name, value in fields.items()
    }


def _annotated(cls: Class) -> list[str]:
    lineage = reversed(cls.lineage)
    return [*{name: 0 for c in lineage for name in items_of(c.members.get("__annotations__", ()))}]


_FACTORY = Class("field", [], {})


def _field(default: Any = None, default_factory: Any = MISSING, **_: Any) -> Any:
    return default if default_factory is MISSING else Instance(_FACTORY, payload=default_factory)


def _dataclass(cls: Any = None, **_: Any) -> Any:
    def init(instance: Instance, /, *args: Any, **kwargs: Any) -> None:
        for name, value in _bind_fields(cls, _annotated(cls), args, kwargs).items():
            put(instance, name, value)
        if has(instance, "__post_init__"):
            call(get(instance, "__post_init__"))

    if cls is None:
        return _dataclass
    if "__init__" not in cls.members:
        put(cls, "__init__", init)
    return cls


def record_class(cls: Class, names: list[str] | None = None) -> Class:
    """Makes it a named tuple, of these names or else of those that it annotates."""
    cls.is_pasted = True
    fields = _annotated(cls) if names is None else names
    cls.members["__new__"] = lambda *args, **kwargs: Record.of(
        **_bind_fields(cls, fields, args, kwargs)
    )
    return cls


def _namedtuple(name: str, fields: Any) -> Class:
    names = fields.replace(",", " ").split() if isinstance(fields, str) else items_of(fields)
    return record_class(Class(text_of(name), [], {}), list(map(text_of, names)))


NAMED_TUPLE = Class("NamedTuple", [], {})
PLAIN_OBJECT = Class(
    "Namespace", [], {"__init__": lambda own, /, **values: own.attributes.update(values)}
)


def _add_argument(parser: Instance, *flags: str, **about: Any) -> None:
    flag = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = about.get("dest") or flag.lstrip("-").replace("-", "_")
    default = about.get(
        "default", {"store_true": False, "store_false": True}.get(text_of(about.get("action")))
    )
    if isinstance(default, str) and "type" in about:
        default = call(about["type"], default)
    if not flag.startswith("-") or about.get("required"):
        default = Unknown(f"the command line's {text_of(name)[:40]} has no default")
    parser.attributes[text_of(name)] = default


def _parse_args(parser: Instance, args: Any = None) -> Any:
    if args:
        return Unknown("the arguments that are handed to argparse are not followed")
    current_run().notes.append("The command line's options are taken at their defaults.")
    return Instance(PLAIN_OBJECT, sized(dict(parser.attributes)))


_PARSER = Class(
    "ArgumentParser",
    [],
    {
        "add_argument": _add_argument,
        "add_argument_group": lambda parser, *_, **__: parser,
        "add_mutually_exclusive_group": lambda parser, *_, **__: parser,
        "set_defaults": lambda parser, /, **values: parser.attributes.update(values),
        "parse_args": _parse_args,
        "parse_known_args": lambda parser: (_parse_args(parser), []),
    },
)
_ABSTRACT = {
    "Iterable": abstract("Iterable", list, tuple, str, dict, set, range),
    "Sequence": abstract("Sequence", list, tuple, str, range),
    "Mapping": abstract("Mapping", dict),
}
_ARITHMETIC = {"add": ast.Add, "sub": ast.Sub, "mul": ast.Mult, "floordiv": ast.FloorDiv}

PACKAGES = {
    package.name: package
    for package in (
        Namespace("math", _MATH),
        Namespace(
            "numpy",
            _MATH
            | {name: BUILTINS[name] for name in ("sum", "max", "min", "abs", "round")}
            | {"power": BUILTINS["pow"], "linspace": evenly_spaced, "product": product}
            | {"int32": TYPES[int], "int64": TYPES[int], "int": TYPES[int]},
        ),
        namespace(
            "collections",
            OrderedDict=TYPES[dict],
            namedtuple=_namedtuple,
            abc=Namespace("collections.abc", _ABSTRACT),
            **_ABSTRACT,
        ),
        namespace(
            "typing",
            NamedTuple=NAMED_TUPLE,
            Generic=OBJECT,
            cast=lambda _, value: value,
            TYPE_CHECKING=False,
            **_ABSTRACT,
        ),
        namespace("abc", ABC=OBJECT),
        namespace("numbers", Number=abstract("Number", int, float), Integral=TYPES[int]),
        namespace("types", SimpleNamespace=PLAIN_OBJECT),
        namespace("argparse", ArgumentParser=_PARSER, Namespace=PLAIN_OBJECT),
        namespace("dataclasses", dataclass=_dataclass, field=_field),
        namespace("copy", copy=lambda value: _copy(value, None), deepcopy=deep_copy),
        namespace(
            "inspect",
            isfunction=_is_function,
            isclass=lambda value: BUILTINS["isinstance"](value, TYPE),
        ),
        namespace("warnings", warn=nothing),
        namespace(
            "functools",
            partial=lambda function, /, *args, **kwargs: Bound(function, args, kwargs),
            reduce=_reduce,
        ),
        namespace(
            "itertools",
            chain=_chain,
            product=_combinations,
            accumulate=_accumulate,
            repeat=lambda value, times: binary(ast.Mult, [value], times),
            pairwise=lambda items: BUILTINS["zip"](items, items_of(items)[1:]),
        ),
        Namespace(
            "operator",
            {name: Bound(binary, (kind,)) for name, kind in _ARITHMETIC.items()},
        ),
    )
}
