import ast

import pytest

from msrewrite.migrate_rules.api.findings import Migration
from msrewrite.migrate_rules.embedded.notebooks import migrate_notebook
from msrewrite.rewrite.source.errors import SourceError
from msrewrite.rewrite.source.modules import read_module
from support.command import notebook


def module_of(tmp_path, *cells):
    (tmp_path / "a.ipynb").write_text(notebook(*cells), encoding="utf-8")
    return read_module(tmp_path / "a.ipynb")


def test_notebook_reads_as_the_module_that_the_migrator_sees(tmp_path):
    cells = ["import a", "python train.py", "%%bash\nls", "%time b = a.f()"]
    seen = []
    migrate_notebook(notebook(*cells), lambda code: seen.append(code) or Migration(code, ()))
    assert seen == [module_of(tmp_path, *cells)]
    assert ast.unparse(ast.parse(seen[0])) == "import a\nb = a.f()"


@pytest.mark.parametrize(
    ("magic", "statement"),
    [
        ("%run x.py", "from x import *"),
        ("%run -i './src/x.py' --epochs 1", "from src.x import *"),
        ("%run ../x.ipynb", "from ..x import *"),
        ("run x", "from x import *"),
        ("%run my-script.py", "get_ipython()"),
        ("run = x", "run = x"),
    ],
)
def test_run_magic_counts_as_a_star_import(tmp_path, magic, statement):
    assert module_of(tmp_path, magic) == statement + "\n"


def test_missing_file_is_a_source_error(tmp_path):
    with pytest.raises(SourceError, match="cannot be read"):
        read_module(tmp_path / "a.py")
