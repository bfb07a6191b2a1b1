"""Tables of MindSpore calls and what each real release answers.

A table (`fixtures/runtime/calls/FAMILY.txt`) holds one Python expression a line, over the names of `namespace()`.
`<a|b>` stands for one line with each alternative. A line may end in `# departs 1.10 2.0: why`, where the runtime
knowingly answers otherwise. `tools/record_calls.py` stores the real answers beside the table, in `FAMILY.json`.

Real MindSpore's interpreters import this file too, so it needs nothing but NumPy.
"""

import contextlib
import copy
import importlib.util
import itertools
import json
import re
import sys
import tempfile
import uuid
from pathlib import Path
from typing import NamedTuple

import numpy as np

TABLES = Path(__file__).resolve().parents[2] / "fixtures" / "runtime" / "calls"
RELEASES = ("1.10", "2.0", "2.10")
NO_KERNEL = "no CPU kernel"
CRASH = "crash"
_BAD_INPUT = ("raises TypeError", "raises ValueError", "raises IndexError")
_ALTERNATIVES = re.compile(r"<((?! )[^<>]*\|[^<>]*)>")
_DEPARTURE = re.compile(r"\s+# departs ([0-9. ]+): (.+)$")
_NO_KERNEL = re.compile(
    r"unsupported op|does not support this kernel|can ?not find candidate kernel|select kernel failed"
    r"|unsupported parameter type for python primitive|not supported on cpu|select cpu operator"
    r"|the kernel \w+ unregistered|current input type is not supported|not supported on this device"
    r"|kernelmod init failed|only supports ascend|not found op \w+ on device|create kernelmod for op",
    re.IGNORECASE,
)
_IMPORTS = "import mindspore as ms\nimport mindspore.numpy as mnp\nfrom mindspore import Tensor, nn, ops\n"
_NETWORK = """
def zero_first(items):
    items[0] = items[0] * 0
    return items

def add_one(value):
    value += 1
    return value

def doubled(value):
    return value * 2

def extend(items):
    items.append(items[0])
    return items

def is_positive(value):
    return value > 0

@ops.constexpr
def outside(a, b):
    return a % b, a / b

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.p = ms.Parameter(Tensor([[5.0, 6.0], [7.0, 8.0]]), name="p")
        self.c = Tensor([[5.0, 6.0], [7.0, 8.0]])
        self.n = 4

    def construct(self, x):
        {body}
"""


class Call(NamedTuple):
    source: str
    departs_on: tuple = ()
    reason: str = ""


def families():
    return sorted(path.stem for path in TABLES.glob("*.txt"))


def read_table(family):
    calls = []
    for line in (TABLES / f"{family}.txt").read_text(encoding="utf-8").splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        departure = _DEPARTURE.search(line)
        note = (tuple(departure[1].split()), departure[2]) if departure else ()
        pieces = _ALTERNATIVES.split(_DEPARTURE.sub("", line))
        choices = [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces)]
        calls += [Call("".join(chosen), *note) for chosen in itertools.product(*choices)]
    return calls


def read_recording(family):
    """{call: {release: outcome}}"""
    path = TABLES / f"{family}.json"
    stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {
        source: {release: outcome for releases, outcome in groups.items() for release in releases.split()}
        for source, groups in stored.items()
    }


def write_recording(family, recording):
    """One call a line; releases that agree share an entry."""
    rows = []
    for source, outcomes in recording.items():
        groups = []
        for release in filter(outcomes.__contains__, RELEASES):
            same = next((group for group in groups if agree(group[0], outcomes[release], slack=0.1)), None)
            if same:
                same[1].append(release)
            else:
                groups.append((outcomes[release], [release]))
        merged = {" ".join(releases): outcome for outcome, releases in groups}
        rows.append(f"{json.dumps(source)}: {json.dumps(merged)}")
    (TABLES / f"{family}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


def _loaded(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def namespace():
    """The names that a table may use, taken from whichever `mindspore` is importable."""
    import mindspore as ms
    import mindspore.numpy as mnp
    from mindspore import nn, ops

    ms.set_context(mode=ms.PYNATIVE_MODE)

    def spread(shape, seed):
        """Distinct numbers in (0, 1), in a scrambled order that no NumPy version changes."""
        steps = np.arange(1, int(np.prod(shape, dtype=int)) + 1) + 7 * seed
        return np.round(0.02 + 0.96 * (steps * 0.6180339887 % 1), 4).reshape(shape)

    def maker(transform, default):
        def make(*shape, dtype=default, seed=0):
            return ms.Tensor(np.asarray(transform(spread(shape, seed))).astype(dtype))

        return make

    def literal(values, dtype=None):
        array = np.array(values)
        return ms.Tensor(array.astype(dtype or {"f": "float32", "i": "int32"}.get(array.dtype.kind, array.dtype)))

    def changed(target, action):
        action(target)
        return target

    def grad(function, *inputs):
        class Net(nn.Cell):
            def construct(self, *arguments):
                return function(*arguments)

        return ops.GradOperation(get_all=True)(Net())(*inputs)

    @contextlib.contextmanager
    def module_of(source):
        """The compiler reads code from its file."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"compiled_{uuid.uuid4().hex}.py")
            path.write_text(_IMPORTS + source, encoding="utf-8")
            try:
                module = sys.modules[path.stem] = _loaded(path)
                yield module
            finally:
                del sys.modules[path.stem]

    def compiled(expression, x):
        """Evaluate an expression in `x` as compiled code."""
        with module_of(f"def call(x):\n    return {expression}\n") as module:
            return (getattr(ms, "jit", None) or ms.ms_function)(module.call)(x)

    def constructed(body, mode="GRAPH_MODE", then="net(x)"):
        """Evaluate `then`, where `net` is a Cell whose construct has these statements."""
        with module_of(_NETWORK.format(body=body.replace("; ", "\n        "))) as module:
            ms.set_context(mode=getattr(ms, mode))
            try:
                return eval(then, {**names, "net": module.Net(), "x": literal([[1.0, 2.0], [3.0, 4.0]])})
            finally:
                ms.set_context(mode=ms.PYNATIVE_MODE)

    def after(program):
        """The value of the last of several statements."""
        statements, _, result = program.rpartition("; ")
        scope = dict(names)
        exec(statements, scope)
        return eval(result, scope)

    def filled(cell):
        for seed, parameter in enumerate(cell.get_parameters()):
            values = spread(parameter.shape, seed) - (0 if "variance" in parameter.name else 0.5)
            parameter.set_data(ms.Tensor(values.astype(ms.dtype_to_nptype(parameter.dtype))))
        return cell

    def weight_grad(cell, *inputs):
        return ops.GradOperation(get_all=True, get_by_list=True)(cell, ms.ParameterTuple(cell.trainable_params()))(
            *inputs
        )

    def cell(construct=None, **attributes):
        """A Cell with these attributes, whose `construct` is the function given."""

        class Net(nn.Cell):
            def construct(self, *inputs):
                return construct(self, *inputs)

        net = Net()
        for name, value in attributes.items():
            setattr(net, name, value)
        return net

    names = {
        "filled": filled,  # a Cell, with distinct values in its parameters
        "weight_grad": weight_grad,  # the gradients of a Cell's inputs and weights
        "cell": cell,
        "names": lambda net: [f"{path}={p.name}{list(p.shape)}" for path, p in net.parameters_and_names()],
        "np": np,
        "ms": ms,
        "mnp": mnp,
        "nn": nn,
        "ops": ops,
        "mint": getattr(ms, "mint", None),
        "F": ops.functional,
        "P": ops.operations,
        "Tensor": ms.Tensor,
        "f": maker(lambda unit: 4 * unit - 2, "float32"),  # floats in (-2, 2)
        "u": maker(lambda unit: unit, "float32"),  # floats in (0, 1)
        "h": maker(lambda unit: 4 * unit - 2, "float16"),
        "i": maker(lambda unit: np.floor(18 * unit) - 9 + (unit >= 0.5), "int32"),  # integers in [-9, 9] but 0
        "b": maker(lambda unit: unit > 0.5, "bool"),
        "t": literal,  # float32, int32 or bool unless told
        "param": lambda tensor: ms.Parameter(tensor, name="p"),
        "changed": changed,  # the first argument, after the second has been called on it
        "grad": grad,
        "compiled": compiled,
        "constructed": constructed,
        "after": after,
        "copy": copy,
        "load": lambda module: importlib.import_module(f"mindspore.{module}"),
        "data": _loaded(Path(__file__).with_name("data_scenes.py")),
        "ds": ms.dataset,
        "scene": _loaded(Path(__file__).with_name("call_scenes.py")),  # what takes more than one line
    }
    return names


def describe(value):
    """A result as JSON: a list for a sequence, else text such as "int32 2x2: 1 2 3 4"."""
    if isinstance(value, (tuple, list)):
        return ["list" if isinstance(value, list) else "tuple", *map(describe, value)]
    if hasattr(value, "asnumpy") or isinstance(value, (np.ndarray, np.generic)):
        origin, array = ("", value.asnumpy()) if hasattr(value, "asnumpy") else ("numpy.", value)
        array = np.asarray(array)
        style = {"f": "{:.6g}", "c": "{:.6g}", "b": "{:d}"}.get(array.dtype.kind, "{}")
        numbers = " ".join(style.format(item) for item in array.ravel().tolist())
        return f"{origin}{array.dtype.name} {'x'.join(map(str, array.shape))}: {numbers}"
    if isinstance(value, float):
        return f"python float: {value:.6g}"
    if value is None or isinstance(value, (bool, int, str)):
        return f"python {value!r}"
    return f"object {value}" if re.fullmatch(r"\w+", str(value)) else f"object {type(value).__name__}"


def outcome(source, names):
    try:
        return describe(eval(source, dict(names)))
    except Exception as error:
        return NO_KERNEL if _NO_KERNEL.search(str(error)) else f"raises {type(error).__name__}"


def answers(expected, actual):
    """Whether the runtime's outcome is the recorded one.

    RuntimeError is what MindSpore's C++ core raises for any fault, so any error of bad input stands for it.
    """
    return agree(expected, actual) or (expected == "raises RuntimeError" and actual in _BAD_INPUT)


def agree(expected, actual, slack=1.0):
    """Whether two outcomes have the same structure, dtypes and shapes, and values within rounding."""
    if isinstance(expected, list) or isinstance(actual, list):
        alike = type(expected) is type(actual) and len(expected) == len(actual)
        return alike and all(agree(left, right, slack) for left, right in zip(expected, actual))
    (kind, _, left), (other_kind, _, right) = expected.partition(":"), actual.partition(":")
    if expected == actual or kind != other_kind or not re.search("float|complex", kind):
        return expected == actual
    rtol, atol = (4e-3, 2e-3) if "float16" in kind else (1e-4, 1e-5)
    wanted, found = ([complex(number) for number in numbers.split()] for numbers in (left, right))
    return bool(np.allclose(found, wanted, rtol * slack, atol * slack, equal_nan=True))
