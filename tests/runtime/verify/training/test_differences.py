"""A fault in a port is found in the step where it first acts, and placed at its line."""

import pytest

from support.training import PROJECT, line_at, replaced, verify_run

# The edit; then the aspect and the step that must be named. The line must be the edited one, unless another is given.
FAULTS = {
    "transform": (("data.py", "1 / 255, -0.5", "1 / 255, 0"), "batch", 1),
    "random transform": (("data.py", "RandomHorizontalFlip", "RandomVerticalFlip"), "batch", 1),
    "own transform": (("data.py", "image * 2.0", "image * 2.5"), "batch", 1),
    "label dtype": (("data.py", "np.int32", "np.int64"), "batch", 1),
    "no shuffling": (("data.py", "shuffle=True", "shuffle=False"), "batch", 1),
    "batch size": (("data.py", "batch(8)", "batch(6)"), "batch", 1),
    "layer": (("network.py", "nn.ReLU()", "nn.LeakyReLU(0.9)"), "loss", 1),
    "layer that the loss hardly feels": (("network.py", "nn.ReLU()", "nn.LeakyReLU(0.05)"), "loss", 1),
    "statement": (("network.py", "features.mean(", "features.max("), "loss", 1),
    "dropout": (("network.py", "keep_prob=0.8", "p=0.8"), "loss", 1),
    "loss": (("train.py", '"mean"', '"sum"'), "loss", 1),
    "initialiser": (("network.py", '"HeNormal"', '"normal"'), "initialisers", 1),
    "one constant weight": (("network.py", "[2.0]", "[2.5]"), "weights", 1),
    "renamed layer": (("network.py", "self.head", "self.last"), "parameters", 1),
    "norm's momentum": (("network.py", "BatchNorm2d(8)", "BatchNorm2d(8, momentum=0.1)"), "state", 1),
    "optimiser's momentum": (("train.py", "), 0.9)", "), 0.8)"), "update", 2),
    "slight weight decay": (("train.py", "), 0.9)", "), 0.9, weight_decay=1e-4)"), "update", 1),
    "schedule": (("schedule.py", "0.9**step", "0.9 ** min(step, 2)"), "update", 4),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_placed(tmp_path, name):
    edit, aspect, step = FAULTS[name]
    new = replaced(PROJECT, edit)
    status, result = verify_run(tmp_path, PROJECT, new)
    assert status == 1, result
    difference = result["differences"][0]
    assert (difference["aspect"], difference["step"]) == (aspect, step), difference
    side, files, text = ("new", new, edit[2]) if difference["new"] else ("old", PROJECT, edit[1])
    assert text in line_at(files, difference[side]), difference


def test_the_losses_are_left_to_part_after_the_first_difference(tmp_path):
    _, result = verify_run(tmp_path, PROJECT, replaced(PROJECT, FAULTS["optimiser's momentum"][0]))
    assert [step["old"] == step["new"] for step in result["losses"]] == [True, True, False, False, False]


def test_a_cut_gradient_is_placed_at_the_last_layer_that_it_reached(tmp_path):
    new = replaced(PROJECT, ("network.py", "self.dropout(pooled)", "self.dropout(ops.stop_gradient(pooled))"))
    (difference,) = verify_run(tmp_path, PROJECT, new)[1]["differences"]
    assert "gradients differ" in difference["message"]
    assert "self.norm =" in line_at(new, difference["new"])


OWN_STEP = """\
import numpy as np
import mindspore as ms
from mindspore import nn, ops


class Step(nn.Cell):
    def __init__(self, net):
        super().__init__(auto_prefix=False)
        self.net, self.weights = net, ms.ParameterTuple(net.trainable_params())
        self.optimizer = nn.SGD(self.weights, 0.1)
        self.grad = ops.GradOperation(get_by_list=True)

    def construct(self, x, y):
        loss = self.net(x, y)
        grads = self.grad(self.net, self.weights)(x, y)
        grads = (grads[0].clip(-0.1, 0.1), grads[1])
        self.optimizer(grads)
        ops.assign(self.weights[1], self.weights[1] * 0.99)
        return loss


step = Step(nn.WithLossCell(nn.Dense(4, 2, "normal", "ones"), nn.MSELoss()))
for _ in range(3):
    step(ms.Tensor(np.random.rand(8, 4), ms.float32), ms.ops.ones((8, 2), ms.float32) * 3)
"""


@pytest.mark.parametrize(("before", "after"), [("-0.1, 0.1", "-0.2, 0.2"), ("rand(8, 4)", "randn(8, 4)")])
def test_a_fault_in_a_training_step_of_the_users_is_placed(tmp_path, before, after):
    old = {"train.py": OWN_STEP}
    new = replaced(old, ("train.py", before, after))
    (difference,) = verify_run(tmp_path, old, new)[1]["differences"]
    assert after in line_at(new, difference["new"]), difference


def test_the_optimiser_is_not_blamed_for_what_follows_it(tmp_path):
    old = {"train.py": OWN_STEP}
    (difference,) = verify_run(tmp_path, old, replaced(old, ("train.py", "0.99", "0.9")))[1]["differences"]
    assert difference["aspect"] == "update"
    assert "SGD" not in difference["message"]


def test_a_crash_of_the_new_side_is_a_difference_with_its_line(tmp_path):
    old = replaced(PROJECT, ("network.py", "nn.ReLU()", "nn.ReLU()\n        self.add = ops.TensorAdd()"))
    new = replaced(old, ("network.py", "ops.TensorAdd()", "ops.Added()"))
    status, result = verify_run(tmp_path, old, new)
    (difference,) = result["differences"]
    assert (status, difference["aspect"]) == (1, "crash")
    assert "AttributeError" in difference["message"]
    assert "Added" in line_at(new, difference["new"])


def test_a_program_that_stops_early_differs(tmp_path):
    old = {"train.py": OWN_STEP}
    status, result = verify_run(tmp_path, old, replaced(old, ("train.py", "range(3)", "range(2)")))
    assert (status, [(found["aspect"], found["step"]) for found in result["differences"]]) == (1, [("course", 3)])


def test_both_ends_of_a_range_are_checked(tmp_path):
    """Conv2d's default initialiser changed after 2.0."""
    files = replaced(PROJECT, ("network.py", ', weight_init="HeNormal"', ""))
    status, result = verify_run(tmp_path, files, files, "--to", "2.0..2.10")
    assert (status, [found["releases"] for found in result["differences"]]) == (1, [["2.10"]])
    assert verify_run(tmp_path, files, files, "--skip", "initialisers")[0] == 0


EVALUATE = """\
import numpy as np
import mindspore as ms
from mindspore import nn

net = nn.Dense(4, 3, "normal", "zeros")
net.weight.set_data(ms.Tensor(np.arange(12).reshape(3, 4) % 5, ms.float32))
while True:
    scores = net(ms.Tensor(np.random.randn(8, 4), ms.float32))
    best = scores.argmax(1).astype(ms.int32)
    print(best.asnumpy())
"""


def test_a_program_that_only_evaluates_is_stopped_and_compared(tmp_path):
    files = {"train.py": EVALUATE}
    status, result = verify_run(tmp_path, files, files)
    assert (status, result["compared"]) == (0, ["weights", "outputs", "results"])


@pytest.mark.parametrize(
    ("before", "after", "aspect"), [("argmax(1)", "argmin(1)", "results"), ("(3, 4) % 5", "(4, 3).T % 5", "weights")]
)
def test_a_fault_in_an_evaluation_is_found(tmp_path, before, after, aspect):
    old = {"train.py": EVALUATE}
    (difference,) = verify_run(tmp_path, old, replaced(old, ("train.py", before, after)), "--steps", "1")[1][
        "differences"
    ]
    assert (difference["aspect"], difference["step"]) == (aspect, 1)
