"""`kernelwalk site`."""

from pathlib import Path
from typing import Annotated

import typer

from kernelwalk.core.errors import InputError
from kernelwalk.site import guide
from kernelwalk.site.app import app_files
from kernelwalk.site.folder import write_site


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

    if whole_app and server is not None:
        raise InputError("server", "With --app the site has its own explorer. Leave --server out.")
    if copy_chapters:
        if chapters is None:
            raise InputError("chapters", "Name the folder to fill, as in --chapters my-course.")
        guide.copy_chapters(chapters)
    write_site(folder, app_files(chapters) if whole_app else guide.guide_files(chapters, server))
    print(folder / "index.html")
