from __future__ import annotations

from ....releases import V2_0
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

CLIP = Rule(
    "tensor-clip",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`Tensor.clip` takes `min` and `max` where it took `xmin` and `xmax`, and has lost `dtype`.",
    example="""
        - result = x.clip(xmin=0, xmax=2), x.clip(0, 3, ms.int32)
        + result = x.clip(min=0, max=2), x.clip(0, 3).astype(ms.int32)
    """,
)


@CLIP.on_method("Tensor.clip")
def port_clip(site: CallSite) -> Outcome | None:
    renamed = [keyword for keyword in site.node.keywords if keyword.arg in ("xmin", "xmax")]
    dtype = site.arg("dtype")

    def port() -> Outcome:
        arguments, edits = site.arguments(), []
        for keyword in renamed:
            arguments.set_keyword(keyword, str(keyword.arg)[1:])
        if dtype is not None:
            arguments.remove(site.passed["dtype"])
            edits += [] if site.constant(dtype) is None else [site.append(site.node, f".astype({site.code(dtype)})")]
        return fix(arguments.edit(), *edits, message=CLIP.reason)

    if renamed or getattr(site.value(dtype), "canonical", "").startswith("mindspore."):
        return port()
    return on_tensor(site, port) if dtype else None
