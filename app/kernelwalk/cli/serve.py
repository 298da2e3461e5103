"""`kernelwalk serve`."""

from typing import Annotated

import typer
import uvicorn


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes; one to a core.")] = 1,
    root_path: Annotated[str, typer.Option(help="The path prefix that a proxy strips.")] = "",
    access_log: Annotated[bool, typer.Option(help="Print a line for each request.")] = False,
) -> None:
    """Run the web app."""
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
