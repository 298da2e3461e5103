"""From a request to the front end that reads it. Each loads only when it is needed."""

from kernelwalk.core.errors import InputError
from kernelwalk.networks.listed import layers_model, preset_model
from kernelwalk.networks.model import Model
from kernelwalk.networks.onnx.sources import Source
from kernelwalk.networks.spec import NetworkSpec


def model_of(spec: NetworkSpec) -> Model:
    if spec.preset:
        return preset_model(spec)
    if spec.layers:
        return layers_model(spec)
    if spec.source:
        from kernelwalk.networks.pasted.source import source_model

        return source_model(spec)
    return _given_model(spec)


def _given_model(spec: NetworkSpec) -> Model:
    # By name, so that no framework is imported to ask.
    classes = {f"{c.__module__.partition('.')[0]}.{c.__name__}" for c in type(spec.model).__mro__}
    if {"keras.Layer", "tf_keras.Layer"} & classes:  # first, as one on PyTorch is a module too
        from kernelwalk.networks.keras.live import keras_model

        return keras_model(spec)
    if "torch.Module" in classes:
        from kernelwalk.networks.pytorch.live import live_model

        return live_model(spec)
    is_proto = any(name.endswith(".ModelProto") for name in classes)
    if is_proto or isinstance(spec.model, Source):
        from kernelwalk.networks.onnx.model import onnx_model

        return onnx_model(spec.model.SerializeToString() if is_proto else spec.model, spec)
    kind = type(spec.model).__name__
    message = f"model takes a torch.nn.Module, a keras.Model or an ONNX file, not a {kind}."
    raise InputError("model", message)
