"""Tolerances, starting distributions, the notation of inputs, and the messages between the processes."""

import ast
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.runtime.verify.compare.distributions import same_start
from msrewrite.runtime.verify.compare.inputs import RandomTensor, TensorTuple, draw, parse_input
from msrewrite.runtime.verify.compare.tolerances import error, tolerance
from msrewrite.runtime.verify.probe.messages import Leaf, SourceLine, TracedStatement, receive, send
from msrewrite.runtime.verify.probe.values import sketch
from msrewrite.runtime.verify.results import list_sites
from msrewrite.runtime.verify.syntax import imported_modules
from support import REPOSITORY

NAN, INF = float("nan"), float("inf")


def value(numbers, dtype="float32"):
    data = np.array(numbers, dtype)
    return Leaf("", dtype, data.shape, data)


@pytest.mark.parametrize(
    ("old", "new", "dtype", "agree"),
    [
        ([1, 2, NAN, INF], [1, 2.00001, NAN, INF], "float32", True),
        ([1, 2, NAN], [1, NAN, 2], "float32", False),
        ([1, INF], [1, -INF], "float32", False),
        ([1e-9, 2e-9], [1e-9, 3e-9], "float32", False),
        ([1e9, 2e9], [1e9, 2e9 + 1e3], "float32", True),
        ([-1e9, -1e9, 1, 2], [-1e9, -1e9, 1, 2.1], "float32", False),
        ([0, 0], [0, 0.1], "float32", False),
        ([1, 2], [1, 2.002], "float32", False),
        ([1, 2], [1, 2.002], "float16", True),
        ([1, 2], [1, 2.00002], "float64", False),
        ([10**8, 1], [10**8 + 1, 1], "int32", False),
    ],
)
def test_tolerance_follows_dtype_and_scale(old, new, dtype, agree):
    a, b = value(old, dtype), value(new, dtype)
    assert (error(a, b) <= tolerance(a)) is agree


@settings(max_examples=40)
@given(st.integers(0, 999))
def test_every_element_counts_in_a_sketch(index):
    array = np.zeros(1000, np.float32)
    array[index] = 1
    assert sketch(array, 31).size == 31
    assert sketch(array, 31).any()


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([1, 3, 40, 3000]), st.sampled_from(["normal", "uniform", "lognormal"]))
def test_one_distribution_raises_no_alarm(seed, size, kind):
    sample = getattr(np.random.RandomState(seed), kind)
    assert same_start([sample(size=size) for _ in range(4)], [sample(size=size) for _ in range(4)])


@pytest.mark.parametrize(
    "other",
    [
        lambda r: r.normal(0, 1.15, 5000),
        lambda r: r.normal(0.2, 1, 5000),
        lambda r: r.uniform(-(3**0.5), 3**0.5, 5000),
        lambda r: np.zeros(5000),
    ],
)
def test_another_distribution_is_found(other):
    generator = np.random.RandomState(0)
    assert not same_start([generator.normal(size=5000) for _ in range(2)], [other(generator) for _ in range(2)])


def test_fixed_values_must_be_equal_in_place():
    ramp = np.arange(9.0)
    assert same_start([ramp, ramp], [ramp, ramp])
    assert not same_start([ramp, ramp], [ramp[::-1], ramp[::-1]])


tensors = st.builds(
    RandomTensor,
    st.lists(st.integers(1, 4), max_size=3).map(tuple),
    st.sampled_from(["float32", "float16", "int32", "int64"]),
    st.sampled_from([None, (-3, 5), (0, 1000)]),
)


@settings(max_examples=50)
@given(tensors | st.builds(TensorTuple, st.tuples(tensors, tensors)))
def test_printed_inputs_read_back(item):
    assert parse_input(str(item)) == item


def test_inputs_keep_to_their_range():
    numbers, flag = draw([parse_input("200:int32:3..5"), parse_input("=True")], 0, 0)
    assert (set(numbers), numbers.dtype, flag) == ({3, 4}, np.int32, True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2x3",
        "2,-1",
        "2,0",
        "2:float",
        "2:int32:1..1",
        "=x",
        "[2;]",
        "99999,99999",
        "2:0..1e999",
        "2:int64:0..1e30",
        3,
    ],
)
def test_bad_inputs_are_refused(text):
    with pytest.raises(ValueError, match="bad input"):
        parse_input(text)


def test_messages_name_no_module():
    stream = io.BytesIO()
    send(stream, TracedStatement("x", SourceLine("a.py", 1), [value([[1, 2]], "float16")]))
    assert b"numpy" not in stream.getvalue()
    assert b"msrewrite" not in stream.getvalue()
    step = receive(io.BytesIO(stream.getvalue()))
    assert (step.site.line, step.values[0].data.tolist(), step.values[0].data.dtype) == (1, [[1, 2]], np.float16)


def test_sites_are_listed_as_spans():
    assert list_sites([SourceLine("b", 2), *(SourceLine("a", line) for line in (9, 3, 4, 5))]) == "a:3-5,9 b:2"


def test_the_probe_keeps_to_python_3_7_and_imports_nothing_of_ours():
    for file in (REPOSITORY / "runtime/verify/probe").glob("*.py"):
        for level, name in imported_modules(ast.parse(file.read_bytes(), feature_version=(3, 7))):
            assert level == 1 or (level == 0 and not name.startswith(("msrewrite", "libcst", "psutil", "rich")))
