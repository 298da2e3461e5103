"""What a framework's stand-ins give the interpreter."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from kernelwalk.networks.model import Model
from kernelwalk.networks.pasted.values import Class, Instance, Namespace

if TYPE_CHECKING:
    from kernelwalk.networks.pasted.program import Program


class Library(NamedTuple):
    packages: dict[str, Namespace]
    """What can be imported, by its first name."""
    assumed: dict[str, Any]
    """The names that code may use without importing them."""
    layer: Class
    """The base of all its layers and models."""
    is_whole: Callable[[Instance], bool]
    """Whether a layer is meant as a model, as a Sequential is and a lone convolution is not."""
    sequence: Callable[[list[Any]], Instance]
    """The model that runs these layers in turn."""
    model: Callable[["Program", Instance], Model]
    """Its `forward` must follow pasted code inside `Program.tracing()`."""
    script: Callable[["Program"], Instance | None] = lambda _: None
    """The model that code amounts to where it has only lone layers, and calls them in turn."""


class Argument(NamedTuple):
    """Where the code gives a layer one of its settings. A stand-in's scope may offer these."""

    site: ast.Call | None
    keyword: str
    position: int
    value: Any = None
