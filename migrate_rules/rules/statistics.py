"""Medians, deviations and norms."""

from __future__ import annotations

from ...releases import V2_0
from ...rewrite.source.syntax import literal
from ..api.porting import (
    as_primitive,
    is_kind,
    is_used_as_one_tensor,
    on_tensor,
    replace_callee,
    through_wrapper,
    wrap_values,
)
from ..api.rule import Outcome, Rule, fix
from ..api.site import CallSite

MEDIAN = Rule(
    "median",
    V2_0,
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


STD = Rule(
    "std",
    V2_0,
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
    return fix(replace_callee(site, site.spell("ops.std_mean")), arguments.edit())


NORM = Rule(
    "norm",
    V2_0,
    evident=False,
    reason="`norm` took (axis, p) and now takes (ord, dim), where `ord=2` over two axes is the spectral norm.",
    example="""
        - result = ops.norm(x, 1), x.norm((0, 1), p=2)
        + result = ops.LpNorm(1)(x), ops.LpNorm((0, 1), p=2)(x)
    """,
)
wrap_values(NORM, "ops.norm")


@NORM.on_call("ops.norm")
@NORM.on_method("Tensor.norm")
def use_lp_norm(site: CallSite) -> Outcome | None:
    if is_kind(site, site.arg("axis"), "str", "float", "NoneType"):  # only an order can be one of these
        return None
    keywords = {keyword.arg for keyword in site.node.keywords}
    if keywords & {"keep_dims", "epsilon"}:
        return as_primitive(site, "ops.LpNorm")
    return on_tensor(site, lambda: as_primitive(site, "ops.LpNorm", NORM.reason), suggestive="axis" in keywords)
