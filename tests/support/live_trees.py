"""Helpers for the tests that run edited networks, on the reference runtime or on real MindSpore."""

import contextlib
import importlib
import importlib.util
import sys

import numpy as np
import pytest

from support import FIXTURES
from support.trees import module

X = np.array([[-1.5, 0.5, 2.0], [3.0, -0.25, -2.0]], np.float32)
IMAGES = np.random.RandomState(0).normal(size=(2, 2, 3, 4, 4)).astype(np.float32)
HALF = """from mindspore import nn

class Half(nn.Cell):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def construct(self, x):
        return self.inner(x) * 0.5
"""


@pytest.fixture
def ms(tmp_path, monkeypatch):
    """MindSpore in eager mode, in an empty working directory from which the fixture network can be imported."""
    if importlib.util.find_spec("mindspore"):
        session = contextlib.nullcontext(importlib.import_module("mindspore"))
    else:
        session = importlib.import_module("msrewrite.runtime").running_as("2.10")
    for file in (FIXTURES / "symboltree").glob("*.py"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    (tmp_path / "half.py").write_text(HALF)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    with session as mindspore:
        mindspore.set_context(mode=mindspore.PYNATIVE_MODE, device_target="CPU")
        yield mindspore
    forget_project()


def forget_project():
    for name in ("net", "half", "other", "parts", "twin_net"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()


def load(*parts):
    if parts:
        with open("net.py", "w") as stream:
            stream.write(module(*parts))
    forget_project()
    return importlib.import_module("net")


def filled(ms, network):
    """Weights that depend only on their names."""
    for parameter in network.get_parameters():
        generator = np.random.RandomState(list(parameter.name.encode()))
        low = 0.5 if parameter.name.endswith(("variance", "temperature")) else -1
        parameter.set_data(ms.Tensor(generator.uniform(low, 1, parameter.shape).astype(np.float32)))
    return network


def parameter_names(network):
    return sorted(parameter.name for parameter in network.get_parameters())


def run(ms, network, *inputs):
    outputs = network(*map(ms.Tensor, inputs))
    return np.concatenate([each.asnumpy().ravel() for each in (outputs if isinstance(outputs, tuple) else [outputs])])


def check(ms, network, expected, *inputs, in_graph_mode=True):
    for mode in (ms.GRAPH_MODE, ms.PYNATIVE_MODE) if in_graph_mode else (ms.PYNATIVE_MODE,):
        ms.set_context(mode=mode)
        np.testing.assert_allclose(run(ms, network, *(inputs or [X])), np.ravel(expected), rtol=1e-4, atol=1e-5)
