"""The routes under /api/v1."""

from base64 import b64encode
from collections.abc import Mapping
from functools import partial
from hashlib import sha256
from math import prod
from typing import Any, NamedTuple, get_args

from fastapi import Request, Response

from kernelwalk.api import answers
from kernelwalk.api.matrix_text import MatrixTextSpec, Notation, matrix_text
from kernelwalk.figures.adjust import controls
from kernelwalk.figures.export import FILE_FORMATS, export
from kernelwalk.figures.options import FigureSpec, Format
from kernelwalk.figures.subjects import FIGURE_MODELS, AnyFigure, parse_figure, scene_of
from kernelwalk.figures.writers import html, player
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.report import NetworkReport, report
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.porting.code import code_for
from kernelwalk.porting.compare import compare
from kernelwalk.porting.solve import SolveSpec, solve
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.base import Spec
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve
from kernelwalk.spec.sizes import whole_number
from kernelwalk.web.requests import raw_fields, strict_fields
from kernelwalk.web.routing import SHORT_REQUEST, Routes, json_response
from kernelwalk.web.workers import EXPORTS, LARGE, Queue, is_light

_LAYERS: dict[str, dict[str, Any]] = {
    "Strided and padded": {"input": "6x6", "kernel": "3", "stride": "2", "padding": "1"},
    "Transposed": {
        "op": "conv_transpose",
        "input": [3, 3],
        "kernel": 3,
        "stride": 2,
        "output_padding": 1,
    },
    "Own numbers": {"x": [[1, 2, 3], [4, 5, 6], [7, 8, 9]], "w": "1 0; 0 -1"},
    "A pool, as Keras has it": {
        "op": "avg_pool",
        "input": [5],
        "kernel": 2,
        "padding": "same",
        "framework": "keras",
    },
}
_NETWORKS: dict[str, dict[str, Any]] = {
    "A preset": {"preset": "lenet5"},
    "Two branches": {
        "input": [32, 32],
        "layers": [
            {"name": "small", "kernel": 3, "padding": "same"},
            {"name": "large", "kernel": 5, "padding": "same", "from": ["input"]},
            {"op": "add", "from": ["small", "large"]},
        ],
    },
    "Pasted code": {
        "input": "28x28",
        "source": "nn.Sequential(nn.Conv2d(1, 8, 3), nn.MaxPool2d(2))",
    },
}
_NOTATIONS = {
    "tex": ("LaTeX", "text/x-tex"),
    "py": ("NumPy", "text/plain"),
    "csv": ("CSV", "text/csv"),
}


def _at_once(_: Spec) -> None:
    """Closed form, whatever the size."""


def by_size(spec: Spec) -> Queue | None:
    return None if isinstance(spec, LayerSpec) and is_light(resolve(spec)) else LARGE


def _by_values_given(spec: LayerSpec) -> Queue | None:
    return None if spec.w is None and spec.bias is None else by_size(spec)


def _by_page(spec: answers.FramesSpec) -> Queue | None:
    return None if spec.limit * (sum(resolve(spec).kernel) + 20) < 10_000 else LARGE


def _svg_queue(spec: AnyFigure) -> Queue | None:
    """A still, or a short walk, costs about what the player's first page does."""
    if spec.step is not None:
        return by_size(spec)
    if not isinstance(spec, FigureSpec):
        return EXPORTS
    plan = resolve(spec)
    outputs = prod(plan.y_shape)
    arrows = outputs * prod(plan.kernel) * (plan.padding_mode != "zeros")
    brief = max(outputs, prod(plan.x_shape)) <= 150 and arrows <= 1500
    return None if brief and is_light(plan) else EXPORTS


def _file_headers(suffix: Format) -> dict[str, str]:
    """A figure's file may be framed. It loads nothing, and runs no script but the player."""
    hashes = (b64encode(sha256(script.encode()).digest()).decode() for script in html.scripts())
    scripts = " ".join(f"'sha256-{digest}'" for digest in hashes) if suffix == "html" else "'none'"
    # A browser's PDF viewer does not run under default-src.
    sources = (
        "" if suffix == "pdf" else "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    )
    return {
        "content-disposition": f'inline; filename="kernelwalk.{suffix}"',
        "content-security-policy": f"{sources}script-src {scripts}",
    }


def network(spec: NetworkSpec) -> NetworkReport:
    """Shape, parameters, multiply-adds, receptive field and jump of every layer. Shapes that do
    not fit are an answer too: see `problem`."""
    return report(analyse(spec))


class _SceneRequest(NamedTuple):
    spec: AnyFigure
    page: int | None


def _scene_request(fields: dict[str, Any]) -> _SceneRequest:
    page = fields.pop("page", None)
    return _SceneRequest(
        parse_figure(fields), None if page is None else whole_number(page, "page", 0)
    )


def _scene(spec: AnyFigure, page: int | None) -> Response:
    if page is not None:
        return json_response({"moments": player.page(scene_of(spec), page)})
    return json_response(player.payload(scene_of(spec), spec) | {"controls": controls(spec)})


async def scene(request: Request) -> Response:
    """What the player draws. Its form may change with any build."""
    raw = await raw_fields(request)
    if len(raw) > SHORT_REQUEST:
        return await LARGE.run(lambda: _scene(*_scene_request(strict_fields(request, raw))))
    spec, page = _scene_request(strict_fields(request, raw))
    queue = by_size(spec)
    return await queue.run(partial(_scene, spec, page)) if queue else _scene(spec, page)


def add_routes(routes: Routes) -> None:
    layer = partial(routes.add, tag="One layer", examples=_LAYERS)
    layer(
        "shape",
        answers.shape,
        (UnambiguousSpec,),
        _at_once,
        summary="Output size and its derivation",
    )
    routes.app.add_route("/api/v1/scene", scene, ["GET", "POST"], include_in_schema=False)
    layer("frames", answers.frames, (answers.FramesSpec,), _by_page, summary="Kernel positions")
    layer(
        "values", answers.values, (UnambiguousSpec,), by_size, summary="Input, weights and output"
    )
    layer(
        "gradients",
        answers.gradients,
        (answers.GradientsSpec,),
        by_size,
        summary="The backward pass",
    )
    layer("matrix", answers.matrix_of, (answers.MatrixSpec,), by_size, summary="Matrix forms")
    for suffix, file_format in FILE_FORMATS.items():
        routes.add(
            f"figure.{suffix}",
            partial(export, suffix=suffix),
            FIGURE_MODELS,
            _svg_queue if suffix == "svg" else lambda _: EXPORTS,
            summary=file_format.summary,
            tag="Figures",
            examples=_LAYERS | _NETWORKS,
            parse=parse_figure,
            media_type=file_format.media_type,
            headers=_file_headers(suffix),
            description="A layer in any view; or a network, given layers, preset or source.",
        )
    for notation in get_args(Notation):
        name, media_type = _NOTATIONS[notation]
        write = partial(matrix_text, notation=notation)
        layer(
            f"matrix.{notation}",
            write,
            (MatrixTextSpec,),
            lambda _: LARGE,
            summary=f"The matrix as {name}",
            description="The whole matrix, zeros included.",
            media_type=media_type,
        )
    porting = partial(routes.add, tag="Frameworks", examples=_LAYERS)
    porting(
        "code",
        code_for,
        (UnambiguousSpec,),
        _by_values_given,
        summary="PyTorch, Keras and ONNX source",
    )
    porting("compare", compare, (UnambiguousSpec,), _at_once, summary="The frameworks side by side")
    wanted: Mapping[str, dict[str, Any]] = {
        "I have 7, I want 14": {"input": "7x7", "output": "14x14"}
    }
    porting(
        "solve",
        solve,
        (SolveSpec,),
        lambda _: LARGE,
        summary="Layers that give a size",
        examples=wanted,
    )
    routes.add(
        "network",
        network,
        (NetworkSpec,),
        lambda _: LARGE,
        summary="A whole network",
        tag="Networks",
        examples=_NETWORKS,
    )
