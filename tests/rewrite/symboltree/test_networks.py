"""Edited networks compute the right numbers.

These tests run on the reference runtime, and test_real_mindspore.py runs them again on each real release. Expected
values come from NumPy, or from the untouched layers called one by one.
"""

import doctest
import importlib
import importlib.util
import sys
import types

import numpy as np
import pytest

from msrewrite.rewrite import (
    CellNotFoundError,
    Node,
    NodeType,
    RewriteError,
    RewriteWarning,
    SymbolTree,
    fold_conv_bn,
    replace_layers,
    wrap_layers,
)
from support import fences
from support.live_trees import IMAGES, X, check, filled, forget_project, load, parameter_names, run
from support.trees import cell, changes, constant, follow, layer, like, module, named, names

BLOCK = cell("return self.act(self.fc(x))", name="Block")


def dense(fc, x):
    return x @ fc.weight.asnumpy().T + fc.bias.asnumpy()


def block(part, x, activation=lambda x: np.maximum(x, 0)):
    return activation(dense(part.fc, x))


def twin_net_by_hand(ms, net):
    """TwinNet with the three edits of `edit_twin_net`."""

    def unit(part, x, activation):
        return activation(part.norm(part.conv(ms.Tensor(x))).asnumpy())

    def encode(image):
        x = unit(net.encoder.stem, image, lambda x: x)
        x = x + unit(net.encoder.refine, x, np.tanh)
        scales = 1 / (1 + np.exp(-dense(net.encoder.gate.excite[0], x.mean((2, 3)))))
        return (x * scales[:, :, None, None]).mean((2, 3)), scales

    (a, scales), (b, _) = map(encode, IMAGES)
    heads = [dense(net.same.fc, np.tanh(-abs(a - b))), dense(net.kind.fc, a)]
    return np.concatenate([*(head.ravel() / net.same.temperature.asnumpy() for head in heads), scales.ravel()])


def edit_twin_net(tree, tanh, negative):
    follow(tree, "distance", negative)
    tree.replace("encoder.refine.act", [like(tree.get_node("encoder.refine.act"), tanh)])
    tree.get_node("encoder.stem.act").replace_all_uses_with(tree.get_node("encoder.stem.norm"))
    tree.erase("encoder.stem.act")


def test_insert_replace_and_erase_at_depth(ms, tmp_path):
    net = filled(ms, importlib.import_module("twin_net").TwinNet())
    before, files, path = run(ms, net, *IMAGES), set(tmp_path.iterdir()), list(sys.path)
    tree = SymbolTree.create(net)
    edit_twin_net(tree, ms.nn.Tanh(), ms.ops.Neg())
    new = tree.get_network()
    assert (set(tmp_path.iterdir()), sys.path) == (files, path)
    check(ms, new, twin_net_by_hand(ms, net), *IMAGES)
    check(ms, net, before, *IMAGES)
    assert isinstance(new, type(net)) and parameter_names(new) == parameter_names(net)
    assert {id(each) for each in new.get_parameters()} == {id(each) for each in net.get_parameters()}
    new.set_train()
    assert not any(part.training for _, part in net.cells_and_names())


def test_source_and_live_trees_agree(ms):
    from_source = SymbolTree.from_file("twin_net.py")
    alive = SymbolTree.create(importlib.import_module("twin_net").TwinNet())
    for tree in (from_source, alive):
        edit_twin_net(tree, "nn.Tanh()", ms.ops.Neg())
    facts = [
        [(n.get_name(), n.get_node_type(), n.get_location()[1]) for n in t.all_nodes()] for t in (from_source, alive)
    ]
    assert facts[0] == facts[1] and from_source.diff() == alive.diff()
    unsaved = filled(ms, from_source.get_network(width=2))
    check(ms, unsaved, twin_net_by_hand(ms, unsaved), *IMAGES)
    alive.save()
    forget_project()
    saved = filled(ms, importlib.import_module("twin_net").TwinNet())
    check(ms, saved, twin_net_by_hand(ms, saved), *IMAGES)


def test_an_edited_network_trains_and_its_checkpoint_fits_the_original(ms):
    net = filled(ms, load(cell("return self.act(self.fc(x))")).Net())
    tree = SymbolTree.create(net)
    wrap_layers(tree, ms.nn.Dense, importlib.import_module("half").Half)
    new = tree.get_network()
    gradients = ms.ops.GradOperation(get_by_list=True)(new, ms.ParameterTuple(new.trainable_params()))(ms.Tensor(X))
    np.testing.assert_allclose(gradients[1].asnumpy(), 0.5 * (dense(net.fc, X) > 0).sum(0))
    ms.save_checkpoint(new, "new.ckpt")
    assert sorted(ms.load_checkpoint("new.ckpt")) == parameter_names(net) == ["fc.bias", "fc.weight"]


def test_new_parameters_are_named_by_their_place(ms):
    tree = SymbolTree.create(load(BLOCK, cell("return self.block(x)", "self.block = Block()")).Net().set_train())
    tree.replace("block.fc", [like(tree.get_node("block.fc"), ms.nn.Dense(3, 3, has_bias=False))])
    follow(tree, "block", ms.nn.Dense(3, 2, has_bias=False), name="head")
    new = tree.get_network()
    assert parameter_names(new) == ["block.fc.weight", "head.weight"] and new.head.training


def test_calls_that_shared_their_weights_still_do(ms):
    tree = SymbolTree.create(load(cell("return self.fc(self.fc(x))")).Net())
    replace_layers(tree, ms.nn.Dense, "nn.Dense(3, 3, has_bias=False)")
    new = filled(ms, tree.get_network())
    assert parameter_names(new) == ["fc.weight"]
    check(ms, new, X @ new.fc.weight.asnumpy().T @ new.fc.weight.asnumpy().T)


def test_a_layer_that_is_made_where_it_is_called_cannot_be_wrapped(ms):
    tree = SymbolTree.create(load(cell("return nn.ReLU()(x)", "")).Net())
    with pytest.raises(RewriteError, match="no layer to wrap"):
        wrap_layers(tree, ms.nn.ReLU, importlib.import_module("half").Half)


HOLDINGS = {
    "a helper method": ("self.fc = nn.Dense(3, 3)", "return self.step(x)\n"),
    "an index": ("self.cells_ = nn.CellList([nn.Dense(3, 3)])", "return self.cells_[0](x)"),
    "a loop": ("self.all = nn.CellList([nn.Dense(3, 3) for _ in 'a'])", "for c in self.all:\n    x = c(x)\nreturn x"),
    "a comprehension": ("self.fc = nn.Dense(3, 3)", "return [self.fc(each) for each in (x,)][0]"),
    "getattr": ("setattr(self, 'fc0', nn.Dense(3, 3))\nself.key = 'fc0'", "return getattr(self, self.key)(x)"),
    "a plain list": ("self.fc = nn.Dense(3, 3)\nself.plain = [self.fc]", "return self.plain[0](x)"),
    "a closure": ("self.fc = nn.Dense(3, 3)\nself.later = lambda x: self.fc(x)", "return self.later(x)"),
    "a longer path": ("self.block = Block()", "return self.block.fc(x)"),
    "a composite layer": ("self.fc = nn.DenseBnAct(3, 3)", "return self.fc(x)"),
    "a subclass of a container": ("self.stack = Stack()", "return self.stack(x)"),
    "a shared helper": ("self.a = stage()\nself.b = stage()", "return self.b(x)"),
}
HELPERS = """class Stack(nn.SequentialCell):
    def __init__(self):
        super().__init__([nn.Dense(3, 3)])

def stage():
    return nn.SequentialCell([nn.SequentialCell([nn.Dense(3, 3)])])
"""


@pytest.mark.parametrize(("init", "body"), HOLDINGS.values(), ids=HOLDINGS)
def test_wrapping_reaches_a_layer_however_it_is_held(ms, init, body):
    step = "\n    def step(self, x):\n        return self.fc(x)\n" * ("step" in body)
    net = filled(ms, load(BLOCK, HELPERS, cell(body, init) + step).Net())
    expected = run(ms, net, X) * 0.5
    tree = SymbolTree.create(net)
    wrap_layers(tree, ms.nn.Dense, importlib.import_module("half").Half)
    np.testing.assert_allclose(run(ms, tree.get_network(), X), expected, rtol=1e-5)
    tree.save()
    saved = load().Net()
    for parameter in saved.get_parameters():
        parameter.set_data(ms.Tensor(np.ones(parameter.shape, np.float32)))
    np.testing.assert_allclose(run(ms, saved, X), np.repeat(X.sum(1) + 1, 3) * 0.5, rtol=1e-5)


def test_saved_wrappers_of_members_whose_parameters_have_long_names(ms):
    deep = "def deep():\n    return nn.SequentialCell([nn.SequentialCell([Block()]), nn.Dense(3, 3)])\n"
    net = filled(ms, load(BLOCK, deep, cell("return self.body(x)", "self.body = deep()")).Net())
    tree = SymbolTree.create(net)
    wrap_layers(tree, ms.nn.Dense, importlib.import_module("half").Half)
    tree.save()
    check(ms, filled(ms, load().Net()), dense(net.body[1], block(net.body[0][0], X) / 2) / 2)


STAGE = "def stage():\n    return nn.SequentialCell([Block() for _ in range(2)])\n"


def test_one_instance_from_a_loop(ms):
    net = filled(ms, load(BLOCK, STAGE, cell("return self.body(x)", "self.body = stage()")).Net())
    tree = SymbolTree.create(net)
    tree.replace("body.1.act", [like(tree.get_node("body.1.act"), ms.nn.Tanh(), "soft")])
    follow(tree, "body.1", ms.nn.LeakyReLU(0.5))
    expected = block(net.body[1], block(net.body[0], X), lambda x: np.maximum(np.tanh(x), np.tanh(x) / 2))
    check(ms, tree.get_network(), expected)
    tree.save()
    check(ms, filled(ms, load().Net()), expected)


def test_every_instance_through_the_class(ms):
    net = filled(ms, load(BLOCK, STAGE, cell("return self.body(x)", "self.body = stage()")).Net())
    tree = SymbolTree.create(net)
    shared = tree.get_node("body.0").get_sub_tree(shared=True)
    wrap_layers(shared, ms.nn.Dense, importlib.import_module("half").Half)
    follow(shared, "act", ms.nn.Dense(3, 3, weight_init="ones", has_bias=False), "mix")
    expected = X
    for each in net.body:
        expected = block(each, expected) / 2 @ np.ones((3, 3))
    new = tree.get_network()
    check(ms, new, expected)
    assert set(parameter_names(new)) - set(parameter_names(net)) == {"body.0.mix.weight", "body.1.mix.weight"}
    assert (
        "Block_1" not in tree.get_code()
        and '+self.mix = nn.Dense(3, 3, weight_init="ones", has_bias=False)' in changes(tree)
    )


def test_ordinary_python_survives(ms):
    source = """
def make(scale):
    class Base(nn.Cell):
        def construct(self, x):
            return x + 1

    class Net(Base):
        def __init__(self):
            super().__init__()
            self.__shift = 2.0

        def construct(self, x, *, flip=False):
            x = super().construct(x) * scale
            return (flip and -x) or x + self.__shift
    return Net()
"""
    tree = SymbolTree.create(load(source).make(3.0))
    tree.insert(tree.after("input_flip"), layer(ms.ops.Abs()))
    np.testing.assert_allclose(run(ms, tree.get_network(), X), ((abs(X) + 1) * 3 + 2).ravel())


def test_an_inherited_construct_and_super_in_graph_mode(ms):
    child = "class Child(Block):\n    def construct(self, x):\n        return super().construct(x) + 1\n"
    net = filled(ms, load(BLOCK, child, "class Net(Child):\n    pass\n").Net())
    tree = SymbolTree.create(net)
    follow(tree, "input_x", ms.ops.Neg())
    replace_layers(tree, ms.nn.ReLU, "nn.Tanh()")
    check(ms, tree.get_network(), block(net, -X, np.tanh) + 1)


def test_functions_tensors_and_dtypes_as_arguments(ms):
    tree = SymbolTree.create(load(cell("return x", "")).Net())
    offset = constant(ms.Tensor(np.array([1, 2, 3], np.float32)))
    last = tree.insert(tree.after("input_x"), Node.create_call_function(ms.ops.add, ["x"], [*names(["x"]), offset]))
    tree.insert(tree.after(last), Node.create_call_cell(ms.ops.Cast(), ["x"], [*names(["x"]), constant(ms.int32)]))
    check(ms, tree.get_network(), np.trunc(X + np.array([1, 2, 3])))
    tree.save()
    check(ms, load().Net(), np.trunc(X + np.array([1, 2, 3])))


def test_an_edited_network_can_be_opened_again(ms):
    net = filled(ms, load(cell("return self.act(self.fc(x))")).Net())
    first = SymbolTree.create(net)
    follow(first, "fc", ms.ops.Neg())
    second = SymbolTree.create(first.get_network())
    follow(second, "act", ms.nn.Tanh(), "last")
    check(ms, second.get_network(), np.tanh(np.maximum(-dense(net.fc, X), 0)))
    assert "Tanh" not in first.get_code()
    second.save()
    check(ms, filled(ms, load().Net()), np.tanh(np.maximum(-dense(net.fc, X), 0)))


def test_a_container_as_the_network(ms):
    net = filled(ms, ms.nn.SequentialCell([ms.nn.Dense(3, 3), ms.nn.ReLU()]))
    tree = SymbolTree.create(net)
    replace_layers(tree, ms.nn.ReLU, lambda _: ms.nn.Tanh())
    check(ms, tree.get_network(), np.tanh(dense(net[0], X)))
    with pytest.raises(RewriteError, match="part of MindSpore"):
        tree.save()


def test_an_erased_member_leaves_its_place(ms):
    init = "self.steps = nn.CellList([nn.ReLU(), nn.Tanh()])"
    tree = SymbolTree.create(load(cell("return self.steps[1](self.steps[0](x))", init)).Net())
    tree.erase("steps.0")
    check(ms, tree.get_network(), np.tanh(X))


def test_folding(ms):
    sequence = "nn.SequentialCell([nn.Conv2d(3, 4, 3, 2, has_bias=True), nn.BatchNorm2d(4), nn.ReLU()])"
    init = f"self.stem = {sequence}\nself.unit = ConvUnit(4, 2)\n"
    init += "self.conv = nn.Conv2d(2, 2, 1)\nself.bn = nn.BatchNorm2d(2)"
    body = "x = self.conv(self.unit(self.stem(x)))\nreturn self.bn(x) + x"
    net = filled(ms, load("from parts import ConvUnit", cell(body, init)).Net())
    with pytest.warns(
        RewriteWarning, match=r"Skipped 2 \(stem.1, unit.norm\). Reason: it uses the statistics of each batch"
    ):
        assert fold_conv_bn(SymbolTree.create(net.set_train())) == 0
    tree = SymbolTree.create(net.set_train(False))
    with pytest.warns(RewriteWarning, match=r"Skipped 1 \(bn\). Reason: the convolution's result has other users"):
        assert fold_conv_bn(tree) == 2
    new = tree.get_network()
    check(ms, new, run(ms, net, IMAGES[0]), IMAGES[0])
    assert [name for name in parameter_names(new) if name.startswith(("stem", "unit"))] == [
        *("stem.0.bias", "stem.0.weight", "unit.conv.bias", "unit.conv.weight")
    ]
    tree.save()
    saved = load().Net()
    ms.load_param_into_net(saved, new.parameters_dict())
    check(ms, saved, run(ms, net, IMAGES[0]), IMAGES[0])


def test_the_difference_that_edits_make(ms):
    tree = SymbolTree.create(load(cell("return self.act(x)")).Net().set_train())
    assert tree.output_difference(ms.Tensor(X)) == 0
    follow(tree, "act", ms.ops.Neg())
    assert tree.output_difference(ms.Tensor(X)) == 2 * X.max() and tree.get_origin_network().act.training
    follow(tree, "new", ms.ops.Sqrt(), "root")
    assert tree.output_difference(ms.Tensor(X)) == np.inf


def test_a_constructor_argument_keeps_the_weights(ms):
    net = filled(ms, load(cell("return self.conv(x)", "self.conv = nn.Conv2d(3, 2, 1)")).Net())
    tree = SymbolTree.create(net)
    tree.get_node("conv").set_init_arg("stride", 2)
    check(ms, tree.get_network(), net(ms.Tensor(IMAGES[0])).asnumpy()[..., ::2, ::2], IMAGES[0])
    assert changes(tree)[1:] == ["+self.conv = nn.Conv2d(3, 2, 1, stride=2)"] and net.conv.stride == (1, 1)
    with pytest.raises(RewriteError, match="cannot be made with"):
        tree.get_node("conv").set_init_arg("stride", -1)


@pytest.mark.parametrize(
    "source",
    [
        "nn.LeakyReLU(alpha=0.1)",
        'nn.Conv2d(3, 4, 3, stride=2, pad_mode="pad", padding=1, has_bias=True, bias_init="ones")',
        "nn.BatchNorm2d(3, momentum=0.8, affine=False)",
        'nn.MaxPool2d(kernel_size=2, stride=2, pad_mode="same")',
        "nn.Softmax(axis=0)",
        "nn.SequentialCell([nn.ReLU(), nn.Tanh()])",
        "ops.ReduceSum(keep_dims=True)",
    ],
)
def test_a_live_layer_is_written_as_it_was_made(ms, source):
    tree = SymbolTree.from_source(module(cell("return x", "")))
    follow(tree, "input_x", eval(source, {"nn": ms.nn, "ops": ms.ops}))
    assert changes(tree)[0] == f"+self.new = {source}"


def test_a_layer_that_hides_its_arguments_runs_but_is_not_saved(ms):
    scale = (
        "class Scale(nn.Cell):\n    def __init__(self, k):\n        super().__init__()\n        self.factor = 2 * k\n"
    )
    loaded = load(scale + "\n    def construct(self, x):\n        return x * self.factor\n", cell("return x", ""))
    tree = SymbolTree.create(loaded.Net())
    follow(tree, "input_x", loaded.Scale(3))
    check(ms, tree.get_network(), X * 6)
    assert "self.new = Scale(...)" in tree.get_code() and named(problem.node for problem in tree.lint()) == ["new"]
    with pytest.raises(RewriteError, match="give its source"):
        tree.save()


def test_branches_that_the_constructor_decided(ms):
    body = "if self.mode == 'a':\n    return -x\nelif self.training:\n    x = x + 1\n"
    body += "if not self.on:\n    x = x * 0\nreturn x"
    tree = SymbolTree.create(load(cell(body, "self.mode, self.on = 'b', True")).Net())
    tree.flatten_static_if_control_flow()
    assert [node.get_source() for node in tree.find_nodes(NodeType.ControlFlow)] == ["if self.training:"]
    check(ms, tree.get_network(), X)


def test_a_cell_without_source_says_so(ms):
    scope = {"Block": load(BLOCK).Block, "__name__": "nowhere"}
    exec(module(cell("return self.block(x)", "self.block = Block()")), scope)
    with pytest.raises(CellNotFoundError, match=r"Net has no source.*candidates: block \(Block\)"):
        SymbolTree.create(scope["Net"]())


def test_a_file_that_changed_since_its_import_is_refused(ms):
    net = load(cell("return x + x")).Net()
    with open("net.py", "w") as stream:
        stream.write(module(cell("return x - x")))
    with pytest.raises(CellNotFoundError, match="has changed since"):
        SymbolTree.create(net)


def test_a_notebook_cell(ms, monkeypatch):
    text, main = module(cell("return x", "")), types.ModuleType("notebook")
    monkeypatch.setitem(importlib.import_module("linecache").cache, "<cell 1>", (0, None, text.splitlines(True), ""))
    monkeypatch.setitem(sys.modules, "notebook", main)
    exec(compile(text, "<cell 1>", "exec"), vars(main))
    tree = SymbolTree.create(main.Net())
    follow(tree, "input_x", ms.nn.Tanh())
    check(ms, tree.get_network(), np.tanh(X))


def test_the_examples_of_the_guide(ms):
    blocks = fences("docs/symboltree.md", "pycon")
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "symboltree.md", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert result.attempted > 30 and not result.failed
