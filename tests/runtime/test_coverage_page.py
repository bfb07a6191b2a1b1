import runpy

import pytest

from msrewrite.runtime import running_as
from support import REPOSITORY


@pytest.fixture(scope="module")
def tool():
    return runpy.run_path(str(REPOSITORY / "tools" / "runtime_coverage.py"))


def test_the_page_is_current(tool):
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"](), "run python tools/runtime_coverage.py"


def test_nine_in_ten_of_the_zoos_files_use_only_implemented_names(tool):
    assert tool["zoo_share"]() >= 0.9


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ops.Concat", True),
        ("Tensor.view", True),
        ("ops.ApplyPowerSign", False),
        ("ops.col2im", False),
        ("Tensor.col2im", False),
        ("nn.Thor", False),
        ("ops.NoSuchOperator", False),
    ],
)
def test_a_stand_in_does_not_count(tool, name, expected):
    with running_as("1.10"):
        assert tool["implemented"](f"mindspore.{name}") is expected
