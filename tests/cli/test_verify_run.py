"""`verify --run` on the command line, and the examples of docs/training-runs.md."""

import re
import shlex
import shutil

import pytest

from msrewrite.runtime.verify.training.command import Program
from support import FIXTURES, fences
from support.command import git, msrewrite, write_files

MANUAL = "docs/training-runs.md"
NUMBER = re.compile(r"\d+\.\d+(?:e-\d+)?")
READS = "import numpy as np\nfrom mindspore import Tensor\n\nprint(Tensor(np.loadtxt({!r})))\n"


@pytest.fixture
def versions(project):
    for name in ("old", "new"):
        shutil.copytree(FIXTURES / "project", name)
    msrewrite("migrate", "new", "--to", "2.10")
    script = shutil.copytree(project / "new", project / "wrong") / "train.py"
    script.write_text(script.read_text().replace("momentum=0.9", "momentum=0.8"))


@pytest.mark.parametrize("example", fences(MANUAL, "console"), ids=["right", "wrong"])
def test_the_manuals_commands(project, versions, example):
    command, _, shown = example.removeprefix("$ msrewrite ").partition("\n")
    outcome = msrewrite(*shlex.split(command))
    assert (outcome.status, NUMBER.sub("#", outcome.out)) == (int("differs" in shown), NUMBER.sub("#", shown))
    numbers = [list(map(float, NUMBER.findall(text))) for text in (outcome.out, shown)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-2)
    assert (project / "losses.png").exists() == ("--plot" in command)


def test_the_manuals_configuration(project, versions):
    write_files(project, {"new/pyproject.toml": fences(MANUAL, "toml")[0]})
    (result,) = msrewrite("verify", "old", "new", "--to", "2.10", "--format", "json").json["results"]
    assert (result["run"], len(result["losses"])) == ("train.py", 2)


def test_the_manuals_migration(project):
    write_files(project, {"main.py": fences(MANUAL, "python")[0]})
    outcome = msrewrite(*shlex.split(fences(MANUAL, "sh")[0])[1:])
    assert (outcome.status, "equivalent: --run main.py" in outcome.out) == (0, True)
    assert "labels / 2" not in (project / "main.py").read_text()


@pytest.mark.parametrize("place", ["beside", "argument", "bulk", "absolute"])
def test_data_can_be_read_wherever_it_is(project, place):
    paths = {"beside": "../data.txt", "bulk": "rows/299.txt", "absolute": str(project / "data.txt"), "argument": ""}
    program = READS.format(paths[place]).replace("''", "__import__('sys').argv[1][7:]")
    files = {"main.py": program, **{f"rows/{number}.txt": "1 2" for number in range(300)}}
    write_files(
        project, {"data.txt": "1 2", "a/data.txt": "1 2", **{f"a/p/{name}": text for name, text in files.items()}}
    )
    outcome = msrewrite("verify", "a/p", "a/p", "--to", "2.10", "--run", "main.py --data=../../data.txt")
    assert outcome.status == 0, outcome.out


def test_a_revision_reads_the_data_that_git_ignores(project):
    write_files(project, {"main.py": READS.format("data/x.txt"), ".gitignore": "data\n", "data/x.txt": "1 2"})
    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(*words)
    assert msrewrite("verify", "HEAD", ".", "--to", "2.10", "--run", "main.py").status == 0


def test_what_the_program_writes_is_not_kept(project):
    program = READS.format("x.txt") + "import sys\nopen(sys.argv[1], 'w').close()\nopen('x.txt', 'w').close()\n"
    write_files(project, {"p/main.py": program, "p/x.txt": "1 2", "kept.txt": "mine"})
    (project / "p" / "out").mkdir()
    inside = msrewrite("verify", "p", "p", "--to", "2.10", "--run", shlex.join(["main.py", str(project / "p/out/log")]))
    outside = msrewrite("verify", "p", "p", "--to", "2.10", "--run", "main.py ../kept.txt")
    assert (inside.status, outside.status, "writes outside its folder" in outside.out) == (0, 2, True)
    assert list((project / "p" / "out").iterdir()) == []
    assert [(project / name).read_text() for name in ("p/x.txt", "kept.txt")] == ["1 2", "mine"]


def test_a_module_can_be_run(project):
    write_files(project, {"p/tools/__init__.py": "", "p/tools/show.py": READS.format("x.txt"), "p/x.txt": "1 2"})
    assert msrewrite("verify", "p", "p", "--to", "2.10", "--run", "python3 -u -m tools.show").status == 0


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("train.py --name 'a b' --tag=#1", ["train.py", "--name", "a b", "--tag=#1"]),
        ("python3.9 train.py --sizes [1,2] 数据", ["train.py", "--sizes", "[1,2]", "数据"]),
        ("python_demo.py --separator ';'", ["python_demo.py", "--separator", ";"]),
    ],
)
def test_the_words_of_a_command(command, words):
    assert Program(command, 1).words == words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "trian.py"], "the old code has no trian.py"),
        (["--run", ""], "start with a Python script"),
        (["--run", "bash run.sh"], "start with a Python script"),
        (["--run", "train.py 'a"], "no closing quotation"),
        (["--run", "train.py > log"], "no shell runs it"),
        (["--run", "train.py", "--steps", "0"], "a number from 1 up"),
        (["--run", "train.py", "--skip", "gradients"], "cannot skip 'gradients'"),
        (["--run", "train.py", "--net", "a:B()"], "leave out --net"),
        (["--run", "train.py", "--plot", "losses.txt"], "must end in .png"),
        (["--run", "train.py", "--plot", "no/losses.png"], "there is no folder no"),
        (["--run", "train.py", "--new-python", "no-python"], "no such Python interpreter"),
        (["--steps", "3"], "--steps needs --run"),
    ],
)
def test_bad_usage(project, options, message):
    write_files(project, {"train.py": ""})
    outcome = msrewrite("verify", ".", ".", *options)
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True), outcome.err
