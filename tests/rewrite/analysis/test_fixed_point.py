from hypothesis import given
from hypothesis import strategies as st

from msrewrite.rewrite.analysis.fixed_point import Fact, Solver

NODES = st.integers(0, 6)
GRAPHS = st.lists(st.lists(NODES, max_size=3), min_size=7, max_size=7)


def reach(edges, solver):
    def compute(node):
        return frozenset({node}).union(*(fact(other) or () for other in edges[node]))

    fact = Fact(solver, compute, start=frozenset(), unknown=None)
    return fact


def closure(edges, node):
    found = {node}
    for _ in edges:
        found |= {other for each in found for other in edges[each]}
    return found


@given(GRAPHS, st.permutations(range(7)), st.booleans())
def test_cycles_settle_on_the_least_answer_in_any_order_of_asking(edges, order, forgets):
    fact = reach(edges, solver := Solver())
    for node in order:
        assert fact(node) == closure(edges, node)
        if forgets:
            solver.forget_cycles()


@given(GRAPHS)
def test_only_answers_that_no_cycle_led_to_are_kept(edges):
    fact = reach(edges, Solver())
    fact(0)
    in_cycles = {node for node in range(7) if any(node in closure(edges, other) for other in edges[node])}
    assert set(fact.known) == {node for node in closure(edges, 0) if not closure(edges, node) & in_cycles}


def test_a_chain_far_longer_than_the_stack_is_worked_out():
    length = Fact(Solver(), lambda n: n and length(n - 1) + 1, start=0, unknown=None)
    assert length(20_000) == 20_000


def test_a_cycle_that_never_settles_is_unknown():
    count = Fact(Solver(), lambda n: count(1 - n) + 1, start=0, unknown=-1)
    assert (count(0), count(1)) == (-1, -1)
