"""The glimpse must never hold back a file that the full analysis has something to say about."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.migrate_rules import Options
from msrewrite.migrate_rules.glimpse import Glimpse
from msrewrite.migrate_rules.prefilter import prefilter
from msrewrite.migrate_rules.registry import built_in_rules
from msrewrite.migrate_rules.rulebook import rulebook
from msrewrite.releases import Release
from msrewrite.rewrite.project import Project
from support.grammar import random_module
from support.programs import listed_programs, migrate, sides_of
from support.snippets import in_construct

HEAD = "import mindspore as ms\nfrom mindspore import Tensor, nn, ops\n"
HEAD += "x, i, img = Tensor(a), Tensor(b, ms.int32), Tensor(c)\n"
SPELLINGS = [
    "nn.Conv2d(1, 2, f(a=')'), bias=True)",
    "(nn  # comment\n  .BCELoss\n  ())",
    "ms \\\n  .ms_function",
    "f'{ms.ms_function!r:>{width}}'",
    "P = ms.ops\nP.TensorAdd",
    "Pool = nn.MaxPool2d\nPool(2, window=3)",
    "class M(nn.Softmax):\n    def __init__(self):\n        super().__init__(1, unknown=1)",
    "getattr(ms, 'ms_function')",
    "from mindspore import (nn as layers,  # all\n    ops)\nlayers.BCELoss()",
    "if a: import os, mindspore.nn as n; n.BCELoss()",
    "print(\n    ms.load_param_into_net(a, b)\n)",
    "ms.Model(net).train(1, data, callbacks=[C(dataset_sink_mode=True)])",
    "ops.abs(x=x)",
    "x.clip(0, 1, ms.int32)",
    "x.split(1, 2)",
    "def broken(:",
    "class M(nn.Softmax):\n    def f(self): pass\n    def __init__(self):\n        super(M, self).__init__(unknown=1)",
    "class M(nn.Softmax):\n    pass\nclass N:\n    def __init__(self): pass\nM(unknown=1)",
    "import numpy as np\ny = Tensor(np.ones(3)).argmax(0)",
    "from mindspore import numpy as np\ny = np.ones(3).argmax(0)",
    "nn.Conv2d(1, 2, 3, weight_init='ones', has_bias=True)",
    "nn.Dense(1, 2, weight_init='ones', has_bias=False or a)",
    "Layer = nn.Dense\nLayer(1, 2)",
    "f'{a[\"k\"]} {nn.BCELoss()}'",
    "from mindspore import dataset as ds\nds = ds.MnistDataset(a)\nds.map(f, 'a', 'b', ['b'])",
    "class A(nn.Cell):\n    def f(self): self.cast = 1\nclass B(nn.Cell):\n    def f(self): self.cast(a, b)",
    "class A(nn.Cell):\n    def f(self): self.cast(a, b)\n    class B:\n        def f(self): self.cast = 1",
    "from mindspore import Model as M\nm = M(net)\nm.eval(data)",
    "nn.ReLU()(\n    input_x=x)",
    "nn.SGD([{'params': a, 'weight_decay': 1}], 0.1)",
]
BODIES = {text: text for text in SPELLINGS}
BODIES.update({rule.name: sides_of(rule.example)[0] for rule in built_in_rules() if rule.example})
BODIES.update({program.name: program.body for program in listed_programs()})


def reasons(text, to):
    screen, glimpse = prefilter(rulebook(Options(Release.parse(to)))), Glimpse(text)
    return [*screen.name_reasons(glimpse), *screen.syntax_reasons(glimpse)]


def with_and_without_shortcuts(text, to):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("msrewrite.migrate_rules.prefilter._SHORT_TEXT", 0)
        quick = migrate(text, to=to)
        patch.setattr("msrewrite.migrate_rules.prefilter._SHORT_TEXT", 1 << 30)
        patch.setattr("msrewrite.migrate_rules.answers.Settled", ())
        return quick, migrate(text, to=to)


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("to", ["2.0", "2.10"])
def test_a_file_with_findings_is_let_through(body, to, monkeypatch):
    monkeypatch.setattr("msrewrite.migrate_rules.prefilter._SHORT_TEXT", 1 << 30)
    has_findings = bool(migrate(HEAD + body, to=to).findings)
    assert has_findings or body not in SPELLINGS or to == "2.0"
    assert reasons(HEAD + body, to) or not has_findings


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("to", ["2.0", "2.10"])
def test_shortcuts_give_what_analysing_every_pass_gives(body, to):
    quick, thorough = with_and_without_shortcuts(HEAD + body, to)
    assert quick == thorough


@settings(max_examples=600)
@given(st.integers(min_value=0), st.sampled_from(["2.0", "2.10"]))
def test_shortcuts_change_nothing_in_random_modules(seed, to):
    quick, thorough = with_and_without_shortcuts(random_module(random.Random(seed)), to)
    assert quick == thorough


FAR_VALUES = {
    "dtype under another name": ("from mindspore import int32 as whole\nTensor(a, whole) / 2", "integer-division"),
    "item of a list": ("for t in list([Tensor([1])]):\n    t / 2", "integer-division"),
    "branch after a recursion": (
        "def depth(n):\n    return depth(n - 1) if n else 1\nops.Equal()(depth(3), x)",
        "number-first-comparison",
    ),
    "after more work than a glimpse may take": (
        in_construct(*["v = v / v"] * 300, "return t[: len(t) / 2]"),
        "graph-integer-division",
    ),
}


@pytest.mark.parametrize(("body", "rule"), FAR_VALUES.values(), ids=FAR_VALUES)
def test_a_value_is_not_lost_on_its_way(body, rule):
    quick, _ = with_and_without_shortcuts(
        f"import mindspore as ms\nfrom mindspore import Tensor, nn, ops\n{body}", "2.10"
    )
    assert rule in {finding.rule for finding in quick.findings}


def test_a_glimpse_gives_up_on_more_variables_than_the_stack_holds(monkeypatch):
    monkeypatch.setattr("msrewrite.migrate_rules.glimpse._EFFORT", 1 << 30)
    chain = [f"n{place + 1} = n{place}" for place in range(2000)]
    text = "from mindspore import nn\n" + in_construct(*chain, "return q / n2000")
    assert prefilter(rulebook(Options())).screen(text).passes


def test_a_glimpse_gives_up_where_its_work_would_grow_with_the_square_of_the_size():
    screen = prefilter(rulebook(Options())).screen
    head = f"from mindspore import nn\n{'# padding' * 200}\n"
    assert not screen(head + in_construct(*["v = v / v"] * 3)).passes
    assert screen(head + in_construct(*["v = v / v"] * 300)).passes


@pytest.mark.parametrize(
    "body",
    [
        "from mindspore import ops\nops.abs(a).repeat(2)",
        "from mindspore import nn\nnn.ReLU()(a).repeat(2)",
        "from mindspore import Model\nModel(a).predict(b).repeat(2)",
        "from mindspore import Parameter\nParameter(a).repeat(2)",
        "from mindspore import int32\na.astype(int32).repeat(2)",
        "import mindspore\ndef f(a: 'Tensor'): a.repeat(2)",
        "import mindspore\na.repeat(2).asnumpy()",
        "import mindspore\n@mindspore.jit\ndef f(a): a.repeat(2)",
    ],
)
def test_every_sign_of_a_tensor_lets_its_methods_through(body):
    assert "tensor-repeat" in {finding.rule for finding in migrate(body, to="2.10", source="2.0").findings}
    assert ".repeat()" in reasons(body, "2.10")


@pytest.mark.parametrize(
    "dividend",
    [
        "Tensor([1, 2])",
        "Tensor(np.arange(4))",
        "Tensor(a, ms.int64)",
        "Tensor(a, 'int32')",
        "Tensor([1]) + ops.zeros_like(Tensor([2]))",
        "ms.Parameter([1, 2])",
        "ops.ones(3, int)",
        "ops.relu(a).astype('int32')",
        "ops.cast(a, ms.uint8)",
        "ops.Argmin()(a)",
    ],
)
def test_division_of_an_integer_tensor_is_let_through(dividend):
    text = f"import mindspore as ms\nimport numpy as np\nfrom mindspore import Tensor, ops\nt = {dividend}\nt / 2\n"
    assert "integer-division" in {finding.rule for finding in migrate(text, to="2.10").findings}
    assert "integer-division" in reasons(text, "2.10")


@pytest.mark.parametrize(
    ("neighbour", "passes"),
    [
        ("class BCELoss:\n    pass\n", False),
        ("from mindspore.nn import BCELoss\n", True),
        ("from mindspore.nn import *\n", True),
        ("class BCELoss:\n    pass\nfrom mindspore.nn import (\n    BCELoss)\n", True),
    ],
)
def test_name_from_a_neighbour_counts_if_it_may_be_passed_on(tmp_path, neighbour, passes):
    (tmp_path / "losses.py").write_text("# Losses.\n" + neighbour)
    glimpse = Glimpse(
        "import mindspore\nfrom losses import BCELoss\nBCELoss()\n", Project([tmp_path]), str(tmp_path / "a.py")
    )
    assert any(prefilter(rulebook(Options())).name_reasons(glimpse)) == passes


@pytest.mark.parametrize(
    ("text", "to"),
    [
        (HEAD + "# nn.BCELoss()\nms.load_param_into_net(net, 'ms_function'.split('_'))\nnn.Conv2d(1, 2, 3)\n", "2.0"),
        (
            HEAD + "class A(nn.Cell):\n    def f(self):\n        self.cast = ops.Cast()\n        self.cast(a, b)\n",
            "2.10",
        ),
        (HEAD + "nn.Dropout(p=0.1), nn.Conv2d(1, 2, 3, weight_init='ones'), f'{a[\"k\"]}'\n", "2.10"),
        ("import numpy as np\nfrom mindspore import dataset\ndata.repeat(a.astype(np.int32) / 2)\n", "2.10"),
    ],
)
def test_ordinary_code_is_held_back(text, to):
    assert reasons(text, to) == []


def test_a_file_that_is_held_back_gets_the_same_notes():
    text = "from mindspore import nn, set_seed\n\nset_seed(1)\n\n\nclass Net(nn.Cell):\n    pass\n"
    assert reasons(text, "2.0") == []
    assert migrate(text + "# padding\n" * 200, to="2.0").notes == migrate(text, to="2.0").notes != ()
