"""What goes into the service, what comes out, and the route between them."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, NotRequired

from pydantic_core import to_json
from typing_extensions import TypedDict

from kernelwalk.api.answers import documented
from kernelwalk.core.errors import InputError
from kernelwalk.spec.base import Spec

Cost = Literal["light", "large", "ahead", "heavy"]
"""A few milliseconds; tens of them; the same, for what nobody has asked to see yet; seconds."""
Examples = Mapping[str, dict[str, Any]]


class Request(NamedTuple):
    fields: dict[str, Any]
    origin: str
    """The address of the explorer, which absolute links begin with."""


class Reply(NamedTuple):
    body: bytes
    media_type: str = "application/json"
    status: int = 200
    headers: Mapping[str, str] = {}
    embeddable: bool = False
    """Whether other sites may show it in a frame."""


class RouteReference(NamedTuple):
    """A public route's entry in the API's reference."""

    summary: str
    description: str | None
    tag: str
    models: tuple[type[Spec], ...]
    examples: Examples
    answer: type | str
    """The type of its JSON, or the media type of its file."""


class Route(NamedTuple):
    answer: Callable[[Any], Reply]
    cost: Callable[[Any], Cost] = lambda _: "light"
    parse: Callable[[Request], Any] = lambda request: request
    """Gives what `answer` and `cost` are called with."""
    reference: RouteReference | None = None
    check: Callable[[Any], None] | None = None
    """Raises what `answer` would, in far less time, so that a refusal waits in no slow queue."""


@documented
class Fault(TypedDict):
    loc: list[str | int]
    """`query` or `body`, and then the field."""
    msg: str
    """The cause with its numbers, and what would work."""
    type: str
    fix: NotRequired[dict[str, str]]
    """The nearest values that work. An empty one means: leave the field out."""


class Refusal(TypedDict):
    detail: list[Fault]


def json_reply(answer: object, status: int = 200) -> Reply:
    return Reply(to_json(answer, inf_nan_mode="null"), status=status)


def failure(status: int, kind: str, message: str) -> Reply:
    """For what is no field's fault."""
    return json_reply({"detail": [Fault(loc=[], msg=message, type=kind)]}, status)


def refusal(error: InputError, part: str = "query") -> Reply:
    fault = Fault(loc=[part, *error.where], msg=error.message, type="value_error")
    if error.fix:
        fault["fix"] = error.fix
    return json_reply({"detail": [fault]}, 422)
