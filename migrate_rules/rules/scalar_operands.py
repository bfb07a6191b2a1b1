"""Operators that no longer take the Python numbers that they took."""

from __future__ import annotations

import ast

from ...releases import V2_10
from ...rewrite.analysis.flow import calls_of, stored_in
from ...rewrite.analysis.results import dtype_named
from ...rewrite.editing.edits import Edit
from ..api.porting import is_kind, last_name, use_helper, visible_calls
from ..api.rule import Outcome, Rule, fix, manual, review
from ..api.site import CallSite, Site

_COMPILED_METRIC = '''
    class $name(${nn.METRIC}):
        """METRIC raises on MindSpore 2.10 unless it is compiled."""

        @${jit}
        def construct(self, img1, img2):
            return super().construct(img1, img2)
'''

SCALAR_CAST = Rule(
    "scalar-cast",
    V2_10,
    reason="`ScalarCast` now refuses every dtype but int64, float64 and bool. It only ever did what `int`, `float` and "
    "`bool` do.",
    example="""
        - result = x * ops.ScalarCast()(2.7, ms.int32)
        + result = x * int(2.7)
    """,
)


@SCALAR_CAST.on_call("ops.ScalarCast", "ops.scalar_cast")
def use_builtin(site: CallSite) -> Outcome | None:
    is_function = bool(site.node.args)
    calls = [site.node] if is_function else calls_of(site.resolver, site.node)
    edits = [_conversion(site, call) for call in calls or ()]
    if calls is None or None in edits:
        return manual("replace each call of this by `int(x)`, `float(x)` or `bool(x)`, as its dtype says")
    if not is_function and stored_in(site.resolver, site.node):
        edits.append(site.delete(site.index.statement(site.node)))
    return fix(*filter(None, edits))


def _conversion(site: Site, call: ast.Call) -> Edit | None:
    dtype = dtype_named(site.resolver.definition(call.args[1]), site.value) if len(call.args) == 2 else None
    builtin = next((name for name in ("int", "float", "bool") if name in (dtype or "")), None)
    if builtin is None or site.resolver.scopes.reaching(builtin, call):
        return None
    return site.replace(call, f"{builtin}({site.code(call.args[0])})")


IMAGE_METRICS = Rule(
    "image-metrics",
    V2_10,
    reason="`nn.PSNR`, `nn.SSIM` and `nn.MSSSIM` raise in PyNative mode, in a `ScalarCast` of their own. Compiled, "
    "they still work.",
    example='''
        +
        +
        + class CompiledPSNR(nn.PSNR):
        +     """PSNR raises on MindSpore 2.10 unless it is compiled."""
        +
        +     @ms.jit
        +     def construct(self, img1, img2):
        +         return super().construct(img1, img2)
        +
        +
        - result = nn.PSNR()(img, img * 0.5)
        + result = CompiledPSNR()(img, img * 0.5)
    ''',
    evident=False,
)


@IMAGE_METRICS.on_call("nn.PSNR", "nn.SSIM", "nn.MSSSIM")
def compile_image_metric(site: CallSite) -> Outcome | None:
    metric = last_name(site)
    definition = _COMPILED_METRIC.replace("METRIC", metric)
    if site.form == "direct":
        return use_helper(site, f"Compiled{metric}", definition)
    if definition.split('"""')[1] in site.source.text:
        return None
    return review(f"on 2.10 {metric} raises in PyNative mode: compile its `construct` with `mindspore.jit`")


NUMBER_FIRST = Rule(
    "number-first-comparison",
    V2_10,
    reason="`Equal` and `Less` no longer take a Python number as their first input; the operators do.",
    example="""
        - result = ops.less(2, x)
        + result = 2 < x
    """,
)


@NUMBER_FIRST.on_call("ops.Equal", "ops.Less", "ops.equal", "ops.less", "ops.tensor_lt")
def use_operator(site: CallSite) -> Outcome | None:
    for call in [site.node] if site.node.args else visible_calls(site)[0]:
        if len(call.args) == 2 and is_kind(site, call.args[0], "int", "float"):
            symbol = "==" if site.name.lower().endswith("equal") else "<"
            code = f"{site.operand(call.args[0])} {symbol} {site.operand(call.args[1])}"
            stands_alone = isinstance(site.parent(call), (ast.stmt, ast.keyword, ast.Tuple, ast.List))
            is_argument = call in getattr(site.parent(call), "args", ())
            return fix(site.replace(call, code if stands_alone or is_argument else f"({code})"))
    return None
