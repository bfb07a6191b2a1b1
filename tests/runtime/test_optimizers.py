"""The optimisers and the loss scaling that no recorded release can run on a CPU."""

import numpy as np
import pytest

from msrewrite.runtime import running_as
from support.call_tables import RELEASES


def parameters(ms, **values):
    return [ms.Parameter(ms.Tensor(start), name) for name, start in values.items()]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("decay", "expected"),
    [(0.2, [0.2271345, -1.0933107]), (0.0, [0.2423761, -1.1441147])],
)
def test_lamb_steps_as_the_python_form_of_it_in_mindspore_1_5_did(release, decay, expected):
    # Recorded with its Rsqrt and its clipping spelled in operators that have CPU kernels.
    with running_as(release) as ms:
        weights = parameters(ms, weight=[0.5, -1.0])
        optimizer = ms.nn.Lamb(weights, 0.1, 0.5, 0.8, 0.1, decay)
        for step in range(3):
            optimizer((ms.Tensor([1.0, step]),))
        np.testing.assert_allclose(weights[0].asnumpy(), expected, rtol=1e-5)


@pytest.mark.parametrize(("use_clip", "rate", "trust"), [(False, 0.5, 0.04), (True, 0.5, 0.08), (True, 0.02, 1)])
def test_lars_scales_a_layer_by_the_ratio_of_its_norms_and_spares_the_bias(use_clip, rate, trust):
    # The norms are 5 and 10, so the layer's own rate is 0.1 * 5 / (10 + 0.5 * 5).
    with running_as("1.10") as ms:
        weight, bias = parameters(ms, weight=[3.0, 4.0], bias=[1.0])
        inner = ms.nn.Momentum([weight, bias], rate, 0.9, weight_decay=0.5, loss_scale=2.0)
        ms.nn.LARS(inner, 0.0, 0.1, use_clip)((ms.Tensor([0.0, 20.0]), ms.Tensor([4.0])))
        np.testing.assert_allclose(weight.asnumpy(), [3 - rate * trust * 1.5, 4 - rate * trust * 12], rtol=1e-6)
        np.testing.assert_allclose(bias.asnumpy(), [1 - rate * 2], atol=1e-6)


def test_ftrl_shrinks_weights_of_both_signs_alike():
    with running_as("1.10") as ms:
        weights = parameters(ms, weight=[0.0, 0.0, 0.0])
        ms.nn.FTRL(weights, 0.0, 0.5, l1=1.0)((ms.Tensor([3.0, -3.0, 0.5]),))
        np.testing.assert_allclose(weights[0].asnumpy(), [-2 * 0.5 / 3, 2 * 0.5 / 3, 0], rtol=1e-6)


def halved(ms, **settings):
    """A Model whose loss is its one weight times the input."""

    class Product(ms.nn.Cell):
        def __init__(self):
            super().__init__()
            self.weight = ms.Parameter(ms.Tensor([1.0]))

        def construct(self, x):
            return (self.weight * x * x).sum()

    ms.set_context(device_target="GPU")
    network = Product()
    return network.weight, ms.Model(network, optimizer=ms.nn.SGD([network.weight], 2.0**20), **settings)


@pytest.mark.parametrize("release", RELEASES)
def test_a_step_that_overflows_is_dropped_and_halves_the_scale(release):
    with running_as(release) as ms:
        manager, seen = ms.amp.DynamicLossScaleManager(2**17, 2, 100), []
        weight, model = halved(ms, amp_level="O2", loss_scale_manager=manager)
        for _ in range(3):
            _, overflow, scale = model.train_network(ms.Tensor([2.0**-11]))
            seen.append((bool(overflow), float(scale), float(weight)))
    assert seen == [(True, 2**16, 1), (True, 2**15, 1), (False, 2**15, 0.75)]  # half precision ends below 2**16


@pytest.mark.parametrize(("scale", "expected"), [(1, 1), (1024, 1 - 2**20 * 2**-26 * 1024)])
def test_a_fixed_scale_saves_a_gradient_that_half_precision_would_lose(scale, expected):
    with running_as("1.10") as ms:
        weight, model = halved(ms, amp_level="O3", loss_scale_manager=ms.FixedLossScaleManager(scale, False))
        model.train_network(ms.Tensor([2.0**-13]))
        assert float(weight) == expected


@pytest.mark.parametrize(("x", "expected"), [(1.0, 0), (0.0, 8)])
def test_a_gradient_that_is_not_finite_sets_the_overflow_register_until_it_is_cleared(x, expected):
    with running_as("1.10") as ms:
        status, found = ms.ops.NPUAllocFloatStatus()(), []
        for value in (x, 1.0):
            ms.ops.NPUClearFloatStatus()(status)
            ms.ops.grad(ms.ops.Sqrt())(ms.Tensor([value]))
            ms.ops.NPUGetFloatStatus()(status)
            found.append(float(status.sum()))
    assert found == [expected, 0]


def test_a_layer_that_a_callback_freezes_stays_frozen():
    with running_as("2.0") as ms:
        network = ms.nn.SequentialCell([ms.nn.BatchNorm1d(1)])
        freeze = ms.train.LambdaCallback(on_train_begin=lambda _: network[0].set_train(False))
        ms.Model(network).train(1, ms.dataset.NumpySlicesDataset(np.ones((4, 1), np.float32)).batch(2), freeze)
        assert float(network[0].moving_mean) == 0


@pytest.mark.filterwarnings("ignore:Conversion of an array with ndim > 0")
def test_a_loss_of_one_element_prints_as_a_number():
    with running_as("1.10") as ms:
        loss = ms.Tensor([1.5]).asnumpy()
    assert ("%.2f" % (loss * 2), int(loss), repr(loss)) == ("3.00", 1, "array([1.5], dtype=float32)")
    assert type(loss.mean()) is np.float32
