"""From a user's picture, drawing or array to the numbers that a network takes."""

from math import isqrt, prod
from random import Random
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from kernelwalk.core import limits, samples
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes, times
from kernelwalk.core.windows import Floats, indices
from kernelwalk.networks import digits
from kernelwalk.networks.analysis import Analysis
from kernelwalk.networks.ops.interpolation import resized
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.spec.arrays import Values, with_axes
from kernelwalk.spec.base import Name
from kernelwalk.spec.layer import described

Pixels = Literal["unit", "signed", "imagenet", "raw"]
SCALINGS: dict[Pixels, str] = {
    "unit": "black is 0 and white is 1",
    "signed": "black is −1 and white is 1",
    "imagenet": "colours are normalised as for ImageNet",
    "raw": "black is 0 and white is 255",
}
_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
_LUMA = np.array([0.299, 0.587, 0.114])
_USUAL_DIGIT = 3


class FedSpec(NetworkSpec):
    """A network, and what goes into it."""

    x: Values | None = described(
        "For maps: the input. Whole numbers up to 255 are a picture, which is cut and scaled to "
        "fit; other numbers go in as they are. Default: a test picture."
    )
    pixels: Annotated[Pixels, Name] | None = described(
        "For maps: how a picture's tones become numbers. unit is 0 to 1, signed −1 to 1, raw "
        "unchanged. Default: imagenet for colour in PyTorch and ONNX, raw where the model starts "
        "by rescaling, and else unit."
    )
    digit: Annotated[int, Field(ge=0, le=9)] | None = described(
        "For maps: a handwritten digit as the input."
    )
    strokes: digits.Strokes | None = described(
        "For maps: a drawn digit as the input, at any scale, as in 2,1 8,1 4,9; 3,5 8,5."
    )


class Fed(NamedTuple):
    values: Floats
    """In the model's own layout."""
    picture: Floats | None
    """The same as people see it: channels first, from 0 to 255."""
    note: str = ""


def fed(spec: FedSpec, network: Analysis) -> Fed:
    tensor = network.graph.input
    limits.MAP_CELLS.check(tensor.cells, "input")
    shape = (network.model.in_channels, *network.model.input)
    given = _given(spec, shape)
    is_picture = given.min() >= 0 and given.max() <= 255 and not (given % 1).any()
    if isinstance(spec.x, np.ndarray):
        is_picture &= given.max() > 1 and given.ndim > 1 and len(_as_picture(shape)) == 3
    else:
        is_picture &= spec.x in (None, "sample")
    if is_picture or (spec.pixels or "raw") != "raw":
        picture, done = _fitted(
            given, _as_picture(shape), spec.preset == "digits" and spec.x is not None
        )
        pixels = spec.pixels or _usual_pixels(network)
        maps, note = _scaled(picture, pixels), f"{done}{SCALINGS[pixels]}"
    else:
        maps, picture, note = _exact(given, shape, network), None, ""
    if network.model.layout == "channels_last":
        maps = np.moveaxis(maps, 0, -1)
    values = np.broadcast_to(maps.reshape(1, *tensor.shape[1:]), tensor.shape)
    return Fed(values, picture, note)


def _given(spec: FedSpec, shape: Sizes) -> Floats:
    named = [name for name in ("x", "digit", "strokes") if getattr(spec, name) is not None]
    if len(named) > 1:
        message = f"Give one of x, digit and strokes, not {' and '.join(named)}."
        raise InputError(named[-1], message, {named[-1]: ""})
    if spec.strokes is not None:
        return np.rint(255 * digits.drawn(spec.strokes))
    if spec.digit is not None or (spec.preset == "digits" and not named):
        digit = _USUAL_DIGIT if spec.digit is None else spec.digit
        return np.asarray(digits.stored()["samples"][digit], np.float64)
    if isinstance(spec.x, np.ndarray):
        return spec.x
    grid = _as_picture(shape)
    if prod(grid[1:]) == 1 and spec.x is None:  # features, or a generator's noise
        noise = Random(0)  # a browser has no numpy.random
        return np.reshape([noise.gauss() for _ in range(prod(shape))], shape)
    grid = grid if grid[1:] else (1, *grid)
    mesh = np.ix_(*map(indices, grid))
    return np.broadcast_to(samples.NAMED_INPUTS[spec.x or "sample"](grid, mesh), grid).reshape(
        _as_picture(shape)
    )


def _as_picture(shape: Sizes) -> Sizes:
    """A dense network with 784 features is most likely one for grey pictures of 28 × 28."""
    side = isqrt(shape[0])
    return (1, side, side) if shape == (side * side,) and side >= 8 else shape


def _exact(given: Floats, shape: Sizes, network: Analysis) -> Floats:
    """Channels first or last; where both fit, as the model has them."""
    array = with_axes(given, len(shape))
    if array is not None:
        readings = [array, np.moveaxis(array, -1, 0)]
        for maps in readings[:: -1 if network.model.layout == "channels_last" else 1]:
            if maps.shape == shape:
                return maps
    if given.squeeze().shape == tuple(size for size in shape if size > 1) or shape == (given.size,):
        return given.reshape(shape)
    message = f"x is {times(given.shape)}, but the network takes {times(shape)}."
    raise InputError("x", f"{message} Only a picture is scaled to fit.", {"x": ""})


def _fitted(given: Floats, shape: Sizes, is_digit: bool) -> tuple[Floats, str]:
    """A picture in this shape, and what was done to it."""
    if given.shape == shape and not (is_digit and np.median(given) > 0):
        return given, ""
    picture = with_axes(given, 3) if given.ndim > 1 else None
    if picture is not None and len(picture) > 4:
        picture = np.moveaxis(picture, -1, 0)
    if picture is None or len(picture) > 4 or len(shape) != 3 or shape[0] not in (1, 3):
        message = f"x is a picture of {times(given.shape)}, but the network takes {times(shape)}."
        raise InputError("x", f"{message} A picture has two axes, grey or in colour.", {"x": ""})
    if len(picture) in (2, 4):  # on white, where it is transparent
        picture = 255 - (255 - picture[:-1]) * picture[-1] / 255
    if len(picture) > shape[0]:
        picture = np.tensordot(_LUMA, picture, 1)[None]
    own, done = picture.shape[1:], ""
    if is_digit and (own != shape[1:] or np.median(picture) > 0):
        picture, done = 255 * digits.scanned(picture[0])[None], "centred like MNIST's digits, "
    if picture.shape[1:] != shape[1:]:
        zoom = min(have / wanted for have, wanted in zip(picture.shape[1:], shape[1:], strict=True))
        for dim in (1, 2):
            kept = max(round(zoom * shape[dim]), 1)
            middle = np.arange(kept) + (picture.shape[dim] - kept) // 2
            picture = resized(picture.take(middle, dim), dim, shape[dim])
        done = done or f"fitted from {times(own)}, "
    return np.broadcast_to(picture, shape), done


def _usual_pixels(network: Analysis) -> Pixels:
    if any(node.node.kind == "rescale" for node in network.nodes[:8]):
        return "raw"
    is_trained_on_photos = (
        network.model.framework in ("pytorch", "onnx") and not network.model.links
    )
    return (
        "imagenet"
        if is_trained_on_photos and network.graph.input.rank == 4 and network.model.in_channels == 3
        else "unit"
    )


def _scaled(picture: Floats, pixels: Pixels) -> Floats:
    if pixels == "imagenet":
        if picture.ndim != 3 or len(picture) != 3:
            raise InputError("pixels", "imagenet is for three channels.", {"pixels": "unit"})
        return np.asarray((picture / 255 - _IMAGENET[0]) / _IMAGENET[1])
    return {"unit": picture / 255, "signed": picture / 127.5 - 1, "raw": picture}[pixels]
