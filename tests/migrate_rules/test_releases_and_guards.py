"""Which rules apply: by source and target release, by what a file shows, by guards and by comments."""

import textwrap

import pytest

from support.programs import migrate

HEAD = "import mindspore as ms\nfrom mindspore import nn, ops\n"


def statuses(text, **options):
    return [(f.rule, f.status.value) for f in migrate(HEAD + textwrap.dedent(text), **options).findings]


FIXED, REVIEWED = [("bce-reduction", "fixed")], [("bce-reduction", "review")]


@pytest.mark.parametrize(
    ("source", "to", "bce", "dense"),
    [
        (None, "2.0", "fixed", None),
        ("1.3", "2.10", "fixed", "fixed"),
        ("1.10", "2.1", "fixed", "fixed"),
        ("2.0", "2.0", None, None),
        ("2.0", "2.10", None, "fixed"),
        ("2.1", "2.10", None, None),
        (None, "2.0..2.10", "fixed", "fixed"),
        ("target", "2.0..2.10", None, None),
        ("2.3", "2.3", None, None),
        ("2.10", "2.10", None, None),
    ],
)
def test_a_source_dependent_rule_runs_only_for_changes_on_the_way(source, to, bce, dense):
    found = dict(statuses("nn.BCELoss()\nnn.Dense(1, 2)", source=source, to=to))
    assert (found.get("bce-reduction"), found.get("initialisers")) == (bce, dense)


def test_the_fixes_of_a_run_are_no_sign_of_2x():
    assert {status for _, status in statuses("ms.ms_function(ops.max(ops.max(x, 1)[1], 0))")} == {"fixed"}


@pytest.mark.parametrize(
    "text",
    [
        "ops.split(x, axis=1, output_num=2)",
        "ops.max(x, 1, keep_dims=True)",
        "ops.pad(x, ((1, 0), (0, 1)))",
        "ops.interpolate(x, sizes=(2, 2), mode='bilinear')",
        "nn.Dropout(0.9)",
        "nn.MaxPool2d(2, 2, 'valid', 'NCHW')",
    ],
)
def test_a_spelling_that_the_target_rejects_is_ported_even_in_code_written_for_it(text):
    assert {status for _, status in statuses(text, source="2.10", to="2.10")} == {"fixed"}


@pytest.mark.parametrize(
    "text",
    [
        "value, index = ops.max(x, 1)",
        "nn.BCELoss(), nn.Dense(1, 2), nn.Dropout(p=0.1), nn.Conv2dTranspose(1, 1, 3, 2, 'pad', 1, 1)",
        "ops.split(x, 2, 1), ops.pad(x, (1, 1)), ops.meshgrid(a, b), ops.arange(3), ops.norm(x, 1), ops.std(x, 1)",
        "ops.interpolate(x, (4, 4), mode='bilinear'), ops.interpolate(x, None, 2.0), ops.interpolate(x, **options)",
        "ops.conv2d(x, w, b, 2), ops.avg_pool2d(x, 2, 2, 1), ops.dropout(x, 0.1), ops.vjp(f, x, y)",
        "t = ms.Tensor(a)\nt.max(1), t.repeat(2, 1), t.split(2, 1), t.item(), t.argmax(1), t.norm(2)",
        "t = ms.Tensor(a)\nt.tile(1, 2), t.sum(dim=1), t.max(dim=0), t.split(2, dim=1)",
        "missing, unused = ms.load_param_into_net(net, params)",
        "ms.set_context(device_id=0), ms.tensor([1.0]), nn.TransformerEncoderLayer(8, 2), nn.PReLU()",
    ],
)
def test_correct_2x_code_is_untouched_when_it_is_declared_so(text):
    assert statuses(text, source="2.10", to="2.10") == []


@pytest.mark.parametrize(
    ("text", "rule", "last_without", "first_with"),
    [
        ("ops.ResizeBilinear((2, 2))(x)", "resize-primitive", "2.2", "2.3"),
        ("ms.Tensor(a).repeat(2)", "tensor-repeat", "2.5", "2.6"),
        ("ms.jit(f, input_signature=x)", "jit-options", "2.5", "2.6"),
        ("from mindspore.dataset.vision.c_transforms import Crop\nCrop", "merged-transforms", "2.7", "2.8"),
        ("ops.less(2, x)", "number-first-comparison", "2.8", "2.9"),
    ],
)
def test_a_rule_applies_from_the_release_of_its_change(text, rule, last_without, first_with):
    assert statuses(text, source="2.0", to=last_without) == []
    assert statuses(text, source=last_without, to=first_with) == [(rule, "fixed")]
    assert statuses(text, source="2.0", to=f"2.0..{first_with}") == [(rule, "fixed")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "from mindspore.nn.transformer import AttentionMask",
            "On 2.0 to 2.6 it is `parallel._transformer`: pass --to 2.0..2.6",
        ),
        ("ops.BNTrainingReduce()", "On 2.2 to 2.10 it is `ops.deprecated.BNTrainingReduce`: pass --to 2.2..2.10"),
        ("ops.ReLUV2()", "is gone from 2.3 on"),
        ("ms.mint", "is not in 2.0 to 2.2, only in 2.3 to 2.10"),
        ("nn.Dense(1, 2, dtype=ms.float32)", "on 2.0 to 2.1, `nn.Dense` has no parameter `dtype`"),
    ],
)
def test_where_no_spelling_serves_the_whole_range_the_finding_names_the_releases(text, words):
    (finding,) = (it for it in migrate(HEAD + text, "2.0..2.10", "1.10").findings if it.status.value == "manual")
    assert words in finding.message


@pytest.mark.parametrize(
    ("release", "text"),
    [
        (
            "2.0",
            "nn.Dropout(0.5, rate), ops.ResizeBilinear((2, 2)), ops.tile(x, multiples=n), ms.dataset.Graph",
        ),
        ("2.1", "nn.StepLR(optimizer, 2), nn.Dense(1, 2), ops.where(c, x=a, y=b)"),
        ("2.3", "ms.Tensor(a).item(5), ms.Tensor(a).prod(axis=1), ms.jit(f, 'PSJit')"),
        ("2.5", "ms.jit(f, input_signature=x, jit_config=ms.JitConfig()), ms.Tensor(a).repeat(2, axis=1)"),
        ("2.7", "ms.mint.add(x, 1), ms.set_device('CPU'), nn.Dense(1, 2, dtype=ms.bfloat16), ops.less(2, x)"),
        ("2.10", "ms.jit(f, backend='ms_backend'), ops.Roll(shifts=1, dims=0), ms.Tensor(a).sum(dim=1)"),
    ],
)
def test_the_hook_accepts_correct_code_of_any_release(release, text):
    assert statuses(text, source="target", to="2.0..2.10") == []
    assert statuses(text, source="target", to=release) == []


def test_the_hook_still_catches_what_no_2x_has():
    found = statuses(
        "ms.ms_function(f), ops.BondEnergy, ops.split(x, 1, output_num=2)", source="target", to="2.0..2.10"
    )
    assert found == [("jit", "fixed"), ("missing-name", "manual"), ("split", "fixed")]


def test_a_guard_limits_a_site_to_the_releases_that_run_it():
    guarded = "if parse(ms.__version__) >= parse('{}'):\n    ms.mint.add(x, 1)"
    assert statuses(guarded.format("2.3"), to="2.0..2.10") == []
    assert statuses(guarded.format("2.2"), to="2.0..2.10") == [("missing-name", "manual")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if ms.__version__ < '2.0':\n    nn.BCELoss(), ms.ms_function", []),
        ("if ms.__version__.startswith('1.'):\n    pass\nelse:\n    nn.BCELoss()", []),
        ("OLD = parse(ms.__version__) < parse('2.0.0')\nf = ms.ms_function if OLD else ms.jit", []),
        ("if int(ms.__version__.split('.')[0]) >= 2:\n    ms.jit\nnn.BCELoss()", FIXED),
        ("if hasattr(ms, 'jit'):\n    f = ms.jit\nelse:\n    f = ms.ms_function\nnn.BCELoss()", FIXED),
        ("if parse(ms.__version__) >= parse('1.8'):\n    nn.BCELoss()", FIXED),
        ("if newer_than(ms.__version__, wanted):\n    nn.BCELoss()", REVIEWED),
        ("import inspect\nif 'sizes' in inspect.signature(ops.interpolate).parameters:\n    nn.BCELoss()", []),
        ("if config.version == 2:\n    nn.BCELoss()", FIXED),
        ("try:\n    from mindspore import jit\nexcept ImportError:\n    from mindspore import ms_function as jit", []),
        (
            "try: from mindspore import ms_class as c\nexcept ImportError: from mindspore import jit_class as c",
            [],
        ),
        ("try:\n    f = ms.jit\nexcept AttributeError:\n    f = ms.ms_function\nnn.BCELoss()", FIXED),
        (
            "try:\n    from mindspore import ms_function\nexcept ImportError:\n    ms_function = print",
            [("jit", "review")],
        ),
        ("try:\n    from mindspore import ms_function\nexcept ImportError:\n    raise SystemExit", [("jit", "fixed")]),
        ("try:\n    run(nn.BCELoss())\nexcept Exception:\n    ms.save_checkpoint(net, 'last')", FIXED),
    ],
)
def test_guards(text, expected):
    assert statuses(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nn.BCELoss()  # msrewrite: ignore", []),
        ("nn.BCELoss()  # noqa  # msrewrite: ignore[jit, bce-reduction]", []),
        ("loss = f(\n    nn.BCELoss(),\n)  # msrewrite: ignore[bce-reduction]", []),
        ("# msrewrite: ignore-file[bce-reduction]\nnn.BCELoss()", []),
        ("nn.BCELoss()  # msrewrite: ignore[jit]", FIXED),
        ("nn.BCELoss(), '# msrewrite: ignore'", FIXED),
        ("if nn.BCELoss():\n    pass  # msrewrite: ignore", FIXED),
    ],
)
def test_suppression_comments(text, expected):
    assert statuses(text) == expected


def test_select_and_ignore():
    text = "nn.BCELoss(), ms.ms_function"
    assert statuses(text, select=frozenset({"bce-reduction"})) == FIXED
    assert statuses(text, ignore=frozenset({"jit"})) == FIXED


@pytest.mark.parametrize(("call", "is_noted"), [("ops.StandardNormal()", True), ("ops.L2Normalize()", False)])
def test_normalising_draws_no_random_numbers(call, is_noted):
    assert ("random-streams" in {note.topic for note in migrate(HEAD + call).notes}) == is_noted


def test_notes_concern_only_what_the_file_uses_and_the_releases_crossed():
    def topics(**options):
        return {note.topic for note in migrate(HEAD + "nn.BatchNorm2d(3)", **options).notes}

    assert "moving-variance" in topics(to="2.10")
    assert "moving-variance" not in topics(to="2.0")
    assert topics(to="2.10", source="2.10") == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("print(ops.max(x, 1)[1])", "print(ops.max(x, 1)[1].astype(ms.int32))"),
        ("value, index = ops.min(x, 1)", "value, index = ops.min(x, 1)\nindex = index.astype(ms.int32)"),
        ("y = x.max(1, return_indices=True)[-1]", "y = x.max(1, return_indices=True)[-1].astype(ms.int32)"),
        ("print(ops.max(x, 1)[0])", "print(ops.max(x, 1)[0])"),
    ],
)
def test_an_index_of_2_0_stays_int32(old, new):
    assert migrate(f"{HEAD}{old}\n", "2.3", "2.0").text == f"{HEAD}{new}\n"
    assert migrate(f"{HEAD}{old}\n", "2.4", "2.3").text == f"{HEAD}{old}\n"


@pytest.mark.parametrize("source", [None, "target", "1.10"])
def test_what_a_version_check_stores_for_later_is_left_alone(source):
    text = """
        import inspect
        class Resize(nn.Cell):
            def __init__(self):
                if "sizes" in inspect.signature(ops.interpolate).parameters:
                    self.style, self.is_old, self.options = "old", True, dict(roi=None, mode="bilinear")
                else:
                    self.style, self.is_old, self.options = "new", False, dict(mode="bilinear")
            def construct(self, x, size):
                if self.style == "old":
                    return ops.interpolate(x, sizes=size, **self.options)
                if self.is_old:
                    return ops.split(x, output_num=2)
                return ops.interpolate(x, size=size, **self.options)
    """
    assert statuses(text, to="2.0..2.10", source=source) == []
