"""How moved names and the imports that fixes need are written."""

import pytest

from msrewrite.migrate_rules import Options, migrate_source
from msrewrite.rewrite.analysis.project import Project
from support.programs import migrate

ARGMAX = "y = Tensor(1).argmax()"

PORTS = {
    "renamed with its uses": ("from mindspore import ms_function\nms_function(f)", "from mindspore import jit\njit(f)"),
    "alias stays": ("from mindspore import ms_function as c\nc(f)", "from mindspore import jit as c\nc(f)"),
    "unused import is ported, not dropped": ("from mindspore import ms_function", "from mindspore import jit"),
    "new name is taken": (
        "from mindspore import ms_function\njit = 1\nms_function(f)",
        "from mindspore import jit as ms_function\njit = 1\nms_function(f)",
    ),
    "new name is imported already": (
        "from mindspore.ops import Add, TensorAdd\nAdd(), TensorAdd()",
        "from mindspore.ops import Add\nAdd(), Add()",
    ),
    "listed in __all__": (
        "from mindspore import ms_function\n__all__ = ['ms_function']",
        "from mindspore import jit as ms_function\n__all__ = ['ms_function']",
    ),
    "star import": ("from mindspore import *\nms_function(f)", "from mindspore import *\njit(f)"),
    "looked up by string": (
        "import mindspore\ngetattr(mindspore, 'ms_class')",
        "import mindspore\nmindspore.jit_class",
    ),
    "through a variable": (
        "import mindspore as ms\nP = ms.ops\nAdd = P.TensorAdd\nAdd()",
        "import mindspore as ms\nP = ms.ops\nAdd = P.Add\nAdd()",
    ),
    "one of several names leaves": (
        "from mindspore.common.tensor import COOTensor, Tensor  # both",
        "from mindspore.common.tensor import Tensor  # both\nfrom mindspore import COOTensor",
    ),
    "in a one-line block": (
        "if a: from mindspore.common.tensor import COOTensor, Tensor; f()",
        "if a: from mindspore.common.tensor import Tensor; from mindspore import COOTensor; f()",
    ),
    "module with a full path": (
        "import mindspore.nn.metrics.metric\nmindspore.nn.metrics.metric.Metric",
        "import mindspore.train.metrics.metric\nmindspore.train.metrics.metric.Metric",
    ),
    "Rel alone": (
        "from mindspore._checkparam import Rel\nRel.GE",
        "from mindspore import _checkparam\n_checkparam.GE",
    ),
    "import is added": (
        f"from mindspore import Tensor\n{ARGMAX}",
        f"from mindspore import Tensor\nimport mindspore as ms\n{ARGMAX}.astype(ms.int32)",
    ),
    "the file's own alias is used": (
        f"from mindspore import Tensor, dtype as mstype\n{ARGMAX}",
        f"from mindspore import Tensor, dtype as mstype\n{ARGMAX}.astype(mstype.int32)",
    ),
    "usual alias is taken": (
        f"from mindspore import Tensor\nms = 5\n{ARGMAX}",
        f"from mindspore import Tensor\nimport mindspore as ms_ms\nms = 5\n{ARGMAX}.astype(ms_ms.int32)",
    ),
    "a lazy import stays lazy": (
        f"def f():\n    from mindspore import Tensor\n    {ARGMAX}",
        f"def f():\n    from mindspore import Tensor\n    import mindspore as ms\n    {ARGMAX}.astype(ms.int32)",
    ),
    "dotted style is kept": (
        "import mindspore.ops.functional as F\nF.split(x, 1, 2), F.shape",
        "import mindspore.ops.functional as F\nimport mindspore.ops as ops\nops.Split(1, 2)(x), F.shape",
    ),
    "only the edit's own orphan is dropped": (
        "import os\nfrom mindspore import nn, ops\nfrom mindspore.ops import split\nsplit(x, 1, 2)",
        "import os\nfrom mindspore import nn, ops\nops.Split(1, 2)(x)",
    ),
    "the orphan was the only import": (
        "def f(x):\n    from mindspore.ops import split  # halves\n    return split(x, 1, 2)",
        "def f(x):\n    # halves\n    from mindspore import ops\n    return ops.Split(1, 2)(x)",
    ),
    "nested sites": (
        "from mindspore import ops\nops.split(ops.split(ops.norm(x, 1), 0, 2)[0], 1, 2)",
        "from mindspore import ops\nops.Split(1, 2)(ops.Split(0, 2)(ops.LpNorm(1)(x))[0])",
    ),
    "a site inside a changed argument": (
        "from mindspore import nn\nnn.Dropout(a or nn.BCELoss(f(b)))",
        'from mindspore import nn\nnn.Dropout(p=1 - (a or nn.BCELoss(f(b), reduction="none")))',
    ),
    "inside an f-string": (
        'from mindspore import nn\nf"{nn.BCELoss()}"',
        "from mindspore import nn\nf\"{nn.BCELoss(reduction='none')}\"",
    ),
}


@pytest.mark.parametrize(("before", "after"), PORTS.values(), ids=PORTS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_port(before, after, newline, ending):
    before, after = (f"# header\n{text}{ending}".replace("\n", newline) for text in (before, after))
    assert migrate(before).text == after
    assert migrate(after).text == after


@pytest.mark.parametrize(
    ("client", "is_kept"),
    [
        ("from lib.compile import ms_function", True),
        ("from lib.compile import (other,\n    ms_function as graph)", True),
        ("from lib.compile import *\nms_function(f)", True),
        ("import lib.compile as c\nc.ms_function(f)", True),
        ("from lib.compile import *\nfrom mindspore import ms_function\nms_function(f)", False),
        ("from lib.compile import other", False),
    ],
)
def test_a_name_that_another_file_takes_is_kept(tmp_path, client, is_kept):
    (tmp_path / "lib").mkdir()
    (tmp_path / "train.py").write_text(client)
    text, path = "from mindspore import ms_function\nms_function(f)\n", tmp_path / "lib" / "compile.py"
    path.write_text(text)
    migrated = migrate_source(text, path=str(path), project=Project.of(path)).text
    assert ("jit as ms_function" in migrated) == is_kept


def test_a_helper_is_added_once_and_known_again():
    text = "from mindspore import ops\n\n\n# Guards.\n@decorated\ndef f():\n    return ops.Eps(), ops.Eps()\n"
    once = migrate(text, to="2.10").text
    assert once.count("def eps_like") == 1
    assert "2.0**exponent)\n\n\n# Guards.\n@decorated\n" in once
    assert migrate(once + "g = ops.Eps()\n", to="2.10", source="1.10").text == once + "g = eps_like\n"


def test_a_teams_own_renames():
    options = Options(renames=(("team.layers.Old", "team.blocks.New"),))
    assert (
        migrate_source("from team.layers import Old\nOld()\n", options).text == "from team.blocks import New\nNew()\n"
    )
