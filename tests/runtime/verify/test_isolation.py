"""A module that misbehaves is not verified, with the cause; the others go on, and nothing outside is touched."""

import socket

from msrewrite.runtime import verify_code
from support.command import write_files
from support.verifying import cell, only_result

GOOD = cell("return self.dense(x)", "self.dense = nn.Dense(4, 4)")
EDITED = GOOD.replace("self.dense(x)", "self.dense(x) * 1")


def check_modules(folder, preambles, **options):
    old = write_files(folder / "old", {f"{name}.py": f"{text}\n{GOOD}" for name, text in preambles.items()})
    new = write_files(folder / "new", {f"{name}.py": f"{text}\n{EDITED}" for name, text in preambles.items()})
    return {result.path.removesuffix(".py"): result for result in verify_code(old, new, **options).results}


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


def test_a_module_that_hangs_is_stopped():
    source = f"import time; time.sleep(600)\n{GOOD}"
    assert "gives no result in 0.5 s" in only_result(source, source, timeout=0.5).reason


def test_a_module_that_takes_too_much_memory_is_stopped():
    source = f"import time; hoard = b'x' * 400 * 2**20; time.sleep(600)\n{GOOD}"
    assert "more than 300 MB" in only_result(source, source, memory=300).reason


def test_a_module_without_a_network_is_never_imported(tmp_path):
    old = write_files(tmp_path / "old", {"train.py": "import sys\nsys.exit(1)\n", "net.py": GOOD})
    new = write_files(tmp_path / "new", {"train.py": "import sys\nsys.exit(2)\n", "net.py": EDITED})
    report = verify_code(old, new)
    assert [(result.path, result.verdict) for result in report.results] == [("net.py", "equivalent")]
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
