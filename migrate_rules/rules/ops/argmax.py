from __future__ import annotations

from ....releases import V2_0
from ...api.porting import as_primitive, pin_defaults, wrap_values
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite
from ._indices import ignores_dtype

ARGMAX = Rule(
    "argmax",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`argmax` gives int64 where it gave int32, and the functions no longer default to the last axis.",
    example="""
        - result = ops.argmax(x), ops.argmin(x), x.argmax(1)
        + result = ops.Argmax()(x), ops.argmin(x, axis=-1), x.argmax(1).astype(ms.int32)
    """,
)
wrap_values(ARGMAX, "ops.argmax", "ops.argmin")


@ARGMAX.on_call("ops.argmax")
def keep_argmax(site: CallSite) -> Outcome | None:
    is_new_form = site.setting("axis") is None or isinstance(site.setting("output_type"), bool)
    return None if is_new_form else as_primitive(site, "ops.Argmax")


@ARGMAX.on_call("ops.argmin")
def keep_last_axis(site: CallSite) -> Outcome | None:
    return as_primitive(site, "ops.Argmin") if site.is_unpacked else pin_defaults(site, {"axis": "-1"})


@ARGMAX.on_call("numpy.argmax")
@ARGMAX.on_method("Tensor.argmax")
def keep_int32(site: CallSite) -> Outcome | None:
    def port() -> Outcome | None:
        if site.form == "partial" or ignores_dtype(site, site.node):
            return None
        message = "`argmax` now gives int64; the cast keeps int32"
        return fix(site.append(site.node, f".astype({site.spell('int32')})"), message=message)

    return on_tensor(site, port)
