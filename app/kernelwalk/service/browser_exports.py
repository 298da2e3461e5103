"""Exports where the service runs in a browser, which has no Pillow."""

import re

from pydantic_core import to_json

from kernelwalk.figures.export import check_export
from kernelwalk.figures.options import Format
from kernelwalk.figures.subjects import parse_figure, scene_of
from kernelwalk.figures.writers import svg
from kernelwalk.figures.writers.animation import animate
from kernelwalk.service.api import figure_file
from kernelwalk.service.links import Fields
from kernelwalk.service.messages import Reply

BY_COMMAND = ("gif", "pdf")
_PLAIN_WORD = re.compile(r"[a-zA-Z0-9][\w.:-]{0,40}", re.ASCII)
"""What every shell passes on unchanged. They disagree on how to quote anything else."""


def _named(name: str) -> dict[str, str]:
    return {"content-disposition": f'inline; filename="{name}"'}


def _command(fields: Fields, suffix: Format) -> Reply:
    """The command that makes the file, with the batch file that it needs, if any."""
    spec, name = parse_figure(fields), f"kernelwalk.{suffix}"
    check_export(spec, suffix)
    given = {field: text for field, text in fields.items() if text}
    if not all(map(_PLAIN_WORD.fullmatch, given.values())):
        command = {"kernelwalk-command": "kernelwalk figure --batch kernelwalk.json"}
        return Reply(to_json({"file": name} | given), headers=command | _named("kernelwalk.json"))
    options = []
    for field, text in given.items():
        flag, value = field.replace("_", "-"), getattr(spec, field, None)
        if type(spec).model_fields[field].annotation == bool | None:
            options.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            options.append(f"--{flag} {text}")
    return Reply(
        b"", headers={"kernelwalk-command": f"kernelwalk figure {' '.join(options)} -o {name}"}
    )


def file(fields: Fields, suffix: Format) -> Reply:
    if suffix in BY_COMMAND:
        return _command(fields, suffix)
    spec = parse_figure(fields)
    if suffix != "png":
        return figure_file(spec, suffix)
    drawn = svg.write(animate(scene_of(spec), spec, still=True, raster=True))
    return Reply(
        drawn, "image/svg+xml", headers={"kernelwalk-paint": "image/png"} | _named("kernelwalk.png")
    )
