"""Runs the examples of docs/migrating.md."""

import re
import shlex
import shutil

import pytest

from msrewrite.cli.config import KEYS
from support import FIXTURES, REPOSITORY
from support.command import msrewrite, write_files

PAGE = (REPOSITORY / "docs" / "migrating.md").read_text(encoding="utf-8")
OTHER_PAGES = [REPOSITORY / "docs" / name for name in ("verifying.md", "training-runs.md")]


def example(heading):
    return re.search(rf"^#+ {heading}\n.*?^```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]


@pytest.fixture
def checkout(project):
    shutil.copytree(FIXTURES / "project", project / "fixtures" / "project")


def test_commands(checkout):
    commands = [shlex.split(line, comments=True) for line in example("Migrating").splitlines()]
    assert [msrewrite(*words[1:]).status for words in commands] == [0, 0, 0, 0]


def test_configuration(project):
    code = "import mindspore as ms\nimport mylib.compat\n\nms.ms_function(mylib.compat.graph_mode)\n"
    write_files(project, {"pyproject.toml": example("Configuration"), "a.py": code, "third_party/b.py": code})
    assert msrewrite("migrate", ".", "--format", "json").json["summary"]["files"] == 1
    assert re.search(r"ms\.ms_function\((mylib\.)?compile\)", (project / "a.py").read_text())


def test_suppression(project):
    code = example("Suppression")
    bare = re.sub(r" *#.*", "", code)
    for text, status in [(code, 0), (bare, 1), ("# msrewrite: ignore-file\n" + bare, 0)]:
        assert msrewrite("migrate", "-", "--check", stdin=text.encode()).status == status


def test_library(checkout, capsys):
    exec(example("From Python"), {})
    assert "fixtures/project/train.py" in capsys.readouterr().out


def test_every_option_and_key_is_described():
    options = set(re.findall(r"^  (?:-\w.*, )?(--[a-z-]+)", msrewrite("migrate", "--help").out, re.MULTILINE))
    pages = PAGE + "".join(path.read_text(encoding="utf-8") for path in OTHER_PAGES)
    assert len(options) > 10
    assert [name for name in [*options - {"--help"}, *KEYS] if name not in pages] == []
