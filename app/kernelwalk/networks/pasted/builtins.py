"""Stand-ins for Python's built-in names. What is lazy in Python is a list here."""

import ast
from typing import Any

from kernelwalk.networks.pasted.methods import dictionary, ordered
from kernelwalk.networks.pasted.objects import (
    Function,
    call,
    get,
    has,
    is_true,
    items_of,
    kind_of,
    put,
    special,
)
from kernelwalk.networks.pasted.operators import binary, formatted, known, text_of
from kernelwalk.networks.pasted.values import (
    MISSING,
    Bound,
    Class,
    Instance,
    Property,
    ScriptError,
    Super,
    Unbound,
    changing,
    sized,
    spend,
    weigh,
)


def _number(kind: type, name: str) -> Any:
    def convert(value: Any = 0) -> Any:
        if method := special(value, name):
            value = call(method)
        weigh(value)
        return sized(kind(value[:100] if isinstance(value, str) else value))

    return convert


def _set(items: Any = ()) -> set[Any]:
    weigh(items := items_of(items))
    return set(items)


_MAKERS: dict[type, Any] = {
    bool: lambda value=False: is_true(value),
    int: _number(int, "__int__"),
    float: _number(float, "__float__"),
    str: lambda value="": text_of(value),
    list: lambda items=(): items_of(items),
    tuple: lambda items=(): tuple(items_of(items)),
    dict: dictionary,
    set: _set,
    range: lambda *ends: range(*ends),
    slice: lambda *ends: slice(*ends),
}
TYPES = {kind: Class(kind.__name__, [], {"__new__": maker}) for kind, maker in _MAKERS.items()}
OBJECT = Class("object", [], {})
EXCEPTION = Class(
    "Exception", [], {"__init__": lambda error, *args: error.attributes.update(args=args)}
)
_ERRORS = (
    "ValueError TypeError KeyError IndexError RuntimeError NotImplementedError AssertionError "
    "AttributeError ImportError ModuleNotFoundError ZeroDivisionError StopIteration NameError"
)


def abstract(name: str, *kinds: type) -> Class:
    """A class such as `Iterable`, which plain values can be instances of."""
    cls = Class(name, [], {})
    _INSTANCES[cls] = kinds
    return cls


_INSTANCES: dict[Class, tuple[type, ...]] = {cls: (kind,) for kind, cls in TYPES.items()}


def _classes(classes: Any) -> list[Class]:
    found = list(classes) if isinstance(classes, tuple) else [classes]
    known(*found)
    spend(len(found))
    return found


def _isinstance(value: Any, classes: Any) -> bool:
    known(value)
    if isinstance(value, Instance):
        return any(cls is OBJECT or value.is_a(cls) for cls in _classes(classes))
    return any(isinstance(value, _INSTANCES.get(cls, ())) for cls in _classes(classes))


def _type(value: Any) -> Class:
    known(value)
    if isinstance(value, Instance):
        return value.cls
    if isinstance(value, Class):
        return TYPE
    return next((cls for kind, cls in TYPES.items() if isinstance(value, kind)), OBJECT)


TYPE = Class("type", [], {"__new__": _type})
_INSTANCES[TYPE] = (Class,)


def _len(value: Any) -> Any:
    method = special(value, "__len__")
    return call(method) if method else len(value)


def _getattr(owner: Any, name: str, default: Any = MISSING) -> Any:
    name = text_of(name)
    return get(owner, name) if default is MISSING or has(owner, name) else default


def _extreme(is_largest: bool) -> Any:
    def extreme(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
        found = ordered(values[0] if len(values) == 1 else values, key, reverse=is_largest)
        return default if not found and default is not MISSING else found[0]

    return extreme


def _sum(items: Any, start: Any = 0) -> Any:
    for item in items_of(items):
        spend(2)
        start = binary(ast.Add, start, item)
    return start


def _zip(*sequences: Any, strict: bool = False) -> list[tuple[Any, ...]]:
    columns = [items_of(sequence) for sequence in sequences]
    spend(min(map(len, columns), default=0))
    return list(zip(*columns, strict=bool(strict)))


def _round(number: Any, digits: Any = None) -> Any:
    return sized(round(number) if digits is None else round(number, min(max(digits, -20), 20)))


def _abs(value: Any) -> Any:
    method = special(value, "__abs__")
    return call(method) if method else abs(value)


def _next(items: Any, default: Any = MISSING) -> Any:
    known(items)
    if not isinstance(items, list):
        raise TypeError(f"{kind_of(items)} is no iterator")
    if not items and default is MISSING:
        raise ScriptError("StopIteration", "There is no next item.")
    changing(items)
    return items.pop(0) if items else default


def _super(after: Class, instance: Instance) -> Super:
    known(after, instance)
    if not isinstance(instance, Instance) or not instance.is_a(after):
        raise TypeError(f"this {kind_of(instance)} is no {kind_of(after)}")
    return Super(instance, after)


def _callable(value: Any) -> bool:
    known(value)
    return isinstance(value, Function | Bound | Class) or callable(value) or has(value, "__call__")


def nothing(*_: Any, **__: Any) -> None:
    """For all that has no bearing on a model's shapes."""


BUILTINS: dict[str, Any] = {
    **{cls.name: cls for cls in (*TYPES.values(), OBJECT, TYPE, EXCEPTION)},
    **{name: Class(name, [EXCEPTION], {}) for name in _ERRORS.split()},
    "__name__": "__main__",
    "Ellipsis": ...,
    "abs": _abs,
    "all": lambda items: all(map(is_true, items_of(items))),
    "any": lambda items: any(map(is_true, items_of(items))),
    "callable": _callable,
    "classmethod": lambda function: Unbound(function, takes_class=True),
    "divmod": lambda a, b: (binary(ast.FloorDiv, a, b), binary(ast.Mod, a, b)),
    "enumerate": lambda items, start=0: _zip(range(start, start + len(items_of(items))), items),
    "filter": lambda keep, items: [
        item for item in items_of(items) if is_true(item if keep is None else call(keep, item))
    ],
    "format": lambda value, spec="": formatted(value, spec),
    "getattr": _getattr,
    "hasattr": lambda owner, name: has(owner, text_of(name)),
    "isinstance": _isinstance,
    "issubclass": lambda cls, classes: any(other in cls.lineage for other in _classes(classes)),
    "iter": items_of,
    "len": _len,
    "map": lambda function, *sequences: [call(function, *items) for items in _zip(*sequences)],
    "max": _extreme(is_largest=True),
    "min": _extreme(is_largest=False),
    "next": _next,
    "pow": lambda a, b: binary(ast.Pow, a, b),
    "print": nothing,
    "property": lambda getter, setter=None: Property(getter, setter),
    "repr": lambda value: text_of(value, quoting=True),
    "reversed": lambda items: items_of(items)[::-1],
    "round": _round,
    "setattr": lambda owner, name, value: put(owner, text_of(name), value),
    "sorted": ordered,
    "staticmethod": lambda function: Unbound(function),
    "sum": _sum,
    "super": _super,
    "xrange": TYPES[range],
    "zip": _zip,
}
