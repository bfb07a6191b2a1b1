import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msrewrite.migrate_rules.api.findings import Migration, Status
from msrewrite.migrate_rules.embedded.notebooks import migrate_notebook
from msrewrite.migrate_rules.engine.migrator import migrate_source
from msrewrite.rewrite.source.errors import SourceError
from support.command import notebook

IMPORT = "from mindspore import NAME"
PROSE = {"cell_type": "markdown", "metadata": {}, "source": ["Use `ms_function`."]}


def spelled(name, cells, **layout):
    return notebook(*(cell.replace("NAME", name) if isinstance(cell, str) else cell for cell in cells), **layout)


@pytest.mark.parametrize(
    "cell",
    [
        "f = NAME(abs)",
        "%matplotlib inline\n!echo ms_function \\\n  'more\nf = NAME(abs)\n",
        "%%time\nf = NAME(abs)",
        "%time f = NAME(abs)",
        "%timeit -n 3 -r1 NAME(abs)  # how long?",
        "took = %timeit -o NAME(abs)",
        "files = !ls\nif files:\n    !rm x\nelse:\n    %time NAME(abs)",
        "abs?\n??abs\nabs(1).real??\nf = NAME(abs)  # why?",
        "pip install mindspore==1.10\ncd ..\nls = NAME(abs)",
        "f = (NAME(abs)\n     % 2\n     != 3)",
        'text = """\n%time ms_function(abs)\n"""\nf = NAME(abs)',
        "    f = NAME(abs)\n\n    g = f",
        "f = NAME(abs)\r\ng = f\r\n",
        "%run ./setup.py --fast\nf = NAME(abs)",
        "await f(NAME(abs))",
        "%%writefile net.py\nimport mindspore as ms\nf = ms.NAME(abs)\ng = ms_function",
    ],
)
def test_only_the_python_of_a_cell_changes(cell):
    cells = [PROSE, IMPORT, "", "%%bash\necho ms_function(", cell, "last = NAME(len)"]
    assert migrate_notebook(spelled("ms_function", cells), migrate_source).text == spelled("jit", cells)


@pytest.mark.parametrize(
    "layout", [{"indent": 4}, {"indent": "\t"}, {"indent": None}, {"indent": None, "separators": (",", ":")}]
)
@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_new_lines_follow_the_layout_of_the_json(layout, ensure_ascii):
    def add_line(code):
        return Migration(code.replace("a = 1", "import 库\na = 2"), ())

    old = notebook("a = 1", "# 注释\na = 1\n", **layout, ensure_ascii=ensure_ascii)
    new = notebook("import 库\na = 2", "# 注释\nimport 库\na = 2\n", **layout, ensure_ascii=ensure_ascii)
    assert migrate_notebook(old, add_line).text == new


def test_odd_spellings_of_the_json_stay():
    source = r'"source" : ["from mindspore import NAME\n", "# a\/b \u003c\n", "NAME(abs)"]'
    text = '{"cells": [{' + source + ', "cell_type": "code"}, {"cell_type": "code", "source": "NAME(len)\\n"}],\r\n'
    text += '"metadata": {"scale": 1.0E2, "source": "ms_function"}}'
    assert migrate_notebook(text.replace("NAME", "ms_function"), migrate_source).text == text.replace("NAME", "jit")


def test_finding_names_the_cell_and_the_place_in_it():
    text = notebook(PROSE, "import mindspore as ms", "x = 1\n%time f = ms.ms_function(abs)")
    [finding] = migrate_notebook(text, migrate_source).findings
    assert (finding.cell, finding.line) == (3, 2)
    assert "%time f = ms.jit(abs)"[finding.column - 1 :] in ("ms.jit(abs)", "jit(abs)")


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("x = 1\nprint 'done'", 2),
        ("python train.py", 1),
        ('text = """', 1),
        ({"cell_type": "sql", "metadata": {}, "source": ["ms_function"]}, 1),
    ],
)
def test_cell_that_is_not_python_is_named_and_the_others_are_ported(cell, line):
    cells = [IMPORT, cell, "NAME(abs)"]
    migration = migrate_notebook(spelled("ms_function", cells), migrate_source)
    assert migration.text == spelled("jit", cells)
    left = [(found.rule, found.cell, found.line) for found in migration.findings if found.status is not Status.FIXED]
    assert left == [("skipped-cell", 2, line)]


def test_cell_magic_stays_on_the_first_line():
    migration = migrate_notebook(notebook("%%time\nx = 1"), lambda code: Migration("import a\n" + code, ()))
    assert migration.text == notebook("%%time\nimport a\nx = 1")


def test_edit_that_would_break_a_magic_is_refused():
    with pytest.raises(SourceError, match="magic"):
        migrate_notebook(notebook("%time f(x)"), lambda code: Migration(code.replace("f(x)", "f(\n    x)"), ()))


def test_notebook_in_another_language_is_left_alone():
    text = spelled("ms_function", [IMPORT, "NAME(abs)"]).replace('"python"', '"julia"')
    assert migrate_notebook(text, migrate_source) == Migration(text, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"cells": [', "invalid JSON"),
        ("[]", "no list of cells"),
        ('{"worksheets": []}', "format 3"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1 is not text"),
        ('{"cells": [null]}', "cell 1 is not text"),
        pytest.param("[" * 1_000_000, "not a notebook", id="deep"),
    ],
)
def test_what_is_no_notebook_is_refused(text, cause):
    with pytest.raises(SourceError, match=cause):
        migrate_notebook(text, migrate_source)


PIECES = ["x = 1", "\n", "\n", "\r\n", " ", "%", "%%", "time ", "!", "?", "(", ")", "'", '"""', "\\", "#", "\x0c", "训"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=3))
def test_an_edit_in_one_cell_changes_no_other(cells):
    text = notebook(*cells, "old_name")
    migrated = migrate_notebook(text, lambda code: Migration(code.replace("old_name", "new_name"), ())).text
    assert migrated == text.replace("old_name", "new_name")
    assert ["".join(cell["source"]) for cell in json.loads(migrated)["cells"]] == [*cells, "new_name"]
