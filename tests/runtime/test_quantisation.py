"""No fake-quantisation operator has a CPU kernel, so these results are worked out from the formulas."""

import numpy as np
import pytest

from msrewrite.runtime import running_as


@pytest.fixture
def ms():
    with running_as("1.10") as module:
        yield module


def two_bits(ms, *bounds, **settings):
    from mindspore.compression.common import QuantDtype

    return ms.nn.FakeQuantWithMinMaxObserver(*bounds, quant_dtype=QuantDtype.INT2, **settings)


def values(tensor):
    return pytest.approx(tensor.asnumpy().ravel().tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("bounds", "settings", "expected"),
    [
        ((-1, 2), {}, [-1, 0, 1, 2]),
        ((-0.8, 2.2), {}, [-1, 0, 1, 2]),  # moved so that 0 is a level
        ((-1, 3), {"narrow_range": True}, [-2, 0, 0, 2]),  # three levels, with 0 at 1.5 rounded up
        ((-1, 2), {"symmetric": True, "narrow_range": True}, [-2, 0, 0, 2]),
    ],
)
def test_values_go_to_the_nearest_level(ms, bounds, settings, expected):
    assert values(two_bits(ms, *bounds, **settings)(ms.Tensor([-5, 0.4, 0.6, 5.0]))) == expected


def test_the_gradient_passes_inside_the_range_only(ms):
    assert values(ms.ops.grad(two_bits(ms, -1, 2))(ms.Tensor([-5, 0.4, 1.7, 5.0]))) == [0, 1, 1, 0]


def test_training_moves_the_range_of_each_channel_and_keeps_zero_in_it(ms):
    observer = two_bits(ms, -2, 2, ema=True, ema_decay=0.25, per_channel=True, num_channels=2).set_train()
    observer(ms.Tensor([[-6.0, 4.0], [2.0, 10.0]]))
    assert (values(observer.minq), values(observer.maxq)) == ([-5, 0], [2, 8])


def test_a_delay_lets_the_first_steps_of_training_through(ms):
    observer, x = two_bits(ms, quant_delay=1).set_train(), ms.Tensor([0.0, 0.4, 3.0])
    assert [values(observer(x)) for _ in range(2)] == [[0, 0.4, 3], [0, 0, 3]]


def test_a_learned_scale_gets_the_rounding_error_inside_the_range_and_the_sign_outside(ms):
    observer = two_bits(ms, -2, 2, mode="LEARNED_SCALE", symmetric=True, narrow_range=True)
    output, gradients = ms.ops.value_and_grad(observer, 0, observer.maxq)(ms.Tensor([0.5, 1.2, 7.0]))
    assert values(output) == [0, 2, 2]
    assert (values(gradients[0]), values(gradients[1])) == ([1, 1, 0], [-0.25 + 0.4 + 1])


@pytest.mark.parametrize("training", [False, True])
def test_without_rounding_a_folded_layer_is_a_convolution_and_a_batch_normalisation(ms, training):
    starts = {"weight_init": 0.5, "gamma_init": 3.0, "beta_init": 1.0, "mean_init": 0.5, "var_init": 4.0}
    layer = ms.nn.Conv2dBnFoldQuant(1, 1, 1, momentum=0.5, fake=False, freeze_bn=1, **starts).set_train(training)
    x = np.array([2.0, 6.0], np.float32)
    mean, variance = (2, 1) if training else (0.5, 4)
    assert values(layer(ms.Tensor(x.reshape(2, 1, 1, 1)))) == list(3 * (x / 2 - mean) / (variance + 1e-5) ** 0.5 + 1)
    mean, variance = (1.25, 3) if training else (0.5, 4)  # by now the statistics are frozen
    assert values(layer(ms.Tensor(x.reshape(2, 1, 1, 1)))) == list(3 * (x / 2 - mean) / (variance + 1e-5) ** 0.5 + 1)


def test_a_quantised_network_keeps_its_weights_and_nearly_its_output(ms):
    from mindspore.compression.quant import QuantizationAwareTraining

    ms.set_seed(0)
    block = ms.nn.Conv2dBnAct(2, 3, 2, has_bn=True, activation="relu", weight_init="he_normal")
    net, x = ms.nn.SequentialCell([block]), ms.Tensor(np.linspace(-1, 1, 18).reshape(1, 2, 3, 3), ms.float32)
    before = net(x).asnumpy()
    error = abs(QuantizationAwareTraining().quantize(net)(x).asnumpy() - before).max()
    assert 0 < error < 0.15 < before.max()
