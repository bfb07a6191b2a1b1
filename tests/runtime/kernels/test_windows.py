"""Convolution and pooling against their definitions, one output element at a time."""

import autograd
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from msrewrite.runtime.kernels import convolution, pooling
from msrewrite.runtime.kernels.windows import place


@st.composite
def geometries(draw):
    rank = draw(st.integers(1, 3))
    extent, size, stride, dilation = (
        draw(st.tuples(*[st.integers(1, most)] * rank)) for most in (6 if rank < 3 else 4, 3, 3, 2)
    )
    padding = draw(st.tuples(*[st.integers(0, 2)] * (2 * rank)))
    pairs = list(zip(padding[::2], padding[1::2]))
    assume(all(n + sum(pair) > (k - 1) * d for n, pair, k, d in zip(extent, pairs, size, dilation)))
    return extent, pairs, place(extent, size, stride, dilation, padding)


def patches(x, pairs, window, fill):
    padded = np.pad(x, [(0, 0), (0, 0), *pairs], constant_values=fill)
    for position in np.ndindex(*window.positions):
        steps = zip(position, window.stride, window.size, window.dilation)
        yield position, padded[(..., *(slice(p * s, p * s + (k - 1) * d + 1, d) for p, s, k, d in steps))]


@given(geometries(), st.sampled_from([1, 2, 4]), st.sampled_from([1, 200, 1 << 22]))
def test_convolution_and_its_transpose(geometry, groups, band):
    extent, pairs, window = geometry
    rng = np.random.default_rng(0)
    x, weight = rng.standard_normal((2, 4, *extent)), rng.standard_normal((4, 4 // groups, *window.size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(convolution, "_BAND_ELEMENTS", band)
        pull_back, found = autograd.make_vjp(convolution.convolve, 1)(x, weight, window, groups)
        y = rng.standard_normal(found.shape)
        transposed, of_weight = convolution.convolve_transposed(y, weight, window, extent, groups), pull_back(y)
    for position, patch in patches(x, pairs, window, 0):
        expected = np.einsum("ngk,gok->ngo", patch.reshape(2, groups, -1), weight.reshape(groups, 4 // groups, -1))
        np.testing.assert_allclose(found[(..., *position)], expected.reshape(2, 4), atol=1e-12)

    assert np.vdot(transposed, x) == pytest.approx(np.vdot(y, found))
    assert np.vdot(of_weight, weight) == pytest.approx(np.vdot(y, found))


@given(geometries())
def test_pooling_leaves_out_the_padding(geometry):
    extent, pairs, window = geometry
    x = np.random.default_rng(0).standard_normal((2, 1, *extent)) - 9
    maxima, means = pooling.max_pool(x, window), pooling.average_pool(x, window)
    for position, patch in patches(x, pairs, window, np.nan):
        values = patch[~np.isnan(patch)].reshape(2, -1)
        if values.size:
            np.testing.assert_allclose(maxima[(..., *position)].ravel(), values.max(axis=1))
            np.testing.assert_allclose(means[(..., *position)].ravel(), values.mean(axis=1))


@given(st.integers(1, 9), st.integers(1, 9))
def test_adaptive_pooling_covers_each_share_of_the_input(length, count):
    x = np.random.default_rng(0).standard_normal((1, 1, length))
    bins = [x[0, 0, n * length // count : int(np.ceil((n + 1) * length / count))] for n in range(count)]
    np.testing.assert_allclose(pooling.adaptive_average_pool(x, [count]).ravel(), [values.mean() for values in bins])
    np.testing.assert_allclose(pooling.adaptive_max_pool(x, [count])[0].ravel(), [values.max() for values in bins])
