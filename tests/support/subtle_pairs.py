"""Pairs of networks that differ only where one plain call does not look, and pairs that are the same throughout."""

from typing import NamedTuple

from msrewrite.releases import V2_10, ReleaseRange
from msrewrite.runtime.verify.plan import CheckPlan, NamedNetwork
from msrewrite.runtime.verify.session import check
from support.command import write_files
from support.verifying import cell


class Pair(NamedTuple):
    """A Cell whose source holds `before`, and the same with `after`. `sign` is part of the message, if they differ."""

    construct: str
    before: str
    after: str
    sign: str = ""
    init: str = "self.fc = nn.Dense(8, 8)"
    inputs: str = "4,8"

    def sources(self):
        old = cell(self.construct, self.init)
        assert old.count(self.before) == 1
        return old, old.replace(self.before, self.after)


def frozen(name, values):
    return f"self.{name} = ms.Parameter(ms.Tensor({values}, ms.float32), requires_grad=False)\n"


DENSE = "self.fc = nn.Dense(8, 8)\n"
MASKED = DENSE + frozen("mask", "np.tril(np.ones((4, 8)))")
LARGE_TABLE = "table = np.sin(np.arange(80000.0)).reshape(10000, 8)\ntable[7777, 3] = 0.5\n" + frozen("table", "table")
FROZEN_NORM = frozen("gamma", "np.ones(8)") + frozen("beta", "np.zeros(8)")
CONVOLUTION = "self.conv = nn.Conv2d(3, 4, 3)\n"
TOKENS = "self.table = nn.Embedding(500, 8)\n"

DIFFERENT = {
    "mask dropped": Pair(
        "return ops.masked_fill(self.fc(x), self.mask == 0, -9.0)", "self.mask == 0", "self.mask == 2", "output", MASKED
    ),
    "mask transposed": Pair("return self.fc(x) * self.mask", "np.tril", "np.triu", "output", MASKED),
    "one entry of a large table": Pair("return x + self.table[:4]", "= 0.5", "= 0.4", "table started", LARGE_TABLE),
    "frozen norm loses its shift": Pair("return x * self.gamma + self.beta", " + self.beta", "", "output", FROZEN_NORM),
    "epsilon at the real weights": Pair(
        "return self.norm(self.table(x))",
        "1e-12",
        "1e-5",
        "as built",
        TOKENS + "self.norm = nn.LayerNorm((8,), epsilon=1e-12)",
        "2,8:int32:0..500",
    ),
    "epsilon on small inputs": Pair(
        "return x / ops.sqrt((x * x).sum(1, keepdims=True) + 1e-12)", "1e-12", "1e-7", "0.0001 times"
    ),
    "identity reversed": Pair(
        "return self.fc(x)", "np.eye(8)", "np.eye(8)[::-1].copy()", "fc.weight started",
        "self.fc = nn.Dense(8, 8, ms.Tensor(np.eye(8), ms.float32))",
    ),
    "state moves in evaluation": Pair(
        "y = x / self.peak\nif self.training:\n    ops.assign(self.peak, x.max())\nreturn y",
        "if self.training",
        "if True",
        "new code changes peak",
        frozen("peak", "2.0"),
    ),
    "weights clipped by a call": Pair(
        "y = self.fc(x)\nreturn y",
        "return y",
        "ops.assign(self.fc.weight, self.fc.weight * 0.5)\n        return y",
        "",
    ),
    "first result cached": Pair(
        "self.cache = self.fc(x)\nreturn self.cache",
        "self.cache = self.fc(x)",
        "self.cache = self.fc(x) if self.cache is None else self.cache",
        "second call",
        DENSE + "self.cache = None",
    ),
    "input overwritten": Pair("x = x.copy()\nx[:, 0] = 0\nreturn self.fc(x)", "x.copy()", "x", "changes input 1"),
    "left in training mode": Pair(
        "return self.drop(x)", "set_train(False)", "set_train(True)", "built in",
        "self.drop = nn.Dropout(p=0.5).set_train(False)",
    ),
    "batch of 1 squeezed": Pair("return ops.squeeze(self.fc(x)[:, None], 1)", "None], 1)", "None])", "a batch of 1"),
    "batch of 1 squeezed in training": Pair(
        "if self.training:\n    return ops.squeeze(x[:, None], 1)\nreturn x * 2", "None], 1)", "None])", "a batch of 1"
    ),
    "batch size fixed": Pair("return self.fc(x).reshape(x.shape[0], 2, 4)", "x.shape[0]", "4", "raises"),
    "pooling of odd sizes": Pair(
        "return self.pool(self.conv(x))", "'valid'", "'same'", "other sizes",
        CONVOLUTION + "self.pool = nn.MaxPool2d(2, 2, 'valid')", "2,3,8,8",
    ),
    "half of an odd length": Pair(
        "return self.fc(x)[:, : x.shape[1] // 2]", "x.shape[1] // 2", "(x.shape[1] + 1) // 2", "other sizes",
        inputs="2,6,8",
    ),
    "threshold included": Pair("return x * (x > 0.3)", "x > 0.3", "x >= 0.3", "0.3 among"),
    "threshold in an attribute": Pair(
        "return x * self.above(x, self.limit)", "Greater()", "GreaterEqual()", "0.7",
        "self.above = ops.Greater()\nself.limit = 0.7",
    ),
    "padding id": Pair(
        "return self.table(x) * (x != 317)[..., None]", "317", "318", "317", TOKENS, "2,4:int32:0..500"
    ),
    "ignored label": Pair("return ops.select(x == -100, x * 0, x + 1)", "-100", "-1", "-100", inputs="64:int32"),
    "far bound": Pair("return ops.clip_by_value(self.fc(x), -1e4, 1e4)", ", 1e4)", ", 2e4)", "times as large"),
    "rounding of ties": Pair("return ops.round(x * 1)", "ops.round(x * 1)", "ops.floor(x + 0.5)", "among"),
    "softmax overflows": Pair(
        "return ops.softmax(x, -1)", "ops.softmax(x, -1)", "ops.exp(x) / ops.exp(x).sum(-1, keepdims=True)", "100 times"
    ),
}  # fmt: skip

SAME = {
    "mask by product or choice": Pair(
        "h = self.fc(x)\nreturn h * self.mask", "h * self.mask", "ops.select(self.mask > 0, h, h * 0)", init=MASKED
    ),
    "random frozen table": Pair(
        "return x + self.table", "x + self.table", "self.table + x",
        init="self.other = nn.Dense(8, 8, 'normal', 'zeros')\n"
        + frozen("table", "np.random.default_rng().normal(size=8)"),
    ),
    "tanh by sigmoid": Pair("h = self.fc(x)\nreturn ops.tanh(h)", "ops.tanh(h)", "2 * ops.sigmoid(2 * h) - 1"),
    "sigmoid by formula": Pair("return ops.sigmoid(x)", "ops.sigmoid(x)", "1 / (1 + ops.exp(-x))"),
    "overflow mended": Pair(
        "return ops.exp(x) / ops.exp(x).sum(-1, keepdims=True)",
        "ops.exp(x) / ops.exp(x).sum(-1, keepdims=True)",
        "ops.softmax(x, -1)",
    ),
    "comparison turned round": Pair("return x * (x > 0.3)", "x > 0.3", "~(x <= 0.3)"),
    "clip by extremes": Pair(
        "return ops.clip_by_value(x, -20.0, 30.0)", "ops.clip_by_value(x, -20.0, 30.0)",
        "ops.minimum(ops.maximum(x, -20.0), 30.0)",
    ),
    "both overwrite the input": Pair("x[:, 0] = 0\nreturn self.fc(x)", "x[:, 0]", "x[:, :1]"),
    "both count their calls": Pair(
        "ops.assign(self.calls, self.calls + 1)\nreturn x * self.calls", "self.calls + 1", "1 + self.calls",
        init=frozen("calls", "0.0"),
    ),
    "flattening": Pair(
        "return self.conv(x).reshape(x.shape[0], -1)", ".reshape(x.shape[0], -1)", ".flatten(start_dim=1)",
        init=CONVOLUTION, inputs="2,3,8,8",
    ),
    "attention scaled earlier": Pair(
        "return ops.softmax(self.fc(x) @ x.swapaxes(1, 2) / 3, -1) @ x", "self.fc(x) @ x.swapaxes(1, 2) / 3",
        "(self.fc(x) / 3) @ x.swapaxes(1, 2)", inputs="2,16,8",
    ),
}  # fmt: skip

PAIRS = {**DIFFERENT, **SAME}


def file_of(name):
    return f"{name.replace(' ', '_')}.py"


def write_pairs(folder):
    """The folders of the old and the new side."""
    return [
        write_files(folder / side, {file_of(name): pair.sources()[index] for name, pair in PAIRS.items()})
        for index, side in enumerate(("old", "new"))
    ]


def check_pairs(folders, **options):
    """The result for each pair, on 2.10."""
    networks = [NamedNetwork(f"{file_of(name)}:Net()", [pair.inputs]) for name, pair in PAIRS.items()]
    plan = CheckPlan(V2_10, ReleaseRange.of(V2_10), **options)
    return dict(zip(PAIRS, check(lambda pair: pair.take_paths(*folders), plan, networks).results))
