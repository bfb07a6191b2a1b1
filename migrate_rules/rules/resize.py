"""Resizing. ResizeBilinearV2 samples as the old operators did; `ops.interpolate` by default does not."""

from __future__ import annotations

import ast

from ...releases import V1_10, V2_0, V2_10, surface
from ...rewrite.analysis.flow import calls_of, configured, stored_in
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import Name
from ...rewrite.editing.edits import Edit
from ...rewrite.editing.statements import insert_after
from ...rewrite.source.syntax import literal
from ..api.porting import is_alias, is_kind, replace_callee, use_helper, wrap_values
from ..api.rule import Outcome, Rule, fix
from ..api.site import CallSite, Site

INTERPOLATE = Rule(
    "interpolate",
    V2_0,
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
    tensor, sizes, scales = site.arg("x"), _given(site, "sizes"), _given(site, "scales")
    mode, sampling = site.setting("mode"), site.setting("coordinate_transformation_mode")
    is_new_form = (
        is_kind(site, scales, "int", "float") or is_kind(site, sizes, "str") or mode not in ("linear", "bilinear", ...)
    )
    if is_new_form or not (sizes or scales or site.is_unpacked) or (_given(site, "roi") and not (sizes or scales)):
        return None
    size = site.code(sizes) if sizes and not scales else None
    factors = literal(scales)
    if tensor and not sizes and isinstance(factors, tuple) and site.is_pure(tensor):
        size = _scaled_size(site, tensor, [repr(factor) for factor in factors[2:]])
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


def _given(site: CallSite, parameter: str) -> ast.expr | None:
    node = site.arg(parameter)
    return None if literal(node) is None else node


def _scaled_size(site: Site, tensor: ast.expr, factors: list[str]) -> str:
    """Each factor is the code of an int, or of a float literal."""
    lengths = [
        f"{site.operand(tensor)}.shape[{axis}] * {factor.removesuffix('.0')}" for axis, factor in enumerate(factors, 2)
    ]
    lengths = [f"int({length})" if length.rpartition(".")[2].isdigit() else length for length in lengths]
    return f"({', '.join(lengths)}{',' * (len(lengths) == 1)})"


RESIZE_PRIMITIVE = Rule(
    "resize-primitive",
    V2_10,
    reason="`ops.ResizeBilinear` is gone; `ResizeBilinearV2` samples alike and takes the size at each call.",
    example="""
        - resize = ops.ResizeBilinear((6, 7), align_corners=True)
        - result = resize(img)
        + resize = ops.ResizeBilinearV2(align_corners=True)
        + result = resize(img, (6, 7))
    """,
)
RESIZE_LAYER = Rule(
    "resize-layer",
    V2_10,
    reason="`nn.ResizeBilinear` is gone; `ops.ResizeBilinearV2` samples alike and takes a size.",
    example="""
        - resize = nn.ResizeBilinear()
        - result = resize(img, scale_factor=2, align_corners=True)
        + resize = ops.ResizeBilinearV2(align_corners=True)
        + result = resize(img, (img.shape[2] * 2, img.shape[3] * 2))
    """,
)
# For an operator whose calls cannot all be seen, or differ too much: a Cell that is called as the old one was.
_STAND_INS = {
    "mindspore.ops.ResizeBilinear": (
        "ResizeBilinearTo",
        '''
        class $name(${nn.Cell}):
            """Bilinear resizing to a fixed size."""

            def __init__(self, size, align_corners=False, half_pixel_centers=False):
                super().__init__()
                self.size = tuple(size)
                self.resize = ${ops.ResizeBilinearV2}(align_corners, half_pixel_centers)

            def construct(self, x):
                return self.resize(x, self.size)
        ''',
    ),
    "mindspore.nn.ResizeBilinear": (
        "BilinearResize",
        '''
        class $name(${nn.Cell}):
            """Bilinear resizing to a size, or by a whole factor."""

            def __init__(self, half_pixel_centers=False):
                super().__init__()
                self.half_pixel_centers = half_pixel_centers

            def construct(self, x, size=None, scale_factor=None, align_corners=False):
                if size is None:
                    size = (x.shape[2] * scale_factor, x.shape[3] * scale_factor)
                return ${ops.ResizeBilinearV2}(align_corners, self.half_pixel_centers)(x, size)
        ''',
    ),
}


def _stand_in(site: Site) -> Outcome:
    return use_helper(site, *_STAND_INS[site.name])


@RESIZE_PRIMITIVE.on_name("ops.ResizeBilinear")
@RESIZE_LAYER.on_name("nn.ResizeBilinear")
def replace_class(site: Site) -> Outcome | None:
    is_whole = getattr(site.value(site.node), "dotted", "").endswith("ResizeBilinear")
    return None if site.index.call_of(site.node) or is_alias(site, site.node) or not is_whole else _stand_in(site)


@RESIZE_PRIMITIVE.on_call("ops.ResizeBilinear")
def move_size_to_calls(site: CallSite) -> Outcome | None:
    if site.form != "direct" or is_alias(site, site.node.func):
        return None
    size, calls = site.arg("size"), calls_of(site.resolver, site.node)
    target = stored_in(site.resolver, configured(site.resolver, site.node))
    if size is None or site.is_unpacked or not calls or not all(_has_one_input_and_origin(site, c) for c in calls):
        return _stand_in(site)
    arguments = site.arguments()
    arguments.remove(site.passed["size"])
    edits, size_code = [replace_callee(site, site.spell("ops.ResizeBilinearV2")), arguments.edit()], site.code(size)
    if target is None and not site.can_reorder([size, calls[0].args[0]]):
        return _stand_in(site)
    if target is not None and literal(size) is ... and not _still_holds(site, size, calls):
        name = f"{getattr(target, 'attr', None) or getattr(target, 'id', '')}_size"
        is_free = not site.resolver.scopes.is_taken(name) and name not in site.index.attributes
        owners = {site.code(getattr(node, "value", node)) for node in (target, *(call.func for call in calls))}
        if not is_free or len(owners) > 1 or not site.can_reorder(map(site.arg, site.passed)):
            return _stand_in(site)
        edits.append(
            insert_after(site.source, site.index.statement(target), [f"{site.code(target)}_size = {size_code}"])
        )
        size_code = f"{site.code(target)}_size"
    for call in calls:
        inputs = site.arguments(call)
        inputs.add(size_code)
        edits.append(inputs.edit())
    return fix(*edits)


def _has_one_input_and_origin(site: Site, call: ast.Call) -> bool:
    has_one_input = len(call.args) == 1 and not call.keywords and not isinstance(call.args[0], ast.Starred)
    return has_one_input and len(getattr(site.value(call.func), "origins", ())) == 1


def _still_holds(site: Site, expression: ast.expr, calls: list[ast.Call]) -> bool:
    """Whether an expression of plain variables has the same value at the calls as where it stands."""
    scopes, nodes = site.resolver.scopes, list(ast.walk(expression))
    if any(isinstance(node, (ast.Call, ast.Attribute, ast.Subscript)) for node in nodes):
        return False
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return all(
        scopes.scope_of(call) is scopes.scope_of(name)
        and scopes.reaching(name.id, call) == scopes.reaching(name.id, name)
        for name in names
        for call in calls
    )


@RESIZE_LAYER.on_call("nn.ResizeBilinear")
def use_primitive(site: CallSite) -> Outcome | None:
    if site.form != "direct" or is_alias(site, site.node.func):
        return None
    construct = f"{site.name}.construct"
    uses = [
        CallSite(site.workspace, Call(call, Name(construct, construct)), surface(V1_10).signature(construct))
        for call in calls_of(site.resolver, site.node) or ()
    ]
    corners = {literal(use.arg("align_corners")) if "align_corners" in use.passed else False for use in uses}
    edits = [edit for use in uses if (edit := _pass_size(use))]
    is_configured = configured(site.resolver, site.node) is not site.node  # as a Cell, which a primitive is not
    nests = any(site.index.enclosing(use.node, ast.Call) in [other.node for other in uses] for use in uses)
    if site.is_unpacked or len(corners) != 1 or ... in corners or len(edits) < len(uses) or nests or is_configured:
        return _stand_in(site)
    settings = ["align_corners=True"] * (True in corners)
    if half_pixel := site.arg("half_pixel_centers"):
        settings.append(f"half_pixel_centers={site.code(half_pixel)}")
    return fix(site.replace(site.node, f"{site.spell('ops.ResizeBilinearV2')}({', '.join(settings)})"), *edits)


def _pass_size(use: CallSite) -> Edit | None:
    tensor, size, factor = use.arg("x"), _given(use, "size"), _given(use, "scale_factor")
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
        arguments.set_value(use.passed[kept], _scaled_size(use, tensor, [use.operand(factor)] * 2))
    return arguments.edit()
