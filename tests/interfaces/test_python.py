import subprocess
import sys

import numpy as np
import pytest

import kernelwalk
from kernelwalk import InputError, Layer
from kernelwalk.api.fields import FigureOptions, LayerFields
from kernelwalk.figures.options import FigureSpec
from kernelwalk.spec.layer import LayerSpec


def test_the_public_names():
    assert kernelwalk.__all__ == ["Figure", "InputError", "Layer", "Network"]
    assert all(getattr(kernelwalk, name).__name__ == name for name in kernelwalk.__all__)


def test_the_typed_keywords_are_the_request_fields():
    assert set(LayerFields.__annotations__) == LayerSpec.known
    assert set(FigureOptions.__annotations__) == FigureSpec.known - LayerSpec.known


def test_a_layer():
    layer = Layer(x=np.array([1, 2, 3, 4]), w=[10, 1], stride=2)
    assert (layer.output, layer.padding, layer.parameters) == ((2,), ((0, 0),), 2)
    assert layer.y.tolist() == [[12, 34]]
    assert layer.matrix().tolist() == [[10, 1, 0, 0], [0, 0, 10, 1]]
    assert layer.twin().matrix().tolist() == layer.matrix().T.tolist()
    dx, dw = layer.gradients([1, 2])
    assert (dx.tolist(), dw.tolist()) == ([[10, 1, 20, 2]], [[[7, 10]]])


def test_bad_input_is_a_value_error_that_names_its_field():
    with pytest.raises(ValueError, match="nearest kernel") as raised:
        Layer(input=5, kernel=9)
    assert (raised.value.where, raised.value.fix) == (("kernel",), {"kernel": "5"})


def test_a_failed_export_leaves_the_file_untouched(tmp_path):
    file = tmp_path / "conv.gif"
    file.write_text("precious")
    with pytest.raises(InputError):
        Layer(input=(200, 200), kernel=3).figure(every=1).save(file)
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("conv.gif", "precious")]


def test_a_large_figure_plays_a_tour_in_a_notebook():
    shown = Layer(input=(300, 300), kernel=3).figure()._repr_mimebundle_()
    assert len(shown["text/html"]) < 2_000_000


def test_importing_does_not_load_the_web_stack():
    code = "from kernelwalk import *; import sys; Layer(input=5, kernel=3).figure().render('html')"
    code += "; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "numpy" in loaded
    assert not {"fastapi", "starlette", "uvicorn"} & set(loaded)
