import codecs
import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.rewrite.source import files
from msrewrite.rewrite.source.errors import SourceError
from msrewrite.rewrite.source.files import decode_source, read_source, unified_patch, write_atomically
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
