import ast
import io
import re
import tokenize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msrewrite.rewrite.analysis.module import Module
from msrewrite.rewrite.analysis.resolver import Resolver
from msrewrite.rewrite.editing.calls import ArgumentList
from msrewrite.rewrite.editing.edits import Edit, EditSet, apply_edits, moved_offsets
from msrewrite.rewrite.editing.import_items import change_imports
from msrewrite.rewrite.editing.layout import PLACEHOLDER, argument_layout
from msrewrite.rewrite.source.errors import SourceError
from msrewrite.rewrite.source.text import Source

GAPS = st.sampled_from(["", " ", "\n    ", "  # note, (one)\n    ", "\n    # 注释\n\n  "])
VALUES = st.sampled_from(["a", "(b)", "'#,)'", "g(c, d=1)", "[e,\n f]", "(h, i)", "lambda j, k=2: j", "'界'"])


def comments_in(text):
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return sorted(token.string for token in tokens if token.type == tokenize.COMMENT)


@st.composite
def listings(draw, items):
    """The items with any white space and comments around their commas."""
    text = draw(GAPS) + "".join(
        f"{item}{draw(GAPS) if place % 2 else ''},{draw(GAPS)}" for place, item in enumerate(items[:-1])
    )
    return text + "".join(items[-1:]) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)


@given(st.data(), st.lists(VALUES, max_size=3), st.lists(VALUES, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_argument_edits_give_the_intended_call_and_keep_comments(data, positional, named, newline):
    items = positional + [f"k{place} = {value}" for place, value in enumerate(named)]
    text = f"before = 1\nf({data.draw(listings(items))})  # after\n".replace("\n", newline)
    source = Source(text)
    call = source.tree.body[1].value
    nodes = [*call.args, *call.keywords]
    removed = data.draw(st.sets(st.sampled_from(range(len(nodes))))) if nodes else set()
    arguments = ArgumentList(source, call)
    for place in removed:
        arguments.remove(nodes[place])
    wanted = [item for place, item in enumerate(items) if place not in removed]
    if data.draw(st.booleans()):
        arguments.add("new", "last")
        wanted.append("last=new")
    if data.draw(st.booleans()):
        arguments.add("extra")
        wanted.insert(sum(place not in removed for place in range(len(positional))), "extra")
    edited = apply_edits(text, [arguments.edit()])
    assert ast.dump(ast.parse(edited)) == ast.dump(ast.parse(f"before = 1\nf({', '.join(wanted)})"))
    assert comments_in(edited) == comments_in(text)
    assert "\n" not in edited.replace(newline, "")


@given(st.data(), st.lists(st.sampled_from(["a", "b as c", "d", "note", "e as f"]), min_size=2, unique=True))
def test_dropping_imported_names_keeps_the_others_and_comments(data, items):
    text = f"from m import ({data.draw(listings(items))})\n"
    resolver = Resolver(Module(Source(text)))
    dropped = data.draw(st.sets(st.sampled_from(range(len(items))), max_size=len(items) - 1))
    edited = apply_edits(text, change_imports(resolver, {resolver.imports[place][1]: None for place in dropped}))
    kept = [item for place, item in enumerate(items) if place not in dropped]
    assert ast.dump(ast.parse(edited)) == ast.dump(ast.parse(f"from m import {', '.join(kept)}"))
    assert comments_in(edited) == comments_in(text)


@given(st.data(), st.lists(st.sampled_from(["{}", "({})", "( {}\n)", "k = {}", "k=\\\n{}", "** {}"]), max_size=4))
def test_a_list_without_comments_is_split_as_libcst_splits_it(data, forms):
    forms.sort(key=lambda form: ("*" in form, "=" in form))
    listing = data.draw(listings([form.format(PLACEHOLDER) for form in forms]))
    listing = re.sub("#.*", "", listing)
    assert argument_layout(f"({listing})").items == argument_layout(f"(# comment\n{listing})").items


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a)", "f(a, k=1)"),
        ("f()", "f(k=1)"),
        ("f(a, **rest)", "f(a, k=1, **rest)"),
        ("(f)(v for v in w)", "(f)((v for v in w), k=1)"),
        ("f(\n    a,\n    b,\n)", "f(\n    a,\n    b,\n    k=1,\n)"),
        ("f(\n    a,\n    b  # why\n)", "f(\n    a,\n    b,  # why\n    k=1\n)"),
        ("y = f(" + "a" * 112 + ")", "y = f(" + "a" * 112 + ",\n      k=1)"),
    ],
)
def test_a_new_keyword_follows_the_layout(before, after):
    source = Source(before)
    arguments = ArgumentList(source, source.tree.body[0].value)
    arguments.add("1", "k")
    assert apply_edits(before, [arguments.edit()]) == after


@given(
    st.text("ab\n", max_size=12), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3), st.text("xy", max_size=3)))
)
def test_characters_outside_edits_stay_and_are_found_again(text, wishes):
    taken = EditSet()
    for start, length, new in wishes:
        if start + length <= len(text):
            taken.add([Edit(start, start + length, new)])
    edited = apply_edits(text, taken.edits)
    untouched = [place for place in range(len(text)) if not any(e.start <= place < e.end for e in taken.edits)]
    assert [edited[place] for place in moved_offsets(untouched, taken.edits)] == [text[place] for place in untouched]
    assert apply_edits(text, [edit.trimmed(text) for edit in taken.edits]) == edited


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        apply_edits("abcdef", [Edit(0, 3, ""), Edit(2, 4, "")])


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
    ],
    ids=["python-2", "nul", "brackets", "chain"],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(SourceError, match=cause):
        Source(text)
