"""Values from inside a network, and what each node costs. Also run on real MindSpore."""

import numpy as np
import pytest

from msrewrite.rewrite import RewriteError, RewriteWarning, SymbolTree, replace_layers
from support.live_trees import IMAGES, X, check, filled, load
from support.trees import cell, construct_of, follow

BLOCK = cell("y = self.fc(x)\ny += x\nreturn self.act(y)", name="Block")
HELPER = "\n    def features(self, x):\n        return self.block(x), x\n"
BLOCKS = "[Block(), Block()]"
PLACES = {
    "a sub-Cell": ("self.block = Block()", "return self.block(x)", "block.fc"),
    "a helper method": ("self.block = Block()", "y, _ = self.features(x)\nreturn y", "block.fc"),
    "a SequentialCell": (f"self.seq = nn.SequentialCell({BLOCKS})", "return self.seq(x)", "seq.0.fc"),
    "nested containers": (
        f"self.seq = nn.SequentialCell([nn.SequentialCell({BLOCKS})])",
        "return self.seq(x)",
        "seq.0.0.fc",
    ),
    "a loop": (f"self.seq = nn.CellList({BLOCKS})", "for each in self.seq:\n    x = each(x)\nreturn x", "seq.0.fc"),
    "an index": (f"self.seq = nn.CellList({BLOCKS})", "return self.seq[1](self.seq[0](x))", "seq.0.fc"),
    "either of two calls": (
        f"self.seq = nn.SequentialCell({BLOCKS})\nself.skip = False",
        "if self.skip:\n    return x + self.seq(x)\nreturn self.seq(x)",
        "seq.0.fc",
    ),
    "a container that may be None": (
        f"self.seq = nn.SequentialCell({BLOCKS})",
        "if self.seq is not None:\n    x = self.seq(x)\nreturn x",
        "seq.0.fc",
    ),
    "one arm": ("self.block = Block()\nself.on = True", "if self.on:\n    x = self.block(x)\nreturn x", "block.fc"),
}


def compiles(ms, init):
    """Graph mode of 1.10 and 2.0 cannot index a SequentialCell."""
    return "SequentialCell" not in init or not ms.__version__.startswith(("1.", "2.0."))


@pytest.mark.parametrize(("init", "body", "path"), PLACES.values(), ids=PLACES)
def test_any_node_can_be_returned(ms, init, body, path):
    net = filled(ms, load(BLOCK, cell(body, init) + HELPER * ("features" in body)).Net())
    tree = SymbolTree.create(net)
    node = tree.get_node(path)
    fc = node.get_instance()
    expected = [net(ms.Tensor(X)).asnumpy(), X @ fc.weight.asnumpy().T + fc.bias.asnumpy()]
    tree.append_output(node)
    assert node.get_path() == path
    check(ms, tree.get_network(), expected, in_graph_mode=compiles(ms, init))
    tree.save()
    check(ms, filled(ms, load().Net()), expected, in_graph_mode=compiles(ms, init))


LIST = f"self.seq = nn.CellList({BLOCKS})"
LOOPS = {
    "a residual": (LIST, "for each in self.seq:\n    x = each(x * 2) + x\nreturn x"),
    "enumerate": (LIST, "for i, each in enumerate(self.seq):\n    y = each(x)\n    x = y + i\nreturn x"),
    "enumerate from 1": (LIST, "for i, each in enumerate(self.seq, 1):\n    x = each(x=x + i)\nreturn x"),
    "zip": (LIST, "for scale, each in zip((2, 3), self.seq):\n    x = each(x) * scale\nreturn x"),
    "range": (LIST, "for i in range(len(self.seq)):\n    x = self.seq[i](x)\nreturn x"),
    "backwards": (LIST, "for i in range(2):\n    x = self.seq[-1 - i](x)\nreturn x"),
    "a variable": (LIST, "for i in range(2):\n    each = self.seq[i]\n    x = each(x)\nreturn x"),
    "a list of sequences": (
        f"self.seq = nn.CellList([nn.SequentialCell({BLOCKS}), nn.SequentialCell({BLOCKS})])",
        "x = self.seq[0](x)\nfor i in range(1, 2):\n    x = self.seq[i](x)\nreturn x",
    ),
    "a list of lists": (
        f"self.seq = nn.CellList([nn.CellList({BLOCKS}), nn.CellList({BLOCKS})])",
        "for i in range(2):\n    stage = self.seq[i]\n    for each in stage:\n        x = each(x)\nreturn x",
    ),
}


def result_in_a_run(ms, net, layer):
    """What a layer gives in the network as it is."""
    seen, construct = [], layer.construct
    vars(layer)["construct"] = lambda *args, **kwargs: seen.append(construct(*args, **kwargs) + 0) or seen[-1] + 0
    net(ms.Tensor(X))
    del vars(layer)["construct"]
    return seen[-1].asnumpy()


@pytest.mark.parametrize(("init", "body"), LOOPS.values(), ids=LOOPS)
def test_members_that_a_loop_calls_can_be_returned(ms, init, body):
    net = filled(ms, load(BLOCK, cell(body, init)).Net())
    tree = SymbolTree.create(net)
    layers = tree.find_nodes("Dense")
    nodes = [layers[-1], tree.find_nodes("Block")[0], layers[0]]
    expected = [net(ms.Tensor(X)).asnumpy(), *(result_in_a_run(ms, net, node.get_instance()) for node in nodes)]
    for node in nodes:
        tree.append_output(node)
    check(ms, tree.get_network(), expected, in_graph_mode=compiles(ms, init))
    assert tree.lint() == [] and tree.profile(ms.Tensor(X))[layers[0]].calls == 1
    tree.save()
    check(ms, filled(ms, load().Net()), expected, in_graph_mode=compiles(ms, init))


def test_a_loop_gets_one_branch_for_each_member_that_is_returned(ms):
    load(BLOCK, cell("for each in self.seq:\n    # why\n    x = each(x)  # how\nreturn x", LIST))
    tree = SymbolTree.from_file("net.py")
    call = tree.get_node("each")
    for path in ("seq.1.act", "seq.0"):
        tree.append_output(tree.get_node(path))
    assert construct_of(tree).splitlines() == [
        "block_out = None",
        "act_out = None",
        "for index, each in enumerate(self.seq):",
        "    # why",
        "    if index == 1:",
        "        x, act_out = self.seq[1](x)",
        "    elif index == 0:",
        "        x = self.seq[0](x)",
        "        block_out = x",
        "    else:",
        "        x = each(x)  # how",
        "return x, act_out, block_out",
    ]
    assert tree.get_node("if_node").get_source() == "if index == 1:"
    for edit in (lambda: follow(tree, call), lambda: tree.erase(call), lambda: call.set_arg(0, "x")):
        with pytest.raises(RewriteError, match="before adding outputs"):
            edit()
    assert tree.undo() and tree.undo() and tree.diff() == ""


def test_a_layer_that_an_outer_cell_calls_too_is_refused(ms):
    inner = cell("return self.block(x)", "self.block = Block()", name="Inner")
    tree = SymbolTree.create(load(BLOCK, inner, cell("return self.a(x) + self.a.block(x)", "self.a = Inner()")).Net())
    with pytest.raises(RewriteError, match=r"Net uses a\.block itself"):
        tree.append_output(tree.get_node("a.block.fc"))


def test_several_nodes_in_place_of_the_result(ms):
    net = filled(ms, load(BLOCK, cell("return self.seq(x)", f"self.seq = nn.SequentialCell({BLOCKS})")).Net())
    tree = SymbolTree.create(net)
    tree.set_output(0, tuple(map(tree.get_node, ["seq.1.act", "seq.0", "seq"])))
    whole = net(ms.Tensor(X)).asnumpy()
    expected = [whole, net.seq[0](ms.Tensor(X)).asnumpy(), whole]
    check(ms, tree.get_network(), expected, in_graph_mode=compiles(ms, "SequentialCell"))
    with pytest.raises(RewriteError, match="before adding outputs"):
        replace_layers(tree, "Block", "nn.Tanh()")


def test_other_callers_of_a_helper_method_are_reported(ms):
    net = cell("return self.features(x)[0]", "self.block = Block()") + HELPER
    load(BLOCK, net, "def embed(net, x):\n    return net.features(x)\n")
    tree = SymbolTree.from_file("net.py")
    tree.append_output(tree.get_node("block"))
    with pytest.warns(RewriteWarning, match=r"Net.features now returns more, and net.py:\d+ may call it"):
        tree.save()


def test_from_source_only_the_lines_on_the_way_change(ms):
    load(BLOCK, cell("x = self.block(x)  # first\nreturn x", "self.block = Block()"))
    tree = SymbolTree.from_file("net.py")
    tree.append_output(tree.get_node("block.act"))
    assert construct_of(tree) == "x, act_out = self.block(x)  # first\nreturn x, act_out"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return [each(x) for each in self.seq]", "does not tell which member"),
        ("for each in self.seq[::-1]:\n    x = each(x)\nreturn x", "does not tell which member"),
        ("for each in self.seq:\n    x = ops.grad(each)(x)\nreturn x", "does not tell which member"),
        ("each = self.seq[0]\nif x.ndim:\n    each = self.seq[1]\nreturn each(x)", "does not tell which member"),
        ("i = 0\neach = self.seq[i]\ni = 1\nreturn each(x)", "does not tell which member"),
        ("return self.seq[int(x.sum())](x)", "does not tell which member"),
    ],
)
def test_a_member_that_no_call_singles_out_is_refused(ms, body, cause):
    tree = SymbolTree.create(load(BLOCK, cell(body, f"self.seq = nn.CellList({BLOCKS})")).Net())
    with pytest.raises(RewriteError, match=cause):
        tree.append_output(tree.get_node("seq.0.fc"))
    assert tree.diff() == ""


def test_shapes_parameters_and_operations(ms):
    stem = "nn.SequentialCell([nn.Conv2d(3, 6, 3, 2, group=3, has_bias=True), nn.BatchNorm2d(6), nn.ReLU()])"
    init = f"self.stem = {stem}\nself.block = Block()\nself.unused = nn.Dense(1, 1)"
    body = "x = self.stem(x).reshape(-1, 3)\ny = self.block(self.block(x))\nreturn ops.matmul(y, x.T), x > 0"
    net = load(BLOCK, cell(body, init)).Net().set_train()
    tree = SymbolTree.create(net)
    found = {node.get_path(): each for node, each in tree.profile(ms.Tensor(IMAGES[0])).items()}
    values = 2 * 6 * 2 * 2
    assert found["input_x"].shapes == ((2, 3, 4, 4),) and "unused" not in found
    assert found["stem.0"] == (((2, 6, 2, 2),), ("float32",), 6 * 9 + 6, values * (2 * 9 + 1), 1)
    assert found["stem"][2:] == (60 + 4 * 6, values * (19 + 2 + 1), 1)
    assert found["block.fc"][2:] == (12, 2 * values * (2 * 3 + 1), 2)
    assert found["block"].flops == found["block_1"].flops == values * (7 + 1 + 1)
    assert (found["matmul"].shapes, found["matmul"].flops, found["reshape"].flops) == (((16, 16),), 16 * 16 * 2 * 3, 0)
    assert found["return"].dtypes == ("float32", "bool")
    assert net.training and not np.any(net.stem[1].moving_mean.asnumpy())


def test_shapes_need_a_run():
    with pytest.raises(RewriteError, match="live tree"):
        SymbolTree.from_source("from mindspore import nn\n" + BLOCK).profile()
