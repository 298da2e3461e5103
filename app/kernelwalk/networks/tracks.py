"""Where an axis of the input lies in a later tensor, through permutes and reshapes.

Mostly it is one dimension. A flatten packs it into a dimension with others, and a partition into
windows spreads it over several. So a cell's place along the axis is a number whose digits each lie
in some dimension.
"""

from collections.abc import Sequence
from math import gcd, prod
from typing import NamedTuple

from kernelwalk.core.plan import Sizes
from kernelwalk.networks.graph import Along
from kernelwalk.networks.stencils import OWN_CELL, Stencil, blocks, over_blocks


class Digit(NamedTuple):
    """At index i of dimension `dim`, the digit is i // `step` % `size`."""

    dim: int
    step: int
    size: int


Track = tuple[Digit, ...]
"""The most significant digit first. Empty where no dimension follows the axis."""


class Followed(NamedTuple):
    """An axis after one op: what is left of its track, and what a cell on that track reads."""

    track: Track
    stencil: Stencil | None = OWN_CELL
    block: int = 1
    """Each cell that the stencil reads stands for this many, whose digits were summed over."""
    is_exact: bool = True


def whole_dim(dim: int, shape: Sizes) -> Track:
    return (Digit(dim, 1, shape[dim]),)


def side(track: Sequence[Digit]) -> int:
    return track[0].size if len(track) == 1 else prod(digit.size for digit in track)


def follow(track: Track, shape: Sizes, reading: Along, result: Sizes) -> Followed:
    """From a tensor of `shape` to the `result` of an op that reads it so."""
    stencils, dims = reading.stencils, reading.dims or range(len(shape))
    touched = next((n for n, digit in enumerate(track) if digit.dim in stencils), len(track))
    kept = tuple([Digit(dims[dim] or 0, step, size) for dim, step, size in track[:touched]])
    if touched == len(track):
        return Followed(kept)
    top = track[0]
    if not kept and top.size == shape[top.dim] and (len(track) == 1 or stencils[top.dim]):
        dim = dims[top.dim]
        moved = () if dim is None else whole_dim(dim, result)
        is_exact = all(stencils.get(digit.dim, OWN_CELL) is None for digit in track[1:])
        return Followed(moved, stencils[top.dim], side(track[1:]), is_exact)
    is_exact = all(stencils.get(digit.dim, OWN_CELL) is None for digit in track[touched:])
    return Followed(kept, OWN_CELL if kept else None, side(track[touched:]), is_exact)


def reshaped(tracks: Sequence[Track], shape: Sizes, result: Sizes) -> list[Followed]:
    """All axes at once: an axis that gets a dimension to itself takes all of it."""
    moved = [_moved(track, shape, result) for track in tracks]
    followed = []
    for axis, track in enumerate(moved):
        if track is None:
            followed.append(Followed((), None, is_exact=False))
            continue
        others = {digit.dim for n, other in enumerate(moved) if n != axis for digit in other or ()}
        if len(track) == 1 and len(result) > 2 and track[0].dim not in others:
            dim, step, size = track[0]
            if step > 1 and step * size == result[dim]:  # a pixel shuffle, written by hand
                followed.append(Followed(whole_dim(dim, result), blocks(step, 1)))
                continue
        followed.append(Followed(track))
    return followed


def _moved(track: Track, shape: Sizes, result: Sizes) -> Track | None:
    """None where the new dimensions cut across a digit."""
    digits: list[Digit] = []
    for dim, step, size in track:
        if shape[dim:] == result[dim - len(shape) :]:
            digits.append(Digit(dim + len(result) - len(shape), step, size))
        elif shape[: dim + 1] == result[: dim + 1]:
            digits.append(Digit(dim, step, size))
        elif (parts := _parts(step * prod(shape[dim + 1 :]), size, result)) is not None:
            digits += parts
        else:
            return None
    merged = digits[:1]
    for digit in digits[1:]:
        last = merged[-1]
        if (last.dim, last.step) == (digit.dim, digit.step * digit.size):
            merged[-1] = Digit(digit.dim, digit.step, last.size * digit.size)
        else:
            merged.append(digit)
    return tuple(merged)


def _parts(stride: int, size: int, shape: Sizes) -> list[Digit] | None:
    """A digit that moves `stride` cells at a time through the flat tensor, in this shape."""
    parts = []
    for dim in range(len(shape)):
        inner = prod(shape[dim + 1 :])
        outer = inner * shape[dim]
        low, high = max(stride, inner), min(stride * size, outer)
        if low < high:
            if low % inner or low % stride or high % low or outer % high:
                return None
            parts.append(Digit(dim, low // inner, high // low))
    return parts


def stencil_onto(track: Track, source: Followed) -> Stencil | None:
    """What a cell on the result's `track` reads of a source. None is all of it."""
    if source.stencil is None:
        return None
    if source.track == track:
        return source.stencil if source.block == 1 else over_blocks(source.stencil, source.block)
    groups = _shared(track, source.track)
    if groups == 1 or source.stencil is not OWN_CELL:
        return None
    return blocks(side(track) // groups, side(source.track) // groups * source.block)


def _shared(a: Track, b: Track) -> int:
    """Into how many blocks both tracks cut the axis alike, such as attention's windows."""
    groups = 1
    for one, other in zip(a, b, strict=False):
        if (one.dim, one.step * one.size) != (other.dim, other.step * other.size):
            break
        groups *= gcd(one.size, other.size)
        if one != other:
            break
    return groups
