"""The command `verify`, `migrate --verify`, and the examples of their manual."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from msrewrite.cli.main import main
from support import REPOSITORY
from support.verifying import NEW, OLD, PAIR, cell, write_files

MANUAL = (REPOSITORY / "docs/verifying.md").read_text(encoding="utf-8")
WRONG = NEW.replace("x + out", "x - out")


def fences(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    shutil.copytree(PAIR, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@pytest.mark.parametrize("example", fences("console"), ids=["guessed", "named"])
def test_the_manuals_commands(run, example):
    command, _, output = example.removeprefix("$ msrewrite ").partition("\n")
    assert run(command) == (0, output, "")


def test_the_manuals_python(run):
    (example,) = fences("python")
    names = {}
    exec(example, names)
    assert names["report"].results


def test_the_manuals_configuration(run, tmp_path):
    write_files(tmp_path, {"new/pyproject.toml": fences("toml")[0]})
    status, out, _ = run("verify old new --format json")
    report = json.loads(out)
    assert (status, report["version"], report["verdict"], report["unchecked"]) == (0, 1, "equivalent", [])
    assert report["results"][1]["options"] == ["--net", "src.network:Block(4)", "--input", "2,4,32,32"]


def test_two_files_are_reported_under_their_own_names(run, tmp_path):
    write_files(tmp_path, {"before.py": OLD, "after.v2.py": WRONG})
    status, out, _ = run("verify before.py after.v2.py --net 'Block(2)' --input 2,2,4,4 --format json")
    (difference,) = json.loads(out)["results"][0]["differences"]
    assert status == 1
    assert (difference["old"], difference["new"]) == (
        {"path": "before.py", "line": 15},
        {"path": "after.v2.py", "line": 15},
    )
    assert difference["error"] > 1


@pytest.mark.parametrize("new", ["old", "old/src/network.py"])
def test_a_git_revision_stands_for_old(run, tmp_path, new):
    for command in ("init -q", "add old", "-c user.name=t -c user.email=t@example.com commit -qm old"):
        subprocess.run(["git", *command.split()], check=True)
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


def test_plain_migrate_runs_nothing(run, tmp_path):
    write_files(tmp_path, {"a.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n{OLD}"})
    assert run("migrate a.py")[0] == 0
    assert not (tmp_path / "ran").exists()
