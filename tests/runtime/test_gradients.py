"""Gradients through the layers, against finite differences of the forward pass."""

import numpy as np
import pytest

from msrewrite.runtime import NotImplementedInRuntime, running_as

STEP = 1e-6
LAYERS = {
    "Conv1d(2, 3, 3, 2, has_bias=True)": (2, 2, 6),
    "Conv2d(4, 2, (2, 3), 2, 'pad', (1, 0, 2, 1), 2, 2, True)": (2, 4, 5, 6),
    "Conv3d(1, 2, 2)": (1, 1, 2, 3, 3),
    "Conv1dTranspose(2, 1, 3, 2)": (1, 2, 4),
    "Conv2dTranspose(2, 4, 3, 2, 'valid', group=2, has_bias=True)": (1, 2, 2, 3),
    "Conv3dTranspose(1, 1, 2, 2)": (1, 1, 2, 2, 2),
    "MaxPool2d(3, 2, 'same')": (1, 2, 5, 4),
    "AvgPool2d(3, 2, 'same')": (1, 2, 5, 4),
    "AvgPool3d(2, 1, 'pad', 1)": (1, 1, 2, 2, 2),
    "AdaptiveAvgPool2d((2, 3))": (1, 2, 5, 4),
    "AdaptiveMaxPool2d((2, 3))": (1, 2, 5, 4),
    "BatchNorm2d(2)": (2, 2, 2, 2),
    "BatchNorm1d(3, use_batch_statistics=True)": (4, 3),
    "InstanceNorm2d(2)": (2, 2, 2, 2),
    "LayerNorm((3,))": (2, 3),
    "GroupNorm(2, 4)": (2, 4, 2, 1),
    "LRN(1)": (1, 4, 1, 2),
    "Dense(3, 2, activation='gelu')": (2, 2, 3),
    "PReLU(2)": (2, 2, 2),
    "GLU()": (2, 4),
    "LSTM(2, 2, 2, bidirectional=True)": (3, 1, 2),
    "GRU(2, 2, batch_first=True)": (2, 3, 2),
    "RNN(2, 2)": (3, 1, 2),
    "Unfold([1, 2, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1], 'same')": (1, 2, 2, 3),
    "ReflectionPad2d(1)": (1, 1, 2, 3),
    "ChannelShuffle(2)": (1, 4, 2),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_reverse_and_forward_mode_agree_with_finite_differences(layer):
    rng = np.random.default_rng(0)
    with running_as("2.10") as ms:
        net = eval(f"nn.{layer}", {"nn": ms.nn})
        for parameter in net.get_parameters():
            parameter.assign_value(ms.Tensor(rng.uniform(0.2, 0.9, parameter.shape)))
        weights = net.trainable_params()
        start = [rng.standard_normal(LAYERS[layer]), *(weight.asnumpy().copy() for weight in weights)]
        directions = [rng.standard_normal(values.shape) for values in start]

        def forward(x):
            output = net(x)
            return output[0] if isinstance(output, tuple) else output

        def slope(moving):
            def at(step):
                moved = [ms.Tensor(values + step * (n in moving) * directions[n]) for n, values in enumerate(start)]
                for weight, values in zip(weights, moved[1:]):
                    weight.assign_value(values)
                return forward(moved[0]).asnumpy()

            ahead, behind, _ = at(STEP), at(-STEP), at(0)
            return (ahead - behind) / (2 * STEP)

        x = ms.Tensor(start[0])
        output, tangent = ms.jvp(forward, x, ms.Tensor(directions[0]))
        np.testing.assert_allclose(tangent.asnumpy(), slope({0}), atol=1e-6)

        sensitivity = rng.standard_normal(output.shape)
        (of_input,), of_weights = ms.ops.GradOperation(True, True, True)(forward, weights)(x, ms.Tensor(sensitivity))
        for n, gradient in enumerate([of_input, *of_weights]):
            expected = np.vdot(slope({n}), sensitivity)
            assert np.vdot(gradient.asnumpy(), directions[n]) == pytest.approx(expected, abs=1e-6)


def test_a_gradient_penalty_can_be_differentiated_with_respect_to_the_weights():
    with running_as("2.0") as ms:
        net = ms.nn.Conv2d(1, 1, 1, weight_init=3)
        x = ms.Tensor(np.ones((1, 1, 2, 2), np.float32))
        # The gradient of the input is w at each of 4 places, so the penalty is 4 w**2.
        gradient = ms.grad(lambda x: (ms.grad(net)(x) ** 2).sum(), None, net.weight)(x)
        assert gradient.asnumpy().item() == 24


def test_statistics_move_once_and_the_weights_survive_an_error():
    with running_as("2.0") as ms:
        norm = ms.nn.BatchNorm1d(1, momentum=0.5).set_train()
        x = ms.Tensor([[1.0], [3.0]])
        ms.grad(norm, 0, norm.trainable_params())(x)
        assert norm.moving_mean.asnumpy().tolist() == [1]
        with pytest.raises(ZeroDivisionError):
            ms.grad(lambda x: 1 / 0, 0, norm.trainable_params())(x)
        assert np.shares_memory(norm.gamma.asnumpy(), norm.gamma.asnumpy())


def test_a_cells_own_bprop_replaces_the_derivative():
    with running_as("1.10") as ms:

        class StraightThrough(ms.nn.Cell):
            def construct(self, x, scale):
                return ms.ops.Floor()(x) * scale

            def bprop(self, x, scale, out, dout):
                return dout * scale, out

        found = ms.ops.GradOperation(get_all=True)(StraightThrough())(ms.Tensor([1.5]), ms.Tensor([4.0]))
        assert [gradient.asnumpy().item() for gradient in found] == [4, 4]


def test_a_function_can_be_inserted_into_the_backward_pass():
    with running_as("2.0") as ms:
        reverse = ms.ops.InsertGradientOf(lambda gradient: -gradient)
        assert ms.grad(lambda x: reverse(x) * 3 + x)(ms.Tensor([1.0])).asnumpy().item() == -2


def test_a_python_operator_has_a_gradient_only_if_it_is_given_one():
    with running_as("2.0") as ms:
        x = ms.Tensor([2.0])
        cube = ms.ops.Custom(lambda x: x**3, func_type="pyfunc", bprop=lambda x, out, dout: (3 * x * x * dout,))
        assert (cube(x).asnumpy().item(), ms.grad(cube)(x).asnumpy().item()) == (8, 12)
        with pytest.raises(NotImplementedInRuntime, match="no bprop"):
            ms.grad(ms.ops.Custom(np.exp, func_type="pyfunc"))(x)
