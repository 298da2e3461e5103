"""Compare each layer's maps in a pretrained ResNet-18 with PyTorch's activations.

Needs `pip install timm`, which downloads the weights. A picture's path is optional.
"""

import sys

import timm
import torch

from kernelwalk import Network

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
maps = Network(model=model, input=224).maps(x=sys.argv[1] if sys.argv[1:] else "sample")
theirs = {}
for name, module in model.named_modules():
    if name in maps:
        module.register_forward_hook(lambda _, x, y, name=name: theirs.update({name: y.clone()}))
for dtype in (torch.float32, torch.float64):
    with torch.no_grad():
        model.to(dtype)(torch.tensor(maps["input"], dtype=dtype))
    gaps = {name: abs(y.numpy() - maps[name]).max() for name, y in theirs.items()}
    share = max(gap / abs(maps[name]).max() for name, gap in gaps.items())
    print(f"{dtype}, {len(gaps)} layers: {max(gaps.values()):.1e}, or {share:.1e} of the peak")
sys.exit(int(max(gaps.values()) > 1e-4))
