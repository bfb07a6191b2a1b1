import pytest

from msrewrite.rewrite import NodeType, ScopedValue, SymbolTree, ValueType
from support import FIXTURES
from support.trees import cell, constant, module, named, names, tree_of

TWIN_NET = FIXTURES / "symboltree" / "twin_net.py"


def test_nested_calls_are_nodes_innermost_first():
    tree = tree_of("x = self.act(x)\nreturn self.act(self.fc(x)) + x")
    assert named(tree.nodes()) == ["input_x", "act", "fc", "act_1", "binop_add", "return"]
    assert tree.get_node("act_1").get_args() == tree.get_node("fc").get_targets() == names(["fc_var"])


def test_an_attribute_keeps_its_own_name_when_another_is_called_twice():
    tree = tree_of("return self.f_1(self.f(self.f(x)))", "self.f = nn.ReLU()\nself.f_1 = nn.Tanh()")
    assert tree.get_node("f_1").get_type_name() == "Tanh"


@pytest.mark.parametrize(
    ("statement", "kind", "type_name"),
    [
        ("y = self.fc(x)", NodeType.CallCell, "Dense"),
        ("y = self.neg(x)", NodeType.CallPrimitive, "Neg"),
        ("y = ops.Concat(1)(x)", NodeType.CallPrimitive, "Concat"),
        ("y = ops.tanh(x)", NodeType.CallFunction, "tanh"),
        ("y = x.sum()", NodeType.CallFunction, ""),
        ("y = self.seq(x)", NodeType.CellContainer, "SequentialCell"),
        ("y = self.seq[0](x)", NodeType.CallCell, ""),
        ("y = x[0, 1:]", NodeType.CallMethod, ""),
        ("y = -x", NodeType.MathOps, ""),
        ("x += 1", NodeType.MathOps, ""),
        ("y = [i for i in x]", NodeType.ControlFlow, ""),
        ("y = lambda: x", NodeType.Python, ""),
        ("try: y = x\nfinally: pass", NodeType.Python, ""),
        ("print(y := x)", NodeType.Python, ""),
    ],
)
def test_kinds_of_node(statement, kind, type_name):
    init = "self.fc = nn.Dense(3, 3)\nself.neg = ops.Neg()\nself.seq = nn.SequentialCell([nn.ReLU()])"
    _, node = tree_of(statement, init).nodes()
    assert (node.get_node_type(), node.get_type_name(), named(node.get_inputs())) == (kind, type_name, ["input_x"])


@pytest.mark.parametrize(
    ("code", "users"),
    [
        ("return h.sum()", ["sum"]),
        ("return x[h]", ["subscript"]),
        ("x += h", ["binop_add"]),
        ("x[0] = h", ["store"]),
        ("return f'{h}'", ["string"]),
        ("if x:\n    h = x\nreturn h", ["return"]),
        ("if x:\n    h = x\nelse:\n    h = x\nreturn h", []),
        ("if x:\n    h = x\nelse:\n    return x\nreturn h", []),
        ("for h in x:\n    abs(h)\nreturn h", ["return"]),
        ("while x:\n    h = x\n    break\nelse:\n    h = x\nreturn h", []),
        ("return [abs(h) for h in x]", []),
        ("return [abs(h) for _ in x]", ["abs"]),
        ("return [h for h in h]", ["comprehension"]),
        ("return x and abs(h)", ["abs"]),
        ("return lambda h=h: h", ["lambda"]),
        ("return lambda h: h", []),
        ("try:\n    h = x\nexcept E:\n    pass\nreturn h", ["return"]),
        ("del h", ["delete"]),
    ],
)
def test_users(code, users):
    tree = tree_of(f"h = self.fc(x)\n{code}")
    fc = tree.get_node("fc")
    assert named(fc.get_users()) == users
    assert [node.get_name() for node in tree.all_nodes() if fc in node.get_inputs()] == users


def test_values_flow_around_loops():
    tree = tree_of("for _ in range(2):\n    x = self.fc(x)\n    if x:\n        continue\n    x = self.act(x)\nreturn x")
    assert set(named(tree.get_node("fc").get_inputs())) == {"input_x", "fc", "act"}
    assert set(named(tree.get_node("return").get_inputs())) == {"input_x", "fc", "act"}


def test_what_fills_a_list_feeds_its_readers():
    tree = tree_of("outs = []\nouts.append(self.fc(x))\nreturn outs")
    assert named(tree.get_node("return").get_inputs()) == ["append", "list"]


def test_tuple_targets_and_argument_indices():
    tree = tree_of("a, b = self.fc(x)\nreturn b.add(a, alpha=b)")
    fc, add = tree.get_node("fc"), tree.get_node("add")
    assert fc.get_target_users() == {0: [(add, 0)], 1: [(add, 2), (add, 1)]}
    assert add.get_arg_providers() == {0: (fc, 0), 1: (fc, 1), 2: (fc, 1)}


def test_else_is_a_sibling_and_bodies_come_last_one_first():
    tree = tree_of("if x:\n    y = self.fc(x)\nelse:\n    y = self.act(x)\nreturn y")
    assert named(tree.all_nodes()) == ["input_x", "if_node", "else_node", "return", "act", "fc"]
    assert named(tree.nodes(all_nodes=True)) == ["input_x", "if_node", "fc", "else_node", "act", "return"]
    otherwise = tree.get_node("else_node")
    assert named([otherwise.get_prev(), otherwise.get_next()]) == ["if_node", "return"]
    assert tree.get_node("return").get_prev() == otherwise and tree.get_node("fc").get_next() is None


def test_helper_methods_and_layers_that_no_call_names():
    init = "self.fc = nn.Dense(3, 3)\nself.cells = nn.CellList([nn.Dense(3, 4), nn.Tanh()])"
    helper = "\n    def head(self, x):\n        return self.fc(x)\n"
    tree = SymbolTree.from_source(module(cell("return self.head(self.cells[0](x))", init) + helper))
    assert list(tree.get_methods()) == ["construct", "head"]
    assert named(tree.get_held_nodes()) == ["cells"]
    assert [node.get_attribute("out_channels") for node in tree.find_nodes("Dense")] == [4, 3]


def test_sub_cells_are_followed_into_other_files():
    tree = SymbolTree.from_file(TWIN_NET)
    dense = tree.get_node("encoder.gate.excite.0")
    assert dense.get_type_name() == "Dense" and dense.get_symbol_tree().get_name() == "Gate"
    file, line = dense.get_location()
    assert "nn.Dense(channels, channels)" in (FIXTURES / file).read_text().splitlines()[line - 1]
    assert tree.get_node("encoder").get_sub_tree() == tree.get_node("encoder_1").get_sub_tree()
    assert tree.get_node("same").get_sub_tree() != tree.get_node("kind").get_sub_tree()
    assert len(tree.find_nodes("nn.Conv2d")) == 2
    assert tree.get_node("conv") is None and tree.get_node("encoder.nothing.conv") is None
    assert named(tree.get_node("return").get_inputs()) == ["same", "kind", "encoder"]


def test_leaves_stay_closed():
    tree = SymbolTree.from_file(TWIN_NET, leaves=["ConvUnit"])
    assert tree.get_node("encoder.stem").get_node_type() is NodeType.CallCell
    assert not tree.find_nodes("Conv2d")
    with pytest.raises(TypeError, match="only a Tree node"):
        tree.get_node("encoder.stem").get_sub_tree()


@pytest.mark.parametrize(
    ("init", "members"),
    [
        ("self.seq = nn.SequentialCell(nn.ReLU(), nn.Tanh())", ["ReLU", "Tanh"]),
        ("self.seq = nn.SequentialCell(OrderedDict([('a', nn.ReLU())]))", ["ReLU"]),
        ("found = [nn.ReLU()]\nfound.append(nn.Tanh())\nself.seq = nn.SequentialCell(found)", ["ReLU", "Tanh"]),
        ("self.seq = nn.SequentialCell([nn.ReLU() for _ in range(2)])", ["ReLU"]),
        ("self.seq = nn.SequentialCell()\nself.seq.append(nn.Tanh())", ["Tanh"]),
        ("self.seq = stack(nn.Tanh).to_float(half)", ["Tanh"]),
    ],
)
def test_members_are_read_from_source(init, members):
    helper = "def stack(kind):\n    return nn.SequentialCell([kind()])\n"
    tree = SymbolTree.from_source(module(helper, cell("return self.seq(x)", init)))
    assert [node.get_type_name() for node in tree.get_node("seq").get_body()] == members


def test_a_class_that_holds_itself_ends():
    tree = tree_of("return self.inner(x)", "self.inner = Net()")
    assert named(tree.all_nodes()) == ["input_x", "inner", "return"]


def test_classes_that_hold_each_other_end():
    level = cell("return self.net(x)", "self.net = Net() if depth else None", name="Level")
    tree = SymbolTree.from_source(module(level, cell("return self.level(x)", "self.level = Level()")), "Net")
    assert tree.get_node("level.net").get_node_type() is NodeType.CallCell
    assert len(tree.all_nodes()) == 6


@pytest.mark.parametrize(("others", "type_name"), [("self.a", "Tanh"), ("*self.a", "")])
def test_layers_that_are_assigned_together(others, type_name):
    values = "nn.ReLU(), " * (1 + others.count("*")) + "nn.Tanh()"
    assert tree_of("return self.b(x)", f"{others}, self.b = {values}").get_node("b").get_type_name() == type_name


def test_one_root_or_leaf_needs_no_list():
    text = module("from parts import Gate", cell("return self.gate(x)", "self.gate = Gate(3)"))
    tree = SymbolTree.from_source(text, roots=str(TWIN_NET.parent), leaves="Gate")
    assert repr(tree.get_node("gate")) == "<Node gate: CallCell Gate>"


def test_very_deep_code_stays_opaque():
    tree = tree_of("y = " + " + ".join(["x"] * 500) + "\nreturn y")
    assert [node.get_node_type() for node in tree.nodes()] == [NodeType.Input, NodeType.Python, NodeType.Output]
    assert named(tree.get_node("return").get_inputs()) == ["assign"]


def test_values_compare_and_hash_by_content():
    assert constant([1, (2, "a")]) == constant([1, (2, "a")]) != constant((1, (2, "a")))
    assert len({constant({"a": 1}), constant({"a": 1}), ScopedValue.create_naming_value("w", "self")}) == 2
    assert ValueType.IntValue is ValueType.ConstantValue is constant(1).type
    assert str(names(["w"], ["self"])[0]) == "self.w"
    with pytest.raises(TypeError):
        names("xy")


def test_the_table(capsys):
    tree_of("return self.fc(x)").dump()
    assert capsys.readouterr().out.splitlines()[2].split() == "fc CallCell fc_var = self.fc(x) input_x return".split()
