"""A request model's fields as a command's options, and the files that those can name."""

import inspect
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import to_json

from kernelwalk.core import limits
from kernelwalk.core.errors import FileError, InputError
from kernelwalk.spec.arrays import ARRAY_FIELDS
from kernelwalk.spec.base import Spec

Command = Callable[..., None]
AsJson = Annotated[bool, typer.Option("--json", help="Print what the HTTP API would answer.")]


def with_fields(*models: type[Spec]) -> Callable[[Command], Command]:
    """Give a command one option per field of its request models, in place of its `**fields`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = {
            name: p for name, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD
        }
        for name, field in (item for model in models for item in model.model_fields.items()):
            flag, is_switch = name.replace("_", "-"), field.annotation == bool | None
            option = typer.Option(
                f"--{flag}/--no-{flag}" if is_switch else f"--{flag}", help=field.description
            )
            annotation = Annotated[bool | None if is_switch else str | None, option]  # type: ignore[valid-type]
            parameters.setdefault(
                name,
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                ),
            )
        command.__signature__ = signature.replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
        command.__annotations__ = {name: p.annotation for name, p in parameters.items()}
        return _naming_files(command)

    return decorate


def given(options: dict[str, Any], is_network: bool = False) -> dict[str, Any]:
    """The options that were set. @FILE, or @- for standard input, stands for what it holds."""
    fields = {name: value for name, value in options.items() if value is not None}
    files = [name for name in fields if _file_of(fields[name])]
    if not files:
        return fields
    from kernelwalk.spec.files import read_file  # slow to load, and seldom needed

    # Sizes first, since they settle how an array is read. A network fits a picture by itself.
    for name in sorted(files, key=lambda name: name in ARRAY_FIELDS):
        path, called = fields[name][1:], _file_of(fields[name])
        # A shell leaves the ~ of @~/photo.png as it is.
        place = Path(path).expanduser() if path.startswith(("~/", "~\\")) else Path(path)
        with nullcontext(sys.stdin.buffer) if path == "-" else place.open("rb") as file:
            data = file.read(limits.FILE.most + 1)
        found = read_file(name, called, data, {} if is_network else fields)
        if found.note:
            print(f"{called}: {found.note}", file=sys.stderr)
        fields[name] = found.value
        if found.is_picture and "shading" in options and not is_network:
            fields.setdefault("shading", "picture")
    return fields


def _file_of(option: object) -> str:
    """What to call the file that an option names, if it names one."""
    if not isinstance(option, str) or not option.startswith("@"):
        return ""
    return "standard input" if option == "@-" else option[1:]


def _naming_files(command: Command) -> Command:
    """A fault in a value that came from a file is a fault of that file."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except FileError:
            raise
        except InputError as error:
            if error.where and (file := _file_of(options.get(str(error.where[0])))):
                raise FileError(error.where, f"{file}: {error.message}") from None
            raise

    return run


def print_json(answer: object) -> None:
    print(to_json(answer, indent=2).decode())
