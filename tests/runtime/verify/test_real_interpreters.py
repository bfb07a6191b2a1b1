"""The same comparison with either side on real MindSpore, where msrewrite is not installed."""

import pytest

from msrewrite.runtime import assert_equivalent
from support import real_python
from support.verifying import NEW, OLD, assert_caught

pytestmark = pytest.mark.mindspore


@pytest.mark.parametrize("real", [("old",), ("new",), ("old", "new")])
def test_the_port_is_equivalent_whichever_side_is_real(real):
    releases = {"old": "1.10", "new": "2.0"}
    report = assert_equivalent(OLD, NEW, **{f"{side}_python": real_python(releases[side]) for side in real})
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
