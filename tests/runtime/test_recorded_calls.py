"""Replays the calls in fixtures/runtime/calls against what real MindSpore answered."""

import subprocess
import sys

import pytest

from msrewrite.runtime import running_as
from support import REPOSITORY, call_tables, real_python


def disagreements(family, release):
    recording = call_tables.read_recording(family)
    with running_as(release):
        names = call_tables.namespace()
        for call in call_tables.read_table(family):
            expected = recording.get(call.source, {}).get(release, "nothing recorded: run tools/record_calls.py")
            if expected in (call_tables.NO_KERNEL, call_tables.CRASH):
                continue
            actual = call_tables.outcome(call.source, names)
            if call_tables.answers(expected, actual) == (release in call.departs_on):
                note = " (listed as a departure)" if release in call.departs_on else ""
                yield f"{call.source}{note}\n    real:    {expected}\n    runtime: {actual}"


@pytest.mark.parametrize("release", call_tables.RELEASES)
@pytest.mark.parametrize("family", call_tables.families())
def test_the_runtime_answers_as_the_real_release_did(family, release):
    found = list(disagreements(family, release))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("float32 2: 1 2", "float32 2: 1 2.001"),
        ("float32 2: 1 2", "float64 2: 1 2"),
        ("float32 2: 1 2", "float32 1x2: 1 2"),
        ("int32 1: 100000", "int32 1: 100001"),
        (["tuple", "int32 : 1"], ["list", "int32 : 1"]),
        (["tuple", "int32 : 1"], "int32 : 1"),
        ("raises TypeError", "raises ValueError"),
        ("raises RuntimeError", "raises NotImplementedInRuntime"),
    ],
)
def test_a_different_outcome_is_noticed(expected, actual):
    assert call_tables.answers(expected, expected)
    assert not call_tables.answers(expected, actual)


@pytest.mark.mindspore
@pytest.mark.parametrize("release", call_tables.RELEASES)
def test_the_real_release_still_gives_a_sample_of_the_recorded_answers(release):
    real_python(release)
    recorder = REPOSITORY / "tools" / "record_calls.py"
    command = [sys.executable, recorder, "--check", "--every", "4", "--release", release]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
