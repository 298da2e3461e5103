"""`einops.rearrange` and its kin, as a reshape, a permute and a reshape."""

import re
from math import prod

from kernelwalk.core import limits
from kernelwalk.networks import ops
from kernelwalk.networks.graph import Tensor, misfit
from kernelwalk.networks.ops.shapes import every_axis, shown
from kernelwalk.networks.pytorch.table import whole

Groups = list[list[str]]


def _groups(side: str, rest: list[str]) -> Groups:
    groups: Groups = []
    for inner, name in re.findall(r"\(([^()]*)\)|([^\s()]+)", side):
        names = (inner or name).replace("...", " ".join(rest)).split()
        groups += [[n] for n in names] if name == "..." else [[n for n in names if n != "1"]]
    limits.DIMENSIONS.check(len(groups), "source")
    return groups


def rearrange(x: Tensor, pattern: str, reduction: str = "", /, **lengths: int) -> Tensor:
    """Names that only the left has are reduced, and those that only the right has are repeated."""
    left, right = pattern[:200].split("->")
    rest = [f"…{n}" for n in range(x.rank - len(_groups(left, [])))]
    before, after = _groups(left, rest), _groups(right, rest)
    sizes = {name: whole(size) for name, size in lengths.items()}
    sizes |= {name: int(name) for group in before + after for name in group if name.isdigit()}
    if len(before) != x.rank:
        raise misfit("reshape", [x], f"its pattern has {len(before)} axes, but it gets {shown(x)}")
    for group, size in zip(before, x.shape, strict=True):
        known = prod(sizes.get(name, 1) for name in group)
        sizes |= {name: size // known for name in group if name not in sizes}
        if prod(sizes[name] for name in group) != size:
            reason = f"it cannot split {size:,} into ({' '.join(group)})"
            raise misfit("reshape", [x], reason, axes=every_axis(x))
    have, want = ([name for group in side for name in group] for side in (before, after))
    x = _reshaped(x, [sizes[name] for name in have])
    if gone := [n for n, name in enumerate(have) if name not in want]:
        if not reduction:
            raise ValueError("an axis of its pattern is missing on the right")
        x, have = ops.reduce(reduction, x, gone), [name for name in have if name in want]
    if (order := [have.index(name) for name in want if name in have]) != sorted(order):
        x = ops.permute(x, order)
    if len(want) > len(have):
        x = ops.index(x, [slice(None) if name in have else None for name in want], "unsqueeze")
        x = ops.expand(x, [sizes[name] for name in want])
    return _reshaped(x, [prod(sizes[name] for name in group) for group in after])


def _reshaped(x: Tensor, shape: list[int]) -> Tensor:
    return x if tuple(shape) == x.shape else ops.reshape(x, shape)
