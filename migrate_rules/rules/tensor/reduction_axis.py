from __future__ import annotations

from ....releases import V2_5
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

AXIS = Rule(
    "reduction-axis",
    V2_5,
    evidence="read in v2.5.0 api_def/max.yaml; ran on 2.0 and 2.5",
    evident=False,
    reason="`Tensor.max(1)` and `min(1)` now return (values, indices) when run eagerly; with `axis=` they do not.",
    example="""
        - result = x.max(1), x.min(0, True), x.argmax().astype(ms.int32)
        + result = x.max(axis=1), x.min(axis=0, keepdims=True), x.argmax(None).astype(ms.int32)
    """,
)


@AXIS.on_method("Tensor.max", "Tensor.min")
def name_axis(site: CallSite) -> Outcome | None:
    def port() -> Outcome:
        if site.has_star:
            return review(f"{AXIS.reason} Pass the axis by keyword.")
        arguments = site.arguments()
        for name, argument in site.passed.items():
            arguments.set_keyword(argument, name)
        return fix(arguments.edit(), message=AXIS.reason)

    is_one_axis = site.positional and (
        site.has_star or site.setting("axis") is ... or type(site.setting("axis")) is int
    )
    return on_tensor(site, port) if is_one_axis else None


@AXIS.on_method("Tensor.argmax")
def flatten_explicitly(site: CallSite) -> Outcome | None:
    """Only `None` by position means all elements in both modes."""

    def port() -> Outcome:
        arguments = site.arguments()
        arguments.set_keyword(site.passed["axis"], None) if site.passed else arguments.add("None")
        return fix(
            arguments.edit(), message="in graph mode, `argmax()` now takes the last axis instead of all elements"
        )

    return on_tensor(site, port) if not site.positional and site.setting("axis") is None else None
