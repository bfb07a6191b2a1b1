"""Rules that the migrator applies by itself, from the recorded API of each release and from the configuration."""

from __future__ import annotations

from ....releases import V1_10
from ...api.rule import Rule

MISSING_NAME = Rule(
    "missing-name",
    V1_10,
    reason="The target lacks a name, and no other rule ports it.",
    example="""
          result = ops.BondEnergy(1, 2).name
    """,
)

REJECTED_ARGUMENTS = Rule(
    "rejected-arguments",
    V1_10,
    reason="The target does not take the arguments of a call, and no other rule ports them.",
    example="""
          result = ms.amp.DynamicLossScaler(1.0, 2, window=10)
    """,
)

IMPORT_PATH = Rule(
    "import-path",
    V1_10,
    reason="A path to a name is gone, while the name itself is still at its main address.",
    example="""
        - from mindspore.common.tensor import COOTensor
        + from mindspore import COOTensor
          result = COOTensor.__name__
    """,
)

RENAME = Rule(
    "rename",
    V1_10,
    reason="A name of your own has moved, as listed under `renames` in the configuration.",
    example="",
)

SOURCE_RELEASE = Rule(
    "source-release",
    V1_10,
    reason="It is not clear which release the project is written for, so the sites whose meaning depends on that are "
    "left as they are. This is said once for each project. Pass --from, or set `from` in the configuration.",
    example="",
)
