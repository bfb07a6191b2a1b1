import enum

import numpy as np
import pytest

from msrewrite.rewrite import Node, PatternNode, RewriteError, ScopedValue, SymbolTree, load_network
from support.trees import cell, changes, constant, construct_of, follow, layer, like, module, named, names, tree_of

CHAIN = "x = self.fc(x)  # project\n# then squash\nx = self.act(x)\nreturn x"


def replace(tree, name, source="nn.Tanh()", target=None, new_name="new"):
    old = tree.get_node(name)
    return tree.replace(
        old, [Node.create_call_cell(source, [target] if target else old.get_targets(), old.get_args(), name=new_name)]
    )


def insert_before(name, *arguments):
    return lambda tree: tree.insert(tree.before(name), layer("nn.Tanh()", *arguments, name="new"))


def after_fc(tree):
    follow(tree, "fc")


def rewire(user, index, source):
    return lambda tree: tree.get_node(user).set_arg_by_node(index, tree.get_node(source))


EDITS = {
    "insert keeps comments with their lines": (
        CHAIN,
        after_fc,
        "x = self.fc(x)  # project\nx = self.new(x)\n# then squash\nx = self.act(x)\nreturn x",
    ),
    "erase keeps the comments above": (
        CHAIN,
        lambda t: t.erase("act"),
        "x = self.fc(x)  # project\n# then squash\nreturn x",
    ),
    "replace keeps comments and layout": (
        "x = self.fc(  # a\n    x,\n)  # b\nreturn x",
        lambda t: replace(t, "fc"),
        "x = self.new(  # a\n    x,\n)  # b\nreturn x",
    ),
    "a nested call needs no temporary": (
        "return self.act(self.fc(x))",
        after_fc,
        "return self.act(self.new(self.fc(x)))",
    ),
    "a value used twice gets one": (
        "# why\nreturn self.act(self.fc(x)) + x",
        rewire("binop_add", 1, "fc"),
        "# why\nfc_var = self.fc(x)\nreturn self.act(fc_var) + fc_var",
    ),
    "earlier operands still run first": (
        "return self.fc(x) * self.act(x) + x",
        rewire("binop_add", 1, "act"),
        "fc_var = self.fc(x)\nact_var = self.act(x)\nreturn fc_var * act_var + act_var",
    ),
    "a rebinding comes after the operands that read the old value": (
        "return self.fc(x) + x",
        insert_before("binop_add", "x"),
        "fc_var = self.fc(x)\nx = self.new(x)\nreturn fc_var + x",
    ),
    "an unrelated node leaves the statement whole": (
        "return self.fc(x) + x",
        insert_before("return", "y", "x"),
        "y = self.new(x)\nreturn self.fc(x) + x",
    ),
    "a temporary over several lines": (
        "return self.act(x +\n    1) + x",
        rewire("binop_add_1", 1, "binop_add"),
        "add_var = (x +\n    1)\nreturn self.act(add_var) + add_var",
    ),
    "a shadowed value is kept under a fresh name": (
        "x = self.fc(x)\nreturn self.act(x)",
        rewire("act", 0, "input_x"),
        "x_1 = x\nx = self.fc(x)\nreturn self.act(x_1)",
    ),
    "replace rewires": (
        "h = self.fc(x)\nreturn h + h",
        lambda t: replace(t, "fc", target="y"),
        "y = self.new(x)\nreturn y + y",
    ),
    "replace does not capture another value": (
        "h = self.fc(x)\nreturn h + x",
        lambda t: replace(t, "fc", target="x"),
        "h = self.new(x)\nreturn h + x",
    ),
    "replace in one arm keeps the merged name": (
        "if x:\n    x = self.fc(x)\nreturn x",
        lambda t: replace(t, "fc", target="y"),
        "if x:\n    y = self.new(x)\n    x = y\nreturn x",
    ),
    "replace keeps starred arguments and targets": (
        "a, *b = self.fc(*x)\nreturn a, b",
        lambda t: replace(t, "fc"),
        "a, *b = self.new(*x)\nreturn a, b",
    ),
    "inside a comprehension": ("return [self.fc(i) for i in x]", after_fc, "return [self.new(self.fc(i)) for i in x]"),
    "inside a short circuit": (
        "return x or self.fc(x)",
        lambda t: replace(t, "fc", target="y"),
        "return x or self.new(x)",
    ),
    "around a bare generator": (
        "return sum(i for i in x)",
        lambda t: follow(t, "comprehension"),
        "return sum(self.new((i for i in x)))",
    ),
    "an emptied body": ("if x:\n    x = self.fc(x)\nreturn x", lambda t: t.erase("fc"), "if x:\n    pass\nreturn x"),
    "a body on the header's line": (
        "if x: x = self.fc(x); x = -x  # note\nreturn x",
        after_fc,
        "if x:\n    x = self.fc(x)\n    x = self.new(x)\n    x = -x  # note\nreturn x",
    ),
    "elif stays": (
        "if x:\n    pass\nelif self.fc(x):\n    x = -x",
        after_fc,
        "if x:\n    pass\nelif self.new(self.fc(x)):\n    x = -x",
    ),
    "elif opens up for a statement": (
        "if x:\n    pass\nelif self.fc(x):\n    x = -x\nelse:\n    x = 0",
        insert_before("fc", "x"),
        "if x:\n    pass\nelse:\n    x = self.new(x)\n    if self.fc(x):\n        x = -x\n    else:\n        x = 0",
    ),
    "a later elif opens up too": (
        "if x:\n    pass\nelif -x:\n    pass\nelif self.fc(x):\n    x = -x",
        insert_before("fc", "x"),
        "if x:\n    pass\nelif -x:\n    pass\nelse:\n    x = self.new(x)\n    if self.fc(x):\n        x = -x",
    ),
    "a whole branch": ("if x.any():\n    x = self.fc(x)\nreturn x", lambda t: t.erase("if_node"), "return x"),
    "an else": (
        "if x:\n    x = 1\nelse:\n    x = 2\nreturn x",
        lambda t: t.erase("else_node"),
        "if x:\n    x = 1\nreturn x",
    ),
    "a literal goes with its call": ("x = x.sum((0, 1))\nreturn x", lambda t: t.erase("sum"), "return x"),
    "a negative constant keeps its precedence": (
        "return x ** 2",
        lambda t: t.get_node("binop_pow").set_arg(0, constant(-2)),
        "return (-2) ** 2",
    ),
    "the left side of +=": (
        "y = 1\nx -= y - 1\nreturn x",
        lambda t: t.get_node("binop_sub_1").set_arg(0, "y"),
        "y = 1\nx = y - (y - 1)\nreturn x",
    ),
    "a new keyword": (
        "return x.sum((0) )",
        lambda t: t.get_node("sum").set_arg("keepdims", True),
        "return x.sum((0), keepdims=True )",
    ),
    "a collection of names": (
        "return ops.stack(x)",
        lambda t: t.get_node("stack").set_arg(0, constant((*names(["x"]),))),
        "return ops.stack((x,))",
    ),
    "one of several outputs": ("y = -x\nreturn y, y", lambda t: t.set_output(1, "x"), "y = -x\nreturn y, x"),
    "the docstring stays first": (
        '"""Doc."""\nreturn x',
        insert_before("return", "x"),
        '"""Doc."""\nx = self.new(x)\nreturn x',
    ),
    "a function by name": (
        "return x",
        lambda t: t.insert(t.before("return"), t.create_call_function("ops.clip", ["x"], t.get_inputs()[0], max=1.0)),
        "x = ops.clip(x, max=1.0)\nreturn x",
    ),
    "an arm in place of its statement": (
        "if x:\n    # first\n    x = f('''a\n    b''',\n          x)\nelse:\n    x = 2\nreturn x",
        lambda t: t.flatten_nodes("if_node"),
        "# first\nx = f('''a\n    b''',\n      x)\nreturn x",
    ),
}


@pytest.mark.parametrize(("before", "edit", "after"), EDITS.values(), ids=EDITS)
def test_edit_and_undo(before, edit, after):
    tree = tree_of(before)
    original = tree.get_code()
    edit(tree)
    assert construct_of(tree) == after
    assert tree.undo() and tree.get_code() == original and not tree.undo()


REFUSED = {
    "an undefined name": (CHAIN, insert_before("act", "x", "z"), "'z' is not defined"),
    "a use before its definition": ("y = self.fc(x)\nreturn y", insert_before("fc", "x", "y"), "before anything"),
    "a missing attribute": (CHAIN, lambda t: t.get_node("fc").set_arg(0, "self.w"), "no attribute 'w'"),
    "code after return": (CHAIN, lambda t: t.insert(t.after("return"), layer("nn.Tanh()")), "never run"),
    "code before the inputs": (CHAIN, insert_before("input_x", "x"), "before or between"),
    "a target that hides an import": ("return ops.abs(x)", insert_before("abs", "ops", "x"), "would hide"),
    "an unknown class": (CHAIN, lambda t: follow(t, "fc", "Missing()"), "'Missing'"),
    "a class that MindSpore lacks": (CHAIN, lambda t: follow(t, "fc", "nn.RelU()"), "RelU"),
    "source that does not parse": (CHAIN, lambda t: follow(t, "fc", "nn.ReLU("), "not valid Python"),
    "erasing what is read": ("y = self.fc(x)\nreturn y", lambda t: t.erase("fc"), "'return' reads its result"),
    "erasing one arm's value": (
        "if x:\n    y = self.fc(x)\nelse:\n    y = x\nreturn y",
        lambda t: t.erase("fc"),
        "reads",
    ),
    "erasing an input": (CHAIN, lambda t: t.erase("input_x"), "cannot be erased"),
    "erasing the output": (CHAIN, lambda t: t.erase("return"), "would return nothing"),
    "an unknown node": (CHAIN, lambda t: t.erase("fx"), "it has input_x, fc, act, return"),
    "a later value": (CHAIN, rewire("fc", 0, "act"), "not available"),
    "a value of one arm": ("if x:\n    y = self.fc(x)\nreturn x", rewire("return", 0, "fc"), "not available"),
    "one of several targets": ("a, b = self.fc(x)\nreturn a", rewire("return", 0, "fc"), "has 2 targets"),
    "too few targets": ("a, b = self.fc(x)\nreturn a", lambda t: replace(t, "fc", target="b"), "has 2 targets"),
    "a statement in a short circuit": ("return x or self.fc(x)", insert_before("fc", "x"), "conditionally"),
    "a required input after an optional one": (
        CHAIN,
        lambda t: t.insert(t.after(t.insert(t.after("input_x"), Node.create_input("a", 1))), Node.create_input("b")),
        "cannot go there",
    ),
    "an input twice": (CHAIN, lambda t: t.insert(t.after("input_x"), Node.create_input("x")), "already has"),
    "an input among the statements": (CHAIN, lambda t: t.insert(t.after("fc"), Node.create_input("m")), "next to"),
}


@pytest.mark.parametrize(("body", "edit", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refused_edit_changes_nothing(body, edit, message):
    tree = tree_of(body)
    before = tree.get_code(), named(tree.all_nodes())
    with pytest.raises(RewriteError, match=message), tree.transaction():
        edit(tree)
    assert (tree.get_code(), named(tree.all_nodes())) == before


def test_misuse_raises_what_mindspore_rewrite_raises():
    tree, other = tree_of(CHAIN), tree_of(CHAIN)
    node = follow(tree, "fc")
    for error, call in [
        (ValueError, lambda: tree.insert(tree.after("fc"), node)),
        (ValueError, lambda: tree.insert(other.after("fc"), layer("nn.Tanh()"))),
        (ValueError, lambda: node.set_arg(1, "x")),
        (ValueError, lambda: tree.set_output(1, "x")),
        (IndexError, lambda: tree.replace(node, [])),
        (TypeError, lambda: Node.create_call_cell("nn.Tanh()", ["x"], ["x"])),
        (TypeError, lambda: Node.create_call_cell(len, ["x"])),
        (TypeError, lambda: SymbolTree.create(object())),
    ]:
        with pytest.raises(error):
            call()


WRONG_TYPES = {
    "leaves": lambda tree, node: SymbolTree.from_source(tree.get_code(), leaves=1.5),
    "layers": lambda tree, node: Node.create_call_cell("LAYER", ["x"], layers=[node]),
    "shared": lambda tree, node: node.get_sub_tree(shared="yes"),
    "exact": lambda tree, node: node.is_a("Dense", exact="yes"),
    "PatternNodes": lambda tree, node: PatternNode("a", inputs=PatternNode("b")),
    "a chain": lambda tree, node: PatternNode.create_pattern_from_list("Dense"),
    "expected a Node, not str": lambda tree, node: PatternNode.from_node("fc"),
    "expected a Node, not list": lambda tree, node: PatternNode.create_pattern_from_node([node]),
    "expected a Node, not SymbolTree": lambda tree, node: PatternNode("a").match(tree),
    "expression": lambda tree, node: load_network("net.py", SymbolTree),
}


@pytest.mark.parametrize(("message", "call"), WRONG_TYPES.items(), ids=WRONG_TYPES)
def test_an_argument_of_the_wrong_type_is_named(message, call):
    tree = tree_of(CHAIN)
    with pytest.raises(TypeError, match=message):
        call(tree, tree.get_node("fc"))


def test_an_unknown_option_of_recompute_is_refused_at_once():
    with pytest.raises(ValueError, match="no option 'comm'"):
        tree_of(CHAIN).get_node("fc").recompute(comm=True)


def test_a_node_can_be_inserted_after_a_failed_attempt():
    tree, node = tree_of(CHAIN), layer("nn.Tanh()", "x", "z")
    with pytest.raises(RewriteError):
        tree.insert(tree.after("fc"), node)
    node.set_arg(0, "x")
    assert tree.insert(tree.after("fc"), node).get_name() == "Tanh"
    assert changes(tree) == ["+self.tanh = nn.Tanh()", "+x = self.tanh(x)"]


def test_a_source_chosen_before_insertion_is_the_one_that_is_read():
    tree, node = tree_of(CHAIN), layer("nn.Tanh()")
    node.set_arg_by_node(0, tree.get_node("fc"))
    assert named(tree.insert(tree.after("act"), node).get_inputs()) == ["fc"]


@pytest.mark.parametrize(
    ("inputs", "default", "expected"),
    [("x", None, "x, mask"), ("x=(1)", 0.5, "x=(1), mask=0.5"), ("*xs", constant(None), "*xs, mask=None")],
)
def test_new_inputs(inputs, default, expected):
    tree = tree_of("return 0", inputs=inputs)
    tree.insert(tree.after(tree.get_inputs()[-1]), Node.create_input("mask", default))
    assert f"def construct(self, {expected}):" in tree.get_code()


def test_a_new_input_of_a_sub_cell_is_passed_by_its_caller():
    tree = SymbolTree.from_source(
        module(cell("return x", "", name="Part"), cell("return self.part(x)", "self.part = Part()"))
    )
    inner = tree.get_node("part").get_sub_tree()
    with pytest.raises(RewriteError, match="give it a default"):
        inner.insert(inner.after("input_x"), Node.create_input("scale"))
    inner.insert(inner.after("input_x"), Node.create_input("scale", 1))
    tree.get_node("part").set_arg(1, constant(2))
    assert "def construct(self, x, scale=1):" in tree.get_code() and "self.part(x, 2)" in tree.get_code()


def test_replace_all_uses_with_spares_what_feeds_the_new_node():
    tree = tree_of("h = self.fc(x)\nreturn self.act(h) + h")
    first = tree.insert(tree.after("fc"), layer("nn.Tanh()", "t", "h"))
    second = tree.insert(tree.after(first), layer("nn.Sigmoid()", "s", "t"))
    assert named(tree.get_node("fc").replace_all_uses_with(second)) == ["act", "binop_add"]
    assert construct_of(tree) == "h = self.fc(x)\nt = self.tanh(h)\ns = self.sigmoid(t)\nreturn self.act(s) + s"


def test_a_nested_call_can_be_bypassed_and_erased():
    tree = tree_of("return self.act(self.fc(x))")
    tree.get_node("fc").replace_all_uses_with(tree.get_inputs()[0])
    tree.erase("fc")
    assert changes(tree) == ["-self.fc = nn.Dense(3, 3)", "-return self.act(self.fc(x))", "+return self.act(x)"]


def test_unique_names_avoid_everything_in_sight():
    tree = tree_of("x_1 = ops.abs(x)\nreturn x_1")
    assert [tree.unique_name(name) for name in ("x", "x", "ops", "y")] == ["x_2", "x_3", "ops_1", "y"]


def test_dead_code_goes_and_effects_stay():
    body = """
        a = self.fc(x)
        if x.any():
            b = self.act(a) * 2
        done = self.assign(self.w, x)
        unknown = helper(x)
        self.last = x
        print(x)
        return x
    """
    tree = tree_of(body, "self.fc = nn.Dense(3, 3)\nself.act = nn.ReLU()\nself.assign = ops.Assign()")
    assert set(named(tree.eliminate_dead_code())) == {"fc", "any", "if_node", "act", "binop_mult"}
    assert construct_of(tree) == "done = self.assign(self.w, x)\nunknown = helper(x)\nself.last = x\nprint(x)\nreturn x"
    assert "nn.Dense" not in tree.get_code()


@pytest.mark.parametrize(
    ("call", "is_dead"),
    [
        ("ops.abs(x)", True),
        ("x.sum()", True),
        ("len(x)", True),
        ("math.sqrt(2)", True),
        ("tracker.log(x)", False),
        ("open('log', 'w')", False),
        ("x.write('done')", False),
    ],
)
def test_only_calls_that_are_known_to_be_harmless_are_dead(call, is_dead):
    tree = SymbolTree.from_source(module("import math, tracker", cell(f"unused = {call}\nreturn x")))
    assert bool(tree.eliminate_dead_code()) is is_dead


def test_lint():
    part = cell("return x", "", name="Part")
    body = "if x:\n    y = self.part(x, x)\nz = -x\nreturn y\nprint(x)"
    problems = SymbolTree.from_source(module(part, cell(body, "self.part = Part()"))).lint()
    assert [str(problem) for problem in problems] == [
        "<source>:19: part: Part.construct takes 1 arguments, but gets 2",
        "<source>:20: unaryop_usub: its result is never used",
        "<source>:21: return: reads 'y', which may not be assigned yet",
        "<source>:22: print: never runs",
    ]
    assert tree_of(CHAIN).lint() == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("while True:\n    y = -x\n    if y:\n        break\nreturn y", []),
        ("while x:\n    y = -x\n    if y:\n        break\nreturn y", ["reads 'y', which may not be assigned yet"]),
        ("while True:\n    if x:\n        break\n    y = -x\nreturn y", ["reads 'y', which may not be assigned yet"]),
        ("while 1:\n    return x\nreturn x", ["never runs"]),
    ],
)
def test_only_a_jump_leaves_an_endless_loop(body, expected):
    assert [problem.message for problem in tree_of(body).lint()] == expected


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("out_channels", 8, "nn.Conv2d(3, 8, 1, pad_mode='same')"),
        (2, (3, 3), "nn.Conv2d(3, 4, (3, 3), pad_mode='same')"),
        ("pad_mode", "valid", 'nn.Conv2d(3, 4, 1, pad_mode="valid")'),
        ("stride", ScopedValue.create_naming_value("step"), "nn.Conv2d(3, 4, 1, pad_mode='same', stride=step)"),
    ],
)
def test_constructor_arguments(key, value, expected):
    tree = tree_of("return self.conv(x)", "step = 2\nself.conv = nn.Conv2d(3, 4, 1, pad_mode='same')  # note")
    tree.get_node("conv").set_init_arg(key, value)
    assert changes(tree)[1:] == [f"+self.conv = {expected}  # note"]
    with pytest.raises(ValueError, match="no parameter 'strides'"):
        tree.get_node("conv").set_init_arg("strides", 2)


@pytest.mark.parametrize(
    ("value", "code"),
    [(enum.IntEnum("Width", {"WIDE": 8}).WIDE, "8"), (np.int64(8), "8"), (np.str_("a"), '"a"'), (np.True_, "True")],
)
def test_a_constant_of_another_library_is_written_as_a_plain_one(value, code):
    tree = tree_of(CHAIN)
    tree.get_node("fc").set_init_arg("out_channels", value)
    assert changes(tree)[1] == f"+self.fc = nn.Dense(3, {code})"


def test_the_arguments_of_a_new_layer_can_change_too():
    tree = tree_of(CHAIN)
    tree.replace("act", [like(tree.get_node("act"), "mindspore.nn.LeakyReLU()")]).set_init_arg("alpha", 0.5)
    assert changes(tree) == ["-self.act = nn.ReLU()", "+self.act = nn.LeakyReLU(alpha=0.5)"]
