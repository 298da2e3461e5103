"""What a figure of volumes says: in its note about the layer, and in its caption about a step."""

from kernelwalk.core.derivation import parameter_sum
from kernelwalk.core.notes import counted
from kernelwalk.core.plan import Plan, times
from kernelwalk.figures.lettering import INPUT, KERNEL, PLAIN
from kernelwalk.figures.views.shared import legend
from kernelwalk.figures.views.shared.context import ViewContext


def about_channels(plan: Plan) -> str:
    read, result = len(plan.channels_read_by(0)), "block" if plan.rank == 3 else "map"
    if plan.rank == 3 and max(plan.in_channels, plan.out_channels) == 1:
        return f"A 3-D {'kernel' if plan.weighted else 'window'} also moves in depth."
    if not plan.weighted:
        return f"A pool treats each channel on its own, so their number stays {plan.in_channels:,}."
    if plan.in_channels == 1:
        return f"Each filter makes one {result} of the output."
    if read == 1:
        return f"Depthwise: each filter reads one channel alone, and makes one {result}."
    if plan.groups > 1:
        share = f"{read:,} of the {plan.in_channels:,} channels"
        return f"In {plan.groups:,} groups, each filter reads {share} and makes one {result}."
    every = "both" if read == 2 else f"all {read:,}"
    if max(plan.kernel) == 1:
        return f"Each filter mixes {every} channels of one position, and makes one {result}."
    return f"Each filter reads {every} channels at once, and makes one {result}."


def _about_steps(plan: Plan) -> str:
    def per_axis(numbers: list[int]) -> str:
        return str(numbers[0]) if len(set(numbers)) == 1 else times(numbers)

    strides, gaps = [axis.stride for axis in plan.axes], [axis.dilation for axis in plan.axes]
    facts = (
        [f"moves {per_axis(strides)} cells at a time"]
        if max(strides) > 1 and not plan.transposed
        else []
    )
    facts += [f"reads cells {per_axis(gaps)} apart"] if max(gaps) > 1 else []
    return f"The window {' and '.join(facts)}." if facts else ""


def note(context: ViewContext) -> str:
    plan = context.plan
    padding = legend.inserted_zeros(context) if plan.transposed else legend.padding(plan)
    notes = [about_channels(plan), padding, _about_steps(plan)]
    if plan.rank == 3 and max(plan.in_channels, plan.out_channels) > 1:
        ends = counted(plan.in_channels, "channel"), f"{plan.out_channels:,}"
        notes.append(f"Each block is a channel: the input has {ends[0]} and the output {ends[1]}.")
    if plan.weighted:
        notes.append(f"Parameters: {parameter_sum(plan)}.".replace(" ", "\N{NO-BREAK SPACE}"))
    return " ".join(filter(None, notes))


def caption(context: ViewContext, output: int) -> str:
    plan, number = context.plan, output // context.index.positions + 1
    read, total = plan.channels_read_by(number - 1), context.sums(output, by_channel=True)
    if max(plan.in_channels, plan.out_channels) == 1:
        return total
    if not plan.weighted:
        return f"{INPUT}Channel {number:,}{PLAIN}: {total}"
    channels = (
        f"channel {read.stop:,}" if len(read) == 1 else f"channels {read.start + 1:,}–{read.stop:,}"
    )
    return f"{KERNEL}Filter {number:,}{PLAIN} reads {INPUT}{channels}{PLAIN}: {total}"
