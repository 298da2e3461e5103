"""What tends to surprise people about a layer."""

from collections.abc import Iterator
from math import gcd

from kernelwalk.core.derivation import distinct_axes, drops_last_window
from kernelwalk.core.plan import Axis, Plan


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def uneven_overlap(axis: Axis) -> bool:
    """Whether interior outputs of a transposed layer receive different numbers of terms."""
    return axis.kernel % axis.stride != 0 or gcd(axis.stride, axis.dilation) > 1


def notes(plan: Plan) -> list[str]:
    about = _adaptive if plan.adaptive else _transposed if plan.transposed else _direct
    axes = distinct_axes(plan)
    where: dict[str, list[str]] = {}
    for axis, names in axes.items():
        for note in about(plan, axis):
            where.setdefault(note, []).extend(names)
    found = [
        note if len(names) == plan.rank else f"{' and '.join(names).capitalize()}: {note}"
        for note, names in where.items()
    ]
    if plan.takes_max and any(axis.before or axis.after for axis in axes):
        found.append("A max pool ignores its padding, so a padded cell never wins.")
    return [*found, *plan.remarks]


def _direct(plan: Plan, axis: Axis) -> Iterator[str]:
    leftover, stride = axis.leftover, axis.stride
    copies = plan.padding_mode != "zeros" and axis.before + axis.after > 0
    if leftover > axis.after and not copies:
        lost = min(leftover - axis.after, axis.input)
        cells = "input cell is" if lost == 1 else f"{lost:,} input cells are"
        yield f"The last {cells} never read: one more window would not fit."
    elif leftover > 0 and not plan.ceil_mode:
        cells = (
            "cell of the padded input is"
            if leftover == 1
            else f"{leftover:,} cells of the padded input are"
        )
        yield (
            f"The division leaves a remainder of {leftover:,}, too little for one more step. "
            f"So the last {cells} never read."
        )
    elif leftover < 0:
        yield f"With ceil_mode the last window hangs {counted(-leftover, 'cell')} over the edge."
    if plan.ceil_mode and drops_last_window(axis):
        yield (
            "Rounding up (ceil_mode) would start a window past the input. That window is dropped, "
            "which is the extra − 1 in the formula."
        )
    if axis.output > 1 and stride > axis.kernel:
        yield (
            f"The stride ({stride}) is larger than the kernel ({axis.kernel}), so some input "
            "cells are skipped."
        )
    elif axis.output > 1 and (common := gcd(stride, axis.dilation)) > 1 and not copies:
        yield (
            f"Stride and dilation share the factor {common}, so at most 1 cell in {common} is read."
        )
    if stride > 1 and plan.weighted:
        smallest = max(axis.input - leftover, 1)
        largest = axis.input - leftover + stride - 1
        if smallest < largest:
            joint = "and" if largest == smallest + 1 else "to"
            back = f"output padding {leftover}" if leftover else "no output padding"
            # In numbers, since a named padding changes with the input.
            sides = axis.before if axis.before == axis.after else f"{axis.before}:{axis.after}"
            yield (
                f"With padding {sides}, inputs of size {smallest} {joint} {largest} give the same "
                f"output size, {axis.output}. To undo this layer, a transposed one needs {back} "
                f"to get back to {axis.input}."
            )
    if axis.span % 2 == 0 and plan.weighted:
        low = axis.span // 2 - 1
        yield (
            f"A kernel that spans {axis.span} cells has no centre cell. To keep the size at "
            f"stride 1, the padding must be uneven: {low} before and {low + 1} after."
        )
    if not copies and max(axis.before, axis.after - leftover) >= axis.span:
        yield (
            "The padding is at least as wide as the kernel, so a window at the edge "
            "reads only padding."
        )


def _transposed(_plan: Plan, axis: Axis) -> Iterator[str]:
    stride = axis.stride
    cropped = axis.before > 0 or axis.after > 0
    if axis.input > 1 and (stride > axis.kernel or gcd(stride, axis.dilation) > 1):
        cells = "cells of the uncropped output" if cropped else "outputs"
        yield (
            f"Each input stamps a copy of the kernel, and here the stamps leave gaps: some {cells} "
            "receive no input at all."
        )
    elif axis.input > axis.dilation and uneven_overlap(axis):
        yield (
            f"The stride ({stride}) does not divide the kernel ({axis.kernel}), so the stamps "
            "overlap unevenly: some outputs add up more inputs than their neighbours do. In a "
            "picture that shows as a checkerboard."
        )
    if cropped:
        yield (
            f"Padding crops a transposed layer’s output: it cuts {axis.before} from the start and "
            f"{axis.after} from the end."
        )
    if axis.output_padding:
        kept = counted(min(axis.output_padding, axis.output), "more cell")
        gapless = axis.dilation == 1 and stride <= axis.kernel
        reached = gapless and axis.output_padding <= axis.after
        yield f"Output padding keeps {kept} at the end" + (
            ". Despite its name it adds no zeros: the stamps reach that far." if reached else "."
        )
    elif stride > 1:
        yield (
            f"A convolution with these settings shrinks any size from {axis.output} to "
            f"{axis.output + stride - 1} down to {axis.input}. Output padding picks which of those "
            "sizes this layer gives back."
        )


def _adaptive(_plan: Plan, axis: Axis) -> Iterator[str]:
    if axis.input % axis.output == 0:
        yield f"This equals a plain pool with kernel and stride {axis.kernel}."
    elif axis.output > axis.input:
        yield "The output is larger than the input, so inputs are used more than once."
    else:
        yield (
            f"The output size {axis.output} does not divide the input size {axis.input}, so some "
            f"neighbouring windows overlap. They hold up to {axis.kernel} cells."
        )
