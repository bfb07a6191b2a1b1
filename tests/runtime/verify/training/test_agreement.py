"""What must not count as a difference, and what must not count as a pass."""

import pytest

from support.training import PROJECT, replaced, verify_run


def test_a_right_port_trains_the_same(tmp_path):
    new = replaced(
        PROJECT,
        ("network.py", "keep_prob=0.8", "p=0.2"),
        ("data.py", 'dataset.map(steps, "image")', 'dataset.map(steps[:1], "image").map(steps[1:], "image")'),
        ("schedule.py", "np.float32)\n", "np.float32)\n\n\ndef unused():\n    return 1\n"),
    )
    status, result = verify_run(tmp_path, PROJECT, new, "--steps", "8")
    assert (status, result["compared"]) == (0, ["weights", "batches", "losses", "updates"]), result
    assert len(result["losses"]) == 8
    assert all(step["old"] == pytest.approx(step["new"], rel=1e-5) for step in result["losses"])
    assert {site["path"] for site in result["ran"]} == {"data.py", "network.py"}


def test_rounding_is_no_difference_even_where_adam_magnifies_it(tmp_path):
    """The gradient of a bias before BatchNorm is 0 but for rounding, and Adam moves it by a full step all the same."""
    old = replaced(
        PROJECT,
        ("network.py", '"HeNormal"', '"HeNormal", has_bias=True, bias_init="zeros"'),
        (
            "train.py",
            "nn.Momentum(net.trainable_params(), ms.Tensor(rates(12)), 0.9)",
            "nn.Adam(net.trainable_params(), 0.05, eps=1e-12)",
        ),
    )
    new = replaced(
        old, ("network.py", "self.conv(x)", "self.conv(x * 3) / 3 + self.conv.bias.reshape(1, 8, 1, 1) * 2 / 3")
    )
    status, result = verify_run(tmp_path, old, new, "--steps", "10")
    assert status == 0, result
    assert any("rounding" in remark and "conv.bias" in remark for remark in result["remarks"])


FUNCTIONAL = """\
import numpy as np
import mindspore as ms
from mindspore import nn, ops

ms.set_context(mode=ms.PYNATIVE_MODE)
net, loss_fn = nn.Dense(4, 2, "normal", "zeros"), nn.MSELoss()
optimizer = nn.SGD(net.trainable_params(), 0.1)
gradient = ops.value_and_grad(lambda x, y: loss_fn(net(x), y), None, optimizer.parameters)


def step(x, y):
    loss, gradients = gradient(x, y)
    optimizer(gradients)
    return loss


for _ in range(100):
    x = np.random.default_rng().normal(size=(8, 4)).astype(np.float32)
    print(step(ms.Tensor(x), ms.Tensor(x[:, :2])))
"""


@pytest.mark.parametrize("decorator", ["", "@ms.jit\n"])
def test_a_step_may_be_a_function(tmp_path, decorator):
    old = {"train.py": FUNCTIONAL.replace("def step", f"{decorator}def step")}
    status, result = verify_run(tmp_path, old, old, "--from", "2.0")
    assert (status, len(result["losses"])) == (0, 5)
    assert "updates" in result["compared"]
    (difference,) = verify_run(tmp_path, old, replaced(old, ("train.py", "0.1", "0.2")), "--from", "2.0")[1][
        "differences"
    ]
    assert (difference["aspect"], difference["new"]["line"]) == ("update", 7)


# An edit of both sides, and what the reason must say.
NO_EVIDENCE = {
    "missing package": (("data.py", "import numpy as np", "import no_such_package"), "no_such_package (data.py:2)"),
    "old fails": (("schedule.py", "0.1 *", "1 / 0 *"), "raises ZeroDivisionError: division by zero (schedule.py:5)"),
    "missing API": (("train.py", "net = Net(4)", "net = ms.load('a.mindir')"), "the NumPy runtime lacks"),
    "exits": (
        ("train.py", "net = Net(4)", "raise SystemExit('no GPU')"),
        "exits with the message 'no GPU' (train.py:9)",
    ),
    "does nothing": (("train.py", "model.train", "id, "), "calls no network"),
    "nothing moves": (("schedule.py", "0.1 *", "0 *"), "no weight of the old program moves"),
    "no finite loss": (("network.py", "[2.0]", "[float('nan')]"), "not finite"),
    "own chance": (("data.py", "np.random.normal", "np.random.RandomState().normal"), "does not agree with itself"),
}


@pytest.mark.parametrize("name", NO_EVIDENCE)
def test_without_evidence_a_program_is_not_verified(tmp_path, name):
    edit, reason = NO_EVIDENCE[name]
    files = replaced(PROJECT, edit)
    files["train.py"] = files["train.py"].replace("id, (2, create_dataset(), dataset_sink_mode=False)", "id")
    status, result = verify_run(tmp_path, files, files)
    assert (status, result["verdict"], result["differences"]) == (2, "not verified", []), result
    assert reason in result["reason"]


def test_a_program_may_prepare_its_folders_with_the_shell(tmp_path):
    preparation = """\
import os
statuses = [os.system(line) for line in ("mkdir -p 'a b/c' d", "mkdir d", "touch d/e f", "rm d", "rm -rf d none")]
assert list(map(bool, statuses)) == [False, True, False, True, False]
assert os.path.isdir("a b/c") and os.path.isfile("f") and not os.path.exists("d")
"""
    files = {"train.py": preparation + "import mindspore\nprint(mindspore.Tensor([1.0]) * 2)\n"}
    status, result = verify_run(tmp_path, files, files)
    assert status == 0, result


@pytest.mark.parametrize(
    ("line", "cause"),
    [("rm -rf {kept}", "writes outside its folder"), ("mkdir a && rm -rf {kept}", "starts another program")],
)
def test_the_shell_does_not_reach_outside_the_project(tmp_path, line, cause):
    (kept := tmp_path / "kept").mkdir()
    files = {"train.py": f"import os\nos.system({line.format(kept=kept.as_posix())!r})\n"}
    status, result = verify_run(tmp_path, files, files)
    assert (status, kept.exists()) == (2, True)
    assert cause in result["reason"]


def test_a_hang_is_placed(tmp_path):
    files = {"train.py": "import wait\n", "wait.py": "import time\n\ntime.sleep(600)\n"}
    status, result = verify_run(tmp_path, files, files, "--timeout", "2")
    assert (status, result["reason"]) == (2, "the old code gives no result in 2 s (--timeout) (wait.py:3)")


def test_a_side_is_held_to_its_memory(tmp_path):
    files = {"train.py": "import time\n\nheld = b'x' * 2**29\ntime.sleep(600)\n"}
    status, result = verify_run(tmp_path, files, files, "--memory", "400")
    assert status == 2
    assert "more than 400 MB" in result["reason"]


def test_endless_validation_before_the_first_update_is_given_up(tmp_path):
    loop = "for x, _ in create_dataset().repeat(1000):\n    net(x)\nmodel.train"
    files = replaced(PROJECT, ("train.py", "model.train", loop))
    status, result = verify_run(tmp_path, files, files, "--steps", "1")
    assert status == 2
    assert "20 batches without an update" in result["reason"]
