"""Sources and shortcuts for the tests of `verify`."""

import textwrap

from msrewrite.runtime import verify_code
from support import FIXTURES

PAIR = FIXTURES / "verify"  # a port for 2.0, whose layers start from other values on 2.10
OLD = (PAIR / "old/src/network.py").read_text()
NEW = (PAIR / "new/src/network.py").read_text()
HEADER = "import numpy as np\nimport mindspore as ms\nfrom mindspore import nn, ops\n\n\n"

# A wrong port: the text to replace in NEW and its replacement; then the aspect and layer that must be named, and a
# piece of the line that must be pointed at.
WRONG_PORTS = {
    "swapped pair": ("values, gates =", "gates, values =", "outputs", "gate", "ops.Split(1, 2)"),
    "align_corners": ("align_corners=True", "align_corners=False", "outputs", "", "x = self.resize(x)"),
    "axis": ("Softmax(1)", "Softmax(2)", "outputs", "gate", "ops.Softmax("),
    "between layers": ("x + out", "x - out", "outputs", "block", "out = x"),
    "a bound that is rarely reached": ("nn.ReLU6()", "nn.ReLU()", "outputs", "block.relu", "self.relu ="),
    "inverted probability": ("p=0.2", "p=0.8", "training", "dropout", "self.dropout ="),
    "momentum": ("2d(channels)", "2d(channels, momentum=0.1)", "training", "block.norm", "self.norm ="),
    "initialiser": ("num_classes)", "num_classes, weight_init='HeUniform')", "initialisers", "head", "self.head ="),
    "renamed layer": ("self.stem", "self.first", "parameters", "stem", "nn.Conv2d(3"),
    "dtype": ("return scores\n", "return scores.astype('float16')\n", "outputs", "", "return scores"),
    "gradient": ("x + out", "x + ops.stop_gradient(out)", "gradients", "block.norm", "self.norm ="),
}


def cell(construct, init="pass", arguments="x"):
    """The source of a module with one Cell, `Net`."""
    init, construct = (textwrap.indent(textwrap.dedent(body).strip(), " " * 8) for body in (init, construct))
    return (
        f"{HEADER}class Net(nn.Cell):\n    def __init__(self):\n        super().__init__()\n{init}\n\n"
        f"    def construct(self, {arguments}):\n{construct}\n"
    )


def only_result(old, new, target="2.0", **options):
    (result,) = verify_code(old, new, target=target, **options).results
    return result


def assert_caught(name, **options):
    before, after, aspect, layer, line = WRONG_PORTS[name]
    assert before in NEW
    wrong = NEW.replace(before, after)
    result = only_result(OLD, wrong, net="Network(10)", inputs=["2,3,32,32"], **options)
    assert result.verdict == "differs", result
    (difference,) = result.differences
    assert (difference.aspect, difference.layer) == (aspect, layer), difference
    assert line in wrong.splitlines()[difference.new.line - 1]
    assert difference.old.line == difference.new.line
