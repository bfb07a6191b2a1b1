"""A module that misbehaves is not verified, with the cause; the others go on, and nothing outside is touched."""

import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from msrewrite.runtime import verify_code
from msrewrite.runtime.verify.isolate import CodePair, Sandbox, landlock, scratch_folder
from support.command import write_files
from support.verifying import cell, only_result

GOOD = cell("return self.dense(x)", "self.dense = nn.Dense(4, 4)")
EDITED = GOOD.replace("self.dense(x)", "self.dense(x) * 1")


def check_modules(folder, preambles, **options):
    old = write_files(folder / "old", {f"{name}.py": f"{text}\n{GOOD}" for name, text in preambles.items()})
    new = write_files(folder / "new", {f"{name}.py": f"{text}\n{EDITED}" for name, text in preambles.items()})
    return {
        result.path.removesuffix(".py"): result for result in verify_code(old, new, target="2.0", **options).results
    }


def test_each_cause_is_named_and_the_others_go_on(tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("kept")
    with socket.create_server(("127.0.0.1", 0)) as server:
        causes = {
            "aborts": ("import os; os._exit(7)", "exits with status 7"),
            "argv": (
                "import argparse as a; p = a.ArgumentParser(); p.add_argument('x'); p.parse_args()",
                "command line",
            ),
            "connects": (f"import socket; socket.create_connection({server.getsockname()})", "network connection"),
            "deletes": (f"import os; os.remove({str(outside)!r})", "writes outside its folder"),
            "exits": ("import sys; sys.exit(3)", "exits with status 3"),
            "missing": ("import no_such_package.part", "missing package no_such_package"),
            "prompts": ("input()", "raises EOFError"),
            "starts": ("import os; os.system('exit 0')", "starts another program"),
            "writes": (f"open({str(outside)!r}, 'w')", "writes outside its folder"),
        }
        noisy = "import os; print('noise'); os.write(1, b'\\x80noise'); open('left.txt', 'w').close()"
        results = check_modules(tmp_path, {**{name: text for name, (text, _) in causes.items()}, "zest": noisy})
    for name, (_, cause) in causes.items():
        assert results[name].verdict == "not verified"
        assert cause in results[name].reason
    assert results["zest"].verdict == "equivalent"
    assert outside.read_text() == "kept"
    assert {file.suffix for file in (tmp_path / "old").iterdir()} == {".py"}


def test_the_ends_of_a_range_do_not_see_each_others_files():
    source = "open('once', 'x')\n" + cell("return x * 2")
    assert only_result(source, source, target="2.0..2.10").verdict == "equivalent"


def test_a_module_that_hangs_is_stopped():
    source = f"import time; time.sleep(600)\n{GOOD}"
    assert "gives no result in 0.5 s" in only_result(source, source, timeout=0.5).reason


def test_a_module_that_takes_too_much_memory_is_stopped():
    source = f"import time; hoard = b'x' * 400 * 2**20; time.sleep(600)\n{GOOD}"
    assert "more than 300 MB" in only_result(source, source, memory=300).reason


def test_a_module_without_a_network_is_never_imported(tmp_path):
    old = write_files(tmp_path / "old", {"train.py": "import sys\nsys.exit(1)\n", "net.py": GOOD})
    new = write_files(tmp_path / "new", {"train.py": "import sys\nsys.exit(2)\n", "net.py": EDITED})
    report = verify_code(old, new, target="2.0")
    assert [(r.path, r.verdict, r.reason) for r in report.results] == [
        ("net.py", "equivalent", ""),
        ("train.py", "not verified", "none of its changed lines ran"),
    ]
    assert report.verdict == "not verified"
    assert report.unchecked == (("train.py", 2),)


def test_projects_do_not_see_each_others_modules(tmp_path):
    def projects(folder, second):
        network = "from src.size import FACTOR\n" + cell("return x * FACTOR")
        sizes = {"a/src/size.py": "FACTOR = 2\n", "b/src/size.py": f"FACTOR = {second}\n"}
        return write_files(folder, {**sizes, **{f"{p}/src/net.py": f"{network}{folder.name} = 1\n" for p in "ab"}})

    report = verify_code(projects(tmp_path / "old", 2), projects(tmp_path / "new", 3))
    assert [(r.network, r.verdict) for r in report.results] == [
        ("a/src/net.py:Net()", "equivalent"),
        ("b/src/net.py:Net()", "differs"),
    ]


WRITES = {
    "numpy": "np.save(FILE, np.zeros(2))",
    "text": "np.savetxt(FILE, np.zeros(2))",
    "raw": "np.zeros(2).tofile(FILE)",
    "mapped": "np.memmap(FILE, mode='r+')[0] = 0",
    "checkpoint": "ms.save_checkpoint(ms.nn.Dense(2, 2), FOLDER + '/best.ckpt')",
    "database": "import sqlite3; sqlite3.connect(FOLDER + '/log.db').execute('create table t (x)')",
    "link": "os.symlink(FILE, FOLDER + '/latest')",
    "through_link": "os.symlink(FILE, 'near.npy'); open('near.npy', 'a')",
    "hard_link": "os.link(FILE, 'same.npy'); open('same.npy', 'w')",
    "mode": "os.chmod(FILE, 0o400)",
    "time": "os.utime(FILE, (0, 0))",
    "truncate": "os.truncate(FILE, 0)",
    "move": "os.rename(FILE, 'moved.npy')",
    "tree": "import shutil; shutil.rmtree(FOLDER)",
    "folder": "os.makedirs(FOLDER + '/runs/1')",
}


def snapshot(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mode, file.stat().st_mtime) for file in folder.iterdir()}


@pytest.mark.skipif(os.name != "posix", reason="makes links")
@pytest.mark.parametrize("with_landlock", [True, False])
def test_no_write_lands_outside_whoever_makes_it(tmp_path, monkeypatch, with_landlock):
    if not with_landlock:
        monkeypatch.setattr(landlock, "version", lambda: 0)
    outside = write_files(tmp_path / "outside", {"stats.npy": "kept", "best.ckpt": "kept"})
    before = snapshot(outside)
    names = f"import os, numpy as np, mindspore as ms; FOLDER = {str(outside)!r}; FILE = FOLDER + '/stats.npy'\n"
    results = check_modules(tmp_path, {f"w_{name}": names + write for name, write in WRITES.items()})
    assert snapshot(outside) == before
    assert {name for name in WRITES if "writes outside its folder" not in results[f"w_{name}"].reason} == set()


@pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
def test_the_kernel_stops_native_code(tmp_path):
    outside = write_files(tmp_path / "outside", {"stats.npy": "kept"})
    file = bytes(outside / "stats.npy")
    native = f"import ctypes; c = ctypes.CDLL(None); c.fopen({file}, b'w'); c.unlink({file}); c.mkdir({file + b'2'}, 7)"
    assert check_modules(tmp_path, {"native": native})["native"].verdict == "equivalent"
    assert {name: data for name, (data, _, _) in snapshot(outside).items()} == {"stats.npy": b"kept"}
    (outside / "ours.txt").write_text("this process is still free to write")


def test_each_side_has_its_own_home_and_temporary_folder(tmp_path, monkeypatch):
    home = write_files(tmp_path / "home", {"best.ckpt": "kept", ".settings": "kept"})
    for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    before = snapshot(home)
    modules = {
        "caches": "import os; open(os.path.expanduser('~/.settings'), 'x'); assert 'XDG_CACHE_HOME' not in os.environ",
        "temporary": "import tempfile; open(tempfile.gettempdir() + '/once', 'x')",
        "reads": "import os; assert open(os.path.expanduser('~/best.ckpt')).read() == 'kept'",
        "saves": "import os; open(os.path.expanduser('~/best.ckpt'), 'w')",
    }
    results = check_modules(tmp_path, modules)
    assert snapshot(home) == before
    assert results["caches"].verdict == results["temporary"].verdict == "equivalent"
    if landlock.version():
        assert results["reads"].verdict == "equivalent"
        assert f"writes outside its folder, to {home / 'best.ckpt'}" in results["saves"].reason


EDITABLE_FINDER = """
import importlib.util, sys

class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "pkg" else None

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("way", ["src layout", "installed copy", "PYTHONPATH", "editable", "sys.path"])
def test_each_side_imports_its_own_copy(tmp_path, monkeypatch, way):
    folder = "src" if way in ("src layout", "installed copy") else "packages"
    real = tmp_path / "new" / folder
    preamble = f"import sys; sys.path.insert(0, {str(real)!r})\n" * (way == "sys.path")
    network = f"{preamble}from pkg.act import scale\n" + cell("return scale(x)")

    def package(factor):
        return {f"{folder}/pkg/__init__.py": "", f"{folder}/pkg/act.py": f"def scale(x):\n    return x * {factor}\n"}

    old = write_files(tmp_path / "old", {**package(2), "examples/net.py": network})
    new = write_files(tmp_path / "new", {**package(3), "examples/net.py": network})
    finder = {f"{folder}/sitecustomize.py": EDITABLE_FINDER.format(str(real / "pkg/__init__.py"))}
    installed = write_files(tmp_path / "installed", finder if way == "editable" else package(2)) / folder
    monkeypatch.chdir(new)
    if search_path := {"PYTHONPATH": folder, "editable": installed, "installed copy": installed}.get(way):
        monkeypatch.setenv("PYTHONPATH", str(search_path))
    (result,) = verify_code(old, new).results
    assert result.verdict == "differs"
    assert result.differences[0].new == (f"{folder}/pkg/act.py", 2)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_nothing_outlives_a_run_that_is_ended(tmp_path, name):
    hangs = f"import os, time\nos.fork()\nopen('started', 'w').close()\ntime.sleep(300)\n{GOOD}"
    write_files(tmp_path, {"a/net.py": hangs, "b/net.py": hangs, "tmp/kept": ""})
    command = [sys.executable, "-m", "msrewrite.cli", "verify", "a", "b"]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")}) as run:
        wait_for(lambda: any(tmp_path.glob("tmp/*/old/code/started")))
        children = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(getattr(signal, name))
    assert run.returncode == -getattr(signal, name)
    assert len(children) >= 3
    if name == "SIGTERM":
        assert os.listdir(tmp_path / "tmp") == ["kept"]
    wait_for(lambda: all(map(has_ended, children)))
    assert os.listdir(tmp_path / "tmp") == ["kept"]


@pytest.mark.skipif(os.name != "posix", reason="makes links")
def test_linked_data_can_be_read_and_replaced_in_the_copy_alone(tmp_path):
    project = write_files(tmp_path, {"last.ckpt": b"x" * 9 * 2**20, **{f"images/{n}.txt": "1" for n in range(300)}})
    (project / "logs").mkdir()
    program = """
import os
from msrewrite.runtime.verify.probe.confinement import confine
from msrewrite.runtime.verify.probe.hooks import UserCode
confine(UserCode(os.getcwd()))
assert len(os.listdir("images")) == 300 and os.path.getsize("last.ckpt") > 2**20
open("last.ckpt", "w").close()
open("logs/run.txt", "w").close()
open("images/0.txt", "w")
"""
    with scratch_folder() as scratch:
        pair = CodePair(scratch.path, link_data=True)
        pair.take_edits(project, {}, recursive=True)
        sandbox = Sandbox(scratch, pair, "old")
        sandbox.start([sys.executable, "-c", program], cwd=sandbox.code).wait()
        assert sandbox.last_words().endswith(f"writes outside its folder, to {project / 'images/0.txt'}")
    assert (project / "last.ckpt").stat().st_size == 9 * 2**20
    assert ((project / "images/0.txt").read_text(), os.listdir(project / "logs")) == ("1", [])
