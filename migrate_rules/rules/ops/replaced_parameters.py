from __future__ import annotations

import ast
from collections.abc import Callable

from ....releases import V2_0
from ....rewrite.analysis.values import Plain
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

REPLACED = Rule(
    "replaced-parameters",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="A parameter has been replaced or has lost its default: `SearchSorted(out_int32)`, `JitConfig(task_sink)`, "
    "`export(file_format)`, the names of `swapaxes`, and those of `data_sink`.",
    example="""
        - result = x.swapaxes(axis1=0, axis2=1)
        + result = x.swapaxes(axis0=0, axis1=1)
    """,
)


@REPLACED.on_call("ops.SearchSorted")
def search_dtype(site: CallSite) -> Outcome | None:
    return _switch_to_choice(site, "out_int32", "dtype", lambda on: site.spell("int32" if on else "int64"))


@REPLACED.on_call("JitConfig")
def execution_mode(site: CallSite) -> Outcome | None:
    return _switch_to_choice(site, "task_sink", "exc_mode", lambda on: site.string("auto" if on else "no_sink"))


def _switch_to_choice(site: CallSite, old: str, new: str, choice: Callable[[bool], str]) -> Outcome | None:
    """A boolean has given its place to a parameter of another type. By position, only a boolean is the old one."""
    switch, setting = site.arg(old), site.setting(old)
    is_named = isinstance(site.passed.get(old), ast.keyword)
    if switch is None or not (is_named or isinstance(setting, bool) or site.value(switch) == Plain("bool")):
        return None
    is_known = isinstance(setting, bool)
    code = choice(setting) if is_known else f"{choice(True)} if {site.operand(switch)} else {choice(False)}"
    arguments = site.arguments()
    arguments.set_value(site.passed[old], code)
    if is_named:
        arguments.set_keyword(site.passed[old], new)
    return fix(arguments.edit(), message=f"`{old}` is now `{new}`")


@REPLACED.on_call("export")
def name_the_format(site: CallSite) -> Outcome | None:
    if "file_format" in site.passed or site.double_stars or site.form == "partial":
        return None
    arguments = site.arguments()
    arguments.add(site.string("AIR"), "file_format")
    return fix(arguments.edit(), message="`file_format` has lost its default")


@REPLACED.on_method("Tensor.swapaxes")
def rename_axes(site: CallSite) -> Outcome | None:
    if not isinstance(site.passed.get("axis2"), ast.keyword) or not (site.is_certain or site.in_network):
        return None
    arguments = site.arguments()
    arguments.set_keyword(site.passed["axis2"], "axis1")
    if isinstance(site.passed.get("axis1"), ast.keyword):
        arguments.set_keyword(site.passed["axis1"], "axis0")
    return fix(arguments.edit(), message="`axis1` and `axis2` are now `axis0` and `axis1`")
