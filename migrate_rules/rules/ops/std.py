from __future__ import annotations

from ....releases import V2_0
from ....rewrite.source.syntax import literal
from ...api.porting import is_kind, is_used_as_one_tensor, through_wrapper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

STD = Rule(
    "std",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.std` returned (deviation, mean) and divided by n - 1; it now returns the deviation and divides by n.",
    example="""
        - deviation, mean = ops.std(x, 1, keep_dims=True)
        + deviation, mean = ops.std_mean(x, 1, keepdims=True, ddof=1)
          result = deviation, mean
    """,
)
wrap_values(STD, "ops.std")


@STD.on_call("ops.std")
def use_std_mean(site: CallSite) -> Outcome | None:
    if is_used_as_one_tensor(site) or is_kind(site, site.arg("unbiased"), "int"):
        return None
    if site.is_unpacked:
        return through_wrapper(site)
    arguments = site.arguments()
    for old, new in (("input_x", "input"), ("unbiased", "ddof"), ("keep_dims", "keepdims")):
        if old in site.passed and (old != "input_x" or not site.positional):
            arguments.set_keyword(site.passed[old], new)
    if "unbiased" not in site.passed:
        arguments.add("1", "ddof")
    elif isinstance(unbiased := literal(site.arg("unbiased")), bool):
        arguments.set_value(site.passed["unbiased"], str(int(unbiased)))
    return fix(site.replace(site.node.func, site.spell("ops.std_mean")), arguments.edit())
