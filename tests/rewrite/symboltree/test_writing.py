"""How edits show in constructors, classes, imports and files."""

import shutil

import pytest

from msrewrite.rewrite import CellNotFoundError, Node, RewriteError, SymbolTree, replace_layers, wrap_layers
from support import FIXTURES
from support.command import git
from support.trees import cell, changes, follow, layer, like, module, tree_of

WRAP = "class Wrap(nn.Cell):\n    pass\n"
BLOCK = cell("return self.act(x)", "self.act = nn.ReLU()", name="Block")
TWO_BLOCKS = cell("return self.b(self.a(x))", "self.a = Block()\nself.b = Block()")
SEQUENCE = "self.seq = nn.SequentialCell([\n    nn.Dense(3, 3),  # first\n    nn.ReLU(),\n])"


def swap(tree, path, name=""):
    return tree.replace(path, [like(tree.get_node(path), "nn.Tanh()", name)])


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(FIXTURES / "symboltree", tmp_path / "project", ignore=shutil.ignore_patterns("__pycache__"))


@pytest.mark.parametrize("name", ["", "fc"])
def test_a_replacement_takes_over_the_attribute(name):
    tree = tree_of("return self.fc(x)")
    swap(tree, "fc", name)
    assert changes(tree) == ["-self.fc = nn.Dense(3, 3)", "+self.fc = nn.Tanh()"]


def test_an_attribute_that_is_still_read_stays():
    tree = tree_of("return self.fc(x) + self.fc.bias")
    swap(tree, "fc")
    assert changes(tree)[0] == "+self.fc_1 = nn.Tanh()" and changes(tree)[-1] == "+return self.fc_1(x) + self.fc.bias"


def test_an_attribute_that_the_constructor_reads_goes_only_at_its_end():
    tree = tree_of("x = self.fc(x)\nreturn x", "self.fc = nn.Dense(3, 3)\nself.width = self.fc.out_channels")
    tree.erase("fc")
    assert changes(tree) == ["+del self.fc", "-x = self.fc(x)"]


def test_the_last_attribute_can_go_while_another_comes():
    tree = tree_of("return self.act(x)")
    swap(tree, "act", "soft")
    assert "nn.Dense(3, 3)\n        self.soft = nn.Tanh()\n\n    def construct" in tree.get_code()


def test_a_new_name_does_not_hide_a_member_of_cell():
    tree = tree_of("return self.fc(x)")
    follow(tree, "fc", name="cells")
    assert "+self.cells_1 = nn.Tanh()" in changes(tree)


def test_wrapping_follows_each_assignment():
    init = "self.fc = None\nif wide:\n    self.fc = nn.Dense(3, 9)"
    tree = SymbolTree.from_source(module(WRAP, cell("return x if self.fc is None else self.fc(x)", init)))
    wrap_layers(tree, "Dense", "Wrap")
    assert changes(tree) == ["-self.fc = nn.Dense(3, 9)", "+self.fc = Wrap(nn.Dense(3, 9))"]


def test_a_layer_that_may_be_missing_is_wrapped_only_if_it_is_there():
    init = "self.fc = None\nif wide:\n    self.fc = nn.Dense(3, 9)"
    tree = SymbolTree.from_source(module(WRAP, cell("return self.fc(x)", init)))
    old = tree.get_node("fc")
    new = Node.create_call_cell("Wrap(L)", old.get_targets(), old.get_args(), name="w", layers={"L": old})
    tree.replace(old, [new])
    assert '+if getattr(self, "fc", None) is not None:\n+self.w = Wrap(self.fc)\n+del self.fc' in "\n".join(
        changes(tree)
    )


@pytest.mark.parametrize(
    ("make", "expected"), [("nn.Dense(3, 3, 'ones')",) * 2, ("Wrap(LAYER)", "Wrap(nn.Dense(3, 3))")]
)
def test_a_layer_that_is_called_again_has_one_successor_under_its_own_name(make, expected):
    text = module(WRAP, cell("x = self.fc(x)\nreturn self.fc(self.fc(x))"))
    tree = SymbolTree.from_source(text)
    first, _, last = replace_layers(tree, "Dense", make)
    assert changes(tree) == ["-self.fc = nn.Dense(3, 3)", f"+self.fc = {expected}"]
    assert first.shares_layer_with(last) and not first.shares_layer_with(tree.get_node("act"))
    assert tree.undo() and tree.get_code() == text


def test_a_class_without_constructor_gets_one_and_imports_follow():
    text = (
        "from mindspore.nn import Cell\n\nclass Net(Cell):\n    # runs\n    def construct(self, x):\n        return x\n"
    )
    tree = SymbolTree.from_source(text)
    follow(tree, "input_x", "ops.Neg()")
    assert tree.get_code() == (
        "from mindspore.nn import Cell\nfrom mindspore import ops\n\nclass Net(Cell):\n"
        "    def __init__(self, *args, **kwargs):\n        super().__init__(*args, **kwargs)\n"
        "        self.new = ops.Neg()\n\n"
        "    # runs\n    def construct(self, x):\n        x = self.new(x)\n        return x\n"
    )


def test_an_import_that_only_erased_code_used_goes():
    tree = tree_of("x = ops.abs(x)\nreturn x")
    tree.erase("abs")
    assert tree.get_code().startswith("from mindspore import nn\n")


def test_a_constructor_that_returns_early():
    tree = tree_of("return x", "if small:\n    return\nself.fc = nn.Dense(3, 3)")
    follow(tree, "input_x")
    assert changes(tree).count("+self.new = nn.Tanh()") == 2


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda tree: follow(tree, "seq.0"), "nn.Dense(3, 3),  # first\nnn.Tanh(),\nnn.ReLU(),"),
        (
            lambda tree: tree.insert(tree.before("seq.1"), layer("nn.Tanh()")),
            "nn.Dense(3, 3),  # first\nnn.Tanh(),\nnn.ReLU(),",
        ),
        (
            lambda tree: tree.insert(tree.before("seq.0"), layer("nn.Tanh()")),
            '("0_1", nn.Tanh()),\n("0", nn.Dense(3, 3)),  # first\n("1", nn.ReLU()),',
        ),
        (lambda tree: swap(tree, "seq.1"), "nn.Dense(3, 3),  # first\nnn.Tanh(),"),
        (lambda tree: tree.erase("seq.Dense"), "nn.ReLU(),"),
    ],
)
def test_members_of_a_list(edit, expected):
    tree = tree_of("return self.seq(x)", SEQUENCE)
    edit(tree)
    listed = tree.get_code().partition("([")[2].partition("])")[0]
    assert [line.strip() for line in listed.strip().splitlines()] == expected.splitlines()


def test_members_keep_their_index_where_code_depends_on_it():
    tree = tree_of("return self.seq[1](x)", "self.seq = nn.CellList([nn.Sigmoid(), nn.ReLU()])")
    follow(tree, "seq.0")
    assert changes(tree)[1] == "+self.seq = nn.CellList([nn.SequentialCell([nn.Sigmoid(), nn.Tanh()]), nn.ReLU()])"
    with pytest.raises(RewriteError, match="only Cells"):
        follow(tree, "seq.ReLU", "ops.Neg()")


def test_a_member_made_by_a_shared_helper_is_reached_by_path():
    helper = "def stage():\n    return nn.SequentialCell([nn.Dense(3, 3), nn.ReLU()])\n"
    tree = SymbolTree.from_source(
        module(helper, cell("return self.b(self.a(x))", "self.a = stage()\nself.b = stage()"))
    )
    swap(tree, "b.1")
    assert changes(tree) == ["+self.b[1] = nn.Tanh()"]


def test_what_the_source_cannot_single_out_is_refused():
    helper = "def stage(n):\n    return nn.SequentialCell([Block() for _ in range(n)])\n"
    net = cell("return self.b(self.a(x))", "self.a = stage(2)\nself.b = stage(3)")
    tree = SymbolTree.from_source(module(BLOCK, helper, net), "Net")
    with pytest.raises(RewriteError, match="cannot single it out"):
        swap(tree, "a.0.act")
    assert tree.diff() == ""
    replace_layers(tree, "ReLU", "nn.Tanh()")
    assert changes(tree) == ["-self.act = nn.ReLU()", "+self.act = nn.Tanh()"]


def test_one_of_two_instances_gets_a_copy_of_the_class():
    block = BLOCK.replace("super()", "super(Block, self)")
    tree = SymbolTree.from_source(module(block, TWO_BLOCKS))
    swap(tree, "b.act")
    copy = block.replace("Block", "Block_1").replace("ReLU", "Tanh")
    assert tree.get_code() == module(block, copy, TWO_BLOCKS.replace("b = Block", "b = Block_1"))


def test_the_class_itself_is_one_option_away():
    tree = SymbolTree.from_source(module(BLOCK, TWO_BLOCKS))
    stale = tree.get_node("a").get_sub_tree()
    swap(tree.get_node("b").get_sub_tree(shared=True), "act")
    assert changes(tree) == ["-self.act = nn.ReLU()", "+self.act = nn.Tanh()"]
    assert tree.get_node("a.Tanh") == tree.get_node("b.Tanh") is not None
    with pytest.raises(RewriteError, match="out of date"):
        swap(stale, "act")


def test_a_class_that_another_network_uses_is_copied():
    other = cell("return self.a(x)", "self.a = Block()", name="Other")
    tree = SymbolTree.from_source(module(BLOCK, other, other.replace("Other", "Net")), "Net")
    swap(tree, "a.act")
    assert tree.get_code().startswith(module(BLOCK)) and other in tree.get_code()


def test_an_inherited_constructor_changes_if_nothing_else_uses_it():
    net = "class Net(Block):\n    def construct(self, x):\n        return self.act(x)\n"
    tree = SymbolTree.from_source(module(BLOCK, net), "Net")
    swap(tree, "act")
    assert changes(tree) == ["-self.act = nn.ReLU()", "+self.act = nn.Tanh()"]


def test_an_inherited_method_is_not_changed_for_the_siblings():
    tree = SymbolTree.from_source(
        module(BLOCK, "class Net(Block):\n    pass\n", "class Other(Block):\n    pass\n"), "Net"
    )
    swap(tree, "act")
    code = tree.get_code()
    assert BLOCK in code and "class Net(Block_1):" in code and "class Other(Block):" in code


@pytest.mark.parametrize(
    ("statement", "spelled", "expected"),
    [
        ("from .blocks import Block", "Block", "from .blocks import Block_1"),
        ("from pkg.blocks import *", "Block", "from pkg.blocks import Block_1"),
        ("from pkg import Block", "Block", "Block_1"),
        ("from . import blocks", "blocks.Block", "Block_1"),
        ("import pkg.blocks as b", "b.Block", "self.b = b.Block_1()"),
    ],
)
def test_a_copy_in_another_file_is_imported(tmp_path, statement, spelled, expected):
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg/__init__.py").write_text("from .blocks import Block\n")
    (tmp_path / "pkg/blocks.py").write_text(module(BLOCK))
    (tmp_path / "pkg/net.py").write_text(module(statement, TWO_BLOCKS.replace("Block", spelled)))
    tree = SymbolTree.from_file(tmp_path / "pkg/net.py")
    swap(tree, "b.act")
    assert expected in tree.get_code()
    tree.save()
    again = SymbolTree.from_file(tmp_path / "pkg/net.py")
    assert [again.get_node(path).get_type_name() for path in ("a.act", "b.act")] == ["ReLU", "Tanh"]


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("    ", "\t").rstrip().encode("utf-8-sig"),
        lambda text: ("# coding: gbk\n" + text).encode("gbk"),
    ],
)
def test_bytes_outside_the_edit_stay(tmp_path, encode):
    path = tmp_path / "net.py"
    path.write_bytes(encode(module(cell("x = self.fc(x, '卷积')  # 投影\nreturn x"))))
    tree = SymbolTree.from_file(path)
    assert tree.save() == []
    follow(tree, "fc")
    tree.save()
    init = "self.fc = nn.Dense(3, 3)\nself.act = nn.ReLU()\nself.new = nn.Tanh()"
    assert path.read_bytes() == encode(module(cell("x = self.fc(x, '卷积')  # 投影\nx = self.new(x)\nreturn x", init)))


def edited_in_two_files(project):
    tree = SymbolTree.from_file(project / "twin_net.py")
    follow(tree, "distance")
    swap(tree, "encoder.gate.excite.1")
    return tree


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_patch_says_what_save_does(project):
    tree, before = edited_in_two_files(project), contents(project)
    patch = tree.diff(project).encode()
    assert sorted(path.name for path in tree.save()) == ["parts.py", "twin_net.py"]
    assert tree.diff() == ""
    git("apply", "--reverse", input=patch, cwd=project)
    assert contents(project) == before


def test_undoing_after_a_save_restores_the_files(project):
    before, tree = contents(project), edited_in_two_files(project)
    tree.save()
    assert tree.undo() and tree.undo()
    tree.save()
    assert contents(project) == before


def test_nothing_is_saved_if_one_file_changed(project):
    tree = edited_in_two_files(project)
    with (project / "parts.py").open("a") as stream:
        stream.write("# later\n")
    before = contents(project)
    with pytest.raises(RewriteError, match=r"parts\.py: it has changed on disk"):
        tree.save()
    assert contents(project) == before


def test_a_failed_write_takes_back_the_earlier_ones(project):
    tree, before = edited_in_two_files(project), contents(project)
    (project / "parts.py").chmod(0o444)
    with pytest.raises(RewriteError, match="read-only"):
        tree.save()
    assert contents(project) == before


def test_text_has_no_file_but_can_be_given_one(tmp_path):
    tree = tree_of("return x")
    tree.insert(tree.after("input_x"), Node.create_input("mask"))
    with pytest.raises(RewriteError, match="not a file"):
        tree.save()
    tree.set_saved_file_name(str(tmp_path / "copy"))
    tree.save_network_to_file()
    assert (tmp_path / "copy.py").read_text() == tree.get_code()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Nett", "has no class Nett"),
        ("Config", "is not a Cell"),
        ("Wrap", "has no construct method"),
        ("ops", "not a class with source"),
        (None, "has several Cells"),
    ],
)
def test_a_wrong_class_lists_the_candidates(name, message):
    text = module("class Config:\n    def construct(self): pass\n", WRAP, BLOCK, cell("return x"))
    with pytest.raises(CellNotFoundError, match=f"{message}.*candidates: Block, Net$"):
        SymbolTree.from_source(text, name)


def test_unreadable_input_names_the_file(tmp_path):
    (tmp_path / "broken.py").write_text("x = 1\nprint 'old'\n")
    for name, message in [("broken.py", r"broken\.py:2: does not parse"), ("absent.py", r"absent\.py: cannot be read")]:
        with pytest.raises(RewriteError, match=message):
            SymbolTree.from_file(tmp_path / name)
