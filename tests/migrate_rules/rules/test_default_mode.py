import pytest

from support.projects import port_project

NET = "from mindspore import nn\nclass Net(nn.Cell):\n    def construct(self, x):\n        return x\n"
HEAD = "import mindspore as ms\nfrom net import Net\n"
SET = "ms.set_context(mode=ms.GRAPH_MODE)\n"
GUARD = 'if __name__ == "__main__":\n'
DEBUG = "import mindspore as ms\ndef debug():\n    ms.set_context(max_call_depth=2000)\n"


@pytest.mark.parametrize(
    ("script", "ported"),
    [
        ("net = Net()\nnet(x)\nnet(y)\n", f"{SET}net = Net()\nnet(x)\nnet(y)\n"),
        (f"{GUARD}    ms.Model(Net()).predict(x)\n", f"{GUARD}    {SET}    ms.Model(Net()).predict(x)\n"),
        (f"def main():\n    Net()(x)\n{GUARD}    main()\n", f"def main():\n    Net()(x)\n{GUARD}    {SET}    main()\n"),
        (
            'def test_it():\n    """Runs."""\n    Net()(x)\n',
            f'def test_it():\n    """Runs."""\n    {SET}    Net()(x)\n',
        ),
        (
            "def main():\n    ms.set_context(device_id=0)\n    Net()(x)\nmain()\n",
            "def main():\n    ms.set_context(device_id=0, mode=ms.GRAPH_MODE)\n    Net()(x)\nmain()\n",
        ),
        (
            "if a:\n    ms.set_context(device_id=0)\nNet()(x)\n",
            f"{SET}if a:\n    ms.set_context(device_id=0)\nNet()(x)\n",
        ),
        ("if a:\n    ms.set_context(mode=1)\nNet()(x)\n", f"{SET}if a:\n    ms.set_context(mode=1)\nNet()(x)\n"),
        (
            "if a:\n    ms.set_context(mode=1)\nelse:\n    ms.set_context(device_id=0)\n",
            "if a:\n    ms.set_context(mode=1)\nelse:\n    ms.set_context(device_id=0, mode=ms.GRAPH_MODE)\n",
        ),
    ],
)
def test_a_script_that_sets_no_mode_gets_graph_mode_once(tmp_path, script, ported):
    assert port_project(tmp_path, {"net.py": NET, "train.py": HEAD + script}) == ({"train.py": HEAD + ported}, [])
    assert port_project(tmp_path, {"train.py": HEAD + ported}) == ({}, [])


@pytest.mark.parametrize(
    "other",
    [
        DEBUG,
        f"import mindspore as ms\n{GUARD}    ms.set_context(mode=1)\n",
        "import mindspore as ms\ndef never_called():\n    ms.set_context(mode=1)\n",
    ],
)
def test_the_script_gets_the_mode_and_not_a_module_that_it_imports(tmp_path, other):
    files = {"net.py": NET, "other.py": other, "train.py": f"{HEAD}import other\nNet()(x)\n"}
    assert port_project(tmp_path, files) == ({"train.py": f"{HEAD}import other\n{SET}Net()(x)\n"}, [])


@pytest.mark.parametrize(
    "files",
    [
        {"other.py": DEBUG},
        {"other.py": DEBUG, "train.py": f"{HEAD}import other\nms.set_context(mode=1)\nother.debug()\nNet()(x)"},
        {
            "env.py": DEBUG.replace("max_call_depth=2000", "mode=1"),
            "train.py": f"{HEAD}import env\nenv.debug()\nNet()(x)",
        },
        {"train.py": f"{HEAD}ms.set_context(**options)\nNet()(x)"},
        {"train.py": f"{HEAD}if a:\n    {SET}    Net()(x)"},
        {"train.py": f"{HEAD}if a:\n    {SET}elif b:\n    {SET}Net()(x)"},
        {"train.py": f"{HEAD}if a:\n    {SET}else:\n    raise ValueError(a)\nNet()(x)"},
        {"library.py": f"{HEAD}def predict(x):\n    return Net()(x)"},
        {"convert.py": f"{HEAD}ms.save_checkpoint(Net(), 'a')"},
    ],
)
def test_no_mode_is_added_where_one_is_set_or_no_network_runs(tmp_path, files):
    assert port_project(tmp_path, {"net.py": NET, **files}) == ({}, [])


def test_a_mode_that_another_file_sets_only_on_request_is_reported(tmp_path):
    env = "import mindspore as ms\ndef setup(debug):\n    if debug:\n        ms.set_context(mode=1)\n"
    files = {"net.py": NET, "env.py": env, "train.py": f"{HEAD}import env\nenv.setup(a)\nNet()(x)"}
    assert port_project(tmp_path, files) == ({}, ["train.py review default-mode"])


def test_an_imported_file_that_cannot_be_read_may_set_the_mode(tmp_path):
    files = {"net.py": NET, "env.py": "set_context(mode=1", "train.py": f"{HEAD}import env\nNet()(x)"}
    assert port_project(tmp_path, files, only="train.py") == ({}, ["train.py review default-mode"])
