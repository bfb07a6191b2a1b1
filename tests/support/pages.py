"""Does what a page of the manual tells its reader to do.

- A `console` block holds commands after "$ ", each with its output. In the output, "..." stands for any text. A command
  must exit with 0, unless the next one is `echo $?`.
- An `sh` block holds commands whose output is not shown.
- A block with a path after its language, as in "yaml hooks.yaml", is the content of that file.
- A `diff` block with a path is an edit of that file. With no line to remove, its lines are added at the end.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from typing import NamedTuple

from support import LAB, REPOSITORY

_FILES = ("pyproject.toml", "README.md", "README.zh-CN.md", "CHANGELOG.md", "LICENSE", ".pre-commit-hooks.yaml")
_PACKAGES = [marker.parent.name for marker in REPOSITORY.glob("*/py.typed")]


class Block(NamedTuple):
    heading: str
    language: str
    path: str
    text: str


def blocks_of(page):
    """The fenced blocks of a page, each with the heading above it."""
    text, heading, blocks = (REPOSITORY / page).read_text(encoding="utf-8"), "", []
    for match in re.finditer(r"^#+ ([^\n]*)|^```(\w+) ?([^\n]*)\n(.*?)^```", text, re.M | re.S):
        if match[1]:
            heading = match[1]
        else:
            blocks.append(Block(heading, *match.groups()[1:]))
    return blocks


def copy_repository(folder):
    """The files of the working tree, committed or not."""
    for name in (*_PACKAGES, "docs", "fixtures", "tests", "tools"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copy(REPOSITORY / name, folder)
    return folder


def as_installed(copy, site):
    """A folder for PYTHONPATH, with which `msrewrite` is the code of that copy."""
    (site / "msrewrite").mkdir(parents=True)
    for name in _PACKAGES:
        (site / "msrewrite" / name).symlink_to(copy / name)
    return site


def is_shown(shown, output):
    pieces = (re.escape(piece.strip()) for piece in shown.split("..."))
    return re.fullmatch(".*".join(pieces), output.strip(), re.S) is not None


class Reader:
    """A person at a shell, who starts in `folder` and has the programs of `scripts`."""

    def __init__(self, folder, scripts=None, **variables):
        self.folder = folder
        self._env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        self._env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", MSREWRITE_LAB=str(LAB))
        for role in ("AUTHOR", "COMMITTER"):
            self._env.update({f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"})
        self._env["PATH"] = os.pathsep.join([str(scripts or sysconfig.get_path("scripts")), os.environ["PATH"]])
        self._env.update({name: str(value) for name, value in variables.items()})

    def run(self, command):
        """The exit status, and standard output and error as a terminal would show them."""
        if command.startswith("cd "):
            self.folder = (self.folder / command.removeprefix("cd ")).resolve(strict=True)
            return 0, ""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "errors": "replace"}
        done = subprocess.run(command, shell=True, cwd=self.folder, env=self._env, **streams)
        return done.returncode, done.stdout

    def follow(self, blocks):
        assert blocks
        for block in blocks:
            if block.path:
                self._write(block)
            elif block.language == "sh":
                for command in block.text.splitlines():
                    status, output = self.run(command)
                    assert status == 0, f"{command}\n{output}"
            else:
                assert block.language == "console", block
                self._converse(block.text)

    def _converse(self, text):
        for command, shown, status in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", text, re.M):
            actual, output = self.run(command)
            assert (actual, is_shown(shown, output)) == (int(status or 0), True), f"{command}\n{output}"

    def _write(self, block):
        file, text = self.folder / block.path, block.text
        if block.language == "diff":
            text = file.read_text(encoding="utf-8")
            for removed, added in re.findall(r"((?:^-.*\n)*)((?:^\+.*\n)+)", block.text, re.M):
                old, new = (re.sub(r"(?m)^.", "", lines) for lines in (removed, added))
                assert old in text
                text = text.replace(old, new) if old else text + new
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
