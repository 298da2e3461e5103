"""`kernelwalk network`."""

from typing import Annotated, Any

import typer

from kernelwalk.api.network import Network
from kernelwalk.cli.options import AsJson, given, print_json, with_fields
from kernelwalk.core.errors import InputError
from kernelwalk.networks.spec import NetworkSpec, with_local_model


@with_fields(NetworkSpec)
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
    answer = Network(**given(with_local_model(fields), is_network=True))
    if json:
        print_json(answer.report)
    else:
        print(answer.table(depth))
    if open:
        answer.open()
    if answer.problem:
        raise InputError("layers", answer.problem.message)
