"""Whether pages are made for a server or for a static host, where the browser answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_STATIC = ContextVar("static", default=False)


def is_static() -> bool:
    return _STATIC.get()


@contextmanager
def static() -> Iterator[None]:
    token = _STATIC.set(True)
    try:
        yield
    finally:
        _STATIC.reset(token)


def page_path(path: str) -> str:
    """A static host keeps a page as the index of a folder."""
    return f"{path}/" if path and is_static() else path


def base_of(path: str) -> str:
    """From a page to the explorer. Relative links work under any path prefix."""
    return "../" * page_path(path).count("/") or "./"
