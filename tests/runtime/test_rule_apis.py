"""Whatever a rule reads or writes outside the dataset package, the runtime can run, so that it can check the rule."""

import runpy

import pytest

from msrewrite.migrate_rules import Rule
from msrewrite.releases import MEASURED, V1_10, V2_0, V2_10
from msrewrite.runtime import running_as
from support import REPOSITORY, rule_apis

implemented = runpy.run_path(str(REPOSITORY / "tools" / "runtime_coverage.py"))["implemented"]
# The compiler and the planner of distributed runs call these. Rules only report them.
INTERNAL = "auto_parallel_compile_and_run cast_param exec_checkpoint_graph infer_param_pipeline_stage data".split()


def lacking(release):
    with running_as(release):
        mentioned = rule_apis.rule_apis(release).items()
        wanted = {name: rules for name, rules in mentioned if name.removeprefix("mindspore.nn.Cell.") not in INTERNAL}
        return {name: rules for name, rules in wanted.items() if not implemented(name)}


@pytest.mark.parametrize("release", MEASURED, ids=str)
def test_the_runtime_implements_every_api_that_a_rule_mentions(release):
    assert lacking(release) == {}


@pytest.mark.parametrize(
    ("release", "name"),
    [
        (V1_10, "ops.ReLUV2"),  # gone
        (V1_10, "compression.quant.QuantizationAwareTraining"),  # in a package that is gone
        (V1_10, "Model.fit"),  # a handler's method
        (V1_10, "nn.Cell.cast"),  # a handler's attribute
        (V2_0, "ops.kernel"),  # the destination of a move
        (V2_0, "_checkparam.check_axis_valid"),  # a method of a class that moved
        (V2_0, "ops.std_mean"),  # written by a fix
        (V2_10, "Tensor.expand_dims"),  # called in a helper that a fix adds
        (V2_10, "ops.UniqueConsecutive"),  # has a renamed keyword
    ],
)
def test_each_kind_of_mention_is_found(release, name):
    assert f"mindspore.{name}" in rule_apis.rule_apis(release)


def test_a_new_rule_about_something_that_the_runtime_lacks_is_noticed(monkeypatch):
    rule = Rule("new", V2_0, reason="", example="").moves({"ops.ApplyPowerSign": "ops.Add"})
    rule.on_method("Tensor.col2im", "dataset.Dataset.zip")(lambda site: None)
    monkeypatch.setattr(rule_apis, "_mentions", lambda: list(rule_apis.from_the_registry([rule])))
    assert lacking(V1_10) == {"mindspore.ops.ApplyPowerSign": {"new"}, "mindspore.Tensor.col2im": {"new"}}
