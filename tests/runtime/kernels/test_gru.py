"""DynamicGRUV2 has no CPU kernel in MindSpore, so it is checked against real nn.GRU and against the formulas."""

import numpy as np
import pytest

from msrewrite.runtime import NotImplementedInRuntime, running_as
from support import call_tables


@pytest.fixture
def names():
    with running_as("1.10"):
        yield call_tables.namespace()


def swap_first_two_gates(weight):
    reset, update, new = np.split(weight, 3, axis=-1)
    return np.concatenate([update, reset, new], -1)


@pytest.mark.parametrize("release", call_tables.RELEASES)
@pytest.mark.parametrize("gate_order", ["rzh", "zrh"])
def test_it_matches_what_real_nn_gru_gave(release, gate_order):
    (real,) = (answers for source, answers in call_tables.read_recording("gru").items() if "nn.GRU(" in source)
    with running_as(release) as ms:
        h, f = (call_tables.namespace()[name] for name in "hf")
        # The seeds are those that the recorded call gives weight_ih_l0, weight_hh_l0, bias_ih_l0 and bias_hh_l0.
        weights = [h(6, 3, seed=12), h(6, 2, seed=13), h(6, seed=10), h(6, seed=11)]
        arrays = [weight.asnumpy().T.astype("float16" if weight.ndim == 2 else "float32") for weight in weights]
        arrays = map(swap_first_two_gates, arrays) if gate_order == "zrh" else arrays
        outputs = ms.ops.DynamicGRUV2(gate_order=gate_order)(h(4, 2, 3), *map(ms.Tensor, arrays), None, f(2, 2))
        assert call_tables.agree(real[release], call_tables.describe(outputs[0]))


def by_the_formulas(x, w, u, b, c, state, reset_after=True, cell_clip=np.inf):
    (w_r, w_z, w_n), (u_r, u_z, u_n), (b_r, b_z, b_n), (c_r, c_z, c_n) = (np.split(p, 3, -1) for p in (w, u, b, c))
    steps = []
    for x_t in x:
        r = 1 / (1 + np.exp(-(x_t @ w_r + b_r + state @ u_r + c_r)))
        z = 1 / (1 + np.exp(-(x_t @ w_z + b_z + state @ u_z + c_z)))
        hidden_new = (state if reset_after else r * state) @ u_n + c_n
        n = np.tanh(x_t @ w_n + b_n + (r if reset_after else 1) * hidden_new)
        state = np.clip((1 - z) * n + z * state, -cell_clip, cell_clip)
        steps.append((state, state, z, r, n, hidden_new))
    return [np.stack(series) for series in zip(*steps)]


def run(names, x=None, biases=True, **attributes):
    h, f = names["h"], names["f"]
    inputs = [h(4, 2, 3), h(3, 6, seed=1), h(2, 6, seed=2), f(6, seed=3), f(6, seed=4), f(2, 2, seed=5)]
    given = [inputs[0] if x is None else x, *inputs[1:3], *(inputs[3:5] if biases else [None] * 2), None, inputs[5]]
    outputs = names["ops"].DynamicGRUV2(**attributes)(*given)
    return [value.asnumpy().astype(np.float64) for value in inputs], [output.asnumpy() for output in outputs]


@pytest.mark.parametrize("attributes", [{}, {"reset_after": False}, {"cell_clip": 0.3}])
def test_all_six_outputs_follow_the_formulas(names, attributes):
    inputs, outputs = run(names, **attributes)
    assert [output.dtype for output in outputs] == [np.float32] * 6
    np.testing.assert_allclose(outputs, by_the_formulas(*inputs, **attributes), atol=1e-5)


def test_missing_biases_are_zero(names):
    (x, w, u, b, c, state), outputs = run(names, biases=False)
    np.testing.assert_allclose(outputs, by_the_formulas(x, w, u, 0 * b, 0 * c, state), atol=1e-5)


def test_batch_major_data_gives_batch_major_outputs(names):
    _, outputs = run(names, names["h"](4, 2, 3).swapaxes(0, 1), time_major=False)
    np.testing.assert_allclose(np.swapaxes(outputs, 1, 2), run(names)[1], atol=1e-6)


def test_num_proj_narrows_only_the_first_output(names):
    _, (y, output_h, *_) = run(names, num_proj=1)
    assert output_h.shape == (4, 2, 2)
    np.testing.assert_array_equal(y, output_h[..., :1])


def test_dropout_applies_to_the_first_output_in_training_only(names):
    names["ms"].set_seed(1)
    _, (y, output_h, *_) = run(names, keep_prob=0.5)
    assert set(np.unique(y / output_h)) == {0, 2}
    np.testing.assert_array_equal(run(names, keep_prob=0.5, is_training=False)[1][0], output_h)


def test_deeper_cells_are_not_implemented(names):
    with pytest.raises(NotImplementedInRuntime, match="cell_depth"):
        run(names, cell_depth=2)
