import ast
import textwrap

import pytest

from msrewrite.rewrite.analysis.module import Module
from msrewrite.rewrite.analysis.project import Project
from msrewrite.rewrite.analysis.resolver import Resolver
from msrewrite.rewrite.analysis.values import Instance, Name, Plain, TensorValue
from msrewrite.rewrite.source.text import Source

RELU = "mindspore.ops.ReLU"


def probed(text, path=None):
    """The value of the argument of `probe(...)`."""
    resolver = Resolver(Module(Source(textwrap.dedent(text)), str(path or "")), path and Project.of(path))
    (probe,) = resolver.index.names["probe"]
    return resolver.value(resolver.index.call_of(probe).args[0])


@pytest.mark.parametrize(
    "text",
    [
        "from mindspore import ops\nprobe(ops.ReLU)",
        "import mindspore\nprobe(mindspore.ops.operations.ReLU)",
        "import mindspore.ops.operations as P\nprobe(P.ReLU)",
        "import mindspore.nn\nprobe(mindspore.ops.ReLU)",
        "from mindspore.ops.operations.nn_ops import ReLU as Act\nprobe(Act)",
        "from mindspore.ops import *\nprobe(ReLU)",
        "import mindspore as ms\nP = ms.ops\nAct = P.ReLU\nprobe(Act)",
        "import mindspore as ms\nprobe(getattr(ms.ops, 'ReLU'))",
        "def f():\n    from mindspore import ops\n    return lambda: probe(ops.ReLU)",
        "def f():\n    probe(ops.ReLU)\nfrom mindspore import ops",
        "if a:\n    from mindspore import ops as P\nelse:\n    import mindspore.ops as P\nprobe(P.ReLU)",
        "try:\n    from mindspore import ops\nexcept ImportError:\n    ops = None\nprobe(ops.ReLU)",
        "from mindspore import ops\nprobe(ops.ReLU)\nops = 3",
        "from mindspore import ops\nclass A:\n    ops = 1\n    def f(self):\n        probe(ops.ReLU)",
        "from mindspore import ops\nclass A:\n    x = probe(ops.ReLU)\n    ops = 1",
        "from mindspore import ops\ndef f(ops=probe(ops.ReLU)): pass",
        "from mindspore import ops\n[ops for ops in probe(ops.ReLU)]",
        "def load():\n    global ops\n    from mindspore import ops\ndef f():\n    probe(ops.ReLU)",
        "from mindspore import ops\nif a:\n    ops = 1\nelse:\n    probe(ops.ReLU)",
    ],
)
def test_every_way_of_reaching_a_name_gives_the_canonical_one(text):
    assert probed(text).canonical == RELU


@pytest.mark.parametrize(
    "text",
    [
        "from mindspore import ops\ndef f(ops):\n    probe(ops.ReLU)",
        "from mindspore import ops\ndef f():\n    probe(ops.ReLU)\n    ops = g()",
        "from mindspore import ops\nops = g()\nprobe(ops.ReLU)",
        "from mindspore import ops\nif a:\n    ops = g()\nprobe(ops.ReLU)",
        "from mindspore import ops\nwhile a:\n    probe(ops.ReLU)\n    ops = g()",
        "from mindspore import ops\n[probe(ops.ReLU) for ops in g()]",
        "from mindspore import ops\nwith g() as ops:\n    probe(ops.ReLU)",
        "from mindspore import ops\ntry: g()\nexcept E as ops: probe(ops.ReLU)",
        "from mindspore import ops\n[(ops := g(v)) for v in w]\nprobe(ops.ReLU)",
        "from mindspore import ops\ndef f():\n    global ops\n    ops = g()\nprobe(ops.ReLU)",
        "from mindspore.ops import *\ndef ReLU(): pass\nprobe(ReLU)",
        "from . import ops\nprobe(ops.ReLU)",
        "import mindspore_extras as ops\nprobe(ops.ReLU)",
    ],
)
def test_a_shadowed_or_foreign_name_is_not_mindspores(text):
    value = probed(text)
    assert not isinstance(value, Name) or value.canonical != RELU


CELL = """
import numpy as np
import mindspore as ms
from mindspore import Tensor, nn, ops
class Base(nn.Cell):
    def __init__(self, block):
        self.act = ops.ReLU()
        self.acts = [ops.ReLU() for _ in range(3)]
        self.block = block
    def helper(self, given):
        return given
class Net(Base):
    def construct(self, x, mask=None):
        array = x.asnumpy()
        for _ in range(3):
            x = self.act(x) + 1
        self.helper(x)
        probe({})
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x", TensorValue()),
        ("self.acts[0](x)[1:].T", TensorValue()),
        ("self.block(x)", TensorValue()),
        ("self.helper(x)", TensorValue()),
        ("x > 0", TensorValue("bool")),
        ("ops.cast(x, ms.int32).reshape(-1) * 2", TensorValue("int32")),
        ("Tensor([1, 2]) * 0.5", TensorValue("float")),
        ("Tensor(np.array([1], np.int16))", TensorValue("int16")),
        ("array.max(1)", Plain("array")),
        ("x.shape[0] // 2", Plain("int")),
        ("ops.Shape()(x)", Plain("shape")),
        ("mask", TensorValue()),
        ("unknown(x)", None),
    ],
)
def test_values_inside_a_cell(expression, expected):
    value = probed(CELL.format(expression))
    assert (type(value), value) == (type(expected), expected)


def test_an_operator_is_followed_from_the_base_class_to_its_use():
    value = probed(CELL.format("self.act"))
    assert isinstance(value, Instance)
    assert (value.cls, [call.lineno for call in value.origins]) == (RELU, [7])


@pytest.mark.parametrize("line", ["from common import *", "from common import P", "from lib.more import P"])
def test_names_are_followed_through_other_files(tmp_path, line):
    (tmp_path / "lib").mkdir()
    (tmp_path / "common.py").write_text("from mindspore.ops import operations as P\n")
    (tmp_path / "lib" / "more.py").write_text("from common import *\n")
    assert probed(f"{line}\nprobe(P.ReLU)", tmp_path / "net.py").canonical == RELU


def test_files_that_import_each_other_end_the_search(tmp_path):
    (tmp_path / "a.py").write_text("from b import *\n")
    (tmp_path / "b.py").write_text("from a import *\n")
    assert probed("from a import *\nprobe(ops)", tmp_path / "net.py") is None


def test_long_chains_do_not_overflow_the_stack():
    text = "from mindspore import Tensor\nx = Tensor(1)\n" + "x = x + 1\n" * 3000 + "y = " + " + ".join(["x"] * 900)
    resolver = Resolver(Module(Source(text)))
    values = [resolver.value(node) for node in resolver.index.nodes(ast.BinOp)]
    assert values[0] == TensorValue("int64")
