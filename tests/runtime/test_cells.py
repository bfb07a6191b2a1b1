"""Behaviour of Cells and Tensors that takes more than one expression to show. The rest is in the tables of calls."""

import copy
import pickle

import numpy as np
import pytest

from msrewrite.runtime import running_as


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_of_a_network_has_equal_weights_of_its_own(duplicate):
    with running_as("2.0") as ms:
        net = ms.nn.SequentialCell([ms.nn.Conv2d(1, 2, 1), ms.nn.MaxPool2d(), ms.nn.ReLU()])
        x = ms.Tensor(np.linspace(-1, 1, 4, dtype=np.float32).reshape(1, 1, 2, 2))
        twin = duplicate(net)
        expected = net(x).asnumpy()
        net[0].weight.asnumpy().fill(0)
        assert expected.any() and not net(x).asnumpy().any()
        np.testing.assert_array_equal(twin(x).asnumpy(), expected)


def test_tensors_that_share_an_array_do_not_see_each_others_changes():
    with running_as("1.10") as ms:
        source = np.zeros(4, np.float32)
        x = ms.Tensor(source)
        reshaped, parameter = x.reshape(2, 2), ms.Parameter(x)
        source[0], x[1] = 1, 2
        reshaped[1, 0] = 3
        assert x.asnumpy().tolist() == [0, 2, 0, 0]
        assert reshaped.asnumpy().tolist() == [[0, 0], [3, 0]]
        assert not parameter.asnumpy().any()


def test_a_tensor_from_numpy_follows_its_array_but_what_is_made_from_it_does_not():
    with running_as("1.10") as ms:
        source = np.ones((2, 2), np.float32)
        x = ms.Tensor.from_numpy(source[1:])
        row = x[0]
        source.fill(0)
        assert (x.asnumpy().tolist(), row.asnumpy().tolist()) == ([[0, 0]], [1, 1])


def test_initial_weights_depend_on_the_seed_and_not_on_when_they_are_read():
    def weights(order):
        with running_as("1.10") as ms:
            ms.set_seed(3)
            layers = [ms.nn.Dense(2, 2), ms.nn.Dense(2, 2)]
            return {index: layers[index].weight.asnumpy().tolist() for index in order}

    assert weights([0, 1]) == weights([1, 0])
    assert weights([0])[0] != weights([1])[1]


def test_a_users_initialiser_can_build_on_the_built_in_ones():
    with running_as("1.10") as ms:

        class Doubled(ms.common.initializer.One):
            def _initialize(self, arr):
                super()._initialize(arr)
                arr *= 2

        assert ms.nn.Dense(2, 1, Doubled()).weight.asnumpy().tolist() == [[2, 2]]


def test_an_assignment_inside_a_half_precision_cell_reaches_the_parameter():
    with running_as("1.10") as ms:

        class Counter(ms.nn.Cell):
            def __init__(self):
                super().__init__()
                self.total = ms.Parameter(ms.Tensor([1.0]))

            def construct(self, x):
                return ms.ops.AssignAdd()(self.total, x)

        net = Counter().to_float(ms.float16)
        net(ms.Tensor([2.0]))
        assert (net.total.dtype, net.total.asnumpy().tolist()) == (ms.float32, [3])


def test_compiled_code_is_told_from_eager_code():
    with running_as("2.10") as ms:
        x = ms.Tensor([[1.0, 3.0]])
        assert isinstance(x.max(1), tuple)
        assert ms.jit(lambda x: x.max(1))(x).asnumpy().tolist() == [3]
        assert isinstance(x.max(1), tuple)


@pytest.mark.parametrize(("release", "expected"), [("1.10", [3, 5.5]), ("2.0", [3, 5.5]), ("2.10", [5, 5])])
def test_only_code_compiled_by_2_10_adds_in_place(release, expected):
    with running_as(release) as ms:

        class Accumulate(ms.nn.Cell):
            def construct(self, x):
                before = x
                x += 2.5
                return before, x

        ms.set_context(mode=ms.GRAPH_MODE)
        assert [float(value) for value in Accumulate()(ms.Tensor([3]))] == expected


def test_an_input_signature_is_enforced():
    with running_as("1.10") as ms:
        double = ms.ms_function(input_signature=ms.Tensor([0.0, 0.0]))(lambda x: x + x)
        assert double(ms.Tensor([1.0, 2.0])).asnumpy().tolist() == [2, 4]
        with pytest.raises(ValueError, match="input_signature"):
            double(ms.Tensor([1.0]))


def test_multitype_functions_choose_by_type():
    with running_as("1.10") as ms:
        describe = ms.ops.MultitypeFuncGraph("describe")
        describe.register("Number")(lambda value: "number")
        describe.register("Tensor")(lambda value: "tensor")
        assert ms.ops.HyperMap(describe)((1, (ms.Tensor(1), 2.0))) == ("number", ("tensor", "number"))


def test_a_distributed_network_runs_as_the_only_device():
    with running_as("1.10") as ms:
        from mindspore.communication import get_group_size, init

        init()
        x = ms.Tensor([[1.0], [3.0]])
        assert (ms.ops.AllReduce()(x) / get_group_size()).asnumpy().tolist() == [[1], [3]]
        np.testing.assert_allclose(ms.nn.SyncBatchNorm(1).set_train()(x).asnumpy(), [[-1], [1]], atol=1e-4)


@pytest.mark.parametrize(("layer", "sizes"), [("ReLU", ()), ("GELU", ()), ("Conv2d", (1, 1, 1))])
@pytest.mark.parametrize(("count", "problem"), [(0, "needs `x`"), (2, "takes at most 1 positional")])
def test_a_wrong_number_of_inputs_is_reported_in_the_names_of_the_release(layer, sizes, count, problem):
    with running_as("1.10") as ms, pytest.raises(TypeError, match=rf"^nn\.{layer}\.construct\(\) {problem}"):
        getattr(ms.nn, layer)(*sizes)(*[ms.Tensor([1.0])] * count)
