"""Random small modules, in which numbers and dtypes travel to the places where rules ask for them."""

import re
import textwrap

HEAD = """\
import math
import numpy as np
import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops
from mindspore import int32 as whole
"""
GRAMMAR = {
    "module": [
        "<statement>\n<statement>\n<use>",
        "def f(<parameter>):\n{<statement>\nreturn <value>}\n<statement>\n<use>",
        "class Net(nn.Cell):\n{def construct(self, x, <parameter>):\n{<statement>\n<statement>\n<use>}}",
        "class Net(nn.Cell):\n{def __init__(self, <parameter>):\n{super().__init__()\nself.a = <value>\n<operator>}\n"
        "def f(self, <parameter>):\n{<statement>\nreturn <value>}\ndef construct(self, x):\n{<statement>\n<use>}}",
        "<statement>\ndef f(<parameter>):\n{<use>\nreturn a}\nclass Net(nn.Cell):\n{def construct(self, x):\n"
        "{return f(<value>)}}",
        "<statement>\n@ms.jit\ndef f(x, <parameter>):\n{<statement>\n<use>}",
    ],
    "parameter": ["a", "b=2", "a: int", "b: float = 1.0", "a: Tensor", "*b", "a: bool"],
    "operator": ["self.op = ops.<primitive>()", "op = self.op = ops.<primitive>()", "self.op = [ops.<primitive>()]"],
    "primitive": ["Equal", "Less", "Reciprocal", "Cast", "Shape", "Argmax", "ReduceSum", "Size", "Mul", "Fill"],
    "statement": [
        *["<target> = <value>"] * 6,
        "<target> = <target> = <value>",
        "<target>, <target> = <value>, <value>",
        "(<target>, <target>) = (<value>,\n    <value>)",
        "<target>, <target> = <value>",
        "<target>, *c = <value>",
        "<target>: int = <value>",
        "<target> //= <value>",
        "<target> -= <quotient>",
        "<target> **= <value>",
        "<target> |= <value>",
        "c = 0; <target> = <value>",
        "if c: <target> = <value>",
        "if (a := <value>):\n{pass}",
        "for <target> in <value>:\n{pass}",
        "for <target>, <target> in enumerate(<value>):\n{pass}",
        "for a, b in zip(<value>, <value>):\n{pass}",
        "<target> = \\\n    <value>",
        "<target> = (  # <target> = 1.0\n    <value>\n)",
        "op = ops.<primitive>()",
    ],
    "target": ["a", "a", "b", "b", "self.a"],
    "value": [
        *["<atom>"] * 10,
        "<atom> <sign> <atom>",
        "<atom><sign><atom>",
        "(<atom> <sign>\n    <value>)",
        "-<atom>",
        "(not <atom>)",
        "<atom> if c else <value>",
        "[<value>, <value>]",
        "(<value>, <value>)",
        "[<value> for a in <atom>]",
    ],
    "sign": ["+", "-", "*", "//", "%", "**", "@", "<<", ">"],
    "atom": [
        *["<target>", "<number>", "<tensor>"] * 3,
        "(<value>)",
        "<target>[0]",
        "<target>[1:]",
        "f(<value>)",
        "self.f(<value>)",
        "<call>",
    ],
    "number": [
        "2",
        "0x1e",
        "1_0",
        "True",
        "1.5",
        "1e3",
        "x.shape[0]",
        "<tensor>.shape",
        "<tensor>.size",
        "x.ndim",
        "len(x)",
        "int(<value>)",
        "range(3)",
        "list(<value>)",
        "list([<tensor>])[0]",
        "getattr(x, 'ndim')",
        "math.ceil(<value>)",
        "math.sqrt(<value>)",
        "ops.shape(x)[1]",
        "isinstance(x, Tensor)",
        "(c is None)",
    ],
    "tensor": [
        "x",
        "Tensor(<value>)",
        "Tensor(c, <dtype>)",
        "Tensor(np.arange(<value>))",
        "Tensor(np.zeros(3, dtype=<dtype>))",
        "Parameter(<value>, name='p')",
        "ops.cast(<value>, <dtype>)",
        "ops.zeros((2, 3), <dtype>)",
        "ops.fill(<dtype>, (2,), 1)",
        "ops.<function>(<value>)",
        "ops.mul(<value>, <value>)",
        "ops.Argmax()(x)",
        "ms.numpy.arange(3, dtype=<dtype>)",
        "<target>.<method>",
        "(<value>).<method>",
        "(<tensor>\n    .<method>)",
    ],
    "function": ["abs", "exp", "zeros_like", "stop_gradient", "concat", "shape", "size"],
    "method": ["astype(<dtype>)", "view(-1)", "T", "data", "transpose()", "mean()", "asnumpy()", "copy()"],
    "dtype": ["ms.int32", "ms.float16", "ms.float32", "np.int64", "'int32'", "int", "whole", "ms.bool_", "b"],
    "call": ["op(<value>)", "op(<value>, <value>)", "self.op(<value>, <dtype>)", "self.op(<value>, <value>)"],
    "use": [
        *["c = <quotient>"] * 4,
        "<target> /= <value>",
        "<target> += <value>",
        "<target>[0] *= <value>",
        "c = <size>",
        "<target> = <quotient>\nc = <size>",
        "<target>, c = <quotient>, 1\n<statement>\nc = <size>",
        "c = ops.clip_by_value(<value>, <value>, <value>)",
        "c = ops.matmul(<value>, <value>)",
        "c = ops.equal(<value>, x)",
        "c = ops.<primitive>()(<value>, x)",
        "c = <call>",
    ],
    "quotient": ["<atom> / <atom>", "<atom>/<atom>", "<value> / <value>", "(<atom>\n    / <atom>)", "q / <atom>"],
    "size": [
        "x[:<length>]",
        "x[0, <length>:]",
        "x.reshape(<length>, -1)",
        "x.view((-1, <length>))",
        "ops.reshape(x, (<length>, 2))",
        "ops.tile(x, multiples=(1,) + (<length>,))",
        "[n for n in range(<length>)]",
    ],
    "length": ["<quotient>", "a", "b", "2 * (a + 1)"],
}
_SYMBOL = re.compile(r"<([a-z]+)>")
_BLOCK = re.compile(r"{([^{}]*)}")
_DEEPEST = 7
_LEAVES = {"value": "<target>", "atom": "<target>", "tensor": "x", "number": "2"}


def random_module(random):
    """In GRAMMAR, `<name>` stands for one of that name's choices, and braces for an indented block."""

    def expand(text, depth):
        return _SYMBOL.sub(lambda symbol: expand(choose(symbol[1], depth), depth + 1), text)

    def choose(name, depth):
        return _LEAVES[name] if depth > _DEEPEST and name in _LEAVES else random.choice(GRAMMAR[name])

    text = expand("<module>", 0)
    while "{" in text:
        text = _BLOCK.sub(lambda block: textwrap.indent(block[1], "    "), text)
    return f"{HEAD}{text}\n"
