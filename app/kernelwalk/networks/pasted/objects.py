"""Python's object model, as far as models need it: attributes, calls, iteration and truth."""

import re
from collections.abc import Iterable
from itertools import islice
from types import FunctionType
from typing import Any

from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.networks.pasted.values import (
    MISSING,
    Bound,
    BudgetError,
    Class,
    Instance,
    Namespace,
    Property,
    Record,
    ScriptError,
    Super,
    Unbound,
    Unknown,
    UnknownError,
    at_line,
    changing,
    current_run,
    sized,
    spend,
    spoil,
    trusted,
    weigh,
    within,
)
from kernelwalk.spec.base import quoted

METHODS: dict[type, dict[str, Any]] = {}
"""All that pasted code can ask of a plain value, by its type. `methods.py` fills it."""
PYTHONS_ERRORS = (TypeError, ValueError, ArithmeticError, LookupError, AttributeError)
_COST_OF_A_CALL, _COST_OF_AN_ERROR = 4, 20


class Function:
    """A function of the pasted code. The interpreter gives it its body."""

    name: str

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError


def kind_of(value: Any) -> str:
    if isinstance(value, Instance):
        return value.cls.name
    if isinstance(value, Class | Namespace | Function):
        return value.name
    plain = next(
        (t for t in (bool, int, float, str, list, tuple, dict) if isinstance(value, t)), None
    )
    return plain.__name__ if plain else "None" if value is None else "this value"


def _stray_comma(value: Any) -> str:
    """A hint, for a tuple of one layer or tensor where the thing itself was needed."""
    if type(value) is not tuple or len(value) != 1 or not isinstance(value[0], Instance):
        return ""
    place = f"line {value[0].line}" if value[0].line else "a line"
    return f" A comma at the end of {place} puts the {kind_of(value[0])} in a tuple. Remove it."


def _bound(member: Any, instance: Instance | None, cls: Class) -> Any:
    if isinstance(member, Unbound):
        return Bound(member.function, (cls,)) if member.takes_class else member.function
    if instance is None:
        return member
    if isinstance(member, Property):
        return call(member.getter, instance)
    return Bound(member, (instance,)) if callable(member) else member


def get(owner: Any, name: str) -> Any:
    found = _attribute(owner, name)
    if found is MISSING:
        if isinstance(spoiled := trusted(owner), Unknown):
            return spoiled
        message = f"{kind_of(owner)} has no attribute {quoted(name)}.{_stray_comma(owner)}"
        raise ScriptError("AttributeError", message)
    return trusted(found)


def has(owner: Any, name: str) -> bool:
    if isinstance(owner, Unknown):
        raise UnknownError(owner)
    return _attribute(owner, name) is not MISSING


def _attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, Instance):
        if name in owner.attributes:
            return owner.attributes[name]
        if (member := owner.cls.find(name)) is not MISSING:
            return _bound(member, owner, owner.cls)
        if name == "__class__":
            return owner.cls
        fallback = owner.cls.find("__getattr__")
        return MISSING if fallback is MISSING else call(fallback, owner, name)
    if isinstance(owner, Namespace):
        if name in owner.members:
            return owner.members[name]
        path = quoted(f"{owner.name}.{name}")
        return Unknown(f"{path} is not known to Kernelwalk. {owner.advice}")
    if isinstance(owner, Unknown):
        return owner
    if isinstance(owner, Class | Function) and name == "__name__":
        return owner.name
    if isinstance(owner, Class):
        return _bound(owner.find(name), None, owner)
    if isinstance(owner, Super):
        lineage = owner.instance.cls.lineage
        for ancestor in lineage[lineage.index(owner.after) + 1 :]:
            if name in ancestor.members:
                return _bound(ancestor.members[name], owner.instance, owner.instance.cls)
        return (lambda *_, **__: None) if name in ("__init__", "__post_init__") else MISSING
    if isinstance(owner, Record) and name in owner.names:
        return owner[owner.names.index(name)]
    for kind, methods in METHODS.items():
        if isinstance(owner, kind) and name in methods:
            return Bound(methods[name], (owner,))
    return MISSING


def put(owner: Any, name: str, value: Any) -> None:
    run = current_run()
    if isinstance(owner, Instance):
        member, setter = owner.cls.find(name), owner.cls.find("__setattr__")
        if isinstance(member, Property) and member.setter is not None:
            call(member.setter, owner, value)
        elif setter is not MISSING:
            call(setter, owner, name, value)
        else:
            store(owner.attributes, name, value)
    elif isinstance(owner, Class) and owner.is_pasted:
        store(owner.members, name, value)
    elif isinstance(owner, Unknown):
        if isinstance(value, Instance):
            run.lost.append((owner, value))
    elif isinstance(owner, Class) or (isinstance(owner, Namespace) and name in owner.members):
        # The stand-ins are shared by all requests.
        message = f"This changes {owner.name} itself, which is not followed. Write a subclass."
        raise BudgetError("source", at_line(run.line, message).message)
    else:
        raise ScriptError("AttributeError", f"{kind_of(owner)} cannot be changed here.")


def store(table: dict[Any, Any], key: Any, value: Any) -> None:
    """If it is in doubt whether this happens, only the one entry becomes unknown."""
    run = current_run()
    doubt, run.doubt = run.doubt, None
    changing(table)
    run.doubt = doubt
    table[key] = value if doubt is None or table.get(key, MISSING) is value else doubt


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    while isinstance(function, Bound):
        spend(1 + len(args) // 16)
        args = (*function.args, *args)
        kwargs = function.kwargs | kwargs if function.kwargs else kwargs
        function = function.function
    if isinstance(function, Function):
        return function(*args, **kwargs)
    if isinstance(function, Class):
        return _instantiate(function, args, kwargs)
    if isinstance(function, Instance):
        function = trusted(function)
        return (
            function
            if isinstance(function, Unknown)
            else call(get(function, "__call__"), *args, **kwargs)
        )
    if isinstance(function, Unknown):
        return function
    if not callable(function):
        message = f"{kind_of(function)} cannot be called.{_stray_comma(function)}"
        raise ScriptError("TypeError", message)
    return _call_stand_in(function, args, kwargs)


def _call_stand_in(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    spend(_COST_OF_A_CALL)
    try:
        return function(*args, **kwargs)
    except UnknownError as error:
        unknown = error.unknown
    except BudgetError:
        raise
    except PYTHONS_ERRORS as error:
        spend(_COST_OF_AN_ERROR)
        found = unknown_in([*args, *kwargs.values()])
        if found is None:
            raise _as_script_error(error, args) from None
        unknown = found
    abandon(function, args, unknown)
    return unknown


def abandon(function: Any, args: tuple[Any, ...], why: Unknown) -> None:
    """A call cannot be made. What it was to change is no longer known."""
    if args and isinstance(function, FunctionType) and getattr(function, "changes_first", False):
        spoil(args[0], why)


def changes_first(function: Any) -> Any:
    """Marks a stand-in that changes its first argument, which is spoiled if it cannot finish."""
    function.changes_first = True
    return function


def _as_script_error(error: Exception, args: tuple[Any, ...]) -> ScriptError:
    if isinstance(error, InputError):
        return ScriptError("ValueError", error.message)
    # Python's own message names our function, and the user knows it by another name.
    message = re.sub(r"^[\w.<>]+\(\) ", "it ", str(error)[:200])
    message = re.sub(r"got an unexpected keyword argument '(.*)'", r"has no argument “\1”", message)
    site = current_run().site
    name = getattr(site.func, "attr", getattr(site.func, "id", "")) if site else ""
    kind, hint = type(error).__name__, next(filter(None, map(_stray_comma, args[:2])), "")
    if isinstance(error, KeyError):
        return ScriptError(kind, f"There is no key {message}.")
    return ScriptError(kind, f"{name[:40] or 'This'} cannot be worked out: {message}.{hint}")


def unknown_in(values: Iterable[Any], depth: int = 2) -> Unknown | None:
    for value in islice(values, 256):
        value = trusted(value)
        if isinstance(value, Unknown):
            return value
        if depth and isinstance(value, list | tuple | dict):
            spend(1 + min(len(value), 256) // 4)
            inner = unknown_in(value.values() if isinstance(value, dict) else value, depth - 1)
            if inner is not None:
                return inner
    return None


def _instantiate(cls: Class, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (maker := cls.find("__new__")) is not MISSING and not isinstance(maker, Function):
        return call(maker, *args, **kwargs)
    run = current_run()
    instance = Instance(
        cls, {}, None, run.site, run.line, run.outer_site if run.depth else run.site, run.making > 0
    )
    is_layer = cls.find("forward") is not MISSING or cls.find("call") is not MISSING
    run.making += is_layer
    run.instances.append(instance)
    # Whether it is made may be in doubt. What it is, if it is made, is not.
    doubt, run.doubt = run.doubt, None
    try:
        if (init := cls.find("__init__")) is not MISSING:
            result = call(init, instance, *args, **kwargs)
            if isinstance(result, Unknown):
                spoil(instance, result)
    except ScriptError as error:
        spoil(instance, error.unknown())
        raise
    except UnknownError as error:
        spoil(instance, error.unknown)
    finally:
        run.doubt = doubt
        run.making -= is_layer
    return instance


def special(value: Any, name: str) -> Any:
    """An instance's method such as `__len__`, or None."""
    if isinstance(value, Instance) and (member := value.cls.find(name)) is not MISSING:
        return _bound(member, value, value.cls)
    return None


def items_of(value: Any) -> list[Any]:
    """All that iterating gives."""
    if method := special(value, "__iter__"):
        value = call(method)
    value = trusted(value)
    if isinstance(value, Unknown):
        raise UnknownError(value)
    if not isinstance(value, list | tuple | str | dict | set | range):
        raise ScriptError("TypeError", f"{kind_of(value)} cannot be iterated.")
    if isinstance(value, range):
        within(limits.CODE_ITEMS, len(value[: limits.CODE_ITEMS.most + 1]))
    found: list[Any] = sized(list(value))
    return found


def is_true(value: Any) -> bool:
    if isinstance(value, Instance):
        method = special(value, "__bool__") or special(value, "__len__")
        return bool(call(method)) if method else True
    return bool(value)


def item_of(container: Any, key: Any) -> Any:
    if method := special(container, "__getitem__"):
        return trusted(call(method, key))
    if isinstance(container, Unknown | Class):  # a class with a key is a type's annotation
        return container
    if not isinstance(container, list | tuple | str | dict | range):
        raise ScriptError("TypeError", f"{kind_of(container)} cannot be indexed.")
    weigh(key)
    found = container[key]
    return sized(found) if isinstance(key, slice) else trusted(found)


def put_item(container: Any, key: Any, value: Any) -> None:
    if method := special(container, "__setitem__"):
        call(method, key, value)
    elif isinstance(container, Unknown):
        put(container, "", value)
    elif not isinstance(container, list | dict):
        raise ScriptError("TypeError", f"{kind_of(container)} cannot be changed.")
    elif (unknown := unknown_in([key])) is not None:
        spoil(container, unknown)
    else:
        weigh(key)
        changing(container)
        container[key] = items_of(value) if isinstance(key, slice) else value
        within(limits.CODE_ITEMS, len(container))
        spend(len(container) // 256)
