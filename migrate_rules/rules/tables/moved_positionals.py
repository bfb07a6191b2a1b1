"""Parameters that have another position."""

from __future__ import annotations

from ....releases import V1_5, V2_0, V2_2
from ...api.porting import is_kind
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite
from ...api.target import signature_on

POSITIONS = Rule(
    "moved-positionals",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="New parameters were put ahead of old ones, so a position now means another parameter.",
    example="""
        - layer = nn.Conv2dTranspose(2, 1, 3, 2, "pad", 1, 2, weight_init="ones")
        + layer = nn.Conv2dTranspose(2, 1, 3, 2, "pad", 1, dilation=2, weight_init="ones")
          result = layer(img)
    """,
)
LATER_POSITIONS = Rule(
    "moved-positionals-2.10",
    V2_2,
    evidence="read in v2.1.1 and v2.2.14 train/summary/summary_record.py; ran on 2.0 and 2.5",
    evident=False,
    reason=POSITIONS.reason,
    example="""
          import tempfile
        - with ms.SummaryRecord(tempfile.mkdtemp(), "events", "_MS", None) as record:
        + with ms.SummaryRecord(tempfile.mkdtemp(), "events", "_MS", network=None) as record:
              result = record.network
    """,
)
EARLIER_POSITIONS = POSITIONS.also(
    V1_5,
    reason="`pad_list` was put ahead of `data_format` in `ops.MaxPool3D`.",
    evidence="read in v1.4.0 and v1.5.0 ops/operations/nn_ops.py",
)


@EARLIER_POSITIONS.on_call("ops.MaxPool3D")
@LATER_POSITIONS.on_call("SummaryCollector", "SummaryRecord")
@POSITIONS.on_call("nn.Conv2dTranspose")
@POSITIONS.on_call("nn.MaxPool2d", "nn.AvgPool2d", "ops.addmv", "ops.addr")
@POSITIONS.on_method("Tensor.max", "Tensor.min")
def name_positionals(site: CallSite) -> Outcome | None:
    new = signature_on(site.target.releases.last, site.name)
    if site.signature is None or new is None or len(site.positional) < 3 - 2 * site.has_star or not site.is_certain:
        return None
    old = site.signature.positional
    pairs = enumerate(zip(old, (*new.positional, *[""] * len(old))))
    first = next((place for place, (was, now) in pairs if was != now and was in new.names), len(old))
    if site.has_star and first < 6:
        return review(f"if `*` passes `{old[first]}` or a later argument, pass it by keyword: its position has changed")
    moved = {name: site.passed[name] for name in old[first : len(site.positional)] if name in site.passed}
    data_format = site.arg("data_format") if "data_format" in moved else None
    if not moved or is_kind(site, data_format, "int"):
        return None
    arguments = site.arguments()
    for name, argument in moved.items():
        arguments.set_keyword(argument, name)
    evident = is_kind(site, data_format, "str")
    return fix(arguments.edit(), message=f"`{old[first]}` has moved, so it is passed by keyword", evident=evident)
