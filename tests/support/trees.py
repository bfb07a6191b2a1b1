"""Helpers for the tests of the SymbolTree."""

import textwrap

from msrewrite.rewrite import Node, ScopedValue, SymbolTree

names = ScopedValue.create_name_values
constant = ScopedValue.create_variable_value

LAYERS = "self.fc = nn.Dense(3, 3)\nself.act = nn.ReLU()"


def cell(body, init=LAYERS, inputs="x", name="Net"):
    """The source of a Cell class."""
    header = f"class {name}(nn.Cell):\n    def __init__(self):\n        super().__init__()\n"
    return f"{header}{_indented(init)}\n    def construct(self, {inputs}):\n{_indented(body)}"


def _indented(code):
    return textwrap.indent(textwrap.dedent(code).strip("\n") + "\n", " " * 8) if code else ""


def module(*parts):
    return "\n\n".join(["from mindspore import nn, ops\n", *parts])


def tree_of(body, init=LAYERS, inputs="x"):
    return SymbolTree.from_source(module(cell(body, init, inputs)), "Net")


def layer(source, target="x", argument=None, name=""):
    return Node.create_call_cell(source, [target], names([argument or target]), name=name)


def like(node, source, name=""):
    """A call of `source` with the targets and arguments of `node`."""
    return Node.create_call_cell(source, node.get_targets(), node.get_args(), node.get_kwargs(), name=name)


def follow(tree, node, source="nn.Tanh()", name="new"):
    """Insert a layer that takes the result of `node` and takes over its target."""
    node = tree.get_node(node) if isinstance(node, str) else node
    return tree.insert(
        tree.after(node), Node.create_call_cell(source, node.get_targets(), node.get_targets(), name=name)
    )


def named(nodes):
    return [node.get_name() for node in nodes]


def construct_of(tree):
    """The body of the last `construct` in the edited text."""
    return textwrap.dedent(tree.get_code().rpartition("def construct")[2].partition("\n")[2]).strip("\n")


def changes(tree):
    """The removed and added lines of the patch, without their indentation."""
    lines = [line for line in tree.diff().splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]
    return [line[0] + line[1:].strip() for line in lines if line[1:].strip()]
