from hypothesis import given
from hypothesis import strategies as st

from msrewrite.migrate_rules.embedded.alignment import Alignment


def test_edited_lines_are_paired_by_likeness():
    old = ["import a", "x = f(old(1))", "y = g(old(2))"]
    new = ["import a", "import b", "def helper(): pass", "x = f(new(1))", "y = g(new(2))"]
    assert Alignment(old, new).origins == [0, None, None, 1, 2]


def test_column_moves_back_over_an_earlier_edit_on_the_line():
    old, new = "y = scalar_to_array(a) + ms_function(b)", "y = scalar_to_tensor(a, dtype) + jit(b)"
    position = Alignment([old], ["import x", new]).old_position(2, new.index("jit") + 1)
    assert position == (1, old.index("ms_function") + 1)


LINES = st.lists(st.sampled_from(["", "a = 1", "b = f(a)", "b = g(a)", "    pass"]), min_size=1)


@given(old=LINES, new=LINES, column=st.integers(1, 9))
def test_pairs_keep_their_order_and_positions_lie_in_the_old_text(old, new, column):
    alignment = Alignment(old, new)
    paired = [origin for origin in alignment.origins if origin is not None]
    assert paired == sorted(set(paired))
    for number, text in enumerate(new, 1):
        old_line, old_column = alignment.old_position(number, min(column, len(text) + 1))
        assert 1 <= old_line <= len(old)
        assert 1 <= old_column <= len(old[old_line - 1]) + 1
