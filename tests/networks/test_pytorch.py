"""Live and pasted PyTorch models, against PyTorch's own run of them."""

import copy
import pickle

import pytest

from kernelwalk import InputError, Network
from networks.pytorch_models import FAILING, LOCAL, WHOLE, module

torch = pytest.importorskip("torch")
nn = torch.nn
FRONT_ENDS = ["live", "pasted"]
WORKING = LOCAL | WHOLE
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def built(source):
    torch.manual_seed(0)
    names = {}
    exec(compile(source, "model.py", "exec"), names)
    return names["net"].eval()


def read(front_end, source, shape, **more):
    given = {"model": built(source)} if front_end == "live" else {"source": source}
    sizes = {"input": shape[1:], "in_channels": shape[0]} if shape[1:] else {"input": shape}
    return Network(**given, **sizes, **more)


def outputs_of(result):
    values = result.values() if isinstance(result, dict) else result
    return [result] if isinstance(result, torch.Tensor) else list(values)


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize("name", WORKING)
def test_shapes_and_costs_are_pytorchs(front_end, name):
    from torch.utils.flop_counter import FlopCounterMode

    source, shape = WORKING[name]
    network, model = read(front_end, source, shape), built(source)
    with FlopCounterMode(display=False) as counter:
        outputs = outputs_of(model(torch.zeros(1, *shape)))
    assert network.problem is None
    rows = {row.name: row.shape for row in network.layers}
    assert [rows[name] for name in network.report.outputs] == [list(y.shape) for y in outputs]
    assert network.parameters == sum(p.numel() for p in model.parameters() if p.requires_grad)
    if name not in ("transformer", "recurrent"):  # PyTorch's counter misses their fused kernels
        assert 2 * network.multiply_adds == counter.get_total_flops()
    assert all(row.receptive_field for row in network.layers)


def measured_field(model, shape):
    """The widest span along the last axis whose NaN reaches one output cell near the middle."""
    reached = []
    for cell in range(shape[-1]):
        x = torch.zeros(1, *shape)
        x[..., cell] = torch.nan
        reached.append(model(x).isnan().flatten(0, -2).any(0))
    columns = torch.stack(reached).T
    middle = columns[len(columns) // 2 - 6 : len(columns) // 2 + 6]
    return max(int(cells.nonzero().max() - cells.nonzero().min()) + 1 for cells in middle)


@pytest.mark.parametrize("name", LOCAL)
def test_the_field_is_where_a_nan_spreads(name):
    source, shape = LOCAL[name]
    field = measured_field(built(source), shape)
    for front_end in FRONT_ENDS:
        last = read(front_end, source, shape).layers[-1]
        assert (last.receptive_field[-1], last.local_field[-1]) == (field, field)


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_the_local_field_leaves_out_the_gate(front_end):
    rows = {row.name: row for row in read(front_end, *WHOLE["squeeze and excite"]).layers}
    assert (rows["b"].receptive_field, rows["b"].local_field) == ([16, 16], [5, 5])
    assert rows["gate"].local_field is None


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize("name", LOCAL)
def test_a_tile_is_exact_with_its_halo_and_not_with_less(front_end, name):
    source, shape = LOCAL[name]
    tiling, model = read(front_end, source, shape).tiling, built(source).double()
    block, (before, after) = tiling.alignment[-1], tiling.halo[-1]
    x = torch.randn(1, *shape, dtype=torch.double)
    whole, start = model(x), shape[-1] // 2 // block * block
    outputs = block * whole.shape[-1] // shape[-1]

    def is_exact(before, after):
        tile = model(x[..., start - before : start + block + after])
        mine = tile.narrow(-1, before // block * outputs, outputs)
        return torch.allclose(mine, whole.narrow(-1, start // block * outputs, outputs), 0, 1e-13)

    assert is_exact(before, after)
    assert not (before and is_exact(before - block, after))
    assert not (after and is_exact(before, after - block))


def test_the_padded_unets_halo_is_96():
    def twice(channels):
        return nn.Sequential(*(nn.Conv1d(c, 1, 3, padding=1, bias=False) for c in (channels, 1)))

    class Level(nn.Module):
        def __init__(self, depth):
            super().__init__()
            self.down, self.up, self.join = twice(1), nn.ConvTranspose1d(1, 1, 2, 2), twice(2)
            self.inner = Level(depth - 1) if depth > 1 else twice(1)

        def forward(self, x):
            x = self.down(x)
            return self.join(torch.cat([x, self.up(self.inner(nn.AvgPool1d(2)(x)))], 1))

    model, x = Level(4).double(), torch.rand(1, 1, 512, dtype=torch.double)
    for weights in model.parameters():
        nn.init.constant_(weights, 0.4)
    tiling = Network(preset="unet_padded").tiling
    assert (tiling.alignment, tiling.context[0], tiling.halo[0]) == ([16, 16], [94, 94], [96, 96])

    def is_exact(halo):
        tile = model(x[..., 256 - halo : 288 + halo])[..., halo:-halo]
        return torch.allclose(tile, model(x)[..., 256:288], 0, 1e-12)

    assert (is_exact(96), is_exact(80)) == (True, False)


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize("name", [n for n in WHOLE if n != "generator"])
def test_no_tiling_where_the_whole_input_matters(front_end, name):
    network = read(front_end, *WHOLE[name])
    assert network.tiling is None
    assert any("cannot be cut into tiles" in note for note in network.notes)


@pytest.mark.parametrize("name", FAILING)
def test_what_raises_is_a_problem_and_its_edit_mends_it(name):
    source, shape, edited = FAILING[name]
    with pytest.raises((RuntimeError, ValueError, AssertionError)):
        built(source)(torch.zeros(1, *shape))
    live, pasted = (read(front_end, source, shape).problem for front_end in FRONT_ENDS)
    assert [edit.text.strip() for edit in pasted.edits] == edited
    assert pasted.edit == (pasted.edits[0] if len(edited) == 1 else None)
    for sizes in [*live.inputs, *pasted.inputs]:
        built(source)(torch.zeros(1, shape[0], *sizes))
    if edited:
        lines = source.split("\n")
        for edit in pasted.edits:
            lines[edit.line - 1] = edit.text
        built("\n".join(lines))(torch.zeros(1, *shape))


def test_a_live_model_is_left_as_it_was_found():
    class Restless(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = nn.utils.spectral_norm(nn.Conv2d(1, 2, 3))
            self.norm, self.seen, self.cache = nn.BatchNorm2d(2), [], {"a": 1}
            self.register_buffer("calls", torch.zeros(1))

        def forward(self, x):
            self.calls.data.add_(1)
            self.last = self.cache["b"] = x = self.norm(self.conv(x)) + torch.randn(1)
            self.seen.append(x)
            self.late = nn.Linear(2, 2)
            self.norm.weight.clamp_(0, 0.5)
            return x

    def state(model):
        attributes = [(part.training, sorted(vars(part))) for part in model.modules()]
        numbers = {name: x.tolist() for name, x in model.state_dict().items()}
        return (
            attributes,
            numbers,
            copy.copy((model.seen, model.cache)),
            torch.get_rng_state().tolist(),
        )

    model = Restless()
    before = pickle.dumps(state(model))
    assert Network(model=model, input=8).problem is None
    assert Network(model=model, input=2).problem
    assert pickle.dumps(state(model)) == before


def test_lazy_layers_stay_lazy():
    model = nn.Sequential(nn.LazyConv2d(2, 3), nn.Flatten(), nn.LazyLinear(3))
    assert Network(model=model, input="3x6x6").parameters == 56 + 99
    assert model[0].has_uninitialized_params()


@pytest.mark.parametrize(
    "given", [20, "20x20", "3x20x20", "20x20x3", (1, 3, 20, 20), "(None, 3, 20, 20)"]
)
def test_the_input_never_changes_the_rank(given):
    assert Network(model=nn.Conv2d(3, 1, 3), input=given).layers[0].shape == [1, 1, 18, 18]


def test_an_op_without_a_rule_keeps_its_shape_and_hides_its_field():
    source = module("a = nn.Conv1d(1, 1, 3)", "return self.a(torch.fft.rfft(x).abs())")
    network = read("live", source, (1, 16))
    assert (network.layers[-1].output, network.layers[-1].receptive_field) == ([7], None)
    assert any("no rule for fft_rfft" in note for note in network.notes)
    with pytest.raises(InputError, match=r"Line \d+: “torch.fft”"):
        read("pasted", source, (1, 16))


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_a_branch_on_values_is_refused_with_its_line(front_end):
    source = module("a = nn.Conv1d(1, 1, 3)", "if x.sum() > 0:", "    x = self.a(x)", "return x")
    line = source.split("\n").index("        if x.sum() > 0:") + 1
    with pytest.raises(InputError, match=f"Line {line}.* numbers"):
        read(front_end, source, (1, 16))


@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_several_inputs(front_end):
    source = module(
        "a = nn.Conv2d(1, 2, 3); b = nn.Linear(5, 2)",
        "return self.a(x) + self.b(t)[..., None, None]",
    )
    network = read(front_end, source.replace("self, x", "self, x, t"), (1, 8, 8), other_inputs="5")
    assert (network.layers[-1].shape, network.layers[-1].receptive_field) == ([1, 2, 6, 6], [3, 3])


def test_indices_are_no_problem_and_a_mask_is_refused():
    picked = module("", "return x[0, 0, x.argmax(2)]")
    assert read("live", picked, (1, 8)).layers[-1].shape == [1, 1]
    with pytest.raises(InputError, match="depends on"):
        read("live", module("", "return x[x > 0]"), (1, 8))
