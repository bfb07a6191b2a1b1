"""Finding networks, their arguments and their inputs with no options."""

import ast
import textwrap
from unittest.mock import Mock

import pytest

from msrewrite.runtime import verify_code
from msrewrite.runtime.verify.compare.inputs import RandomTensor
from msrewrite.runtime.verify.discover import search
from msrewrite.runtime.verify.discover.candidates import find_candidates
from msrewrite.runtime.verify.probe.messages import SideFailure
from msrewrite.runtime.verify.sides import SideError
from support.command import write_files
from support.verifying import HEADER, cell, only_result

NETWORKS = {
    "flattened": (
        cell(
            "return self.dense(self.conv(x).reshape(x.shape[0], -1))",
            "self.conv = nn.Conv2d(1, 2, 4, 4)\nself.dense = nn.Dense(2 * 7 * 7, 3)",
        ),
        ("Net()", "2,1,28,28"),
    ),
    "tokens": (
        cell("return self.table(ids).sum(1)", "self.table = nn.Embedding(50, 4)", "ids"),
        ("Net()", "2,16:int32:0..50"),
    ),
    "logarithm": (cell("return ops.log(x) + ops.log(1 - x)"), ("Net()", "2,16,16,16:0..1")),
    "joined": (
        cell("return self.conv(ops.Concat(1)((a, b)))", "self.conv = nn.Conv2d(12, 2, 1)", "a, b"),
        ("Net()", "2,6,16,16", "2,6,16,16"),
    ),
    "loss": (
        cell(
            "return self.loss(logits, self.one_hot(label, logits.shape[1], *self.values))",
            "self.one_hot, self.loss = ops.OneHot(), nn.SoftmaxCrossEntropyWithLogits()\n"
            "self.values = ms.Tensor(0.9, ms.float32), ms.Tensor(0.1, ms.float32)",
            "logits, label",
        ),
        ("Net()", "2,16", "2:int32"),
    ),
    "settings": (
        cell("return self.dense(x)", "self.dense = nn.Dense(cfg.model.width, cfg['outputs'])").replace(
            "__init__(self)", "__init__(self, cfg)"
        ),
        ("Net(cfg=Settings(model=Settings(width=5), outputs=7))", "2,5"),
    ),
    "called": (
        cell("return self.dense(x)", "self.dense = nn.Dense({'tiny': 3}[variant], 2)")
        .replace("__init__(self)", "__init__(self, variant)")
        .replace("Net", "Called"),
        ("Called(variant='tiny')", "2,3"),
    ),
}


@pytest.fixture(scope="module")
def guessed(tmp_path_factory):
    files = {f"{name}.py": source for name, (source, _) in NETWORKS.items()}
    files["hopeless.py"] = cell("return x.reshape(7, 11, 13)")
    files["train.py"] = "from called import Called\nCalled('tiny')\n"
    files["config.yaml"] = "model:\n  width: 5\noutputs: 7  # classes\n"
    folder = write_files(tmp_path_factory.mktemp("project"), files)
    return folder, {
        result.path.removesuffix(".py"): result for result in verify_code(folder, folder, target="2.0").results
    }


@pytest.mark.parametrize("name", NETWORKS)
def test_arguments_and_inputs_are_found(guessed, name):
    result, (expression, *inputs) = guessed[1][name], NETWORKS[name][1]
    assert (result.verdict, result.network, list(result.inputs)) == ("equivalent", f"{name}:{expression}", inputs)


def test_what_is_printed_repeats_the_check(guessed):
    folder, results = guessed
    found = results["settings"]
    assert verify_code(folder, folder, target="2.0", net=found.network, inputs=found.inputs).results == (found,)


def test_giving_up_names_the_option(guessed):
    assert guessed[1]["hopeless"].verdict == "not verified"
    assert guessed[1]["hopeless"].reason.endswith("give its inputs with --input")


def test_a_changed_helper_is_checked_through_the_network_that_uses_it(tmp_path):
    network = "from helpers import swish\n" + cell("return swish(x)")
    old = write_files(tmp_path / "old", {"net.py": network, "helpers.py": "def swish(x):\n    return x * 2\n"})
    new = write_files(tmp_path / "new", {"net.py": network, "helpers.py": "def swish(x):\n    return x * 3\n"})
    (result,) = verify_code(old, new).results
    assert result.differences[0].new == ("helpers.py", 2)


def test_a_changed_global_is_checked_in_the_network_that_reads_it():
    source = cell("return x + 1") + "\n\nclass Other(nn.Cell):\n    def construct(self, x):\n        return x * K\n"
    report = verify_code(f"K = 2\n{source}", f"K = 3\n{source}", source="2.10")
    assert [(result.network, result.verdict) for result in report.results] == [("network:Other()", "differs")]


def test_an_untouched_cell_in_a_changed_file_is_checked_between_releases():
    other = "\n\nclass Other(nn.Cell):\n    def construct(self, x):\n        return ops.log(x + ops.Eps()(x))\n"
    report = verify_code(cell("return x + 1") + other, cell("return 1 + x") + other, target="2.10")
    verdicts = {result.network: result.verdict for result in report.results}
    assert verdicts == {"network:Net()": "equivalent", "network:Other()": "differs"}


def test_cells_and_factories_are_told_from_the_rest():
    source = HEADER + textwrap.dedent("""
        class Block(nn.Cell): pass
        class Wide(Block): pass
        class Chain(nn.SequentialCell): pass
        class Child(Imported): pass
        class Step(nn.TrainOneStepCell): pass
        class Trainer(nn.Cell):
            def __init__(self, optimizer): pass
        class Update(nn.Cell):
            def __init__(self, net): self.update = nn.Adam(net.trainable_params())
        class Reader(object): pass
        def conv(width): return nn.Conv2d(width, width, 3)
        def wide():
            net = Wide()
            return net
        def train(): return Wide()
        def rate(): return 0.1
    """)
    found = find_candidates(ast.parse(source), lambda name: name == "Imported")
    assert [candidate.name for candidate in found] == ["Block", "Wide", "Chain", "Child", "conv", "wide"]
    assert [candidate.name for candidate in found if candidate.is_part] == ["Block"]


def test_a_huge_guess_is_never_drawn(monkeypatch):
    guesses = [[RandomTensor((2, 3))], [RandomTensor((2, 16, 8192, 8192))], [RandomTensor((2, 5))]]
    tried = []

    def refuse(old, blueprint, guess, seed):
        tried.append(guess)
        raise SideError("old", SideFailure("raises ValueError: wrong shape"))

    monkeypatch.setattr(search, "first_guesses", lambda *_: iter(guesses))
    monkeypatch.setattr(search, "corrections", lambda *_: [])
    monkeypatch.setattr(search, "_grouped", lambda *_: ())
    monkeypatch.setattr(search, "_image_sizes", lambda *_: ())
    monkeypatch.setattr(search, "establish", refuse)
    with pytest.raises(SideError):
        search.find_inputs(Mock(), Mock(), None, Mock(), 0)
    assert tried == [guesses[0], guesses[2]]


LOOKUPS = ["ops.Gather()(self.table, {}, 0)", "ops.gather(self.table, {}, 0)", "self.table[{}]"]


@pytest.mark.parametrize("index", ["a", "a + 40"])
@pytest.mark.parametrize("lookup", LOOKUPS)
def test_guessed_indices_stay_inside_the_table(lookup, index):
    source = cell(f"return {lookup.format(index)}", "self.table = ms.Parameter(ops.ones((64, 4), ms.float32))", "a")
    result = only_result(source, source, target="2.10")
    assert result.verdict == "equivalent", result
    assert result.inputs == (f"2,16:int32:0..{64 if index == 'a' else 16}",)


def test_an_overrun_that_the_network_itself_makes_is_a_difference():
    source = cell("return x + ops.Gather()(x, ms.Tensor([0, 9]), 0)")
    assert only_result(source, source, target="2.10").verdict == "differs"


def test_a_longer_input_than_the_network_has_positions_for_is_no_evidence():
    body = "return x + ops.Gather()(self.positions, ms.Tensor(np.arange(x.shape[1])), 0)"
    source = cell(body, "self.positions = ms.Parameter(ops.ones((6, 4), ms.float32))")
    assert only_result(source, source, target="2.10", inputs=["2,6,4"]).verdict == "equivalent"


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        (cell("return x", "self.k = missing").replace("(self):", "(self, k):"), "not defined (network.py:9)"),
        (cell("return missing(x)"), "not defined (network.py:12)"),
        (cell("return x", "raise ValueError('no')"), "ValueError: no (network.py:9)"),
        (cell("return x", "assert k == 77").replace("(self):", "(self, k):"), "give its arguments with --net"),
        (cell("return ms.mint.abs(x)"), "pass that as --from"),
    ],
    ids=["name in the constructor", "name in construct", "no arguments", "arguments", "later release"],
)
def test_advice_fits_the_cause(source, ending):
    assert only_result(source, source).reason.endswith(ending)


def test_a_helper_is_found_through_its_package(tmp_path):
    files = {
        "net.py": "from layers import swish\n" + cell("return swish(x)"),
        "layers/__init__.py": "from .act import *",
    }
    old = write_files(tmp_path / "old", {**files, "layers/act.py": "def swish(x):\n    return x * 2\n"})
    new = write_files(tmp_path / "new", {**files, "layers/act.py": "def swish(x):\n    return x * 3\n"})
    assert only_result(old, new).differences[0].new == ("layers/act.py", 2)
