"""What a glimpse reads with regular expressions, against what Python's own tokenizer reads."""

import io
import re
import tokenize

from hypothesis import given
from hypothesis import strategies as st

from msrewrite.migrate_rules.glimpse import Glimpse
from msrewrite.migrate_rules.prose import STRING_MARK, without_prose
from msrewrite.rewrite.words import occurrences

PIECES = ["a", " ", "#", "界", "(", "{", "\\\\", "\\'", '\\"', "\\\n", "'a", '"a', "\n"]
STATEMENTS = [
    "a = here",
    "a = f(b,\n  here)",
    "a = f(b\n  if here else c)",
    "a = [b for b\n  in here\n  if c and\n  here]",
    "a = (b or not\n  here)",
    "a = {b:\n  here}",
    "a = f(lambda\n  here: b)",
    "a = f('('\n  r'' % here)",
    "a = f('('\n  f'{b}' % here)",
    "a = b[0] + \\\n  here",
    "def f(b,\n  here=1):\n  return here",
    "if f(b):  # (\n  here = 1",
    "f(b)\nhere = 1",
]


@st.composite
def strings(draw):
    quote = draw(st.sampled_from(["'", '"', "'''", '"""']))
    allowed = [piece for piece in PIECES if len(quote) == 3 or piece[0] not in (quote, "\n")]
    body = "".join(draw(st.lists(st.sampled_from(allowed), max_size=6)))
    return draw(st.sampled_from(["", "r"])) + quote + body + quote


def tokens_of(text):
    return tokenize.generate_tokens(io.StringIO(text, newline=None).readline)


@given(
    st.lists(strings() | st.sampled_from(["name", "\n", '# it\'s """ \\\n']), max_size=8),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_prose_is_what_python_takes_for_strings_and_comments(parts, newline):
    text = f"({' '.join(parts)})\n".replace("\n", newline)
    code = [
        "r" * token.string.startswith("r") + STRING_MARK if token.type == tokenize.STRING else token.string
        for token in tokens_of(text)
        if token.type != tokenize.COMMENT
    ]
    assert "".join(without_prose(text).split()) == "".join("".join(code).split())


@given(st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=4))
def test_a_place_is_in_brackets_where_python_says_so(statements):
    text, depth, expected = "\n".join(statements) + "\n", 0, []
    for token in tokens_of(text):
        depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
        expected += [depth > 0] * (token.string == "here")
    glimpse = Glimpse(text)
    assert [mention.in_brackets for mention in glimpse.mentions("here")] == expected


@given(st.text("ab_1. é"), st.sampled_from(["a", "ab", "a_a"]))
def test_words_are_found_where_a_pattern_finds_them(text, word):
    assert list(occurrences(text, word)) == [match.start() for match in re.finditer(rf"\b{word}\b", text, re.ASCII)]
