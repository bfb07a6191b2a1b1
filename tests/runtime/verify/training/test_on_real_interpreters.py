"""The recorder on real MindSpore, in graph mode."""

import pytest

from support import real_python
from support.training import PROJECT, line_at, replaced, verify_run

pytestmark = pytest.mark.mindspore
NO_DROPOUT = replaced(PROJECT, ("network.py", "keep_prob=0.8", "keep_prob=1.0"))


def interpreters():
    return "--old-python", real_python("1.10"), "--new-python", real_python("2.10")


def test_a_right_port_with_dropout_trains_the_same(tmp_path):
    new = replaced(PROJECT, ("network.py", "keep_prob=0.8", "p=0.2"))
    status, result = verify_run(tmp_path, PROJECT, new, *interpreters())
    assert (status, result["compared"]) == (0, ["weights", "batches", "losses", "updates"]), result


def test_a_wrong_transform_is_placed(tmp_path):
    new = replaced(NO_DROPOUT, ("data.py", "-0.5", "-0.25"))
    (difference,) = verify_run(tmp_path, NO_DROPOUT, new, *interpreters())[1]["differences"]
    assert "-0.25" in line_at(new, difference["new"])


def test_the_runtime_agrees_with_real_mindspore_in_graph_mode(tmp_path):
    files = replaced(NO_DROPOUT, ("data.py", "        vision.RandomHorizontalFlip(0.5),\n", ""))
    status, result = verify_run(tmp_path, files, files, "--new-python", real_python("2.10"))
    assert (status, result["compared"]) == (0, ["weights", "batches", "losses", "updates"]), result
