"""What is reported, where, and what is left in peace."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msrewrite.migrate_rules import Status
from support.programs import left_to_do, migrate

HEAD = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\n"


@pytest.mark.parametrize(
    ("text", "to", "rule", "words"),
    [
        ("nn.Sequential()", "2.0", "missing-name", "mindspore.nn.SequentialCell"),
        ("ops.BondEnergy", "2.0", "missing-name", "is gone from 2.0 on"),
        ("from mindspore.nowhere import thing\nthing()", "2.0", "missing-name", "`nowhere`"),
        ("from mindspore.nn.layer.quant import *", "2.0", "quantisation", "Golden Stick"),
        ("nn.Conv2d(1, 2, 3, bias=True)", "2.0", "rejected-arguments", "has_bias"),
        ("ms.set_context(no_such_option=1)", "2.0", "rejected-arguments", "no_such_option"),
        ("net.set_param_ps()", "2.10", "parameter-server", "data parallelism"),
        ("ms.Parameter(x).set_param_ps()", "2.10", "parameter-server", "data parallelism"),
        ("ms.Parameter(x).is_param_ps", "2.10", "missing-name", "Parameter.is_param_ps"),
        ("nn.Dense(1, 2, 'ones', 'ones').flatten_weights()", "2.10", "removed-cell-methods", "flatten_weights"),
        ("class O(nn.SGD):\n    def f(self):\n        self.ps_parameters", "2.10", "parameter-server", "False"),
        (
            "class N(nn.Cell):\n    def f(self):\n        self.gelu = nn.GELU()\n        self.gelu.gelu.shard(s)",
            "2.10",
            "missing-name",
            "GELU.gelu",
        ),
        ("nn.TransformerEncoder(1, 2, 3, 4, 5, 6)", "2.10", "transformer-names", "unrelated"),
    ],
)
def test_what_the_target_lacks_is_reported_once_as_manual(text, to, rule, words):
    (finding,) = left_to_do(migrate(HEAD + text, to=to))
    assert (finding.rule, finding.status) == (rule, Status.MANUAL)
    assert words in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "a = np.ones((2, 2))\na.max(1), a.argmax(), a.repeat(2, axis=1), a.item(), a.sum(), a / 2",
        "Tensor(a).asnumpy().max(1).argmax()",
        "def f(name, scores):\n    return name.split('.', 1), name.split(), scores.max(), np.sum(scores.shape)",
        "class N(nn.Cell):\n    def construct(self, x, name='a.b'):\n        return name.split('.'), np.ones(2).max(0)",
        "class Own:\n    def to_tensor(self): pass\n    def max(self, n): pass\nOwn().max(1), other.to_tensor()",
        "isinstance(cell, (nn.Conv2d, nn.Dense)), type(cell) == nn.Dense",
        "ms.load_param_into_net(net, params)",
        "ms.set_context(mode=ms.PYNATIVE_MODE)\nms.set_context(device_id=0)",
        "nn.Conv2d(1, 2, 3, weight_init='ones'), nn.Dense(1, 2, 'ones', has_bias=False)",
        "layer = nn.Dropout(0.9)\nprint(layer.keep_prob)",
        "nn.SGD(net.trainable_params(), weight_decay=0.1), nn.CrossEntropyLoss(label_smoothing=0.1)",
        "Tensor(a, ms.float32) / 2, Tensor(a, ms.int32) / 2.0, Tensor(a, ms.float32).sum()",
    ],
)
def test_look_alikes_and_harmless_calls_get_neither_an_edit_nor_a_finding(text):
    assert migrate(HEAD + text, to="2.10")[:2] == (HEAD + text, ())


def test_a_doubtful_receiver_is_reviewed_inside_construct_or_not():
    inside = "class N(nn.Cell):\n    def construct(self, x):\n        return lookup(x).max(1)\n"
    assert [finding.status for finding in migrate(HEAD + inside, to="2.10").findings] == [Status.REVIEW]
    assert [finding.status for finding in migrate(HEAD + "lookup(x).max(1)", to="2.10").findings] == [Status.REVIEW]


def test_what_an_unknown_function_makes_of_a_tensor_is_reviewed():
    findings = migrate(HEAD + "lookup(Tensor(a)).transpose(0, 1)", to="2.10").findings
    assert [(finding.rule, finding.status) for finding in findings] == [("transpose-pair", Status.REVIEW)]


def test_positions_are_those_of_the_migrated_text():
    text = "from mindspore import Tensor, nn\n名 = Tensor(1).argmax(), nn.Sequential\n"
    migration = migrate(text)
    lines = migration.text.splitlines()
    assert [lines[f.line - 1][f.column - 1 :][:6] for f in migration.findings] == ["Tensor", "nn.Seq"]


def test_text_that_does_not_parse_comes_back_with_one_error():
    text = HEAD + "ms.ms_function(f)\nprint 'done'\n"
    migration = migrate(text)
    assert migration.text == text
    assert [(finding.status, finding.line) for finding in migration.findings] == [(Status.ERROR, 5)]


SITES = ["ops.max({}, 1)[1]", "ops.split({}, 0, 2)[0]", "nn.Dense(1, {})", "nn.Dropout({})", "ops.TensorAdd()({}, 1)"]
SITES += ["(Tensor({})  # why\n  .norm(1))", "(Tensor({})  # why\n  .repeat(2, 0))"]
SITES += ["ops.ResizeBilinear((2, 2))({})", "ops.scalar_to_array({})", "Tensor({}).argmax()", "f(\n  {},  # why\n)"]
PLACES = [
    "y = {}",
    "if a: y = {}; z = 1",
    "def g(p={}): pass",
    "class C:\n\ty = [{} for _ in r]",
    "@d({})\ndef h(): pass",
]


@given(
    st.lists(st.tuples(st.sampled_from(PLACES), st.lists(st.sampled_from(SITES), max_size=3)), min_size=1, max_size=3)
)
def test_any_mix_of_sites_is_ported_to_a_fixed_point_and_nothing_else_changes(statements):
    lines = [HEAD]
    for number, (place, sites) in enumerate(statements):
        expression = "v"
        for site in sites:
            expression = site.format(expression)
        lines += [f"keep_{number}  =  ( 'as it is' )  # 保留\n", place.format(expression) + "\n"]
    text = "".join(lines)
    migration = migrate(text, to="2.10")
    assert left_to_do(migration) == []
    assert all(line in migration.text for line in lines[1::2])
    assert migration.text.count("# why") == text.count("# why")
    assert migrate(migration.text, to="2.10", source="1.10")[:2] == (migration.text, ())


def test_nested_sites_of_one_statement_are_all_ported():
    header = "import mindspore as ms\nfrom mindspore import ops\ni = ms.Tensor([1], ms.int32)\n"
    migration = migrate(f"{header}y = i{' / 2' * 150}\n", to="2.10")
    assert migration.text == f"{header}y = {'ops.RealDiv()(' * 150}i{', 2)' * 150}\n"


def test_a_port_that_would_nest_too_deeply_is_refused_with_the_cause():
    text = f"import mindspore as ms\ny = ms.Tensor([1], ms.int32){' / 2' * 250}\n"
    migration = migrate(text, to="2.10")
    assert migration.text == text
    assert "nested too deeply" in migration.findings[0].message
