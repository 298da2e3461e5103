"""The routes under /api/v1."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import cache, partial
from hashlib import sha256
from typing import Any, get_type_hints

from kernelwalk.api import answers
from kernelwalk.api.matrix_text import MatrixTextSpec, Notation, matrix_text
from kernelwalk.figures.export import FILE_FORMATS, check_export, export
from kernelwalk.figures.options import Format
from kernelwalk.figures.subjects import FIGURE_MODELS, AnyFigure, parse_figure
from kernelwalk.figures.writers import html
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.report import NetworkReport, report
from kernelwalk.networks.spec import NetworkSpec, unambiguous
from kernelwalk.porting.code import code_for
from kernelwalk.porting.compare import compare
from kernelwalk.porting.solve import solve
from kernelwalk.service import costs
from kernelwalk.service.messages import Cost, Examples, Reply, Route, RouteReference, json_reply
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.base import Spec
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve

_LAYERS: Examples = {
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
_NETWORKS: Examples = {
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
_NOTATIONS: dict[Notation, tuple[str, str]] = {
    "tex": ("LaTeX", "text/x-tex"),
    "py": ("NumPy", "text/plain"),
    "csv": ("CSV", "text/csv"),
}
_WANTED: Examples = {"I have 7, I want 14": {"input": "7x7", "output": "14x14"}}


@cache
def _file_headers(suffix: Format) -> Mapping[str, str]:
    """A figure's file may be framed. It loads nothing, and runs no script but the player."""
    hashes = (b64encode(sha256(script.encode()).digest()).decode() for script in html.scripts())
    scripts = " ".join(f"'sha256-{digest}'" for digest in hashes) if suffix == "html" else "'none'"
    policy = f"script-src {scripts}"
    if suffix != "pdf":  # a browser's PDF viewer does not run under default-src
        policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; {policy}"
    return {
        "content-disposition": f'inline; filename="kernelwalk.{suffix}"',
        "content-security-policy": policy,
    }


def figure_file(spec: AnyFigure, suffix: Format) -> Reply:
    return Reply(export(spec, suffix), FILE_FORMATS[suffix].media_type, 200, _file_headers(suffix))


def network(spec: NetworkSpec) -> NetworkReport:
    """Shape, parameters, multiply-adds, receptive field and jump of every layer. Shapes that do
    not fit are an answer too: see `problem`."""
    return report(analyse(unambiguous(spec)))


def _json_route(
    summary: str,
    answer: Callable[[Any], object],
    cost: Callable[[Any], Cost],
    tag: str = "One layer",
    examples: Examples = _LAYERS,
) -> Route:
    """The annotations of `answer` name its request model and the type of its JSON."""
    types = get_type_hints(answer)
    model: type[Spec] = UnambiguousSpec if types["spec"] is LayerSpec else types["spec"]
    reference = RouteReference(summary, answer.__doc__, tag, (model,), examples, types["return"])
    return Route(
        lambda spec: json_reply(answer(spec)), cost, lambda r: model.parse(r.fields), reference
    )


def _figure_route(suffix: Format) -> Route:
    media_type, _, summary = FILE_FORMATS[suffix]
    about = "A layer in any view; or a network, given layers, preset, source or model."
    return Route(
        partial(figure_file, suffix=suffix),
        costs.of_svg if suffix == "svg" else lambda _: "heavy",
        lambda request: parse_figure(request.fields),
        RouteReference(
            summary, about, "Figures", FIGURE_MODELS, {**_LAYERS, **_NETWORKS}, media_type
        ),
        partial(check_export, suffix=suffix),
    )


def _matrix_route(notation: Notation) -> Route:
    name, media_type = _NOTATIONS[notation]
    summary, about = f"The matrix as {name}", "The whole matrix, zeros included."
    return Route(
        lambda spec: Reply(matrix_text(spec, notation).encode(), media_type),
        _matrix_cost,
        lambda request: MatrixTextSpec.parse(request.fields),
        RouteReference(summary, about, "One layer", (MatrixTextSpec,), _LAYERS, media_type),
    )


def _matrix_cost(spec: LayerSpec) -> Cost:
    """An entry is written out in Python, at many times the cost of an array's cell."""
    return "large" if costs.of_values(spec) == "light" else "heavy"


def _frames_cost(spec: answers.FramesSpec) -> Cost:
    return costs.of_cells(6 * spec.limit * (sum(resolve(spec).kernel) + 20))


def _code_cost(spec: LayerSpec) -> Cost:
    return "light" if spec.w is None and spec.bias is None else "large"


API_ROUTES: dict[str, Route] = {
    "shape": _json_route("Output size and its derivation", answers.shape, lambda _: "light"),
    "frames": _json_route("Kernel positions", answers.frames, _frames_cost),
    "values": _json_route("Input, weights and output", answers.values, costs.of_values),
    "gradients": _json_route("The backward pass", answers.gradients, costs.of_values),
    "matrix": _json_route("Matrix forms", answers.matrix_of, _matrix_cost),
    **{f"figure.{suffix}": _figure_route(suffix) for suffix in FILE_FORMATS},
    **{f"matrix.{notation}": _matrix_route(notation) for notation in _NOTATIONS},
    "code": _json_route("PyTorch, Keras and ONNX source", code_for, _code_cost, "Frameworks"),
    "compare": _json_route("The frameworks side by side", compare, lambda _: "light", "Frameworks"),
    "solve": _json_route(
        "Layers that give a size", solve, lambda _: "large", "Frameworks", _WANTED
    ),
    "network": _json_route("A whole network", network, lambda _: "large", "Networks", _NETWORKS),
}
