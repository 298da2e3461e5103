"""Read every model of torchvision or timm, and compare with PyTorch's own run of it.

Usage: sweep_models.py torchvision|timm [name ...]. Models are built on the meta device.
"""

import sys
import warnings
from collections import Counter

import torch
from torch.overrides import TorchFunctionMode

from kernelwalk import InputError, Network


class Convolutions(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.shapes = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if getattr(func, "__name__", "").startswith("conv"):
            self.shapes.append(list(result.shape))
        return result


def names(library):
    if library == "timm":
        import timm

        return timm.list_models()
    from torchvision import models

    families = (models, models.segmentation, models.video)
    return [name for family in families for name in models.list_models(family)]


def build(library, name):
    """The model, and the shape of one input."""
    if library == "timm":
        import timm

        model = timm.create_model(name)
        return model, model.default_cfg["input_size"]
    from torchvision import models

    family = models.get_model_builder(name).__module__
    options = {"weights_backbone": None} if "segmentation" in family else {}
    options |= {"init_weights": False} if name in ("googlenet", "inception_v3") else {}
    side = 299 if name == "inception_v3" else 224
    return models.get_model(name, **options), (3, *[16] * ("video" in family), side, side)


def outcome(library, name):
    try:
        with torch.device("meta"):
            model, shape = build(library, name)
            with torch.no_grad(), Convolutions() as theirs:
                model.eval()(torch.empty(1, *shape))
    except Exception:
        return "does not run on the meta device", ""
    try:
        network = Network(model=model, input=shape)
    except InputError as error:
        return "refused", error.message
    if network.problem:
        return "WRONG", network.problem.message
    if [row.shape for row in network.layers if row.op.startswith("conv")] != theirs.shapes:
        return "WRONG", "shapes"
    if network.parameters != sum(p.numel() for p in model.parameters() if p.requires_grad):
        return "WRONG", "parameters"
    if hidden := {row.label for row in network.layers if row.op == "unknown"}:
        return "read, with an op that has no rule", ", ".join(sorted(hidden))
    return "read", ""


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    library, counts = sys.argv[1], Counter()
    for name in sys.argv[2:] or names(library):
        verdict, why = outcome(library, name)
        counts[verdict] += 1
        print(name, verdict, why, sep="\t", flush=True)
    print(dict(counts))
    sys.exit("WRONG" in counts)
