import subprocess

import pytest

from msrewrite.releases import MEASURED, V1_10, V2_0, V2_10, Release, surface
from support import REPOSITORY, real_python


def test_releases_are_ordered_by_number():
    assert Release.parse("2.1") < Release.parse("2.2.14") < Release.parse("2.10") == V2_10


@pytest.mark.parametrize("text", ["2", "2.11", "1.11", "3.0", "two", ""])
def test_an_unknown_release_says_what_would_be_right(text):
    with pytest.raises(ValueError, match=r"2\.0 to 2\.10"):
        Release.parse(text)


@pytest.mark.parametrize(("text", "neighbours"), [("1.3", (V1_10,)), ("2.0", (V2_0,)), ("2.1", (V2_0, V2_10))])
def test_neighbours(text, neighbours):
    assert Release.parse(text).neighbours == neighbours


@pytest.mark.parametrize(
    ("name", "present"),
    [
        ("ms_function", [True, True, False]),
        ("jit", [False, True, True]),
        ("nn.transformer.layers._LayerNorm", [True, False, False]),
        ("nn.Dense.set_param_ps", [True, True, False]),
        ("nn.Nothing", [False, False, False]),
    ],
)
def test_names_by_release(name, present):
    assert [surface(release).canonical(f"mindspore.{name}") is not None for release in MEASURED] == present


def test_signatures_judge_calls():
    dropout = surface(V2_0).signature("mindspore.nn.layer.basic.Dropout")
    assert dropout.positional == ("keep_prob", "p", "dtype")
    assert dict(dropout.defaults) == {"keep_prob": "0.5", "p": "None", "dtype": "mindspore.float32"}
    assert dropout.problem(1, ["p"]) is None
    assert "twice" in dropout.problem(2, ["p"])
    assert "rate" in dropout.problem(0, ["rate"])
    assert "at most 3" in dropout.problem(4, [])


@pytest.mark.parametrize("release", MEASURED, ids=str)
def test_every_row_can_be_read(release):
    assert all(surface(release).definition(name).kind for name in surface(release).definitions())


@pytest.mark.mindspore
@pytest.mark.parametrize("release", MEASURED, ids=str)
def test_the_recording_is_that_of_the_real_wheel(release, tmp_path):
    recorder = REPOSITORY / "tools" / "record_surface.py"
    subprocess.run([real_python(str(release)), "-B", recorder, "--out", tmp_path], check=True, cwd=tmp_path)
    recorded = (REPOSITORY / "releases" / "surfaces" / f"{release}.tsv").read_text(encoding="utf-8")
    assert set((tmp_path / f"{release}.tsv").read_text(encoding="utf-8").splitlines()) == set(recorded.splitlines())
