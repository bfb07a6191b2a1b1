"""Code that resembles what a rule ports, and that the rule must neither change nor report.

In fixtures/look_alikes/*.txt, a rule's table starts with a line "### name". Each further line is one case. A line that
is indented, or that starts with "| ", belongs to the case above it.
"""

import re

import pytest

from msrewrite.migrate_rules.engine.registry import built_in_rules
from support import FIXTURES
from support.programs import PRELUDE, migrate, source_of

HEADER = f"""{PRELUDE}\
import mindspore.dataset as ds
import mindspore.numpy as mnp
from mindspore.dataset import transforms, vision
a = np.arange(4)
data = ds.NumpySlicesDataset({{"a": a}})
"""


def look_alikes():
    for file in sorted((FIXTURES / "look_alikes").glob("*.txt")):
        for table in file.read_text(encoding="utf-8").split("### ")[1:]:
            rule, *cases = re.split(r"\n(?![ |])", table.strip())
            for number, case in enumerate(cases, 1):
                yield pytest.param(rule, case.replace("\n| ", "\n"), id=f"{rule}-{number}")


LOOK_ALIKES = list(look_alikes())
RULES = {rule.name: rule for rule in built_in_rules()}


def test_every_rule_has_a_table():
    assert {case.values[0] for case in LOOK_ALIKES} == RULES.keys()


@pytest.mark.parametrize(("rule", "code"), LOOK_ALIKES)
@pytest.mark.parametrize("target", ["2.0", "2.0..2.10"])
def test_a_look_alike_is_left_alone(rule, code, target):
    text = f"{HEADER}{code}\n"
    migration = migrate(text, to=target, source=source_of(RULES[rule]), select=frozenset({rule}), ignore=frozenset())
    assert (migration.text, migration.findings) == (text, ())
