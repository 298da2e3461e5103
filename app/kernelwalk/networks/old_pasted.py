"""Pasted code, until the interpreter reads it."""

from kernelwalk.networks.listed import listed_model
from kernelwalk.networks.model import Model
from kernelwalk.networks.old_source import read_source
from kernelwalk.networks.spec import NetworkSpec


def source_model(spec: NetworkSpec) -> Model:
    model = read_source(spec.source or "", spec.in_channels)
    sizes, framework = model.input_size(spec.input), spec.framework or model.framework
    return listed_model(model.layers, sizes, model.in_channels or 1, framework, *model.notes)
