"""The source and the target of a project, from its dependency and from the API that its files use."""

import pytest

from msrewrite.migrate_rules import Options, migrate_paths
from msrewrite.migrate_rules.engine.registry import built_in_rules
from msrewrite.releases import V1_10, V2_0, Release, ReleaseRange
from support.programs import PRELUDE, listed_programs, migrate, sides_of

HEAD = "import mindspore as ms\nfrom mindspore import nn, ops\n"
AMBIGUOUS = "loss = nn.BCELoss()\n"  # its default changed in 2.0
OF_2_3, OF_1X, PORTED = "ms.mint.add(a, 1)", "ops.split(a, 0, output_num=2)", "nn.Dropout(p=0.1)"


def write(folder, requirement=None, **modules):
    folder.mkdir(exist_ok=True)
    (folder / "requirements.txt").write_text(f"{requirement or 'numpy'}\n")
    for name, code in {"head": AMBIGUOUS, **modules}.items():
        (folder / f"{name}.py").write_text(f"{HEAD}{code}\n")
    return folder


def head_of(folder, options=Options()):  # noqa: B008
    (file,) = migrate_paths(folder / "head.py", options, write=False).files
    return file


def questions(report):
    return [finding for finding in report.findings if finding.rule == "source-release"]


@pytest.mark.parametrize(
    ("requirement", "neighbour", "source", "target"),
    [
        (None, "", "1.10", "2.0..2.10"),
        (None, OF_1X, "1.10", "2.0..2.10"),
        (None, OF_2_3, "2.3..2.10", "2.3..2.10"),
        (None, "from mindspore.ops import cat", "2.0..2.10", "2.0..2.10"),
        (None, "# ported from torch\nms.Tensor(a).chunk(2)", "1.10..2.10", "2.0..2.10"),
        (None, "ms.Tensor(a).chunk(2), ms.ops.cat(parts)", "2.0..2.10", "2.0..2.10"),
        (None, "[weight.clone() for weight in net.get_parameters()]", "1.10", "2.0..2.10"),
        (None, "nn.Dense(1, 2, dtype=ms.float32)", "2.2..2.10", "2.2..2.10"),
        (None, "# ms.mint\nimport torch\ntorch.ones(2).chunk(2), 'ops.cat'", "1.10", "2.0..2.10"),
        (None, "if hasattr(ms, 'mint'):\n    ms.mint.add(a, 1)", "1.10", "2.0..2.10"),
        (
            None,
            "try:\n    from mindspore import mint\nexcept ImportError:\n    mint = ops\nmint.add",
            "1.10",
            "2.0..2.10",
        ),
        (None, PORTED, "1.10..2.10", "2.0..2.10"),
        (None, "ms.jit(f)", "1.10..2.10", "2.0..2.10"),
        (None, f"{OF_2_3}, {OF_1X}", "1.10..2.10", "2.3..2.10"),
        ("mindspore>=2.5", "", "2.5..2.10", "2.5..2.10"),
        ("mindspore>=2.0", OF_2_3, "2.3..2.10", "2.3..2.10"),
        ("mindspore==2.0.0", OF_2_3, "2.3..2.10", "2.3..2.10"),
        ("mindspore==2.7.1", OF_1X, "1.10..2.10", "2.0..2.10"),
        ("mindspore==2.7.1", f"{OF_2_3}, {OF_1X}", "2.7", "2.7..2.10"),
        ("mindspore>=1.8", PORTED, "1.10", "2.0..2.10"),
        ("mindspore==1.5.2", "", "1.5", "2.0..2.10"),
        ("mindspore==1.5.2", "ms.set_context(device_id=0)", "1.6", "2.0..2.10"),
        ("mindspore==1.10", OF_2_3, "1.10..2.10", "2.3..2.10"),
        ("mindspore==1.10", f"{OF_2_3}, {OF_1X}", "1.10", "2.0..2.10"),
        ("mindspore=1.10", "", "1.10..2.10", "2.0..2.10"),
    ],
)
def test_a_file_is_judged_by_its_whole_project(tmp_path, requirement, neighbour, source, target):
    head = head_of(write(tmp_path, requirement, train=neighbour))
    assert (str(head.releases.source), str(head.releases.target)) == (source, target)
    releases = ReleaseRange.parse(source)
    expected = ["bce-reduction"] if releases.last < V2_0 else ["source-release"] if releases.first < V2_0 else []
    assert [finding.rule for finding in head.findings] == expected
    assert head.changed == (releases.last < V2_0)


def test_what_is_asked_for_comes_first(tmp_path):
    head = head_of(write(tmp_path, "mindspore>=2.5", train=OF_2_3), Options(V2_0, V1_10))
    assert head.changed and (str(head.releases.source), str(head.releases.target)) == ("1.10", "2.0")


def test_one_release_as_the_target_is_not_raised(tmp_path):
    assert head_of(write(tmp_path, "mindspore>=2.5"), Options(V2_0)).releases.target == ReleaseRange.of(V2_0)


def test_the_reason_names_the_file_and_what_it_shows(tmp_path):
    reason = head_of(write(tmp_path, "mindspore==1.10", train=OF_2_3)).releases.source_reason
    assert reason == "requirements.txt asks for `mindspore==1.10`, but train.py uses `mint.add`, which came with 2.3"


def test_a_file_with_api_of_early_1x_is_taken_for_the_last_release_that_has_it(tmp_path):
    head = head_of(write(tmp_path, head="ms.dataset.MindDataset(dataset_file=name)"))
    assert head.releases.source == ReleaseRange.of(Release(1, 5))


def test_two_projects_in_one_folder_each_get_their_own(tmp_path):
    write(tmp_path / "new", train=OF_2_3), write(tmp_path / "old")
    report = migrate_paths(tmp_path, write=False)
    assert [str(choice.source) for choice in report.releases] == ["2.3..2.10", "1.10"]
    assert [file.path for file in report.changed] == [str(tmp_path / "old" / "head.py")]


def test_an_open_source_is_asked_about_once_for_each_project(tmp_path):
    for name in "ab":
        write(tmp_path / name, other=AMBIGUOUS * 2, train=PORTED)
    report = migrate_paths(tmp_path)
    assert not report.changed and len(questions(report)) == len(report.findings) == 2
    assert "--from 1.10, --from 2.0 or --from 2.10" in report.findings[0].message


def test_selecting_rules_does_not_silence_the_question(tmp_path):
    assert questions(migrate_paths(write(tmp_path, train=PORTED), Options(select=frozenset({"bce-reduction"}))))


def test_only_the_changes_inside_the_open_range_are_held_back(tmp_path):
    write(tmp_path, "mindspore>=2.0,<2.3", head="nn.Dense(1, 2), ms.Tensor(a).repeat(2)")
    assert {finding.rule for finding in head_of(tmp_path).findings} == {"source-release", "tensor-repeat"}


@pytest.mark.parametrize("requirement", [None, "mindspore==1.10"])
def test_a_finished_port_is_not_ambiguous(tmp_path, requirement):
    write(tmp_path, requirement, train=f"nn.Dropout(0.9), nn.Dense(1, 2), ms.ms_function(f), {OF_1X}")
    assert migrate_paths(tmp_path).changed
    assert migrate_paths(tmp_path).findings == []


@pytest.mark.parametrize(
    ("requirement", "rest", "rule"),
    [
        (None, AMBIGUOUS, "source-release"),
        (None, f"{AMBIGUOUS}{OF_1X}", "bce-reduction"),
        ("mindspore==1.10", AMBIGUOUS, "bce-reduction"),
    ],
)
def test_files_that_are_ported_one_by_one_never_pass_for_2x(tmp_path, requirement, rest, rule):
    write(tmp_path, requirement, head=rest, train="nn.Dropout(0.9), ms.ms_function(f), ops.std(a)")
    assert migrate_paths(tmp_path / "train.py").changed
    assert head_of(tmp_path).findings[0].rule == rule


@pytest.mark.parametrize(
    "source",
    [pytest.param(PRELUDE + sides_of(rule.example)[0], id=rule.name) for rule in dict.fromkeys(built_in_rules())]
    + [pytest.param(program.source, id=program.name) for program in listed_programs()],
)
def test_nothing_that_a_port_writes_proves_2x_or_raises_a_question(source):
    if migrate(source, "2.0..2.10").releases.source.last < V2_0:
        again = migrate(migrate(source, "2.0..2.10").text, "2.0..2.10")
        assert again.releases.source.first < V2_0, again.releases.source_reason
        assert not questions(again)
