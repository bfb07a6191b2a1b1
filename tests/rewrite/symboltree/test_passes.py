"""How far the passes reach from source alone, and what they say about the rest."""

import warnings

import pytest

from msrewrite.rewrite import RewriteError, RewriteWarning, SymbolTree, replace_layers
from support.trees import cell, changes, module, tree_of

BLOCKS = [cell("return self.act(x)", "self.act = nn.ReLU()", name=name) for name in ("Basic", "Wide")]


def network(parameters, init, *others):
    net = cell("return self.body(x)", init).replace("__init__(self)", f"__init__(self, {parameters})")
    return SymbolTree.from_source(module(*BLOCKS, net, *others), "Net")


def swap_all(tree, new="nn.Tanh()"):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return replace_layers(tree, "ReLU", new)


STAGE = "self.body = nn.SequentialCell([block() for _ in range(2)])"
FORWARDED = """def create(**kwargs):
    return build(Net, **kwargs)

def small(**kwargs):
    arguments = dict(block=Basic, **kwargs)
    return create(**dict(depth=1, **arguments))

def large():
    return create(block=Wide)
"""


@pytest.mark.parametrize(
    ("parameters", "init", "others", "count"),
    [
        ("block=Basic", STAGE, "", 1),
        ("block", STAGE, "def small():\n    return Net(Basic)\n\ndef large():\n    return Net(block=Wide)\n", 2),
        ("block", STAGE, "def make(kind):\n    return Net(kind)\n\nboth = make(Basic), make(Wide)\n", 2),
        ("block", STAGE, FORWARDED, 2),
        ("block=None", f"if block is None:\n    block = Wide\n{STAGE}", "", 1),
        ("name", f"block = {{'a': Basic, 'b': Wide}}[name]\n{STAGE}", "", 2),
        ("wide", "self.kind = Wide if wide else Basic\nself.body = self.kind()", "", 2),
        ("depth", "layers = [Basic()]\nself.size = len(layers)\nself.body = nn.SequentialCell(layers * depth)", "", 1),
    ],
)
def test_classes_are_followed_through_arguments(parameters, init, others, count):
    tree = network(parameters, init, others)
    assert len(swap_all(tree)) == count
    assert changes(tree) == ["-self.act = nn.ReLU()", "+self.act = nn.Tanh()"] * count


@pytest.mark.parametrize(("new", "written"), [("nn.Tanh()", "nn.Tanh"), ("nn.ELU(0.5)", "(lambda: nn.ELU(0.5))")])
def test_a_class_that_is_passed_in_changes_where_it_is_named(new, written):
    tree = network("act=nn.ReLU", "self.body = act()")
    swap_all(tree, new)
    assert changes(tree)[1:] == [f"+def __init__(self, act={written}):"]


@pytest.mark.parametrize(
    ("parameters", "init", "report"),
    [
        ("block", STAGE, r"body\.0 at <source>:\d+ \(the source does not show what it is\)"),
        ("body", "self.body = body", r"body at <source>:\d+ \(the source does not show"),
        ("name", "setattr(self, name, Basic())", "the names of these attributes are computed"),
        ("size", "self.body = nn.DenseBnAct(3, 3, activation='relu')", "DenseBnAct is one of MindSpore's own"),
    ],
)
def test_what_is_out_of_reach_is_reported(parameters, init, report):
    with pytest.warns(RewriteWarning, match=report):
        replace_layers(network(parameters, init), "ReLU", "nn.Tanh()")


def test_a_keyword_of_a_function_is_not_passed_to_a_layer():
    with pytest.raises(RewriteError, match="takes 'axis' when it is made"):
        replace_layers(tree_of("return ops.softmax(x, axis=-1)"), "ops.softmax", "nn.Softmax()")


def test_nodes_are_found_in_the_order_in_which_they_run():
    init = "self.head = Basic()\nself.seq = nn.CellList([Basic(), Wide()])\nself.stem = nn.SequentialCell([nn.ReLU()])"
    body = "x = self.first(x)\nfor each in self.seq:\n    x = each(x)\nreturn self.head(x)"
    helper = "\n    def first(self, x):\n        return self.stem(x)\n"
    tree = SymbolTree.from_source(module(*BLOCKS, cell(body, init) + helper), "Net")
    assert [node.get_path() for node in tree.find_nodes("ReLU")] == ["stem.0", "seq.0.act", "seq.1.act", "head.act"]
    assert all(tree.get_node(node.get_path()) == node for node in tree.find_nodes())


@pytest.mark.parametrize(
    "call",
    [
        lambda tree: tree.nodes(all_nodes="yes"),
        lambda tree: tree.find_nodes(3),
        lambda tree: tree.find_nodes(where="fc"),
        lambda tree: tree.erase(None),
        lambda tree: tree.before(3),
        lambda tree: tree.replace("fc", ["nn.Tanh()"]),
        lambda tree: tree.set_output("0", "x"),
        lambda tree: tree.set_output(0, 3),
        lambda tree: tree.unique_name(3),
        lambda tree: tree.set_saved_file_name(3),
        lambda tree: tree.get_node("act").set_arg(0, (tree.get_node("fc"),)),
        lambda tree: tree.get_node("act").set_arg(0.5, "x"),
        lambda tree: tree.get_node("act").set_arg_by_node(0, "fc"),
        lambda tree: tree.get_node("act").replace_all_uses_with("fc"),
        lambda tree: tree.get_node("act").set_attribute(3, 4),
        lambda tree: tree.get_node("fc").set_init_arg(None, 4),
        lambda tree: tree.get_node("fc").to_float(16),
        lambda tree: replace_layers("net.py", "ReLU", "nn.Tanh()"),
        lambda tree: replace_layers(tree, "ReLU", None),
        lambda tree: SymbolTree.from_source("", 3),
    ],
)
def test_an_argument_of_the_wrong_type(call):
    with pytest.raises(TypeError):
        call(tree_of("return self.act(self.fc(x))"))
