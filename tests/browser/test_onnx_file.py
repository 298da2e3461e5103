"""The module that takes the weights out of an ONNX file, on the user's machine."""

import numpy as np
import onnx
import pytest

from kernelwalk import Network
from kernelwalk.assets import STATIC
from onnx_models import small_classifier

READ = """async (name) => {
  const file = document.getElementById("chosen").files[0], slice = file.slice.bind(file);
  let read = 0;
  file.slice = (start, end) => (read += Math.min(end, file.size) - start, slice(start, end));
  const result = await (await import("/static/modules/onnx.js"))[name](file).catch(String);
  return [typeof result === "string" ? result : [...result], read];
}"""


@pytest.fixture
def read(visit):
    page = visit("/guide")
    page.route("**/onnx.js", lambda route: route.fulfill(path=STATIC / "modules" / "onnx.js"))
    page.evaluate("document.body.innerHTML = '<input id=chosen type=file>'")

    def read(path, function):
        page.set_input_files("#chosen", path)
        return page.evaluate(READ, function)

    return read


def test_the_same_model_comes_back_without_its_weights(read, client, tmp_path):
    proto, path = small_classifier("1,3,8,8"), tmp_path / "m.onnx"
    wide = onnx.numpy_helper.from_array(np.ones((500_000, 16), "f"), "v")
    proto.graph.initializer[2].CopyFrom(wide)
    scopes = {"pkg.torch.onnx.name_scopes": "['', 'stem', 'conv2d']", "stack_trace": "secret.py"}
    onnx.helper.set_metadata_props(proto.graph.node[3], scopes)
    onnx.save(proto, path)

    data, bytes_read = read(path, "withoutWeights")
    bare = onnx.load_from_string(bytes(data))
    assert bytes_read < path.stat().st_size / 100
    assert [(w.dims, w.raw_data) for w in bare.graph.initializer] == [
        (w.dims, b"") for w in proto.graph.initializer
    ]
    assert b"secret" not in bytes(data)

    answer = client.post("/api/v1/network", json={"model": read(path, "modelField")[0]}).json()
    assert answer == Network(model=path).report.model_dump(mode="json")
    assert answer["layers"][0]["name"] == "stem"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "not an ONNX model"),
        (small_classifier().SerializeToString()[:900], "cut short"),
        (b"PK\x03\x04", "torch.onnx.export"),
    ],
    ids=["empty", "truncated", "checkpoint"],
)
def test_other_files_are_refused_by_name(read, tmp_path, data, words):
    (path := tmp_path / "mine.onnx").write_bytes(data)
    message, _ = read(path, "withoutWeights")
    assert message.startswith("Error: mine.onnx ")
    assert words in message
