import pytest

from msrewrite.rewrite.source.errors import SourceError
from msrewrite.rewrite.source.text import Source


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_spans_count_characters(newline):
    source = Source(f"# 注释{newline}\x0cx = '界' + value{newline}")
    assert source.code(source.tree.body[0].value.right) == "value"
    assert source.position(source.span(source.tree.body[0].value.right)[0]) == (2, 12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("print 'x'", "does not parse"),
        ("x = 1\0", "does not parse"),
        ("(" * 500 + ")" * 500, "nested too deeply"),
        ("x = " + "+".join(["1"] * 200_000), "nested too deeply"),
        ("x = [" + "1," * 500_000 + "]", "more than 1,000,000 tokens"),
    ],
    ids=["python-2", "nul", "brackets", "chain", "table"],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(SourceError, match=cause):
        Source(text)
