import pytest

from support.command import NEW, OLD, msrewrite, write_files

SWAPS_ON_2_0 = "from mindspore import ops\n\n\ndef top(x):\n    first, second = ops.max(x, 1)\n    return first\n"


def table(*lines):
    return "\n".join(["[tool.msrewrite]", *lines, ""])


def changed(*arguments):
    findings = msrewrite("migrate", *arguments, "--check", "--format", "json").json["findings"]
    return sorted({found["path"] for found in findings if found["status"] == "fixed"})


def test_each_file_follows_the_nearest_table_above_it(project):
    files = dict.fromkeys(["a.py", "plain/deep/b.py", "own/c.py"], OLD)
    configs = {"pyproject.toml": table('ignore = ["jit"]'), "own/pyproject.toml": table()}
    write_files(project, {**files, **configs, "plain/pyproject.toml": "[project\nnot even TOML"})
    assert changed(".") == changed(*files) == ["own/c.py"]


def test_table_is_found_from_the_files_not_from_the_working_directory(project, monkeypatch):
    write_files(project, {"a/pyproject.toml": table('exclude = ["*.py"]'), "a/src/x.py": OLD, "b/y.py": OLD})
    monkeypatch.chdir("a/src")
    assert changed(".", "../../b") == ["../../b/y.py"]


@pytest.mark.parametrize(
    ("line", "text", "flags"),
    [
        ('ignore = ["jit"]', OLD, ["--ignore", ""]),
        ('ignore = ["jit"]', OLD, ["--select", "jit"]),
        ('select = ["jit"]', SWAPS_ON_2_0, ["--select", ""]),
        ('exclude = ["a.py"]', OLD, ["--exclude", "b.py,c.py"]),
        ('to = "1.10"', OLD, ["--to", "2.0"]),
        ('from = "2.0"', SWAPS_ON_2_0, ["--from", "1.10"]),
    ],
)
def test_key_takes_effect_and_its_flag_wins(project, line, text, flags):
    write_files(project, {"a.py": text, "pyproject.toml": table(line)})
    assert changed("a.py") == []
    assert changed("a.py", *flags) == ["a.py"]


def test_from_target_overrides_a_configured_from(project):
    write_files(project, {"fresh.py": SWAPS_ON_2_0, "old.py": OLD, "pyproject.toml": table('from = "1.10"')})
    assert changed(".") == ["fresh.py", "old.py"]
    assert changed(".", "--from", "target") == ["old.py"]


def test_named_file_that_is_excluded_is_said_to_be(project):
    write_files(project, {"old/a.py": OLD, "pyproject.toml": table('exclude = ["old"]')})
    outcome = msrewrite("migrate", "old/a.py")
    assert (outcome.status, (project / "old/a.py").read_text()) == (0, OLD)
    assert "old/a.py is excluded" in outcome.out


@pytest.mark.parametrize("key", ['"mylib.graph"', "mylib.graph"])
def test_renames(project, key):
    config = f'[tool.msrewrite.renames]\n{key} = "mylib.compiled"\n'
    write_files(project, {"a.py": "import mylib\nmylib.graph(abs)\n", "pyproject.toml": config})
    msrewrite("migrate", ".")
    assert (project / "a.py").read_text() == "import mylib\nmylib.compiled(abs)\n"


def test_declared_gbk(project):
    config = "# -*- coding: gbk -*-\r\n" + table('exclude = ["旧"]  # 不迁移')
    write_files(project, {"旧/a.py": OLD, "b.py": OLD, "pyproject.toml": config.encode("gbk")})
    assert changed(".") == ["b.py"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (table("to = 2.10"), 'write "2.10" in quotes: as TOML numbers, 2.10 and 2.1 are the same'),
        (table("from = 1"), "expected a release in quotes"),
        (table('to = "2.x"'), "unknown MindSpore release '2.x'"),
        (table('from = "2.10"\nto = "2.0"'), "is before `from` in"),
        (table("exlude = []"), "unknown key 'exlude' in [tool.msrewrite]; did you mean 'exclude'?"),
        (table('ignore = ["missing_name"]'), "did you mean 'missing-name'?"),
        (table('exclude = "old"'), 'expected a list of strings, such as ["old"]'),
        (table('markdown = "yes"'), "expected true or false"),
        (table('renames = {"a.b" = "a.b()"}'), "pair of dotted names"),
        (table("renames = []"), "expected a table"),
        ("[tool]\nmsrewrite = 1", "must be a table"),
        (table("to ="), "invalid TOML"),
        (table().encode("utf-16"), "UTF-16"),
        (table('exclude = ["配置"]').encode("gbk"), "pyproject.toml:2: cannot be decoded"),
    ],
)
def test_mistake_is_explained_before_anything_is_written(project, config, message):
    write_files(project, {"a.py": OLD, "sub/b.py": NEW, "sub/pyproject.toml": config})
    outcome = msrewrite("migrate", ".")
    assert outcome.status == 2
    assert message in outcome.err
    assert str(project / "sub" / "pyproject.toml") in outcome.err
    assert (project / "a.py").read_text() == OLD
