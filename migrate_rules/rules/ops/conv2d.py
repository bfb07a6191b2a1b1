from __future__ import annotations

from ....releases import V2_0
from ....rewrite.analysis.values import TensorValue
from ...api.porting import is_kind, through_wrapper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

CONV2D = Rule(
    "conv2d",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.conv2d` has `bias` and `stride` ahead of `pad_mode`, `groups` for `group`, and two paddings for four.",
    example="""
        - result = ops.conv2d(img, img[:, :, :3, :3], "pad", 1, 2)
        + result = ops.conv2d(img, img[:, :, :3, :3], pad_mode="pad", padding=1, stride=2)
    """,
)
wrap_values(CONV2D, "ops.conv2d")
_SETTINGS = ("pad_mode", "padding", "stride", "dilation", "group")


@CONV2D.on_call("ops.conv2d")
def port_conv2d(site: CallSite) -> Outcome | None:
    third = site.positional[2] if len(site.positional) > 2 else None
    padding, tensor, weight = site.arg("padding"), site.arg("inputs"), site.arg("weight")
    is_bias = isinstance(site.value(third), TensorValue) or is_kind(site, third, "NoneType")
    if is_bias or (padding and len(getattr(site.resolver.definition(padding), "elts", ())) == 2):
        return None
    if site.is_unpacked or tensor is None or weight is None:
        return through_wrapper(site)
    if padding and not is_kind(site, padding, "int"):  # only the primitive still takes four paddings
        if not all(site.is_pure(site.arg(name) or tensor) for name in site.passed if name != "inputs"):
            return through_wrapper(site)
        given = [(name.replace("padding", "pad"), site.arg(name)) for name in _SETTINGS]
        settings = "".join(f", {name}={site.code(value)}" for name, value in given if value)
        shape = f"{site.operand(weight)}.shape"
        primitive = f"{site.spell('ops.Conv2D')}({shape}[0], {shape}[2:]{settings})"
        return fix(site.replace(site.node, f"{primitive}({site.code(tensor)}, {site.code(weight)})"))
    if third is None and "group" not in site.passed:
        return None
    arguments = site.arguments()
    for name in site.passed.keys() & _SETTINGS:
        arguments.set_keyword(site.passed[name], "groups" if name == "group" else name)
    return fix(arguments.edit(), evident=is_kind(site, third, "str"))
