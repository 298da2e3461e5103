"""The methods of text, lists, tuples, dicts and sets that pasted code may call."""

from collections.abc import Callable
from math import prod
from string import Formatter
from typing import Any

from kernelwalk.core import limits
from kernelwalk.networks.pasted.objects import METHODS, call, changes_first, items_of
from kernelwalk.networks.pasted.operators import formatted, known, text_of
from kernelwalk.networks.pasted.values import (
    Record,
    changing,
    sized,
    spend,
    trusted,
    weigh,
    within,
)

Method = Callable[..., Any]


def _reading(method: Method, compares_items: bool = False) -> Method:
    def read(owner: Any, *args: Any) -> Any:
        weigh((owner, args) if compares_items else args[:1])
        return sized(method(owner, *args))

    return read


def _changing(method: Method, compares_items: bool = False) -> Method:
    def change(owner: Any, *args: Any) -> Any:
        if compares_items or not isinstance(owner, list):
            weigh((owner, args) if compares_items else args[:1])
        changing(owner)
        result = method(owner, *args)
        within(limits.CODE_ITEMS, len(owner))
        spend(len(owner) // 256)
        return trusted(result)

    return changes_first(change)  # type: ignore[no-any-return]


def dictionary(source: Any = (), /, **more: Any) -> dict[Any, Any]:
    pairs = source.items() if isinstance(source, dict) else map(items_of, items_of(source))
    result = {}
    for key, value in pairs:
        spend(1)
        weigh(key)
        result[key] = value
    return result | more


@changes_first
def _update(owner: dict[Any, Any], source: Any = (), /, **more: Any) -> None:
    _changing(lambda table: table.update(dictionary(source, **more)))(owner)


def ordered(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    items = items_of(items)
    keys = [call(key, item) for item in items] if key is not None else items
    for _ in range(len(keys).bit_length()):
        weigh(keys)
    return [
        items[n] for n in sorted(range(len(items)), key=keys.__getitem__, reverse=bool(reverse))
    ]


@changes_first
def _sort(owner: list[Any], key: Any = None, reverse: Any = False) -> None:
    changing(owner)
    owner[:] = ordered(owner, key, reverse)


def _join(separator: str, parts: Any) -> str:
    parts = items_of(parts)
    known(*parts)
    within(limits.CODE_ITEMS, sum(len(part) + len(separator) for part in parts))
    return separator.join(parts)


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    within(limits.CODE_ITEMS, (text.count(old) + 1) * len(new))
    return text.replace(old, new, count)


def _format(template: str, /, *args: Any, **kwargs: Any) -> str:
    """Python's own would reach attributes through fields such as {0.__class__}."""
    parts, unnamed = [], iter(args)
    for text, name, spec, conversion in Formatter().parse(template):
        spend(2)
        parts.append(text)
        if name is not None:
            value = (
                args[int(name)] if name.isdigit() else kwargs[name] if name else next(unnamed, "")
            )
            parts.append(
                formatted(text_of(value, conversion == "r") if conversion else value, spec or "")
            )
    return _join("", parts)


def product(numbers: Any, start: Any = 1) -> Any:
    factors = [start, *(items_of(numbers) if not isinstance(numbers, int | float) else [numbers])]
    if not all(isinstance(factor, int | float) for factor in factors):
        raise TypeError("it takes numbers")
    within(limits.CODE_BITS, sum(n.bit_length() - 1 for n in factors if isinstance(n, int) and n))
    return sized(prod(factors))


_TEXT_READERS = (
    "lower upper strip lstrip rstrip split rsplit splitlines startswith endswith find rfind count "
    "isdigit isalpha title capitalize partition rpartition removeprefix removesuffix index"
)
METHODS.update(
    {
        Record: {"_asdict": lambda record: dict(zip(record.names, record, strict=True))},
        str: {name: _reading(getattr(str, name), True) for name in _TEXT_READERS.split()}
        | {"join": _join, "replace": _reading(_replace, True), "format": _format},
        list: {
            "append": _changing(list.append),
            "extend": _changing(lambda items, more: items.extend(items_of(more))),
            "insert": _changing(list.insert),
            "pop": _changing(list.pop),
            "remove": _changing(list.remove, True),
            "reverse": _changing(list.reverse),
            "clear": _changing(list.clear),
            "sort": _sort,
            "copy": _reading(list.copy),
            "index": _reading(list.index, True),
            "count": _reading(list.count, True),
        },
        tuple: {
            "index": _reading(tuple.index, True),
            "count": _reading(tuple.count, True),
            "numel": product,  # of a torch.Size
            "as_list": items_of,  # of a TensorShape
        },
        dict: {
            "keys": items_of,
            "values": _reading(lambda table: list(table.values())),
            "items": _reading(lambda table: list(table.items())),
            "get": _reading(lambda table, *key_and_default: trusted(table.get(*key_and_default))),
            "copy": _reading(dict.copy),
            "pop": _changing(dict.pop),
            "setdefault": _changing(dict.setdefault),
            "clear": _changing(dict.clear),
            "update": _update,
        },
        set: {"add": _changing(set.add), "discard": _changing(set.discard)},
        int: {"bit_length": int.bit_length, "item": lambda number: number},
        float: {"is_integer": float.is_integer, "item": lambda number: number},
    }
)
