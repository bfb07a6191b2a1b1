"""Parsing only the edited statements must agree with parsing the whole text."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from msrewrite.rewrite.edits import Edit, EditSet, apply_edits
from msrewrite.rewrite.errors import SourceError
from msrewrite.rewrite.reparse import check_syntax, edited_source
from msrewrite.rewrite.source import Source, parse
from msrewrite.rewrite.syntax import SyntaxIndex

MODULE = """\
import a
x = f(1,
      2)
class A:
    @decorated
    def f(self): return 1
    def g(self):
        if a:
            b = 1; c = 2
        else: \\
            d = 3
        e = '''
'''
        return e  # comment
def h():
    return f"{a}"
@decorated
def i(): pass
# leading
class B: pass
y = 2"""
PIECES = [
    "",
    "z",
    "(",
    ")",
    "\n",
    "\n    ",
    "\n        ",
    "    ",
    "if z:",
    "else:",
    "#",
    "\\",
    "'",
    ";",
    "\r\n",
    "@z\n",
]


def parses(check, *arguments):
    try:
        check(*arguments)
    except SourceError:
        return False
    return True


@given(
    start=st.integers(0, len(MODULE)),
    length=st.integers(0, 12),
    text=st.lists(st.sampled_from(PIECES), max_size=3).map("".join),
)
def test_the_verdict_is_that_of_a_whole_parse(start, length, text):
    source, edits = Source(MODULE), [Edit(start, min(start + length, len(MODULE)), text)]
    whole = parses(parse, apply_edits(MODULE, edits))
    assert parses(check_syntax, source, SyntaxIndex(source.tree), edits) == whole


def test_an_edit_within_a_statement_does_not_parse_the_rest():
    source = Source("def f():\n    return g(1)\n\nrest = 1\n")
    index = SyntaxIndex(source.tree)
    source.text = source.text.replace("rest = 1", "rest = (")
    at = source.text.index("1")
    assert parses(check_syntax, source, index, [Edit(at, at, "0, ")])
    assert not parses(check_syntax, source, index, [Edit(at, at, "(")])


@given(st.lists(st.tuples(st.integers(0, len(MODULE)), st.integers(0, 12), st.sampled_from(PIECES)), max_size=3))
def test_the_edited_tree_is_that_of_a_whole_parse(changes):
    taken = EditSet()
    for start, length, text in changes:
        taken.add([Edit(start, min(start + length, len(MODULE)), text)])
    source = Source(MODULE)
    index, text = SyntaxIndex(source.tree), apply_edits(MODULE, taken.edits)
    if parses(parse, text):
        tree = edited_source(source, index, taken.edits).tree
        assert ast.dump(tree, include_attributes=True) == ast.dump(parse(text), include_attributes=True)
    else:
        assert not parses(edited_source, source, index, taken.edits)


def test_untouched_definitions_are_taken_over():
    source = Source(MODULE)
    untouched = source.tree.body[-2]
    line = untouched.lineno
    edited = edited_source(source, SyntaxIndex(source.tree), [Edit(0, 0, "import b\n")])
    assert edited.tree.body[-2] is untouched
    assert untouched.lineno == line + 1
