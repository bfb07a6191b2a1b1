import pytest
from hypothesis import given
from hypothesis import strategies as st

from msrewrite.rewrite.editing.edit_set import EditSet
from msrewrite.rewrite.editing.edits import Edit, apply_edits, moved_offsets
from msrewrite.rewrite.source.text import Source


@given(
    st.text("ab\n", max_size=12), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3), st.text("xy", max_size=3)))
)
def test_characters_outside_edits_stay_and_are_found_again(text, wishes):
    taken = EditSet(Source(text))
    for start, length, new in wishes:
        if start + length <= len(text):
            taken.add([Edit(start, start + length, new)])
    edits = taken.printed()
    edited = apply_edits(text, edits)
    untouched = [place for place in range(len(text)) if not any(e.start <= place < e.end for e in edits)]
    assert [edited[place] for place in moved_offsets(untouched, edits)] == [text[place] for place in untouched]
    assert apply_edits(text, [edit.trimmed(text) for edit in edits]) == edited


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        apply_edits("abcdef", [Edit(0, 3, ""), Edit(2, 4, "")])
