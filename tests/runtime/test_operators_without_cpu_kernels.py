"""Operators that no real release runs on CPU, so that nothing could be recorded: the results follow from formulas."""

import importlib
import math

import numpy as np
import pytest

from msrewrite.runtime import running_as
from support import call_tables


@pytest.mark.parametrize(
    ("release", "call", "expected"),
    [
        ("1.10", "ops.AccumulateNV2()((t([1, 2]), t([3, 4])))", "int32 2: 4 6"),
        ("1.10", "ops.Einsum('ij,jk')((t([[1.0, 2.0]]), t([[3.0], [4.0]])))", "float32 1x1: 11"),
        ("2.0", "ops.einsum('i,j->ji', t([1.0, 2.0]), t([3.0]))", "float32 1x2: 3 6"),
        ("1.10", "ops.FloatStatus()(t([1.0, np.nan]))", "float32 1: 1"),
        ("1.10", "ops.FloatStatus()(t([1.0, 2.0]))", "float32 1: 0"),
        ("1.10", "ops.SplitV([1, -1], 0, 2)(t([1, 2, 3]))", ["tuple", "int32 1: 1", "int32 2: 2 3"]),
        ("1.10", "ops.SoftMarginLoss('sum')(t([0.0, 0.0]), t([1.0, -1.0]))", f"float32 : {2 * math.log(2)}"),
        ("1.10", "ops.Sort()(ops.Randperm(4, -7)(t([3])))[0]", "int32 4: -7 0 1 2"),
        ("1.10", "ops.SparseGatherV2()(t([5, 6]), t([1]), 0)", "int32 1: 6"),
        ("1.10", "ops.HistogramFixedWidth(2)(t([-1.0, 0.2, 0.7]), t([0.0, 1.0]))", "int32 2: 2 1"),
        ("1.10", "ops.fills(t([1, 2]), 3)", "int32 2: 3 3"),
        (
            "1.10",  # the first atom lies 3 steps before the second, across the edge of the box
            "ops.BondEnergy(1, 2)(t([[2**32 - 1, 0, 0], [2, 2, 0]], 'uint32'), t([1.0, 2.0, 1.0]), "
            "*t([[0], [1]]), *t([[2.0], [1.0]]))",
            "float32 1: 32",
        ),
        ("2.10", "ops.Reduce(0)(t([1, 2]))", "int32 2: 1 2"),
        ("2.0", "ms.CSRTensor(t([0, 1, 1]), t([1]), t([2.0]), (2, 2)).mm(t([[3.0], [4.0]]))", "float32 2x1: 8 0"),
        ("2.0", "ops.Custom(scene.hybrid())(t([[0.0]]), t([4.0]))", "float32 1x1: 3"),
        (
            "1.10",
            "nn.Optimizer(0.1, [{'params': [param(f(1, 16))], 'grad_centralization': True}])"
            ".gradients_centralization((t([[16.0] + [0.0] * 15]),))[0][0, :2]",
            "float32 2: 15 -1",
        ),
        ("2.0", "ops.roll(t([[1, 2, 3]]), 1, 1)", "int32 1x3: 3 1 2"),
        ("2.10", "t([[1, 2]]).repeat(2, 2)", "int32 2x4: 1 2 1 2 1 2 1 2"),
        ("2.10", "changed(t([-1.0, 2.0]), lambda x: ops.relu(x, inplace=True))", "float32 2: 0 2"),
        ("2.10", "t([[0, 1], [2, 0]]).nonzero(as_tuple=True)", ["tuple", "int64 2: 0 1", "int64 2: 1 0"]),
    ],
)
def test_the_result(release, call, expected):
    with running_as(release):
        assert call_tables.agree(expected, call_tables.outcome(call, call_tables.namespace()))


@pytest.mark.parametrize("release", call_tables.RELEASES)
def test_batch_normalisation_in_two_steps(release):
    with running_as(release) as ms:
        home = importlib.import_module("mindspore.ops.deprecated" if release == "2.10" else "mindspore.ops")
        x = ms.Tensor([[[[1.0]], [[0.0]]], [[[3.0]], [[8.0]]]], ms.float32)
        scale, shift, mean, variance = (ms.Parameter(ms.Tensor([n, n], ms.float32)) for n in (2, 1, 0, 1))
        sums = home.BNTrainingReduce()(x)
        results = home.BNTrainingUpdate(factor=0.5)(x, *sums, scale, shift, mean, variance)
        found = [value.asnumpy().ravel().tolist() for value in (*sums, *results, mean, variance)]
    moving = [[1, 2], [1.5, 16.5]]
    expected = [[4, 8], [10, 64], [-1, -1, 3, 3], *moving, [2, 4], [1, 16], *moving]
    assert found == [pytest.approx(values, abs=1e-4) for values in expected]


@pytest.mark.parametrize(
    ("call", "equivalent"),
    [
        (
            "ops.DepthwiseConv2dNative(1, 2, pad_mode='same', stride=2)(f(1, 2, 3, 3), u(2, 1, 2, 2).swapaxes(0, 1))",
            "ops.Conv2D(2, 2, pad_mode='same', stride=2, group=2)(f(1, 2, 3, 3), u(2, 1, 2, 2))",
        ),
        ("scene.dynamic_rnn(f(3, 1, 2), filled(nn.LSTM(2, 2)))", "filled(nn.LSTM(2, 2))(f(3, 1, 2))[0]"),
        (
            "scene.weights(changed(nn.InstanceNorm2d(2).set_train(), lambda norm: norm(f(2, 2, 1, 3))))[:2]",
            "scene.mean_statistics_of_samples(f(2, 2, 1, 3))",
        ),
    ],
)
def test_the_result_is_that_of_a_computation_that_real_mindspore_can_run(call, equivalent):
    with running_as("2.10"):
        actual = call_tables.outcome(call, call_tables.namespace())
    assert "float32" in str(actual)
    assert call_tables.agree(call_tables.read_recording("equivalents")[equivalent]["2.10"], actual)


def test_sparse_attention_is_plain_attention_under_its_pattern():
    q, k, v = np.random.default_rng(0).normal(0, 2, (3, 1, 1024, 2 * 64)).astype(np.float16)
    present = np.arange(1024) != 70
    with running_as("1.10") as ms:
        mask = ms.Tensor((np.tri(1024) * present)[None], ms.float32)
        found = ms.nn.transformer.FixedSparseAttention(1, 2, 64, 64)(*map(ms.Tensor, (q, k, v)), mask).asnumpy()
    for head, token in [(0, 5), (0, 100), (1, 100), (1, 1023)]:
        own = [key for key in range(token // 64 * 64, token + 1) if present[key]]
        seen = own + [key for key in range(token // 64 * 64) if key % 64 // 16 == 3 - head]
        queries, keys, values = (x[0, :, 64 * head : 64 * head + 64].astype(float) for x in (q, k, v))
        shares = np.exp(keys[seen] @ queries[token] / 64)
        expected = shares @ values[seen] / shares.sum()
        assert found[0, token, 64 * head : 64 * head + 64] == pytest.approx(expected, abs=4e-3)


def test_a_generated_dropout_mask_keeps_its_share_and_scales_the_rest():
    with running_as("1.10") as ms:
        keep, ones = ms.Tensor(0.25), ms.ops.ones((40, 100), ms.float32)
        mask = ms.ops.DropoutGenMask(1, 2)(ones.shape, keep)
        result = ms.ops.DropoutDoMask()(ones, mask, keep).asnumpy()
        assert (mask.shape, mask.dtype) == ((512,), ms.uint8)
    assert set(result.ravel()) == {0, 4}
    assert result.mean() == pytest.approx(1, abs=0.1)


def test_a_seeded_operator_repeats_its_stream_but_not_its_numbers():
    with running_as("1.10") as ms:
        first, second = ms.ops.StandardNormal(1, 2), ms.ops.StandardNormal(1, 2)
        draws = [[op((3,)).asnumpy().tolist() for _ in range(2)] for op in (first, second)]
    assert draws[0] == draws[1]
    assert draws[0][0] != draws[0][1]
