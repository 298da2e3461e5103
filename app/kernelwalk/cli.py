"""The `kernelwalk` command."""

import inspect
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import to_json

from kernelwalk.api.answers import shape_of
from kernelwalk.api.batch import read_batch
from kernelwalk.api.figure import format_named, write_whole
from kernelwalk.api.network import Network
from kernelwalk.api.shape_text import shape_text
from kernelwalk.core import limits
from kernelwalk.core.errors import InputError
from kernelwalk.figures.export import export
from kernelwalk.figures.subjects import FIGURE_MODELS, parse_figure
from kernelwalk.networks.spec import DEFINITIONS, NetworkSpec, with_local_model
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.base import Spec
from kernelwalk.spec.files import ARRAY_FIELDS, FileError, read_file
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve

app = typer.Typer(
    help="Convolution arithmetic, made visible.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Command = Callable[..., None]
AsJson = Annotated[bool, typer.Option("--json", help="Print what the HTTP API would answer.")]


def _with_fields(*models: type[Spec]) -> Callable[[Command], Command]:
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
        return app.command()(_naming_files(command))

    return decorate


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set. @FILE, or @- for standard input, stands for what it holds."""
    given = with_local_model({name: value for name, value in options.items() if value is not None})
    # A network fits a picture to its input by itself.
    is_network = not given.keys().isdisjoint(DEFINITIONS)
    sizes = {} if is_network else given
    # Sizes first, since they settle how an array is read.
    for name in sorted(
        filter(lambda name: _file_of(given[name]), given), key=ARRAY_FIELDS.__contains__
    ):
        path = given[name][1:]
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            found = read_file(name, _file_of(given[name]), file.read(limits.FILE.most + 1), sizes)
        if found.note:
            print(f"{_file_of(given[name])}: {found.note}", file=sys.stderr)
        given[name] = found.value
        if found.is_picture and "shading" in options and not is_network:
            given.setdefault("shading", "picture")
    return given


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


def _print_json(answer: object) -> None:
    print(to_json(answer, indent=2).decode())


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes; one to a core.")] = 1,
    root_path: Annotated[str, typer.Option(help="The path prefix that a proxy strips.")] = "",
    access_log: Annotated[bool, typer.Option(help="Print a line for each request.")] = False,
) -> None:
    """Run the web app."""
    import uvicorn

    uvicorn.run(
        "kernelwalk.web.app:create_worker",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        root_path=root_path.rstrip("/"),
        access_log=access_log,
        ws="none",
        timeout_keep_alive=30,
        timeout_graceful_shutdown=3,
    )


@_with_fields(LayerSpec)
def shape(json: AsJson = False, **fields: Any) -> None:
    """Print a layer's output size, with its derivation."""
    plan = resolve(UnambiguousSpec.parse(_given(fields)))
    return _print_json(shape_of(plan)) if json else print(shape_text(plan))


@_with_fields(*FIGURE_MODELS)
def figure(
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="The file, whose ending picks the format. With --batch, the folder."
        ),
    ] = None,
    batch: Annotated[
        Path | None,
        typer.Option(help="A CSV or JSON list of figures. Other options are their defaults."),
    ] = None,
    **fields: Any,
) -> None:
    """Write a figure as SVG, GIF, PNG, PDF, TikZ (.tex) or HTML."""
    if batch is None:
        if out is None:
            raise InputError("out", "Name the file to write, as in -o conv.gif.")
        return write_whole(
            out, export(parse_figure(_given(fields)), format_named(out.suffix or out.name))
        )
    jobs = read_batch(batch, out or batch.parent, _given(fields))
    for number, job in enumerate(jobs, start=1):
        print(f"Drawing figure {number} of {len(jobs)}", file=sys.stderr, flush=True)
        job.file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(job.file, export(job.spec, job.format))
        print(job.file, flush=True)
    return None


@_with_fields(NetworkSpec)
def network(
    json: AsJson = False,
    depth: Annotated[
        int | None,
        typer.Option(min=0, help="The levels of modules to unfold; 0 lists every layer."),
    ] = None,
    open: Annotated[bool, typer.Option("--open", help="Show it in the browser too.")] = False,
    **fields: Any,
) -> None:
    """Print a network's shapes, parameters and receptive fields. Exits 1 on a misfit."""
    answer = Network(**_given(fields))
    if json:
        _print_json(answer.report)
    else:
        print(answer.table(depth))
    if open:
        answer.open()
    if answer.problem:
        raise InputError("layers", answer.problem.message)


@app.command()
def site(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the files.")],
    chapters: Annotated[Path | None, typer.Option(help="Your own folder of chapters.")] = None,
    copy_chapters: Annotated[
        bool, typer.Option("--copy-chapters", help="First fill --chapters with the built-in ones.")
    ] = False,
    server: Annotated[
        str | None, typer.Option(help="The URL of a Kernelwalk, for explorer and practice links.")
    ] = None,
    whole_app: Annotated[
        bool, typer.Option("--app", help="Write every page, to run in the reader's browser.")
    ] = False,
) -> None:
    """Write the guide, or with --app all of Kernelwalk, as static files that need no server."""
    from kernelwalk.site import guide
    from kernelwalk.site.app import app_files
    from kernelwalk.site.folder import write_site

    if whole_app and server is not None:
        raise InputError("server", "With --app the site has its own explorer. Leave --server out.")
    if copy_chapters:
        if chapters is None:
            raise InputError("chapters", "Name the folder to fill, as in --chapters my-course.")
        guide.copy_chapters(chapters)
    write_site(folder, app_files(chapters) if whole_app else guide.guide_files(chapters, server))
    print(folder / "index.html")


def main() -> None:
    """Every failure is one line on standard error, and a non-zero exit."""
    for stream in (sys.stdout, sys.stderr):  # × and → must survive a pipe on Windows
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        sys.exit(app(standalone_mode=False, args=sys.argv[1:] or ["--help"]))
    except InputError as error:
        message = error.message
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except typer.Abort:
        message = "Interrupted."
    sys.exit(f"kernelwalk: {' '.join(message.split())}")
