import pytest

from msrewrite.releases import EVERY_2X, V2_0, V2_10, Release, ReleaseRange


def test_a_range_has_both_of_its_ends():
    releases = ReleaseRange.parse("2.7.1..2.10")
    assert [str(release) for release in releases] == ["2.7", "2.8", "2.9", "2.10"]
    assert releases.ends == (Release(2, 7), V2_10)
    assert V2_0 not in releases
    assert str(releases) == "2.7..2.10"


def test_one_release_is_a_range():
    assert ReleaseRange.parse("2.0") == ReleaseRange.of(V2_0)
    assert ReleaseRange.of(V2_0).ends == (V2_0,)
    assert str(ReleaseRange.of(V2_0)) == "2.0"
    assert ReleaseRange.of(EVERY_2X) == ReleaseRange.parse("2.0..2.10")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2.10..2.0", "is reversed: write 2.0..2.10"),
        ("2.0..", "needs a release at each end"),
        ("2.0..3.0", "unknown MindSpore release '3.0'"),
        ("latest", "unknown MindSpore release 'latest'"),
    ],
)
def test_a_bad_range_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        ReleaseRange.parse(text)
