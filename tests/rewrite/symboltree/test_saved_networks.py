"""Random edits of a live network. The source that is written must build what `get_network` gives, name its weights
alike, and leave every other network of the module as it was."""

import contextlib
import itertools
import linecache
import sys
import types

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.rewrite import Node, NodeType, RewriteError, SymbolTree, replace_layers
from msrewrite.runtime import running_as
from support.trees import follow, like

# No two of these layers commute, so that a misplaced one shows in the output.
TEXT = """
from collections import OrderedDict

import numpy as np
from mindspore import Parameter, Tensor, nn


class Affine(nn.Cell):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale
        self.shift = Parameter(Tensor(np.ones(2)))

    def construct(self, x):
        return x * self.scale + self.shift


class Twice(nn.Cell):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def construct(self, x):
        return self.inner(x) * 2 - x


class Block(nn.Cell):
    def __init__(self, extra=None):
        super(Block, self).__init__()
        self.first = Affine(0.5)
        self.extra = extra
        self.pair = nn.SequentialCell(Affine(-0.7), nn.LeakyReLU(0.3), Affine(0.9))

    def construct(self, x):
        x = self.first(x)
        if self.extra is not None:
            x = self.extra(x)
        return self.pair(x) + x


class Derived(Block):
    def __init__(self):
        super().__init__(Affine(0.3))
        self.pair.append(Affine(0.2))


def stage(count):
    return nn.SequentialCell([Block() for _ in range(count)])


class Net(nn.Cell):
    def __init__(self{parameters}):
        super().__init__()
        self.stem = nn.SequentialCell([
            Affine(1.1),  # a comment
            nn.SequentialCell([Affine(1.2), Block()]),
            Affine(-1.3)])
        self.named = nn.SequentialCell(OrderedDict([("a", Affine(0.6)), ("b", Affine(0.4))]))
        self.stage = stage({depth})
        self.derived = Derived()
        self.taps = nn.CellList([Affine(0.8), Block(Affine(1.4))])
        self.steps = nn.CellList({steps})
        for scale in {appended}:
            self.steps.append(Affine(scale))
        self.again = Affine(-0.55)

    def construct(self, x):
        x = self.again(self.named(self.stem(x)))
        x = self.stage(x)
        x = self.derived(x)
        x = self.taps[0](x) - self.taps[1](x)
        for step in self.steps:
            x = step(x)
        x = self.again(x)
        return x


def others():
    return [{others}]
"""
PLAIN = {"parameters": "", "depth": 2, "steps": "[Affine(0.35), Affine(0.45)]", "appended": "()", "others": ""}
WITH_DEPTH = {**PLAIN, "parameters": ", depth=2", "depth": "depth"}
PROJECTS = {
    "one network": PLAIN,
    "a list that is filled later": {**PLAIN, "steps": "", "appended": "(0.35, 0.45)"},
    "arguments": WITH_DEPTH,
    "blocks that others use": {**PLAIN, "others": "Block(), Derived(), stage(1)"},
    "another variant": {**WITH_DEPTH, "others": "Net(3), Block()"},
}
LAYERS = (NodeType.CallCell, NodeType.Tree, NodeType.CellContainer)
numbers = itertools.count()


@contextlib.contextmanager
def imported(text):
    name = f"edited_{next(numbers)}"
    loaded = sys.modules[name] = types.ModuleType(name)
    linecache.cache[f"<{name}>"] = len(text), None, text.splitlines(True), name
    try:
        exec(compile(text, f"<{name}>", "exec"), vars(loaded))
        yield loaded
    finally:
        del sys.modules[name], linecache.cache[f"<{name}>"]


def edit(tree, node, kind, loaded):
    if kind in ("follow", "follow weightless"):
        follow(tree, node, loaded.Affine(0.77) if kind == "follow" else "nn.LeakyReLU(0.6)")
    elif kind == "precede":
        tree.insert(tree.before(node), Node.create_call_cell("Affine(0.66)", node.get_args(), node.get_args()))
    elif kind == "replace":
        tree.replace(node, [like(node, loaded.Affine(-0.88))])
    elif kind in ("wrap", "wrap_as"):
        if node.get_instance() is not None:
            tree.replace(node, [like(node, loaded.Twice(node.get_instance()), "wrap_as" * (kind == "wrap_as"))])
    elif kind == "every call":
        replace_layers(tree, LAYERS, "Twice(LAYER)", where=node.shares_layer_with)
    elif kind == "every one":
        replace_layers(tree, node.get_type_name() or "Affine", "Twice(LAYER)")
    elif kind == "erase":
        tree.erase(node)
    elif kind == "argument" and node.get_type_name() == "Affine":
        node.set_init_arg("scale", 0.11)
    elif kind == "share" and node.get_node_type() is NodeType.Tree:
        node.get_sub_tree(shared=True)
        return True
    elif kind == "output":
        tree.append_output(node)
    elif kind == "recompute":
        node.recompute()


KINDS = ["follow", "follow weightless", "precede", "replace", "wrap", "wrap_as", "every call", "every one", "erase"]
KINDS += ["argument", "share", "output", "recompute"]


def outputs(network, x):
    result = network(x)
    return [each.asnumpy() for each in (result if isinstance(result, tuple) else [result]) if each is not None]


def weights(network):
    found = {parameter.name: parameter for parameter in network.get_parameters()}
    assert len(found) == len(list(network.get_parameters()))
    return found


@pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)
@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 999)), min_size=1, max_size=6))
def test_the_source_builds_the_same_network(project, edits):
    with running_as("2.10") as ms, imported(TEXT.format(**project)) as loaded:
        x, original = ms.Tensor(np.array([-1.0, 2.0])), loaded.Net()
        for number, parameter in enumerate(original.get_parameters()):
            parameter.set_data(ms.Tensor(np.array([number / 7, -number / 9])))
        before, names = outputs(original, x), {id(each): each.name for each in original.get_parameters()}
        tree, is_class_edited = SymbolTree.create(original, leaves=["Affine"]), False
        for kind, choice in edits:
            nodes = tree.find_nodes(LAYERS)
            with contextlib.suppress(RewriteError):
                is_class_edited |= bool(edit(tree, nodes[choice % len(nodes)], kind, loaded))
        edited = tree.get_network()
        assert all(names.get(id(each), name) == name for name, each in weights(edited).items())
        with imported(tree.get_code()) as written:
            builder = tree.get_builder_name()
            saved = getattr(written, builder)(written.Net()) if builder else written.Net()
            assert weights(saved).keys() == weights(edited).keys()
            for name, parameter in weights(saved).items():
                parameter.set_data(weights(edited)[name])
            np.testing.assert_allclose(outputs(saved, x), outputs(edited, x), rtol=1e-9)
            for old, new in () if is_class_edited else zip(loaded.others(), written.others()):
                np.testing.assert_array_equal(outputs(new, x), outputs(old, x))
                assert weights(new).keys() == weights(old).keys()
        assert project["parameters"] or is_class_edited or not builder
        np.testing.assert_array_equal(outputs(original, x), before)
