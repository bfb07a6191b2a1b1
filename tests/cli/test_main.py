import os
import subprocess
from importlib import metadata

import pytest

from msrewrite.cli import migrate
from msrewrite.cli.main import COMMANDS
from support.command import COMMAND, NEEDS_A_PERSON, NEW, OLD, msrewrite, msrewrite_process, write_files


def test_version():
    assert msrewrite("--version").out == f"msrewrite {metadata.version('msrewrite')}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_has_help(command):
    assert f"\n  {command} " in msrewrite("--help").out
    assert msrewrite(command, "--help").out.startswith(f"usage: msrewrite {command}")


def test_missing_or_misspelt_command():
    assert msrewrite().status == 2
    outcome = msrewrite("migrat", ".")
    assert outcome.status == 2
    assert "did you mean 'migrate'?" in outcome.err


@pytest.mark.parametrize(
    ("error", "status", "message"), [(KeyboardInterrupt, 130, "interrupted"), (KeyError, 2, "internal error: KeyError")]
)
def test_no_traceback(monkeypatch, error, status, message):
    def fail(_):
        raise error

    monkeypatch.setattr(migrate, "run", fail)
    monkeypatch.delenv("MSREWRITE_DEBUG", raising=False)
    outcome = msrewrite("migrate", ".")
    assert outcome.status == status
    assert outcome.err.startswith(f"msrewrite: {message}")
    assert outcome.err.count("\n") == 1


def test_closed_pipe_changes_neither_the_work_nor_the_status(project):
    write_files(project, {"a.py": OLD, "b.py": NEEDS_A_PERSON})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "migrate", "."], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
    assert (project / "a.py").read_text() == NEW


def modules_loaded_by(*arguments):
    prelude = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    return set(msrewrite_process(*arguments, prelude=prelude).err.split())


def test_clean_file_loads_nothing_heavy(project):
    write_files(project, {"net.py": "from mindspore import nn\n\nrelu = nn.ReLU()\n", "pyproject.toml": "[project]\n"})
    loaded = modules_loaded_by("migrate", "net.py")
    assert "msrewrite.cli.migrate" in loaded
    assert not loaded & {"libcst", "markdown_it", "multiprocessing", "numpy", "pathspec", "rich", "tomli", "tomllib"}
