from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.source.syntax import literal
from ...api.porting import is_kind, use_helper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite
from ._resizing import given, scaled_size

INTERPOLATE = Rule(
    "interpolate",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.interpolate` has other parameters, and no longer aligns corners by default.",
    example="""
        - result = ops.interpolate(img, sizes=(6, 6), mode="bilinear")
        + result = ops.interpolate(img, size=(6, 6), mode="bilinear", align_corners=True)
    """,
)
_INTERPOLATE = '''
    def $name(x, roi=None, scales=None, sizes=None, coordinate_transformation_mode="align_corners", mode="linear"):
        """ops.interpolate as it was in MindSpore 1.x."""
        if sizes is None:
            sizes = ()
            for axis in range(2, x.ndim):
                sizes += (int(scales[axis] * x.shape[axis]),)
        align_corners = coordinate_transformation_mode == "align_corners"
        resize = ${ops.ResizeBilinearV2}(align_corners, coordinate_transformation_mode == "half_pixel")
        if mode == "bilinear":
            return resize(x, sizes)
        if mode == "linear":
            return resize(x.expand_dims(2), (1, sizes[0])).squeeze(2)
        raise ValueError("mode must be linear or bilinear")
'''
wrap_values(INTERPOLATE, "ops.interpolate", port=lambda site: use_helper(site, "interpolate_1x", _INTERPOLATE))


@INTERPOLATE.on_call("ops.interpolate")
def port_interpolate(site: CallSite) -> Outcome | None:
    tensor, sizes, scales = site.arg("x"), given(site, "sizes"), given(site, "scales")
    mode, sampling = site.setting("mode"), site.setting("coordinate_transformation_mode")
    is_new_form = (
        is_kind(site, scales, "int", "float") or is_kind(site, sizes, "str") or mode not in ("linear", "bilinear", ...)
    )
    if is_new_form or not (sizes or scales or site.is_unpacked) or (given(site, "roi") and not (sizes or scales)):
        return None
    size = site.code(sizes) if sizes and not scales else None
    factors = literal(scales)
    if tensor and not sizes and isinstance(factors, tuple) and site.is_pure(tensor):
        size = scaled_size(site, tensor, [repr(factor) for factor in factors[2:]])
    if tensor is None or size is None or ... in (mode, sampling) or (mode, sampling) == ("linear", "asymmetric"):
        return use_helper(site, "interpolate_1x", _INTERPOLATE)
    if sampling == "asymmetric":
        code = f"{site.spell('ops.ResizeBilinearV2')}()({site.code(tensor)}, {size})"
        return fix(site.replace(site.node, code), evident=True)
    arguments = site.arguments()
    for name, argument in site.passed.items():
        if name == "x":
            arguments.set_keyword(argument, "input" if isinstance(argument, ast.keyword) else None)
        elif name == ("sizes" if sizes else "scales"):
            arguments.set_keyword(argument, "size")
            arguments.set_value(argument, size)
        else:
            arguments.remove(argument)
    arguments.add(site.string(mode), "mode")
    arguments.add(str(sampling == "align_corners"), "align_corners")
    return fix(arguments.edit())
