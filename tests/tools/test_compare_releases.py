import importlib
import math
import subprocess
import sys

import pytest

from msrewrite.migrate_rules import all_rules
from msrewrite.migrate_rules.engine.notes import DIFFERENCES
from support import REPOSITORY, real_python

TOOLS = REPOSITORY / "tools"


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(TOOLS)
    return lambda module: importlib.import_module(f"compare_releases.{module}")


def tensor(values, dtype="float32", shape=None, kind="Tensor"):
    return {"type": kind, "dtype": dtype, "shape": shape or [len(values)], "values": values}


def outcome(value, repeats=True):
    return {"value": value, "repeats": repeats}


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (tensor([1.0, math.nan, math.inf]), tensor([1.00001, math.nan, math.inf]), None),
        (tensor([1.0]), tensor([1.01]), "value"),
        (tensor([1.0]), tensor([math.nan]), "value"),
        (tensor([1.0], "float16"), tensor([1.001], "float16"), None),
        (tensor([1], "int32"), tensor([1], "int64"), "dtype"),
        (tensor([3], "int32"), tensor([3.5]), "value"),
        (tensor([1.0, 2.0]), tensor([1.0, 2.0], shape=[1, 2]), "shape"),
        (tensor([1.0]), {"type": "tuple", "items": [tensor([1.0])]}, "structure"),
        ({"type": "tuple", "items": [tensor([1.0])]}, {"type": "tuple", "items": [tensor([2.0])]}, "value"),
        (tensor([0, 0.01], shape=[4000], kind="sample"), tensor([1e-4, 0.0102], shape=[4000], kind="sample"), None),
        (
            tensor([0, 0.01], shape=[4000], kind="sample"),
            tensor([0, 0.02], shape=[4000], kind="sample"),
            "distribution",
        ),
    ],
)
def test_kinds_of_difference(tool, old, new, kind):
    found = tool("differences").difference(outcome(old), outcome(new))
    assert (found and found.kind) == kind


def test_random_values_are_not_compared_but_their_shapes_are(tool):
    difference = tool("differences").difference
    assert difference(outcome(tensor([1.0]), False), outcome(tensor([2.0]))) is None
    assert difference(outcome(tensor([1.0]), False), outcome(tensor([2.0, 3.0]))).kind == "shape"


@pytest.mark.parametrize(
    ("error", "kind"), [("RuntimeError: Unsupported op [Abs] on CPU", "no-kernel"), ("TypeError: no", "raises")]
)
def test_a_missing_kernel_is_told_from_other_errors(tool, error, kind):
    assert tool("differences").difference(outcome(tensor([1.0])), {"error": error}).kind == kind


def test_the_probe_list_expands_choices_and_templates(tool):
    probes = tool("listed").listed_probes("[$]\n[graph: y = $; y]\n# no\nops.<abs | neg>(f32)\n[-$]\nminus:: f32\n")
    assert [probe[:3] for probe in probes] == [
        ("ops.abs", "ops.abs(f32)", "pynative"),
        ("ops.abs", "y = ops.abs(f32)\ny", "graph"),
        ("ops.neg", "ops.neg(f32)", "pynative"),
        ("ops.neg", "y = ops.neg(f32)\ny", "graph"),
        ("minus", "-f32", "pynative"),
    ]


def test_every_listed_probe_is_python(tool):
    probes = list(tool("listed").listed_probes())
    assert len(probes) > 1000
    for probe in probes:
        compile(probe.code, probe.title, "exec")


def compare(*arguments):
    for release in ("1.10", "2.0", "2.10"):
        real_python(release)
    command = [sys.executable, "-B", "-m", "compare_releases", *arguments]
    return subprocess.run(command, cwd=TOOLS, capture_output=True, text=True)


@pytest.mark.mindspore
def test_real_releases_differ_where_it_is_known_and_a_crash_is_survived():
    apis = r"^(vision\.Pad|ops\.Flatten|ops\.Sin)$"  # Flatten of a scalar kills 1.10
    done = compare("1.10", "2.0", "--all", "--only", apis)
    *lines, last = done.stdout.splitlines()
    assert done.returncode == 0, done.stdout + done.stderr
    assert {(line.split("\t")[0], line.split("\t")[-1]) for line in lines} == {("vision.Pad", "rule vision-pad-pair")}
    assert "of 3 APIs" in last and last.endswith(" 0 new")


def test_known_differences_name_rules_and_notes_that_exist(tool):
    covers = {f"rule {name}" for name in all_rules()} | {f"note {row.topic}" for row in DIFFERENCES}
    claimed = {row.covered_by for row in tool("known").load_known() if not row.covered_by.startswith("left: ")}
    assert claimed and claimed <= covers


def test_a_known_row_covers_only_its_own_difference(tool):
    row = tool("known").Known("ops.(max|min)", "2.10", "dtype", "int32 ->", "left: an example")
    probe, found = (
        tool("probe").Probe("ops.max", "ops.max(f32)"),
        tool("differences").Difference("dtype", "int32 -> int64"),
    )
    assert row.matches(probe, "2.10", found)
    assert not row.matches(probe, "2.0", found)
    assert not row.matches(probe._replace(api="ops.maximum"), "2.10", found)
    assert not row.matches(probe, "2.10", found._replace(detail="float16 -> float32"))
