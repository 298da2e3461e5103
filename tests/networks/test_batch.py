"""Given batches, and slips that move cells into the batch, against PyTorch's own run."""

import pytest

from kernelwalk import Network

torch = pytest.importorskip("torch")
LINE = 9


def code(step, head="nn.Linear(3600, 10)", batch=None):
    call = f"net(torch.randn({batch}, 3, 32, 32))" if batch else ""
    return f"""import torch
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.head = nn.Conv2d(3, 4, 3), {head}
    def forward(self, x):
        x = self.conv(x)
        x = {step}
        return self.head(x)
net = Net()
{call}"""


def built(source):
    names = {}
    exec(source.partition("\nnet(")[0], names)
    return names["net"]


def output_shape(source, batch):
    try:
        return list(built(source)(torch.zeros(batch, 3, 32, 32)).shape)
    except RuntimeError:
        return None


def edited(source, edits):
    lines = source.split("\n")
    for edit in edits:
        lines[edit.line - 1] = edit.text
    return "\n".join(lines)


@pytest.mark.parametrize("batch", [1, 8, 64])
@pytest.mark.parametrize("step", ["x.view(64, -1)", "torch.flatten(x)", "x.flatten(1)"])
def test_the_batch_that_is_given_is_followed(step, batch):
    plain, shape = Network(source=code("x.flatten(1)"), input=32), (batch, 3, 32, 32)
    for network in (
        Network(source=code(step, batch=batch)),
        Network(source=code(step, batch=batch), input=32),
        Network(source=code(step, batch=2), input=shape),
        Network(model=built(code(step)), input=shape),
    ):
        assert (network.problem is None) == bool(output_shape(code(step), batch))
        if not network.problem:
            assert network.multiply_adds == 3600 * (27 + 10)
            assert network.report.memory == plain.report.memory


@pytest.mark.parametrize("batch", [None, 8])
@pytest.mark.parametrize(
    ("step", "head", "count"),
    [
        ("x.view(-1, 30 * 30)", "nn.Linear(3600, 10)", 1),
        ("torch.reshape(x, (-1, 900))", "nn.Linear(3600, 10)", 1),
        ("x.view(10, -1)", "nn.Linear(3600, 10)", 1),
        ("x.view(7, -1)", "nn.Linear(3600, 10)", 1),
        ("x.relu().view(10, -1)", "nn.Linear(3600, 10)", 1),
        ("x.view(5, 4, 30, 30)", "nn.Conv2d(4, 4, 3)", 1),
        ("torch.cat([x, x])", "nn.Conv2d(8, 4, 3)", 1),
        ("torch.cat((x, x), 0)", "nn.Conv2d(8, 4, 3)", 1),
        ("torch.flatten(x)", "nn.Linear(3600, 10)", 1),
        ("x.flatten()", "nn.Linear(3600, 10)", 1),
        ("x.view(-1)", "nn.Linear(3600, 10)", 1),
        ("x.view(-1, 900)", "nn.Linear(900, 10)", 2),
        ("x.view(-1, 900)", "nn.Linear(77, 10)", 2),
    ],
)
def test_the_line_that_changes_the_batch_is_mended(step, head, count, batch):
    source = code(step, head, batch)
    answer = Network(source=source, input=32).report
    assert (answer.problem is None) == bool(output_shape(source, batch or 1))
    said = answer.problem.message if answer.problem else answer.notes[0]
    edits = answer.problem.edits if answer.problem else answer.edits
    assert f"line {LINE})" in said
    assert (edits[0].line, len(edits)) == (LINE, count)
    for size in (1, 3):
        assert output_shape(edited(source, edits), size)[0] == size


def test_a_batch_that_is_changed_back_is_not_blamed():
    source = code("self.inner(x.view(-1, 900)).view(len(x), -1)", "nn.Linear(20, 10)")
    source = source.replace("__()\n", "__(); self.inner = nn.Linear(800, 5)\n")
    problem = Network(source=source, input=32).problem
    assert (problem.cause, problem.edit.line) == (None, 5)
    assert output_shape(edited(source, problem.edits), 3) == [3, 10]


def test_a_live_model_is_not_told_to_change_a_layer_that_is_right():
    problem = Network(model=built(code("x.view(-1, 900)")), input=32).problem
    assert (problem.cause, problem.fix) == (1, None)
    assert "moved cells into the batch" in problem.message
