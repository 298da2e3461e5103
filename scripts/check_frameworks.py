"""Check Kernelwalk against the real frameworks, and record their answers for the tests.

Needs torch, keras, onnx and onnxruntime beside Kernelwalk. Exits 1 on any disagreement.

    KERAS_BACKEND=torch python scripts/check_frameworks.py [--count 300] [--seed 0] [--record]
"""

import argparse
import json
import sys
import warnings
from pathlib import Path
from random import Random

import keras
import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper
from torch import nn

from kernelwalk.core.errors import InputError
from kernelwalk.networks.analysis import analyse
from kernelwalk.networks.report import report
from kernelwalk.networks.spec import NetworkSpec
from kernelwalk.porting.code import code_for
from kernelwalk.spec.frameworks import disputed_in_onnx
from kernelwalk.spec.layer import LayerSpec

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))

from layers import computed, planned, random_layer, random_values, with_values  # noqa: E402

RECORDED_CODE, RECORDED_RULES = 30, 150


def agree(got, wanted):
    """A window that misses the input is −∞ or the lowest float; its average is NaN or 0."""
    got, wanted = np.asarray(got, float), np.asarray(wanted, float)
    if got.shape != wanted.shape:
        return False
    got = np.where(got < -1e38, -np.inf, got)
    return bool((np.isclose(got, wanted, 1e-4, 1e-4) | np.isnan(wanted)).all())


def run_pytorch(layer, x):
    return layer(torch.tensor(x)[None])[0].detach().numpy()


def run_keras(layer, x):
    y = layer(keras.ops.convert_to_tensor(np.moveaxis(x, 0, -1)[None]))
    return np.moveaxis(keras.ops.convert_to_numpy(y)[0], -1, 0)


def run_onnx(model, x, **more):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {"x": x[None], **more})[0][0]


def check_code(rng, count):
    """Run the generated code, and compare with the core's values."""
    runners = {"pytorch": run_pytorch, "keras": run_keras, "onnx": run_onnx}
    for _ in range(count):
        layer = with_values(rng, random_layer(rng))
        try:
            ruled = layer | {"framework": rng.choice([None, *runners])}
            numbers, layer = computed(**ruled), ruled
        except InputError:
            numbers = computed(**layer)
        code, faults = code_for(LayerSpec.parse(layer)).model_dump(), []
        for framework, run in runners.items():
            names = {}
            try:
                exec(code[framework], names)
                if "model" in names:
                    onnx.checker.check_model(names["model"])
                elif framework == "onnx" and numbers.plan.adaptive:
                    continue
                y = run(names.get("layer", names.get("model")), np.float32(numbers.x))
                faults += [] if agree(y, numbers.y) else [f"{framework} differs"]
            except Exception as error:
                faults.append(f"{framework} raises {str(error)[:200]}")
        layer = {name: value for name, value in layer.items() if name != "x"}
        yield {"layer": layer, "code": code}, faults


def native_layer(rng, framework):
    """A layer that can be put to the framework word for word. Some break its rules."""
    op = rng.choice(("conv", "conv_transpose", "conv_transpose", "max_pool", "avg_pool"))
    rank = rng.choice((1, 1, 2))

    def per_axis(*choices):
        return [rng.choice(choices) for _ in range(rank)]

    layer = {"framework": framework, "op": op, "input": per_axis(4, 5, 6, 7), "in_channels": 1}
    layer["kernel"] = per_axis(1, 2, 3, 3, 4)
    if rng.random() < 0.8:
        layer["stride"] = per_axis(1, 2, 2, 3)
    if rng.random() < 0.25 and (framework == "onnx" or "conv" in op):
        layer["dilation"] = per_axis(1, 2)
    if op == "conv_transpose" and rng.random() < 0.5:
        layer["output_padding"] = per_axis(0, 0, 1, 1, 2)
    if framework == "keras":
        # Only convolutions check the name: on the torch back end a "causal" pool runs as "valid".
        layer["padding"] = rng.choice(("valid", "same") * 3 + ("causal",) * (op == "conv"))
    else:
        pads = [[rng.randrange(3), rng.randrange(3)] for _ in range(rank)]
        layer["padding"] = rng.choice((pads, pads, "valid", "same", "same_lower"))
        if op.endswith("pool"):
            layer["ceil_mode"] = rng.random() < 0.4
    if framework == "keras" and op == "conv" and rng.random() < 0.4:  # depthwise
        layer |= {"in_channels": 2, "out_channels": 4, "groups": 2, "dilation": per_axis(1, 2)}
        layer |= {"padding": rng.choice(("valid", "same"))}
    if "conv" in op:
        layer["w"] = random_values(rng, [layer.get("out_channels", 1), 1, *layer["kernel"]])
    return layer | {"x": random_values(rng, [layer["in_channels"], *layer["input"]])}


def ask_keras(layer):
    x, rank = np.float32(layer["x"]), len(layer["input"])
    names = {"stride": "strides", "dilation": "dilation_rate"}
    names |= {"padding": "padding", "output_padding": "output_padding"}
    options = {theirs: layer[ours] for ours, theirs in names.items() if ours in layer}
    if "w" not in layer:
        kind = "MaxPooling" if layer["op"] == "max_pool" else "AveragePooling"
        return run_keras(getattr(keras.layers, f"{kind}{rank}D")(layer["kernel"], **options), x)
    if "groups" in layer:
        kind, options["depth_multiplier"] = f"DepthwiseConv{rank}D", 2
    else:
        kind = f"Conv{rank}DTranspose" if layer["op"] == "conv_transpose" else f"Conv{rank}D"
        options["filters"] = 1
    built = getattr(keras.layers, kind)(kernel_size=layer["kernel"], use_bias=False, **options)
    built.build((None, *layer["input"], len(x)))
    w = np.moveaxis(np.float32(layer["w"])[:, 0], 0, -1)
    built.kernel.assign(w.reshape(*layer["kernel"], len(x), -1))
    return run_keras(built, x)


def ask_onnx(layer):
    names = {"kernel": "kernel_shape", "stride": "strides", "dilation": "dilations"}
    names |= {"output_padding": "output_padding", "ceil_mode": "ceil_mode"}
    options = {theirs: layer[ours] for ours, theirs in names.items() if ours in layer}
    if isinstance(padding := layer["padding"], str):
        options["auto_pad"] = {"same": "SAME_UPPER"}.get(padding, padding.upper())
    else:
        options["pads"] = [pair[side] for side in (0, 1) for pair in padding]
    op = layer["op"].replace("avg", "average").title().replace("_", "")
    arrays = {name: np.float32(layer[name]) for name in ("x", "w") if name in layer}
    tensors = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in (*arrays, "y")]
    node = helper.make_node(op, list(arrays), ["y"], **options)
    graph = helper.make_graph([node], "layer", tensors[:-1], tensors[-1:])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 22)])
    return run_onnx(model, **arrays)


def runtimes_differ(layer):
    """Where ONNX Runtime departs from the operator's rule, as docs/frameworks.md lists."""
    try:
        return bool(disputed_in_onnx(LayerSpec.parse(layer), planned(**layer)))
    except InputError as error:  # it gives a cell for a pool that is wider than the input
        return layer["op"].endswith("pool") and error.where[0] in ("kernel", "dilation")


def check_rules(rng, count, framework, ask):
    """Put the same fields to the framework and to Kernelwalk."""
    for _ in range(count):
        layer = native_layer(rng, framework)
        if framework == "onnx" and runtimes_differ(layer):
            continue
        try:
            theirs = ask(layer)
        except Exception:
            theirs = np.empty(0)
        try:
            ours = computed(**layer).y
        except InputError:
            ours = np.empty(0)
        if not np.isfinite(ours).all():  # a window on padding alone: JSON could not hold it
            continue
        y = theirs.astype(float).round(5).tolist() if theirs.size else None
        same = agree(theirs, ours) or theirs.size == ours.size == 0
        yield {"layer": layer, "y": y}, [] if same else [f"{framework} gives {y}, not {ours}"]


class Residual(nn.Module):
    def __init__(self, body, shortcut):
        super().__init__()
        self.body, self.shortcut = nn.Sequential(*body), nn.Sequential(*shortcut)

    def forward(self, x):
        return self.body(x) + self.shortcut(x)


class UNetLevel(nn.Module):
    def __init__(self, channels, padding):
        super().__init__()
        wider = 2 * channels
        deeper = [UNetLevel(wider, padding)] if wider < 1024 else []
        self.down = nn.Sequential(
            nn.MaxPool2d(2),
            *twice(channels, wider, padding),
            *deeper,
            nn.ConvTranspose2d(wider, channels, 2, 2),
        )
        self.merge = nn.Sequential(*twice(wider, channels, padding))

    def forward(self, x):
        y = self.down(x)
        crop = (y.shape[-1] - x.shape[-1]) // 2
        return self.merge(torch.cat([nn.functional.pad(x, [crop] * 4), y], 1))


def twice(ins, outs, padding):
    return [nn.Conv2d(ins, outs, 3, 1, padding), nn.Conv2d(outs, outs, 3, 1, padding)]


def normed(ins, outs, kernel, stride, padding, kind=nn.Conv2d):
    return [kind(ins, outs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outs)]


def head(*widths):
    return [nn.Flatten(), *map(nn.Linear, widths, widths[1:])]


def resnet(depths, expansion):
    parts, ins = [*normed(3, 64, 7, 2, 3), nn.MaxPool2d(3, 2, 1)], 64
    for width, depth in zip((64, 128, 256, 512), depths, strict=True):
        for stride in [1 if width == 64 else 2] + [1] * (depth - 1):
            outs = width * expansion
            body = normed(ins, width, 3, stride, 1) + normed(width, outs, 3, 1, 1)
            if expansion > 1:
                body = normed(ins, width, 1, 1, 0) + normed(width, width, 3, stride, 1)
                body += normed(width, outs, 1, 1, 0)
            parts.append(Residual(body, normed(ins, outs, 1, stride, 0) if ins != outs else []))
            ins = outs
    return [*parts, nn.AdaptiveAvgPool2d(1), *head(ins, 1000)]


def vgg16():
    parts, ins = [], 3
    for outs in (64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512, 512, 512, 0, 512, 512, 512, 0):
        parts.append(nn.Conv2d(ins, outs, 3, padding=1) if outs else nn.MaxPool2d(2))
        ins = outs or ins
    return parts + head(512 * 7 * 7, 4096, 4096, 1000)


def pytorch_presets():
    conv, up = nn.Conv2d, nn.ConvTranspose2d
    yield (
        "lenet5",
        [
            *(conv(1, 6, 5), nn.AvgPool2d(2), conv(6, 16, 5), nn.AvgPool2d(2), conv(16, 120, 5)),
            *head(120, 84, 10),
        ],
    )
    yield (
        "digits",
        [conv(1, 8, 5), nn.MaxPool2d(2), conv(8, 16, 5), nn.MaxPool2d(2), *head(256, 10)],
    )
    yield (
        "alexnet",
        [
            *(
                conv(3, 64, 11, 4, 2),
                nn.MaxPool2d(3, 2),
                conv(64, 192, 5, 1, 2),
                nn.MaxPool2d(3, 2),
            ),
            *(conv(192, 384, 3, 1, 1), *twice(384, 256, 1), nn.MaxPool2d(3, 2)),
            *(nn.AdaptiveAvgPool2d(6), *head(256 * 36, 4096, 4096, 1000)),
        ],
    )
    yield "vgg16", vgg16()
    yield "resnet18", resnet((2, 2, 2, 2), 1)
    yield "resnet50", resnet((3, 4, 6, 3), 4)
    for name, padding in (("unet", 0), ("unet_padded", 1)):
        yield name, [*twice(1, 64, padding), UNetLevel(64, padding), conv(64, 2, 1)]
    doublings = [part for n in (512, 256, 128) for part in normed(n, n // 2, 4, 2, 1, up)]
    yield "dcgan", [*normed(100, 512, 4, 1, 0, up), *doublings, up(64, 3, 4, 2, 1, bias=False)]
    yield (
        "patchgan",
        [
            *(conv(3, 64, 4, 2, 1), *normed(64, 128, 4, 2, 1), *normed(128, 256, 4, 2, 1)),
            *(*normed(256, 512, 4, 1, 1), conv(512, 1, 4, 1, 1)),
        ],
    )
    causal = [[nn.ZeroPad1d((2**n, 0)), nn.Conv1d(32, 32, 2, dilation=2**n)] for n in range(10)]
    blocks = [Residual(body, []) for body in causal]
    yield "wavenet", [nn.Conv1d(1, 32, 1), *blocks, nn.Conv1d(32, 256, 1)]
    yield "shrinking", [conv(1, 1, 6, bias=False) for _ in range(3)]


def check_presets():
    """Build each preset in PyTorch, without storage, and compare the layers that have weights."""
    with torch.device("meta"):
        for name, parts in pytorch_presets():
            ours, model, theirs = (
                report(analyse(NetworkSpec(preset=name))),
                nn.Sequential(*parts),
                [],
            )

            def note(module, _, y, theirs=theirs):
                if count := sum(p.numel() for p in module.parameters(recurse=False)):
                    theirs.append([count, *y.shape[1:]])

            for module in model.modules():
                module.register_forward_hook(note)
            model.eval()(torch.empty(1, ours.in_channels, *ours.input))
            rows = [[r.parameters, r.out_channels, *r.output] for r in ours.layers if r.parameters]
            yield {"preset": name, "weighted": theirs}, [] if rows == theirs else [f"{rows}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="random layers in each check")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--record", action="store_true", help="rewrite the tests' data files")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    rng, count, failed = Random(options.seed), options.count, False
    checks = {
        "porting/code": (check_code(rng, count), RECORDED_CODE),
        "porting/keras": (check_rules(rng, count, "keras", ask_keras), RECORDED_RULES),
        "porting/onnx": (check_rules(rng, count, "onnx", ask_onnx), RECORDED_RULES),
        "networks/presets": (check_presets(), None),
    }
    for name, (check, kept) in checks.items():
        results = list(check)
        wrong = [(case, faults) for case, faults in results if faults]
        print(f"{name}: {len(results) - len(wrong)} of {len(results)} agree")
        for case, faults in wrong[:10]:
            asked = {k: v for k, v in case.get("layer", case).items() if k not in ("x", "w")}
            print(f"  {asked}\n    {'; '.join(faults)[:300]}")
        failed |= bool(wrong)
        if options.record and not wrong:
            lines = [json.dumps(case, separators=(",", ":")) + "\n" for case, _ in results[:kept]]
            (TESTS / f"{name}.jsonl").write_text("".join(lines))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
