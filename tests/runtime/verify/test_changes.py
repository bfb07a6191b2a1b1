"""Which lines count as changed and as run, and how files are copied and imported."""

import os

import pytest

from msrewrite.runtime.verify.discover.changes import FileChange
from msrewrite.runtime.verify.isolate.copying import copy_tree
from msrewrite.runtime.verify.isolate.import_roots import import_recipe
from support.command import write_files

SOURCE = b'''\
class Net:
    """Text."""
    def __init__(self, rate=1):
        self.op = make(
            1,
            2,
        )
    def construct(self, x):
        if x:
            x = x + 1
            return self.op(x)
        return x
'''


@pytest.mark.parametrize(
    ("before", "after", "lines", "not_enough", "enough"),
    [
        (b"x + 1", b"x + 2", {10}, {9}, {10}),
        (b"if x:", b"if not x:", {9}, {12}, {9}),
        (b"2,", b"3,", {6}, {4, 5, 6}, {4, 11}),
        (b"rate=1", b"rate=2", {3}, {3}, {4}),
        (b"            x = x + 1\n", b"", {10}, {9, 11}, {10}),
        (b"        return x\n", b"            return x\n", {12}, {11}, {12}),
    ],
)
def test_a_change_has_run_when_it_could_show(before, after, lines, not_enough, enough):
    change = FileChange(SOURCE, SOURCE.replace(before, after))
    assert change.lines == lines
    assert (change.ran(not_enough), change.ran(enough)) == (set(), lines)


@pytest.mark.parametrize(("before", "after"), [(b"Text", b"Prose"), (b"x + 1", b"x+1  # one"), (b"\n", b"\r\n")])
def test_text_and_layout_are_no_change(before, after):
    assert not FileChange(SOURCE, SOURCE.replace(before, after)).lines


def test_lines_that_do_not_parse_never_ran():
    change = FileChange(SOURCE, SOURCE.replace(b"x + 1", b"x +"))
    assert (change.lines, change.ran(range(20))) == ({10}, set())


@pytest.mark.parametrize(
    ("files", "module", "root"),
    [
        ({"p/src/nets/a.py": "from src.b import x", "p/src/b.py": ""}, "src.nets.a", "p"),
        ({"p/nets/a.py": "import b", "p/nets/b.py": ""}, "a", "p/nets"),
        ({"p/q/nets/a.py": "from ..b import x"}, "q.nets.a", "p"),
        ({"p/lib/a.py": "", "p/lib/__init__.py": ""}, "lib.a", "p"),
        ({"lib/__init__.py": ""}, "lib", "."),
    ],
)
def test_a_file_is_imported_from_where_its_imports_resolve(tmp_path, files, module, root):
    found, folders = import_recipe(write_files(tmp_path, files), next(iter(files)))
    assert (found, folders[0]) == (module, root)


def test_the_copy_leaves_out_bulk_and_follows_no_loop(tmp_path):
    files = {"a.py": "", "a.yaml": "", ".git/x": "", "env/pyvenv.cfg": "", "env/b.py": "", "src/c.py": ""}
    source = write_files(tmp_path / "source", files)
    with (source / "weights.ckpt").open("wb") as large:
        large.truncate(9 * 2**20)
    if os.name != "nt":
        (source / "src/loop").symlink_to(source)
    copy = tmp_path / "scratch/old/code"
    copy_tree(source, copy)
    assert {p.relative_to(copy).as_posix() for p in copy.rglob("*") if p.is_file()} == {"a.py", "a.yaml", "src/c.py"}
