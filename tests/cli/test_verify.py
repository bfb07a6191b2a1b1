"""The command `verify`, `migrate --verify`, and the examples of their manual."""

import json
import re
import shlex
import shutil

import pytest

from msrewrite.runtime.verify.compare.inputs import parse_input
from support import REPOSITORY, fences, real_python
from support.command import git, msrewrite, notebook, write_files
from support.verifying import NEW, OLD, PAIR, cell

MANUAL = "docs/verifying.md"
DRAWN = r"\(mean .*?\)"
WRONG = NEW.replace("x + out", "x - out")


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copytree(PAIR, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line):
        outcome = msrewrite(*shlex.split(line))
        return outcome.status, outcome.out, outcome.err

    return run


@pytest.mark.parametrize("example", fences(MANUAL, "console"), ids=["guessed", "named", "range"])
def test_the_manuals_commands(run, example):
    command, _, output = example.removeprefix("$ msrewrite ").partition("\n")
    status, out, err = run(command)
    assert (status, err) == (int("differs" in output), "")
    assert re.sub(DRAWN, "", out) == re.sub(DRAWN, "", output)


def in_tables(start):
    return re.findall(rf"\| `({start} .*?)` \|", (REPOSITORY / MANUAL).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "command",
    [pytest.param(line, marks=[pytest.mark.mindspore] * ("-python" in line)) for line in in_tables("msrewrite")],
)
def test_the_commands_in_the_manuals_table(run, command):
    for words in (["init"], ["add", "."], ["commit", "-m", "all"]):
        git(*words)
    if "--from" not in command:  # the last commit holds the code from before the port
        shutil.copy("old/src/network.py", "new/src/network.py")
        git("commit", "-am", "old")
        shutil.copy(PAIR / "new/src/network.py", "new/src/network.py")
    command = re.sub(r"ms(\d)/bin/python", lambda it: str(real_python({"1": "1.10", "2": "2.0"}[it[1]])), command)
    status, out, _ = run(command.removeprefix("msrewrite "))
    assert (status, "1 equivalent" in out) == (0, True), out


@pytest.mark.parametrize("option", in_tables("--net"))
def test_the_manuals_ways_to_name_a_network(run, option):
    assert run(f"verify old new --to 2.0 {option} --input 2,3,8,8")[0] == 0


@pytest.mark.parametrize("option", in_tables("--input"))
def test_the_manuals_inputs_read_back(option):
    _, text = shlex.split(option)
    assert str(parse_input(text)) == text


def test_the_manuals_python(run):
    (example,) = fences(MANUAL, "python")
    names = {}
    exec(example, names)
    assert names["report"].results


def test_the_manuals_configuration(run, tmp_path):
    write_files(tmp_path, {"new/pyproject.toml": fences(MANUAL, "toml")[0]})
    status, out, _ = run("verify old new --to 2.0 --format json")
    report = json.loads(out)
    assert (status, report["version"], report["verdict"], report["unchecked"]) == (0, 1, "equivalent", [])
    assert report["results"][1]["options"] == ["--net", "src.network:Block(4)", "--input", "2,4,32,32"]


def test_two_files_are_reported_under_their_own_names(run, tmp_path):
    write_files(tmp_path, {"before.py": OLD, "after.v2.py": WRONG})
    status, out, _ = run("verify before.py after.v2.py --net 'Block(2)' --input 2,2,4,4 --to 2.0 --format json")
    (difference,) = json.loads(out)["results"][0]["differences"]
    assert status == 1
    assert (difference["old"], difference["new"]) == (
        {"path": "before.py", "line": 15},
        {"path": "after.v2.py", "line": 15},
    )
    assert difference["error"] > 1


def test_a_reason_names_the_file_of_the_side_that_failed(run, tmp_path):
    write_files(tmp_path, {"before.py": cell("return x"), "after.py": "import no_such_package\n" + cell("return x")})
    assert "the new code needs the missing package no_such_package (after.py:1)" in run("verify before.py after.py")[1]
    assert "the old code needs the missing package no_such_package (after.py:1)" in run("verify after.py before.py")[1]


def test_a_file_whose_changes_never_ran_is_not_verified(run, tmp_path):
    body = "if x.ndim == 7:\n    return x * {}\nreturn x + 1"
    write_files(tmp_path, {"a.py": cell(body.format(2)), "b.py": cell(body.format(3))})
    status, out, _ = run("verify a.py b.py")
    assert status == 2
    assert "not verified: b.py\n  none of its changed lines ran" in out
    assert out.endswith("1 equivalent, 1 not verified.\n")


def test_a_changed_notebook_is_not_verified(run, tmp_path):
    cells = "from mindspore import ops\nadd = ops.TensorAdd()"
    write_files(tmp_path, {"old/demo.ipynb": notebook(cells), "new/demo.ipynb": notebook(cells + "\nadd(1, 2)")})
    status, out, _ = run("verify old new --to 2.0")
    assert (status, "not verified: demo.ipynb" in out) == (2, True)
    assert "not verified: old/demo.ipynb" in run("migrate --verify --check old/demo.ipynb")[1]


def test_a_file_with_a_dot_in_its_name(run, tmp_path):
    write_files(tmp_path, {"a/net_v1.0.py": OLD, "b/net_v1.0.py": NEW})
    status, out, _ = run("verify a b --to 2.0")
    options = out.splitlines()[0].removeprefix("equivalent: ")
    assert (status, options) == (0, "--net 'net_v1.0.py:Network(num_classes=10)' --input 2,3,32,32")
    assert run(f"verify a b --to 2.0 {options}")[1] == out


def test_an_old_file_apart_from_its_project_keeps_its_name(run, tmp_path):
    write_files(tmp_path, {"before.v1.py": OLD, "new/src/network.py": WRONG})
    assert "old before.v1.py:15\n    new src/network.py:15" in run("verify before.v1.py new/src/network.py")[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(OLD + "print 'done'\n", "line 44: Missing parentheses"), (OLD.encode("utf-16"), "it is UTF-16")],
    ids=["Python 2", "UTF-16"],
)
def test_old_code_that_cannot_be_read_is_named_with_the_cause(run, tmp_path, content, cause):
    write_files(tmp_path, {"before.py": content})
    status, out, _ = run("verify before.py new/src/network.py")
    assert status == 2
    assert out.startswith(f"not verified: before.py\n  the old code is not valid Python: {cause}")


@pytest.mark.parametrize("new", ["old", "old/src/network.py"])
def test_a_git_revision_stands_for_old(run, tmp_path, new):
    for command in ("init -q", "add old", "commit -qm old"):
        git(*command.split())
    write_files(tmp_path, {"old/src/network.py": WRONG})
    status, out, _ = run(f"verify HEAD {new}")
    assert status == 1
    assert "layer block (Block)" in out
    assert "old src/network.py:15" in out
    assert "is not in revision HEAD" in run("verify HEAD new")[2]


def test_nothing_to_verify_is_not_a_pass(run, tmp_path):
    write_files(tmp_path, {"a.py": "x = 1\n", "b.py": "x = 2\n"})
    status, out, _ = run("verify a.py b.py")
    assert status == 2
    assert "no network was found" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("old nowhere", "nowhere: no such file or folder"),
        ("nowhere new", "no git revision"),
        ("old new/src/network.py", "two files or two folders"),
        ("old new --input 2x3", "bad input '2x3'"),
        ("old new --net 'Network(1)'", "say which module"),
        ("old new --net 'src.gone:Network(1)'", "no module src.gone"),
        ("old new --to 2.11", "unknown MindSpore release"),
        ("old new --to 2.10..2.0", "is reversed"),
        ("old new --argv x", "needs --net"),
    ],
)
def test_bad_usage(run, line, message):
    status, out, err = run(f"verify {line}")
    assert (status, out) == (2, "")
    assert message in err


def test_a_command_line_is_passed_on(run, tmp_path):
    write_files(tmp_path, {"a.py": "import sys\nK = int(sys.argv[1][4:])\n" + cell("return x * K")})
    status, out, _ = run("verify a.py a.py --net 'a:Net()' --input 2,3 --argv=--k=3")
    assert status == 0
    assert "--input 2,3 --argv=--k=3" in out


@pytest.fixture
def project(tmp_path):
    """The team's own rename makes the port of one file wrong."""
    trapped = "from src import maths\n" + cell("return maths.double(x)")
    files = {
        "pyproject.toml": '[tool.msrewrite.renames]\n"src.maths.double" = "src.maths.triple"\n',
        "src/maths.py": "def double(x):\n    return x * 2\n\n\ndef triple(x):\n    return x * 3\n",
        "src/trapped.py": trapped,
        "src/stuck.py": f"import no_such_package\n{OLD}",
    }
    folder = write_files(tmp_path / "old", files)
    return lambda name: (folder / "src" / name).read_text()


def test_migrate_leaves_a_port_that_differs(run, project):
    trapped = project("trapped.py")
    status, out, _ = run("migrate --verify old --format json")
    report = json.loads(out)
    assert status == 1
    assert project("trapped.py") == trapped
    assert "ops.split" not in project("network.py") + project("stuck.py")
    assert {result["path"]: result["verdict"] for result in report["verification"]["results"]} == {
        "old/src/network.py": "equivalent",
        "old/src/stuck.py": "not verified",
        "old/src/trapped.py": "differs",
    }
    (finding,) = [finding for finding in report["findings"] if finding["path"] == "old/src/trapped.py"]
    assert (finding["rule"], finding["status"], finding["line"]) == ("verify", "manual", 13)
    assert "maths.double" in trapped.splitlines()[12]


def test_migrate_diff_holds_only_ports_that_do_not_differ(run, project):
    status, patch, err = run("migrate --verify --diff old/src")
    assert (status, project("network.py")) == (1, OLD)
    assert "network.py" in patch
    assert "trapped.py" not in patch
    assert "differs: --net 'src.trapped:Net()'" in err


@pytest.mark.parametrize(
    ("requirement", "options", "sides"),
    [
        ("mindspore==2.0.0", "--verify", "2.0 (NumPy runtime) against 2.0 and 2.10"),
        ("mindspore==2.0.0", "--run net.py", "2.0 (NumPy runtime) against 2.0 and 2.10"),
        ("mindspore>=2.0", "--verify", "2.10 (NumPy runtime) against 2.10"),
        ("mindspore==1.10.0", "--verify --from target", "2.10 (NumPy runtime) against 2.10"),
    ],
)
def test_migrate_runs_the_old_code_as_the_release_that_it_took(run, tmp_path, requirement, options, sides):
    """The rename makes an edit that cannot change the result, so the verdict depends on the releases alone."""
    files = {
        "net.py": "import math\n"
        + cell("return ops.max(x, 1)[0] * math.fabs(2)")
        + "print(Net()(ms.Tensor([[1.0, 5.0]])))\n",
        "pyproject.toml": '[tool.msrewrite.renames]\n"math.fabs" = "math.floor"\n',
        "requirements.txt": requirement,
    }
    write_files(tmp_path / "app", files)
    status, out, _ = run(f"migrate app {options}")
    assert f"MindSpore {sides} (NumPy runtime): 1 equivalent." in out
    assert status == 0


def test_migrate_runs_code_for_an_early_release_as_1_10(run, tmp_path):
    files = {"net.py": cell("return ops.TensorAdd()(x, x)"), "requirements.txt": "mindspore==1.8.1"}
    write_files(tmp_path / "app", files)
    _, out, _ = run("migrate app --verify")
    assert "MindSpore 1.10 (NumPy runtime) against 2.0 and 2.10 (NumPy runtime): 1 equivalent." in out


def test_plain_migrate_runs_nothing(run, tmp_path):
    write_files(tmp_path, {"a.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n{OLD}"})
    assert run("migrate a.py")[0] == 0
    assert not (tmp_path / "ran").exists()
