"""The stand-ins for `Sequential`, `ModuleList`, `ModuleDict` and `ParameterList`."""

from typing import Any

from kernelwalk.networks.pasted.methods import dictionary
from kernelwalk.networks.pasted.objects import call, changes_first, get, items_of
from kernelwalk.networks.pasted.operators import text_of
from kernelwalk.networks.pasted.values import (
    Class,
    Instance,
    Unknown,
    changing,
    spend,
)
from kernelwalk.networks.pytorch.stand_ins.module import (
    MODULE,
    add_child,
    children,
    is_module,
    set_attribute,
    start,
)


def _values(container: Instance) -> list[Any]:
    return list(children(container).values())


def _refill(container: Instance, items: list[Any]) -> Instance:
    table = children(container)
    changing(table, container)
    spend(len(items))
    table.clear()
    table.update({str(n): _checked(item) for n, item in enumerate(items)})
    return container


def _checked(item: Any) -> Any:
    if isinstance(item, Class):
        raise TypeError(f"{item.name} is a class, not a layer. Write {item.name}()")
    if not (item is None or isinstance(item, Unknown) or is_module(item)):
        raise TypeError("it takes layers, one by one")
    return item


@changes_first
def _extend(container: Instance, items: Any) -> Instance:
    table = children(container)
    for item in items_of(items):
        spend(1)
        changing(table, container)
        table[str(len(table))] = _checked(item)
    return container


@changes_first
def _start_list(container: Instance, modules: Any = None) -> None:
    start(container)
    _extend(container, () if modules is None else modules)


@changes_first
def _start_sequence(container: Instance, *layers: Any) -> None:
    start(container)
    if len(layers) == 1 and isinstance(layers[0], dict):
        _update(container, layers[0])
    else:
        _extend(container, layers)


def _item(container: Instance, key: Any) -> Any:
    if not isinstance(key, slice):
        return _values(container)[key]
    part = Instance(SEQUENTIAL if container.is_a(SEQUENTIAL) else MODULE_LIST)
    part.attributes["_modules"] = dict(list(children(container).items())[key])
    return part


@changes_first
def _set_item(container: Instance, index: int, child: Any) -> None:
    add_child(container, list(children(container))[index], _checked(child))


@changes_first
def _pop(container: Instance, key: Any) -> Any:
    items = _values(container)
    item = items[key]
    del items[key]
    _refill(container, items)
    return item


@changes_first
def _insert(container: Instance, index: int, module: Any) -> Instance:
    items = _values(container)
    items.insert(index, module)
    return _refill(container, items)


def _in_turn(container: Instance, input: Any) -> Any:
    for layer in _values(container):
        input = call(layer, input)
    return input


@changes_first
def _update(container: Instance, modules: Any) -> None:
    for name, child in dictionary(modules).items():
        add_child(container, name, _checked(child))


@changes_first
def _start_dict(container: Instance, modules: Any = None) -> None:
    start(container)
    _update(container, () if modules is None else modules)


_AS_A_LIST = {
    "__iter__": _values,
    "__len__": lambda container: len(children(container)),
    "__getitem__": _item,
    "__setitem__": _set_item,
    "__delitem__": _pop,
    "__iadd__": _extend,
    "__add__": lambda own, other: _extend(_refill(_item(own, slice(0)), _values(own)), other),
    "append": changes_first(lambda container, module: _extend(container, [module])),
    "extend": _extend,
    "insert": _insert,
    "pop": _pop,
}
MODULE_LIST = Class("ModuleList", [MODULE], _AS_A_LIST | {"__init__": _start_list})
SEQUENTIAL = Class(
    "Sequential", [MODULE], _AS_A_LIST | {"__init__": _start_sequence, "forward": _in_turn}
)
MODULE_DICT = Class(
    "ModuleDict",
    [MODULE],
    {
        "__init__": _start_dict,
        "__iter__": lambda container: list(children(container)),
        "__len__": _AS_A_LIST["__len__"],
        "__getitem__": lambda container, key: children(container)[text_of(key)],
        "__setitem__": add_child,
        "keys": lambda container: list(children(container)),
        "values": _values,
        "items": lambda container: list(children(container).items()),
        "update": _update,
    },
)


def _listed_parameters(own: Instance) -> list[Any]:
    names = [name for name in (*own.attributes, *children(own)) if name.isdigit()]
    spend(len(names))
    return [get(own, name) for name in sorted(names, key=int)]


@changes_first
def _add_parameters(own: Instance, values: Any = ()) -> None:
    own.attributes.setdefault("_modules", {})
    for value in items_of(values):
        set_attribute(own, str(len(_listed_parameters(own))), value)


PARAMETER_LIST = Class(
    "ParameterList",
    [MODULE],
    {
        "__init__": _add_parameters,
        "__iter__": _listed_parameters,
        "__len__": lambda own: len(_listed_parameters(own)),
        "__getitem__": lambda own, key: _listed_parameters(own)[key],
        "append": changes_first(lambda own, value: _add_parameters(own, [value])),
        "extend": _add_parameters,
    },
)
