import codecs
import os
import shutil
import subprocess

import pytest

from support import FIXTURES, real_python
from support.command import (
    ASCII_LOCALE,
    BROKEN,
    NEEDS_A_PERSON,
    NEW,
    OLD,
    git,
    msrewrite,
    msrewrite_process,
    notebook,
    write_files,
)

SAVED_AS = {
    "crlf.py": lambda text: text.replace("\n", "\r\n").encode(),
    "bom.py": lambda text: codecs.BOM_UTF8 + text.encode(),
    "旧 模型/网络.py": lambda text: f"# 骨干网络\n{text}".encode(),
    "gbk.py": lambda text: f"# coding: gbk\n# 骨干网络\n{text}".encode("gbk"),
    "no_final_newline.py": lambda text: text.rstrip().encode(),
    "实验 1.ipynb": lambda text: codecs.BOM_UTF8 + notebook("# 网络\n" + text).replace("\n", "\r\n").encode(),
}


def saved(text):
    return {name: save(text) for name, save in SAVED_AS.items()}


def contents(folder, names):
    return {name: (folder / name).read_bytes() for name in names}


@pytest.mark.parametrize(
    ("text", "flags", "status", "after"),
    [
        (OLD, [], 0, NEW),
        (OLD, ["--diff"], 0, OLD),
        (OLD, ["--check"], 1, OLD),
        (OLD, ["--check", "--diff"], 1, OLD),
        (NEW, ["--check"], 0, NEW),
        (NEEDS_A_PERSON, [], 1, NEEDS_A_PERSON),
        (NEEDS_A_PERSON, ["--diff"], 1, NEEDS_A_PERSON),
        (BROKEN, [], 2, BROKEN),
    ],
)
def test_exit_status_and_what_is_written(project, text, flags, status, after):
    write_files(project, {"net.py": text})
    assert msrewrite("migrate", "net.py", *flags).status == status
    assert (project / "net.py").read_text() == after


def test_files_as_people_save_them_in_an_ascii_locale(project):
    config = '\ufeff# 配置\r\n[tool.msrewrite]\r\nexclude = ["第三方"]\r\n'
    write_files(project, {**saved(OLD), "第三方/a.py": OLD, "pyproject.toml": config})
    outcome = msrewrite_process("migrate", ".", env=ASCII_LOCALE)
    assert (outcome.status, outcome.err) == (0, "")
    assert "旧 模型/网络.py:2:23: fixed" in outcome.out
    assert contents(project, SAVED_AS) == saved(NEW)
    assert (project / "第三方/a.py").read_text() == OLD


@pytest.mark.parametrize("start", [".", "{}", "../src"])
def test_git_applies_the_diff_in_the_working_directory(project, monkeypatch, start):
    git("init")
    write_files(project / "src", saved(OLD))
    monkeypatch.chdir("src")
    git("apply", input=msrewrite("migrate", "--diff", start.format(project / "src")).stdout)
    assert contents(project / "src", SAVED_AS) == saved(NEW)


def test_diff_of_a_tree_elsewhere_says_where_it_applies(project, monkeypatch):
    write_files(project, {"here/x.txt": "", "there/src/a.py": OLD})
    monkeypatch.chdir("here")
    outcome = msrewrite("migrate", "--diff", "../there")
    assert f"relative to {(project / 'there').as_posix()}\n" in outcome.err
    git("apply", input=outcome.stdout, cwd=project / "there")
    assert (project / "there/src/a.py").read_text() == NEW


def test_bad_files_are_named_and_do_not_stop_the_others(project):
    bad = {
        "python2.py": BROKEN.encode(),
        "undeclared.py": f"{OLD}x = '飞机'".encode("gbk"),
        "nul.py": OLD.encode() + b"\0",
        "huge.py": OLD.encode() + b"#" * 6_000_000,
        "cut.ipynb": notebook(OLD).encode()[:-20],
        "locked.py": OLD.encode(),
    }
    write_files(project, {**bad, "good.py": OLD})
    (project / "locked.py").chmod(0o444)
    outcome = msrewrite("migrate", ".", "--format", "json")
    statuses = {(found["path"], found["status"]) for found in outcome.json["findings"]}
    assert outcome.status == 2
    assert statuses == {("good.py", "fixed")} | {(name, "error") for name in bad}
    assert contents(project, [*bad, "good.py"]) == {**bad, "good.py": NEW.encode()}


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_full_disk_leaves_each_file_wholly_old_or_wholly_new(project):
    large = OLD + "# padding\n" * 500
    write_files(project, {"large.py": large, "small.py": OLD})
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    outcome = msrewrite_process("migrate", ".", prelude=prelude, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert outcome.status == 2
    assert "large.py:1:1: error [unwritable] cannot be written" in outcome.out
    assert {path.name: path.read_text() for path in project.iterdir()} == {"large.py": large, "small.py": NEW}


def test_spawned_workers_give_the_report_of_a_single_process(project):
    write_files(project, {f"net_{n}.py": [OLD, NEW, NEEDS_A_PERSON, BROKEN][n % 4] for n in range(60)})
    arguments = ["migrate", ".", "--diff", "--format", "json"]
    prelude = "import multiprocessing, os; multiprocessing.set_start_method('spawn'); os.fork = None"
    spawned = msrewrite_process(*arguments, "--jobs", 2, prelude=prelude)
    assert spawned.json["summary"]["changed"] == 15
    assert spawned.json == msrewrite(*arguments, "--jobs", 1).json


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["modles"], "'modles' does not exist; did you mean 'models'?"),
        (["no/such/place"], "give a Python file, a notebook or a folder"),
        (["models", "--to", "3.0"], "2.0 to 2.10"),
        (["models", "--to", "1.8"], "must be 1.10 or later"),
        (["models", "--from", "2.10", "--to", "2.0..2.7"], "use --to 2.10 or later"),
        (["models", "--from", "2.2", "--to", "2.1"], "2.1 comes before 2.10"),
        (["models", "--select", "missing-nam"], "did you mean 'missing-name'?"),
        (["models", "--jobs", "0"], "from 1 up"),
        (["models", "--exclude", "[z-a]"], "--exclude: "),
        (["models", "-"], "must be the only path"),
        (["models", "--stdin-filename", "a.py"], "needs - as the path"),
        (["models", "--diff", "--format", "sarif"], "use --check"),
    ],
)
def test_usage_errors_say_what_would_be_right(project, arguments, message):
    write_files(project, {"models/a.py": OLD})
    outcome = msrewrite("migrate", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert (project / "models/a.py").read_text() == OLD


def test_documentation_is_migrated_only_on_request(project):
    def documents(name):
        code = ["import mindspore as ms\n", f"ms.{name}(abs)\n"]
        docstring, fence = '"""\n>>> {}>>> {}"""\n'.format(*code), "```python\n{}{}```\n".format(*code)
        return {"a.py": docstring.encode(), "README.md": fence.encode()}

    write_files(project, documents("ms_function"))
    assert msrewrite("migrate", ".", "--check").status == 0
    assert msrewrite("migrate", ".", "--docstrings", "--markdown").status == 0
    assert contents(project, ["a.py", "README.md"]) == documents("jit")


@pytest.mark.parametrize("name", SAVED_AS)
def test_standard_input_comes_back_migrated(project, name):
    outcome = msrewrite("migrate", "-", "--stdin-filename", name, stdin=SAVED_AS[name](OLD))
    assert (outcome.status, outcome.stdout) == (0, SAVED_AS[name](NEW))
    assert f"{name}:" in outcome.err
    assert not list(project.iterdir())


def test_standard_input_is_never_lost(project):
    write_files(project, {"pyproject.toml": '[tool.msrewrite]\nexclude = ["old"]\n'})
    assert msrewrite("migrate", "-", stdin=BROKEN.encode())[:2] == (2, BROKEN.encode())
    assert msrewrite("migrate", "-", stdin=NEW.encode())[:2] == (0, NEW.encode())
    assert msrewrite("migrate", "-", "--stdin-filename", "old/a.py", stdin=OLD.encode())[:2] == (0, OLD.encode())


def test_standard_input_can_be_checked(project):
    outcome = msrewrite("migrate", "-", "--check", "--format", "json", stdin=OLD.encode())
    assert (outcome.status, outcome.json["findings"][0]["path"]) == (1, "-")


@pytest.mark.parametrize("target", ["2.0", "2.10"])
def test_sample_project_needs_no_manual_work(project, target):
    shutil.copytree(FIXTURES / "project", "sample")
    summary = msrewrite("migrate", "sample", "--to", target, "--format", "json").json["summary"]
    assert (summary["changed"], summary["manual"], summary["error"]) == (3, 0, 0)
    assert msrewrite("migrate", "sample", "--to", target, "--check").status == 0


@pytest.mark.mindspore
@pytest.mark.parametrize("target", ["2.0", "2.10"])
def test_sample_project_trains_only_once_migrated(project, target):
    def train():
        return subprocess.run([real_python(target), "train.py"], cwd="sample", capture_output=True, text=True)

    shutil.copytree(FIXTURES / "project", "sample")
    assert train().returncode != 0
    msrewrite("migrate", "sample", "--to", target)
    done = train()
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("loss") == 4
