"""`running_as`: which names exist, how a missing one fails, and what is put back."""

import importlib
import subprocess
import sys
import types

import numpy as np
import pytest

from msrewrite.releases import MEASURED, surface
from msrewrite.runtime import NotImplementedInRuntime, running_as


def test_an_earlier_mindspore_is_put_back_even_after_an_error(monkeypatch):
    earlier, its_nn = types.ModuleType("mindspore"), types.ModuleType("mindspore.nn")
    monkeypatch.setitem(sys.modules, "mindspore", earlier)
    monkeypatch.setitem(sys.modules, "mindspore.nn", its_nn)
    finders, numpy_names = list(sys.meta_path), set(vars(np))
    with pytest.raises(ZeroDivisionError), running_as("1.10") as ms:
        assert importlib.import_module("mindspore.nn") is ms.nn is not its_nn
        importlib.import_module("mindspore.ops")
        raise ZeroDivisionError
    assert {name: module for name, module in sys.modules.items() if name.startswith("mindspore")} == {
        "mindspore": earlier,
        "mindspore.nn": its_nn,
    }
    assert sys.meta_path == finders
    assert ("float" in vars(np)) == ("float" in numpy_names)


def test_blocks_nest_and_each_has_its_own_settings():
    with running_as("1.10") as old:
        old.set_context(device_target="Ascend")
        with running_as("2.10.0") as new:
            assert (new.__version__, new.get_context("device_target"), new.get_context("mode")) == ("2.10.0", "CPU", 1)
        assert (old.get_context("device_target"), old.get_context("mode")) == ("Ascend", 0)
        assert importlib.import_module("mindspore") is old


@pytest.mark.parametrize("release", ["2.3", "3.0", "latest"])
def test_a_release_that_was_not_measured_is_refused(release):
    with pytest.raises(ValueError, match=release), running_as(release):
        pass
    assert "mindspore" not in sys.modules


@pytest.mark.parametrize(
    ("release", "statement", "error"),
    [
        ("2.10", "from mindspore import ms_function", ImportError),
        ("1.10", "import mindspore; mindspore.jit", AttributeError),
        ("2.0", "import mindspore.nn.transformer", ModuleNotFoundError),
        ("2.0", "from mindspore._checkparam import Validator", ImportError),
        ("1.10", "from mindspore.nn import Softmax2d", ImportError),
        ("1.10", "import mindspore; mindspore.nn.Dropout(p=0.1)", TypeError),
        ("2.0", "import mindspore; mindspore.nn.FTRL([], no_such_keyword=1)", TypeError),
        ("1.10", "import mindspore; mindspore.Tensor(1).tolist", AttributeError),
    ],
)
def test_what_the_release_lacks_fails_as_it_does_there(release, statement, error):
    with running_as(release), pytest.raises(error):
        exec(statement, {})


@pytest.mark.parametrize(
    "use",
    [
        "nn.AdaFactor([])",
        "Monitor()",
        "ds.VOCDataset('.')",
        "ms.export(None, file_name='a', file_format='MINDIR')",
        "unsupported_operator(ms.Tensor(1))",
        "bool(ds.vision.SliceMode.PAD)",
        "ds.vision.SliceMode.PAD == 1",
        "ms.save_checkpoint(nn.ReLU(), 'never-written', enc_key=b'0123456789abcdef')",
        "nn.ReLU().set_boost('less_bn')",
    ],
)
def test_what_only_the_runtime_lacks_can_be_imported_and_fails_when_used(use):
    program = """
import mindspore as ms
import mindspore.dataset as ds
from mindspore import nn, ops
from mindspore.train.callback import Callback
from mindspore.dataset import WaitedDSCallback

class Monitor(WaitedDSCallback):
    pass

assert issubclass(Monitor, Callback) and issubclass(nn.AdaFactor, nn.Cell)
unsupported_operator = ops.ApplyAddSign()
"""
    with running_as("1.10"):
        names = {}
        exec(program, names)
        with pytest.raises(NotImplementedInRuntime, match="is not implemented in the msrewrite runtime"):
            eval(use, names)


def test_every_path_to_an_object_gives_the_same_object():
    with running_as("1.10") as ms:
        from mindspore.nn.layer.conv import Conv2d
        from mindspore.ops import operations
        from mindspore.ops.operations.math_ops import Add

        assert Conv2d is ms.nn.Conv2d
        assert Add is operations.Add is ms.ops.Add
        assert isinstance(ms.ops.tensor_add, Add)
        assert ms.half is ms.common.dtype.float16 is ms.numpy.float16


@pytest.mark.parametrize("release", MEASURED, ids=str)
def test_every_recorded_name_can_be_imported(release):
    recorded = surface(release)
    with running_as(release):
        for name in filter(recorded.members, recorded.modules()):
            names = {}
            exec(f"from {name} import *", names)
            exported = {key for key, member in recorded.members(name).items() if member.star_exported}
            assert set(names) - {"__builtins__"} == exported


def test_code_for_an_old_release_has_the_library_names_of_its_time():
    with running_as("1.10"):
        from PIL import Image

        assert np.zeros(1, np.float).dtype == np.zeros(1, np.float_).dtype == np.float64
        assert (np.NINF, np.product([2, 3]), np.in1d([[1], [2]], [2]).tolist()) == (-np.inf, 6, [False, True])
        assert Image.ANTIALIAS == Image.LANCZOS


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["int", "float", "object", "str"])
def test_the_names_that_numpy_1_24_removed_fail_in_the_latest_release(name):
    with running_as("1.10"):
        assert hasattr(np, name)
    with running_as("2.10"):
        assert not hasattr(np, name)


def test_a_library_that_is_imported_before_mindspore_has_its_old_names():
    program = "import numpy; from PIL import Image; print(numpy.int(numpy.NZERO), Image.CUBIC == Image.BICUBIC)"
    command = [sys.executable, "-m", "msrewrite.cli", "run", "--as", "1.10", "-c", program]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "0 True\n"
