"""`msrewrite run` behaves as `python` does."""

import json
import os
import subprocess
import sys

import pytest

from msrewrite.cli.main import main

ENTRY = "import sys; from msrewrite.cli.main import main; sys.exit(main())"
REPORT = """
import json, sys
import mindspore
print(json.dumps([mindspore.__version__, __name__, sys.argv, sys.path, sys.stdin.read()]))
"""


def run(*arguments, cwd, **options):
    command = [sys.executable, "-c", ENTRY, "run", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    "program", [["sub dir/report.py"], ["-m", "report"], ["-c", REPORT]], ids=["script", "-m", "-c"]
)
def test_a_program_sees_what_it_would_under_python(tmp_path, program):
    (tmp_path / "sub dir").mkdir()
    stand_in = "import sys, types; sys.modules['mindspore'] = types.SimpleNamespace(__version__='2.0.0')\n"
    arguments = ["--as", "x", "-m", "--", "-h"]
    outputs = []
    for launch, prelude in [([sys.executable, "-c", ENTRY, "run", "--as", "2.0"], ""), ([sys.executable], stand_in)]:
        for folder in (tmp_path, tmp_path / "sub dir"):
            (folder / "report.py").write_text(prelude + REPORT)
        command = [*launch, *(prelude + word if word == REPORT else word for word in program), *arguments]
        outputs.append(json.loads(subprocess.check_output(command, cwd=tmp_path, input="typed", text=True)))
    assert outputs[0] == outputs[1]


def test_the_exit_status_and_the_traceback_are_the_programs(tmp_path):
    (tmp_path / "fails.py").write_text("import mindspore\nmindspore.jit\n")
    finished = run("--as", "1.10", "fails.py", cwd=tmp_path)
    assert finished.returncode == 1
    assert "fails.py" in finished.stderr.splitlines()[1]
    assert "AttributeError: module 'mindspore' has no attribute 'jit'" in finished.stderr


def test_called_as_a_function_it_returns_the_status():
    assert main(["run", "--as", "2.10", "-c", "import mindspore; raise SystemExit(7)"]) == 7


def test_child_processes_run_as_the_same_release(tmp_path):
    (tmp_path / "parent.py").write_text("""
import multiprocessing
import mindspore as ms

def divide(n):
    return str((ms.Tensor([n]) / 2).asnumpy())

if __name__ == "__main__":
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(*pool.map(divide, [3]))
""")
    finished = run("--as", "1.10", "parent.py", cwd=tmp_path)
    assert set(finished.stdout.split()) == {"[1]"}, finished.stderr


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customised')")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    finished = run("--as", "2.0", "-c", "import mindspore; print('ran')", cwd=tmp_path, env=environment)
    assert finished.stdout.split()[-2:] == ["customised", "ran"]
    assert finished.stdout.count("customised") == 2  # once for msrewrite itself


def test_importing_mindspore_loads_neither_the_api_nor_scipy(tmp_path):
    program = "import mindspore, sys; print([name for name in sys.modules if 'scipy' in name or 'runtime.api' in name])"
    assert run("--as", "2.10", "-c", program, cwd=tmp_path).stdout.strip() == "[]"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--as", "2.3", "-c", "pass"], "cannot run as MindSpore 2.3: use 1.10, 2.0, 2.10"),
        (["--as", "2.0", "missing.py"], "missing.py: no such file"),
        (["--as", "2.0"], "name a script"),
        (["--as", "2.0", "-m"], "name a script"),
    ],
)
def test_bad_usage_gets_one_line(capsys, arguments, message):
    assert main(["run", *arguments]) == 2
    assert message in capsys.readouterr().err
