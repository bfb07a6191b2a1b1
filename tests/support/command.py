"""Runs the msrewrite command, and makes its inputs."""

import contextlib
import io
import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

from msrewrite.cli.main import main

OLD = "from mindspore import ms_function\n\n\n@ms_function\ndef double(x):\n    return 2 * x\n"
NEW = "from mindspore import jit\n\n\n@jit\ndef double(x):\n    return 2 * x\n"
NEEDS_A_PERSON = "from mindspore import nn\n\nlayer = nn.Conv2dBnFoldQuant(3, 8, 3)\n"
BROKEN = OLD + "print 'done'\n"

COMMAND = [sys.executable, "-m", "msrewrite.cli"]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


class Outcome(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def err(self):
        return self.stderr.decode()

    @property
    def json(self):
        return json.loads(self.stdout)


def msrewrite(*args, stdin=b""):
    """Run the command in this process."""
    streams = [io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="") for data in (stdin, b"", b"")]
    with mock.patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, *(stream.detach().getvalue() for stream in streams[1:]))


def msrewrite_process(*args, env=(), prelude="", **options):
    """Run the command in a process of its own, after the Python code `prelude`."""
    command = [sys.executable, "-c", f"{prelude}\nimport runpy\nrunpy.run_module('msrewrite.cli', run_name='__main__')"]
    done = subprocess.run(
        [*command, *map(str, args)], capture_output=True, env={**os.environ, **dict(env)}, timeout=120, **options
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def write_files(folder, files):
    """Write texts or bytes by relative path, with their line ends as they are. Gives the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(*args, **options):
    """Run Git, untouched by the settings of this machine."""
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    return subprocess.run(["git", *identity, *map(str, args)], check=True, capture_output=True, env=env, **options)


def notebook(*cells, **layout):
    """The text of a notebook. A cell is the source of a code cell, or the whole cell as a dict."""
    output = {"name": "stdout", "output_type": "stream", "text": ["ms_function 训练\n"]}

    def code_cell(source):
        return {"cell_type": "code", "metadata": {}, "outputs": [output], "source": source.splitlines(keepends=True)}

    document = {
        "cells": [cell if isinstance(cell, dict) else code_cell(cell) for cell in cells],
        "metadata": {"language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **layout}) + "\n"


@contextlib.contextmanager
def file_size_limit(size):
    """Make writes past `size` bytes fail half-way, as they do on a full disk."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
