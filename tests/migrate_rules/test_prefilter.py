"""The glimpse must never hold back a file that the full analysis has something to say about."""

import pytest

from msrewrite.migrate_rules import Options
from msrewrite.migrate_rules.glimpse import Glimpse
from msrewrite.migrate_rules.prefilter import prefilter
from msrewrite.migrate_rules.registry import built_in_rules
from msrewrite.migrate_rules.rulebook import rulebook
from msrewrite.releases import Release
from support.programs import listed_programs, migrate, sides_of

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
]
BODIES = {text: text for text in SPELLINGS}
BODIES.update({rule.name: sides_of(rule.example)[0] for rule in built_in_rules() if rule.example})
BODIES.update({program.name: program.body for program in listed_programs()})


def reasons(text, to):
    return list(prefilter(rulebook(Options(Release.parse(to)))).reasons(Glimpse(text)))


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("to", ["2.0", "2.10"])
def test_a_file_with_findings_is_let_through(body, to, monkeypatch):
    monkeypatch.setattr("msrewrite.migrate_rules.prefilter._SHORT_TEXT", 1 << 30)
    has_findings = bool(migrate(HEAD + body, to=to).findings)
    assert has_findings or body not in SPELLINGS
    assert reasons(HEAD + body, to) or not has_findings


def test_ordinary_code_is_held_back():
    body = "# nn.BCELoss()\nms.load_param_into_net(net, 'ms_function'.split('_'))\nnn.Conv2d(1, 2, 3, has_bias=True)\n"
    assert reasons(HEAD + body, "2.0") == []
