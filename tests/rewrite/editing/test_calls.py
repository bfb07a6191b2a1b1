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
from msrewrite.rewrite.editing.edit_set import text_edits
from msrewrite.rewrite.editing.edits import apply_edits
from msrewrite.rewrite.editing.import_items import change_imports
from msrewrite.rewrite.source.text import Source

GAPS = st.sampled_from(["", " ", "\n    ", "  # note, (one)\n    ", "\n    # 注释\n\n  ", "\f", " \\\n "])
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


@given(st.data(), st.lists(VALUES, max_size=3), st.lists(VALUES, max_size=3), st.sampled_from(["\n", "\r\n", "\r"]))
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
    edited = apply_edits(text, text_edits(source, [arguments.edit()]))
    assert ast.dump(ast.parse(edited)) == ast.dump(ast.parse(f"before = 1\nf({', '.join(wanted)})"))
    assert comments_in(edited) == comments_in(text)
    assert not re.search("[\r\n]", edited.replace(newline, ""))


@given(st.data(), st.lists(st.sampled_from(["a", "b as c", "d", "note", "e as f"]), min_size=2, unique=True))
def test_dropping_imported_names_keeps_the_others_and_comments(data, items):
    text = f"from m import ({data.draw(listings(items))})\n"
    resolver = Resolver(Module(Source(text)))
    dropped = data.draw(st.sets(st.sampled_from(range(len(items))), max_size=len(items) - 1))
    edited = apply_edits(text, change_imports(resolver, {resolver.imports[place][1]: None for place in dropped}))
    kept = [item for place, item in enumerate(items) if place not in dropped]
    assert ast.dump(ast.parse(edited)) == ast.dump(ast.parse(f"from m import {', '.join(kept)}"))
    assert comments_in(edited) == comments_in(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a)", "f(a, k=1)"),
        ("f()", "f(k=1)"),
        ("f(a, **rest)", "f(a, k=1, **rest)"),
        ("(f)(v for v in w)", "(f)((v for v in w), k=1)"),
        ("f(\n    a,\n    b,\n)", "f(\n    a,\n    b,\n    k=1,\n)"),
        ("f(\n    a,\n    b  # why\n)", "f(\n    a,\n    b,  # why\n    k=1\n)"),
        ("f(a, \\\n    b)", "f(a, \\\n    b,\n    k=1)"),
        ("y = f(" + "a" * 112 + ")", "y = f(" + "a" * 112 + ",\n      k=1)"),
    ],
)
def test_a_new_keyword_follows_the_layout(before, after):
    source = Source(before)
    arguments = ArgumentList(source, source.tree.body[0].value)
    arguments.add("1", "k")
    assert apply_edits(before, text_edits(source, [arguments.edit()])) == after


def edited_call(before, change):
    source = Source(before)
    call = source.tree.body[0].value
    arguments = ArgumentList(source, call)
    change(arguments, call)
    return apply_edits(before, text_edits(source, [arguments.edit()]))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x.f()", "g(x)"),
        ("x.f(a, k=1)", "g(x, a, k=1)"),
        ("(x + x).f(a)", "g(x + x, a)"),
        ("x.f(\n    a,\n    b,\n)", "g(\n    x,\n    a,\n    b,\n)"),
        ("(x  # why\n .f(a))", "(g(  # why\n    x, a))"),
        ("x.f(v for v in w)", "g(x, (v for v in w))"),
    ],
)
def test_a_receiver_becomes_the_first_argument(before, after):
    def change(arguments, call):
        arguments.set_callee("g")
        arguments.add_first(arguments.source.code(call.func.value))

    assert edited_call(before, change) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a, b, c)", "f(a, c)"),
        ("f(a,\n  b,\n  c)", "f(a,\n  c)"),
        ("f(a, b,\n  c)", "f(a,\n  c)"),
        ("f(a,\n  b)", "f(a)"),
        ("f(a,  # one\n  b)", "f(a  # one\n  )"),
        ("f(a, [1,  # one\n  2])", "f(  # one\n    a)"),
        ("f(a,\r\n  b,\n  c,\r  d)", "f(a,\r\n  c,\r  d)"),
    ],
)
def test_removing_the_second_argument(before, after):
    assert edited_call(before, lambda arguments, call: arguments.remove(call.args[1])) == after


def test_bytes_that_could_not_be_decoded_stay_in_their_comment():
    text = "f(a,  # caf\udce9\n  b)"
    source = Source(text, ast.parse(text.replace("\udce9", "e")))
    arguments = ArgumentList(source, source.tree.body[0].value)
    arguments.add("1", "k")
    assert apply_edits(text, text_edits(source, [arguments.edit()])) == "f(a,  # caf\udce9\n  b,\n  k=1)"
