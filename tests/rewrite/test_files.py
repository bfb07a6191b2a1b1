import ast
import codecs
import os
import signal
import stat
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.rewrite.source import files
from msrewrite.rewrite.source.errors import SourceError
from msrewrite.rewrite.source.files import decode_source, read_source, unified_patch, write_atomically
from msrewrite.rewrite.source.text import Source
from support.command import file_size_limit, git

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes or limits")


@pytest.mark.parametrize(
    "data",
    [
        "x = '损失'\n".encode(),
        codecs.BOM_UTF8 + "x = '损失'\r\n".encode(),
        codecs.BOM_UTF8 + "# coding: utf-8\nx = '损失'".encode(),
        "# -*- coding: gbk -*-\r\nx = '损失'\r\n".encode("gbk"),
        "#!/usr/bin/python\n# coding=cp936 中文\nx = '损失'\n".encode("gbk"),
        "# coding: gbk\rx = '损失'\r".encode("gbk"),
        "import os\n# coding: gbk\nx = '损失'\n".encode(),
        "#\n#\n# coding: gbk\nx = '损失'\n".encode(),
    ],
)
def test_text_is_what_python_reads_and_encodes_back(data):
    scope = {}
    exec(compile(data, "sample", "exec"), scope)
    source = decode_source(data)
    assert f"x = '{scope['x']}'" in source.text
    assert not source.text.startswith("\ufeff")
    assert source.encode(source.text + "#") == data + b"#"


@pytest.mark.parametrize(
    ("data", "cause", "position"),
    [
        ("x = 1\r\ny = '飞机'\n".encode("gbk"), "byte 0xb7 is not utf-8", (2, 6)),
        (codecs.BOM_UTF8 + b"x = '\xff'", "byte 0xff is not utf-8", (1, 6)),
        (b"# coding: klingon\n", "unknown encoding: klingon", (1, 1)),
        (b"# coding: hex\n", "cannot be decoded as hex", (1, 1)),
        (codecs.BOM_UTF8 + b"# coding: gbk\n", "byte order mark", (1, 1)),
        ("x = 1\n".encode("utf-16"), "UTF-16", (1, 1)),
    ],
)
def test_undecodable_bytes_are_refused_with_cause_and_place(data, cause, position):
    with pytest.raises(SourceError, match=cause) as raised:
        decode_source(data)
    assert (raised.value.line, raised.value.column) == position


@pytest.mark.parametrize("head", [b"", codecs.BOM_UTF8, b"# coding: utf-8\r\n"])
def test_bytes_of_another_encoding_in_comments_are_kept(head):
    data = head + "é = '#'".encode() + "  # 加法\r\n# 乗\r\ny = 1\n".encode("gbk")
    source = decode_source(data)
    assert source.encode(source.text.replace("y = 1", "y = 2")) == data.replace(b"y = 1", b"y = 2")
    parsed = Source(source.text)
    assert [parsed.code(statement) for statement in parsed.tree.body] == ["é = '#'", "y = 1"]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python knows the syntax")
@pytest.mark.parametrize("code", ["type V = list[int]", "def f[T](x): pass", "class C[T]: pass"])
def test_newer_syntax_is_refused_with_both_versions(code):
    with pytest.raises(SourceError, match=rf"newer than Python 3\.{sys.version_info.minor}\b.*Python 3\.12"):
        Source(code)


def test_lack_of_memory_is_told_from_deep_nesting(monkeypatch):
    with pytest.raises(SourceError, match="nested too deeply"):
        Source("-" * 10_000 + "1")
    with monkeypatch.context() as patch, pytest.raises(SourceError, match="out of memory"):
        patch.setattr(ast, "parse", mock.Mock(side_effect=MemoryError))
        Source("x = 1")


def test_encoding_that_would_alter_other_bytes_is_refused():
    source = decode_source(b"# coding: cp932\n# \x87\x90\n")  # one of two spellings of its character
    with pytest.raises(SourceError, match="alter other characters"):
        source.encode(source.text + "x = 1\n")


def test_text_that_the_encoding_lacks_is_refused():
    with pytest.raises(SourceError, match="cannot be saved as ascii"):
        decode_source(b"# coding: ascii\n").encode("损失")


def test_only_regular_files_within_the_limit_are_read(tmp_path):
    (tmp_path / "big.py").write_bytes(b"#" * (files.MAX_SOURCE_BYTES + 1))
    for name, cause in [("big.py", "limit is 5 MB"), (".", "not a regular file"), ("gone.py", "cannot be read")]:
        with pytest.raises(SourceError, match=cause):
            read_source(tmp_path / name)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "net.py"
    path.write_bytes(b"old\n")
    return path


@posix_only
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("data", [b"x", b"longer than before\n"])
def test_writing_keeps_mode_and_links(file, link, data):
    file.chmod(0o775)
    link(file, file.with_name("link.py"))
    write_atomically(file.with_name("link.py"), data)
    assert file.read_bytes() == data
    assert file.samefile(file.with_name("link.py"))
    assert stat.S_IMODE(file.stat().st_mode) == 0o775


def test_a_new_file_can_be_written(tmp_path):
    write_atomically(tmp_path / "new.py", b"new")
    assert (tmp_path / "new.py").read_bytes() == b"new"


def test_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(SourceError, match="read-only"):
        write_atomically(file, b"new")
    assert file.read_bytes() == b"old\n"


def test_someone_elses_edit_is_not_overwritten(file):
    with pytest.raises(SourceError, match="in the meantime"):
        write_atomically(file, b"new", expected=b"odd\n")
    assert file.read_bytes() == b"old\n"


@posix_only
@pytest.mark.parametrize("hard_linked", [False, True])
def test_full_disk_leaves_the_old_file_and_nothing_else(file, hard_linked):
    if hard_linked:
        os.link(file, file.with_name("link.py"))
    before = sorted(file.parent.iterdir())
    with pytest.raises(SourceError, match="cannot be written"), file_size_limit(100):
        write_atomically(file, b"new\n" * 100)
    assert file.read_bytes() == b"old\n"
    assert sorted(file.parent.iterdir()) == before


def test_interrupt_leaves_the_old_file_and_nothing_else(file, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(file, b"new")
    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"old\n"]


STOPPED_WHILE_WRITING = """
import os, signal, sys, threading
from msrewrite.rewrite.source.files import write_atomically

class Data(bytes):
    slices = 0

    def __getitem__(self, part):
        self.slices += 1
        if self.slices == 1:
            os.kill(os.getpid(), signal.SIGTERM)
        return bytes(self)[part][:4]  # the system may take less than it is given

threading.Thread(target=threading.Event().wait, daemon=True).start()
write_atomically(sys.argv[1], Data(b"the new text"))
"""


@posix_only
def test_hard_linked_file_is_finished_before_the_process_is_terminated(file):
    os.link(file, file.with_name("link.py"))
    done = subprocess.run([sys.executable, "-c", STOPPED_WHILE_WRITING, file], timeout=120)
    assert (done.returncode, file.read_bytes()) == (-signal.SIGTERM, b"the new text")


CONTENT = st.lists(st.sampled_from([b"a", b"-- b", b"\n", b"\n", b"\r\n", b"\r", b"\x0c", b"\xd6\xd0", b" ", b"\\"]))


@settings(max_examples=40)
@given(old=CONTENT, new=CONTENT, name=st.sampled_from(["a.py", "old runs/评估.py", "it's [1].py"]))
def test_git_applies_the_patch(tmp_path_factory, old, new, name):
    old, new = b"#" + b"".join(old), b"x" + b"".join(new)
    folder = tmp_path_factory.mktemp("patch")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(old)
    git("apply", input=unified_patch(name, old, new), cwd=folder)
    assert (folder / name).read_bytes() == new


@posix_only
def test_git_applies_the_patch_for_a_name_that_needs_quoting(tmp_path):
    name = 'a "b"\t\\.py'
    (tmp_path / name).write_bytes(b"old\n")
    git("apply", input=unified_patch(name, b"old\n", b"new\n"), cwd=tmp_path)
    assert (tmp_path / name).read_bytes() == b"new\n"
