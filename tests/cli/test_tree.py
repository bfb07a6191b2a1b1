import json
import re
import shlex
import subprocess

import pytest

from support import FIXTURES, fences
from support.command import COMMAND, msrewrite
from support.trees import cell, module

TWIN_NET = str(FIXTURES / "symboltree" / "twin_net.py")


def show(*arguments):
    outcome = msrewrite("tree", *arguments)
    assert outcome.status == 0
    return outcome.out


@pytest.fixture
def awkward(tmp_path):
    path = tmp_path / "a:b.py" if not tmp_path.drive else tmp_path / "b.py"
    path.write_text(module(cell('return x["[/bold] <b>\\\\ #;\x1b"]', "")))
    return path


def test_text_opens_sub_cells_to_the_given_depth():
    assert "conv Conv2d" in show(TWIN_NET)
    shallow = show(f"{TWIN_NET}:TwinNet", "--depth", 1)
    assert "stem ConvUnit" in shallow and "conv Conv2d" not in shallow


def test_json():
    data = json.loads(show(f"{TWIN_NET}:Head", "--format", "json"))
    assert (data["version"], data["class"], data["methods"], data["held"]) == (1, "Head", {}, [])
    assert data["nodes"][1] == {
        "name": "fc",
        "path": "fc",
        "type": "CallCell",
        "class": "Dense",
        "code": "fc_var = self.fc(features)",
        "file": TWIN_NET,
        "line": 30,
        "targets": ["fc_var"],
        "inputs": ["input_features"],
        "body": [],
        "tree": None,
    }


@pytest.mark.parametrize(("form", "arrow"), [("mermaid", "-->"), ("dot", "->")])
def test_diagrams_connect_providers_to_users(form, arrow):
    text = show(f"{TWIN_NET}:Gate", "--format", form)
    labels = dict(re.findall(r'^ *(n\d+)[ (]*\[(?:label=)?"(.*)"', text, re.MULTILINE))
    edges = {
        (labels[start], labels[end]) for start, end in re.findall(rf"(n\d+) {arrow} (n\d+);?$", text, re.MULTILINE)
    }
    assert {("x", "mean: ReduceMean"), ("Dense: Dense", "Sigmoid: Sigmoid")} < edges
    assert ("x", "excite: SequentialCell") not in edges


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("text", r'x["[/bold] <b>\\ #;\x1b"]'),
        ("dot", r'x[\"[/bold] <b>\\\\ #;\\x1b\"]"'),
        ("mermaid", 'x[#34;[/bold] #60;b#62;#92;#92; #35;#59;#92;x1b#34;]"'),
    ],
)
def test_the_users_text_stays_text(awkward, form, expected):
    assert expected in show(awkward, "--format", form)


def test_imports_are_found_under_a_root(tmp_path):
    (tmp_path / "net.py").write_text(
        module("from parts import Gate", cell("return self.gate(x)", "self.gate = Gate(3)"))
    )
    assert "Sigmoid" not in show(tmp_path / "net.py")
    assert "Sigmoid" in show(tmp_path / "net.py", "--root", FIXTURES / "symboltree")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([f"{TWIN_NET}:Twin"], "has no class Twin; candidates: Encoder, Head, TwinNet"),
        ([str(FIXTURES / "symboltree" / "parts.py")], "has several Cells: name one; candidates: ConvUnit, Gate"),
        (["absent.py:Net"], "absent.py: cannot be read"),
        ([str(FIXTURES)], "not a regular file"),
        ([TWIN_NET, "--depth", "-1"], "must not be negative"),
        ([f"{TWIN_NET}:Head(4, 2, 1.0)"], "a call needs --input"),
        ([TWIN_NET, "--input", "1,three"], "expected a shape such as"),
        ([TWIN_NET, "--input", "1,3", "--as", "0.1"], "0.1"),
        ([f"{TWIN_NET}:Head", "--input", "1,4"], "Head() cannot be built: TypeError"),
        ([f"{TWIN_NET}:Head(4, 2, 1.0)", "--input", "1,5"], "does not run on --input 1,5"),
        ([f"{TWIN_NET}:dict()", "--input", "1"], "gives dict, not a Cell"),
        ([TWIN_NET, "--root", "absent"], "--root absent: no such folder"),
    ],
)
def test_errors(arguments, message):
    outcome = msrewrite("tree", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen([*COMMAND, "tree", TWIN_NET], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_run_adds_shapes_and_costs():
    arguments = f"{TWIN_NET}:Head(4, 2, 1.0)", "--input", "3,4", "--format"
    data = json.loads(show(*arguments, "json"))
    dense = 3 * 2 * (2 * 4 + 1)
    assert (data["parameters"], data["flops"]) == (10, dense + 3 * 2)
    assert data["nodes"][1]["profile"] == {
        "shapes": [[3, 2]],
        "dtypes": ["float32"],
        "parameters": 10,
        "flops": dense,
        "calls": 1,
    }
    assert "fc: Dense<br>3x2 float32<br>10 parameters, 54 FLOPs" in show(*arguments, "mermaid")
    assert r"fc: Dense\n3x2 float32\n10 parameters, 54 FLOPs" in show(*arguments, "dot")


@pytest.mark.parametrize("example", fences("docs/symboltree.md", "console"))
def test_the_examples_of_the_guide(monkeypatch, example):
    arguments, _, expected = example.removeprefix("$ msrewrite tree ").partition("\n")
    monkeypatch.chdir(FIXTURES / "symboltree")
    assert show(*shlex.split(arguments)) == expected
