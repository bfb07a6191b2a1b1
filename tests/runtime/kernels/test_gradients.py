"""Every differentiable kernel against central differences, in double precision."""

import autograd
import numpy as np
import pytest

from msrewrite.runtime.kernels import (
    activations,
    boxes,
    convolution,
    elementwise,
    indexing,
    linalg,
    losses,
    normalization,
    pooling,
    reductions,
    resize,
    sampling,
    shapes,
)
from msrewrite.runtime.kernels.arrays import cast
from msrewrite.runtime.kernels.gru import gru
from msrewrite.runtime.kernels.windows import place

STEP = 1e-6
INDICES = np.array([[2, 0], [0, 0]])
WINDOW = place((4, 3), (2, 2), (2, 1), padding=(1, 0, 0, 0))
CORNERS = np.array([[0.0, 0.0, 4.0, 5.0], [1.0, 2.0, 7.0, 6.0]])


def named(module, names, *shapes_in, shift=0.0):
    return {name: (getattr(module, name), shapes_in, shift) for name in names.split()}


def calls(*shapes_in, shift=0.0, **functions):
    return {name: (function, shapes_in, shift) for name, function in functions.items()}


def scatter(combine):
    return lambda x, updates: indexing.scatter(x, indexing.axis_subscript(x.shape, INDICES[1]), updates, combine)


def sample(padding, align_corners):
    return lambda x, grid: sampling.grid_sample(x, 1.4 * grid, "bilinear", padding, align_corners)


def convolved(x, weight):
    return convolution.convolve(x, weight, WINDOW, 2)


def spread(y, weight):
    return convolution.convolve_transposed(y, weight, WINDOW, (4, 3), 2)


def normalized(x, scale, shift):
    return normalization.normalize(x, *normalization.moments(x, (0, 2)), scale, shift, 1e-3)


def slope(function, argument):
    """Its gradient is a second derivative of `function`."""
    return autograd.grad(lambda *inputs: (function(*inputs) ** 3).sum(), argument)


# name: (function, the shapes of its inputs, a shift of those inputs from (-0.9, 0.9))
CASES = {
    **calls((2, 2, 4, 3), (4, 1, 2, 2), convolve=convolved, by_data=slope(convolved, 0), by_weight=slope(convolved, 1)),
    **calls((2, 4, 2, 2), (4, 1, 2, 2), spread=spread, spread_by_weight=slope(spread, 1)),
    **calls((2, 3, 2), (3, 1), (3, 1), normalize=normalized, normalize_by_data=slope(normalized, 0)),
    **named(elementwise, "exp exp2 expm1 log1p sin cos tan sinh cosh tanh asin acos atan asinh atanh", (2, 3)),
    **named(elementwise, "erf erfc erfinv neg absolute square frac deg2rad rad2deg", (2, 3)),
    **named(elementwise, "sqrt rsqrt log log2 log10 reciprocal acosh", (2, 3), shift=2),
    **named(elementwise, "add subtract multiply maximum minimum squared_difference atan2 hypot", (2, 3), (3,)),
    **named(elementwise, "logaddexp logaddexp2 mul_no_nan acos_grad tanh_grad", (2, 3), (3,)),
    **named(elementwise, "divide power xdivy xlogy div_no_nan floor_mod truncate_mod", (2, 1), (2, 3), shift=2),
    **named(elementwise, "lerp clip", (2, 3), (3,), (2, 1)),
    **calls((2, 1), (3,), where=lambda x, y: elementwise.where(np.array([True, False, True]), x, y)),
    **named(activations, "relu sigmoid silu softplus log_sigmoid softsign mish tanh_shrink gelu fast_gelu", (2, 3)),
    **named(activations, "elu selu celu hard_shrink soft_shrink softmax log_softmax glu", (3, 2)),
    **named(activations, "prelu", (2, 3, 2), (3,)),
    **calls(
        (3, 4),
        relu6=lambda x: activations.relu6(9 * x),
        hswish=lambda x: activations.hswish(5 * x),
        hsigmoid=lambda x: activations.hsigmoid(5 * x),
        hardtanh=lambda x: activations.hardtanh(2 * x),
        leaky_relu=lambda x: activations.leaky_relu(x, 0.1),
        exact_gelu=lambda x: activations.gelu(x, approximate=False),
        logit=lambda x: elementwise.logit(x / 2 + 0.5, 0.2),
    ),
    **named(reductions, "reduce_sum reduce_mean reduce_prod reduce_max reduce_min reduce_logsumexp", (2, 3)),
    **named(reductions, "variance deviation vector_norm l2loss", (2, 3)),
    **calls(
        (2, 3, 2),
        sum_of_two_axes=lambda x: reductions.reduce_sum(x, (0, -1), True),
        max_of_two_axes=lambda x: reductions.reduce_max(x, (0, -1)),
        cubic_norm=lambda x: reductions.vector_norm(x, 3, 1),
        spectral_norm=lambda x: reductions.matrix_norm(x, 2, (1, 2)),
        column_norm=lambda x: reductions.matrix_norm(x, 1, (0, 1), True),
        l2_normalize=lambda x: reductions.l2_normalize(x, 1, 1e-4),
        arg_extreme=lambda x: reductions.arg_extreme(x, 1, largest=True)[0],
        median=lambda x: reductions.median(x, 1)[0],
        cumsum=lambda x: reductions.cumsum(x, 1, exclusive=True, reverse=True),
        cumprod=lambda x: reductions.cumprod(x, 1),
        running_extreme=lambda x: reductions.running_extreme(x, 1, largest=False)[0],
        flatten=shapes.flatten,
        transpose=lambda x: shapes.transpose(x, (-1, 0, 1)),
        broadcast_to=lambda x: shapes.broadcast_to(x[:, :1], (2, -1, 3, 2)),
        tile=lambda x: shapes.tile(x, (2, 1, 2, 1)),
        repeat=lambda x: shapes.repeat(x, (1, 0, 2), 1),
        concat=lambda x: shapes.concat([x, 2 * x], -1),
        stack=lambda x: shapes.stack(shapes.unstack(x, 1), -1),
        split=lambda x: shapes.split(x, (1, 2), 1)[1],
        flip=lambda x: shapes.flip(x, (0, 1)),
        roll=lambda x: shapes.roll(x, 1),
        reverse_sequence=lambda x: shapes.reverse_sequence(x, np.array([2, 3]), 1),
        pad=lambda x: shapes.pad(x, [(0, 1), (-1, 2), (0, 0)], value=3),
        mirror=lambda x: shapes.pad(x, [(0, 1), (2, 2), (0, 0)], "reflect"),
        triangle=lambda x: shapes.triangle(x, upper=False),
        diagonal=lambda x: shapes.diagonal(x, 1),
        matrix_diag=shapes.matrix_diag,
        discontinous_mov=lambda x: shapes.discontinous_mov(x[0, :, 0], (2, 2)),
        meshgrid=lambda x: sum(shapes.meshgrid([x[0, 0], x[1, :, 0]])),
        take=lambda x: indexing.take(x, INDICES, 1),
        take_by_batch=lambda x: indexing.take(x, INDICES, 1, 1),
        gather_nd=lambda x: indexing.gather_nd(x, INDICES // 2),
        take_along_axis=lambda x: indexing.take_along_axis(x, INDICES[..., None], 1),
        masked_select=lambda x: indexing.masked_select(x, np.array([True, False])),
        strided_slice=lambda x: indexing.strided_slice(x, (0, 2), (2, 0), (1, -1)),
        scatter_nd=lambda x: indexing.scatter_nd(INDICES[1, :, None], x, (2, 3, 2)),
        segment_max=lambda x: indexing.segment_reduce(x, np.array([0, 0]), 1, "max"),
        top_k=lambda x: indexing.top_k(x, 2, 1)[0],
    ),
    **calls((3, 2), (2, 2), shift=2, **{f"scatter_{how}": scatter(how) for how in ("update", "sub", "mul", "div")}),
    **calls(
        (1, 4, 2, 4),
        depth_to_space=lambda x: shapes.depth_to_space(x, 2),
        space_to_depth=lambda x: shapes.space_to_depth(x, 2, channels_first=True),
        space_to_batch=lambda x: shapes.space_to_batch(x, (2, 2), [(1, 1), (0, 0)]),
        nearest=lambda x: resize.resize_nearest(x, (3, 5)),
        linear=lambda x: resize.resize_linear(x, (3, 5), "half_pixel"),
        cubic=lambda x: resize.resize_cubic(x, (3, 5)),
        area=lambda x: pooling.adaptive_average_pool(x, (1, 3)),
        roi_align=lambda x: sampling.roi_align(x, np.array([[0, 0.5, 0, 2.5, 1]]), (2, 2), 1.0, 2, 1),
    ),
    **calls((1, 2, 3, 4), (1, 2, 3, 2), zeros=sample("zeros", False), reflection=sample("reflection", True)),
    **calls((1, 2, 3), affine_grid=lambda theta: sampling.affine_grid(theta, (1, 1, 2, 3), False)),
    **calls(
        (2, 4, 4, 1),
        (2, 4),
        crop=lambda x, cuts: sampling.crop_and_resize(x, cuts / 2 + 0.5, np.array([1, 0]), (2, 3), False, 0.0),
    ),
    **calls(
        (2, 4),
        encode=lambda x: boxes.encode(CORNERS, CORNERS + x, [0.1] * 4, [0.5] * 4),
        decode=lambda x: boxes.decode(CORNERS, x, [0.1] * 4, [0.5] * 4, (9, 9), 0.016),
    ),
    **named(linalg, "matmul dot", (2, 2, 3), (3, 2)),
    **named(linalg, "cross outer kron cdist", (2, 3), (2, 3)),
    **named(linalg, "inverse determinant", (2, 3, 3)),
    **calls(
        (2, 3, 2),
        (2, 3, 4),
        transposed_matmul=lambda x, y: linalg.matmul(x, y, transpose_x=True),
        batch_dot=lambda x, y: linalg.batch_dot(x, y, (1, 1)),
        tensordot=lambda x, y: linalg.tensordot(x, y, ([0, 1], [0, 1])),
        einsum=lambda x, y: linalg.einsum("bij, bik -> jk", x, y),
    ),
    **named(losses, "softmax_cross_entropy sigmoid_cross_entropy smooth_l1 soft_margin", (2, 3), (2, 3)),
    **named(losses, "kl_divergence", (2, 3), (2, 3), shift=1),
    **calls((3,), (3,), binary_cross_entropy=lambda x, y: losses.binary_cross_entropy(x / 2 + 0.5, y)),
    **calls((2, 3), (3,), nll=lambda x, weight: losses.negative_log_likelihood(x, INDICES[0], weight, 0)),
    **calls((3, 2, 1), (1, 6), (2, 6), (6,), (6,), (2, 2), gru=lambda *inputs: sum(gru(*inputs))),
}


@pytest.mark.parametrize("name", CASES)
def test_the_gradient_matches_central_differences(name):
    function, input_shapes, shift = CASES[name]
    random = np.random.default_rng(0)
    inputs = [random.uniform(-0.9, 0.9, shape) + shift for shape in input_shapes]
    weights = random.normal(size=np.shape(function(*inputs)))

    def total(*values):
        return autograd.numpy.sum(function(*values) * weights)

    for position, x in enumerate(inputs):
        expected = np.zeros_like(x)
        for index in np.ndindex(x.shape):
            nudge = np.zeros_like(x)
            nudge[index] = STEP
            above, below = ([*inputs[:position], x + way * nudge, *inputs[position + 1 :]] for way in (1, -1))
            expected[index] = (total(*above) - total(*below)) / (2 * STEP)
        np.testing.assert_allclose(autograd.grad(total, position)(*inputs), expected, rtol=1e-4, atol=1e-6)


def test_a_product_has_a_gradient_at_zero():
    np.testing.assert_array_equal(autograd.grad(reductions.reduce_prod)(np.array([2.0, 0.0, 3.0])), [0, 6, 0])


def test_a_gradient_comes_back_in_the_dtype_of_its_input():
    gradient = autograd.grad(lambda x: reductions.reduce_sum(cast(activations.sigmoid(x), np.float64)))
    assert gradient(np.zeros(2, np.float16)).dtype == np.float16
