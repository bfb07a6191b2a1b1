"""Migrates a few lines under the usual imports."""

import textwrap

from msrewrite.migrate_rules import Status, migrate_source
from support.programs import options_for

HEADER = """\
import numpy as np
import mindspore as ms
import mindspore.dataset as ds
import mindspore.numpy as mnp
from mindspore import Tensor, nn, ops
from mindspore.dataset import transforms, vision
KEPT = np, ms, ds, mnp, Tensor, nn, ops, transforms, vision
"""


def ported(code, to="2.10", source=None, header=HEADER):
    """The lines as migrated, and what is left to report as "status rule". A second run must change nothing."""
    options = options_for(to, source)
    migration = migrate_source(header + textwrap.dedent(code).strip("\n") + "\n", options)
    assert migrate_source(migration.text, options).text == migration.text
    left = [f"{item.status.value} {item.rule}" for item in migration.findings if item.status is not Status.FIXED]
    return migration.text.removeprefix(header).strip("\n"), left


def in_construct(*lines):
    body = textwrap.indent("\n".join(lines), " " * 8)
    return f"class Net(nn.Cell):\n    def construct(self, t, u):\n{body}"
