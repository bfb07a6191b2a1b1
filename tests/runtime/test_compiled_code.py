"""How functions are compiled again from their source. The table `graph_mode` holds what the releases answered."""

import linecache
import runpy
import traceback

import pytest

from msrewrite.runtime import running_as

HEADER = "import mindspore as ms\nfrom mindspore import nn\n"


def loaded(path, source):
    path.write_text(HEADER + source, encoding="utf-8")
    return runpy.run_path(str(path))


def test_closures_defaults_and_super_keep_working(tmp_path):
    source = """
class Base(nn.Cell):
    def construct(self, x, *, size=4):
        return x * (-3 % size)

def make(offset):
    class Net(Base):
        def construct(self, x, extra=10):
            return super().construct(x) + offset + extra + sum(-n % 2 for n in (1, 3))
    return Net()
"""
    with running_as("1.10") as ms:
        assert float(loaded(tmp_path / "net.py", source)["make"](100)(ms.Tensor(1.0))) == -3 + 100 + 10 - 2


def test_a_variable_of_an_outer_scope_stays_there(tmp_path):
    source = "seen = []\n@ms.ms_function\ndef call(x):\n    seen.append(1)\n    return x\n"
    with running_as("1.10") as ms:
        names = loaded(tmp_path / "net.py", source)
        names["call"](ms.Tensor(1.0))
        assert names["seen"] == [1]


def test_an_error_is_placed_at_its_line(tmp_path):
    source = "@ms.ms_function\ndef call(x):\n    x[0] = 1\n    x[9] = 1\n"
    with running_as("1.10") as ms, pytest.raises(IndexError) as raised:
        loaded(tmp_path / "net.py", source)["call"](ms.Tensor([1.0]))
    assert [frame.line for frame in traceback.extract_tb(raised.tb) if frame.name == "call"] == ["x[9] = 1"]


@pytest.mark.parametrize("later", ["@ms.ms_function\ndef call(x):\n    return x * 30\n", "def (", None])
def test_a_function_keeps_its_own_code_when_its_file_changes(tmp_path, later):
    path = tmp_path / "net.py"
    with running_as("1.10") as ms:
        call = loaded(path, "@ms.ms_function\ndef call(x):\n    return x * 2\n")["call"]
        path.unlink() if later is None else path.write_text(HEADER + later, encoding="utf-8")
        linecache.checkcache()
        assert float(call(ms.Tensor(1.0))) == 2


def test_the_standard_library_is_left_to_python(tmp_path):
    source = "import statistics\n@ms.ms_function\ndef call(x):\n    return x * statistics.median([1, 2])\n"
    with running_as("1.10") as ms:
        assert float(loaded(tmp_path / "net.py", source)["call"](ms.Tensor(1.0))) == 1.5
