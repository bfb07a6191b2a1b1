"""The same comparison with either side on real MindSpore, where msrewrite is not installed."""

import pytest

from msrewrite.runtime import assert_equivalent
from msrewrite.runtime.verify.isolate import landlock
from support import real_python
from support.subtle_pairs import DIFFERENT, SAME, check_pairs, write_pairs
from support.verifying import NEW, OLD, assert_caught, cell, only_result

pytestmark = pytest.mark.mindspore


@pytest.mark.parametrize("real", [("old",), ("new",), ("old", "new")])
def test_the_port_is_equivalent_whichever_side_is_real(real):
    releases = {"old": "1.10", "new": "2.0"}
    report = assert_equivalent(
        OLD, NEW, target="2.0", **{f"{side}_python": real_python(releases[side]) for side in real}
    )
    assert len(report.results[0].compared) == 5
    assert ["runtime" not in version for version in (report.old_version, report.new_version)] == [
        side in real for side in releases
    ]


@pytest.mark.parametrize("name", ["swapped pair", "inverted probability", "initialiser", "gradient"])
def test_a_wrong_port_is_caught_at_its_layer(name):
    assert_caught(name, old_python=real_python("1.10"), new_python=real_python("2.0"))


def test_the_default_initialisers_of_2_10_are_the_only_difference():
    with pytest.raises(AssertionError, match="the same: parameters, outputs, training, gradients"):
        assert_equivalent(OLD, NEW, old_python=real_python("1.10"), new_python=real_python("2.10"))


def test_kernels_that_approximate_differently_raise_no_alarm():
    source = cell("return ops.Tanh()(x) - ops.Sigmoid()(x)")
    assert_equivalent(source, source, old_python=real_python("1.10"), new_python=real_python("2.10"))


@pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
def test_mindspores_own_native_code_writes_nothing_outside(tmp_path):
    writer = f"ms.mindrecord.FileWriter({str(tmp_path / 'data.mindrecord')!r})"
    rows = "w.add_schema({'a': {'type': 'int32'}}); w.write_raw_data([{'a': 1}]); w.commit()"
    source = f"{cell('return x * 2')}\nimport mindspore.mindrecord\nw = {writer}\n{rows}\n"
    result = only_result(source, source, old_python=real_python("1.10"))
    assert "failed to open files for writing" in result.reason
    assert not list(tmp_path.iterdir())


def test_subtle_pairs_get_the_same_verdicts_on_real_mindspore(tmp_path):
    python = str(real_python("2.10"))
    results = check_pairs(write_pairs(tmp_path), old_python=python, new_python=python)
    assert {name: result.verdict for name, result in results.items()} == {
        **dict.fromkeys(DIFFERENT, "differs"),
        **dict.fromkeys(SAME, "equivalent"),
    }
