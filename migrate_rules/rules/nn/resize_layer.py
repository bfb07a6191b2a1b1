from __future__ import annotations

import ast

from ....releases import V1_10, V2_3, surface
from ....rewrite.analysis.flow import calls_of, configured
from ....rewrite.analysis.usage import Call
from ....rewrite.analysis.values import Name
from ....rewrite.editing.edit_set import AnyEdit
from ....rewrite.source.syntax import literal
from ...api.porting import is_alias
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite
from ..ops._resizing import given, replace_class, scaled_size, stand_in

RESIZE_LAYER = Rule(
    "resize-layer",
    V2_3,
    evidence="read in v2.2.14 and v2.3.1 nn/layer/basic.py; ran on 2.0 and 2.5",
    reason="`nn.ResizeBilinear` is gone; `ops.ResizeBilinearV2` samples alike and takes a size.",
    example="""
        - resize = nn.ResizeBilinear()
        - result = resize(img, scale_factor=2, align_corners=True)
        + resize = ops.ResizeBilinearV2(align_corners=True)
        + result = resize(img, (img.shape[2] * 2, img.shape[3] * 2))
    """,
)
RESIZE_LAYER.on_name("nn.ResizeBilinear")(replace_class)


@RESIZE_LAYER.on_call("nn.ResizeBilinear")
def use_primitive(site: CallSite) -> Outcome | None:
    if site.form != "direct" or is_alias(site, site.node.func):
        return None
    construct = f"{site.name}.construct"
    uses = [
        CallSite(site.draft, Call(call, Name(construct, construct)), surface(V1_10).signature(construct))
        for call in calls_of(site.resolver, site.node) or ()
    ]
    corners = {literal(use.arg("align_corners")) if "align_corners" in use.passed else False for use in uses}
    edits = [edit for use in uses if (edit := _pass_size(use))]
    is_configured = configured(site.resolver, site.node) is not site.node  # as a Cell, which a primitive is not
    nests = any(site.index.enclosing(use.node, ast.Call) in [other.node for other in uses] for use in uses)
    if site.is_unpacked or len(corners) != 1 or ... in corners or len(edits) < len(uses) or nests or is_configured:
        return stand_in(site)
    settings = ["align_corners=True"] * (True in corners)
    if half_pixel := site.arg("half_pixel_centers"):
        settings.append(f"half_pixel_centers={site.code(half_pixel)}")
    return fix(site.replace(site.node, f"{site.spell('ops.ResizeBilinearV2')}({', '.join(settings)})"), *edits)


def _pass_size(use: CallSite) -> AnyEdit | None:
    tensor, size, factor = use.arg("x"), given(use, "size"), given(use, "scale_factor")
    if (
        tensor is None
        or use.is_unpacked
        or not use.positional
        or len(getattr(use.value(use.node.func), "origins", ())) != 1
    ):
        return None
    if (size is None) == (factor is None) or (factor and not (use.is_pure(tensor) and use.is_pure(factor))):
        return None
    arguments, kept = use.arguments(), "size" if size else "scale_factor"
    for name in use.passed.keys() - {"x", kept}:
        arguments.remove(use.passed[name])
    arguments.set_keyword(use.passed[kept], None)
    if factor:
        arguments.set_value(use.passed[kept], scaled_size(use, tensor, [use.operand(factor)] * 2))
    return arguments.edit()
