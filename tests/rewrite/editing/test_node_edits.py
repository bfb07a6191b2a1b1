"""Edited text must parse to the tree that the same change of the old tree gives."""

import ast
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msrewrite.rewrite.editing.edit_set import EditSet, text_edits
from msrewrite.rewrite.editing.edits import Edit, apply_edits, moved_offsets
from msrewrite.rewrite.editing.node_edits import NewOperator, PlainAssignment, Renaming, Replacement
from msrewrite.rewrite.source.errors import SourceError
from msrewrite.rewrite.source.syntax import SyntaxIndex
from msrewrite.rewrite.source.text import Source, comments

FORMS = [
    *(f"@ {operator} b" for operator in ("+", "*", "**", "<", "and", "or", "|", "<<", "in")),
    *(f"a {operator} @" for operator in ("-", "/", "**", "==", "and", "or", "&", "is not")),
    *"-@ @.c @[0] @(1) g(@) g(k=@) g(*@) g(**@) a[@] a[@:] {@:1} {**@} [@] (@) (@,)".split(),
    *("not @", "@ if p else q", "p if @ else q", "p if q else @", "lambda: @", "[v for v in @]", "await @"),
]
STATEMENTS = [
    *("return@", "assert@", "raise@from e", "y = p if@else q", "y = not@", "y = [v for v in@if v]", "y = yield@"),
    *("y = @", "if@: pass", "while@: pass", "for v in@: pass", "with@as v: pass", "def g(k=@): pass"),
    *("if p: pass\n    elif@: pass", "try: pass\n    except@: pass", "p; y += @; q", "y = f'{@}'", "y = p or@or q"),
]


def replacement(source, node, code):
    return Replacement(source, SyntaxIndex(source.tree).parents[node], node, code)


def marked_calls(source):
    """The sites are written `(old).site(...)`, so that a keyword can touch them."""
    for string in SyntaxIndex(source.tree).nodes(ast.JoinedStr):
        source.relocate_fields(string)
    return [node for node in ast.walk(source.tree) if getattr(getattr(node, "func", None), "attr", "") == "site"]


def tree_of(text):
    return ast.dump(ast.parse(text))


@given(
    st.sampled_from(STATEMENTS),
    st.sampled_from(FORMS),
    st.lists(st.sampled_from([*FORMS, "7", "{1: @}"]), min_size=1, max_size=4),
    st.sampled_from(["", "  # note\n"]),
)
def test_nested_replacements_keep_their_meaning_in_any_place(statement, place, forms, note):
    note, old, wanted = "" if "f'" in statement else note, "x", "x"
    for form in forms:
        old, wanted = f"(old).site({note}{old})", f"({form.replace('@', wanted)})"
    if not statement.partition("@")[0][-1].isalpha() and not statement.partition("@")[2][:1].isalpha():
        old, wanted = place.replace("@", old), place.replace("@", wanted)
        if "f'" in statement:
            old, wanted = f"({old})", f"({wanted})"
    text, expected = (f"async def f():\n    {statement.replace('@', code)}\n" for code in (old, wanted))
    source = Source(text)
    taken = EditSet(source)
    for call, form in zip(marked_calls(source), reversed(forms)):
        assert taken.add([replacement(source, call, form.replace("@", source.code(call.args[0])))])
        if "@" not in form:
            break
    edited = apply_edits(text, taken.printed())
    assert tree_of(edited) == tree_of(expected)
    assert len(comments(edited)) == len(comments(text))


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("y = (o).site()", "a < b", "y = a < b"),
        ("y = g((o).site(), 1)", "a < b", "y = g(a < b, 1)"),
        ("y = ((o).site()).c", "a < b", "y = (a < b).c"),
        ("y = (o).site() * 2", "a + b", "y = (a + b) * 2"),
        ("y = (o).site() + 2", "a * b", "y = a * b + 2"),
        ("y = [(o).site(), c]", "a, b", "y = [a, b, c]"),
        ("y = not(o).site()", "a", "y = not a"),
        ("y = f'{(o).site()}'", "{a}", "y = f'{ {a}}'"),
        ("y = (o).site(a\n.b)", "a\n.b", "y = (a\n.b)"),
    ],
)
def test_parentheses_and_spaces_are_added_only_where_needed(before, code, after):
    source = Source(before)
    assert apply_edits(before, text_edits(source, [replacement(source, marked_calls(source)[0], code)])) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x+=y", "x = x + y"),
        ("x -= a - b", "x = x - (a - b)"),
        ("x -= (a - b)", "x = x - (a - b)"),
        ("x -= (a) - (b)", "x = x - ((a) - (b))"),
        ("x += a * b", "x = x + a * b"),
        ("x[0] *= a if p else b", "x[0] = x[0] * (a if p else b)"),
        ("x /= \\\n    y  # why", "x = x / \\\n    y  # why"),
    ],
)
def test_an_augmented_assignment_is_written_out(before, after):
    source = Source(before)
    assert apply_edits(before, text_edits(source, [PlainAssignment(source, source.tree.body[0])])) == after


def test_edits_of_several_kinds_compose_and_leave_the_rest_in_place():
    text = "x += a.old / (  # why\n  b)\n"
    source = Source(text)
    statement = source.tree.body[0]
    quotient = statement.value
    edits = [PlainAssignment(source, statement), NewOperator(source, quotient, "//")]
    printed = text_edits(source, [*edits, Renaming(source, quotient.left, "new")])
    edited = apply_edits(text, printed)
    assert edited == "x = x + a.new // (  # why\n  b)\n"
    assert moved_offsets([text.index("b")], printed) == [edited.index("b")]


def test_an_edit_in_code_that_another_drops_has_to_wait():
    source = Source("y = f(g(a), h(b))")
    call = source.tree.body[0].value
    taken = EditSet(source)
    assert taken.add([replacement(source, call, "k(h(b))")])
    assert not taken.add([replacement(source, call.args[0], "c")])
    assert not taken.add([replacement(source, call, "c")])
    assert not taken.add([Edit(6, 7, "c")])
    assert taken.add([replacement(source, call.args[1], "d")])
    assert apply_edits(source.text, taken.printed()) == "y = k(d)"


def test_code_that_does_not_parse_is_refused():
    source = Source("y = f(a)")
    with pytest.raises(SourceError):
        replacement(source, source.tree.body[0].value, "f(")


def test_libcst_is_loaded_only_to_make_an_edit():
    program = """if True:
        import sys
        from msrewrite.migrate_rules import migrate_source
        for call in "nn.Dropout(p=0.1)", "nn.Dropout(0.9)":
            migrate_source(f"from mindspore import nn; layer = {call}")
            print("libcst" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
