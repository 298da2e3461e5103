"""Convolution arithmetic, made visible."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kernelwalk.api.figure import Figure
    from kernelwalk.api.layer import Layer
    from kernelwalk.api.network import Network
    from kernelwalk.core.errors import InputError

__all__ = ["Figure", "InputError", "Layer", "Network"]
_HOMES = {
    "Figure": "api.figure",
    "InputError": "core.errors",
    "Layer": "api.layer",
    "Network": "api.network",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `kernelwalk.core` stands on numpy alone."""
    if name not in _HOMES:
        raise AttributeError(f"module 'kernelwalk' has no attribute {name!r}")
    return getattr(import_module(f"kernelwalk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
