"""How pasted code is followed, against Python itself; and what it cannot do."""

import ast
from random import Random

import pytest

from kernelwalk import InputError, Network
from networks.pytorch_models import FAILING, IMPORTS, LOCAL, WHOLE

NET = """
class Net(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.a = nn.Conv1d(1, width, 3)
        self.b = nn.Conv1d(width, 2, 1)
    def forward(self, x):
        return self.b(self.a(x))
"""


def pasted(source, **fields):
    return Network(source=source, **{"input": 16} | fields)


@pytest.mark.parametrize(
    "code",
    [
        "n = sum(a * b for a, b in zip(range(1, 9, 2), reversed([1, 2, 3])) if a != 3)",
        "a, (b, *c), d = 1, [2, 3, 4], 5\nn = a + b * len(c) + d ** 2 // 3 % 5 << 1",
        "n = 1\nwhile True:\n    n *= 3\n    if n % 2 == 0: continue\n    if n > 50: break",
        "for n in range(4):\n    pass\nelse:\n    n += 10",
        "def f(a, /, b=2, *c, d, **e): return a + b + sum(c) + d + len(e)\n"
        "n = f(1, *[3, 4], **{'d': 5}, a=0)",
        "def count():\n    k = 0\n    def more():\n        nonlocal k\n        k += 2\n"
        "        return k\n    return more\nf = count(); f(); n = f()",
        "n = 1\ndef f():\n    global n\n    n = 7\nf()",
        "d = {k: v for k, v in enumerate('abc')}; d.update({5: 'de'}); del d[0]\n"
        "n = len('-'.join(d.values())) + d.get(9, 3) + (5 in d)",
        "n = len(f'{3:03d}{1.5!r}' + '{}_{x}'.format(10, x=[1, 'a']) + '%s %d' % ((1,), 2))",
        "try:\n    n = {}['a']\nexcept (KeyError, ValueError):\n    n = 3\nfinally:\n    n += 1",
        "n = 1\ntry:\n    try: {}['a']\n    finally: n = 5\nexcept KeyError:\n    n += 1",
        "class A:\n    k = 2\n    def f(self): return self.k\nclass B(A):\n    def f(self): "
        "return 3 * super().f()\nclass C(A):\n    def f(self): return 1 + super().f()\n"
        "class D(B, C):\n    k = 5\nn = D().f()",
        "class A:\n    @staticmethod\n    def f(a): return a\n    @classmethod\n"
        "    def g(cls): return len(cls.__name__)\nn = A().f(4) + A.g()",
        "P = namedtuple('P', 'a b'); p = P(2, b=3); n = p.a * p[1]",
        "n = int(math.ceil(math.log2(100)) * max([1, 2.5], key=lambda v: -v) + round(2.5))",
        "a = [3, 1, 2]; b = a; b += [9]; a.sort(reverse=True); a[1:3] = [4]; n = a[1] + len(b)",
        "n = (0 or 5) + (3 and 2) + (1 < 2 < 2) + (None is None) + isinstance(True, (int, str))",
        "match 'b':\n    case 'a': n = 1\n    case 'b' | 'c': n = 2\n    case _: n = 3",
        "a = [[1]]; b = copy.deepcopy(a); c = copy.copy(a); a[0].append(2)\n"
        "n = len(b[0]) + 10 * len(c[0])",
    ],
)
def test_python_is_followed(code):
    names = {}
    exec(IMPORTS.partition("import torch")[0] + code, names)
    network = pasted(f"{IMPORTS}{code}\nnet = nn.Sequential(nn.Conv1d(1, n, 1))")
    assert network.layers[0].out_channels == names["n"]


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "class Loss(nn.Module):\n    def forward(self, a, b): return (a - b).abs().mean()",
        "%matplotlib inline\n!pip install torch\nnet = Net().to(device)\nprint 'done'",
        "def test():\n    print(Net()(torch.randn(2, 1, 2)).size())\ntest()",
        "net = Net()\nif args.gpus > 1:\n    net = nn.DataParallel(net).cuda()",
        "net = Net(); net.apply(set_weights); net.load_state_dict(torch.load(path)); summary(net)",
        "net = Net(); opt = torch.optim.SGD(net.parameters(), 0.1)\nfor epoch in range(10**6):\n"
        "    for x, y in loader:\n        F.mse_loss(net(x), y).backward(); opt.step()",
        "net = Net(); x = torch.ones(1, 1, 9)\nwhile True:\n    net(x).sum().backward()",
        "import argparse\np = argparse.ArgumentParser(); p.add_argument('--net-width', default=4)\n"
        "def main():\n    net = Net(p.parse_args().net_width)\nif __name__ == '__main__': main()",
        "for fold in folds:\n    net = Net()\n    train(net)",
        "data = open('a.csv').read(); size = int(data) / 0; 1 / 0\nnet = Net()",
    ],
)
def test_what_has_no_bearing_on_the_model_is_passed_over(rest):
    network = pasted(f"{NET}{rest}")
    assert (network.parameters, network.problem) == (16 + 10, None)


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("net = Net(args.width)", 1),
        ("net = Net()\nif args.wide:\n    net.b = nn.Conv1d(4, 9, 1)", 2),
        ("net = Net()\nif args.freeze:\n    for p in net.parameters(): p.requires_grad = False", 2),
        ("net = Net()\nnet.a.stride = stride", 2),
        ("net = Net()\nreplace_layers(net)", 2),
        ("net = Net()\nnet = prune(net)", 2),
        ("net = Net()\nnet.head = nn.Mystery(3)", 2),
        ("net = Net()\ndef cut(m):\n    m.a = nn.ReLU(); 1 / 0\ncut(net)", 3),
        ("sizes = [4]\nfor n in more: sizes.append(n)\nnet = Net(len(sizes))", 2),
        ("def width():\n    if small: return 2\n    return 4\nnet = Net(width())", 2),
        ("w = 4\nwhile busy():\n    w += 1\nnet = Net(w)", 2),
        ("w = 4\nfor n in range(3):\n    if stop: break\n    w += 1\nnet = Net(w)", 3),
        ("s = [4]\ns.append(1) if deep else None\nnet = Net(len(s))", 2),
        ("s = [4]\ndeep and s.append(1)\nnet = Net(len(s))", 2),
        ("s = [4]\n[s.append(n) for n in more]\nnet = Net(len(s))", 2),
        ("s = [4]\n{n: s.pop() for n in (1, 2) if deep}\nnet = Net(len(s))", 2),
        ("s = [4]\ns.insert(*more)\nnet = Net(len(s))", 2),
        ("s = [4]\ndef f():\n    match k:\n        case 1: s.pop()\nf()\nnet = Net(len(s))", 3),
        ("s = iter([2, 4])\nif skip: next(s)\nnet = Net(next(s))", 2),
        ("net = torchvision.models.resnet18()\nnet.fc = Net()", 1),
        ("net = Net()\nnet.b = nn.Conv1d(4, 2, 1, strides=2)", 2),
    ],
)
def test_what_bears_on_the_model_is_followed_or_refused(rest, line):
    with pytest.raises(InputError, match=f"^Line {line + NET.count(chr(10))}:"):
        pasted(f"{NET}{rest}")


def test_entry_chooses_among_several_models():
    source = f"{NET}def small(): return Net(1)\ndef large(depth): return Net(9)"
    with pytest.raises(InputError, match=r"small\(\), large\(depth=…\)") as caught:
        pasted(source)
    assert (caught.value.where, caught.value.fix) == (("entry",), {"entry": "small()"})
    widths = [
        pasted(source, entry=e).layers[0].out_channels for e in ("small", "large(0)", "Net(5)")
    ]
    assert widths == [1, 9, 5]
    with pytest.raises(InputError, match="a, b"):
        pasted(f"{NET}a = Net(1); b = Net(2)")


def test_the_codes_own_trial_gives_the_input():
    network = Network(source=f"{NET}Net()(torch.zeros(8, 1, 30))")
    assert (network.input, network.layers[-1].output) == ((30,), [28])


def test_a_trace_leaves_nothing_for_the_next():
    source = NET.replace("        return self.b(", "        self.seen.append(x); return self.b(")
    source = source.replace("self.a(x))", "self.a(sum(self.seen)))")
    network = pasted(source.replace("        self.a =", "        self.seen = []; self.a ="))
    assert network.tiling.context == [[0, 2]]


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "while True:\n    try: [0] * 10**9\n    except: pass",
        "def f(): return f()\nf()",
        "class A:\n    def __getattr__(self, name): return self.other\nA().a",
        "10**10**10",
        "1 << 10**9",
        "n = 3\nwhile True: n *= n",
        "[0] * 10**9",
        "list(range(10**18))",
        "[a for a in range(9999) for b in range(9999)]",
        "s = 'ab'\nwhile True: s += s",
        "s = 'a' * 9999; s.replace('a', s)",
        "s = 'a' * 9999; s.join(s)",
        "a = ()\nfor n in range(40): a = (a, a)\n{a: 1}",
        "a = b = []\nfor n in range(40): a, b = [a, a], [b, b]\na == b",
        "a = []; a.append(a); str(a)",
        "a = [1]\nfor n in range(40): a = [a, a]\ntorch.zeros(1).view(a)",
        "while True: torch.zeros(2000).split(1)",
        "nn.LSTM(1, 1, 10**9)",
        "nn.TransformerEncoder(nn.TransformerEncoderLayer(2, 1), 10**9)",
        "m = nn.Sequential(); m.append(m); m(torch.zeros(1))",
        "while True: nn.Conv1d(1, 1, 1)(torch.zeros(1, 1, 9))",
    ],
)
def test_endless_work_is_refused(code):
    with pytest.raises(InputError, match=r"^Line \d+: .*(limit|too deeply)"):
        pasted(f"{NET}net = Net()\n{code}")


@pytest.mark.parametrize(
    "reach",
    [
        "().__class__.__base__.__subclasses__()",
        "getattr(len, '__globals__')",
        "(lambda: 0).__code__.co_consts",
        "nn.Conv1d.__init__.__closure__",
        "torch.zeros(1).payload",
        "'{0.__class__}'.format(1)",
        "__import__('os').environ",
        "eval('[1]')",
        "globals()",
        "math.__dict__",
        "type(len).__mro__",
    ],
)
def test_no_real_object_can_be_reached(reach):
    with pytest.raises(InputError, match=r"^Line 1: "):
        pasted(f"nn.Sequential(nn.Conv1d(1, len({reach}), 1))")


def test_one_text_cannot_change_the_stand_ins_for_the_next():
    for change in (
        "nn.Conv1d.forward = lambda self, x: x",
        "nn.Conv1d = nn.Identity",
        "setattr(torch, 'nn', 1)",
        "from dataclasses import dataclass; dataclass(nn.Module)",
        "del nn.Conv1d",
    ):
        try:
            pasted(f"{change}\n{NET}")
        except InputError:
            continue
    assert pasted(NET).layers[-1].output == [14]


@pytest.mark.parametrize("change", ["nn.Conv1d.forward = lambda self, x: x", "nn.Conv1d = nn.ReLU"])
def test_a_patched_library_is_refused(change):
    with pytest.raises(InputError, match="Line 1"):
        pasted(f"{change}\n{NET}")


SCRAPS = (
    "0, -1, 2, 10**9, 2**63, 2.5, 1e999, None, True, '', 'same', (), [], {}, [[]], (1, 2, 3, 4), "
    "..., x, self, nn, torch, nn.ReLU, nn.ReLU(), torch.zeros(0), torch.ones(2, 3), "
    "torch.tensor(2), mystery, lambda *a: a, range(3), slice(1), int, len, x.shape, x[0], "
    "-x, 'a' * 999"
)


def mutant(rng, source):
    """One or two expressions give way to a scrap, or to another expression of the same text."""
    tree = ast.parse(source)
    places = [n for n in ast.walk(tree) if isinstance(getattr(n, "ctx", ast.Load()), ast.Load)]
    in_text = {
        n for text in ast.walk(tree) if isinstance(text, ast.JoinedStr) for n in ast.walk(text)
    }
    places = [node for node in places if isinstance(node, ast.expr) and node not in in_text]
    scraps = ast.parse(SCRAPS).body[0].value.elts
    swaps = {
        rng.choice(places): ast.unparse(rng.choice(rng.choice([scraps, places])))
        for _ in "ab"[: rng.randint(1, 2)]
    }

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            return ast.Name(f"({swaps[node]})") if node in swaps else self.generic_visit(node)

    return ast.unparse(Swap().visit(tree))


def test_mutated_models_give_an_answer_or_a_refusal():
    rng, answers = Random(0), 0
    cases = [case[:2] for case in (LOCAL | WHOLE | FAILING).values()]
    for _ in range(600):
        source, shape = rng.choice(cases)
        try:
            network = Network(source=mutant(rng, source), input=(1, *shape))
        except InputError:
            continue
        answers += bool(network.report.model_dump_json())
    assert 50 < answers < 550


def test_lone_layers_on_a_tensor_are_a_model():
    source = """
    conv = nn.Conv2d(3, 8, 3)
    x = torch.randn(4, 3, 10, 10)
    x = F.max_pool2d(conv(x), 2)
    fc = nn.Linear(100, 2)
    print(fc(x.flatten(1)).shape)
    """
    assert Network(source=source).problem.edit.text == "    fc = nn.Linear(128, 2)"


def test_a_model_that_was_left_half_built_is_refused():
    source = (
        "def make():\n    m = nn.Sequential(nn.Conv1d(1, 1, 3))\n    m.append(nn.Linear(2.5, 1))"
    )
    with pytest.raises(InputError, match="Line 3"):
        pasted(f"{source}\nmake()")


@pytest.mark.parametrize(
    ("first", "given", "shape"),
    [
        ("x.view(-1, 3, 8, 8)", 192, [1, 2, 6, 6]),
        ("x.permute(0, 3, 1, 2)", "9x8x3", [1, 2, 7, 6]),
        ("torch.stack([x, x, x], 1)", "9x8", [1, 2, 7, 6]),
    ],
)
def test_an_input_that_the_model_rearranges_first(first, given, shape):
    source = NET.replace("Conv1d(1, width", "Conv2d(3, width").replace("Conv1d", "Conv2d")
    assert pasted(source.replace("a(x)", f"a({first})"), input=given).layers[-1].shape == shape


def test_a_tensors_numbers_are_never_worked_out():
    width = "int(torch.tensor([1.0]).repeat(10**9).sum().item())"
    with pytest.raises(InputError, match="numbers"):
        pasted(f"nn.Sequential(nn.Conv1d(1, {width}, 1))")
