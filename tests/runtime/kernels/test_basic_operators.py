"""Thirty basic kernels: a value from the definition, the dtypes that they keep, and the input that they refuse."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from msrewrite.runtime.kernels import activations, elementwise, indexing, reductions, resize, shapes

LOG_2 = math.log(2)

# name: (kernel, array inputs, other arguments, result)
OF_FLOATS = {
    "reciprocal": (elementwise.reciprocal, [[2, -4]], (), [0.5, -0.25]),
    "sqrt": (elementwise.sqrt, [[4, 9]], (), [2, 3]),
    "relu6": (activations.relu6, [[-1, 3, 7]], (), [0, 3, 6]),
    "sigmoid": (activations.sigmoid, [[0, math.log(3), -1000]], (), [0.5, 0.75, 0]),
    "sin": (elementwise.sin, [[0, math.pi / 6]], (), [0, 0.5]),
    "atanh": (elementwise.atanh, [[0, 0.6]], (), [0, LOG_2]),
    "l2loss": (reductions.l2loss, [[[1, 2], [3, 4]]], (), 15),
    "reduce_logsumexp": (reductions.reduce_logsumexp, [[[0, 0], [90, 90]]], (1,), [LOG_2, 90 + LOG_2]),
    "discontinous_mov": (shapes.discontinous_mov, [[1, 2, 3, 4, 5, 6]], ((2, 3),), [[1, 3, 5], [1, 3, 5]]),
    "xdivy": (elementwise.xdivy, [[0, 1, 0], [0, 4, 2]], (), [0, 0.25, 0]),
    "acos_grad": (elementwise.acos_grad, [[0, 0.6], [2, 4]], (), [-2, -5]),
    "tanh_grad": (elementwise.tanh_grad, [[0, 0.5], [2, 4]], (), [2, 3]),
}
OF_NUMBERS = {
    "mul": (elementwise.multiply, [[[1], [2]], [3, 4]], (), [[3, 4], [6, 8]]),
    "divide": (elementwise.divide, [[6, -8], [3, 2]], (), [2, -4]),
    "floor_div": (elementwise.floor_div, [[7, -7], [2, 2]], (), [3, -4]),
    "neg": (elementwise.neg, [[1, -2]], (), [-1, 2]),
    "round": (elementwise.round_, [[1, -2]], (), [1, -2]),
    "clip": (elementwise.clip, [[-3, 1, 5]], (0, 2), [0, 1, 2]),
    "equal": (elementwise.equal, [[1, 2], [1, 3]], (), [True, False]),
    "less": (elementwise.less, [[1, 2], [1, 3]], (), [False, True]),
    "greater_equal": (elementwise.greater_equal, [[1, 2], [1, 3]], (), [True, False]),
    "gather": (indexing.take, [[[1, 2], [3, 4]]], (np.array([1, 1, 0]),), [[3, 4], [3, 4], [1, 2]]),
    "reshape": (shapes.reshape, [[1, 2, 3, 4]], ((-1, 2),), [[1, 2], [3, 4]]),
    "flatten": (shapes.flatten, [[[[1], [2]]]], (), [[1, 2]]),
    "expand_dims": (shapes.expand_dims, [[1, 2]], (-1,), [[1], [2]]),
    "broadcast_to": (shapes.broadcast_to, [[1, 2]], ((2, 2),), [[1, 2], [1, 2]]),
    "pad": (shapes.pad, [[[1]]], ([(1, 0), (0, 1)],), [[0, 0], [1, 0]]),
    "matrix_diag": (shapes.matrix_diag, [[[1, 2]]], ((1, 2, 3),), [[[1, 0, 0], [0, 2, 0]]]),
    "resize_nearest": (resize.resize_nearest, [[[1, 2]]], ((2, 3),), [[1, 1, 2], [1, 1, 2]]),
}
OF_INTEGERS = {"bitwise_or": (elementwise.bitwise_or, [[1, 4], [3, 2]], (), [3, 6])}
ALL = {**OF_FLOATS, **OF_NUMBERS, **OF_INTEGERS}
BINARY = [name for name, (_, inputs, _, _) in ALL.items() if len(inputs) == 2]


def run(name, *dtypes):
    kernel, inputs, arguments, _ = ALL[name]
    return kernel(*(np.array(values, dtype) for values, dtype in zip(inputs, dtypes * 2)), *arguments)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *((name, dtype) for name in (*OF_FLOATS, *OF_NUMBERS) for dtype in ("float16", "float32")),
        *((name, "int32") for name in OF_NUMBERS),
        *((name, dtype) for name in OF_INTEGERS for dtype in ("int16", "uint16")),
    ],
)
def test_value_shape_and_dtype(name, dtype):
    expected, actual = np.array(ALL[name][3]), run(name, dtype)
    assert (actual.shape, actual.dtype) == (expected.shape, bool if expected.dtype == bool else dtype)
    np.testing.assert_allclose(actual, expected, rtol=2e-3 if dtype == "float16" else 1e-6)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *((name, "int32") for name in OF_FLOATS),
        *((name, "bool") for name in ("neg", "round", "clip", "divide", "floor_div")),
        ("bitwise_or", "float32"),
    ],
)
def test_a_wrong_dtype_is_refused(name, dtype):
    with pytest.raises(TypeError, match=f"not {dtype}"):
        run(name, dtype)


@pytest.mark.parametrize("name", BINARY)
def test_two_inputs_need_one_dtype_and_shapes_that_broadcast(name):
    dtypes = ("int16", "int32") if name in OF_INTEGERS else ("float16", "float32")
    with pytest.raises(TypeError, match="one dtype"):
        run(name, *dtypes)
    with pytest.raises(ValueError, match="broadcast"):
        ALL[name][0](np.ones(2, dtypes[0]), np.ones(3, dtypes[0]))


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("gather", (np.array([2]),), ValueError),
        ("gather", (np.array([0.0]),), TypeError),
        ("gather", (np.array([0]), 2), ValueError),
        ("reshape", ((4, 2),), ValueError),
        ("reshape", ((-2, 3),), ValueError),
        ("reshape", ((2.0, 3),), TypeError),
        ("flatten", (1, 0), ValueError),
        ("expand_dims", (3,), ValueError),
        ("broadcast_to", ((3,),), ValueError),
        ("broadcast_to", ((2, 4),), ValueError),
        ("pad", ([(1, 1)],), ValueError),
        ("pad", ([(0, 0), (-2, -2)],), ValueError),
        ("pad", ([(2, 0), (0, 0)], "reflect"), ValueError),
        ("matrix_diag", ((3, 3, 3),), ValueError),
        ("resize_nearest", ((0, 2),), ValueError),
        ("resize_nearest", ((2, 2, 2),), ValueError),
        ("reduce_logsumexp", (2,), ValueError),
        ("discontinous_mov", ((2, 3),), ValueError),
    ],
)
def test_arguments_that_do_not_fit_a_matrix_are_refused(name, arguments, error):
    with pytest.raises(error):
        ALL[name][0](np.ones((2, 3), np.float32), *arguments)


def test_halves_round_to_even():
    np.testing.assert_array_equal(elementwise.round_(np.array([0.5, 1.5, 2.5, -1.6])), [0, 2, 2, -2])


def test_half_precision_sums_in_single():
    assert reductions.reduce_mean(np.full((100_000, 2), 3, np.float16), 0).tolist() == [3, 3]


@given(st.data(), st.sampled_from(["add", "sub", "mul", "max", "min", "update"]))
def test_scatter_applies_its_updates_one_after_another(data, combine):
    x = data.draw(npst.arrays(np.int64, npst.array_shapes(max_dims=2, max_side=3), elements=st.integers(-5, 5)))
    rows = data.draw(npst.arrays(np.int32, st.integers(0, 5), elements=st.integers(-len(x), len(x) - 1)))
    updates = data.draw(npst.arrays(np.int64, (len(rows), *x.shape[1:]), elements=st.integers(-5, 5)))
    step = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
    expected, before = x.copy(), x.copy()
    for row, update in zip(rows, updates):
        expected[row] = step[combine](expected[row], update) if combine in step else update
    np.testing.assert_array_equal(
        indexing.scatter(x, indexing.axis_subscript(x.shape, rows), updates, combine), expected
    )
    np.testing.assert_array_equal(x, before)


@given(npst.arrays(np.int8, st.integers(1, 8), elements=st.integers(-128, -125)), st.booleans())
def test_sorting_keeps_equal_values_in_order(x, descending):
    expected = sorted(range(len(x)), key=lambda index: x[index], reverse=descending)
    assert indexing.sort(x, descending=descending)[1].tolist() == expected
