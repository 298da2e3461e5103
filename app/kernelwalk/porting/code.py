"""Source that computes the same layer in each framework."""

from pydantic import BaseModel, Field

from kernelwalk.porting import keras, onnx, pytorch
from kernelwalk.porting.steps import weights_of
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve


class Code(BaseModel):
    """Runnable Python. Where a framework cannot do it, the text is a comment that says why."""

    pytorch: str = Field(description="Defines `layer`, for (batch, channels, *sizes).")
    keras: str = Field(description="Keras 3. Defines `layer`, for (batch, *sizes, channels).")
    onnx: str = Field(
        description="Defines `model` (opset 22) from `x` to `y`. Weights that were not given are "
        "its further inputs `w` and `b`."
    )


def code_for(spec: LayerSpec) -> Code:
    """Source that computes the same values, with a pad or crop where a framework needs one."""
    plan = resolve(spec)
    weights = weights_of(spec, plan)
    return Code(
        pytorch=pytorch.source(plan, weights),
        keras=keras.source(plan, weights),
        onnx=onnx.source(plan, weights),
    )
