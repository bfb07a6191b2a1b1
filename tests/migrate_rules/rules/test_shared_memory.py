"""Where a copy is made and where none is. fixtures/programs/shared_memory.txt runs such programs on real MindSpore."""

import pytest

from support.projects import port_project

HEAD = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\nKEPT = np, ms, nn, ops\n"
HEAD += "t = Tensor(a, ms.float32)\n"
EAGER, GRAPH = (f"ms.set_context(mode=ms.{mode}_MODE)\n" for mode in ("PYNATIVE", "GRAPH"))
SWAP = (
    "class N(nn.Cell):\n    def construct(self, x):\n        y = x[0]\n        x[0] = x[1]\n        return y\nN()(t)\n"
)
LOAD = "saved = ms.load_checkpoint('a')\n"
BLOCK = (
    "class N(nn.Cell):\n    def __init__(self):\n        self.layer = {}\n    def construct(self, x):\n"
    "        out = self.layer(x)\n        {}\n        return out\n"
)
SOURCE = "def rows():\n{}\nms.dataset.GeneratorDataset(rows, ['a'])\n"


@pytest.mark.parametrize(
    "code",
    [
        "row = t[0]\nprint(row)\nt[0] = 0",
        "t[0] = 0\nrow = t[0]\nprint(row)",
        "row = t[0]\nt[0] = 0\nprint(row.shape, len(row))",
        "row = t[0]\nrow[1] = 0\nprint(t)",
        "row = t[t > 0]\nt[0] = 0\nprint(row)",
        "row = t[0]\nt[t > 0] = 0\nprint(row)",
        "row = t[0] * 2\nt[0] = 0\nprint(row)",
        "row = t[0]\nif c:\n    t[0] = 0\nelse:\n    print(row)",
        "for n in range(3):\n    row = t[n]\n    print(row)\n    t[n] = 0",
        "u = Tensor(b, ms.float32)\nu[:] = t\nu[...] = t * 2\nu[...] = 0\nnp.ones(3)[...] = t",
        "t[0] = t[1]\nt[:, 0] = t[:, 1] + t[:, 0]",
        "whole = t.astype(ms.int32)\nwhole[0] = 0\nprint(t)",
        "def f():\n    flat = ops.exp(t).reshape(-1)\n    flat[0] = 0\n    return flat",
        "b = np.ones(3)\nrow = b[:1]\nb[0] = 0\nprint(row)",
        GRAPH + SWAP,
        f"{LOAD}ms.load_param_into_net(net, saved)\nprint(saved['epoch'])",
        f"{LOAD}if c:\n    ms.load_param_into_net(net, saved)\nelse:\n    ms.load_param_into_net(other, saved)",
        "saved = ms.load_checkpoint('a', net)\nms.load_param_into_net(net, saved)",
        f"{LOAD}ms.load_param_into_net(net, saved)\nms.load_param_into_net(nn.Adam(weights), saved)",
        f"{LOAD}net.gamma.set_data(saved['gamma'].data)\nnet.beta.set_data(saved['beta'].data)",
        "for net in nets:\n    ms.load_param_into_net(net, ms.load_checkpoint('a'))",
        "def load():\n    return ms.load_checkpoint('a')\nfor net in nets:\n    ms.load_param_into_net(net, load())",
        f"{LOAD}for p in net.get_parameters():\n    p.set_data(saved[p.name].data)",
        "for p in net.get_parameters():\n    p.set_data(p.data.astype(ms.float32))",
        "for p in net.get_parameters():\n    w = Tensor(np.ones(p.shape))\n    p.set_data(w)",
        "for p, q in zip(a.get_parameters(), b.get_parameters()):\n    p.set_data(0.9 * p + 0.1 * q)",
        SOURCE.format("    for n in range(3):\n        row = np.zeros(2)\n        row[:] = n\n        yield (row,)"),
        SOURCE.format("    data = np.zeros((3, 2))\n    data[0] = 1\n    for n in range(3):\n        yield (data[n],)"),
        GRAPH + BLOCK.format("nn.BatchNorm2d(3)", "out += x"),
        GRAPH + BLOCK.format("nn.SequentialCell([nn.ReLU(), nn.BatchNorm2d(3)])", "out += x"),
        EAGER + BLOCK.format("nn.Sigmoid()", "out += x") + "N()(t)",
        "total = 0\nfor n in range(3):\n    total += t",
    ],
)
def test_no_copy_where_no_write_reaches_a_value_that_is_read(tmp_path, code):
    assert port_project(tmp_path, {"main.py": HEAD + code}) == ({}, [])


@pytest.mark.parametrize(
    ("code", "ported"),
    [
        (EAGER + SWAP, "y = x[0].copy()"),
        ("def scaled(x):\n    x *= 2\n    return x\nprint(scaled(t), t)", "x = x * 2"),
        ("ids = Tensor(a, ms.int64)\nrow = ids[0]\nids[0] = 0\nprint(row)", "ops.Identity()(ids[0])"),
        ("for n in range(3):\n    if n:\n        t[0] = 0\n        print(row)\n    row = t[0]", "row = t[0].copy()"),
        (
            f"{LOAD}part = {{k: v for k, v in saved.items()}}\nms.load_param_into_net(net, part)\n"
            "ms.load_param_into_net(other, saved)",
            "(net, deepcopy(part))\nms.load_param_into_net(other, saved)",
        ),
        ("saved = ms.load_checkpoint('a', net)\nms.load_param_into_net(other, saved)", "deepcopy(saved)"),
        (GRAPH + BLOCK.format("nn.Sigmoid()", "out += x"), "out = out + x"),
        (GRAPH + BLOCK.format("nn.BatchNorm2d(3)", "out *= x"), "out = out * x"),
        (GRAPH + BLOCK.format("nn.BatchNorm2d(3)", "kept = out\n        out += kept"), "out = out + kept"),
    ],
)
def test_a_copy_where_one_does(tmp_path, code, ported):
    changed, left = port_project(tmp_path, {"main.py": HEAD + code})
    assert (ported in changed["main.py"], left) == (True, [])


def test_a_write_in_another_module_counts(tmp_path):
    files = {
        "masks.py": "def mask(scores):\n    scores[0] = 0\n    return scores\n",
        "main.py": f"{HEAD}from masks import mask\nprint(mask(t.reshape(-1)), t)\n",
    }
    assert port_project(tmp_path, files) == ({"main.py": files["main.py"].replace("(-1)", "(-1).copy()")}, [])


def test_a_view_that_also_writes_back_is_reported(tmp_path):
    code = "row = t[0]\nrow[0] = 1\nt[0] = 2\nprint(row)"
    assert port_project(tmp_path, {"main.py": HEAD + code}) == ({}, ["main.py review shared-views"])
