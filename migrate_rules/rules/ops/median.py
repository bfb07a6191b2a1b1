from __future__ import annotations

from ....releases import V2_0
from ...api.porting import as_primitive, is_kind, wrap_values
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

MEDIAN = Rule(
    "median",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`median` has lost `global_median`, and its default axis went from 0 to -1.",
    example="""
        - result = ops.median(x), x.median(False, 1, True)
        + result = ops.median(x, axis=0), x.median(axis=1, keepdims=True)
    """,
)
wrap_values(MEDIAN, "ops.median")


@MEDIAN.on_call("ops.median")
@MEDIAN.on_method("Tensor.median")
def port_median(site: CallSite) -> Outcome | None:
    def port() -> Outcome | None:
        if site.setting("global_median") is not False:
            return as_primitive(site, "ops.Median", MEDIAN.reason)
        if site.receiver is not None and site.in_network:  # in graph mode, the method of 2.0 is still the old one
            pairs = (("axis", site.arg("axis")), ("keepdims", site.arg("keep_dims")))
            settings = {"axis": "0", **{name: site.code(value) for name, value in pairs if value}}
            code = ", ".join([site.code(site.receiver), *map("=".join, settings.items())])
            return fix(site.replace(site.node, f"{site.spell('ops.median')}({code})"), message=MEDIAN.reason)
        arguments = site.arguments()
        if "global_median" in site.passed:
            arguments.remove(site.passed["global_median"])
        for old, new in (("axis", "axis"), ("keep_dims", "keepdims")):
            if old in site.passed:
                arguments.set_keyword(site.passed[old], new)
        if "axis" not in site.passed:
            arguments.add("0", "axis")
        edit = arguments.edit()
        return None if edit.is_empty else fix(edit, message=MEDIAN.reason)

    if is_kind(site, site.arg("global_median"), "int"):  # 2.x has the axis there
        return None
    return (
        port() if site.passed.keys() & {"global_median", "keep_dims"} and site.node.keywords else on_tensor(site, port)
    )
