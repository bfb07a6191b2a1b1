"""Two built networks, in this process."""

import numpy as np
import pytest

from msrewrite.rewrite import SymbolTree, fold_conv_bn
from msrewrite.runtime import assert_equivalent, running_as, verify_networks


@pytest.fixture
def ms():
    with running_as("2.0") as module:
        yield module


def stack(ms, activation, rate=0.2):
    nn = ms.nn
    return nn.SequentialCell([nn.Dense(6, 40), nn.BatchNorm1d(40), activation(), nn.Dropout(p=rate), nn.Dense(40, 3)])


def test_networks_with_different_draws_of_the_same_weights_are_equivalent_and_left_as_they_were(ms):
    old, new = stack(ms, ms.nn.ReLU), stack(ms, ms.nn.ReLU)
    old.set_train()
    old[3].set_train(False)
    weights = [parameter.asnumpy().copy() for parameter in old.get_parameters()]
    hooks = ms.nn.Cell.__call__, np.random.normal, ms.set_seed
    assert_equivalent(old, new, inputs=(4, 6))
    assert all(np.array_equal(a, b.asnumpy()) for a, b in zip(weights, old.get_parameters()))
    assert (old[1].training, old[3].training, new.training) == (True, False, False)
    assert hooks == (ms.nn.Cell.__call__, np.random.normal, ms.set_seed)


def test_the_callers_random_stream_goes_on_where_it_was(ms):
    ms.set_seed(5)
    np.random.rand()
    verify_networks(ms.nn.Tanh(), ms.nn.Tanh(), inputs=["2,3"])
    assert (ms.get_seed(), np.random.rand()) == (5, np.random.RandomState(5).rand(2)[1])


def test_the_layer_that_differs_is_named(ms):
    with pytest.raises(AssertionError, match=r"first difference is in layer 2 \(ReLU\)"):
        assert_equivalent(stack(ms, ms.nn.ReLU), stack(ms, ms.nn.Tanh), inputs=[np.eye(6, dtype=np.float32)])
    (result,) = verify_networks(stack(ms, ms.nn.ReLU), stack(ms, ms.nn.ReLU, 0.3), inputs=["8,6"]).results
    assert (result.differences[0].aspect, result.differences[0].layer) == ("training", "3")


def test_own_weights_allow_an_edit_that_folds_layers(ms):
    two = ms.nn.SequentialCell([ms.nn.Dense(6, 5, has_bias=False), ms.nn.Dense(5, 3, has_bias=False)])
    product = two[1].weight.asnumpy() @ two[0].weight.asnumpy()
    folded, wrong = (ms.nn.Dense(6, 3, ms.Tensor(product * k), has_bias=False) for k in (1, 2))
    assert verify_networks(two, folded, inputs=["4,6"]).verdict == "differs"
    assert verify_networks(two, folded, inputs=["4,6"], own_weights=True).verdict == "equivalent"
    assert verify_networks(two, wrong, inputs=["4,6"], own_weights=True).verdict == "differs"


@pytest.mark.parametrize("training", [False, True])
def test_own_weights_accept_a_right_fold_of_batch_normalisation_and_no_other(ms, training):
    nn = ms.nn

    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.conv = nn.Conv2d(3, 4, 3, weight_init="ones")
            self.norm = nn.BatchNorm2d(4, 1e-5, 0.9, True, "uniform", "normal", "normal")
            self.drop = nn.Dropout(p=0.25)

        def construct(self, x):
            x = self.conv(x)
            x = self.norm(x)
            return self.drop(x)

    net = Net()
    tree = SymbolTree.create(net)
    assert fold_conv_bn(tree) == 1
    folded = tree.get_network().set_train(training)
    result = assert_equivalent(net, folded, inputs=["2,3,8,8"], own_weights=True).results[0]
    assert result.compared == ("outputs", "training", "gradients")
    folded.drop = nn.Dropout(p=0.5)
    (result,) = verify_networks(net, folded, inputs=["2,3,8,8"], own_weights=True).results
    assert result.differences[0].aspect == "training"


def test_functions_and_labels_are_compared_too(ms):
    first, last = (lambda x: x.argmax(1)), (lambda x: (x * ms.Tensor([1.0, 1.0, 0.5], ms.float32)).argmax(1))
    assert verify_networks(first, first, inputs=["2,3"]).verdict == "equivalent"
    assert verify_networks(first, last, inputs=["2,3"]).verdict == "differs"


def test_not_verified_fails_the_assertion(ms):
    with pytest.raises(AssertionError, match="not verified"):
        assert_equivalent(ms.nn.Dense(3, 3), ms.nn.Dense(3, 3), inputs=["2,5"])


def test_live_networks_need_a_mindspore():
    with pytest.raises(ValueError, match="need MindSpore to be imported"):
        verify_networks(abs, abs, inputs=[])


def test_functional_dropout_is_shared(ms):
    assert_equivalent(lambda x: ms.ops.dropout(x, 0.3), lambda x: ms.ops.dropout(x * 2, 0.3) / 2, inputs=["8,8"])
    assert (
        verify_networks(lambda x: ms.ops.dropout(x, 0.3), lambda x: ms.ops.dropout(x, 0.4), inputs=["8,8"]).verdict
        == "differs"
    )
