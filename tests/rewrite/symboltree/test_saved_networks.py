"""Random edits of a live network: the source that is written must build what `get_network` gives."""

import contextlib
import itertools
import linecache
import sys
import types

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.rewrite import Node, NodeType, RewriteError, SymbolTree, replace_layers
from msrewrite.runtime import running_as
from support.trees import follow, like

# No two of these layers commute, so that a misplaced one shows in the output.
TEXT = """
from collections import OrderedDict

from mindspore import nn


class Affine(nn.Cell):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale

    def construct(self, x):
        return x * self.scale + 1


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
        self.pair = nn.SequentialCell(Affine(-0.7), Affine(0.9))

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
    def __init__(self):
        super().__init__()
        self.stem = nn.SequentialCell([
            Affine(1.1),  # a comment
            nn.SequentialCell([Affine(1.2), Block()]),
            Affine(-1.3)])
        self.named = nn.SequentialCell(OrderedDict([("a", Affine(0.6)), ("b", Affine(0.4))]))
        self.stage = stage(2)
        self.derived = Derived()
        self.taps = nn.CellList([Affine(0.8), Block(Affine(1.4))])
        layers = []
        for scale in (0.35, 0.45):
            layers.append(Affine(scale))
        self.steps = nn.CellList(layers)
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
"""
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
    if kind == "follow":
        follow(tree, node, loaded.Affine(0.77))
    elif kind == "precede":
        tree.insert(tree.before(node), Node.create_call_cell("Affine(0.66)", node.get_args(), node.get_args()))
    elif kind == "replace":
        tree.replace(node, [like(node, loaded.Affine(-0.88))])
    elif kind in ("wrap", "wrap_as"):
        if node.get_instance() is not None:
            tree.replace(node, [like(node, loaded.Twice(node.get_instance()), "wrap_as" * (kind == "wrap_as"))])
    elif kind == "every call":
        replace_layers(tree, LAYERS, "Twice(LAYER)", where=node.shares_layer_with)
    elif kind == "erase":
        tree.erase(node)
    elif kind == "argument" and node.get_type_name() == "Affine":
        node.set_init_arg("scale", 0.11)
    elif kind == "share" and node.get_node_type() is NodeType.Tree:
        node.get_sub_tree(shared=True)


KINDS = st.sampled_from(["follow", "precede", "replace", "wrap", "wrap_as", "every call", "erase", "argument", "share"])


@settings(max_examples=40)
@given(st.lists(st.tuples(KINDS, st.integers(0, 999)), min_size=1, max_size=8))
def test_the_source_builds_the_same_network(edits):
    with running_as("2.10") as ms, imported(TEXT) as loaded:
        x = ms.Tensor(np.array([-1.0, 2.0]))
        original = loaded.Net()
        before = original(x).asnumpy()
        tree = SymbolTree.create(original, leaves=["Affine"])
        for kind, choice in edits:
            nodes = tree.find_nodes(LAYERS)
            with contextlib.suppress(RewriteError):
                edit(tree, nodes[choice % len(nodes)], kind, loaded)
        with imported(tree.get_code()) as written:
            np.testing.assert_allclose(written.Net()(x).asnumpy(), tree.get_network()(x).asnumpy(), rtol=1e-9)
        np.testing.assert_array_equal(original(x).asnumpy(), before)
