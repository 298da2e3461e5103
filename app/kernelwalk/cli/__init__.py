"""The `kernelwalk` command. Each of its commands is the function of that name in its own module."""

import sys
from importlib import import_module

import typer

from kernelwalk.core.errors import InputError

_COMMANDS = ("serve", "shape", "figure", "network", "site")


def _app(wanted: str) -> typer.Typer:
    """Loading a command takes longer than running it, so the others stay out."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback(help="Convolution arithmetic, made visible.")(lambda: None)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        app.command()(getattr(import_module(f"kernelwalk.cli.{name}"), name))
    return app


def main() -> None:
    """Every failure is one line on standard error, and a non-zero exit."""
    for stream in (sys.stdout, sys.stderr):  # × and → must survive a pipe on Windows
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    arguments = sys.argv[1:] or ["--help"]
    try:
        sys.exit(_app(arguments[0])(standalone_mode=False, args=arguments))
    except InputError as error:
        message = error.message
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except typer.Abort:
        message = "Interrupted."
    sys.exit(f"kernelwalk: {' '.join(message.split())}")
