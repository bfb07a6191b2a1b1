"""What one file's port needs to know of the others."""

from pathlib import PurePosixPath

import pytest

from msrewrite.rewrite.analysis.project import Project
from support.command import notebook
from support.projects import port_project

HEAD = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\n"
HEAD += "KEPT = np, ms, Tensor, nn, ops\n"
HEAD += "ms.set_context(mode=ms.PYNATIVE_MODE)\n"
BEST = "def best(scores):\n    return scores.max(1)\n"
PORTED_BEST = {"metrics.py": BEST.replace("(1)", "(axis=1)")}
DOUBT = ["metrics.py review reduction-axis"]


@pytest.mark.parametrize(
    "caller",
    [
        "from metrics import best\nbest(Tensor(a))",
        "import metrics as m\nm.best(scores=Tensor(a))",
        "from metrics import *\nbest(nn.ReLU()(a))",
        "from metrics import best as top\ndef score(net, x):\n    return top(net(x))\nscore(nn.ReLU(), a)",
        "import metrics\ndef apply(f, x):\n    return f(x)\napply(metrics.best, Tensor(a))",
        "from metrics import best\nclass E:\n    def __init__(self, f=best):\n        self.f = f\nE().f(Tensor(a))",
        "from metrics import best\nfor row in data.create_dict_iterator():\n    best(row['logits'])",
        "from metrics import best\nouts = []\nouts.append(ops.exp(a))\nfor n, out in enumerate(outs):\n    best(out)",
        "from metrics import best\ndef both():\n    return 3, Tensor(a)\nn, t = both()\nbest(t)",
    ],
)
def test_a_helper_that_is_given_tensors_is_ported(tmp_path, caller):
    assert port_project(tmp_path, {"metrics.py": BEST, "main.py": HEAD + caller}) == (PORTED_BEST, [])


@pytest.mark.parametrize(
    "caller",
    [
        "best(Tensor(a).asnumpy())",
        "import torch\nbest(torch.ones(2, 2).t())",
        "import json\nbest(json.load(open('a'))['scores'])",
        "data = data.map(operations=[best], input_columns='x')",
        "data = data.map(operations=lambda x: best(x), input_columns='x')",
        "for (row,) in data.create_tuple_iterator(output_numpy=True):\n    best(row)",
    ],
)
def test_a_helper_that_is_given_no_tensor_is_left_in_peace(tmp_path, caller):
    assert port_project(tmp_path, {"metrics.py": BEST, "main.py": f"{HEAD}from metrics import best\n{caller}"}) == (
        {},
        [],
    )


@pytest.mark.parametrize(
    "caller", ["", "best(Tensor(a)), best(np.ones(2))", "best(Tensor(a)), register(best)", "best(*a)"]
)
def test_a_helper_that_may_be_given_a_tensor_is_reported(tmp_path, caller):
    files = {"metrics.py": BEST, "main.py": f"{HEAD}from metrics import best\n{caller}"}
    assert port_project(tmp_path, files) == ({}, DOUBT)


@pytest.mark.parametrize("top", [{}, {"setup.py": ""}, {"requirements.txt": ""}], ids=str)
@pytest.mark.parametrize("package", ["", "from .scoring import *", "from . import scoring", "import kit.scoring"])
@pytest.mark.parametrize("place", ["", "tests/", "examples/mnist/", "tests/unit/python/scoring/best/"])
def test_a_package_is_one_project_with_the_code_that_uses_it(tmp_path, top, package, place):
    files = {**top, "kit/__init__.py": package, "kit/scoring/__init__.py": "", "kit/scoring/metrics.py": BEST}
    files[f"{place}main.py"] = f"{HEAD}from kit.scoring.metrics import best\nbest(Tensor(a))"
    if "unit" in place:
        files.update({f"{folder}/__init__.py": "" for folder in list(PurePosixPath(place).parents)[:-1]})
    expected = {"kit/scoring/metrics.py": PORTED_BEST["metrics.py"]}
    assert port_project(tmp_path, files) == port_project(tmp_path, files, only="kit") == (expected, [])


def test_an_input_annotated_with_another_librarys_class_is_not_taken_for_a_tensor(tmp_path):
    network = "class N(nn.Cell):\n    def construct(self, graph: Graph):\n        return graph.max(1)\n"
    files = {"main.py": f"{HEAD}from graphs import Graph\n{network}"}
    assert port_project(tmp_path, files) == ({}, ["main.py review reduction-axis"])


def test_a_name_from_a_neighbours_star_import_is_ported_there_and_not_reported(tmp_path):
    files = {
        "steps.py": "from mindspore.dataset.transforms.c_transforms import *\n",
        "main.py": f"{HEAD}from steps import *\nTypeCast(ms.int32)\n",
    }
    assert port_project(tmp_path, files) == ({"steps.py": "from mindspore.dataset.transforms import *\n"}, [])


@pytest.mark.parametrize("place", ["models", "other", "other/deeper"])
def test_a_link_to_itself_nearby_is_no_module(tmp_path, place):
    (tmp_path / place).mkdir(parents=True)
    (tmp_path / place / "loop.py").symlink_to("loop.py")
    files = {"models/metrics.py": BEST, "models/main.py": f"{HEAD}from metrics import best\nbest(Tensor(a))"}
    changed, left = port_project(tmp_path, files, only="models/metrics.py")
    assert (changed, left) == ({"models/metrics.py": PORTED_BEST["metrics.py"]}, [])


def test_a_caller_in_a_notebook_counts(tmp_path):
    files = {"metrics.py": BEST, "main.ipynb": notebook(HEAD, "%run metrics.py", "best(Tensor(a))")}
    assert port_project(tmp_path, files) == (PORTED_BEST, [])


def test_a_neighbour_that_does_not_parse_may_be_a_caller(tmp_path):
    files = {
        "metrics.py": BEST,
        "main.py": HEAD + "import metrics\nmetrics.best(Tensor(a))",
        "old.py": "import metrics\nprint metrics.best(a)",
    }
    assert port_project(tmp_path, files, only="metrics.py") == ({}, DOUBT)


def test_nothing_is_concluded_from_an_import_that_may_mean_two_modules(tmp_path):
    caller = HEAD + "from metrics import best\nbest(Tensor(a))"
    files = {"setup.py": "", "metrics.py": BEST, "tools/metrics.py": BEST, "tools/report.py": caller}
    assert port_project(tmp_path, files) == ({}, [*DOUBT, "tools/metrics.py review reduction-axis"])


def test_modules_that_import_each_other_are_ported(tmp_path):
    files = {
        "metrics.py": f"import main\n{BEST}def again(x):\n    return main.twice(x)\n",
        "main.py": HEAD
        + "import metrics\ndef twice(x):\n    return metrics.best(x), metrics.again(x)\ntwice(Tensor(a))",
    }
    changed, left = port_project(tmp_path, files)
    assert ("scores.max(axis=1)" in changed["metrics.py"], left) == (True, [])


def test_a_project_without_mindspore_is_left_alone_but_a_named_syntax_error_is_reported(tmp_path):
    files = {"metrics.py": f"# not for mindspore\nimport numpy as np\n{BEST}np.int", "old.py": "print 1"}
    assert port_project(tmp_path, files) == ({}, [])
    assert port_project(tmp_path, files, only="old.py") == ({}, ["old.py error unreadable"])


@pytest.mark.parametrize(
    ("use", "ported"),
    [
        ("from common import F\nF.max(t, 1)[1]", "from common import F\nF.ArgMaxWithValue(1)(t)"),
        ("import common\ncommon.F.max(t, 1)", "ArgMaxWithValue(1)(t)"),
        ("from common import Linear\nLinear(2, 2)", 'Linear(2, 2, weight_init="normal", bias_init="zeros")'),
        (
            "from common import Linear\nclass L(Linear):\n    def __init__(self):\n        super().__init__(2, 2)",
            '__init__(2, 2, weight_init="normal", bias_init="zeros")',
        ),
        (
            "from common import Base\nclass N(Base):\n    def construct(self, t):\n        return self.halves(t, 1, 2)",
            "Split(1, 2)(t)",
        ),
        ("from common import IDS\nIDS / 2", "RealDiv()(IDS, 2)"),
    ],
)
def test_what_another_module_passes_on_is_ported_where_it_is_used(tmp_path, use, ported):
    common = f"{HEAD}F = ops\nIDS = Tensor([3], ms.int32)\nclass Linear(nn.Dense):\n    pass\n"
    common += "class Base(nn.Cell):\n    def __init__(self):\n        self.halves = ops.split\n"
    assert ported in port_project(tmp_path, {"common.py": common, "main.py": use})[0]["main.py"]


def test_an_operator_that_only_a_subclass_elsewhere_calls_is_ported(tmp_path):
    files = {
        "base.py": HEAD + "class Base(nn.Cell):\n    def __init__(self):\n        self.div = ops.Div()\n",
        "main.py": f"{HEAD}from base import Base\nclass N(Base):\n    def construct(self, t):\n"
        "        return self.div(t.astype(ms.int32), 2)\n",
    }
    assert "ops.RealDiv()" in port_project(tmp_path, files)[0]["base.py"]


def test_a_keep_prob_that_another_file_reads_stays(tmp_path):
    files = {
        "net.py": HEAD + "class Net(nn.Cell):\n    def __init__(self):\n        self.drop = nn.Dropout(0.9)\n",
        "main.py": "from net import Net\nprint(Net().drop.keep_prob)",
    }
    assert port_project(tmp_path, files) == ({}, [])


def test_deep_and_wide_class_hierarchies_are_ported(tmp_path):
    chain = "".join(f"class C{n + 1}(C{n}):\n    pass\n" for n in range(1500))
    diamonds = "".join(f"class A{n + 1}(A{n}, B{n}): pass\nclass B{n + 1}(A{n}, B{n}): pass\n" for n in range(40))
    text = f"{HEAD}class C0(nn.Dense): pass\n{chain}C1500(4, 4)\nA0 = B0 = nn.Cell\n{diamonds}"
    text += "class Z(A40):\n    def construct(self, x):\n        return x.max(1)\n"
    ported = port_project(tmp_path, {"main.py": text})[0]["main.py"]
    assert "C1500(4, 4, weight_init" in ported
    assert "x.max(axis=1)" in ported


@pytest.mark.parametrize(
    "user",
    [
        "from common import halves\nhalves(t, 1, 2)",
        "from common import Base\nclass N(Base):\n    def construct(self, t):\n        return self.halves(t, 1, 2)",
    ],
)
def test_a_second_run_leaves_a_function_that_was_stored_for_another_file(tmp_path, user):
    stored = "class Base(nn.Cell):\n    def __init__(self):\n        self.halves = ops.split\nhalves = ops.split\n"
    files = {"common.py": HEAD + stored, "user.py": user}
    changed, _ = port_project(tmp_path, files)
    assert "user.py" in changed
    assert port_project(tmp_path, {**files, **changed}) == ({}, [])


def test_a_project_is_read_once_however_many_others_lie_between_its_files(tmp_path, monkeypatch):
    files = {"requirements.txt": ""}
    for group in "abc":
        files[f"{group}/util.py"] = "import mindspore\n"
        for name in "wxyz":
            files.update({f"{group}/{name}/requirements.txt": "", f"{group}/{name}/net.py": "import mindspore\n"})
    roots, read = [], Project.of
    monkeypatch.setattr(Project, "of", lambda *arguments: roots.append((it := read(*arguments)).root) or it)
    port_project(tmp_path, files)
    assert len(roots) == len(set(roots)) == 13
