"""A small project that trains, and shortcuts for the tests of `--run`."""

from support.command import msrewrite, write_files

DATA = """\
import mindspore.dataset as ds
import numpy as np
from mindspore.dataset import transforms, vision


def jitter(image):
    noise = np.random.normal(0, 0.1, image.shape)
    scaled = image * 2.0
    return (scaled + noise).astype(np.float32)


def create_dataset():
    images = np.random.randint(0, 256, (48, 6, 6, 3)).astype(np.uint8)
    labels = np.random.randint(0, 4, 48)
    dataset = ds.NumpySlicesDataset({"image": images, "label": labels}, shuffle=True)
    dataset = dataset.map(transforms.TypeCast(np.int32), "label")
    steps = [
        vision.RandomHorizontalFlip(0.5),
        vision.Rescale(1 / 255, -0.5),
        vision.HWC2CHW(),
    ]
    dataset = dataset.map(steps, "image")
    dataset = dataset.map(jitter, "image")
    return dataset.batch(8)
"""
NETWORK = """\
from mindspore import Parameter, Tensor, nn, ops


class Net(nn.Cell):
    def __init__(self, classes):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3, weight_init="HeNormal")
        self.norm = nn.BatchNorm2d(8)
        self.act = nn.ReLU()
        self.dropout = nn.Dropout(keep_prob=0.8)
        self.head = nn.Dense(8, classes, weight_init="normal", bias_init="zeros")
        self.scale = Parameter(Tensor([2.0]), name="scale")

    def construct(self, x):
        features = self.act(self.norm(self.conv(x)))
        pooled = features.mean((2, 3))
        return self.head(self.dropout(pooled)) * self.scale
"""
SCHEDULE = """\
import numpy as np


def rates(steps):
    return np.array([0.1 * 0.9**step for step in range(steps)], np.float32)
"""
TRAIN = """\
import mindspore as ms
from mindspore import nn

from data import create_dataset
from network import Net
from schedule import rates

ms.set_context(mode=ms.GRAPH_MODE)
net = Net(4)
loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
optimizer = nn.Momentum(net.trainable_params(), ms.Tensor(rates(12)), 0.9)
model = ms.Model(net, loss, optimizer)
model.train(2, create_dataset(), dataset_sink_mode=False)
"""
PROJECT = {"data.py": DATA, "network.py": NETWORK, "schedule.py": SCHEDULE, "train.py": TRAIN}


def replaced(files, *edits):
    """The files after each edit, which is a file's name, a piece of its text, and what takes its place."""
    files = dict(files)
    for name, before, after in edits:
        assert before in files[name], before
        files[name] = files[name].replace(before, after)
    return files


def verify_run(folder, old, new, *options, command="train.py"):
    """Write both sides, and check them by a run. Gives the exit status and the result in JSON."""
    sides = [write_files(folder / side, files) for side, files in (("old", old), ("new", new))]
    releases = [] if "--to" in options else ["--to", "2.10"]
    outcome = msrewrite("verify", *sides, "--run", command, "--format", "json", *releases, *options)
    assert outcome.stdout, outcome.err
    (result,) = outcome.json["results"]
    return outcome.status, result


def line_at(files, site):
    return files[site["path"]].splitlines()[site["line"] - 1]
