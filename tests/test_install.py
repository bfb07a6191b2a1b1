"""The ways in which people get the command: a wheel, a Git URL and the pre-commit hooks."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from support import FIXTURES, REPOSITORY
from support.command import NEW, OLD, git, notebook, write_files

CORRECT_ON_2_X = """\
from mindspore import nn, ops


def best(x):
    value, index = ops.max(x, 1)
    return value, index, nn.BCELoss()
"""


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, errors="replace", **options)


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository with the files of the working tree, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    leftovers = shutil.ignore_patterns("__pycache__")
    for package in REPOSITORY.glob("*/py.typed"):
        shutil.copytree(package.parent, folder / package.parent.name, ignore=leftovers)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, folder)
    for command in (["init"], ["add", "."], ["commit", "-m", "all"], ["tag", "v0.1"]):
        git(*command, cwd=folder)
    return folder


@pytest.mark.install
@pytest.mark.parametrize("form", ["wheel", "git"])
def test_installed_command_works_outside_the_checkout(clone, project, form):
    source = f"git+{clone.as_uri()}"
    if form == "wheel":
        succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "wheels", clone)
        [source] = (project / "wheels").iterdir()
    venv.create("env", with_pip=True)
    scripts = project / "env" / ("Scripts" if os.name == "nt" else "bin")
    succeed(scripts / "python", "-m", "pip", "install", "--no-compile", source)

    shutil.copytree(FIXTURES / "project", "sample")
    report = json.loads(succeed(scripts / "msrewrite", "migrate", ".", "--to", "2.10", "--format", "json"))
    assert report["summary"]["changed"] == 3
    for folder in clone.glob("*/py.typed"):
        succeed(scripts / "python", "-c", f"import msrewrite.{folder.parent.name}")
        assert run(scripts / "python", "-c", f"import {folder.parent.name}").returncode != 0


@pytest.mark.parametrize("language", ["system", pytest.param("python", marks=pytest.mark.install)])
def test_pre_commit_hooks(clone, project, tmp_path_factory, language):
    """As `system`, the hooks run the msrewrite under test, and pre-commit need not build an environment."""
    hooks = [{"id": name, "language": language} for name in ("msrewrite", "msrewrite-check")]
    untouched = {
        "fresh.py": CORRECT_ON_2_X,
        "legacy/old.py": OLD,
        "pyproject.toml": '[tool.msrewrite]\nfrom = "1.10"\nexclude = ["legacy"]\n',
        ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": str(clone), "rev": "v0.1", "hooks": hooks}]}),
    }
    before = {**untouched, "my net.py": OLD, "try.ipynb": notebook(OLD)}
    after = {**untouched, "my net.py": NEW, "try.ipynb": notebook(NEW)}
    write_files(project, before)
    git("init")
    git("add", ".")
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env["PRE_COMMIT_HOME"] = str(tmp_path_factory.mktemp("pre-commit"))
    env["PATH"] = sysconfig.get_path("scripts") + os.pathsep + env["PATH"]

    for hook, status, files in [("msrewrite-check", 1, before), ("msrewrite", 1, after), ("msrewrite-check", 0, after)]:
        done = run(sys.executable, "-m", "pre_commit", "run", hook, "--all-files", env=env)
        assert done.returncode == status, done.stdout + done.stderr
        assert ("my net.py:1:23" in done.stdout) == bool(status)
        assert {name: (project / name).read_text(encoding="utf-8") for name in files} == files
