"""What `save()` writes: it changes no other network, and checkpoints fit. Also run on real MindSpore."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from msrewrite.rewrite import RewriteError, RewriteWarning, SymbolTree, fold_conv_bn, replace_layers, wrap_layers
from support.live_trees import IMAGES, X, check, filled, forget_project, load, parameter_names, run
from support.trees import cell, changes, follow, like, module

LORA = """class LoRA(nn.Cell):
    def __init__(self, base, rank=2):
        super().__init__()
        self.base = base
        self.down = nn.Dense(base.in_channels, rank, has_bias=False)
        self.up = nn.Dense(rank, base.out_channels, has_bias=False)

    def construct(self, x):
        return self.base(x) + self.up(self.down(x))
"""
STACK = """class Unit(nn.Cell):
    def __init__(self, wide):
        super().__init__()
        layers = []
        if wide:
            layers += [nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3), nn.ReLU()]
        layers.extend([nn.Conv2d(3, 3, 3), nn.BatchNorm2d(3), nn.ReLU()])
        self.body = nn.SequentialCell(layers)

    def construct(self, x):
        return self.body(x)


class Net(nn.Cell):
    def __init__(self, plan=(False, True)):
        super().__init__()
        self.conv = nn.Conv2d(3, 3, 1)
        self.bn = nn.BatchNorm2d(3)
        self.units = nn.SequentialCell([Unit(wide) for wide in plan])
        self.head = nn.Dense(4, 2)

    def construct(self, x):
        return self.head(self.units(self.bn(self.conv(x)))[0, 0])
"""
LARGE = "def large():\n    return Net((True, True, True))\n"
PASSES = {
    "swap": lambda tree, loaded: replace_layers(tree, "ReLU", "nn.Tanh()"),
    "fold": lambda tree, loaded: fold_conv_bn(tree),
    "lora": lambda tree, loaded: wrap_layers(tree, "Dense", lambda layer: loaded.LoRA(layer, 3)),
}


def check_saved(ms, edited, saved, *inputs):
    ms.save_checkpoint(edited, "edited.ckpt")
    checkpoint = ms.load_checkpoint("edited.ckpt")
    assert sorted(checkpoint) == parameter_names(saved)
    ms.load_param_into_net(saved, checkpoint)
    check(ms, saved, run(ms, edited, *(inputs or [X])), *inputs)


@pytest.mark.parametrize("edit", PASSES.values(), ids=PASSES)
def test_the_only_network_of_a_project_is_edited_where_its_layers_are_made(ms, edit):
    loaded = load(LORA, STACK)
    tree = SymbolTree.create(filled(ms, loaded.Net()))
    edit(tree, loaded)
    assert tree.get_builder_name() is None and "self.units[" not in tree.get_code() and "Unit_1" not in tree.get_code()
    tree.save()
    check_saved(ms, tree.get_network(), load().Net(), IMAGES[0])


@pytest.mark.parametrize("edit", PASSES.values(), ids=PASSES)
def test_another_variant_stays_as_it_is(ms, edit):
    loaded = load(LORA, STACK, LARGE)
    before = run(ms, filled(ms, loaded.large()), IMAGES[0])
    tree = SymbolTree.create(filled(ms, loaded.Net()))
    edit(tree, loaded)
    assert not [line for line in changes(tree) if line[0] == "-"]
    with pytest.warns(RewriteWarning, match=r"other arguments at .*net\.py:\d+.* edit_net\(Net\(\.\.\.\)\)"):
        tree.save()
    saved = load()
    np.testing.assert_array_equal(run(ms, filled(ms, saved.large()), IMAGES[0]), before)
    check_saved(ms, tree.get_network(), getattr(saved, tree.get_builder_name())(saved.Net()), IMAGES[0])


@pytest.mark.parametrize(
    ("user", "is_in_place"),
    [
        ("def build():\n    return Net((False, True))\n", True),
        ("def build(plan):\n    return Net(plan)\n\ndef main():\n    build((False, True))\n", True),
        ("def build(config):\n    return Net(config.plan)\n", True),
        ("def check(cell: Net):\n    return isinstance(cell, (Net, Unit))\n", True),
        ("def build():\n    return Net((False,))\n", False),
        ("def build(plan):\n    return Net(plan)\n\ndef main():\n    build((False, True)), build(())\n", False),
        ("def a(config):\n    return Net(config.a)\n\ndef b(config):\n    return Net(config.b)\n", False),
        ("def every(plans):\n    return [Net(plan) for plan in plans]\n", False),
        ("MODELS = {'net': Net}\n", False),
        ("class Child(Net):\n    pass\n", False),
        (cell("return self.net(x)", "self.net = Net()", name="Detector"), False),
    ],
)
def test_what_counts_as_another_user(ms, user, is_in_place):
    Path("other.py").write_text(module("from net import Net, Unit", user))
    tree = SymbolTree.create(load(STACK).Net())
    replace_layers(tree, "ReLU", "nn.Tanh()")
    assert ("nn.ReLU()" not in tree.get_code()) is is_in_place is (tree.get_builder_name() is None)


@pytest.mark.parametrize(("count", "is_in_place"), [("2", True), ("width", False), ("self.width - 1", False)])
def test_a_path_goes_into_the_constructor_only_if_its_arguments_cannot_move_it(ms, count, is_in_place):
    init = f"self.width = width\nself.seq = nn.SequentialCell([nn.Dense(width, width * 1) for _ in range({count})])"
    tree = SymbolTree.create(load(cell("return self.seq(x)", init).replace("(self):", "(self, width=3):")).Net())
    tree.replace("seq.1", [like(tree.get_node("seq.1"), "nn.Tanh()")])
    assert ("+self.seq[1] = nn.Tanh()" in changes(tree)) is is_in_place is (tree.get_builder_name() is None)


@pytest.mark.filterwarnings("ignore::msrewrite.rewrite.RewriteWarning")
def test_a_network_inside_one_of_mindspores_cells(ms):
    loaded = load(cell("return self.act(x)"))
    tree = SymbolTree.create(ms.nn.SequentialCell([loaded.Net()]))
    replace_layers(tree, "ReLU", "nn.Tanh()")
    tree.save()
    check(ms, load().edit_sequential_cell(ms.nn.SequentialCell([loaded.Net()])), np.tanh(X))


def test_all_variants_may_be_asked_for(ms):
    tree = SymbolTree.create(load(STACK, LARGE).Net(), all_variants=True)
    replace_layers(tree, "ReLU", "nn.Tanh()")
    assert sorted(line[0] for line in changes(tree)) == list("++--")


MLP = (
    "class Mlp(nn.Cell):\n    def __init__(self, act=nn.ReLU):\n        super().__init__()\n        self.act = act()\n"
)
MLP += "\n    def construct(self, x):\n        return self.act(x)\n"


@pytest.mark.parametrize("made", ["Mlp()", "Mlp(nn.ReLU)"])
def test_a_class_that_others_use_keeps_its_argument(ms, made):
    Path("other.py").write_text(module(MLP, "def default():\n    return Mlp()\n"))
    tree = SymbolTree.create(load("from other import Mlp", cell("return self.mlp(x)", f"self.mlp = {made}")).Net())
    replace_layers(tree, "ReLU", "nn.Tanh()")
    tree.save()
    check(ms, load().Net(), np.tanh(X))
    other = importlib.import_module("other")
    assert [type(each.act).__name__ for each in (other.default(), other.Mlp(ms.nn.Sigmoid))] == ["ReLU", "Sigmoid"]


DENSE = "nn.Dense(3, 3)"
CHAINED = "for step in self.seq:\n    x = step(x)\nreturn x"
CONTAINERS = {
    "a list": (f"self.seq = nn.SequentialCell([{DENSE}, nn.ReLU(), {DENSE}])", "return self.seq(x)"),
    "arguments": (f"self.seq = nn.SequentialCell({DENSE}, nn.ReLU(), {DENSE})", "return self.seq(x)"),
    "named members": (
        f"self.seq = nn.SequentialCell(OrderedDict([('a', {DENSE}), ('b', nn.ReLU()), ('c', {DENSE})]))",
        "return self.seq(x)",
    ),
    "a list that grows": (
        f"layers = [{DENSE}]\nlayers += [nn.ReLU(), {DENSE}]\nself.seq = nn.SequentialCell(layers)",
        "return self.seq(x)",
    ),
    "a CellList": (f"self.seq = nn.CellList([{DENSE}, nn.ReLU(), {DENSE}])", CHAINED),
    "append": (f"self.seq = nn.CellList()\nfor c in ({DENSE}, nn.ReLU(), {DENSE}):\n    self.seq.append(c)", CHAINED),
}
MEMBER_EDITS = {
    "insert": lambda tree: follow(tree, "seq.0"),
    "insert weights": lambda tree: follow(tree, "seq.0", DENSE),
    "erase": lambda tree: tree.erase("seq.1"),
    "wrap": lambda tree: wrap_layers(tree, "Dense", "LoRA"),
}


@pytest.mark.parametrize("edit", MEMBER_EDITS.values(), ids=MEMBER_EDITS)
@pytest.mark.parametrize(("init", "body"), CONTAINERS.values(), ids=CONTAINERS)
def test_weights_keep_their_names(ms, init, body, edit):
    net = filled(ms, load("from collections import OrderedDict", LORA, cell(body, init)).Net())
    old = {parameter.name: parameter.asnumpy().copy() for parameter in net.get_parameters()}
    tree = SymbolTree.create(net)
    edit(tree)
    edited = tree.get_network()
    tree.save()
    saved = load().Net()
    check_saved(ms, edited, saved)
    for name, values in old.items():
        np.testing.assert_array_equal(saved.parameters_dict()[name].asnumpy(), values)


@pytest.mark.parametrize("edit", MEMBER_EDITS.values(), ids=MEMBER_EDITS)
@pytest.mark.parametrize("container", ["a list", "named members", "a list that grows", "a CellList"])
def test_weights_keep_their_names_in_a_tree_made_from_source(ms, container, edit):
    init, body = CONTAINERS[container]
    old = parameter_names(load("from collections import OrderedDict", LORA, cell(body, init)).Net())
    tree = SymbolTree.from_file("net.py", "Net")
    edit(tree)
    assert set(old) <= set(parameter_names(tree.get_network()))


def test_a_wrapper_that_hides_its_layer_is_reported(ms):
    load("def wrap(layer):\n    return nn.SequentialCell([layer])\n", cell("return self.fc(x)"))
    tree = SymbolTree.from_file("net.py")
    wrap_layers(tree, "Dense", "wrap")
    with pytest.warns(RewriteWarning, match="old checkpoints will not load"):
        tree.save()


PAIR = "self.conv = nn.Conv2d(3, 2, 1){0}\nself.bn = nn.BatchNorm2d(2){0}\n"


@pytest.mark.parametrize("others", ["", "class Child(Net):\n    pass\n"])
@pytest.mark.filterwarnings("ignore::msrewrite.rewrite.RewriteWarning")
def test_a_folded_convolution_keeps_its_settings(ms, others):
    hook = "calls = []\n\ndef count(cell, inputs):\n    calls.append(1)\n"
    init = PAIR.format(".to_float(mindspore.float16)")
    init += "self.conv.weight.requires_grad = False\nself.conv.register_forward_pre_hook(count)"
    loaded = load("import mindspore", hook, cell("return self.bn(self.conv(x))", init), others)
    tree = SymbolTree.create(loaded.Net())
    assert fold_conv_bn(tree) == 1
    edited = tree.get_network()
    tree.save()
    saved = load()
    rebuilt = saved.edit_net(saved.Net()) if others else saved.Net()
    for home, network in ((loaded, edited), (saved, rebuilt)):
        assert network(ms.Tensor(IMAGES[0])).dtype == ms.float16 and home.calls == [1]
        assert not network.conv.weight.requires_grad and parameter_names(network) == ["conv.bias", "conv.weight"]


@pytest.mark.parametrize(
    ("more", "body", "cause"),
    [
        ("self.conv.register_forward_hook(print_nothing)", "", "a hook needs the value"),
        ("self.bn.to_float(mindspore.float16)", "", "another precision"),
        ("", " + self.conv(x)", "also used without it"),
        ("", " * self.conv.weight.sum()", "also used without it"),
    ],
)
def test_what_is_not_folded_is_reported(ms, more, body, cause):
    hook = "import mindspore\n\ndef print_nothing(cell, inputs, output):\n    pass\n"
    tree = SymbolTree.create(load(hook, cell(f"return self.bn(self.conv(x)){body}", PAIR.format("") + more)).Net())
    with pytest.warns(RewriteWarning, match=f"\\(bn\\).*{cause}"):
        assert fold_conv_bn(tree) == 0
    assert tree.diff() == ""


def test_layers_inside_those_of_mindspore_are_reported(ms):
    tree = SymbolTree.create(load(cell("return self.fc(x)", "self.fc = nn.Dense(3, 3, activation='relu')")).Net())
    with pytest.warns(RewriteWarning, match="fc at .*Dense holds 1"):
        assert replace_layers(tree, ms.nn.ReLU, "nn.Tanh()") == []


def test_a_replacement_must_fit_the_call(ms):
    tree = SymbolTree.create(load(cell("return ops.concat((x, x), axis=1)", "")).Net())
    with pytest.raises(RewriteError, match="does not take these arguments"):
        replace_layers(tree, ms.ops.concat, "nn.Softmax()")


def test_arguments_change_after_to_float(ms):
    net = load(
        "import mindspore", cell("return self.fc(x)", "self.fc = nn.Dense(3, 3).to_float(mindspore.float16)")
    ).Net()
    tree = SymbolTree.create(net)
    tree.get_node("fc").set_init_arg("out_channels", 2)
    result = tree.get_network()(ms.Tensor(X))
    assert (result.shape, result.dtype) == ((2, 2), ms.float16)
    assert changes(tree)[1:] == ["+self.fc = nn.Dense(3, 2).to_float(mindspore.float16)"]


def test_precision_and_recomputation_reach_the_source(ms):
    ms.set_context(mode=ms.GRAPH_MODE)  # 1.10 and 2.0 refuse `recompute` in eager mode
    loaded = load(STACK)
    alive, from_source = SymbolTree.create(loaded.Net()), SymbolTree.from_file("net.py")
    for tree in (alive, from_source):
        with tree.transaction():
            tree.get_node("head").to_float(ms.float16)
            for node in tree.find_nodes(("Unit", "Dense")):
                node.recompute()
        added = [line for line in changes(tree) if line[0] == "+"]
        assert "+self.head = nn.Dense(4, 2).to_float(ms.float16)" in added
        assert [line for line in added if "recompute" in line] == ["+self.recompute()", "+self.head.recompute()"]
        assert tree.get_network()(ms.Tensor(IMAGES[0])).dtype == ms.float16
    assert alive.get_origin_network()(ms.Tensor(IMAGES[0])).dtype == ms.float32


def test_a_recomputed_cell_runs_its_edited_method(ms):
    ms.set_context(mode=ms.GRAPH_MODE)  # 1.10 and 2.0 refuse `recompute` in eager mode
    block = cell("return self.act(x)", "self.act = nn.ReLU()\nself.recompute()", name="Block")
    tree = SymbolTree.create(load(block, cell("return self.block(x)", "self.block = Block()")).Net())
    follow(tree, "block.act")
    np.testing.assert_allclose(run(ms, tree.get_network(), X), np.tanh(np.maximum(X, 0)).ravel(), rtol=1e-4)


def test_a_network_that_was_edited_and_then_changed_by_hand_is_not_saved(ms):
    first = SymbolTree.create(load(cell("return self.act(self.fc(x))")).Net())
    replace_layers(first, "ReLU", "nn.Tanh()")
    edited = first.get_network()
    edited.fc = ms.nn.Dense(3, 2)
    second = SymbolTree.create(edited)
    second.replace("act", [like(second.get_node("act"), "nn.Sigmoid()")])
    assert second.get_network()(ms.Tensor(X)).shape == (2, 2)
    with pytest.raises(RewriteError, match="lacks the edits"):
        second.save()


def test_edits_go_on_after_a_save(ms):
    loaded = load(LORA, STACK)
    first = SymbolTree.create(filled(ms, loaded.Net()).set_train())
    PASSES["lora"](first, loaded)
    first.save()
    second = SymbolTree.create(first.get_network().set_train(False))
    assert fold_conv_bn(second) == 4
    second.save()
    forget_project()
    check_saved(ms, second.get_network(), load().Net(), IMAGES[0])


def test_a_tuple_that_grows_in_many_lines_opens(ms):
    init = "self.sizes = ()\n" + "".join(f"self.sizes = self.sizes + ({number},)\n" for number in range(20))
    load(cell("return self.act(x) * self.sizes[0]", init + "self.act = nn.ReLU()"))
    assert [node.get_name() for node in SymbolTree.from_file("net.py").find_nodes("ReLU")] == ["act"]
