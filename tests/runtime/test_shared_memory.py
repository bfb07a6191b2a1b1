"""From 2.7 on, views and item assignment behave as NumPy's do. The table `sharing` holds what the releases answered."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.runtime import running_as

VIEWS = ["x[0]", "x[1:]", "x[..., ::2]", "x[None]", "x.T", "x.reshape(-1)", "x.squeeze()", "x.swapaxes(0, -1)"]
WRITES = ["x[0] = n", "x[..., -1:] = n", "x[:] = n", "x[-1] += n"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 20), st.sampled_from(VIEWS + WRITES)), max_size=10), st.booleans())
def test_any_chain_of_views_and_writes_gives_what_numpy_gives(steps, from_numpy):
    with running_as("2.10") as ms:
        arrays = [np.arange(24, dtype=np.float32).reshape(2, 3, 4)]
        source = arrays[0].copy()
        tensors = [(ms.Tensor.from_numpy if from_numpy else ms.Tensor)(source)]
        for number, (choice, step) in enumerate(steps, 100):
            position = choice % len(arrays)
            if arrays[position].size < 2 or (step == "x[0]" and arrays[position].ndim < 2):
                continue
            for values in (arrays, tensors):
                names = {"x": values[position], "n": number}
                values.append(eval(step, names)) if step in VIEWS else exec(step, names)
        for array, tensor in zip(arrays, tensors):
            np.testing.assert_array_equal(tensor.asnumpy(), array)
        assert not from_numpy or (source == arrays[0]).all()


def test_a_long_chain_of_slices_is_written_through():
    with running_as("2.10") as ms:
        x = rest = ms.Tensor(np.zeros(3000, np.float32))
        for _ in range(2999):
            rest = rest[1:]
        rest[0] = 1
        assert x.asnumpy().nonzero()[0].tolist() == [2999]


def test_a_gradient_uses_the_values_from_before_a_write():
    def square_then_clear(x):
        y = x * 1
        square = y * y
        y[:] = 0
        return square

    with running_as("2.10") as ms:
        assert ms.grad(square_then_clear)(ms.Tensor([3.0])).asnumpy().tolist() == [6]
