import pytest

from msrewrite.rewrite import Node, PatternEngine, PatternNode, Replacement, RewriteError, VarNode, fold_conv_bn
from support.trees import changes, construct_of, named, tree_of

PAIR = ["Dense", "ReLU"]


class Fuse(Replacement):
    """Gives the new node the first node's targets, as some clients of mindspore.rewrite do."""

    def build(self, pattern, is_chain_pattern, matched):
        first = next(iter(matched.values()))
        return [Node.create_call_cell("nn.Tanh()", first.get_targets(), first.get_args(), name="fused")]


def matches(tree, pattern):
    return [named(match.values()) for match in PatternEngine(pattern).find(tree)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return self.act(self.fc(x))", "return self.fused(x)"),
        ("h = self.fc(x)\ny = self.act(h)\nreturn y + x", "h = self.fused(x)\nreturn h + x"),
        ("while x:\n    x = self.fc(x)\n    x = self.act(x)", "while x:\n    x = self.fused(x)"),
        ("h = self.fc(x)\nx = -x\nh = self.act(h)\nreturn h + x", "x_1 = x\nx = -x\nh = self.fused(x_1)\nreturn h + x"),
        ("h = self.fc(x)\ny = self.act(h)\nh = -x\nreturn y + h", "h = self.fused(x)\nh_1 = h\nh = -x\nreturn h_1 + h"),
        ("return [self.act(self.fc(i)) for i in x]", "return [self.fused(i) for i in x]"),
    ],
)
def test_fusing(before, after):
    tree = tree_of(before)
    engine = PatternEngine(PAIR, Fuse())
    assert engine.apply(tree) is True and engine.apply(tree) is False
    assert construct_of(tree) == after
    assert "nn.Dense" not in tree.get_code() and "nn.ReLU" not in tree.get_code()


@pytest.mark.parametrize(
    "body",
    [
        "h = self.fc(x)\nreturn self.act(h) + h",
        "h = self.fc(x)\ny = self.act(h)\nif x:\n    y = h.sum()\nreturn y",
        "if x:\n    x = self.fc(x)\nreturn self.act(x)",
        "h = self.fc(x)\nfor _ in x:\n    x = self.act(h)",
        "h = self.fc(x)\nx[0] = 1\nreturn self.act(h)",
        "h = self.fc(x)\nx += 1\nreturn self.act(h), x",
        "h = self.fc(x)\nh[0] = 1\nreturn self.act(h)",
        "self.h = self.fc(x)\nreturn self.act(self.h)",
        "h = self.fc(x)\nreturn x or self.act(h)",
    ],
)
def test_unsound_matches_are_left(body):
    assert matches(tree_of(body), PAIR) == []


@pytest.mark.parametrize(
    ("container", "body", "count"),
    [
        ("SequentialCell", "return self.seq(x)", 1),
        ("SequentialCell", "return self.seq(x), self.seq[0](x)", 0),
        ("CellList", "for cell in self.seq:\n    x = cell(x)\nreturn x", 1),
        ("CellList", "return [cell(x) for cell in self.seq]", 0),
    ],
)
def test_members_match_only_where_they_form_a_chain(container, body, count):
    tree = tree_of(body, f"self.seq = nn.{container}([nn.Dense(3, 3), nn.ReLU(), nn.Sigmoid()])")
    assert len(matches(tree, PAIR)) == count
    assert PatternEngine(PAIR, Fuse()).apply(tree) is bool(count)
    assert changes(tree)[1:] == [f"+self.seq = nn.{container}([nn.Tanh(), nn.Sigmoid()])"] * count


def test_functions_methods_and_predicates():
    tree = tree_of("a = ops.relu(ops.reshape(x, (2, -1)))\nreturn a.sum(0).exp(), a.sum(1).exp()")
    assert matches(tree, ["ops.reshape", "ops.relu"]) == [["reshape", "relu"]]
    over_columns = PatternNode("sum", "sum", predicate=lambda node: node.get_args()[0].value == 1)
    assert matches(tree, [over_columns, "exp"]) == [["sum_1", "exp_1"]]
    assert tree.diff() == ""


def test_a_variable_used_twice_is_one_value():
    value = VarNode()
    residual = PatternNode("add", "add", [PatternNode("fc", "Dense", [value]), value])
    assert matches(tree_of("return ops.add(self.fc(x), x)"), residual) == [["fc", "add"]]
    assert matches(tree_of("return ops.add(self.fc(x), y)", inputs="x, y"), residual) == []


def test_a_pattern_from_a_node_matches_its_like():
    pattern = PatternNode.create_pattern_from_node(tree_of("return self.act(self.fc(x))").get_node("act"))
    assert matches(tree_of("y = self.fc(-x)\nreturn self.act(y)"), pattern) == [["fc", "act"]]


def test_a_replacement_may_decline_or_fail():
    class Picky(Fuse):
        def build(self, pattern, is_chain_pattern, matched):
            if matched[pattern.name()].get_name() == "act_2":
                raise KeyError("enough")
            return super().build(pattern, is_chain_pattern, matched) if "act" in named(matched.values()) else []

    tree = tree_of("x = self.act(self.fc(x))\n" * 3 + "return x")
    with pytest.raises(KeyError):
        PatternEngine(PAIR, Picky()).apply(tree)
    assert tree.diff() == "" and PatternEngine(PAIR).apply(tree) is False


def test_folding_needs_weights():
    with pytest.raises(RewriteError, match="trained weights"):
        fold_conv_bn(tree_of("return x"))
