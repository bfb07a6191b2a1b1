"""Whole checks on the runtime."""

import pytest

from msrewrite.runtime import assert_equivalent, verify_code
from support.verifying import NEW, OLD, WRONG_PORTS, assert_caught, cell, only_result

INPUT = {"net": "Net()", "inputs": ["4,6"]}


def test_a_right_port_is_equivalent_and_says_which_changes_ran():
    report = assert_equivalent(OLD, NEW, target="2.0")
    (result,) = report.results
    lines = NEW.splitlines()
    assert (result.network, result.inputs) == ("network:Network(num_classes=10)", ("2,3,32,32",))
    assert set(result.compared) == {"parameters", "initialisers", "outputs", "training", "gradients"}
    assert [lines[site.line - 1].split()[0] for site in result.ran] == ["values,", "self.dropout"]
    assert [lines[site.line - 1].strip() for site in report.unchecked] == ["return scores, scores.max(axis=1)"]


@pytest.mark.parametrize("name", WRONG_PORTS)
def test_a_wrong_port_is_caught_at_its_layer(name):
    assert_caught(name)


def test_unported_code_differs_where_the_releases_do():
    with pytest.raises(AssertionError, match=r"initialisers: stem\.weight started as random"):
        assert_equivalent(NEW, NEW, source="2.0", target="2.10")


def test_both_ends_of_the_default_target_are_checked_and_the_one_that_differs_is_named():
    report = verify_code(OLD, NEW)
    (result,) = report.results
    assert [(found.aspect, found.releases) for found in result.differences] == [("initialisers", ("2.10",))]
    assert "on 2.10, initialisers: stem.weight" in str(report)
    assert report.new_version == "2.0 and 2.10 (NumPy runtime)"


def test_a_difference_on_both_ends_is_reported_once():
    (difference,) = only_result(cell("return x * 2"), cell("return x * 3"), target=None, **INPUT).differences
    assert difference.releases == ("2.0", "2.10")


def test_the_first_end_is_checked_too():
    new = cell("return x * (2 if ms.__version__.startswith('2.10') else 3)")
    assert only_result(cell("return x * 2"), new, target=None, **INPUT).differences[0].releases == ("2.0",)


def test_an_end_that_cannot_be_run_is_no_pass():
    result = only_result(cell("return x * 2"), cell("return x + x"), target="2.0..2.3", **INPUT)
    assert result.verdict == "not verified"
    assert result.reason.startswith("on 2.3: the new code cannot be run")
    assert result.reason.endswith("--new-python")


def test_new_code_that_raises_differs():
    result = only_result(cell("return x * 2"), cell("return ops.GoneForGood()(x)"), **INPUT)
    assert result.verdict == "differs"
    assert "raises AttributeError" in result.differences[0].message
    assert result.differences[0].new == result.differences[0].old == ("network.py", 12)


def test_a_layer_that_overwrites_its_input_is_named_and_not_its_caller():
    part = "\n\nclass Part(nn.Cell):\n    def construct(self, x):\n        y = x * 2\n        return y\n"
    init = "self.part, self.head = Part(), nn.Dense(4, 4)"
    old = cell("h = x + 1\ny = self.part(h)\nreturn self.head(h) + y", init) + part
    new = old.replace("return y\n", "x[0] = 0\n        return y\n")
    difference = only_result(old, new, net="Net()", inputs=["2,4"]).differences[0]
    assert difference.layer == "part"
    assert "its input after the call differs" in difference.message


def test_a_changed_structure_differs():
    result = only_result(cell("return x, x * 2"), cell("return x"), **INPUT)
    assert "was 2 values" in result.differences[0].message


def test_a_refactoring_may_change_what_a_part_returns():
    part = "\n\nclass Part(nn.Cell):\n    def construct(self, x):\n        return {}\n"
    old = cell("a, b = self.part(x)\nreturn a - b", "self.part = Part()") + part.format("x * 3, x")
    new = cell("b, a = self.part(x)\nreturn a - b", "self.part = Part()") + part.format("x, x * 3")
    assert [result.verdict for result in verify_code(old, new, source="2.10").results] == ["equivalent"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [("return x * 0 + ms.Tensor(np.arange(6), ms.float32)", "is constant"), ("return x * np.nan", "is not finite")],
)
def test_agreement_on_a_dead_output_is_no_evidence(body, reason):
    result = only_result(cell(body), cell(body), **INPUT)
    assert result.verdict == "not verified"
    assert reason in result.reason


def test_an_output_that_cannot_be_compared_is_said():
    source = cell("return x * 2, None, slice(x)")
    assert only_result(source, source, **INPUT).remarks[0].startswith("the output[2] is a slice object")


def test_source_keeps_its_meaning_under_its_coding_comment():
    source = "# coding: gbk\n" + cell("return x * len('卷积')")
    assert_equivalent(source, cell("return x * 2"), **INPUT)


@pytest.mark.filterwarnings("error")
def test_what_python_only_warns_of_is_valid():
    source = cell(r"return x * len('\d')")
    assert_equivalent(source, source)


def test_an_early_mistake_survives_a_deep_stack():
    stack = "self.body = nn.SequentialCell([nn.Dense(6, 6, activation='relu') for _ in range(40)])"
    result = only_result(cell("return self.body(x)", stack), cell("return self.body(x * 1.5)", stack), **INPUT)
    assert (result.verdict, result.differences[0].aspect) == ("differs", "outputs")


def test_numpy_draws_and_unregistered_layers_are_shared():
    init = """
        self.hidden = {'a': nn.Dense(6, 6, weight_init='normal', bias_init='zeros')}
        self.offset = ms.Tensor(np.random.randn(6), ms.float32)
    """
    source = cell("return self.hidden['a'](x) + self.offset + ops.StandardNormal()((4, 6))", init)
    assert_equivalent(source, source, target="2.10", **INPUT)


@pytest.mark.parametrize(("rate", "verdict"), [(0.1, "equivalent"), (0.11, "differs")])
def test_dropout_masks_are_shared_in_half_precision(rate, verdict):
    old, new = (cell("return self.drop(x)", f"self.drop = nn.Dropout({given})") for given in (0.9, f"p={rate}"))
    result = only_result(old, new, net="Net().to_float(ms.float16)", inputs=["200,200"])
    assert result.verdict == verdict


def test_randomness_that_cannot_be_shared_is_not_a_difference():
    source = cell("return x + ms.Tensor(np.random.default_rng().normal(size=(4, 6)), ms.float32)")
    result = only_result(source, source, **INPUT)
    assert result.verdict == "not verified"
    assert "does not agree with itself" in result.reason


def test_a_network_that_remembers_its_calls_raises_no_alarm():
    source = cell("self.calls += 1\nreturn x * self.calls", "self.calls = 0")
    assert_equivalent(source, source, **INPUT)


@pytest.mark.parametrize("use", ["self.k = SETTINGS.pop('k')", "SETTINGS['k'] += 1\nself.k = SETTINGS['k']"])
def test_a_constructor_that_alters_its_module_raises_no_alarm(use):
    source = "SETTINGS = {'k': 2}\n" + cell(
        "return self.fc(x) * self.k", f"self.fc = nn.Dense(6, 6, 'normal', 'zeros')\n{use}"
    )
    assert_equivalent(source, source, **INPUT)
    assert verify_code(source, source.replace("'k': 2", "'k': 3"), **INPUT).verdict == "differs"


def test_a_skipped_aspect_is_said():
    result = only_result(OLD, NEW.replace("p=0.2", "p=0.8"), skip=["training"])
    assert result.verdict == "equivalent"
    assert "training" not in result.compared
    assert "training not compared, as asked" in result.remarks


def test_a_run_is_repeatable_and_follows_its_seed():
    old, new = cell("return x * 2"), cell("return x * 3")
    first, again, other = (verify_code(old, new, seed=seed, **INPUT) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": ["outputs"]}, "cannot skip"),
        ({"skip": "training"}, "takes a list"),
        ({"seed": -1}, "seed"),
        ({"timeout": 0}, "limits"),
        ({"target": "3.0"}, "unknown MindSpore release"),
        ({"old_python": "no-such-python"}, "no such Python interpreter"),
        ({"net": "Net(("}, "bad network"),
        ({"net": "other:Net()"}, "has no module other"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        verify_code(OLD, NEW, **options)
