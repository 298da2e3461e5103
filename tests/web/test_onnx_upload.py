"""An ONNX file as a request's body, and on the command line."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest

from kernelwalk import Network
from onnx_models import model, small_classifier

AS_FILE = {"content-type": "application/octet-stream"}
SMALL = small_classifier().SerializeToString()


def test_a_file_larger_than_any_json_body(client):
    proto = small_classifier()
    wide = onnx.numpy_helper.from_array(np.ones((400_000, 16), "f"), "v")
    proto.graph.initializer[2].CopyFrom(wide)
    data = proto.SerializeToString()
    answer = client.post("/api/v1/network?input=20x30", content=data, headers=AS_FILE).json()
    assert answer == Network(model=data, input="20x30").report.model_dump(mode="json")
    assert answer["layers"][-1]["out_channels"] == 400_000


@pytest.mark.parametrize("suffix", ["svg", "html", "png"])
def test_a_figure_of_a_file(client, suffix):
    response = client.post(f"/api/v1/figure.{suffix}?input=16", content=SMALL, headers=AS_FILE)
    assert response.status_code == 200


@pytest.mark.parametrize(
    ("query", "data", "headers", "words"),
    [
        ("input=8", SMALL[:900], AS_FILE, "cut short"),
        ("input=8", b"PK\x03\x04", AS_FILE, "torch.onnx.export"),
        ("input=8&Model=AAAA", SMALL, AS_FILE, "given twice"),
        ("preset=lenet5", SMALL, AS_FILE, "Give one of"),
        ("input=8", SMALL, {}, "Content-Type: application/octet-stream"),
    ],
    ids=["truncated", "checkpoint", "twice", "preset", "type"],
)
def test_refusals(client, query, data, headers, words):
    response = client.post(f"/api/v1/network?{query}", content=data, headers=headers)
    assert response.status_code == 422
    assert words in response.json()["detail"][0]["msg"]


def test_a_request_reads_no_file_of_the_servers(client, tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(SMALL)
    assert client.get("/api/v1/network", params={"model": path, "input": 8}).status_code == 422
    (sizes := tmp_path / "sizes").write_bytes(np.array([1, 320]).tobytes())
    proto = model("y = Reshape(x, s)")
    stored = proto.graph.initializer.add(name="s", dims=[2], data_type=7, data_location=1)
    stored.external_data.add(key="location", value=str(sizes))
    answer = client.post("/api/v1/network", content=proto.SerializeToString(), headers=AS_FILE)
    assert [row["op"] for row in answer.json()["layers"]] == ["unknown"]


def test_the_reference_describes_it(client):
    post = client.get("/openapi.json").json()["paths"]["/api/v1/network"]["post"]
    assert "application/octet-stream" in post["requestBody"]["content"]
    assert "input" in [parameter["name"] for parameter in post["parameters"]]


def test_the_command_line(tmp_path):
    (tmp_path / "m.onnx").write_bytes(SMALL)

    def run(*options):
        command = [sys.executable, "-m", "kernelwalk", *options, "--input", "8"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert json.loads(run("network", "--model", "m.onnx", "--json").stdout)["parameters"] == 608
    assert run("figure", "--model", "m.onnx", "-o", "m.svg").returncode == 0
    assert "There is no file" in run("network", "--model", "other.onnx").stderr
