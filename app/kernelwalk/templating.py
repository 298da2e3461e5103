"""The Jinja environment behind every page and HTML file."""

import re
from collections.abc import Mapping
from functools import lru_cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from markupsafe import Markup, escape

from kernelwalk import assets, hosting
from kernelwalk.core.plan import times

_TERM = re.compile(r"(·?)\{([^}]+)\}")
_INKS = {"i": "input", "k": "kernel", "k′": "kernel", "o": "output"}


@lru_cache(maxsize=256)
def _marked_up(part: str, in_symbols: bool) -> str:
    """With {name} left wherever a number goes."""

    def term(match: re.Match[str]) -> str:
        dot, name = match.groups()
        ink = f' class="{_INKS[name]}"' if name in _INKS else ""
        return f"<var{ink}>{name}</var>" if in_symbols else f"{dot}<span{ink}>{{{name}}}</span>"

    return _TERM.sub(term, escape(part.replace("}·(", "}(") if in_symbols else part))


def maths(part: str, numbers: Mapping[str, int] | None = None) -> Markup:
    """Part of a formula as HTML, in symbols or with its numbers, in the figures' colours."""
    html = _marked_up(part, numbers is None)
    return Markup(html if numbers is None else html.format_map(numbers).replace(">-", ">−"))


environment = Environment(
    loader=FileSystemLoader(assets.TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.globals |= {"build": assets.build, "is_static": hosting.is_static}
# With a context, or Jinja would work out a constant's path once, as it compiles the template.
environment.filters["page"] = pass_context(lambda _, path: hosting.page_path(path))
environment.filters |= {"times": times, "thousands": "{:,}".format, "maths": maths}


def render(template: str, /, **context: object) -> str:
    return environment.get_template(template).render(context)
