"""Random programs over integers, with Python itself as the judge."""

import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.rewrite import Node, RewriteError, SymbolTree

HEADER = (
    "from mindspore import nn\nfrom helpers import f, g, same\nclass Net(nn.Cell):\n    def construct(self, a, b, c):\n"
)
variables = st.sampled_from("abc")
expressions = st.recursive(
    variables | st.sampled_from("123"),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("f({0})", "f({0})", "g({0}, {1})", "g({0},\n  k={1})", "({0} - {1})", "({0} * {1} % 97)", "-{0}"),
                *("({0} and {1})", "({0} if {1} else c)", "({0}, {1})[1]", "sum(g(a, {0}) for a in (b, {1}))"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)
simple = st.builds(
    lambda form, target, value: [form.format(target, value)],
    st.sampled_from(["{} = {}", "{} = f({})  # note", "{} += {}", "{0}, c = {1}, {0}", "{} = {}; c = f(c)"]),
    variables,
    expressions,
)
COMPOUND = [
    ["if {} % 2:", 0],
    ["if {} % 2:", 0, "# between", "else:", 1],
    ["if a % 3:", 0, "elif {} % 2:", 1],
    ["if a % 3:", 0, "elif b % 2:", 1, "elif {} % 2:", 0, "else:", 1],
    ["for b in range({} % 3):", 0],
    ["for _ in range(2):", 0, "    if {} % 2: continue", 1],
    ["for _ in range(2):", 0, "    if {} % 2: break", "else:", 1],
    ["while f({}) % 2:", 0, "    break"],
    ["if {} % 5 == 0:", 0, "    return a"],
    ["try:", 0, "finally:", 1],
]


def compound(form, test, *bodies):
    return [
        line
        for part in form
        for line in ([part.format(test)] if isinstance(part, str) else ["    " + row for row in bodies[part]])
    ]


def suites(statements):
    return st.lists(statements, min_size=1, max_size=3).map(lambda found: [line for lines in found for line in lines])


statements = st.recursive(
    simple,
    lambda inner: st.builds(compound, st.sampled_from(COMPOUND), expressions, suites(inner), suites(inner)),
    max_leaves=4,
)
programs = st.builds(
    lambda lines, result: HEADER + "".join(f"        {line}\n" for line in [*lines, f"return {result}, b"]),
    suites(statements),
    expressions,
)


def behaviour(text):
    """The results for a few inputs, and the calls of `f` in their order."""
    calls = []
    scope = {
        "f": lambda x: calls.append(x) or (3 * x + 1) % 101,
        "g": lambda x, k: (x + 2 * k) % 103,
        "same": lambda x: x,
    }
    exec(text.split("\n", 2)[2].replace("(nn.Cell)", ""), scope)
    return [scope["Net"]().construct(*inputs) for inputs in [(1, 2, 3), (6, 5, 4), (0, 9, 8), (3, 4, 10)]], calls


def same(source, target):
    return Node.create_call_function("same", [target], [source])


def insert_identity(tree, node, _):
    target = node.get_targets()[0]
    tree.insert(tree.after(node), same(target, target))


def insert_and_redirect(tree, node, _):
    new = tree.insert(tree.after(node), same(node.get_targets()[0], tree.unique_name()))
    node.replace_all_uses_with(new, 0)


def replace_under_another_name(tree, node, number):
    if node.get_type_name() in ("f", "g"):
        target = ["a", "b", tree.unique_name()][number % 3]
        tree.replace(
            node, [Node.create_call_function(node.get_type_name(), [target], node.get_args(), node.get_kwargs())]
        )


def read_elsewhere(tree, node, number):
    """Forces a temporary, or a second name for a value that has been shadowed."""
    places = tree.all_nodes()
    reader = same(node.get_targets()[0], tree.unique_name())
    reader.set_arg_by_node(0, node, 0)
    tree.insert(tree.before(places[number % len(places)]), reader)


EDITS = [insert_identity, insert_and_redirect, replace_under_another_name, read_elsewhere]


@settings(max_examples=150)
@given(
    programs,
    st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 999), st.integers(0, 999)), min_size=1, max_size=6),
)
def test_edits_that_mean_nothing_change_nothing(text, edits):
    tree, expected = SymbolTree.from_source(text), behaviour(text)
    for edit, choice, number in edits:
        nodes = tree.find_nodes(where=lambda node: node.get_targets() and node.get_name()[:3] != "for")
        before = tree.get_code()
        try:
            with tree.transaction():
                edit(tree, nodes[choice % len(nodes)], number)
        except RewriteError:
            assert tree.get_code() == before
        assert behaviour(tree.get_code()) == expected
    assert tree.get_code().count("#") == text.count("#")
    while tree.undo():
        pass
    assert tree.get_code() == text


@settings(max_examples=60)
@given(programs)
def test_inputs_and_users_mirror_each_other(text):
    nodes = SymbolTree.from_source(text).all_nodes()
    forward = {(node, user) for node in nodes for user in node.get_users()}
    backward = {(provider, node) for node in nodes for provider in node.get_inputs()}
    assert forward == backward


@settings(max_examples=60)
@given(programs)
def test_erasing_what_has_no_users_keeps_the_results(text):
    tree = SymbolTree.from_source(text)
    for node in reversed(list(tree.nodes(True))):
        if node.get_targets() and not node.get_users() and not node.get_body():
            with contextlib.suppress(RewriteError):
                tree.erase(node)
    tree.eliminate_dead_code()
    assert behaviour(tree.get_code())[0] == behaviour(text)[0]
