"""Each framework's defaults, meanings and refusals, as departures from the textbook's."""

from collections.abc import Iterator
from typing import NoReturn

from kernelwalk.core.derivation import drops_last_window
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Axis, Plan, uncropped_output
from kernelwalk.spec.layer import OP_NAMES, Framework, LayerSpec
from kernelwalk.spec.padding import cropped_to, named_padding, split, widest_padding
from kernelwalk.spec.refusal import RefusalError
from kernelwalk.spec.sizes import PaddingName, padding_text, sizes_text

AxisPadding = tuple[int, int] | PaddingName


class Rules:
    """No framework: everything that is well defined."""

    name = ""
    pool_stride_is_kernel = True
    count_include_pad = True

    def transposed_axis(
        self, axis: Axis, padding: AxisPadding, wanted: int | None, spec: LayerSpec
    ) -> Axis:
        """Fill in the padding and the output size of a transposed layer's axis.

        Where `wanted` is out of reach, the output is the nearest size that is not.
        """
        full = uncropped_output(axis.input, axis.span, axis.stride) + axis.output_padding
        if padding in ("same", "same_lower"):
            output = axis.input * axis.stride
            if wanted is not None:
                output = _within(wanted, output - axis.stride + 1, output)
            return cropped_to(axis, output, split(max(full - output, 0), padding != "same")[0])
        if isinstance(padding, str):
            padding = named_padding(padding, axis.input, axis.span, axis.stride)
        before, after = padding
        output = full - before - after
        axis = axis._replace(output=output, before=before, after=after)
        if wanted is None:
            return axis
        room = 0 if spec.output_padding else max(axis.stride, axis.dilation) - 1
        extra = _within(wanted, output, output + room) - output
        return axis._replace(output=output + extra, output_padding=axis.output_padding + extra)

    def check(self, spec: LayerSpec, plan: Plan) -> None:
        """Raise `RefusalError` if the framework would raise."""

    def remarks(self, spec: LayerSpec, plan: Plan) -> Iterator[str]:
        return iter(())

    def refuse(self, field: str, rule: str, exact: str = "", **fix: str) -> NoReturn:
        raise RefusalError(field, f"{self.name} {rule}.", fix, exact)

    def _refuse_flip(self, plan: Plan) -> None:
        if plan.flip:
            self.refuse("flip", "never flips the kernel", "reverse w yourself", flip="")

    def _refuse_padding_mode(self, plan: Plan, exact: str) -> None:
        if plan.padding_mode != "zeros":
            self.refuse("padding_mode", "layers pad with zeros only", exact, padding_mode="")

    def _limit_output_padding(self, spec: LayerSpec, bounds: list[int], bound: str) -> None:
        given = spec.output_padding or (0,)
        given = given * len(bounds) if len(given) == 1 else given
        if any(extra >= limit for extra, limit in zip(given, bounds, strict=True)):
            nearest = sizes_text(min(a, b - 1) for a, b in zip(given, bounds, strict=True))
            self.refuse(
                "output_padding",
                f"needs output_padding ({sizes_text(given)}) below {bound} ({sizes_text(bounds)})",
                output_padding=nearest,
            )

    def _limit_padding(self, plan: Plan, bounds: list[int], rule: str) -> None:
        pairs = [(axis.before, axis.after) for axis in plan.axes]
        nearest = [(min(a, n), min(b, n)) for (a, b), n in zip(pairs, bounds, strict=True)]
        if nearest != pairs:
            text = padding_text(nearest)
            self.refuse(
                "padding",
                f"{rule} ({sizes_text(bounds)}), not {padding_text(pairs)}",
                "pad in a step of its own",
                padding=text,
            )


def _within(wanted: int, least: int, most: int) -> int:
    return min(max(wanted, least), most)


def _numbers_of(plan: Plan) -> str:
    return padding_text((max(axis.before, 0), axis.after) for axis in plan.axes)


def _before_and_after(plan: Plan) -> str:
    before = sizes_text(max(axis.before, 0) for axis in plan.axes)
    return f"{before} before and {sizes_text(axis.after for axis in plan.axes)} after"


class PyTorch(Rules):
    name = "PyTorch"

    def check(self, spec: LayerSpec, plan: Plan) -> None:
        self._refuse_flip(plan)
        if plan.adaptive:
            return
        self._check_padding_form(spec, plan)
        if plan.transposed:
            bounds = [max(axis.stride, axis.dilation) for axis in plan.axes]
            self._limit_output_padding(spec, bounds, "the stride or the dilation")
            if spec.output_size and any(a.output_padding >= a.stride for a in plan.axes):
                rule = "lets output_size add at most stride − 1 cells"
                self.refuse("output_size", rule, "write output_padding instead", output_size="")
        elif not plan.weighted:
            self._check_pool(plan)
        elif plan.padding_mode == "symmetric":
            # One cell of symmetric padding is the edge cell itself.
            same = all(max(axis.before, axis.after) <= 1 for axis in plan.axes)
            values = "the same values" if same else "other values"
            instead = f"Write padding_mode=replicate, which gives {values}"
            self.refuse(
                "padding_mode", "has no symmetric padding", instead, padding_mode="replicate"
            )
        elif plan.padding_mode in ("reflect", "circular"):
            bounds = [widest_padding(plan.padding_mode, size) for size in plan.input]
            rule = f"limits {plan.padding_mode} padding to what the input can supply"
            self._limit_padding(plan, bounds, rule)

    def _check_padding_form(self, spec: LayerSpec, plan: Plan) -> None:
        uneven = any(axis.before != axis.after for axis in plan.axes)
        even = sizes_text(max(axis.before, axis.after) for axis in plan.axes)
        step = "crop the output by" if plan.transposed else "use F.pad first, to pad by"
        exact = f"{step} {_before_and_after(plan)}"
        if not isinstance(spec.padding, str):
            if uneven:
                self.refuse(
                    "padding", "takes one padding for both sides of an axis", exact, padding=even
                )
        elif plan.op != "conv" or spec.padding not in ("valid", "same"):
            rule = f"does not take padding “{spec.padding}” for {OP_NAMES[plan.op]}"
            self.refuse("padding", rule, exact, padding=even)
        elif spec.padding == "same" and any(axis.stride > 1 for axis in plan.axes):
            self.refuse("padding", "allows “same” only at stride 1", exact, padding=even)

    def _check_pool(self, plan: Plan) -> None:
        if plan.op == "avg_pool" and any(axis.dilation > 1 for axis in plan.axes):
            self.refuse("dilation", "has no dilated average pool", dilation="1")
        bounds = [size // 2 for size in plan.kernel]
        self._limit_padding(plan, bounds, "pads a pool by at most half its kernel")
        if plan.op == "avg_pool" and plan.rank == 3 and any(a.input < a.kernel for a in plan.axes):
            fits = sizes_text(min(axis.input, axis.kernel) for axis in plan.axes)
            rule = "refuses an AvgPool3d kernel larger than the unpadded input"
            self.refuse("kernel", rule, "use F.pad first", kernel=fits)


KERAS_SINCE = {"output_padding": "from Keras 3.11 on", "adaptive": "from Keras 3.13 on"}


def stride_with_dilation(plan: Plan) -> bool:
    return any(a.stride > 1 for a in plan.axes) and any(a.dilation > 1 for a in plan.axes)


def runs_as_depthwise(padding: object, plan: Plan) -> bool:
    """Whether Keras's DepthwiseConv1D or 2D can say the layer."""
    depthwise = plan.op == "conv" and plan.groups == plan.in_channels > 1
    return depthwise and plan.rank < 3 and padding != "causal"


class Keras(Rules):
    name = "Keras"
    count_include_pad = False

    def transposed_axis(
        self, axis: Axis, padding: AxisPadding, wanted: int | None, spec: LayerSpec
    ) -> Axis:
        if wanted is not None:
            message = (
                "Keras has no output_size. Leave it out, and set the size with output_padding."
            )
            raise InputError("output_size", message, {"output_size": ""})
        full = uncropped_output(axis.input, axis.span, axis.stride)
        explicit = spec.output_padding is not None
        if padding == "same" and explicit:
            output = full - axis.span + axis.span % 2 + axis.output_padding
            return cropped_to(axis, output, max(full - output, 0) // 2)
        if padding in ("valid", (0, 0)) and not explicit:
            return cropped_to(axis, full + max(axis.stride - axis.span, 0), 0)
        return super().transposed_axis(axis, padding, None, spec)

    def check(self, spec: LayerSpec, plan: Plan) -> None:
        self._refuse_flip(plan)
        self._refuse_padding_mode(plan, "pad first with keras.ops.pad")
        names = ["valid", "same"]
        if plan.op == "conv" and plan.rank == 1:
            names.append("causal")
        if spec.padding and spec.padding not in names and padding_text(spec.padding) != "0":
            layer = "a Cropping layer after" if plan.transposed else "a ZeroPadding layer before"
            taken = f"{', '.join(names[:-1])} or {names[-1]}"
            rule = f"takes only the padding {taken} here, not {padding_text(spec.padding)}"
            self.refuse("padding", rule, f"put {layer} a layer with valid padding", padding="same")
        dilated = any(axis.dilation > 1 for axis in plan.axes)
        if dilated and not plan.weighted:
            self.refuse("dilation", "has no dilated pools", dilation="1")
        if stride_with_dilation(plan) and not runs_as_depthwise(spec.padding, plan):
            rule = "refuses a stride above 1 together with a dilation above 1, even on other axes"
            self.refuse("dilation", rule, "use stride 1 and slice the output", dilation="1")
        if plan.ceil_mode:
            self.refuse(
                "ceil_mode", "has no ceil_mode", "pad the end of the input first", ceil_mode=""
            )
        if spec.count_include_pad:
            rule, exact = "never counts padding in an average", "put a ZeroPadding layer first"
            self.refuse("count_include_pad", rule, exact, count_include_pad="")
        if plan.transposed:
            self._limit_output_padding(spec, [axis.stride for axis in plan.axes], "the stride")
            if plan.groups > 1:
                rule = "has no groups in a transposed layer"
                self.refuse(
                    "groups", rule, "use one layer for each group, and concatenate", groups="1"
                )

    def remarks(self, spec: LayerSpec, plan: Plan) -> Iterator[str]:
        zero = spec.output_padding and 0 in spec.output_padding
        if zero and spec.padding == "same" and any(axis.span % 2 == 0 for axis in plan.axes):
            yield "Keras's back ends differ here: TensorFlow raises; JAX and PyTorch give this."
        if spec.output_padding is not None:
            yield f"A transposed layer takes output_padding {KERAS_SINCE['output_padding']}."
        if plan.adaptive and max(plan.output) > 1:
            yield f"There are adaptive pools {KERAS_SINCE['adaptive']}."
        if stride_with_dilation(plan):
            yield f"Use DepthwiseConv{plan.rank}D: Conv layers refuse stride with dilation."
        if plan.op == "adaptive_avg_pool":
            yield "Keras gives these windows on TensorFlow and PyTorch; on JAX they can differ."


class Onnx(Rules):
    name = "ONNX"
    pool_stride_is_kernel = False
    count_include_pad = False

    def transposed_axis(
        self, axis: Axis, padding: AxisPadding, wanted: int | None, spec: LayerSpec
    ) -> Axis:
        if wanted is None and padding not in ("same", "same_lower"):
            return super().transposed_axis(axis, padding, None, spec)
        stamped = uncropped_output(axis.input, axis.span, axis.stride)
        output = axis.input * axis.stride
        total = stamped + axis.output_padding - output
        if wanted is not None:
            output = _within(wanted, 1, stamped + axis.stride - 1)
            total = max(stamped + axis.output_padding - output, 0)
        return cropped_to(axis, output, split(total, padding != "same")[0])

    def check(self, spec: LayerSpec, plan: Plan) -> None:
        self._refuse_flip(plan)
        self._refuse_padding_mode(plan, "put a Pad node first")
        if spec.padding in ("half", "full", "causal"):
            pads = _numbers_of(plan)
            rule = f"has no auto_pad “{spec.padding}”"
            self.refuse("padding", rule, padding=pads)
        if plan.transposed:
            self._limit_output_padding(spec, [axis.stride for axis in plan.axes], "the stride")
        elif plan.adaptive and max(plan.output) > 1:
            rule = "has global pools, but no adaptive ones"
            self.refuse("output_size", rule, output_size="1")
        elif not plan.weighted and not isinstance(spec.padding, str):
            bounds = [size - 1 for size in plan.kernel]
            self._limit_padding(
                plan, bounds, "Runtime limits a pool's padding to one less than its kernel"
            )

    def remarks(self, spec: LayerSpec, plan: Plan) -> Iterator[str]:
        for cause in disputed_in_onnx(spec, plan):
            yield f"ONNX runtimes differ on {cause}. This answer follows the operator's rule."
        if plan.transposed and spec.output_size and isinstance(spec.padding, tuple):
            yield "ONNX ignores pads when output_shape is given, and works them out itself."


def disputed_in_onnx(spec: LayerSpec, plan: Plan) -> list[str]:
    same = spec.padding in ("same", "same_lower")
    causes = {
        "SAME with dilation": same and any(axis.dilation > 1 for axis in plan.axes),
        "SAME with a stride beyond the kernel": same and any(a.stride > a.span for a in plan.axes),
        "SAME with output padding": same and any(spec.output_padding or ()),
        "VALID with ceil_mode": spec.padding == "valid" and plan.ceil_mode,
        "ceil_mode before opset 22": plan.ceil_mode and any(map(drops_last_window, plan.axes)),
    }
    return [cause for cause, applies in causes.items() if applies]


RULES: dict[Framework | None, Rules] = {
    None: Rules(),
    "pytorch": PyTorch(),
    "keras": Keras(),
    "onnx": Onnx(),
}
