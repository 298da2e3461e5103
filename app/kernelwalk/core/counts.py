"""A layer's parameters and multiply-adds, worked out in words and in numbers."""

from math import prod

from kernelwalk.core.derivation import Formula
from kernelwalk.core.plan import AXIS_NAMES, Plan


def count_formulas(plan: Plan) -> list[Formula]:
    """The parameters, and then the multiply-adds. A pool has neither."""
    if not plan.weighted:
        return []
    numbers = {
        "filters": plan.out_channels,
        "channels": plan.in_channels,
        "groups": plan.groups,
        "biases": plan.out_channels,
        "weights": prod(plan.w_shape),
    }
    channels = "({channels} / {groups})" if plan.groups > 1 else "{channels}"
    kernel, positions = [], []
    side = "input" if plan.transposed else "output"
    for name, size, count in zip(
        AXIS_NAMES[plan.rank], plan.kernel, plan.position_shape, strict=True
    ):
        numbers |= {f"kernel {name}": size, f"{side} {name}": count}
        kernel.append(f"{{kernel {name}}}")
        positions.append(f"{{{side} {name}}}")
    weights = " × ".join(["{filters}", channels, *kernel])
    parameters = f"{weights} + {{biases}}" if plan.has_bias else weights
    return [
        Formula("parameters", parameters, numbers, plan.parameters),
        Formula(
            "multiply-adds", " × ".join(["{weights}", *positions]), numbers, plan.multiply_adds
        ),
    ]
