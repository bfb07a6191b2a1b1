import importlib
import shutil
import subprocess

import pytest

from msrewrite.releases import RELEASES, V2_0, V2_10, Release, describe, releases_with, surface
from support import REPOSITORY, real_python


def test_releases_are_ordered_by_number():
    assert Release.parse("2.1") < Release.parse("2.2.14") < Release.parse("2.10") == V2_10


@pytest.mark.parametrize("text", ["2", "2.11", "1.11", "3.0", "two", ""])
def test_an_unknown_release_says_what_would_be_right(text):
    with pytest.raises(ValueError, match=r"2\.0 to 2\.10"):
        Release.parse(text)


@pytest.mark.parametrize(
    ("name", "releases"),
    [
        ("ms_function", "1.2 to 2.5"),
        ("jit", "2.0 to 2.10"),
        ("mint.add", "2.3 to 2.10"),
        ("nn.StepLR", "2.1"),
        ("nn.Dense.set_param_ps", "1.2 to 2.6"),
        ("dataset.vision.c_transforms", "1.2 to 2.7"),
        ("nn.Nothing", ""),
    ],
)
def test_names_by_release(name, releases):
    assert describe(releases_with(f"mindspore.{name}")) == releases


def test_the_oldest_recording_stands_for_the_releases_before_it():
    assert surface(Release.parse("1.0")).signature("mindspore.ops.TopK").defaults == {"sorted": "False"}


def test_signatures_judge_calls():
    dropout = surface(V2_0).signature("mindspore.nn.layer.basic.Dropout")
    assert dropout.positional == ("keep_prob", "p", "dtype")
    assert dict(dropout.defaults) == {"keep_prob": "0.5", "p": "None", "dtype": "mindspore.float32"}
    assert dropout.problem(1, ["p"]) is None
    assert "twice" in dropout.problem(2, ["p"])
    assert "rate" in dropout.problem(0, ["rate"])
    assert "at most 3" in dropout.problem(4, [])


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_every_row_can_be_read(release):
    kinds = [surface(release).definition(name).kind for name in surface(release).definitions()]
    assert len(kinds) > 3000 and set(kinds) == {"class", "function", "instance"}


def test_a_new_release_is_one_recording_and_changes_only_the_rows_that_differ(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "tools")
    add_recording = importlib.import_module("surface_history").add_recording
    (tmp_path / "recorded.tsv").write_text("release\tversion\trecorded from\n")
    (tmp_path / "surfaces.tsv").write_text("")
    add_recording(tmp_path, "2.10.0", "wheel", [".kept\tfunction\t(x)", ".changed\tfunction\t(x)"])
    add_recording(tmp_path, "2.9.0", "wheel", [".kept\tfunction\t(x)", ".changed\tfunction\t(y)"])
    add_recording(tmp_path, "2.11.1", "wheel", [".kept\tfunction\t(x)", ".changed\tfunction\t(y)"])
    assert (tmp_path / "surfaces.tsv").read_text().splitlines() == [
        ".changed\t2.10..2.10\tfunction\t(x)",
        ".changed\t2.9..2.9,2.11..\tfunction\t(y)",
        ".kept\t2.9..\tfunction\t(x)",
    ]
    assert (tmp_path / "recorded.tsv").read_text().endswith("2.10\t2.10.0\twheel\n2.11\t2.11.1\twheel\n")


@pytest.mark.mindspore
@pytest.mark.parametrize("release", ["1.10", "2.0", "2.7", "2.10"])
def test_the_recording_is_that_of_the_real_wheel(release, tmp_path):
    names = ("recorded.tsv", "surfaces.tsv")
    for name in names:
        shutil.copy(REPOSITORY / "releases" / name, tmp_path)
    recorder = REPOSITORY / "tools" / "record_surface.py"
    subprocess.run([real_python(release), "-B", recorder, "--out", tmp_path], check=True, cwd=tmp_path)
    for name in names:
        stored = (REPOSITORY / "releases" / name).read_bytes()
        assert set((tmp_path / name).read_bytes().splitlines()) == set(stored.splitlines())
